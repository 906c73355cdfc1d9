"""Corridors against closed forms and Shapely: width, tilt, ends, sections, gaps and pins."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.geometry.lines import measure_stations
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from, hills, positions
from support.shapes import arc, at, climbing

RAMP = [(0, 0, 10), (100, 0, 20)]


def near(expected, tolerance=1e-4):
    return pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("joins", ["smooth", "nearest"])
@pytest.mark.parametrize("points", [2, 57])
def test_a_straight_road_follows_the_method_to_its_very_ends(joins, points):
    ground, rng = hills(), np.random.default_rng(0)
    part = np.sort([0, *rng.random(points - 2), 1])[:, None]
    line = (1 - part) * (20, 15, 90) + part * (75, 60, 120)
    graded = ground.apply([ew.Corridor(line, width=6.0, margin=1.0, blend_width=9.0, joins=joins)])
    samples, centre = shapely.points(*positions(ground)), shapely.LineString(line[[0, -1]])
    height = 90 + 30 * shapely.line_locate_point(centre, samples, normalized=True)
    share = np.clip((shapely.distance(samples, centre) - 4) / 9, 0, 1)
    assert np.abs(graded.heights - (height * (1 - share) + ground.heights * share)).max() < 1e-4


def test_changes_of_grade_are_not_rounded_off():
    stations, heights = [0, 30, 33, 60, 100], [0, 6, 5, 5, 9]
    road = ew.Corridor(np.column_stack([stations, np.zeros(5), heights]), width=8.0)
    x = np.linspace(0, 100, 301)
    assert at(road, x, 3.5) == near(np.interp(x, stations, heights))


def test_a_bend_is_level_across_and_climbs_along():
    line = climbing(arc((0, 0), 40, np.linspace(0, 180, 61)), 0, 12)
    degrees = np.linspace(10, 170, 77)
    for radius in (36.5, 40, 43.5):
        heights = at(ew.Corridor(line, width=8.0, blend_width=20.0), *arc(0, radius, degrees).T)
        assert heights == near(degrees / 15, 0.005)


def test_radius_scales_the_width():
    road = ew.Corridor([(0, 0), (100, 0)], height=5.0, width=4.0, radius=[1, 3], blend_width=10.0)
    x, y = np.meshgrid(np.linspace(0, 100, 21), np.linspace(-20, 20, 81))
    assert at(road, x, y) == near(5 * np.clip(1 - (np.abs(y) - 2 - x / 25) / 10, 0, 1))


def test_tilt_raises_the_left_side_and_the_bank_starts_from_the_edge():
    road = ew.Corridor(RAMP, width=8.0, tilt=[0, 20], blend_width=10.0)
    y = np.linspace(-14, 14, 57)
    edge = 15 + np.tan(np.radians(20)) / 2 * np.clip(y, -4, 4)
    assert at(road, 50, y) == near(edge * np.clip(1 - (np.abs(y) - 4) / 10, 0, 1))


@pytest.mark.parametrize("ends", ["round", "flat"])
def test_ends_have_the_shape_of_shapelys_caps(ends):
    ground, line = hills(), [(20.2, 20.1), (50.3, 31.4), (70.1, 60.7)]
    road = ew.Corridor(line, height=50.0, width=9.0, ends=ends, blend_width=7.0)
    outline = shapely.LineString(line).buffer(4.5, quad_segs=256, cap_style=ends)
    share = np.minimum(shapely.distance(shapely.points(*positions(ground)), outline) / 7, 1)
    expected = 50 * (1 - share) + ground.heights * share
    assert np.abs(ground.apply([road]).heights - expected).max() < 1e-3


def test_a_flat_end_on_a_finely_divided_bend_is_square():
    line = arc((0, 0), 30, np.linspace(0, 90, 91))
    road = ew.Corridor(line, height=5.0, width=8.0, ends="flat")
    across = np.linspace(26.1, 33.9, 40)
    assert (at(road, across, 0.1) == 5).all() and (at(road, across, -0.1) == 0).all()


def test_fading_ends_come_to_nothing_over_three_widths():
    road = ew.Corridor([(0, 0), (100, 0)], height=6.0, width=4.0, ends="fade", blend_width=5.0)
    heights = at(road, [-3, 0, 6, 12, 50, 88, 94, 100, 103], 1)
    assert heights == near([0, 0, 3, 6, 6, 6, 3, 0, 0])


@pytest.mark.parametrize("options", [{}, {"target": "follow", "smoothing": 30.0, "max_grade": 0.1}])
def test_a_loop_is_the_same_wherever_it_closes(options):
    ground, plan = hills(), arc((48, 40), 25, np.arange(0, 360, 10))
    line = np.column_stack([plan, 100 + 0.2 * plan[:, 1]])
    one, two = (
        ground.apply([ew.Corridor(each, closed=True, width=6.0, blend_width=9.0, **options)])
        for each in (line, np.roll(line, 13, axis=0))
    )
    assert np.abs(one.heights - two.heights).max() < (0.02 if options else 1e-4)
    assert one.heights[40, 48] == ground.heights[40, 48]


@pytest.mark.parametrize(
    ("section", "drop"),
    [
        ("flat", lambda out: 0 * out),
        ("crown", lambda out: out**2),
        ("v", lambda out: 1 - out),
        ("u", lambda out: 1 - out**2),
        ("swale", lambda out: (1 - out**2) ** 2),
    ],
)
def test_sections(section, drop):
    y = np.linspace(-5, 5, 41)
    road = ew.Corridor(RAMP, width=10.0, margin=1.0, section=section, depth=2.0)
    assert at(road, 50, y) == near(15 - 2 * drop(np.abs(y) / 5))


def test_a_crown_does_not_plunge_where_the_road_narrows_to_nothing():
    road = ew.Corridor(RAMP, width=8.0, radius=[0, 1], margin=2.0, section="crown", depth=0.2)
    assert 8 <= at(road, 0, 1.9) < 10


def test_a_gap_leaves_the_ground_and_the_rest_of_the_road():
    x, y = np.meshgrid(np.arange(0.25, 100), np.linspace(-3.9, 3.9, 9))
    heights = at(ew.Corridor(RAMP, width=8.0, gaps=[(30, 50), (45, 60), (90, 200)]), x, y)
    assert heights == near(np.where(((x > 30) & (x < 60)) | (x > 90), 0, 10 + x / 10))


def test_a_gap_in_a_loop_leaves_no_break_where_it_closes():
    loop = ew.Corridor(box(0, 0, 50, 50, z=3.0), closed=True, width=6.0, gaps=[(70, 80)])
    assert at(loop, [-2, 50, 50, 50], [-2, 19, 25, 31]).tolist() == [3, 3, 0, 3]


def test_a_followed_road_bridges_the_valley_in_its_gap():
    ground = ground_from(lambda x, y: 20 + x / 10 - 15 * (np.abs(x - 50) < 8), 100, 1.0)
    road = ew.Corridor([(5, 50), (95, 50)], width=4.0, target="follow", gaps=[(35, 55)])
    (line,) = resolve_stack([road], ground)[0].lines
    assert line[:, 2] == near(20 + line[:, 0] / 10)
    assert ground.apply([road]).heights[50, 50] == ground.heights[50, 50]


@pytest.mark.parametrize("pin", ["start", "end", "both"])
def test_a_pinned_drive_meets_its_street_and_its_pad(pin):
    ground = hills()
    street = ew.Corridor([(10, 5, 96), (10, 75, 103)], width=8.0, blend_width=6.0)
    pad = ew.Area(box(60, 30, 85, 55), height=108.0, blend_width=6.0)
    drive = ew.Corridor([(14, 40, 90), (60, 40, 95)], width=3.0, blend_width=4.0, pin=pin)
    ends = at([street, pad, drive], [14, 60], 40, ground=ground)
    assert ends == near([90 if pin == "end" else 99.5, 95 if pin == "start" else 108])


def test_a_pin_off_the_terrain_is_noted():
    road = ew.Corridor([(-50, 9, 1), (40, 9, 2)], width=3.0, pin="start")
    assert resolve_stack([road], hills())[0].notes == ("A pinned end has no ground under it",)


def highest_poke(ground, road):
    """How far the terrain's triangles, split either way, rise over a mesh on the solved line.

    The last cell at either end is left out: the round ends are level, so the grade changes there.
    """
    (line,) = resolve_stack([road], ground)[0].lines
    stations = measure_stations(line)
    line = line[np.minimum(stations, stations[-1] - stations) > ground.grid.diagonal]
    graded = ground.apply([road])
    mirrored = ew.Heightfield(graded.heights[:, ::-1], graded.cell_size)
    part = np.linspace(0, 1, 12)[:, None, None, None]
    centre = (1 - part) * line[:-1, None] + part * line[1:, None]
    ahead = np.diff(line[:, :2], axis=0)
    left = ahead[:, ::-1] * (-1, 1) / np.hypot(*ahead.T)[:, None]
    out = np.linspace(-1, 1, 9)[:, None]
    plan = (centre[..., :2] + left[:, None] * out * road.width / 2).reshape(-1, 2)
    mesh = (centre[..., 2] - road.offset - road.depth * out[:, 0] ** 2).ravel()
    flipped = plan * (-1, 1) + (ground.grid.bounds.east, 0)
    return (np.maximum(graded.height_at(plan), mirrored.height_at(flipped)) - mesh).max()


@pytest.mark.parametrize("degrees", [0, 17, 45, 78])
@pytest.mark.parametrize("crown", [{}, {"section": "crown", "depth": 0.2}])
def test_with_a_margin_no_triangle_pokes_through_a_constant_grade(degrees, crown):
    ground = hills((41, 41), (2.0, 3.0))
    line = climbing(np.linspace(*arc((40.3, 60.4), 30, [degrees, degrees + 180]), 40), 80, 86)
    options = {"width": 5.0, "cut_angle": 60.0, **crown}
    assert highest_poke(ground, ew.Corridor(line, **options)) > 0.1
    assert highest_poke(ground, ew.Corridor(line, margin=ground.grid.diagonal, **options)) < 1e-4
