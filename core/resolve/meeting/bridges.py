"""Carry a corridor over water: how high its deck must be, and where the abutments stand."""

from dataclasses import dataclass

import numpy as np

from ...apply.junctions import Surface
from ...arrays import Floats, Indices
from ..survey import Survey
from .contacts import Contact, distances_at, levels_at
from .course import STEPS, Course

#: An abutment stands back from the water by at most so many half-widths.
FURTHEST_BACK = 6


@dataclass(frozen=True, eq=False)
class Bridge:
    #: The corridor's points that are over the water.
    index: Indices
    water: Surface
    #: The water's highest and lowest, under the deck.
    level: float
    lowest: float

    @classmethod
    def at(cls, contact: Contact, course: Course) -> "Bridge":
        levels = levels_at(contact.other.surface, course.probes[:, contact.index], 3 * course.size)
        return cls(contact.index, contact.other.surface, float(levels.max()), float(levels.min()))

    def lowest_deck(self, clearance: float, course: Course, survey: Survey) -> float:
        """Clear of the water and, on a slant across a steep valley, of the ground beside it."""
        return max(self.level + clearance, float(_highest(self.index, course, survey).max()))

    def span(
        self, heights: Floats, slope: float, lag: float, course: Course, survey: Survey
    ) -> tuple[float, float]:
        """The stations of the abutments, from which banks of that slope end at the water's edge.

        Rounding makes a bank longer by `lag`, and a wall shorter.
        """
        middle = self.index[len(self.index) // 2]
        steps = np.arange(len(self.index) // 2 + FURTHEST_BACK * STEPS)
        index = course.around(middle + steps * np.array([[-1], [1]]))
        reach, deck = (FURTHEST_BACK + 2) * course.size, heights[index]
        room = distances_at(self.water.plan, course.probes[:, index], reach).min(axis=0)
        ground = _highest(index.ravel(), course, survey).reshape(index.shape)
        # By how much each point calls for the deck to go on to the next. That must be above the
        # ground too, or the deck would be buried there.
        spill = deck - self.lowest - (room - lag) * slope
        need = np.minimum(spill[:, :-1], (deck - ground)[:, 1:]) / course.step
        over_water = (course.step / 2 - np.minimum(room[:, :-1], room[:, 1:])) / course.step + 0.5
        # A step counts in part as the need runs out, so an abutment never jumps by a whole one.
        shares = (np.maximum(need, over_water) + 0.5).clip(0, 1)
        shares[np.isin(index[:, 1:], self.index[1:-1])] = 1
        lengths = np.hypot(*np.diff(course.points[index, :2], axis=1).T).T
        back, ahead = (np.minimum.accumulate(shares, axis=1) * lengths).sum(axis=1).tolist()
        return course.stations[middle] - back, course.stations[middle] + ahead


def _highest(index: Indices, course: Course, survey: Survey) -> Floats:
    """The terrain's greatest height across the corridor, at some of its points."""
    if not survey.has_ground:
        return np.full(len(index), -np.inf)
    probes = course.probes[:, index].reshape(-1, 2)
    heights = np.nan_to_num(survey.heights_along(probes), nan=-np.inf)
    return np.asarray(heights.reshape(3, -1).max(axis=0))
