"""The options' names and types, for editors. `tools/reference.py` writes this file."""

# ruff: noqa: E501
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

# fmt: off
Surface = Literal["ground", "road", "water"]
Target = Literal["curve", "relative", "mean", "lowest", "highest", "plane", "balanced", "follow", "downhill"]
Profile = Literal["linear", "smooth"]
WallSide = Literal["both", "cut", "fill"]
Joins = Literal["smooth", "nearest"]
Mode = Literal["both", "cut", "fill"]
Section = Literal["flat", "crown", "v", "u", "swale"]
Ends = Literal["round", "flat", "fade"]
HighSide = Literal["both", "left", "right", "uphill"]
Pin = Literal["none", "start", "end", "both"]
Crossing = Literal["meet", "over", "under"]
# fmt: on


class OptionKeywords(TypedDict, total=False):
    margin: float
    depth: float
    edge_roughness: float
    surface: Surface
    road_type: str | Mapping[str, object]
    kerbs: bool
    paint: str
    target: Target
    height: float | None
    offset: float
    smoothing: float
    independent: bool
    blend_width: float
    profile: Profile
    cut_angle: float | None
    fill_angle: float | None
    limit: float | None
    wall_height: float
    wall_side: WallSide
    joins: Joins
    bank_shape: str | Sequence[Sequence[float]]
    rounding: float
    roughness: float
    feature_size: float | None
    seed: int
    fans: float
    detail: float
    infill: float
    bank_paint: str
    mode: Mode
    strength: float
    protect: bool
    mask: str
    width: float
    section: Section
    ends: Ends
    high_side: HighSide
    scree: float
    meander: float
    growth: float
    freeboard: float | None
    max_grade: float | None
    pin: Pin
    meet: bool
    clearance: float | None
    crossing: Crossing
    bridge_height: float | None
    tunnel_depth: float | None
    design_speed: float | None
    markings: bool
    guard_rails: bool
    shore_width: float
    flood: bool
    spill: bool
    inward: bool
    terrace_height: float
    fall: float
    fall_direction: float
    stamp: Any | None
    stamp_fade: float
    stamp_midlevel: float


class OptionAttributes:
    margin: float
    depth: float
    edge_roughness: float
    surface: Surface
    road_type: str | Mapping[str, object]
    kerbs: bool
    paint: str
    target: Target
    height: float | None
    offset: float
    smoothing: float
    independent: bool
    blend_width: float
    profile: Profile
    cut_angle: float | None
    fill_angle: float | None
    limit: float | None
    wall_height: float
    wall_side: WallSide
    joins: Joins
    bank_shape: str | Sequence[Sequence[float]]
    rounding: float
    roughness: float
    feature_size: float | None
    seed: int
    fans: float
    detail: float
    infill: float
    bank_paint: str
    mode: Mode
    strength: float
    protect: bool
    mask: str
    width: float
    section: Section
    ends: Ends
    high_side: HighSide
    scree: float
    meander: float
    growth: float
    freeboard: float | None
    max_grade: float | None
    pin: Pin
    meet: bool
    clearance: float | None
    crossing: Crossing
    bridge_height: float | None
    tunnel_depth: float | None
    design_speed: float | None
    markings: bool
    guard_rails: bool
    shore_width: float
    flood: bool
    spill: bool
    inward: bool
    terrace_height: float
    fall: float
    fall_direction: float
    stamp: Any | None
    stamp_fade: float
    stamp_midlevel: float
