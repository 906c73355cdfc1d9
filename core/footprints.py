"""The ground that an edit covers, with its finished heights as plain numbers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Indices, Mask, fingerprint
from .banks import Bank, ease
from .edges import Edges, Run
from .interior import Interior
from .nearest import ON_EDGE, Nearby, nearby
from .rect import Rect
from .samples import Samples
from .search import Horizon

#: The columns of a strip's points. Cross fall is the rise to the left for each metre.
X, Y, Z, HALF_WIDTH, CROSS_FALL, STRENGTH = range(6)


class Cover(NamedTuple):
    """Some samples that a footprint or its bank reaches."""

    samples: Indices
    #: To the footprint: zero on it.
    distance: Floats | float
    #: The footprint's height at the sample, or at the place that the sample faces.
    height: Floats | float
    strength: Floats | float = 1.0


class Outline:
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
        self._z = self.edges.points[:, Z]
        self._level = float(self._z[0]) if self._z.min() == self._z.max() else None
        self.height_range = float(self._z.min()) - depth, float(self._z.max())
        self.bounds = Rect.around(self.edges.points).grown(margin + ON_EDGE)
        self.fingerprint = fingerprint(*rings, margin, smooth, depth, shore_width)

    @cached_property
    def _interior(self) -> Interior:
        return Interior(self.edges)

    def covers(self, samples: Samples, bank: Bank) -> Iterator[Cover]:
        """Yield every sample on the footprint or within the bank's reach, once."""
        inside = samples.inside(self.edges)
        index = np.flatnonzero(inside)
        height: Floats | float
        height = (
            self._interior.at(*samples.positions(index)) if self._level is None else self._level
        )
        if self._depth:
            height = height - self._depth * self._sunk(samples, inside)[index]
        yield Cover(index, 0.0, height)

        reach = self._margin + max(bank.reach, ON_EDGE)
        varies = self._level is None and self._smooth
        horizon = bank.horizon(0.0, self._margin) if varies else None
        for near in nearby(self.edges, samples, ~inside, reach, horizon):
            if self._level is None:
                height = near.kept(near.ballot(horizon).value(self._z))
            else:
                height = self._level
            yield Cover(near.index, np.maximum(near.distance - self._margin, 0), height)

    def distances(self, samples: Samples, wanted: Mask, reach: float) -> Floats:
        """The distance from each wanted sample to the footprint; infinite past `reach`."""
        inside = samples.inside(self.edges)
        distance = _distances(self.edges, samples, wanted & ~inside, reach + self._margin)
        distance[inside] = 0
        return np.asarray(np.maximum(distance - self._margin, 0))

    def _sunk(self, samples: Samples, inside: Mask) -> Floats:
        shore = max(self._shore, ON_EDGE)
        return ease(np.minimum(_distances(self.edges, samples, inside, shore) / shore, 1))


class Strip:
    """The ground within a half-width, plus `margin`, of some centre lines."""

    def __init__(
        self,
        runs: Sequence[Run],
        *,
        margin: float = 0.0,
        smooth: bool = True,
        section: str = "flat",
        depth: float = 0.0,
    ) -> None:
        points = np.concatenate([run.points for run in runs])
        self.edges = Edges(runs, points[:, HALF_WIDTH] + margin)
        self._margin, self._smooth, self._section = margin, smooth, section
        self._depth = 0.0 if section == "flat" else depth
        self._points = points
        self._varies = points.min(axis=0) != points.max(axis=0)
        self._tilted = bool(points[:, CROSS_FALL].any())
        widest = float(self.edges.widest.max())
        swing = widest * float(np.abs(points[:, CROSS_FALL]).max()) + self._depth
        self.height_range = float(points[:, Z].min()) - swing, float(points[:, Z].max()) + swing
        self.bounds = Rect.around(points).grown(widest + ON_EDGE)
        shapes = (part for run in runs for part in run)
        self.fingerprint = fingerprint(*shapes, margin, smooth, section, depth)

    def covers(self, samples: Samples, bank: Bank) -> Iterator[Cover]:
        """Yield every sample on the footprint or within the bank's reach, once."""
        plain = not (self._varies[Z:].any() or self._tilted or self._depth)
        horizon = None
        if self._smooth and not plain:
            horizon = bank.horizon(float(self.edges.widest.max()), 0.0)
        everywhere = np.ones(samples.shape, dtype=bool).ravel()
        for near in nearby(self.edges, samples, everywhere, bank.reach, horizon):
            distance = np.maximum(near.distance, 0)
            if plain:
                yield Cover(near.index, distance, float(self._points[0, Z]))
            else:
                yield Cover(near.index, distance, *self._surface(near, horizon))

    def distances(self, samples: Samples, wanted: Mask, reach: float) -> Floats:
        """The distance from each wanted sample to the footprint; infinite past `reach`."""
        return np.asarray(np.maximum(_distances(self.edges, samples, wanted, reach), 0))

    def _surface(self, near: Nearby, horizon: Horizon | None) -> tuple[Floats, Floats | float]:
        ballot = near.ballot(horizon)

        def value(column: int) -> Floats:
            if self._varies[column]:
                return near.kept(ballot.value(self._points[:, column]))
            return np.full(len(near.index), self._points[0, column])

        height = value(Z)
        if self._tilted:
            fall = self.edges.value_at(ballot.station, self._points[:, CROSS_FALL])
            height += near.kept(ballot.tally(fall * ballot.across))
        if self._depth:
            half = np.maximum(value(HALF_WIDTH), ON_EDGE)
            out = np.maximum(half + self._margin - np.maximum(near.kept(near.depth), 0), 0) / half
            height -= self._depth * _SECTIONS[self._section](out)
        return height, value(STRENGTH) if self._varies[STRENGTH] else 1.0


Footprint = Outline | Strip


def _crown(out: Floats) -> Floats:
    # Through the margin it runs on straight, so that no triangle lifts over a road's edge.
    return np.where(out < 1, out * out, 2 * out - 1)


def _v(out: Floats) -> Floats:
    return np.asarray(np.maximum(1 - out, 0))


def _u(out: Floats) -> Floats:
    return np.asarray(np.maximum(1 - out * out, 0))


#: The share of its depth that a section lies below the line, from centre (0) to edge (1).
_SECTIONS = {"crown": _crown, "v": _v, "u": _u}


def _distances(edges: Edges, samples: Samples, wanted: Mask, reach: float) -> Floats:
    distance = np.full(len(wanted), np.inf)
    for near in nearby(edges, samples, wanted, reach):
        distance[near.index] = near.distance
    return distance
