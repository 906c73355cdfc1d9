"""Where bridges and tunnels go, how a road runs through them, and the ground at their ends."""

from dataclasses import replace

import numpy as np
import pytest

from earthworks.core.drafts import Drafter
from earthworks.core.geometry.lines import interpolate_line, measure_stations
from earthworks.core.resolve.stack import resolve_stack
from support import ground_from
from support.levels import Level, hillside, river, road
from support.live import Live
from support.shapes import arc, assert_same_in_small_windows

FLAT = ground_from(lambda x, y: 0 * x + 50, 400, 4.0)
EAST, NORTH = [(10, 200), (390, 200)], [(200, 10), (200, 390)]
AUTO = {"bridge_height": 12.0, "tunnel_depth": 20.0}
MANUAL = {"bridge_height": None, "tunnel_depth": None}
#: What an 8 m road needs: from a road below to its deck, and from its paving to its crown.
OVER, BORE = 5.3 + 1, 6.3


def bump(height, width=30.0):
    """Level ground at 50 m, with a ridge or a valley across x = 200."""
    return ground_from(lambda x, y: 50 + height * np.exp(-(((x - 200) / width) ** 2)), 400, 4.0)


def level_road(height=50.0, line=EAST, **options):
    return road(*line, **{"target": "curve", "height": height, **AUTO, **options})


def heights_of(result, stations):
    return interpolate_line(result.lines[0], np.asarray(stations, float))[:, 2]


def measure_gaps(level, index, stations, across=(-5, 0, 5)):
    """How far the terrain lies above a road that runs east, as (across, stations)."""
    points = interpolate_line(level.resolved[index].lines[0], stations)
    return np.array([level.at(points[:, :2] + (0, by)) - points[:, 2] for by in across])


@pytest.mark.parametrize(("kind", "height"), [("bridge", -9), ("tunnel", 9)])
def test_a_marked_stretch_runs_straight_and_moves_nothing_else(kind, height):
    plain = road(*EAST, **MANUAL)
    marked = replace(plain, structures=[(kind, 110, 270)])
    before, after = (Level(bump(height), each).resolved[0] for each in (plain, marked))
    assert after.structures == [(kind, 110, 270)] and after.gaps == [(110, 270)]
    outside = np.r_[0:111, 270:381]
    assert heights_of(after, outside) == pytest.approx(heights_of(before, outside), abs=1e-6)
    assert abs(heights_of(before, [190])[0] - 50) > 5
    corner = heights_of(before, [120])[0]  # the middle of the vertical curve
    assert heights_of(after, np.arange(130, 251)) == pytest.approx(corner, abs=0.01)


def test_a_marked_bridge_on_a_slope_has_no_kink_and_keeps_its_spot_height():
    line, spots = [EAST[0], (200, 200), EAST[1]], [np.nan, 47.0, np.nan]
    edit = road(*line, structures=[("bridge", 150, 240)], spot_heights=spots)
    result = Level(bump(-15), edit).resolved[0]
    assert heights_of(result, [190])[0] == pytest.approx(47)
    assert np.abs(np.diff(heights_of(result, np.arange(0, 380, 5)), 2)).max() / 5 < 0.06
    assert result.steepest_grade < 0.121


@pytest.mark.parametrize(("kind", "height", "limit"), [("bridge", -30, 12), ("tunnel", 40, 20)])
def test_structures_come_by_depth_unless_forbidden(kind, height, limit):
    ground, half = bump(height), 30 * np.sqrt(np.log(abs(height) / limit))
    ((found, start, end),) = Level(ground, level_road()).resolved[0].structures
    assert found == kind and 0 < 190 - half - start < 14 and 0 < end - 190 - half < 14
    barred = Level(ground, level_road(structures=[("ground", 0, 200)]))
    assert barred.resolved[0].structures == [(kind, 200, end)]
    assert measure_gaps(barred, 0, np.arange(199.0)) == pytest.approx(0, abs=1e-3)
    assert not Level(ground, level_road(**MANUAL)).resolved[0].structures


def test_a_viaduct_grows_by_degrees_and_is_not_split_by_a_rib():
    def valleys(x, y):
        return 50 - 14 * np.exp(-(((x - 200) / 90) ** 4)) + 6 * np.exp(-(((x - 190) / 6) ** 2))

    ground, lengths = ground_from(valleys, 400, 4.0), []
    for height in np.arange(47.9, 49.0, 0.025):
        found = Level(ground, level_road(height)).resolved[0].structures
        ends = np.ravel([each[1:] for each in found])
        assert (np.diff(ends) > 7).all()
        lengths.append(np.diff(ends)[::2].sum())
    assert lengths[0] == 0 and len(found) == 1 and lengths[-1] > 2 * 90 * np.log(14 / 13) ** 0.25
    assert 0 <= np.diff(lengths).min() <= np.diff(lengths).max() < 40


@pytest.mark.parametrize("options", [{}, {"rounding": 3.0, "roughness": 0.3}, {"tilt": 4.0}])
def test_no_ground_touches_a_deck_or_leaves_a_bore_bare(options):
    ground = ground_from(lambda x, y: 0.6 * y - 0.1 * x, 400, 4.0)
    structures = [("bridge", 60, 140), ("tunnel", 220, 320)]
    level = Level(ground, road(*EAST, structures=structures, **options))
    falls = np.tan(np.radians(options.get("tilt", 0))) * np.array([[-5], [0], [5]])
    for stations, low, high in [
        (np.r_[60.05:140:0.1], -np.inf, -0.01),
        (np.r_[63:138], -np.inf, -1),
        (np.r_[230:311], BORE + 1, np.inf),
        (np.r_[1:60, 141:220, 321:380], -0.01, 0.01),
    ]:
        gaps = measure_gaps(level, 0, stations.astype(float)) - falls
        assert low < gaps.min() and gaps.max() < high


@pytest.mark.parametrize(
    ("options", "way"),
    [
        ({"crossing": "over"}, 1),
        ({"crossing": "under"}, -1),
        ({"structures": [("bridge", 180, 200)]}, 1),
        ({"structures": [("tunnel", 180, 200)], "gaps": [(180, 200)]}, -1),
    ],
)
def test_a_road_passes_with_headroom_and_keeps_its_grade(options, way):
    ground = ground_from(lambda x, y: 0.05 * y + 0.03 * x, 400, 4.0)
    level = Level(ground, road((160, 10), (240, 390)), road(*EAST, **options))
    result, under = level.resolved[1], np.arange(185.0, 196)
    assert (-way * measure_gaps(level, 1, under)).min() > OVER - 1e-3
    assert [each.kind for each in result.structures] == ["bridge" if way > 0 else "tunnel"]
    assert result.steepest_grade < 0.1201 and not result.notes and not result.joins
    assert level.moved(0) == (0, 0)
    # The slopes have room, so none is steepened to keep off the other road.
    assert np.abs(level.grades(EAST)).max() < np.tan(np.radians(51))


@pytest.mark.parametrize(("kind", "way"), [("bridge", -1), ("tunnel", 1)])
def test_a_later_road_gives_way_to_an_earlier_structure(kind, way):
    first = level_road(50 - 2 * way, NORTH, structures=[(kind, 150, 230)])
    level = Level(FLAT, first, road(*EAST))
    apart = way * (heights_of(level.resolved[1], np.arange(185, 196)) - (50 - 2 * way))
    assert OVER - 1e-3 < apart.min() < 9 and not level.resolved[1].structures
    assert level.resolved[1].steepest_grade < 0.1201 and not level.notes


def test_a_road_with_no_room_to_dip_under_a_deck_goes_over_it():
    deck = level_road(44.0, NORTH, structures=[("bridge", 150, 230)])
    result = Level(FLAT, deck, road((180, 200), EAST[1], pin="start")).resolved[1]
    assert heights_of(result, [20])[0] > 44 + OVER - 1e-3 and not result.notes


@pytest.mark.parametrize(("kind", "height", "beside"), [("bridge", 52, 66), ("tunnel", 40, 28)])
def test_a_later_bank_neither_buries_a_deck_nor_bares_a_bore(kind, height, beside):
    first = level_road(height, structures=[(kind, 60, 320)])
    level = Level(FLAT, first, level_road(beside, [(150, 216), (250, 216)], **MANUAL))
    gaps = measure_gaps(level, 0, np.arange(120.0, 260), (-4, 0, 4))
    assert gaps.max() < -1 if kind == "bridge" else gaps.min() > BORE + 1


def test_a_wall_does_not_stand_across_a_deck():
    level = Level(FLAT, level_road(47.0, structures=[("bridge", 100, 200)], wall_height=3.0))
    assert measure_gaps(level, 0, np.r_[100.05:200:0.1]).max() < 0


def test_a_high_viaduct_does_not_come_down_to_a_road_in_the_valley():
    level = Level(bump(-30), road(*NORTH), level_road())
    assert level.resolved[1].steepest_grade == 0 and level.moved(0) == (0, 0)


def test_an_end_joins_whatever_the_crossing_and_a_short_ramp_tells():
    side = Level(FLAT, road(*NORTH), road(EAST[0], (200, 200), crossing="over")).resolved[1]
    assert side.joins and not side.structures and side.steepest_grade < 1e-6
    short = road((180, 200), (220, 200), crossing="over", pin="both")
    assert "of headroom" in Level(FLAT, road(*NORTH), short).notes


@pytest.mark.parametrize(("crossing", "way"), [("over", 1), ("under", -1)])
def test_a_road_flies_over_itself(crossing, way):
    loop = arc((240, 240), 40, np.arange(-90, 181, 6))
    level = Level(FLAT, road(EAST[0], loop, (200, 10), crossing=crossing))
    result = level.resolved[0]
    second = measure_stations(result.lines[0])[-1] - 190
    assert way * (heights_of(result, [second])[0] - 50) > OVER - 1e-3
    ((_, start, end),) = result.structures
    assert start < second - 5 and second + 5 < end and not result.notes
    assert measure_gaps(level, 0, np.arange(170.0, 210)) == pytest.approx(0, abs=0.01)


def test_a_side_road_joins_on_a_deck_and_fills_nothing_under_it():
    ground = bump(-10, 60.0)
    main = level_road(structures=[("bridge", 100, 280)])
    level = Level(ground, main, road((200, 200), (260, 20), **AUTO))
    side, under = level.resolved[1], [(x, 200 + y) for x in range(180, 221) for y in (-4, 0, 4)]
    assert heights_of(side, [0, 2, 5]) == pytest.approx(50) and side.steepest_grade < 0.1201
    assert side.structures[0].kind == "bridge" and side.structures[0].start == 0
    assert level.at(under) == pytest.approx(level.at(under, 1))


def test_a_tunnel_passes_under_a_river_and_a_ford_through_it():
    stream = river(*NORTH)
    tunnel = Level(FLAT, stream, road(*EAST, structures=[("tunnel", 170, 210)]))
    assert tunnel.moved(0) == (0, 0) and measure_gaps(tunnel, 1, np.r_[184.0:197]).min() > BORE
    ford = Level(FLAT, stream, road(*EAST, structures=[("ground", 0, 380)]))
    assert ford.moved(0) == (0, 0) and not ford.resolved[1].gaps


def test_a_slip_road_forks_runs_alongside_and_passes_under():
    main = road((10, 100), (210, 100), (210, 160))
    slip = road((30, 100), (70, 107.3), (390, 107.3), structures=[("tunnel", 170, 195)])
    level = Level(FLAT, main, slip)
    start, under = heights_of(level.resolved[1], [0, 181])
    assert start == 50 and under < 50 - BORE and level.resolved[1].steepest_grade < 0.1201
    assert level.moved(0) == (0, 0)


def test_a_road_that_is_all_bridge_is_passed_under():
    deck = level_road(52.0, [(200, 170), (200, 230)], structures=[("bridge", 0, 60)])
    assert heights_of(Level(FLAT, deck, road(*EAST)).resolved[1], [190])[0] < 52 - OVER + 1e-3


def test_a_loop_that_is_all_bridge_has_no_step_at_its_start():
    ring = arc((100, 100), 40, np.arange(0, 360, 5))
    whole = road(ring, closed=True, structures=[("bridge", 0, 300)])
    assert Level(hillside(0.11), whole).resolved[0].steepest_grade < 0.1201


def test_a_viaduct_may_pass_the_start_of_a_loop():
    ring = arc((200, 200), 120, np.arange(90, 450, 5))
    result = Level(bump(-30), level_road(line=ring, closed=True)).resolved[0]
    first, middle, last = result.structures
    assert (first.start, last.end) == (0, measure_stations(result.lines[0])[-1])
    assert first.end + last.end - last.start == pytest.approx(middle.end - middle.start, abs=0.5)


@pytest.mark.parametrize(("start", "flip"), [((200.02, 200), 1), ((199, 202), 1), ((206, 197), -1)])
def test_a_road_that_goes_on_at_an_angle_leaves_no_knob(start, flip):
    second = road(*[start, (260, 110)][::flip], **AUTO)
    level = Level(FLAT, road(EAST[0], (200, 200), offset=1.0), replace(second, offset=1.0))
    around = arc((200, 200), 1, np.arange(40, 91, 5)) - 200
    assert level.at(200 + 5.3 * around).max() < 50.9
    assert level.at(200 + 4.8 * around) == pytest.approx(51)


@pytest.mark.parametrize("seed", range(3))
def test_structures_have_the_same_bits_after_any_history(seed):
    rng, ground = np.random.default_rng(seed), hillside(0.3)
    low = {"bridge_height": 4.0, "tunnel_depth": 7.0}
    lines = [[(10, 20), (90, 110), (180, 190)], [(10, 90), (190, 100)], [(40, 53), (180, 30)]]
    edits = [
        road(*lines[0], **low),
        road(*lines[1], **low, crossing=("over", "under", "meet")[seed]),
        road(*lines[2], **low, structures=[("tunnel", 80, 110)]),
    ]
    live = Live(ground, edits)
    for index in 0, 1, 0, 2:
        points = edits[index].points.copy()
        points[rng.integers(len(points)), :2] += rng.normal(0, 3, 2)
        edits[index] = replace(edits[index], line=points)
        live.check_update(edits)
    assert_same_in_small_windows(ground, edits, rng)


def test_a_draft_passes_under_a_bridge_too():
    edits = level_road(52.0, NORTH, structures=[("bridge", 100, 280)]), road(*EAST)
    drafter = Drafter(FLAT, Level(FLAT, *edits).resolved, [1])
    drafter.resolve([(1, road((10, 205), (390, 205)))])
    assert heights_of(drafter.results[0][1], [190])[0] == pytest.approx(52 - OVER)


@pytest.mark.parametrize("thin", [{"radius": 0.0}, {"width": 0.0, "margin": 0.0}])
@pytest.mark.parametrize("forced", [[], [("bridge", 100, 280)], [("tunnel", 100, 280)]])
@pytest.mark.parametrize("height", [-40.0, 40.0])
def test_a_road_of_no_width_has_no_spans(thin, forced, height):
    ground, options = bump(height), {"structures": forced, "smoothing": 400.0, **AUTO, **thin}
    edits = [road(*NORTH), road(*EAST, **options)]
    assert not resolve_stack(edits, ground)[1].grading.spans
    assert np.isfinite(ground.apply(edits).heights).all()


def test_a_hair_thin_road_may_end_where_it_began():
    thin = level_road(line=[(10, 200), (390, 20), (300, 390), (10, 200)], width=0.001, margin=0.0)
    assert FLAT.apply(thin).heights == pytest.approx(50, abs=0.01)
