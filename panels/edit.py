"""The active edit's panels: its options, the presets, and its cut and fill.

Only the options that have an effect are shown. The few that matter most for the kind of edit stay
in sight, and the rest are folded away.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import bpy
import numpy as np
from bpy.types import Context, Object, Panel, Scene, UILayout

from ..core.edits.bank_shapes import READY
from ..core.edits.combinations import in_effect
from ..core.edits.declaration import Part
from ..core.edits.options import options_of
from ..core.edits.shapes import Area, Corridor, Edit
from ..operators import props
from ..scene import idle
from ..scene.actions import selection
from ..scene.actions.edits import presets
from ..scene.curves import outlines
from ..scene.curves.edits import measure_stamp_scale
from ..scene.data import shape_widget
from ..scene.data.options import CURVE_OPTIONS
from ..scene.data.settings import edit_settings, read_options, terrain_settings
from ..scene.data.stamps import find_stamp
from ..scene.data.units import measure
from ..scene.update import quantities
from ..scene.update.outcome import Quantities
from .menus import RoadTypeMenu, label_road_type
from .sidebar import SidebarPanel, add_labelled_row, draw_paragraph

_BANK = "blend_width", "cut_angle", "fill_angle", "roughness"
#: The options that stay in sight for each kind of edit.
_MAIN = {
    "road": ("road_type", "width", "max_grade", "design_speed", "crossing"),
    "river": ("width", "depth", "meander", "edge_roughness", "blend_width", "seed"),
    "lake": ("height", "offset", "depth", "edge_roughness", "blend_width", "seed"),
    "flood": ("height", "depth"),
    "landform": ("offset", "blend_width", "roughness", "feature_size", "seed"),
    "terraces": ("terrace_height", "smoothing", "wall_height", "roughness"),
    "cliff": ("high_side", "offset", "scree", "blend_width", "roughness", "seed"),
    "stamp": ("stamp", "offset", "stamp_fade", "stamp_midlevel", "target", "height", "mode"),
    "ground": ("width", "target", "height", "offset", *_BANK),
}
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
        for preset, label, _ in props.PRESET_ITEMS:
            button = column.operator("earthworks.apply_preset", text=label)
            button.preset, button.natural = preset, preset != "PLAIN"
        column.separator(type="LINE")
        for name in presets.list_saved_presets():
            row = column.row(align=True)
            row.operator("earthworks.load_preset", text=name, translate=False).name = name
            row.operator("earthworks.remove_preset", text="", icon="REMOVE").name = name
        row = layout.row()
        field = row.row()
        field.emboss = "NORMAL"
        field.prop(manager, "preset_name", text="")
        row.operator("earthworks.save_preset", text="", icon="ADD").name = manager.preset_name


class _ActiveEditPanel(SidebarPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return selection.find_curve(context) is not None


class EditPanel(_ActiveEditPanel):
    bl_idname = "EARTHWORKS_PT_edit"
    bl_label = "Edit"

    def draw_header_preset(self, context: Context) -> None:
        self.layout.emboss = "NONE"
        self.layout.popover(PresetsPanel.bl_idname, text="Presets", icon="PRESET")

    def draw(self, context: Context) -> None:
        layout, curve = self.layout, selection.find_curve(context)
        terrain = selection.find_live_terrain(selection.find_root(context))
        if curve is None or terrain is None:
            return
        if selection.find_other_curves(context):
            layout.operator("earthworks.copy_to_selected", icon="COPYDOWN")
        if selection.is_excluded(context, curve):
            layout.operator("earthworks.show_curve", icon="RESTRICT_SELECT_OFF")
        if error := terrain.outcome.error_of(curve):
            draw_paragraph(layout, context, error, "ERROR")
        for note in quantities.notes(terrain, curve):
            draw_paragraph(layout, context, note)
        found = quantities.last_known(terrain, curve)
        if found and found.ribbed:
            layout.operator("earthworks.refine_curve", icon="SPHERECURVE")

        edits = [each.edit for each in terrain.outcome.of(curve)]
        may_be_corridor = not edits or any(edit.is_corridor for edit in edits)
        if context.edit_object == curve and may_be_corridor and outlines.has_splines(curve):
            row = layout.row(align=True)
            row.operator("earthworks.leave_out", text="Leave Out").left_out = True
            row.operator("earthworks.leave_out", text="Put Back").left_out = False
        _draw_options(layout, curve, edits)


def list_effective_options(options: Mapping[str, Any], edits: Sequence[Edit]) -> list[str]:
    """The options that make a difference to any of a curve's edits.

    A muted or broken curve has no edits, and could be of either kind.
    """
    kinds = {(type(edit), edit.closed, bool(np.any(edit.cross_falls))) for edit in edits}
    cases = [
        {name: options[name] for name in options_of(kind)} | {"closed": closed, "tilted": tilted}
        for kind, closed, tilted in kinds or [(Area, True, False), (Corridor, False, False)]
    ]
    return [name for name in CURVE_OPTIONS if any(in_effect(name, case) for case in cases)]


def list_main_options(options: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    """Those of `names` that stay in sight.

    The list depends on no slider's value, so rows do not shift while the user drags one.
    """
    kind = options["surface"]
    if options["flood"] and "flood" in names:
        kind = "flood"
    elif kind == "water":
        kind = "river" if "width" in names else "lake"
    elif options["stamp"] and "stamp" in names:
        kind = "stamp"
    elif options["terrace_height"] and "terrace_height" in names:
        kind = "terraces"
    elif options["high_side"] != "both" and "high_side" in names:
        kind = "cliff"
    elif kind == "ground" and options["bank_shape"] and not options["protect"]:
        kind = "landform"
    elif kind == "road" and "width" not in names:  # a paved area, such as a car park
        kind = "ground"
    return [name for name in _MAIN[kind] if name in names]


def _draw_options(layout: UILayout, curve: Object, edits: Sequence[Edit]) -> None:
    options = read_options(curve)
    names = ["footprint", *list_effective_options(options, edits)]
    if curve.type != "CURVES" and outlines.is_modified(curve):
        names.append("evaluated")
    main = list_main_options(options, names)
    _draw_rows(layout, curve, main)
    header, more = layout.panel("earthworks_more", default_closed=True)
    header.label(text="More Options")
    for part in get_args(Part) if more else ():
        header, body = more.panel(f"earthworks_{part}")
        header.label(text=part)
        if body:
            rest = [name for name in names if CURVE_OPTIONS[name].part == part and name not in main]
            _draw_rows(body, curve, rest)


def _draw_rows(layout: UILayout, curve: Object, names: Sequence[str]) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    column = layout.column()
    for name in names:
        option = CURVE_OPTIONS[name]
        if option.kind == "shape":
            _draw_bank_shape(column, curve, option.label)
        elif option.kind == "stamp":
            _draw_stamp(column, curve, option.label)
        elif name == "road_type":
            row = add_labelled_row(column, option.label)
            row.menu(RoadTypeMenu.bl_idname, text=label_road_type(edit_settings(curve).road_type))
        elif option.optional:
            props.draw_optional(column, edit_settings(curve), name)
        else:
            column.prop(edit_settings(curve), name)
        if name == "offset" and abs((higher := measure_stamp_scale(curve)) - 1) > 1e-3:
            height = measure(bpy.context.scene, edit_settings(curve).offset * higher)
            add_labelled_row(column, "Scaled").label(text=height)


def _draw_stamp(layout: UILayout, curve: Object, label: str) -> None:
    stored, row = edit_settings(curve), add_labelled_row(layout, label).row(align=True)
    stamp, row.use_property_split = find_stamp(stored.stamp), False
    if stored.stamp:
        row.prop(stored, "use_stamp", text="")
    text = stamp.name if stamp else "Choose"
    row.operator("earthworks.swap_stamp", text=text, icon="FILE_IMAGE", translate=not stamp)


def _draw_bank_shape(layout: UILayout, curve: Object, label: str) -> None:
    shape = edit_settings(curve).bank_shape
    name = shape.title() if shape in READY else "Drawn" if shape else "None"
    row = add_labelled_row(layout, label)
    row.operator_menu_enum("earthworks.set_bank_shape", "shape", text=name)
    if node := shape_widget.node_of(curve):
        box = layout.column()
        box.use_property_split = False
        box.template_curve_mapping(node, "mapping")
        layout.separator()
        if shape_widget.is_changed():  # this redraw is the only sign that a point has been dragged
            idle.wake()


class QuantitiesPanel(_ActiveEditPanel):
    bl_idname = "EARTHWORKS_PT_quantities"
    bl_label = "Cut and Fill"

    def draw_header_preset(self, context: Context) -> None:
        self.layout.operator("earthworks.export_report", text="Report", icon="EXPORT", emboss=False)

    def draw(self, context: Context) -> None:
        root, curve = selection.find_root(context), selection.find_curve(context)
        terrain = selection.find_live_terrain(root)
        if root is None or curve is None or terrain is None:
            return
        grid = self.layout.grid_flow(row_major=True, columns=2, align=True)
        if found := quantities.last_known(terrain, curve):
            grid.active = quantities.known(terrain, curve) is not None  # grey while out of date
            for text in _describe_quantities(context.scene, found):
                grid.label(text=text)
        grid.prop(terrain_settings(root), "show_cut_fill", text="Colour")
        if any(each.edit.is_corridor for each in terrain.outcome.of(curve)):
            row = self.layout.row()
            if edit_settings(curve).surface == "ROAD":
                row.prop(terrain_settings(root), "show_long_section")
            row.operator("earthworks.export_sections", text="Export Sections")


def _describe_quantities(scene: Scene, found: Quantities) -> Iterator[str]:
    moved = found.volumes
    yield f"Cut {measure(scene, moved.cut, 3)}"
    yield f"Fill {measure(scene, moved.fill, 3)}"
    if abs(moved.net) < _BALANCED * moved.cut:
        yield "Balanced"
    else:
        yield f"Net {'cut' if moved.net < 0 else 'fill'} {measure(scene, abs(moved.net), 3)}"
    yield f"Area {measure(scene, moved.area, 2)}"
    if found.steepest_grade is not None:
        yield f"Steepest {found.steepest_grade:.1%}"
