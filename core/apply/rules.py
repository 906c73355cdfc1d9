"""Lay the layers that go by height, slope and water on the ground that no edit has painted.

A rule takes a share of what is left of `GROUND` at each sample, so the weights still sum to 1. The
rules go from the top down: those at water, the shore's rock and the sea's bed, the user's, and then
rock and scree. A sample's shares depend only on its place, heights and slope.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Heights, Indices
from ..field.ground import compute_normals
from ..field.samples import Lattice, Samples
from ..kernels.compiling import F
from ..kernels.noise import add_noise, quantise_places
from ..kernels.paint import keep_past_limit, measure_angles
from .floods import Hinterland
from .footprints import Footprint
from .grading import Grading
from .layer_options import Layer
from .layers import BED, CUT, EDGE, FILL, GROUND, LAYER, NATURAL, ROCK, SAND
from .scheme import Scheme

#: The size in metres of the noise that edges wander by, and its octaves: a share and a strength.
_NOISE_SIZE, _OCTAVES = 200.0, ((1.0, 0.75), (0.23, 1.0), (0.055, 0.8))
#: An edge stays within this many degrees of a limit of slope, and within this share of the limit.
_SLOPE_SPREAD, _SLOPE_SHARE = 8.0, 0.25
#: On the plan, an edge stays within this many metres of a limit of height, and within this share
#: of the terrain's side.
_WANDER, _WANDER_SHARE = 100.0, 1 / 50
#: An edge stays within this share of a height that counts from the water.
_WATER_SHARE = 0.5
#: Fill is tipped loose, so it turns to rock this many degrees later than the ground does.
_FILL_LATER = 6.0
#: Water that is this many metres across has waves, and so the whole height of a beach. A pond has
#: this share of that height.
_OPEN_WATER, _POND = 800.0, 0.2
#: A lake's strand is at most this many metres wide.
_STRAND = 4.0
#: Waves strip a steep shore to rock up to this many times the height of a beach.
_SPRAY = 2.0
#: A beach runs inland for about this many times its height.
_BEACH_RUN = 30.0
#: In metres: ground that is dug by more than the first may be a shore, and ground that is raised
#: to more than the second above the water may be dry land.
_DUG, _MADE = 0.75, 0.7
#: Only made ground slopes by less than this many degrees.
_LEVEL = 0.1
#: The bed's edge goes from 0.5 to 0 over this many metres above a flood, or over this share of
#: that where no waves reach.
_EDGE_HEIGHT, _SHELTERED = 4.0, 0.1
#: This is added to each spread, since the kernel divides by that.
_SHARP = 1e-20


def measure_slopes(normals: Heights) -> Heights:
    """Return the slopes of (..., 3) unit normals, in degrees."""
    slopes = np.empty(normals.shape[:-1], F)
    measure_angles(np.ascontiguousarray(normals, F).reshape(-1, 3), slopes.ravel())
    return slopes


def find_slopes(lattice: Lattice, heights: Heights) -> Heights:
    """Return the slopes of the tiles' normals. On the lattice's border they are one-sided."""
    return measure_slopes(compute_normals(heights, lattice.xs, lattice.ys))


class _Sites(NamedTuple):
    """Some samples, as flat arrays."""

    heights: Heights
    slopes: Heights
    noise: Heights
    #: Where they are among all the samples.
    key: Indices | slice = slice(None)

    def keep_past(
        self, values: Heights, limit: float, shares: Heights, spread: float, per_degree: float = 0.0
    ) -> None:
        """Fade the `shares` out below a limit on the `values`. A negative spread fades above it."""
        numbers = F(limit), F(spread), F(per_degree)
        keep_past_limit(values, self.slopes, self.noise, *numbers, shares)


class _Water(NamedTuple):
    outline: Footprint
    level: float
    #: Whether the ground makes its shore. Any other water has painted its own bed.
    floods: bool
    hinterland: Hinterland | None = None


def _find_waters(gradings: Iterable[Grading]) -> Iterator[_Water]:
    """Yield the seas and the lakes. Rivers have no beaches."""
    for each in gradings:
        if each.flood:
            yield _Water(each.flood.outline, each.flood.level, True, each.flood.hinterland)
        elif each.surface == "water" and each.strength and not each.relative:
            lake = each.footprint.plain
            if lake.edges.filled and (level := lake.rim.level) is not None:
                yield _Water(lake, level, False)


@dataclass(frozen=True)
class RulePainter:
    """Changes `masks` in place. They have every layer's weight, and may have edges."""

    scheme: Scheme
    samples: Samples
    masks: Mapping[str, Heights]
    #: The heights before any edit. They are read only beside a flood.
    bare: Heights

    def paint(self, heights: Heights, slopes: Heights, near: list[Grading], reach: float) -> None:
        """Lay all the rules. The `near` gradings are those within `reach` of the samples."""
        sites = _Sites(np.ascontiguousarray(heights).ravel(), slopes.ravel(), self._make_noise())
        for water in _find_waters(reversed(near)):
            self._paint_shore(sites, water, min(_STRAND * self.scheme.metre, reach))
        for rule in reversed(self.scheme.rules):
            if rule.from_water:
                continue
            shares = self._weigh(rule, sites)
            self._take(rule.name, shares, sites)
            if rule.name == ROCK:
                self._take(ROCK, shares, sites, CUT)
                self._paint_fill(rule, sites)

    def _make_noise(self) -> Heights:
        samples, size = self.samples, _NOISE_SIZE * self.scheme.metre
        if isinstance(samples, Lattice):
            places = np.empty((2, *samples.shape), np.uint32)
            places[0] = quantise_places(samples.xs, samples.xs, size)[0]
            places[1] = quantise_places(samples.ys, samples.ys, size)[0, :, None]
        else:
            places = quantise_places(*samples.axes, size)
        noise = np.zeros(samples.size, F)
        for seed, (share, strength) in enumerate(_OCTAVES):
            add_noise(places.reshape(2, -1), share, seed, strength, noise)
        return noise

    def _weigh(self, rule: Layer, sites: _Sites) -> Heights:
        """Return the share of the ground that a rule takes at each site. It is zero in voids."""
        shares, scheme = (~np.isnan(sites.heights)).astype(F), self.scheme
        for limit, sign in (rule.min_slope, 1), (rule.max_slope, -1):
            if limit is not None and limit != (0 if sign > 0 else 90):
                spread = rule.softness * min(_SLOPE_SPREAD, _SLOPE_SHARE * limit)
                sites.keep_past(sites.slopes, limit, shares, sign * (spread + _SHARP))
        wander = rule.softness * min(_WANDER * scheme.metre, _WANDER_SHARE * scheme.side)
        for limit, sign in (rule.min_height, 1), (rule.max_height, -1):
            if limit is not None:
                spread, per_degree = wander / 60, wander / 60  # a degree rises by about 1 in 60
                if rule.from_water:
                    spread, per_degree = rule.softness * _WATER_SHARE * abs(limit), 0.0
                sites.keep_past(
                    sites.heights, limit, shares, sign * (spread + _SHARP), sign * per_degree
                )
        return shares

    def _take(self, name: str, shares: Heights, sites: _Sites, source: str = GROUND) -> None:
        """Move those shares of a layer to another."""
        taken = self.masks[LAYER + source].ravel()[sites.key] * shares
        self.masks[LAYER + source].ravel()[sites.key] -= taken
        self.masks[LAYER + name].ravel()[sites.key] += taken
        if name not in (*NATURAL, BED) and EDGE + name in self.masks:
            edge = self.masks[EDGE + name].ravel()
            edge[sites.key] = np.maximum(edge[sites.key], taken)

    def _paint_fill(self, rock: Layer, sites: _Sites) -> None:
        if self.masks[LAYER + FILL].any():
            later = sites._replace(slopes=sites.slopes - F(_FILL_LATER))
            shares = self._weigh(replace(rock, softness=rock.softness / 4), later)
            self._take(ROCK, shares, sites, FILL)

    @cached_property
    def _highest(self) -> float:
        """Nothing that goes by water lies higher above it."""
        rules = (each for each in self.scheme.rules if each.from_water)
        tops = (
            np.inf if it.max_height is None else _SPRAY * abs(it.max_height) * (2 + it.softness)
            for it in rules
        )
        return max([_EDGE_HEIGHT * self.scheme.metre, *tops])

    def _weigh_exposure(self, shore: _Sites, heights: Heights, water: _Water) -> Heights:
        """Return 1 where waves can reach, and 0 on low land that they cannot, such as a polder."""
        every, metre = np.ones(len(heights), F), F(self.scheme.metre)
        if not water.hinterland:
            return every
        sand = self.scheme.get_rule(SAND)
        top = max((sand and sand.max_height) or 0, _EDGE_HEIGHT / 2 * self.scheme.metre)
        at = np.flatnonzero((shore.heights >= 0) & (shore.heights < self._highest))
        land = _Sites(shore.heights[at], shore.slopes[at], shore.noise[at])
        index = at if isinstance(shore.key, slice) else shore.key[at]
        width, shares = _BEACH_RUN * top, every[at]
        inland = water.hinterland.measure(*self.samples.positions(index))
        land.keep_past(inland, width, shares, -0.4 * width)
        # The hinterland knows only the bare ground. What an edit has dug may be a new shore, and
        # what it has raised out of the sea is as dry as any land, once it is high and dead level.
        rise = (heights[at] - self.bare.ravel()[index]) / metre
        shares = np.fmax(shares, (-rise - F(_DUG)).clip(0, 1))
        is_made = (rise > 0) & (land.slopes < _LEVEL)
        every[at] = shares * (1 - is_made * (4 * (land.heights / metre - F(_MADE))).clip(0, 1))
        return every

    def _paint_shore(self, sites: _Sites, water: _Water, strand: float) -> None:
        """Lay all that goes by one water. It fades out within `strand` of the outline."""
        metre, side = self.scheme.metre, self.scheme.side
        # Small water has small waves, and so a low beach. Heights are stretched to match.
        openness = max(water.outline.bounds.size) / min(_OPEN_WATER * metre, side)
        waves = F(np.clip(openness**2, _POND, 1))
        above = (sites.heights - F(water.level)) / waves
        if not (is_low := above < self._highest).any():
            return
        distances = water.outline.distances(self.samples, strand)
        if not len(reached := np.flatnonzero(is_low & (distances < np.inf))):
            return
        # The other sites get nothing. Leaving them out pays only if they are most.
        key = reached if len(reached) < len(above) / 4 else slice(None)
        above, distances = above[key], distances[key]
        shore = _Sites(above, sites.slopes[key], sites.noise[key], key)
        # This fades from 1 just outside the outline to 0 at the distance `strand`.
        nearness = np.ones(len(above), F)
        shore.keep_past(distances, 0.55 * strand, nearness, -0.45 * strand)
        exposure = self._weigh_exposure(shore, sites.heights[key], water)
        beach = nearness * exposure

        for rule in reversed(self.scheme.rules):
            if rule.from_water:
                shares = self._weigh(rule, shore) * (beach if rule.name == SAND else nearness)
                if rule.name == SAND and waves < 1:  # or it would ring a lake like a kerb
                    shares *= (4 * shore.noise + 8 * waves - F(1.4)).clip(0, 1)
                self._take(rule.name, shares, shore)
                if rule.name == SAND and water.floods:  # it buries the bed of a river's mouth
                    self._take(SAND, shares * np.fmin(np.fmax(-above / F(metre), 0), 1), shore, BED)
        if not water.floods:
            return
        sand = self.scheme.get_rule(SAND)
        if sand and sand.max_height and sand.max_slope and self.scheme.get_rule(ROCK):
            # Rock is all there before the sand ends, so that no grass shows between the two.
            steep, high = (1 - _SLOPE_SHARE) * sand.max_slope, _SPRAY * sand.max_height
            rule = Layer(ROCK, min_slope=steep, max_height=high, from_water=True)
            self._take(ROCK, self._weigh(rule, shore) * beach, shore)
        # The bed is painted from its edge mask, which is 0.5 at the waterline.
        reach = F(2 * _EDGE_HEIGHT * metre) * np.maximum(exposure, F(_SHELTERED))
        edge = np.fmax(0.5 - above / reach, 0)  # which is zero in voids
        edge = np.minimum(edge, distances == 0)
        self._take(BED, ((edge - F(0.5)) * F(40) + 1).clip(0, 1), shore)
        if (edges := self.masks.get(EDGE + BED)) is not None:
            edges.ravel()[key] = np.maximum(edges.ravel()[key], edge)
