"""The types of road: what each is paved with, and what lies across it.

An edit's `road_type` is text: the name of one of `ROAD_TYPES`, or the whole of a user's own type as
JSON. So whatever stores an edit stores its type, and there is no list of types to lose.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ..checks import as_choice, as_number, require_flag
from ..errors import EarthworksError

#: From the hardest to the softest. Where two roads meet, the harder paving runs on.
PAVINGS = "asphalt", "gravel", "earth"
#: The most bytes in a type's name, and in its whole text.
_NAME_BYTES, TYPE_BYTES = 63, 1023


class RoadType(NamedTuple):
    """Lengths are metres. A part whose size is zero is left out."""

    name: str
    #: The usual width, with the pavements.
    width: float
    paving: str = "asphalt"
    #: There is a dashed line between each two lanes.
    lanes: int = 1
    #: The length of a dash, and of the gap after it.
    dash: float = 3.0
    dash_gap: float = 6.0
    line_width: float = 0.14
    #: How far the edge lines are from the edge, or from the kerb.
    edge_line: float = 0.0
    #: The width of each pavement with its kerb, and how far it stands above the road.
    pavement: float = 0.0
    kerb_height: float = 0.12
    ruts: bool = False
    #: The width over which gravel or earth fades into the verge.
    soft_edge: float = 0.0
    rail_height: float = 0.0


ROAD_TYPES = {
    each.name: each
    for each in (
        RoadType("highway", 8.0, lanes=2, edge_line=0.45, rail_height=0.75),
        RoadType("street", 10.0, lanes=2, dash=2.0, dash_gap=4.0, pavement=1.8, rail_height=0.9),
        RoadType("track", 3.5, "gravel", ruts=True, soft_edge=0.45),
        RoadType("path", 1.5, "earth", soft_edge=0.4),
    )
}
#: The least and the most that each number of a type may be.
_RANGES = {
    "width": (0.1, 200),
    "lanes": (1, 16),
    "dash": (0.5, 100),
    "dash_gap": (0, 100),
    "line_width": (0.02, 1),
    "edge_line": (0, 5),
    "pavement": (0, 10),
    "kerb_height": (0, 1),
    "soft_edge": (0, 5),
    "rail_height": (0, 2),
}


def as_road_type(value: object, name: str = "road_type") -> str:
    """Check a type's name, or a mapping of its fields or that as JSON. Return it as it is stored.

    A mapping starts from the type that its "like" names, or else from a plain lane of asphalt.

    >>> as_road_type("Track")
    'track'
    >>> read_road_type(as_road_type({"name": "avenue", "like": "street", "lanes": 4})).pavement
    1.8
    """
    if isinstance(value, str) and value.lower() in ("", *ROAD_TYPES):
        return value.lower()
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise EarthworksError(f"{name} is not valid JSON ({error})") from error
    if not isinstance(value, Mapping):
        raise EarthworksError(
            f"{name} must be one of {', '.join(ROAD_TYPES)}, or a type of your own such as "
            f'{{"name": "avenue", "like": "street", "lanes": 4}}, not {value!r}'
        )
    fields, start = dict(value), RoadType("own", 6.0)
    if "like" in fields:
        start = ROAD_TYPES[as_choice(fields.pop("like"), f"{name}'s like", ROAD_TYPES)]
    checked = {key: _check_field(key, each, f"{name}'s {key}") for key, each in fields.items()}
    return json.dumps(start._asdict() | {"name": "own"} | checked)


def _check_field(key: str, value: Any, name: str) -> Any:
    if key in _RANGES:
        number = as_number(value, name, *_RANGES[key])
        if key == "lanes" and number % 1:
            raise EarthworksError(f"{name} must be a whole number, not {number:g}")
        return int(number) if key == "lanes" else number
    if key == "paving":
        return as_choice(value, name, PAVINGS)
    if key == "ruts":
        require_flag(name, value)
        return bool(value)
    if key != "name":
        known = ", ".join(("like", *RoadType._fields))
        raise EarthworksError(f"{key!r} is no part of a road type. There are: {known}")
    if not (isinstance(value, str) and value.isprintable() and len(value.encode()) <= _NAME_BYTES):
        raise EarthworksError(f"{name} must be text of up to {_NAME_BYTES} bytes, not {value!r}")
    return value


@lru_cache(maxsize=64)
def read_road_type(text: str) -> RoadType | None:
    """Return the type that a `road_type` stands for, or None if that is empty."""
    text = as_road_type(text)
    return (ROAD_TYPES.get(text) or RoadType(**json.loads(text))) if text else None
