"""Gullies, spurs and a wandering toe, for any bank.

They are made by changing how far from the footprint each sample counts as being. So they are as
deep as the bank is steep, whatever its shape. The footprint and all past the reach stay untouched.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..arrays import Floats, Heights, Indices, ordered_sum
from ..edits.shapes import Anchor
from ..field.samples import Cloud, Samples
from ..field.squares import Squares
from ..kernel.nearest import ON_EDGE
from ..noise.erosion import gullies
from ..noise.hashing import blended, in_batches
from ..noise.swells import Swells
from .banks import Bank, Slopes
from .footprints import Footprint

_F = np.float32
#: The way down is found at nodes that are this share of the feature size apart, or so many cells.
_SPACING, _FEWEST_CELLS = 1 / 6, 3
#: The gullies are half as deep as they get at this share of the feature size from the footprint.
_ONSET = 0.22
_OCTAVES = 6
#: So many octaves of the swells turn the gullies.
_TURNING = 2
#: The gullies' strength for each unit of roughness, and how many times more they have at the top.
_DEPTH, _RAVINES = 1.3, 1.3
#: Against the feature size: how far spurs stand out, and how softly they are held back.
_SPURS, _SOFT = 0.1, 0.05
#: Crags, and all but the broadest swells, come in between these strengths.
_CALM, _RUGGED = 0.4, 0.65
#: The furthest that a crest wanders, against the feature size.
_ASIDE = 0.2
_EAST, _NORTH = np.array([(-0.5, 0.5, -0.5, 0.5), (-0.5, -0.5, 0.5, 0.5)])
#: What the four middles around a node count in its value, and in its slope east and north.
_MEAN, _SLOPE = np.full((1, 4), 0.25), np.array([_EAST, _NORTH])


@dataclass(frozen=True)
class Roughness:
    strength: float
    size: float
    seed: int
    #: Features that cells of this size cannot show are left out.
    cell: float
    anchor: Anchor
    #: A footprint that is only a "line" or a "point" has no ground to keep level. So the crest that
    #: it makes may wander, and along a line it may rise and fall.
    crest: Literal["", "line", "point"] = ""
    #: The length over which such a crest is rounded.
    rounding: float = 0.0

    @cached_property
    def margin(self) -> float:
        """How much further from a sample than its nearest edge the footprint has a say."""
        return 3 * max(self._spacing, self._blunt) + 2 * self._furthest_aside

    def worn(
        self, footprint: Footprint, bank: Bank, samples: Samples, index: Indices, distance: Floats
    ) -> Floats:
        """The distances that some samples of a bank count as being at."""
        places, size = self._local(*samples.positions(index)), self.size
        (x, y), reach = places.axes, float(distance.max()) + self.margin + footprint.spread

        def measured(places: Cloud) -> Floats:
            return footprint.plain.distances(self._world(*places.axes), None, reach)

        def swollen(places: Cloud) -> Floats:
            distance = measured(places)
            broad = self._swells.heights(*places.axes, _TURNING)[0]
            return np.asarray(distance + self._swelling(distance) * broad)

        start = distance
        if self.crest:
            most, aside = self._furthest_aside, self._swells.swirl(x, y) * _F(self.strength)
            aside *= _F(most) / np.sqrt(aside[0] * aside[0] + aside[1] * aside[1] + _F(most * most))
            places = Cloud(x + aside[0], y + aside[1])
            if self.rounding:  # a sharp crest that crosses the grid would be a row of teeth
                (start,) = _smooth(measured, places, self._blunt, _MEAN)
            else:
                start = footprint.distances(self._world(*places.axes), None, reach)
        # The way from the footprint is smooth, and shrinks where two ways meet in a crease.
        away = _smooth(swollen, places, self._spacing, _SLOPE / self._spacing)
        start, plain = start.astype(_F), distance.astype(_F)
        (broad, crags), grown = self._swells.heights(x, y), self._grown(start, _ONSET)
        change = grown * self._gullies(x, y, away) + self._swelling(start) * broad
        change += crags * self._grown(start, _ONSET / 5)
        soft = grown * _F(_SOFT * size)
        if isinstance(bank, Slopes):  # whose reach was found for the plain slope
            change += grown * _F(_SPURS * self._depth * size)
            return distance + _outward(start - plain + change, soft)
        # A spur never reaches the footprint's height, and is held back near the reach.
        spur = (np.abs(change) - change) / 2
        change += start - plain + spur * spur / (start + spur + _F(ON_EDGE))
        toe = plain / _F(bank.reach)
        change += toe * toe * toe * (_outward(change, soft) - change)
        return np.asarray((distance + change).clip(2 * ON_EDGE, bank.reach))

    def _grown(self, distance: Any, onset: float) -> Any:
        return _F(self.strength) * distance / (distance + _F(onset * self.size))

    def _swelling(self, distance: Any) -> Any:
        return _F(self.strength) if self.crest == "line" else self._grown(distance, _ONSET)

    @cached_property
    def _swells(self) -> Swells:
        fine = min(max((self.strength - _CALM) / (_RUGGED - _CALM), 0), 1)
        return Swells(self.size, self.cell, self.seed, fine)

    def _gullies(self, x: Floats, y: Floats, away: Heights) -> Heights:
        east, north = away
        # They fade where `away` shrinks, but only by its root, so that crests are not bare.
        strength = _F(self._depth) / np.sqrt(np.sqrt(east * east + north * north + _F(0.05)))
        return gullies(
            x,
            y,
            (east, north),
            size=self.size,
            cell_size=self.cell,
            seed=self.seed,
            strength=strength,
            octaves=_OCTAVES,
        )

    @cached_property
    def _depth(self) -> float:
        """Towards the top of the scale, gullies grow into side valleys."""
        return _DEPTH * (1 + _RAVINES * self.strength * self.strength * self.strength)

    @cached_property
    def _furthest_aside(self) -> float:
        return _ASIDE * self.strength * self.size if self.crest else 0.0

    @cached_property
    def _spacing(self) -> float:
        return max(_SPACING * self.size, _FEWEST_CELLS * self.cell)

    @cached_property
    def _blunt(self) -> float:
        return max(self.rounding / 2, self.cell)

    @cached_property
    def _turn(self) -> tuple[float, float]:
        """Rounded, so that the last bit of a platform's sine has no say."""
        angle = math.radians(self.anchor[2])
        return round(math.cos(angle), 12), round(math.sin(angle), 12)

    def _local(self, x: Floats, y: Floats) -> Cloud:
        x, y, (cos, sin) = x - self.anchor[0], y - self.anchor[1], self._turn
        return Cloud(x * cos + y * sin, y * cos - x * sin)

    def _world(self, x: Floats, y: Floats) -> Cloud:
        cos, sin = self._turn
        return Cloud(self.anchor[0] + (x * cos - y * sin), self.anchor[1] + (y * cos + x * sin))


def _smooth(
    measure: Callable[[Cloud], Floats], places: Cloud, side: float, weights: Floats
) -> Heights:
    """Weighted sums of what is measured around the nodes of a grid, interpolated."""
    squares = Squares(places, np.arange(places.size), (0.0, 0.0), (side, side))
    col, row, corners = squares.nodes(np.arange(len(squares.row)), 1)
    around = Cloud(np.add.outer(_EAST, col).ravel(), np.add.outer(_NORTH, row).ravel())
    middles = Squares(around, np.arange(around.size), (0.0, 0.0), (1.0, 1.0))
    found = measure(Cloud((middles.col + 0.5) * side, (middles.row + 0.5) * side))
    at_nodes = ordered_sum(found.take(middles.which).reshape(4, 1, -1) * weights.T[:, :, None])
    table = at_nodes.astype(_F).take(corners.reshape(4, -1), axis=1).swapaxes(0, 1).copy()

    def between(which: Indices, x: Floats, y: Floats) -> Heights:
        within = np.array([x / side, y / side])
        within -= np.floor(within)
        return blended(table.take(which, axis=2, mode="wrap"), within.astype(_F))

    return in_batches(between, squares.which, *places.axes)


def _outward(change: Heights, soft: Heights) -> Heights:
    """No less than zero, with the corner rounded by `soft`."""
    return np.asarray((change + np.sqrt(change * change + soft * soft)) / 2)
