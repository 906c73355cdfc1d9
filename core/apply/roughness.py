"""Gullies, spurs and a wandering toe, for any bank.

They are made by changing how far from the footprint each sample counts as being: its *worn*
distance. So they are as deep as the bank is steep, whatever its shape. The footprint, and all that
lies past the bank's reach, stay untouched.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Heights, fingerprint
from ..field.samples import Cloud
from ..kernels.banks import Bank
from ..kernels.compiling import F
from ..kernels.edges import HALF_WIDTH, X, Y
from ..kernels.grids import interpolate_squares, number_squares
from ..kernels.gullies import make_gullies
from ..kernels.noise import Swells
from ..kernels.scalars import ON_EDGE
from .branching import Branching, Crest
from .footprints import Footprint
from .patterns import Pattern, PatternFrame

#: The way down is found at nodes that are this share of the feature size apart, or this many cells.
_SPACING, _FEWEST_CELLS = 1 / 6, 3
#: The gullies reach half their depth at this share of the feature size from the footprint.
_ONSET = 0.22
#: The octaves of gullies, and the octaves of the swells that turn the gullies aside.
_OCTAVES, _TURNING = 6, 2
#: The gullies' strength for each unit of roughness, and the share that full roughness adds to that.
_DEPTH, _RAVINES = 1.3, 1.3
#: How far spurs stand out, and how softly they are held back, as shares of the feature size.
_SPURS, _SOFT = 0.1, 0.05
#: Crags, and all but the broadest swells, come in between these strengths.
_CALM, _RUGGED = 0.4, 0.65
#: The furthest that a crest wanders, as a share of the feature size.
_ASIDE = 0.2
#: Rills are the gullies within branching valleys. These are their spacing, as a multiple of the
#: table's, and their strength.
_RILLS, _FINE = 2.6, 0.7
#: The share of the crags that a canyon has, and the share that a mountain has.
_CRAGS = 1.0, 0.8
#: With full fans, the rock sinks by this share of a blend at its toe, and the fans rise at this
#: share of the plain slope. The corner between the two is rounded by the third share.
_SUNK, _FAN, _FILLET = 0.26, 0.8, 0.2
#: The share of the rock's relief that shows through the fans.
_TRACE = 0.1
#: Octaves of noise, as a spacing in sizes and a strength: for that sinking, and the fans' lobes.
_FOOT = ((1.3, 2.2), (0.5, 1.2)), ((0.9, 1.0),)
#: The columns and rows of the 3 x 3 squares round a square.
_AROUND = np.tile([-1, 0, 1], 3), np.repeat([-1, 0, 1], 3)
#: Weights of the squares SW, SE, NW and NE of a node: for its value, and for its two slopes.
_MEAN, _SLOPE = np.full((1, 4), 0.25), np.array([(-0.5, 0.5, -0.5, 0.5), (-0.5, -0.5, 0.5, 0.5)])


@dataclass(frozen=True)
class Roughness:
    """A bank's roughness, with a `strength` from 0 to 1 and features of that `size` in metres."""

    strength: float
    size: float
    seed: int
    #: Features that cells of this size cannot show are left out.
    cell: float
    frame: PatternFrame
    crest: Crest = ""
    #: The length over which a crest is rounded.
    rounding: float = 0.0
    #: From 0 to 1: how deeply a blend's foot is buried.
    fans: float = 0.0
    branching: Branching | None = None

    @cached_property
    def margin(self) -> float:
        """How much further from a sample than its nearest edge the footprint can matter."""
        return 3 * max(self._spacing, self._blunt) + 2 * self._furthest_aside

    def add_valleys(self, footprint: Footprint, reach: float) -> "Roughness":
        """Add branching valleys for a blend of that width, if it is rough enough to have any."""
        pattern = self.crest, self.strength, self._swells, self.frame
        branching = Branching(footprint, _hash_plan(footprint), reach, *pattern)
        return replace(self, branching=branching) if branching.share else self

    def wear(
        self, footprint: Footprint, bank: Bank, samples: Cloud, distance: Heights, spread: float
    ) -> Heights:
        """Return the worn distances of some samples of a bank.

        The samples may lie `spread` further from the footprint than their `distance` says.
        """
        straight = self.frame.to_local(*samples.axes)
        reach = float(distance.max()) + self.margin + footprint.spread + spread

        def measure(places: Cloud) -> Heights:
            return footprint.plain.distances(self.frame.to_world(*places.axes), reach)

        start = distance
        places = self._wind(straight, distance) if self.crest or self.branching else straight
        share = F(self.branching.share if self.branching else 0)
        # A mountain's valleys make its crests. Any other crest is the footprint, pushed about.
        if self.crest == "line" or (self.crest and share < 1):
            if self.rounding:  # a sharp crest that crosses the grid would be a row of teeth
                (start,) = _smooth(measure, places, self._blunt, _MEAN)
            else:
                start = footprint.distances(self.frame.to_world(*places.axes), reach)
        change = start - distance
        if share < 1:
            ways = self._find_ways(measure, places if self.crest else straight)
            change += (1 - share) * self._carve_gullies(straight, ways, start, bank)
        if self.branching:
            change += share * self._carve_valleys(self.branching, straight, places, start)
        worn = self._hold_back(bank, distance, change, share)
        if not self.fans:
            return worn
        (even,) = _smooth(measure, straight, self._spacing, _MEAN)
        return self._bury_foot(samples, bank.width, distance, even, worn)

    def _bury_foot(
        self, samples: Cloud, width: float, distance: Heights, even: Heights, worn: Heights
    ) -> Heights:
        """Sink a blend's spurs into smooth fans, each at its own distance from the toe.

        The fans go by the `even` distance, which has no crease where the outline has a corner.
        """
        pattern = Pattern(self.frame, self.size, self.seed)
        bays, lobes = (pattern.make_noise(samples, it, 300, at) for at, it in enumerate(_FOOT))
        # These count from 0 at the toe to 1 at the footprint.
        plain, even, rock = (1 - each / F(width) for each in (distance, even, worn))
        out = np.minimum(1 - even, 3 * (1 - plain)).clip(0, 1)
        sunk = F(_SUNK * self.fans) * out * out * np.maximum(1 + bays, F(0.1))
        even = np.minimum(even - sunk / 3, 2 * plain).clip(0, 1)
        # Fans are round, and meet in creases. They keep a trace of the valleys that feed them.
        fans = F(_FAN * self.fans) * even * (1 - even / 2) * (1 + out * (np.abs(lobes) - F(0.3)))
        fans += F(_TRACE) * (rock - fans)
        buried = fans + _keep_positive(rock - sunk - fans, F(_FILLET * self.fans) * plain * out)
        return np.asarray(((1 - buried) * F(width)).clip(2 * ON_EDGE, width))

    def _hold_back(self, bank: Bank, distance: Heights, change: Heights, share: F) -> Heights:
        """Add a `change` to the distances, but keep its spurs within the bank's reach."""
        soft = self._ramp_up(distance, _ONSET) * F(_SOFT * self.size)
        if bank.cut:  # the daylight line was found for the plain slope, so no spur may pass it
            return np.asarray(distance + _keep_positive(change, soft))
        # A blend is held back only near its toe, and less so by the valleys' `share`.
        toe = distance / F(bank.width)
        toe *= toe * toe
        if share:
            toe *= 1 - share + share * toe * toe
        change += toe * (_keep_positive(change, soft) - change)
        return np.asarray((distance + change).clip(2 * ON_EDGE, bank.width))

    def _wind(self, places: Cloud, distance: Heights) -> Cloud:
        """Push places about. Only a crest moves with them: any other footprint holds them still."""
        most, aside = self._furthest_aside, self._swells.swirl(*places.axes) * F(self.strength)
        share = F(most) / np.sqrt(aside[0] * aside[0] + aside[1] * aside[1] + F(most * most))
        aside *= share if self.crest else share * distance / (distance + F(most / 2))
        return Cloud(places.x + aside[0], places.y + aside[1])

    def _find_ways(self, measure: Callable[[Cloud], Heights], places: Cloud) -> Heights:
        """Return (2, n): the way out from the footprint. It shrinks where two meet in a crease."""

        def measure_swollen(nodes: Cloud) -> Heights:
            distance = measure(nodes)
            broad = self._swells.make_heights(*nodes.axes, _TURNING)[0]
            return np.asarray(distance + self._weigh_swells(distance) * broad)

        return _smooth(measure_swollen, places, self._spacing, _SLOPE / self._spacing)

    def _carve_gullies(self, places: Cloud, ways: Heights, start: Heights, bank: Bank) -> Heights:
        """Return what gullies, swells and crags add to the distances."""
        broad, crags = self._swells.make_heights(*places.axes)
        grown = self._ramp_up(start, _ONSET)
        # Towards the top of the scale, gullies grow into side valleys.
        depth = _DEPTH * (1 + _RAVINES * self.strength * self.strength * self.strength)
        change: Heights = grown * self._make_gullies(places, ways, self.size, depth)
        change += self._weigh_swells(start) * broad + crags * self._ramp_up(start, _ONSET / 5)
        if bank.cut:
            return np.asarray(change + grown * F(_SPURS * depth * self.size))
        # A spur never reaches the footprint's height.
        spur = (np.abs(change) - change) / 2
        return np.asarray(change + spur * spur / (start + spur + F(ON_EDGE)))

    def _carve_valleys(
        self, branching: Branching, straight: Cloud, places: Cloud, start: Heights
    ) -> Heights:
        """Return what valleys, rills and crags add to the distances."""
        worn, east, north = branching.at(places)
        size = _RILLS * branching.finest
        rills = self._make_gullies(straight, np.array([east, north]), size, _FINE)
        # Rills are added after the fitting, which would plane them off the steepest walls.
        worn = branching.fit(worn, start)
        worn = worn + rills * (np.abs(worn) / (np.abs(worn) + F(size / 2)))
        # Without crags, every face would be as smooth as the next.
        crags = self._swells.make_heights(*straight.axes)[1] * F(_CRAGS[bool(self.crest)])
        worn += crags * self._ramp_up(np.maximum(worn, 0), _ONSET)
        return np.asarray(worn - start)

    def _ramp_up(self, distance: Any, onset: float) -> Any:
        """Go from 0 at the footprint to the full strength, halfway at `onset` times the size."""
        return F(self.strength) * distance / (distance + F(onset * self.size))

    def _weigh_swells(self, distance: Any) -> Any:
        return F(self.strength) if self.crest == "line" else self._ramp_up(distance, _ONSET)

    def _make_gullies(self, places: Cloud, ways: Heights, size: float, depth: float) -> Heights:
        east, north = ways
        # Gullies fade where the ways shrink, but only by the root, so that crests are not bare.
        strength = F(depth) / np.sqrt(np.sqrt(east * east + north * north + F(0.05)))
        return make_gullies(
            *places.axes,
            (east, north),
            size=size,
            cell_size=self.cell,
            seed=self.seed,
            strength=strength,
            octaves=_OCTAVES,
        )

    @cached_property
    def _swells(self) -> Swells:
        fine = min(max((self.strength - _CALM) / (_RUGGED - _CALM), 0), 1)
        return Swells(self.size, self.cell, self.seed, fine)

    @property
    def _furthest_aside(self) -> float:
        return _ASIDE * self.strength * self.size if self.crest or self.branching else 0.0

    @property
    def _spacing(self) -> float:
        """The side of the squares on which the way out is found."""
        return max(_SPACING * self.size, _FEWEST_CELLS * self.cell)

    @property
    def _blunt(self) -> float:
        """The side of the squares over which a rounded crest is averaged."""
        return max(self.rounding / 2, self.cell)


def _smooth(
    measure: Callable[[Cloud], Heights], places: Cloud, side: float, weights: Floats
) -> Heights:
    """Measure on a grid of squares, take weighted sums at its nodes, and interpolate those.

    `weights` is `_MEAN` or `_SLOPE`. The result has a row for each of its rows.
    """
    squares, which = number_squares(*places.axes, side)
    # Each square needs the middles of the 3 x 3 round it. Those that are shared are measured once.
    col, row = (
        np.add.outer(steps, each).ravel() + 0.5
        for steps, each in zip(_AROUND, squares.T, strict=True)
    )
    middles, shared = number_squares(col, row, 1.0)
    around = measure(Cloud(*((middles.T + 0.5) * side))).take(shared).reshape(3, 3, -1)
    found = np.empty((len(weights), places.size), F)
    for values, each in zip(found, weights.astype(F), strict=True):
        south_west, south_east, north_west, north_east = each
        corners = south_west * around[:-1, :-1] + south_east * around[:-1, 1:]
        corners += north_west * around[1:, :-1] + north_east * around[1:, 1:]
        interpolate_squares(corners.reshape(4, -1), which, *places.axes, side, values)
    return found


def _keep_positive(change: Heights, soft: Heights) -> Heights:
    """Return the greater of `change` and zero, with the corner rounded by `soft`."""
    return np.asarray((change + np.sqrt(change * change + soft * soft)) / 2)


def _hash_plan(footprint: Footprint) -> bytes:
    """Hash where a footprint lies, and leave out its heights."""
    runs = (fingerprint(run.points[:, [X, Y, HALF_WIDTH]], *run[1:]) for run in footprint.runs)
    return fingerprint(*runs, footprint.edges.filled, footprint.margin, footprint.inset)
