"""Take up a created tile whose vertices or faces the user has changed."""

import bpy
import numpy as np
from bpy.types import Object

from ....core.geometry.triangles import heights_on
from ...data import meshes
from ...data.ground import StoredGround
from ...data.members import collection_of
from . import layout
from .layout import Place


def set_aside(obj: Object, place: Place | None, stored: StoredGround) -> str:
    """Keep a remodelled tile as an object of its own, and take its heights into a fresh one."""
    kept, changed = obj.copy(), obj.data
    kept.name = f"{obj.name[:50]} Remodelled"
    kept.property_unset("earthworks_tile")
    kept.lock_location = kept.lock_rotation = kept.lock_scale = False, False, False
    kept.hide_viewport = kept.hide_render = True
    collection_of(obj.earthworks_tile.terrain).objects.link(kept)
    obj.data = fresh = bpy.data.meshes.new(obj.name)
    for material in changed.materials:
        fresh.materials.append(material)
    laid = place and layout.lay_out(fresh, place, stored)
    if laid and meshes.WRITTEN in changed.attributes and len(changed.polygons):
        work = meshes.read(changed, "position").astype(np.float64)
        work[:, 2] -= meshes.read(changed, meshes.WRITTEN)
        positions = meshes.read(fresh, "position")
        if np.isfinite(work).all():
            slack = 1e-6 * float(np.abs(positions).max())
            found = heights_on(work, meshes.triangles(changed), positions.astype(np.float64), slack)
            # Interpolation leaves a little noise on vertices that were added but not moved.
            positions[:, 2] += np.where(np.abs(found) > 4 * slack, found, 0)
            meshes.write_positions(fresh, positions)
    meshes.make_plain(changed)
    return f"Your changed mesh is kept, hidden, as '{kept.name}'"
