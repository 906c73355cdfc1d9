"""The sizes that a new edit starts with, and what becomes of them when its terrain is scaled."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.edits.presets import Recipe, road_width_on
from ...core.geometry.rect import Rect
from ..curves import facets
from ..curves.edits import is_area
from ..data import units
from ..data.members import CURVE_TYPES, curves_of, layer_of
from ..data.settings import read_options, write_options
from ..data.transforms import transformed, world_matrix
from ..tiles.base import Tiles
from .reading import lines_now

#: An edit with any of these is no landform.
_BUILT = "protect", "wall_height", "cut_angle", "fill_angle"


def road_width(tiles: Tiles, scale: float = 1.0) -> float:
    """How wide a road starts on a terrain, if that is scaled."""
    return road_width_on(scale * max(tiles.grid.bounds.size), 1 / units.metres_of(tiles.root))


def preset_options(
    tiles: Tiles,
    curve: Object,
    preset: str | None,
    footprint: str,
    *,
    natural: bool,
    width: float | None,
) -> dict[str, Any]:
    """A preset's options, at sizes that suit a curve and the `width` that it was given."""
    lines = lines_now(curve, layer_of(tiles.root))
    points = np.concatenate([np.empty((0, 3)), *(line.points[:, :3] for line in lines)])
    extent = max(*Rect.around(transformed(world_matrix(curve), points)).size, 0.0)
    return Recipe(
        preset=preset,
        corridor=not any(is_area(line, {"footprint": footprint}) for line in lines),
        extent=extent / tiles.frame.stretch,
        natural=bool(natural),
        width=width,
        road_width=road_width(tiles),
        metre=1 / units.metres_of(tiles.root),
    ).options()


def choose_again(tiles: Tiles, stretch: float = 1.0) -> list[str]:
    """Suit the edits to a terrain that has new cells, or has grown by `stretch`. Return notes.

    Landforms grow with the land. What is built on it keeps its true size, except on a model.
    """
    built, scaled = road_width(tiles) / road_width(tiles, 1 / stretch), 0
    for curve in (curve for curve in curves_of(tiles.root) if not curve.library):
        options = read_options(curve)
        is_built = options["surface"] != "ground" or any(options[name] for name in _BUILT)
        if (by := built if is_built else stretch) != 1:
            write_options(curve, units.scaled_options(options, by) | {"height": options["height"]})
            scaled += 1
        if curve.earthworks.owned and options["roughness"] and curve.type in CURVE_TYPES:
            facets.refine(curve, max(tiles.grid.cell_size))
    return [f"Scaled the sizes of {scaled} edit{'s' * (scaled != 1)}"] if scaled else []
