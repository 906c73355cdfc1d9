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
    shape = engine.shape_for(grid.shape)
    if engine.sides and tile_size:
        if tile_size not in engine.sides:
            sides = ", ".join(map(str, engine.sides))
            raise EarthworksError(f"For {engine.label}, tile_size must be one of {sides}")
        counts = (math.ceil((side - 1) / (tile_size - 1) - 0.05) for side in grid.shape)
        rows, cols = (max(count, 1) * (tile_size - 1) + 1 for count in counts)
        shape = rows, cols
    return grid if shape == grid.shape else stretched(grid, shape)


def tiles_of(
    path: Path, grid: Grid, tile_size: int | None, engine: Engine | None
) -> dict[Path, Window]:
    """Each file and its samples. Neighbours share a row or column."""
    if tile_size is None:
        return {path: grid.whole}
    rows, cols = grid.shape
    tops, lefts = (range(0, max(side - 1, 1), tile_size - 1) for side in grid.shape)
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
