"""Generate a new terrain, with the edits that its kind of landscape comes with."""

from dataclasses import replace

from bpy.types import Object

from ....core.field.grid import Grid
from ....core.landscape.ground import generate_on
from ...slicing import Steps, sliced
from ..terrain import creation
from .waters import add_sea


def generate_landscape(
    grid: Grid, kind: str, height: float | None, seed: int, *, painted: bool, has_water: bool
) -> Steps[tuple[Object, float]]:
    """Make a terrain round the world's origin. Return its root, and the height that it has.

    An island gets the sea that its shore was made for, if it `has_water`.
    """
    width, length = grid.bounds.size
    centred = replace(grid, origin=(-width / 2, -length / 2))
    field = yield from sliced(generate_on, centred, kind, height, seed)
    root = yield from creation.create_terrain(field, "Terrain", painted=painted)
    if has_water and kind.lower() == "island":
        add_sea(root, 0.0)
    return root, float(field.heights.max())
