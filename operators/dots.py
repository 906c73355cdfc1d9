"""Operators on the active corridor's dots. Dots are counted from 0 along each spline."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Event, Operator

from ..core.errors import EarthworksError
from ..scene.actions import selection
from ..scene.actions.edits import stretches
from ..scene.actions.viewport import choosing, dots
from ..scene.curves.copies import SplineCopy
from ..scene.data.members import edit_root
from ..scene.update import state
from . import props
from .base import EditOperator
from .pointer import SlideOperator, describe_length, read_mouse

MENU = "EARTHWORKS_MT_dot"
STRUCTURE_ITEMS = [
    ("BRIDGE", "Make Bridge", "Carry this stretch on a bridge, over any road that it crosses"),
    ("TUNNEL", "Make Tunnel", "Take this stretch through a tunnel, under any road that it crosses"),
    ("GROUND", "Keep on Ground", "Build this stretch of cut and fill, however deep"),
    ("AUTO", "Automatic", "Let the depth of cut and fill choose between ground, bridge and tunnel"),
]


class _DotOperator(EditOperator):
    spline: props.count("Spline", "Which of the curve's splines", options=props.HIDDEN)
    index: props.count("Dot", "Which of the spline's dots, from 0")

    def find_dot(self, context: Context, index: int) -> stretches.Dot:
        return stretches.Dot(self.curve(context), self.spline, index)


class SetDot(_DotOperator):
    """Hold the road at a height at this dot, or change its width or bank there"""

    bl_idname = "earthworks.set_dot"
    bl_label = "Set Dot"

    height: props.length("Height", "The height in the world at which to hold the road", precision=5)
    width: props.length("Width", "The road's width at the dot", min=0.0)
    bank: props.number(
        "Bank",
        "How far the left side is raised, in degrees",
        min=-stretches.STEEPEST_BANK,
        max=stretches.STEEPEST_BANK,
    )
    #: The height that the dialog opened with. A free dot stays free if that is left alone.
    shown_height: props.length("Shown Height", "", options=props.HIDDEN)

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:
            dot = self.find_dot(context, self.index)
        except EarthworksError as error:
            return self.refuse(error)
        self.fill_in({"height": dot.height, "width": dot.width, "bank": dot.bank})
        self.shown_height = self.height
        return set(context.window_manager.invoke_props_dialog(self))

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.draw_properties("height", "width", "bank")

    def run(self, context: Context) -> None:
        dot = self.find_dot(context, self.index)
        given = [name for name in ("height", "width", "bank") if self.is_given(name)]
        if self.is_given("shown_height") and self.height == self.shown_height:
            given = [name for name in given if name != "height"]
        dot.change({name: getattr(self, name) for name in given})


class SlideDot(SlideOperator):
    """Drag to change it. Hold Shift to go slowly"""

    bl_idname = "earthworks.slide_dot"
    bl_label = "Adjust Dot"

    option: props.choice(
        "Option",
        "What the drag changes",
        [(name, name.title(), "") for name in ("height", "width", "bank")],
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return f"Drag to change the {properties.option} at this dot. Hold Shift to go slowly"

    def begin(self, context: Context) -> None:
        if (dot := choosing.find_chosen(self.curve(context))) is None:
            raise EarthworksError("No dot is chosen. Click one")
        self._dot, self._value_before = dot, getattr(dot, self.option)
        self._before = SplineCopy.of(dot.spline)

    def apply(self, context: Context, change: float) -> str:
        self._dot.change({self.option: self._value_before + change})
        if self.option == "bank":
            return f"Bank: {self._dot.bank:.1f}° ({math.tan(math.radians(self._dot.bank)):.1%})"
        value = self._dot.width if self.option == "width" else self._value_before + change
        return f"{self.option.title()}: {describe_length(context, value)}"

    def put_back(self, context: Context) -> None:
        self._before.replace_in(self._dot.curve.data, self._dot.number)


class LetGo(_DotOperator):
    """Stop holding the road at this dot's height"""

    bl_idname = "earthworks.let_go"
    bl_label = "Let Go"

    last: props.count("To Dot", "The last dot to let go, or -1 for only one", default=-1, min=-1)

    def run(self, context: Context) -> None:
        last = self.index if self.last < 0 else self.last
        stretches.let_go(self.find_dot(context, self.index), self.find_dot(context, last))


class SetStructure(_DotOperator):
    """Choose what carries the road between two dots"""

    bl_idname = "earthworks.set_structure"
    bl_label = "Set Structure"

    last: props.count("To Dot", "Where the stretch ends, or -1 for the next", default=-1, min=-1)
    kind: props.choice("Structure", "What carries the road", STRUCTURE_ITEMS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return next(item[2] for item in STRUCTURE_ITEMS if item[0] == properties.kind)

    def run(self, context: Context) -> None:
        first = self.find_dot(context, self.index)
        last = self.find_dot(context, first.neighbour if self.last < 0 else self.last)
        stretches.force(first, last, None if self.kind == "AUTO" else self.kind.lower())
        state.current().chosen = None


class SplitEdit(_DotOperator):
    """Cut the road in two at this dot, so that each part can have its own options"""

    bl_idname = "earthworks.split_edit"
    bl_label = "Split"

    def run(self, context: Context) -> None:
        rest = stretches.split(self.find_dot(context, self.index))
        state.current().chosen = None
        selection.select_only(context, [rest])


class OpenDotMenu(Operator):
    """Show the menu of the dot, or of the stretch, that is under the pointer"""

    bl_idname = "earthworks.dot_menu"
    bl_label = "Dot Menu"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.active_object
        is_edit = obj and obj.select_get() and edit_root(obj)
        return bool(is_edit and context.region_data and context.mode == "OBJECT")

    def invoke(self, context: Context, event: Event) -> set[str]:
        shown = dots.find_dots(context.active_object, context)
        pixel = np.array(read_mouse(context.region, event))
        scale = context.preferences.system.ui_scale
        grip = shown and shown.find_grip(pixel, scale)
        if not (grip and choosing.choose_for_menu(context.active_object, grip)):
            return {"PASS_THROUGH"}
        context.region.tag_redraw()
        bpy.ops.wm.call_menu(name=MENU)
        return {"FINISHED"}


CLASSES = (SetDot, SlideDot, LetGo, SetStructure, SplitEdit, OpenDotMenu)
