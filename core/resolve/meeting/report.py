"""What a corridor could not meet: a note for each place, and the stretch that it speaks of."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, Indices, flagged_runs
from ...geometry import lines
from ...geometry.lines import stations_of
from ...kernels.edges import Z
from ..survey import Survey
from .course import Course
from .notes import Note

#: A free end may lie so many half-widths off the ground.
_STRANDED = 0.6
#: The limit may be passed by this much, as a surface that is met at the limit rounds.
_STEEPER = 2e-3


class Report:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self.marks: list[Floats] = []
        self._stretches: list[tuple[float, float]] = []

    def placed(self, line: Floats) -> "Report":
        """Lay the marks on the finished line."""
        self.marks = [lines.between(line, *stretch)[:, : Z + 1] for stretch in self._stretches]
        return self

    def passes_itself(self, course: Course, index: Indices, off: float) -> None:
        wording = f"It passes {{}} {_side(off)} itself, {{}} along. Leave out a stretch there"
        self._at(course, index, wording, abs(off))

    def overlaps(self, course: Course, index: Indices, off: float) -> None:
        wording = (
            f"It overlaps an earlier edit, {{}} {_side(off)} that, {{}} along. Move them apart"
        )
        self._at(course, index, wording, abs(off))

    def overlaps_water(self, course: Course, index: Indices) -> None:
        self._at(course, index, "Its edge is over water, {} along. Move it aside")

    def low_bridge(self, course: Course, index: Indices, clear: float) -> None:
        wording = (
            f"Its bridge is {{}} {_side(clear)} the water, {{}} along. It has no room to climb"
        )
        self._at(course, index, wording, abs(clear))

    def levels(self, course: Course, heights: Floats, held: Floats) -> None:
        """A river gives up a level that it would have to run uphill to."""
        for index in course.stretches(held - heights > course.size / 50):
            under = float((held - heights)[index].max())
            self._at(course, index, "It is {} below the water that it meets, {} along", under)

    def grades(self, line: Floats, limit: float) -> None:
        stations = stations_of(line)
        runs = np.diff(stations)
        grades = np.abs(np.diff(line[:, Z])) / runs * (runs > 1e-4)
        for start, stop in flagged_runs(grades > limit + _STEEPER):
            needed = f"{grades[start:stop].max():.1%}, over the limit of {limit:.1%}"
            stretch = stations[start], stations[stop]
            self._tell(
                stretch, Note(f"To meet, it climbs at {needed}, from {{}} to {{}} along", *stretch)
            )

    def free_ends(
        self,
        line: Floats,
        sides: Sequence[int],
        gaps: Sequence[tuple[float, float]],
        size: float,
        survey: Survey,
    ) -> None:
        total = float(stations_of(line)[-1])
        for side in sides:
            if any(start - 1e-4 <= side * total <= end + 1e-4 for start, end in gaps):
                continue
            off = float(line[-side, Z] - survey.heights_along(line[-side, None, :2])[0])
            if abs(off) > _STRANDED * size:
                stretch = (total - 2 * size, total) if side else (0.0, 2 * size)
                end = ("start", "end")[side]
                self._tell(
                    stretch, Note(f"Its {end} is left {{}} {_side(off)} the ground", abs(off))
                )

    def _at(self, course: Course, index: Indices, wording: str, *lengths: float) -> None:
        stations = course.stations[index]
        note = Note(wording, *lengths, float(stations[len(stations) // 2]))
        self._tell((float(stations[0]), float(max(stations[-1], stations[0] + course.step))), note)

    def _tell(self, stretch: tuple[float, float], note: str) -> None:
        self.notes.append(note)
        self._stretches.append(stretch)


def _side(off: float) -> str:
    return "above" if off > 0 else "below"
