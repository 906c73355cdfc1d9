"""What the panels share."""

import textwrap

from bpy.types import Context, Object, Panel, UILayout

from ..scene.data import units
from ..scene.update import state
from ..scene.update.evaluation import Evaluation


class Sidebar(Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Earthworks"


def known(root: Object | None) -> Evaluation | None:
    return state.current().evaluations.get(root.session_uid) if root else None


def paragraph(layout: UILayout, context: Context, text: str, icon: str = "INFO") -> None:
    """Text that wraps to the sidebar's width, which a label does not."""
    columns = context.region.width / (6.4 * context.preferences.system.ui_scale) - 13
    column = layout.column(align=True)
    column.alert, column.scale_y = icon == "ERROR", 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(columns), 12))):
        column.label(text=line, icon="BLANK1" if number else icon)


def labelled(layout: UILayout, label: str) -> UILayout:
    """Room for one item, with a label where a property has its own."""
    row = layout.split(factor=0.4)
    left = row.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    return row


def figure(layout: UILayout, label: str, text: str) -> None:
    labelled(layout, label).label(text=text)


def measure(context: Context, value: float, power: int = 1) -> str:
    """A length, area or volume in the scene's units."""
    return units.measure(context.scene, value, power)
