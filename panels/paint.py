"""The panel of a terrain's paint layers: a swatch for each, and the rule of the active one."""

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..core.apply.layer_options import LAYER_OPTIONS, Layer
from ..core.apply.layers import NATURAL, SAND, STANDARD
from ..operators import props
from ..scene.actions import selection
from ..scene.actions.terrain import appearance
from ..scene.data.paint_layers import LayerSettings
from ..scene.data.settings import is_editable, terrain_settings
from ..scene.data.units import measure
from .sidebar import SidebarPanel, TerrainPanel, draw_paragraph


class LayerList(UIList):
    bl_idname = "EARTHWORKS_UL_layers"

    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int,
        active_data: Any, active_property: str,
    ) -> None:  # fmt: skip
        row = layout.split(factor=0.3)
        row.prop(item, "swatch", text="")
        if item.name in (*STANDARD, *NATURAL):
            row.label(text=item.name, translate=False)
        else:
            row.prop(item, "name", text="", emboss=False)


class PaintPanel(SidebarPanel):
    bl_idname = "EARTHWORKS_PT_paint"
    bl_label = "Paint"
    bl_parent_id = TerrainPanel.bl_idname
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, root = self.layout, selection.find_root(context)
        if root is None:
            return
        settings, layout.enabled = terrain_settings(root), is_editable(root)
        if not settings.layers:
            layout.operator("earthworks.add_material", icon="MATERIAL")
        elif appearance.find_outdated_materials(root):
            draw_paragraph(layout, context, "This older material makes its own rock, and no sand")
            layout.operator("earthworks.add_material", text="Renew Material").replace = True
        row = layout.row()
        row.template_list(LayerList.bl_idname, "", settings, "paint", settings, "active_layer")
        buttons = row.column(align=True)
        buttons.operator("earthworks.add_layer", text="", icon="ADD")
        buttons.operator("earthworks.remove_layer", text="", icon="REMOVE")
        if 0 <= settings.active_layer < len(settings.paint):
            entry = settings.paint[settings.active_layer]
            terrain = selection.find_live_terrain(root)
            rule = terrain.outcome.masks.scheme.get_rule(entry.name) if terrain else None
            if entry.name not in STANDARD:
                _draw_rule(layout.column(), context, entry, rule)


def _draw_rule(
    layout: UILayout, context: Context, entry: LayerSettings, rule: Layer | None
) -> None:
    if rule and entry.name in NATURAL:  # these have limits that are not ticked below
        draw_paragraph(layout, context, _describe_rule(context, rule))
    layout.use_property_split, layout.use_property_decorate = True, False
    for name, option in LAYER_OPTIONS.items():
        if option.optional:
            props.draw_optional(layout, entry, name)
        elif (entry.name, name) != (SAND, "from_water"):
            layout.prop(entry, name)
        if not entry.automatic:  # it is the first option, and without it the others do nothing
            return


def _describe_rule(context: Context, rule: Layer) -> str:
    limits = []
    for name, option in LAYER_OPTIONS.items():
        if option.optional and (value := getattr(rule, name)) is not None:
            text = f"{value:g}°" if option.kind == "angle" else measure(context.scene, value)
            limits.append(f"{option.label} {text}")
    return ", ".join([*limits, *["from the water's level"] * rule.from_water]).capitalize()
