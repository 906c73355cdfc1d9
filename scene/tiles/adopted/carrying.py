"""Carry an adopted mesh's ground along with whatever has been done to its vertices.

Hand work is added to the ground, which lies straight below or above each vertex. But Object > Apply
and Join turn and scale the vertices, and with them the way from each to its ground. Blender does
neither to attributes, so a mesh remembers where its vertices were, and the transform is found from
that. Nothing has to be seen as it happens, and undo restores all of it together.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh

from ....core.arrays import Flags, Floats, Heights, Indices
from ....core.geometry import affine, graphs
from ...data import meshes, undo_journal
from ...data.meshes import GROUND, PLAN, WRITTEN
from ...data.transforms import Upright
from ..base import clear_fingerprint, with_hand_work
from ..stance import earlier_transform

_UP = np.array([0, 0, 1.0])
#: Each island takes a fit of its own. The smallest, beyond this many, go with the whole.
_MOST_ISLANDS = 256


class Carried(NamedTuple):
    """A mesh's vertices and their ground, with all that was done to them taken in."""

    positions: Heights
    ground: Heights
    #: Whether the mesh was transformed, which unlike hand work does not concern its neighbours.
    transformed: bool = False

    def move(self, vertices: Indices, by: Floats) -> None:
        """Move some vertices, and their ground with them."""
        before = self.positions[vertices, 2]
        self.positions[vertices] += by
        after = self.positions[vertices, 2]
        self.ground[vertices] = with_hand_work(self.ground[vertices], before, after)

    def write(self, mesh: Mesh) -> None:
        meshes.write_ground(mesh, self.positions, self.ground)


def take_transforms(tiles: Sequence[Mesh], transforms: Sequence[Upright]) -> None:
    """Take up the transforms that have been applied to some meshes. Hand work alone is left."""
    changed, guesses = [], []
    for mesh, transform in zip(tiles, transforms, strict=True):
        before = earlier_transform(mesh, transform)
        guess = [np.linalg.inv(transform.matrix) @ before.matrix] if before else []
        movable = is_sound(mesh) and not mesh.shape_keys
        if movable and not np.array_equal(meshes.read(mesh, "position"), _written(mesh)):
            changed.append(mesh)
            guesses += guess
    for mesh, result in zip(changed, carried(changed, guesses), strict=True):
        if result.transformed:
            result.write(mesh)
            clear_fingerprint(mesh)
            undo_journal.redate(mesh)


def carries_ground(mesh: Mesh) -> bool:
    return len(mesh.vertices) > 0 and GROUND in mesh.attributes


def is_sound(mesh: Mesh) -> bool:
    """Whether a mesh carries ground that can be made to follow its vertices."""
    whole = carries_ground(mesh) and WRITTEN in mesh.attributes
    return bool(whole and np.isfinite(meshes.read(mesh, "position")).all())


def mend(mesh: Mesh) -> None:
    """Make a mesh that carries ground sound. A vertex at no finite position goes back."""
    positions = meshes.read(mesh, "position")
    if WRITTEN not in mesh.attributes:
        meshes.write(mesh, WRITTEN, positions[:, 2])
    lost = ~np.isfinite(positions).all(axis=1)
    if lost.any():
        positions[lost] = np.nan_to_num(_written(mesh)[lost], posinf=0, neginf=0)
        meshes.write_positions(mesh, positions)


def carried(tiles: Sequence[Mesh], guesses: Sequence[Floats] = ()) -> list[Carried]:
    """What has become of the ground of some meshes that are `is_sound`."""
    rests = [_written(mesh).astype(np.float64) for mesh in tiles]
    nows = [meshes.read(mesh, "position").astype(np.float64) for mesh in tiles]
    # A tile that an edit has levelled all over may have been scaled as its fellows were.
    uneven = (pair for pair in zip(rests, nows, strict=True) if not affine.is_flat(pair[0]))
    fellows = [affine.transform_between(*pair) for pair in [next(uneven, None)] if pair]
    likely = [*_distinct(guesses), *(each for each in fellows if each is not None)]
    return [
        _carried(mesh, rest, now, likely, guesses)
        for mesh, rest, now in zip(tiles, rests, nows, strict=True)
    ]


def _distinct(matrices: Sequence[Floats]) -> list[Floats]:
    return list({matrix.tobytes(): matrix for matrix in matrices}.values())


def _carried(
    mesh: Mesh, rest: Floats, now: Floats, likely: Sequence[Floats], seen: Sequence[Floats]
) -> Carried:
    ground, edges = meshes.read(mesh, GROUND), meshes.edges(mesh)
    depth = ground - rest[:, 2]
    # Vertices that came from another mesh, by Join or a Boolean, have zero in every attribute.
    foreign = ~rest.any(axis=1) & (ground == 0)
    up, transformed = np.tile(_UP, (len(now), 1)), False
    unexplained = ~foreign
    for part in _parts(~foreign, depth != 0, unexplained, edges):
        matrix = affine.transform_between(rest[part], now[part], likely)
        if matrix is None:
            continue
        unexplained[part] = ~affine.explains(matrix, rest[part], now[part])
        # A vertex that is nearer to where it was has not gone along.
        ends = affine.mapped(matrix, rest[part]), rest[part]
        along, stayed = (np.abs(end - now[part]).max(axis=1) for end in ends)
        up[part[~unexplained[part] | (along < stayed)]] = _tidied(matrix[:3, 2])
        transformed |= not affine.keeps_plan(matrix) or any(matrix is each for each in seen)
        if foreign.any():  # but so has one of our own that lay at the origin
            foreign &= ~affine.explains(matrix, rest, now)

    foreign |= _borrowed(rest, now, unexplained)
    positions = now.astype(np.float32)
    result = with_hand_work(ground, rest[:, 2].astype(np.float32), positions[:, 2])
    under = now + up * graphs.spread(depth, ~foreign, edges)[:, None]
    turned = (up != _UP).any(axis=1) | foreign
    result[turned] = under[turned, 2]
    # Ground that no longer lies straight under its vertex takes the vertex to it.
    aside = up[:, :2].any(axis=1)
    positions[aside] = under[aside]
    return Carried(positions, result, transformed)


def _borrowed(rest: Floats, now: Floats, unexplained: Flags) -> Flags:
    """The vertices that claim another's place, as the Exact Boolean makes those of its cutter."""
    claims = unexplained & (rest[:, :2] != now[:, :2]).any(axis=1)
    if claims.any():
        places = rest[:, 0] + 1j * rest[:, 1]
        claims[claims] = np.isin(places[claims], places[~unexplained])
    return np.asarray(claims)


def _parts(own: Flags, edited: Flags, unexplained: Flags, edges: Indices) -> Iterator[Indices]:
    """The whole mesh, and then its islands on which edited vertices are still `unexplained`."""
    yield np.flatnonzero(own)
    if (edited & unexplained).any():
        labels = graphs.islands(len(own), edges)
        sizes, wanted = np.bincount(labels), np.unique(labels[edited & unexplained])
        for label in wanted[np.argsort(-sizes[wanted])][:_MOST_ISLANDS]:
            if affine.FEWEST <= sizes[label] < len(own):
                yield np.flatnonzero(own & (labels == label))


def _tidied(up: Floats) -> Floats:
    """Without the noise of a fit, so that ground which was not tilted stays under its vertices."""
    if np.abs(up[:2]).max() > 1e-5 * abs(up[2]):
        return up
    return _UP if abs(up[2] - 1) < 1e-6 else _UP * up[2]


def _written(mesh: Mesh) -> Heights:
    """Where the vertices were when they were last written or taken."""
    plan = meshes.read(mesh, PLAN if PLAN in mesh.attributes else "position")[:, :2]
    return np.column_stack([plan, meshes.read(mesh, WRITTEN)])
