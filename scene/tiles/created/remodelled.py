"""Take up a created tile whose vertices or faces the user has changed."""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ....core.apply.stack import Stack
from ....core.arrays import Flags, Floats
from ....core.geometry import affine, graphs
from ....core.geometry.triangles import heights_on
from ....core.terrain.heightfield import Heightfield
from ....core.terrain.voids import filled
from ...data import meshes
from ...data.ground import StoredGround, WorldGround
from .. import paintwork
from ..keeping import keep_hidden
from . import layout
from .layout import Place


def set_aside(obj: Object, place: Place | None, ground: WorldGround, stack: Stack) -> str:
    """Keep a remodelled tile as an object of its own, and take its heights into a fresh one."""
    note, changed, paint = keep_hidden(obj), obj.data, paintwork.read(obj)
    obj.data = fresh = bpy.data.meshes.new(obj.name)
    for material in changed.materials:
        fresh.materials.append(material)
    if place and layout.lay_out(fresh, place, ground.stored) and _has_surface(changed):
        (patch,) = layout.computed(ground, stack, place.tiling, place.node.level, [place.window])
        graded = patch.heights[place.window.within(patch.window)]
        positions = meshes.read(fresh, "position")
        samples = np.column_stack([positions[:, :2], graded.ravel()]).astype(np.float64)
        now = _untransformed(changed, place, ground.stored)
        positions[:, 2] += _rises(changed, now, samples, graded.shape)
        meshes.write_positions(fresh, positions)
        paintwork.transfer(paintwork.less_shading(paint), changed, now, [(obj, samples)])
        paintwork.choose(fresh, paintwork.choices_of(changed))
    meshes.make_plain(changed)
    return note


def keep_faces(objects: Iterable[Object]) -> list[str]:
    """Keep a copy of each tile whose faces the user has changed, before it goes. Return notes."""
    notes = []
    for obj in objects:
        if len(obj.data.vertices) and not layout.has_own_faces(obj.data):
            notes.append(keep_hidden(obj))
    return notes


def _has_surface(mesh: Mesh) -> bool:
    carries = meshes.WRITTEN in mesh.attributes and meshes.has_faces(mesh)
    return bool(carries and np.isfinite(meshes.read(mesh, "position")).all())


def _untransformed(mesh: Mesh, place: Place, stored: StoredGround) -> Floats:
    """The vertices, less any transform that has taken them all off the grid."""
    now = meshes.read(mesh, "position").astype(np.float64)
    if layout.has_own_faces(mesh):
        rest, used = layout.written_positions(mesh, place, stored), meshes.in_faces(mesh)
        matrix = affine.transform_between(rest[used].astype(np.float64), now[used])
        if matrix is not None and not affine.keeps_plan(matrix):
            return affine.mapped(np.linalg.inv(matrix), now)
    return now


def _rises(mesh: Mesh, now: Floats, samples: Floats, shape: tuple[int, ...]) -> Floats:
    """How far the mesh's top lies above what the tile showed, at each graded sample."""
    written, triangles = meshes.read(mesh, meshes.WRITTEN), meshes.triangles(mesh)
    slack = 1e-6 * float(np.abs(samples).max())
    own = triangles[_own(mesh, now)[triangles].all(axis=1)]
    shown = heights_on(np.column_stack([now[:, :2], written]), own, samples, slack)
    # Where a Boolean has cut the tile's own faces away, it showed the graded ground. The edits may
    # have changed since, by about as much there as all around.
    behind = np.reshape(shown - samples[:, 2], shape)
    behind[:] = 0 if np.isnan(behind).all() else filled(Heightfield(behind)).heights
    rises = heights_on(now, triangles, samples, slack) - samples[:, 2] - behind.ravel()
    # Interpolation leaves a little noise on vertices that were added but not moved.
    return np.where(np.abs(rises) > 4 * slack, rises, 0)


def _own(mesh: Mesh, now: Floats) -> Flags:
    """Which vertices have a written height. Those from another mesh have zero in its place.

    But the Exact Boolean gives its cutter's vertices the attributes of the tile's first ones. They
    show as an island apart from the tile's largest, with no vertex at its written height.
    """
    written, edges = meshes.read(mesh, meshes.WRITTEN), meshes.edges(mesh)
    marked = meshes.read(mesh, meshes.OWN) if meshes.OWN in mesh.attributes else now[:, 2] == 0
    own = marked | (written != 0)
    labels = graphs.islands(len(own), edges[own[edges].all(axis=1)])
    real = np.bincount(labels, own & (now[:, 2] == written)) > 0
    real[np.bincount(labels).argmax()] = True
    return np.asarray(own & real[labels])
