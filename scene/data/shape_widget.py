"""Show an edit's bank shape in Blender's curve widget, and take what the user draws there.

An add-on cannot own such a curve, so a node in a hidden node group lends its own. The group is only
a view of the active edit's `bank_shape`: nothing points at it, so it is never saved. The group
stores which curve, text and points it last showed, and undo restores those along with the widget.
"""

from typing import NamedTuple, cast

import bpy
from bpy.types import Node, NodeTree, Object

from ...core.edits import bank_shapes
from ...core.edits.bank_shapes import OVERSHOOT, Points
from ...core.errors import EarthworksError
from .settings import edit_settings

_NAME = ".Earthworks Bank Shape"
_DIGITS = 4
#: How far the widget shows past 0 and 1, or past a shape that goes further.
_MARGIN = 0.15


class ShapeChange(NamedTuple):
    """What the widget did to the `bank_shape` of a curve."""

    #: The curve's `session_uid`.
    curve: int
    before: str
    after: str


def node_of(curve: Object) -> Node | None:
    """The node whose `mapping` shows a curve's shape, once `follow` has made it."""
    tree = _tree()
    return tree.nodes[0] if tree and tree["curve"] == curve.session_uid else None


def follow(curve: Object | None) -> ShapeChange | None:
    """Give a curve what has been drawn in its widget, or else have the widget show its shape."""
    tree = _tree()
    if curve and tree and node_of(curve) and tree["text"] == edit_settings(curve).bank_shape:
        return _take(tree, curve) if is_changed() else None
    if curve and (points := _points_of(curve)):
        _show(tree or _new_tree(), curve, points)
    else:
        remove()
    return None


def is_changed() -> bool:
    """Whether the user has drawn in the widget since `follow` last looked."""
    tree = _tree()
    return tree is not None and _read_points(tree) != tree["drawn"]


def follow_undo(last: ShapeChange) -> None:
    """Undo a change on its curve too, which got it only after Blender had recorded the step."""
    tree = _tree()
    if tree and (tree["curve"], tree["text"]) == last[:2]:
        for curve in (obj for obj in bpy.data.objects if obj.session_uid == last.curve):
            if edit_settings(curve).bank_shape == last.after:
                edit_settings(curve).bank_shape = last.before


def read_shown() -> tuple[int, str] | None:
    """The `session_uid` of the curve that the widget shows, and its text; None with no widget."""
    tree = _tree()
    return (tree["curve"], tree["text"]) if tree else None


def remove() -> None:
    if tree := _tree():
        bpy.data.node_groups.remove(tree)


def _tree() -> NodeTree | None:
    return bpy.data.node_groups.get((_NAME, None))


def _new_tree() -> NodeTree:
    tree = bpy.data.node_groups.new(_NAME, "ShaderNodeTree")
    tree.nodes.new("ShaderNodeFloatCurve")
    return tree


def _mapping_of(tree: NodeTree) -> bpy.types.CurveMapping:
    return cast(bpy.types.ShaderNodeFloatCurve, tree.nodes[0]).mapping


def _points_of(curve: Object) -> Points:
    try:
        return bank_shapes.points_of(bank_shapes.as_bank_shape(edit_settings(curve).bank_shape))
    except EarthworksError:  # the edit is left out, and its panel says why
        return ()


def _read_points(tree: NodeTree) -> str:
    """The widget's points as text, which an ID property can hold."""
    points = _mapping_of(tree).curves[0].points
    return repr([(point.location[:], point.handle_type) for point in points])


def _show(tree: NodeTree, curve: Object, shape: Points) -> None:
    mapping = _mapping_of(tree)
    points, heights = mapping.curves[0].points, [y for _, y in shape]
    mapping.clip_min_y = max(min(heights) - _MARGIN, -OVERSHOOT)
    mapping.clip_max_y = min(max(heights) + _MARGIN, 1 + OVERSHOOT)
    while len(points) > 2:
        points.remove(points[1])
    for x, y in shape[1:-1]:
        points.new(x, y)
    mapping.reset_view()
    _straighten(tree)
    tree["curve"], tree["text"] = curve.session_uid, edit_settings(curve).bank_shape
    tree["drawn"] = _read_points(tree)


def _straighten(tree: NodeTree) -> None:
    """Hold the widget to what a shape can be: straight lines, from corner to corner."""
    mapping = _mapping_of(tree)
    points = mapping.curves[0].points
    points[0].location, points[-1].location = (0, 0), (1, 1)
    for point in points:
        point.handle_type = "VECTOR"
    mapping.update()


def _take(tree: NodeTree, curve: Object) -> ShapeChange:
    """Give a curve the shape that has been drawn in the widget."""
    _straighten(tree)
    places = (point.location for point in _mapping_of(tree).curves[0].points)
    inner = {
        round(x, _DIGITS): round(min(max(y, -OVERSHOOT), 1 + OVERSHOOT), _DIGITS) for x, y in places
    }
    kept = sorted((x, y) for x, y in inner.items() if 0 < x < 1)[: bank_shapes.MOST_POINTS - 2]
    text = bank_shapes.as_text(((0.0, 0.0), *kept, (1.0, 1.0)))
    change = ShapeChange(curve.session_uid, tree["text"], text)
    edit_settings(curve).bank_shape = tree["text"] = text
    tree["drawn"] = _read_points(tree)
    return change
