"""Hold a corridor's centre line to its grade, its pins and its spot heights, and bank its bends.

A line has all the columns of `kernels.edges`. A closed one repeats its first point.
"""

import math

import numpy as np

from ..arrays import Flags, Floats
from ..edits.combinations import in_effect
from ..edits.shapes import Corridor, find_pinned_ends, follows_ground
from ..geometry.lines import divide_with_stations, flag_bends, measure_stations
from ..kernels.edges import CROSS_FALL, Z
from ..kernels.lines import smooth_heights
from . import grade_line
from .spot_heights import Limits, pass_through, round_corners
from .superelevation import bank_bends
from .survey import Survey

#: Curves are drawn in steps of this many widths, and in at least so many over a whole line.
_STEP_WIDTHS, _FEWEST_STEPS = 2 / 3, 32


def constrain_grade_line(edit: Corridor, line: Floats, survey: Survey) -> list[str]:
    """Hold a centre line to its grade and its pins, in place. Return notes on what was not met."""
    stations, heights, grade = measure_stations(line), line[:, Z], edit.max_grade
    is_river, notes = edit.target == "downhill", []
    if grade is not None:
        heights = grade_line.limit_grade(
            stations, heights, grade, closed=edit.closed, cut_only=is_river
        )
    if pinned := find_pinned_ends(edit):
        ends = np.full(2, np.nan)
        ends[pinned] = [survey.heights_along(line[end, None])[0] for end in pinned]
        if np.isnan(ends[pinned]).any():
            notes.append("A pinned end has no ground under it")
        heights = grade_line.pin_ends(stations, heights, ends, grade)
        if is_river:  # spreading the correction may have tipped level reaches uphill
            mouth = heights[[0, -1]].min()
            heights = np.maximum(grade_line.run_downhill(heights, closed=False), mouth)
    if grade is not None:
        if follows_ground(edit):
            # The limit leaves sharp crests and sags. Averaging moves no end and steepens nothing.
            heights = smooth_heights(stations, heights, edit.smoothing / 2, closed=edit.closed)
        if (needed := grade_line.measure_grades(stations, heights).max()) > grade + 1e-6:
            limit = f"over the limit of {grade:.1%}"
            notes.append(f"The pinned ends need a grade of {needed:.1%}, {limit}")
    line[:, Z] = heights
    return notes


def bank_line(edit: Corridor, line: Floats) -> Floats:
    """Return the line with its bends banked for the design speed, on top of its own tilt."""
    if not (edit.design_speed and in_effect("design_speed", edit.options)):
        return line
    divided, stations, is_own = _divide(edit, line)
    divided[:, CROSS_FALL] += bank_bends(edit, stations)
    return np.asarray(divided[is_own | flag_bends(divided)])


def hold_to_spots(edit: Corridor, line: Floats, survey: Survey) -> Floats:
    """Return the line led through its spot heights. A pinned end without one stays as it is."""
    if edit.spot_heights is None:
        return line
    divided, stations, is_own = _divide(edit, line)
    given = np.flatnonzero(~np.isnan(edit.spot_heights))
    wanted = np.asarray(edit.spot_heights)[given]
    if edit.target == "relative":  # its heights count from the ground
        wanted = wanted - survey.heights_along(edit.points[given])
    places = np.interp(measure_stations(edit.points)[given], stations, np.arange(len(stations)))
    spots, held = np.full(len(stations), np.nan), np.zeros(len(stations), bool)
    spots[np.rint(places).astype(np.intp)] = wanted
    pinned = [] if edit.target == "relative" else find_pinned_ends(edit)
    held[pinned] = np.isnan(spots[pinned])
    limits = Limits.of(edit, line[:, Z])
    if not follows_ground(edit):
        divided[:, Z] += round_corners(stations, line[:, Z], is_own, spots, limits, edit.closed)
    divided[:, Z] = pass_through(stations, divided[:, Z], spots, held, limits, closed=edit.closed)
    return np.asarray(divided[is_own | flag_bends(divided)])


def _divide(edit: Corridor, line: Floats) -> tuple[Floats, Floats, Flags]:
    """Return the line in steps that can show a curve, their stations, and which were there."""
    own = measure_stations(line)
    # With a power of two, the steps hold still while a point is dragged.
    longest = 2.0 ** math.ceil(math.log2(own[-1] / _FEWEST_STEPS))
    divided, stations = divide_with_stations(line, min(_STEP_WIDTHS * edit.breadth or 1, longest))
    return divided, stations, np.isin(stations, own)
