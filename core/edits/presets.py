"""Options to start from, sized to suit the terrain."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..field.grid import Grid

#: A road is this many metres wide, unless that is fewer than so many cells.
ROAD_WIDTH, CELLS_ACROSS = 8.0, 4


class Sizes(NamedTuple):
    """Lengths that look right on a terrain, whether it is 2 m or 20 km across."""

    blend: float
    width: float
    diagonal: float
    #: Of a landform: how far across its shape is, but no more than suits the terrain.
    extent: float = 0.0

    @classmethod
    def suiting(
        cls, grid: Grid, extent: float, *, side: float = 0.0, metre: float = 1.0
    ) -> "Sizes":
        """For a shape `extent` across, in a unit of which a metre has `metre`.

        `side` is the terrain's longer one, if the grid is only a part of it.
        """
        side, cell = side or max(grid.bounds.size), max(grid.cell_size)
        blend = max(min(0.4 * extent, 0.05 * side), min(3 * cell, 0.2 * side))
        width = max(min(0.01 * side, ROAD_WIDTH * metre), min(CELLS_ACROSS * cell, 0.2 * side))
        extent = max(min(extent, 0.8 * side), min(20 * cell, side))
        blend, width, extent = (_rounded(each / metre) * metre for each in (blend, width, extent))
        return cls(blend, width, grid.diagonal, extent)


class Preset(NamedTuple):
    label: str
    help: str
    #: "area" or "corridor".
    footprint: str
    options: Callable[[Sizes], dict[str, Any]]


#: For what should look as if nature had made it.
_GRASSED = {"bank_paint": "ground"}


def plain(sizes: Sizes, *, corridor: bool) -> dict[str, Any]:
    """The widths of an edit that was given none."""
    blend = min(sizes.blend, 3 * sizes.width) if corridor else sizes.blend
    return {"blend_width": blend, "width": sizes.width}


def natural(sizes: Sizes) -> dict[str, Any]:
    """What a drawn edit starts with, unless its preset has its own."""
    return {"rounding": max(0.4 * sizes.width, 2 * sizes.diagonal), "roughness": 0.3, "detail": 0.7}


def _pad(sizes: Sizes) -> dict[str, Any]:
    bank = {"cut_angle": 45.0, "fill_angle": 33.0, "limit": 3 * sizes.blend}
    return {"target": "balanced", **bank, "infill": 1.5 * sizes.width}


def _road(sizes: Sizes) -> dict[str, Any]:
    # The margin keeps every triangle under the road on its surface; the offset covers the sags.
    return {
        "surface": "road",
        "target": "follow",
        "meet": True,
        "clearance": sizes.width * 3 / 8,
        "smoothing": 10 * sizes.width,
        "max_grade": 0.12,
        "margin": sizes.diagonal,
        "offset": -sizes.width / 160,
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
        "width": 1.5 * sizes.width,
        "section": "swale",
        "depth": sizes.width / 4,
        "blend_width": 2 * sizes.width,
        "profile": "smooth",
        **_GRASSED,
        **_long_gullies(sizes),
    }


def _long_gullies(sizes: Sizes) -> dict[str, Any]:
    # Should it be rough: gullies that suited so narrow a bank would be a comb along all its length.
    return {"feature_size": 4 * sizes.width}


def _lake(sizes: Sizes) -> dict[str, Any]:
    bed = {"depth": sizes.blend / 5, "shore_width": sizes.blend * 0.75}
    return {"surface": "water", **bed, "profile": "smooth", **_GRASSED}


def _plateau(sizes: Sizes) -> dict[str, Any]:
    # Unprotected, so that pads and roads on top of it get their banks.
    return {"target": "highest", "mode": "fill", "profile": "smooth", "protect": False, **_GRASSED}


def _mountain(sizes: Sizes) -> dict[str, Any]:
    # It stands on what is there, so that mountains which overlap make a range with no crease.
    shape = {"inward": True, "blend_width": 0.0, "bank_shape": "peak"}
    return {
        "target": "relative",
        "offset": 0.2 * sizes.extent,
        **shape,
        **_rugged(sizes, 0.26 * sizes.extent),
    }


def _ridge(sizes: Sizes) -> dict[str, Any]:
    blend = 0.35 * sizes.extent
    shape = {"width": 0.0, "blend_width": blend, "bank_shape": "peak", "detail": 0.7}
    return {"offset": 0.5 * blend, "mode": "fill", **shape, **_rugged(sizes, 0.7 * blend)}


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
        **_rugged(sizes, blend),
        "roughness": 1.0,
        # Its walls are several times as steep as its blend, and so their corners that much sharper.
        "rounding": max(blend / 60, 3 * sizes.diagonal),
    }


def _rugged(sizes: Sizes, feature_size: float) -> dict[str, Any]:
    # Unprotected, so that pads and roads on it get their banks.
    finish = {"roughness": 0.8, "feature_size": feature_size, "rounding": 2 * sizes.diagonal}
    return {**finish, "protect": False, **_GRASSED}


PRESETS = {
    "pad": Preset("Pad", "Level ground where cut equals fill, with sloped banks", "area", _pad),
    "road": Preset("Road", "Follows the ground, smoothed, at up to 12%", "corridor", _road),
    "river": Preset("River", "A round channel that only runs downhill", "corridor", _river),
    "lake": Preset("Lake", "The outline is the shore, at water level", "area", _lake),
    "plateau": Preset("Plateau", "Raised level with the highest ground in it", "area", _plateau),
    "mountain": Preset("Mountain", "The outline is its foot", "area", _mountain),
    "ridge": Preset("Ridge", "The line, raised by the offset, is its crest", "corridor", _ridge),
    "canyon": Preset("Canyon", "The line, sunk by the offset, is its floor", "corridor", _canyon),
}


def _rounded(length: float) -> float:
    """To two figures, as a person would type it."""
    return round(length, 1 - math.floor(math.log10(length)))
