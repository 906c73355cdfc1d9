"""Read a terrain's heights, masks and layers at full resolution, and its curves as they are now.

Grids and heightfields are in the terrain's frame. A `cell_size` of None is the terrain's own.
"""

import numpy as np
from bpy.types import Object, ViewLayer
from numpy.typing import ArrayLike

from ...core.apply.masks import Masks
from ...core.apply.stack import Graded
from ...core.arrays import Floats, Heights
from ...core.checks import as_cell_size, as_numbers
from ...core.edits.presets import suggest_road_width
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.field.ground import Ground, read_in_pieces
from ...core.field.resampling import move_position
from ...core.field.samples import Cloud
from ...core.geometry.region import Rect
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.painting import compute_layers, compute_masks
from ..curves.outlines import read_lines
from ..curves.splines import Line
from ..data import units
from ..data.members import edit_root
from ..data.palettes import require_size
from ..data.transforms import Frame, transform_points, world_matrix
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from ..update import state
from .updates import update_fully_in_steps

#: The distance between samples, along x and y.
CellSize = tuple[float, float]


def check_cell_size(cell_size: ArrayLike | None) -> CellSize | None:
    return None if cell_size is None else as_cell_size(cell_size)


def as_region(frame: Frame, sides: ArrayLike) -> Rect:
    """Turn a script's (west, south, east, north) into a rectangle of the terrain's frame."""
    values = as_numbers(sides, "A region")
    if values.shape != (4,) or not (values[:2] < values[2:]).all():
        raise EarthworksError(f"A region is (west, south, east, north), not {sides!r}")
    corners = np.array([(*values[[x, y]] - frame.offset, 0) for x in (0, 2) for y in (1, 3)])
    return Rect.around(transform_points(frame.from_world, corners))


def choose_grid(tiles: Tiles, cell_size: CellSize | None) -> Grid:
    """The grid that covers a terrain at some cell size. One that is too large is refused."""
    if cell_size is None or cell_size == tiles.grid.cell_size:
        return tiles.grid
    grid = Grid.cover(tiles.extent, cell_size)
    require_size(grid.shape)
    return grid


def sample_ground(tiles: Tiles, grid: Grid) -> Ground:
    """The ground on any grid. On the terrain's own grid it is not resampled."""
    return tiles.ground if grid == tiles.grid else tiles.ground_on(grid)


def read_heightfield(
    root: Object, cell_size: CellSize | None, *, graded: bool
) -> Steps[Heightfield]:
    """The heights with the edits or, unless `graded`, with only those that are baked."""
    terrain, tiles = yield from update_fully_in_steps(root)
    ground = sample_ground(tiles, choose_grid(tiles, cell_size))
    read = Graded(ground, (terrain.outcome if graded else terrain.outcome.settled).stack).read_each
    heights = yield from sliced(
        read_in_pieces, ground, ground.grid.whole, "Working out heights", read_each=read
    )
    return _make_field(tiles, ground.grid, heights)


def read_masks(root: Object, cell_size: CellSize | None) -> Steps[dict[str, Heightfield]]:
    """The standard masks and those that the edits name, by name."""
    terrain, tiles = yield from update_fully_in_steps(root)
    ground, stack = sample_ground(tiles, choose_grid(tiles, cell_size)), terrain.outcome.stack
    wanted = Masks.of(stack, standard=True, baked=tiles.baked)
    masks = yield from sliced(compute_masks, ground, stack, wanted, "Working out masks")
    return {name: _make_field(tiles, ground.grid, mask) for name, mask in masks.items()}


def read_layers(root: Object, cell_size: CellSize | None) -> Steps[dict[str, Heightfield]]:
    """The weights of the paint layers, by name."""
    terrain, tiles = yield from update_fully_in_steps(root)
    ground = sample_ground(tiles, choose_grid(tiles, cell_size))
    stack = terrain.outcome.stack
    layers = yield from sliced(compute_layers, ground, stack, tiles.scheme, tiles.baked)
    return {name: _make_field(tiles, ground.grid, weights) for name, weights in layers.items()}


def _make_field(tiles: Tiles, grid: Grid, values: Heights) -> Heightfield:
    position = move_position(tiles.map_position, tiles.grid, grid)
    return Heightfield(values, grid.cell_size, grid.origin, map_position=position)


def read_heights(root: Object, points: Floats, *, with_offset: bool = False) -> Floats:
    """The graded height under each of (n, 2+) points of the world. It is NaN off the terrain.

    With `with_offset`, the points include the terrain's offset, as those of scripts do.
    """
    terrain = state.live_terrain_of(root)
    frame = terrain.update_now(quick=True).frame
    plan = points[:, :2] - (frame.offset if with_offset else (0, 0))
    points = transform_points(frame.from_world, np.pad(plan, ((0, 0), (0, 1))))
    tiles = terrain.find_hand_work(Rect.around(points))
    if sharp := terrain.outcome.sharp:
        ground = tiles.heights_at(points, sharp.terrain.soft)
        return sharp.terrain.heights(*Cloud.of(points).axes, ground)
    return tiles.heights_at(points, terrain.outcome.tile_stack)


def find_height_range(tiles: Tiles) -> tuple[float, float]:
    """The lowest and the highest ground. It is cached, since every click of the pen needs it."""
    cache, uid, version = state.current().ground_ranges, tiles.root.session_uid, tiles.version
    if uid not in cache or cache[uid][0] != version:
        low = high = np.nan
        for heights in map(tiles.ground.read, tiles.grid.whole.pieces()):
            low = np.fmin(low, np.fmin.reduce(heights, axis=None))
            high = np.fmax(high, np.fmax.reduce(heights, axis=None))
        cache[uid] = version, (float(low), float(high))
    return cache[uid][1]


def choose_road_width(tiles: Tiles, scale: float = 1.0) -> float:
    """The width that a new road gets on a terrain, if that were `scale` times its size."""
    return suggest_road_width(scale * max(tiles.grid.bounds.size), 1 / units.metres_of(tiles.root))


def read_current_lines(curve: Object, layer: ViewLayer) -> list[Line]:
    """A curve's lines in its own space, even if Blender has yet to evaluate its last change."""
    # Only text, modifiers and shape keys need that evaluation. Plain splines are always current.
    if curve.type == "FONT" or curve.modifiers or getattr(curve.data, "shape_keys", None):
        with state.paused():
            layer.update()
        if root := edit_root(curve):  # the pause swallowed the event that would update its terrain
            root.update_tag(refresh={"OBJECT"})
    try:
        return read_lines(curve, layer.depsgraph)
    except EarthworksError as error:
        raise EarthworksError(f"'{curve.name}': {error}") from error


def gather_world_points(curve: Object, lines: list[Line]) -> Floats:
    """All the points of a curve's lines, as (n, 3) in the world."""
    points = np.concatenate([np.empty((0, 3)), *(line.points[:, :3] for line in lines)])
    return transform_points(world_matrix(curve), points)
