"""GeoJSON's structure: from a parsed file to a flat list of shapes with their properties."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.checks import as_points
from ...core.errors import EarthworksError


@dataclass(frozen=True)
class Geometry:
    """One line, or the rings of one area, with (x, y) or (x, y, z) points."""

    is_area: bool
    #: The line or the outer rings, and then the holes.
    parts: list[Floats]
    holes: int = 0
    #: How many rings were dropped for having under three points. With no parts, all were.
    dropped: int = 0


def features_in(content: Any) -> list[dict[str, Any]]:
    """The features of a collection. A lone feature or geometry counts as one."""
    if not isinstance(content, dict) or not isinstance(content.get("type"), str):
        raise EarthworksError("This is JSON but not GeoJSON, which has a 'type'. Export GeoJSON")
    kind = content["type"].lower()
    if kind != "featurecollection":
        return [content if kind == "feature" else {"geometry": content}]
    features = content.get("features")
    if not isinstance(features, list) or not all(isinstance(each, dict) for each in features):
        raise EarthworksError("Its 'features' are not a list of features. Export it again")
    return features


def crs_in(content: dict[str, Any]) -> str | None:
    """What the `crs` member of older GeoJSON names."""
    if (member := content.get("crs")) is None:
        return None
    match member:
        case str(name) | {"properties": {"name": str(name)}}:
            return name
        case {"properties": {"code": int(code)}}:
            return f"EPSG:{code}"
    raise EarthworksError("Its 'crs' has no name. Give one such as EPSG:32632, or export as WGS84")


def shapes_in(geometry: Any) -> Iterator[Geometry]:
    """The lines and areas of a geometry. Points and empty geometries have none."""
    if geometry is None:
        return
    if not isinstance(geometry, dict):
        raise EarthworksError("Its geometry is not a GeoJSON object. Export it again")
    kind = str(geometry.get("type")).lower()
    key = "geometries" if kind == "geometrycollection" else "coordinates"
    if kind in ("linestring", "multilinestring"):
        members = _listed(geometry.get(key))
        lines = [members] if kind == "linestring" else members
        yield from (Geometry(False, [_points(line)]) for line in lines if line)
    elif kind in ("polygon", "multipolygon"):
        members = _listed(geometry.get(key))
        polygons = [_listed(each) for each in ([members] if kind == "polygon" else members) if each]
        rings = [[_points(ring or []) for ring in polygon] for polygon in polygons]
        if any(len(polygon[0]) for polygon in rings):
            yield _area(rings)
    elif kind == "geometrycollection":
        for member in _listed(geometry.get(key)):
            yield from shapes_in(member)
    elif kind not in ("point", "multipoint"):
        raise EarthworksError(f"{geometry.get('type')!r} is not a GeoJSON geometry. Export GeoJSON")


def distinct(points: Floats) -> int:
    """How many of the points differ on the plan."""
    return len(set(map(tuple, points[:, :2].tolist())))


def without_repeat(ring: Floats) -> Floats:
    """A ring without the last point, if that only closes it."""
    return ring[:-1] if len(ring) > 1 and np.array_equal(ring[0], ring[-1]) else ring


def _area(polygons: list[list[Floats]]) -> Geometry:
    """Simplifying a coast shrinks its smallest islands to a line or a point, which are dropped."""
    whole = [rings for rings in polygons if distinct(rings[0]) > 2]
    outer = [rings[0] for rings in whole]
    holes = [ring for rings in whole for ring in rings[1:] if distinct(ring) > 2]
    return Geometry(True, outer + holes, len(holes), sum(map(len, polygons)) - len(outer + holes))


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise EarthworksError("Its coordinates are missing, or not nested as its type needs")
    return value


def _points(line: Any) -> Floats:
    positions = [_listed(position) for position in _listed(line)]
    # A fourth number is a measure. Heights count only if every point has one.
    size = 3 if all(len(each) > 2 and each[2] is not None for each in positions) else 2
    return as_points([position[:size] for position in positions], "its line")
