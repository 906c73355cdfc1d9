"""A thin plate, bent through some points: the smoothest ground that passes through them.

A membrane, as in `voids`, would hang from each point like a tent and lie flat inside a hill's top
contour. A plate keeps its slope across the data. Alone it would swing far out where there are
none, so it is also under tension, which levels it off over a given length.

The heights minimise bending + stretching + the squared misses at the points. That is a banded
linear system, solved by conjugate gradients. Relaxation alone would take steps in proportion to a
gap's width to the fourth power. So each step is preconditioned by the same problem on ever coarser
grids (a multigrid V-cycle), and each grid starts from the solution of the next coarser one.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..progress import checkpoint

Values = NDArray[np.floating[Any]]

#: A grid of so few samples is solved directly.
_COARSEST = 150
#: The relaxations before and after each visit to the coarser grid. They leave to that grid the
#: eigenvalues below this share of the largest.
_SWEEPS, _COARSE_SHARE = 2, 1 / 12
_MOST_STEPS = 30
#: This many samples of each band fit the processor's cache together, which halves a product's time.
_AT_ONCE = 1 << 15


class Plate(NamedTuple):
    """The grid and the stiffness of a plate. Lengths are in cells."""

    shape: tuple[int, int]
    #: A cell's dy / dx.
    aspect: float
    #: Tension takes over from stiffness this far from the data.
    slack: float
    #: What a miss at a point costs, where bending one sample by as much costs about 20.
    pull: float = 1000.0
    #: A vector for each sample, as (2, rows, cols) of east and north. Bending along a vector costs
    #: more, by its length to the fourth power.
    grain: Floats | None = None

    def coarsen(self) -> "Plate":
        """Return the same plate on cells twice as large."""

        def mean(values: Floats) -> Floats:
            return np.asarray((_restrict(values, self.shape) / weights).reshape(shape))

        shape = self.shape[0] // 2 + 1, self.shape[1] // 2 + 1
        weights = _restrict(np.ones(self.shape), self.shape)
        grain = None if self.grain is None else np.array([mean(each) for each in self.grain])
        # Fine detail can give way to a point, so a coarse grid must not be held as hard.
        # A grain stiffens it enough to bear that.
        pull = min(self.pull, 100.0) if grain is None else self.pull
        return Plate(shape, self.aspect, self.slack / 2, pull, grain)


def bend_plate(plate: Plate, places: Floats, heights: Floats, tolerance: float) -> Floats:
    """Return the plate's (rows, cols) heights, through `heights` at (n, 2) `places` of (col, row).

    It is done when a step moves no sample by more than `tolerance`.
    """
    systems = [_System(plate, places, heights)]
    while systems[0].size > _COARSEST:
        checkpoint()
        plate, places = plate.coarsen(), places / 2
        systems.insert(0, _System(plate, places, heights))
    coarsest = systems[0]
    matrix = [coarsest.multiply(each) for each in np.eye(coarsest.size)]
    inverse = np.linalg.pinv(matrix, rcond=1e-13, hermitian=True)
    solution = inverse @ coarsest.load
    for count, system in enumerate(systems[1:], 2):
        guess = prolong(solution, system.shape)
        enough = tolerance * (1 if system is systems[-1] else 10)
        solution = _solve(systems[:count], inverse, guess, enough)
    return np.asarray(solution.reshape(systems[-1].shape))


class _System:
    """The linear system on one grid. Its samples are in one flat array, row by row."""

    def __init__(self, plate: Plate, places: Floats, heights: Floats) -> None:
        self.shape, aspect, slack, pull, grain = plate
        self.size = self.shape[0] * self.shape[1]
        #: The matrix is symmetric: `bands[k][i]` ties samples i and i + k.
        self.bands: dict[int, Floats] = defaultdict(partial(np.zeros, self.size))
        # Three terms for bending, and two for stretching.
        self._add_stencil(aspect**2, {(0, -1): 1, (0, 0): -2, (0, 1): 1})
        self._add_stencil(aspect**-2, {(-1, 0): 1, (0, 0): -2, (1, 0): 1})
        self._add_stencil(2.0, {(0, 0): 1, (0, 1): -1, (1, 0): -1, (1, 1): 1})
        self._add_stencil(aspect / slack**2, {(0, 0): 1, (0, 1): -1})
        self._add_stencil(1 / aspect / slack**2, {(0, 0): 1, (1, 0): -1})
        if grain is not None:
            xx, yy, xy = grain[0] ** 2 * aspect, grain[1] ** 2 / aspect, grain[0] * grain[1]
            # The twist is taken along the diagonal that is nearer to the grain.
            up, down = np.maximum(xy, 0), np.maximum(-xy, 0)
            xx, yy = xx - up - down, yy - up - down
            half = {(0, 1): xx, (1, -1): down, (1, 0): yy, (1, 1): up}
            other = {(-row, -col): each for (row, col), each in half.items()}
            self._add_stencil(1.0, half | other | {(0, 0): -2 * (xx + yy + up + down)})
        self.load = self._add_points(places, heights, pull)
        #: The cycle is only a preconditioner, so it can work in float32, which is twice as fast.
        self.bands32 = {k: band.astype(np.float32) for k, band in self.bands.items()}
        # Scaled by the sizes of its rows, the matrix has no eigenvalue above 1.
        sizes = {k: np.abs(band) for k, band in self.bands32.items()}
        self.row_scales = 1 / _multiply(sizes, np.ones(self.size, np.float32))

    def _add_stencil(self, cost: float, terms: Mapping[tuple[int, int], Floats | float]) -> None:
        """Add the square of a weighted sum of neighbours, at each sample that has them all."""
        (south, west), (north, east) = np.min(list(terms), axis=0), np.max(list(terms), axis=0)
        rows, cols = self.shape
        own = np.s_[-south : rows - north, -west : cols - east]
        if rows <= north - south or cols <= east - west:
            return
        for (row, col), other in combinations_with_replacement(sorted(terms), 2):
            band = self.bands[(other[0] - row) * cols + other[1] - col].reshape(self.shape)
            tie = np.broadcast_to(cost * terms[row, col] * terms[other], self.shape)[own]
            band[row - south : rows - north + row, col - west : cols - east + col] += tie

    def _add_points(self, places: Floats, heights: Floats, cost: float) -> Floats:
        """Add the squared misses, measured on the cells' triangles. Return the right-hand side."""
        rows, cols = self.shape
        cell = np.minimum(places.astype(np.intp), (cols - 2, rows - 2))
        (u, v), first = (places - cell).T, cell[:, 1] * cols + cell[:, 0]
        shares = {
            0: 1 - np.maximum(u, v),
            1: np.maximum(u - v, 0),
            cols: np.maximum(v - u, 0),
            cols + 1: np.minimum(u, v),
        }
        # The points of one cell pull as hard together as one does alone.
        pull = cost / np.bincount(first)[first]
        for one, other in combinations_with_replacement(shares, 2):
            tie = np.bincount(first + one, pull * shares[one] * shares[other], self.size)
            self.bands[other - one] += tie
        loads = (
            np.bincount(first + k, pull * each * heights, self.size) for k, each in shares.items()
        )
        return np.asarray(sum(loads))

    def multiply(self, values: Values) -> Values:
        return _multiply(self.bands32 if values.dtype == np.float32 else self.bands, values)

    def relax(self, load: Values) -> Values:
        """Return the fine detail of the solution for a load, by Chebyshev's iteration."""
        middle, half = (1 + _COARSE_SHARE) / 2, (1 - _COARSE_SHARE) / 2
        step = self.row_scales * load * (1 / middle)
        answer, ratio = step.copy(), half / middle
        for _ in range(_SWEEPS - 1):
            last, ratio = ratio, 1 / (2 * middle / half - ratio)
            step *= ratio * last
            step += (load - self.multiply(answer)) * self.row_scales * (2 * ratio / half)
            answer += step
        return answer


def _multiply(bands: dict[int, Any], values: Values) -> Values:
    """Multiply a symmetric banded matrix by a vector."""
    size = len(values)
    result: Values = np.empty_like(values)
    for start in range(0, size, _AT_ONCE):
        stop = min(start + _AT_ONCE, size)
        result[start:stop] = bands[0][start:stop] * values[start:stop]
        for k, band in bands.items():
            if k and start < (end := min(stop, size - k)):
                result[start:end] += band[start:end] * values[start + k : end + k]
            if k and (first := max(start, k)) < stop:
                result[first:stop] += band[first - k : stop - k] * values[first - k : stop - k]
    return result


def _solve(
    systems: Sequence[_System], inverse: Values, solution: Values, tolerance: float
) -> Values:
    """Improve a solution of the last and finest system, by preconditioned conjugate gradients."""
    system = systems[-1]
    residual = system.load - system.multiply(solution)
    direction, last = np.zeros(system.size), 1.0
    for _ in range(_MOST_STEPS):
        preconditioned = _cycle(systems, inverse, residual.astype(np.float32))
        size = float((residual * preconditioned).sum())
        if size <= 0:
            break
        direction, last = preconditioned + direction * (size / last), size
        effect = system.multiply(direction)
        step = size / float((direction * effect).sum())
        solution += step * direction
        residual -= step * effect
        checkpoint()
        if step * np.abs(direction).max() <= tolerance:
            break
    return solution


def _cycle(systems: Sequence[_System], inverse: Values, load: Values) -> Values:
    """Return an approximate solution for a load, by one V-cycle. `inverse` solves the coarsest."""
    *coarser, system = systems
    if not coarser:
        return np.asarray(inverse @ load, np.float32)
    answer = system.relax(load)
    # Bending over cells twice as large costs a quarter as much.
    left = 4 * _restrict(load - system.multiply(answer), system.shape)
    answer += prolong(_cycle(coarser, inverse, left), system.shape)
    answer += system.relax(load - system.multiply(answer))
    return answer


def prolong(coarse: Values, shape: tuple[int, int]) -> Values:
    """Return flat values on the grid of `shape` from the next coarser, by a cubic B-spline."""
    values = coarse.reshape(shape[0] // 2 + 1, -1)
    for count in shape:
        fine = np.empty((2 * len(values) - 1, values.shape[1]), values.dtype)
        fine[::2], fine[1::2] = values, (values[:-1] + values[1:]) / 2
        fine[2:-1:2] += np.diff(values, 2, axis=0) / 8
        values = fine[:count].T
    return values.ravel()


def _restrict(fine: Values, shape: tuple[int, int]) -> Values:
    """Hand a load down to the next coarser grid. This is the transpose of `prolong`."""
    values = fine.reshape(shape)
    for count in shape:
        if count % 2 == 0:
            values = np.concatenate([values, np.zeros_like(values[:1])])
        coarse, between, inner = values[::2].copy(), values[1::2] / 2, values[2:-1:2] / 8
        coarse[:-1] += between
        coarse[1:] += between
        coarse[:-2] += inner
        coarse[1:-1] -= 2 * inner
        coarse[2:] += inner
        values = coarse.T
    return values.ravel()
