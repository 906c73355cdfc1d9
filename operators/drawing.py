"""Draw an edit on the terrain, with the ground changing as the pen moves."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatVectorProperty
from bpy.types import Context, Event, Object, Operator, PropertyGroup
from bpy_extras import view3d_utils
from mathutils import Vector

from ..core.arrays import Floats
from ..core.errors import EarthworksError
from ..scene.actions import selection, snapping, viewing
from ..scene.actions.drawing import Drawing, shape_for
from ..scene.actions.furnishing import provide_material
from ..scene.update import state
from .base import PLAIN, PRESET_ITEMS, TerrainOperator, natural_property, preset_of
from .pointing import NEAR, mouse_of, sight_of

TOOL = "earthworks.draw_tool"
_SHAPES = [
    ("AUTO", "Automatic", "The shape that suits the preset", "SHADERFX", 4),
    ("POLYGON", "Area", "Click the corners of an area, or drag around it", "MESH_DATA", 0),
    ("RECTANGLE", "Rectangle", "Pull from corner to corner", "MESH_PLANE", 1),
    ("CIRCLE", "Circle", "Pull from the centre", "MESH_CIRCLE", 2),
    ("LINE", "Corridor", "Click along a road or river, or drag", "CURVE_DATA", 3),
]
#: In pixels: the spacing of a freehand line.
_STRIDE = 14
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "NUMPAD_", "NDOF", "TRACKPAD", "MOUSEROTATE", "MOUSESMART")
_CLICKED = (
    "Click: Add Point  |  Drag: Freehand  |  Ctrl: No Snapping  |  Backspace: Take Back  |  "
    "Enter: Finish  |  Esc: Cancel"
)
_PULLED = "Drag: Size  |  Ctrl: No Snapping  |  Release or Click: Finish  |  Esc: Cancel"

#: What the viewport's header says while each shape is drawn.
_HINTS = {
    "POLYGON": "Click around it, and press Enter or double-click to finish",
    "RECTANGLE": "Drag from one corner to the other",
    "CIRCLE": "Drag from its centre",
    "LINE": "Click along it, and press Enter or double-click to finish",
}


def tool_settings(context: Context) -> Any:
    """The shape and preset in the drawing tool's header, or None if another tool is in hand."""
    tool = context.workspace.tools.from_space_view3d_mode(context.mode)
    return tool.operator_properties(Draw.bl_idname) if tool and tool.idname == TOOL else None


class Aim(Operator):
    """Show where the drawing tool's first click would snap to"""

    bl_idname = "earthworks.aim"
    bl_label = "Aim"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        now, root, found = state.current(), selection.root(context), None
        terrain = now.evaluations.get(root.session_uid) if root else None
        chosen = tool_settings(context)
        if chosen and terrain and terrain.tiles and not (terrain.pending or event.ctrl):
            sight = sight_of(context.region, mouse_of(event))
            preset = preset_of(chosen.preset)
            drawn = shape_for(chosen.shape, preset), preset
            found = snapping.snap(terrain.tiles, terrain.outcome, sight, *drawn)
        if found or now.snap:
            context.region.tag_redraw()
        now.snap = found
        return {"PASS_THROUGH"}


class DrawnPoint(PropertyGroup):
    position: FloatVectorProperty()


class Draw(TerrainOperator):
    """Draw an edit on the terrain's surface"""

    bl_idname = "earthworks.draw"
    bl_label = "Draw Edit"

    shape: EnumProperty(
        name="Shape",
        description="What to draw",
        items=_SHAPES,
        default="AUTO",
    )
    preset: EnumProperty(
        name="Preset", description="Options to start from", items=[PLAIN, *PRESET_ITEMS]
    )
    natural: natural_property()
    points: CollectionProperty(type=DrawnPoint, options={"HIDDEN", "SKIP_SAVE"})
    pressed: BoolProperty(
        description="The pen is down already, as when a tool starts this",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        about = next(item[2] for item in (PLAIN, *PRESET_ITEMS) if item[0] == properties.preset)
        return f"{about}.\n{_HINTS[shape_for(properties.shape, preset_of(properties.preset))]}"

    def _drawing_on(self, root: Object) -> Drawing:
        return Drawing(root, self.shape, preset_of(self.preset), natural=self.natural)

    def run(self, context: Context) -> None:
        edit = self._drawing_on(self.root(context))
        edit.show([np.array(point.position) for point in self.points])
        self._keep(context, edit)

    def _keep(self, context: Context, edit: Drawing) -> None:
        curve, painted = edit.finish(), edit.root.earthworks_terrain.layers
        provide_material(edit.root, curve)
        if edit.root.earthworks_terrain.layers != painted and context.screen:
            viewing.show_layers(context.screen)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if context.area.type != "VIEW_3D":
            self.report({"ERROR"}, "Draw in a 3D viewport")
            return {"CANCELLED"}
        self._region = next(region for region in context.area.regions if region.type == "WINDOW")
        self.shape = shape_for(self.shape, preset_of(self.preset))
        self._pulled = self.shape in ("RECTANGLE", "CIRCLE")
        self._points: list[Floats] = []
        #: While the pen is down: where its last point went on screen, and where its stroke began.
        self._down: Vector | None = None
        self._stroke = 0
        try:
            self._drawing = self._drawing_under(context, event)
        except EarthworksError as error:
            return self.refuse(error)
        if self.pressed and (self._press(event) or not self._points):
            return {"CANCELLED", "PASS_THROUGH"}
        context.workspace.status_text_set(_PULLED if self._pulled else _CLICKED)
        context.area.header_text_set(f"{self.preset.title()}: {_HINTS[self.shape]}")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _drawing_under(self, context: Context, event: Event) -> Drawing:
        """On the active terrain, unless the pen has come down on another."""
        active = self.root(context)
        others = [root for root in selection.roots(context) if root != active and not root.library]
        for root in [active, *others, active] if self.pressed and others else [active]:
            self._drawing = self._drawing_on(root)
            if self._hit(event) is not None:
                break
        return self._drawing

    def _mouse(self, event: Event) -> Vector:
        return Vector((event.mouse_x - self._region.x, event.mouse_y - self._region.y))

    def _hit(self, event: Event, *, snapped: bool = True) -> Floats | None:
        """Where the pen would be put down. The overlay is told if that is by snapping."""
        sight = sight_of(self._region, self._mouse(event))
        found = self._drawing.snap(sight) if snapped and not event.ctrl else None
        state.current().snap = found
        if found:
            return found.point
        beyond = self._points[-1][2] if self._points else None
        return self._drawing.hit(sight.origin, sight.direction, beyond)

    def _is_near(self, point: Floats, event: Event) -> bool:
        """Whether a point is seen near the mouse, or near where that snaps to."""
        view, snap = (self._region, self._region.data), state.current().snap
        seen = view3d_utils.location_3d_to_region_2d(*view, point)
        pens = self._mouse(event), snap and view3d_utils.location_3d_to_region_2d(*view, snap.point)
        return bool(seen and any(pen and (seen - pen).length < NEAR for pen in pens))

    def _is_on_buttons(self, context: Context, event: Event) -> bool:
        """Whether the mouse is outside the view, or on one of the bars that lie over it."""
        under = [
            region
            for region in context.area.regions
            if 0 <= event.mouse_x - region.x < region.width
            and 0 <= event.mouse_y - region.y < region.height
        ]
        return not under or any(region.type in ("UI", "HEADER") for region in under)

    def _press(self, event: Event) -> bool:
        """Put the pen down. Return whether that ends the shape."""
        points, hit = self._points, self._hit(event)
        ends = points[-1:] if self.shape == "LINE" else points[:1] + points[-1:]
        if len(points) > 1 and any(self._is_near(point, event) for point in ends):
            return len(points) > 2 or self.shape == "LINE"
        if hit is not None:
            self._down, self._stroke = self._mouse(event), len(points)
            points.append(hit)
        return self._pulled and len(points) == 2

    def _release(self, event: Event) -> bool:
        """Lift the pen. A shape that was made in one stroke ends with it."""
        down, self._down = self._down, None
        if down is not None and self.shape == "LINE" and len(self._points) > self._stroke + 1:
            self._snap_stroke(event)
        if down is None or self._stroke:
            return False
        if self._pulled and (down - self._mouse(event)).length > NEAR:
            return self._press(event)
        return len(self._points) > 2

    def _snap_stroke(self, event: Event) -> None:
        """A freehand line snaps only at its ends, or it would cling to every road it crossed."""
        hit = self._hit(event)
        if hit is not None and state.current().snap:
            self._points[-1] = hit

    def modal(self, context: Context, event: Event) -> set[str]:
        kind, pressed = event.type, event.value == "PRESS"
        if kind in ("ESC", "RIGHTMOUSE") and pressed:
            self.cancel(context)
            return {"CANCELLED"}
        done = kind in ("RET", "NUMPAD_ENTER", "SPACE") and pressed
        if not done and (kind.startswith(_NAVIGATION) or (event.alt and kind == "LEFTMOUSE")):
            return {"PASS_THROUGH"}
        if not done and self._down is None and self._is_on_buttons(context, event):
            if kind == "LEFTMOUSE" and pressed:  # such as the next thing to draw
                self._drawing.show(self._points)
                return self._finish(context) | {"PASS_THROUGH"}
            if kind == "MOUSEMOVE":
                return {"PASS_THROUGH"}
        if kind == "LEFTMOUSE":
            done = self._release(event) if event.value == "RELEASE" else self._press(event)
        elif kind == "BACK_SPACE" and pressed:
            del self._points[-1:]
        elif kind not in ("MOUSEMOVE", "LEFT_CTRL", "RIGHT_CTRL") and not done:
            return {"RUNNING_MODAL"}
        stride = self._down is not None and (self._mouse(event) - self._down).length > _STRIDE
        if stride and not self._pulled and (hit := self._hit(event, snapped=False)) is not None:
            self._points.append(hit)
            self._down = self._mouse(event)
        hit = None if done else self._hit(event)
        idle = not self._points or self._is_near(self._points[-1], event)
        ahead = [] if hit is None or idle else [hit]
        state.current().pen[:] = self._points + ahead
        self._drawing.show(state.current().pen)
        context.area.tag_redraw()
        return self._finish(context) if done else {"RUNNING_MODAL"}

    def _finish(self, context: Context) -> set[str]:
        self._put_away(context)
        if not self._points:
            return {"CANCELLED"}
        for point in self._points:
            self.points.add().position = point
        try:
            self._keep(context, self._drawing)
        except EarthworksError as error:
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}
        if tool_settings(context):  # or the next drag would draw, and not move what was drawn
            bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        self._drawing.discard()
        self._put_away(context)

    def _put_away(self, context: Context) -> None:
        state.current().pen.clear()
        state.current().snap = None
        context.workspace.status_text_set(None)
        if context.area:  # which a closing window has lost
            context.area.header_text_set(None)
        context.window.cursor_modal_restore()
        self._region.tag_redraw()

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "preset")
        self.layout.prop(self, "natural")


CLASSES = (Aim, DrawnPoint, Draw)
