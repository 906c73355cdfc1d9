"""The ground that an edit covers, with its finished heights as plain numbers."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Mask, fingerprint
from ..field.samples import Lattice, Samples
from ..geometry.diff import changed_points
from ..geometry.edges import Edges, Run
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from ..kernel.cull import Clamp, Sieve
from ..kernel.interior import Interior
from ..kernel.nearest import ON_EDGE, Nearby, nearby
from ..kernel.search import Horizon, sight
from .banks import Bank, ease

#: The columns of a strip's points. Cross fall is the rise to the left for each metre.
X, Y, Z, HALF_WIDTH, CROSS_FALL, STRENGTH = range(6)

#: A level outline this many reaches across changes only along its rim, found on a coarse grid.
_WIDE, _RIM_CELLS = 10, 16


class Cover(NamedTuple):
    """Some samples that a footprint or its bank reaches."""

    samples: Indices
    #: To the footprint: zero on it.
    distance: Floats | float
    #: The footprint's height at the sample, or at the place that the sample faces.
    height: Floats | float
    strength: Floats | float = 1.0

    def listed(self) -> "Cover":
        return self


class Level(NamedTuple):
    """The samples on a level footprint. There may be millions, so they are not listed."""

    inside: Mask
    height: float

    def listed(self) -> Cover:
        return Cover(np.flatnonzero(self.inside), 0.0, self.height)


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
        self.region = Region.of([self.bounds])
        self._settings = margin, smooth, depth, shore_width, self._level

    @cached_property
    def _interior(self) -> Interior:
        return Interior(self.edges)

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self.edges.marked, self._settings)

    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        """Footprints for which it is equal give `rect` the same covers."""
        return self.fingerprint

    def difference(self, other: "Footprint", bank: Bank) -> Region:
        """Outside this, the two footprints give the same covers."""
        if self.fingerprint == other.fingerprint:
            return NOTHING
        apart = not self.bounds.meets(other.bounds)
        if self._level is None or self._settings != other._settings or apart:
            return Region.joining([self.region, other.region]).grown(bank.reach)
        # The edges that went and those that came make loops: only within them do sides change.
        ours, theirs = changed_points(self.edges.marked, other.edges.marked)
        moved = Rect.around(np.concatenate([self.edges.points[ours], other.edges.points[theirs]]))
        reach = max(self._margin + bank.reach, self._shore) + 2 * ON_EDGE
        if min(moved.size) > _WIDE * reach and isinstance(other, Outline):
            return self._rim(other, moved.grown(reach), reach)
        return Region.of([moved.grown(reach)])

    def _rim(self, other: "Outline", rect: Rect, reach: float) -> Region:
        """The parts of `rect` that are neither well inside both outlines nor out of their reach."""
        cell = np.divide(rect.size, _RIM_CELLS)
        steps = np.arange(_RIM_CELLS) + 0.5
        centres = Lattice(rect.west + steps * cell[0], rect.south + steps * cell[1])
        radius, every = 0.501 * float(np.hypot(*cell)), np.ones(_RIM_CELLS**2, dtype=bool)
        inside = [centres.inside(each.edges) for each in (self, other)]
        gaps = (_distances(each.edges, centres, every, reach + radius) for each in (self, other))
        clear = np.minimum(*gaps) > radius + np.where(inside[0], self._shore, reach)
        marked = ~(clear & (inside[0] == inside[1]))
        return Region.of_cells(rect, marked.reshape(centres.shape)).grown(ON_EDGE)

    def covers(self, samples: Samples, bank: Bank, clamp: Clamp | None) -> Iterator[Cover | Level]:
        """Yield each sample on it or within reach once, less some that `clamp` leaves alone."""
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
        sieve = Sieve(clamp, self.edges, self._z, varies, margin=self._margin) if clamp else None
        for near in nearby(self.edges, samples, ~inside, reach, horizon, sieve):
            if self._level is None:
                height = near.kept(near.ballot(horizon).value(self._z))
            else:
                height = self._level
            distance = near.distance
            if self._margin:
                distance = np.maximum(distance - self._margin, 0)
            yield Cover(near.index, distance, height)

    def distances(self, samples: Samples, wanted: Mask, reach: float) -> Floats:
        """The distance from each wanted sample to the footprint; infinite past `reach`."""
        inside = self._inside(samples)
        distance = _distances(self.edges, samples, wanted & ~inside, reach + self._margin)
        distance[inside] = 0
        return np.asarray(np.maximum(distance - self._margin, 0))

    def _inside(self, samples: Samples) -> Mask:
        if self.bounds.meets(samples.bounds):
            return samples.inside(self.edges)
        return np.zeros(math.prod(samples.shape), dtype=bool)

    def _sunk(self, samples: Samples, inside: Mask, index: Indices) -> Floats:
        shore = max(self._shore, ON_EDGE)
        return ease(np.minimum(_distances(self.edges, samples, inside, shore)[index] / shore, 1))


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
        self._margin, self._section = margin, section
        self._depth = 0.0 if section == "flat" else depth
        self._points = points
        columns = np.ascontiguousarray(points.T)
        low, high = columns.min(axis=1).tolist(), columns.max(axis=1).tolist()
        self._varies = [least != most for least, most in zip(low, high, strict=True)]
        tilt = max(-low[CROSS_FALL], high[CROSS_FALL])
        self._tilted = tilt > 0
        self._plain = not (any(self._varies[Z:]) or self._tilted or self._depth)
        self._smooth = smooth and not self._plain
        self._widest: float = high[HALF_WIDTH] + margin
        # No crown falls more steeply than one in one, so that none plunges where it narrows.
        self._least_half = 2 * self._depth if section == "crown" else ON_EDGE
        sag = self._depth
        if section == "crown" and depth:
            sag *= 1 + 2 * margin / max(low[HALF_WIDTH], self._least_half)
        self._swing = self._widest * tilt + sag
        self.height_range = low[Z] - self._swing, high[Z] + self._swing
        within = self._widest + ON_EDGE
        self.region = Region.joining(Region.along(run.points, within) for run in runs)
        self.bounds = self.region.bounds

    @cached_property
    def _settings(self) -> tuple[object, ...]:
        """All that a sample's cover depends on, apart from the points near it."""
        edges = self.edges
        shape = self._margin, self._section, self._depth, self._widest, self._varies[Z:]
        rounding = edges.rounds_alike or fingerprint(edges.marked)
        return *shape, self._smooth, self._tilted, edges.squared_off, rounding

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self.edges.marked, self._settings)

    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        """Footprints for which it is equal give `rect` the same covers."""
        # An edge in sight votes for a place that is at most as far again.
        near = self.edges.points_near(rect.grown(2 * self._sight(bank)))
        return fingerprint(self.edges.marked[near], np.diff(near) > 1, self._settings)

    def difference(self, other: "Footprint", bank: Bank) -> Region:
        """Outside this, the two footprints give the same covers."""
        whole = Region.joining([self.region, other.region]).grown(bank.reach)
        if not isinstance(other, Strip) or self._settings != other._settings:
            return whole
        ours, theirs = changed_points(self.edges.marked, other.edges.marked)
        if not ours.any():
            return NOTHING
        if ours.mean() > 0.75:
            return whole
        # The edges that stay are the same in both, and so is their drift.
        within = self._sight(bank)
        within += self.edges.drift(ours, within) + self._widest * self.edges.squared_off
        changed = Region.joining([*self._around(ours, within), *other._around(theirs, within)])
        return changed.trimmed(whole)

    def _around(self, marked: Mask, within: float) -> Iterator[Region]:
        bounds = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
        return (Region.along(self._points[start:stop], within) for start, stop in bounds)

    def _horizon(self, bank: Bank) -> Horizon | None:
        return bank.horizon(self._widest, 0.0) if self._smooth else None

    def _sight(self, bank: Bank) -> float:
        return sight(self.edges, max(bank.reach, ON_EDGE), self._horizon(bank))

    def covers(self, samples: Samples, bank: Bank, clamp: Clamp | None) -> Iterator[Cover | Level]:
        """Yield each sample on it or within reach once, less some that `clamp` leaves alone."""
        horizon = self._horizon(bank)
        z = self._points[:, Z]
        sieve = Sieve(clamp, self.edges, z, self._smooth, swing=self._swing) if clamp else None
        for near in nearby(self.edges, samples, None, bank.reach, horizon, sieve):
            distance = np.maximum(near.distance, 0)
            if self._plain:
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
            fall = ballot.votes(self._points[:, CROSS_FALL])
            height += near.kept(ballot.tally(fall * near.offset))
        if self._depth:
            half = value(HALF_WIDTH)
            out = np.maximum(half + self._margin - np.maximum(near.kept(near.depth), 0), 0)
            out /= np.maximum(half, self._least_half)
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


def _swale(out: Floats) -> Floats:
    return _u(out) ** 2


#: The share of its depth that a section lies below the line, from centre (0) to edge (1).
_SECTIONS = {"crown": _crown, "v": _v, "u": _u, "swale": _swale}


def _distances(edges: Edges, samples: Samples, wanted: Mask, reach: float) -> Floats:
    distance = np.full(len(wanted), np.inf)
    for near in nearby(edges, samples, wanted, reach):
        distance[near.index] = near.distance
    return distance
