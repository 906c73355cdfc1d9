"""Carry a corridor over water: raise its deck, and leave a gap between the abutments.

`passes` places the ends of its bridges and tunnels in the same way, with a road as the water.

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
class Crossing:
    """A contact at which a corridor passes over or under its neighbour."""

    neighbour: Neighbour
    #: The points of the course that are over the water.
    index: Indices
    #: The shares of the first and last steps that are over the water.
    wet: Floats
    #: The water's highest and lowest levels under the deck.
    highest: float
    lowest: float
    #: It is 1 for a corridor that passes over, and -1 for one that passes under.
    way: int

    @classmethod
    def at(cls, contact: Contact, course: Course, way: int = 1) -> "Crossing":
        water, index = contact.neighbour, contact.index
        spare = course.step / 2 - contact.distances.min(axis=0)
        outer, inner = spare[[0, -1]], spare.take([1, -2], mode="wrap")
        wet = np.divide(inner, inner - outer, np.ones(2), where=(outer < 0) & (inner >= 0))
        read = water.levels_at if way > 0 else water.heights_at
        levels = _trim_ends(read(course.tracks[:, index], 3 * course.half_width), wet)
        return cls(water, index, wet, float(levels.max()), float(levels.min()), way)

    def record(self, course: Course, survey: Survey) -> None:
        """Count as read all of the neighbour that the structure depends on."""
        around = Rect.around(course.points[self.index]).grow(_FURTHEST_BACK * course.half_width)
        self.neighbour.record(around, 3 * course.half_width, survey)


def build_bridges(
    edit: Corridor, course: Course, contacts: Sequence[Contact], holds: Holds, survey: Survey
) -> tuple[list[tuple[float, float]], list[Note]]:
    """Hold a deck over each of some contacts with water. Return the bridges' gaps, and notes."""
    clearance, crossings = edit.clearance or 0.0, []
    for contact in contacts:
        crossing, index = Crossing.at(contact, course), contact.index
        heights = holds.solve()[index, Z]
        if not course.built[index].any() and heights.max() < crossing.highest - clearance:
            continue  # the corridor is in a tunnel under the water
        deck = max(crossing.highest + clearance, _find_highest_bank(crossing, course, survey))
        deck = min(deck, holds.find_limit(index, 1))
        if heights.min() < deck:
            ends = np.maximum(heights[[0, -1]], deck)
            holds.fix(index, np.linspace(ends[0], ends[1], len(index)))
        crossing.record(course, survey)
        crossings.append(crossing)

    gaps, notes, lap = [], [], float(course.stations[-1])
    heights = holds.solve()[:, Z]
    for crossing in crossings:
        start, end = place_ends(edit, crossing, heights, course, survey)
        for shift in (0.0, lap, -lap) if course.closed else (0.0,):  # it may pass a loop's start
            if start + shift < lap and end + shift > 0:
                gaps.append((max(start + shift, 0.0), min(end + shift, lap)))
        if (clear := float(heights[crossing.index].min()) - crossing.highest) < 0.99 * clearance:
            side = name_side(clear)
            wording = f"Its bridge is {{}} {side} the water, {{}} along. It has no room to climb"
            notes.append(note_at(course, crossing.index, wording, abs(clear)))
    return gaps, notes


def _find_highest_bank(crossing: Crossing, course: Course, survey: Survey) -> float:
    """Return the highest ground under a deck. Aslant a steep valley, that is beside the water."""
    # The deck runs on for about a step past the water.
    index = course.wrap(np.r_[crossing.index[0] - 1, crossing.index, crossing.index[-1] + 1])
    return float(_trim_ends(read_highest(index, course, survey), crossing.wet).max())


def place_ends(
    edit: Corridor,
    crossing: Crossing,
    heights: Floats,
    course: Course,
    survey: Survey,
    verge: float = 0.0,
) -> tuple[float, float]:
    """Return the two stations from which the corridor's banks would end a `verge` from the water.

    A tunnel is a bridge upside down, with cut in the place of fill.
    """
    way = crossing.way
    near, far = (edit.fill_angle, edit.cut_angle)[::way]
    slope = math.tan(math.radians(near or far or _ABUTMENT_ANGLE))
    foot, unwalled = (crossing.lowest, "cut") if way > 0 else (crossing.highest, "fill")
    # Rounding makes a bank longer, and a wall makes it shorter.
    extra_run = verge + edit.rounding - edit.wall_height * (edit.wall_side != unwalled) / slope
    index, lengths = _walk_from_middle(crossing, course)
    deck, step, unit = heights[index], course.step, course.half_width
    room = crossing.neighbour.measure(course.tracks[:, index], (_FURTHEST_BACK + 2) * unit).min(
        axis=0
    )
    ground = read_highest(index.ravel(), course, survey).reshape(index.shape)
    # The deck goes on from a point if a bank from there would spill into the water, unless the
    # deck would be buried at the next point.
    spill = way * (deck - foot) - (room - extra_run) * slope
    need = np.minimum(spill[:, :-1], way * (deck - ground)[:, 1:]) / step
    over_water = (step / 2 - np.minimum(room[:, :-1], room[:, 1:])) / step + 0.5
    shares = (np.array([np.maximum(need, over_water), over_water]) + 0.5).clip(0, 1)
    shares[:, np.isin(index[:, 1:], crossing.index[1:-1])] = 1
    needed, to_shore = (np.minimum.accumulate(shares, axis=2) * lengths).sum(axis=2)
    back, ahead = np.minimum(needed, to_shore + _FURTHEST_BACK * unit).tolist()
    middle = course.stations[crossing.index[len(crossing.index) // 2]]
    return middle - back, middle + ahead


def _walk_from_middle(crossing: Crossing, course: Course) -> tuple[Indices, Floats]:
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


def read_highest(index: Indices, course: Course, survey: Survey) -> Floats:
    """Return the terrain's greatest height across the corridor, or -inf where it has none."""
    if not survey.has_ground:
        return np.full(len(index), -np.inf)
    heights = survey.heights_along(course.tracks[:, index].reshape(-1, 2))
    return np.asarray(np.nan_to_num(heights, nan=-np.inf).reshape(3, -1).max(axis=0))
