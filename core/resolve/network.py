"""List the junctions of a finished stack.

A result knows only where it was held to earlier edits, and is kept while later ones come and go. So
this is asked of the whole stack.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Floats
from ..field.samples import Cloud
from ..geometry.lines import (
    cut_between,
    divide_line,
    interpolate_line,
    measure_stations,
    project_onto,
)
from ..geometry.region import Rect
from .edit import ResolvedEdit
from .structures import unite

#: The columns of a corridor's table, after x and y.
_Z, _HALF_WIDTH, _STATION = 2, 3, 4
#: A fork's junction is no longer than it would be at an angle with this sine.
_LEAST_SINE = 0.25
#: In half-widths with the margin: how far along the other road is looked, to see where it leaves.
_ARM = 2
#: The number of steps in a half-width, at which a join is searched.
_STEPS = 4


class Meeting(NamedTuple):
    """A junction, by the stations of one of its corridors."""

    station: float
    #: The stretch that the other's paving touches.
    start: float
    end: float
    #: The other edit's place in the stack. It is the corridor's own, where that meets itself.
    other: int
    #: Whether the other leaves on the left, and on the right. An area does neither, nor does a
    #: corridor that goes on from this one's end.
    sides: tuple[bool, bool]


def find_junctions(resolved: Sequence[ResolvedEdit]) -> list[list[Meeting]]:
    """Return each edit's junctions with earlier and later ones, in order. An area lists none."""
    found: list[list[Meeting]] = [[] for _ in resolved]
    extents = np.reshape([each.extent for each in resolved], (-1, 4))
    for later, result in enumerate(resolved):
        for start, end in unite(result.joins):
            table, reach = _tabulate(result), _measure_reach(result)
            part = cut_between(table, start, end)
            for earlier in (
                Rect.around(part).grow(reach).find_meeting(extents[: later + 1]).tolist()
            ):
                other = resolved[earlier]
                if (other.edit.surface == "water") != (result.edit.surface == "water"):
                    continue
                if other.sections is None:
                    found[later] += _meet_area(part, reach, other, earlier)
                    continue
                # A corridor's own other pass lies well before this one.
                stop = start - 2 * _ARM * reach if earlier == later else np.inf
                if stop > 0 and (pair := _find_crossing(part, reach, other, stop)):
                    found[later].append(_describe((result, other), pair, earlier))
                    found[earlier].append(_describe((other, result), pair[::-1], later))
    return [sorted(each) for each in found]


def _tabulate(result: ResolvedEdit) -> Floats:
    assert result.sections is not None
    (line,) = result.lines
    return np.column_stack([line, result.sections[:, 0], measure_stations(line)])


def _measure_reach(result: ResolvedEdit) -> float:
    return result.half_width + result.edit.margin or result.edit.breadth


def _meet_area(part: Floats, reach: float, area: ResolvedEdit, place: int) -> list[Meeting]:
    if not (area.edit.protect and area.grading):
        return []
    points = divide_line(part, reach / _STEPS)
    if not len(on := points[area.grading.footprint.covers(Cloud.of(points)), _STATION]):
        return []
    start, end = float(on[0]), float(on[-1])
    return [Meeting((start + end) / 2, start, end, place, (False, False))]


def _find_crossing(
    part: Floats, reach: float, other: ResolvedEdit, stop: float
) -> tuple[Floats, Floats] | None:
    """Return the nearest rows of part of a table, and of another corridor's, if they touch."""
    if not other.edit.protect or len(part) < 2:
        return None
    tables = part, cut_between(_tabulate(other), 0.0, stop)
    link = shapely.shortest_line(*(shapely.linestrings(each[:, :2]) for each in tables))
    ours, theirs = map(project_onto, tables, shapely.get_coordinates(link))
    touches = link.length <= reach + _measure_reach(other)
    return (ours, theirs) if touches and abs(ours[_Z] - theirs[_Z]) < reach / 2 else None


def _describe(
    results: tuple[ResolvedEdit, ResolvedEdit], rows: tuple[Floats, Floats], other: int
) -> Meeting:
    """Describe a junction by the first of two corridors, given the row of each at that place."""
    arm = _ARM * max(map(_measure_reach, results))
    ours, theirs = (_find_arms(*each, arm) for each in zip(results, rows, strict=True))
    heading = ours[1] - ours[0] or 1.0
    has_arm = np.abs(theirs) > arm * 0.75
    turns = theirs[has_arm] * np.conj(heading)
    sines = turns.imag / np.abs(turns)
    if min(np.abs(ours)) < arm / 4 and min(np.abs(theirs)) < arm / 4:  # they meet end to end
        sines = sines[:0]
    sine = max(float(np.abs(sines).min(initial=1.0)), _LEAST_SINE)
    half = float(rows[1][_HALF_WIDTH] + rows[0][_HALF_WIDTH] * np.sqrt(1 - sine**2)) / sine
    station, length = float(rows[0][_STATION]), float(measure_stations(results[0].lines[0])[-1])
    sides = bool((sines > 0).any()), bool((sines < 0).any())
    return Meeting(station, max(station - half, 0.0), min(station + half, length), other, sides)


def _find_arms(result: ResolvedEdit, row: Floats, arm: float) -> Floats:
    """Return the complex steps from a row to the places an `arm` back along its line, and ahead."""
    (line,), stations = result.lines, row[_STATION] + np.array([-arm, arm])
    if result.edit.closed:
        stations %= measure_stations(line)[-1]
    return np.asarray((interpolate_line(line[:, :2], stations) - row[:2]) @ (1, 1j))
