"""A corridor's heights along its length: within a grade, downhill, or pinned."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..kernels.lines import cut_to_grade


def bridged(stations: Floats, heights: Floats, gaps: Sequence[tuple[float, float]]) -> Floats:
    """Run straight across gaps and missing heights. With no heights at all they stay NaN."""
    known = ~np.isnan(heights)
    if not known.any() or (known.all() and not gaps):
        return heights
    on_ground = known.copy()
    for start, end in gaps:
        on_ground &= (stations <= start + 1e-4) | (stations >= end - 1e-4)
    if on_ground.any():
        known = on_ground
    return np.asarray(np.interp(stations, stations[known], heights[known]))


def downhill(heights: Floats, *, closed: bool) -> Floats:
    """Cut through every rise on the way from the higher end. A loop can only be level."""
    if closed:
        return np.full(len(heights), heights.min())
    step = 1 if heights[0] >= heights[-1] else -1
    return np.asarray(np.minimum.accumulate(heights[::step])[::step])


def within_grade(
    stations: Floats, heights: Floats, grade: float, *, closed: bool, cut_only: bool = False
) -> Floats:
    """The line no steeper than `grade` whose greatest departure from `heights` is least.

    That is the mean of the highest such line that is all cut and the lowest that is all fill.
    """
    if closed:
        count, lap = len(stations) - 1, stations[-1]
        thrice = np.concatenate([stations[:-1] - lap, stations[:-1], stations + lap])
        laps = np.concatenate([heights[:-1], heights[:-1], heights])
        limited = within_grade(thrice, laps, grade, closed=False, cut_only=cut_only)
        return np.append(limited[count : 2 * count], limited[count])

    all_cut = cut_to_grade(stations, heights, grade)
    return all_cut if cut_only else (all_cut - cut_to_grade(stations, -heights, grade)) / 2


def pinned(stations: Floats, heights: Floats, ends: Floats, grade: float | None) -> Floats:
    """Bring the ends to the two heights in `ends`, where they are not NaN.

    The correction is spread over the whole line. The pins win over a grade that they rule out:
    the line is then one even ramp, which is the least steep that it can be.
    """
    part = stations / stations[-1]
    start, end = np.nan_to_num(ends - heights[[0, -1]])
    heights = np.asarray(heights + start * (1 - part) + end * part)
    if grade is None:
        return heights
    if abs(ends[1] - ends[0]) > grade * stations[-1]:
        return np.asarray(ends[0] * (1 - part) + ends[1] * part)
    heights = within_grade(stations, heights, grade, closed=False)
    for height, run in zip(ends, (stations, stations[-1] - stations), strict=True):
        if not np.isnan(height):
            heights = np.clip(heights, height - run * grade, height + run * grade)
    return heights


def steepest(stations: Floats, heights: Floats) -> float:
    """The greatest rise over run, leaving out steps between repeated points."""
    run = np.diff(stations)
    return float((np.abs(np.diff(heights)) / run)[run > 1e-4].max(initial=0))
