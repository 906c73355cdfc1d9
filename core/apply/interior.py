"""Heights inside an outline whose points differ in height.

The surface is the outline's best plane, plus what the outline departs from that plane, spread
inward with weight 1 / distance³ along the edges. So it is continuous, meets the outline, and is
the plane itself when the outline is planar. Unlike a triangulation it has no creases and does not
flip as points move; unlike mean value coordinates it stays finite where rings cross.

The pull of far edges varies smoothly, so it is kept in a table. A sample is measured against only
the edges near it.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights, Lanes
from ..field.samples import Lattice
from ..geometry.lines import Run
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.blocks import Blocks, list_places, scatter
from ..kernels.edges import X, Y, Z
from ..kernels.grids import Placing, interpolate_spline
from ..kernels.interior import pull_of_edges
from .footprints import edges_of

#: An outline that departs from its plane by less than this, in metres, is planar.
_PLANAR = 1e-4
#: The table has so many cells along the outline's longer side. Edges are near for this share of it.
_CELLS, _NEAR = 64, 1 / 7
#: The error goes with the departures. Where they are over so many metres, the table is up to so
#: many times as fine.
_HIGH, _FINEST = 30.0, 5.0


class Plane(NamedTuple):
    x: float
    y: float
    z: float
    east_grade: float
    north_grade: float

    @classmethod
    def fitted(cls, x: Floats, y: Floats, z: Floats) -> "Plane":
        """The least-squares plane. It is level across points that lie in a line."""
        x0, y0, z0 = float(x.mean()), float(y.mean()), float(z.mean())
        grades = np.linalg.lstsq(np.column_stack([x - x0, y - y0]), z - z0, rcond=1e-6)[0]
        return cls(x0, y0, z0, float(grades[0]), float(grades[1]))

    def at(self, x: Floats, y: Floats) -> Floats:
        return self.z + (x - self.x) * self.east_grade + (y - self.y) * self.north_grade


class Interior:
    def __init__(self, rings: Sequence[Run]) -> None:
        points = np.concatenate([ring.points for ring in rings])
        self._plane, self._bounds = Plane.fitted(*points[:, : Z + 1].T), Rect.around(points)
        departing = [ring._replace(points=ring.points.copy()) for ring in rings]
        for each, _, _ in departing:
            each[:, Z] -= self._plane.at(each[:, X], each[:, Y])
        self._edges = edges_of(departing, 0.0, filled=True)
        self._size = max(self._bounds.size)
        self._departure = float(np.abs(self._edges.table["z"]).max())
        finer = min(max(self._departure / _HIGH, 1) ** (1 / 3), _FINEST)
        self._spacing, self._radius = self._size / _CELLS / finer, self._size * _NEAR

    def fill(self, blocks: Blocks, inside: Lanes, heights: Lanes) -> None:
        """Set the `heights` of the samples whose `inside` is over zero."""
        x, y, index = list_places(blocks, inside.ravel())
        found = self._plane.at(x, y)
        if len(index) and self._departure > _PLANAR:
            pull = interpolate_spline(*self._far_pull, x, y)
            for total, near in zip(pull, self._pull(blocks, far=False), strict=True):
                total += near.take(index)
            found += pull[1] / pull[0]
        heights.ravel()[index] = found

    def _pull(self, blocks: Blocks, *, far: bool) -> tuple[Lanes, Lanes]:
        return pull_of_edges(self._edges, blocks, self._size, self._radius, far=far)

    @cached_property
    def _far_pull(self) -> tuple[Heights, Placing]:
        spacing, (west, south, _, _) = self._spacing, self._bounds
        cols, rows = (np.arange(-2, int(side / spacing) + 4) for side in self._bounds.size)
        nodes = Lattice(west + cols * spacing, south + rows * spacing)
        pull = np.empty((2, *nodes.shape), np.float32)
        for blocks in nodes.batches(Region.of([nodes.bounds])):
            for table, lanes in zip(pull, self._pull(blocks, far=True), strict=True):
                scatter(blocks, lanes, table.ravel())
        # A B-spline blurs its table by an eighth of the second difference. Take that off first.
        pull = pull[:, 1:-1] - np.diff(pull, 2, axis=1) / np.float32(8)
        pull = pull[:, :, 1:-1] - np.diff(pull, 2, axis=2) / np.float32(8)
        return pull, Placing(west - spacing, south - spacing, spacing, spacing)
