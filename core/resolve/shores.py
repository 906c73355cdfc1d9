"""Where a road is over the water of a flood.

A flood has no footprint to bridge: its outline takes in dry land too. So each stretch of the road
that lies over flooded terrain stands in for a lake, which is bridged as any other.
"""

import numpy as np

from ..apply.footprints import CorridorFootprint
from ..apply.grading import Grading
from ..arrays import Floats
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
#: Where a road follows the ground, it takes water to be this share of its clearance higher.
_FREEBOARD = 0.25


def find_shores(edit: Corridor, line: Floats, survey: Survey) -> list[Grading]:
    """Return a lake for each stretch of a line that is over a flood, unless a bank can cross it."""
    floods = survey.find_floods(Region.along(line, 0.0)) if _bridges(edit, survey) else []
    if not floods:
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


def raise_over_floods(edit: Corridor, points: Floats, heights: Floats, survey: Survey) -> None:
    """Change the `heights` of (n, 2) points from a flood's bed to a little above its water."""
    floods = survey.find_floods(Region.along(points, 0.0)) if _bridges(edit, survey) else []
    for flood in floods:
        depths = np.where(flood.outline.covers(Cloud.of(points)), flood.level - heights, 0.0)
        # The freeboard comes in with the depth, so that there is no step at the shore.
        is_wet, freeboard = depths > 0, _FREEBOARD * (edit.clearance or 0.0)
        heights[is_wet] = flood.level + np.minimum(4 * depths[is_wet], freeboard)


def _bridges(edit: Corridor, survey: Survey) -> bool:
    return edit.clearance is not None and edit.surface != "water" and survey.has_ground
