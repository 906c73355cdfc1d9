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
    ) -> Indices:
        """The points to leave out, so that banks of that slope end at the water's edge.

        Rounding makes a bank longer by `lag`, and a wall shorter.
        """
        ways = np.arange(FURTHEST_BACK * STEPS) * np.array([[-1], [1]])
        index = course.around(self.index[[0, -1], None] + ways)
        reach = (FURTHEST_BACK + 2) * course.size
        room = distances_at(self.water.plan, course.probes[:, index], reach).min(axis=0)
        deck = heights[index]
        ground = np.array([_highest(each, course, survey) for each in index])
        spills = (room - lag) * slope < deck - self.lowest
        # The next point must be above the ground too, or the deck would be buried there.
        goes_on = np.logical_and.accumulate(spills[:, :-1] & (ground < deck)[:, 1:], axis=1)
        back, ahead = (
            each[1 : count + 1] for each, count in zip(index, goes_on.sum(axis=1), strict=True)
        )
        return np.concatenate([back[::-1], self.index, ahead])


def _highest(index: Indices, course: Course, survey: Survey) -> Floats:
    """The terrain's greatest height across the corridor, at some of its points."""
    if not survey.has_ground:
        return np.full(len(index), -np.inf)
    probes = course.probes[:, index].reshape(-1, 2)
    heights = np.nan_to_num(survey.heights_along(probes), nan=-np.inf)
    return np.asarray(heights.reshape(3, -1).max(axis=0))
