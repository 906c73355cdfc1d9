"""The grid that an export is written on, and how it is cut into tiles."""

import math
import os
import re
from pathlib import Path

from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Window
from ...core.terrain.resample import stretched
from .engines import Engine

_MOST_TILES = 4096


def grid_for(grid: Grid, engine: Engine | None, tile_size: int | None) -> Grid:
    """`grid` itself if the engine allows it, or else the nearest that it does."""
    if engine is None:
        return grid
    if min(grid.shape) < 2:
        raise EarthworksError(f"{engine.label} needs at least 2 × 2 samples. Export a larger area")
    if engine.square_cells and not math.isclose(*grid.cell_size, rel_tol=1e-6):
        grid = Grid.covering(grid.bounds, (min(grid.cell_size),) * 2)
    if min(max(grid.shape), tile_size or math.inf) > engine.most:
        raise EarthworksError(
            f"{engine.label} takes {engine.most:,} samples along a side at most. Use larger cells"
        )
    shape, shared = engine.shape_for(grid.shape), 1
    block = engine.block(max(shape)) if engine.block else 0
    if engine.sides and tile_size:
        if tile_size not in engine.sides:
            sides = ", ".join(map(str, engine.sides))
            raise EarthworksError(f"For {engine.label}, tile_size must be one of {sides}")
        block, shared = tile_size - engine.shared, engine.shared
        counts = (math.ceil((side - shared) / block - 0.05) for side in grid.shape)
        rows, cols = (max(count, 1) * block + shared for count in counts)
        shape = rows, cols
    if shape == grid.shape:
        return grid
    if engine.block and math.isclose(*grid.cell_size, rel_tol=1e-6):
        return _with_square_cells(grid, max(shape), block, shared)
    return stretched(grid, shape)


def _with_square_cells(grid: Grid, longer: int, block: int, shared: int) -> Grid:
    """The shorter side goes on past the ground, to a whole number of blocks."""
    scale = (max(grid.shape) - 1) / (longer - 1)
    if not shared and 0 <= longer - max(grid.shape) <= longer / block:
        scale = 1.0  # a sample for each tile is not worth resampling for
    needed = ((side - 1) / scale + 1 - shared for side in grid.shape)
    rows, cols = (math.ceil(each / block - 1e-9) * block + shared for each in needed)
    return Grid((rows, cols), (grid.cell_size[0] * scale,) * 2, grid.origin)


def size_of(grid: Grid) -> str:
    return f"{grid.shape[1]} x {grid.shape[0]} samples"


def resampling_notes(old: Grid, new: Grid, engine: Engine) -> list[str]:
    notes = []
    if not all(map(math.isclose, old.cell_size, new.cell_size)):
        notes.append(f"Resampled from {size_of(old)} for {engine.label}")
    for axis, side in enumerate(("east", "north")):
        more = round((new.bounds.size[axis] - old.bounds.size[axis]) / new.cell_size[axis])
        if more > 0:
            notes.append(f"Continued the {side} edge by {more:,} cell{'s' * (more > 1)} to fit")
    return notes


def tiles_of(
    path: Path, grid: Grid, tile_size: int | None, engine: Engine | None
) -> dict[Path, Window]:
    """Each file and its samples. Neighbours share a row or column, unless the engine joins them."""
    if tile_size is None:
        return {path: grid.whole}
    rows, cols = grid.shape
    shared = engine.shared if engine else 1
    tops, lefts = (range(0, max(side - shared, 1), tile_size - shared) for side in grid.shape)
    if len(tops) * len(lefts) > _MOST_TILES:
        raise EarthworksError(
            f"That makes {len(tops) * len(lefts):,} tiles, over the limit of {_MOST_TILES:,}. "
            "Give a larger tile_size"
        )
    sorts = engine is not None and engine.sorts_tiles
    digits = len(str(max(len(tops), len(lefts)) - 1)) if sorts else 1
    tiles = {}
    for x, col_start in enumerate(lefts):
        for y, first in enumerate(tops):
            row_start = first if sorts else rows - first - tile_size
            window = Window(
                row_start, row_start + tile_size, col_start, min(col_start + tile_size, cols)
            )
            name = f"{path.stem}_x{x:0{digits}}_y{y:0{digits}}{path.suffix}"
            tiles[path.with_name(name)] = window.clipped(grid.whole)
    return tiles


def tiles_beside(path: Path) -> list[Path]:
    """The files there are with the names that `tiles_of` gives, for any size of tile."""
    stem, suffix = (re.escape(os.path.normcase(part)) for part in (path.stem, path.suffix))
    name = re.compile(rf"{stem}_x\d+_y\d+{suffix}")
    return sorted(
        each for each in path.parent.iterdir() if name.fullmatch(os.path.normcase(each.name))
    )
