"""Hold a corridor's centre line to its grade, its pins and its spot heights, and bank its bends.

A line has all the columns of `kernels.edges`. A closed one repeats its first point.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..arrays import Flags, Floats
from ..edits.combinations import in_effect
from ..edits.shapes import Corridor, find_pinned_ends, follows_ground
from ..geometry.lines import divide_with_stations, flag_bends, measure_stations
from ..kernels.edges import CROSS_FALL, Z
from ..kernels.lines import smooth_heights
from . import grade_line
from .junctions.notes import Note, name_side
from .spot_heights import GradeLimits, flag_spots, pass_through, round_corners
from .structures import find_spot_stations
from .superelevation import bank_bends
from .survey import Survey

#: Curves are drawn in steps of this many widths, and in at least so many over a whole line.
_STEP_WIDTHS, _FEWEST_STEPS = 2 / 3, 32
#: A note is made of a slope that passes its limit by this, or of a height missed by so many widths.
_SLOPE_TOLERANCE, _MISS_WIDTHS = 2e-3, 0.01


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
    places = np.interp(find_spot_stations(edit), stations, np.arange(len(stations)))
    spots, held = np.full(len(stations), np.nan), np.zeros(len(stations), bool)
    spots[np.rint(places).astype(np.intp)] = wanted
    pinned = [] if edit.target == "relative" else find_pinned_ends(edit)
    held[pinned] = np.isnan(spots[pinned])
    limits = GradeLimits.of(edit, line[:, Z])
    if not follows_ground(edit):
        divided[:, Z] += round_corners(stations, line[:, Z], is_own, spots, limits, edit.closed)
    divided[:, Z] = pass_through(stations, divided[:, Z], spots, held, limits, closed=edit.closed)
    return np.asarray(divided[is_own | flag_bends(divided)])


def note_spots(edit: Corridor, line: Floats) -> Iterator[Note]:
    """Tell where a finished line has given up its grade for its spot heights, or one of those."""
    if edit.spot_heights is None or edit.target == "relative":
        return
    stations, heights = measure_stations(line), line[:, Z]
    spots, limits = np.flatnonzero(flag_spots(edit, line)), GradeLimits.of(edit, heights)
    for at in spots.tolist():
        given = np.asarray(edit.spot_heights)[(edit.points[:, :Z] == line[at, :Z]).all(axis=1)]
        miss = min((heights[at] - given[~np.isnan(given)]).tolist(), key=abs)
        if abs(miss) > _MISS_WIDTHS * limits.width:
            wording = f"To meet, it passes {{}} {name_side(miss)} its spot height, {{}} along"
            stretch = stations[at] - limits.width, stations[at] + limits.width
            yield Note(stretch, wording, abs(miss), stations[at])
    # A free end gives way to a spot, so the stretch up to it is never too steep on that account.
    ends = np.arange(len(line))[[0, -1] if edit.closed else find_pinned_ends(edit)]
    for start, stop in pairwise(np.union1d(spots, ends).tolist()):
        part, stretch = slice(start, stop + 1), (stations[start], stations[stop])
        slopes = np.diff(heights[part]) / np.diff(stations[part]).clip(1e-4)
        excess = np.abs(slopes - slopes.clip(limits.low, limits.high))
        if excess.max() > _SLOPE_TOLERANCE:
            needed, limit = abs(slopes[excess.argmax()]), edit.max_grade or np.inf
            wording = f"it climbs at {needed:.1%}, over the limit of {limit:.1%}"
            wording = wording if needed > limit else "it runs uphill"
            yield Note(
                stretch, f"For its spot heights {wording}, from {{}} to {{}} along", *stretch
            )


def _divide(edit: Corridor, line: Floats) -> tuple[Floats, Floats, Flags]:
    """Return the line in steps that can show a curve, their stations, and which were there."""
    own = measure_stations(line)
    # With a power of two, the steps hold still while a point is dragged.
    longest = 2.0 ** math.ceil(math.log2(own[-1] / _FEWEST_STEPS))
    divided, stations = divide_with_stations(line, min(_STEP_WIDTHS * edit.breadth or 1, longest))
    return divided, stations, np.isin(stations, own)
