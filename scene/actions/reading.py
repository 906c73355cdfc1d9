"""Read a curve in the middle of an action, when Blender may not have evaluated its last change."""

from bpy.types import Object, ViewLayer

from ...core.errors import EarthworksError
from ..curves.outlines import read_lines
from ..curves.read import Line
from ..data.members import edit_root
from ..update import state


def lines_now(curve: Object, layer: ViewLayer) -> list[Line]:
    """Only text, and what modifiers and shape keys do, is out of date until then, or missing."""
    if curve.type == "FONT" or curve.modifiers or getattr(curve.data, "shape_keys", None):
        with state.paused():
            layer.update()
        if root := edit_root(curve):  # that used up the event which would have updated its terrain
            root.update_tag(refresh={"OBJECT"})
    try:
        return read_lines(curve, layer.depsgraph)
    except EarthworksError as error:
        raise EarthworksError(f"'{curve.name}': {error}") from error
