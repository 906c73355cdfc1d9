"""Recover from Object > Apply and Set Origin, on created tiles and on curves.

Those tools change an object's transform and its points by opposite amounts, so that nothing moves
in the world. No other tool does that. Each object therefore stores how it was last seen, and an
applied transform shows as a new transform with the points still in their places in the world.

A created tile's vertices must stay on the stored grid, so its object is given the transform back.
A curve keeps its new points, and what Earthworks stores in the curve's own space is adjusted.
Adopted meshes keep their new vertices too; see `carried_ground.py`.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from bpy.types import FloatAttribute, Mesh, Object
from mathutils import Matrix

from ...core.arrays import Floats, Heights
from ...core.geometry import affine
from ..curves.splines import points_of
from ..data import grid_meshes, meshes
from ..data.grid_meshes import Place
from ..data.members import CURVE_TYPES
from ..data.palettes import StoredGround
from ..data.settings import edit_settings, is_anchored
from ..data.transforms import (
    Upright,
    is_upright,
    measure_z_scale,
    to_blender,
    transform_points,
    world_matrix,
)
from .undo_journal import UndoJournal

#: On a tile's mesh: its object's transform when that was last seen.
_TRANSFORM = "earthworks_stance"
#: What a few roundings to float32 do to a coordinate, as a share of its size.
_ROUNDING = 1e-5


def last_transform(mesh: Mesh) -> Upright | None:
    """The transform that `note_transform` last stored on a mesh."""
    if not (stored := list(mesh.get(_TRANSFORM, ()))):
        return None
    return Upright((tuple(stored[:3]), tuple(stored[3:6])), *stored[6:])


def note_transform(mesh: Mesh, transform: Upright) -> Upright | None:
    """Store the transform of a tile's object. If it had another one before, return that."""
    before = last_transform(mesh)
    if before == transform or mesh.is_editmode:
        return None
    mesh[_TRANSFORM] = [*transform.plan[0], *transform.plan[1], transform.scale, transform.lift]
    return before if meshes.WRITTEN in mesh.attributes and len(mesh.vertices) else None


class _MovedTile(NamedTuple):
    """A created tile that has all the vertices of its place."""

    mesh: Mesh
    place: Place
    stored: StoredGround
    transform: Upright

    def read_written(self) -> Heights:
        return grid_meshes.read_written(self.mesh, self.place, self.stored)

    def has_kept_corner(self, before: Upright) -> bool:
        """Whether the last vertex is where it was in the world under the transform `before`."""
        x, y = grid_meshes.corners_of(self.place, self.stored)[-1]
        written = x, y, cast(FloatAttribute, self.mesh.attributes[meshes.WRITTEN]).data[-1].value
        old, new = np.array([[written], [self.mesh.vertices[-1].co[:]]], dtype=np.float32)
        return _agree_in_world(before, old, self.transform, new)


def restore_tiles(
    objects: Sequence[Object],
    transforms: Sequence[Upright],
    stored: StoredGround,
    journal: UndoJournal,
) -> list[int]:
    """Give a transform that was applied to created tiles back to them. Return their indices."""
    earlier = [note_transform(obj.data, now) for obj, now in zip(objects, transforms, strict=True)]
    tiles = {
        index: _MovedTile(obj.data, place, stored, transforms[index])
        for index, obj in enumerate(objects)
        if (place := Place.of(obj.data, stored.grid.shape))
        and grid_meshes.has_all_vertices(obj.data, place)
    }
    first = next(iter(tiles.values()), None)
    if first and not any(earlier) and grid_meshes.is_off_grid(first.mesh, first.place, stored):
        earlier = [_fit_transform(list(tiles.values()))] * len(objects)
    alike: dict[tuple[Upright, Upright], list[int]] = {}
    for index in tiles:
        if before := earlier[index]:
            alike.setdefault((before, transforms[index]), []).append(index)
    restored = []
    for (before, _), indices in alike.items():
        # A plain move of the root takes every corner along, which a few tiles are enough to show.
        if any(tiles[i].has_kept_corner(before) for i in indices[:: len(indices) // 8 + 1]):
            restored += [i for i in indices if _restore(objects[i], tiles[i], before, journal)]
    return restored


def _fit_transform(tiles: Sequence[_MovedTile]) -> Upright | None:
    """The transform that all the tiles had, if it was set and applied with no update in between."""
    rng, written, shown = np.random.default_rng(0), [], []
    for tile in tiles:
        some = rng.integers(len(tile.mesh.vertices), size=256)
        written.append(tile.read_written()[some])
        shown.append(
            transform_points(tile.transform.matrix, meshes.read_positions(tile.mesh)[some])
        )
    local, world = np.concatenate(written, dtype=np.float64), np.concatenate(shown)
    if not np.isfinite(world).all():
        return None
    present = tiles[0].transform.matrix
    matrix = affine.fit_transform(local, world, [present])
    if matrix is None or matrix is present or not is_upright(matrix):
        return None
    fits = affine.flag_explained(matrix, local, world).all()
    matrix[np.abs(matrix) < 1e-6 * np.abs(matrix).max(axis=0)] = 0  # the fit's noise
    return Upright.from_matrix(matrix) if fits and not np.array_equal(matrix, present) else None


def _restore(obj: Object, tile: _MovedTile, before: Upright, journal: UndoJournal) -> bool:
    """Give a tile the transform `before`, if that is what has gone into all its vertices."""
    written, now = tile.read_written(), meshes.read_positions(tile.mesh)
    if np.array_equal(now, written) or not _agree_in_world(before, written, tile.transform, now):
        return False
    reverse = partial(_set_matrices, obj.matrix_parent_inverse.copy(), obj.matrix_basis.copy())
    journal.record(obj, [tile.mesh], reverse)
    if obj.parent:
        from_parent = np.linalg.inv(world_matrix(obj.parent)) @ before.matrix
        _set_matrices(to_blender(from_parent), Matrix(), obj)
    else:
        _set_matrices(Matrix(), to_blender(before.matrix), obj)
    meshes.write_positions(tile.mesh, written)
    meshes.clear_fingerprint(tile.mesh)
    note_transform(tile.mesh, Upright.of(obj))
    return True


def _set_matrices(parent_inverse: Matrix, basis: Matrix, obj: Object) -> None:
    obj.matrix_parent_inverse, obj.matrix_basis = parent_inverse, basis


def _agree_in_world(one: Upright, own: Heights, other: Upright, others: Heights) -> bool:
    """Whether two sets of (n, 3) points, each under its transform, lie in the same places."""
    first, second = transform_points(one.matrix, own), transform_points(other.matrix, others)
    size = np.abs(first).max() + sum(np.abs(each.matrix[:3, 3]).max() for each in (one, other))
    return bool(np.abs(first - second).max() <= _ROUNDING * size)


def keep_width(curve: Object, *, reshaped: bool = True) -> None:
    """Keep Apply Scale from changing a corridor's width. Call it whenever the curve has changed.

    A point's radius scales the width, and the object's scale does not. But Apply Scale multiplies
    every radius, so that a bevel keeps its size. The radii are the user's, so they stay. Instead
    the curve's `unit_radius`, at which it has its plain width, is multiplied along with them.
    The radii also tell when a scale has left the object that a stamp's height must keep.

    Unless the curve may have been `reshaped`, its radii are read only if its scale has changed.
    """
    if curve.library:
        return
    stored = edit_settings(curve)
    sizes, (*last_scale, last_radius) = curve.matrix_basis.to_scale(), stored.last_seen[:]
    if last_radius and not reshaped and list(map(abs, sizes[:])) == last_scale:
        return
    scale, radius = np.abs(sizes), float(_read_radii(curve).mean())
    if last_radius and scale.all() and not math.isclose(radius, last_radius, rel_tol=1e-5):
        factor = math.hypot(*(last_scale / scale)) / math.sqrt(3)  # Blender's, for any scale
        if math.isclose(radius, last_radius * factor, rel_tol=1e-4):
            stored.unit_radius *= radius / last_radius
            stored.unit_height *= scale[2] / (last_scale[2] or 1.0)
    stored.last_seen = *scale, radius
    if not stored.stamp:  # so that a new stamp starts at its offset, whatever the curve's scale
        stored.unit_height = measure_z_scale(curve) or 1.0


def choose_unit_radius(curve: Object) -> None:
    """Allow for a scale that was applied to a curve before it became an edit, as to an SVG.

    One radius on all points is all that an applied scale leaves behind, so that radius counts as 1.
    """
    radii, stored = _read_radii(curve), edit_settings(curve)
    was_an_edit = stored.last_seen[3]  # then it knows its unit
    if radii[0] > 0 and np.ptp(radii) <= 1e-5 * radii[0] and not was_an_edit:
        stored.unit_radius = float(radii[0])


def _read_radii(curve: Object) -> Floats:
    """The radius of each control point, or a single 1 if the object has none."""
    data = curve.data
    if curve.type not in CURVE_TYPES:
        return np.ones(1)
    if curve.type == "CURVES":
        has_radii = "radius" in data.attributes and len(data.points)
        return meshes.read(data, "radius").astype(np.float64) if has_radii else np.ones(1)
    found = [meshes.gather(points_of(spline), "radius") for spline in data.splines]
    return np.concatenate(found, dtype=np.float64) if found else np.ones(1)


def keep_anchor(curve: Object) -> None:
    """Keep an applied transform from moving what is tied to a curve's anchor.

    Call it whenever the curve has changed.
    """
    stored = edit_settings(curve)
    if curve.library or not is_anchored(stored) or (samples := _sample_points(curve)) is None:
        return
    # Three rows of the matrix, and then three points with a 1 after each.
    seen = np.vstack([curve.matrix_basis[:3], np.column_stack([samples, np.ones(3)])])
    last = np.reshape(stored.last_placed[:], seen.shape)
    if np.array_equal(seen, last):
        return
    if (seen[:3] != last[:3]).any() and (seen[3:] != last[3:]).any() and last.any():
        now, before = (each[3:] @ each[:3].T for each in (seen, last))
        size = max((np.abs(each[3:]) @ np.abs(each[:3].T)).max() for each in (seen, last))
        if np.abs(now - before).max() <= _ROUNDING * size:
            back = np.linalg.pinv(seen[:3, :3])
            stored.anchor = back @ (last[:3] @ (*stored.anchor, 1.0) - seen[:3, 3])
            stored.anchor_axis = back @ (last[:3, :3] @ stored.anchor_axis[:])
            stored.anchor_side = back @ (last[:3, :3] @ stored.anchor_side[:])
    stored.last_placed = seen.ravel()


def _sample_points(curve: Object) -> Floats | None:
    """The first, middle and last control points as (3, 3), if there are any."""
    if curve.type == "CURVES":
        every, name = curve.data.points, "position"
    elif curve.type == "MESH":
        every, name = curve.data.vertices, "co"
    elif curve.type == "CURVE" and len(curve.data.splines):
        every, name = points_of(curve.data.splines[0]), "co"
    else:
        return None
    some = (0, len(every) // 2, len(every) - 1)
    return np.array([getattr(every[at], name)[:3] for at in some]) if len(every) else None
