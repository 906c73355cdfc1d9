"""What a step of a drag by hand, and a slice after it, may do. It counts work, never time."""

from dataclasses import replace
from functools import partial
from itertools import count

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills, seams
from support.blender import assert_shows, curve, linked, select


@pytest.fixture(autouse=True)
def slow_machine():
    """No step fits a frame, and a slice is one step."""
    usual = seams.set_pace(frame=0.0, slice=0.0, still=0.0)
    yield
    seams.set_pace(**usual)


def done(work, action):
    """What `seams.watch` notes of some work during an action."""
    with seams.watch(work) as entries:
        action()
    return entries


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
def test_the_guides_keep_up_with_a_change_of_shape(frame):
    terrain = ew.Terrain.create(hills((70, 100)))
    pad = terrain.add_edit(curve(box(30, 25, 50, 45, 120)), blend_width=5.0).curve
    select(pad)
    terrain.update()
    seams.set_pace(frame=frame)
    for width in 8.0, 12.0:
        pad.earthworks.blend_width = width
        seams.update_by_hand()
        assert seams.is_drafting() == (frame == 0)
        assert seams.guides_in_hand(pad).reach[:, 0].max() == pytest.approx(50 + width)


def test_the_dots_and_the_long_section_follow_a_draft():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((21, 61)), 5.0))
    line = ew.Corridor([(20, 50), (150, 50), (280, 50)], preset="road")
    road = terrain.add_edit(line).curve
    select(road)
    terrain.update()
    road.earthworks.offset = 3.0
    seams.update_by_hand()
    assert seams.is_drafting()
    section = seams.guides_in_hand(road).profile.section
    assert section.levels == pytest.approx(3) and section.ground == pytest.approx(0)
    assert seams.dot_places(road)[:, 2] == pytest.approx(3)


def test_a_dragged_crowd_is_read_only_in_the_slices_after_it(town):
    ground, terrain, curves = town
    for most in 1, 0, 0:
        for each in curves:
            each.location.x += 2
        assert len(done("curves read", seams.update_by_hand)) <= most
    read = [len(done("curves read", each)) for each in seams.slices(terrain)]
    assert max(read) == 1 and sum(read) == len(curves)
    assert_shows(terrain, ground.apply(houses(6)))


@pytest.mark.parametrize("after", range(0, 50, 7))
def test_a_drag_may_interrupt_the_slices_anywhere(town, after):
    ground, terrain, curves = town
    for each in curves:
        each.location.x += 4
    seams.update_by_hand()
    for _, each in zip(range(after), seams.slices(terrain), strict=False):
        each()
    curves[0].location.x -= 4
    seams.update_by_hand()
    for each in seams.slices(terrain):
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
    seams.update_by_hand()
    applied = []
    for each in seams.slices(terrain):
        applied.append(len(done("edits graded", each)))
        if undone and applied[-1]:  # as an undo does: only the fingerprints are left to go by
            seams.forget_objects(terrain)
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
    seams.update_by_hand()
    compared = [len(done("edits compared", each)) for each in seams.slices(terrain)]
    assert len(compared) > 3 and len(curves) <= sum(compared) <= 3 * len(curves)
    assert_shows(terrain, ground.apply([*houses(2), *houses(252), *houses(502)]))


def test_an_unrelated_change_does_not_put_the_exact_ground_off(town):
    ground, terrain, curves = town
    other = linked("Other")
    terrain.update()
    curves[-1].location.x += 4
    seams.update_by_hand()
    for taken, each in enumerate(seams.slices(terrain)):
        each()
        other.location.x += 1
        seams.update_by_hand()
        assert taken < 100
    assert taken > 1
    assert_shows(terrain, ground.apply([*houses()[:-1], houses(4)[-1]]))


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="Large tiles are slow to shade")
def test_no_step_or_slice_of_a_moved_root_reads_all_the_tiles():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((1025, 1025))))
    terrain.add_edit(curve(box(300, 300, 340, 340, 9)), blend_width=10.0)
    terrain.update()
    terrain.root.location.x += 5
    assert not done("meshes read", seams.update_by_hand)
    read = [len(set(done("meshes read", each))) for each in seams.slices(terrain)]
    assert 0 < max(read) <= len(terrain.tiles) / 4
    assert terrain.height_at([(301, 320), (289, 320)]).tolist() == [9, 0]


def test_a_step_or_two_that_overrun_start_no_draft(town):
    *_, curves = town
    seams.set_pace(frame=1.0)
    drafted = []
    for seconds in 1.1, 1.1, 0.9, 1.1, 1.1, 1.1, 0.9:
        curves[0].location.x += 1
        seams.update_by_hand(seconds)
        drafted.append(seams.is_drafting())
    assert drafted == [False] * 6 + [True]


@pytest.mark.parametrize(("ticks", "followed"), [("fsfsfsfs", False), ("sfff", True)])
def test_side_roads_follow_in_a_draft_only_after_several_quick_steps(ticks, followed):
    terrain = ew.Terrain.create(hills((129, 129)))
    lines = [(10, 60), (120, 60)], [(60, 10), (60, 120)]
    options = {"target": "follow", "width": 6.0, "blend_width": 5.0, "meet": True}
    main, _ = (terrain.add_edit(ew.Corridor(line, **options)).curve for line in lines)
    terrain.update()
    allowed = []
    for tick in ticks:  # fast or slow
        clock = partial(next, count(0, {"f": 1e-6, "s": 1.0}[tick]))
        main.location.y += 1
        allowed += done("followers allowed", partial(seams.update_by_hand, clock=clock))
    assert bool(allowed) is followed


def test_no_slice_grades_much_of_a_long_road_for_its_surface():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((65, 65)), cell_size=40.0))
    x = np.linspace(50, 2500, 1500)
    line = np.column_stack([x, 1200 + 300 * np.sin(x / 60), 5 + np.sin(x / 40)])
    road = terrain.add_edit(ew.Corridor(line, width=8.0, surface="road", blend_width=20.0)).curve
    terrain.add_surfaces()
    road.location.y += 30
    seams.update_by_hand()
    with seams.watch("places sampled") as sizes:
        totals = [each() or sum(sizes) for each in seams.slices(terrain)]
    assert 0 < np.diff(totals).max() < totals[-1] / 4


def test_a_draft_in_a_crowd_keeps_the_heights_and_paint_that_the_tiles_show():
    ground = hills((200, 300))
    ground.heights[100:104, 100:104] = np.nan
    terrain, corners = ew.Terrain.create(ground), range(10, 190, 16)
    plans = [box(x, y, x + 8, y + 8) for x in corners for y in corners]
    sheds = [ew.Area(plan, height=150.0, paint="yard") for plan in plans]
    first, *_ = (terrain.add_edit(each).curve for each in sheds)
    terrain.add_material()
    bpy.context.view_layer.update()
    first.earthworks.height = 155.0
    assert len(done("edits graded", seams.update_by_hand)) < len(sheds) / 4
    vertices, colours = seams.draft_vertices(terrain), seams.draft_colours(terrain)
    cols, rows = np.rint(vertices[:, :2]).astype(int).T
    wanted = ground.apply([ew.Area(plans[0], height=155.0), *sheds[1:]]).heights[rows, cols]
    np.testing.assert_allclose(vertices[:, 2], wanted, atol=1e-3)
    assert np.isnan(wanted).any()
    within = np.isin((cols - 10) % 16, range(1, 8)) & np.isin((rows - 10) % 16, range(1, 8))
    assert np.abs(colours[within & (wanted >= 150)] - seams.layer_colour("yard")).max() < 0.01


def test_no_slice_cuts_a_whole_tile_or_probes_through_the_whole_stack():
    terrain = ew.Terrain.create(hills((121, 121)))
    steps = terrain.add_edit(ew.Area(box(2, 2, 118, 118), preset="terraces")).curve
    terrain.add_edit(ew.Corridor([(10, 50), (110, 70)], preset="river"))
    terrain.add_surfaces()
    steps.location.x += 1
    seams.update_by_hand()
    with (
        seams.watch("parents cut", len) as points,
        seams.watch("meshes written") as written,
        seams.watch("edits graded") as graded,
    ):
        totals = [each() or (len(written), len(graded)) for each in seams.slices(terrain)]
    writes, gradings = np.diff(totals, axis=0).T
    assert gradings[writes == 0].max() == 1  # a tile's own samples are graded as it is written
    assert max(points) < 0.75 * 116**2 < sum(points)


def test_the_guides_of_a_draft_lie_on_the_edits_under_it_and_grade_nothing():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((70, 100)), 1.0))
    terrain.add_edit(ew.Area(box(2, 2, 97, 67), height=30.0, protect=False))
    pad = terrain.add_edit(curve(box(30, 25, 50, 45, 40)), blend_width=5.0).curve
    select(pad)
    terrain.update()
    for _ in range(2):
        pad.location.x += 1
        graded = done("edits graded", seams.update_by_hand)
    guides = seams.guides_in_hand(pad)
    assert seams.is_drafting() and len(graded) == 1
    np.testing.assert_allclose(guides.outline[:, 2], 40, atol=1.5)  # the cells round its edges
    np.testing.assert_allclose(guides.reach[:, 2], 30, atol=1.5)


@pytest.mark.parametrize(("count", "steps"), [(2, 1), (4, 2)])
def test_a_slice_writes_fewer_tiles_under_more_edits(count, steps):
    ground = hills((257, 257))
    plans = [box(9 + at, 9, 240, 240 + at) for at in range(count)]
    edits = [ew.Area(plan, target="relative", offset=2.0, protect=False) for plan in plans]
    terrain = ew.Terrain.create(ground)
    top = [terrain.add_edit(each) for each in edits][-1].curve
    terrain.update()
    top.earthworks.offset = 5.0
    seams.update_by_hand()
    assert sum(bool(done("meshes written", each)) for each in seams.slices(terrain)) == steps
    assert_shows(terrain, ground.apply([*edits[:-1], replace(edits[-1], offset=5.0)]))
