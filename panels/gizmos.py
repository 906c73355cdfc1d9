"""Handles in the viewport for the active edit's height and blend width."""

from collections.abc import Mapping
from typing import Any

from bpy.types import Context, GizmoGroup
from mathutils import Matrix, Vector

from ..core.edits.options import in_effect
from ..operators.drawing import tool_settings
from ..scene.data.members import edit_root
from ..scene.data.settings import read_options
from ..scene.update import guides
from .widgets import known


class EditGizmos(GizmoGroup):
    bl_idname = "EARTHWORKS_GGT_edit"
    bl_label = "Terrain Edit"
    bl_space_type, bl_region_type = "VIEW_3D", "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj, drawn = context.active_object, tool_settings(context)
        if drawn and drawn.shape == "LINE":  # they stand just where a side road would start
            return False
        return bool(context.mode == "OBJECT" and obj and obj.select_get() and edit_root(obj))

    def setup(self, context: Context) -> None:
        self.height = self._arrow((0.25, 0.55, 1.0), "NORMAL", 1.0)
        self.width = self._arrow((1.0, 0.75, 0.2), "BOX", 0.4)

    def _arrow(self, colour: tuple[float, ...], style: str, length: float) -> tuple[Any, Any]:
        arrow = self.gizmos.new("GIZMO_GT_arrow_3d")
        arrow.color, arrow.color_highlight = colour, (1.0, 1.0, 1.0)
        arrow.alpha, arrow.alpha_highlight, arrow.line_width = 0.9, 1.0, 2.0
        arrow.draw_style, arrow.length = style, length
        return arrow, arrow.target_set_operator("earthworks.slide")

    def draw_prepare(self, context: Context) -> None:
        curve = context.active_object
        terrain = known(edit_root(curve))
        found = guides.following(terrain, curve) if terrain else None
        options = read_options(curve)
        self.height[0].hide = found is None
        # With no blend width, an inward area's bank runs to its summit, and has none to drag.
        to_summit = options["inward"] and not options["blend_width"]
        self.width[0].hide = found is None or to_summit or not in_effect("blend_width", options)
        if found:
            raised = Vector(found.middle) + Vector((0, 0, options["offset"] - found.offset))
            _place(*self.height, _height_option(options), raised, (0, 0, 1))
            _place(
                *self.width,
                "blend_width",
                found.edge + found.outward * options["blend_width"],
                found.outward,
            )


def _height_option(options: Mapping[str, Any]) -> str:
    """A ridge's line stays on the ground, where it was drawn, and its crest rises from it."""
    if options["target"] != "curve" or (options["offset"] and not options["protect"]):
        return "offset"
    return "location" if options["height"] is None else "height"


def _place(arrow: Any, drag: Any, option: str, origin: Any, direction: Any) -> None:
    turn = Vector(direction).to_track_quat("Z", "Y")
    arrow.matrix_basis = Matrix.LocRotScale(origin, turn, None)
    drag.option, drag.origin, drag.direction = option, origin, direction


CLASSES = (EditGizmos,)
