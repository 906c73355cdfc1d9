"""Sharp ground beside closed forms, and beside the edits worked out at the very place."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from, real_file
from support.meshes import (
    Meshed,
    cast,
    cracks,
    normals,
    plan_of,
    random_level,
    scattered,
    top,
)

NO_WALLS = frozenset({"roads", "water"})
RING = [(41.3, 37.2), (58.9, 44.1), (54.4, 57.7), (48.2, 49.0), (36.6, 51.5)]


def sloping(x, y):
    return 0.12 * x - 0.05 * y


def rolling(x, y):
    return 1000 + 9 * np.sin(x / 41 + 1) * np.cos(y / 33) + 0.08 * x


def assert_whole(level):
    """Ground and paving cover the terrain once, and share all their edges."""
    bounds = level.bare.grid.bounds
    assert normals(level.solid)[:, 2].sum() / 2 == pytest.approx(np.prod(bounds.size), abs=0.05)
    assert not len(cracks(level.solid, bounds))


@pytest.mark.parametrize("cell", [0.25, 1.0, 7.0, 30.0, 90.0])
def test_a_pad_is_the_method_on_any_cells(cell):
    level = Meshed(
        ground_from(sloping, 90, cell), ew.Area(RING, height=8.0, blend_width=4.0, surface="road")
    )
    outline = shapely.Polygon(RING)
    places = np.random.default_rng(0).uniform((32, 33), (63, 62), (4000, 2))
    share = (shapely.distance(outline, shapely.points(places)) / 4).clip(0, 1)
    errors = np.abs(top(level.solid, places) - (8 * (1 - share) + sloping(*places.T) * share))
    assert np.percentile(errors[share < 1], 99) < 0.1
    assert errors[share == 0].max() < 1e-3
    assert shapely.hausdorff_distance(plan_of(level.paving), outline) < 0.002
    assert_whole(level)


@pytest.mark.parametrize("cell", [0.5, 30.0])
def test_a_road_has_its_width_round_a_hairpin(cell):
    turn = np.linspace(0, np.pi, 30)
    line = [(54, 10), *np.column_stack([45 + 9 * np.cos(turn), 60 + 9 * np.sin(turn)]), (36, 10)]
    road = ew.Corridor(line, width=6.0, blend_width=3.0, target="follow", surface="road")
    level = Meshed(ground_from(sloping, 90, cell), road)
    wanted = shapely.LineString(level.resolved[0].lines[0][:, :2]).buffer(3, quad_segs=64)
    edge = shapely.points(plan_of(level.paving).buffer(1e-4).exterior.segmentize(0.1).coords)
    assert shapely.distance(edge, wanted.exterior).max() < 0.02


@pytest.mark.parametrize("tolerance", [0.02, 0.4])
def test_the_tolerance_is_kept_and_not_far_exceeded(tolerance):
    pad = ew.Area(RING, height=1012.0, blend_width=9.0, profile="smooth")
    level = Meshed(ground_from(rolling, 90, 10.0), pad, tolerance=tolerance)
    points = scattered(level.patched, 8000)
    errors = np.abs(level.true_heights(points[:, :2]) - points[:, 2])
    assert tolerance / 4 < np.percentile(errors, 99) < tolerance


def test_normals_are_those_of_the_bank_on_one_side_of_its_edge_and_of_the_pad_on_the_other():
    pad = ew.Area(box(31, 32, 59, 58), height=12.0, fill_angle=45.0)
    (patch,) = Meshed(ground_from(lambda x, y: 0, 90, 10.0), pad).patches
    x, y, _ = patch.points[patch.triangles].mean(axis=1).T
    for west, east, wanted in (23, 31, (-1, 0, 1)), (31, 59, (0, 0, 1)), (59, 67, (1, 0, 1)):
        vertices = patch.triangles[(x > west) & (x < east) & (np.abs(y - 45) < 5)]
        found = patch.normals[vertices[patch.points[vertices, 2] > 1]]
        assert len(found) and (found @ wanted > 0.999 * np.linalg.norm(wanted)).all()


def test_a_toe_that_pokes_between_two_samples_leaves_no_crack():
    ring = [(20, 22), (32.2, 31.5), (20, 41)]  # the toe passes x = 36, between y = 30 and 33
    pad = ew.Area(ring, height=4.0, fill_angle=45.0)
    assert_whole(Meshed(ground_from(lambda x, y: 0, 60, 3.0), pad))


def test_a_vertical_step_is_closed():
    level = Meshed(ground_from(sloping, 90, 10.0), ew.Area(RING, height=20.0, blend_width=0.0))
    sizes = normals(level.patched)
    upright = np.linalg.norm(sizes[np.abs(sizes[:, 2]) < 1e-3], axis=1).sum() / 2
    ring = np.array([*RING, RING[0]])
    lengths, middles = np.hypot(*np.diff(ring, axis=0).T), (ring[1:] + ring[:-1]) / 2
    assert upright == pytest.approx(lengths @ (20 - sloping(*middles.T)), rel=0.002)
    assert_whole(level)


@pytest.mark.parametrize(
    ("cell", "protect", "is_cut"), [(1.0, False, False), (10.0, False, True), (1.0, True, True)]
)
def test_a_wide_blend_is_left_to_the_cells_unless_it_is_built_on(cell, protect, is_cut):
    pad = ew.Area(RING, height=8.0, blend_width=12.0, protect=protect)
    assert bool(Meshed(ground_from(sloping, 90, cell), pad).patches) == is_cut


def test_all_ends_at_the_border_and_at_a_void():
    ground = ground_from(lambda x, y: np.where((x == 40) & (y == 50), np.nan, 0), 90, 10.0)
    road = ew.Corridor([(-30, 44, 2), (150, 44, 2)], width=6.0, blend_width=3.0, surface="road")
    level = Meshed(ground, road)
    wanted = shapely.box(0, 41, 90, 47) - shapely.box(30, 40, 50, 60)
    assert (plan_of(level.paving) ^ wanted).area < 0.1
    assert plan_of(level.solid).area == pytest.approx(90 * 90 - 20 * 20, abs=0.01)


def test_the_size_of_tiles_makes_no_difference():
    ground, edits = ground_from(rolling, 240, 10.0), random_level(1)
    small, large = (Meshed(ground, *edits, side=side).patched for side in (8, 64))
    assert set(map(bytes, small)) == set(map(bytes, large))


def ground_for(seed, real):
    """Pieces of a mountainside, lowered to slopes on which a road can be built."""
    cell = (2.0, 5.0, 30.0, 1.0, 10.0, 80.0)[seed % 6]
    if not real:
        return ground_from(rolling, 240, cell)
    source = ew.read_heightmap(real_file("asc/tirol_gar_xllcenter.asc"))
    rng = np.random.default_rng(seed)
    corner = source.origin + rng.uniform(0.35, 0.6, 2) * source.grid.bounds.size

    def heights(x, y):
        return source.height_at(np.column_stack([x.ravel(), y.ravel()]) + corner).reshape(x.shape)

    return ground_from(lambda x, y: 0.3 * heights(x, y), 240, cell)


@pytest.mark.parametrize(("seed", "real"), [(seed, seed >= 6) for seed in range(9)])
def test_rays_find_one_true_surface_on_a_random_level(seed, real):
    level = Meshed(ground_for(seed, real), *random_level(seed), surfaces=NO_WALLS)
    for triangles, allowed in (level.patched, 0.1), (level.paving, 0.02):
        points = scattered(triangles, 1500)
        assert (np.bincount(cast(level.solid, points[:, :2])[0]) == 1).all()
        errors = np.abs(level.true_heights(points[:, :2]) - points[:, 2])
        assert np.percentile(errors, 99) < allowed
    assert errors.max() < 0.05
    assert_whole(level)
