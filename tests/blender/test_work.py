"""An edit costs what it touches: these count tiles and samples, never time."""

from dataclasses import dataclass, field

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, hills, seams
from support.blender import (
    assert_shows,
    curve,
    linked,
    live,
    local,
    push_idle_steps,
    push_undo,
    select,
    terrain_of,
)

pytestmark = pytest.mark.skipif(bpy.app.version < (4, 5), reason="Large tiles are slow to shade")


@dataclass
class Work:
    read: set = field(default_factory=set)
    written: set = field(default_factory=set)
    tagged: set = field(default_factory=set)
    samples: int = 0


def work_of_update(update=live):
    """Let Blender update, and count what is done meanwhile."""
    tagged = set()

    def note(scene, depsgraph):
        changed = (update.id for update in depsgraph.updates if update.is_updated_geometry)
        tagged.update(block.name for block in changed if isinstance(block, bpy.types.Mesh))

    with (
        seams.watch("meshes read") as read,
        seams.watch("meshes written") as written,
        seams.watch("samples graded") as samples,
    ):
        bpy.app.handlers.depsgraph_update_post.append(note)
        update()
        bpy.app.handlers.depsgraph_update_post.remove(note)
    return Work(set(read), set(written), tagged, sum(samples))


def meeting(terrain, shape):
    boxes = {obj.data.name: local(obj)[:, :2] for obj in terrain.tiles}
    return {k for k, v in boxes.items() if shape.intersects(shapely.box(*v.min(0), *v.max(0)))}


@pytest.fixture
def large():
    ground = hills((1025, 1025))
    return ground, ew.Terrain.create(ground)


def test_a_move_touches_only_the_old_and_new_rectangles(large):
    _, terrain = large
    pad = terrain.add_edit(curve(box(100, 40, 160, 90, 130)), blend_width=10.0).curve
    terrain.add_edit(ew.Area(box(400, 400, 500, 500), target="mean", blend_width=10.0))
    live()
    pad.location = 700, 700, 0
    work = work_of_update()
    wanted = meeting(terrain, shapely.box(90, 30, 170, 100) | shapely.box(790, 730, 870, 800))
    assert len(wanted) == 4
    assert work.read == work.written == wanted >= work.tagged
    assert 2 * 80 * 70 < work.samples < 2 * 90 * 80


def test_a_diagonal_road_and_one_of_its_points_touch_only_what_is_near(large):
    ground, terrain = large
    along = np.linspace(20, 1000, 400)
    line = np.column_stack([along, along + 8 * np.sin(along / 30), 130 + along / 50])
    road = terrain.add_edit(curve(line, closed=False), width=6.0, blend_width=8.0).curve
    live()
    road.location.z = 1
    work = work_of_update()
    assert work.read <= meeting(terrain, shapely.LineString(line[:, :2]).buffer(50))
    assert 8 <= len(work.written) <= 22
    assert work.samples < ground.heights.size / 2.5

    road.data.splines[0].points[170].co.y += 3
    work = work_of_update()
    assert work.read == work.written == meeting(terrain, shapely.Point(line[170, :2]))
    assert 0 < work.samples < 100**2
    line[170, 1] += 3
    assert_shows(terrain, ground.apply(ew.Corridor(line, width=6.0, blend_width=8.0, offset=1.0)))


@pytest.mark.parametrize("preset", ["pad", "lake", "plateau", "road", "river"])
def test_a_moved_preset_writes_only_the_tiles_that_it_leaves_and_enters(large, preset):
    _, terrain = large
    shape = curve(box(40, 40, 80, 70, 100), closed=preset not in ("road", "river"))
    terrain.add_edit(shape, preset=preset)
    terrain.add_edit(curve([(20, 900, 0), (1000, 960, 0)], closed=False), preset="road")
    live()
    shape.location = 512, 256, 0
    work = work_of_update()
    near = shapely.box(40, 40, 80, 70) | shapely.box(552, 296, 592, 326)
    assert meeting(terrain, near) <= work.written <= meeting(terrain, near.buffer(60))
    assert work.samples < 3 * 160 * 150
    assert_shows(terrain, terrain.heightfield())


def test_one_point_of_a_road_with_sloped_banks_touches_only_what_is_near(large):
    _, terrain = large
    line = [(x, 320, 100 + x / 10) for x in range(20, 1001, 10)]
    road = terrain.add_edit(curve(line, closed=False), preset="road", target="curve").curve
    live()
    road.data.splines[0].points[56].co.z -= 0.5
    work = work_of_update()
    near = shapely.Point(line[56][:2])
    assert meeting(terrain, near) <= work.written <= work.read <= meeting(terrain, near.buffer(150))
    assert 0 < work.samples < 250**2
    assert_shows(terrain, terrain.heightfield())


def test_a_pad_that_moves_beside_a_road_leaves_the_road_alone(large):
    _, terrain = large
    terrain.add_edit(curve([(20, 320, 0), (1000, 320, 0)], closed=False), preset="road")
    pad = terrain.add_edit(curve(box(560, 330, 590, 350, 0)), preset="pad").curve
    live()
    pad.location.x = 5
    work = work_of_update()
    near = shapely.box(560, 330, 595, 350)
    assert meeting(terrain, near) <= work.written <= meeting(terrain, near.buffer(60))
    assert work.samples < 3 * 155 * 140


@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
def test_unrelated_changes_do_no_work(kind):
    _, terrain = terrain_of(kind)
    pad = terrain.add_edit(ew.Area(box(10, 10, 30, 30), target="mean", blend_width=5.0)).curve
    other = linked("Other")
    live()
    for change in (
        lambda: setattr(other, "location", (1, 2, 3)),
        lambda: linked("New"),
        lambda: bpy.data.objects.remove(other),
        lambda: setattr(pad, "name", "Renamed"),
        lambda: pad.data.update_tag(),
        lambda: pad.select_set(True),
    ):
        change()
        assert work_of_update() == Work()


def test_an_adopted_tile_out_of_reach_is_left_alone():
    _, terrain = terrain_of("adopted")
    pad = terrain.add_edit(curve(box(10, 10, 30, 30, 130)), blend_width=5.0).curve
    select(pad)
    pad.location.x = 5
    work = work_of_update()
    assert work.read == work.written == {terrain.tiles[0].data.name}
    assert 0 < work.samples < 200


def test_an_undo_reads_only_the_tiles_that_it_changes(large):
    ground, terrain = large
    pad = terrain.add_edit(curve(box(300, 300, 340, 340, 130)), blend_width=10.0).curve
    push_idle_steps()
    pad.location.x = 5
    push_undo()
    live()
    work = work_of_update(lambda: (bpy.ops.ed.undo(), live()))
    assert work.read == meeting(terrain, shapely.Point(320, 320))
    assert_shows(terrain, ground.apply(ew.Area(box(300, 300, 340, 340, 130), blend_width=10.0)))


def test_a_building_in_a_town_grades_only_its_neighbours():
    terrain = ew.Terrain.create(hills((200, 200)))
    corners = [(x, y) for x in range(5, 190, 16) for y in range(5, 190, 16)]
    options = {"target": "mean", "blend_width": 6.0, "independent": True}
    town = [terrain.add_edit(ew.Area(box(x, y, x + 8, y + 8), **options)) for x, y in corners]
    live()
    town[65].curve.location.x += 1
    with seams.watch("edits graded") as graded:
        live()
    assert 0 < len(set(graded)) <= 9


def test_the_figures_of_every_edit_do_not_read_every_curve_again():
    terrain = ew.Terrain.create(hills((60, 200)))
    plans = [box(x, 20, x + 8, 28) for x in range(5, 190, 16)]
    town = [terrain.add_edit(ew.Area(plan, target="mean", blend_width=3.0)) for plan in plans]
    live()
    with seams.watch("curves read") as read:
        assert all(edit.volumes.area > 0 and edit.error is None for edit in town)
    assert len(read) <= len(town)
    town[3].offset = 50.0
    assert town[3].volumes.fill > 50 * 8 * 8


def test_a_query_reads_one_tile_and_grades_only_around_its_point(large):
    _, terrain = large
    terrain.add_edit(curve(box(100, 100, 900, 900, 130)), blend_width=10.0)
    live()
    work = work_of_update(lambda: terrain.height_at([(300, 300)]))
    assert work.read == meeting(terrain, shapely.Point(300, 300)) and not work.written
    assert 0 < work.samples <= 16


def test_a_move_among_levels_of_detail_costs_no_more_than_at_full_resolution():
    terrain = ew.Terrain.create(hills((2049, 2049)), vertex_budget=1_000_000)
    pad = terrain.add_edit(curve(box(830, 830, 890, 880, 130)), blend_width=10.0).curve
    live()
    pad.location.x = 2
    work = work_of_update()
    assert work.read == work.written <= meeting(terrain, shapely.box(820, 820, 902, 890))
    assert 80 * 70 < work.samples < 90 * 80
