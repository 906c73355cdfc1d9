"""The parts that the sidebar's panels share."""

import textwrap

from bpy.types import Context, Panel, UILayout


class SidebarPanel(Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Earthworks"


def draw_paragraph(layout: UILayout, context: Context, text: str, icon: str = "INFO") -> None:
    """Draw text that wraps to the sidebar's width, which a label does not."""
    columns = context.region.width / (6.4 * context.preferences.system.ui_scale) - 13
    column = layout.column(align=True)
    column.alert, column.scale_y = icon == "ERROR", 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(columns), 12))):
        column.label(text=line, icon="BLANK1" if number else icon)


def add_labelled_row(layout: UILayout, label: str) -> UILayout:
    """Return room for one item, with a label where a property would have its own."""
    row = layout.split(factor=0.4)
    left = row.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    return row
