"""Operators on the active edit."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import Context, Event, OperatorProperties
from bpy_extras import view3d_utils
from mathutils import Vector, geometry

from ..core.edits.bank_shapes import READY
from ..core.errors import EarthworksError
from ..scene.actions import furnishing, placing, selection, stacking
from ..scene.curves import build, outlines
from ..scene.data.members import curves_of, edit_root
from ..scene.data.settings import CURVE_OPTIONS
from ..scene.handles import TerrainEdit
from .base import PLAIN, PRESET_ITEMS, BaseOperator, EditOperator, natural_property, preset_of


class RemoveEdit(EditOperator):
    """Take the active edit off the stack, and give the ground back. A curve of your own stays"""

    bl_idname = "earthworks.remove_edit"
    bl_label = "Remove Edit"

    def run(self, context: Context) -> None:
        stacking.remove(self.root(context), [self.curve(context)])


class MoveEdit(EditOperator):
    """Move the active edit in the stack. Later edits lie on top"""

    bl_idname = "earthworks.move_edit"
    bl_label = "Move Edit"
    modes = ()

    direction: EnumProperty(
        name="Direction",
        description="Which way to move it in the list",
        items=[("UP", "Up", "Apply it earlier"), ("DOWN", "Down", "Apply it later")],
    )

    def run(self, context: Context) -> None:
        root, curve = self.root(context), self.curve(context)
        index = curves_of(root).index(curve) + (1 if self.direction == "DOWN" else -1)
        stacking.move(root, curve, max(index, 0))


class DuplicateEdit(EditOperator):
    """Make a second edit like the active one"""

    bl_idname = "earthworks.duplicate_edit"
    bl_label = "Duplicate Edit"

    def run(self, context: Context) -> None:
        copy = stacking.duplicate(self.root(context), self.curve(context))
        selection.select_only(context, [copy])


class ShowCurve(EditOperator):
    """Select the active edit's curve, bringing it out of an excluded collection by itself"""

    bl_idname = "earthworks.show_curve"
    bl_label = "Show Curve"

    def run(self, context: Context) -> None:
        selection.bring_out(context, self.curve(context))


class ApplyPreset(EditOperator):
    """Replace the active edit's options with a preset's, sized to suit its curve"""

    bl_idname = "earthworks.apply_preset"
    bl_label = "Apply Preset"
    modes = ()

    preset: EnumProperty(
        name="Preset", description="The options to set", items=[PLAIN, *PRESET_ITEMS]
    )
    natural: natural_property()

    def run(self, context: Context) -> None:
        root, curve = self.root(context), self.curve(context)
        stacking.apply_preset(root, curve, preset_of(self.preset), natural=self.natural)
        furnishing.provide_surfaces(root, [curve])


class SetBankShape(EditOperator):
    """Give the active edit's bank a ready shape, which you can then draw on"""

    bl_idname = "earthworks.set_bank_shape"
    bl_label = "Set Bank Shape"
    modes = ()

    shape: EnumProperty(
        name="Shape",
        description="The bank's profile, from the footprint out to the ground",
        items=[
            ("NONE", "None", "No drawn shape"),
            ("DRAWN", "Drawn", "A straight line, to draw your own from"),
            *((name.upper(), name.title(), f"The ready shape '{name}'") for name in READY),
        ],
    )

    def run(self, context: Context) -> None:
        shape = {"NONE": "", "DRAWN": "0,0 0.5,0.5 1,1"}.get(self.shape, self.shape)
        stacking.change(self.curve(context), {"bank_shape": shape})


class RefineCurve(EditOperator):
    """Raise the resolution of the active edit's curve until its banks show no facets"""

    bl_idname = "earthworks.refine_curve"
    bl_label = "Refine Curve"
    modes = ()

    def run(self, context: Context) -> None:
        stacking.refine(self.root(context), self.curve(context))


class CentreLine(EditOperator):
    """Make a curve of the active edit's line at its finished heights, to build a road mesh on"""

    bl_idname = "earthworks.centre_line"
    bl_label = "Make Centre Line"

    def run(self, context: Context) -> None:
        selection.select_only(context, [TerrainEdit(self.curve(context)).centre_line()])


class LeaveOut(BaseOperator):
    """Leave the ground alone between the selected points of a corridor, for a bridge or tunnel"""

    bl_idname = "earthworks.leave_out"
    bl_label = "Leave Out Stretch"
    modes = ()

    left_out: BoolProperty(
        name="Leave Out", description="Turn this off to grade the stretch again", default=True
    )

    @classmethod
    def require(cls, context: Context) -> None:
        if not (context.edit_object and edit_root(context.edit_object)):
            raise EarthworksError("Select points of an edit's curve in Edit Mode")
        if not outlines.has_splines(context.edit_object):
            raise EarthworksError(
                "Only a curve's own points can be left out. Delete the edges of that stretch"
            )

    def run(self, context: Context) -> None:
        build.mark_left_out(context.edit_object, left_out=self.left_out)


class Slide(EditOperator):
    """Drag to change it. Hold Shift to go slowly"""

    bl_idname = "earthworks.slide"
    bl_label = "Adjust Edit"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    option: EnumProperty(
        name="Option",
        description="What the drag changes",
        items=[
            *(
                (name, CURVE_OPTIONS[name].label, "")
                for name in ("blend_width", "height", "offset", "width")
            ),
            ("location", "Height", ""),
        ],
    )
    origin: FloatVectorProperty(description="A point on the line of the drag")
    direction: FloatVectorProperty(description="The direction of the drag")
    gain: FloatProperty(description="The change for each unit that is dragged", default=1.0)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        label = properties.bl_rna.properties["option"].enum_items[properties.option].name
        return f"Drag to change the {label.lower()}. Hold Shift to go slowly"

    def _along(self, context: Context, event: Event) -> float:
        view = context.region, context.region_data, (event.mouse_region_x, event.mouse_region_y)
        eye = view3d_utils.region_2d_to_origin_3d(*view)
        sight = view3d_utils.region_2d_to_vector_3d(*view) * (eye - Vector(self.origin)).length
        origin, direction = Vector(self.origin), Vector(self.direction)
        nearest = geometry.intersect_line_line(
            origin, origin + direction * sight.length, eye, eye + sight
        )
        return float((nearest[0] - origin).dot(direction)) if nearest else self._last

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._curve, self._last, self._moved = self.curve(context), 0.0, 0.0
        self._location = self._curve.location.copy()
        self._start = getattr(self._curve.earthworks, self.option, 0.0)
        self._last = self._along(context, event)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        cancelled = event.type in ("ESC", "RIGHTMOUSE")
        along = self._along(context, event) if event.type == "MOUSEMOVE" else self._last
        # A gizmo that is held still goes on reporting moves, which would keep a draft up.
        if cancelled or along != self._last:
            self._moved += (along - self._last) * self.gain * (0.1 if event.shift else 1.0)
            self._last = along
            self._set(0.0 if cancelled else self._moved)
            units = context.scene.unit_settings
            value = getattr(self._curve.earthworks, self.option, self._moved) * units.scale_length
            label = CURVE_OPTIONS[self.option].label if self.option in CURVE_OPTIONS else "Raise"
            length = bpy.utils.units.to_string(units.system, "LENGTH", value)
            context.area.header_text_set(f"{label}: {length}")
        if cancelled or (event.type == "LEFTMOUSE" and event.value == "RELEASE"):
            context.area.header_text_set(None)
            return {"CANCELLED" if cancelled else "FINISHED"}
        return {"RUNNING_MODAL"}

    def _set(self, moved: float) -> None:
        if self.option == "location":
            self._curve.location = self._location
            placing.move_up(self._curve, moved)
        else:
            setattr(self._curve.earthworks, self.option, self._start + moved)

    def run(self, context: Context) -> None:
        raise EarthworksError("This is dragged by a gizmo. In a script, set the edit's option")


CLASSES = (
    RemoveEdit,
    MoveEdit,
    DuplicateEdit,
    ShowCurve,
    ApplyPreset,
    SetBankShape,
    RefineCurve,
    CentreLine,
    LeaveOut,
    Slide,
)
