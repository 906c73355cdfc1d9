"""Add edits to a terrain's stack, change them, and take them off."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.checks import require_choice, require_flag
from ...core.edits.options import overridden, require_known, usual_switches
from ...core.edits.presets import PRESETS
from ...core.edits.shapes import Area, Edit, anchor_of, given_options
from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.resolve.stack import resolve_stack
from ...formats.migration import FORMAT_VERSION
from ..curves import anchors, build, facets, radii
from ..curves.edits import edits_from, joined
from ..data.members import (
    CURVE_TYPES,
    OUTLINE_TYPES,
    collection_of,
    curves_of,
    edit_root,
    is_orphan,
    layer_of,
    root_of,
    set_stack,
    surface_root,
)
from ..data.settings import CURVE_OPTIONS, read_options, require_editable, write_options
from ..data.transforms import transformed, world_matrix
from ..tiles.base import Tiles
from ..update import state
from . import sizing, stack_index
from .ordering import Order
from .reading import lines_now

DEFAULTS = {name: option.default for name, option in CURVE_OPTIONS.items()}


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    require_known(options, CURVE_OPTIONS)
    return {name: CURVE_OPTIONS[name].checked(name, value) for name, value in options.items()}


def _require_consistent(options: Mapping[str, Any]) -> None:
    """A curve may store options that rule each other out, but a call may not give them."""
    names = "blend_width", "cut_angle", "fill_angle", "height", "target"
    Area([(0, 0, 0), (1, 0, 0), (0, 1, 0)], **{k: options[k] for k in names if k in options})


def options_for(
    tiles: Tiles,
    curve: Object,
    preset: str | None,
    given: Mapping[str, Any],
    *,
    natural: bool = False,
) -> dict[str, Any]:
    """All the options of a new edit: those given, over a preset's, over widths that suit.

    A `natural` one has rounded and rough banks beneath those, and a seed of its own.
    """
    require_known(given, CURVE_OPTIONS)
    given = given_options(given, CURVE_OPTIONS)
    _require_consistent(given)
    require_choice("preset", preset, PRESETS)
    require_flag("natural", natural)
    start = DEFAULTS | {"footprint": PRESETS[preset].footprint if preset else "auto"}
    footprint, width = (start | given)["footprint"], given.get("width")
    if natural:
        start["seed"] = own_seed(tiles.root, curve)
    chosen = sizing.preset_options(tiles, curve, preset, footprint, natural=natural, width=width)
    return overridden(start | usual_switches(overridden(chosen, given)) | chosen, given)


def own_seed(root: Object, curve: Object) -> int:
    """The seed that a curve has been given, or else the first that no edit of the terrain has."""
    return int(curve.earthworks.seed or stack_index.StackIndex(root).free_seed())


def tie(tiles: Tiles, curve: Object, point: Floats | None = None) -> None:
    """Tie a curve's pattern to a point of the world. By default that is its first, as an `Area`'s
    is, unless it has been an edit before.
    """
    matrix = tiles.frame.from_world @ world_matrix(curve)
    if point is not None:
        x, y, _ = transformed(tiles.frame.from_world, point[None])[0]
    elif curve.earthworks.is_property_set("anchor"):
        return
    else:
        x, y, _ = transformed(matrix, lines_now(curve, layer_of(tiles.root))[0].points[:1, :3])[0]
    anchors.tie(curve, matrix, (x, y, 0.0))


def edits_of(tiles: Tiles, curve: Object, options: Mapping[str, Any]) -> list[Edit]:
    """What a curve would be with some options. A refusal names it."""
    lines = joined(lines_now(curve, layer_of(tiles.root)), options)
    try:
        return edits_from(lines, tiles.frame.from_world @ world_matrix(curve), options)
    except EarthworksError as error:
        raise EarthworksError(f"'{curve.name}': {error}") from error


def require_curve(curve: Any) -> None:
    if not isinstance(curve, Object) or curve.type not in CURVE_TYPES + OUTLINE_TYPES:
        what = f"'{curve.name}'" if isinstance(curve, Object) else f"A {type(curve).__name__}"
        raise EarthworksError(
            f"{what} is not a curve. Give a curve, text or mesh object, an Area or a Corridor"
        )
    if curve.type == "MESH" and not edit_root(curve) and (root_of(curve) or is_orphan(curve)):
        raise EarthworksError(f"'{curve.name}' is part of a terrain, and cannot be an edit too")
    if curve.library:
        raise EarthworksError(f"'{curve.name}' is linked. Make it local first")
    if surface_root(curve):
        raise EarthworksError(f"'{curve.name}' follows the edits, so it cannot be one. Use a copy")


def require_addable(tiles: Tiles, curve: Object, options: Mapping[str, Any]) -> None:
    if (root := edit_root(curve)) and curve in curves_of(root):
        raise EarthworksError(f"'{curve.name}' is an edit of '{root.name}' already")
    edits = edits_of(tiles, curve, options)
    if options["mask"]:
        tiles.require_free(options["mask"])
    _require_on_terrain(tiles, edits, f"'{curve.name}'")


def _require_on_terrain(tiles: Tiles, edits: Sequence[Edit], name: str) -> None:
    if any(Rect.around(line).meets(tiles.extent) for edit in edits for line in edit.lines):
        return
    if not any(each.bounds.meets(tiles.extent) for each in resolve_stack(edits, tiles.ground)):
        west, south, east, north = tiles.extent
        raise EarthworksError(
            f"{name} misses '{tiles.root.name}', which spans x {west:.7g} to {east:.7g} and "
            f"y {south:.7g} to {north:.7g}. Move it over the terrain"
        )


def enlist(root: Object, curve: Object, options: Mapping[str, Any]) -> None:
    """Put a curve on top of the stack. The options have been checked."""
    settings = root.earthworks_terrain
    write_options(curve, options)
    if options:  # one that has only lost its root comes back as it was
        curve.earthworks.added_as, curve.earthworks.version = curve.type, FORMAT_VERSION
    curve.earthworks.terrain, curve.earthworks.enlisted = root, True
    radii.follow_applied_scale(curve)
    anchors.follow_applied_transform(curve)
    curve.show_in_front = True
    if curve.type in OUTLINE_TYPES and curve.display_type == "TEXTURED":
        curve.display_type = "WIRE"  # or its faces would hide the ground that they grade
    if not curve.users_collection:
        collection_of(root).objects.link(curve)
    settings.stack.add().object = curve
    settings.active = len(settings.stack) - 1
    root.update_tag(refresh={"OBJECT"})
    state.evaluation_of(root).mark_stale()


@contextmanager
def read_as_given(curves: Sequence[Object], given: Mapping[str, Any]) -> Iterator[None]:
    """Set `evaluated` ahead of the other options, which are chosen to suit the lines that it gives.

    A refusal sets it back.
    """
    wanted = bool(checked({"evaluated": given.get("evaluated") or False})["evaluated"])
    changed = [curve for curve in curves if curve.earthworks.evaluated != wanted]
    try:
        for curve in changed:
            curve.earthworks.evaluated = wanted
        yield
    except EarthworksError:
        for curve in changed:
            curve.earthworks.evaluated = not wanted
        raise


def add_curve(
    root: Object, curve: Any, preset: str | None, given: Mapping[str, Any], *, natural: bool
) -> None:
    require_curve(curve)
    tiles = state.evaluation_of(root).placed()
    with read_as_given([curve], given):
        options = options_for(tiles, curve, preset, given, natural=natural)
        require_addable(tiles, curve, options)
    radii.allow_for_earlier_scale(curve)
    tie(tiles, curve)
    enlist(root, curve, options)
    Order(root).settle(curve)


def _options_of(edit: Edit, given: Mapping[str, Any]) -> dict[str, Any]:
    looped = edit.is_corridor and edit.closed
    own = edit.options | {"footprint": "corridor" if looped else "auto"}
    return overridden(DEFAULTS | own, given)


def add_shape(root: Object, edit: Edit, given: Mapping[str, Any]) -> Object:
    """Make a curve of an Area or a Corridor, and add it."""
    tiles = state.evaluation_of(root).placed()
    given = checked(given)
    _require_consistent(given)
    options = _options_of(edit, given)
    edits = edits_from(build.lines_of(edit, tiles.ground), np.eye(4), options)
    _require_on_terrain(tiles, edits, f"The {type(edit).__name__.lower()}")
    if options["mask"]:
        tiles.require_free(options["mask"])
    curve = enlist_shape(tiles, edit, type(edit).__name__, collection_of(root), given)
    Order(root).settle(curve)
    return curve


def enlist_shape(
    tiles: Tiles, edit: Edit, name: str, collection: bpy.types.Collection, given: Mapping[str, Any]
) -> Object:
    """Put a new curve on top of the stack. The options have been checked."""
    curve = build.new_curve(name, build.lines_of(edit, tiles.ground), tiles.frame.to_world)
    curve.earthworks.owned = True
    collection.objects.link(curve)
    anchors.tie(curve, tiles.frame.from_world @ world_matrix(curve), anchor_of(edit))
    enlist(tiles.root, curve, _options_of(edit, given))
    return curve


@contextmanager
def on_trial(root: Object, name: str) -> Iterator[bpy.types.Collection]:
    """A collection for new edits, which goes again with them unless the block comes to its end."""
    settings, collection = root.earthworks_terrain, bpy.data.collections.new(name)
    count, active = len(settings.stack), settings.active
    try:
        yield collection
    except BaseException:
        for index in reversed(range(count, len(settings.stack))):
            settings.stack.remove(index)
        settings.active, curves = active, collection.objects[:]
        bpy.data.batch_remove([collection, *curves, *(curve.data for curve in curves)])
        state.evaluation_of(root).mark_stale()
        raise


def change(curve: Object, given: Mapping[str, Any]) -> None:
    """Set some options, and unset those that they rule out."""
    if root := edit_root(curve):
        require_editable(root)
    given = checked(given)
    _require_consistent(given)
    now = read_options(curve)
    wanted = overridden(now, given)
    write_options(curve, {k: v for k, v in wanted.items() if v != now[k] or k in given})


def apply_preset(root: Object, curve: Object, preset: str | None, *, natural: bool) -> None:
    now = read_options(curve)
    kept = {name: now[name] for name in ("mute", "evaluated", "mask", "paint")}
    tiles = state.evaluation_of(root).placed()
    options = options_for(tiles, curve, preset, kept, natural=natural)
    replace_options(root, curve, options)


def replace_options(root: Object, curve: Object, options: Mapping[str, Any]) -> None:
    """Make an edit another kind of thing, with the resolution and the place that suit it."""
    before = read_options(curve)
    write_options(curve, options)
    if options["roughness"] and curve.earthworks.owned and curve.type in CURVE_TYPES:
        refine(root, curve)
    if any(before[name] != options[name] for name in ("surface", "meet", "protect")):
        Order(root).settle_around(curve)


def refine(root: Object, curve: Object) -> None:
    """Give a curve's splines the resolution at which its banks show no facets."""
    facets.refine(curve, max(state.evaluation_of(root).placed().grid.cell_size))


def remove(root: Object, curves: Sequence[Object]) -> None:
    """Take edits off the stack. The user's curves stay, and keep their settings."""
    require_editable(root)
    gone = set(curves)
    _restack(root, [curve for curve in curves_of(root) if curve not in gone])
    owned = [curve for curve in curves if curve.earthworks.owned and not curve.children]
    for curve in curves:
        curve.earthworks.terrain, curve.earthworks.enlisted = None, False
        curve.show_in_front = False
        if curve.type in OUTLINE_TYPES and curve.display_type == "WIRE":
            curve.display_type = "TEXTURED"
    data = {curve.data for curve in owned}
    bpy.data.batch_remove(owned)
    bpy.data.batch_remove([block for block in data if not block.users])


def move(root: Object, curve: Object, index: int) -> None:
    require_editable(root)
    if not isinstance(index, int | np.integer):
        raise EarthworksError(f"A place in the stack is a whole number, not {index!r}")
    curves = [each for each in curves_of(root) if each != curve]
    curves.insert(index if index >= 0 else max(len(curves) + 1 + index, 0), curve)
    _restack(root, curves)


def duplicate(root: Object, curve: Object) -> Object:
    """A second edit, just above the first."""
    require_editable(root)
    curves, copy = curves_of(root), curve.copy()
    copy.data = curve.data.copy()
    for collection in curve.users_collection:
        collection.objects.link(copy)
    curves.insert(curves.index(curve) + 1, copy)
    _restack(root, curves, copy)
    return copy


def _restack(root: Object, curves: list[Object], active: Object | None = None) -> None:
    set_stack(root, curves, active)
    stack_index.drop(root)
    state.evaluation_of(root).mark_stale()
