"""Find the place on a line that each sample faces, and what the line has there.

The method takes the height at the nearest point. Where two stretches of different height are
equally near, that jumps and leaves a wall. For smooth joins the height is a weighted
mean over all edges within a horizon. Weights fall to zero at the horizon, so it is continuous.

Each edge gives the height at the station that the sample would face if the edge ran on. Along a
straight stretch that is the same station for all, so the mean is exact there, up to the very ends.
A mean of the edges' own heights would sag at the ends and round off every change of grade.

Arrays of pairs have the axes (edge, unit, row, column).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, flagged, ordered_sum
from ..field.samples import Samples
from ..geometry.edges import Edges
from .far import JOINS, interpolated
from .nearest import ON_EDGE
from .search import Batch, Horizon, batches


class Facing:
    """A batch of samples, with the edges within the horizon weighed or, with none, the nearest."""

    def __init__(self, edges: Edges, batch: Batch, horizon: Horizon | None) -> None:
        along, across = _projected(edges, batch, np.float32 if horizon else np.float64)
        self._edges, edge = edges, batch.edge[:, :, None, None]
        self._station = edges.facing(edge, along, run_on=bool(horizon))
        self._across, self._half = across, edges.half_width(edge, along)
        gap = edges.squared_distance(edge, along, across)
        np.sqrt(gap, out=gap)
        if edges.greatest_half:
            gap -= self._half
        self._nearest = gap.min(axis=0)
        if horizon:
            self._weight = self._weights(batch, horizon, along, gap).astype(np.float64)
        else:
            self._weight = 1.0 * (np.arange(len(edge)).reshape(-1, 1, 1, 1) == gap.argmin(axis=0))
        self._total = ordered_sum(self._weight)

    @property
    def depth(self) -> Floats:
        """How far each sample is within the half-width, as if the ends were round."""
        return np.negative(self._nearest, dtype=np.float64)

    def mean(self, values: Floats, times: Floats | None = None) -> Floats:
        """The mean of a quantity from `Edges.tabulated`, `times` a factor for each pair."""
        terms = self._edges.value_at(self._station, values)
        terms *= self._weight
        if times is not None:
            terms *= times
        return ordered_sum(terms) / self._total

    @property
    def offset(self) -> Floats:
        """How far each sample is to the left of each edge, at most the half-width."""
        return np.asarray(np.minimum(np.maximum(self._across, -self._half), self._half))

    def _weights(self, batch: Batch, horizon: Horizon, along: Floats, gap: Floats) -> Floats:
        """How much of the sample's view each edge fills, times its nearness. It uses up its arrays.

        The views of a stretch's edges add up to the same however finely it is divided. Nearness
        goes as 1 / distance, which makes an even ramp between two stretches, and fades out at the
        horizon.
        """
        edges, nearest = self._edges, self._nearest
        scale = np.maximum(nearest, 0) + (edges.greatest_half + ON_EDGE)
        scale_squared, spare = scale * scale, np.empty_like(along)

        def to_sine(along: Floats) -> Floats:
            np.add(np.square(along, out=spare), scale_squared, out=spare)
            return np.divide(along, np.sqrt(spare, out=spare), out=along)

        end = along - edges.length[batch.edge[:, :, None, None]].astype(np.float32)
        weight = to_sine(along)
        weight -= to_sine(end)
        weight += 1e-6  # more than rounding can take away
        near = np.maximum(horizon(nearest).astype(np.float32, copy=False), gap, out=end)
        near -= gap
        if batch.repeats.any():
            near[batch.repeats] = 0
        gap += scale - nearest
        weight *= near
        near /= gap
        weight *= near
        return weight


def _projected(edges: Edges, batch: Batch, precision: type) -> tuple[Floats, Floats]:
    """As `Edges.project`. What x and y each add is found in float64, and only summed in less."""
    (x, y, _), edge = batch.group, batch.edge
    ux, uy = edges.ux[edge], edges.uy[edge]
    dx, dy = x[0, :, None] - edges.x[edge], y - edges.y[edge]

    def added(by_col: Floats, by_row: Floats) -> Floats:
        by_col, by_row = (v.transpose(1, 2, 0).astype(precision, "C") for v in (by_col, by_row))
        pairs: Floats = by_col[:, :, None].repeat(len(dy), axis=2)  # far faster than broadcasting
        pairs += by_row[:, :, :, None].repeat(len(dx), axis=3)
        return pairs

    return added(dx * ux, dy * uy), added(dx * -uy, dy * ux)


class Joins(NamedTuple):
    """A line, how its stretches are joined, and what is wanted of it."""

    edges: Edges
    horizon: Horizon | None
    #: Gives so many `layers`, each with a value for every sample of a batch.
    read: Callable[[Facing], Sequence[Floats]]
    layers: int = 1
    #: The size of the terrain's cells, by which far samples are interpolated. With 0, none are.
    cell: float = 0.0

    def at(self, samples: Samples, index: Indices, reach: float) -> Floats:
        """The layers for some samples, all of which are within `reach`."""
        cell = self.cell if self.horizon else 0.0
        return interpolated(
            self.edges, self._measured, samples, index, reach=reach, spacing=JOINS, cell=cell
        )

    def _measured(self, samples: Samples, index: Indices, reach: float) -> Floats:
        wanted, values = flagged(index, samples.size), np.full((self.layers, samples.size), np.nan)
        for batch in batches(self.edges, samples, wanted, reach + ON_EDGE, self.horizon):
            found = self.read(Facing(self.edges, batch, self.horizon))
            for layer, part in zip(values, found, strict=True):
                layer[batch.group.samples] = part.transpose(1, 2, 0)
        return values.take(index, axis=1)
