"""Valleys that branch like a tree, as heights on a grid.

On a coarse grid, each node drains to the neighbour from which it is the shortest climb, at a gentle
slope. The grid is then doubled. The streams keep their heights, and the new nodes drain to them at
a steeper slope; and so on. Every node has a way down, so no valley ends in a hollow. Each step is
a minimum of sums, with no choice that could flip, so the heights change smoothly with the shore.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Heights
from .hashing import key_of, white_noise

_F = np.float32
#: Half of the ways to a neighbour, north and east, and their lengths.
_WAYS = (0, 1, 1.0), (1, 0, 1.0), (1, 1, 1.4142), (1, -1, 1.4142)
#: How far the streams of each grid have come from a trunk's slope to a wall's. The rest are walls.
_STEEPNESS = 0.0, 0.25, 0.75, 1.0
#: How much steeper or gentler a stretch of a stream may be by chance, on each grid and the rest.
_CHANCE = (-0.3, 2.0), (-0.5, 1.6), (-0.6, 0.7), (-0.5, 0.5), (-0.42, 0.42)
#: A way that is not a node's steepest is raised by so many spacings, times the share that it lacks.
_DAM = 6.0
#: The furthest that a trunk is followed, in nodes.
_LONGEST = 12
_Key = tuple[slice, slice]


def branched(
    away: list[Heights], slopes: list[tuple[Heights, Heights]], first: tuple[int, int], seed: int
) -> Heights:
    """Heights on the last of some grids, each of which doubles the one before.

    `away` is each node's distance from the shore, where the heights are zero. It and the heights
    count in spacings of the first grid, which starts at the row and column `first`. `slopes` are
    those of trunks and of walls.
    """
    heights = away[0]
    for level, (distance, (trunk, wall)) in enumerate(zip(away, slopes, strict=True)):
        step, share = _F(0.5**level), _STEEPNESS[min(level, len(_STEEPNESS) - 1)]
        least, most = _CHANCE[min(level, len(_CHANCE) - 1)]
        slope = trunk * _F(1 - share) + wall * _F(share)
        # Only nodes beside the shore drain straight to it.
        direct = slope * distance + np.maximum(distance - step, 0) * _F(2 * _DAM)
        heights = np.minimum(direct, _doubled(heights, distance, 2 * step)) if level else direct
        rows, cols = (
            slice(start << level, (start << level) + count)
            for start, count in zip(first, distance.shape, strict=True)
        )
        climbs = []
        for way, (here, there, length) in enumerate(_pairs(distance)):
            chance = white_noise(key_of(seed, level, way), rows, cols)[here]
            climb = (slope[here] + slope[there]) * (
                _F(1 + (most + least) / 2) + _F((most - least) / 2) * chance
            )
            climbs.append((here, there, climb * (step * _F(length / 2))))
        for _ in range(2 if level else _LONGEST):
            for here, there, climb in climbs:
                np.minimum(heights[here], heights[there] + climb, out=heights[here])
                np.minimum(heights[there], heights[here] + climb, out=heights[there])
    return heights


def widened(heights: Heights, nodes: float) -> Heights:
    """Move all walls back by so many nodes, which gives valleys floors and round heads."""
    for turn in range(math.ceil(nodes)):
        before, heights = heights, heights.copy()
        # With and without the diagonals by turns, to be nearly a circle.
        for here, there, _ in list(_pairs(heights))[: 4 if turn % 2 else 2]:
            np.minimum(heights[here], before[there], out=heights[here])
            np.minimum(heights[there], before[here], out=heights[there])
        heights += (before - heights) * _F(max(turn + 1 - nodes, 0))
    return heights


def _pairs(grid: Heights) -> Iterator[tuple[_Key, _Key, float]]:
    """For each way: the nodes that have a neighbour there, those neighbours, and its length."""
    rows, cols = grid.shape
    for north, east, length in _WAYS:
        here = slice(rows - north), slice(max(-east, 0), cols - max(east, 0))
        yield here, (slice(north, rows), slice(max(east, 0), cols - max(-east, 0))), length


def _doubled(heights: Heights, away: Heights, step: np.float32) -> Heights:
    """The nodes and the streams between them, on the finer grid of `away`. The rest is high."""
    fine = np.full(away.shape, np.inf, dtype=_F)
    fine[::2, ::2] = heights
    pairs = list(_pairs(heights))
    falls = [(heights[here] - heights[there]) / _F(length) for here, there, length in pairs]
    steepest = np.full_like(heights, step * _F(0.02))
    for (here, there, _), fall in zip(pairs, falls, strict=True):
        np.maximum(steepest[here], fall, out=steepest[here])
        np.maximum(steepest[there], -fall, out=steepest[there])
    for (here, there, _), fall, (north, east, _) in zip(pairs, falls, _WAYS, strict=True):
        lacks = 1 - np.maximum(fall / steepest[here], -fall / steepest[there])
        middles = fine[north::2, abs(east) :: 2]
        np.minimum(
            middles, (heights[here] + heights[there]) / 2 + _F(_DAM) * step * lacks, out=middles
        )
    _reach_the_shore(fine, away, step)
    return fine


def _reach_the_shore(fine: Heights, away: Heights, step: np.float32) -> None:
    """A stream whose last node is beside the shore gets one more, at the neighbour nearest it."""
    inner = away[2:-2:2, 2:-2:2]
    row, col = (2 * each + 2 for each in np.nonzero((inner > 0) & (inner < _F(1.25) * step)))
    own, slope = away[row, col], fine[row, col] / away[row, col]
    late = np.maximum(own - step, 0) * _F(4 * _DAM)
    ways = [(s * north, s * east, length) for north, east, length in _WAYS for s in (1, -1)]
    falls = [(own - away[row + north, col + east]) / _F(length) for north, east, length in ways]
    steepest = np.max(falls, axis=0)
    for (north, east, _), fall in zip(ways, falls, strict=True):
        there = row + north, col + east
        raised = slope * away[there] + late + (steepest - fall) * _F(4 * _DAM)
        fine[there] = np.minimum(fine[there], raised)
