"""Tell the user where along a corridor something could not be met, and by how much."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...arrays import Floats, Indices, find_runs
from ...geometry.lines import measure_stations
from ...kernels.edges import Z
from ..grade_line import measure_grades
from ..survey import Survey
from .course import Course

#: A free end may lie this many half-widths off the ground.
_MOST_OFF_GROUND = 0.6
#: A grade may pass its limit by this much, since a neighbour that is itself at the limit rounds.
_GRADE_TOLERANCE = 2e-3


class Note(str):
    """A sentence on a `stretch` of a centre line, which is given as (from, to) stations.

    Its `wording` has a {} for each of its `lengths`. It reads in metres; see `word_note`.
    """

    stretch: tuple[float, float]
    wording: str
    lengths: tuple[float, ...]

    def __new__(cls, stretch: tuple[float, float], wording: str, *lengths: float) -> "Note":
        note = super().__new__(cls, wording.format(*(f"{_round(each):,g} m" for each in lengths)))
        note.stretch, note.wording, note.lengths = stretch, wording, lengths
        return note

    def __reduce__(self) -> tuple[Any, ...]:
        return Note, (self.stretch, self.wording, *self.lengths)


def word_note(note: str, measure: Callable[[float], str]) -> str:
    """Return any note, with each of its lengths as `measure` writes it."""
    if not isinstance(note, Note):
        return note
    return note.wording.format(*(measure(_round(each)) for each in note.lengths))


def _round(length: float) -> float:
    return round(length) if length >= 10 else float(f"{length:.2g}")


def name_side(rise: float) -> str:
    return "above" if rise > 0 else "below"


def note_at(course: Course, index: Indices, wording: str, *lengths: float) -> Note:
    """Make a note on some points of a course. The last {} of its wording is for their station."""
    stations = course.stations[index]
    stretch = float(stations[0]), float(max(stations[-1], stations[0] + course.step))
    return Note(stretch, wording, *lengths, float(stations[len(stations) // 2]))


def note_missed_levels(course: Course, shortfalls: Floats) -> Iterator[Note]:
    """Tell where a river gave up a level that it would have had to run uphill to."""
    for index in course.split_stretches(shortfalls > course.half_width / 50):
        wording = "It is {} below the water that it meets, {} along"
        yield note_at(course, index, wording, float(shortfalls[index].max()))


def note_steep_stretches(line: Floats, limit: float) -> Iterator[Note]:
    stations = measure_stations(line)
    grades = measure_grades(stations, line[:, Z])
    for start, stop in find_runs(grades > limit + _GRADE_TOLERANCE):
        needed = f"{grades[start:stop].max():.1%}, over the limit of {limit:.1%}"
        stretch = stations[start], stations[stop]
        yield Note(stretch, f"To meet, it climbs at {needed}, from {{}} to {{}} along", *stretch)


def note_free_end(
    line: Floats, side: int, gaps: Sequence[tuple[float, float]], half_width: float, survey: Survey
) -> Iterator[Note]:
    """Tell if an end that joins nothing is left off the ground. `side` is 0 for the start."""
    total = float(measure_stations(line)[-1])
    if any(start - 1e-4 <= side * total <= end + 1e-4 for start, end in gaps):
        return
    rise = float(line[-side, Z] - survey.heights_along(line[-side, None, :2])[0])
    if abs(rise) > _MOST_OFF_GROUND * half_width:
        stretch = (total - 2 * half_width, total) if side else (0.0, 2 * half_width)
        name = "end" if side else "start"
        yield Note(stretch, f"Its {name} is left {{}} {name_side(rise)} the ground", abs(rise))
