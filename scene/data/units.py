"""Convert between Blender units, which scripts and stored settings use, and the metres of files.

The `scale_` functions multiply every length in their argument by a factor, and return a copy.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.apply.layer_options import Layer
from ...core.edits.options import OPTIONS
from ...core.edits.shapes import Edit
from ...core.edits.transforms import transform_edit
from ...core.field.grid import Grid
from ...core.terrain.heightfield import Heightfield
from .members import layer_of

_LENGTHS = {name for name, option in OPTIONS.items() if option.kind == "length"}
#: On the root of a terrain that lies on the scene's map: see `stretch_of`.
STRETCH = "earthworks_stretch"


def scene_of(root: Object) -> Scene:
    return layer_of(root).id_data


def metres_in(scene: Scene) -> float:
    """The metres in one Blender unit."""
    units = scene.unit_settings
    # Rounded, so that float32 gives 0.01 and not 0.00999999977.
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")


def metres_of(root: Object) -> float:
    """The metres in one Blender unit of a terrain's scene."""
    return metres_in(scene_of(root))


def stretch_of(root: Object) -> float:
    """How many times too long the scene's map shows a terrain's plan. Heights are never stretched.

    It is 1.59 in Web Mercator at 51° N. The terrain's frame takes it out again.
    """
    return float(root.get(STRETCH, 1.0))


def display_unit_of(scene: Scene) -> tuple[str, float]:
    """The unit that figures are given in, and how many of it make one Blender unit."""
    if scene.unit_settings.system == "IMPERIAL":
        return "ft", metres_in(scene) / 0.3048
    return "m", metres_in(scene)


def measure(scene: Scene, value: float, power: int = 1) -> str:
    """A length, area or volume (`power` 1, 2 or 3) in Blender units, as text in the scene's."""
    if scene.unit_settings.system == "NONE":
        return f"{value:,.6g}"
    unit, scale = display_unit_of(scene)
    value *= scale**power
    digits = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{digits} {unit}{' ²³'[power - 1]}".strip()


def scale_grid(grid: Grid, by: float) -> Grid:
    (dx, dy), (x, y) = grid.cell_size, grid.origin
    return Grid(grid.shape, (dx * by, dy * by), (x * by, y * by))


def scale_field(field: Heightfield, by: float, *, heights: bool = True) -> Heightfield:
    """Without `heights`, only the plan is scaled. A map position goes by samples, and so holds."""
    if by == 1:
        return field
    grid = scale_grid(field.grid, by)
    values = field.heights * np.float32(by) if heights else field.heights
    return replace(field, heights=values, cell_size=grid.cell_size, origin=grid.origin)


def scale_options(options: Mapping[str, Any], by: float) -> dict[str, Any]:
    return {
        name: value * by if name in _LENGTHS and value else value for name, value in options.items()
    }


def scale_layer(layer: Layer, by: float) -> Layer:
    low, high = (it and it * by for it in (layer.min_height, layer.max_height))
    return replace(layer, min_height=low, max_height=high)


def scale_edit(edit: Edit, by: float) -> Edit:
    return edit if by == 1 else transform_edit(edit, np.diag([by, by, by, 1.0]))
