"""GeoJSON, read with numpy alone."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.arrays import Floats
from ...core.checks import as_points
from ...core.errors import EarthworksError
from ..files import parse_json, require_true_suffix
from .plain import Feature, FeatureFile, points_of

GEOJSON_SUFFIXES = (".geojson", ".json")

_LARGEST_FILE = 256 << 20


def read_geojson(path: Path) -> FeatureFile:
    require_true_suffix(path)
    if path.stat().st_size > _LARGEST_FILE:
        raise EarthworksError("It is over the limit of 256 MB. Clip it to the terrain in a GIS")
    content = parse_json(path.read_bytes())
    listed = _features_in(content)
    if not isinstance(header := content.get("earthworks", {}), dict):
        raise EarthworksError("Its 'earthworks' member is not an object. Export it again")
    features = []
    for number, each in enumerate(listed, 1):
        bare = Feature(number, _properties(each.get("properties")))
        with bare.naming():
            features += list(_shaped(bare, each.get("geometry"))) or [bare]
    return FeatureFile(features, _crs_in(content), header=header)


def _features_in(content: Any) -> list[dict[str, Any]]:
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


def _crs_in(content: dict[str, Any]) -> str | None:
    """What the `crs` member of older GeoJSON names."""
    if (member := content.get("crs")) is None:
        return None
    match member:
        case str(name) | {"properties": {"name": str(name)}}:
            return name
        case {"properties": {"code": int(code)}}:
            return f"EPSG:{code}"
    raise EarthworksError("Its 'crs' has no name. Give one such as EPSG:32632, or export as WGS84")


def _properties(given: Any) -> dict[str, Any]:
    """By lower-case name: a trip through a shapefile or a database may have changed the case."""
    properties = given if isinstance(given, dict) else {}
    if isinstance(tags := properties.get("tags"), dict):  # as some OpenStreetMap tools nest them
        properties = tags | properties
    return {key.lower(): value for key, value in properties.items() if value is not None}


def _shaped(bare: Feature, geometry: Any) -> Iterator[Feature]:
    """The feature with its geometry, or once for each member of a collection of them."""
    if geometry is None:
        return
    if not isinstance(geometry, dict):
        raise EarthworksError("Its geometry is not a GeoJSON object. Export it again")
    kind, given = str(geometry.get("type")).lower(), geometry.get("coordinates")
    members: Any = given if kind.startswith("multi") else [given]
    if kind in ("linestring", "multilinestring"):
        lines = filter(None, _listed(given) and members)
        yield replace(bare, lines=list(map(_line, lines)))
    elif kind in ("polygon", "multipolygon"):
        polygons = map(_listed, filter(None, _listed(given) and members))
        yield replace(bare, polygons=[[_line(ring or []) for ring in each] for each in polygons])
    elif kind in ("point", "multipoint"):
        found = map(_position, members if isinstance(members, list) else ())
        yield replace(bare, points=points_of([each for each in found if len(each) > 1]))
    elif kind == "geometrycollection":
        for member in _listed(geometry.get("geometries")):
            yield from _shaped(bare, member)
    else:
        raise EarthworksError(f"{geometry.get('type')!r} is not a GeoJSON geometry. Export GeoJSON")


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise EarthworksError("Its coordinates are missing, or not nested as its type needs")
    return value


def _position(given: Any) -> list[float]:
    """The numbers of a point. One that has none is empty, and spoils no line of the file."""
    match given:
        case [int() | float() as x, int() | float() as y, *more]:
            return [x, y, *(z for z in more[:1] if isinstance(z, int | float))]
    return []


def _line(line: Any) -> Floats:
    positions = [_listed(position) for position in _listed(line)]
    # A fourth number is a measure. Heights count only if every point has one.
    size = 3 if all(len(each) > 2 and each[2] is not None for each in positions) else 2
    return as_points([position[:size] for position in positions], "its line")
