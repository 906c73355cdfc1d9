"""The same job in Geometry Nodes, made as fast as we know how.

The curve is filled once, by its own modifier, and the tiles share that mesh and its search tree.
Only vertices in the outline's bounding box are computed. With `skip_tiles`, a tile outside the box
is passed on without a look at its vertices. No normals are computed, which favours the peer.
"""

import bpy
import numpy as np
import shapes
import timing


class _Group:
    """A node group with geometry in and out."""

    def __init__(self, name):
        self.tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket(
                "Geometry", in_out=side, socket_type="NodeSocketGeometry"
            )
        self.geometry = self.add("NodeGroupInput")[0]

    def add(self, kind, *ordered, named=(), **settings):
        """Add a node whose inputs are values or sockets. Return its outputs."""
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in (*enumerate(ordered), *dict(named).items()):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[key])
            else:
                node.inputs[key].default_value = value
        return node.outputs

    def vector(self, operation, *inputs):
        return self.add("ShaderNodeVectorMath", *inputs, operation=operation)[0]

    def math(self, operation, *inputs):
        return self.add("ShaderNodeMath", *inputs, operation=operation)[0]

    def box(self, geometry):
        """The centre of a bounding box, and half its size."""
        outputs = self.add("GeometryNodeBoundBox", geometry)
        centre = self.vector("MULTIPLY", self.vector("ADD", *outputs[1:3]), (0.5, 0.5, 0.5))
        return centre, self.vector("SUBTRACT", outputs["Max"], centre)

    def within(self, offset, reach):
        """Whether an offset is no more than `reach` in x and in y."""
        excess = self.vector("SUBTRACT", self.vector("ABSOLUTE", offset), reach)
        x, y, _ = self.add("ShaderNodeSeparateXYZ", excess)
        return self.math("LESS_THAN", self.math("MAXIMUM", x, y), 0.0)


def flatten(tiles, curve, width, *, skip_tiles):
    """Give modifiers to tiles with no transform, and to a level curve that only has a location."""
    group = _Group("Fill")
    group.add("NodeGroupOutput", group.add("GeometryNodeFillCurve", group.geometry)[0])
    curve.modifiers.new("Fill", "NODES").node_group = group.tree

    group = _Group("Flatten")
    pad = group.add("GeometryNodeObjectInfo", curve, transform_space="ORIGINAL")
    centre, half = group.box(pad["Geometry"])
    centre = group.vector("ADD", centre, pad["Location"])
    reach = group.vector("ADD", half, (width, width, 0))

    position = group.add("GeometryNodeInputPosition")[0]
    local = group.vector("SUBTRACT", position, pad["Location"])
    plan = group.vector("MULTIPLY", local, (1, 1, 0))
    nearest = group.add("GeometryNodeProximity", pad["Geometry"], named={"Source Position": plan})
    weight = group.add("ShaderNodeMapRange", nearest["Distance"], 0.0, width, 1.0, 0.0)[0]
    inputs = {
        "Selection": group.within(group.vector("SUBTRACT", position, centre), reach),
        "Offset": group.vector("MULTIPLY", group.vector("SUBTRACT", plan, local), weight),
    }
    result = group.add("GeometryNodeSetPosition", group.geometry, named=inputs)[0]
    if skip_tiles:
        middle, own = group.box(group.geometry)
        met = group.within(
            group.vector("SUBTRACT", middle, centre), group.vector("ADD", reach, own)
        )
        result = group.add("GeometryNodeSwitch", met, group.geometry, result)[0]
    group.add("NodeGroupOutput", result)
    for tile in tiles:
        tile.modifiers.new("Flatten", "NODES").node_group = group.tree


def unit(ew, steps=30):
    """P: the milliseconds that a step of the standard drag takes in the faster set-up.

    `ew` is the add-on, which makes the tiles. The file must be empty, and is left so.
    """
    terrain = ew.Terrain.create(ew.Heightfield(shapes.hills(4097)))
    ring = shapes.ring(64, 270.0) + (4097 // 2 - 47.7)
    tiles, curve = terrain.tiles, shapes.curve(np.c_[ring, np.full(64, 120.0)], closed=True)
    terrain.release()
    flatten(tiles, curve, 50.0, skip_tiles=True)
    with timing.without_handlers():
        times = timing.timed(timing.circling(curve), steps)
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])
    return np.median(times)
