"""Measure samples against their edges: how far away they are, and which place on them they face.

The method takes the height at the nearest point. Where two stretches of different height are
equally near, that jumps and leaves a wall. For smooth joins every edge within a horizon votes
instead, with a weight that falls to zero at the horizon, so the result is continuous.

An edge votes for the station that the sample would face if the edge ran on. Along a straight
stretch all edges name the same station, so the vote is exact there, up to the very ends; a plain
weighted mean of heights would sag at the ends and round off every change of grade.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Mask
from .edges import Edges
from .samples import Samples
from .search import Batch, Horizon, batches

#: Samples this near a footprint, in metres, are on it. Coordinates in the millions round by 1e-9.
ON_EDGE = 1e-7

_EDGE_AXIS = 2


class Ballot(NamedTuple):
    """What each edge says of each sample. The third axis runs over the edges."""

    edges: Edges
    station: Floats
    #: How far the sample is to the left of the edge, at most its half-width.
    across: Floats
    #: Each edge's share, which adds up to one.
    share: Floats

    def value(self, values: Floats) -> Floats:
        """The outcome for a quantity that is given at the line's points."""
        return self.tally(self.edges.value_at(self.station, values))

    def tally(self, votes: Floats) -> Floats:
        return _ordered_sum(self.share * votes)


class Nearby:
    """A batch of samples, measured against its edges."""

    def __init__(self, edges: Edges, batch: Batch, reach: float) -> None:
        self._edges, self._batch = edges, batch
        x, y, index, wanted = batch.group
        self._along, self._across = edges.project(batch.edge, x[:, :, None], y[:, :, None])
        self._squared = edges.squared_distance(batch.edge, self._along, self._across)
        if edges.even:
            self._nearest = np.sqrt(self._squared.min(axis=_EDGE_AXIS)) - edges.widest[0]
        else:
            self._nearest = self._gap.min(axis=_EDGE_AXIS)
        distance = self._square_ended() if edges.squared_off else self._nearest
        self._keep = wanted & (distance < reach)
        #: The samples within reach, and their distance: negative within the half-width.
        self.index, self.distance = index[self._keep], distance[self._keep]

    def kept(self, values: Floats) -> Floats:
        """Pick, from one value for each sample of the batch, those that go with `index`."""
        return values[self._keep]

    @property
    def depth(self) -> Floats:
        """How far each sample of the batch is within the half-width, as if the ends were round."""
        depth: Floats = -self._nearest
        return depth

    @cached_property
    def _half(self) -> Floats:
        edges, edge = self._edges, self._batch.edge
        if edges.even:
            return edges.widest[edge]
        part = np.clip(self._along / edges.length[edge], 0, 1)
        start, end = edges.half_start[edge], edges.half_end[edge]
        return np.asarray(start + part * (end - start))

    @cached_property
    def _gap(self) -> Floats:
        gap: Floats = np.sqrt(self._squared) - self._half
        return gap

    def _square_ended(self) -> Floats:
        start, end = (ends[self._batch.edge] for ends in self._edges.square_ends)
        past = np.maximum(np.maximum(start - self._along, self._along - end), 0)
        beside = np.maximum(np.abs(self._across) - self._half, 0)
        distance: Floats = np.maximum(self._gap, np.sqrt(past * past + beside * beside))
        return np.asarray(distance.min(axis=_EDGE_AXIS))

    def ballot(self, horizon: Horizon | None) -> Ballot:
        """Poll the edges within the horizon or, with none, only the nearest."""
        edges, edge, along = self._edges, self._batch.edge, self._along
        across = np.minimum(np.maximum(self._across, -self._half), self._half)
        if horizon is None:
            winner = self._gap.argmin(axis=_EDGE_AXIS)[:, :, None]
            station = edges.station[edge] + np.clip(along, 0, edges.length[edge])
            station, across = (np.take_along_axis(v, winner, _EDGE_AXIS) for v in (station, across))
            return Ballot(edges, station, across, np.ones(station.shape))

        # An edge's weight is the integral of (radius² - distance²) over its part inside the
        # horizon's circle, so it does not matter how finely the line is divided.
        radius = horizon(self._nearest)[:, :, None] + self._half
        chord_squared = np.maximum(radius * radius - self._across * self._across, 0)
        chord = np.sqrt(chord_squared)
        start, end = np.maximum(-along, -chord), np.minimum(edges.length[edge] - along, chord)
        weight = np.maximum(chord_squared - (start * (start + end) + end * end) / 3, 0)
        weight *= np.maximum(end - start, 0)
        weight *= self._batch.real
        # Samples out of reach may have no edge within the horizon. They are not kept.
        weight /= np.maximum(_ordered_sum(weight), 1e-300)[:, :, None]
        back, ahead = (ends[edge] for ends in edges.stretch)
        station = edges.station[edge] + np.minimum(np.maximum(along, back), ahead)
        return Ballot(edges, station, across, weight)


def nearby(
    edges: Edges, samples: Samples, wanted: Mask, reach: float, horizon: Horizon | None = None
) -> Iterator[Nearby]:
    """Measure the wanted samples that are within `reach` of the edges, or on them."""
    reach = max(reach, ON_EDGE)
    for batch in batches(edges, samples, wanted, reach, horizon):
        yield Nearby(edges, batch, reach)


def _ordered_sum(values: Floats) -> Floats:
    """Add over the edges one by one.

    `sum` may pair terms up, and then the last bit would depend on how many zeros a batch holds.
    """
    total: Floats = values[:, :, 0].copy()
    for rank in range(1, values.shape[_EDGE_AXIS]):
        total += values[:, :, rank]
    return total
