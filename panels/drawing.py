"""The buttons that make edits, and the offer of finer ground for them."""

from bpy.types import Context, Object, UILayout

from ..scene.actions import refining, selection
from .widgets import known, paragraph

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


def draw_tools(layout: UILayout, context: Context, root: Object) -> None:
    draw_buttons(layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True))
    row = layout.row(align=True)
    row.operator("earthworks.add_edit", icon="ADD")
    row.operator("earthworks.find_route", icon="TRACKING")
    terrain, curve = known(root), selection.curve(context)
    if terrain and curve and (offer := refining.offer(terrain, curve)):
        box = layout.box()
        paragraph(box, context, refining.worded(terrain, offer))
        label = "Crop and Refine" if offer.crop else "Refine Ground"
        box.operator("earthworks.refine_ground", text=label, icon="MESH_GRID")
