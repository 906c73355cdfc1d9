"""OpenStreetMap's own files, which hold all that is mapped: borders and bus routes too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...core.errors import EarthworksError
from ..files import damaged

#: The layers that features are sorted into, and whether each shapes the ground.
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
#: GDAL's layers that they come from.
SOURCES = ("multipolygons", "lines")

_PATHS = {"footway", "path", "cycleway", "bridleway", "steps", "pedestrian", "via_ferrata"}
_NO_WAYS = {"proposed", "planned", "razed", "abandoned", "platform", "corridor", "elevator"}
_WATERWAYS = {"river", "canal", "stream", "drain", "ditch"}
_RAILWAYS = {"rail", "light_rail", "narrow_gauge", "preserved", "disused", "funicular"}
_LARGEST_UNSORTED = 128 << 20


def theme_of(tags: Mapping[str, Any], source: str) -> str:
    if source == "multipolygons":
        if tags.get("building", "no") != "no":
            return "buildings"
        wet = tags.get("natural") == "water" or tags.get("landuse") in ("reservoir", "basin")
        return "water" if wet else "other areas"
    if (highway := tags.get("highway")) and highway not in _NO_WAYS:
        return "paths" if highway in _PATHS else "roads"
    if tags.get("waterway") in _WATERWAYS:
        return "waterways"
    return "railways" if tags.get("railway") in _RAILWAYS else "other lines"


def in_order(path: Path, copy: Path) -> Path:
    """The file, or a copy with its nodes first for GDAL. Overpass puts them last, or inline."""
    if path.stat().st_size > _LARGEST_UNSORTED:
        return path  # only the editors and the planet's extracts write so much, and they sort it
    content = path.read_bytes()
    if 0 <= content.rfind(b"<node ") < content.find(b"<way ") and b"<nd lat=" not in content:
        return path
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise damaged(error) from error
    for index, member in enumerate(root.findall("relation/member[nd]"), 1):
        member.set("ref", str(-index))
        ElementTree.SubElement(root, "way", id=str(-index)).extend(member)
        member[:] = []
    places: dict[tuple[str, str], str] = {}
    for point in root.findall("way/nd[@lat][@lon]"):
        place = point.attrib["lat"], point.attrib["lon"]
        point.set("ref", places.setdefault(place, str(-1 - len(places))))
    for (latitude, longitude), name in places.items():
        ElementTree.SubElement(root, "node", id=name, lat=latitude, lon=longitude)
    if root.find("way") is not None and root.find("node") is None:
        raise EarthworksError("Its ways have no nodes. In Overpass, end the query with `out geom;`")
    # A query may give an element twice: with its tags, and as a bare part of another.
    elements = {(each.tag, each.get("id")): each for each in sorted(root, key=len)}
    kinds = "node", "way", "relation"
    root[:] = [each for kind in kinds for each in elements.values() if each.tag == kind]
    ElementTree.ElementTree(root).write(copy, "utf-8")
    return copy
