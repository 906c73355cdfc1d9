"""The ground that a corridor covers, with its finished heights as plain numbers."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from ..arrays import Flags, Floats, Indices, fingerprint, flagged_runs
from ..field.samples import Cloud, Samples
from ..geometry.borders import Border, borders_of
from ..geometry.diff import changed_points
from ..geometry.edges import Edges, Run
from ..geometry.ends import end_facing, outward, run_on, squared
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from ..kernel.far import spread
from ..kernel.joins import Facing, Joins
from ..kernel.nearest import ON_EDGE, distances_to
from ..kernel.search import Horizon, influence
from ..kernel.signed import signed_distances
from .banks import Bank
from .footprints import Footprint

#: The columns of a corridor's points. Cross fall is the rise to the left for each metre.
X, Y, Z, HALF_WIDTH, CROSS_FALL, STRENGTH = range(6)


class CorridorFootprint(Footprint):
    """The ground within a half-width, plus `margin`, of some centre lines."""

    has_stretches = True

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
        self.margin, self._section = margin, section
        self._depth = 0.0 if section == "flat" else depth
        self._points = points
        columns = np.ascontiguousarray(points.T)
        low, high = columns.min(axis=1).tolist(), columns.max(axis=1).tolist()
        self._varies = [least != most for least, most in zip(low, high, strict=True)]
        tilt = max(-low[CROSS_FALL], high[CROSS_FALL])
        self._tilted = tilt > 0
        plain = not (any(self._varies[Z:]) or self._tilted or self._depth)
        self.level, self._smooth = low[Z] if plain else None, smooth and not plain
        self.layers = 2 if self._varies[STRENGTH] else 1
        self.half_width = high[HALF_WIDTH] + margin
        # No crown falls more steeply than one in one, so that none plunges where it narrows.
        self._least_half = 2 * self._depth if section == "crown" else ON_EDGE
        sag = self._depth
        if section == "crown" and depth:
            sag *= 1 + 2 * margin / max(low[HALF_WIDTH], self._least_half)
        swing = self.half_width * tilt + sag
        self.height_range = low[Z] - swing, high[Z] + swing
        within = self.half_width + ON_EDGE
        self.region = Region.joining(Region.along(run.points, within) for run in runs)
        self.bounds = self.region.bounds

    @cached_property
    def _settings(self) -> tuple[object, ...]:
        """All that a sample's cover depends on, apart from the points near it."""
        edges = self.edges
        shape = self.margin, self._section, self._depth, self.half_width, self._varies[Z:]
        rounding = edges.rounds_alike or fingerprint(edges.marked)
        return *shape, self._smooth, self._tilted, edges.squared_off, rounding

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self.edges.marked, self._settings)

    @cached_property
    def plan(self) -> bytes:
        return fingerprint(self.edges.marked[:, [X, Y, HALF_WIDTH, -1]], self.margin)

    @cached_property
    def rim(self) -> Footprint:
        return CorridorFootprint(self.edges.runs, margin=self.margin, smooth=self._smooth)

    def continued(
        self, point: Floats, heading: Floats, within: float
    ) -> tuple[Footprint, Footprint] | None:
        runs = list(self.edges.runs)
        if (found := end_facing(runs, point, heading, within + self.half_width)) is None:
            return None
        index, side = found
        changed = squared(runs[index], side), run_on(runs[index], side, 2 * within)
        alike = partial(
            CorridorFootprint,
            margin=self.margin,
            smooth=self._smooth,
            section=self._section,
            depth=self._depth,
        )
        square, longer = (alike([*runs[:index], run, *runs[index + 1 :]]) for run in changed)
        end = runs[index].points
        x, y = (end[-side, :2] + self.half_width / 2 * outward(end, side)[:2])[:, None]
        if square.distances(Cloud(x, y), None, ON_EDGE)[0] < ON_EDGE:
            return None  # the line has closed on itself there, so that is no free end
        return square, longer

    def borders(self, step: float) -> list[Border]:
        lines = (run.points for run in self.edges.runs)
        halves = ((line, line[:, HALF_WIDTH] + self.margin) for line in lines)
        return [side for each in halves for side in borders_of(*each, step)]

    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        # An edge within that influence takes its height from a place at most as far again.
        near = self.edges.points_near(rect.grown(2 * self._influence(bank)))
        return fingerprint(self.edges.marked[near], np.diff(near) > 1, self._settings)

    def _difference(self, other: Footprint, bank: Bank) -> Region:
        whole = self._both(other, bank)
        if not isinstance(other, CorridorFootprint) or self._settings != other._settings:
            return whole
        ours, theirs = changed_points(self.edges.marked, other.edges.marked)
        if not ours.any():
            return NOTHING
        if ours.mean() > 0.75:
            return whole
        # The edges that stay are the same in both, and so is their drift.
        within = self._influence(bank)
        within += self.edges.drift(ours, within) + self.half_width * self.edges.squared_off
        changed = Region.joining([*self._around(ours, within), *other._around(theirs, within)])
        return changed.trimmed(whole)

    def _around(self, marked: Flags, within: float) -> Iterator[Region]:
        bounds = flagged_runs(marked)
        return (Region.along(self._points[start:stop], within) for start, stop in bounds)

    def _horizon(self, bank: Bank) -> Horizon | None:
        return bank.horizon(self.half_width, 0.0) if self._smooth else None

    def _influence(self, bank: Bank) -> float:
        reach = max(bank.reach, ON_EDGE)
        nodes = spread(self.edges, reach, bank.cell) if self._smooth else 0.0
        return influence(self.edges, reach + nodes, self._horizon(bank)) + nodes

    def distances(self, samples: Samples, wanted: Flags | None, reach: float) -> Floats:
        return distances_to(self.edges, samples, wanted, reach + ON_EDGE)

    def signed_distances(self, samples: Samples, reach: float) -> Floats:
        return signed_distances(self.edges, samples, reach, self.margin)

    def heights(self, samples: Samples, index: Indices, reach: float, bank: Bank) -> Floats:
        joins = Joins(self.edges, self._horizon(bank), self._across, self.layers, bank.cell)
        return joins.at(samples, index, reach)

    def heights_fingerprint(self, bank: Bank) -> bytes:
        return self.fingerprint + (bank.horizon_fingerprint if self._smooth else b"")

    @cached_property
    def _columns(self) -> Floats:
        return self.edges.tabulated(self._points.T)

    def _across(self, facing: Facing) -> list[Floats]:
        def value(column: int) -> Floats:
            if self._varies[column]:
                return facing.mean(self._columns[column])
            return np.full(facing.depth.shape, self._points[0, column])

        height = value(Z)
        if self._tilted:
            height += facing.mean(self._columns[CROSS_FALL], facing.offset)
        if self._depth:
            half = value(HALF_WIDTH)
            out = np.maximum(half + self.margin - np.maximum(facing.depth, 0), 0)
            out /= np.maximum(half, self._least_half)
            height -= self._depth * _SECTIONS[self._section](out)
        return [height, value(STRENGTH)] if self._varies[STRENGTH] else [height]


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
