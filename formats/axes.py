"""Decide which column of a table is east, where its headings do not say.

Surveyors mostly write north first, and often call it X. Other programs write east first. A wrong
guess mirrors the ground, which is easily overlooked. So the numbers decide where they can, and
custom only where they do not speak against it. Otherwise the user is asked.
"""

import numpy as np

from ..core.arrays import Floats
from ..core.errors import EarthworksError
from .crs import WGS84, could_be_degrees, is_in_degrees, parse_crs, reproject
from .tables import Table, strip_heading

#: A UTM easting lies between these, and a northing is larger unless it is near the equator.
_UTM_EASTINGS = 1e5, 9e5
#: A state plane can look like UTM with its axes swapped. Only in Oregon does one then have an
#: easting above this, so a larger number is taken for a northing.
_STATE_PLANE_EASTING = 4e6
#: In degrees: how far beyond its zone a CRS is still used.
_MARGIN = 2.0


def settle_order(table: Table, points: Floats, crs: str | None) -> tuple[Floats, tuple[str, ...]]:
    """Return some of a table's (n, 3) `points` with east first, and a note on any guess."""
    heading, (east, north, up) = strip_heading(table.headings[0]), table.columns
    if heading not in ("", "x"):
        return points, ()
    is_swapped = _is_swapped_on_map(np.median(points[:, :2], axis=0), crs) if crs else None
    is_guess = is_swapped is None
    if is_swapped is None:
        is_swapped = _guess_swapped(table, points, has_xy=bool(heading))
    as_read, swapped = _spell_orders(table)
    if is_swapped is None:
        row = table.first_row
        raise EarthworksError(
            f'Which is east in "{" ".join(row)[:60]}"? Give columns as {as_read} if it is '
            f"{row[east]}, or as {swapped} if it is {row[north]}"
        )
    if is_swapped:
        points, east, north, swapped = points[:, [1, 0, 2]], north, east, as_read
    note = f"Took columns {east + 1}, {north + 1} and {up + 1} as east, north and height"
    if is_guess:
        note += f". If the ground is mirrored, give columns as {swapped}"
    return points, (note,) * (is_swapped or not heading)


def is_utm_north_first(points: Floats) -> bool:
    """Whether (n, 2+) points are plainly UTM's northings, and then its eastings."""
    x, y = np.abs(np.median(points[:, :2], axis=0))
    return bool(_looks_like_utm(y, x) and x > _STATE_PLANE_EASTING)


def _looks_like_utm(east: float, north: float) -> bool:
    return _UTM_EASTINGS[0] < east < _UTM_EASTINGS[1] and 1e6 < north < 1e7


def _is_swapped_on_map(middle: Floats, crs: str) -> bool | None:
    """Return None unless an (x, y) lies in the zone of a CRS in just one order."""
    if is_in_degrees(crs) or not (zone := parse_crs(crs).area_of_use):
        return None
    west, south, east, north = zone.bounds
    width = (east - west) % 360 or 360  # a zone may lie across 180°
    fits = [
        south - _MARGIN < y < north + _MARGIN and (x - west + _MARGIN) % 360 < width + 2 * _MARGIN
        for x, y in reproject(np.array([middle, middle[::-1]]), crs, WGS84).tolist()
    ]
    return None if fits[0] == fits[1] else bool(fits[1])


def _guess_swapped(table: Table, points: Floats, *, has_xy: bool) -> bool | None:
    """Whether north comes first, by the size of the numbers and by custom. None if in doubt."""
    (east, north, _), (x, y) = table.columns, np.abs(np.median(points[:, :2], axis=0))
    if has_xy:
        return False if not _looks_like_utm(y, x) and (east < north or 1e5 < x < y) else None
    if could_be_degrees(points):
        return bool(y > 90) if max(x, y) > 90 else None
    if is_utm_north_first(points) or is_utm_north_first(points[:, 1::-1]):
        return bool(x > y)
    # Custom has north first after a point's name or number, and otherwise east.
    if east > 0:
        return True if _looks_like_utm(y, x) else None
    return None if _looks_like_utm(y, x) else False


def _spell_orders(table: Table) -> tuple[str, str]:
    """Return the `columns` that a table was read with, and those with east and north swapped."""
    letters = ["P", *"-" * max(table.columns)]
    for index, letter in zip(table.columns, "ENZ", strict=True):
        letters[index] = letter
    order = "".join(letters)
    return order, order.translate(str.maketrans("EN", "NE"))
