"""Carry a corridor over water: how high its deck must be, and where the abutments stand."""

from dataclasses import dataclass

import numpy as np

from ...apply.junctions import Surface
from ...arrays import Floats, Indices
from ..survey import Survey
from .contacts import Contact, distances_at, levels_at
from .course import Course

#: An abutment stands back from the water by at most so many half-widths.
FURTHEST_BACK = 6


@dataclass(frozen=True, eq=False)
class Bridge:
    #: The corridor's points that are over the water.
    index: Indices
    #: The shares of its first and last steps that are over the water.
    wet: Floats
    water: Surface
    #: The water's highest and lowest, under the deck.
    level: float
    lowest: float

    @classmethod
    def at(cls, contact: Contact, course: Course) -> "Bridge":
        levels = levels_at(contact.other.surface, course.probes[:, contact.index], 3 * course.size)
        spare = course.step / 2 - contact.distances.min(axis=0)
        outer, inner = spare[[0, -1]], spare.take([1, -2], mode="wrap")
        wet = np.divide(inner, inner - outer, np.ones(2), where=(outer < 0) & (inner >= 0))
        levels = _drawn_in(levels, wet)
        return cls(
            contact.index, wet, contact.other.surface, float(levels.max()), float(levels.min())
        )

    def lowest_deck(self, clearance: float, course: Course, survey: Survey) -> float:
        """Clear of the water and, on a slant across a steep valley, of the ground beside it."""
        # The deck runs on for about a step past the water.
        index = course.around(np.r_[self.index[0] - 1, self.index, self.index[-1] + 1])
        ground = _drawn_in(_highest(index, course, survey), self.wet)
        return max(self.level + clearance, float(ground.max()))

    def span(
        self, heights: Floats, slope: float, lag: float, course: Course, survey: Survey
    ) -> tuple[float, float]:
        """The stations of the abutments, from which banks of that slope end at the water's edge.

        Rounding makes a bank longer by `lag`, and a wall shorter.
        """
        middle = self.index[len(self.index) // 2]
        index, lengths = self._steps_from_middle(course)
        reach, deck = (FURTHEST_BACK + 2) * course.size, heights[index]
        room = distances_at(self.water.plan, course.probes[:, index], reach).min(axis=0)
        ground = _highest(index.ravel(), course, survey).reshape(index.shape)
        # By how much each point calls for the deck to go on to the next. That must be above the
        # ground too, or the deck would be buried there.
        spill = deck - self.lowest - (room - lag) * slope
        need = np.minimum(spill[:, :-1], (deck - ground)[:, 1:]) / course.step
        over_water = (course.step / 2 - np.minimum(room[:, :-1], room[:, 1:])) / course.step + 0.5
        # A step counts in part as the need runs out, so an abutment never jumps by a whole one.
        shares = (np.array([np.maximum(need, over_water), over_water]) + 0.5).clip(0, 1)
        shares[:, np.isin(index[:, 1:], self.index[1:-1])] = 1
        needed, to_shore = (np.minimum.accumulate(shares, axis=2) * lengths).sum(axis=2)
        back, ahead = np.minimum(needed, to_shore + FURTHEST_BACK * course.size).tolist()
        return course.stations[middle] - back, course.stations[middle] + ahead

    def _steps_from_middle(self, course: Course) -> tuple[Indices, Floats]:
        """The points back and ahead, as far as an abutment can stand, and the steps between."""
        half, steps = len(self.index) // 2, np.arange(len(course.stations))
        index = course.around(self.index[half] + steps * np.array([[-1], [1]]))
        lengths = np.hypot(*np.diff(course.points[index, :2], axis=1).T).T
        ashore = (lengths * (steps[1:] > half)).cumsum(axis=1) - lengths
        count = steps[1:][((ashore < (FURTHEST_BACK + 1) * course.size) & (lengths > 0)).any(0)][-1]
        return index[:, : count + 1], lengths[:, :count]


def _drawn_in(values: Floats, wet: Floats) -> Floats:
    """Values along a bridge, whose first and last steps count only by their `wet` shares.

    So they do not jump when the water reaches one more point.
    """
    values, inner = values.copy(), values.take([1, -2], axis=-1, mode="wrap")
    with np.errstate(invalid="ignore"):  # where there is no ground
        drawn = inner + wet * (values[..., [0, -1]] - inner)
    values[..., [0, -1]] = np.where(np.isnan(drawn), values[..., [0, -1]], drawn)
    return values


def _highest(index: Indices, course: Course, survey: Survey) -> Floats:
    """The terrain's greatest height across the corridor, at some of its points."""
    if not survey.has_ground:
        return np.full(len(index), -np.inf)
    probes = course.probes[:, index].reshape(-1, 2)
    heights = np.nan_to_num(survey.heights_along(probes), nan=-np.inf)
    return np.asarray(heights.reshape(3, -1).max(axis=0))
