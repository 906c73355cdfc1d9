"""The active edit's options and quantities."""

from typing import Any, get_args

from bpy.types import Context, Object, UILayout

from ..core.edits.bank_shapes import READY
from ..core.edits.options import Part, in_effect, options_of
from ..core.edits.shapes import Area, Corridor
from ..scene.actions import selection
from ..scene.curves import outlines
from ..scene.data import shape_widget
from ..scene.data.settings import CURVE_OPTIONS, read_options, switch_of
from ..scene.update import quantities
from .widgets import Sidebar, figure, known, measure, paragraph


class _OfEdit(Sidebar):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return selection.curve(context) is not None


class EditPanel(_OfEdit):
    bl_idname = "EARTHWORKS_PT_edit"
    bl_label = "Edit"

    def draw_header_preset(self, context: Context) -> None:
        self.layout.emboss = "NONE"
        self.layout.operator_menu_enum("earthworks.apply_preset", "preset", text="", icon="PRESET")

    def draw(self, context: Context) -> None:
        layout, curve = self.layout, selection.curve(context)
        terrain = known(selection.root(context))
        if curve is None or terrain is None:
            return
        if selection.is_excluded(context, curve):
            layout.operator("earthworks.show_curve", icon="RESTRICT_SELECT_OFF")
        if error := terrain.outcome.error_of(curve):
            paragraph(layout, context, error, "ERROR")
        for note in quantities.notes(terrain, curve):
            paragraph(layout, context, note)
        found = quantities.last_known(terrain, curve)
        if found and found.ribbed:
            layout.operator("earthworks.refine_curve", icon="SPHERECURVE")

        options = read_options(curve)
        kinds = {type(each.edit) for each in terrain.outcome.of(curve)} or {Area, Corridor}
        own = {name: options[name] for kind in kinds for name in options_of(kind)}
        for part in get_args(Part):
            header, body = layout.panel(f"earthworks_{part}", default_closed=part == "Mode")
            header.label(text=part)
            if body:
                _draw_part(body, curve, part, own)
        if context.edit_object == curve and Corridor in kinds and outlines.has_splines(curve):
            row = layout.row(align=True)
            row.operator("earthworks.leave_out", text="Leave Out").left_out = True
            row.operator("earthworks.leave_out", text="Put Back").left_out = False


def _draw_part(layout: UILayout, curve: Object, part: str, options: dict[str, Any]) -> None:
    layout.use_property_split = True
    column = layout.column()
    for name, option in CURVE_OPTIONS.items():
        if option.part != part or not (
            name in ("footprint", "evaluated") or in_effect(name, options)
        ):
            continue
        if option.kind == "shape":
            _draw_shape(column, curve, option.label)
            continue
        if not option.optional:
            column.prop(curve.earthworks, name)
            continue
        outer = column.row(heading=option.label, align=True)
        outer.use_property_decorate = False
        outer.prop(curve.earthworks, switch_of(name), text="")
        row = outer.row(align=True)
        row.active = options[name] is not None
        row.prop(curve.earthworks, name, text="")
        outer.prop_decorator(curve.earthworks, name)


def _draw_shape(layout: UILayout, curve: Object, label: str) -> None:
    text = curve.earthworks.bank_shape
    name = text.title() if text in READY else "Drawn" if text else "None"
    row = layout.split(factor=0.4)
    left = row.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    row.operator_menu_enum("earthworks.set_bank_shape", "shape", text=name)
    if node := shape_widget.node_of(curve):
        box = layout.column()
        box.use_property_split = False
        box.template_curve_mapping(node, "mapping")
        layout.separator()


class QuantitiesPanel(_OfEdit):
    bl_idname = "EARTHWORKS_PT_quantities"
    bl_label = "Cut and Fill"

    def draw(self, context: Context) -> None:
        layout, root, curve = self.layout, selection.root(context), selection.curve(context)
        terrain = known(root)
        if root is None or curve is None or terrain is None:
            return
        if found := quantities.last_known(terrain, curve):
            column, moved = layout.column(align=True), found.volumes
            column.active = quantities.known(terrain, curve) is not None
            for label, volume in (
                ("Cut", moved.cut),
                ("Fill", moved.fill),
                ("Net Fill", moved.net),
            ):
                figure(column, label, measure(context, volume, 3))
            figure(column, "Area", measure(context, moved.area, 2))
            if found.steepest_grade is not None:
                figure(column, "Steepest", f"{found.steepest_grade:.1%}")
        row = layout.row()
        row.prop(root.earthworks_terrain, "show_cut_fill", text="Colour")
        row.operator("earthworks.export_report", text="Report", icon="EXPORT")


CLASSES = (EditPanel, QuantitiesPanel)
