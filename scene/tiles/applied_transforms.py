"""Object > Apply and Set Origin move every vertex of a tile, yet they are not hand work.

They show as an object that stands otherwise than it did, with its vertices still where they were.
"""

from functools import partial

import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...core.arrays import Floats, Heights
from ..data import meshes
from ..data.meshes import GROUND, WRITTEN
from ..data.transforms import Upright, transformed, world_matrix
from ..data.undo_journal import UndoJournal

#: On a mesh: how its object stood when it was last looked at.
_TRANSFORM = "earthworks_stance"


def earlier_transform(mesh: Mesh, transform: Upright) -> Upright | None:
    """Note how a mesh's object stands. Return how it stood before, if that was otherwise."""
    now = [*transform.plan[0], *transform.plan[1], transform.scale, transform.lift]
    before = list(mesh.get(_TRANSFORM, ()))
    if before == now or mesh.is_editmode:
        return None
    mesh[_TRANSFORM] = now
    if not before or WRITTEN not in mesh.attributes or not len(mesh.vertices):
        return None
    return Upright((tuple(before[:3]), tuple(before[3:6])), *before[6:])


def take_into_ground(mesh: Mesh, before: Upright, transform: Upright) -> None:
    """If a transform has been applied to an adopted mesh, apply it to its ground too."""
    now, written = meshes.read(mesh, "position")[:, 2], meshes.read(mesh, WRITTEN)
    if GROUND not in mesh.attributes or np.array_equal(now, written):
        return
    if _agree(transform.to_world(now), before.to_world(written), before, transform):
        under = (meshes.read(mesh, GROUND) - written.astype(float)) * (
            before.scale / transform.scale
        )
        meshes.write_together(mesh, {GROUND: now + under, WRITTEN: now})


def take_back(
    obj: Object,
    axes: tuple[Floats, Floats],
    before: Upright,
    transform: Upright,
    journal: UndoJournal,
) -> bool:
    """If a transform has been applied to a created tile, give it back to the object, and say so.

    The tile's vertices must stay on the stored grid, whose x and y are `axes`.
    """
    mesh, plan = obj.data, [each.ravel() for each in np.meshgrid(*axes)]
    if len(mesh.vertices) != len(plan[0]):
        return False
    now = meshes.read(mesh, "position")
    rest = np.column_stack([*plan, meshes.read(mesh, WRITTEN)]).astype(np.float32)
    if np.array_equal(now, rest):
        return False
    if not _agree(
        transformed(transform.matrix, now), transformed(before.matrix, rest), before, transform
    ):
        return False
    journal.record(
        obj, [mesh], partial(_place, obj.matrix_parent_inverse.copy(), obj.matrix_basis.copy())
    )
    if obj.parent:
        above = np.linalg.inv(world_matrix(obj.parent))
        _place(Matrix((above @ before.matrix).tolist()), Matrix(), obj)
    else:
        _place(Matrix(), Matrix(before.matrix.tolist()), obj)
    meshes.write_positions(mesh, rest)
    earlier_transform(mesh, Upright.of(obj))
    return True


def _agree(one: Floats | Heights, other: Floats | Heights, *transforms: Upright) -> bool:
    """Whether places in the world are the same, but for the rounding of float32."""
    size = np.abs(other).max() + sum(
        np.abs(transform.matrix[:3, 3]).max() for transform in transforms
    )
    return bool(np.abs(one - other).max() <= 1e-5 * size)


def _place(parent_inverse: Matrix, basis: Matrix, obj: Object) -> None:
    obj.matrix_parent_inverse, obj.matrix_basis = parent_inverse, basis
