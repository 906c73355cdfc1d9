"""What is stored on objects in the .blend file.

A terrain's root lists its tiles and its stack, and each of those points back. The pointers from
the root bring everything along on append; the pointers back tell a copy from a member.
"""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, PropertyGroup

from ...core.edits import bank_shapes
from ...core.edits.options import OPTIONS, Option
from ...core.errors import EarthworksError
from ...core.meshing.shown import TOLERANCE
from ...formats.migration import FORMAT_VERSION
from .callbacks import (
    change_surface,
    change_target,
    grade_percent,
    pick,
    picked,
    rebudget,
    set_grade_percent,
    tag,
)

#: Fewer vertices than this leave no room for a tile at full resolution.
LEAST_BUDGET = 10_000

FOOTPRINT = Option(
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
EVALUATED = Option(
    "Evaluated",
    "Take the object as its modifiers leave it: Array, Mirror, Geometry Nodes and the rest",
    "flag",
    "Footprint",
    default=False,
)
MUTE = Option("Mute", "Leave this edit out", "flag", "Mode", default=False)

#: All that can be set on a curve: the core's options, and those that only Blender needs.
CURVE_OPTIONS = {"footprint": FOOTPRINT, "evaluated": EVALUATED, **OPTIONS, "mute": MUTE}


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
        return StringProperty(maxlen=int(min(option.high, 63)) + 1, **more)
    if option.kind == "shape":
        return StringProperty(**more)
    if option.kind == "count":
        limits = {"min": int(option.low), "max": int(option.high)} if clamped else {}
        return IntProperty(default=option.default, soft_min=int(option.low), **limits, **more)
    default = option.suggested if option.optional else option.default
    low, high, default = (to_stored(option, v) for v in (option.low, option.high, default))
    subtype = {"length": "DISTANCE", "angle": "ANGLE", "ratio": "FACTOR"}[option.kind]
    soft_max = min(high, 1.0) if option.kind == "ratio" else high
    more |= {"soft_min": low, "soft_max": soft_max} | ({"min": low, "max": high} if clamped else {})
    digits = 2 if option.high == 1 else 3
    return FloatProperty(default=default, subtype=subtype, precision=digits, **more)


def percent_property() -> Any:
    """Shows its owner's `max_grade` as 12%, not 0.12. It stores nothing of its own."""
    option = OPTIONS["max_grade"]
    return FloatProperty(
        name=option.label,
        description=option.help,
        subtype="PERCENTAGE",
        min=0,
        max=100 * option.high,
        soft_max=50,
        precision=1,
        get=grade_percent,
        set=set_grade_percent,
        options={"HIDDEN", "SKIP_SAVE"},
    )


def to_stored(option: Option, value: Any) -> Any:
    if option.kind == "angle":
        return math.radians(value)
    if option.kind == "shape":
        return bank_shapes.as_text(value)
    return value.upper() if option.kind == "choice" else value


def from_stored(option: Option, value: Any, *, clamped: bool = True) -> Any:
    if option.kind == "choice":
        return value.lower()
    if option.kind == "angle":
        value = round(math.degrees(value), 5)  # so that float32 gives 45°, not 45.000001°
    if clamped and isinstance(value, float):  # a limit itself may round outward
        return min(max(value, option.low), option.high)
    return value


def with_options(*, clamped: bool = True, **more: Any) -> Callable[[type], type]:
    """Give a class a property for each of a curve's options. `more` goes to every property."""

    def decorate(cls: type) -> type:
        for name, option in CURVE_OPTIONS.items():
            cls.__annotations__.setdefault(name, as_property(option, clamped=clamped, **more))
            if option.optional:
                cls.__annotations__[switch_of(name)] = BoolProperty(
                    name=f"Use {option.label}", description=option.help, **more
                )
        return cls

    return decorate


@with_options(update=tag)
class EditSettings(PropertyGroup):
    """On a curve, as `earthworks`."""

    version: IntProperty(options={"HIDDEN"})
    terrain: PointerProperty(type=Object)
    surface: as_property(OPTIONS["surface"], update=change_surface)
    target: as_property(OPTIONS["target"], update=change_target)
    grade_percent: percent_property()
    #: Whether Earthworks made the curve, so that removing the edit may delete it.
    owned: BoolProperty()
    #: True from adding to removing. Unlike `terrain`, it outlives a root that is deleted.
    enlisted: BoolProperty()
    #: The object's type when it was added.
    added_as: StringProperty(options={"HIDDEN"})
    #: The radius of a point at which a corridor has its plain width; see `curves/radii.py`.
    unit_radius: FloatProperty(default=1.0, min=1e-30, options={"HIDDEN"})
    #: The object's scale along x, y and z, and its points' mean radius, when they were last read.
    last_seen: bpy.props.FloatVectorProperty(size=4, options={"HIDDEN"})
    #: What the pattern of its roughness is tied to, in its own space; see `curves/anchors.py`.
    anchor: bpy.props.FloatVectorProperty(options={"HIDDEN"})
    anchor_axis: bpy.props.FloatVectorProperty(default=(1, 0, 0), options={"HIDDEN"})
    #: A rough curve's own matrix and three of its points, when they were last read.
    last_placed: bpy.props.FloatVectorProperty(size=24, options={"HIDDEN"})


class Member(PropertyGroup):
    object: PointerProperty(type=Object)


class TakenModifier(PropertyGroup):
    """A modifier, by name, that is switched off because its effect is in the ground."""

    show_render: BoolProperty()


class TileSettings(PropertyGroup):
    """On a tile, as `earthworks_tile`."""

    version: IntProperty(options={"HIDDEN"})
    terrain: PointerProperty(type=Object)
    # Should the root be deleted, these keep its data in the file, and its settings as JSON:
    ground: PointerProperty(type=bpy.types.Palette)
    baked_paint: PointerProperty(type=bpy.types.Palette, options={"HIDDEN"})
    spare_root: StringProperty(options={"HIDDEN"})
    # What it takes to undo an adoption:
    original: PointerProperty(type=bpy.types.Mesh)
    modifiers: CollectionProperty(type=TakenModifier)
    locks: bpy.props.BoolVectorProperty(size=3)


class SurfaceSettings(PropertyGroup):
    """On a surface, as `earthworks_surface`."""

    terrain: PointerProperty(type=Object)


class Membership(PropertyGroup):
    """On any object that a root lists, as `earthworks_member`; see `roster.py`."""

    #: The same for all the members of one root, and for no others.
    root: StringProperty()
    #: Its place in the root's list, and its name there.
    index: IntProperty()
    kind: StringProperty()
    #: Whether the root is its parent.
    child: BoolProperty()


class TerrainSettings(PropertyGroup):
    """On a terrain's root, as `earthworks_terrain`."""

    version: IntProperty()
    tiles: CollectionProperty(type=Member)
    stack: CollectionProperty(type=Member)
    #: The objects that follow the edits. Each member's name is its kind.
    surfaces: CollectionProperty(type=Member)
    #: What bakes have kept: paint, and frozen edits; see `baked_paint.py`.
    baked_paint: PointerProperty(type=bpy.types.Palette, options={"HIDDEN"})
    active: IntProperty(options=set())
    picked: IntProperty(name="Active Edit", get=picked, set=pick, options=set())
    #: How many tiles a created terrain was given. Fewer are listed if the user deleted some.
    tile_count: IntProperty(options=set())
    #: Where a created terrain's ground is; see `ground.py`. An adopted terrain has none.
    ground: PointerProperty(type=bpy.types.Palette)
    collection: PointerProperty(type=bpy.types.Collection)
    #: The joined mesh, while tiles are open in Sculpt Ground.
    sculpt: PointerProperty(type=Object)
    sculpted: CollectionProperty(type=Member)
    live: BoolProperty(
        name="Live",
        description="Update the terrain as its edits change",
        default=True,
        update=tag,
        options=set(),
    )
    masks: BoolProperty(
        name="Mask Attributes",
        description="Keep earthworks_weight, earthworks_inside and earthworks_change on the "
        "vertices, for shaders and Geometry Nodes",
        update=tag,
        options=set(),
    )
    layers: BoolProperty(
        name="Paint Layers",
        description="Keep the paint layers on the vertices, for materials and Geometry Nodes",
        update=tag,
        options=set(),
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="How far the ground that is cut to the edits may be from the true one",
        default=TOLERANCE,
        min=1e-6,
        soft_min=TOLERANCE / 5,
        soft_max=10 * TOLERANCE,
        subtype="DISTANCE",
        update=tag,
        options=set(),
    )
    vertex_budget: IntProperty(
        name="Vertex Budget",
        description="A terrain with more samples than this shows at several levels of detail",
        default=20_000_000,
        min=LEAST_BUDGET,
        update=rebudget,
        options=set(),
    )
    render_budget: IntProperty(
        name="Render Budget",
        description="The most vertices that a terrain with levels of detail has in a render",
        default=20_000_000,
        min=LEAST_BUDGET,
        update=tag,
        options=set(),
    )
    focus: EnumProperty(
        name="Detail",
        description="Where full resolution is shown, besides around the active edit",
        items=[
            ("VIEW", "View", "Around the middle of the view"),
            ("CAMERA", "Camera", "Around the scene's camera"),
            ("SELECTION", "Selection", "Around the selected objects"),
            ("REGION", "Fixed", "Where it is now, or where a script asked for it"),
        ],
        update=tag,
        options=set(),
    )
    #: That place, as a `Window` of samples.
    region: bpy.props.IntVectorProperty(size=4, options=set())
    show_cut_fill: BoolProperty(
        name="Cut and Fill",
        description="Colour the active edit's cut red and its fill blue",
        update=tag,
        options=set(),
    )


CLASSES = (
    EditSettings,
    Member,
    TakenModifier,
    TileSettings,
    SurfaceSettings,
    Membership,
    TerrainSettings,
)
_ON_OBJECTS = {
    "earthworks": EditSettings,
    "earthworks_tile": TileSettings,
    "earthworks_surface": SurfaceSettings,
    "earthworks_member": Membership,
    "earthworks_terrain": TerrainSettings,
}


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for name, group in _ON_OBJECTS.items():
        setattr(Object, name, PointerProperty(type=group))


def unregister() -> None:
    for name in _ON_OBJECTS:
        delattr(Object, name)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)


_SWITCHES = [switch_of(name) for name, option in CURVE_OPTIONS.items() if option.optional]
#: The properties of an `EditSettings` that hold its options.
OPTION_PROPERTIES = *CURVE_OPTIONS, *_SWITCHES
#: Their values as they are stored, which are quick to get and to compare.
stored_options = attrgetter(*OPTION_PROPERTIES)


def read_options(curve: Object) -> dict[str, Any]:
    """A curve's options, in the API's terms."""
    return dict(options_from(stored_options(curve.earthworks)))


@lru_cache(maxsize=16)  # each step of a drag asks for the same
def options_from(values: tuple[Any, ...]) -> Mapping[str, Any]:
    """The same, from what `stored_options` gives."""
    stored = dict(zip(OPTION_PROPERTIES, values, strict=True))
    return {
        name: None
        if option.optional and not stored[switch_of(name)]
        else from_stored(option, stored[name])
        for name, option in CURVE_OPTIONS.items()
    }


def write_options(curve: Object, options: Mapping[str, Any]) -> None:
    """Store options that are given in the API's terms and have been checked."""
    # The switches that other options turn on come last, so that they end up as they are given.
    for name in sorted(options, key=lambda name: CURVE_OPTIONS[name].usual is not None):
        option, value = CURVE_OPTIONS[name], options[name]
        if option.optional:
            setattr(curve.earthworks, switch_of(name), value is not None)
        if value is not None:
            setattr(curve.earthworks, name, to_stored(option, value))


def is_editable(root: Object) -> bool:
    linked = root.library or root.override_library
    return bool(not linked and root.earthworks_terrain.version <= FORMAT_VERSION)


def require_editable(root: Object) -> None:
    """Refuse a terrain that this version must leave as it is."""
    version = root.earthworks_terrain.version
    if version > FORMAT_VERSION:
        raise EarthworksError(
            f"'{root.name}' was saved by a newer Earthworks (format {version}). "
            "Update the add-on to edit it"
        )
    if root.library or root.override_library:
        raise EarthworksError(f"'{root.name}' is linked. Edit it in its own file, or append it")
