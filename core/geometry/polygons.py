"""Go between Shapely's shapes and plain arrays."""

from typing import Any

import numpy as np
import shapely

from ..arrays import Floats


def segments_of(lines: Any) -> Floats:
    """The segments of one of Shapely's lines, or of several."""
    points, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    starts = np.flatnonzero(line[:-1] == line[1:])
    return np.stack([points[starts], points[starts + 1]], axis=1)


def list_rings(shape: Any) -> list[Floats]:
    """Return a polygon's rings, each with the inside on its left and without its repeated point."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))
    return [shapely.get_coordinates(ring)[:-1] for ring in rings]


def keep_polygons(shape: Any) -> Any:
    """Drop the lines and points that mending or cutting a shape can leave."""
    if isinstance(shape, shapely.Polygon | shapely.MultiPolygon):
        return shape
    parts = shapely.get_parts(shapely.get_parts(shape))
    return shapely.multipolygons(parts[shapely.get_dimensions(parts) == 2])


def measure_area(ring: Floats) -> float:
    """Return the area within (n, 2+) points, which is negative if they run clockwise."""
    x, y = (ring[:, :2] - ring[0, :2]).T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
