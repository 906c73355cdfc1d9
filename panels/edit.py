"""The active edit's options and quantities."""

from collections.abc import Iterator

from bpy.types import Context, Panel

from ..operators.base import PLAIN, PRESET_ITEMS
from ..scene.actions import reusing, selection
from ..scene.curves import outlines
from ..scene.update import quantities
from ..scene.update.outcome import Quantities
from . import options
from .widgets import Sidebar, known, measure, paragraph

#: Cut and fill count as equal if they differ by less than this share.
_BALANCED = 1e-3


class PresetsPanel(Panel):
    bl_idname = "EARTHWORKS_PT_presets"
    bl_label = "Presets"
    bl_space_type, bl_region_type = "VIEW_3D", "HEADER"

    def draw(self, context: Context) -> None:
        layout, manager = self.layout, context.window_manager
        layout.emboss, layout.operator_context = "PULLDOWN_MENU", "INVOKE_DEFAULT"
        column = layout.column(align=True)
        for preset, label, _ in (PLAIN, *PRESET_ITEMS):
            button = column.operator("earthworks.apply_preset", text=label)
            button.preset, button.natural = preset, preset != PLAIN[0]
        column.separator(type="LINE")
        for name in reusing.saved_names():
            row = column.row(align=True)
            row.operator("earthworks.load_preset", text=name, translate=False).name = name
            row.operator("earthworks.remove_preset", text="", icon="REMOVE").name = name
        row = layout.row()
        field = row.row()
        field.emboss = "NORMAL"
        field.prop(manager, "preset_name", text="")
        row.operator("earthworks.save_preset", text="", icon="ADD").name = manager.preset_name


class _OfEdit(Sidebar):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return selection.curve(context) is not None


class EditPanel(_OfEdit):
    bl_idname = "EARTHWORKS_PT_edit"
    bl_label = "Edit"

    def draw_header_preset(self, context: Context) -> None:
        self.layout.emboss = "NONE"
        self.layout.popover(PresetsPanel.bl_idname, text="Presets", icon="PRESET")

    def draw(self, context: Context) -> None:
        layout, curve = self.layout, selection.curve(context)
        terrain = known(selection.root(context))
        if curve is None or terrain is None:
            return
        if selection.other_curves(context):
            layout.operator("earthworks.copy_to_selected", icon="COPYDOWN")
        if selection.is_excluded(context, curve):
            layout.operator("earthworks.show_curve", icon="RESTRICT_SELECT_OFF")
        if error := terrain.outcome.error_of(curve):
            paragraph(layout, context, error, "ERROR")
        for note in quantities.notes(terrain, curve):
            paragraph(layout, context, note)
        found = quantities.last_known(terrain, curve)
        if found and found.ribbed:
            layout.operator("earthworks.refine_curve", icon="SPHERECURVE")

        edits = [each.edit for each in terrain.outcome.of(curve)]
        corridor = not edits or any(edit.is_corridor for edit in edits)
        if context.edit_object == curve and corridor and outlines.has_splines(curve):
            row = layout.row(align=True)
            row.operator("earthworks.leave_out", text="Leave Out").left_out = True
            row.operator("earthworks.leave_out", text="Put Back").left_out = False
        options.draw(layout, curve, edits)


class QuantitiesPanel(_OfEdit):
    bl_idname = "EARTHWORKS_PT_quantities"
    bl_label = "Cut and Fill"

    def draw_header_preset(self, context: Context) -> None:
        self.layout.operator("earthworks.export_report", text="Report", icon="EXPORT", emboss=False)

    def draw(self, context: Context) -> None:
        layout, root, curve = self.layout, selection.root(context), selection.curve(context)
        terrain = known(root)
        if root is None or curve is None or terrain is None:
            return
        grid = layout.grid_flow(row_major=True, columns=2, align=True)
        if found := quantities.last_known(terrain, curve):
            grid.active = quantities.known(terrain, curve) is not None
            for text in _figures(context, found):
                grid.label(text=text)
        grid.prop(root.earthworks_terrain, "show_cut_fill", text="Colour")


def _figures(context: Context, found: Quantities) -> Iterator[str]:
    moved = found.volumes
    yield f"Cut {measure(context, moved.cut, 3)}"
    yield f"Fill {measure(context, moved.fill, 3)}"
    if abs(moved.net) < _BALANCED * moved.cut:
        yield "Balanced"
    else:
        yield f"Net {'cut' if moved.net < 0 else 'fill'} {measure(context, abs(moved.net), 3)}"
    yield f"Area {measure(context, moved.area, 2)}"
    if found.steepest_grade is not None:
        yield f"Steepest {found.steepest_grade:.1%}"


CLASSES = (PresetsPanel, EditPanel, QuantitiesPanel)
