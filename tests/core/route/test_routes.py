"""Routes on arrays, measured by Shapely and closed forms."""

import re
import threading
import time

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core import parallel
from earthworks.core.progress import checkpoint, watching
from earthworks.core.route import finder, search
from earthworks.core.route.curve import meets_itself
from earthworks.core.route.finder import find_knots, run_until_found
from earthworks.core.route.road import RoadSpec, pick_waypoints
from support import box, ground_from, real_file
from support.routes import assert_keeps_to, depths, plan, steepest
from support.work import CountingGround

LEVEL = ground_from(lambda x, y: 50, 600, 4.0)
SLOPE = ground_from(lambda x, y: 0.3 * y, 600, 4.0)
HILLS = ground_from(lambda x, y: 25 * np.sin(x / 90) * np.cos(y / 70) + 0.1 * y, 600, 4.0)
ACROSS = [(50, 300), (550, 300)]


def with_void(ground, rows, cols):
    heights = ground.heights.copy()
    heights[rows, cols] = np.nan
    return ew.Heightfield(heights, ground.cell_size)


@pytest.mark.parametrize(
    "ends", [ACROSS, [(0, 0), (600, 600)], [(0, 0), (0, 600)], [(9, 9), (10, 9)]]
)
def test_level_ground_gets_a_straight_line_even_from_its_border(ends):
    line = ew.find_route(LEVEL, ends)
    assert line[[0, -1], :2].tolist() == np.array(ends).tolist()
    assert plan(line).length < 1.005 * shapely.LineString(ends).length
    assert np.abs(line[:, 2] - 50).max() < 1e-3


@pytest.mark.parametrize(("grade", "radius"), [(0.1, 16), (0.06, 10), (0.12, 35)])
def test_a_slope_is_climbed_in_switchbacks_with_little_length_to_spare(grade, radius):
    line = ew.find_route(SLOPE, [(300, 100), (300, 450)], max_grade=grade, min_radius=radius)
    assert_keeps_to(line, grade, radius, min(8, radius / 2))
    assert line[[0, -1], 2] == pytest.approx([30, 135], abs=1e-4)
    assert plan(line).length < 1.25 * 105 / grade
    # A hairpin spans 2r of the slope, and half of that is cut and half fill.
    assert np.abs(depths(line, SLOPE)).max() < 0.3 * radius + 1


@pytest.mark.parametrize("apart", [20, 30, 60])
def test_points_close_together_are_joined_the_long_way_round(apart):
    line = ew.find_route(SLOPE, [(300, 300), (300, 300 + apart)], max_grade=0.1)
    assert_keeps_to(line, 0.1, 16, 8)


@pytest.mark.parametrize("seed", range(6))
def test_it_passes_through_every_point_in_order(seed):
    rng = np.random.default_rng(seed)
    points = np.column_stack([[60, 220, 380, 540], rng.uniform(60, 540, 4)])
    line = ew.find_route(HILLS, points, max_grade=0.1, min_radius=20)
    assert_keeps_to(line, 0.1, 20, 8)
    places = [np.flatnonzero((line[:, :2] == point).all(axis=1))[0] for point in points]
    assert places == sorted(places)
    assert np.abs(depths(line, HILLS)).mean() < 2


def test_a_way_there_and_back_does_not_meet_itself():
    assert_keeps_to(ew.find_route(LEVEL, [(50, 300), (550, 300), (100, 340)]), 0.12, 16, 8)


def test_a_later_leg_goes_round_an_earlier_one():
    line = ew.find_route(LEVEL, [(200, 300), (450, 300), (330, 450), (330, 150)])
    assert_keeps_to(line, 0.12, 16, 8)


def test_it_goes_round_a_hill_that_a_straight_road_would_cut():
    ground = ground_from(lambda x, y: 40 * np.exp(-((x - 300) ** 2 + (y - 290) ** 2) / 4e3), 600, 4)
    road = {"width": 8.0, "cut_angle": 45.0}
    straight = ew.Corridor(ACROSS, target="follow", max_grade=0.12, **road)
    found = ew.Corridor(ew.find_route(ground, ACROSS), **road)
    bad, good = (ew.volumes(ground, ground.apply(each)) for each in (straight, found))
    assert good.cut + good.fill < (bad.cut + bad.fill) / 20


@pytest.mark.parametrize("kind", ["lake", "pad", "void"])
def test_it_goes_round(kind):
    ring = box(280, 120, 320, 520)
    areas = {"lake": ew.Area(ring, height=50.0, surface="water"), "pad": ew.Area(ring, height=50.0)}
    ground = with_void(LEVEL, slice(30, 131), slice(70, 81)) if kind == "void" else LEVEL
    line = ew.find_route(ground, ACROSS, avoid=areas.get(kind, ()))
    assert plan(line).distance(shapely.Polygon(ring)) > 8
    assert plan(line).length < 1.1 * (40 + 2 * np.hypot(230, 180))


def test_one_missing_sample_of_fine_ground_is_seen():
    ground = with_void(ground_from(lambda x, y: 50, 600, 0.5), 600, 601)
    assert plan(ew.find_route(ground, ACROSS)).distance(shapely.Point(300.5, 300)) > 4


def test_a_long_lake_between_close_points_is_gone_round():
    ground = ground_from(lambda x, y: 50, 2000, 10.0)
    lake = ew.Area(box(990, 300, 1010, 1700), height=50.0, surface="water")
    line = ew.find_route(ground, [(950, 1000), (1050, 1000)], avoid=lake)
    assert 1400 < plan(line).length < 1600


def test_it_ends_on_a_pad_at_the_level_of_the_pad():
    ring = box(260, 380, 340, 440)
    pad = ew.Area(ring, height=120.0, cut_angle=45.0, fill_angle=33.0)
    line = ew.find_route(SLOPE, [(100, 250), (300, 410)], avoid=pad)
    on_pad = shapely.contains_xy(shapely.Polygon(ring), *line[:, :2].T)
    assert line[-1, 2] == 120 and np.abs(line[on_pad, 2] - 120).max() < 0.5


def test_a_river_is_crossed_and_a_plateau_is_no_obstacle():
    river = ew.Corridor([(300, -10, 49), (300, 610, 49)], width=12.0, surface="water")
    plateau = ew.Area(box(100, 100, 200, 500), height=50.0, protect=False)
    line = ew.find_route(LEVEL, ACROSS, avoid=[plateau, river])
    assert plan(line).length < 515


def test_the_grade_that_a_refusal_names_does_work():
    shelf = ground_from(lambda x, y: 0.25 * x, 400, 4.0)
    strip, ends = ew.Heightfield(shelf.heights[:8], 4.0), [(10, 14), (390, 14)]
    with pytest.raises(ew.EarthworksError, match="grade of 5% ") as refusal:
        ew.find_route(strip, ends, max_grade=0.05)
    grade = float(re.search(r"([\d.]+)% \S+ would do", str(refusal.value))[1]) / 100
    assert 0.2 < grade < 0.33  # there is no room to turn, and the strip rises by 25%
    assert steepest(ew.find_route(strip, ends, max_grade=grade)) <= grade


def use_cores(monkeypatch, count):
    for module in parallel, finder:
        monkeypatch.setattr(module, "core_count", lambda: count)


def test_a_refusal_is_the_same_on_any_cores_and_reads_the_ground_on_one_thread(monkeypatch):
    strip = ew.Heightfield(ground_from(lambda x, y: 0.25 * x, 200, 4.0).heights[:8], 4.0)
    ground, readers, messages = CountingGround(strip), set(), set()
    ground.read = lambda window: readers.add(threading.current_thread()) or strip.read(window)
    for cores in 1, 2, 5:
        use_cores(monkeypatch, cores)
        with pytest.raises(ew.EarthworksError, match="would do") as refusal:
            find_knots(ground, [], [(10, 14), (190, 14)], RoadSpec.check(0.05, None, None))
        messages.add(str(refusal.value))
    assert len(messages) == 1 and readers == {threading.current_thread()}


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_the_first_attempt_that_passes_wins_however_slow(monkeypatch, cores):
    def attempt(seconds, result):
        return lambda: time.sleep(seconds) or result

    def endless():
        while True:
            checkpoint()

    use_cores(monkeypatch, cores)
    attempts = [attempt(0.01, None), attempt(0, "bad"), attempt(0.05, "slow"), attempt(0, "quick")]
    threads = threading.active_count()
    assert run_until_found([*attempts, endless], lambda result: result != "bad") == "slow"
    assert threading.active_count() == threads


def test_it_does_not_climb_along_the_face_of_a_cliff_that_its_own_cells_blur():
    cliff = ground_from(lambda x, y: 60.0 * (x > 150.2), 300, 0.5)
    with pytest.raises(ew.EarthworksError, match="cliffs"):
        ew.find_route(cliff, [(50, 20), (250, 280)], max_grade=0.3)


def test_a_bridge_may_be_high_above_a_deep_river():
    river = ew.Corridor([(300, -10, 20), (300, 610, 20)], width=30.0, depth=29.0, surface="water")
    line = ew.find_route(LEVEL, ACROSS, avoid=river)
    assert plan(line).length < 515 and line[:, 2].min() > 49


@pytest.mark.parametrize(("apart", "meets"), [(14.0, False), (12.0, True), (-30.0, True)])
def test_legs_meet_if_they_cross_or_come_nearer_than_the_gap(apart, meets):
    rules = RoadSpec(0.1, 16.0, 8.0).make_rules(500.0)._replace(gap=13.0)
    line = np.array([(0, 0), (300, 0), (300, 60), (200, 60), (100, apart)], dtype=float)
    assert meets_itself(line, rules) == meets


def test_a_rough_line_comes_down_to_its_main_bends():
    corners = np.array([(0, 0, 1), (500, 10, 2), (1000, 0, 3), (1000, 800, 4)], dtype=float)
    road = RoadSpec(0.1, 16.0, 8.0)
    points, slack = pick_waypoints(corners, road)
    assert points.tolist() == corners[[0, 2, 3]].tolist() and slack == pytest.approx(72, abs=0.1)
    assert len(pick_waypoints(corners[:1], road)[0]) == 2
    assert pick_waypoints(corners[[0, 2, 3, 0]], road)[0][:, 2].tolist() == [1, 3, 4, 1]


def test_a_search_keeps_only_the_roads_that_live(monkeypatch):
    rows, choose = [], search.route_search.choose_roads
    monkeypatch.setattr(
        search.route_search, "choose_roads", lambda *a: rows.append(a[-1]) or choose(*a)
    )
    ew.find_route(SLOPE, [(300, 50), (300, 550)], max_grade=0.05)
    assert len(rows) > 400 and max(rows) < 200 * len(rows)  # each round makes up to 700


def test_where_no_grade_would_do_none_is_named():
    with pytest.raises(ew.EarthworksError, match="at any grade"):
        ew.find_route(with_void(LEVEL, slice(None), 75), ACROSS)


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        ([(5, 5)], {}, "two points"),
        ([], {}, "two points"),
        ([(5, 5), (5, 5)], {}, "two points"),
        ([(5, 5), (700, 5)], {}, "The end .* no ground"),
        ([(5, 5), (np.nan, 5)], {}, "finite"),
        ([(5, 5), (300, 5), (300, 300), (5, 5)], {}, "comes back"),
        (np.linspace((5, 5), (500, 500), 101), {}, "up to 100"),
        (ACROSS, {"max_grade": 0}, "max_grade"),
        (ACROSS, {"min_radius": -1}, "min_radius"),
        (ACROSS, {"width": 0}, "width"),
        (ACROSS, {"avoid": ["lake"]}, "An edit is"),
        (
            ACROSS,
            {"avoid": ew.Area(box(0, 0, 99, 400), height=0, surface="water")},
            "start .* lake",
        ),
    ],
)
def test_refusals_name_the_cause(points, options, cause):
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.find_route(LEVEL, points, **options)


def test_the_same_site_gives_the_same_route_at_any_scale():
    ends = np.array([(60, 80), (520, 500)])
    line = ew.find_route(HILLS, ends, width=8)
    assert np.array_equal(line, ew.find_route(HILLS, ends, width=8))
    small = ew.Heightfield(HILLS.heights / 64, 4 / 64)
    scaled = ew.find_route(small, ends / 64, min_radius=16 / 64, width=8 / 64) * 64
    assert plan(line).hausdorff_distance(plan(scaled)) < 0.5


def test_a_route_does_not_depend_on_where_its_arrays_lie_in_memory(monkeypatch):
    """numpy rounds otherwise if its result happens to lie just after a strided argument."""

    def rounding_otherwise(function):
        def call(*arrays):
            is_strided = not all(np.asarray(each).flags.c_contiguous for each in arrays)
            return np.nextafter(function(*arrays), 9) if is_strided else function(*arrays)

        return call

    line = ew.find_route(HILLS, ACROSS)
    for name in "exp", "arctan2":
        monkeypatch.setattr(np, name, rounding_otherwise(getattr(np, name)))
    assert np.array_equal(ew.find_route(HILLS, ACROSS), line)


def test_work_follows_the_route_and_not_the_terrain():
    def work(side):
        ground = CountingGround(ground_from(lambda x, y: 0.2 * y, side, 8.0))
        steps = []
        with watching(steps.append):
            find_knots(ground, [], [(200, 200), (300, 500)], RoadSpec.check(None, None, None))
        return len(steps), ground.samples

    assert work(8000) == work(2000)


def test_a_generated_mountainside():
    ground = ew.generate(size=3000, cell_size=60, seed=1)
    line = ew.find_route(ground, [(1000, 1000), (1600, 1700)], max_grade=0.1)
    assert_keeps_to(line, 0.1, 16, 8)
    assert line[-1, 2] - line[0, 2] > 200 and np.abs(depths(line, ground)).mean() < 1.5


def test_a_mountainside_in_andorra():
    ground = ew.read_heightmap(real_file("hgt/N42E001.hgt.zip"), crop=(52500, 62500, 55500, 64500))
    line = ew.find_route(ground, [(53680, 64050), (53800, 63140)], max_grade=0.1)
    assert_keeps_to(line, 0.1, 16, 8)
    assert np.abs(depths(line, ground)).mean() < 1.5
