"""Read a curve in the middle of an action, when Blender may not have evaluated its last change."""

from bpy.types import Object, ViewLayer

from ..curves.read import Line, read_lines
from ..update import state


def lines_now(curve: Object, layer: ViewLayer) -> list[Line]:
    """Only what modifiers and shape keys do is out of date until then, or missing altogether."""
    if curve.modifiers or getattr(curve.data, "shape_keys", None):
        with state.paused():
            layer.update()
    return read_lines(curve, layer.depsgraph)
