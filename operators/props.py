"""Declare operators' properties, and read them in the terms of the API.

Blender gives an operator the values of its last run. These properties start afresh at each call
instead, unless they are declared with `options=REMEMBERED`.
"""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import UILayout

from ..core.edits.presets import PRESETS
from ..core.edits.road_types import ROAD_TYPES
from ..scene.data.options import CURVE_OPTIONS, as_property, switch_of

FRESH, HIDDEN, REMEMBERED = {"SKIP_SAVE"}, {"HIDDEN", "SKIP_SAVE"}, {"ANIMATABLE"}

PLAIN = "PLAIN", "Plain", "The curve's own heights, blended into the ground"
PRESET_ITEMS = [PLAIN, *((key.upper(), each.label, each.help) for key, each in PRESETS.items())]
ROAD_TYPE_ITEMS = [
    ("PLAIN", "Usual", "The type that the Road preset has"),
    *(
        (name.upper(), name.title(), f"A {name} of {each.paving}")
        for name, each in ROAD_TYPES.items()
    ),
]


def flag(name: str, description: str, **more: Any) -> Any:
    return _declare(bpy.props.BoolProperty, name, description, more)


def count(name: str, description: str, **more: Any) -> Any:
    return _declare(bpy.props.IntProperty, name, description, {"min": 0} | more)


def number(name: str, description: str, **more: Any) -> Any:
    return _declare(bpy.props.FloatProperty, name, description, more)


def length(name: str, description: str, **more: Any) -> Any:
    return number(name, description, subtype="DISTANCE", **more)


def vector(name: str, description: str, **more: Any) -> Any:
    return _declare(bpy.props.FloatVectorProperty, name, description, more)


def text(name: str, description: str) -> Any:
    return _declare(bpy.props.StringProperty, name, description, {})


def choice(name: str, description: str, items: Sequence[tuple[Any, ...]], **more: Any) -> Any:
    return _declare(bpy.props.EnumProperty, name, description, {"items": items} | more)


def _declare(kind: Any, name: str, description: str, more: dict[str, Any]) -> Any:
    return kind(name=name, description=description, **({"options": FRESH} | more))


def option(name: str) -> Any:
    """A property for one of an edit's options."""
    return as_property(CURVE_OPTIONS[name], options=FRESH)


def natural() -> Any:
    return flag("Natural", "Round and roughen the banks, and keep the ground's detail on them")


def file_filter(suffixes: Sequence[str]) -> Any:
    """The `filter_glob` property, which tells the file browser which files to list."""
    globs = ";".join(f"*{suffix}" for suffix in suffixes)
    return bpy.props.StringProperty(default=globs, options={"HIDDEN"})


def read_preset(item: str) -> str | None:
    """The API's name for one of `PRESET_ITEMS` or `ROAD_TYPE_ITEMS`."""
    return None if item == PLAIN[0] else item.lower()


def read_typed(value: float) -> float:
    """A number as the user typed it. A property holds float32, in which 0.1 is 0.100000001."""
    return float(f"{value:.7g}")


def draw_optional(layout: UILayout, owner: Any, name: str) -> None:
    """Draw an option that can be off, as a checkbox beside its value."""
    row = layout.row(heading=owner.bl_rna.properties[name].name, align=True)
    row.prop(owner, switch_of(name), text="")
    value = row.row(align=True)
    value.active = getattr(owner, switch_of(name))
    value.prop(owner, "grade_percent" if name == "max_grade" else name, text="")
