"""Add edits to a terrain: the user's own curves, an Area or a Corridor, or pads under objects.

Each way first chooses the options and checks all that could be refused. Only then does it change
the stack, and sort the new curves into their places.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ....core.arrays import Floats
from ....core.edits.combinations import override_options
from ....core.edits.shapes import Edit, anchor_of
from ....core.errors import EarthworksError
from ....core.geometry.region import Rect
from ....core.resolve.stack import resolve_stack
from ...curves.edits import edits_from, lines_of, write_anchor
from ...curves.points import new_curve
from ...curves.splines import line_through
from ...data.members import (
    CURVE_TYPES,
    OUTLINE_TYPES,
    collection_of,
    curves_of,
    edit_root,
    is_orphan,
    layer_of,
    root_of,
    surface_root,
)
from ...data.settings import edit_settings
from ...data.transforms import to_blender, transform_points, world_matrix
from ...recovery import applied_transforms
from ...tiles.base import Tiles
from ...update import state
from .. import queries, stack
from ..terrain import adopt, bake, repair
from . import placement
from .options import (
    DEFAULTS,
    EditRequest,
    check_options,
    choose_options,
    choose_seed,
    provide_slots,
    provide_surfaces,
    read_edits,
    require_consistent,
)
from .order import StackOrder


def find_outlines(objects: Sequence[Object]) -> list[Object]:
    """Those of a selection that Add Edit is to add: its curves, or else texts, or else meshes.

    Meshes that are selected beside curves or texts are the ground. Objects that are edits already
    count only if there are no others, so that the refusal can name them.
    """
    for types in CURVE_TYPES, ("FONT",):
        if found := [obj for obj in objects if obj.type in types]:
            return [obj for obj in found if not edit_root(obj)] or found
    meshes = [obj for obj in objects if obj.type == "MESH" and not is_orphan(obj)]
    if found := [obj for obj in meshes if not root_of(obj)] or list(filter(edit_root, meshes)):
        return found
    raise EarthworksError("No curve is selected, nor text or a mesh. Select an outline or a line")


def find_selected_terrain(objects: Sequence[Object]) -> Object | None:
    """The terrain whose root or tiles are among some objects. A deleted root is made again."""
    others = [obj for obj in objects if obj.type not in CURVE_TYPES and not edit_root(obj)]
    roots = [root for root in dict.fromkeys(map(root_of, others)) if root]
    if len(roots) > 1:
        raise EarthworksError(
            f"Both '{roots[0].name}' and '{roots[1].name}' are selected. Choose one"
        )
    if not roots and (orphan := next(filter(is_orphan, others), None)):
        return repair.restore_root(orphan)
    return roots[0] if roots else None


@state.paused()
def add_selection(
    objects: Sequence[Object], request: EditRequest, *, lift: bool
) -> tuple[list[Object], list[str]]:
    """Add the outlines among some objects to a terrain. Return those, and notes.

    That is the terrain among the objects, or a new one of their other meshes, or the one that lies
    under the outlines. With `lift`, curves that are far above or below it are moved onto it.
    """
    curves = find_outlines(objects)
    with _accept_curves(curves, request), _provide_terrain(objects, curves) as (root, notes):
        lifted = _add_curves(root, curves, request, lift=lift)
        provide_surfaces(root, curves)
        state.live_terrain_of(root).update_now()
    return curves, notes + [f"Moved '{curve.name}' onto the ground" for curve in lifted[:1]]


def add_curve(root: Object, curve: Object, request: EditRequest) -> None:
    """Add a curve, text or mesh where it is. The tiles follow at the next update."""
    with _accept_curves([curve], request):
        _add_curves(root, [curve], request, lift=False)


@contextmanager
def _accept_curves(curves: Sequence[Object], request: EditRequest) -> Iterator[None]:
    """Refuse objects that cannot be edits, and set their `evaluated`. A refusal sets that back.

    It comes ahead of the other options, since those are chosen to suit the lines that it gives.
    """
    for curve in curves:
        _require_curve(curve)
    wanted = check_options({"evaluated": request.given.get("evaluated") or False})["evaluated"]
    changed = [curve for curve in curves if edit_settings(curve).evaluated != wanted]
    for curve in changed:
        edit_settings(curve).evaluated = bool(wanted)
    try:
        yield
    except EarthworksError:
        for curve in changed:
            edit_settings(curve).evaluated = not wanted
        raise


def _require_curve(curve: object) -> None:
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


@contextmanager
def _provide_terrain(
    objects: Sequence[Object], curves: Sequence[Object]
) -> Iterator[tuple[Object, list[str]]]:
    """Give the root for `add_selection`, and notes. A refusal releases the meshes it adopted."""
    root = find_selected_terrain(objects)
    others = (obj for obj in objects if obj not in curves and not edit_root(obj))
    grounds = [obj for obj in others if obj.type == "MESH"]
    if root is None and not grounds:
        root = placement.find_root_under(np.concatenate([*map(placement.read_points, curves)]))
    if root:
        yield root, []
        return
    if curves[0].type == "MESH":
        raise EarthworksError(
            f"No curve is selected, and there is no terrain under '{curves[0].name}'. If that is "
            "your ground, select a curve as well, or adopt it"
        )
    if not grounds:
        raise EarthworksError(
            f"There is no terrain under '{curves[0].name}'. Import a heightmap, or select the "
            "meshes of your ground as well"
        )
    before = set(bpy.data.meshes)
    root, notes = adopt.adopt(grounds)
    try:
        yield root, notes
    except EarthworksError:
        bake.release(root, keep_result=False)
        bpy.data.batch_remove(set(bpy.data.meshes) - before)
        raise


def _add_curves(
    root: Object, curves: Sequence[Object], request: EditRequest, *, lift: bool
) -> list[Object]:
    """Return the curves that had to be lifted onto the ground."""
    tiles = state.live_terrain_of(root).placed()
    chosen = _choose_and_check(tiles, curves, request)
    lifts = {curve: placement.measure_lift(root, curve) for curve in curves if lift}
    order = StackOrder(root)
    for curve, options in chosen.items():
        if lifts.get(curve) and curve.parent not in curves:
            placement.move_up(curve, lifts[curve])
        applied_transforms.choose_unit_radius(curve)
        if request.natural and request.given.get("seed") is None and curve != curves[0]:
            options["seed"] = choose_seed(root, curve)  # now that the curves before it have theirs
        if not edit_settings(curve).is_property_set("anchor"):  # else it has been an edit before
            first = queries.read_current_lines(curve, layer_of(root))[0]
            set_anchor(tiles, curve, queries.gather_world_points(curve, [first])[0])
        stack.push(root, curve, options)
        provide_slots(root, options)
        order.sort_in(curve)
    return [curve for curve, by in lifts.items() if by]


def set_anchor(tiles: Tiles, curve: Object, point: Floats) -> None:
    """Tie the pattern of a curve's roughness to a point of the world, so that it moves along."""
    x, y, _ = transform_points(tiles.frame.from_world, point[None])[0]
    write_anchor(curve, tiles.frame.from_world @ world_matrix(curve), (x, y, 0.0))


def _choose_and_check(
    tiles: Tiles, curves: Sequence[Object], request: EditRequest
) -> dict[Object, dict[str, Any]]:
    """Return each curve's options, unless one of them cannot be added to the terrain."""
    chosen = {curve: choose_options(tiles, curve, request) for curve in curves}
    for curve, options in chosen.items():
        if (root := edit_root(curve)) and curve in curves_of(root):
            raise EarthworksError(f"'{curve.name}' is an edit of '{root.name}' already")
        _require_addable(tiles, read_edits(tiles, curve, options), f"'{curve.name}'")
    return chosen


def _require_addable(tiles: Tiles, edits: Sequence[Edit], name: str) -> None:
    """Refuse edits whose mask's name is taken, or which miss the terrain even with their banks."""
    if edits[0].mask:
        tiles.require_free(edits[0].mask)
    if any(Rect.around(line).meets(tiles.extent) for edit in edits for line in edit.lines):
        return
    if not any(each.bounds.meets(tiles.extent) for each in resolve_stack(edits, tiles.ground)):
        west, south, east, north = tiles.extent
        raise EarthworksError(
            f"{name} misses '{tiles.root.name}', which spans x {west:.7g} to {east:.7g} and "
            f"y {south:.7g} to {north:.7g}. Move it over the terrain"
        )


def add_shape(root: Object, shape: Edit, given: Mapping[str, Any]) -> Object:
    """Make a curve of an Area or a Corridor, and add it. The `given` options replace its own."""
    tiles, kind = state.live_terrain_of(root).placed(), type(shape).__name__
    given = check_options(given)
    require_consistent(given)
    edits = edits_from(lines_of(shape, tiles.ground), np.eye(4), _merge_options(shape, given))
    _require_addable(tiles, edits, f"The {kind.lower()}")
    curve = push_shape(tiles, shape, kind, collection_of(root), given)
    StackOrder(root).sort_in(curve)
    return curve


def push_shape(
    tiles: Tiles, shape: Edit, name: str, collection: Collection, given: Mapping[str, Any]
) -> Object:
    """Make a curve of an Area or a Corridor, and put it on top of the stack without any checks."""
    curve = new_curve(name, lines_of(shape, tiles.ground), tiles.frame.to_world)
    edit_settings(curve).owned = True
    collection.objects.link(curve)
    write_anchor(curve, tiles.frame.from_world @ world_matrix(curve), anchor_of(shape))
    options = _merge_options(shape, given)
    stack.push(tiles.root, curve, options)
    provide_slots(tiles.root, options)
    return curve


def _merge_options(shape: Edit, given: Mapping[str, Any]) -> dict[str, Any]:
    footprint = "corridor" if shape.is_corridor and shape.closed else "auto"
    return override_options(DEFAULTS | shape.options | {"footprint": footprint}, given)


def add_pads(root: Object, objects: Sequence[Object], given: Mapping[str, Any]) -> list[Object]:
    """Give each object a pad of its outline, which follows it. One refusal stops them all."""
    tiles, pads = state.live_terrain_of(root).placed(), []
    try:
        for obj in objects:
            lines = [line_through(ring, closed=True) for ring in placement.trace_outline(obj)]
            pads.append(new_curve(f"{obj.name[:55]} Pad", lines, np.eye(4)))
        chosen = _choose_and_check(tiles, pads, EditRequest(None, given))
    except EarthworksError:
        bpy.data.batch_remove([block for pad in pads for block in (pad, pad.data)])
        raise
    order = StackOrder(root)
    for obj, pad in zip(objects, pads, strict=True):
        pad.parent = obj
        pad.matrix_parent_inverse = to_blender(np.linalg.pinv(world_matrix(obj)))
        edit_settings(pad).owned = True
        stack.push(root, pad, chosen[pad])
        order.sort_in(pad)
    provide_surfaces(root, pads, exact_edges=True)
    return pads
