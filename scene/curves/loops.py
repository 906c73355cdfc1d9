"""Refuse a curve that depends on the shape of its own terrain.

Such a curve would move with every update, and the terrain with it. Blender cannot see the loop,
since the step from curves to tiles is ours, and it does not tell what depends on what. So this
module searches the references itself, breadth first. It tells an object's place from its shape,
because standing where a tile stands, as the tile's child does, is harmless.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any, Literal

import bpy
from bpy.types import ID, Collection, GeometryNodeGroup, NodesModifier, NodeTree, Object

from ...core.errors import EarthworksError
from ..data.members import curves_of, edit_root, root_of, tiles_of
from ..data.settings import edit_settings
from .outlines import is_evaluated, modifiers_in_effect

#: What is read of a data-block: its transform and settings, its geometry too, or an edit's line.
Aspect = Literal["place", "shape", "line"]
#: A data-block, and what is read of it. An empty reference gives None.
Reading = tuple[ID, Aspect]

_CONSTRAINTS_ON_SHAPE = {"CLAMP_TO", "FOLLOW_PATH", "GEOMETRY_ATTRIBUTE", "SHRINKWRAP"}
_MODIFIERS_ON_PLACE = {
    "CAST", "DISPLACE", "HOOK", "MIRROR", "SCREW", "SIMPLE_DEFORM", "UV_PROJECT", "UV_WARP", "WARP",
    "WAVE",
}  # fmt: skip
_PATHS_TO_SHAPE = "dimensions", "bound_box", "data.", "vertices", "attributes"


def require_no_loop(curve: Object, root: Object) -> None:
    """Raise an error that names the objects in the loop, if there is one."""
    came_from: dict[Reading, Reading | None] = {(curve, "line"): None}
    queue = deque(came_from)
    while queue:
        block, aspect = reading = queue.popleft()
        if aspect == "shape" and _is_output(block, root):
            names, step = [], came_from[reading]
            while step:
                names.append(step[0].name)
                step = came_from[step]
            between = [f"'{name}'" for name in dict.fromkeys(names[::-1]) if name != curve.name]
            through = f" through {', '.join(between)}" if between else ""
            raise EarthworksError(
                f"The curve follows the shape of its own terrain ('{block.name}'){through}, so "
                "each would move the other without end. Apply or remove that link. The Follow "
                "target and Drop to Ground do the job safely"
            )
        for source in _sources(block, aspect):
            if source[0] and source not in came_from:
                came_from[source] = reading
                queue.append(source)


def _is_output(block: ID, root: Object) -> bool:
    """Whether a data-block is one of the tiles or surfaces that a terrain writes."""
    if isinstance(block, Object):
        return bool(block != root and not edit_root(block) and root_of(block) == root)
    return isinstance(block, bpy.types.Mesh) and any(obj.data == block for obj in tiles_of(root))


def _sources(block: ID, aspect: Aspect) -> Iterator[Reading]:
    """All that an aspect of a data-block is worked out from."""
    yield from _driver_sources(block)
    if isinstance(block, Object):
        yield from _place_sources(block) if aspect == "place" else _shape_sources(block, aspect)
    elif isinstance(block, Collection) and aspect == "shape":
        yield from ((obj, "shape") for obj in block.all_objects)
    elif isinstance(block, NodeTree):
        yield from _node_sources(block)
    elif aspect == "shape":
        for name in ("shape_keys", "bevel_object", "taper_object", "follow_curve"):
            yield getattr(block, name, None), "shape"


def _driver_sources(block: ID) -> Iterator[Reading]:
    animation = getattr(block, "animation_data", None)
    drivers = (each.driver for each in animation.drivers if not each.mute) if animation else ()
    for variable in (variable for driver in drivers for variable in driver.variables):
        for target in variable.targets:
            shaped = variable.type == "SINGLE_PROP" and target.data_path.startswith(_PATHS_TO_SHAPE)
            yield target.id, "shape" if shaped else "place"


def _place_sources(obj: Object) -> Iterator[Reading]:
    if parent := obj.parent:
        on_path = parent.type == "CURVE" and parent.data.use_path
        yield parent, "shape" if on_path or obj.parent_type.startswith("VERTEX") else "place"
    bones = obj.pose.bones if obj.pose else ()
    for each in (each for owner in (obj, *bones) for each in owner.constraints):
        if each.enabled and each.influence:
            group = getattr(each, "subtarget", "")  # of a mesh's vertices
            shaped = each.type in _CONSTRAINTS_ON_SHAPE or group
            yield getattr(each, "target", None), "shape" if shaped else "place"
            for owner in (each, *getattr(each, "targets", ())):
                yield from ((block, "place") for block in _references_of(owner))


def _shape_sources(obj: Object, aspect: Aspect) -> Iterator[Reading]:
    yield obj, "place"
    if aspect == "line":
        yield obj.data, "shape" if is_evaluated(obj) else "place"
        yield getattr(obj.data, "follow_curve", None), "shape"
        yield getattr(obj.data, "shape_keys", None), "place"
    else:
        yield obj.data, "shape"
        yield obj.instance_collection, "shape"
    for each in modifiers_in_effect(obj) if aspect == "line" else obj.modifiers:
        if each.show_viewport or each.show_render:
            read: Aspect = "place" if each.type in _MODIFIERS_ON_PLACE else "shape"
            yield from ((block, read) for block in _references_of(each))
            if isinstance(each, NodesModifier) and each.node_group:
                read = "shape" if _reads_geometry(each.node_group) else "place"
                yield from ((value, read) for value in _input_values(each) if isinstance(value, ID))
    if (root := root_of(obj)) and _is_output(obj, root):  # it is another terrain's
        yield from ((curve, "line") for curve in curves_of(root) if not edit_settings(curve).mute)


def _references_of(owner: Any) -> Iterator[ID]:
    names = (each.identifier for each in owner.bl_rna.properties if each.type == "POINTER")
    return (value for name in names if isinstance(value := getattr(owner, name), ID))


def _input_values(modifier: Any) -> list[Any]:
    """The values given to a Geometry Nodes modifier, which Blender 5.2 keeps in a new place."""
    if bpy.app.version < (5, 2):
        return list(modifier.values())
    inputs = modifier.properties.inputs
    sockets = (getattr(inputs, each.identifier) for each in inputs.bl_rna.properties)
    return [getattr(socket, "value", None) for socket in sockets]


def _node_sources(tree: NodeTree) -> Iterator[Reading]:
    read: Aspect = "shape" if _reads_geometry(tree) else "place"
    for node in (node for node in tree.nodes if not node.mute):
        own: Aspect = "place" if node.type == "OBJECT_INFO" and not _gives_geometry(node) else read
        values = (
            getattr(each, "default_value", None) for each in node.inputs if not each.is_linked
        )
        yield from (
            (each, own) for each in (*values, *_references_of(node)) if isinstance(each, ID)
        )


def _gives_geometry(node: bpy.types.Node) -> bool:
    return any(each.type == "GEOMETRY" and each.is_linked for each in node.outputs)


def _reads_geometry(tree: NodeTree) -> bool:
    """Whether a node group takes the geometry of any object, and not only its place."""
    return any(
        _gives_geometry(node)
        if node.type in ("OBJECT_INFO", "COLLECTION_INFO")
        else isinstance(node, GeometryNodeGroup)
        and node.node_tree
        and _reads_geometry(node.node_tree)
        for node in tree.nodes
        if not node.mute
    )
