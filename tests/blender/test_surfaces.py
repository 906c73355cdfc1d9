"""The objects of roads, water, walls and centre lines follow the edits."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from, seams
from support.blender import (
    curve,
    linked,
    live,
    local,
    raise_around,
    select,
    world,
)
from support.surfaces import level, middle, move_road, notes, road, terrain


def test_they_follow_their_edits():
    made = level()
    assert list(made.surfaces) == ["roads", "water", "walls", "centre_lines"]
    roads = made.surfaces["roads"]
    assert middle(roads) == (20, 5)
    assert not roads.data.validate() and roads.data.polygons[0].use_smooth
    tops = [face for face in roads.data.polygons if face.material_index == 0]
    assert min(face.normal.z for face in tops) > 0.99
    assert 80 * 6 - 1 < sum(face.area for face in tops) < 80 * 6 + 9 * np.pi + 1
    move_road(15, 2)
    live()
    assert middle(roads) == (35, 7)
    made.edits[1].mute = True
    live()
    assert not roads.data.vertices and not made.surfaces["centre_lines"].data.splines


def test_a_terrain_has_none_until_it_is_given_them():
    made = ew.Terrain.create(ground_from(lambda x, y: 0 * x, 120, 2.0))
    made.add_edit(road(20))
    made.update()
    assert made.surfaces == {}
    select(made.root)
    assert bpy.ops.earthworks.add_surfaces() == {"FINISHED"}
    before = made.surfaces, len(bpy.data.objects)
    assert (made.add_surfaces(), len(bpy.data.objects)) == before
    assert ew.Terrain.of(made.surfaces["roads"]) == made


def test_they_lie_on_a_terrain_that_is_turned_and_scaled():
    made = level()
    made.root.rotation_euler.z, made.root.scale = 0.1, (1.5, 1.2, 2)
    made.surfaces["roads"].location, made.surfaces["roads"].scale = (3, 4, 5), (-1, 2, 1)
    live()
    roads = made.surfaces["roads"]
    assert middle(roads) == (20, 5)
    assert max(roads.data.polygons, key=lambda face: face.area).normal.z > 0.99


def test_geometry_nodes_find_the_roads_edges_from_its_centre_line():
    made = level()
    made.edits[1].mute = True
    line = [(20, 50, 1), (90, 50, 1)]
    made.add_edit(ew.Corridor(line, width=4.0, radius=[1, 2], tilt=10.0, surface="road"))
    tree = bpy.data.node_groups.new("Fence", "GeometryNodeTree")
    tree.interface.new_socket("Posts", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    names = "ObjectInfo", "InputNormal", "InputRadius", "SetPosition", "CurveToMesh"
    lines, normal, radius, move, posts = (tree.nodes.new(f"GeometryNode{name}") for name in names)
    scale, result = tree.nodes.new("ShaderNodeVectorMath"), tree.nodes.new("NodeGroupOutput")
    lines.inputs[0].default_value, scale.operation = made.surfaces["centre_lines"], "SCALE"
    for source, target in (
        (lines.outputs["Geometry"], move.inputs[0]),
        (normal.outputs[0], scale.inputs[0]),
        (radius.outputs[0], scale.inputs["Scale"]),
        (scale.outputs[0], move.inputs["Offset"]),
        (move.outputs[0], posts.inputs[0]),
        (posts.outputs[0], result.inputs[0]),
    ):
        tree.links.new(source, target)
    fence = linked("Fence", bpy.data.meshes.new("Fence"))
    fence.modifiers.new("Fence", "NODES").node_group = tree
    made.edits[2].curve.location.y += 10
    live()
    ends = local(fence.evaluated_get(bpy.context.view_layer.depsgraph))[[0, -1]]
    out = np.array([-2, -4]) * np.cos(np.radians(10))
    np.testing.assert_allclose(ends[:, 1], 60 + out, atol=1e-3)
    np.testing.assert_allclose(ends[:, 2], 1 + out * np.tan(np.radians(10)), atol=1e-3)


@pytest.mark.parametrize("kind", ["roads", "centre_lines"])
def test_a_surface_cannot_be_an_edit(kind):
    with pytest.raises(ew.EarthworksError, match="cannot be"):
        level().add_edit(terrain().surfaces[kind])


@pytest.mark.parametrize("kind", ["roads", "centre_lines"])
def test_a_curve_that_follows_a_surface_is_left_out(kind):
    made = level()
    edit = made.add_edit(curve(box(10, 40, 30, 60, 2)))
    edit.curve.constraints.new("CLAMP_TO" if kind == "centre_lines" else "SHRINKWRAP")
    edit.curve.constraints[0].target = made.surfaces[kind]
    assert "follows the shape of its own terrain" in edit.error


def test_a_pads_wall_follows_the_ground_and_its_neighbours():
    made = level()
    made.add_edit(ew.Area(box(80, 50, 110, 70, 3), wall_height=4.0))

    def on_its_north_side():
        live()
        x, y, _ = world(made.surfaces["walls"]).T
        return int(((np.abs(x - 95) < 4) & (y > 65)).sum())

    assert on_its_north_side()
    made.add_edit(ew.Area(box(85, 68, 105, 90, 3)))
    assert not on_its_north_side()
    made.edits[-1].mute = True
    assert on_its_north_side()
    for tile in made.tiles:
        raise_around(tile, (95, 70), 12, 3)
    assert not on_its_north_side()


def test_a_new_terrain_has_them_unless_they_are_declined():
    bpy.ops.earthworks.new_terrain(kind="FLAT", size=50, cell_size=2, surfaces=False)
    assert not ew.Terrain.of(bpy.context.object).surfaces
    bpy.ops.earthworks.new_terrain(kind="FLAT", size=50, cell_size=2)
    assert len(ew.Terrain.of(bpy.context.object).surfaces) == 4


def test_materials_and_modifiers_stay():
    roads = level().surfaces["roads"]
    mine = bpy.data.materials.new("Cobbles")
    roads.data.materials.clear()
    roads.data.materials.append(mine)
    roads.modifiers.new("Lift", "DISPLACE").direction = "Z"
    move_road(15)
    live()
    assert list(roads.data.materials) == [mine] and not notes()
    assert middle(roads.evaluated_get(bpy.context.evaluated_depsgraph_get())) == (35, 5.5)


def test_a_change_meshes_only_what_it_touches():
    made = level()
    for y in 40, 60:
        made.add_edit(road(y))
    live()
    count = len(bpy.data.objects)
    with seams.watch("parents cut") as cut, seams.watch("surfaces written") as written:
        made.update()
        assert cut == written == []
        move_road(-3)
        live()
    assert 40 < max(points[:, 1].max() for points in cut) < 70
    assert written == [made.surfaces["roads"], made.surfaces["centre_lines"]]
    assert len(bpy.data.objects) == count
