"""A footprint that lies within an outline, so that the outline is the foot of its bank."""

from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Indices, fingerprint
from ..field.samples import Cloud, Lattice, Samples
from ..geometry.borders import Border
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from ..kernel.nearest import ON_EDGE, distances_to
from .area import AreaFootprint
from .banks import Bank
from .footprints import Footprint

#: The innermost point is sought on a grid of so many points a side, and then around the best few.
_GRID, _BEST, _ROUNDS = 24, 4, 6


class InwardFootprint(Footprint):
    """What lies `inset` or further inside an area. If nothing does, it is the innermost point."""

    def __init__(self, area: AreaFootprint, inset: float) -> None:
        self._area, self._asked = area, inset
        self.edges, self.level, self.height_range = area.edges, area.level, area.height_range
        self.half_width = area.half_width
        self.inset = min(inset, self._innermost() + area.half_width)
        # Grown by the inset, that holds the whole area again.
        self.bounds = area.bounds.grown(-self.inset)
        self.region = Region.of([self.bounds])

    @cached_property
    def plan(self) -> bytes:
        return fingerprint(self._area.plan, self.inset)

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self._area.fingerprint, self.inset)

    @cached_property
    def rim(self) -> Footprint:
        return InwardFootprint(self._area.rim, self._asked)

    def beyond_edges(self, reach: float) -> float:
        return self.half_width + reach - self.inset

    def borders(self, step: float) -> list[Border]:
        return []

    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        return self.fingerprint

    def _difference(self, other: Footprint, bank: Bank) -> Region:
        if self.fingerprint == other.fingerprint:
            return NOTHING
        return self._both(other, bank)

    def distances(self, samples: Samples, wanted: Flags | None, reach: float) -> Floats:
        inside, start = samples.inside(self.edges), self.inset - self.half_width
        wanted = np.ones(samples.size, dtype=bool) if wanted is None else wanted
        distances = np.maximum(start - distances_to(self.edges, samples, wanted & inside, start), 0)
        beyond = wanted & ~inside & (reach > start)
        outside = start + distances_to(self.edges, samples, beyond, reach - start + ON_EDGE)
        distances = np.where(inside, distances, np.maximum(outside, 0))
        distances[~wanted | (distances > reach + ON_EDGE)] = np.inf
        return distances

    def signed_distances(self, samples: Samples, reach: float) -> Floats:
        return self._area.signed_distances(samples, reach + self.inset) + self.inset

    def heights(self, samples: Samples, index: Indices, reach: float, bank: Bank) -> Floats:
        return self._area.heights(samples, index, reach, bank)

    def heights_fingerprint(self, bank: Bank) -> bytes:
        return self._area.heights_fingerprint(bank)

    def _innermost(self) -> float:
        """How far the innermost point is from the rings."""
        west, south, east, north = bounds = self.edges.bounds
        steps, step = (np.arange(_GRID) + 0.5) / _GRID, np.divide(bounds.size, _GRID)
        places: Samples = Lattice(west + steps * (east - west), south + steps * (north - south))
        for _ in range(_ROUNDS):
            depths = distances_to(self.edges, places, None, max(bounds.size))
            depths *= np.where(places.inside(self.edges), 1, -1)
            best, step = np.argsort(-depths, kind="stable")[:_BEST], step / 2
            x, y = places.positions(best)
            right, up = np.indices((5, 5)).reshape(2, -1, 1) - 2
            places = Cloud((x + right * step[0]).ravel(), (y + up * step[1]).ravel())
        return max(float(depths.max()), 0.0)
