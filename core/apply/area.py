"""The ground that an area covers, with its finished heights as plain numbers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Indices, fingerprint, flagged
from ..field.samples import Cloud, Lattice, Samples
from ..geometry.borders import Border, borders_of
from ..geometry.diff import changed_points
from ..geometry.edges import Edges, Run
from ..geometry.lines import looped, thinned
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from ..kernel.interior import Interior, Plane
from ..kernel.joins import Joins
from ..kernel.nearest import ON_EDGE, distances_to
from .banks import Bank, ease
from .footprints import Footprint

#: A level outline this many reaches across changes only along its rim, found on a coarse grid.
_WIDE, _RIM_CELLS = 10, 16
#: For its heights, an outline of more edges than this is thinned. It moves by so many metres.
_FINE, _MOVES = 2000, 5e-4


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
        self.edges = Edges([Run(looped(ring), closed=True) for ring in rings])
        self.half_width, self._smooth, self._depth, self._shore = margin, smooth, depth, shore_width
        self._z = self.edges.points[:, 2]
        self._rim_level = float(self._z[0]) if self._z.min() == self._z.max() else None
        self.level = None if depth else self._rim_level
        self.height_range = float(self._z.min()) - depth, float(self._z.max())
        self.bounds = self.edges.bounds.grown(margin + ON_EDGE)
        self.region = Region.of([self.bounds])
        self._borders: dict[float, list[Border]] = {}
        self._interiors: dict[float, Interior] = {}
        self._settings = margin, smooth, depth, shore_width, self._rim_level

    def _interior(self, cell: float) -> Interior:
        """Its `edges` are the outline's, without points that are far finer than the cells."""
        if cell not in self._interiors:
            edges, tolerance = self.edges, _MOVES * min(cell, 1.0)
            if self._smooth and len(edges) > _FINE and np.median(edges.length) < cell / 4:
                rings = (thinned(run.points, cell / 2, tolerance) for run in edges.runs)
                edges = Edges([Run(ring, closed=True) for ring in rings])
            self._interiors[cell] = Interior(edges, Plane.fitted(*self.edges.points.T))
        return self._interiors[cell]

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self.edges.marked, self._settings)

    @cached_property
    def plan(self) -> bytes:
        return fingerprint(self.edges.marked[:, [0, 1, -1]], "area", self.half_width)

    @cached_property
    def rim(self) -> "AreaFootprint":
        rings = [run.points[:-1] for run in self.edges.runs]
        return AreaFootprint(rings, margin=self.half_width, smooth=self._smooth)

    def borders(self, step: float) -> list[Border]:
        if step not in self._borders:  # each of its neighbours asks, at each step of a drag
            self._borders[step] = []
            for side in (
                each for run in self.edges.runs for each in borders_of(run.points, 0, step)
            ):
                out = side.points + side.normals * (step / 64)
                points, normals = side.only(~self._inside(Cloud.at(out)))
                self._borders[step].append(Border(points + self.half_width * normals, normals))
        return self._borders[step]

    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        return self.fingerprint

    def _difference(self, other: Footprint, bank: Bank) -> Region:
        if self.fingerprint == other.fingerprint:
            return NOTHING
        alike = isinstance(other, AreaFootprint) and self._settings == other._settings
        if self._rim_level is None or not alike or not self.bounds.meets(other.bounds):
            return self._both(other, bank)
        # The edges that went and those that came make loops: only within them do sides change.
        ours, theirs = changed_points(self.edges.marked, other.edges.marked)
        moved = Rect.around(np.concatenate([self.edges.points[ours], other.edges.points[theirs]]))
        reach = max(self.half_width + bank.reach, self._shore) + 2 * ON_EDGE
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

    def distances(self, samples: Samples, wanted: Flags | None, reach: float) -> Floats:
        outside = ~self._inside(samples)
        wanted = outside if wanted is None else wanted & outside
        distance = distances_to(self.edges, samples, wanted, self.half_width + reach + ON_EDGE)
        np.copyto(distance, 0, where=~outside)
        if self.half_width:
            distance -= self.half_width
            np.maximum(distance, 0, out=distance)
        return distance

    def signed_distances(self, samples: Samples, reach: float) -> Floats:
        distance = distances_to(self.edges, samples, None, reach)
        return np.negative(distance, out=distance, where=self._inside(samples))

    def heights(self, samples: Samples, index: Indices, reach: float, bank: Bank) -> Floats:
        inside = self._inside(samples).take(index)
        within, heights = index[inside], np.empty(len(index))
        if self._rim_level is None:
            interior = self._interior(bank.cell)
            heights[inside] = interior.at(samples, within, bank.cell)
            horizon = bank.horizon(0.0, self.half_width) if self._smooth else None
            z = interior.edges.tabulated(interior.edges.points[:, 2])
            joins = Joins(interior.edges, horizon, lambda facing: [facing.mean(z)], cell=bank.cell)
            reach += self.half_width + 2 * _MOVES
            heights[~inside] = joins.at(samples, index[~inside], reach)[0]
        else:
            heights[:] = self._rim_level
        if self._depth:
            heights[inside] -= self._depth * self._sunk(samples, within)
        return heights[None]

    def heights_fingerprint(self, bank: Bank) -> bytes:
        if self._rim_level is not None:
            return self.fingerprint
        return self.fingerprint + (
            bank.horizon_fingerprint if self._smooth else fingerprint(bank.cell)
        )

    def _inside(self, samples: Samples) -> Flags:
        if self.bounds.meets(samples.bounds):
            return samples.inside(self.edges)
        return np.zeros(samples.size, dtype=bool)

    def _sunk(self, samples: Samples, index: Indices) -> Floats:
        shore, wanted = max(self._shore, ON_EDGE), flagged(index, samples.size)
        return ease(np.minimum(distances_to(self.edges, samples, wanted, shore)[index] / shore, 1))
