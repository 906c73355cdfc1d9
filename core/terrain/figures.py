"""What there is to tell of each edit: its cut and fill, its grade, and what is amiss.

A script's arrays, Blender's handles and panels, the report and the command line all ask here.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..alignment import Alignment, make_alignment
from ..apply.grading import Grading
from ..apply.stack import Graded, Stack
from ..arrays import Floats, Heights
from ..edits.shapes import Edit, as_edits, is_finer_than
from ..errors import EarthworksError
from ..field.ground import Ground, interpolate
from ..field.samples import Cloud
from ..geometry.lines import divide_line, measure_stations
from ..geometry.region import Region
from ..kernels.banks import sum_changes
from ..meshing.true_terrain import TOLERANCE, Precision, TrueTerrain
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from ..resolve.network import Meeting, find_junctions
from ..resolve.stack import resolve_stack, stack_of
from ..resolve.survey import Survey, spread_probes
from ..sections import Sections, measure_sections
from .heightfield import Heightfield, require_heightfield

#: A sharp edit gets the first number of probes, or up to the second so that two lie across it.
_PROBES, _MOST_PROBES = 160**2, 2000**2

#: A grade is measured at no more places along a line than this.
_MOST_PLACES = 200_000
#: The finished ground gets a note if it is this much steeper than a corridor may be.
_STEEPER = 0.01
_TOO_FINE = "It is under three cells wide. Only a terrain with surfaces shows its shape"


@dataclass(frozen=True)
class Volumes:
    """Earth taken away and brought in, in cubic metres, and the plan area where any was."""

    cut: float = 0.0
    fill: float = 0.0
    area: float = 0.0

    @property
    def net(self) -> float:
        """Fill less cut: what must be brought in."""
        return self.fill - self.cut

    def __add__(self, other: "Volumes") -> "Volumes":
        return Volumes(self.cut + other.cut, self.fill + other.fill, self.area + other.area)

    def __sub__(self, other: "Volumes") -> "Volumes":
        return Volumes(self.cut - other.cut, self.fill - other.fill, self.area - other.area)


def volumes(before: Heightfield, after: Heightfield) -> Volumes:
    """The earth moved between two heightfields on one grid. Samples with no data count nothing.

    >>> volumes(Heightfield(np.zeros((3, 3)), 2.0), Heightfield(np.ones((3, 3)), 2.0))
    Volumes(cut=0.0, fill=16.0, area=16.0)
    """
    grid = before.grid
    if grid != after.grid:
        raise EarthworksError(f"Volumes need heightfields on one grid, not {grid} and {after.grid}")
    total = Volumes()
    for window in grid.whole.pieces():
        total += sum_volumes(before.read(window), after.read(window), grid.areas(window))
    return total


def measure_grading(grading: Grading, survey: Survey) -> Volumes:
    """Return the earth that one grading moves, on the terrain that `survey` reads."""
    total = Volumes()
    for batch, areas in survey.read_batches(grading.region, grading):
        if effect := batch.apply():
            total += sum_volumes(effect.before, effect.after, areas[effect.rows])
        checkpoint()
    return total


def sum_volumes(before: Heights, after: Heights, areas: Floats | Heights) -> Volumes:
    """Return the earth moved between two heights of some samples, which stand for `areas`."""
    return Volumes(*sum_changes(before.ravel(), after.ravel(), areas.astype(np.float32).ravel()))


class Measurer:
    """Measures the terrain that some `resolved` edits make of `ground`.

    Soft edits, which the cells can show, are measured at the samples. On a terrain with surfaces,
    which passes its true `terrain`, sharp edits are measured at probes. On a plain grid only those
    that are too fine for the cells are. The edits before `start` count as part of the ground.

    The methods take the `places` in the stack of some edits that count as one, as a curve's do.
    """

    def __init__(
        self,
        ground: Ground,
        resolved: Sequence[ResolvedEdit],
        terrain: TrueTerrain | None = None,
        start: int = 0,
    ) -> None:
        self._ground, self._resolved, self._start = ground, resolved, start
        self._stack, self._is_cut = stack_of(resolved), terrain is not None
        precision = Precision.for_grid(ground.grid, TOLERANCE)
        self._terrain = terrain or TrueTerrain(self._stack, ground, precision)
        self._meetings: list[list[Meeting]] = []

    def volumes(self, places: range) -> Volumes:
        """Return the earth that they move, on the terrain that the edits before them leave."""
        moved = Volumes()
        for place in places:
            if self._is_probed(place):
                for _, areas, before, after in self._probe(place):
                    moved += sum_volumes(before, after, areas)
                    checkpoint()
            elif grading := self._resolved[place].grading:
                moved += self._moved_by(grading, self._stack.before(place))
        return moved

    def total(self) -> Volumes:
        """Return the earth moved between the ground and the finished terrain."""
        start, terrain, places = self._start, self._terrain, range(self._start, len(self._resolved))
        if not any(map(self._is_probed, places)):
            return self._moved_between(self._stack.before(start), self._stack)
        # Where sharp edits lie, the probes' figures replace those of the soft ground.
        first = replace(terrain, stack=self._stack.before(start))
        moved = self._moved_between(first.soft, terrain.soft)
        for place in filter(self._is_sharp, places):
            for probes, areas, before, after in self._probe(place):
                old, new = (self._soft_heights(each, probes) for each in (first, terrain))
                # A place is counted with the first edit that moves it.
                areas *= (before == _apply(first.sharp, probes, new)) & (after != before)
                ends = _apply(first.sharp, probes, old), _apply(terrain.sharp, probes, new)
                moved += sum_volumes(*ends, areas) - sum_volumes(old, new, areas)
                checkpoint()
        return moved

    def _is_sharp(self, place: int) -> bool:
        return self._resolved[place].grading is not None and self._terrain.soft.slots[place] is None

    def _is_probed(self, place: int) -> bool:
        return self._is_sharp(place) and (self._is_cut or self._is_too_fine(self._resolved[place]))

    def _probe(self, place: int) -> Iterator[tuple[Cloud, Floats, Heights, Heights]]:
        """Yield probes over a sharp edit, their areas, and their heights before and after it."""
        result, sharp = self._resolved[place], self._terrain.sharp
        assert result.grading
        region = result.grading.region.trim(Region.of([self._ground.grid.bounds]))
        spacing = min(math.sqrt(region.area / _PROBES), result.edit.breadth / 2 or math.inf)
        spacing = max(spacing, math.sqrt(region.area / _MOST_PROBES))
        stacks = sharp.before(place), sharp.before(place + 1)
        for probes in spread_probes(region, spacing):
            soft = self._soft_heights(self._terrain, probes)
            before, after = (_apply(each, probes, soft) for each in stacks)
            yield probes, spacing**2 * ~np.isnan(soft), before, after

    def steepest_grade(self, places: range) -> float | None:
        """Return the steepest grade of the corridors among them, on the finished terrain."""
        corridors = (each for place in places if (each := self._resolved[place]).edit.is_corridor)
        return max(map(self._measure_grade, corridors), default=None)

    def alignment(self, place: int) -> Alignment | None:
        """Return the solved line of the corridor at one place, at its true heights."""
        result = self._resolved[place]
        if result.edit.target == "relative" and result.sections is not None:
            result = self._drape(result, self._stack.before(place))
        return make_alignment(result, lambda: self._find_meetings()[place])

    def _find_meetings(self) -> list[list[Meeting]]:
        self._meetings = self._meetings or find_junctions(self._resolved)
        return self._meetings

    def sections(self, place: int, interval: float | None) -> Sections:
        result, below = self._resolved[place], self._stack.before(place)
        return measure_sections(self.alignment(place), result, self._ground, below, interval)

    def _drape(self, result: ResolvedEdit, below: Stack) -> ResolvedEdit:
        """Add the terrain's heights to a line whose own count from those."""
        assert result.sections is not None
        line = np.column_stack([result.lines[0], result.sections])
        line = divide_line(line, min(self._ground.grid.cell_size) / 2)
        line[:, 2] += Survey(self._ground, below).heights_along(line)
        return replace(result, lines=[line[:, :3]], sections=line[:, 3:])

    def list_quick_notes(self, places: range) -> list[str]:
        """Return the notes that take no time to find. `faults` has the rest."""
        results = [self._resolved[place] for place in places]
        notes = [note for result in results for note in result.notes]
        if results and not any(each.bounds.meets(self._ground.grid.bounds) for each in results):
            notes.append("It misses the terrain")
        return notes

    def find_faults(self, places: range) -> tuple[str, ...]:
        """Return notes on what the finished terrain fails to show of them."""
        told = []
        for result in (self._resolved[place] for place in places):
            if result.bounds.meets(self._ground.grid.bounds):
                told += [_TOO_FINE] * self._is_too_fine(result) + self._note_grade(result)
                checkpoint()
        return tuple(told)

    def _is_too_fine(self, result: ResolvedEdit) -> bool:
        return not self._is_cut and is_finer_than(result.edit, self._cell_under(result))

    def _measure_grade(self, result: ResolvedEdit) -> float:
        """Water, a bridge and a stretch with no ground count with the line's own heights."""
        edit = result.edit
        if not result.lines or edit.surface == "water":
            return result.steepest_grade
        (line,), cell = result.lines, min(self._ground.grid.cell_size)
        stations = measure_stations(line)
        count = min(math.ceil(stations[-1] / min(cell, edit.breadth / 8 or cell)), _MOST_PLACES) + 1
        # No place lies at an end, which rounding could put off the footprint.
        step = stations[-1] / count
        along = (np.arange(count) + 0.5) * step
        points = np.column_stack([np.interp(along, stations, column) for column in line.T])
        heights = Survey(self._ground, self._stack).heights_along(points)
        for start, end in result.gaps:
            heights[(along > start - step / 4) & (along < end + step / 4)] = np.nan
        rounding = 1e-3 * step + 1e-6 * np.abs(points[:, 2])
        if not (np.abs(heights - points[:, 2]) > rounding).any():
            return result.steepest_grade
        rises = np.where(np.isnan(np.diff(heights)), np.diff(points[:, 2]), np.diff(heights))
        return float(np.abs(rises).max() / step)

    def _note_grade(self, result: ResolvedEdit) -> list[str]:
        if (limit := getattr(result.edit, "max_grade", None)) is None:
            return []
        # Where the line itself is too steep, it has a note already.
        if (grade := self._measure_grade(result)) < max(limit, result.steepest_grade) + _STEEPER:
            return []
        return [f"On the finished ground it climbs at {grade:.1%}, over the limit of {limit:.1%}"]

    # A mesh whose vertices are not the grid's samples overrides these four.

    def _moved_between(self, below: Stack, above: Stack) -> Volumes:
        grid, moved = self._ground.grid, Volumes()
        for window in grid.whole.pieces():
            if above.find_reaching(grid.rect_of(window)):
                before, after = (Graded(self._ground, each).read(window) for each in (below, above))
                moved += sum_volumes(before, after, grid.areas(window))
                checkpoint()
        return moved

    def _soft_heights(self, terrain: TrueTerrain, probes: Cloud) -> Heights:
        return interpolate(terrain.soft_ground, *probes.axes).astype(np.float32)

    def _moved_by(self, grading: Grading, below: Stack) -> Volumes:
        return measure_grading(grading, Survey(self._ground, below))

    def _cell_under(self, result: ResolvedEdit) -> float:
        """Return the distance between the vertices under an edit."""
        return max(self._ground.grid.cell_size)


def _apply(stack: Stack, probes: Cloud, ground: Heights) -> Heights:
    heights = ground.copy()
    stack.apply(probes, heights)
    return heights


class Figures:
    """The figures of one edit of a stack. Each is worked out when it is first asked for."""

    def __init__(self, measurer: Measurer, place: int) -> None:
        self._measurer, self._places = measurer, range(place, place + 1)

    @cached_property
    def notes(self) -> list[str]:
        """What is amiss with the edit, such as a limit that it cannot keep, or too large cells."""
        found = (
            *self._measurer.list_quick_notes(self._places),
            *self._measurer.find_faults(self._places),
        )
        return list(dict.fromkeys(map(str, found)))

    @cached_property
    def volumes(self) -> Volumes:
        """Its cut and fill, on the terrain that the edits before it leave."""
        return self._measurer.volumes(self._places)

    @cached_property
    def steepest_grade(self) -> float | None:
        """A corridor's greatest rise over run on the finished terrain; None for an area."""
        return self._measurer.steepest_grade(self._places)

    @cached_property
    def alignment(self) -> Alignment | None:
        """A corridor's solved line; None for an area, or with no ground to take heights from."""
        return self._measurer.alignment(self._places.start)

    def sections(self, *, interval: float | None = None) -> Sections:
        """A corridor's long section, and its cross-sections and volumes at every `interval`."""
        return self._measurer.sections(self._places.start, interval)


def list_figures(ground: Ground, resolved: Sequence[ResolvedEdit]) -> list[Figures]:
    measurer = Measurer(ground, resolved)
    return [Figures(measurer, place) for place in range(len(resolved))]


def resolve(edits: Edit | Iterable[Edit], ground: Heightfield) -> list[Figures]:
    """For each edit, its `notes`, `volumes`, `steepest_grade` and `alignment`, as it is applied.

    >>> from earthworks import Corridor
    >>> ramp = Corridor([(0, 10, 0), (20, 10, 2)], width=8.0)
    >>> resolve([ramp], Heightfield(np.zeros((21, 21))))[0].steepest_grade
    0.1
    """
    require_heightfield(ground)
    return list_figures(ground, resolve_stack(as_edits(edits), ground))
