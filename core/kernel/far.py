"""Far from a line, work out a mean over its edges at a few nodes only, and interpolate.

In a wide bank or inside an outline a sample weighs most edges, which costs samples times edges. But
the further out, the more slowly the mean varies. The plan is cut into squares of a few sizes, each
with 5 x 5 nodes, and a sample goes by the largest square that is far enough from the line and
whose nodes show no crease. The squares are the same for any samples.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices
from ..field.samples import Cloud, Lattice, Samples
from ..field.squares import Squares
from ..geometry.edges import Edges
from .bins import BLOCK
from .nearest import distances_to

#: Gives (layers, n) values for n samples, all of which are within a reach.
Measure = Callable[[Samples, Indices, float], Floats]

#: The steps from node to node that a square's side is cut into.
_STEPS = 4
#: As `Spacing.crease`, for any layer after the heights, which is a share from 0 to 1.
_SHARE_CREASE = 1e-4
_SAMPLES_AT_ONCE = 1 << 13


class Spacing(NamedTuple):
    """Which squares may be interpolated."""

    #: In cells, largest first: a side, and how far all of the square must be from the line. A
    #: half-width counts in full.
    squares: tuple[tuple[int, int], ...]
    #: The greatest third difference of heights that is no crease: in metres, and in cells if less.
    #: Interpolation is then out by about as much at most.
    crease: float

    def within(self, room: float, cell: float) -> list[tuple[float, float]]:
        """In metres, the `squares` that can hold a sample which is within `room` of the line."""
        return [(side * cell, far * cell) for side, far in self.squares if 0 < far * cell <= room]


#: Joins have small creases everywhere, so those of a bank of a common width are not interpolated.
JOINS = Spacing(((64, 128), (16, 54), (8, 54)), 0.015)
#: The inside of an outline has none, so the error is a small part of this.
INSIDE = Spacing(((16, 4),), 0.02)


def spread(edges: Edges, reach: float, cell: float) -> float:
    """How far from a sample within `reach` the nodes that its joins go by can lie."""
    squares = JOINS.within(reach + edges.greatest_half, cell)
    return math.sqrt(2) * max((side for side, _ in squares), default=0.0)


def interpolated(
    edges: Edges,
    measure: Measure,
    samples: Samples,
    index: Indices,
    *,
    reach: float,
    spacing: Spacing,
    cell: float,
) -> Floats:
    """As `measure`, which is asked for as few places as will do. With no `cell`, it is for all."""
    parts: list[tuple[Indices, Floats]] = []
    left = np.arange(len(index))
    for side, away in spacing.within(reach + edges.greatest_half, cell):
        if not len(left):
            break
        squares = Squares(samples, index[left], (0.0, 0.0), (side, side))
        middles = Cloud((squares.col + 0.5) * side, (squares.row + 0.5) * side)
        near = away + 0.71 * side - edges.greatest_half
        far = np.flatnonzero(distances_to(edges, middles, None, near) >= near)
        if not len(far):
            continue
        nodes = _at_nodes(measure, squares, far, side, reach + 2 * side)
        terms = _differences(_differences(nodes, 1), 2)
        smooth = _is_smooth(nodes, spacing.crease * min(cell, 1.0))
        slots = np.full(len(squares.row), -1)
        slots[far[smooth]] = np.flatnonzero(smooth)
        slot = slots.take(squares.which)
        some = np.flatnonzero(slot >= 0)
        parts.append((left[some], _between(terms, slot[some], *squares.within(some))))
        left = left[slot < 0]
    if not parts:
        return measure(samples, index, reach)
    parts.append((left, measure(*_aligned(samples, index[left], BLOCK * cell), reach)))
    values = np.empty((len(parts[0][1]), len(index)))
    for where, part in parts:
        for layer, found in zip(values, part, strict=True):
            layer[where] = found
    return values


def _at_nodes(
    measure: Measure, squares: Squares, some: Indices, side: float, reach: float
) -> Floats:
    """The values at the nodes of some squares: (layer, row, column, square)."""
    col, row, which = squares.nodes(some, _STEPS)
    west, south = col.min(), row.min()
    i, j = (np.rint(each * _STEPS).astype(np.intp) for each in (col - west, row - south))
    cols, rows = int(i.max()) + 1, int(j.max()) + 1
    if cols * rows > 16 * len(col):
        values = measure(Cloud(col * side, row * side), np.arange(len(col)), reach)
    else:  # which is quicker, and gives the same bits
        xs, ys = west + np.arange(cols) / _STEPS, south + np.arange(rows) / _STEPS
        values = measure(Lattice(xs * side, ys * side), j * cols + i, reach)
    return values.take(which, axis=1)


def _aligned(samples: Samples, index: Indices, side: float) -> tuple[Samples, Indices]:
    """Run a lattice on to the corner of a square. The search's blocks then straddle no squares."""
    if not isinstance(samples, Lattice) or min(samples.shape) < 3:
        return samples, index
    axes, places = [], []
    for axis, place in zip(samples.axes, samples.on_axes(index), strict=True):
        step = axis[1] - axis[0]
        more = int(axis[0] % side / step)
        axes.append(np.append(axis[0] - step * np.arange(more, 0, -1), axis))
        places.append(place + more)
    return Lattice(*axes), places[1] * len(axes[0]) + places[0]


def _is_smooth(nodes: Floats, crease: float) -> Flags:
    third = np.maximum(*(np.abs(np.diff(nodes, 3, axis)).max(axis=(1, 2)) for axis in (1, 2)))
    return np.asarray((third[0] <= crease) & (third[1:] <= _SHARE_CREASE).all(axis=0))


def _differences(nodes: Floats, axis: int) -> Floats:
    """The terms of Newton's polynomial through the nodes along an axis."""
    orders = range(_STEPS + 1)
    terms = [np.diff(nodes, n, axis).take(0, axis) / math.factorial(n) for n in orders]
    return np.stack(terms, axis)


def _between(terms: Floats, square: Indices, u: Floats, v: Floats) -> Floats:
    """The polynomials of some squares, each at a place that lies `u` east and `v` north in it."""

    def summed(terms: Floats, at: Floats) -> Floats:
        total: Floats = terms[..., _STEPS, :].copy()
        at = at * _STEPS
        for order in reversed(range(_STEPS)):
            total *= at - order
            total += terms[..., order, :]
        return total

    values = np.empty((len(terms), len(square)))
    for start in range(0, len(square), _SAMPLES_AT_ONCE):
        part = slice(start, start + _SAMPLES_AT_ONCE)
        # A lattice's samples come row by row, and a square's row shares most of the work.
        own, north = square[part], v[part]
        first = np.flatnonzero(np.append(True, (own[1:] != own[:-1]) | (north[1:] != north[:-1])))
        rows = summed(terms.take(own[first], axis=3).swapaxes(1, 2), north[first])
        values[:, part] = summed(rows.repeat(np.diff(first, append=len(own)), axis=2), u[part])
    return values
