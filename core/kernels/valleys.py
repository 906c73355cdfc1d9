"""Valleys that branch like a tree, as heights on a grid.

On a coarse grid, each node drains to the neighbour from which it is the shortest climb, at a gentle
slope. The grid is then doubled. The streams keep their heights, and the new nodes drain to them at
a steeper slope; and so on. Every node has a way down, so no valley ends in a hollow. Each step is
a minimum of sums, with no choice that could flip, so the heights change smoothly with the shore.

Heights and distances count in spacings of the first grid, and `step` is a later grid's spacing.
Loops run over slices that start at zero: numba checks any other index for being negative, and such
a loop does not run in vector registers.
"""

import math

import numpy as np

from .compiling import F, Singles, SingleTable, helper, kernel
from .noise import fill_white_noise, flatten, make_key

#: Half of the ways to a neighbour, in rows and columns, and their lengths.
WAYS = (0, 1, F(1)), (1, 0, F(1)), (1, 1, F(1.4142)), (1, -1, F(1.4142))
_ALL_WAYS = WAYS + tuple((-north, -east, length) for north, east, length in WAYS)
#: A way that is not a node's steepest is raised by this many spacings, times the share it lacks.
_DAM = 6.0
#: For each grid, how far its streams have come from a trunk's slope to a wall's.
#: In this table and the next, the last entry serves all finer grids too.
_STEEPNESS = 0.0, 0.25, 0.75, 1.0
#: For each grid, how much gentler and how much steeper a stretch of a stream may be by chance.
_CHANCE = (-0.3, 2.0), (-0.5, 1.6), (-0.6, 0.7), (-0.5, 0.5), (-0.42, 0.42)
#: The furthest that a trunk is followed, in nodes.
_LONGEST = 12


def grow_valleys(
    away: list[SingleTable],
    slopes: list[tuple[SingleTable, SingleTable]],
    first: tuple[int, int],
    seed: int,
) -> SingleTable:
    """Return heights on the last of some grids, each of which doubles the one before.

    For each grid, `away` has the nodes' distances from the shore, where the heights are zero, and
    `slopes` has those of trunks and of walls. The first grid starts at the row and column `first`.
    """
    coarse = None
    for level, (distance, (trunk, wall)) in enumerate(zip(away, slopes, strict=True)):
        shape, step = distance.shape, F(0.5**level)
        share = F(_STEEPNESS[min(level, len(_STEEPNESS) - 1)])
        distance, trunk, wall = (flatten(each, shape, F) for each in (distance, trunk, wall))
        heights, slope = np.empty(shape, F), np.empty(shape, F)
        drain_to_shore(distance, trunk, wall, share, step, slope.ravel(), heights.ravel())
        if coarse is not None:
            # The kernels check no bounds.
            assert shape == tuple(2 * count - 1 for count in coarse.shape), "not the doubled grid"
            steepest = np.full(coarse.shape, step * F(2) * F(0.02), F)
            find_steepest(coarse, steepest)
            carry_streams(coarse, steepest, step * F(2), np.empty(coarse.shape[1], F), heights)
            reach_shore(coarse, distance.reshape(shape), step * F(2), heights)
        climbs, rounds = _draw_climbs(slope, level, first, seed), 2 if level else _LONGEST
        # The slopes are no longer needed, so their array serves as scratch.
        relax(climbs, shape[1], rounds, slope.ravel(), heights.ravel())
        coarse = heights
    return heights


def _draw_climbs(slope: SingleTable, level: int, first: tuple[int, int], seed: int) -> SingleTable:
    """Return (4, nodes): how much a stream climbs between each node and its neighbour, each way."""
    least, most = _CHANCE[min(level, len(_CHANCE) - 1)]
    step, mean, spread = F(0.5**level), F(1 + (most + least) / 2), F((most - least) / 2)
    row, col = (start << level for start in first)
    climbs = np.empty((len(WAYS), *slope.shape), F)
    for way, climb in enumerate(climbs):
        fill_white_noise(np.uint32(make_key(seed, level, way)), row, col, climb)
        find_climbs(slope, way, step, mean, spread, climb)
    return climbs.reshape(len(climbs), -1)


def widen_valleys(heights: SingleTable, nodes: float) -> SingleTable:
    """Move all walls back by that many nodes, which gives the valleys floors and round heads."""
    for turn in range(math.ceil(nodes)):
        before = flatten(heights, heights.shape, F).reshape(heights.shape)
        heights = np.empty_like(before)
        # Taking in the diagonals on every other turn makes nearly a circle.
        widen(before, turn % 2 == 1, F(max(turn + 1 - nodes, 0)), heights)
    return heights


@kernel
def drain_to_shore(
    away: Singles,
    trunk: Singles,
    wall: Singles,
    share: np.float32,
    step: np.float32,
    slopes: Singles,
    heights: Singles,
) -> None:
    """Find the slopes, a `share` of the way from a trunk's to a wall's, and the first heights."""
    for i in range(len(away)):
        slope = slopes[i] = trunk[i] * (F(1) - share) + wall[i] * share
        # A dam keeps all nodes but those beside the shore from draining straight to it.
        heights[i] = slope * away[i] + max(away[i] - step, F(0)) * F(2 * _DAM)


@helper
def _pair_up(grid: SingleTable, row: int, north: int, east: int) -> tuple[Singles, Singles]:
    """Return the nodes of a row that have a neighbour that way, and those neighbours."""
    west_end, east_end, cols = max(-east, 0), max(east, 0), grid.shape[1]
    return grid[row, west_end : cols - east_end], grid[row + north, east_end : cols - west_end]


@kernel
def find_steepest(heights: SingleTable, steepest: SingleTable) -> None:
    """Raise `steepest` to the greatest fall from each node to a neighbour, per spacing."""
    for north, east, length in WAYS:
        for row in range(len(heights) - north):
            here, there = _pair_up(heights, row, north, east)
            from_here, from_there = _pair_up(steepest, row, north, east)
            # In one loop, each turn would wait for what the turn before it writes.
            for i in range(len(here)):
                from_here[i] = max(from_here[i], (here[i] - there[i]) / length)
            for i in range(len(here)):
                from_there[i] = max(from_there[i], (there[i] - here[i]) / length)


@kernel
def carry_streams(
    coarse: SingleTable,
    steepest: SingleTable,
    step: np.float32,
    middles: Singles,
    fine: SingleTable,
) -> None:
    """Lower the doubled grid to the coarse one's nodes, and to the streams between them.

    `step` is the coarse grid's, and `middles` is scratch for one of its rows.
    """
    for row in range(len(coarse)):
        _lower_every_other(fine[2 * row], coarse[row])
        for north, east, length in WAYS:
            if row + north == len(coarse):
                continue
            here, there = _pair_up(coarse, row, north, east)
            from_here, from_there = _pair_up(steepest, row, north, east)
            for i in range(len(here)):
                fall = (here[i] - there[i]) / length
                lacks = F(1) - max(fall / from_here[i], -fall / from_there[i])
                middles[i] = (here[i] + there[i]) / F(2) + F(_DAM) * step * lacks
            _lower_every_other(fine[2 * row + north, abs(east) :], middles[: len(here)])


@helper
def _lower_every_other(heights: Singles, limits: Singles) -> None:
    for i in range(len(limits)):
        heights[2 * i] = min(heights[2 * i], limits[i])


@kernel
def reach_shore(
    coarse: SingleTable, away: SingleTable, step: np.float32, fine: SingleTable
) -> None:
    """Give each stream that ends beside the shore one more node: the neighbour nearest the shore.

    `step` is the coarse grid's, and `away` is on the doubled one.
    """
    for row in range(2, away.shape[0] - 2, 2):
        for col in range(2, away.shape[1] - 2, 2):
            own = away[row, col]
            if not 0 < own < F(1.25) * step:
                continue
            slope, late = coarse[row // 2, col // 2] / own, max(own - step, F(0)) * F(4 * _DAM)
            steepest = F(-np.inf)
            for north, east, length in _ALL_WAYS:
                steepest = max(steepest, (own - away[row + north, col + east]) / length)
            for north, east, length in _ALL_WAYS:
                there = row + north, col + east
                lacks = steepest - (own - away[there]) / length
                fine[there] = min(fine[there], slope * away[there] + late + lacks * F(4 * _DAM))


@kernel
def find_climbs(
    slopes: SingleTable,
    way: int,
    step: np.float32,
    mean: np.float32,
    spread: np.float32,
    climbs: SingleTable,
) -> None:
    """Turn white noise in `climbs` into the climb between each node and its neighbour that `way`.

    The noise scales the slope by `mean` ± `spread`. A climb over the east or west edge is infinite,
    since `relax` would otherwise join the end of one row to the start of the next.
    """
    north, east, length = WAYS[way]
    for row in range(len(slopes) - north):
        here, there = _pair_up(slopes, row, north, east)
        own = climbs[row, max(-east, 0) :]
        for i in range(len(here)):
            own[i] = (here[i] + there[i]) * (mean + spread * own[i]) * (step * length / F(2))
    for row in range(len(climbs) if east else 0):
        climbs[row, -1 if east > 0 else 0] = np.inf


@kernel
def relax(climbs: SingleTable, cols: int, rounds: int, spare: Singles, heights: Singles) -> None:
    """Lower each node to a neighbour's height plus the climb from there, way by way.

    The grids are flattened rows of `cols` nodes. `climbs` has one for each way, and `spare` is
    scratch. Each pass writes to the other array, so that no node waits for the one before it.
    """
    for _ in range(rounds):
        for way in range(len(WAYS)):
            north, east, _ = WAYS[way]
            skip = min(north * cols + east, len(heights))
            count, climb = len(heights) - skip, climbs[way]
            here, there, spare_there = heights[:count], heights[skip:], spare[skip:]
            for i in range(count):
                spare[i] = min(here[i], there[i] + climb[i])
            for i in range(count, len(heights)):
                spare[i] = heights[i]
            for i in range(skip):
                heights[i] = spare[i]
            for i in range(count):
                there[i] = min(spare_there[i], spare[i] + climb[i])


@helper
def _lower(heights: Singles, limits: Singles) -> None:
    """Lower each height to its limit, as far as the shorter of the two arrays goes."""
    for i in range(min(len(heights), len(limits))):
        heights[i] = min(heights[i], limits[i])


@kernel
def widen(before: SingleTable, diagonals: bool, kept: np.float32, after: SingleTable) -> None:
    """Lower each node toward the lowest of its neighbours. It keeps a share `kept` of the gap."""
    for row in range(len(before)):
        own, least = before[row], after[row]
        for i in range(len(own)):
            least[i] = own[i]
        for other in range(max(row - 1, 0), min(row + 2, len(before))):
            _lower(least, before[other])
            if diagonals or other == row:
                _lower(least, before[other, 1:])
                _lower(least[1:], before[other])
        for i in range(len(own)):
            least[i] += (own[i] - least[i]) * kept
