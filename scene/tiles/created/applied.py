"""Give a transform that was applied to created tiles back to their objects.

Object > Apply and Set Origin move every vertex, and a created tile's must stay on the stored grid.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....core.arrays import Heights
from ....core.geometry import affine
from ...data import meshes
from ...data.ground import StoredGround
from ...data.transforms import Upright, is_upright, transformed, world_matrix
from ..base import Tiles, clear_fingerprint
from ..stance import earlier_transform
from .layout import Place, written_positions


def take_back(tiles: Tiles, places: Sequence[Place | None], stored: StoredGround) -> None:
    """Find the tiles that stand otherwise than they did, with their vertices where they were."""
    earlier = list(map(earlier_transform, (obj.data for obj in tiles.objects), tiles.transforms))
    shown = {i: place for i, place in enumerate(places) if place and _has_grid(tiles, i, place)}
    if shown and not any(earlier) and is_off_grid(tiles, *next(iter(shown.items())), stored):
        earlier = [_unseen(tiles, shown, stored)] * len(places)
    alike: dict[tuple[Upright, Upright], list[int]] = {}
    for index in shown:
        if stood := earlier[index]:
            alike.setdefault((stood, tiles.transforms[index]), []).append(index)
    # A plain move of the root takes every corner along, which a few tiles are enough to show.
    applied = [
        (index, shown[index], before)
        for (before, _), own in alike.items()
        if any(
            _corner_stayed(tiles, i, before, shown[i], stored) for i in own[:: len(own) // 8 + 1]
        )
        for index in own
    ]
    for index, place, before in applied:
        obj = tiles.objects[index]
        rest, now = written_positions(obj.data, place, stored), meshes.read(obj.data, "position")
        if not np.array_equal(now, rest) and _agree(before, rest, tiles.transforms[index], now):
            back = partial(_place, obj.matrix_parent_inverse.copy(), obj.matrix_basis.copy())
            tiles.journal.record(obj, [obj.data], back)
            _stand(obj, before)
            meshes.write_positions(obj.data, rest)
            clear_fingerprint(obj.data)
            tiles.transforms[index] = Upright.of(obj)
            earlier_transform(obj.data, tiles.transforms[index])
            tiles.notes.append("A created terrain's tiles keep their transform and origin")


def is_off_grid(tiles: Tiles, index: int, place: Place, stored: StoredGround) -> bool:
    """Whether a tile's first or last vertex has moved sideways. It takes no time."""
    vertices = tiles.objects[index].data.vertices
    corners = np.array([axis[[0, -1]] for axis in place.axes(stored)], dtype=np.float32).T
    return len(vertices) > 0 and not np.array_equal(corners, [vertices[i].co[:2] for i in (0, -1)])


def _corner_stayed(
    tiles: Tiles, index: int, before: Upright, place: Place, stored: StoredGround
) -> bool:
    """Whether a tile's last vertex is where it was in the world. It takes no time."""
    mesh, (xs, ys) = tiles.objects[index].data, place.axes(stored)
    rest = xs[-1], ys[-1], mesh.attributes[meshes.WRITTEN].data[-1].value
    points = np.array([[rest], [mesh.vertices[-1].co[:]]], dtype=np.float32)
    return _agree(before, points[0], tiles.transforms[index], points[1])


def _has_grid(tiles: Tiles, index: int, place: Place) -> bool:
    mesh, (rows, cols) = tiles.objects[index].data, place.window.shape
    return len(mesh.vertices) == rows * cols and meshes.WRITTEN in mesh.attributes


def _unseen(tiles: Tiles, shown: dict[int, Place], stored: StoredGround) -> Upright | None:
    """How all the tiles stood, if that was set and applied with no update in between."""
    rng, rests, nows = np.random.default_rng(0), [], []
    for index, place in shown.items():
        mesh = tiles.objects[index].data
        some = rng.integers(len(mesh.vertices), size=256)
        rests.append(written_positions(mesh, place, stored)[some])
        nows.append(
            transformed(tiles.transforms[index].matrix, meshes.read(mesh, "position")[some])
        )
    rest, now = np.concatenate(rests, dtype=np.float64), np.concatenate(nows)
    if not np.isfinite(now).all():
        return None
    present = tiles.transforms[next(iter(shown))].matrix
    matrix = affine.transform_between(rest, now, [present])
    if matrix is None or matrix is present or not is_upright(matrix):
        return None
    whole = affine.explains(matrix, rest, now).all()
    matrix[np.abs(matrix) < 1e-6 * np.abs(matrix).max(axis=0)] = 0  # the fit's noise
    return Upright.from_matrix(matrix) if whole and not np.array_equal(matrix, present) else None


def _agree(one: Upright, points: Heights, other: Upright, others: Heights) -> bool:
    """Whether places in the world are the same, but for the rounding of float32."""
    first, second = transformed(one.matrix, points), transformed(other.matrix, others)
    size = np.abs(first).max() + sum(np.abs(each.matrix[:3, 3]).max() for each in (one, other))
    return bool(np.abs(first - second).max() <= 1e-5 * size)


def _stand(obj: Object, transform: Upright) -> None:
    if obj.parent:
        above = np.linalg.inv(world_matrix(obj.parent))
        _place(Matrix((above @ transform.matrix).tolist()), Matrix(), obj)
    else:
        _place(Matrix(), Matrix(transform.matrix.tolist()), obj)


def _place(parent_inverse: Matrix, basis: Matrix, obj: Object) -> None:
    obj.matrix_parent_inverse, obj.matrix_basis = parent_inverse, basis
