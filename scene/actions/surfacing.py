"""Give a terrain its surfaces, and part with them."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.meshing.colouring import MATERIALS
from ...core.meshing.shown import TOLERANCE, Shown
from ...core.meshing.surfaces import Surfaces
from ...core.progress import Stage
from ..data import units
from ..data.members import (
    SURFACE_TYPES,
    add_member,
    collection_of,
    layer_of,
    surfaces_of,
)
from ..data.settings import require_editable
from ..materials.ground import metre_for
from ..materials.surfaces import default_material
from ..outputs import objects
from ..slicing import Steps, sliced, staged
from ..tiles.base import require_out_of_hand
from ..update import state
from ..update.evaluation import Evaluation
from . import waiting


def add(root: Object) -> Steps[list[str]]:
    """`provide`, with the updates before and after it."""
    require_editable(root)
    terrain = state.evaluation_of(root)
    for obj in surfaces_of(root).values():
        require_out_of_hand(obj)
    with state.paused():
        terrain.mark_stale(curves=True)
        yield from waiting.updating(terrain)  # a refusal, or Esc, leaves no new object
        told = provide(root)
        yield from waiting.updating(terrain, committed=True)
    return told


@state.paused()
def provide(root: Object) -> list[str]:
    """Make those that are missing, and start again those edited by hand. Return what to tell."""
    terrain, surfaces, told = state.evaluation_of(root), surfaces_of(root), []
    if not (surfaces or root.earthworks_terrain.is_property_set("tolerance")):
        root.earthworks_terrain.tolerance = TOLERANCE / units.metres_of(root)
    for kind in SURFACE_TYPES:
        if kind not in surfaces:
            surfaces[kind] = _new(root, kind)
        elif objects.is_hand_edited(obj := surfaces[kind]):
            told.append(f"What was edited by hand is kept as '{_copied(obj, 'Edited').name}'")
            _empty(obj)
    _enlist(root, surfaces)
    terrain.surfaces.distrust()
    terrain.mark_stale()
    return told


def _new(root: Object, kind: str) -> Object:
    name = f"{root.name[:48]} {kind.replace('_', ' ').title()}"
    tiles = state.evaluation_of(root).placed()
    metre = metre_for(max(tiles.extent.size), 1 / units.metres_of(root))
    if SURFACE_TYPES[kind] == "MESH":
        data = bpy.data.meshes.new(name)
        for look in MATERIALS[kind]:
            data.materials.append(default_material(look, metre))
    else:
        data = bpy.data.curves.new(name, "CURVE")
        data.dimensions, data.twist_mode = "3D", "Z_UP"
    obj = bpy.data.objects.new(name, data)
    obj.earthworks_surface.terrain = root
    if obj.active_material:  # Solid view shows this, while it colours the ground by its layers
        obj.color = obj.active_material.diffuse_color
    obj.lock_location = obj.lock_rotation = obj.lock_scale = True, True, True
    objects.write(obj, [], np.eye(4))
    collection_of(root).objects.link(obj)
    layer = layer_of(root)
    layer.update()
    if obj.type == "CURVE" and obj.visible_get(view_layer=layer):
        obj.hide_set(True, view_layer=layer)  # or it would take the clicks meant for the edits
    return obj


def _empty(obj: Object) -> None:
    """It stays the object that the user's nodes and modifiers point to."""
    obj.shape_key_clear()
    if obj.type == "MESH":
        obj.vertex_groups.clear()
    objects.write(obj, [], np.eye(4))


def _enlist(root: Object, surfaces: dict[str, Object]) -> None:
    members = root.earthworks_terrain.surfaces
    members.clear()
    for kind in (kind for kind in SURFACE_TYPES if kind in surfaces):
        add_member(members, kind, surfaces[kind])


def _copied(obj: Object, suffix: str) -> Object:
    """A plain copy, beside it."""
    copy = obj.copy()
    copy.data = obj.data.copy()
    copy.name = copy.data.name = f"{obj.name[:52]} {suffix}"
    objects.make_plain(copy)
    for collection in obj.users_collection:
        collection.objects.link(copy)
    if obj.hide_get(view_layer=(layer := layer_of(obj.earthworks_surface.terrain))):
        layer.update()
        copy.hide_set(True, view_layer=layer)
    return copy


def meshing(terrain: Evaluation) -> Steps[Surfaces]:
    """The surfaces that a terrain would have, if it had any. It is up to date."""
    tiles, outcome = terrain.placed(), terrain.outcome
    made = Surfaces(Shown(outcome.stack, tiles.ground, tiles.precision), outcome.resolved)
    yield from staged(sliced(made.making), Stage("Meshing"), 10 * outcome.stack.depth + 1)
    return made


def end(root: Object, *, keep: bool) -> None:
    """Remove the surfaces, or `keep` them as plain objects. Those edited by hand always stay."""
    doomed = []
    for obj in surfaces_of(root).values():
        if objects.is_hand_edited(obj) or (keep and not objects.is_empty(obj)):
            objects.make_plain(obj)
        else:
            doomed.append(obj)
    _enlist(root, {})
    data = {obj.data for obj in doomed}
    materials = {material for block in data for material in block.materials if material}
    bpy.data.batch_remove(doomed)
    for blocks in data, materials:
        bpy.data.batch_remove([block for block in blocks if not block.users])
