"""An edit's options as Blender's properties, on curves and on the operators that add them.

Blender stores an angle in radians, a choice in capitals and a bank shape as text. A curve has a
stamp's key, and an operator its path. An option that may be None has a second property, its
*switch*, which says whether it has a value.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from bpy.path import abspath
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...core.edits import bank_shapes
from ...core.edits.declaration import Option
from ...core.edits.options import OPTIONS
from . import callbacks
from .stamps import find_stamp

_FOOTPRINT = Option(
    "Footprint",
    "Which ground a spline covers",
    "choice",
    "Footprint",
    default="auto",
    choices={
        "auto": "A closed spline is an area, and an open one a corridor",
        "area": "The ground inside the splines",
        "corridor": "The ground along the splines",
    },
)
_EVALUATED = Option(
    "Evaluated",
    "Take the object as its modifiers leave it: Array, Mirror, Geometry Nodes and the rest",
    "flag",
    "Footprint",
    default=False,
)
#: In bytes. Only a road's own type is nearly as long.
_LONGEST_TEXT = 1023
_MUTE = Option("Mute", "Leave this edit out", "flag", "Mode", default=False)

#: All that can be set on a curve: the core's options, and those that only Blender needs.
CURVE_OPTIONS = {"footprint": _FOOTPRINT, "evaluated": _EVALUATED, **OPTIONS, "mute": _MUTE}


def switch_of(name: str) -> str:
    """The property that says whether an option that may be None has a value."""
    return f"use_{name}"


def as_property(option: Option, *, clamped: bool = True, **more: Any) -> Any:
    """The Blender property that holds an option. Unless `clamped`, only its slider has limits."""
    more |= {"name": option.label, "description": option.help}
    if option.kind == "choice":
        items = [(key.upper(), key.title(), help) for key, help in option.choices.items()]
        return EnumProperty(items=items, **more)
    if option.kind == "flag":
        return BoolProperty(default=option.default, **more)
    if option.kind == "text":
        return StringProperty(maxlen=int(min(option.high, _LONGEST_TEXT)) + 1, **more)
    if option.kind in ("shape", "stamp"):
        return StringProperty(**more)
    if option.kind == "count":
        limits = {"min": int(option.low), "max": int(option.high)} if clamped else {}
        return IntProperty(default=option.default, soft_min=int(option.low), **limits, **more)
    default = option.suggested if option.optional else option.default
    low, high, default = (to_stored(option, v) for v in (option.low, option.high, default))
    subtype = {"length": "DISTANCE", "angle": "ANGLE", "ratio": "FACTOR"}.get(option.kind, "NONE")
    soft_max = min(high, 1.0) if option.kind == "ratio" else high
    more |= {"soft_min": low, "soft_max": soft_max} | ({"min": low, "max": high} if clamped else {})
    digits = 2 if option.high == 1 else 3
    if option.kind == "speed":
        digits, more["step"] = 0, 500  # which is 5 km/h
    return FloatProperty(default=default, subtype=subtype, precision=digits, **more)


def percent_property() -> Any:
    """A property that shows its owner's `max_grade` as 12%, not 0.12, and stores nothing."""
    option = OPTIONS["max_grade"]
    return FloatProperty(
        name=option.label,
        description=option.help,
        subtype="PERCENTAGE",
        min=0,
        max=100 * option.high,
        soft_max=50,
        precision=1,
        get=callbacks.get_grade_percent,
        set=callbacks.set_grade_percent,
        options={"HIDDEN", "SKIP_SAVE"},
    )


def to_stored(option: Option, value: Any) -> Any:
    """An option's value in the API's terms, as its property holds it."""
    if option.kind == "angle":
        return math.radians(value)
    if option.kind == "shape":
        return bank_shapes.as_text(value)
    if option.kind == "stamp":
        return value.key
    return value.upper() if option.kind == "choice" else value


def from_stored(option: Option, value: Any, *, clamped: bool = True) -> Any:
    """The inverse of `to_stored`. If `clamped`, a number is held within the option's limits."""
    if option.kind == "choice":
        return value.lower()
    if option.kind == "stamp":
        return find_stamp(value) or abspath(value)
    if option.kind == "angle":
        value = round(math.degrees(value), 5)  # so that float32 gives 45°, not 45.000001°
    if clamped and isinstance(value, float):  # float32 may round a limit outward
        return min(max(value, option.low), option.high)
    return value


def with_options(
    declared: Mapping[str, Option] = CURVE_OPTIONS, *, clamped: bool = True, **more: Any
) -> Callable[[type], type]:
    """Decorate a class with a property for each of the `declared` options, made with `more`."""

    def decorate(cls: type) -> type:
        for name, option in declared.items():
            cls.__annotations__.setdefault(name, as_property(option, clamped=clamped, **more))
            if option.optional:
                cls.__annotations__[switch_of(name)] = BoolProperty(
                    name=f"Use {option.label}", description=option.help, **more
                )
        return cls

    return decorate
