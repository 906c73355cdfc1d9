"""Footprints: the ground that an edit covers, with its finished heights as plain numbers.

A footprint answers two questions about samples: `measure` says how far each lies from it, and
`face` says how high it is there. The corridor's is here, and `areas` and `junctions` have the rest.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from ..arrays import Flags, Floats, Heights, Lanes
from ..field.samples import Cloud, Samples, evaluate
from ..geometry.lines import Run, measure_end_rates
from ..geometry.region import Rect, Region
from ..kernels.banks import Bank
from ..kernels.blocks import LANES, Blocks
from ..kernels.daylight import lay_sections
from ..kernels.distance import measure_distances
from ..kernels.edges import CROSS_FALL, HALF_WIDTH, STRENGTH, Edges, Z, hash_edges, tabulate_edges
from ..kernels.joins import INFLUENCE, Horizon, face_edges
from ..kernels.scalars import ON_EDGE
from .marks import Marks, join_marks, mark

#: One line can run on into another's end if the cosine of the turn is at least this.
_FACING = np.cos(np.radians(105))
#: For each kind of cross-section: the share of its depth that it lies below the line, from the
#: centre (0) to the edge (1). A crown runs on straight through the margin, so that no triangle
#: rises over a road's edge.
_SECTIONS: dict[str, Callable[[Lanes], Lanes]] = {
    "crown": lambda out: np.where(out < 1, out * out, 2 * out - 1),
    "v": lambda out: np.maximum(1 - out, 0),
    "u": lambda out: np.maximum(1 - out * out, 0),
    "swale": lambda out: np.maximum(1 - out * out, 0) ** 2,
}


class Footprint(ABC):
    #: Its rings or centre lines, with all the columns of `kernels.edges`.
    runs: Sequence[Run]
    edges: Edges
    #: The footprint lies within this.
    region: Region
    #: Its lowest and highest heights.
    height_range: tuple[float, float]
    #: Its one height, or None if it is not level.
    level: float | None
    #: The furthest that it extends outward from its runs, and how much of that is margin.
    half_width: float
    margin: float
    #: Whether heights are blended where two stretches are about equally near.
    smooth: bool
    #: How far its bed, or the edge of its crown, lies below its runs.
    depth = 0.0
    #: For an area: over what distance from the rings it sinks to that depth.
    shore = 0.0
    #: For an inward area: how far its edge lies within its runs.
    inset = 0.0
    #: For a stamp: over what distance within its rings it fades out, in place of a bank.
    fade = 0.0
    #: For a footprint with junctions: how far their patches can lie from the `plain` footprint.
    spread = 0.0

    def measure(
        self, blocks: Blocks, reach: float, *, inner: float = 0.0, bare: bool = False
    ) -> Lanes:
        """Return each sample's distance to the footprint, which if `bare` has no margin.

        It is infinite past `reach`. On the footprint it is zero, or negative down to `-inner`.
        """
        margin = self.margin if bare else 0.0
        return measure_distances(self.edges, blocks, reach, inner=inner, margin=margin)

    @abstractmethod
    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, Lanes | None]:
        """Return the height and strength at each sample, or at the place that the sample faces.

        They are found only where `distances` are finite, which must be within `reach`. The
        strength is None if it is 1 everywhere. The `bank` sets how wide smooth joins are.
        """

    @property
    @abstractmethod
    def marks(self) -> Marks:
        """All that the footprint depends on."""

    @property
    @abstractmethod
    def rim(self) -> "Footprint":
        """The same footprint without its depth. For water, that is the surface."""

    @property
    def plain(self) -> "Footprint":
        """The same footprint without its junctions."""
        return self

    @property
    def shallow(self) -> "Footprint":
        """The same footprint, with junctions that meet only `plain` ones. That bounds recursion."""
        return self

    def continue_end(
        self, point: Floats, heading: Floats, within: float
    ) -> "tuple[Footprint, Footprint] | None":
        """Prepare a free end for a line that stops at `point`, with that heading, to run on into.

        Return the footprint with that end cut square, and the footprint with that end extended at
        its grade. Return None if no such end is `within` reach.
        """
        return None

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        """Return cross-sections from the edge outward, as `lay_sections` does."""
        return lay_sections(self.edges, spacing, capped=capped)

    @property
    def bounds(self) -> Rect:
        return self.region.bounds

    def distances(self, samples: Samples, reach: float) -> Heights:
        """Do as `measure` for any samples, and return a flat array."""
        region = self.region.grow(reach)
        return evaluate(samples, region, lambda blocks: self.measure(blocks, reach), np.inf)

    def covers(self, samples: Samples) -> Flags:
        """Flag the samples that lie on the footprint."""
        return np.asarray(self.distances(samples, 0.0) == 0)

    def heights(self, samples: Samples, reach: float, bank: Bank) -> Floats:
        """Do as `face` for any samples within `reach`, and return a flat array of heights."""

        def face_all(blocks: Blocks) -> Lanes:
            return self.face(blocks, fill_lanes(blocks, 0), reach, bank)[0]

        return evaluate(samples, Region.of([samples.bounds]), face_all, np.nan).astype(np.float64)

    def influence(self, reach: Floats | float) -> Floats | float:
        """Return how far a mark may be from a sample within `reach`, and still affect its bits."""
        times = INFLUENCE if self.smooth and self.level is None else 1.0
        return times * (reach + self.spread + self.half_width + 1e-5)

    def compare(self, other: "Footprint") -> Region:
        """Return where two footprints differ. Samples feel that as far as the `influence`."""
        changed = self.marks.compare(other.marks)
        if self.edges.filled:  # the old and new edges form loops, within which samples change sides
            return Region.of([changed.bounds.grow(self.shore)])
        return changed

    def hash_near(self, rect: Rect, reach: float) -> int:
        """Hash all that can matter to the samples in `rect` that are within `reach`."""
        if self.edges.filled:  # any edge may decide which side a sample is on
            return self.marks.total()
        return self.marks.total(rect.grow(float(self.influence(reach))))

    def _mark_edges(self, *settings: object) -> Marks:
        edges = Marks(self.edges.tree.boxes, hash_edges(self.edges.table))
        return join_marks(mark((self.margin, self.smooth, self.depth), *settings), edges)

    def _choose_horizon(self, bank: Bank, half_width: float) -> Horizon | None:
        """For edges with that `half_width`. The rest of the footprint's own counts as margin."""
        if not self.smooth:
            return None
        if bank.cut:  # it must not depend on the slopes' reach, which a change anywhere may alter
            return Horizon(4 * self.half_width, 1.0)
        # An edge has no weight on ground that its own blend does not reach.
        return Horizon(bank.width + self.half_width - half_width, -1.0)


def make_edges(runs: Sequence[Run], margin: float, *, filled: bool) -> Edges:
    stops = accumulate(len(run.points) for run in runs)
    table = [(stop, run.closed, *run.square) for stop, run in zip(stops, runs, strict=True)]
    points = np.concatenate([run.points for run in runs])
    return tabulate_edges(points, np.array(table, np.int64), float(margin), filled=filled)


def fill_lanes(blocks: Blocks, value: float) -> Lanes:
    return np.full((len(blocks.boxes), LANES), value, np.float32)


class CorridorFootprint(Footprint):
    """The ground within a half-width, plus `margin`, of some centre lines.

    Given a `usual_half`, it has its `depth` only where it has that half-width. It is deeper where
    it is wider, as a river is.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        *,
        margin: float = 0.0,
        smooth: bool = True,
        section: str = "flat",
        depth: float = 0.0,
        usual_half: float = 0.0,
    ) -> None:
        self.runs, self.edges = runs, make_edges(runs, margin, filled=False)
        self._usual_half = usual_half
        self.margin, self.smooth, self._section = margin, smooth, section
        self.depth = 0.0 if section == "flat" else depth
        columns = np.concatenate([run.points.T for run in runs], axis=1).copy()
        low, high = columns.min(axis=1).tolist(), columns.max(axis=1).tolist()
        tilt, self._fades = max(-low[CROSS_FALL], high[CROSS_FALL]), low[STRENGTH] < 1
        #: Whether there is more to it than the heights of its lines.
        self._has_sections = bool(tilt or self.depth or self._fades)
        self.level = low[Z] if low[Z] == high[Z] and not self._has_sections else None
        widest = high[HALF_WIDTH]
        if usual_half:  # in steps, so that a change to the widest place is not felt everywhere
            widest = math.ceil(widest / usual_half * 2) * usual_half / 2
        self.half_width = widest + margin
        # No crown falls more steeply than one in one, so that none plunges where the road narrows.
        self._least_half = 2 * self.depth if section == "crown" else ON_EDGE
        sag = self.depth * (max(widest / usual_half, 1) if usual_half else 1)
        if section == "crown" and depth:
            sag *= 1 + 2 * margin / max(low[HALF_WIDTH], self._least_half)
        swing = self.half_width * tilt + sag
        self.height_range = low[Z] - swing, high[Z] + swing
        within = 1.0001 * self.half_width + 2 * ON_EDGE
        self.region = Region.join(Region.along(run.points, within) for run in runs)

    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, Lanes | None]:
        if self.level is not None:
            return fill_lanes(blocks, self.level), None
        joins = reach, self._choose_horizon(bank, self.half_width), self.half_width
        faced = face_edges(self.edges, blocks, distances, *joins, sections=self._has_sections)
        heights = faced.height
        if self.depth:
            out = np.maximum(faced.half_width - np.maximum(faced.depth, 0), 0)
            out /= np.maximum(faced.half_width - np.float32(self.margin), self._least_half)
            sunk = np.float32(self.depth) * _SECTIONS[self._section](out)
            if self._usual_half:  # a stream is deeper for its width than a river
                root = np.sqrt(faced.half_width / np.float32(self._usual_half + self.margin))
                sunk *= root * np.sqrt(root)
            heights -= sunk
        return heights, faced.strength if self._fades else None

    @cached_property
    def marks(self) -> Marks:
        usual = [self._usual_half] if self._usual_half else []
        return self._mark_edges(self._section, self.half_width, *usual)

    @cached_property
    def rim(self) -> Footprint:
        return self._remake(self.runs, "flat")

    def continue_end(
        self, point: Floats, heading: Floats, within: float
    ) -> tuple[Footprint, Footprint] | None:
        round_ends = sorted(
            (float(np.hypot(*(run.points[-side, :2] - point))), index, side)
            for index, run in enumerate(self.runs)
            for side in (0, 1)
            if not (run.closed or run.square[side])
        )
        for distance, index, side in round_ends:
            if distance > within + self.half_width:
                break
            run = self.runs[index]
            end, rates = run.points[-side], measure_end_rates(run.points, side)
            if -rates[:2] @ heading >= _FACING:
                ends = run.square[0] or not side, run.square[1] or bool(side)
                square = self._replace_run(index, run._replace(square=ends))
                if square.covers(Cloud.of(end + self.half_width / 2 * rates))[0]:
                    break  # the line has closed on itself there, so that end is not free
                beyond = np.append(end[:3] + 2 * within * rates[:3], end[3:])
                points = np.vstack([run.points, beyond] if side else [beyond, run.points])
                return square, self._replace_run(index, run._replace(points=points))
        return None

    def _replace_run(self, index: int, run: Run) -> Footprint:
        return self._remake([*self.runs[:index], run, *self.runs[index + 1 :]], self._section)

    def _remake(self, runs: Sequence[Run], section: str) -> Footprint:
        sizes = {"margin": self.margin, "depth": self.depth, "usual_half": self._usual_half}
        return CorridorFootprint(runs, smooth=self.smooth, section=section, **sizes)
