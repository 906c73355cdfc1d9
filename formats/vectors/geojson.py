"""Read and write GeoJSON, which needs no library and so works on every platform."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.arrays import Floats
from ...core.checks import as_points
from ...core.errors import EarthworksError
from ..files import parse_json, require_true_suffix
from ..placement import Mapped
from .features import Feature, FeatureFile, stack_points

GEOJSON_SUFFIXES = (".geojson", ".json")


def read_geojson(path: Path) -> FeatureFile:
    require_true_suffix(path)
    if path.stat().st_size > 256 << 20:
        raise EarthworksError("It is over the limit of 256 MB. Clip it to the terrain in a GIS")
    content = parse_json(path.read_bytes())
    listed = _list_features(content)
    if not isinstance(header := content.get("earthworks", {}), dict):
        raise EarthworksError("Its 'earthworks' member is not an object. Export it again")
    features = []
    for number, each in enumerate(listed, 1):
        bare = Feature(number, _parse_properties(each.get("properties")))
        with bare.label_errors():
            features += list(_add_geometry(bare, each.get("geometry"))) or [bare]
    # A user may type paint layers into any file. That does not make it one that Earthworks wrote.
    paint = header.pop("paint", [])
    return FeatureFile(features, _parse_crs_member(content.get("crs")), header=header, paint=paint)


def format_geojson(
    features: Iterable[tuple[Mapping[str, Any], str, Any]],
    version: int,
    ground: Mapped,
    **more: Any,
) -> Iterator[str]:
    """Yield the text of a collection, a line for each (properties, type, coordinates) of a feature.

    The coordinates come from `convert_to_geojson`. If they are in the ground's own metres, the
    header says where that ground lay, so that a reader can tell how far it has moved. Any `more`
    goes in that header too.
    """
    header: dict[str, Any] = {"version": version, **more}
    if ground.map_position is None:
        header["terrain"] = {"origin": ground.grid.origin, "size": ground.grid.bounds.size}
    yield f'{{"type": "FeatureCollection", "earthworks": {json.dumps(header)}, "features": ['
    for index, (properties, kind, coordinates) in enumerate(features):
        geometry = {"type": kind, "coordinates": coordinates}
        feature = {"type": "Feature", "properties": properties, "geometry": geometry}
        yield f"{',' if index else ''}\n{json.dumps(feature)}"
    yield "\n]}\n"


def _list_features(content: Any) -> list[dict[str, Any]]:
    """Return the features of a collection. A lone feature or geometry counts as one."""
    if not isinstance(content, dict) or not isinstance(content.get("type"), str):
        raise EarthworksError("This is JSON but not GeoJSON, which has a 'type'. Export GeoJSON")
    kind = content["type"].lower()
    if kind != "featurecollection":
        return [content if kind == "feature" else {"geometry": content}]
    features = content.get("features")
    if not isinstance(features, list) or not all(isinstance(each, dict) for each in features):
        raise EarthworksError("Its 'features' are not a list of features. Export it again")
    return features


def _parse_crs_member(member: Any) -> str | None:
    """Return the CRS that the `crs` member of older GeoJSON names."""
    match member:
        case None:
            return None
        case str(name) | {"properties": {"name": str(name)}}:
            return name
        case {"properties": {"code": int(code)}}:
            return f"EPSG:{code}"
    raise EarthworksError("Its 'crs' has no name. Give one such as EPSG:32632, or export as WGS84")


def _parse_properties(given: Any) -> dict[str, Any]:
    """Names go to lower case, since a trip through a shapefile or a database may change theirs."""
    properties = given if isinstance(given, dict) else {}
    if isinstance(tags := properties.get("tags"), dict):  # some OpenStreetMap tools nest them
        properties = tags | properties
    return {key.lower(): value for key, value in properties.items() if value is not None}


def _add_geometry(bare: Feature, geometry: Any) -> Iterator[Feature]:
    """Yield the feature with its geometry, or once for each member of a GeometryCollection."""
    if geometry is None:
        return
    if not isinstance(geometry, dict):
        raise EarthworksError("Its geometry is not a GeoJSON object. Export it again")
    kind, given = str(geometry.get("type")).lower(), geometry.get("coordinates")
    members: Any = given if kind.startswith("multi") else [given]
    match kind.removeprefix("multi"):
        case "linestring":
            lines = filter(None, _as_list(given) and members)
            yield replace(bare, lines=list(map(_parse_line, lines)))
        case "polygon":
            polygons = map(_as_list, filter(None, _as_list(given) and members))
            rings = [[_parse_line(ring or []) for ring in each] for each in polygons]
            yield replace(bare, polygons=rings)
        case "point":
            points = map(_parse_point, members if isinstance(members, list) else ())
            yield replace(bare, points=stack_points(list(filter(None, points))))
        case "geometrycollection":
            for member in _as_list(geometry.get("geometries")):
                yield from _add_geometry(bare, member)
        case _:
            raise EarthworksError(
                f"{geometry.get('type')!r} is not a GeoJSON geometry. Export GeoJSON"
            )


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise EarthworksError("Its coordinates are missing, or not nested as its type needs")
    return value


def _parse_point(given: Any) -> list[float]:
    """Return no numbers for a broken point, so that it does not have the file's lines refused."""
    match given:
        case [int() | float() as x, int() | float() as y, *more]:
            return [x, y, *(z for z in more[:1] if isinstance(z, int | float))]
    return []


def _parse_line(line: Any) -> Floats:
    positions = [_as_list(position) for position in _as_list(line)]
    # A fourth number is a measure. Heights count only if every point has one.
    size = 3 if all(len(each) > 2 and each[2] is not None for each in positions) else 2
    return as_points([position[:size] for position in positions], "its line")
