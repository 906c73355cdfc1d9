"""What there is to tell of each edit: its cut and fill, its grade, and what is amiss.

A script's arrays, Blender's handles and panels, the report and the command line all ask here.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..apply.grading import Grading
from ..apply.stack import Graded, Stack
from ..arrays import Floats
from ..edits.shapes import Edit, as_edits
from ..errors import EarthworksError
from ..field.grid import Ground, heights_at
from ..geometry.lines import stations_of
from ..resolve.edit import ResolvedEdit
from ..resolve.stack import resolve_stack, stack_of
from ..resolve.survey import Survey
from ..steps import Steps, finished
from .coarseness import buried
from .heightfield import Heightfield
from .volumes import Volumes, summed, volumes_of

#: An edit needs about this many cells across to show its shape.
_FEWEST_CELLS = 3
#: A grade is measured at no more places along a line than this.
_MOST_PLACES = 200_000
#: The finished ground gets a note if it is this much steeper than a corridor may be.
_STEEPER = 0.01


class Faults(NamedTuple):
    """What the finished terrain fails to show of an edit."""

    notes: tuple[str, ...]
    #: The size of cell that it needs, if the terrain's are too large.
    needs_cells: float | None


class Measurer:
    """Measures a stack on the grid of its ground.

    Its methods take the `places` in the stack of some edits that count as one, as a curve's do.
    """

    def __init__(
        self, ground: Ground, resolved: Sequence[ResolvedEdit], name_of: Callable[[int], str]
    ) -> None:
        self._ground, self._resolved, self._name_of = ground, resolved, name_of
        self._stack = stack_of(resolved)

    def volumes(self, places: range) -> Steps[Volumes]:
        """The earth that they move, on the terrain that the edits before them leave."""
        moved = Volumes()
        for place in places:
            if grading := self._resolved[place].grading:
                moved += yield from self._moved_by(grading, self._stack.before(place))
        return moved

    def total(self) -> Steps[Volumes]:
        """The earth moved between the ground and the finished terrain."""
        grid, moved = self._ground.grid, Volumes()
        for window in grid.whole.pieces():
            if self._stack.meeting(grid.rect_of(window)):
                after = Graded(self._ground, self._stack).read(window)
                moved += summed(self._ground.read(window), after, grid.areas(window))
                yield
        return moved

    def steepest_grade(self, places: range) -> float | None:
        """Rise over run along the corridors among them, on the finished terrain."""
        corridors = (each for place in places if (each := self._resolved[place]).edit.is_corridor)
        return max(map(self._grade_of, corridors), default=None)

    def quick_notes(self, places: range) -> list[str]:
        """The notes that take no time to find. `faults` has the rest."""
        results = [self._resolved[place] for place in places]
        notes = [note for result in results for note in result.notes]
        if results and not any(each.bounds.meets(self._ground.grid.bounds) for each in results):
            notes.append("It misses the terrain")
        return notes

    def faults(self, places: range) -> Steps[Faults]:
        needed, told = [], []
        for place in places:
            result = self._resolved[place]
            if not result.bounds.meets(self._ground.grid.bounds):
                continue
            cell, breadth = self._cell_under(result), result.edit.breadth
            if 0 < breadth / _FEWEST_CELLS < 0.999 * cell:
                needed.append(breadth / _FEWEST_CELLS)
                told.append("It is under three cells wide, too few to show its shape")
            for other in self._buried_by(place, cell):
                name, breadth = self._name_of(other), self._resolved[other].edit.breadth
                needed.append(min(breadth / _FEWEST_CELLS or cell, cell / 2))
                told.append(f"It buries part of {name}: the cells are too large to keep them apart")
            yield
            told += self._notes_on_grade(result)
        if needed and not (yield from self.volumes(places)).area:
            told.append("It moves no vertex")
        return Faults(tuple(told), min(needed, default=None))

    def _grade_of(self, result: ResolvedEdit) -> float:
        """Water, a bridge and a stretch with no ground under it have the line's own heights."""
        edit = result.edit
        if not result.lines or edit.surface == "water":
            return result.steepest_grade
        (line,), cell = result.lines, min(self._ground.grid.cell_size)
        stations = stations_of(line)
        count = min(math.ceil(stations[-1] / min(cell, edit.breadth / 2 or cell)), _MOST_PLACES) + 1
        # None lies at an end, which rounding could put off the footprint.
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

    def _notes_on_grade(self, result: ResolvedEdit) -> list[str]:
        if (limit := getattr(result.edit, "max_grade", None)) is None:
            return []
        # Where the line itself is too steep, resolving it has said so.
        if (grade := self._grade_of(result)) < max(limit, result.steepest_grade) + _STEEPER:
            return []
        return [f"On the finished ground it climbs at {grade:.1%}, over the limit of {limit:.1%}"]

    def _buried_by(self, place: int, cell: float) -> list[int]:
        """One that is narrower than a cell has no surface to bury, and a note of its own."""
        result, below = self._resolved[place], self._stack.before(place)
        near = result.bounds.grown(2 * cell).among(self._bounds[:place])
        earlier = {self._resolved[at]: at for at in near[self._breadths[near] >= cell].tolist()}
        found = buried(self._ground, self._shown, result, list(earlier), below, cell)
        return [earlier[each] for each in found]

    @cached_property
    def _breadths(self) -> Floats:
        return np.array([each.edit.breadth or np.inf for each in self._resolved])

    @cached_property
    def _bounds(self) -> Floats:
        return np.array([each.bounds for each in self._resolved], np.float64).reshape(-1, 4)

    # These three, and `total`, differ for a mesh whose vertices are not the grid's.

    def _moved_by(self, grading: Grading, below: Stack) -> Steps[Volumes]:
        return volumes_of(grading, Survey(self._ground, below))

    def _cell_under(self, result: ResolvedEdit) -> float:
        """The distance between the vertices at an edit."""
        return max(self._ground.grid.cell_size)

    def _shown(self, stack: Stack, points: Floats) -> Floats:
        """The heights that the mesh would have at some points, if it showed `stack`."""
        return heights_at(Graded(self._ground, stack), points)


class Figures:
    """What came of one edit of a stack. Each figure is worked out when it is first asked for."""

    def __init__(self, measurer: Measurer, place: int) -> None:
        self._measurer, self._places = measurer, range(place, place + 1)

    @cached_property
    def notes(self) -> list[str]:
        """What is amiss with it, such as a limit that it cannot keep, or too large cells."""
        quick, faults = self._measurer.quick_notes, self._measurer.faults
        found = *quick(self._places), *finished(faults(self._places)).notes
        return list(dict.fromkeys(map(str, found)))

    @cached_property
    def volumes(self) -> Volumes:
        """Its cut and fill, on the terrain that the edits before it leave."""
        return finished(self._measurer.volumes(self._places))

    @cached_property
    def steepest_grade(self) -> float | None:
        """A corridor's greatest rise over run on the finished terrain; None for an area."""
        return self._measurer.steepest_grade(self._places)


def figures_of(
    ground: Ground, resolved: Sequence[ResolvedEdit], names: Sequence[str] = ()
) -> list[Figures]:
    """Notes speak of other edits by their `names`, or else by their places in the stack."""
    measurer = Measurer(ground, resolved, lambda at: f"'{names[at]}'" if names else f"edit {at}")
    return [Figures(measurer, place) for place in range(len(resolved))]


def resolve(edits: Edit | Iterable[Edit], ground: Heightfield) -> list[Figures]:
    """For each edit, its `notes`, `volumes` and `steepest_grade`, as `ground.apply` would make it.

    >>> from earthworks import Corridor
    >>> ramp = Corridor([(0, 10, 0), (20, 10, 2)], width=8.0)
    >>> resolve([ramp], Heightfield(np.zeros((21, 21))))[0].steepest_grade
    0.1
    """
    if not isinstance(ground, Heightfield):
        raise EarthworksError(f"ground must be a Heightfield, not a {type(ground).__name__}")
    return figures_of(ground, resolve_stack(as_edits(edits), ground))
