"""Targets that come from the ground, and the presets that use them."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.edits.presets import PRESETS
from earthworks.core.geometry.lines import measure_stations
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from, hills, positions
from support.shapes import arc, at

RING = box(20, 25, 55, 50)
UNDER = np.s_[25:51, 20:56]
ACROSS = [(5, 40), (92, 40)]


def all_over(ground):
    """The middles of squares of 5 cm all over the ring, on the ground."""
    plan = np.mgrid[20.025:55:0.05, 25.025:50:0.05].reshape(2, -1).T
    return np.column_stack([plan, ground.height_at(plan)])


def solved(edit, ground):
    (result,) = resolve_stack([edit], ground)
    return result, measure_stations(result.lines[0]), result.lines[0][:, 2]


def test_relative_keeps_the_detail():
    ground = hills()
    change = ground.apply([ew.Area(RING, target="relative", offset=-3.0, blend_width=6.0)]).heights
    distance = shapely.distance(shapely.points(*positions(ground)), shapely.Polygon(RING))
    assert change - ground.heights == pytest.approx(-3 * np.maximum(1 - distance / 6, 0), abs=1e-4)


@pytest.mark.parametrize(
    ("target", "statistic"), [("mean", np.mean), ("lowest", np.min), ("highest", np.max)]
)
def test_levels_come_from_the_terrain_as_earlier_edits_left_it(target, statistic):
    ground, pad = hills(), ew.Area(RING, target=target, offset=1.5)
    for below in [], [ew.Area(box(0, 0, 30, 70), target="relative", offset=-40.0)]:
        expected = statistic(ew.apply_to_points(all_over(ground), below)) + 1.5
        assert ground.apply([*below, pad]).heights[UNDER] == pytest.approx(expected, abs=0.06)


def test_a_footprint_between_samples_still_finds_its_height():
    ground = ground_from(lambda x, y: x, 300, 30.0)
    assert solved(ew.Area(box(40, 40, 50, 50), target="lowest"), ground)[2] == pytest.approx(40)


def test_plane_is_the_least_squares_fit_and_a_corridor_on_it_is_level_across():
    ground = hills()
    x, y = (each[UNDER] for each in positions(ground))
    under = all_over(ground)
    east, north, level = np.linalg.lstsq(under * (1, 1, 0) + (0, 0, 1), under[:, 2], rcond=None)[0]
    fit = east * x + north * y + level
    assert np.abs(ground.apply([ew.Area(RING, target="plane")]).heights[UNDER] - fit).max() < 0.02
    road = ew.Corridor([(20, 37.5), (55, 37.5)], width=25.0, ends="flat", target="plane")
    assert np.abs(ground.apply([road]).heights[UNDER] - fit.mean(axis=0)).max() < 0.02


@pytest.mark.parametrize(
    "bank", [{}, {"blend_width": 14.0}, {"cut_angle": 60.0, "fill_angle": 25.0}]
)
def test_balanced_cuts_as_much_as_it_fills_with_its_banks(bank):
    ground = ground_from(lambda x, y: 0.2 * y + 3 * np.sin(x / 13), 100, 1.0)
    neighbour = ew.Area(box(58, 20, 80, 50), height=2.0)
    pad = ew.Area(RING, target="balanced", **bank)
    cell = None if bank else 0.25  # a hard edge takes whole samples in
    moved = ew.volumes(*(ground.apply(it, cell_size=cell) for it in (neighbour, [neighbour, pad])))
    assert moved.cut > 100 and moved.fill == pytest.approx(moved.cut, rel=2e-3)


def test_a_target_follows_its_curve_and_the_edits_below():
    ground = ground_from(lambda x, y: x, 100, 1.0)

    def plateau(offset):
        return ew.Area(box(-1, -1, 101, 101), target="relative", offset=offset)

    pad, moved = (ew.Area(box(x, 10, x + 10, 20), target="mean") for x in (10, 50))
    resolved, levels = (), []
    for edits in [pad], [moved], [plateau(3.0), moved], [plateau(7.0), moved], [moved]:
        resolved = resolve_stack(edits, ground, previous=resolved)
        levels.append(resolved[-1].lines[0][0, 2])
    assert levels == pytest.approx([15, 55, 58, 62, 55])


def test_follow_lies_on_the_ground_and_is_level_across():
    ground = hills()
    graded = ground.apply([ew.Corridor(ACROSS, width=6.0, target="follow")])
    assert np.abs(graded.heights[37:44, 5:93] - ground.heights[40, 5:93]).max() < 1e-4


def test_smoothing_takes_out_short_waves_and_keeps_the_grade():
    ground = ground_from(lambda x, y: x / 10 + np.sin((x - 10) * np.pi / 5), 220, 0.5)
    road = ew.Corridor([(10, 9), (210, 9)], width=4.0, target="follow", smoothing=40.0)
    _, stations, heights = solved(road, ground)
    assert heights == pytest.approx(1 + stations / 10, abs=0.01)


def test_max_grade_shares_a_cliff_between_cut_and_fill():
    ground = ground_from(lambda x, y: 10.0 * (x > 150), 300, 1.0)
    road = ew.Corridor([(0, 9), (300, 9)], width=4.0, target="follow", max_grade=0.1)
    result, stations, heights = solved(road, ground)
    assert result.steepest_grade <= 0.1 + 1e-9 and not result.notes
    assert np.interp([0, 150.5, 300], stations, heights) == pytest.approx([0, 5, 10])


@pytest.mark.parametrize("closed", [False, True])
def test_max_grade_holds_on_the_terrain_itself(closed):
    plan = arc((48, 40), 30, np.linspace(0, 350, 90))
    road = ew.Corridor(plan, closed=closed, width=4.0, target="follow", max_grade=0.08, pin="start")
    result, stations, _ = solved(road, hills())
    heights = at(road, *result.lines[0][:, :2].T, ground=hills())
    assert 0.07 < result.steepest_grade < 0.08 + 1e-6
    assert np.abs(np.diff(heights) / np.diff(stations)).max() < 0.082


@pytest.mark.parametrize(("limit", "met"), [(0.25, True), (0.1, False)])
def test_pins_win_over_the_grade_and_say_so(limit, met):
    ground = ground_from(lambda x, y: x / 5 + 6 * np.sin(x * np.pi / 25), 100, 1.0)
    road = ew.Corridor([(0, 9), (100, 9)], width=4.0, target="follow", max_grade=limit, pin="both")
    result, _, heights = solved(road, ground)
    assert heights[[0, -1]] == pytest.approx([0, 20], abs=1e-5)
    assert result.steepest_grade == pytest.approx(max(limit, 0.2))
    note = "The pinned ends need a grade of 20.0%, over the limit of 10.0%"
    assert result.notes == (() if met else (note,))


@pytest.mark.parametrize("options", [{}, {"smoothing": 9.0, "max_grade": 0.3}, {"pin": "both"}])
@pytest.mark.parametrize("way", [1, -1])
def test_a_river_only_runs_downhill_whichever_way_it_is_drawn(way, options):
    ground = ground_from(lambda x, y: 30 - x / 4 + 3 * np.sin(x / 5), 100, 1.0)
    river = ew.Corridor(ACROSS[::way], width=4.0, target="downhill", **options)
    bed = ground.apply([river]).heights[40, 5:93]
    assert np.diff(bed).max() < 1e-5
    if not options:
        assert bed == pytest.approx(np.minimum.accumulate(ground.heights[40, 5:93]), abs=1e-4)
    if "pin" in options:
        assert bed[[0, -1]] == pytest.approx(ground.heights[40, [5, 92]], abs=1e-4)


def test_a_lake_keeps_its_outline_as_the_shore():
    ring = arc((48, 40), 25, np.arange(0, 360, 6))
    lake = ew.Area(ring, preset="lake", height=95.0)
    assert at(lake, *ring.T, z=120.0) == pytest.approx(95)
    inward = at(lake, np.linspace(72.9, 48, 100), 40, z=120.0)
    assert (inward < 95).all() and (np.diff(inward) <= 0).all()
    assert inward[-1] == pytest.approx(95 - lake.depth) and lake.depth > 0


# A sea digs only a bed that is too shallow, and these hills go steeply under its water.
@pytest.mark.parametrize("name", [name for name in PRESETS if name != "sea"])
@pytest.mark.parametrize("side", [2.0, 20_000.0])
def test_presets_suit_small_and_large_terrains(name, side):
    ground = ew.Heightfield(hills((129, 129)).heights * side / 400, side / 128)
    shape = np.array([(0.3, 0.3, 0.25), (0.7, 0.35, 0.25), (0.6, 0.7, 0.25)]) * side
    if PRESETS[name].footprint == "area":
        edit = ew.Area(shape, preset=name)
    else:
        options = {"width": side / 32} if name != "ridge" else {}
        edit = ew.Corridor(shape, preset=name, bridge_height=None, tunnel_depth=None, **options)
    change = ground.apply(edit).heights - ground.heights
    assert 0.03 < np.mean(change != 0) < 0.45
    least = edit.terrace_height / 4 if name == "terraces" else 0.002 * side
    assert least < np.abs(change).max() < 0.11 * side


def test_a_river_that_is_held_to_a_grade_only_cuts():
    ground = ground_from(lambda x, y: 100 - 4 * np.tanh((x - 50) / 3), 100, 1.0)
    river = ew.Corridor(ACROSS, width=4.0, target="downhill", max_grade=0.2)
    bed, before = (each.heights[40, 5:93] for each in (ground.apply(river), ground))
    assert np.diff(bed).min() == pytest.approx(-0.2, abs=1e-3)
    assert (bed - before).max() < 1e-3


@pytest.mark.parametrize(("mode", "keep"), [("cut", np.minimum), ("fill", np.maximum)])
def test_the_mode_does_not_move_a_balanced_level(mode, keep):
    ground = hills()
    both, one = (ground.apply(ew.Area(RING, target="balanced", mode=m)) for m in ("both", mode))
    assert one.heights == pytest.approx(keep(both.heights, ground.heights), abs=1e-4)
