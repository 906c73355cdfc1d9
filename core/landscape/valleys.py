"""The large forms of a landscape, on a coarse grid: a network of valleys and the ridges between.

Noise alone makes hollows with no way out, which is what gives it away. Real streams are the
gentler the more ground they drain. So from a network of streams, heights follow by climbing each at
that slope; and from heights, a network follows by going downhill. A few turns of the two settle
both. The grid starts with a few samples, and is doubled and bent from there.
"""

import math

import numpy as np

from ..arrays import Flags, Floats, Heights, Indices
from ..kernels.landscape import find_descents, sort_downstream, sum_to_outlets
from ..kernels.noise import make_key, make_white_noise
from ..progress import checkpoint
from .coarse import make_noise
from .coast import lay_coast


class Drainage:
    """Where water goes on (n, n) heights, whose samples are numbered row by row.

    Each sample drains to one neighbour, and in the end to an outlet: on the border, or at `sea`.
    `leanings` is (8, n, n), and weighs the slope to each neighbour. Without it, streams would run
    straight along the grid.
    """

    def __init__(self, heights: Floats, leanings: Heights, sea: Flags | bool = False) -> None:
        side, own, onward = len(heights), np.arange(heights.size), np.empty(heights.size, np.int64)
        find_descents(heights.astype(np.float32, order="C"), leanings.reshape(8, -1), onward)
        self.onward = _drain_pits(np.where(np.ravel(sea), own, onward), heights, sea)
        skip = np.abs(self.onward - own)
        #: How many cells away the next sample is. Zero at an outlet.
        self.runs = np.where((skip == 1) | (skip == side), 1.0, math.sqrt(2)) * (skip > 0)
        #: How many samples drain through each, with itself.
        self.catchments = np.ones(heights.size)
        self._order = np.empty_like(onward)
        sort_downstream(self.onward, np.zeros_like(onward), self._order, self.catchments)

    def sum_downstream(self, values: Floats) -> Floats:
        """Add to each sample's value those of all the samples down to its outlet."""
        sums = values.copy()
        sum_to_outlets(self.onward, self._order, sums)
        return sums


#: The turns that are taken on each grid, of 9, 17... 257 samples a side.
_TURNS = 4, 6, 8, 8, 6, 3
#: A valley has a floor once its catchment is this share of the terrain.
_RIVER = 0.02
#: Each use of the seed has its own key.
_OUTLET, _SIDE, _LEANING, _STEEPNESS, _BEND = range(5)


def _drain_pits(onward: Indices, heights: Floats, sea: Flags | bool) -> Indices:
    """Drain each pit over the lowest pass round it, by turning back the stream from that pass."""
    side, own, flat = len(heights), np.arange(heights.size), heights.ravel()
    inner = (np.pad(np.ones((side - 2, side - 2), dtype=bool), 1) & np.logical_not(sea)).ravel()
    numbers = own.reshape(side, side)
    while ((onward == own) & inner).any():
        ends = onward
        while ((further := ends[ends]) != ends).any():
            ends = further
        basins = np.where(inner[ends], ends, 0)  # all that reaches an outlet is basin 0
        grid = basins.reshape(side, side)
        west = numbers[:, :-1][grid[:, 1:] != grid[:, :-1]]
        south = numbers[:-1][grid[1:] != grid[:-1]]
        passes = np.column_stack([np.append(west, south), np.append(west + 1, south + side)])
        # Lowest first, and each twice: so `index ^ 1` is the sample across the pass.
        sides = passes[np.argsort(flat[passes].max(axis=1), kind="stable")].ravel()
        found, lowest = np.unique(basins[sides], return_index=True)
        lowest = lowest[found > 0]
        # Of two pits that would spill into each other, one waits for the next round.
        lowest = lowest[(lowest % 2 == 0) | ~np.isin(lowest - 1, lowest)]
        here, to = sides[lowest], sides[lowest ^ 1]
        while len(here):
            was = onward[here]
            onward[here] = to
            here, to = was[was != here], here[was != here]
    return onward


def lay_valleys(stream: float, seed: int, *, island: bool = False) -> tuple[Floats, Floats]:
    """Return heights over a unit square, and the height of the river that each sample drains to.

    A slope turns into a `stream` once its catchment is that share of the square. An `island`
    drains to its coast, and its sea lies at 0.
    """
    heights = lay_coast(9, seed).inland * 0.1 if island else _make_first_slopes(seed)
    for level, turns in enumerate(_TURNS):
        side = len(heights)
        chance = make_white_noise(make_key(seed, _LEANING, level), slice(8 * side), slice(side))
        leanings = 1 + np.float32(0.7) * chance.reshape(8, side, side)
        steepness = _make_steepness(side, seed).ravel() / (side - 1)
        sea: Flags | bool = False
        if island:
            coast = lay_coast(side, seed)
            sea = coast.inland <= 0
            heights, steepness = np.where(sea, 0, heights), steepness * coast.steepness.ravel()
        for _ in range(turns):
            drainage = Drainage(heights, leanings, sea)
            catchments = drainage.catchments / ((side - 1) * (side - 1))
            rises = steepness * drainage.runs / np.sqrt(1 + catchments / stream)
            rises += (drainage.runs == 0) * heights.ravel()
            # Only half way, or two streams would take each other's ground by turns.
            heights = (heights + drainage.sum_downstream(rises).reshape(side, side)) / 2
            checkpoint()
        if level < len(_TURNS) - 1:
            heights = _bend(_double(heights, drainage), make_key(seed, _BEND, level))
    rivers = drainage.sum_downstream(rises * ((catchments > _RIVER) | (drainage.runs == 0)))
    return heights, rivers.reshape(side, side)


def _make_first_slopes(seed: int) -> Floats:
    """Return ground that falls toward an outlet on each of three sides."""
    rows, cols = np.indices((9, 9))
    heights = np.full((9, 9), np.inf)
    for number in range(3):
        along = make_key(seed, _OUTLET, number) % 7 + 1
        places = (0, along), (along, 0), (8, along), (along, 8)
        row, col = places[(make_key(seed, _SIDE) + number) % 4]
        away = np.sqrt((rows - row) ** 2 + (cols - col) ** 2)
        heights = np.minimum(heights, away * (0.02 + 0.012 * number))
    return heights


def _make_steepness(side: int, seed: int) -> Floats:
    """Return hard and soft rock, which makes massifs and lowlands, cliffs and shoulders."""
    total = np.zeros((side, side))
    for number, (size, weight) in enumerate([(0.45, 0.9), (0.13, 0.8), (0.04, 0.6)]):
        total += make_noise(side, size, make_key(seed, _STEEPNESS, number)) * np.float32(weight)
    root = 1 + total / 2
    return root * root + 0.05


def _double(heights: Floats, drainage: Drainage) -> Floats:
    """Halve the cells, and leave no dam across a stream that runs from corner to corner."""
    side = len(heights)
    fine = np.empty((2 * side - 1, 2 * side - 1))
    fine[::2, ::2] = heights
    fine[1::2, ::2] = (heights[1:] + heights[:-1]) / 2
    fine[:, 1::2] = (fine[:, 2::2] + fine[:, :-2:2]) / 2
    here, there = np.arange(heights.size), drainage.onward
    between = here // side + there // side, here % side + there % side
    np.minimum.at(fine, between, (heights.ravel() + heights.ravel()[there]) / 2)
    return fine


def _bend(heights: Floats, seed: int) -> Floats:
    """Push the ground about by a cell or two, so that its valleys wind."""
    side = len(heights)
    y, x = (
        (index + 3.5 * make_noise(side, 7 / side, make_key(seed, axis))).clip(0, side - 1)
        for axis, index in enumerate(np.indices((side, side), dtype=np.float64))
    )
    row, col = (np.minimum(each.astype(np.intp), side - 2) for each in (y, x))
    south, north = (
        heights[each, col] + (heights[each, col + 1] - heights[each, col]) * (x - col)
        for each in (row, row + 1)
    )
    return np.asarray(south + (north - south) * (y - row))
