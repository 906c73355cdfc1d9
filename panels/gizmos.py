"""Handles in the viewport for the active edit's points, height, width and blend width."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Context, Gizmo, GizmoGroup, Object
from mathutils import Matrix, Vector

from ..core.edits.options import in_effect
from ..operators.drawing import tool_settings
from ..scene.actions.pointing import Dots, Grip
from ..scene.curves import points
from ..scene.data.members import edit_root
from ..scene.data.settings import is_editable, read_options
from ..scene.data.transforms import transformed
from ..scene.data.units import stretch_of
from ..scene.update import draping, guides, state
from . import overlay
from .widgets import known

#: In pixels: the least spacing of dots, and how near the pointer takes a dot and the line.
_SPACING, _ON_DOT, _ON_LINE = 20, 10, 6


class PointsGizmo(Gizmo):
    """All the points of a curve, or else its line, so that thousands need no more gizmos."""

    bl_idname = "EARTHWORKS_GT_points"
    __slots__ = ("dots", "drag", "grip", "on_line")

    def setup(self) -> None:
        self.dots: Dots | None = None
        self.grip: Grip | None = None
        self.on_line = False
        self.drag = self.target_set_operator("earthworks.drag_point")

    def test_select(self, context: Context, location: tuple[int, int]) -> int:
        if self.dots is None:
            return -1
        near = self.dots.line_near if self.on_line else self.dots.point_near
        reach = (_ON_LINE if self.on_line else _ON_DOT) * context.preferences.system.ui_scale
        self.grip = near(np.array(location), reach)
        if self.grip is None:
            return -1
        index, self.drag.part = divmod(self.grip.at, 1)
        self.drag.spline, self.drag.index = self.grip.spline, int(index)
        context.region.tag_redraw()
        return 0

    def draw(self, context: Context) -> None:
        if self.dots and not self.on_line:
            overlay.dots(self.dots.pixels, context)
        if self.grip and self.is_highlight and not self.is_modal:
            overlay.dots(self.grip.pixel[None], context, lit=True)


class EditGizmos(GizmoGroup):
    bl_idname = "EARTHWORKS_GGT_edit"
    bl_label = "Terrain Edit"
    bl_space_type, bl_region_type = "VIEW_3D", "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.active_object
        root = edit_root(obj) if context.mode == "OBJECT" and obj and obj.select_get() else None
        # With the pen in hand they would stand just where a side road starts.
        if not root or state.current().pen or tool_settings(context):
            return False
        return is_editable(root) and not draping.is_transforming()  # as Blender's own step aside

    def setup(self, context: Context) -> None:
        # Where they overlap, the pointer takes the one that was made last.
        self.line = self.gizmos.new(PointsGizmo.bl_idname)
        self.height = self._arrow((0.25, 0.55, 1.0), "NORMAL", 1.0)
        self.blend = self._arrow((1.0, 0.75, 0.2), "BOX", 0.4)
        self.width = self._arrow((0.3, 0.95, 0.5), "BOX", 0.4)
        self.points = self.gizmos.new(PointsGizmo.bl_idname)
        self.line.on_line = self.line.use_draw_modal = self.points.use_draw_modal = True

    def _arrow(self, colour: tuple[float, ...], style: str, length: float) -> tuple[Any, Any]:
        arrow = self.gizmos.new("GIZMO_GT_arrow_3d")
        arrow.color, arrow.color_highlight = colour, (1.0, 1.0, 1.0)
        arrow.alpha, arrow.alpha_highlight, arrow.line_width = 0.9, 1.0, 2.0
        arrow.draw_style, arrow.length = style, length
        return arrow, arrow.target_set_operator("earthworks.slide")

    def draw_prepare(self, context: Context) -> None:
        curve = context.active_object
        self.line.dots = self.points.dots = _dots(curve, context)
        terrain = known(edit_root(curve))
        following = guides.following(terrain, curve) if terrain else None
        for arrow, _ in self.height, self.blend, self.width:
            arrow.hide = True
        if following is None or self.line.is_modal or self.points.is_modal:
            return
        (found, moved), options = following, read_options(curve)
        middle, edge = transformed(moved, np.array([found.middle, found.edge]))
        raised = Vector(middle) + Vector((0, 0, options["offset"] - found.offset))
        _place(*self.height, _height_option(options), raised, (0, 0, 1))
        stretch = stretch_of(edit_root(curve))
        # With no blend width, an inward area's bank runs to its summit, and has none to drag.
        to_summit = options["inward"] and not options["blend_width"]
        if in_effect("blend_width", options) and not to_summit:
            toe = edge + found.outward * options["blend_width"] * stretch
            _place(*self.blend, "blend_width", toe, found.outward, gain=1 / stretch)
        if radius := found.radius * stretch:
            side = middle - found.outward * radius * options["width"] / 2
            _place(*self.width, "width", side, -found.outward, gain=2 / radius)


def _dots(curve: Object, context: Context) -> Dots | None:
    if not points.are_plain(curve):
        return None
    region, view = context.region, np.array(context.region_data.perspective_matrix)
    spacing = _SPACING * context.preferences.system.ui_scale
    return Dots(curve, view, (region.width, region.height), spacing)


def _height_option(options: Mapping[str, Any]) -> str:
    """A ridge's line stays on the ground, where it was drawn, and its crest rises from it."""
    if options["target"] != "curve" or (options["offset"] and not options["protect"]):
        return "offset"
    return "location" if options["height"] is None else "height"


def _place(
    arrow: Any, drag: Any, option: str, origin: Any, direction: Any, gain: float = 1
) -> None:
    turn = Vector(direction).to_track_quat("Z", "Y")
    arrow.matrix_basis = Matrix.LocRotScale(origin, turn, None)
    arrow.hide = False
    drag.option, drag.origin, drag.direction, drag.gain = option, origin, direction, gain


CLASSES = (PointsGizmo, EditGizmos)
