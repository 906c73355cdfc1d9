"""New Terrain: generated ground, round the world's origin."""

from dataclasses import replace

from bpy.types import Object, Scene

from ...core.field.grid import Grid
from ...core.landscape.generating import generating
from ..data import units
from ..slicing import Steps, sliced
from . import creating


def new_terrain(
    scene: Scene, grid: Grid, kind: str, height: float | None, seed: int, *, painted: bool = False
) -> Steps[tuple[Object, float, list[str]]]:
    """Return the root, the height that the ground has, and what to tell. Lengths are in units."""
    width, length = grid.bounds.size
    ground = yield from sliced(
        generating, replace(grid, origin=(-width / 2, -length / 2)), kind, height, seed
    )
    root = yield from creating.create(ground, "Terrain", painted=painted)
    rows, cols = grid.shape
    apart = units.measure(scene, grid.cell_size[0])
    told = f"'{root.name}' has {cols} x {rows} samples, {apart} apart"
    return root, float(ground.heights.max()), [told]
