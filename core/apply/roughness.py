"""Gullies, spurs and a wandering toe, for any bank.

They are made by changing how far from the footprint each sample counts as being. So they are as
deep as the bank is steep, whatever its shape. The footprint and all past the reach stay untouched.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Heights, fingerprint
from ..field.samples import Cloud
from ..kernels.banks import Bank
from ..kernels.edges import HALF_WIDTH, X, Y
from ..kernels.grids import interpolate_squares, number_squares
from ..kernels.scalars import ON_EDGE
from ..noise.erosion import gullies
from ..noise.swells import Swells
from .branching import Branching, Crest
from .footprints import Footprint
from .frames import Frame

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
#: The spacing of the gullies in branching valleys, against their table's; and their strength.
_RILLS, _FINE = 2.6, 0.7
#: The share of the crags that a canyon has, and a mountain.
_CRAGS = 1.0, 0.8
_AROUND = np.tile([-1, 0, 1], 3), np.repeat([-1, 0, 1], 3)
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
    frame: Frame
    crest: Crest = ""
    #: The length over which a crest is rounded.
    rounding: float = 0.0
    branching: Branching | None = None

    @cached_property
    def margin(self) -> float:
        """How much further from a sample than its nearest edge the footprint has a say."""
        return 3 * max(self._spacing, self._blunt) + 2 * self._furthest_aside

    def branching_from(self, footprint: Footprint, reach: float) -> "Roughness":
        """The same for a blend of that width, with valleys if it is rough enough."""
        pattern = self.crest, self.strength, self._swells, self.frame
        branching = Branching(footprint, _plan_of(footprint), reach, *pattern)
        return replace(self, branching=branching) if branching.share else self

    def wear(
        self, footprint: Footprint, bank: Bank, samples: Cloud, distance: Heights, spread: float
    ) -> Heights:
        """The distances that some samples of a bank count as being at.

        They may lie `spread` further from the footprint than their `distance` says.
        """
        straight = self.frame.local(*samples.axes)
        reach = float(distance.max()) + self.margin + footprint.spread + spread

        def measured(places: Cloud) -> Heights:
            return footprint.plain.distances(self.frame.world(*places.axes), reach)

        plain = start = distance
        places = self._winding(straight, plain) if self.crest or self.branching else straight
        share = _F(self.branching.share if self.branching else 0)
        # The valleys of a mountain make its crests. Any other is where the footprint is.
        if self.crest == "line" or (self.crest and share < 1):
            if self.rounding:  # a sharp crest that crosses the grid would be a row of teeth
                (start,) = _smooth(measured, places, self._blunt, _MEAN)
            else:
                start = footprint.distances(self.frame.world(*places.axes), reach)
        change = start - plain
        if share < 1:
            ways = self._ways(measured, places if self.crest else straight)
            change += (1 - share) * self._gullied(straight, ways, start, bank)
        if self.branching:
            change += share * self._branched(self.branching, straight, places, start)
        soft = self._grown(plain, _ONSET) * _F(_SOFT * self.size)
        if bank.cut:  # whose reach was found for the plain slope
            return np.asarray(distance + _outward(change, soft))
        # Spurs are held back near the reach. Valleys nearly keep within it by themselves.
        toe = plain / _F(bank.width)
        toe *= toe * toe
        if share:
            toe *= 1 - share + share * toe * toe
        change += toe * (_outward(change, soft) - change)
        return np.asarray((distance + change).clip(2 * ON_EDGE, bank.width))

    def _winding(self, places: Cloud, distance: Heights) -> Cloud:
        """Push places about. Only a crest moves with them: any other footprint holds them still."""
        most, aside = self._furthest_aside, self._swells.swirl(*places.axes) * _F(self.strength)
        share = _F(most) / np.sqrt(aside[0] * aside[0] + aside[1] * aside[1] + _F(most * most))
        aside *= share if self.crest else share * distance / (distance + _F(most / 2))
        return Cloud(places.x + aside[0], places.y + aside[1])

    def _ways(self, measured: Callable[[Cloud], Heights], places: Cloud) -> Heights:
        """The way from the footprint. It is smooth, and shrinks where two meet in a crease."""

        def swollen(nodes: Cloud) -> Heights:
            distance = measured(nodes)
            broad = self._swells.heights(*nodes.axes, _TURNING)[0]
            return np.asarray(distance + self._swelling(distance) * broad)

        return _smooth(swollen, places, self._spacing, _SLOPE / self._spacing)

    def _gullied(self, places: Cloud, ways: Heights, start: Heights, bank: Bank) -> Heights:
        (broad, crags), grown = self._swells.heights(*places.axes), self._grown(start, _ONSET)
        change: Heights = grown * self._gullies(places, ways, self.size, self._depth)
        change += self._swelling(start) * broad + crags * self._grown(start, _ONSET / 5)
        if bank.cut:
            return np.asarray(change + grown * _F(_SPURS * self._depth * self.size))
        # A spur never reaches the footprint's height.
        spur = (np.abs(change) - change) / 2
        return np.asarray(change + spur * spur / (start + spur + _F(ON_EDGE)))

    def _branched(
        self, branching: Branching, straight: Cloud, places: Cloud, start: Heights
    ) -> Heights:
        worn, east, north = branching.at(places)
        size = _RILLS * branching.finest
        rills = self._gullies(straight, np.array([east, north]), size, _FINE)
        # They come after the fitting, which would plane them off the steepest walls.
        worn = branching.fitted(worn, start)
        worn = worn + rills * (np.abs(worn) / (np.abs(worn) + _F(size / 2)))
        # Or every face would be as smooth as the next.
        crags = self._swells.heights(*straight.axes)[1] * _F(_CRAGS[bool(self.crest)])
        worn += crags * self._grown(np.maximum(worn, 0), _ONSET)
        return np.asarray(worn - start)

    def _grown(self, distance: Any, onset: float) -> Any:
        return _F(self.strength) * distance / (distance + _F(onset * self.size))

    def _swelling(self, distance: Any) -> Any:
        return _F(self.strength) if self.crest == "line" else self._grown(distance, _ONSET)

    @cached_property
    def _swells(self) -> Swells:
        fine = min(max((self.strength - _CALM) / (_RUGGED - _CALM), 0), 1)
        return Swells(self.size, self.cell, self.seed, fine)

    def _gullies(self, places: Cloud, ways: Heights, size: float, depth: float) -> Heights:
        east, north = ways
        # They fade where the ways shrink, but only by the root, so that crests are not bare.
        strength = _F(depth) / np.sqrt(np.sqrt(east * east + north * north + _F(0.05)))
        return gullies(
            *places.axes,
            (east, north),
            size=size,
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
        return _ASIDE * self.strength * self.size if self.crest or self.branching else 0.0

    @cached_property
    def _spacing(self) -> float:
        return max(_SPACING * self.size, _FEWEST_CELLS * self.cell)

    @cached_property
    def _blunt(self) -> float:
        return max(self.rounding / 2, self.cell)


def _smooth(
    measure: Callable[[Cloud], Heights], places: Cloud, side: float, weights: Floats
) -> Heights:
    """Weighted sums of what is measured around the nodes of a grid, interpolated."""
    squares, which = number_squares(*places.axes, side)
    # Measured in the middles of the 3 x 3 squares round each, which neighbours share.
    col, row = (
        np.add.outer(steps, each).ravel() + 0.5
        for steps, each in zip(_AROUND, squares.T, strict=True)
    )
    middles, shared = number_squares(col, row, 1.0)
    around = measure(Cloud(*((middles.T + 0.5) * side))).take(shared).reshape(3, 3, -1)
    found = np.empty((len(weights), places.size), _F)
    for (south_west, south_east, north_west, north_east), values in zip(
        weights.astype(_F), found, strict=True
    ):
        corners = south_west * around[:-1, :-1] + south_east * around[:-1, 1:]
        corners += north_west * around[1:, :-1] + north_east * around[1:, 1:]
        interpolate_squares(corners.reshape(4, -1), which, *places.axes, side, values)
    return found


def _outward(change: Heights, soft: Heights) -> Heights:
    """No less than zero, with the corner rounded by `soft`."""
    return np.asarray((change + np.sqrt(change * change + soft * soft)) / 2)


def _plan_of(footprint: Footprint) -> bytes:
    """Equal for footprints that lie in the same place, whatever their heights."""
    runs = (fingerprint(run.points[:, [X, Y, HALF_WIDTH]], *run[1:]) for run in footprint.runs)
    return fingerprint(*runs, footprint.edges.filled, footprint.margin, footprint.inset)
