"""Options to start from.

A preset's lengths follow from the edit's own width or extent, so that it suits any scale. A new
preset is a function, an entry in `PRESETS`, and a name in `AreaPreset` or `CorridorPreset`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from .combinations import override_options
from .road_types import read_road_type

AreaPreset = Literal["pad", "lake", "plateau", "mountain", "sea", "terraces", "stamp"]
CorridorPreset = Literal["road", "river", "ridge", "canyon", "cliff"]
#: The presets that shape the land itself.
LANDFORMS = "mountain", "ridge", "canyon", "cliff", "terraces"

#: A road is this many metres wide, unless it is told otherwise.
ROAD_WIDTH = 8.0
#: A river is this many times as wide as a road.
_RIVER_WIDTHS = 1.5
#: A terrain that is fewer metres across than this is taken for a scale model of one of this size.
SMALLEST_SITE = 100.0
#: The banks of what should look as if nature had made it keep the ground's own paint.
_GRASSED = {"bank_paint": "ground"}
#: A natural bank is steepest at the water. One that started level would look like a kerb.
_SHORE = {
    "edge_roughness": 0.7,
    "profile": "linear",
    "bank_shape": "peak",
    "rounding": 0.0,
    "detail": 0.0,
}


class Sizes(NamedTuple):
    """The lengths that a preset's own lengths are in proportion to."""

    #: A blend width that suits the edit.
    blend: float
    #: The width of a road that would suit the edit.
    width: float
    #: How far across the edit's shape is.
    extent: float
    #: The length of a metre, which is less on a scale model.
    metre: float
    #: The usual slope of the ground there, as rise over run.
    slope: float


class Preset(NamedTuple):
    label: str
    help: str
    #: "area" or "corridor".
    footprint: str
    options: Callable[[Sizes], dict[str, Any]]
    #: What `natural` changes in it, beyond its bank.
    natural: Callable[[Sizes], dict[str, Any]] | None = None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """All that a new edit's options follow from. Scripts, files and buttons each make one."""

    preset: str | None
    corridor: bool
    #: The longer side of the shape's bounds.
    extent: float
    #: Whether its banks are rounded and rough.
    natural: bool = False
    #: The width that the edit was given, if any.
    width: float | None = None
    #: The width of a road that is given none.
    road_width: float = ROAD_WIDTH
    #: How many units of length make a metre.
    metre: float = 1.0
    #: The `road_type` that the edit was given, if any. Its usual width is in proportion to
    #: `road_width`, so that a model's track is narrow too.
    road_type: str | None = None
    #: The usual slope of the ground under the shape. Where that is not known, it is a hillside's.
    slope: float = 0.25

    def options(self) -> dict[str, Any]:
        """Return the preset's options, over the natural ones and a suitable width and blend."""
        sizes = self._choose_sizes()
        width = sizes.width if self.corridor else _round(self.road_width, self.metre)
        start: dict[str, Any] = {"width": width, "blend_width": sizes.blend}
        if self.natural:
            start |= {"rounding": 0.4 * sizes.width, "roughness": 0.3, "detail": 0.7}
        start = override_options(start, PRESETS[self.preset].options(sizes) if self.preset else {})
        if self.natural and self.preset and (natural := PRESETS[self.preset].natural):
            start = override_options(start, natural(sizes))
        if self.road_type:
            return {"surface": "road", **start, "road_type": self.road_type}
        return start

    def _choose_sizes(self) -> Sizes:
        width, extent = _round(self.road_width, self.metre), self.extent
        if self.corridor and (road_type := read_road_type(self.road_type or "")):
            width = self.road_width * road_type.width / ROAD_WIDTH
        if self.corridor and self.width:
            width = self.width / (_RIVER_WIDTHS if self.preset == "river" else 1)
        usual_blend = 3 * width if self.corridor else max(6 * width, extent / 10)
        blend = min(0.4 * extent, usual_blend)
        if not self.corridor:
            width = min(width, _round(extent / 2, self.metre))
        metre = min(self.metre, self.road_width / ROAD_WIDTH)
        blend, extent = _round(blend, self.metre), _round(extent, self.metre)
        return Sizes(blend, width, extent, metre, self.slope)


def _round(length: float, metre: float) -> float:
    """Round a length to two figures in metres, as a person would type it."""
    return float(f"{length / metre:.2g}") * metre


def resize_for_type(recipe: Recipe, options: Mapping[str, Any], road_type: str) -> dict[str, Any]:
    """Return the sizes that change when a road with some `options` takes another type.

    Those are the sizes that are still as the `recipe` gives them for the road's present type.
    """
    old, new = (replace(recipe, road_type=each) for each in (options["road_type"], road_type))
    if not _is_same(options["width"], old.options()["width"]):
        return {}
    before, after = old.options(), new.options()
    return {
        name: value
        for name, value in after.items()
        if isinstance(value, float) and _is_same(options[name], before[name])
    }


def _is_same(one: float | None, other: float) -> bool:
    """Blender stores numbers as float32, so they come back a little changed."""
    return one is not None and math.isclose(one, other, rel_tol=1e-5)


def metre_for(side: float, metre: float) -> float:
    """Return what stands for a `metre` on a terrain that is `side` across. A model's is shorter."""
    return min(metre, side / SMALLEST_SITE)


def suggest_road_width(side: float, metre: float) -> float:
    """Return the width of a new road on a terrain that is `side` across. A model's is narrower."""
    return _round(ROAD_WIDTH * metre_for(side, metre), metre)


def _pad(sizes: Sizes) -> dict[str, Any]:
    bank = {"cut_angle": 45.0, "fill_angle": 33.0, "limit": 3 * sizes.blend}
    return {"target": "balanced", **bank, "infill": 1.5 * sizes.width}


def _road(sizes: Sizes) -> dict[str, Any]:
    return {
        "surface": "road",
        "target": "follow",
        "meet": True,
        "clearance": sizes.width * 3 / 8,
        "smoothing": 10 * sizes.width,
        "max_grade": 0.12,
        "road_type": "highway",
        "bridge_height": max(12 * sizes.metre, 1.5 * sizes.width),
        "tunnel_depth": max(20 * sizes.metre, 2.5 * sizes.width),
        "cut_angle": 50.0,
        "fill_angle": 38.0,
        "limit": 6 * sizes.width,
        "infill": 3 * sizes.width,
        **_long_gullies(sizes),
    }


def _river(sizes: Sizes) -> dict[str, Any]:
    return {
        "surface": "water",
        "target": "downhill",
        "meet": True,
        "smoothing": 4 * sizes.width,
        "width": _RIVER_WIDTHS * sizes.width,
        "section": "swale",
        "depth": sizes.width / 4,
        "blend_width": 2 * sizes.width,
        "profile": "smooth",
        **_GRASSED,
        **_long_gullies(sizes),
    }


def _natural_river(sizes: Sizes) -> dict[str, Any]:
    course = {"meander": 0.7, "growth": 1.0, "freeboard": sizes.width / 16}
    bed = {"section": "u", "depth": sizes.width / 5}
    return {**course, **bed, "blend_width": 3 * sizes.width, "roughness": 0.4, **_SHORE}


def _natural_lake(sizes: Sizes) -> dict[str, Any]:
    return {"shore_width": _lake(sizes)["shore_width"] / 2, **_SHORE}


def _long_gullies(sizes: Sizes) -> dict[str, Any]:
    # If the bank is made rough, gullies that suited its small width would look like a comb.
    return {"feature_size": 4 * sizes.width}


def _lake(sizes: Sizes) -> dict[str, Any]:
    # However large a lake is, its shore takes no more of the land around it.
    blend = min(sizes.blend, 6 * sizes.width)
    bed = {"depth": blend / 5, "shore_width": blend * 0.75}
    return {"surface": "water", **bed, "blend_width": blend, "profile": "smooth", **_GRASSED}


def _sea(sizes: Sizes) -> dict[str, Any]:
    # The shelf is gentle, so that it leaves beaches as they are, and deepens only a flat sea.
    shelf = min(sizes.extent / 10, 750 * sizes.metre)
    bed = {"depth": shelf / 25, "shore_width": shelf}
    return {"surface": "water", "flood": True, **bed, "protect": False}


def _plateau(sizes: Sizes) -> dict[str, Any]:
    # Unprotected, so that pads and roads on top of it get their banks.
    return {"target": "highest", "mode": "fill", "profile": "smooth", "protect": False, **_GRASSED}


def _mountain(sizes: Sizes) -> dict[str, Any]:
    # It stands on what is there, so that mountains which overlap make a range with no crease.
    shape = {"inward": True, "blend_width": 0.0, "bank_shape": "peak", "fans": 1.0}
    return {
        "target": "relative",
        "offset": 0.2 * sizes.extent,
        **shape,
        **_rugged(0.26 * sizes.extent),
    }


def _stamp(sizes: Sizes) -> dict[str, Any]:
    # Until it is given its heightmap, it is a plain mound.
    mound = {"inward": True, "blend_width": 0.2 * sizes.extent, "profile": "smooth"}
    land = {"target": "relative", "protect": False, **_GRASSED}
    return {"offset": 0.2 * sizes.extent, **mound, **land}


def _ridge(sizes: Sizes) -> dict[str, Any]:
    blend = 0.42 * sizes.extent
    shape = {"width": 0.0, "blend_width": blend, "bank_shape": "peak", "fans": 1.0, "detail": 0.7}
    return {"offset": 0.175 * sizes.extent, "mode": "fill", **shape, **_rugged(0.6 * blend)}


def _canyon(sizes: Sizes) -> dict[str, Any]:
    blend = 0.42 * sizes.extent
    return {
        "target": "downhill",
        "smoothing": blend,
        "offset": -0.27 * blend,
        "mode": "cut",
        "width": max(sizes.width, blend / 20),
        "blend_width": blend,
        "bank_shape": "strata",
        "detail": 0.5,
        **_rugged(blend),
        "roughness": 1.0,
    }


def _cliff(sizes: Sizes) -> dict[str, Any]:
    # A long cliff is not much higher than a short one. Its top dips too gently to show a back rim.
    height = min(sizes.extent / 8, 2 * math.sqrt(sizes.extent * sizes.metre))
    height = _round(height, sizes.metre)
    top = {"blend_width": 8 * height, "profile": "smooth", "detail": 0.8}
    return {
        "high_side": "uphill",
        "target": "follow",
        "smoothing": 3 * height,
        "offset": height,
        "mode": "fill",
        "width": 0.0,
        "scree": 0.25,
        **top,
        **_rugged(height),
        "rounding": 0.0,
    }


def _terraces(sizes: Sizes) -> dict[str, Any]:
    # The treads of a large field are wider, but its steps stay of a height that can be built.
    tread = min(sizes.extent / 8, 0.55 * math.sqrt(sizes.extent * sizes.metre))
    step = _round(tread * min(max(sizes.slope, 0.05), 0.2 + sizes.slope / 4), sizes.metre)
    # On steep ground the risers are steeper, to leave room for the treads.
    angle = float(min(max(round(math.degrees(math.atan(4 * sizes.slope))), 50), 72))
    return {
        "terrace_height": step,
        "height": 0.0,
        "smoothing": _round(3 * tread, sizes.metre),
        "cut_angle": angle,
        "fill_angle": angle,
        "roughness": 0.3,
        "protect": False,
        "paint": "field",
        "bank_paint": "scrub",
    }


def _rugged(feature_size: float) -> dict[str, Any]:
    # Unprotected, so that pads and roads on it get their banks.
    finish = {"roughness": 0.8, "feature_size": feature_size, "rounding": feature_size / 60}
    return {**finish, "protect": False, **_GRASSED}


PRESETS = {
    "pad": Preset("Pad", "Level ground where cut equals fill, with sloped banks", "area", _pad),
    "road": Preset("Road", "Follows the ground, smoothed, at up to 12%", "corridor", _road),
    "river": Preset(
        "River", "A round channel that only runs downhill", "corridor", _river, _natural_river
    ),
    "lake": Preset(
        "Lake", "The outline is the shore, at water level", "area", _lake, _natural_lake
    ),
    "plateau": Preset("Plateau", "Raised level with the highest ground in it", "area", _plateau),
    "mountain": Preset("Mountain", "The outline is its foot", "area", _mountain),
    "ridge": Preset("Ridge", "The line, raised by the offset, is its crest", "corridor", _ridge),
    "canyon": Preset("Canyon", "The line, sunk by the offset, is its floor", "corridor", _canyon),
    "sea": Preset("Sea", "Water at one height, wherever the ground is lower", "area", _sea),
    "terraces": Preset("Terraces", "Level steps along the ground's contours", "area", _terraces),
    "cliff": Preset("Cliff", "The line is its rim, with one side raised", "corridor", _cliff),
    "stamp": Preset("Stamp", "A heightmap, fitted to the outline", "area", _stamp),
}
