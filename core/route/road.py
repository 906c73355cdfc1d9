"""The road that a user asks for, the rules for its route, and the edit that builds it."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats
from ..checks import as_number
from ..edits.presets import ROAD_WIDTH, Recipe
from ..errors import EarthworksError
from ..geometry.lines import measure_stations
from ..kernels.route_costs import RouteRules

MAX_GRADE, MIN_RADIUS = 0.12, 16.0


class RoadSpec(NamedTuple):
    max_grade: float
    min_radius: float
    width: float

    @classmethod
    def check(cls, max_grade: Any, min_radius: Any, width: Any) -> "RoadSpec":
        """Check what a user gave. None stands for the default."""
        radius = MIN_RADIUS if min_radius is None else as_number(min_radius, "min_radius", 0)
        if width is None:
            width = min(ROAD_WIDTH, radius / 2) or ROAD_WIDTH
        elif (width := as_number(width, "width", 0)) == 0:
            raise EarthworksError("width must be above zero")
        grade = MAX_GRADE if max_grade is None else as_number(max_grade, "max_grade", 0.001, 100)
        return cls(grade, radius, width)

    def make_rules(self, span: float) -> RouteRules:
        """Return the rules for a route whose points are `span` apart in straight lines."""
        width = float(self.width)
        gap = 1.45 * width
        # A very long route gets wider bends and longer steps, which bounds the work.
        radius = max(float(self.min_radius), 0.85 * gap, span / 1000)
        step = min(radius / 2, max(1.5 * width, span / 250))
        depth, standoff = max(2.5 * width, span / 800), max(1.425 * width, step)
        return RouteRules(float(self.max_grade), radius, width, depth, gap, standoff, step, span)

    def options(self, metre: float = 1.0) -> dict[str, Any]:
        """Return the options of the Road preset, but at the line's own heights.

        `metre` is how many units of length make a metre.
        """
        recipe = Recipe(preset="road", corridor=True, extent=0.0, width=self.width, metre=metre)
        return recipe.options() | {"target": "curve", "max_grade": self.max_grade}


def pick_waypoints(line: Floats, road: RoadSpec) -> tuple[Floats, float]:
    """Return the ends and main bends of a sketched (n, 3) line, and how far a route may miss one.

    Each bend lies further than that from the next, so there are at most 25 points.
    """
    slack = float(max(measure_stations(line)[-1] / 25, 2 * road.min_radius, 2 * road.width))
    if len(line) < 3:
        return line[[0, -1]], slack
    simple = shapely.simplify(shapely.linestrings(line), slack, preserve_topology=False)
    return np.asarray(shapely.get_coordinates(simple, include_z=True)), slack
