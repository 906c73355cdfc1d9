"""The ground that an area covers, with its finished heights as plain numbers."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Indices, fingerprint
from ..field.samples import Lattice, Samples
from ..geometry.diff import changed_points
from ..geometry.edges import Edges, Run
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from ..kernel.cull import Clamp, Cull
from ..kernel.interior import Interior
from ..kernel.nearest import ON_EDGE, distances_to, nearby
from .banks import Bank, ease
from .cover import Cover, Level
from .footprints import Footprint

#: A level outline this many reaches across changes only along its rim, found on a coarse grid.
_WIDE, _RIM_CELLS = 10, 16


class AreaFootprint(Footprint):
    """The inside of some rings, by the even-odd rule, grown by `margin`.

    It sinks by `depth` over `shore_width` from the rings, as a lake bed does.
    """

    def __init__(
        self,
        rings: Sequence[Floats],
        *,
        margin: float = 0.0,
        smooth: bool = True,
        depth: float = 0.0,
        shore_width: float = 0.0,
    ) -> None:
        self.edges = Edges([Run(np.concatenate([ring, ring[:1]]), closed=True) for ring in rings])
        self._margin, self._smooth, self._depth, self._shore = margin, smooth, depth, shore_width
        self._z = self.edges.points[:, 2]
        self._level = float(self._z[0]) if self._z.min() == self._z.max() else None
        self.height_range = float(self._z.min()) - depth, float(self._z.max())
        self.bounds = Rect.around(self.edges.points).grown(margin + ON_EDGE)
        self.region = Region.of([self.bounds])
        self._settings = margin, smooth, depth, shore_width, self._level

    @cached_property
    def _interior(self) -> Interior:
        return Interior(self.edges)

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self.edges.marked, self._settings)

    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        return self.fingerprint

    def difference(self, other: Footprint, bank: Bank) -> Region:
        if self.fingerprint == other.fingerprint:
            return NOTHING
        alike = isinstance(other, AreaFootprint) and self._settings == other._settings
        if self._level is None or not alike or not self.bounds.meets(other.bounds):
            return Region.joining([self.region, other.region]).grown(bank.reach)
        # The edges that went and those that came make loops: only within them do sides change.
        ours, theirs = changed_points(self.edges.marked, other.edges.marked)
        moved = Rect.around(np.concatenate([self.edges.points[ours], other.edges.points[theirs]]))
        reach = max(self._margin + bank.reach, self._shore) + 2 * ON_EDGE
        if min(moved.size) > _WIDE * reach:
            return self._rim(other, moved.grown(reach), reach)
        return Region.of([moved.grown(reach)])

    def _rim(self, other: Footprint, rect: Rect, reach: float) -> Region:
        """The parts of `rect` that are neither well inside both outlines nor out of their reach."""
        cell = np.divide(rect.size, _RIM_CELLS)
        steps = np.arange(_RIM_CELLS) + 0.5
        centres = Lattice(rect.west + steps * cell[0], rect.south + steps * cell[1])
        radius, every = 0.501 * float(np.hypot(*cell)), np.ones(_RIM_CELLS**2, dtype=bool)
        inside = [centres.inside(each.edges) for each in (self, other)]
        gaps = (distances_to(each.edges, centres, every, reach + radius) for each in (self, other))
        clear = np.minimum(*gaps) > radius + np.where(inside[0], self._shore, reach)
        marked = ~(clear & (inside[0] == inside[1]))
        return Region.of_cells(rect, marked.reshape(centres.shape)).grown(ON_EDGE)

    def covers(self, samples: Samples, bank: Bank, clamp: Clamp | None) -> Iterator[Cover | Level]:
        inside = self._inside(samples)
        height: Floats | float
        if self._level is not None and not self._depth:
            yield Level(inside, self._level)
        else:
            index, level = np.flatnonzero(inside), self._level
            height = self._interior.at(*samples.positions(index)) if level is None else level
            if self._depth:
                height = height - self._depth * self._sunk(samples, inside, index)
            yield Cover(index, 0.0, height)

        reach = self._margin + max(bank.reach, ON_EDGE)
        varies = self._level is None and self._smooth
        horizon = bank.horizon(0.0, self._margin) if varies else None
        cull = Cull(clamp, self.edges, self._z, varies, margin=self._margin) if clamp else None
        for near in nearby(self.edges, samples, ~inside, reach, horizon, cull):
            if self._level is None:
                height = near.kept(near.weights(horizon).value(self._z))
            else:
                height = self._level
            distance = near.distance
            if self._margin:
                distance = np.maximum(distance - self._margin, 0)
            yield Cover(near.index, distance, height)

    def distances(self, samples: Samples, wanted: Flags, reach: float) -> Floats:
        inside = self._inside(samples)
        distance = distances_to(self.edges, samples, wanted & ~inside, reach + self._margin)
        distance[inside] = 0
        return np.asarray(np.maximum(distance - self._margin, 0))

    def _inside(self, samples: Samples) -> Flags:
        if self.bounds.meets(samples.bounds):
            return samples.inside(self.edges)
        return np.zeros(math.prod(samples.shape), dtype=bool)

    def _sunk(self, samples: Samples, inside: Flags, index: Indices) -> Floats:
        shore = max(self._shore, ON_EDGE)
        return ease(np.minimum(distances_to(self.edges, samples, inside, shore)[index] / shore, 1))
