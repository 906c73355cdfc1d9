"""Make an edit of one shape, from its feature's options and the user's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.arrays import Floats
from ...core.edits.options import OPTIONS, options_of, overridden, require_known
from ...core.edits.shapes import Area, Corridor, Edit
from ...core.errors import EarthworksError
from ..files import parse_json
from .features import Geometry, without_repeat
from .tags import USUAL_WIDTH, Tags, properties_of

#: What a corridor has beside its options.
LINE_SETTINGS = ("closed", "radius", "tilt", "gaps")
#: What a feature may give. Its anchor is counted from its first point.
OWN_SETTINGS = (*LINE_SETTINGS, "anchor")


def own_options(feature: Mapping[str, Any]) -> dict[str, Any]:
    own = properties_of(feature).get("earthworks") or {}
    if isinstance(own, str):  # a GIS keeps it in a text column
        own = parse_json(own)
    if not isinstance(own, dict):
        raise EarthworksError('Its earthworks property must be an object such as {"width": 8}')
    options = {name.lower(): value for name, value in own.items()}
    require_known(options, OWN_SETTINGS)
    # Null switches off an option that can be off. For any other it is a table's empty cell.
    return {
        name: value
        for name, value in options.items()
        if value is not None or (name in OPTIONS and OPTIONS[name].optional)
    }


def has_heights(parts: Sequence[Floats], options: Mapping[str, Any]) -> bool:
    """Converters write z = 0 for no height, which would dig down to the sea."""
    with_z = all(part.shape[1] == 3 for part in parts) and any(p[:, 2].any() for p in parts)
    return with_z or options.get("height") is not None


def given_options(
    shape: Geometry, defaults: Mapping[str, Any], own: Mapping[str, Any]
) -> dict[str, Any]:
    """The options that the user and the feature give a shape, and a target if it needs one."""
    taken = (
        {*options_of(Area), "anchor"} if shape.is_area else {*options_of(Corridor), *OWN_SETTINGS}
    )
    options = {name: value for name, value in overridden(defaults, own).items() if name in taken}
    if not has_heights(shape.parts, options):
        if not (own.get("target") or defaults.get("target")):
            options["target"] = "mean" if shape.is_area else "follow"
        if shape.is_area and "target" not in own:
            # Or each building of a town would be pulled towards the level of those before it.
            options.setdefault("independent", True)
    return options


def map_options(tags: Tags, target: Any, usual_width: float | None) -> dict[str, Any]:
    """What a map's line with no heights has, where neither the user nor the feature says."""
    width = tags.width or usual_width
    if width is None and tags.surface != "ground":
        width = USUAL_WIDTH
    follows = str(target).lower() in ("follow", "downhill")
    return {"meet": follows, "surface": tags.surface, "width": width}


def edit_of(shape: Geometry, options: Mapping[str, Any]) -> Edit:
    edit = _as_given(shape, options)
    if edit.anchor is None:
        return edit
    (east, north, turn), (x, y) = edit.anchor, edit.lines[0][0, :2].tolist()
    return replace(edit, anchor=(x + east, y + north, turn))


def _as_given(shape: Geometry, options: Mapping[str, Any]) -> Edit:
    parts = shape.parts
    if shape.is_area:
        rings = [without_repeat(part) for part in parts]
        outer = len(rings) - shape.holes
        return Area(rings[:outer], holes=rings[outer:], **options)
    line = without_repeat(parts[0])
    closed = options.get("closed", len(line) < len(parts[0]) and len(line) > 2)
    if not isinstance(closed, bool):
        raise EarthworksError(f"closed must be true or false, not {closed!r}")
    return Corridor(line if closed else parts[0], **{**options, "closed": closed})
