"""Draw an edit on the terrain, with the ground changing as the pen moves."""

from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, FloatVectorProperty
from bpy.types import Context, Event, Object, Operator, PropertyGroup, Region
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ..core.arrays import Floats
from ..core.errors import EarthworksError
from ..scene.actions import selection
from ..scene.actions.viewport import views
from ..scene.actions.viewport.pen import Drawing, choose_shape, snap_pen
from ..scene.actions.viewport.scenery import Scenery
from ..scene.update import state
from . import props
from .base import TerrainOperator
from .pointer import NEAR, read_mouse, read_sight

TOOL = "earthworks.draw_tool"
_SHAPE_ITEMS = [
    ("AUTO", "Automatic", "The shape that suits the preset", "SHADERFX", 4),
    ("POLYGON", "Area", "Click the corners of an area, or drag around it", "MESH_DATA", 0),
    ("RECTANGLE", "Rectangle", "Pull from corner to corner", "MESH_PLANE", 1),
    ("CIRCLE", "Circle", "Pull from the centre", "MESH_CIRCLE", 2),
    ("LINE", "Corridor", "Click along a road or river, or drag", "CURVE_DATA", 3),
]
#: What the viewport's header says while each shape is drawn.
_HINTS = {
    "POLYGON": "Click around it, and press Enter or double-click to finish",
    "RECTANGLE": "Drag from one corner to the other",
    "CIRCLE": "Drag from its centre",
    "LINE": "Click along it, and press Enter or double-click to finish",
}
#: What the status bar says for a shape that is clicked point by point, and for one that is pulled.
_CLICKED_KEYS = (
    "Click: Add Point  |  Drag: Freehand  |  Ctrl: No Snapping  |  Backspace: Take Back  |  "
    "Enter: Finish  |  Esc: Cancel"
)
_PULLED_KEYS = "Drag: Size  |  Ctrl: No Snapping  |  Release or Click: Finish  |  Esc: Cancel"
#: The spacing of a freehand line's points, in pixels.
_STRIDE = 14
#: The events that move the view start with these.
NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "NUMPAD_", "NDOF", "TRACKPAD", "MOUSEROTATE", "MOUSESMART")


def find_tool_settings(context: Context) -> Any:
    """The shape and preset in the drawing tool's header, or None if another tool is in use."""
    tool = context.workspace.tools.from_space_view3d_mode(context.mode)
    return tool.operator_properties(Draw.bl_idname) if tool and tool.idname == TOOL else None


class _Pen:
    """Turns presses, moves and releases in a region into the points of a drawing."""

    def __init__(self, drawing: Drawing, shape: str, region: Region) -> None:
        self.drawing, self.region = drawing, region
        self.is_pulled, self._is_line = shape in ("RECTANGLE", "CIRCLE"), shape == "LINE"
        self.points: list[Floats] = []
        #: While the pen is down: the pixel of its last point, and the index of the stroke's first.
        self.down_at: Vector | None = None
        self._stroke_start = 0

    def aim(self, event: Event, *, snapped: bool = True) -> Floats | None:
        """Where in the world a point would go. The overlay is told if that is by snapping."""
        sight = read_sight(self.region, event)
        snap = self.drawing.snap(sight) if snapped and not event.ctrl else None
        state.current().snap = snap
        if snap:
            return snap.point
        beyond = self.points[-1][2] if self.points else None
        return self.drawing.scenery.hit(sight.origin, sight.direction, beyond)

    def press(self, event: Event) -> bool:
        """Put the pen down. Return whether that ends the shape, as it does on one of its ends."""
        points, hit = self.points, self.aim(event)
        ends = points[-1:] if self._is_line else points[:1] + points[-1:]
        if len(points) > 1 and any(self._is_near(point, event) for point in ends):
            return len(points) > 2 or self._is_line
        if hit is not None:
            self.down_at, self._stroke_start = read_mouse(self.region, event), len(points)
            points.append(hit)
        return self.is_pulled and len(points) == 2

    def release(self, event: Event) -> bool:
        """Lift the pen. Return whether that ends the shape, as it does if one stroke made it."""
        down_at, self.down_at = self.down_at, None
        if down_at is None:
            return False
        # A freehand line snaps only at its ends, or it would cling to every road that it crossed.
        is_freehand_line = self._is_line and len(self.points) > self._stroke_start + 1
        if is_freehand_line and (hit := self.aim(event)) is not None and state.current().snap:
            self.points[-1] = hit
        if self._stroke_start:
            return False
        if self.is_pulled and (down_at - read_mouse(self.region, event)).length > NEAR:
            return self.press(event)
        return len(self.points) > 2

    def follow(self, event: Event, *, is_done: bool) -> None:
        """Extend a freehand stroke. Show the shape, with one more point under the pointer."""
        mouse = read_mouse(self.region, event)
        is_far = self.down_at is not None and (mouse - self.down_at).length > _STRIDE
        if is_far and not self.is_pulled and (hit := self.aim(event, snapped=False)) is not None:
            self.points.append(hit)
            self.down_at = mouse
        shown, hit = self.points[:], None if is_done else self.aim(event)
        if hit is not None and shown and not self._is_near(shown[-1], event):
            shown.append(hit)
        state.current().pen[:] = shown
        self.drawing.show(shown)

    def _is_near(self, point: Floats, event: Event) -> bool:
        """Whether a point is seen near the pointer, or near where the pointer snaps to."""
        view, snap = (self.region, self.region.data), state.current().snap
        seen = location_3d_to_region_2d(*view, point)
        pens = read_mouse(self.region, event), snap and location_3d_to_region_2d(*view, snap.point)
        return bool(seen and any(pen and (seen - pen).length < NEAR for pen in pens))


class Aim(Operator):
    """Show where the drawing tool's first click would snap to"""

    bl_idname = "earthworks.aim"
    bl_label = "Aim"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        terrain = selection.find_live_terrain(selection.find_root(context))
        tool, snap = find_tool_settings(context), None
        if tool and terrain and terrain.tiles and not (terrain.pending or event.ctrl):
            scenery = Scenery(terrain.tiles, terrain.outcome)
            sight = read_sight(context.region, event)
            snap = snap_pen(scenery, sight, tool.shape, props.read_preset(tool.preset))
        if snap or state.current().snap:
            context.region.tag_redraw()
        state.current().snap = snap
        return {"PASS_THROUGH"}


class DrawnPoint(PropertyGroup):
    position: FloatVectorProperty()


class Draw(TerrainOperator):
    """Draw an edit on the terrain's surface"""

    bl_idname = "earthworks.draw"
    bl_label = "Draw Edit"

    shape: props.choice(
        "Shape", "What to draw", _SHAPE_ITEMS, default="AUTO", options=props.REMEMBERED
    )
    preset: props.choice(
        "Preset", "Options to start from", props.PRESET_ITEMS, options=props.REMEMBERED
    )
    natural: props.natural()
    road_type: props.choice("Type", "The road's section and look", props.ROAD_TYPE_ITEMS)
    #: What was drawn, so that the redo panel and scripts can draw it without the pen.
    points: CollectionProperty(type=DrawnPoint, options=props.HIDDEN)
    pressed: props.flag(
        "Pressed", "The pen is down already, as when a tool starts this", options=props.HIDDEN
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        about = next(item[2] for item in props.PRESET_ITEMS if item[0] == properties.preset)
        shape = choose_shape(properties.shape, props.read_preset(properties.preset))
        return f"{about}.\n{_HINTS[shape]}"

    def run(self, context: Context) -> None:
        drawing = self._start_drawing(self.root(context))
        drawing.show([np.array(point.position) for point in self.points])
        _keep(context, drawing)

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.shape = choose_shape(self.shape, props.read_preset(self.preset))
        try:
            self._pen = pen = self._take_pen(context, event)
        except EarthworksError as error:
            return self.refuse(error)
        if self.pressed and (pen.press(event) or not pen.points):
            return {"CANCELLED", "PASS_THROUGH"}
        context.workspace.status_text_set(_PULLED_KEYS if pen.is_pulled else _CLICKED_KEYS)
        context.area.header_text_set(f"{self.preset.title()}: {_HINTS[self.shape]}")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        pen, kind, is_press = self._pen, event.type, event.value == "PRESS"
        is_done = False
        if kind in ("ESC", "RIGHTMOUSE") and is_press:
            self.cancel(context)
            return {"CANCELLED"}
        if kind in ("RET", "NUMPAD_ENTER", "SPACE") and is_press:
            is_done = True
        elif kind.startswith(NAVIGATION) or (event.alt and kind == "LEFTMOUSE"):
            return {"PASS_THROUGH"}
        elif kind == "LEFTMOUSE" and is_press and self._is_on_buttons(context, event):
            pen.drawing.show(pen.points)  # the click may be on the next thing to draw
            return self._finish(context) | {"PASS_THROUGH"}
        elif kind == "MOUSEMOVE" and self._is_on_buttons(context, event):
            return {"PASS_THROUGH"}
        elif kind == "LEFTMOUSE":
            is_done = pen.release(event) if event.value == "RELEASE" else pen.press(event)
        elif kind == "BACK_SPACE" and is_press:
            del pen.points[-1:]
        elif kind not in ("MOUSEMOVE", "LEFT_CTRL", "RIGHT_CTRL"):
            return {"RUNNING_MODAL"}
        pen.follow(event, is_done=is_done)
        context.area.tag_redraw()
        return self._finish(context) if is_done else {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._pen.drawing.discard()
        self._clear_hints(context)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.draw_properties("preset", "natural")
        if self.preset == "ROAD":
            self.draw_properties("road_type")

    def _start_drawing(self, root: Object) -> Drawing:
        preset, road_type = props.read_preset(self.preset), props.read_preset(self.road_type)
        given = {"road_type": road_type} if preset == "road" and road_type else {}
        return Drawing(root, self.shape, preset, given, natural=self.natural)

    def _take_pen(self, context: Context, event: Event) -> _Pen:
        """A pen on the active terrain, unless the tool's press has come down on another."""
        if context.area.type != "VIEW_3D":
            raise EarthworksError("Draw in a 3D viewport")
        region = next(region for region in context.area.regions if region.type == "WINDOW")
        active, roots = self.root(context), selection.find_roots(context)
        others = [root for root in roots if self.pressed and root != active and not root.library]
        for root in [active, *others, active] if others else [active]:
            pen = _Pen(self._start_drawing(root), self.shape, region)
            if pen.aim(event) is not None:
                break
        return pen

    def _is_on_buttons(self, context: Context, event: Event) -> bool:
        """Whether the pen is up, and outside the view or on one of the bars that lie over it."""
        under = [
            region.type
            for region in context.area.regions
            if 0 <= event.mouse_x - region.x < region.width
            and 0 <= event.mouse_y - region.y < region.height
        ]
        return self._pen.down_at is None and (not under or "UI" in under or "HEADER" in under)

    def _finish(self, context: Context) -> set[str]:
        self._clear_hints(context)
        if not self._pen.points:
            return {"CANCELLED"}
        for point in self._pen.points:
            self.points.add().position = point
        try:
            _keep(context, self._pen.drawing)
        except EarthworksError as error:
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}
        if find_tool_settings(context):  # or the next drag would draw, and not move what was drawn
            bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
        return {"FINISHED"}

    def _clear_hints(self, context: Context) -> None:
        state.current().pen.clear()
        state.current().snap = None
        context.workspace.status_text_set(None)
        if context.area:  # a window that is closing has none
            context.area.header_text_set(None)
        context.window.cursor_modal_restore()
        self._pen.region.tag_redraw()


def _keep(context: Context, drawing: Drawing) -> None:
    has_new_material = drawing.finish()
    if has_new_material and context.screen:
        views.show_layers(context.screen)


CLASSES = (Aim, DrawnPoint, Draw)
