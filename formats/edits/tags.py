"""Read what a feature is from its properties, which are taken to be OpenStreetMap's tags."""

import re
from typing import NamedTuple

from ..vectors.features import Feature

#: In metres: the width of a lane, and of a road of which nothing is known.
_LANE, USUAL_WIDTH = 3.5, 8.0

#: The classes, from the largest down. The slip roads of a class rank just after that class.
_WATERWAYS = "river", "canal", "stream", "drain", "ditch"
_HIGHWAYS = (
    "motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential",
    "living_street", "service", "track",
)  # fmt: skip
#: The words for no, with those of the shapefiles that are made from the map.
_NO = ("", "no", "none", "false", "f", "0", "0.0")
#: In metres. A greater width is a typing error, or is in another unit.
_WIDEST_ROAD, _WIDEST_RIVER = 100.0, 5000.0
#: How GDAL, and so QGIS, keeps the tags that have no column: "bridge"=>"yes", or the same as JSON.
_PACKED = re.compile(r'"([\w:]+)"\s*(?:=>|:)\s*"((?:[^"\\]|\\.)*)"')
#: Tunnels that run on the ground, with only a building or a roof above.
_ON_GROUND = ("building_passage", "avalanche_protector", "passage", "covered")
#: Other keys under which vector tiles, Overture and OpenStreetMap name a bridge or a tunnel.
_STRUCTURES = ("brunnel", "structure", "location", "man_made", "building", "road_flags")
_OFF_GROUND = re.compile(
    r"(bridge|viaduct|tunnel|under(ground|water)|overhead|rooftop)$|.*\bis_(bridge|tunnel)\b"
)
_NUMBER = r"(\d{1,6}(?:\.\d*)?|\.\d+)"
_LENGTH = re.compile(rf"(?:~|ca\.?|approx\.?)? ?(?:{_NUMBER} ?[-\u2013] ?)?{_NUMBER} ?([a-z]*)\.?")
_FEET_AND_INCHES = re.compile(rf"{_NUMBER} ?(?:'|ft) ?(?:{_NUMBER} ?(?:\"|''|in)?)?")
_UNITS = {
    **dict.fromkeys(("", "m", "meter", "meters", "metre", "metres"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    "cm": 0.01,
    "km": 1000.0,
}


class Tags(NamedTuple):
    name: str
    #: "road", "water" or "ground", as for the option of that name.
    surface: str
    #: Lines of a lower rank take precedence: water, and then roads from the largest down.
    rank: int
    #: In metres, if the feature gives a width or its lanes.
    width: float | None
    #: Whether the feature is on a bridge or in a tunnel.
    off_ground: bool
    roundabout: bool
    #: Whether the feature is a road or a railway.
    is_way: bool
    building: bool


def parse_tags(feature: Feature) -> Tags:
    properties = dict(feature.properties)
    for key in ("other_tags", "all_tags", "tags"):
        packed = properties.get(key)
        if isinstance(packed, str | dict):
            more = dict(_PACKED.findall(packed) if isinstance(packed, str) else packed)
            properties = more | properties

    def get_tag(key: str) -> str:
        """Return a value in lower case, or "" if it is missing or means no."""
        text = str(properties.get(key)).replace("\0", "").strip().lower()
        return "" if text in _NO else text

    kind = get_tag("fclass")  # as Geofabrik's shapefiles have it
    highway = get_tag("highway") or kind * (re.sub(r"_link|_grade\d", "", kind) in _HIGHWAYS)
    waterway = get_tag("waterway") or kind * (
        kind in (*_WATERWAYS, "water", "reservoir", "riverbank")
    )
    if waterway in ("dam", "weir"):
        waterway = ""
    wet = waterway or get_tag("natural") == "water" or get_tag("landuse") in ("reservoir", "basin")
    surface = "road" if highway else "water" if wet else "ground"
    flags = "bridge", "tunnel", "is_bridge", "is_tunnel"
    off_ground = any(get_tag(key) not in ("", *_ON_GROUND) for key in flags)
    rank = 2 * _find_rank(highway.removesuffix("_link"), _HIGHWAYS) + highway.endswith("_link")
    if surface == "water":
        rank = _find_rank(waterway, _WATERWAYS) - len(_WATERWAYS) - 1
    widest = _WIDEST_RIVER if surface == "water" else _WIDEST_ROAD
    widths = _parse_lengths(get_tag("width")), _LANE * _parse_lengths(get_tag("lanes"))
    return Tags(
        feature.name,
        surface,
        rank,
        next((width for width in widths if 0 < width <= widest), None),
        off_ground=off_ground or any(_OFF_GROUND.match(get_tag(key)) for key in _STRUCTURES),
        roundabout=get_tag("junction") in ("roundabout", "circular"),
        is_way=bool(highway or get_tag("railway") or kind == "rail"),
        building=bool(get_tag("building") or kind == "building"),
    )


def _find_rank(word: str, words: tuple[str, ...]) -> int:
    return words.index(word) if word in words else len(words)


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
        return (float(found[1]) + float(found[2] or 0) / 12) * _UNITS["ft"]
    if found := _LENGTH.fullmatch(text):
        return (float(found[1] or found[2]) + float(found[2])) / 2 * _UNITS.get(found[3], 0.0)
    return 0.0
