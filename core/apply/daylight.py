"""The ground that a sloped bank may change: all between the footprint and its daylight line.

Each cross-section claims the disc that it is the diameter of, with some to spare. Together these
cover the bank. A deep cut on one side claims nothing on the other, nor further along, so whatever
stands beyond the line is left alone, however steep.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..geometry.region import Region
from ..kernels.boxes import GROUP
from ..kernels.discs import Discs
from .marks import Marks


@dataclass(frozen=True, eq=False)
class Daylight:
    #: The cross-sections, and how far out along each the slope meets the ground.
    sections: Floats
    toes: Floats
    discs: Discs
    #: For each disc, how far from the footprint it goes.
    disc_reaches: Floats
    #: Out to this distance the bank is made whatever the discs say.
    always: float
    limit: float
    #: The line can move by this much, and the discs still leave all the bank as it would be.
    spare: float

    @cached_property
    def reach(self) -> float:
        return min(float(self.disc_reaches.max(initial=self.always)), self.limit)

    @cached_property
    def berth(self) -> float:
        """As `Grading.berth`. It seldom changes, so that a change to one place stays there."""
        if self.limit < math.inf or not self.reach:
            return min(self.limit, self.reach and math.inf)
        return float(2.0 ** math.ceil(math.log2(self.reach)))

    @property
    def region(self) -> Region:
        return Region(self.discs.index.groups)

    @property
    def reaches(self) -> Floats:
        """For each box of the region, how far from the footprint the bank goes there."""
        starts = np.arange(0, len(self.disc_reaches), GROUP)
        return np.minimum(np.maximum.reduceat(self.disc_reaches, starts), self.limit)

    @property
    def marks(self) -> Marks:
        return Marks.of_rows(self.discs.index.boxes, self.discs.table)
