"""Read a terrain's heights, masks and layers at full resolution, whatever its tiles show."""

import numpy as np
from bpy.types import Object

from ...core.apply.masks import Masks
from ...core.apply.stack import Graded
from ...core.arrays import Floats, Heights
from ...core.field.gathering import gathering
from ...core.field.grid import Grid, Ground
from ...core.field.samples import Cloud
from ...core.geometry.rect import Rect
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.painting import masking, painting
from ...core.terrain.resample import moved_to
from ..data.ground import require_size
from ..data.transforms import transformed
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from ..update import state
from . import reshaping

Cell = tuple[float, float]


def grid_with(tiles: Tiles, cell_size: Cell | None) -> Grid:
    if cell_size is None or cell_size == tiles.grid.cell_size:
        return tiles.grid
    grid = Grid.covering(tiles.extent, cell_size)
    require_size(grid.shape)
    return grid


def ground_on(tiles: Tiles, grid: Grid) -> Ground:
    return tiles.ground if grid == tiles.grid else tiles.ground_on(grid)


def _ground(tiles: Tiles, cell_size: Cell | None) -> Ground:
    return ground_on(tiles, grid_with(tiles, cell_size))


def _field(tiles: Tiles, grid: Grid, heights: Heights) -> Heightfield:
    position = moved_to(tiles.map_position, tiles.grid, grid)
    return Heightfield(heights, grid.cell_size, grid.origin, map_position=position)


def heightfield(root: Object, cell_size: Cell | None, *, graded: bool) -> Steps[Heightfield]:
    terrain, tiles = yield from reshaping.making_whole(root)
    ground = _ground(tiles, cell_size)
    read = Graded(
        ground, terrain.outcome.stack if graded else terrain.outcome.settled.stack
    ).read_each
    heights = yield from sliced(
        gathering, ground, ground.grid.whole, "Working out heights", read_each=read
    )
    return _field(tiles, ground.grid, heights)


def masks(root: Object, cell_size: Cell | None) -> Steps[dict[str, Heightfield]]:
    terrain, tiles = yield from reshaping.making_whole(root)
    ground, stack = _ground(tiles, cell_size), terrain.outcome.stack
    wanted = Masks.of(stack, standard=True, baked=tiles.baked)
    found = yield from sliced(masking, ground, stack, wanted, "Working out masks")
    return {name: _field(tiles, ground.grid, mask) for name, mask in found.items()}


def layers(root: Object, cell_size: Cell | None) -> Steps[dict[str, Heightfield]]:
    terrain, tiles = yield from reshaping.making_whole(root)
    ground = _ground(tiles, cell_size)
    found = yield from sliced(painting, ground, terrain.outcome.stack, tiles.baked)
    return {name: _field(tiles, ground.grid, weights) for name, weights in found.items()}


def heights_at(root: Object, plan: Floats, *, with_offset: bool = False) -> Floats:
    """The graded height at (n, 2+) points of the world, or of that plus the terrain's offset."""
    terrain = state.evaluation_of(root)
    frame = terrain.update_now(quick=True).frame
    flat = np.zeros((len(plan), 3))
    flat[:, :2] = plan[:, :2] - (frame.offset if with_offset else (0, 0))
    points = transformed(frame.from_world, flat)
    tiles = terrain.find_hand_work(Rect.around(points))
    if sharp := terrain.outcome.sharp:
        ground = tiles.heights_at(points, sharp.shown.soft)
        return sharp.shown.heights(*Cloud.of(points).axes, ground)
    return tiles.heights_at(points, terrain.outcome.written)
