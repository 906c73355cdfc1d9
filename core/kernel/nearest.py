"""Measure samples against their edges: how far away they are, and which place on them they face.

The method takes the height at the nearest point. Where two stretches of different height are
equally near, that jumps and leaves a wall. For smooth joins the height is a weighted
mean over all edges within a horizon. Weights fall to zero at the horizon, so it is continuous.

Each edge gives the height at the station that the sample would face if the edge ran on. Along a
straight stretch that is the same station for all, so the mean is exact there, up to the very ends.
A mean of the edges' own heights would sag at the ends and round off every change of grade.

Arrays of pairs have the axes (row, column, edge, unit).
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats
from ..field.samples import Samples
from ..geometry.edges import Edges
from .search import Batch, Horizon, batches

#: Samples this near a footprint, in metres, are on it. Coordinates in the millions round by 1e-9.
ON_EDGE = 1e-7

_EDGE_AXIS = 2


class EdgeWeights(NamedTuple):
    """For each sample and edge: the station that it faces, and how much that edge counts."""

    edges: Edges
    station: Floats
    weight: Floats

    def of_edges(self, values: Floats) -> Floats:
        """A quantity that is given at the line's points, at each edge's station."""
        # Interpolation is three times as fast on neighbours, whose stations are close.
        by_unit = self.edges.value_at(self.station.transpose(2, 3, 0, 1), values)
        return by_unit.transpose(2, 3, 0, 1)

    def mean(self, of_edges: Floats) -> Floats:
        return _ordered_sum(self.weight * of_edges) / _ordered_sum(self.weight)

    def value(self, values: Floats) -> Floats:
        """The weighted mean of a quantity that is given at the line's points."""
        return self.mean(self.of_edges(values))


class Nearby:
    """A batch of samples, measured against its edges."""

    def __init__(self, edges: Edges, batch: Batch, wanted: Flags | None, reach: float) -> None:
        self._edges, self._batch = edges, batch
        x, y, index = batch.group
        self._along, self._across = edges.project(batch.edge, x[:, :, None], y[:, :, None])
        self._squared = edges.squared_distance(batch.edge, self._along, self._across)
        if edges.even:
            self._nearest = np.sqrt(self._squared.min(axis=_EDGE_AXIS))
            if edges.widest[0]:
                self._nearest -= edges.widest[0]
        else:
            self._nearest = self._gap.min(axis=_EDGE_AXIS)
        distance = self._square_ended() if edges.squared_off else self._nearest
        within = distance < reach
        if wanted is not None:
            within &= wanted.take(index, mode="clip")
        self._keep = np.flatnonzero(within)
        #: The samples within reach, and their distance: negative within the half-width.
        self.index, self.distance = index.take(self._keep), distance.take(self._keep)

    def kept(self, values: Floats) -> Floats:
        """Pick, from one value for each sample of the batch, those that go with `index`."""
        return values.take(self._keep)

    @property
    def depth(self) -> Floats:
        """How far each sample of the batch is within the half-width, as if the ends were round."""
        depth: Floats = -self._nearest
        return depth

    @property
    def offset(self) -> Floats:
        """How far each sample is to the left of each edge, at most the half-width."""
        return np.asarray(np.minimum(np.maximum(self._across, -self._half), self._half))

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
        edge, along = self._batch.edge, self._along
        cuts = self._edges.square_ends[:, :, edge]
        if np.isinf(cuts[:, 2]).all():
            return self._nearest
        start, end = (along * cos + self._across * sin - offset for cos, sin, offset in cuts)
        # A cut trims only an edge's cap, so that a sharp turn just before it takes no road away.
        start, end = np.minimum(start, -along), np.minimum(end, along - self._edges.length[edge])
        past = np.maximum(np.maximum(start, end), 0)
        beside = np.maximum(np.abs(self._across) - self._half, 0)
        squared_off = np.maximum(self._gap, np.sqrt(past * past + beside * beside))
        return np.asarray(np.where(past > 0, squared_off, self._gap).min(axis=_EDGE_AXIS))

    def weights(self, horizon: Horizon | None) -> EdgeWeights:
        """Weigh the edges within the horizon or, with none, only the nearest."""
        edges, edge = self._edges, self._batch.edge
        if horizon is None:
            rank = np.arange(len(edge))[:, None]
            weight = 1.0 * (rank == self._gap.argmin(axis=_EDGE_AXIS)[:, :, None])
        else:
            weight = self._within_horizon(horizon)
        return EdgeWeights(edges, edges.facing(edge, self._along, run_on=bool(horizon)), weight)

    def _within_horizon(self, horizon: Horizon) -> Floats:
        """How much of the sample's view each edge fills, times its nearness.

        The views of a stretch's edges add up to the same however finely it is divided. Nearness
        goes as 1 / distance, which makes an even ramp between two stretches, and fades out at the
        horizon. Weights need no precision, so they are worked out in float32.
        """
        edges, edge = self._edges, self._batch.edge
        nearest = self._nearest[:, :, None]
        scale = np.maximum(nearest, 0) + (edges.widest.max() + ON_EDGE)
        scale_squared = (scale * scale).astype(np.float32)

        def sine(along: Floats) -> Floats:
            along = along.astype(np.float32)
            slant = along * along
            slant += scale_squared
            along /= np.sqrt(slant, out=slant)
            return along

        weight = sine(self._along)
        weight -= sine(self._along - edges.length[edge])
        weight += 1e-6  # more than rounding can take away
        gap = np.sqrt(self._squared.astype(np.float32))
        gap -= self._half.astype(np.float32)
        near = horizon(nearest).astype(np.float32) - gap
        np.maximum(near, np.zeros(edge.shape, dtype=np.float32), out=near)
        near *= self._batch.real
        gap += (scale - nearest).astype(np.float32)
        weight *= near
        near /= gap
        weight *= near
        return weight.astype(np.float64)


def nearby(
    edges: Edges,
    samples: Samples,
    wanted: Flags | None,
    reach: float,
    horizon: Horizon | None = None,
) -> Iterator[Nearby]:
    """Measure the samples within `reach` of the edges or on them: all, or those `wanted`."""
    reach = max(reach, ON_EDGE)
    for batch in batches(edges, samples, wanted, reach, horizon):
        yield Nearby(edges, batch, wanted, reach)


def _ordered_sum(values: Floats) -> Floats:
    """Add over the edges one by one.

    `sum` may pair terms up, and then the last bit would depend on how many zeros a batch holds.
    """
    total: Floats = values[:, :, 0].copy()
    for rank in range(1, values.shape[_EDGE_AXIS]):
        total += values[:, :, rank]
    return total


def distances_to(edges: Edges, samples: Samples, wanted: Flags | None, reach: float) -> Floats:
    """For each sample, its distance as `Nearby` has it; infinite if unwanted or past `reach`."""
    distance = np.full(samples.size, np.inf)
    for near in nearby(edges, samples, wanted, reach):
        distance[near.index] = near.distance
    return distance
