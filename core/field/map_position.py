"""Where a heightfield lies on a map."""

from dataclasses import dataclass, replace
from typing import TypeVar

from ..arrays import Floats

Coordinate = TypeVar("Coordinate", float, Floats)


@dataclass(frozen=True)
class MapPosition:
    """Ties a grid's samples to map coordinates, in float64.

    With `transform` = (a, b, c, d, e, f), sample [row, col] lies at the map's
    (a·col + b·row + c, d·col + e·row + f). Row 0 is the heightfield's first, the south.
    """

    transform: tuple[float, float, float, float, float, float]
    #: "EPSG:4326", WKT, or None if the file did not say.
    crs: str | None = None
    #: The metres in one unit of the file's heights.
    height_unit: float = 1.0
    #: The value that stood for no data in the file.
    no_data: float | None = None

    def at(self, col: Coordinate, row: Coordinate) -> tuple[Coordinate, Coordinate]:
        """The map coordinates of a place on the grid."""
        a, b, c, d, e, f = self.transform
        return a * col + b * row + c, d * col + e * row + f

    def place_of(self, x: Coordinate, y: Coordinate) -> tuple[Coordinate, Coordinate]:
        """The (col, row) of map coordinates."""
        a, b, c, d, e, f = self.transform
        determinant = a * e - b * d
        return (e * (x - c) - b * (y - f)) / determinant, (a * (y - f) - d * (x - c)) / determinant

    def flipped(self, rows: int) -> "MapPosition":
        """The position of the same samples with their `rows` rows in the opposite order."""
        return self.regridded((0, rows - 1), (1, -1))

    def regridded(self, first: tuple[float, float], step: tuple[float, float]) -> "MapPosition":
        """The position of a grid from (col, row) `first`, with cells `step` times as large."""
        a, b, _, d, e, _ = self.transform
        x, y = self.at(*first)
        return replace(self, transform=(a * step[0], b * step[1], x, d * step[0], e * step[1], y))
