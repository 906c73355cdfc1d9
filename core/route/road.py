"""The road that a user asks for, and the options of the edit that builds it."""

from typing import Any, NamedTuple

from ..edits.options import Option
from ..edits.presets import PRESETS, ROAD_WIDTH, Sizes
from ..errors import EarthworksError
from ..field.grid import Grid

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

    def margin_on(self, grid: Grid) -> float:
        """The preset's, unless the cells are too large to show this road at all."""
        return min(grid.diagonal, 0.4 * self.width)

    def options(self, grid: Grid) -> dict[str, Any]:
        """The Road preset's, but at the line's own heights."""
        preset = PRESETS["road"].options(Sizes(0.0, self.width, self.margin_on(grid)))
        return preset | {"target": "curve", "width": self.width, "max_grade": self.max_grade}
