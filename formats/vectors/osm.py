"""OpenStreetMap's own files. They hold all that is mapped, so features are sorted into themes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .features import Feature
from .gdal import Dataset, Wanted
from .osm_copies import LOOSE_TYPE, loosen_multipolygons

OSM_SUFFIXES = (".osm", ".pbf")
#: The themes, which the user sees as layers, and whether each is read when none is named.
THEMES = {
    "water": True,
    "waterways": True,
    "roads": True,
    "railways": True,
    "buildings": True,
    "paths": False,
    "other lines": False,
    "other areas": False,
}

_GEOFABRIK_LAYERS = tuple(f"gis_osm_{it}" for it in ("water", "roads", "railways", "buildings"))
_PATHS = {"footway", "path", "cycleway", "bridleway", "steps", "pedestrian", "via_ferrata"}
_NO_WAYS = {"proposed", "planned", "razed", "abandoned", "platform", "corridor", "elevator"}
_WATERWAYS = {"river", "canal", "stream", "drain", "ditch"}
_RAILWAYS = {"rail", "light_rail", "narrow_gauge", "preserved", "disused", "funicular"}
#: A way with one of these keys is a line, unless it has one of their values or `area=yes`.
_LINE_KEYS = {
    "highway": ("services", "rest_area"),
    "railway": (),
    "waterway": ("riverbank", "dock"),
}
#: Any other closed way with one of these keys is an area.
_AREA_KEYS = (
    *("aeroway", "amenity", "boundary", "building", "craft", "geological", "historic", "landuse"),
    *("leisure", "military", "natural", "office", "place", "shop", "sport", "tourism"),
)
#: GDAL's own rules make an area of a race circuit, hide `area=yes`, and drop a closed way that
#: is also part of a multipolygon. By these, closed ways come as lines.
_RULES = "closed_ways_are_polygons=none\n" + "".join(
    f"[{layer}]\nosm_id=yes\nattributes=name,type,area,{','.join([*_LINE_KEYS, *_AREA_KEYS])}\n"
    "ignore=created_by,converted_by,source,time,ele,note,todo,openGeoDB:,fixme,FIXME\n"
    for layer in ("points", "lines", "multipolygons", "multilinestrings", "other_relations")
)


def read_osm(file: Dataset, first: int, wanted: Wanted | None) -> Iterator[Feature]:
    """Yield the ways and multipolygons, numbered from `first`, with their themes as layers.

    A multipolygon that is not whole has the lines of its outline, and no polygons.
    """
    rules = file.spare.with_suffix(".ini")
    rules.write_text(_RULES, "utf-8")
    settings = {"OSM_CONFIG_FILE": str(rules)}
    areas = file.read("multipolygons", first, wanted, **settings).features
    lines = file.read("lines", first + len(areas), wanted, **settings).features
    yield from map(_sort_feature, (*areas, *lines))
    copy, first = Path(f"{file.spare}-loose{file.suffix}"), first + len(areas) + len(lines)
    if not loosen_multipolygons(file.path, copy):
        return
    loose = Dataset(copy, Path(f"{file.spare}-spare"))
    whole = {each.properties.get("osm_id") for each in areas}
    for feature in loose.read("other_relations", first, wanted, **settings).features:
        tags = feature.properties
        if tags.get("type") == LOOSE_TYPE and tags["osm_id"] not in whole and feature.parts:
            tags = {**tags, "type": "multipolygon"}
            yield _sort_feature(Feature(feature.number, tags, lines=feature.parts))


def is_usual_layer(name: str) -> bool:
    """Whether a layer is read when none is named. Geofabrik's woods and towns are not."""
    return not name.startswith("gis_osm_") or name.startswith(_GEOFABRIK_LAYERS)


def is_outline(tags: Mapping[str, Any]) -> bool:
    """Whether lines with these tags can only be the outline of an area."""
    if tags.get("natural") == "coastline" or tags.get("area") == "no":
        return False
    if tags.get("area") == "yes" or tags.get("type") == "multipolygon":
        return True
    if keys := [key for key in _LINE_KEYS if tags.get(key)]:
        return any(tags[key] in _LINE_KEYS[key] for key in keys)
    return _is_water(tags) or _is_building(tags)


def _sort_feature(feature: Feature) -> Feature:
    tags, lines = feature.properties, feature.lines
    is_area = bool(feature.polygons) or is_outline(tags)
    is_way = len(lines) == 1 and tags.get("type") != "multipolygon"
    if is_way and np.array_equal(*lines[0][[0, -1]]):
        is_line = tags.get("area") == "no" or not tags.keys().isdisjoint(_LINE_KEYS)
        is_area = is_area or not (is_line or tags.keys().isdisjoint(_AREA_KEYS))
        if is_area and tags.get("natural") != "coastline":
            feature = replace(feature, lines=(), polygons=[lines])
    return replace(feature, layer=_choose_theme(tags, is_area=is_area))


def _choose_theme(tags: Mapping[str, Any], *, is_area: bool) -> str:
    if tags.get("natural") == "coastline":
        return "water"
    if is_area:
        return "buildings" if _is_building(tags) else "water" if _is_water(tags) else "other areas"
    if (highway := tags.get("highway")) and highway not in _NO_WAYS:
        return "paths" if highway in _PATHS else "roads"
    if tags.get("waterway") in _WATERWAYS:
        return "waterways"
    return "railways" if tags.get("railway") in _RAILWAYS else "other lines"


def _is_building(tags: Mapping[str, Any]) -> bool:
    return tags.get("building", "no") not in ("no", "")


def _is_water(tags: Mapping[str, Any]) -> bool:
    if tags.get("natural") == "water" or tags.get("landuse") in ("reservoir", "basin"):
        return True
    return tags.get("waterway") in _LINE_KEYS["waterway"]
