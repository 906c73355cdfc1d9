"""The buttons that make edits."""

from bpy.types import UILayout

#: What people draw: each one's preset and icon.
_THINGS = {
    "Road": ("ROAD", "AUTO"),
    "River": ("RIVER", "MOD_WAVE"),
    "Lake": ("LAKE", "MOD_FLUIDSIM"),
    "Pad": ("PAD", "HOME"),
    "Mountain": ("MOUNTAIN", "SHARPCURVE"),
    "Ridge": ("RIDGE", "RNDCURVE"),
    "Canyon": ("CANYON", "IPO_ELASTIC"),
    "Outline": ("PLAIN", "MESH_DATA"),
}


def draw_buttons(layout: UILayout) -> None:
    layout.operator_context = "INVOKE_DEFAULT"
    for label, (preset, icon) in _THINGS.items():
        button = layout.operator("earthworks.draw", text=label, icon=icon)
        button.shape, button.preset, button.natural = "AUTO", preset, preset != "PLAIN"


def draw_tools(layout: UILayout) -> None:
    draw_buttons(layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True))
    row = layout.row(align=True)
    row.operator("earthworks.add_edit", icon="ADD")
    row.operator("earthworks.find_route", icon="TRACKING")
