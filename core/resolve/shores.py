"""Where a line is over the water of a flood.

A flood has no footprint to bridge: its outline takes in dry land too. So each stretch of the road
that lies over flooded terrain stands in for a lake, which is bridged as any other.
"""

import numpy as np

from ..apply.footprints import CorridorFootprint
from ..apply.grading import Grading
from ..arrays import Flags, Floats
from ..edits.shapes import Corridor
from ..field.samples import Cloud
from ..geometry.lines import Run, cut_between, divide_with_stations
from ..geometry.region import Region
from ..kernels.banks import Bank
from ..kernels.edges import CROSS_FALL, HALF_WIDTH, Z
from .structures import find_positive
from .survey import Survey

#: The terrain is read this many times in a road's width.
_READINGS = 2


def find_shores(edit: Corridor, line: Floats, survey: Survey) -> list[Grading]:
    """Return a lake for each stretch of a line that is over a flood, unless a bank can cross it."""
    if edit.clearance is None or edit.surface == "water" or not survey.has_ground:
        return []
    if not (floods := survey.find_floods(Region.along(line, 0.0))):
        return []
    width, lakes = edit.breadth + 2 * edit.margin or max(survey.ground.grid.cell_size), []
    places, stations = divide_with_stations(line[:, :Z], width / _READINGS)
    heights = survey.heights_along(places)
    for flood in floods:
        depths = np.nan_to_num(flood.level - heights)
        depths = np.where(flood.outline.covers(Cloud.of(places)), depths, -np.abs(depths))
        for start, end in find_positive(stations, depths):
            if end - start > width:
                wet = cut_between(line, start, end).copy()
                wet[:, Z], wet[:, HALF_WIDTH], wet[:, CROSS_FALL] = flood.level, width / 2, 0
                footprint = CorridorFootprint([Run(wet, False, (True, True))])
                lakes.append(Grading(footprint, Bank(), surface="water"))
    return lakes


def raise_to_floods(
    points: Floats, heights: Floats, survey: Survey, freeboard: float = 0.0
) -> Flags:
    """Change the `heights` of (n, 2) points from a flood's bed to a `freeboard` over its water.

    Flag the points that lie in one.
    """
    places, wet = Cloud.of(points), np.zeros(len(points), bool)
    for flood in survey.find_floods(Region.around(*places.axes)):
        if (on := heights <= flood.level).any():
            on &= flood.outline.covers(places)
            # The freeboard comes in with the depth, so that there is no step at the shore.
            heights[on] = flood.level + np.minimum(4 * (flood.level - heights[on]), freeboard)
            wet |= on
    return wet
