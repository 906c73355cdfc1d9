"""Map coordinates: how large a cell is on the ground, and where points of other maps fall."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.checks import LARGEST
from ...core.errors import EarthworksError
from ...core.field.map_position import MapPosition
from ..libraries import library

WGS84 = "EPSG:4326"
WEB_MERCATOR = "EPSG:3857"
HEIGHT_UNITS = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}
#: A map whose scale is off by less is left as it is, so that a surveyor's 1 m grid has 1 m cells.
TRUE_ENOUGH = 0.005

#: The equatorial radius and squared eccentricity of the WGS84 ellipsoid.
_EARTH = 6378137.0, 6.69437999014e-3
#: With no CRS, cells smaller than this are degrees, if the place could be a longitude and latitude.
_LARGEST_GUESSED_DEGREES = 0.05


class Measured(NamedTuple):
    position: MapPosition
    cell_size: tuple[float, float]
    notes: tuple[str, ...] = ()


@lru_cache(maxsize=32)
def crs_of(text: str) -> Any:
    """A pyproj CRS from a code such as "EPSG:32632", WKT or a PROJ string."""
    pyproj = library("pyproj", "A map projection")
    try:
        return pyproj.CRS(text)
    except (pyproj.exceptions.CRSError, UnicodeError) as error:
        raise EarthworksError(
            f"{text[:60]!r} is not a known CRS. Give a code such as EPSG:32632, or WKT"
        ) from error


@lru_cache(maxsize=32)
def shortest(crs: str) -> str:
    """The CRS by its EPSG codes, if it has any, or else as WKT."""
    whole = crs_of(crs)
    flat, *upright = whole.sub_crs_list or [whole]
    if upright and upright[0].datum.name == "unknown":  # it says no more than a unit
        whole, upright = flat, []
    codes = [part.to_epsg() for part in (flat, *upright)]
    return f"EPSG:{'+'.join(map(str, codes))}" if all(codes) else str(whole.to_wkt())


def name_of(crs: str) -> str:
    """A code as it is, and the name in a longer description."""
    return crs if len(crs) < 40 else str(crs_of(crs).name)


def esri_wkt(crs: str) -> str:
    """The CRS as a .prj file has it."""
    try:
        return str(crs_of(crs).to_2d().to_wkt("WKT1_ESRI"))
    except library("pyproj", "A map projection").exceptions.CRSError as error:
        raise EarthworksError(f"The format cannot name this CRS ({error}). Use another") from error


def in_degrees(crs: str | None) -> bool:
    return crs == WGS84 or (crs is not None and crs_of(crs).is_geographic)


def linear_unit(crs: str | None) -> float:
    """The metres in a unit of a projected CRS; 1 for any other."""
    if crs is None or in_degrees(crs):
        return 1.0
    return float(crs_of(crs).axis_info[0].unit_conversion_factor)


def vertical_unit(crs: str | None) -> float | None:
    """The metres in a unit of height, if the CRS has a vertical part."""
    axes = () if crs in (None, WGS84) else crs_of(crs).axis_info
    return next((axis.unit_conversion_factor for axis in axes if axis.direction == "up"), None)


def implied_height_unit(map_unit: float) -> float:
    """The unit of heights that name none: feet on a map in feet, and metres on any other."""
    return next((unit for unit in HEIGHT_UNITS.values() if abs(unit - map_unit) < 1e-8), 1.0)


def site_unit(position: MapPosition, cell_width: float) -> float:
    """The metres in a unit of a map that has no CRS: a foot if its cells say so, and else 1."""
    return implied_height_unit(cell_width / math.hypot(*position.transform[::3]))


def site_grid(unit: float) -> str:
    """The CRS of a site's own grid in metres or feet, which lies nowhere on Earth."""
    return f'LOCAL_CS["Site",UNIT["{"metre" if unit == 1 else "foot"}",{unit!r}]]'


def height_unit_of(crs: str | None) -> float:
    """The metres in a unit of the heights that go with a map's coordinates."""
    return vertical_unit(crs) or implied_height_unit(linear_unit(crs))


def measured(position: MapPosition, shape: tuple[int, int], unit: float | None) -> Measured:
    """The size of a cell in the middle of a grid, in metres, and the position as it must be meant.

    `unit` is the metres in a unit of the map, if that is known without a CRS.
    """
    a, b, _, d, e, _ = position.transform
    cell = math.hypot(a, d), math.hypot(b, e)
    if not (all(abs(each) < LARGEST for each in position.transform) and a * e - b * d):
        raise EarthworksError("Its cells have no size, or no finite place. Export it again")
    if abs(a * b + d * e) > 1e-3 * cell[0] * cell[1]:
        raise EarthworksError("Its grid is sheared. Warp it to a north-up grid in a GIS first")
    rows, cols = shape
    corners = [position.at(col, row) for col in (0, cols - 1) for row in (0, rows - 1)]
    on_globe = all(abs(x) <= 361 and abs(y) <= 90 + max(cell) / 2 for x, y in corners)
    notes: tuple[str, ...] = ()
    if position.crs is None:
        at_zero = any(math.hypot(*corner) <= max(cell) for corner in corners)
        if unit is None and on_globe and not at_zero and max(cell) < _LARGEST_GUESSED_DEGREES:
            position = replace(position, crs=WGS84)
            notes = ("It has no CRS. Its coordinates are taken as longitude and latitude",)
    elif in_degrees(position.crs) and (not on_globe or max(cell) >= 1):
        position = replace(position, crs=None)
        notes = ("Its CRS is in degrees, but its coordinates cannot be. They are taken as metres",)
    elif not in_degrees(position.crs) and on_globe and max(cell) < 0.01:
        position = replace(position, crs=WGS84)
        notes = ("Its CRS is projected, but its coordinates are degrees. They are taken as such",)
    return Measured(position, cell_at(position, (cols - 1) / 2, (rows - 1) / 2, unit), notes)


def cell_at(
    position: MapPosition, col: float, row: float, unit: float | None = None
) -> tuple[float, float]:
    """The size of a cell on the ground, at a place on the grid."""
    (a, b, _, d, e, _), crs = position.transform, position.crs
    east, north = _metres_per_unit(crs, position.at(col, row)) if crs else (unit or 1.0,) * 2
    return math.hypot(a * east, d * north), math.hypot(b * east, e * north)


def reprojected(points: Floats, source: str, target: str) -> Floats:
    """Move (n, 2) points, east first, from one CRS to another. Infinite where that fails."""
    if source == target:
        return points
    # A map that is defined from WGS84 must get the datum shift that longitude and latitude get.
    if WGS84 not in (source, target) and (crs_of(source).is_bound or crs_of(target).is_bound):
        return reprojected(reprojected(points, source, WGS84), WGS84, target)
    transformer, direction = (
        # One transformer serves both ways, so that a round trip takes the same datum shift.
        (_transformer(source, target), "FORWARD")
        if source < target
        else (_transformer(target, source), "INVERSE")
    )
    return np.column_stack(transformer.transform(*points.T.tolist(), direction=direction))


def places_on(
    position: MapPosition, points: Floats, crs: str | None, near: Floats | float
) -> tuple[Floats, Floats]:
    """The cols and rows of a map's (n, 2) points. NaN where the grid's map does not reach them.

    A grid may run from 0° to 360°, or across 180°, so longitudes go to within half a turn of
    those `near`.
    """
    if crs and position.crs:
        points = reprojected(points, crs, position.crs)
    x, y = np.where(np.isfinite(points), points, np.nan).T
    if in_degrees(position.crs):
        x = x - 360 * np.rint((x - near) / 360)
    return position.place_of(x, y)


def middle_x(position: MapPosition, shape: tuple[int, int]) -> float:
    return float(position.at(shape[1] / 2, shape[0] / 2)[0])


def longitude_latitude(position: MapPosition, x: float, y: float) -> tuple[float, float] | None:
    """The WGS84 degrees of map coordinates, or None if the map is unknown or does not reach."""
    if position.crs is None:
        return None
    longitude, latitude = reprojected(np.array([[x, y]]), position.crs, WGS84)[0].tolist()
    return (longitude, latitude) if math.isfinite(longitude + latitude) else None


@lru_cache(maxsize=8)
def _transformer(source: str, target: str) -> Any:
    pyproj = library("pyproj", "A reprojection")
    try:
        ends = crs_of(source).to_2d(), crs_of(target).to_2d()
        return pyproj.Transformer.from_crs(*ends, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise EarthworksError(
            f"There is no way from {source[:40]!r} to {target[:40]!r}. Use one CRS for both"
        ) from error


def _metres_per_unit(crs: str, place: tuple[float, float]) -> tuple[float, float]:
    """How far one unit of the map reaches on the ground at `place`, east and north."""
    if in_degrees(crs):
        radius, squared = _EARTH
        if crs != WGS84:  # it may be another planet
            ellipsoid = crs_of(crs).ellipsoid
            radius = ellipsoid.semi_major_metre
            squared = 1 - (ellipsoid.semi_minor_metre / radius) ** 2
        latitude = math.radians(place[1])
        w = math.sqrt(1 - squared * math.sin(latitude) ** 2)
        parallel, meridian = radius * math.cos(latitude) / w, radius * (1 - squared) / w**3
        return math.radians(parallel), math.radians(meridian)
    unit = linear_unit(crs)
    across, along = scale_factors(crs, place)
    return unit / across, unit / along


def scale_factors(crs: str, place: tuple[float, float]) -> tuple[float, float]:
    """How many times too long a projected map shows lengths at `place`, along its x and its y."""
    if not crs_of(crs).is_projected:
        return 1.0, 1.0
    pyproj = library("pyproj", "A map projection")
    try:
        proj = pyproj.Proj(crs_of(crs))
    except pyproj.exceptions.ProjError:  # PROJ names a few surveyors' grids that it cannot compute
        return 1.0, 1.0
    found = proj.get_factors(*proj(*place, inverse=True))
    factors = np.full(2, found.parallel_scale)
    if not np.isfinite(factors).all():
        return 1.0, 1.0
    # The cells of a conformal map stay exactly square.
    if found.tissot_semimajor > (1 + TRUE_ENOUGH) * found.tissot_semiminor:
        directions = np.array([[found.dx_dlam, found.dx_dphi], [found.dy_dlam, found.dy_dphi]])
        lengths = found.parallel_scale, found.meridional_scale
        to_map = directions / np.linalg.norm(directions, axis=0) * lengths
        factors = 1 / np.linalg.norm(np.linalg.inv(to_map), axis=0)
    across, along = factors.tolist()
    return (1.0, 1.0) if np.abs(factors - 1).max() <= TRUE_ENOUGH else (across, along)
