"""Handles in the viewport for the active edit and its dots: heights, widths, bank and blend."""

from collections.abc import Mapping
from typing import Any

import gpu
import numpy as np
from bpy.types import Context, Gizmo, GizmoGroup, Object
from mathutils import Matrix, Vector

from ..core.arrays import Floats
from ..core.edits.combinations import in_effect
from ..operators.pen import find_tool_settings
from ..scene.actions import selection
from ..scene.actions.edits.stretches import Dot
from ..scene.actions.viewport import choosing, dots
from ..scene.actions.viewport.dots import ON_DOT, ON_LINE, Dots, Grip
from ..scene.curves.edits import measure_stamp_scale
from ..scene.data.members import edit_root
from ..scene.data.settings import edit_settings, is_editable, read_options
from ..scene.data.transforms import transform_points
from ..scene.data.units import stretch_of
from ..scene.update import draping, finished_lines, guides, state
from . import overlay

#: In pixels: how far at least the handles for width and bank stand from their dot; and how near
#: to that dot the edit's own arrows may stand, before they step aside.
_ARM, _CROWDED = 24, 90
#: Degrees of bank for each pixel that its handle is dragged.
_BANK_RATE = 0.15
_BLUE, _GREEN, _PINK = overlay.HELD[:3], (0.3, 0.95, 0.5), (1.0, 0.35, 0.6)
_CHOSEN = 1.0, 1.0, 1.0, 0.7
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
        reach = (ON_LINE if self.on_line else ON_DOT) * context.preferences.system.ui_scale
        self.grip = find(np.array(location), reach)
        if self.grip is None:
            return -1
        index, self.drag.part = divmod(self.grip.at, 1)
        self.drag.spline, self.drag.index = self.grip.spline, int(index)
        context.region.tag_redraw()
        return 0

    def draw(self, context: Context) -> None:
        if self.dots and self.on_line:
            _draw_stretches(self.dots, context.active_object)
        elif self.dots:
            overlay.draw_dots(self.dots.pixels[~self.dots.are_held], context)
            overlay.draw_dots(self.dots.pixels[self.dots.are_held], context, overlay.HELD, 6.0)
        if self.dots and self.grip and self.is_highlight and not self.is_modal:
            # The road may have moved from under the pointer since the grip was found.
            for line in self.dots.traces[self.grip.spline :][:1]:
                pixels = self.dots.project(finished_lines.locate(line, self.grip.at)[None])
                overlay.draw_dots(pixels, context, overlay.SELECTED, 6.5)


def _draw_stretches(shown: Dots, curve: Object) -> None:
    """Colour the stretches that are forced, and the one that is chosen."""
    stretches = [(line, overlay.STRUCTURES[kind], 3.0) for kind, line in shown.forced]
    if dot := choosing.find_chosen(curve):
        line = shown.traces[dot.number]
        for start in choosing.list_chosen(curve)[:-1].tolist():
            within = line[(line[:, 3] >= start) & (line[:, 3] <= start + 1), :3]
            stretches.insert(0, (within, _CHOSEN, 7.0))
    gpu.state.blend_set("ALPHA")
    for line, colour, width in stretches:
        overlay.draw_lines(line.repeat(2, axis=0)[1:-1].astype(np.float32), colour, width)
    gpu.state.blend_set("NONE")


class _Arrow:
    """One of Blender's arrow gizmos, which starts an operator that slides."""

    def __init__(
        self, group: GizmoGroup, operator: str, colour: tuple[float, ...], style: str, length: float
    ) -> None:
        gizmo: Any = group.gizmos.new("GIZMO_GT_arrow_3d")
        gizmo.color, gizmo.color_highlight = colour, (1.0, 1.0, 1.0)
        gizmo.alpha, gizmo.alpha_highlight, gizmo.line_width = 0.9, 1.0, 2.0
        gizmo.draw_style, gizmo.length = style, length
        self.gizmo, self._slide = gizmo, gizmo.target_set_operator(f"earthworks.{operator}")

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
        self.height = _Arrow(self, "slide", _BLUE, "NORMAL", 1.0)
        self.blend = _Arrow(self, "slide", (1.0, 0.75, 0.2), "BOX", 0.4)
        self.width = _Arrow(self, "slide", _GREEN, "BOX", 0.4)
        self.dot_width = _Arrow(self, "slide_dot", _GREEN, "BOX", 0.3)
        self.dot_bank = _Arrow(self, "slide_dot", _PINK, "NORMAL", 0.4)
        self.dot_height = _Arrow(self, "slide_dot", _BLUE, "NORMAL", 0.8)
        self.points: PointsGizmo = self.gizmos.new(PointsGizmo.bl_idname)
        self.line.on_line = self.line.use_draw_modal = self.points.use_draw_modal = True

    def draw_prepare(self, context: Context) -> None:
        curve, root = context.active_object, edit_root(context.active_object)
        self.line.dots = self.points.dots = shown = dots.find_dots(curve, context)
        for gizmo in self.gizmos:
            gizmo.hide = not isinstance(gizmo, PointsGizmo)
        if root is None or self.line.is_modal or self.points.is_modal:
            return
        dot = choosing.find_chosen(curve)
        place = self._show_dot_handles(dot, shown, context) if dot and shown else None
        terrain = selection.find_live_terrain(root)
        following = guides.carry_along(terrain, curve) if terrain else None
        if following is None:
            return
        (guide, moved), options, stretch = following, read_options(curve), stretch_of(root)
        middle, edge = transform_points(moved, np.array([guide.middle, guide.edge]))
        if shown and place is not None:
            apart = np.linalg.norm(np.subtract(*shown.project(np.array([place, middle]))))
            if apart < _CROWDED * context.preferences.system.ui_scale:
                return
        higher = measure_stamp_scale(curve) or 1.0
        raised = middle + _UP * (options["offset"] * higher - guide.offset)
        option = _choose_height_option(options)
        self.height.show(option, raised, _UP, gain=1 / higher if option == "offset" else 1.0)
        # With no blend width, an inward area's bank runs to its summit, and has no end to drag.
        to_summit = options["inward"] and not options["blend_width"]
        if in_effect("blend_width", options) and not to_summit:
            toe = edge + guide.outward * options["blend_width"] * stretch
            self.blend.show("blend_width", toe, guide.outward, gain=1 / stretch)
        if radius := guide.radius * stretch:
            side = middle - guide.outward * radius * options["width"] / 2
            self.width.show("width", side, -guide.outward, gain=2 / radius)

    def _show_dot_handles(self, dot: Dot, shown: Dots, context: Context) -> Floats:
        """Stand the handles round a dot so that none hides another. Return the dot's place.

        The width stands on the side of the road that faces the eye. The bank raises the far side.
        """
        line = shown.traces[dot.number]
        place = finished_lines.locate(line, dot.index)
        behind, ahead = finished_lines.locate(line, dot.index + np.array([-0.05, 0.05]))
        left = np.cross(_UP, ahead - behind)
        left /= np.linalg.norm(left) or 1.0
        across, upward = np.array(context.region_data.view_matrix)[:2, :3]
        far_side = 1.0 if left @ upward >= 0 else -1.0
        pixels = np.linalg.norm(np.subtract(*shown.project(np.array([place, place + across]))))
        if not pixels > 0:
            return place
        pixel = context.preferences.system.ui_scale / pixels
        stretch = stretch_of(edit_root(dot.curve))
        near = -far_side * left
        beside = across * np.copysign(_ARM * pixel, far_side * left @ across)
        edge = place + near * max(dot.width * stretch / 2, _ARM * pixel)
        if dot.can_hold:
            self.dot_height.show("height", place, _UP)
        if edit_settings(dot.curve).width:
            self.dot_width.show("width", edge, near, gain=2 / stretch)
            self.dot_bank.show("bank", place + beside, _UP, gain=far_side * _BANK_RATE / pixel)
        return place


def _choose_height_option(options: Mapping[str, Any]) -> str:
    """What the upright arrow drags. For a ridge that is the offset, so its line stays as drawn."""
    if options["target"] != "curve" or (options["offset"] and not options["protect"]):
        return "offset"
    return "location" if options["height"] is None else "height"


CLASSES = (PointsGizmo, EditGizmos)
