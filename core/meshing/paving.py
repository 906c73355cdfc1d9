"""Give the paving of roads the look of their types, a square of the plan at a time.

The ground is one level, and each deck or tunnel is another. A square's mesh follows from its
triangles and from the roads in a window around them, and is kept while those stay the same.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Indices, group_equal
from ..edits.road_types import PAVINGS
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from .colours import SLOTS, TOP
from .inlay import V, inlay
from .mesh import SurfaceMesh
from .road_plans import is_paved, plan_road
from .road_zones import RoadParts, find_zones, gather_parts
from .sweeps import Stretch
from .true_terrain import Precision

#: A square is this many longest segments across.
_SQUARE = 24


class Roadway(NamedTuple):
    """Plain triangles of paving at one level."""

    #: (n, 3, 5): x, y, z, u and v.
    corners: Floats
    #: The position in the stack of each triangle's edit.
    edits: Indices
    #: The centre line of the deck or the tunnel, or None on the ground.
    deck: Stretch | None = None


class _Square(NamedTuple):
    #: The edits in its window, and what they have there.
    results: list[ResolvedEdit]
    members: list[RoadParts]
    mesh: SurfaceMesh


class Paving:
    def __init__(self) -> None:
        #: The squares of the last call, by checksums of their triangles.
        self._squares: dict[tuple[int, ...], _Square] = {}

    def dress(
        self, roadways: Sequence[Roadway], resolved: Sequence[ResolvedEdit], precision: Precision
    ) -> list[SurfaceMesh]:
        """Return the meshes of some roadways, all of whose edits have types."""
        if not (pieces := [it for each in roadways for it in _split(each, precision)]):
            self._squares = {}
            return []
        positions = [at for at, each in enumerate(resolved) if is_paved(each)]
        plans = [plan_road(resolved[at], precision) for at in positions]
        slots, reaches = np.zeros(len(resolved), np.intp), np.zeros(len(resolved))
        slots[positions] = [SLOTS[PAVINGS[plan.style.paving]] for plan in plans]
        reaches[positions] = [plan.reach for plan in plans]
        tree, squares = shapely.STRtree([plan.spine for plan in plans]), {}
        radius = max(plan.radius for plan in plans)
        for piece in pieces:
            window = _frame(piece.corners, reaches[piece.edits].max(), precision.longest)
            near = np.sort(tree.query(window, "dwithin", radius))
            results = [resolved[positions[at]] for at in near]
            key = tuple(zlib.crc32(it.data) for it in (*piece[:2], slots[piece.edits]))
            if (old := self._squares.get(key)) is None or old.results != results:
                checkpoint()
                self._squares[key] = _dress_square(piece, window, results, slots, old, precision)
            squares[key] = self._squares[key]
        self._squares = squares
        return [each.mesh for each in squares.values()]


def _dress_square(
    piece: Roadway,
    window: Any,
    results: list[ResolvedEdit],
    slots: Indices,
    old: _Square | None,
    precision: Precision,
) -> _Square:
    """A road that changes somewhere else leaves the `old` mesh as it is."""
    members = [gather_parts(each, window, piece.deck, precision) for each in results]
    members = [each for each in members if each.corners or not each.body.is_empty]
    if old and old.members == members:
        return old._replace(results=results)
    zones = find_zones(members, window, precision)
    mesh = inlay(piece.corners, slots[piece.edits], piece.edits, zones, precision)
    return _Square(results, members, mesh)


def _split(roadway: Roadway, precision: Precision) -> Iterator[Roadway]:
    """Sort triangles into squares, by their first corners."""
    keys = np.floor(roadway.corners[:, 0, :2] / (_SQUARE * precision.longest)) @ (1, 2.0**26)
    for rows in group_equal(keys):
        yield Roadway(roadway.corners[rows], roadway.edits[rows], roadway.deck)


def _frame(corners: Floats, reach: float, step: float) -> Any:
    """A box that reaches past some triangles. It grows in steps, so that it seldom changes."""
    x, y = corners[..., 0], corners[..., 1]
    low = np.floor((np.array([x.min(), y.min()]) - reach) / step) * step
    high = np.ceil((np.array([x.max(), y.max()]) + reach) / step) * step
    shapely.prepare(window := shapely.box(*low, *high))
    return window


def take_roadways(
    structures: SurfaceMesh, result: ResolvedEdit, position: int, precision: Precision
) -> tuple[list[Roadway], SurfaceMesh]:
    """Part the mesh of a road's structures into the roadway of each gap, and all the rest."""
    stretch, is_top = plan_road(result, precision).stretch, structures.slots == TOP
    if stretch is None:
        return [], structures
    corners = np.dstack([structures.vertices[structures.triangles[is_top]], structures.uvs[is_top]])
    gaps, stations = np.array(result.gaps), corners[..., V].mean(axis=1, keepdims=True)
    nearest = np.maximum(gaps[:, 0] - stations, stations - gaps[:, 1]).argmin(axis=1)
    roadways = []
    for number in np.unique(nearest):
        own, deck = corners[nearest == number], stretch.between(*gaps[number].clip(*stretch.span))
        roadways.append(Roadway(own, np.full(len(own), position), deck))
    return roadways, structures.select(~is_top)
