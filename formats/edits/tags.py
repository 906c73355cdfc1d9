"""Read what a feature is from its properties, which are taken to be OpenStreetMap's tags."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from ...core.edits.road_types import ROAD_TYPES, as_road_type, read_road_type
from ..crs import HEIGHT_UNITS, parse_length_unit
from ..vectors.features import Feature
from ..vectors.osm import is_outline
from .classes import (
    HIGHWAYS,
    ONE_WAY_IS_ONE_LANE,
    OTHER_HIGHWAY,
    OTHER_WATERWAY,
    PAVINGS,
    RAILWAY,
    SLIP_ROAD,
    WATERWAYS,
    LineClass,
)

#: The width of a lane in metres, and the most lanes that are marked.
_LANE, _MOST_LANES = 3.5, 16
#: Geofabrik's classes for what is no highway or waterway.
_OPEN_WATER = "water", "reservoir", "riverbank", "dock"
_RAILWAYS = "rail", "light_rail", "narrow_gauge", "funicular", "rack"
#: The kinds of an area of water that falls with its valley.
_FLOWING = (*WATERWAYS, "riverbank", "rapids")
#: The words for no, with those of the shapefiles that are made from the map.
_NO = ("", "no", "none", "false", "f", "0", "0.0")
_ONE_WAY = ("yes", "true", "t", "1", "-1")
#: In metres. A greater width is a typing error, or is in another unit.
_WIDEST_ROAD, _WIDEST_RIVER = 100.0, 5000.0
#: How GDAL, and so QGIS, keeps the tags that have no column: "bridge"=>"yes", or the same as JSON.
_PACKED = re.compile(r'"([\w:]+)"\s*(?:=>|:)\s*"((?:[^"\\]|\\.)*)"')
#: Tunnels that run on the ground, with only a building or a roof above; and a bridge that does.
_ON_GROUND = ("building_passage", "avalanche_protector", "passage", "covered", "low_water_crossing")
#: Other keys under which vector tiles, Overture and OpenStreetMap name a bridge or a tunnel.
_STRUCTURE_KEYS = ("brunnel", "structure", "location", "man_made", "building", "road_flags")
_STRUCTURES = {
    "bridge": re.compile(r"(bridge|viaduct|overhead|rooftop)$|.*\bis_bridge\b"),
    "tunnel": re.compile(r"(tunnel|under(ground|water))$|.*\bis_tunnel\b"),
}
_LAYER = re.compile(r"[-+]?\d{1,3}(\.\d+)?")
_NUMBER = r"(\d{1,6}(?:\.\d*)?|\.\d+)"
_LENGTH = re.compile(rf"(?:~|ca\.?|approx\.?)? ?(?:{_NUMBER} ?[-\u2013] ?)?{_NUMBER} ?([a-z]*)\.?")
_FEET_AND_INCHES = re.compile(rf"{_NUMBER} ?(?:'|ft) ?(?:{_NUMBER} ?(?:\"|''|in)?)?")


class Tags(NamedTuple):
    name: str
    #: All the feature's properties, with those that were packed into one.
    properties: Mapping[str, Any]
    #: "road", "water" or "ground", as for the option of that name.
    surface: str
    #: Lines of a lower rank take precedence: water, and then roads from the largest down.
    rank: int
    #: None unless the feature is a road, a railway or a waterway.
    line_class: LineClass | None
    #: As for the option of that name. It is "" for all but roads and railways.
    road_type: str
    #: In metres, by the feature's width, its lanes or its class.
    width: float | None
    #: "bridge", "tunnel", "ground" for a ford, or "".
    structure: str
    #: Where two ways cross, the one with the higher layer is above.
    layer: float
    culvert: bool
    roundabout: bool
    #: Whether the feature is a road or a railway.
    is_way: bool
    building: bool
    #: "coast", "flowing", "still" or "unknown"; or "" for what has nothing to do with water.
    water: str
    #: Whether its lines are the outline of an area.
    outline: bool

    @property
    def off_ground(self) -> bool:
        return self.structure in ("bridge", "tunnel")


def parse_tags(feature: Feature) -> Tags:
    properties = _unpack_properties(feature)

    def get_tag(key: str) -> str:
        """Return a value in lower case, or "" if it is missing or means no."""
        text = str(properties.get(key)).replace("\0", "").strip().lower()
        return "" if text in _NO else text

    kind, _, firmness = get_tag("fclass").partition("_grade")  # as Geofabrik's shapefiles have it
    highway = get_tag("highway") or kind * (kind.removesuffix("_link") in HIGHWAYS)
    waterway = get_tag("waterway") or kind * (kind in (*WATERWAYS, *_OPEN_WATER))
    if waterway in ("dam", "weir", "lock_gate", "boatyard"):
        waterway = ""
    wet = waterway or get_tag("natural") == "water" or get_tag("landuse") in ("reservoir", "basin")
    surface = "road" if highway else "water" if wet else "ground"
    is_way = bool(highway or get_tag("railway") or kind in _RAILWAYS)
    rank = 2 * _find_rank(highway.removesuffix("_link"), HIGHWAYS) + highway.endswith("_link")
    line_class = RAILWAY if is_way else None
    if highway:
        line_class = HIGHWAYS.get(
            highway, SLIP_ROAD if highway.endswith("_link") else OTHER_HIGHWAY
        )
        # Geofabrik's "F" is for forward, and elsewhere for false.
        is_one_way = get_tag("oneway") in _ONE_WAY or (kind and properties.get("oneway") == "F")
        if is_one_way and highway in ONE_WAY_IS_ONE_LANE:
            line_class = line_class._replace(width=SLIP_ROAD.width, lanes=1)
    elif wet:
        rank = _find_rank(waterway, WATERWAYS) - len(WATERWAYS) - 1
        line_class = WATERWAYS.get(waterway, OTHER_WATERWAY)

    lanes = _parse_lengths(get_tag("lanes"))
    words = get_tag("surface").split(":")[0], get_tag("tracktype") or f"grade{firmness}", highway
    paving = next((PAVINGS[word] for word in words if word in PAVINGS), None)
    road_type = _choose_road_type(line_class, paving, lanes)
    widest = _WIDEST_RIVER if surface == "water" else _WIDEST_ROAD
    widths = (it for it in (_parse_lengths(get_tag("width")), _LANE * lanes) if 0 < it <= widest)
    if width := next(widths, None):
        # A map's width is that between the kerbs.
        width += 2 * getattr(read_road_type(road_type), "pavement", 0.0)
    culvert = "culvert" in (get_tag("tunnel"), get_tag("bridge")) or bool(get_tag("culvert"))
    structure = "" if culvert and is_way else "tunnel" if culvert else _find_structure(get_tag)
    layer = _LAYER.match(get_tag("layer").replace("\u2212", "-"))
    return Tags(
        name=feature.name,
        properties=properties,
        surface=surface,
        rank=rank,
        line_class=line_class,
        road_type=road_type,
        width=width or (line_class.width if line_class else None),
        structure=structure,
        layer=float(layer[0]) if layer else {"bridge": 1, "tunnel": -1}.get(structure, 0),
        culvert=culvert,
        roundabout=get_tag("junction") in ("roundabout", "circular"),
        is_way=is_way,
        building=bool(get_tag("building") or kind == "building"),
        water=_sort_water(get_tag, waterway) if wet or get_tag("natural") == "coastline" else "",
        outline=is_outline({key: str(value).lower() for key, value in properties.items()}),
    )


def _sort_water(get_tag: Callable[[str], str], waterway: str) -> str:
    if get_tag("natural") == "coastline":
        return "coast"
    kind = get_tag("water") or waterway or get_tag("landuse")
    return "flowing" if kind in _FLOWING else "unknown" if kind in ("", "water") else "still"


def _unpack_properties(feature: Feature) -> dict[str, Any]:
    properties = {key: value for key, value in feature.properties.items() if key != "earthworks"}
    for key in ("other_tags", "all_tags", "tags"):
        packed = properties.get(key)
        if isinstance(packed, str):
            packed = {name: re.sub(r'\\(["\\])', r"\1", it) for name, it in _PACKED.findall(packed)}
        if packed and isinstance(packed, dict):
            del properties[key]
            properties = {name.lower(): value for name, value in packed.items()} | properties
    return properties


def _find_structure(get_tag: Callable[[str], str]) -> str:
    for kind, words in _STRUCTURES.items():
        is_flagged = any(get_tag(key) not in ("", *_ON_GROUND) for key in (kind, f"is_{kind}"))
        if is_flagged or any(words.match(get_tag(key)) for key in _STRUCTURE_KEYS):
            return kind
    return "ground" if get_tag("ford") else ""


def _choose_road_type(line_class: LineClass | None, paving: str | None, lanes: float) -> str:
    """Return the class's type, changed to suit the paving and the lanes that the map gives."""
    if not (line_class and line_class.road_type):
        return ""
    usual = ROAD_TYPES[line_class.road_type]
    if paving not in (None, "asphalt") and usual.paving == "asphalt":
        usual = ROAD_TYPES["track"]
    own = usual._replace(paving=paving or usual.paving)
    if usual.paving == "asphalt":
        own = own._replace(lanes=round(lanes) if 1 <= lanes <= _MOST_LANES else line_class.lanes)
    elif own.paving == "asphalt":
        own = own._replace(ruts=False, soft_edge=0.0)
    return usual.name if own == usual else as_road_type(own._asdict())


def _find_rank(word: str, words: Collection[str]) -> int:
    return list(words).index(word) if word in words else len(words)


def _parse_lengths(text: str) -> float:
    """Return the largest of a list of lengths as people type them, in metres, or else zero.

    >>> texts = "7.5 m", "7,5", "2;3", "4-6", "16'6\\"", "wide"
    >>> [round(_parse_lengths(text), 2) for text in texts]
    [7.5, 7.5, 3.0, 5.0, 5.03, 0.0]
    """
    text = text.replace("\u2032", "'").replace("\u2033", '"').replace(", ", ";").replace(",", ".")
    # Tools that merge ways write a list, which a table then holds as text.
    parts = re.findall(r"[^\s'\"\[\];][^'\";\]]*", text) if text[:1] == "[" else text.split(";")
    return max((_parse_length(" ".join(part.split())) for part in parts), default=0.0)


def _parse_length(text: str) -> float:
    if found := _FEET_AND_INCHES.fullmatch(text):
        return (float(found[1]) + float(found[2] or 0) / 12) * HEIGHT_UNITS["ft"]
    if found := _LENGTH.fullmatch(text):
        unit = parse_length_unit(found[3] or "m") or 0.0
        return (float(found[1] or found[2]) + float(found[2])) / 2 * unit
    return 0.0
