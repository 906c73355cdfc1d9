"""Carry a corridor over water: raise its deck, and leave a gap between the abutments.

The course's points move as the user drags, so a step counts in part wherever it is partly needed.
Otherwise a deck or an abutment would jump whenever the water reached one more point.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Indices
from ...edits.shapes import Corridor
from ...geometry.region import Rect
from ...kernels.edges import Z
from ..survey import Survey
from .course import Course
from .holds import Holds
from .neighbours import Contact, Neighbour
from .notes import Note, name_side, note_at

#: An abutment stands back from the water by at most this many half-widths.
_FURTHEST_BACK = 6
#: In degrees: the slope of an abutment whose corridor has no angles.
_ABUTMENT_ANGLE = 35.0


@dataclass(frozen=True, eq=False)
class _Crossing:
    water: Neighbour
    #: The points of the course that are over the water.
    index: Indices
    #: The shares of the first and last steps that are over the water.
    wet: Floats
    #: The water's highest and lowest levels under the deck.
    highest: float
    lowest: float

    @classmethod
    def at(cls, contact: Contact, course: Course) -> "_Crossing":
        water, index = contact.neighbour, contact.index
        spare = course.step / 2 - contact.distances.min(axis=0)
        outer, inner = spare[[0, -1]], spare.take([1, -2], mode="wrap")
        wet = np.divide(inner, inner - outer, np.ones(2), where=(outer < 0) & (inner >= 0))
        levels = _trim_ends(water.levels_at(course.tracks[:, index], 3 * course.half_width), wet)
        return cls(water, index, wet, float(levels.max()), float(levels.min()))


def build_bridges(
    edit: Corridor, course: Course, contacts: Sequence[Contact], holds: Holds, survey: Survey
) -> tuple[list[tuple[float, float]], list[Note]]:
    """Hold a deck over each of some contacts with water. Return the bridges' gaps, and notes."""
    clearance, crossings = edit.clearance or 0.0, []
    for contact in contacts:
        crossing, index = _Crossing.at(contact, course), contact.index
        heights = holds.solve()[index, Z]
        if not course.built[index].any() and heights.max() < crossing.highest - clearance:
            continue  # the corridor is in a tunnel under the water
        deck = max(crossing.highest + clearance, _find_highest_bank(crossing, course, survey))
        deck = min(deck, holds.find_ceiling(index))
        if heights.min() < deck:
            ends = np.maximum(heights[[0, -1]], deck)
            holds.fix(index, np.interp(np.arange(len(index)), [0, len(index) - 1], ends))
        around = Rect.around(course.points[index]).grow(_FURTHEST_BACK * course.half_width)
        crossing.water.record(around, 3 * course.half_width, survey)
        crossings.append(crossing)

    gaps, notes, lap = [], [], float(course.stations[-1])
    heights = holds.solve()[:, Z]
    for crossing in crossings:
        start, end = _place_abutments(edit, crossing, heights, course, survey)
        for shift in (0.0, lap, -lap) if course.closed else (0.0,):  # it may pass a loop's start
            if start + shift < lap and end + shift > 0:
                gaps.append((max(start + shift, 0.0), min(end + shift, lap)))
        if (clear := float(heights[crossing.index].min()) - crossing.highest) < 0.99 * clearance:
            side = name_side(clear)
            wording = f"Its bridge is {{}} {side} the water, {{}} along. It has no room to climb"
            notes.append(note_at(course, crossing.index, wording, abs(clear)))
    return gaps, notes


def _find_highest_bank(crossing: _Crossing, course: Course, survey: Survey) -> float:
    """Return the highest ground under a deck. Aslant a steep valley, that is beside the water."""
    # The deck runs on for about a step past the water.
    index = course.wrap(np.r_[crossing.index[0] - 1, crossing.index, crossing.index[-1] + 1])
    return float(_trim_ends(_read_highest(index, course, survey), crossing.wet).max())


def _place_abutments(
    edit: Corridor, crossing: _Crossing, heights: Floats, course: Course, survey: Survey
) -> tuple[float, float]:
    """Return the two stations from which the corridor's banks would end at the water's edge."""
    slope = math.tan(math.radians(edit.fill_angle or edit.cut_angle or _ABUTMENT_ANGLE))
    # Rounding makes a bank longer, and a wall makes it shorter.
    extra_run = edit.rounding - edit.wall_height * (edit.wall_side != "cut") / slope
    index, lengths = _walk_from_middle(crossing, course)
    deck, step, unit = heights[index], course.step, course.half_width
    room = crossing.water.measure(course.tracks[:, index], (_FURTHEST_BACK + 2) * unit).min(axis=0)
    ground = _read_highest(index.ravel(), course, survey).reshape(index.shape)
    # The deck goes on from a point if a bank from there would spill into the water, unless the
    # deck would be buried at the next point.
    spill = deck - crossing.lowest - (room - extra_run) * slope
    need = np.minimum(spill[:, :-1], (deck - ground)[:, 1:]) / step
    over_water = (step / 2 - np.minimum(room[:, :-1], room[:, 1:])) / step + 0.5
    shares = (np.array([np.maximum(need, over_water), over_water]) + 0.5).clip(0, 1)
    shares[:, np.isin(index[:, 1:], crossing.index[1:-1])] = 1
    needed, to_shore = (np.minimum.accumulate(shares, axis=2) * lengths).sum(axis=2)
    back, ahead = np.minimum(needed, to_shore + _FURTHEST_BACK * unit).tolist()
    middle = course.stations[crossing.index[len(crossing.index) // 2]]
    return middle - back, middle + ahead


def _walk_from_middle(crossing: _Crossing, course: Course) -> tuple[Indices, Floats]:
    """Return the points back and ahead of a crossing's middle, as far as an abutment can stand.

    They are (2, n), and come with the (2, n - 1) lengths of the steps between them.
    """
    half, steps = len(crossing.index) // 2, np.arange(len(course.stations))
    index = course.wrap(crossing.index[half] + steps * np.array([[-1], [1]]))
    lengths = np.hypot(*np.diff(course.points[index, :2], axis=1).T).T
    ashore = (lengths * (steps[1:] > half)).cumsum(axis=1) - lengths
    in_range = (ashore < (_FURTHEST_BACK + 1) * course.half_width) & (lengths > 0)
    count = steps[1:][in_range.any(axis=0)][-1]
    return index[:, : count + 1], lengths[:, :count]


def _trim_ends(values: Floats, shares: Floats) -> Floats:
    """Return (..., n) values along a bridge, with its end steps cut down to two `shares`."""
    values, inner = values.copy(), values.take([1, -2], axis=-1, mode="wrap")
    with np.errstate(invalid="ignore"):  # where there is no ground
        trimmed = inner + shares * (values[..., [0, -1]] - inner)
    values[..., [0, -1]] = np.where(np.isnan(trimmed), values[..., [0, -1]], trimmed)
    return values


def _read_highest(index: Indices, course: Course, survey: Survey) -> Floats:
    """Return the terrain's greatest height across the corridor, or -inf where it has none."""
    if not survey.has_ground:
        return np.full(len(index), -np.inf)
    heights = survey.heights_along(course.tracks[:, index].reshape(-1, 2))
    return np.asarray(np.nan_to_num(heights, nan=-np.inf).reshape(3, -1).max(axis=0))
