"""A corridor's long section, its cross-sections, and its volumes by station.

The volumes do not come from the areas of the cross-sections, which would miss the ground between
them and count the inside of a bend twice. The whole earthwork is probed, and each probe counts for
the nearest place on the centre line.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .alignment import Alignment
from .apply.footprints import CorridorFootprint
from .apply.grading import Grading
from .apply.stack import Stack
from .arrays import Floats, find_runs, round_down, to_directions
from .checks import LARGEST, as_number
from .edits.shape_checks import Structure
from .errors import EarthworksError
from .field.ground import Ground
from .field.samples import Cloud
from .geometry.lines import Run, interpolate_line, measure_stations
from .geometry.region import Region
from .kernels.banks import Bank
from .kernels.edges import COLUMNS, STRENGTH, Z
from .progress import checkpoint, report
from .resolve.edit import ResolvedEdit
from .resolve.survey import Survey, spread_probes

#: A line gets at least the first number of stations unless told, and never more than the second.
_USUAL_STATIONS, _MOST_STATIONS = 25, 5000
#: So many probes lie across a corridor and along an interval, unless there would be too many.
_PROBES_ACROSS, _MOST_PROBES = 20, 1500**2
#: The most places on each side of a cross-section.
_MOST_OFFSETS = 1000
#: A cross-section stops where another part of the line is nearer than this share of its offset.
_OWN_SHARE = 0.9
#: Rounding may move a station by this share of the length.
_ROUNDING = 1e-6


class LongSection(NamedTuple):
    """Heights along a centre line. Each array is (n,)."""

    stations: Floats
    #: The terrain as the earlier edits leave it, or NaN where there is none.
    ground: Floats
    #: The grade line.
    levels: Floats
    structures: Sequence[Structure]


class CrossSection(NamedTuple):
    """Heights square to a centre line, from left to right. Each array is (n,)."""

    #: The distances to the right of the line.
    offsets: Floats
    #: The terrain before the corridor and after it, or NaN where there is none.
    ground: Floats
    finished: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Sections:
    """A corridor at even stations and at its end. All but `long` and `gaps` have one entry each."""

    stations: Floats
    #: (n, 3): the centre line.
    points: Floats
    #: The terrain there, as the earlier edits leave it.
    ground: Floats
    #: As an alignment gives them.
    grades: Floats
    banks: Floats
    widths: Floats
    #: The earth that is moved between the station before and this one.
    cut: Floats
    fill: Floats
    cross: Sequence[CrossSection]
    #: The long section, at much closer stations.
    long: LongSection
    #: The stretches that have no earthwork, as (from, to): structures, and what is left out.
    gaps: Sequence[tuple[float, float]]

    @cached_property
    def cut_areas(self) -> Floats:
        return np.array([_integrate(it.offsets, it.ground - it.finished) for it in self.cross])

    @cached_property
    def fill_areas(self) -> Floats:
        return np.array([_integrate(it.offsets, it.finished - it.ground) for it in self.cross])

    @property
    def haul(self) -> Floats:
        """The mass haul: all the cut so far, less all the fill."""
        return np.cumsum(self.cut - self.fill)

    @cached_property
    def kinds(self) -> list[str]:
        """What is built at each station: "bridge", "tunnel" or ""."""
        structures, length = self.long.structures, self.stations[-1]
        # An abutment or a portal belongs to the earthwork, unless the line ends there.
        inside = self.stations.clip(_ROUNDING * length, (1 - _ROUNDING) * length)
        return [
            next((kind for kind, start, end in structures if start < station < end), "")
            for station in inside.tolist()
        ]

    def scale(self, by: float) -> "Sections":
        """Return the same in another unit, of which `by` make one of the present."""
        *along, structures = self.long
        spans = [Structure(kind, start * by, end * by) for kind, start, end in structures]
        return Sections(
            stations=self.stations * by,
            points=self.points * by,
            ground=self.ground * by,
            grades=self.grades,
            banks=self.banks,
            widths=self.widths * by,
            cut=self.cut * by**3,
            fill=self.fill * by**3,
            cross=[CrossSection._make(np.multiply(each, by)) for each in self.cross],
            long=LongSection._make([*np.multiply(along, by), spans]),
            gaps=[(start * by, end * by) for start, end in self.gaps],
        )


def trace_long_section(result: ResolvedEdit, survey: Survey, count: int = 400) -> LongSection:
    """Return a corridor's heights at `count` even stations, and at the ends of its structures.

    `survey` reads the terrain below the corridor, which must have a line.
    """
    (line,) = result.lines
    stations = np.linspace(0, measure_stations(line)[-1], count)
    return _trace_along(line, result.structures, survey, stations)


def choose_station_interval(length: float) -> float:
    """Return a round interval that gives a line from 25 to about 60 stations."""
    return round_down(length / _USUAL_STATIONS)


def measure_sections(
    alignment: Alignment | None,
    result: ResolvedEdit,
    ground: Ground,
    below: Stack,
    interval: float | None = None,
) -> Sections:
    """Measure a corridor every `interval`, on the terrain that `below` makes of `ground`."""
    if not result.edit.is_corridor:
        raise EarthworksError("An area has no sections. Choose a corridor")
    if alignment is None or np.isnan(alignment.points).any():
        raise EarthworksError("The corridor has no heights where it has no ground. Move it")
    stations = _list_stations(alignment.length, interval)
    before, after = Survey(ground, below), Survey(ground, below.put_on_top(result.grading))
    earthwork = _Earthwork(alignment, result, before, after)
    cross = []
    for done, station in enumerate(stations.tolist()):
        report("Cutting sections", done / len(stations))
        cross.append(earthwork.cut_across(station))
    cut, fill = earthwork.sum_volumes(stations, result.grading)
    close = np.linspace(stations[:-1], stations[1:], _PROBES_ACROSS + 1)
    close = np.append(close, np.clip(result.gaps, 0, alignment.length))
    return Sections(
        stations=stations,
        points=alignment.at(stations),
        ground=before.heights_along(alignment.at(stations)),
        grades=alignment.grade(stations),
        banks=alignment.bank(stations),
        widths=alignment.width(stations),
        cut=cut,
        fill=fill,
        cross=cross,
        long=_trace_along(alignment.points, alignment.structures, before, close),
        gaps=tuple(result.gaps),
    )


def _trace_along(
    line: Floats, structures: Sequence[Structure], survey: Survey, stations: Floats
) -> LongSection:
    stations = np.union1d(stations, [end for each in structures for end in (each.start, each.end)])
    points = interpolate_line(line, stations)
    return LongSection(stations, survey.heights_along(points), points[:, Z], structures)


def _list_stations(length: float, interval: float | None) -> Floats:
    if interval is None:
        interval = choose_station_interval(length)
    interval = as_number(interval, "interval", length / _MOST_STATIONS, LARGEST)
    # A station that only rounding keeps short of the end is left out.
    return np.append(np.arange(math.ceil(length / interval * (1 - _ROUNDING))) * interval, length)


def _integrate(offsets: Floats, depths: Floats) -> float:
    """Return the area under the positive `depths`."""
    depths = np.fmax(depths, 0)
    return float(np.diff(offsets) @ (depths[:-1] + depths[1:]) / 2)


class _Earthwork:
    """The terrain around a corridor, `before` it is made and `after`."""

    def __init__(
        self, alignment: Alignment, result: ResolvedEdit, before: Survey, after: Survey
    ) -> None:
        self._alignment, self._before, self._after = alignment, before, after
        self._margin = result.edit.margin
        self._breadth = (result.edit.breadth + 2 * self._margin) or alignment.length / 100
        #: No earth is moved further from the line than this.
        self._reach = 2 * self._breadth
        if grading := result.grading:
            self._reach += max([grading.reach, *(each.reach for each in grading.infills)])
        # A footprint whose heights are its stations gives any place the nearest station.
        line = np.zeros((len(alignment.points), COLUMNS))
        line[:, :Z], line[:, Z], line[:, STRENGTH] = alignment.points[:, :2], alignment.stations, 1
        line = line[np.append(True, np.diff(alignment.stations) > 0)]
        self._ruler = CorridorFootprint([Run(line, closed=False)], smooth=False)

    def cut_across(self, station: float) -> CrossSection:
        """Return a section that reaches a little past both daylight lines.

        Inside a bend it stops sooner, where the ground belongs to another part of the line.
        """
        alignment, step = self._alignment, self._choose_step()
        edge, count = alignment.width(station)[0] / 2 + self._margin, int(self._reach / step)
        # There is a place just on each side of an edge, where a wall may stand.
        right = np.append(np.arange(count + 1) * step, np.add(edge, [-step / 100, step / 100]))
        offsets = np.union1d(-right, right)
        # At an end that is cut off square, rounding could put the section off the footprint.
        inside = np.clip(station, step / 100, alignment.length - step / 100)
        rightward = to_directions(np.radians(alignment.heading(station) - 90))[0]
        places = alignment.at(inside)[0, :2] + np.outer(offsets, (rightward.real, rightward.imag))
        nearest = self._ruler.distances(Cloud.of(places), 2 * self._reach)
        is_own = nearest >= _OWN_SHARE * np.abs(offsets) - step
        runs = find_runs(is_own | (np.abs(offsets) <= edge + step)).tolist()
        own = next(slice(*run) for run in runs if offsets[run[1] - 1] >= 0)
        offsets, places = offsets[own], places[own]
        ground, finished = self._before.heights_along(places), self._after.heights_along(places)
        moved = np.append(offsets[np.abs(finished - ground) > 0], (-edge, edge))
        spare = max(self._breadth / 4, 2 * step)
        shown = (offsets >= moved.min() - spare) & (offsets <= moved.max() + spare)
        return CrossSection(offsets[shown], ground[shown], finished[shown])

    def sum_volumes(self, stations: Floats, grading: Grading | None) -> tuple[Floats, Floats]:
        """Return the cut and the fill up to each station, from the one before."""
        cut, fill = np.zeros((2, len(stations)))
        bounds = Region.of([self._before.ground.grid.bounds])
        if grading is None or not (region := grading.region.trim(bounds)).area:
            return cut, fill
        spacing = min(self._breadth, stations[1]) / _PROBES_ACROSS
        spacing = max(spacing, math.sqrt(region.area / _MOST_PROBES))
        for probes in spread_probes(region, spacing):
            rises = self._after.heights_at(probes) - self._before.heights_at(probes)
            if (moved := np.abs(rises) > 0).any():
                places = Cloud(*(axis[moved] for axis in probes.axes))
                along = self._ruler.heights(places, 2 * self._reach, Bank())
                index = stations.searchsorted(along).clip(1, len(stations) - 1)
                for total, depths in (cut, -rises[moved]), (fill, rises[moved]):
                    total += np.bincount(index, np.maximum(depths, 0), len(total)) * spacing**2
            checkpoint()
        return cut, fill

    def _choose_step(self) -> float:
        return round_down(max(self._breadth / 32, 2.5 * self._reach / _MOST_OFFSETS))
