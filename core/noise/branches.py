"""Valleys that branch like a tree, as heights on a grid.

On a coarse grid, each node drains to the neighbour from which it is the shortest climb, at a gentle
slope. The grid is then doubled. The streams keep their heights, and the new nodes drain to them at
a steeper slope; and so on. Every node has a way down, so no valley ends in a hollow. Each step is
a minimum of sums, with no choice that could flip, so the heights change smoothly with the shore.
"""

import math

import numpy as np

from ..arrays import Heights
from ..kernels import branches as kernels
from ..kernels.noise import fill_white_noise
from .hashing import flat, key_of

_F = np.float32
#: How far the streams of each grid have come from a trunk's slope to a wall's. The rest are walls.
_STEEPNESS = 0.0, 0.25, 0.75, 1.0
#: How much steeper or gentler a stretch of a stream may be by chance, on each grid and the rest.
_CHANCE = (-0.3, 2.0), (-0.5, 1.6), (-0.6, 0.7), (-0.5, 0.5), (-0.42, 0.42)
#: The furthest that a trunk is followed, in nodes.
_LONGEST = 12


def branched(
    away: list[Heights], slopes: list[tuple[Heights, Heights]], first: tuple[int, int], seed: int
) -> Heights:
    """Heights on the last of some grids, each of which doubles the one before.

    `away` is each node's distance from the shore, where the heights are zero. It and the heights
    count in spacings of the first grid, which starts at the row and column `first`. `slopes` are
    those of trunks and of walls.
    """
    coarse = None
    for level, (distance, (trunk, wall)) in enumerate(zip(away, slopes, strict=True)):
        shape, step = distance.shape, _F(0.5**level)
        share = _F(_STEEPNESS[min(level, len(_STEEPNESS) - 1)])
        distance, trunk, wall = (flat(each, shape, _F) for each in (distance, trunk, wall))
        heights, slope = np.empty(shape, _F), np.empty(shape, _F)
        kernels.drain_to_shore(distance, trunk, wall, share, step, slope.ravel(), heights.ravel())
        if coarse is not None:
            _carry_over(coarse, distance.reshape(shape), step * _F(2), heights)
        climbs, rounds = _climbs(slope, level, first, seed), 2 if level else _LONGEST
        # The slopes have done their part, and serve as scratch.
        kernels.relax(climbs, shape[1], rounds, slope.ravel(), heights.ravel())
        coarse = heights
    return heights


def widened(heights: Heights, nodes: float) -> Heights:
    """Move all walls back by so many nodes, which gives valleys floors and round heads."""
    for turn in range(math.ceil(nodes)):
        before = flat(heights, heights.shape, _F).reshape(heights.shape)
        heights = np.empty_like(before)
        # With and without the diagonals by turns, to be nearly a circle.
        kernels.widen(before, turn % 2 == 1, _F(max(turn + 1 - nodes, 0)), heights)
    return heights


def _carry_over(coarse: Heights, away: Heights, step: np.float32, fine: Heights) -> None:
    """Lower a doubled grid to the streams of the one before it, whose spacing is `step`."""
    # The kernels check no bounds.
    assert fine.shape == tuple(2 * count - 1 for count in coarse.shape), "not the doubled grid"
    steepest = np.full(coarse.shape, step * _F(0.02), _F)
    kernels.find_steepest(coarse, steepest)
    kernels.carry_streams(coarse, steepest, step, np.empty(coarse.shape[1], _F), fine)
    kernels.reach_shore(coarse, away, step, fine)


def _climbs(slope: Heights, level: int, first: tuple[int, int], seed: int) -> Heights:
    """(4, nodes): how much a stream climbs between each node and its neighbour, for each way."""
    least, most = _CHANCE[min(level, len(_CHANCE) - 1)]
    step, mean, spread = _F(0.5**level), _F(1 + (most + least) / 2), _F((most - least) / 2)
    row, col = (start << level for start in first)
    climbs = np.empty((len(kernels.WAYS), *slope.shape), _F)
    for way, climb in enumerate(climbs):
        fill_white_noise(np.uint32(key_of(seed, level, way)), row, col, climb)
        kernels.find_climbs(slope, way, step, mean, spread, climb)
    return climbs.reshape(len(climbs), -1)
