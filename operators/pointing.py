"""What the pointer does in Object Mode: pick an edit on the ground, and drag its points."""

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, IntProperty
from bpy.types import Context, Event, KeyMap, KeyMapItem, Operator, Region
from bpy_extras import view3d_utils
from mathutils import Vector

from ..core.errors import EarthworksError
from ..scene.actions import picking, pointing, selection
from ..scene.actions.snapping import Sight
from ..scene.update import state, warming
from .base import EditOperator

#: How near the pointer must come to snap, or to end a drawn shape, in pixels.
NEAR = 12
_DRAGGING = "Release: Finish  |  Ctrl: No Snapping  |  Esc: Cancel"


def sight_of(region: Region, mouse: Vector) -> Sight:
    (origin, direction), beside = (
        np.array(
            [
                view3d_utils.region_2d_to_origin_3d(region, region.data, at),
                view3d_utils.region_2d_to_vector_3d(region, region.data, at),
            ]
        )
        for at in (mouse, mouse + Vector((NEAR * bpy.context.preferences.system.ui_scale, 0)))
    )
    near, widening = np.linalg.norm(beside - (origin, direction), axis=1).tolist()
    return Sight(origin, direction, near, widening)


def mouse_of(event: Event) -> Vector:
    return Vector((event.mouse_region_x, event.mouse_region_y))


def _select_button(context: Context) -> str:
    keys = context.window_manager.keyconfigs.active
    return f"{getattr(keys.preferences, 'select_mouse', 'LEFT')}MOUSE"


class Pick(Operator):
    """Select the edit that shapes the ground under the pointer"""

    bl_idname = "earthworks.pick"
    bl_label = "Select Edit"
    bl_options = {"UNDO", "INTERNAL"}

    toggle: BoolProperty(
        description="Add it to the selection, or take it out", options={"HIDDEN", "SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.region_data and context.mode == "OBJECT" and selection.roots(context))

    def invoke(self, context: Context, event: Event) -> set[str]:
        if event.type != _select_button(context) or warming.is_busy():
            return {"PASS_THROUGH"}
        objects, mouse = context.view_layer.objects, mouse_of(event)
        sight = sight_of(context.region, mouse)
        if not (edits := picking.edits_under(context, sight)):
            return {"PASS_THROUGH"}
        before = [each for each in objects.selected if picking.meant(each, edits) == each]
        active = objects.active
        # Blender knows best what is in front: a house on a pad is still a house.
        bpy.ops.view3d.select(location=[int(each) for each in mouse], deselect_all=True)
        clicked = picking.meant(next(iter(objects.selected), None), edits)
        picking.select(context, clicked, before if self.toggle else [], active)
        return {"FINISHED"}


class DragPoint(EditOperator):
    """Drag a point to move it, or the line to add one. Ctrl click a point to remove it"""

    bl_idname = "earthworks.drag_point"
    bl_label = "Drag Point"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    spline: IntProperty(options={"HIDDEN"})
    #: A point's index, and how far from there to the next the line was taken.
    index: IntProperty(options={"HIDDEN"})
    part: FloatProperty(options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._curve, self._pressed = context.active_object, mouse_of(event)
        self._drag: pointing.Drag | None = None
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

    def _move(self, context: Context, event: Event) -> None:
        region, mouse = context.region, mouse_of(event)
        if self._drag is None:
            if (mouse - self._pressed).length <= context.preferences.inputs.drag_threshold_mouse:
                return
            self._drag = pointing.Drag(self._curve, self.spline, self.index + self.part)
            context.workspace.status_text_set(_DRAGGING)
        sight = sight_of(region, mouse)
        state.current().snap = self._drag.to(sight, snapped=not event.ctrl)

    def _release(self, context: Context, event: Event) -> set[str]:
        self._put_away(context)
        if self._drag:
            self._drag.finish()
        elif event.ctrl and not self.part:
            pointing.remove_point(self._curve, self.spline, self.index)
        else:
            return {"CANCELLED"}
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        if self._drag:
            self._drag.cancel()
        self._put_away(context)

    def _put_away(self, context: Context) -> None:
        state.current().snap = None
        context.workspace.status_text_set(None)

    def run(self, context: Context) -> None:
        raise EarthworksError("This is dragged by a gizmo. In a script, set the curve's points")


CLASSES = (Pick, DragPoint)


#: Where a click reaches `Pick`: keymap, space, button and action.
_CLICKS = (
    ("Object Mode", "EMPTY", "LEFTMOUSE", "CLICK"),
    ("Object Mode", "EMPTY", "RIGHTMOUSE", "PRESS"),
    # This tool has selected a tile at the press, and no click follows that.
    ("3D View Tool: Tweak", "VIEW_3D", "LEFTMOUSE", "RELEASE"),
)
_bound: list[tuple[KeyMap, KeyMapItem]] = []


def register() -> None:
    for name, space, button, value in () if bpy.app.background else _CLICKS:
        keymap = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name, space_type=space)
        for shift in False, True:
            item = keymap.keymap_items.new(Pick.bl_idname, button, value, shift=shift)
            item.properties.toggle = shift
            _bound.append((keymap, item))


def unregister() -> None:
    while _bound:
        keymap, item = _bound.pop()
        keymap.keymap_items.remove(item)
