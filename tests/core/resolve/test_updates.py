"""An update gives the bits of a fresh start, and works only where something changed."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.apply.stack import Graded
from earthworks.core.geometry.region import Rect
from earthworks.core.resolve.stack import resolve_stack, stack_of
from support import box, hills, real_file
from support.live import Live
from support.shapes import BANKS, ORIGIN, random_edit
from support.work import pairs_measured


@pytest.mark.parametrize("seed", range(8))
def test_replacing_moving_and_removing_edits(seed):
    rng = np.random.default_rng(seed)
    edits = [random_edit(rng) for _ in range(4)]
    live = Live(hills(origin=ORIGIN), edits)
    for _ in range(4):
        taken = edits.pop(rng.integers(len(edits))) if edits else random_edit(rng)
        for _ in range(rng.choice([0, 1, 1, 2])):
            put = taken if rng.random() < 0.5 else random_edit(rng)
            edits.insert(rng.integers(len(edits) + 1), put)
        live.check_update(edits)


@pytest.mark.parametrize("seed", range(12))
def test_changing_edits_of_which_some_are_independent(seed):
    rng = np.random.default_rng(seed)

    def another():
        target = rng.choice(["mean", "highest", "follow", "balanced"])
        flags = {"independent": rng.random() < 0.7, "protect": rng.random() < 0.7}
        return replace(random_edit(rng), target=target, **flags)

    edits = [another() for _ in range(4)]
    live = Live(hills((41, 49), 2.0, ORIGIN), edits)
    for _ in range(3):
        index = rng.integers(len(edits) - 1)
        flipped = replace(edits[index], independent=not edits[index].independent)
        edits[index : index + 1] = [[flipped], [another()], [another()], []][rng.integers(4)]
        live.check_update(edits)


def nudged(points, rng):
    """Move, raise, add or drop a point, often at an end."""
    index = rng.choice([0, len(points) - 1, *rng.integers(len(points), size=4)])
    points, shift = points.copy(), rng.normal(0, rng.choice([0.2, 3]), 3)
    kind = rng.integers(4)
    if kind == 0:
        return np.insert(points, index, points[index] + shift, axis=0)
    if kind == 1:
        return np.delete(points, index, axis=0)
    points[index] += shift * (kind == 2, kind == 2, 1)
    return points


@pytest.mark.parametrize("seed", range(16))
def test_reshaping_a_line_among_neighbours(seed):
    rng = np.random.default_rng(seed)
    heading = np.cumsum(rng.normal(0.06, rng.choice([0.05, 0.3]), 70))
    plan = np.cumsum(3 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    points = np.column_stack([plan - plan.mean(axis=0) + 65 + ORIGIN, rng.normal(100, 1, 70)])
    options = {**BANKS[seed % 4], "joins": rng.choice(["smooth", "smooth", "nearest"])}
    if seed % 5 == 4:
        options |= {"height": 95.0, "depth": rng.choice([0, 2]), "shore_width": 12.0}
    else:
        options |= {
            "width": 5.0,
            "closed": rng.random() < 0.4,
            "ends": rng.choice(["round", "flat", "fade"]),
            "gaps": [(60, 80)] if rng.random() < 0.3 else [],
            "max_grade": rng.choice([None, 0.5]),
        }
    kind = ew.Area if seed % 5 == 4 else ew.Corridor
    pads = [
        ew.Area(np.array(box(0, 0, 8, 8)) + place[:2] + 5, target=target, blend_width=15.0)
        for place, target in zip(points[::25], ["mean", "relative", "lowest"], strict=True)
    ]
    live = Live(hills((130, 130), origin=ORIGIN), [pads[0], kind(points, **options), *pads[1:]])
    for _ in range(5):
        points = nudged(points, rng)
        live.check_update([pads[0], kind(points, **options), *pads[1:]])


def test_a_change_to_the_ground_reaches_the_edits_that_read_it():
    ground = hills()
    edits = [
        ew.Area(box(10, 10, 40, 40), target="highest", blend_width=12.0),
        ew.Corridor([(45, 20, 0), (90, 60, 0)], width=4.0, pin="both"),
    ]
    live = Live(ground, edits)
    ground.heights[20:23, 20:23] += 50
    live.check_update(edits, changed=[Rect(20, 20, 22, 22)])


@pytest.mark.parametrize("independent", [False, True])
def test_a_change_to_a_cells_corner_reaches_an_edit_inside_the_cell(independent):
    ground = hills((9, 9), 50.0)
    edits = [ew.Area(box(110, 110, 120, 120), target="mean", blend_width=60.0)]
    edits = [replace(edits[0], independent=independent)]
    live = Live(ground, edits)
    ground.heights[3, 3] += 50
    live.check_update(edits, changed=[Rect(150, 150, 150, 150)])


def test_switching_protection_off_frees_later_banks():
    first = ew.Area(box(10, 10, 40, 40), height=90.0)
    second = ew.Area(box(44, 10, 70, 40), height=120.0, blend_width=15.0)
    Live(hills(), [first, second]).check_update([replace(first, protect=False), second])


def diagonal(winding=40.0):
    along = np.linspace(0, 3800, 2000)
    sway = winding * np.sin(along / 90)
    return np.column_stack([100 + along + sway, 100 + along - sway, along / 20])


def road(points, **options):
    return ew.Corridor(points, width=8.0, blend_width=20.0, **options)


def differences(old, new):
    last = resolve_stack(old, None)
    return list(stack_of(last).compare(stack_of(resolve_stack(new, None, previous=last))))


@pytest.mark.parametrize("options", [{}, {"max_grade": 0.9}, {"ends": "flat"}, {"closed": True}])
@pytest.mark.parametrize("winding", [0.0, 40.0])
def test_moving_one_point_of_a_long_road_changes_one_stretch(options, winding):
    points = diagonal(winding)
    moved = points.copy()
    moved[700] += (1.0, -2.0, 0.5)
    changed = Rect.enclose(differences([road(points, **options)], [road(moved, **options)]))
    assert changed.meets(Rect.around(moved[700:701])) and max(changed.size) < 180


def test_moving_one_point_of_a_level_outline_changes_one_corner():
    ring = np.array([(0, 0), (500, 0), (510, 0), (520, 0), (999, 0), (999, 999), (0, 999)], float)
    moved = ring.copy()
    moved[2, 1] = -5
    old, new = ([ew.Area(each, height=0.0, blend_width=20.0)] for each in (ring, moved))
    assert Rect.enclose(differences(old, new)) == pytest.approx((480, -25, 540, 20), abs=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_a_level_outline_that_is_moved_names_all_that_changes(seed):
    random, ground = np.random.default_rng(seed), hills((200, 200))
    turn = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    ring = 100 + random.uniform(70, 95, (9, 1)) * np.column_stack([np.cos(turn), np.sin(turn)])
    options = [{"blend_width": 5.0}, {"margin": 2.0}, {"depth": 3.0, "shore_width": 6.0}][seed % 3]
    step = random.uniform(-1, 1, 2) * (2, 60)[seed > 5]
    old, new = ([ew.Area(each, height=130.0, **options)] for each in (ring, ring + step))
    before, after = ground.apply(old).heights, ground.apply(new).heights
    covered = np.zeros(before.shape, dtype=bool)
    for rect in stack_of(resolve_stack(old, ground)).compare(stack_of(resolve_stack(new, ground))):
        covered[ground.grid.window_of(rect).slices] = True
    assert covered[before != after].all()


@pytest.mark.parametrize("points", [diagonal(), diagonal()[[0, -1]]], ids=["dense", "one edge"])
def test_a_long_road_changes_a_chain_of_small_rectangles(points):
    here, there = [road(points)], [road(points + np.array([9, 0, 0]))]
    bank = shapely.LineString(points).buffer(24)
    for old, new in ([], here), (here, []), (there, here):
        chain = shapely.union_all([shapely.box(*rect) for rect in differences(old, new)])
        assert chain.covers(bank) and chain.area < 3 * bank.area


@pytest.mark.parametrize("road_first", [True, False])
def test_neighbours_out_of_reach_cost_nothing(road_first):
    ground, points = hills((401, 401), 10.0), diagonal()
    far = ew.Area(box(3000, 500, 3100, 600), target="mean", blend_width=30.0)

    def with_road(points):
        drive = road(points, target="follow")
        return [drive, far] if road_first else [far, drive]

    last = resolve_stack(with_road(points), ground)
    with pairs_measured() as measured:
        resolved = resolve_stack(with_road(points + 5), ground, previous=last)
    assert resolved[road_first] is last[road_first] and not measured


def andorras_roads():
    features = json.loads(real_file("vector/andorra_roads.geojson").read_text())["features"]
    return [np.array(each["geometry"]["coordinates"]) * (82e3, 111e3) for each in features]


def random_roads():
    rng = np.random.default_rng(0)
    walks = (rng.normal(rng.normal(0, 20, 2), 10, (count, 2)) for count in range(20, 60))
    return [rng.uniform(0, 1500, 2) + steps.cumsum(axis=0) for steps in walks]


@pytest.mark.parametrize("network", [andorras_roads, random_roads])
def test_a_road_disturbs_only_those_that_it_touches(network):
    lines = sorted(network(), key=len, reverse=True)
    edits = [road(line, height=float(index)) for index, line in enumerate(lines)]
    last = resolve_stack(edits, None)
    resolved = resolve_stack([road(lines[0] + 1, height=0.0), *edits[1:]], None, previous=last)
    gaps = shapely.distance(shapely.LineString(lines[0]), [*map(shapely.LineString, lines)])
    redone = np.array([new is not old for new, old in zip(resolved, last, strict=True)])
    assert redone.tolist() == [True] + [False] * (len(lines) - 1)  # none reads the ground
    changed = shapely.union_all([shapely.box(*each) for each in last.stack.compare(resolved.stack)])
    met = shapely.intersects(changed, [*map(shapely.LineString, lines)])
    assert (gaps < 20).sum() > 1 and (gaps > 300).any()
    assert met[gaps < 20].all() and not met[gaps > 300].any()


def lines_run(job):
    """How many lines of Python a job runs."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += event == "line"
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        job()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("change", ["move", "add", "remove"])
def test_edits_elsewhere_add_no_work(change):
    ground = hills()

    def pad(x, y=0):
        return ew.Area(box(x, y, x + 9, y + 9), height=90.0, blend_width=5.0)

    def work(count):
        others = [pad(40 * index, 500) for index in range(count)]
        before, after = others[: count // 2], others[count // 2 :]
        old, new = [pad(20)] * (change != "add"), [pad(23)] * (change != "remove")
        last = resolve_stack(before + old + after, ground)

        def update():
            stack = stack_of(resolve_stack(before + new + after, ground, previous=last))
            for rect in stack_of(last).compare(stack):
                Graded(ground, stack).read(ground.grid.window_of(rect))
                stack.fingerprint(rect)

        return lines_run(update)

    work(10)  # which loads the kernels
    assert work(400) <= work(100)


def test_a_tile_is_stamped_again_without_another_look_at_unchanged_edits():
    pads = [ew.Area(box(12 * n, 0, 12 * n + 9, 9), height=90.0, blend_width=50.0) for n in range(9)]
    stack, fresh = (stack_of(resolve_stack(pads, None)) for _ in range(2))
    tile, beside = Rect(0, 0, 256, 256), Rect(-256, 0, 0, 256)
    first, again = (lines_run(lambda: stack.fingerprint(tile)) for _ in range(2))
    assert again < first / 3
    assert stack.fingerprint(beside) == fresh.fingerprint(beside) != b""
