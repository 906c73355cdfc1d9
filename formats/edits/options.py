"""Choose the options of a shape's edit, and make that edit.

From the weakest to the strongest, options come from the map's tags, a preset, the user's defaults
and the feature's own `earthworks` property.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from ...core.checks import require_choice, require_flag
from ...core.edits.combinations import (
    check_overrides,
    imply_preset,
    override_options,
    require_known,
)
from ...core.edits.options import OPTIONS, options_of
from ...core.edits.presets import ROAD_WIDTH, AreaPreset, CorridorPreset, Recipe
from ...core.edits.shapes import Area, Corridor, Edit
from ...core.errors import EarthworksError
from ...core.geometry.lines import measure_stations
from ..crs import require_crs_text
from ..files import parse_json
from ..stamps import locate_stamp
from ..vectors.features import Feature
from .shapes import Shape, drop_closing_point
from .tags import Tags

#: Where the heights of edits may come from.
HEIGHTS = {
    "auto": "The file's, unless they are plainly not the ground's",
    "file": "The file's, wherever it has any",
    "ground": "The ground's. The file's are ignored",
}
#: "auto" gives a preset only to what is tagged as a road, a railway or water. "plain" gives none.
LINE_PRESETS, AREA_PRESETS = (
    ("auto", "plain", *get_args(each)) for each in (CorridorPreset, AreaPreset)
)
#: The fields of `Choices` that scripts and the command line give by name.
NAMED_CHOICES = ("layer", "crs", "heights", "outlines", "line_preset", "area_preset", "natural")

#: The options by which drawn water strays from its line.
_WANDERING = ("meander", "growth", "edge_roughness")
#: The levels that these presets take if nothing gives them one.
_WATER_LEVELS: dict[str, dict[str, Any]] = {"lake": {"target": "lowest"}, "sea": {"height": 0.0}}
#: What a corridor takes besides its options.
_LINE_SETTINGS = ("closed", "radius", "tilt", "spot_heights", "gaps", "structures")
#: What a feature may give besides options. Its anchor is counted from its first point.
FEATURE_SETTINGS = (*_LINE_SETTINGS, "anchor", "metre")
_AREA_KEYS = {*options_of(Area), "anchor", "metre"}
_CORRIDOR_KEYS = {*options_of(Corridor), *FEATURE_SETTINGS}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How the user wants a file read. `read_edits` describes the fields up to `defaults`."""

    layer: Any = None
    crs: str | None = None
    heights: str = "auto"
    outlines: bool | None = None
    line_preset: str = "auto"
    area_preset: str = "auto"
    natural: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: Options for the shapes that get no preset. The defaults override them.
    plain: Mapping[str, Any] = field(default_factory=dict)
    #: The width of lines that get none from the defaults, the file or their class.
    usual_width: float | None = None

    def __post_init__(self) -> None:
        require_choice("heights", self.heights, HEIGHTS)
        require_choice("line_preset", self.line_preset, LINE_PRESETS)
        require_choice("area_preset", self.area_preset, AREA_PRESETS)
        require_flag("natural", self.natural)
        if self.outlines not in (None, True, False):
            raise EarthworksError(f"outlines must be True, False or None, not {self.outlines!r}")
        require_crs_text(self.crs)
        require_known(self.defaults, _LINE_SETTINGS)
        checked = {
            name: OPTIONS[name].check(name, value) if name in OPTIONS else value
            for name, value in self.defaults.items()
            if value is not None
        }
        object.__setattr__(self, "defaults", checked)


def parse_options(feature: Feature, path: Path) -> dict[str, Any]:
    """Return the options in the `earthworks` property of a feature of the file at `path`."""
    given = feature.properties.get("earthworks") or {}
    if isinstance(given, str):  # a GIS keeps the object in a column of text
        given = parse_json(given)
    if not isinstance(given, dict):
        raise EarthworksError('Its earthworks property must be an object such as {"width": 8}')
    options = {name.lower(): value for name, value in given.items()}
    require_known(options, (*FEATURE_SETTINGS, "preset", "natural"))
    if "stamp" in options:
        options["stamp"] = locate_stamp(options["stamp"], path)
    if options.get("natural") is not None:
        require_flag("natural", options["natural"])
    # Null switches off an option that can be off. For any other it is only a table's empty cell.
    return {
        name: value
        for name, value in options.items()
        if value is not None or (name in OPTIONS and OPTIONS[name].optional)
    }


def find_given_target(shape: Shape, choices: Choices) -> str | None:
    """Return the target that the feature or the user names, or "height" for a fixed height."""
    if override_options(choices.defaults, shape.options).get("height") is not None:
        return "height"
    target = shape.options.get("target") or choices.defaults.get("target")
    return str(target).lower() if target else None


def has_heights(shape: Shape, choices: Choices) -> bool:
    """Whether the edit gets its heights from its points or a fixed height, and not the ground."""
    return shape.has_heights or find_given_target(shape, choices) == "height"


def choose_options(shape: Shape, choices: Choices, *, ours: bool) -> dict[str, Any]:
    """Return the keywords for a shape's edit. A file that is `ours` gets nothing from its tags."""
    if shape.tags.water == "coast" and not ours:  # a `Part` comes with all its options
        return dict(shape.options)
    preset = choose_preset(shape, choices, ours=ours)
    if shape.is_area:
        preset = imply_preset(preset, {**choices.defaults, **shape.options})
    start = _expand_preset(preset, shape, choices, ours=ours)
    if preset == "road" and not ours:
        start |= _suit_class(shape.tags, start)
    usual_width = choices.usual_width
    if preset in (None, "road", "river"):
        usual_width = start.pop("width", usual_width)
    given = override_options(override_options(start, choices.defaults), shape.options)
    keys = _AREA_KEYS if shape.is_area else _CORRIDOR_KEYS
    options = {name: value for name, value in given.items() if name in keys}
    on_ground = not has_heights(shape, choices)
    if on_ground and not find_given_target(shape, choices) and options.get("height") is None:
        options["target"] = start.get("target", "mean" if shape.is_area else "follow")
    if shape.is_area:
        if on_ground and "target" not in shape.options and preset not in ("mountain", "stamp"):
            # Otherwise each building of a town would be pulled towards the level of earlier ones.
            options.setdefault("independent", True)
    elif on_ground and not ours:
        options = _make_line_defaults(shape.tags, options["target"], usual_width) | options
    else:
        options.setdefault("width", (preset and shape.tags.width) or usual_width)
        if options.get("surface") == "road" and shape.tags.off_ground and not ours:
            length = float(measure_stations(shape.line)[-1])
            options.setdefault("structures", [(shape.tags.structure, 0.0, length)])
    return options


def make_edit(shape: Shape, options: Mapping[str, Any]) -> Edit:
    edit: Edit
    if shape.is_area:
        polygons = [list(map(drop_closing_point, rings)) for rings in shape.polygons]
        holes = [hole for rings in polygons for hole in rings[1:]]
        edit = Area([rings[0] for rings in polygons], holes=holes, **options)
    else:
        line = drop_closing_point(shape.line)
        closed = options.get("closed", len(line) < len(shape.line) and len(line) > 2)
        if not isinstance(closed, bool):
            raise EarthworksError(f"closed must be true or false, not {closed!r}")
        edit = Corridor(line if closed else shape.line, **{**options, "closed": closed})
    if edit.anchor is None:
        return edit
    (east, north, turn), (x, y) = edit.anchor, edit.lines[0][0, :2].tolist()
    return replace(edit, anchor=(x + east, y + north, turn))


def choose_preset(shape: Shape, choices: Choices, *, ours: bool = False) -> str | None:
    """Tags correct the user's preset, so that a river is not paved, nor a house flooded."""
    preset: str | None = shape.options.get("preset")
    require_choice("preset", preset, get_args(AreaPreset if shape.is_area else CorridorPreset))
    if preset or ours:
        return preset
    tags, wet = shape.tags, shape.tags.surface == "water"
    preset = choices.area_preset if shape.is_area else choices.line_preset
    if shape.is_area:
        if preset in ("auto", "pad", "lake") and wet:
            return "lake"
        if preset == "lake" and tags.building:
            return "pad"
    elif preset in ("auto", "road", "river") and (wet or tags.is_way):
        return "river" if wet else "road"
    return None if preset in ("auto", "plain") else preset


def _expand_preset(
    preset: str | None, shape: Shape, choices: Choices, *, ours: bool
) -> dict[str, Any]:
    """Return a preset's options. Roads and lakes get their real sizes, on any terrain."""
    own = {
        key: shape.options.get(key) or choices.defaults.get(key) for key in ("width", "road_type")
    }
    given, line_class = check_overrides(own), shape.tags.line_class
    is_classed = preset in ("road", "river") and not ours
    recipe = Recipe(
        preset=preset,
        corridor=not shape.is_area,
        extent=max(shape.bounds.size),
        natural=shape.options.get("natural", choices.natural),
        width=given.get("width") or (line_class.width if line_class and is_classed else None),
        road_width=choices.usual_width or ROAD_WIDTH,
        road_type=given.get("road_type"),
    )
    options = recipe.options()
    if preset is None:  # then the edit has only the widths that it is given
        del options["blend_width"]
        if not recipe.road_type:
            del options["width"]
        return options | dict(choices.plain)
    if preset == "river":  # a line with no class is no wider than a road
        options["width"] = recipe.road_width
    if not ours:  # a map's water keeps its course, its width and its shore
        options = {name: value for name, value in options.items() if name not in _WANDERING}
    if preset == "lake" and shape.river_width:
        options |= _suit_river(shape.river_width, options)
    if not shape.has_heights:
        return options | _WATER_LEVELS.get(preset, {})
    # The file has the levels and grades already.
    unwanted = () if options.get("target") == "relative" else ("target", "max_grade")
    return {name: value for name, value in options.items() if name not in unwanted}


def _suit_river(width: float, lake: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a lake's options become for a river, whose length says nothing of its size."""
    sizes = {"depth": width / 8, "shore_width": width / 2, "blend_width": 1.5 * width}
    return {name: min(round(size, 2), lake[name]) for name, size in sizes.items()}


def _suit_class(tags: Tags, start: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a road's class changes in the options that it would `start` with."""
    if not (tags.line_class and tags.is_way):
        return {}
    # The map says where its bridges and tunnels are. Any other deep fill or cut is more likely a
    # fault of coarse ground, and is easier to overlook than a viaduct that is not there.
    options: dict[str, Any] = {
        "road_type": tags.road_type,
        "bridge_height": None,
        "tunnel_depth": None,
    }
    if start.get("max_grade") and tags.line_class.max_grade:
        options["max_grade"] = tags.line_class.max_grade
    return options


def _make_line_defaults(tags: Tags, target: Any, usual_width: float | None) -> dict[str, Any]:
    """Return the options that a map's line with no heights gets from its tags."""
    follows = str(target).lower() in ("follow", "downhill")
    options = {"meet": follows, "surface": tags.surface, "width": tags.width or usual_width}
    return options | ({"road_type": tags.road_type} if tags.surface == "road" else {})
