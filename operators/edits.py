"""Operators on the active edit: its place in the stack, its options, and its curve."""

from bpy.types import Context

from ..core.edits.bank_shapes import READY
from ..core.errors import EarthworksError
from ..scene.actions import selection, stack
from ..scene.actions.edits import options, presets
from ..scene.curves import outlines, points
from ..scene.data.members import curves_of, edit_root
from ..scene.handles import TerrainEdit
from . import props
from .base import BaseOperator, EditOperator


class RemoveEdit(EditOperator):
    """Take the active edit off the stack, and give the ground back. A curve of your own stays"""

    bl_idname = "earthworks.remove_edit"
    bl_label = "Remove Edit"

    def run(self, context: Context) -> None:
        stack.remove(self.root(context), [self.curve(context)])


class MoveEdit(EditOperator):
    """Move the active edit in the stack. Later edits lie on top"""

    bl_idname = "earthworks.move_edit"
    bl_label = "Move Edit"
    needs_object_mode = False

    direction: props.choice(
        "Direction",
        "Which way to move it in the list",
        [("UP", "Up", "Apply it earlier"), ("DOWN", "Down", "Apply it later")],
        options=props.REMEMBERED,
    )

    def run(self, context: Context) -> None:
        root, curve = self.root(context), self.curve(context)
        index = curves_of(root).index(curve) + (1 if self.direction == "DOWN" else -1)
        stack.move(root, curve, max(index, 0))


class DuplicateEdit(EditOperator):
    """Make a second edit like the active one"""

    bl_idname = "earthworks.duplicate_edit"
    bl_label = "Duplicate Edit"

    def run(self, context: Context) -> None:
        selection.select_only(context, [stack.duplicate(self.root(context), self.curve(context))])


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
    needs_object_mode = False

    preset: props.choice(
        "Preset", "The options to set", props.PRESET_ITEMS, options=props.REMEMBERED
    )
    natural: props.natural()

    def run(self, context: Context) -> None:
        preset = props.read_preset(self.preset)
        presets.apply_preset(self.root(context), self.curve(context), preset, natural=self.natural)


class CopyToSelected(EditOperator):
    """Give the other selected edits the active one's options. They keep their height and seed"""

    bl_idname = "earthworks.copy_to_selected"
    bl_label = "Copy to Selected"
    needs_object_mode = False

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not selection.find_other_curves(context):
            raise EarthworksError("Select the edits to change, and last the one to copy from")

    def run(self, context: Context) -> list[str]:
        source, curves = self.curve(context), selection.find_other_curves(context)
        presets.copy_options(source, curves)
        return [f"Copied '{source.name}' to {len(curves)} edit{'s' * (len(curves) > 1)}"]


class _SavedPresetOperator(BaseOperator):
    bl_options = {"INTERNAL"}
    needs_object_mode = False

    name: props.text("Name", "The saved preset's name")


class SavePreset(_SavedPresetOperator, EditOperator):
    """Save the active edit's options under this name, for use in any file"""

    bl_idname = "earthworks.save_preset"
    bl_label = "Save Preset"

    def run(self, context: Context) -> None:
        presets.save_preset(self.root(context), self.curve(context), self.name)


class LoadPreset(_SavedPresetOperator, EditOperator):
    """Replace the active edit's options with those that you saved"""

    bl_idname = "earthworks.load_preset"
    bl_label = "Load Preset"
    bl_options = {"INTERNAL", "UNDO"}

    def run(self, context: Context) -> None:
        presets.load_preset(self.root(context), self.curve(context), self.name)


class RemovePreset(_SavedPresetOperator):
    """Delete this saved preset. The edits that were given it stay as they are"""

    bl_idname = "earthworks.remove_preset"
    bl_label = "Remove Preset"

    def run(self, context: Context) -> None:
        presets.remove_preset(self.name)


class SetBankShape(EditOperator):
    """Give the active edit's bank a ready shape, which you can then draw on"""

    bl_idname = "earthworks.set_bank_shape"
    bl_label = "Set Bank Shape"
    needs_object_mode = False

    shape: props.choice(
        "Shape",
        "The bank's profile, from the footprint out to the ground",
        [
            ("NONE", "None", "No drawn shape"),
            ("DRAWN", "Drawn", "A straight line, to draw your own from"),
            *((name.upper(), name.title(), f"The ready shape '{name}'") for name in READY),
        ],
        options=props.REMEMBERED,
    )

    def run(self, context: Context) -> None:
        shape = {"NONE": "", "DRAWN": "0,0 0.5,0.5 1,1"}.get(self.shape, self.shape)
        options.change_options(self.curve(context), {"bank_shape": shape})


class SetRoadType(EditOperator):
    """Give the active road this type. It takes the type's width, unless you have changed that"""

    bl_idname = "earthworks.set_road_type"
    bl_label = "Set Road Type"
    bl_options = {"UNDO"}
    needs_object_mode = False

    road_type: props.text("Type", "A type's name, one of your own as JSON, or nothing for plain")

    def run(self, context: Context) -> None:
        options.change_options(self.curve(context), {"road_type": self.road_type})


class RefineCurve(EditOperator):
    """Raise the resolution of the active edit's curve until its banks show no facets"""

    bl_idname = "earthworks.refine_curve"
    bl_label = "Refine Curve"
    needs_object_mode = False

    def run(self, context: Context) -> None:
        options.refine_curve(self.root(context), self.curve(context))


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

    left_out: props.flag(
        "Leave Out",
        "Turn this off to grade the stretch again",
        default=True,
        options=props.REMEMBERED,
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
        points.mark_left_out(context.edit_object, left_out=self.left_out)


CLASSES = (
    RemoveEdit, MoveEdit, DuplicateEdit, ShowCurve, ApplyPreset, CopyToSelected, SavePreset,
    LoadPreset, RemovePreset, SetBankShape, SetRoadType, RefineCurve, CentreLine, LeaveOut,
)  # fmt: skip
