"""Lead a grade line through heights that are held, within its grade and with no kink.

From a held stretch the line first runs straight on, as a *landing*. It then makes for its own
heights, and the bends are averaged into vertical curves, the first of which takes up the landing.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats, flagged_runs
from ...kernels.lines import smooth_heights
from ...kernels.scalars import ease
from .. import grade_line

#: With no limit, a line makes up a difference in height at about half of this grade.
_USUAL_GRADE = 0.15


class _Hold(NamedTuple):
    """Where a free stretch starts from a held one."""

    height: float
    #: The rise for each metre into the free stretch.
    slope: float
    #: The distance from here to each point of the free stretch.
    runs: Floats


def eased(
    stations: Floats,
    heights: Floats,
    held: Floats,
    *,
    grade: float | None,
    curve: float,
    closed: bool,
) -> Floats:
    """`held` is NaN where the line is free. `curve` is the length of a vertical curve."""
    free = np.isnan(held)
    if free.all():
        return heights
    if closed:  # open the loop at a held point, and repeat the points on either side of that
        count, first = len(stations) - 1, int(free.argmin())
        lap, index = np.divmod(np.arange(first - 1, first + count + 2), count)
        opened = stations[index] + lap * stations[-1], heights[index], held[index]
        line = np.empty(count)
        line[index[1:-1]] = eased(*opened, grade=grade, curve=curve, closed=False)[1:-1]
        return np.append(line, line[0])
    line = np.where(free, heights, held)
    for start, stop in flagged_runs(free):
        part = slice(max(start - 1, 0), stop + 1)
        holds = []
        for at, behind in (start - 1, start - 2), (stop, stop + 1):
            if 0 <= at < len(free):
                # A single held point, such as a pinned end, keeps the line's own slope.
                one, two, known = (at, 2 * at - behind, heights)
                if 0 <= behind < len(free) and not free[behind]:
                    one, two, known = behind, at, held
                slope = (known[two] - known[one]) / abs(stations[two] - stations[one])
                holds.append(_Hold(held[at], slope, np.abs(stations[part] - stations[at])))
        between = _between(stations[part], heights[part], holds, grade, curve)
        line[part] = np.where(free[part], between, held[part])
    return line


def _between(
    stations: Floats, heights: Floats, holds: list[_Hold], grade: float | None, curve: float
) -> Floats:
    """One free stretch, from the held point at either end or at both."""
    run = float(stations[-1] - stations[0])
    landing = min(curve / 2, run / (2 * len(holds)))
    if grade is not None:
        holds = [hold._replace(slope=min(max(hold.slope, -grade), grade)) for hold in holds]
        if len(holds) == 2:
            landing, grade = _within_reach(holds, run, landing, grade)
    line, room = heights.copy(), run - len(holds) * landing
    levels = [hold.height + hold.slope * landing for hold in holds]
    for hold, level in zip(holds, levels, strict=True):
        way = -1 if hold.runs[0] else 1
        off = level - np.interp(landing, hold.runs[::way], heights[::way])
        spread = min(max(2 * curve, 2 * abs(off) / (grade or _USUAL_GRADE)), room)
        line += off * (1 - ease(((hold.runs - landing) / spread).clip(0, 1)))
    if grade is not None:
        line = grade_line.within_grade(stations, line, grade, closed=False)
        for hold, level in zip(holds, levels, strict=True):
            swing = np.maximum(hold.runs - landing, 0) * grade
            line = line.clip(level - swing, level + swing)
    for hold in holds:
        line = np.where(hold.runs <= landing, hold.height + hold.slope * hold.runs, line)

    changed = np.abs(line - heights) > 1e-6
    line = np.where(changed, line, heights)
    near = distances_along(stations, changed) <= 2 * landing
    for start, stop in flagged_runs(near):
        if stop - start > 2:
            part = slice(start, stop)
            line[part] = smooth_heights(stations[part], line[part], 2 * landing, closed=False)
    return line


def distances_along(stations: Floats, marked: Flags) -> Floats:
    """From each point to the nearest marked one."""
    last = np.maximum.accumulate(np.where(marked, stations, -np.inf))
    coming = np.minimum.accumulate(np.where(marked, stations, np.inf)[::-1])[::-1]
    return np.asarray(np.minimum(stations - last, coming - stations))


def _within_reach(
    holds: list[_Hold], run: float, landing: float, grade: float
) -> tuple[float, float]:
    """Shorten the landings to keep the grade. If that is not enough, the grade gives way."""
    start, end = holds
    rise, lean = end.height - start.height, start.slope - end.slope
    longest = min((grade * run - way * rise) / max(2 * grade - way * lean, 1e-9) for way in (1, -1))
    landing = min(landing, longest) if longest >= 0 else min(landing / 2, -longest)
    return landing, max(grade, abs(rise - lean * landing) / (run - 2 * landing))
