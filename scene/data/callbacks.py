"""The functions that stored properties call.

Blender 4.2 never lets go of these functions, nor therefore of this module's globals. If those led
to `bpy`, it would not be shut down when Python exits, and would crash. So this module must not
import `bpy` at its top, nor any module that does.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from ...core.apply.scheme import choose_colour
from ...core.edits.combinations import choose_usual_flags

if TYPE_CHECKING:
    import bpy

#: These are called with a root whose vertex budget has changed. They lead to `bpy`, so are weak.
budget_listeners: "WeakSet[Callable[[bpy.types.Object], None]]" = WeakSet()
#: The work that another thread wants done on the main thread, which `do_work` does there.
to_do: list[Callable[[], None]] = []


def do_work(_: "bpy.types.WindowManager") -> bool:
    if to_do:
        to_do.pop()()
    return False


def tag(group: "bpy.types.PropertyGroup", context: "bpy.types.Context") -> None:
    """Tag the object, since the depsgraph does not hear of a property that a script sets."""
    group.id_data.update_tag(refresh={"OBJECT"})


def change_surface(edit: Any, context: "bpy.types.Context") -> None:
    """Turn on `meet` for an edit that becomes a road or water. Setting it tags the curve."""
    edit.meet |= choose_usual_flags({"surface": edit.surface})["meet"]


def change_target(edit: Any, context: "bpy.types.Context") -> None:
    """Turn on `independent` for an edit that becomes a pad. Setting it tags the curve."""
    options = {"target": edit.target, "protect": edit.protect}
    edit.independent |= choose_usual_flags(options)["independent"]


def change_budget(terrain: Any, context: "bpy.types.Context") -> None:
    for listener in budget_listeners if terrain.tile_count else ():
        listener(terrain.id_data)


def get_grade_percent(owner: Any) -> float:
    return float(100 * owner.max_grade)


def set_grade_percent(owner: Any, value: float) -> None:
    owner.max_grade = value / 100


def get_swatch(layer: Any) -> tuple[float, ...]:
    return tuple(layer.colour) if layer.is_property_set("colour") else choose_colour(layer.name)


def set_swatch(layer: Any, colour: tuple[float, ...]) -> None:
    layer.colour = colour


def get_picked(terrain: Any) -> int:
    return int(terrain.active)


def set_picked(terrain: Any, index: int) -> None:
    """Picking a row of the stack selects its curve, as picking it in the viewport would."""
    from bpy import context

    terrain.active = index
    curve, layer = terrain.stack[index].object, context.view_layer
    if curve and context.mode == "OBJECT" and curve.visible_get():
        for obj in layer.objects.selected[:]:
            obj.select_set(False)
        curve.select_set(True)
        layer.objects.active = curve
