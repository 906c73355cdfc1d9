"""What a step of a drag by hand, and a slice after it, may do. It counts work, never time."""

from functools import partial
from itertools import count
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply.grading import Grading
from earthworks.core.apply.layers import colour_of
from earthworks.core.meshing.shown import Shown
from earthworks.scene.data import meshes
from earthworks.scene.update import curve_cache, drafts, guides, live, pacing, state
from support import box, hills
from support.blender import assert_shows, curve, linked, select


@pytest.fixture(autouse=True)
def slow_machine(monkeypatch):
    """No step fits a frame, and a slice is one step."""
    for name in "FRAME", "SLICE", "STILL":
        monkeypatch.setattr(pacing, name, 0.0)


def by_hand():
    """An update as Blender's event loop makes it."""
    real = live._after_update
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live, "_after_update", lambda *given, **_: real(*given, by_hand=True))
        bpy.context.view_layer.update()


def calls(owner, name, work):
    """The first argument of each call that `work` makes to a function."""
    made, real = [], getattr(owner, name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, lambda *a, **k: made.append(a[0]) or real(*a, **k))
        work()
    return made


def slices(terrain):
    evaluation = state.evaluation_of(terrain.root)
    while evaluation.draft:
        yield partial(pacing.finish_slice, evaluation, bpy.context.view_layer)


def houses(east=0):
    corners = [(x + east, y) for x in range(5, 80, 15) for y in range(5, 60, 15)]
    return [ew.Area(box(x, y, x + 8, y + 8), target="mean", blend_width=5.0) for x, y in corners]


@pytest.fixture
def town():
    ground = hills((70, 100))
    terrain = ew.Terrain.create(ground)
    curves = [terrain.add_edit(each).curve for each in houses()]
    terrain.update()
    return ground, terrain, curves


@pytest.mark.parametrize("frame", [0.0, np.inf], ids=["draft", "exact"])
def test_the_guides_keep_up_with_a_change_of_shape(monkeypatch, frame):
    terrain = ew.Terrain.create(hills((70, 100)))
    pad = terrain.add_edit(curve(box(30, 25, 50, 45, 120)), blend_width=5.0).curve
    select(pad)
    terrain.update()
    monkeypatch.setattr(pacing, "FRAME", frame)
    for width in 8.0, 12.0:
        pad.earthworks.blend_width = width
        by_hand()
        evaluation = state.evaluation_of(terrain.root)
        assert bool(evaluation.draft) == (frame == 0)
        assert guides.following(evaluation, pad)[0].reach[:, 0].max() == pytest.approx(50 + width)


def test_a_dragged_crowd_is_read_only_in_the_slices_after_it(town):
    ground, terrain, curves = town
    for most in 1, 0, 0:
        for each in curves:
            each.location.x += 2
        assert len(calls(curve_cache, "read_lines", by_hand)) <= most
    read = [len(calls(curve_cache, "read_lines", each)) for each in slices(terrain)]
    assert max(read) == 1 and sum(read) == len(curves)
    assert_shows(terrain, ground.apply(houses(6)))


@pytest.mark.parametrize("after", range(0, 50, 7))
def test_a_drag_may_interrupt_the_slices_anywhere(town, after):
    ground, terrain, curves = town
    for each in curves:
        each.location.x += 4
    by_hand()
    for _, each in zip(range(after), slices(terrain), strict=False):
        each()
    curves[0].location.x -= 4
    by_hand()
    for each in slices(terrain):
        each()
    assert_shows(terrain, ground.apply([houses()[0], *houses(4)[1:]]))


@pytest.mark.parametrize("undone", [False, True])
def test_a_tile_under_a_crowd_is_written_in_parts(undone):
    ground, corners = hills((61, 61)), range(2, 60, 7)

    def sheds(east):
        plans = (box(x + east, y, x + east + 3, y + 3) for x in corners for y in corners)
        return [ew.Area(plan, height=150.0, blend_width=1.0) for plan in plans]

    terrain = ew.Terrain.create(ground)
    curves = [terrain.add_edit(each).curve for each in sheds(0)]
    terrain.update()
    for each in curves:
        each.location.x += 1
    by_hand()
    applied = []
    for each in slices(terrain):
        applied.append(len(calls(Grading, "cover", each)))
        if undone and applied[-1]:  # as an undo does: only the fingerprints are left to go by
            state.evaluation_of(terrain.root).forget_objects()
            terrain.update()
    assert 0 < max(applied) < len(curves) / 3
    assert_shows(terrain, ground.apply(sheds(1)))


def test_no_slice_lists_again_all_that_a_crowd_has_changed():
    ground = hills((70, 600))
    terrain = ew.Terrain.create(ground)
    curves = [terrain.add_edit(each).curve for east in (0, 250, 500) for each in houses(east)]
    terrain.update()
    for each in curves:
        each.location.x += 2
    by_hand()
    compared = [len(calls(Grading, "difference", each)) for each in slices(terrain)]
    assert len(compared) > 3 and len(curves) <= sum(compared) <= 3 * len(curves)
    assert_shows(terrain, ground.apply([*houses(2), *houses(252), *houses(502)]))


def test_an_unrelated_change_does_not_put_the_exact_ground_off(town):
    ground, terrain, curves = town
    other = linked("Other")
    terrain.update()
    curves[-1].location.x += 4
    by_hand()
    for done, each in enumerate(slices(terrain)):
        each()
        other.location.x += 1
        by_hand()
        assert done < 100
    assert done > 1
    assert_shows(terrain, ground.apply([*houses()[:-1], houses(4)[-1]]))


@pytest.mark.skipif(not meshes.LIVE_NORMALS, reason="Large tiles are slow to shade")
def test_no_step_or_slice_of_a_moved_root_reads_all_the_tiles():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((1025, 1025))))
    terrain.add_edit(curve(box(300, 300, 340, 340, 9)), blend_width=10.0)
    terrain.update()
    terrain.root.location.x += 5
    assert not calls(meshes, "read", by_hand)
    read = [len(set(calls(meshes, "read", each))) for each in slices(terrain)]
    assert 0 < max(read) <= len(terrain.tiles) / 4
    assert terrain.height_at([(301, 320), (289, 320)]).tolist() == [9, 0]


def test_a_step_or_two_that_overrun_start_no_draft(town, monkeypatch):
    _, terrain, curves = town
    monkeypatch.setattr(pacing, "FRAME", 1.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(perf_counter=lambda: 0.0))
    drafted = []
    for seconds in 1.1, 1.1, 0.9, 1.1, 1.1, 1.1, 0.9:
        monkeypatch.setattr(live, "time", SimpleNamespace(perf_counter=partial(float, -seconds)))
        curves[0].location.x += 1
        by_hand()
        drafted.append(bool(state.evaluation_of(terrain.root).draft))
    assert drafted == [False] * 6 + [True]


@pytest.mark.parametrize(("ticks", "followed"), [("fsfsfsfs", False), ("sfff", True)])
def test_side_roads_follow_in_a_draft_only_after_several_quick_steps(ticks, followed, monkeypatch):
    terrain = ew.Terrain.create(hills((129, 129)))
    lines = [(10, 60), (120, 60)], [(60, 10), (60, 120)]
    options = {"target": "follow", "width": 6.0, "blend_width": 5.0, "meet": True}
    main, _ = (terrain.add_edit(ew.Corridor(line, **options)).curve for line in lines)
    terrain.update()
    monkeypatch.setattr(drafts, "_views", lambda: [None])
    allowed = []
    for tick in ticks:  # fast or slow
        clock = partial(next, count(0, {"f": 1e-6, "s": 1.0}[tick]))
        monkeypatch.setattr(drafts, "time", SimpleNamespace(perf_counter=clock, monotonic=float))
        main.location.y += 1
        allowed += calls(drafts.Drafter, "allow_follower", by_hand)
    assert bool(allowed) is followed


def test_no_slice_grades_much_of_a_long_road_for_its_surface():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((65, 65)), cell_size=40.0))
    x = np.linspace(50, 2500, 1500)
    line = np.column_stack([x, 1200 + 300 * np.sin(x / 60), 5 + np.sin(x / 40)])
    road = terrain.add_edit(ew.Corridor(line, width=8.0, surface="road", blend_width=20.0)).curve
    terrain.add_surfaces()
    road.location.y += 30
    by_hand()
    sizes, sample = [], Shown.sample
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Shown, "sample", lambda *a: sizes.append(len(a[1])) or sample(*a))
        totals = [each() or sum(sizes) for each in slices(terrain)]
    assert 0 < np.diff(totals).max() < totals[-1] / 4


def test_a_draft_in_a_crowd_keeps_the_heights_and_paint_that_the_tiles_show(monkeypatch):
    ground = hills((200, 300))
    ground.heights[100:104, 100:104] = np.nan
    terrain, corners = ew.Terrain.create(ground), range(10, 190, 16)
    plans = [box(x, y, x + 8, y + 8) for x in corners for y in corners]
    sheds = [ew.Area(plan, height=150.0, paint="yard") for plan in plans]
    first, *_ = (terrain.add_edit(each).curve for each in sheds)
    terrain.add_material()
    bpy.context.view_layer.update()
    monkeypatch.setattr(drafts, "_views", lambda: [None])
    first.earthworks.height = 155.0
    assert len(calls(Grading, "cover", by_hand)) < len(sheds) / 4
    mesh = state.evaluation_of(terrain.root).draft.mesh
    cols, rows = np.rint(mesh.positions[:, :2]).astype(int).T
    wanted = ground.apply([ew.Area(plans[0], height=155.0), *sheds[1:]]).heights[rows, cols]
    np.testing.assert_allclose(mesh.positions[:, 2], wanted, atol=1e-3)
    assert np.isnan(wanted).any()
    within = np.isin((cols - 10) % 16, range(1, 8)) & np.isin((rows - 10) % 16, range(1, 8))
    assert np.abs(mesh.colours[within & (wanted >= 150)] - colour_of("yard")).max() < 0.01
