"""A curve that follows the shape of its own terrain is left out."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import hills
from support.blender import assert_shows, curve, grid_mesh, linked, live

GROUND = hills((21, 21), 4.0)
LINE = [(10, 40, 150), (40, 40, 150), (70, 40, 150)]


@pytest.fixture
def terrain():
    return ew.Terrain.create(GROUND)


def wrapped(obj, tile, *, on_spline=True):
    modifier = obj.modifiers.new("Wrap", "SHRINKWRAP")
    modifier.target, modifier.use_apply_on_spline = tile, on_spline
    return obj


def constrained(obj, target, kind="SHRINKWRAP"):
    obj.constraints.new(kind).target = target
    return obj


def parented(obj, parent, kind="OBJECT"):
    obj.parent, obj.parent_type = parent, kind


def to_vertex_group(obj, tile):
    tile.vertex_groups.new(name="Spot").add([0], 1.0, "REPLACE")
    constrained(obj, tile, "COPY_LOCATION").constraints[0].subtarget = "Spot"


def driven(owner, path, source, source_path):
    target = owner.driver_add(path).driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = source.id_type, source, source_path


def driven_by_the_scene(obj, tile):
    scene = bpy.context.scene
    scene["relief"] = 0.0
    driven(scene, '["relief"]', tile, "dimensions.z")
    driven(obj.earthworks, "offset", scene, '["relief"]')


def hooked(obj, to):
    obj.modifiers.new("Hook", "HOOK").object = to


def with_nodes(obj, source, output="Geometry", *, as_input=False, nested=False):
    def new_tree():
        tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        return tree, tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")

    tree, start, end = new_tree()
    is_object = isinstance(source, bpy.types.Object)
    info = tree.nodes.new("GeometryNodeObjectInfo" if is_object else "GeometryNodeCollectionInfo")
    move, near = (tree.nodes.new(f"GeometryNode{name}") for name in ("SetPosition", "Proximity"))
    tree.links.new(start.outputs[0], move.inputs[0])
    tree.links.new(move.outputs[0], end.inputs[0])
    if output == "Location":
        tree.links.new(info.outputs[output], move.inputs["Offset"])
    else:
        tree.links.new(info.outputs[output], near.inputs[0])
        tree.links.new(near.outputs["Position"], move.inputs["Position"])
    if as_input:
        name = tree.interface.new_socket("Ground", socket_type="NodeSocketObject").identifier
        tree.links.new(start.outputs["Ground"], info.inputs[0])
    else:
        info.inputs[0].default_value = source
    if nested:
        inner, (tree, start, end) = tree, new_tree()
        group = tree.nodes.new("GeometryNodeGroup")
        group.node_tree = inner
        tree.links.new(start.outputs[0], group.inputs[0])
        tree.links.new(group.outputs[0], end.inputs[0])
    modifier = obj.modifiers.new("Nodes", "NODES")
    modifier.node_group = tree
    if as_input and bpy.app.version < (5, 2):
        modifier[name] = source
    elif as_input:
        getattr(modifier.properties.inputs, name).value = source
    return obj


def sheet():
    return grid_mesh(hills((3, 3), 40.0), "Sheet")


def by_another_terrain(obj, tile):
    other = ew.Terrain.create(GROUND, name="Other")
    wrapped(other.add_edit(curve(LINE, closed=False)).curve, tile)
    wrapped(obj, other.tiles[0])


LOOPS = {
    "shrinkwrap": wrapped,
    "late shrinkwrap": lambda obj, tile: wrapped(obj, tile, on_spline=False),
    "constraint": constrained,
    "vertex group": to_vertex_group,
    "vertex parent": lambda obj, tile: parented(obj, tile, "VERTEX"),
    "driver": lambda obj, tile: driven(obj.earthworks, "offset", tile, "dimensions.z"),
    "driver on the mesh": lambda obj, tile: driven(
        obj.earthworks, "offset", tile.data, "vertices[0].co[2]"
    ),
    "driver by the scene": driven_by_the_scene,
    "parent": lambda obj, tile: parented(obj, constrained(linked("House"), tile)),
    "hook": lambda obj, tile: hooked(obj, constrained(linked("Hook"), tile)),
    "another mesh": lambda obj, tile: wrapped(obj, wrapped(sheet(), tile)),
    "nodes": lambda obj, tile: wrapped(obj, with_nodes(sheet(), tile)),
    "nodes' input": lambda obj, tile: wrapped(obj, with_nodes(sheet(), tile, as_input=True)),
    "nested nodes": lambda obj, tile: wrapped(obj, with_nodes(sheet(), tile, nested=True)),
    "collection": lambda obj, tile: wrapped(
        obj, with_nodes(sheet(), tile.users_collection[0], "Instances")
    ),
    "another terrain": by_another_terrain,
}
HARMLESS = {
    "parent": parented,
    "location": lambda obj, tile: constrained(obj, tile, "COPY_LOCATION"),
    "hook": hooked,
    "driver": lambda obj, tile: driven(obj.earthworks, "offset", tile, "location.z"),
    "a mesh built on it": with_nodes,
    "nodes on a place": lambda obj, tile: wrapped(obj, with_nodes(sheet(), tile, "Location")),
    "another terrain": lambda obj, tile: wrapped(obj, ew.Terrain.create(GROUND).tiles[0]),
}


@pytest.mark.parametrize("link", LOOPS)
def test_a_loop_is_left_out(terrain, link):
    edit = terrain.add_edit(curve(LINE, closed=False), width=12.0, section="u", depth=2.0)
    live()
    LOOPS[link](edit.curve, terrain.tiles[0])
    live()
    assert_shows(terrain, GROUND, atol=0)
    assert f"its own terrain ('{terrain.tiles[0].name}')" in edit.error


@pytest.mark.parametrize("link", HARMLESS)
def test_what_is_no_loop_works(terrain, link):
    edit = terrain.add_edit(curve(LINE, closed=False), width=12.0, section="u", depth=2.0)
    HARMLESS[link](edit.curve, terrain.tiles[0])
    assert edit.error is None
    assert edit.volumes.area > 500


def test_nodes_on_a_curves_object_count(terrain):
    obj = linked("Curves", bpy.data.hair_curves.new("Curves"))
    obj.data.add_curves([3])
    obj.data.attributes["position"].data.foreach_set("vector", np.ravel(LINE))
    edit = terrain.add_edit(obj)
    with_nodes(obj, terrain.tiles[0])
    assert "own terrain" in edit.error


def test_a_loop_may_close_and_open_far_from_the_curve(terrain):
    edit, house = terrain.add_edit(ew.Corridor(LINE, width=12.0)), linked("House")
    edit.curve.parent = house
    live()
    constrained(house, terrain.tiles[0])
    live()
    assert_shows(terrain, GROUND)
    assert "through 'House'" in edit.error
    house.constraints[0].enabled = False
    live()
    assert_shows(terrain, GROUND.apply(ew.Corridor(LINE, width=12.0)))
