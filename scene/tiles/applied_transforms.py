"""Object > Apply and Set Origin move every vertex of a tile, yet they are not hand work.

They show as an object that stands otherwise than it did, with its vertices still where they were.
"""

from functools import partial

import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...core.arrays import Floats, Heights
from ..data import meshes, undo_journal
from ..data.meshes import GROUND, WRITTEN
from ..data.transforms import Stance, transformed, world_matrix

#: On a mesh: how its object stood when it was last looked at.
_STANCE = "earthworks_stance"


def earlier_stance(mesh: Mesh, stance: Stance) -> Stance | None:
    """Note how a mesh's object stands. Return how it stood before, if that was otherwise."""
    now = [*stance.plan[0], *stance.plan[1], stance.scale, stance.lift]
    before = list(mesh.get(_STANCE, ()))
    if before == now or mesh.is_editmode:
        return None
    mesh[_STANCE] = now
    if not before or WRITTEN not in mesh.attributes or not len(mesh.vertices):
        return None
    return Stance((tuple(before[:3]), tuple(before[3:6])), *before[6:])


def take_into_ground(mesh: Mesh, before: Stance, stance: Stance) -> None:
    """If a transform has been applied to an adopted mesh, apply it to its ground too."""
    now, written = meshes.read(mesh, "position")[:, 2], meshes.read(mesh, WRITTEN)
    if GROUND not in mesh.attributes or np.array_equal(now, written):
        return
    if _agree(stance.to_world(now), before.to_world(written), before, stance):
        under = (meshes.read(mesh, GROUND) - written.astype(float)) * (before.scale / stance.scale)
        meshes.write_together(mesh, {GROUND: now + under, WRITTEN: now})


def take_back(obj: Object, axes: tuple[Floats, Floats], before: Stance, stance: Stance) -> bool:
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
        transformed(stance.matrix, now), transformed(before.matrix, rest), before, stance
    ):
        return False
    undo_journal.record(
        obj, [mesh], partial(_place, obj.matrix_parent_inverse.copy(), obj.matrix_basis.copy())
    )
    if obj.parent:
        above = np.linalg.inv(world_matrix(obj.parent))
        _place(Matrix((above @ before.matrix).tolist()), Matrix(), obj)
    else:
        _place(Matrix(), Matrix(before.matrix.tolist()), obj)
    meshes.write_positions(mesh, rest)
    earlier_stance(mesh, Stance.of(obj))
    return True


def _agree(one: Floats | Heights, other: Floats | Heights, *stances: Stance) -> bool:
    """Whether places in the world are the same, but for the rounding of float32."""
    size = np.abs(other).max() + sum(np.abs(stance.matrix[:3, 3]).max() for stance in stances)
    return bool(np.abs(one - other).max() <= 1e-5 * size)


def _place(parent_inverse: Matrix, basis: Matrix, obj: Object) -> None:
    obj.matrix_parent_inverse, obj.matrix_basis = parent_inverse, basis
