"""Tell what Separate and Join have made of adopted meshes, from the faces that they leave."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...core.arrays import Floats, Indices
from ...core.geometry.triangles import coincident, heights_on
from . import meshes
from .members import JOINED, in_scenes, tile_root
from .transforms import transformed, world_matrix

#: So many faces are enough to tell where a mesh lies.
_MOST_FACES = 500


def is_piece(copy: Object, tiles: Sequence[Object]) -> bool:
    """Whether a copy of a tile's object has faces that the tile no longer has, as Separate makes.

    Those of a duplicate lie on the tile's own.
    """
    sources = [obj for obj in tiles if np.array_equal(world_matrix(obj), world_matrix(copy))]
    points, triangles = _plan_of(copy)
    if not sources or not len(triangles):
        return False
    centres = points[triangles[:: len(triangles) // _MOST_FACES + 1]].mean(axis=1)
    covered = [~np.isnan(heights_on(*_plan_of(obj), centres, _slack(centres))) for obj in sources]
    return bool(np.any(covered, axis=0).mean() < 0.5)


def make_piece(obj: Object) -> None:
    """Let a copy of a tile's object forget the mesh and modifiers that only the tile gets back."""
    settings = obj.earthworks_tile
    for name in settings.modifiers.keys():  # noqa: SIM118
        if modifier := obj.modifiers.get(name):
            obj.modifiers.remove(modifier)
    settings.original = None
    settings.modifiers.clear()


def note_joins(root: Object) -> None:
    """Mark the deleted tiles whose faces live on in another tile, as Join leaves them.

    They stay listed, since undo may bring them back and leave the root as it is.
    """
    listed = (member.object for member in root.earthworks_terrain.tiles)
    tiles, present = [obj for obj in listed if obj and tile_root(obj) == root], in_scenes()
    shown = [obj for obj in tiles if obj.session_uid in present]
    for obj in shown:
        obj.pop(JOINED, None)
    deleted = [obj for obj in tiles if obj.session_uid not in present and JOINED not in obj]
    if not (deleted and shown) or any(obj.data.is_editmode for obj in tiles):
        return
    others = np.concatenate([_centres(obj) for obj in shown])
    for obj in deleted:
        if len(own := _centres(obj)):
            own = own[:: len(own) // _MOST_FACES + 1]
            slack = 4 * _slack(own)
            low, high = own.min(axis=0) - slack, own.max(axis=0) + slack
            near = ((others >= low) & (others <= high)).all(axis=1)
            labels = coincident(np.concatenate([own, others[near]]), slack)
            if np.isin(labels[: len(own)], labels[len(own) :]).mean() > 0.5:
                obj[JOINED] = True


def _slack(points: Floats) -> float:
    return 1e-6 * float(np.abs(points).max())


def _centres(obj: Object) -> Floats:
    return transformed(world_matrix(obj), meshes.gather(obj.data.polygons, "center", 3))


def _plan_of(obj: Object) -> tuple[Floats, Indices]:
    """A mesh's triangles, laid flat where its vertices were before any were moved."""
    if not obj.data.is_editmode:
        return _flat(obj.data)
    obj.update_from_editmode()
    mesh = obj.data.copy()  # attributes cannot be read in Edit Mode
    try:
        return _flat(mesh)
    finally:
        bpy.data.meshes.remove(mesh)


def _flat(mesh: Mesh) -> tuple[Floats, Indices]:
    points = np.zeros((len(mesh.vertices), 3))
    if len(points):
        name = meshes.PLAN if meshes.PLAN in mesh.attributes else "position"
        points[:, :2] = meshes.read(mesh, name)[:, :2]
    return points, meshes.triangles(mesh)
