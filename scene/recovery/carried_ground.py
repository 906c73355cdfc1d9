"""Carry an adopted mesh's ground along with whatever has been done to its vertices.

Hand work is added to the ground, which lies straight below or above each vertex. But Object > Apply
and Join turn and scale the vertices, and with them the way from each vertex to its ground. Blender
does neither to attributes. So a mesh stores where its vertices were, and the transform is fitted to
where they are now. Nothing has to be seen as it happens, and undo restores all of it together.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Object

from ...core.arrays import Flags, Floats, Heights, Indices
from ...core.geometry import affine
from ...core.geometry.meshes import label_islands, spread_values
from ..data import meshes
from ..data.meshes import GROUND, PLAN, WRITTEN
from ..data.transforms import Upright
from .applied_transforms import note_transform
from .undo_journal import redate

_UP = np.array([0, 0, 1.0])
#: Each island gets a fit of its own. Beyond this many, the smallest get the whole mesh's.
_MOST_ISLANDS = 256


def add_hand_work(ground: Heights, written: Heights, now: Heights) -> Heights:
    """The ground plus `now - written`. Where no edit lies, that is `now` to the bit."""
    added = (ground + (now.astype(np.float64) - written)).astype(np.float32)
    return np.where(ground == written, now, added)


class CarriedGround(NamedTuple):
    """A mesh's vertices and their ground, with all that was done to the vertices taken in."""

    #: (n, 3) and (n,), in the mesh's own coordinates.
    positions: Heights
    ground: Heights
    #: Whether the mesh was transformed, which unlike hand work does not move its neighbours.
    was_transformed: bool = False

    def move(self, vertices: Indices, by: Floats) -> None:
        """Move some vertices by (n, 3) amounts, and their ground with them."""
        before = self.positions[vertices, 2]
        self.positions[vertices] += by
        after = self.positions[vertices, 2]
        self.ground[vertices] = add_hand_work(self.ground[vertices], before, after)

    def write(self, mesh: Mesh) -> None:
        """Give a mesh these vertices and this ground, with no hand work left over."""
        if PLAN not in mesh.attributes:
            mesh.attributes.new(PLAN, "FLOAT2", "POINT")
        stored = {PLAN: self.positions[:, :2], WRITTEN: self.positions[:, 2], GROUND: self.ground}
        meshes.write_positions(mesh, self.positions, stored)


def has_ground(mesh: Mesh) -> bool:
    return len(mesh.vertices) > 0 and GROUND in mesh.attributes


def find_ground(obj: Object) -> CarriedGround:
    """The ground that a mesh carries, however it has been damaged; or else the mesh's shape."""
    mesh = obj.data
    if not has_ground(mesh):
        positions = np.nan_to_num(meshes.read_positions(mesh), posinf=0, neginf=0)
        return CarriedGround(positions, positions[:, 2])
    mend(mesh)
    take_transforms([mesh], [Upright.of(obj)])
    return carry([mesh])[0]


def mend(mesh: Mesh) -> None:
    """Make a mesh that `has_ground` fit for `carry`. A vertex at no finite position goes back."""
    positions = meshes.read_positions(mesh)
    if WRITTEN not in mesh.attributes:
        meshes.write(mesh, WRITTEN, positions[:, 2])
    if (lost := ~np.isfinite(positions).all(axis=1)).any():
        positions[lost] = np.nan_to_num(_read_written(mesh)[lost], posinf=0, neginf=0)
        meshes.write_positions(mesh, positions)


def take_transforms(tiles: Sequence[Mesh], transforms: Sequence[Upright]) -> None:
    """Carry the ground through any transform applied to some meshes, whose objects now have those.

    A mesh that has only had hand work is left as it is.
    """
    changed, applied = [], []
    for mesh, transform in zip(tiles, transforms, strict=True):
        before = note_transform(mesh, transform)
        if not has_ground(mesh) or WRITTEN not in mesh.attributes or mesh.shape_keys:
            continue
        positions = meshes.read_positions(mesh)
        if np.isfinite(positions).all() and not np.array_equal(positions, _read_written(mesh)):
            changed.append(mesh)
            if before:
                applied.append(np.linalg.inv(transform.matrix) @ before.matrix)
    for mesh, result in zip(changed, carry(changed, applied), strict=True):
        if result.was_transformed:
            result.write(mesh)
            meshes.clear_fingerprint(mesh)
            redate(mesh)


def carry(tiles: Sequence[Mesh], applied: Sequence[Floats] = ()) -> list[CarriedGround]:
    """What has become of the ground of some meshes, which have written heights and finite vertices.

    `applied` are 4 x 4 matrices that the objects have lost, and their vertices may have gained.
    """
    moves = [(_read_written(mesh), meshes.read_positions(mesh)) for mesh in tiles]
    pairs = [(before.astype(np.float64), now.astype(np.float64)) for before, now in moves]
    guesses = list({matrix.tobytes(): matrix for matrix in applied}.values())
    # A tile that an edit has levelled all over shows no scale along Z, but may share the others'.
    uneven = next((pair for pair in pairs if not affine.is_flat(pair[0])), None)
    if uneven and (shared := affine.fit_transform(*uneven)) is not None:
        guesses.append(shared)
    return [_carry(mesh, *pair, guesses, applied) for mesh, pair in zip(tiles, pairs, strict=True)]


def _carry(
    mesh: Mesh, before: Floats, now: Floats, guesses: Sequence[Floats], applied: Sequence[Floats]
) -> CarriedGround:
    ground, edges = meshes.read(mesh, GROUND), meshes.read_edges(mesh)
    depth = ground - before[:, 2]
    # Vertices that came from another mesh, by Join or a Boolean, have zero in every attribute.
    foreign = ~before.any(axis=1) & (ground == 0)
    # For each vertex, what has become of a unit step up.
    up, was_transformed = np.tile(_UP, (len(now), 1)), False
    unexplained = ~foreign
    for part in _parts_to_fit(~foreign, depth != 0, unexplained, edges):
        matrix = affine.fit_transform(before[part], now[part], guesses)
        if matrix is None:
            continue
        unexplained[part] = ~affine.flag_explained(matrix, before[part], now[part])
        # A vertex with hand work has gone along too, unless it is nearer to where it was.
        ends = affine.transform_points(matrix, before[part]), before[part]
        from_moved, from_old = (np.abs(end - now[part]).max(axis=1) for end in ends)
        up[part[~unexplained[part] | (from_moved < from_old)]] = _snap_upright(matrix[:3, 2])
        was_transformed |= not affine.keeps_plan(matrix) or any(matrix is it for it in applied)
        if foreign.any():  # a vertex of our own that lay at the origin has all zeros too
            foreign &= ~affine.flag_explained(matrix, before, now)

    foreign |= _flag_cutter(before, now, unexplained)
    positions = now.astype(np.float32)
    result = add_hand_work(ground, before[:, 2].astype(np.float32), positions[:, 2])
    under = now + up * spread_values(depth, ~foreign, edges)[:, None]
    turned = (up != _UP).any(axis=1) | foreign
    result[turned] = under[turned, 2]
    # Where the ground no longer lies straight under a vertex, the vertex moves to the ground.
    tilted = up[:, :2].any(axis=1)
    positions[tilted] = under[tilted]
    return CarriedGround(positions, result, was_transformed)


def _parts_to_fit(
    own: Flags, edited: Flags, unexplained: Flags, edges: Indices
) -> Iterator[Indices]:
    """The vertices of the whole mesh, and then of each island that the first fit has not explained.

    The caller updates `unexplained` after the first. Only islands with `edited` vertices matter.
    """
    yield np.flatnonzero(own)
    if (edited & unexplained).any():
        labels = label_islands(len(own), edges)
        sizes, wanted = np.bincount(labels), np.unique(labels[edited & unexplained])
        for label in wanted[np.argsort(-sizes[wanted])][:_MOST_ISLANDS]:
            if affine.FEWEST <= sizes[label] < len(own):
                yield np.flatnonzero(own & (labels == label))


def _flag_cutter(before: Floats, now: Floats, unexplained: Flags) -> Flags:
    """The vertices that have another's stored place, as the Exact Boolean gives its cutter's."""
    claims = unexplained & (before[:, :2] != now[:, :2]).any(axis=1)
    if claims.any():
        places = before[:, 0] + 1j * before[:, 1]
        claims[claims] = np.isin(places[claims], places[~unexplained])
    return np.asarray(claims)


def _snap_upright(up: Floats) -> Floats:
    """Drop a fit's noise, so that ground which was not tilted stays under its vertices."""
    if np.abs(up[:2]).max() > 1e-5 * abs(up[2]):
        return up
    return _UP if abs(up[2] - 1) < 1e-6 else _UP * up[2]


def _read_written(mesh: Mesh) -> Heights:
    """Where the (n, 3) vertices were when they were last written, or their hand work taken."""
    plan = meshes.read(mesh, PLAN if PLAN in mesh.attributes else "position")[:, :2]
    return np.column_stack([plan, meshes.read(mesh, WRITTEN)])
