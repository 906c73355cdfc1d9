"""OpenStreetMap's own files. They hold all that is mapped, so features are sorted into themes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ...core.errors import EarthworksError
from ..files import explain_damage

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
#: The layers in which GDAL gives the features.
GDAL_LAYERS = ("multipolygons", "lines")

_PATHS = {"footway", "path", "cycleway", "bridleway", "steps", "pedestrian", "via_ferrata"}
_NO_WAYS = {"proposed", "planned", "razed", "abandoned", "platform", "corridor", "elevator"}
_WATERWAYS = {"river", "canal", "stream", "drain", "ditch"}
_RAILWAYS = {"rail", "light_rail", "narrow_gauge", "preserved", "disused", "funicular"}
#: Only editors and the planet's extracts write larger files, and theirs are sorted already.
_LARGEST_UNSORTED = 128 << 20


def choose_theme(tags: Mapping[str, Any], gdal_layer: str) -> str:
    if gdal_layer == "multipolygons":
        if tags.get("building", "no") != "no":
            return "buildings"
        wet = tags.get("natural") == "water" or tags.get("landuse") in ("reservoir", "basin")
        return "water" if wet else "other areas"
    if (highway := tags.get("highway")) and highway not in _NO_WAYS:
        return "paths" if highway in _PATHS else "roads"
    if tags.get("waterway") in _WATERWAYS:
        return "waterways"
    return "railways" if tags.get("railway") in _RAILWAYS else "other lines"


def sort_osm(path: Path, copy: Path) -> Path:
    """Return an .osm file if its nodes come first, as GDAL needs, or else a `copy` in that order.

    Overpass puts the nodes last, or gives their coordinates inside the ways and relations.
    """
    if path.stat().st_size > _LARGEST_UNSORTED:
        return path
    content = path.read_bytes()
    if 0 <= content.rfind(b"<node ") < content.find(b"<way ") and b"<nd lat=" not in content:
        return path
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise explain_damage(error) from error
    # Inline members become ways, and inline coordinates nodes, under ids that no real one has.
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
    # A query may give an element twice, with its tags and without. The fuller one is kept.
    elements = {(each.tag, each.get("id")): each for each in sorted(root, key=len)}
    kinds = "node", "way", "relation"
    root[:] = [each for kind in kinds for each in elements.values() if each.tag == kind]
    ElementTree.ElementTree(root).write(copy, "utf-8")
    return copy
