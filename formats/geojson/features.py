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
        outer = [_points(rings[0]) for rings in polygons]
        holes = [_points(ring) for rings in polygons for ring in rings[1:] if ring]
        if any(map(len, outer)):
            yield Geometry(True, outer + holes, len(holes))
    elif kind == "geometrycollection":
        for member in _listed(geometry.get(key)):
            yield from shapes_in(member)
    elif kind not in ("point", "multipoint"):
        raise EarthworksError(f"{geometry.get('type')!r} is not a GeoJSON geometry. Export GeoJSON")


def without_repeat(ring: Floats) -> Floats:
    """A ring without the last point, if that only closes it."""
    return ring[:-1] if len(ring) > 1 and np.array_equal(ring[0], ring[-1]) else ring


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise EarthworksError("Its coordinates are missing, or not nested as its type needs")
    return value


def _points(line: Any) -> Floats:
    positions = [_listed(position) for position in _listed(line)]
    # A fourth number is a measure. Heights count only if every point has one.
    size = 3 if all(len(each) > 2 and each[2] is not None for each in positions) else 2
    return as_points([position[:size] for position in positions], "its line")
