"""The large forms of a landscape, on a coarse grid: a network of valleys and the ridges between.

Noise alone makes hollows with no way out, which is what gives it away. Real streams are the
gentler the more ground they drain. So from a network of streams, heights follow by climbing each at
that slope; and from heights, a network follows by going downhill. A few turns of the two settle
both. It starts on a few samples, and the grid is doubled and bent from there.
"""

import numpy as np

from ..arrays import Floats, Heights
from ..noise.hashing import add_noise, counted, key_of, white_noise
from ..progress import checkpoint
from .drainage import Drainage
from .kinds import Kind

#: The turns that are taken on each grid, of 9, 17... 257 samples a side.
_TURNS = 4, 6, 8, 8, 6, 3
#: The catchment from which a valley has a floor.
_RIVER = 0.02
#: Each use of the seed has its own number.
_OUTLET, _SIDE, _LEANING, _STEEPNESS, _BEND = range(5)


def valleys(kind: Kind, seed: int) -> tuple[Floats, Floats]:
    """Heights over a unit square, and the height of the river that each sample drains to."""
    heights = _first_slopes(seed)
    for level, turns in enumerate(_TURNS):
        side = len(heights)
        chance = white_noise(key_of(seed, _LEANING, level), slice(8 * side), slice(side))
        leanings = 1 + np.float32(0.7) * chance.reshape(8, side, side)
        steepness = _steepness(side, seed).ravel() / (side - 1)
        for _ in range(turns):
            drainage = Drainage(heights, leanings)
            catchments = drainage.catchments / ((side - 1) * (side - 1))
            rises = steepness * drainage.runs / np.sqrt(1 + catchments / kind.stream)
            rises += (drainage.runs == 0) * heights.ravel()
            # Only half way, or two streams would take each other's ground by turns.
            heights = (heights + drainage.summed(rises).reshape(side, side)) / 2
            checkpoint()
        if level < len(_TURNS) - 1:
            heights = _bent(_doubled(heights, drainage), key_of(seed, _BEND, level))
    rivers = drainage.summed(rises * ((catchments > _RIVER) | (drainage.runs == 0)))
    return heights, rivers.reshape(side, side)


def noise_on(side: int, size: float, seed: int) -> Heights:
    """Smooth noise over a unit square."""
    along, noise = np.arange(side) / (side - 1), np.zeros((side, side), np.float32)
    add_noise(counted(np.tile(along, side), along.repeat(side), size), 1.0, seed, 1, noise.ravel())
    return noise


def smoothed(values: Floats, times: int) -> Floats:
    for _ in range(2 * times):
        padded = np.vstack([2 * values[0] - values[1], values, 2 * values[-1] - values[-2]])
        values = ((padded[:-2] + padded[2:]) / 4 + values / 2).T
    return values


def _first_slopes(seed: int) -> Floats:
    """Ground that falls toward an outlet on each of three sides."""
    rows, cols = np.indices((9, 9))
    heights = np.full((9, 9), np.inf)
    for number in range(3):
        along = key_of(seed, _OUTLET, number) % 7 + 1
        places = (0, along), (along, 0), (8, along), (along, 8)
        row, col = places[(key_of(seed, _SIDE) + number) % 4]
        away = np.sqrt((rows - row) ** 2 + (cols - col) ** 2)
        heights = np.minimum(heights, away * (0.02 + 0.012 * number))
    return heights


def _steepness(side: int, seed: int) -> Floats:
    """Hard and soft rock: it makes massifs and lowlands, cliffs and shoulders."""
    total = np.zeros((side, side))
    for number, (size, weight) in enumerate([(0.45, 0.9), (0.13, 0.8), (0.04, 0.6)]):
        total += noise_on(side, size, key_of(seed, _STEEPNESS, number)) * np.float32(weight)
    root = 1 + total / 2
    return root * root + 0.05


def _doubled(heights: Floats, drainage: Drainage) -> Floats:
    """On cells half as large, with no dam across a stream that runs corner to corner."""
    side = len(heights)
    fine = np.empty((2 * side - 1, 2 * side - 1))
    fine[::2, ::2] = heights
    fine[1::2, ::2] = (heights[1:] + heights[:-1]) / 2
    fine[:, 1::2] = (fine[:, 2::2] + fine[:, :-2:2]) / 2
    here, there = np.arange(heights.size), drainage.onward
    between = here // side + there // side, here % side + there % side
    np.minimum.at(fine, between, (heights.ravel() + heights.ravel()[there]) / 2)
    return fine


def _bent(heights: Floats, seed: int) -> Floats:
    """Push the ground about by a cell or two, so that its valleys wind."""
    side = len(heights)
    y, x = (
        (index + 3.5 * noise_on(side, 7 / side, key_of(seed, axis))).clip(0, side - 1)
        for axis, index in enumerate(np.indices((side, side), dtype=np.float64))
    )
    row, col = (np.minimum(each.astype(np.intp), side - 2) for each in (y, x))
    south, north = (
        heights[each, col] + (heights[each, col + 1] - heights[each, col]) * (x - col)
        for each in (row, row + 1)
    )
    return np.asarray(south + (north - south) * (y - row))
