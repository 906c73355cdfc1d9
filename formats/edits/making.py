"""Make an edit of one shape, from its feature's options, the user's, and a preset's."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from ...core.checks import require_choice, require_flag
from ...core.edits.options import OPTIONS, options_of, overridden, require_known
from ...core.edits.presets import AreaPreset, CorridorPreset, Recipe
from ...core.edits.shapes import Area, Corridor, Edit, given_options
from ...core.errors import EarthworksError
from ..features.plain import Feature
from ..files import parse_json
from .heights import HEIGHTS
from .shapes import Shape, without_repeat
from .tags import USUAL_WIDTH, Tags

#: What a corridor has beside its options.
LINE_SETTINGS = ("closed", "radius", "tilt", "gaps")
#: What a feature may give. Its anchor is counted from its first point.
OWN_SETTINGS = (*LINE_SETTINGS, "anchor")
#: "auto" gives a preset only to what is tagged as a road, a railway or water; "plain" none.
LINE_PRESETS, AREA_PRESETS = (
    ("auto", "plain", *get_args(each)) for each in (CorridorPreset, AreaPreset)
)

#: The `Choices` that scripts and the command line give by name.
ARGUMENTS = ("layer", "crs", "heights", "outlines", "line_preset", "area_preset", "natural")

_TAKEN = {True: {*options_of(Area), "anchor"}, False: {*options_of(Corridor), *OWN_SETTINGS}}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How the user wants a file read. The first are as `read_edits` has them."""

    layer: Any = None
    crs: str | None = None
    heights: str = "auto"
    outlines: bool | None = None
    line_preset: str = "auto"
    area_preset: str = "auto"
    natural: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: Beneath the defaults, for the shapes that have no preset.
    plain: Mapping[str, Any] = field(default_factory=dict)
    #: For lines whose width neither the defaults nor the file gives.
    usual_width: float | None = None

    def __post_init__(self) -> None:
        require_choice("heights", self.heights, HEIGHTS)
        require_choice("line_preset", self.line_preset, LINE_PRESETS)
        require_choice("area_preset", self.area_preset, AREA_PRESETS)
        require_flag("natural", self.natural)
        if self.outlines not in (None, True, False):
            raise EarthworksError(f"outlines must be True, False or None, not {self.outlines!r}")
        if not isinstance(self.crs, str | None):
            raise EarthworksError(f"crs must be text such as 'EPSG:32632', not {self.crs!r}")
        require_known(self.defaults, LINE_SETTINGS)
        checked = {
            name: OPTIONS[name].checked(name, value) if name in OPTIONS else value
            for name, value in self.defaults.items()
            if value is not None
        }
        object.__setattr__(self, "defaults", checked)


def own_options(feature: Feature) -> dict[str, Any]:
    own = feature.properties.get("earthworks") or {}
    if isinstance(own, str):  # a GIS keeps it in a text column
        own = parse_json(own)
    if not isinstance(own, dict):
        raise EarthworksError('Its earthworks property must be an object such as {"width": 8}')
    options = {name.lower(): value for name, value in own.items()}
    require_known(options, (*OWN_SETTINGS, "preset", "natural"))
    if options.get("natural") is not None:
        require_flag("natural", options["natural"])
    # Null switches off an option that can be off. For any other it is a table's empty cell.
    return {
        name: value
        for name, value in options.items()
        if value is not None or (name in OPTIONS and OPTIONS[name].optional)
    }


def given_target(shape: Shape, choices: Choices) -> str | None:
    """The target that the feature or the user names. A fixed height is "height"."""
    given = overridden(choices.defaults, shape.own)
    if given.get("height") is not None:
        return "height"
    target = shape.own.get("target") or choices.defaults.get("target")
    return str(target).lower() if target else None


def options_for(shape: Shape, choices: Choices, *, ours: bool) -> dict[str, Any]:
    """All that is known of a shape's edit. A file that is `ours` is taken as it is."""
    preset = _own_preset(shape) if ours else _preset_for(shape, choices)
    start = _preset_options(preset, shape, choices)
    usual_width = start.pop("width", None) if preset in ("road", "river") else choices.usual_width
    given = overridden(overridden(start, choices.defaults), shape.own)
    options = {name: value for name, value in given.items() if name in _TAKEN[shape.is_area]}
    on_ground = not has_heights(shape, choices)
    if on_ground and not given_target(shape, choices):
        options["target"] = start.get("target", "mean" if shape.is_area else "follow")
    if shape.is_area:
        if on_ground and "target" not in shape.own and preset != "mountain":
            # Or each building of a town would be pulled towards the level of those before it.
            options.setdefault("independent", True)
    elif on_ground and not ours:
        options = _map_options(shape.tags, options["target"], usual_width) | options
    else:
        options.setdefault("width", (preset and shape.tags.width) or usual_width)
    return options


def has_heights(shape: Shape, choices: Choices) -> bool:
    return shape.has_heights or given_target(shape, choices) == "height"


def _own_preset(shape: Shape) -> str | None:
    preset: str | None = shape.own.get("preset")
    require_choice("preset", preset, get_args(AreaPreset if shape.is_area else CorridorPreset))
    return preset


def _preset_for(shape: Shape, choices: Choices) -> str | None:
    """A map's river is not paved, nor its houses flooded, for being in one file with the rest."""
    if own := _own_preset(shape):
        return own
    tags, wet = shape.tags, shape.tags.surface == "water"
    if shape.is_area:
        preset = choices.area_preset
        if preset in ("auto", "pad", "lake") and wet:
            return "lake"
        if preset == "lake" and tags.building:
            return "pad"
    else:
        preset = choices.line_preset
        if preset in ("auto", "road", "river") and (wet or tags.is_way):
            return "river" if wet else "road"
    return None if preset in ("auto", "plain") else preset


def _preset_options(preset: str | None, shape: Shape, choices: Choices) -> dict[str, Any]:
    """A map's roads and lakes have their real sizes, however large the terrain."""
    given = given_options({"width": shape.own.get("width") or choices.defaults.get("width")})
    recipe = Recipe(
        preset=preset,
        corridor=not shape.is_area,
        extent=max(shape.bounds.size),
        natural=shape.own.get("natural", choices.natural),
        width=given.get("width"),
        road_width=choices.usual_width or USUAL_WIDTH,
    )
    options = recipe.options()
    if preset is None:  # then it has only the widths that it is given
        del options["width"], options["blend_width"]
        return options | dict(choices.plain)
    if preset == "river":  # a map's streams are no wider than its roads
        options["width"] = recipe.road_width
    if not shape.has_heights:
        return options | ({"target": "lowest"} if preset == "lake" else {})
    # The file has the levels and grades already.
    unwanted = () if options.get("target") == "relative" else ("target", "max_grade")
    return {name: value for name, value in options.items() if name not in unwanted}


def _map_options(tags: Tags, target: Any, usual_width: float | None) -> dict[str, Any]:
    """What a map's line with no heights has, where neither the user nor the feature says."""
    width = tags.width or usual_width
    if width is None and (tags.surface != "ground" or tags.is_way):
        width = USUAL_WIDTH
    follows = str(target).lower() in ("follow", "downhill")
    return {"meet": follows, "surface": tags.surface, "width": width}


def edit_of(shape: Shape, options: Mapping[str, Any]) -> Edit:
    edit = _as_given(shape, options)
    if edit.anchor is None:
        return edit
    (east, north, turn), (x, y) = edit.anchor, edit.lines[0][0, :2].tolist()
    return replace(edit, anchor=(x + east, y + north, turn))


def _as_given(shape: Shape, options: Mapping[str, Any]) -> Edit:
    if shape.is_area:
        polygons = [list(map(without_repeat, rings)) for rings in shape.polygons]
        holes = [hole for rings in polygons for hole in rings[1:]]
        return Area([rings[0] for rings in polygons], holes=holes, **options)
    line = without_repeat(shape.line)
    closed = options.get("closed", len(line) < len(shape.line) and len(line) > 2)
    if not isinstance(closed, bool):
        raise EarthworksError(f"closed must be true or false, not {closed!r}")
    return Corridor(line if closed else shape.line, **{**options, "closed": closed})
