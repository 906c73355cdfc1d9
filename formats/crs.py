"""Coordinate reference systems: their units, their scale on the ground, and reprojection.

A CRS is passed around as text: a code such as "EPSG:32632", WKT, or a PROJ string. None means that
the file did not say. WGS84 and None need no library; any other CRS is handed to pyproj.
A "unit" is always a number: the metres in one unit. For a depth, it is negative.
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from ..core.errors import EarthworksError
from ..core.field.grid import MapPosition
from .libraries import import_library

WGS84 = "EPSG:4326"
WEB_MERCATOR = "EPSG:3857"
HEIGHT_UNITS = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937}
#: A map's scale is ignored if it is off by less, so that a surveyor's 1 m grid has 1 m cells.
SCALE_TOLERANCE = 0.005
#: What the user is told when `looks_like_degrees` decides the CRS of a file.
DEGREES_NOTE = "It has no CRS. Its coordinates are taken as longitude and latitude"
#: Ground in metres is never this many times as high as it is wide, nor flat on cells this small.
_STEEPEST, _FINEST = 5, 0.05

#: The metres in each unit that files name, by a pattern for its spellings.
_UNIT_NAMES = {
    r"m|met(er|re)s?|masl|mamsl": 1.0,
    r"(us ?(survey ?)?|survey ?)f(oo|ee)?t|f(oo|ee)?t ?(us|survey)": HEIGHT_UNITS["us-ft"],
    r"(int(l|ernational)? ?)?f(oo|ee)?t": HEIGHT_UNITS["ft"],
    r"mm|millimet(er|re)s?": 0.001,
    r"cm|centimet(er|re)s?": 0.01,
    r"dm|decimet(er|re)s?": 0.1,
    r"km|kilomet(er|re)s?": 1000.0,
    r"in|inch(es)?": 0.0254,
    r"yd|yards?": 0.9144,
    r"fath(oms?)?": 1.8288,
}
#: A shift between datums is told of if it may be out by more than this many metres.
_DATUM_TOLERANCE = 1.0
#: The equatorial radius and squared eccentricity of the WGS84 ellipsoid.
_EARTH = 6378137.0, 6.69437999014e-3


class UnknownCrsError(EarthworksError):
    """A refusal of text that PROJ cannot read as a CRS."""


@lru_cache(maxsize=32)
def parse_crs(crs: str) -> Any:
    """Return the pyproj CRS."""
    pyproj = _import_pyproj()
    try:
        return pyproj.CRS(crs)
    except (pyproj.exceptions.CRSError, UnicodeError) as error:
        raise UnknownCrsError(
            f"{crs[:60]!r} is not a known CRS. Give a code such as EPSG:32632, or WKT"
        ) from error


def require_crs_text(crs: object) -> None:
    if not isinstance(crs, str | None):
        raise EarthworksError(f"crs must be text such as 'EPSG:32632', not {crs!r}")


@lru_cache(maxsize=32)
def shorten_crs(crs: str) -> str:
    """Return the CRS as EPSG codes if it has any, and otherwise as WKT."""
    whole = parse_crs(crs)
    horizontal, *vertical = whole.sub_crs_list or [whole]
    if vertical and vertical[0].datum.name == "unknown":  # such a part gives only a unit
        whole, vertical = horizontal, []
    codes = [part.to_epsg() for part in (horizontal, *vertical)]
    return f"EPSG:{'+'.join(map(str, codes))}" if all(codes) else str(whole.to_wkt())


def name_crs(crs: str) -> str:
    """Return a short label for the user: a code as it is, or the name in a longer definition."""
    return crs if len(crs) < 40 else str(parse_crs(crs).name)


def format_prj(crs: str) -> str:
    """Return the CRS as the text of a .prj file."""
    try:
        return str(parse_crs(crs).to_2d().to_wkt("WKT1_ESRI"))
    except _import_pyproj().exceptions.CRSError as error:
        raise EarthworksError(f"The format cannot name this CRS ({error}). Use another") from error


def format_local_crs(unit: float) -> str:
    """Return the CRS of a site's own grid in metres or feet, which lies nowhere on Earth."""
    return f'LOCAL_CS["Site",UNIT["{"metre" if unit == 1 else "foot"}",{unit!r}]]'


def is_in_degrees(crs: str | None) -> bool:
    return crs == WGS84 or (crs is not None and parse_crs(crs).is_geographic)


def get_angle_unit(crs: str | None) -> float:
    """Return the degrees in a unit of longitude and latitude. A few French maps count in grads."""
    if crs is None or crs == WGS84 or not is_in_degrees(crs):
        return 1.0
    return round(math.degrees(parse_crs(crs).axis_info[0].unit_conversion_factor), 12)


def fits_globe(
    points: ArrayLike, slack: tuple[float, float] = (0.0, 0.0), crs: str | None = None
) -> bool:
    """Whether (n, 2) points could be longitudes and latitudes of `crs`, give or take `slack`."""
    return bool((np.abs(points) * get_angle_unit(crs) <= np.add((360, 90), slack)).all())


def looks_like_degrees(
    corners: ArrayLike, spacing: float, measure_relief: Callable[[], float]
) -> bool:
    """Guess whether ground with no CRS, within (n, 2) `corners`, is in longitude and latitude.

    Fitting the globe is not enough, since a small site in metres fits too. It must also be beyond
    belief in metres: far higher than it is wide or, if it has no relief, with a tiny `spacing`.
    """
    plan = np.asarray(corners)
    # A scale model starts at zero, and a grid of the whole globe may go a little past its edges.
    if spacing >= 1 or np.hypot(*plan.T).min() <= spacing or not fits_globe(plan, (1, spacing / 2)):
        return False
    relief = measure_relief()
    return bool(relief > _STEEPEST * np.ptp(plan, axis=0).max() if relief else spacing < _FINEST)


def could_be_degrees(points: Floats) -> bool:
    """Whether (n, 3) scattered points look like degrees, with either east or north first."""
    low, high = points.min(axis=0), points.max(axis=0)
    corners = np.array([(x, y) for x in (low[0], high[0]) for y in (low[1], high[1])])
    *sides, relief = high - low
    spacing = max(sides) / max(math.sqrt(len(points)) - 1, 1)
    orders = corners, corners[:, ::-1]
    return any(looks_like_degrees(each, spacing, lambda: relief) for each in orders)


def get_map_unit(crs: str | None) -> float:
    """Return the unit of a projected map's x and y, or 1 for any other map."""
    if crs is None or is_in_degrees(crs):
        return 1.0
    return float(parse_crs(crs).axis_info[0].unit_conversion_factor)


def parse_length_unit(name: str) -> float | None:
    """Return the unit that a name stands for, if it is known. A datum may follow the name.

    >>> [parse_length_unit(it) for it in ("Metres (NAVD88)", "dm", "international_foot", "rod")]
    [1.0, 0.1, 0.3048, None]
    """
    words = " ".join(re.findall("[a-z]+", name.lower()))
    return next((it for key, it in _UNIT_NAMES.items() if re.match(rf"({key})\b", words)), None)


def imply_height_unit(map_unit: float) -> float:
    """Return the unit of heights that name none: feet on a map in feet, and otherwise metres."""
    return next((unit for unit in HEIGHT_UNITS.values() if abs(unit - map_unit) < 1e-8), 1.0)


def choose_height_unit(
    named: str | None, stated: float | None, crs: str | None, map_unit: float | None = None
) -> tuple[float, tuple[str, ...]]:
    """Return the unit of a file's heights, and notes on what the user may not expect.

    The key of `HEIGHT_UNITS` that the user has `named` comes first, then the unit that the file has
    `stated`, then that of the CRS, and last a guess. `map_unit` is for a map with no CRS.
    """
    axes = () if crs in (None, WGS84) else parse_crs(crs).axis_info
    axis = next((each for each in axes if each.direction in ("up", "down")), None)
    unit = HEIGHT_UNITS.get(named or "") or stated or (axis and axis.unit_conversion_factor)
    if unit and axis and axis.direction == "down":
        return -unit, ("Its CRS counts depths, which become heights below zero",)
    if unit:
        return unit, ()
    unit = imply_height_unit(get_map_unit(crs) if crs else map_unit or 1.0)
    return unit, () if unit == 1 else ("Its map is in feet, so its heights are taken as feet too",)


def find_height_unit(crs: str | None) -> float:
    """Return the unit of the heights that go with a map's coordinates, stated or implied."""
    return choose_height_unit(None, None, crs)[0]


def find_local_unit(position: MapPosition, cell_width: float) -> float:
    """Return the unit of a map with no CRS: a foot if cells of `cell_width` m say so, or else 1."""
    return imply_height_unit(cell_width / math.hypot(*position.transform[::3]))


def measure_cell(
    position: MapPosition, col: float, row: float, unit: float | None = None
) -> tuple[float, float]:
    """Return the metres that a cell spans on the ground. `unit` is for a map with no CRS."""
    (a, b, _, d, e, _), crs = position.transform, position.crs
    east, north = _measure_unit(crs, position.at(col, row)) if crs else (unit or 1.0,) * 2
    return math.hypot(a * east, d * north), math.hypot(b * east, e * north)


def measure_scale(crs: str, place: tuple[float, float]) -> tuple[float, float]:
    """Return how many times too long a projected map shows lengths at `place`, along x and y."""
    if not parse_crs(crs).is_projected:
        return 1.0, 1.0
    pyproj = _import_pyproj()
    try:
        proj = pyproj.Proj(parse_crs(crs))
    except pyproj.exceptions.ProjError:  # PROJ names a few surveyors' grids that it cannot compute
        return 1.0, 1.0
    found = proj.get_factors(*proj(*place, inverse=True))
    factors = np.full(2, found.parallel_scale)
    if not np.isfinite(factors).all():
        return 1.0, 1.0
    # A conformal map keeps the one factor for both axes, so that its cells stay exactly square.
    if found.tissot_semimajor > (1 + SCALE_TOLERANCE) * found.tissot_semiminor:
        directions = np.array([[found.dx_dlam, found.dx_dphi], [found.dy_dlam, found.dy_dphi]])
        lengths = found.parallel_scale, found.meridional_scale
        to_map = directions / np.linalg.norm(directions, axis=0) * lengths
        factors = 1 / np.linalg.norm(np.linalg.inv(to_map), axis=0)
    along_x, along_y = factors.tolist()
    return (1.0, 1.0) if np.abs(factors - 1).max() <= SCALE_TOLERANCE else (along_x, along_y)


def reproject(points: Floats, source: str, target: str) -> Floats:
    """Move (n, 2) points, east first, from one CRS to another. A point that fails is infinite."""
    if source == target:
        return points
    # A CRS that is defined from WGS84 must get the same datum shift as longitude and latitude do.
    if WGS84 not in (source, target) and (parse_crs(source).is_bound or parse_crs(target).is_bound):
        return reproject(reproject(points, source, WGS84), WGS84, target)
    # One transformer serves both directions, so that a round trip takes the same datum shift.
    transformer = _make_transformer(*sorted((source, target)))
    direction = "FORWARD" if source < target else "INVERSE"
    return np.column_stack(transformer.transform(*points.T.tolist(), direction=direction))


def note_datum_shift(source: str | None, target: str | None, place: ArrayLike) -> tuple[str, ...]:
    """Return a note if `reproject` may be metres out at an (x, y) of `source`.

    The exact shifts between older datums are grids, which PROJ does not come with.
    """
    if not (source and target) or source == target:
        return ()
    ends = parse_crs(source), parse_crs(target)
    # A bound CRS states its own shift. Modern datums share an ellipsoid, and maps mix them freely.
    if any(it.is_bound or not it.ellipsoid for it in ends) or (
        abs(ends[0].ellipsoid.semi_minor_metre - ends[1].ellipsoid.semi_minor_metre) < 0.01
    ):
        return ()
    if not np.isfinite(reproject(np.array([place], float), source, target)).all():
        return ()
    accuracy = _make_transformer(*sorted((source, target))).get_last_used_operation().accuracy
    if 0 <= accuracy <= _DATUM_TOLERANCE:
        return ()
    error = f"{accuracy:g} m" if accuracy > 0 else "100 m or more"
    datums = " and ".join(each.geodetic_crs.name for each in ends)
    return (f"The shift between {datums} may be {error} out. A GIS with its grid does better",)


def find_longitude_latitude(
    position: MapPosition, x: float, y: float
) -> tuple[float, float] | None:
    """Return map coordinates in WGS84, or None if the map is unknown or does not reach them."""
    if position.crs is None:
        return None
    longitude, latitude = reproject(np.array([[x, y]]), position.crs, WGS84)[0].tolist()
    return (longitude, latitude) if math.isfinite(longitude + latitude) else None


def _import_pyproj() -> Any:
    return import_library("pyproj", "A map projection")


@lru_cache(maxsize=8)
def _make_transformer(source: str, target: str) -> Any:
    pyproj = _import_pyproj()
    try:
        ends = parse_crs(source).to_2d(), parse_crs(target).to_2d()
        return pyproj.Transformer.from_crs(*ends, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise EarthworksError(
            f"There is no way from {source[:40]!r} to {target[:40]!r}. Use one CRS for both"
        ) from error


def _measure_unit(crs: str, place: tuple[float, float]) -> tuple[float, float]:
    """Return the metres that one unit of the map spans on the ground at `place`, east and north."""
    if not is_in_degrees(crs):
        unit, (along_x, along_y) = get_map_unit(crs), measure_scale(crs, place)
        return unit / along_x, unit / along_y
    radius, squared = _EARTH
    if crs != WGS84:  # the map may be of another planet
        ellipsoid = parse_crs(crs).ellipsoid
        radius = ellipsoid.semi_major_metre
        squared = 1 - (ellipsoid.semi_minor_metre / radius) ** 2
    angle = math.radians(get_angle_unit(crs))
    latitude = place[1] * angle
    w = math.sqrt(1 - squared * math.sin(latitude) ** 2)
    parallel, meridian = radius * math.cos(latitude) / w, radius * (1 - squared) / w**3
    return parallel * angle, meridian * angle
