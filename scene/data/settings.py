"""The groups of properties that Earthworks stores on objects in the .blend file.

A terrain's root lists its tiles and its stack, and each of those points back. The pointers from
the root bring everything along on Append. The pointers back tell a copy from a member.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, PropertyGroup

from ...core.edits.combinations import needs_anchor
from ...core.edits.options import OPTIONS
from ...core.errors import EarthworksError
from ...core.meshing.true_terrain import TOLERANCE
from ...formats.migration import FORMAT_VERSION
from . import callbacks
from .callbacks import tag
from .options import (
    CURVE_OPTIONS,
    as_property,
    from_stored,
    percent_property,
    switch_of,
    to_stored,
    with_options,
)
from .paint_layers import LayerSettings
from .stamps import store_stamp

#: Fewer vertices than this leave no room for a tile at full resolution.
LEAST_BUDGET = 10_000


@with_options(update=tag)
class EditSettings(PropertyGroup):
    """On a curve, as `earthworks`."""

    version: IntProperty(options={"HIDDEN"})
    terrain: PointerProperty(type=Object)
    surface: as_property(OPTIONS["surface"], update=callbacks.change_surface)
    target: as_property(OPTIONS["target"], update=callbacks.change_target)
    grade_percent: percent_property()
    #: Holds the heights of the stamp whose key is `stamp`; see `stamps.py`.
    stamp_heights: PointerProperty(type=bpy.types.Palette, options={"HIDDEN"})
    #: Whether Earthworks made the curve, so that removing the edit may delete it.
    owned: BoolProperty()
    #: True from adding to removing. Unlike `terrain`, it outlives a root that is deleted.
    enlisted: BoolProperty()
    #: The object's type when it was added.
    added_as: StringProperty(options={"HIDDEN"})
    #: The radius of a point at which a corridor has its plain width. Apply Scale changes it.
    unit_radius: FloatProperty(default=1.0, min=1e-30, options={"HIDDEN"})
    #: The scale along z at which a stamp is as high as its offset. Apply Scale changes it too.
    unit_height: FloatProperty(default=1.0, min=1e-30, options={"HIDDEN"})
    #: The object's scale along x, y and z, and its points' mean radius, when they were last read.
    last_seen: FloatVectorProperty(size=4, options={"HIDDEN"})
    #: What the pattern of its roughness is tied to, in its own space; see `curves/edits.py`.
    anchor: FloatVectorProperty(options={"HIDDEN"})
    anchor_axis: FloatVectorProperty(default=(1, 0, 0), options={"HIDDEN"})
    #: The direction to the left of that axis. If it is on the right, the curve is mirrored.
    anchor_side: FloatVectorProperty(default=(0, 1, 0), options={"HIDDEN"})
    #: A rough curve's own matrix and three of its points, when they were last read. This and
    #: `last_seen` tell an applied transform; see `recovery/applied_transforms.py`.
    last_placed: FloatVectorProperty(size=24, options={"HIDDEN"})

    if TYPE_CHECKING:  # for the properties that `with_options` adds

        def __getattr__(self, option: str) -> Any: ...
        def __setattr__(self, option: str, value: Any) -> None: ...


class Member(PropertyGroup):
    """An entry in one of a root's lists."""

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
    # What it takes to undo an adoption: the user's mesh, its modifiers, and its location's locks.
    original: PointerProperty(type=bpy.types.Mesh)
    modifiers: CollectionProperty(type=TakenModifier)
    locks: bpy.props.BoolVectorProperty(size=3)


class SurfaceSettings(PropertyGroup):
    """On a surface, as `earthworks_surface`."""

    terrain: PointerProperty(type=Object)


class Membership(PropertyGroup):
    """On any object that a root lists, as `earthworks_member`; see `recovery/roster.py`."""

    #: The same for all the members of one root, and for no others.
    root: StringProperty()
    #: The object's place among the root's members, and its kind if it is a surface.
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
    #: What bakes have kept: paint, and frozen edits; see `palettes.py`.
    baked_paint: PointerProperty(type=bpy.types.Palette, options={"HIDDEN"})
    #: The index of the active edit. Setting it through `picked` also selects the curve.
    active: IntProperty(options=set())
    picked: IntProperty(
        name="Active Edit", get=callbacks.get_picked, set=callbacks.set_picked, options=set()
    )
    #: How many tiles a created terrain was given. Fewer are listed if the user deleted some.
    tile_count: IntProperty(options=set())
    #: Where a created terrain's ground is; see `palettes.py`. An adopted terrain has none.
    ground: PointerProperty(type=bpy.types.Palette)
    collection: PointerProperty(type=bpy.types.Collection)
    #: During Sculpt Ground: the object that is sculpted, and the tiles that it stands for.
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
    #: The layers' swatches and rules, and the index of the one that the panel shows.
    paint: CollectionProperty(type=LayerSettings)
    active_layer: IntProperty(name="Active Layer", options=set())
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
        update=callbacks.change_budget,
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
    #: The place of that detail, as a `Window` of samples.
    region: bpy.props.IntVectorProperty(size=4, options=set())
    show_long_section: BoolProperty(
        name="Long Section",
        description="Chart the active road's heights and structures in a corner of the viewport",
        default=True,
        update=tag,
        options=set(),
    )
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
    LayerSettings,
    TerrainSettings,
)
_ON_OBJECTS = {
    "earthworks": EditSettings,
    "earthworks_tile": TileSettings,
    "earthworks_surface": SurfaceSettings,
    "earthworks_member": Membership,
    "earthworks_terrain": TerrainSettings,
}
# Blender's own types do not have those attributes. These get them in a way that mypy can follow.
edit_settings: Callable[[Object], EditSettings] = attrgetter("earthworks")
tile_settings: Callable[[Object], TileSettings] = attrgetter("earthworks_tile")
surface_settings: Callable[[Object], SurfaceSettings] = attrgetter("earthworks_surface")
membership_of: Callable[[Object], Membership] = attrgetter("earthworks_member")
terrain_settings: Callable[[Object], TerrainSettings] = attrgetter("earthworks_terrain")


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
#: Gives their values as they are stored, which are quick to get and to compare.
stored_options = attrgetter(*OPTION_PROPERTIES)


def read_options(curve: Object) -> dict[str, Any]:
    """A curve's options, in the API's terms."""
    return dict(options_from(stored_options(edit_settings(curve))))


@lru_cache(maxsize=16)  # each step of a drag asks for the same
def options_from(values: tuple[Any, ...]) -> Mapping[str, Any]:
    """Options in the API's terms, from the values that `stored_options` gives."""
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
    stored = edit_settings(curve)
    for name in sorted(options, key=lambda name: CURVE_OPTIONS[name].usual is not None):
        option, value = CURVE_OPTIONS[name], options[name]
        if option.kind == "stamp":
            value = option.check(name, value)
            stored.stamp, stored.stamp_heights = "", value and store_stamp(value)
        if option.optional:
            setattr(stored, switch_of(name), value is not None)
        if value is not None:
            setattr(stored, name, to_stored(option, value))


def is_anchored(stored: EditSettings) -> bool:
    """Whether anything of an edit is tied to its anchor."""
    return needs_anchor(options_from(stored_options(stored)))


def is_editable(root: Object) -> bool:
    """Whether a terrain may be changed: it is neither linked nor from a newer Earthworks."""
    linked = root.library or root.override_library
    return bool(not linked and terrain_settings(root).version <= FORMAT_VERSION)


def require_editable(root: Object) -> None:
    """Refuse a terrain unless it `is_editable`."""
    version = terrain_settings(root).version
    if version > FORMAT_VERSION:
        raise EarthworksError(
            f"'{root.name}' was saved by a newer Earthworks (format {version}). "
            "Update the add-on to edit it"
        )
    if root.library or root.override_library:
        raise EarthworksError(f"'{root.name}' is linked. Edit it in its own file, or append it")
