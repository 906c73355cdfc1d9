"""The road that a user asks for, the rules that follow, and the edit that builds it."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats
from ..edits.options import Option
from ..edits.presets import ROAD_WIDTH, Recipe
from ..errors import EarthworksError
from ..geometry.lines import stations_of
from ..kernels.route_site import Rules

MAX_GRADE, MIN_RADIUS = 0.12, 16.0
_GRADE = Option("Max Grade", "", "ratio", "Target", MAX_GRADE, low=0.001, high=100)
_RADIUS = Option("Min Radius", "", "length", "Footprint", MIN_RADIUS, low=0)
_WIDTH_GIVEN = Option("Width", "", "length", "Footprint", low=0)


class Road(NamedTuple):
    max_grade: float
    min_radius: float
    width: float

    @classmethod
    def checked(cls, max_grade: Any, min_radius: Any, width: Any) -> "Road":
        """None stands for the default."""
        radius = _RADIUS.checked("min_radius", min_radius)
        if (width := _WIDTH_GIVEN.checked("width", width)) == 0:
            raise EarthworksError("width must be above zero")
        width = width or min(ROAD_WIDTH, radius / 2) or ROAD_WIDTH
        return cls(_GRADE.checked("max_grade", max_grade), radius, width)

    def rules(self, span: float) -> Rules:
        """For a route whose points are joined by straight lines of length `span`."""
        width = float(self.width)
        gap = 1.45 * width
        # A very long route gets wider bends and longer steps, which bounds the work.
        radius = max(float(self.min_radius), 0.85 * gap, span / 1000)
        step = min(radius / 2, max(1.5 * width, span / 250))
        depth, berth = max(2.5 * width, span / 800), max(1.425 * width, step)
        return Rules(float(self.max_grade), radius, width, depth, gap, berth, step, span)

    def options(self) -> dict[str, Any]:
        """The Road preset's, but at the line's own heights."""
        recipe = Recipe(preset="road", corridor=True, extent=0.0, width=self.width)
        return recipe.options() | {"target": "curve", "max_grade": self.max_grade}


def waypoints(line: Floats, road: Road) -> tuple[Floats, float]:
    """The ends and the main bends of a rough (n, 3) line, and by how much a route may miss a bend.

    Each bend lies further than that from the next, so there are at most 25 points.
    """
    slack = float(max(stations_of(line)[-1] / 25, 2 * road.min_radius, 2 * road.width))
    if len(line) < 3:
        return line[[0, -1]], slack
    simple = shapely.simplify(shapely.linestrings(line), slack, preserve_topology=False)
    return np.asarray(shapely.get_coordinates(simple, include_z=True)), slack
