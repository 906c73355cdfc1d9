"""Operators that hand an edit's options on: Copy to Selected, and saved presets."""

from bpy.props import StringProperty
from bpy.types import Context

from ..core.errors import EarthworksError
from ..scene.actions import reusing, selection
from .base import BaseOperator, EditOperator


class CopyToSelected(EditOperator):
    """Give the other selected edits the active one's options. They keep their height and seed"""

    bl_idname = "earthworks.copy_to_selected"
    bl_label = "Copy to Selected"
    modes = ()

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not selection.other_curves(context):
            raise EarthworksError("Select the edits to change, and last the one to copy from")

    def run(self, context: Context) -> list[str]:
        source, curves = self.curve(context), selection.other_curves(context)
        reusing.copy_options(source, curves)
        return [f"Copied '{source.name}' to {len(curves)} edit{'s' * (len(curves) > 1)}"]


class _Named:
    bl_options = {"INTERNAL"}
    modes: tuple[str, ...] = ()

    name: StringProperty(name="Name", description="The saved preset's name", options={"SKIP_SAVE"})


class SavePreset(_Named, EditOperator):
    """Save the active edit's options under this name, for use in any file"""

    bl_idname = "earthworks.save_preset"
    bl_label = "Save Preset"

    def run(self, context: Context) -> None:
        reusing.save_preset(self.root(context), self.curve(context), self.name)


class LoadPreset(_Named, EditOperator):
    """Replace the active edit's options with those that you saved"""

    bl_idname = "earthworks.load_preset"
    bl_label = "Load Preset"
    bl_options = {"INTERNAL", "UNDO"}

    def run(self, context: Context) -> None:
        reusing.load_preset(self.root(context), self.curve(context), self.name)


class RemovePreset(_Named, BaseOperator):
    """Delete this saved preset. The edits that were given it stay as they are"""

    bl_idname = "earthworks.remove_preset"
    bl_label = "Remove Preset"

    def run(self, context: Context) -> None:
        reusing.remove_preset(self.name)


CLASSES = (CopyToSelected, SavePreset, LoadPreset, RemovePreset)
