"""Add Edit on a selection: find or adopt the terrain, lift the curves onto it, and add them."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.errors import EarthworksError
from ..curves import radii
from ..data.members import CURVE_TYPES, edit_root, is_orphan, root_of
from ..update import state
from . import adopting, furnishing, placing, repairing, reshaping, stacking
from .ordering import Order


def terrain_among(objects: Sequence[Object]) -> Object | None:
    """The terrain whose root or tiles are among some objects."""
    others = [obj for obj in objects if obj.type not in CURVE_TYPES and not edit_root(obj)]
    roots = [root for root in dict.fromkeys(map(root_of, others)) if root]
    if len(roots) > 1:
        raise EarthworksError(
            f"Both '{roots[0].name}' and '{roots[1].name}' are selected. Choose one"
        )
    if not roots and (orphan := next(filter(is_orphan, others), None)):
        return repairing.new_root_for(orphan)
    return roots[0] if roots else None


def outlines_among(objects: Sequence[Object]) -> list[Object]:
    """The curves; or else the texts; or else the meshes, which beside those are the ground."""
    for types in CURVE_TYPES, ("FONT",):
        if found := [obj for obj in objects if obj.type in types]:
            return [obj for obj in found if not edit_root(obj)] or found
    meshes = [obj for obj in objects if obj.type == "MESH" and not is_orphan(obj)]
    if found := [obj for obj in meshes if not root_of(obj)] or list(filter(edit_root, meshes)):
        return found
    raise EarthworksError("No curve is selected, nor text or a mesh. Select an outline or a line")


def has_corridor(curve: Object) -> bool:
    root = edit_root(curve)
    results = state.evaluation_of(root).outcome.of(curve) if root else []
    return any(each.edit.is_corridor for each in results)


@state.paused()
def add(
    objects: Sequence[Object],
    preset: str | None,
    given: Mapping[str, Any],
    *,
    lift: bool,
    natural: bool,
) -> tuple[list[Object], list[str]]:
    """Return the curves that were added, and what to tell the user. A refusal changes nothing."""
    curves = outlines_among(objects)
    for curve in curves:
        stacking.require_curve(curve)
    with stacking.read_as_given(curves, given):
        return curves, _add(objects, curves, preset, given, lift, natural)


def _add(
    objects: Sequence[Object],
    curves: Sequence[Object],
    preset: str | None,
    given: Mapping[str, Any],
    lift: bool,
    natural: bool,
) -> list[str]:
    others = [obj for obj in objects if obj not in curves and not edit_root(obj)]
    root, grounds = terrain_among(objects), [obj for obj in others if obj.type == "MESH"]
    if root is None and not grounds:
        root = placing.root_under(np.concatenate([placing.points_of(curve) for curve in curves]))
    if root:
        return _add_to(root, curves, preset, given, lift, natural)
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
    root, notes = adopting.adopt(grounds)
    try:
        return notes + _add_to(root, curves, preset, given, lift, natural)
    except EarthworksError:
        reshaping.release(root, keep_result=False)
        bpy.data.batch_remove(set(bpy.data.meshes) - before)
        raise


def _add_to(
    root: Object,
    curves: Sequence[Object],
    preset: str | None,
    given: Mapping[str, Any],
    lift: bool,
    natural: bool,
) -> list[str]:
    terrain = state.evaluation_of(root)
    tiles = terrain.placed()
    options = [
        stacking.options_for(tiles, curve, preset, given, natural=natural) for curve in curves
    ]
    for curve, own in zip(curves, options, strict=True):
        stacking.require_addable(tiles, curve, own)
    lifts = placing.lifts_needed(root, curves) if lift else [0.0] * len(curves)
    order = Order(root)
    for curve, own, by in zip(curves, options, lifts, strict=True):
        if by and curve.parent not in curves:
            placing.move_up(curve, by)
        radii.allow_for_earlier_scale(curve)
        if natural and given.get("seed") is None:  # now that those before it have theirs
            own["seed"] = stacking.own_seed(root, curve)
        stacking.tie(tiles, curve)
        stacking.enlist(root, curve, own)
        order.settle(curve)
    furnishing.provide_surfaces(root, curves)
    terrain.update_now()
    return [f"Moved '{curve.name}' onto the ground" for curve in compress(curves, lifts)][:1]
