"""The ground that a corridor covers, with its finished heights as plain numbers."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from ..arrays import Floats, Lanes
from ..field.samples import Cloud
from ..geometry.ends import end_facing, outward, run_on, squared
from ..geometry.lines import Run
from ..geometry.region import Region
from ..kernels.banks import Bank
from ..kernels.blocks import LANES, Blocks
from ..kernels.edges import CROSS_FALL, HALF_WIDTH, STRENGTH, Z
from ..kernels.joins import face_edges
from ..kernels.scalars import ON_EDGE
from .footprints import Footprint, edges_of


class CorridorFootprint(Footprint):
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
        self.runs, self.edges = runs, edges_of(runs, margin, filled=False)
        self.margin, self.smooth, self._section = margin, smooth, section
        self.depth = 0.0 if section == "flat" else depth
        columns = np.concatenate([run.points.T for run in runs], axis=1).copy()
        low, high = columns.min(axis=1).tolist(), columns.max(axis=1).tolist()
        tilt, self._fades = max(-low[CROSS_FALL], high[CROSS_FALL]), low[STRENGTH] < 1
        #: Whether it is more than a line of heights.
        self._has_sections = bool(tilt or self.depth or self._fades)
        self.level = low[Z] if low[Z] == high[Z] and not self._has_sections else None
        self.half_width = high[HALF_WIDTH] + margin
        # No crown falls more steeply than one in one, so that none plunges where it narrows.
        self._least_half = 2 * self.depth if section == "crown" else ON_EDGE
        sag = self.depth
        if section == "crown" and depth:
            sag *= 1 + 2 * margin / max(low[HALF_WIDTH], self._least_half)
        swing = self.half_width * tilt + sag
        self.height_range = low[Z] - swing, high[Z] + swing
        within = 1.0001 * self.half_width + 2 * ON_EDGE
        self.region = Region.joining(Region.along(run.points, within) for run in runs)
        self.settings = margin, smooth, section, self.depth, self.half_width

    @cached_property
    def rim(self) -> Footprint:
        return CorridorFootprint(self.runs, margin=self.margin, smooth=self.smooth)

    def continued(
        self, point: Floats, heading: Floats, within: float
    ) -> tuple[Footprint, Footprint] | None:
        runs = list(self.runs)
        if (found := end_facing(runs, point, heading, within + self.half_width)) is None:
            return None
        index, side = found
        changed = squared(runs[index], side), run_on(runs[index], side, 2 * within)
        alike = partial(
            CorridorFootprint,
            margin=self.margin,
            smooth=self.smooth,
            section=self._section,
            depth=self.depth,
        )
        square, longer = (alike([*runs[:index], run, *runs[index + 1 :]]) for run in changed)
        end = runs[index].points
        if square.covers(Cloud.of(end[-side] + self.half_width / 2 * outward(end, side)))[0]:
            return None  # the line has closed on itself there, so that is no free end
        return square, longer

    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, Lanes | None]:
        if self.level is not None:
            return np.full((len(blocks.boxes), LANES), self.level, np.float32), None
        joins = reach, self._horizon(bank, self.half_width), self.half_width
        faced = face_edges(self.edges, blocks, distances, *joins, sections=self._has_sections)
        heights = faced.height
        if self.depth:
            out = np.maximum(faced.half_width - np.maximum(faced.depth, 0), 0)
            out /= np.maximum(faced.half_width - np.float32(self.margin), self._least_half)
            heights -= np.float32(self.depth) * _SECTIONS[self._section](out)
        return heights, faced.strength if self._fades else None


def _crown(out: Lanes) -> Lanes:
    # Through the margin it runs on straight, so that no triangle lifts over a road's edge.
    return np.where(out < 1, out * out, 2 * out - 1)


def _v(out: Lanes) -> Lanes:
    return np.asarray(np.maximum(1 - out, 0))


def _u(out: Lanes) -> Lanes:
    return np.asarray(np.maximum(1 - out * out, 0))


def _swale(out: Lanes) -> Lanes:
    return _u(out) ** 2


#: The share of its depth that a section lies below the line, from centre (0) to edge (1).
_SECTIONS = {"crown": _crown, "v": _v, "u": _u, "swale": _swale}
