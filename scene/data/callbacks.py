"""The functions that stored properties call.

Blender 4.2 never lets go of these, nor therefore of this module's globals. If those led to `bpy`,
it would not be shut down when Python exits, and would crash. So it is not imported up here.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakSet

from ...core.edits.options import usual_switches

if TYPE_CHECKING:
    import bpy

#: Who is told the root of a terrain whose vertex budget has changed. Held weakly, for that reason.
budget_listeners: "WeakSet[Callable[[bpy.types.Object], None]]" = WeakSet()
#: What `update/main_thread.py` is about to have done.
to_do: list[Callable[[], None]] = []


def do_work(_: "bpy.types.WindowManager") -> bool:
    if to_do:
        to_do.pop()()
    return False


def tag(group: "bpy.types.PropertyGroup", context: "bpy.types.Context") -> None:
    """A property that a script sets does not reach the depsgraph by itself."""
    group.id_data.update_tag(refresh={"OBJECT"})


def change_surface(edit: "bpy.types.PropertyGroup", context: "bpy.types.Context") -> None:
    """An edit that becomes a road or water gets the switch that those start with."""
    edit.meet |= usual_switches({"surface": edit.surface})["meet"]


def change_target(edit: "bpy.types.PropertyGroup", context: "bpy.types.Context") -> None:
    """And so does one that becomes a pad. Setting the switch tags the curve, in either case."""
    options = {"target": edit.target, "protect": edit.protect}
    edit.independent |= usual_switches(options)["independent"]


def rebudget(terrain: "bpy.types.PropertyGroup", context: "bpy.types.Context") -> None:
    for listener in budget_listeners if terrain.tile_count else ():
        listener(terrain.id_data)


def grade_percent(owner: "bpy.types.bpy_struct") -> float:
    return float(100 * owner.max_grade)


def set_grade_percent(owner: "bpy.types.bpy_struct", value: float) -> None:
    owner.max_grade = value / 100


def picked(terrain: "bpy.types.PropertyGroup") -> int:
    return int(terrain.active)


def pick(terrain: "bpy.types.PropertyGroup", index: int) -> None:
    """Picking a row of the stack selects its curve, as picking it in the viewport would."""
    from bpy import context

    terrain.active = index
    curve, layer = terrain.stack[index].object, context.view_layer
    if curve and context.mode == "OBJECT" and curve.visible_get():
        for obj in layer.objects.selected[:]:
            obj.select_set(False)
        curve.select_set(True)
        layer.objects.active = curve
