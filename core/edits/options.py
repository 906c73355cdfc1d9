"""Every option of an edit, declared once.

The keyword arguments of the API, the Blender properties, the panel, the edits files and the
reference in the manual all follow from the fields here. After adding one, say in `combinations`
when it matters, and run `tools/reference.py`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..errors import EarthworksError
from .bank_shapes import READY
from .declaration import Option, declare, list_options
from .road_types import TYPE_BYTES, as_road_type

#: The longest name that Blender takes, and how much of that a paint layer's prefix leaves.
_NAME_BYTES, _LAYER_BYTES = 63, 46


def _is_road_or_water(options: Mapping[str, Any]) -> bool:
    return str(options.get("surface") or "ground").lower() != "ground"


def _is_levelled_pad(options: Mapping[str, Any]) -> bool:
    levelled = str(options.get("target")).lower() in ("mean", "lowest", "highest", "plane")
    return levelled and bool(options.get("protect", True))


# fmt: off
@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The options that every edit has. Lengths are metres and angles degrees."""

    margin: float = declare(
        "Margin", "length", "Footprint", "Grow the footprint by this much on every side",
        default=0.0, low=0)
    depth: float = declare(
        "Depth", "length", "Footprint",
        "How far the middle of an area or channel, or the edge of a crown, lies below the target",
        default=0.0, low=0, vertical=True)
    edge_roughness: float = declare(
        "Rough Edge", "ratio", "Footprint",
        "Bays and headlands in the footprint's edge, which for water is the waterline",
        default=0.0, low=0, high=1)
    surface: Literal["ground", "road", "water"] = declare(
        "Surface", "choice", "Footprint", "What the footprint is made of",
        choices={
            "ground": "Bare ground",
            "road": "Paving",
            "water": "Water, which rivers join and roads bridge. The target is its level",
        })
    road_type: str = declare(
        "Road Type", "text", "Footprint",
        "The paving, its cross-section and its markings: highway, street, track, path or your own",
        default="", high=TYPE_BYTES, parse=as_road_type)
    kerbs: bool = declare(
        "Kerbs", "flag", "Footprint",
        "Lay the kerbs and pavements, or the soft edges, that the type has", default=True)
    paint: str = declare(
        "Paint", "text", "Footprint",
        "The footprint's paint layer, in place of the one for its surface. Any name makes a layer",
        default="", high=_LAYER_BYTES)
    target: Literal[
        "curve", "relative", "mean", "lowest", "highest", "plane", "balanced", "follow", "downhill"
    ] = declare(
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
    height: float | None = declare(
        "Height", "length", "Target", "A fixed height, in place of the curve's own", vertical=True)
    offset: float = declare(
        "Offset", "length", "Target",
        "Raise or lower the target by this much. It is a mountain's height, and a canyon's depth",
        default=0.0, vertical=True)
    smoothing: float = declare(
        "Smoothing", "length", "Target", "The length over which followed ground is averaged",
        default=0.0, low=0)
    independent: bool = declare(
        "Independent", "flag", "Target",
        "Take no heights from the banks of other independent edits, so that a row of pads does not "
        "drift. Protected edits with a mean, lowest, highest or plane target start with it",
        default=False, usual=_is_levelled_pad)
    blend_width: float = declare(
        "Blend Width", "length", "Bank",
        "The distance over which the ground blends back. Zero is a hard edge",
        default=0.0, low=0)
    profile: Literal["linear", "smooth"] = declare(
        "Profile", "choice", "Bank", "The shape of the blend",
        choices={
            "linear": "Even from edge to edge",
            "smooth": "With no crease at either end",
        })
    cut_angle: float | None = declare(
        "Cut Angle", "angle", "Bank",
        "The slope of banks that rise to higher ground, in place of a blend width",
        low=0.5, high=89.9, suggested=45.0)
    fill_angle: float | None = declare(
        "Fill Angle", "angle", "Bank",
        "The slope of banks that fall to lower ground, in place of a blend width",
        low=0.5, high=89.9, suggested=33.0)
    limit: float | None = declare(
        "Limit", "length", "Bank",
        "Sloped banks fade out over the last quarter of this distance",
        low=0, suggested=50.0)
    wall_height: float = declare(
        "Wall Height", "length", "Bank",
        "The first so much of the bank's height is a retaining wall, at the footprint's edge",
        default=0.0, low=0, vertical=True)
    wall_side: Literal["both", "cut", "fill"] = declare(
        "Wall Side", "choice", "Bank", "Which banks start with a wall",
        choices={
            "both": "All of them",
            "cut": "Those that rise to higher ground",
            "fill": "Those that fall to lower ground",
        })
    joins: Literal["smooth", "nearest"] = declare(
        "Joins", "choice", "Bank", "What happens between stretches of different height",
        choices={
            "smooth": "Blend between them, with no wall",
            "nearest": "Take the nearest one's height, which leaves a wall halfway",
        })
    bank_shape: str | Sequence[Sequence[float]] = declare(
        "Bank Shape", "shape", "Bank",
        "A drawn profile, as points from (0, 0) to (1, 1), or one of "
        + ", ".join(READY), default="")
    rounding: float = declare(
        "Rounding", "length", "Bank", "The length over which a bank's crest and toe are rounded",
        default=0.0, low=0)
    roughness: float = declare(
        "Roughness", "ratio", "Bank",
        "Gullies, spurs and a wandering toe, in proportion to the bank's height",
        default=0.0, low=0, high=1)
    feature_size: float | None = declare(
        "Feature Size", "length", "Bank",
        "The spacing of the largest gullies, in place of one that suits the bank",
        low=1e-3, suggested=20.0)
    seed: int = declare(
        "Seed", "count", "Bank", "Picks the pattern of the roughness", default=0, low=0,
        high=2**31 - 1)
    fans: float = declare(
        "Fans", "ratio", "Bank",
        "How deeply the foot of a rough blend is buried, so that it runs out into the land",
        default=0.0, low=0, high=1)
    detail: float = declare(
        "Detail", "ratio", "Bank", "How much of the ground's own fine detail a blend keeps",
        default=0.0, low=0, high=1)
    infill: float = declare(
        "Infill", "length", "Bank",
        "Ramp evenly across gaps up to this wide: to earlier footprints, and inside hairpins",
        default=0.0, low=0)
    bank_paint: str = declare(
        "Bank Paint", "text", "Bank",
        "The bank's paint layer, in place of cut and fill. With ground, it looks untouched",
        default="", high=_LAYER_BYTES)
    mode: Literal["both", "cut", "fill"] = declare(
        "Mode", "choice", "Mode", "Which way the ground may move",
        choices={
            "both": "Lower and raise the ground",
            "cut": "Only lower the ground",
            "fill": "Only raise the ground",
        })
    strength: float = declare(
        "Strength", "ratio", "Mode", "How much of the change is made", default=1.0, low=0, high=1)
    protect: bool = declare(
        "Protect", "flag", "Mode",
        "Keep the banks of later edits off this footprint and, if it is paved, later pads too",
        default=True)
    mask: str = declare(
        "Mask", "text", "Mode",
        "The name of a mask that holds this edit's weight. Several edits may share one", default="",
        high=_NAME_BYTES)

    def __post_init__(self) -> None:
        for name, option in options_of(type(self)).items():
            value = getattr(self, name)
            if value is None and option.usual:
                value = option.usual(vars(self))
            object.__setattr__(self, name, option.check(name, value))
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
    shore_width: float = declare(
        "Shore Width", "length", "Footprint",
        "The distance from the outline at which an area reaches its depth", default=0.0, low=0)
    flood: bool = declare(
        "Flood", "flag", "Footprint",
        "Water lies at the target wherever the terrain inside the outline is lower, so the ground "
        "makes the shore. The depth is the least that it has offshore", default=False)
    spill: bool = declare(
        "Spill", "flag", "Footprint",
        "A flood stands no higher than the lowest terrain along its outline, where it would run "
        "out", default=False)
    inward: bool = declare(
        "Inward", "flag", "Footprint",
        "The outline is the bank's foot. The footprint lies one blend width inside it or, with "
        "none, is the innermost point", default=False)
    terrace_height: float = declare(
        "Terrace Height", "length", "Target",
        "Turn the ground into level steps of this height, along its own smoothed contours",
        default=0.0, low=0, vertical=True)
    fall: float = declare(
        "Fall", "ratio", "Target", "The slope at which a level target drains, as fall over run",
        default=0.0, low=0, high=1)
    fall_direction: float = declare(
        "Fall Direction", "angle", "Target",
        "The way that the water runs, anticlockwise from east. It turns with the curve",
        default=0.0, low=-360, high=360)
    stamp: Any = declare(  # noqa: RUF009 (the call gives a field, and not a default)
        "Stamp", "stamp", "Target",
        "A heightmap that is fitted to the outline's rectangle, and turns with the curve. Its "
        "range becomes 0 to the offset, above the target")
    stamp_fade: float = declare(
        "Fade", "ratio", "Target",
        "How far in from the outline a stamp fades, as a share of the way to its middle",
        default=0.4, low=0.01, high=1)
    stamp_midlevel: float = declare(
        "Midlevel", "ratio", "Target",
        "The share of a stamp's range that lies below the target, as a crater's floor does",
        default=0.0, low=0, high=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class CorridorOptions(Options):
    width: float = declare(
        "Width", "length", "Footprint", "A corridor's full width, which a point's radius scales",
        default=0.0, low=0)
    section: Literal["flat", "crown", "v", "u", "swale"] = declare(
        "Section", "choice", "Footprint", "A corridor's shape from side to side",
        choices={
            "flat": "Level across",
            "crown": "The centre on the line, and the edges lower by the depth",
            "v": "A channel with straight sides, its rims at the line's height",
            "u": "A channel with a round bed, its rims at the line's height",
            "swale": "A channel with a round bed, whose rims are rounded too",
        })
    ends: Literal["round", "flat", "fade"] = declare(
        "Ends", "choice", "Footprint", "How an open corridor ends",
        choices={
            "round": "In a half circle",
            "flat": "Square, at the end point",
            "fade": "By fading into the ground over three widths",
        })
    high_side: Literal["both", "left", "right", "uphill"] = declare(
        "High Side", "choice", "Bank",
        "Which side of the line takes its height. With one side only, the line is a cliff's rim",
        choices={
            "both": "A bank on each side, and no cliff",
            "left": "The left, going from the first point to the last",
            "right": "The right, going from the first point to the last",
            "uphill": "The side where the ground is higher already, such as the land at a shore",
        })
    scree: float = declare(
        "Scree", "ratio", "Bank", "How much of a cliff's height lies under fallen rock",
        default=0.0, low=0, high=1)
    meander: float = declare(
        "Meander", "ratio", "Footprint",
        "How far a corridor winds about its line. One that runs downhill winds only on flat ground",
        default=0.0, low=0, high=1)
    growth: float = declare(
        "Growth", "ratio", "Footprint",
        "How far a river's width and depth follow the water that it carries: from a trickle at its "
        "spring to its width, and more below a tributary", default=0.0, low=0, high=1)
    freeboard: float | None = declare(
        "Freeboard", "length", "Target",
        "Keep a river this far below its lower bank. It falls where the ground drops, into a pool",
        low=0, suggested=0.5, vertical=True)
    max_grade: float | None = declare(
        "Max Grade", "ratio", "Target", "The steepest that a corridor climbs, as rise over run",
        low=0, high=100, suggested=0.1)
    pin: Literal["none", "start", "end", "both"] = declare(
        "Pin", "choice", "Target",
        "Which ends of a corridor meet the terrain, as earlier edits left it",
        choices={
            "none": "Neither end",
            "start": "The first point",
            "end": "The last point",
            "both": "Both ends",
        })
    meet: bool = declare(
        "Meet", "flag", "Target",
        "Ease into the earlier footprints that it ends on or crosses, and leave them as they are. "
        "Roads and water start with it",
        default=False, usual=_is_road_or_water)
    clearance: float | None = declare(
        "Clearance", "length", "Target",
        "Bridge earlier water, at least this far above it", low=0, suggested=3.0, vertical=True)
    crossing: Literal["meet", "over", "under"] = declare(
        "Crossing", "choice", "Target", "What a road does at an earlier road that it crosses",
        choices={
            "meet": "Make a crossroads",
            "over": "Pass over it on a bridge, with headroom",
            "under": "Pass under it in a tunnel, with headroom",
        })
    bridge_height: float | None = declare(
        "Bridge Height", "length", "Target", "Fill that would be higher than this is a viaduct",
        low=0, suggested=12.0, vertical=True)
    tunnel_depth: float | None = declare(
        "Tunnel Depth", "length", "Target", "A cut that would be deeper than this is a tunnel",
        low=0, suggested=20.0, vertical=True)
    design_speed: float | None = declare(
        "Design Speed", "speed", "Target", "Bank the bends for this speed, in km/h, by up to 7%",
        low=0, high=500, suggested=60.0)
    markings: bool = declare(
        "Markings", "flag", "Footprint", "Show the lines or the ruts that the road's type has",
        default=True)
    guard_rails: bool = declare(
        "Guard Rails", "flag", "Footprint",
        "Stand a rail above drops of over about 3 m, if the road's type has one", default=True)
# fmt: on


_AREA_OPTIONS, _CORRIDOR_OPTIONS = list_options(AreaOptions), list_options(CorridorOptions)
OPTIONS: dict[str, Option] = _CORRIDOR_OPTIONS | _AREA_OPTIONS


def options_of(kind: type[Options]) -> dict[str, Option]:
    """Return the options that a class of edit takes, by name."""
    return _CORRIDOR_OPTIONS if issubclass(kind, CorridorOptions) else _AREA_OPTIONS
