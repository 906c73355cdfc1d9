"""How options bear on one another: which rule others out, and which make any difference."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import EarthworksError
from .declaration import Option
from .options import OPTIONS

#: A flood is level water with no bank, so only these options bear on it.
_FLOOD_OPTIONS = (
    *("flood", "spill", "margin", "depth", "shore_width"),
    *("target", "height", "offset", "mask"),
)
#: Terraces take their heights from the ground, and have risers in place of a bank.
_NOT_FOR_TERRACES = (
    *("target", "depth", "shore_width", "inward", "fall", "fall_direction", "independent"),
    *("profile", "limit", "wall_side", "joins", "bank_shape", "rounding", "detail", "infill"),
    "fans",
)
#: A stamp fades out within its outline, so it has no bank, and these make no difference to it.
UNSTAMPED = frozenset(
    {name for name, each in OPTIONS.items() if each.part == "Bank"} - {"bank_paint"}
    | {"margin", "inward", "terrace_height", "edge_roughness"}
)


def override_options(defaults: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `options` over `defaults`, and reset the defaults that they rule out."""
    given = {name for name, value in options.items() if value is not None}
    reset = set()
    if given & {"cut_angle", "fill_angle"}:
        reset |= {"blend_width"}
    elif "blend_width" in given:
        reset |= {"cut_angle", "fill_angle"}
    if "height" in given:
        reset |= {"target"}
    elif "target" in given and str(options["target"]).lower() != "curve":
        reset |= {"height"}
    return {**defaults, **{name: OPTIONS[name].default for name in reset}, **options}


def check_overrides(
    options: Mapping[str, Any], known: Mapping[str, Option] = OPTIONS
) -> dict[str, Any]:
    """Check the options that are to go over a preset's, and return them in their plain form.

    None switches off an option that can be off. For any other, it is as if it were not given.
    """
    return {
        name: known[name].check(name, value)
        for name, value in options.items()
        if value is not None or known[name].optional
    }


def require_known(names: Iterable[str], also: Iterable[str] = ()) -> None:
    """Refuse a name that is no option of any edit, nor one of `also`."""
    known = {*OPTIONS, *also}
    for name in names:
        if name not in known:
            listed = ", ".join(sorted(known))
            raise EarthworksError(f"{name!r} is not an option. There are: {listed}")


def choose_usual_flags(options: Mapping[str, Any]) -> dict[str, bool]:
    """Return the flags whose defaults depend on other options, as `options` would set them."""
    return {name: option.usual(options) for name, option in OPTIONS.items() if option.usual}


def imply_preset(preset: str | None, options: Mapping[str, Any]) -> str | None:
    """An edit that is given a stamp and no preset starts from the stamp's."""
    return preset or ("stamp" if options.get("stamp") else None)


def needs_anchor(options: Mapping[str, Any]) -> bool:
    """Whether an edit has a pattern, a direction or a side, which is tied to its anchor."""
    tied = "roughness", "edge_roughness", "meander", "fall", "stamp"
    has_rapids = options.get("freeboard") is not None
    return any(map(options.get, tied)) or has_rapids or options.get("high_side", "both") != "both"


def asks_for_structures(options: Mapping[str, Any]) -> bool:
    """Whether a road's options let it have whole bridges and tunnels. A type does."""
    has_limit = options["bridge_height"] is not None or options["tunnel_depth"] is not None
    return bool(options["road_type"]) or has_limit or options["crossing"] != "meet"


def in_effect(name: str, options: Mapping[str, Any]) -> bool:
    """Whether an option makes a difference, given the others of its edit.

    `options` has those of an area or those of a corridor. It may also say that a corridor is
    `closed` or `tilted`.
    """
    if options.get("flood") and name not in _FLOOD_OPTIONS:
        return False
    if name == "spill":
        return bool(options.get("flood"))
    if options.get("stamp") and name in UNSTAMPED:
        return False
    is_terraced = options.get("terrace_height") and not options.get("stamp")
    if is_terraced and name in ("smoothing", "roughness", *_NOT_FOR_TERRACES):
        return name not in _NOT_FOR_TERRACES
    corridor, target = "inward" not in options, options["target"]
    sloped = options["cut_angle"] is not None or options["fill_angle"] is not None
    banked = bool(sloped or options["blend_width"] or options.get("inward"))
    is_cliff = options.get("high_side", "both") != "both"
    is_rough = options["roughness"] > 0 and bool(banked or options.get("terrace_height"))
    # A mountain's footprint is only a point, and a ridge's only a line.
    summit = options.get("inward") and not options["blend_width"]
    crest = corridor and not options.get("width")
    walled = not (summit or (crest and not options["margin"]))
    relative, looped = target == "relative", options.get("closed")
    pinned = corridor and not (looped or relative) and options.get("pin") != "none"
    fixed = target == "curve" and options.get("height") is not None
    level = fixed or target in ("relative", "mean", "lowest", "highest", "balanced")
    meeting = options.get("meet") or options.get("clearance") is not None
    eased = pinned or (meeting and not relative)
    is_road = options["surface"] == "road"
    is_typed = is_road and bool(options.get("road_type"))
    has_speed = is_road and options.get("design_speed")
    leans = options.get("tilted") or options.get("fall") or has_speed
    conditions: dict[str, bool] = {
        **dict.fromkeys(("bank_shape", "rounding", "roughness"), banked),
        "ends": not looped,
        "blend_width": not sloped,
        "profile": banked and not sloped,
        "detail": banked and not (sloped or relative),
        "feature_size": is_rough or is_cliff,
        "seed": bool(is_rough or is_cliff or options["edge_roughness"] or options.get("meander")),
        "growth": target == "downhill" and not looped,
        "freeboard": target == "downhill",
        "scree": is_cliff,
        "fans": is_rough and not (sloped or is_cliff),
        "limit": sloped,
        "wall_height": walled,
        "wall_side": walled and options["wall_height"] > 0,
        "height": target == "curve",
        "smoothing": target in ("follow", "downhill"),
        "max_grade": eased or not level,
        "pin": not (looped or relative),
        "joins": bool(not level or eased or leans or options.get("ends") == "fade"),
        "depth": options.get("section") != "flat",
        "shore_width": options["depth"] > 0,
        **dict.fromkeys(("meet", "clearance", "infill"), not relative),
        **dict.fromkeys(("crossing", "bridge_height", "tunnel_depth"), is_road and not relative),
        **dict.fromkeys(("design_speed", "road_type"), is_road),
        **dict.fromkeys(("markings", "kerbs", "guard_rails"), is_typed),
        **dict.fromkeys(("stamp_fade", "stamp_midlevel"), bool(options.get("stamp"))),
        "independent": not (options.get("stamp") and target in ("curve", "relative")),
        "fall": level and not relative,
        "fall_direction": level and not relative and options.get("fall", 0) > 0,
    }
    return name in options and conditions.get(name, True)
