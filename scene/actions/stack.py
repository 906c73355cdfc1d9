"""Change a terrain's list of edits: put a curve on it, take one off, move one or duplicate one."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.errors import EarthworksError
from ...formats.migration import FORMAT_VERSION
from ..data.members import OUTLINE_TYPES, collection_of, curves_of, set_stack
from ..data.settings import edit_settings, require_editable, terrain_settings, write_options
from ..recovery import applied_transforms
from ..update import state


def push(root: Object, curve: Object, options: Mapping[str, Any]) -> None:
    """Put a curve on top of the stack and make it active, with options that have been checked."""
    settings, stored = terrain_settings(root), edit_settings(curve)
    applied_transforms.keep_width(curve)  # before it has a stamp, whose height counts from now
    write_options(curve, options)
    stored.added_as, stored.version = curve.type, FORMAT_VERSION
    stored.terrain, stored.enlisted = root, True
    applied_transforms.keep_anchor(curve)
    curve.show_in_front = True
    if curve.type in OUTLINE_TYPES and curve.display_type == "TEXTURED":
        curve.display_type = "WIRE"  # or its faces would hide the ground that they grade
    if not curve.users_collection:
        collection_of(root).objects.link(curve)
    settings.stack.add().object = curve
    settings.active = len(settings.stack) - 1
    root.update_tag(refresh={"OBJECT"})
    state.live_terrain_of(root).mark_stale()


def remove(root: Object, curves: Sequence[Object]) -> None:
    """Take edits off the stack. The user's own curves stay in the scene, and keep their options."""
    require_editable(root)
    gone = set(curves)
    store(root, [curve for curve in curves_of(root) if curve not in gone])
    for curve in curves:
        edit_settings(curve).terrain, edit_settings(curve).enlisted = None, False
        curve.show_in_front = False
        if curve.type in OUTLINE_TYPES and curve.display_type == "WIRE":
            curve.display_type = "TEXTURED"
    owned = [curve for curve in curves if edit_settings(curve).owned and not curve.children]
    data = {curve.data for curve in owned}
    bpy.data.batch_remove(owned)
    bpy.data.batch_remove([block for block in data if not block.users])


def move(root: Object, curve: Object, index: int) -> None:
    """Give an edit another place in the stack. A negative index counts from the top."""
    require_editable(root)
    if not isinstance(index, int | np.integer):
        raise EarthworksError(f"A place in the stack is a whole number, not {index!r}")
    curves = [each for each in curves_of(root) if each != curve]
    curves.insert(index if index >= 0 else max(len(curves) + 1 + index, 0), curve)
    store(root, curves)


def duplicate(root: Object, curve: Object) -> Object:
    """Make a copy of an edit just above it, and make the copy active."""
    require_editable(root)
    curves, copy = curves_of(root), curve.copy()
    copy.data = curve.data.copy()
    for collection in curve.users_collection:
        collection.objects.link(copy)
    curves.insert(curves.index(curve) + 1, copy)
    store(root, curves, active=copy)
    return copy


def store(root: Object, curves: list[Object], active: Object | None = None) -> None:
    """Replace the stack with `curves`, and drop the table that was cached of the old one."""
    set_stack(root, curves, active)
    terrain = state.live_terrain_of(root)
    terrain.outcome.stack_rows = None
    terrain.mark_stale()
