"""Heights inside an outline whose points differ in height.

The surface is the outline's best plane, plus what the outline departs from that plane, spread
inward with weight 1 / distance³ along the edges. So it is continuous, meets the outline, and is
the plane itself when the outline is planar. Unlike a triangulation it has no creases and does not
flip as points move; unlike mean value coordinates it stays finite where rings cross.

The *pull* of some edges at a place is a pair: the sum of their weights, and of their weighted
departures. That of far edges varies smoothly, so the outline's bounds are quartered again and
again, and each square keeps the pull of the edges far from it as a polynomial. A sample is measured
against only the edges near its square. The squares depend on the outline alone.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval, polyvander

from ..arrays import Floats, Indices, ordered_sum
from ..field.samples import Samples
from ..geometry.edges import Edges
from .far import INSIDE, interpolated

#: An outline that departs from its plane by less than this, in metres, is planar.
_PLANAR = 1e-4
#: A square with no more edges near it than this is not quartered, nor one that is this deep.
_FEW_EDGES, _DEEPEST = 96, 6
#: An edge is far from a square if it is this many half-sides from its middle. The error is then a
#: 100,000th of the departures, so for ones over `_HIGH` metres it must be further.
_FAR, _HIGH = 3.0, 200.0
#: The places at which a square's polynomial is fitted, from side to side: Chebyshev's.
_NODES = np.cos(np.pi * (np.arange(8) + 0.5) / 8)
_FIT = np.linalg.inv(polyvander(_NODES, len(_NODES) - 1))
#: Within about this share of an edge's length from it, float32 is not enough.
_CLOSE = 1 / 30
#: An outline with less than so many cells from its middle to its side is not worth interpolating.
_NARROW = 48
_POINTS_AT_ONCE, _SAMPLES_AT_ONCE, _PAIRS_AT_ONCE = 256, 1 << 13, 1 << 16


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
    def __init__(self, edges: Edges, plane: Plane) -> None:
        x, y, z = edges.points.T
        self._plane = plane
        rest = z - self._plane.at(x, y)
        self.edges, self._root = edges, None
        if np.abs(rest).max() > _PLANAR:
            bounds = edges.bounds
            middle = (bounds.west + bounds.east) / 2, (bounds.south + bounds.north) / 2
            far = _FAR * max(float(np.abs(rest).max()) / _HIGH, 1) ** (1 / len(_NODES))
            half, every = max(bounds.size) / 2, np.arange(len(edges))
            self._root = _Square(_Outline(edges, rest, far), middle, half, every)

    def at(self, samples: Samples, index: Indices, cell: float) -> Floats:
        """At some samples. For `cell`, see `interpolated`."""
        edges, reach = self.edges, min(self.edges.bounds.size) / 2
        if self._root is None or reach < _NARROW * cell:
            cell = 0.0
        heights: Floats = interpolated(
            edges, self._measured, samples, index, reach=reach, spacing=INSIDE, cell=cell
        )[0]
        return heights

    def _measured(self, samples: Samples, index: Indices, _reach: float) -> Floats:
        x, y = samples.positions(index)
        heights = self._plane.at(x, y)
        if self._root and len(x):
            weights, departures = self._root.pull(x, y)
            heights += departures / weights
        return heights[None]


class _Outline(NamedTuple):
    edges: Edges
    #: Each point's departure from the plane.
    rest: Floats
    #: As `_FAR`.
    far: float


class _Square:
    def __init__(
        self, outline: _Outline, middle: tuple[float, float], half: float, near: Indices
    ) -> None:
        self._outline, self._near = outline, near
        self._middle, self._half, self._depth = middle, half, 0
        #: The pull of all but the `near` edges: (power of y, power of x, 2).
        self._far: Floats | None = None
        self._quarters: dict[int, _Square] = {}

    def pull(self, x: Floats, y: Floats) -> Floats:
        if len(self._near) <= _FEW_EDGES or self._depth == _DEEPEST:
            return self._pull_with(self._near, x, y)
        pull = np.empty((2, len(x)))
        quarter = (x >= self._middle[0]) + np.uint8(2) * (y >= self._middle[1])
        for which in range(4):
            if len(index := np.flatnonzero(quarter == which)):
                if which not in self._quarters:
                    self._quarters[which] = self._quarter(which)
                pull[:, index] = self._quarters[which].pull(x[index], y[index])
        return pull

    def _quarter(self, which: int) -> "_Square":
        (edges, _, apart), near, half = self._outline, self._near, self._half / 2
        x, y = self._middle + half * np.array([which % 2 * 2 - 1, which // 2 * 2 - 1])
        far = edges.squared_distance(near, *edges.project(near, x, y)) > (apart * half) ** 2
        square = _Square(self._outline, (x, y), half, near[~far])
        square._depth, count = self._depth + 1, len(_NODES)
        nodes = np.tile(x + half * _NODES, count), np.repeat(y + half * _NODES, count)
        pull = self._pull_with(near[far], *nodes).reshape(2, count, count)
        square._far = (_FIT @ pull @ _FIT.T).transpose(1, 2, 0)
        return square

    def _pull_with(self, edge: Indices, x: Floats, y: Floats) -> Floats:
        """The pull of the far edges, and of some near ones."""
        (edges, rest, _), half = self._outline, self._half
        x, y = (x - self._middle[0]) / half, (y - self._middle[1]) / half
        pull = np.zeros((2, len(x)))
        if len(edge):
            first = edges.first[edge]
            breaks = np.flatnonzero(np.append(first[1:] != first[:-1] + 1, True))
            ends = np.insert(first, breaks + 1, first[breaks] + 1)
            length = np.insert(edges.length[edge] / half, breaks + 1, 0)
            plan = (edges.points.take(ends, axis=0)[:, :2] - self._middle) / half
            chain = np.array([*plan.T, rest[ends], length])
            pull = pull_of(chain.astype(np.float32), x, y)
            if len(close := np.flatnonzero(pull[0] * (_CLOSE * length.max()) ** 2 > 1)):
                pull[:, close] = pull_of(chain, x[close], y[close])
            pull /= half * half
        if self._far is not None:
            pull += _polynomial(self._far, x, y)
        return pull


def pull_of(chain: Floats, x: Floats, y: Floats) -> Floats:
    """The pull at some places of a chain of points, worked out in the chain's precision.

    Its rows are x, y, the departure, and the length of the edge to the next point, if there is one.
    """
    pull, tiny = np.zeros((2, len(x))), np.finfo(chain.dtype).eps ** 2
    x, y = x.astype(chain.dtype), y.astype(chain.dtype)
    for first in range(0, chain.shape[1] - 1, _POINTS_AT_ONCE):
        point_x, point_y, rest, length = chain[:, first : first + _POINTS_AT_ONCE + 1, None]
        step, length = _PAIRS_AT_ONCE // len(rest), length[:-1]
        for start in range(0, len(x), step):
            part = slice(start, start + step)
            distance, weight = x[part] - point_x, y[part] - point_y
            distance *= distance
            weight *= weight
            distance += weight
            distance += tiny
            np.sqrt(distance, out=distance)
            # Over the distance to each of an edge's ends, and added up, this is half the integral
            # of 1 / distance³ along it.
            share = distance[:-1] + distance[1:]
            share *= share
            share -= length * length
            np.abs(share, out=share)
            share += tiny
            np.divide(length, share, out=share)
            weight[0], weight[-1] = share[0], share[-1]
            np.add(share[:-1], share[1:], out=weight[1:-1])
            weight /= distance
            pull[0, part] += ordered_sum(weight)
            weight *= rest
            pull[1, part] += ordered_sum(weight)
    return pull


def _polynomial(terms: Floats, x: Floats, y: Floats) -> Floats:
    values = np.zeros((2, len(x)))
    for start in range(0, len(x), _SAMPLES_AT_ONCE):
        part = slice(start, start + _SAMPLES_AT_ONCE)
        # A lattice's samples come row by row, and a row shares most of the work.
        rows = np.flatnonzero(np.diff(y[part], prepend=np.inf))
        counts, total = np.diff(rows, append=len(y[part])), values[:, part]
        for term in polyval(y[part][rows], terms)[::-1]:
            total *= x[part]
            total += term.repeat(counts, axis=1)
    return values
