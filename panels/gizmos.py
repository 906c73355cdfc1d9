"""Handles in the viewport for the active edit's points, height, width and blend width."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Context, Gizmo, GizmoGroup, Object
from mathutils import Matrix, Vector

from ..core.arrays import Floats
from ..core.edits.combinations import in_effect
from ..operators.pen import find_tool_settings
from ..scene.actions import selection
from ..scene.actions.viewport.dots import Dots, Grip
from ..scene.curves import points
from ..scene.data.members import edit_root
from ..scene.data.settings import is_editable, read_options
from ..scene.data.transforms import transform_points
from ..scene.data.units import stretch_of
from ..scene.update import draping, guides, state
from . import overlay

#: In pixels: the least spacing of dots, and how near the pointer must be to a dot and to the line.
_SPACING, _ON_DOT, _ON_LINE = 20, 10, 6
_UP = np.array([0.0, 0.0, 1.0])


class PointsGizmo(Gizmo):
    """One gizmo for all the dots of a curve, or for its line, since there may be thousands."""

    bl_idname = "EARTHWORKS_GT_points"
    __slots__ = ("dots", "drag", "grip", "on_line")

    def setup(self) -> None:
        self.dots: Dots | None = None
        self.grip: Grip | None = None
        self.on_line = False
        self.drag = self.target_set_operator("earthworks.drag_point")

    def test_select(self, context: Context, location: tuple[int, int]) -> int:
        """Aim Drag Point at what is under the pointer. Return -1 if there is nothing."""
        if self.dots is None:
            return -1
        find = self.dots.find_line if self.on_line else self.dots.find_point
        reach = (_ON_LINE if self.on_line else _ON_DOT) * context.preferences.system.ui_scale
        self.grip = find(np.array(location), reach)
        if self.grip is None:
            return -1
        index, self.drag.part = divmod(self.grip.at, 1)
        self.drag.spline, self.drag.index = self.grip.spline, int(index)
        context.region.tag_redraw()
        return 0

    def draw(self, context: Context) -> None:
        if self.dots and not self.on_line:
            overlay.draw_dots(self.dots.pixels, context)
        if self.grip and self.is_highlight and not self.is_modal:
            overlay.draw_dots(self.grip.pixel[None], context, lit=True)


class _Arrow:
    """One of Blender's arrow gizmos, which starts the Slide operator."""

    def __init__(
        self, group: GizmoGroup, colour: tuple[float, float, float], style: str, length: float
    ) -> None:
        gizmo: Any = group.gizmos.new("GIZMO_GT_arrow_3d")
        gizmo.color, gizmo.color_highlight = colour, (1.0, 1.0, 1.0)
        gizmo.alpha, gizmo.alpha_highlight, gizmo.line_width = 0.9, 1.0, 2.0
        gizmo.draw_style, gizmo.length = style, length
        self.gizmo, self._slide = gizmo, gizmo.target_set_operator("earthworks.slide")

    def show(self, option: str, origin: Floats, direction: Floats, gain: float = 1.0) -> None:
        turn = Vector(direction).to_track_quat("Z", "Y")
        self.gizmo.matrix_basis, self.gizmo.hide = Matrix.LocRotScale(origin, turn, None), False
        slide = self._slide
        slide.option, slide.origin, slide.direction, slide.gain = option, origin, direction, gain


class EditGizmos(GizmoGroup):
    bl_idname = "EARTHWORKS_GGT_edit"
    bl_label = "Terrain Edit"
    bl_space_type, bl_region_type = "VIEW_3D", "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.active_object
        root = edit_root(obj) if context.mode == "OBJECT" and obj and obj.select_get() else None
        # While the user draws, the handles would stand just where a side road starts.
        if not root or state.current().pen or find_tool_settings(context):
            return False
        # Blender's own gizmos also step aside during a move.
        return is_editable(root) and not draping.is_transforming()

    def setup(self, context: Context) -> None:
        # Where gizmos overlap, the pointer takes the one that was made last.
        self.line: PointsGizmo = self.gizmos.new(PointsGizmo.bl_idname)
        self.height = _Arrow(self, (0.25, 0.55, 1.0), "NORMAL", 1.0)
        self.blend = _Arrow(self, (1.0, 0.75, 0.2), "BOX", 0.4)
        self.width = _Arrow(self, (0.3, 0.95, 0.5), "BOX", 0.4)
        self.points: PointsGizmo = self.gizmos.new(PointsGizmo.bl_idname)
        self.line.on_line = self.line.use_draw_modal = self.points.use_draw_modal = True

    def draw_prepare(self, context: Context) -> None:
        curve, root = context.active_object, edit_root(context.active_object)
        self.line.dots = self.points.dots = _find_dots(curve, context)
        for arrow in self.height, self.blend, self.width:
            arrow.gizmo.hide = True
        terrain = selection.find_evaluation(root)
        following = guides.carry_along(terrain, curve) if terrain else None
        if root is None or following is None or self.line.is_modal or self.points.is_modal:
            return
        (guide, moved), options, stretch = following, read_options(curve), stretch_of(root)
        middle, edge = transform_points(moved, np.array([guide.middle, guide.edge]))
        raised = middle + _UP * (options["offset"] - guide.offset)
        self.height.show(_choose_height_option(options), raised, _UP)
        # With no blend width, an inward area's bank runs to its summit, and has no end to drag.
        to_summit = options["inward"] and not options["blend_width"]
        if in_effect("blend_width", options) and not to_summit:
            toe = edge + guide.outward * options["blend_width"] * stretch
            self.blend.show("blend_width", toe, guide.outward, gain=1 / stretch)
        if radius := guide.radius * stretch:
            side = middle - guide.outward * radius * options["width"] / 2
            self.width.show("width", side, -guide.outward, gain=2 / radius)


def _find_dots(curve: Object, context: Context) -> Dots | None:
    if not points.are_plain(curve):
        return None
    region, view = context.region, np.array(context.region_data.perspective_matrix)
    spacing = _SPACING * context.preferences.system.ui_scale
    return Dots(curve, view, (region.width, region.height), spacing)


def _choose_height_option(options: Mapping[str, Any]) -> str:
    """What the upright arrow drags. For a ridge that is the offset, so its line stays as drawn."""
    if options["target"] != "curve" or (options["offset"] and not options["protect"]):
        return "offset"
    return "location" if options["height"] is None else "height"


CLASSES = (PointsGizmo, EditGizmos)
