"""What the pointer does in Object Mode: pick an edit, drag its points, and drag its arrows."""

import bpy
import numpy as np
from bpy.props import FloatProperty, IntProperty
from bpy.types import Context, Event, KeyMap, KeyMapItem, Operator, OperatorProperties, Region
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Vector, geometry

from ..core.errors import EarthworksError
from ..scene.actions import selection
from ..scene.actions.edits import placement
from ..scene.actions.viewport import choosing, dots, scenery
from ..scene.data.options import CURVE_OPTIONS
from ..scene.data.settings import edit_settings
from ..scene.update import state, warming
from . import props
from .base import EditOperator

#: How near the pointer must come to snap, or to end a drawn shape, in pixels.
NEAR = 12
#: Where a click reaches `Pick`: keymap, space, button and action.
_CLICKS = (
    ("Object Mode", "EMPTY", "LEFTMOUSE", "CLICK"),
    ("Object Mode", "EMPTY", "RIGHTMOUSE", "PRESS"),
    # The Tweak tool has selected a tile at the press, and no click follows that.
    ("3D View Tool: Tweak", "VIEW_3D", "LEFTMOUSE", "RELEASE"),
)
_keymap_items: list[tuple[KeyMap, KeyMapItem]] = []


def read_mouse(region: Region, event: Event) -> Vector:
    """The pointer's pixel in a region."""
    return Vector((event.mouse_x - region.x, event.mouse_y - region.y))


def read_sight(region: Region, event: Event) -> scenery.Sight:
    """The ray under the pointer, with a cone of `NEAR` pixels round it."""
    mouse = read_mouse(region, event)
    beside = mouse + Vector((NEAR * bpy.context.preferences.system.ui_scale, 0))
    ray, edge = np.array(_cast_ray(region, mouse)), np.array(_cast_ray(region, beside))
    near, widening = np.linalg.norm(edge - ray, axis=1).tolist()
    return scenery.Sight(ray[0], ray[1], near, widening)


def _cast_ray(region: Region, pixel: Vector) -> tuple[Vector, Vector]:
    view = region, region.data, pixel
    return region_2d_to_origin_3d(*view), region_2d_to_vector_3d(*view)


class Pick(Operator):
    """Select the edit that shapes the ground under the pointer"""

    bl_idname = "earthworks.pick"
    bl_label = "Select Edit"
    bl_options = {"UNDO", "INTERNAL"}

    toggle: props.flag("Toggle", "Add it to the selection, or take it out", options=props.HIDDEN)

    @classmethod
    def poll(cls, context: Context) -> bool:
        in_view = context.region_data and context.mode == "OBJECT"
        return bool(in_view and selection.find_roots(context))

    def invoke(self, context: Context, event: Event) -> set[str]:
        keys = context.window_manager.keyconfigs.active.preferences
        if event.type != f"{getattr(keys, 'select_mouse', 'LEFT')}MOUSE" or warming.is_busy():
            return {"PASS_THROUGH"}
        if not (curves := scenery.find_curves_under(context, read_sight(context.region, event))):
            return {"PASS_THROUGH"}
        objects, state.current().chosen = context.view_layer.objects, None
        before = [obj for obj in objects.selected if scenery.interpret_click(obj, curves) == obj]
        active = objects.active
        # Blender knows best what is in front: a house on a pad is still a house.
        pixel = event.mouse_region_x, event.mouse_region_y
        bpy.ops.view3d.select(location=pixel, deselect_all=True)
        clicked = scenery.interpret_click(next(iter(objects.selected), None), curves)
        scenery.select_clicked(context, clicked, before if self.toggle else [], active)
        return {"FINISHED"}


class DragPoint(EditOperator):
    """Drag a dot to move it, or the line to add one. Right click: menu. Ctrl click: remove"""

    bl_idname = "earthworks.drag_point"
    bl_label = "Drag Point"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    spline: IntProperty(options={"HIDDEN"})
    #: A point's index, and the share of the way to the next point at which the line was taken.
    index: IntProperty(options={"HIDDEN"})
    part: FloatProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        raise EarthworksError("This is dragged by a gizmo. In a script, set the curve's points")

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._curve, self._pressed_at = context.active_object, read_mouse(context.region, event)
        self._drag: dots.Drag | None = None
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        try:
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                return self._release(context, event)
            if event.type in ("MOUSEMOVE", "LEFT_CTRL", "RIGHT_CTRL"):
                self._move(context, event)
        except EarthworksError as error:
            self.cancel(context)
            return self.refuse(error)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        if self._drag:
            self._drag.cancel()
        self._clear_hints(context)

    def _move(self, context: Context, event: Event) -> None:
        if self._drag is None:
            moved = (read_mouse(context.region, event) - self._pressed_at).length
            if moved <= context.preferences.inputs.drag_threshold_mouse:
                return
            self._drag = dots.Drag(self._curve, self.spline, self.index + self.part)
            choosing.choose(self._curve, self.spline, self._drag.index)
            context.workspace.status_text_set(
                "Release: Finish  |  Ctrl: No Snapping  |  Esc: Cancel"
            )
        sight = read_sight(context.region, event)
        state.current().snap = self._drag.move_to(sight, snapped=not event.ctrl)

    def _release(self, context: Context, event: Event) -> set[str]:
        self._clear_hints(context)
        if self._drag:
            self._drag.finish()
        elif event.ctrl and not self.part:
            dots.remove_point(self._curve, self.spline, self.index)
        else:
            state.current().chosen = state.current().chosen if event.shift else None
            if not self.part:
                choosing.choose(self._curve, self.spline, self.index, extend=event.shift)
            context.area.tag_redraw()
            return {"CANCELLED"}
        return {"FINISHED"}

    def _clear_hints(self, context: Context) -> None:
        state.current().snap = None
        context.workspace.status_text_set(None)


class SlideOperator(EditOperator):
    """The drag of an arrow. A subclass overrides `begin`, `apply` and `put_back`."""

    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    origin: props.vector("Origin", "A point on the line of the drag")
    direction: props.vector("Direction", "The direction of the drag")
    gain: props.number("Gain", "The change for each unit that is dragged", default=1.0)

    def begin(self, context: Context) -> None:
        """Remember what is about to change."""
        raise NotImplementedError

    def apply(self, context: Context, change: float) -> str:
        """Make a change from the value at the beginning. Return what the header is to say."""
        raise NotImplementedError

    def put_back(self, context: Context) -> None:
        self.apply(context, 0.0)

    def run(self, context: Context) -> None:
        raise EarthworksError(
            "This is dragged by a gizmo. In a script, set the edit's option, or call set_dot"
        )

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:
            self.begin(context)
        except EarthworksError as error:
            return self.refuse(error)
        #: The change so far, and how far along the line of the drag the pointer last was.
        self._change = self._along = 0.0
        self._along = self._measure_along(context, event)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.put_back(context)
            context.area.header_text_set(None)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            context.area.header_text_set(None)
            return {"FINISHED"}
        # A gizmo that is held still goes on reporting moves, which would keep a draft up.
        along = self._measure_along(context, event) if event.type == "MOUSEMOVE" else self._along
        if along != self._along:
            self._change += (along - self._along) * self.gain * (0.1 if event.shift else 1.0)
            self._along = along
            context.area.header_text_set(self.apply(context, self._change))
        return {"RUNNING_MODAL"}

    def _measure_along(self, context: Context, event: Event) -> float:
        """How far from `origin` the line of the drag comes nearest to the pointer's ray."""
        eye, ray = _cast_ray(context.region, read_mouse(context.region, event))
        origin, direction = Vector(self.origin), Vector(self.direction)
        scale = (eye - origin).length  # short lines far away would be lost in float32
        nearest = geometry.intersect_line_line(
            origin, origin + direction * scale, eye, eye + ray * scale
        )
        return (nearest[0] - origin).dot(direction) if nearest else self._along


def describe_length(context: Context, length: float) -> str:
    units = context.scene.unit_settings
    return str(
        bpy.utils.units.to_string(units.system, "LENGTH", length * units.scale_length, precision=5)
    )


#: What an arrow can drag, and its label: one of the edit's options, or the curve's own location.
_SLID = {name: CURVE_OPTIONS[name].label for name in ("blend_width", "height", "offset", "width")}
_SLID["location"] = "Height"


class Slide(SlideOperator):
    """Drag to change it. Hold Shift to go slowly"""

    bl_idname = "earthworks.slide"
    bl_label = "Adjust Edit"

    option: props.choice("Option", "What the drag changes", [(*it, "") for it in _SLID.items()])

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"Drag to change the {_SLID[properties.option].lower()}. Hold Shift to go slowly"

    def begin(self, context: Context) -> None:
        self._curve = self.curve(context)
        self._location_before = self._curve.location.copy()
        self._value_before = getattr(edit_settings(self._curve), self.option, 0.0)

    def apply(self, context: Context, change: float) -> str:
        if self.option == "location":
            self._curve.location = self._location_before
            placement.move_up(self._curve, change)
            return f"Raise: {describe_length(context, change)}"
        setattr(edit_settings(self._curve), self.option, self._value_before + change)
        value = getattr(edit_settings(self._curve), self.option)
        return f"{_SLID[self.option]}: {describe_length(context, value)}"


CLASSES = (Pick, DragPoint, Slide)


def register() -> None:
    """Bind `Pick` to the clicks that select, and a dot's menu to the right button."""
    for name, space, button, value in () if bpy.app.background else _CLICKS:
        keymap = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name, space_type=space)
        for shift in False, True:
            item = keymap.keymap_items.new(Pick.bl_idname, button, value, shift=shift)
            item.properties.toggle = shift
            _keymap_items.append((keymap, item))
        if button == "RIGHTMOUSE":
            menu = keymap.keymap_items.new("earthworks.dot_menu", button, value, head=True)
            _keymap_items.append((keymap, menu))


def unregister() -> None:
    while _keymap_items:
        keymap, item = _keymap_items.pop()
        keymap.keymap_items.remove(item)
