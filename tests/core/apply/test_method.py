"""The method's five steps, judged by Shapely and by closed forms."""

import json

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, by_the_method, hills, positions, real_file, same_bits
from support.shapes import arc
from support.work import pairs_measured

MILLIMETRE = 1e-3


def random_rings(rng, corner, size):
    """Stars, which are concave, and scribbles, which cross themselves; some off the border."""
    rings = []
    for _ in range(rng.integers(1, 4)):
        count = rng.integers(3, 40)
        angles = np.sort(rng.uniform(0, 2 * np.pi, count))[:: rng.choice([1, -1])]
        if rng.random() < 0.3:
            rng.shuffle(angles)
        radii = rng.uniform(0.05, 0.45, (count, 1)) * size
        ring = rng.uniform(0, 1, 2) * size + radii * np.column_stack(
            [np.cos(angles), np.sin(angles)]
        )
        rings.append(np.repeat(ring + corner, rng.integers(1, 3, count), axis=0))
    return rings


@pytest.mark.parametrize("seed", range(40))
def test_random_outlines_match_shapely(seed):
    rng = np.random.default_rng(seed)
    cell = rng.uniform(0.2, 40) * np.array([1, rng.uniform(0.4, 2.5)])
    origin = rng.uniform(-6e6, 6e6, 2) * (seed % 2)
    ground = hills(cell_size=cell, origin=origin)
    rings = random_rings(rng, origin, cell * (97, 81))
    width = rng.uniform(0, 30) * cell[0] * (seed % 5 > 0)
    graded = ground.apply([ew.Area(rings, height=140.0, blend_width=width)])
    expected = by_the_method(*positions(ground), ground.heights, rings, 140.0, width)
    assert np.abs(graded.heights - expected).max() < MILLIMETRE


def make_lake_with_islands():
    """A ragged shore of 700 points, and 36 islands in it."""
    rng = np.random.default_rng(0)
    shore = arc((2000, 2000), rng.uniform(1700, 2000, 700), np.linspace(0, 360, 700, False))
    centres = 900 + 440 * np.indices((6, 6)).reshape(2, -1).T
    return [shore, *(arc(at, rng.uniform(20, 110, 12), np.arange(0, 360, 30)) for at in centres)]


def read_lake_with_islands():
    return json.loads(real_file("vector/earcut_water.json").read_text())


@pytest.mark.parametrize("get_rings", [make_lake_with_islands, read_lake_with_islands])
def test_an_outline_with_islands_matches_shapely(get_rings):
    rings = get_rings()
    ground = hills((150, 150), 30.0, (-200.5, -200.5))
    graded = ground.apply([ew.Area(rings[0], holes=rings[1:], height=60.0, blend_width=170.0)])
    expected = by_the_method(*positions(ground), ground.heights, rings, 60.0, 170.0)
    assert np.abs(graded.heights - expected).max() < MILLIMETRE


def test_hard_edge_includes_the_samples_on_it():
    ground = hills(origin=(4e6, 5e6), cell_size=0.1)
    triangle = np.array([(10, 10), (30, 10), (10, 30)]) * 0.1 + (4e6, 5e6)
    rows, cols = np.indices(ground.heights.shape)
    covered = (rows >= 10) & (cols >= 10) & (rows + cols <= 40)
    graded = ground.apply([ew.Area(triangle, height=7.0)])
    assert same_bits(graded.heights, np.where(covered, np.float32(7), ground.heights))


def test_ground_past_the_width_and_the_input_keep_their_bits():
    ground = hills()
    before = ground.heights.copy()
    graded = ground.apply([ew.Area(box(30, 30, 50, 45), height=0.0, blend_width=9.0)])
    far = shapely.distance(shapely.points(*positions(ground)), shapely.box(30, 30, 50, 45)) >= 9
    assert np.array_equal(graded.heights == before, far)
    assert same_bits(ground.heights, before)


@pytest.mark.parametrize("bank", [{}, {"blend_width": 9.0}, {"cut_angle": 40.0}])
def test_no_data_stays_and_does_not_spread(bank):
    heights = hills().heights
    heights[::7, ::5] = np.nan
    graded = ew.Heightfield(heights).apply([ew.Area(box(20, 20, 60, 50), target="mean", **bank)])
    assert np.array_equal(np.isnan(graded.heights), np.isnan(heights))


def test_later_edits_lie_on_top():
    ground, one, two = hills(), box(10, 10, 50, 50), box(40, 30, 80, 70)
    expected = by_the_method(*positions(ground), ground.heights, [one], 90.0, 8.0)
    expected = by_the_method(*positions(ground), expected, [two], 120.0, 15.0)
    first = ew.Area(one, height=90.0, blend_width=8.0, protect=False)
    graded = ground.apply([first, ew.Area(two, height=120.0, blend_width=15.0)])
    assert np.abs(graded.heights - expected).max() < MILLIMETRE


@pytest.mark.parametrize("seed", range(8))
def test_nearest_joins_take_the_height_at_the_nearest_point(seed):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    radii = rng.uniform(8, 30, 12)
    ring = np.column_stack(
        [48 + radii * np.cos(angles), 40 + radii * np.sin(angles), rng.uniform(80, 130, 12)]
    )
    ground = hills()
    graded = ground.apply([ew.Area(ring, blend_width=12.0, joins="nearest")])
    points, line = shapely.points(*positions(ground)), shapely.LineString([*ring, ring[0]])
    nearest = shapely.line_interpolate_point(line, shapely.line_locate_point(line, points))
    part = np.minimum(shapely.distance(points, line) / 12, 1)
    expected = shapely.get_z(nearest) * (1 - part) + ground.heights * part
    outside = ~shapely.contains(shapely.Polygon(ring), points)
    assert np.abs(graded.heights - expected)[outside].max() < MILLIMETRE


def test_a_planar_outline_gives_its_plane():
    def plane(x, y):
        return 50 + 0.3 * (x - 3e6) - 0.2 * y

    ell = np.array([(10, 10), (80, 10), (80, 30), (35, 30), (35, 70), (10, 70)]) + np.array(
        [3e6, 0]
    )
    ground = hills(origin=(3e6, 0))
    graded = ground.apply([ew.Area(np.column_stack([ell, plane(*ell.T)]), blend_width=5.0)])
    x, y = positions(ground)
    inside = shapely.intersects_xy(shapely.Polygon(ell), x, y)
    assert np.abs(graded.heights - plane(x, y))[inside].max() < 1e-4


def test_a_warped_interior_is_continuous_and_meets_its_rings():
    outer = np.array([(0, 0, 0), (40, 0, 9), (40, 40, -3), (0, 40, 12)], dtype=float)
    area = ew.Area(outer, holes=[box(15, 15, 25, 25, z=20.0)])
    along = np.linspace(0.1, 39.9, 200)
    just_inside = np.column_stack([along, np.full(200, 1e-4), np.zeros(200)])
    assert np.abs(ew.apply_to_points(just_inside, [area]) - along * 9 / 40).max() < MILLIMETRE
    crossing = np.column_stack([np.full(1501, 18.0), np.linspace(0, 15, 1501), np.zeros(1501)])
    heights = ew.apply_to_points(crossing, [area])
    assert heights[-1] == pytest.approx(20) and np.abs(np.diff(heights)).max() < 0.04


def count_pairs(job):
    with pairs_measured() as sizes:
        job()
    return sizes


def wavy(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = 120 + 15 * np.sin(5 * angles)
    return 300 + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("loose", [False, True])
def test_work_follows_the_band_and_the_few_edges_near_it(loose):
    ground, area = hills((601, 601)), ew.Area(wavy(64), height=0.0, blend_width=50.0)
    band = shapely.Polygon(wavy(64)).buffer(50).area - shapely.Polygon(wavy(64)).area
    points = np.column_stack([v.ravel() for v in (*positions(ground), ground.heights)])
    job = (lambda: ew.apply_to_points(points, [area])) if loose else lambda: ground.apply([area])
    assert band < sum(count_pairs(job)) < 16 * band


def test_a_finely_divided_outline_is_exact_and_each_sample_meets_few_of_its_edges():
    ground, area = hills((601, 601)), ew.Area(wavy(1024), height=0.0, blend_width=50.0)
    x, y, before, after = (
        each[::7, ::7]
        for each in (*positions(ground), ground.heights, ground.apply([area]).heights)
    )
    assert np.abs(after - by_the_method(x, y, before, [wavy(1024)], 0.0, 50.0)).max() < MILLIMETRE
    band = shapely.Polygon(wavy(1024)).buffer(50).area - shapely.Polygon(wavy(1024)).area
    assert sum(count_pairs(lambda: ground.apply([area]))) < 140 * band
