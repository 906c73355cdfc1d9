"""Every option of an edit, declared once.

The keyword arguments of the API, the Blender properties, the panel, the edits files and the
reference in the manual all follow from the fields here.
"""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np

from ..checks import LARGEST, require_text
from ..errors import EarthworksError
from . import bank_shapes

Kind = Literal["length", "angle", "ratio", "choice", "count", "flag", "text", "shape"]
Part = Literal["Footprint", "Target", "Bank", "Mode"]
#: What the name of a layer's attribute leaves for the layer's own.
_LAYER_BYTES = 46


@dataclass(frozen=True)
class Option:
    """What an option means and which values it takes."""

    label: str
    help: str
    kind: Kind
    part: Part
    default: Any = None
    low: float = -LARGEST
    high: float = LARGEST
    #: Each choice's meaning. Files store a choice by its position: add new ones at the end.
    choices: Mapping[str, str] = field(default_factory=dict)
    #: What the interface offers when an option that may be None is switched on.
    suggested: float = 0.0
    #: For a switch that some kinds of edit need: whether other options turn it on by default.
    usual: Callable[[Mapping[str, Any]], bool] | None = None

    @property
    def optional(self) -> bool:
        return self.default is None

    def checked(self, name: str, value: Any) -> Any:
        """Return `value` in its plain form, or refuse it."""
        if value is None or (type(value) is type(self.default) and value == self.default):
            return self.default
        if self.kind == "choice":
            if not isinstance(value, str) or value.lower() not in self.choices:
                allowed = ", ".join(map(repr, self.choices))
                raise EarthworksError(f"{name} must be one of {allowed}, not {value!r}")
            return value.lower()
        if self.kind == "text":
            most = int(min(self.high, 63))  # as Blender's names are
            require_text(value, name)
            if len(value.encode()) > most or "\n" in value:
                raise EarthworksError(f"{name} must be a name of up to {most} bytes, not {value!r}")
            return value
        if self.kind == "shape":
            return bank_shapes.checked(name, value)
        if self.kind == "flag":
            if not isinstance(value, bool | np.bool_):
                raise EarthworksError(f"{name} must be True or False, not {value!r}")
            return bool(value)
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise EarthworksError(f"{name} must be a number, not {value!r}")
        number = float(value)
        if not math.isfinite(number):
            raise EarthworksError(f"{name} must be a finite number, not {number}")
        if self.low == 0 and number < 0:
            raise EarthworksError(f"{name} must not be negative, but is {number:g}")
        if not self.low <= number <= self.high:
            raise EarthworksError(
                f"{name} must be from {self.low:g} to {self.high:g}, not {number:g}"
            )
        if self.kind == "count" and number % 1:
            raise EarthworksError(f"{name} must be a whole number, not {number:g}")
        return int(number) if self.kind == "count" else number


def _option(label: str, kind: Kind, part: Part, help: str, **more: Any) -> Any:
    if kind == "choice":
        more["default"] = next(iter(more["choices"]))
    option = Option(label, help, kind, part, **more)
    return field(default=None if option.usual else option.default, metadata={"option": option})


def _is_road_or_water(options: Mapping[str, Any]) -> bool:
    return str(options.get("surface") or "ground").lower() != "ground"


def _is_levelled_pad(options: Mapping[str, Any]) -> bool:
    levelled = str(options.get("target")).lower() in ("mean", "lowest", "highest", "plane")
    return levelled and bool(options.get("protect", True))


# fmt: off
@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The options that every edit has. Lengths are metres and angles degrees."""

    margin: float = _option(
        "Margin", "length", "Footprint", "Grow the footprint by this much on every side",
        default=0.0, low=0)
    depth: float = _option(
        "Depth", "length", "Footprint",
        "How far the middle of an area or channel, or the edge of a crown, lies below the target",
        default=0.0, low=0)
    surface: Literal["ground", "road", "water"] = _option(
        "Surface", "choice", "Footprint", "What the footprint is made of",
        choices={
            "ground": "Bare ground",
            "road": "Paving",
            "water": "Water, which rivers join and roads bridge. The target is its level",
        })
    paint: str = _option(
        "Paint", "text", "Footprint",
        "The footprint's paint layer, in place of the one for its surface. Any name makes a layer",
        default="", high=_LAYER_BYTES)
    target: Literal[
        "curve", "relative", "mean", "lowest", "highest", "plane", "balanced", "follow", "downhill"
    ] = _option(
        "Target", "choice", "Target", "Where the footprint's heights come from",
        choices={
            "curve": "The curve's own heights, or the fixed height if there is one",
            "relative": "The ground itself, raised or sunk by the offset, with its detail kept",
            "mean": "Level, at the mean height of the ground under the footprint",
            "lowest": "Level, at the lowest ground under the footprint",
            "highest": "Level, at the highest ground under the footprint",
            "plane": "The plane that best fits the ground under it. A corridor stays level across",
            "balanced": "Level, at the height where cut equals fill, banks included",
            "follow": "The ground along the curve, smoothed",
            "downhill": "The ground along the curve, smoothed, never rising from the higher end",
        })
    height: float | None = _option(
        "Height", "length", "Target", "A fixed height, in place of the curve's own")
    offset: float = _option(
        "Offset", "length", "Target",
        "Raise or lower the target by this much. It is a mountain's height, and a canyon's depth",
        default=0.0)
    smoothing: float = _option(
        "Smoothing", "length", "Target", "The length over which followed ground is averaged",
        default=0.0, low=0)
    independent: bool = _option(
        "Independent", "flag", "Target",
        "Take no heights from the banks of other independent edits, so that a row of pads does not "
        "drift. Protected edits with a mean, lowest, highest or plane target start with it",
        default=False, usual=_is_levelled_pad)
    blend_width: float = _option(
        "Blend Width", "length", "Bank",
        "The distance over which the ground blends back. Zero is a hard edge",
        default=0.0, low=0)
    profile: Literal["linear", "smooth"] = _option(
        "Profile", "choice", "Bank", "The shape of the blend",
        choices={
            "linear": "Even from edge to edge",
            "smooth": "With no crease at either end",
        })
    cut_angle: float | None = _option(
        "Cut Angle", "angle", "Bank",
        "The slope of banks that rise to higher ground, in place of a blend width",
        low=0.5, high=89.9, suggested=45.0)
    fill_angle: float | None = _option(
        "Fill Angle", "angle", "Bank",
        "The slope of banks that fall to lower ground, in place of a blend width",
        low=0.5, high=89.9, suggested=33.0)
    limit: float | None = _option(
        "Limit", "length", "Bank",
        "Sloped banks fade out over the last quarter of this distance",
        low=0, suggested=50.0)
    wall_height: float = _option(
        "Wall Height", "length", "Bank",
        "The first so much of the bank's height is a retaining wall, at the footprint's edge",
        default=0.0, low=0)
    wall_side: Literal["both", "cut", "fill"] = _option(
        "Wall Side", "choice", "Bank", "Which banks start with a wall",
        choices={
            "both": "All of them",
            "cut": "Those that rise to higher ground",
            "fill": "Those that fall to lower ground",
        })
    joins: Literal["smooth", "nearest"] = _option(
        "Joins", "choice", "Bank", "What happens between stretches of different height",
        choices={
            "smooth": "Blend between them, with no wall",
            "nearest": "Take the nearest one's height, which leaves a wall halfway",
        })
    bank_shape: str | Sequence[Sequence[float]] = _option(  # as immutable as the rest
        "Bank Shape", "shape", "Bank",
        "A drawn profile, as points from (0, 0) to (1, 1), or one of "
        + ", ".join(bank_shapes.READY), default="")
    rounding: float = _option(
        "Rounding", "length", "Bank", "The length over which a bank's crest and toe are rounded",
        default=0.0, low=0)
    roughness: float = _option(
        "Roughness", "ratio", "Bank",
        "Gullies, spurs and a wandering toe, in proportion to the bank's height",
        default=0.0, low=0, high=1)
    feature_size: float | None = _option(
        "Feature Size", "length", "Bank",
        "The spacing of the largest gullies, in place of one that suits the bank",
        low=1e-3, suggested=20.0)
    seed: int = _option(
        "Seed", "count", "Bank", "Picks the pattern of the roughness", default=0, low=0,
        high=2**31 - 1)
    detail: float = _option(
        "Detail", "ratio", "Bank", "How much of the ground's own fine detail a blend keeps",
        default=0.0, low=0, high=1)
    infill: float = _option(
        "Infill", "length", "Bank",
        "Ramp evenly across gaps up to this wide: to earlier footprints, and inside hairpins",
        default=0.0, low=0)
    bank_paint: str = _option(
        "Bank Paint", "text", "Bank",
        "The bank's paint layer, in place of cut and fill. With ground, it looks untouched",
        default="", high=_LAYER_BYTES)
    mode: Literal["both", "cut", "fill"] = _option(
        "Mode", "choice", "Mode", "Which way the ground may move",
        choices={
            "both": "Lower and raise the ground",
            "cut": "Only lower the ground",
            "fill": "Only raise the ground",
        })
    strength: float = _option(
        "Strength", "ratio", "Mode", "How much of the change is made", default=1.0, low=0, high=1)
    protect: bool = _option(
        "Protect", "flag", "Mode",
        "Keep the banks of later edits off this footprint and, if it is paved, later pads too",
        default=True)
    mask: str = _option(
        "Mask", "text", "Mode",
        "The name of a mask that holds this edit's weight. Several edits may share one", default="")

    def __post_init__(self) -> None:
        for name, option in options_of(type(self)).items():
            value = getattr(self, name)
            if value is None and option.usual:
                value = option.usual(vars(self))
            object.__setattr__(self, name, option.checked(name, value))
        if self.sloped and self.blend_width:
            raise EarthworksError(
                "A bank has a blend_width, or a cut_angle and fill_angle, not both. Leave one out"
            )
        if self.height is not None and self.target != "curve":
            raise EarthworksError(
                f"height and target={self.target!r} both set the height. Leave one out; "
                "offset raises or lowers a target"
            )

    @property
    def sloped(self) -> bool:
        """Whether the bank is given by angles. One angle alone serves for both."""
        return self.cut_angle is not None or self.fill_angle is not None

    @property
    def options(self) -> dict[str, Any]:
        """Every option's value, by name."""
        return {name: getattr(self, name) for name in options_of(type(self))}


@dataclass(frozen=True, eq=False, kw_only=True)
class AreaOptions(Options):
    shore_width: float = _option(
        "Shore Width", "length", "Footprint",
        "The distance from the outline at which an area reaches its depth", default=0.0, low=0)
    inward: bool = _option(
        "Inward", "flag", "Footprint",
        "The outline is the bank's foot. The footprint lies one blend width inside it or, with "
        "none, is the innermost point", default=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class CorridorOptions(Options):
    width: float = _option(
        "Width", "length", "Footprint", "A corridor's full width, which a point's radius scales",
        default=0.0, low=0)
    section: Literal["flat", "crown", "v", "u", "swale"] = _option(
        "Section", "choice", "Footprint", "A corridor's shape from side to side",
        choices={
            "flat": "Level across",
            "crown": "The centre on the line, and the edges lower by the depth",
            "v": "A channel with straight sides, its rims at the line's height",
            "u": "A channel with a round bed, its rims at the line's height",
            "swale": "A channel with a round bed, whose rims are rounded too",
        })
    ends: Literal["round", "flat", "fade"] = _option(
        "Ends", "choice", "Footprint", "How an open corridor ends",
        choices={
            "round": "In a half circle",
            "flat": "Square, at the end point",
            "fade": "By fading into the ground over three widths",
        })
    max_grade: float | None = _option(
        "Max Grade", "ratio", "Target", "The steepest that a corridor climbs, as rise over run",
        low=0, high=100, suggested=0.1)
    pin: Literal["none", "start", "end", "both"] = _option(
        "Pin", "choice", "Target",
        "Which ends of a corridor meet the terrain, as earlier edits left it",
        choices={
            "none": "Neither end",
            "start": "The first point",
            "end": "The last point",
            "both": "Both ends",
        })
    meet: bool = _option(
        "Meet", "flag", "Target",
        "Ease into the earlier footprints that it ends on or crosses, and leave them as they are. "
        "Roads and water start with it",
        default=False, usual=_is_road_or_water)
    clearance: float | None = _option(
        "Clearance", "length", "Target",
        "Bridge earlier water, at least this far above it", low=0, suggested=3.0)
# fmt: on


_KNOWN: dict[type[Options], dict[str, Option]] = {}


def options_of(kind: type[Options]) -> dict[str, Option]:
    """The options that a kind of edit takes, by name."""
    if kind not in _KNOWN:
        _KNOWN[kind] = {it.name: it.metadata["option"] for it in fields(kind) if it.metadata}
    return _KNOWN[kind]


OPTIONS = options_of(CorridorOptions) | options_of(AreaOptions)


def usual_switches(options: Mapping[str, Any]) -> dict[str, bool]:
    """The switches that go by other options, as they are for an edit that is not given them."""
    return {name: option.usual(options) for name, option in OPTIONS.items() if option.usual}


def require_known(names: Iterable[str], also: Iterable[str] = ()) -> None:
    """Refuse a name that is no option of any edit, nor one of `also`."""
    known = {*OPTIONS, *also}
    for name in names:
        if name not in known:
            raise EarthworksError(
                f"{name!r} is not an option. There are: {', '.join(sorted(known))}"
            )


def overridden(defaults: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `options` over `defaults`, dropping the defaults that they rule out."""
    given = {name for name, value in options.items() if value is not None}
    dropped = set()
    if given & {"cut_angle", "fill_angle"}:
        dropped |= {"blend_width"}
    elif "blend_width" in given:
        dropped |= {"cut_angle", "fill_angle"}
    if "height" in given:
        dropped |= {"target"}
    elif "target" in given and str(options["target"]).lower() != "curve":
        dropped |= {"height"}
    return {**defaults, **{name: OPTIONS[name].default for name in dropped}, **options}


def in_effect(name: str, options: Mapping[str, Any]) -> bool:
    """Whether an option makes a difference, given the others of its edit.

    `options` may also say that a corridor is `closed` or `tilted`.
    """
    corridor, target = "inward" not in options, options["target"]
    sloped = options["cut_angle"] is not None or options["fill_angle"] is not None
    banked = bool(sloped or options["blend_width"] or options.get("inward"))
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
    conditions: dict[str, bool] = {
        **dict.fromkeys(("bank_shape", "rounding", "roughness"), banked),
        "ends": not looped,
        "blend_width": not sloped,
        "profile": banked and not sloped,
        "detail": banked and not (sloped or relative),
        "feature_size": banked and options["roughness"] > 0,
        "seed": banked and options["roughness"] > 0,
        "limit": sloped,
        "wall_height": walled,
        "wall_side": walled and options["wall_height"] > 0,
        "height": target == "curve",
        "smoothing": target in ("follow", "downhill"),
        "max_grade": eased or not level,
        "pin": not (looped or relative),
        "joins": bool(not level or eased or options.get("tilted") or options.get("ends") == "fade"),
        "depth": options.get("section") != "flat",
        "shore_width": options["depth"] > 0,
        **dict.fromkeys(("meet", "clearance", "infill"), not relative),
    }
    return name in options and conditions.get(name, True)
