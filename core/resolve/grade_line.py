"""A corridor's grade line: its heights along its length.

The functions here take the heights at some `stations`, which are distances along the line on the
plan. A grade is a rise over a run. A closed line repeats its first point. A line is solved in
this order:

1. `targets` finds the heights that the line would like. If it follows the ground, that is read,
   drawn straight across any gaps (`span_gaps`) and smoothed. A river is then cut through every rise
   (`run_downhill`).
2. `centre_line` holds it to its greatest grade (`limit_grade`) and to its pinned ends (`pin_ends`),
   and leads it through its spot heights (`spot_heights.pass_through`).
3. `junctions.holds` gathers the heights that it has to take, at other roads and on bridges, and
   leads it through those (`ease_through`). If that has moved a spot height, it is led back.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, find_runs, ramp
from ..kernels.lines import cut_to_grade, smooth_heights
from .spot_heights import USUAL_GRADE


def span_gaps(stations: Floats, heights: Floats, gaps: Sequence[tuple[float, float]]) -> Floats:
    """Run straight across the (from, to) `gaps`, and across NaN. If all are NaN, they stay so."""
    known = ~np.isnan(heights)
    if not known.any() or (known.all() and not gaps):
        return heights
    on_ground = known.copy()
    for start, end in gaps:
        on_ground &= (stations <= start + 1e-4) | (stations >= end - 1e-4)
    if on_ground.any():
        known = on_ground
    return np.asarray(np.interp(stations, stations[known], heights[known]))


def run_downhill(heights: Floats, *, closed: bool) -> Floats:
    """Cut through every rise on the way from the higher end. A loop can only be level."""
    if closed:
        return np.full(len(heights), heights.min())
    step = 1 if heights[0] >= heights[-1] else -1
    return np.asarray(np.minimum.accumulate(heights[::step])[::step])


def fall_through(heights: Floats, levels: Floats) -> Floats:
    """Lead a river downstream through some `levels`, which are NaN where it is free.

    It stays above the levels that it has yet to meet, and never rises to one.
    """
    highest_ahead = np.fmax.accumulate(levels[::-1])[::-1]
    wanted = np.where(np.isnan(levels), np.fmax(heights, highest_ahead), levels)
    return np.asarray(np.minimum.accumulate(wanted))


def limit_grade(
    stations: Floats, heights: Floats, grade: float, *, closed: bool, cut_only: bool = False
) -> Floats:
    """Return the line no steeper than `grade` whose greatest departure from `heights` is least.

    That is the mean of the highest such line that is all cut and the lowest that is all fill.
    """
    if closed:  # solve three laps, and keep the middle one
        count, lap = len(stations) - 1, stations[-1]
        thrice = np.concatenate([stations[:-1] - lap, stations[:-1], stations + lap])
        laps = np.concatenate([heights[:-1], heights[:-1], heights])
        limited = limit_grade(thrice, laps, grade, closed=False, cut_only=cut_only)
        return np.append(limited[count : 2 * count], limited[count])
    all_cut = cut_to_grade(stations, heights, grade)
    return all_cut if cut_only else (all_cut - cut_to_grade(stations, -heights, grade)) / 2


def pin_ends(stations: Floats, heights: Floats, ends: Floats, grade: float | None) -> Floats:
    """Bring the ends to the two heights in `ends`, where those are not NaN.

    The correction is spread over the whole line. The pins win over a grade that they rule out:
    the line is then one even ramp, which is the least steep that it can be.
    """
    share = stations / stations[-1]
    start, end = np.nan_to_num(ends - heights[[0, -1]])
    heights = np.asarray(heights + start * (1 - share) + end * share)
    if grade is None:
        return heights
    if abs(ends[1] - ends[0]) > grade * stations[-1]:
        return np.asarray(ends[0] * (1 - share) + ends[1] * share)
    heights = limit_grade(stations, heights, grade, closed=False)
    for height, run in zip(ends, (stations, stations[-1] - stations), strict=True):
        if not np.isnan(height):
            heights = np.clip(heights, height - run * grade, height + run * grade)
    return heights


def measure_grades(stations: Floats, heights: Floats) -> Floats:
    """Return the grade of each edge, without its sign. It is zero between repeated points."""
    runs = np.diff(stations)
    return np.divide(np.abs(np.diff(heights)), runs, np.zeros(len(runs)), where=runs > 1e-4)


def measure_to_nearest(stations: Floats, flags: Flags) -> Floats:
    """Return the distance along the line from each point to the nearest flagged one."""
    last = np.maximum.accumulate(np.where(flags, stations, -np.inf))
    coming = np.minimum.accumulate(np.where(flags, stations, np.inf)[::-1])[::-1]
    return np.asarray(np.minimum(stations - last, coming - stations))


class _Departure(NamedTuple):
    """The place where a free stretch leaves a held one."""

    height: float
    #: The rise for each metre into the free stretch.
    slope: float
    #: The distance from here to each point of the free stretch.
    runs: Floats


def ease_through(
    stations: Floats,
    heights: Floats,
    held: Floats,
    *,
    grade: float | None,
    curve: float,
    closed: bool,
) -> Floats:
    """Lead a line through the `held` heights, within its grade and with no kink.

    `held` is NaN where the line is free. From a held stretch the line first runs straight on, as a
    *landing*, and then makes for its own `heights`. The bends are averaged into vertical curves of
    length `curve`, the first of which takes up the landing.
    """
    free = np.isnan(held)
    if free.all():
        return heights
    if closed:  # open the loop at a held point, and repeat the points on either side of that
        count, first = len(stations) - 1, int(free.argmin())
        lap, index = np.divmod(np.arange(first - 1, first + count + 2), count)
        opened = stations[index] + lap * stations[-1], heights[index], held[index]
        line = np.empty(count)
        line[index[1:-1]] = ease_through(*opened, grade=grade, curve=curve, closed=False)[1:-1]
        return np.append(line, line[0])
    line = np.where(free, heights, held)
    for start, stop in find_runs(free):
        part, departures = slice(max(start - 1, 0), stop + 1), []
        for at, behind in (start - 1, start - 2), (stop, stop + 1):
            if not 0 <= at < len(free):
                continue
            if 0 <= behind < len(free) and not free[behind]:
                one, two, known = behind, at, held
            else:  # a single held point, such as a pinned end, keeps the line's own slope
                one, two, known = at, 2 * at - behind, heights
            slope = (known[two] - known[one]) / abs(stations[two] - stations[one])
            departures.append(_Departure(held[at], slope, np.abs(stations[part] - stations[at])))
        eased = _ease_stretch(stations[part], heights[part], departures, grade, curve)
        line[part] = np.where(free[part], eased, held[part])
    return line


def _ease_stretch(
    stations: Floats, heights: Floats, ends: list[_Departure], grade: float | None, curve: float
) -> Floats:
    """Solve one free stretch, which is held at one end or at both."""
    run = float(stations[-1] - stations[0])
    landing = min(curve / 2, run / (2 * len(ends)))
    if grade is not None:
        ends = [end._replace(slope=min(max(end.slope, -grade), grade)) for end in ends]
        if len(ends) == 2:
            landing, grade = _fit_landings(ends[0], ends[1], run, landing, grade)

    # Shift the line to meet the far end of each landing, and let that shift fade out.
    line, room = heights.copy(), run - len(ends) * landing
    levels = [end.height + end.slope * landing for end in ends]
    for end, level in zip(ends, levels, strict=True):
        way = -1 if end.runs[0] else 1
        shift = level - np.interp(landing, end.runs[::way], heights[::way])
        fade = min(max(2 * curve, 2 * abs(shift) / (grade or USUAL_GRADE)), room)
        line += shift * (1 - ramp((end.runs - landing) / fade))
    if grade is not None:
        line = limit_grade(stations, line, grade, closed=False)
        for end, level in zip(ends, levels, strict=True):
            swing = np.maximum(end.runs - landing, 0) * grade
            line = line.clip(level - swing, level + swing)
    for end in ends:
        line = np.where(end.runs <= landing, end.height + end.slope * end.runs, line)

    # Round the bends, but only near the changes, so that the rest of the line keeps its bits.
    changed = np.abs(line - heights) > 1e-6
    line = np.where(changed, line, heights)
    for start, stop in find_runs(measure_to_nearest(stations, changed) <= 2 * landing):
        if stop - start > 2:
            part = slice(start, stop)
            line[part] = smooth_heights(stations[part], line[part], 2 * landing, closed=False)
    return line


def _fit_landings(
    start: _Departure, end: _Departure, run: float, landing: float, grade: float
) -> tuple[float, float]:
    """Return a length of landing and a grade with which the two ends can be joined.

    The landings are shortened to keep the grade. If that is not enough, the grade gives way.
    """
    rise, lean = end.height - start.height, start.slope - end.slope
    longest = min((grade * run - way * rise) / max(2 * grade - way * lean, 1e-9) for way in (1, -1))
    landing = min(landing, longest) if longest >= 0 else min(landing / 2, -longest)
    return landing, max(grade, abs(rise - lean * landing) / (run - 2 * landing))
