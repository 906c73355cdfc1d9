"""`generate`: check what is asked for, and fill a heightfield piece by piece."""

from contextlib import closing

import numpy as np
from numpy.typing import ArrayLike

from ..checks import LARGEST, as_numbers, require_count
from ..edits.options import Option
from ..errors import EarthworksError
from ..field.grid import Grid, Window
from ..parallel import map_on_cores
from ..progress import as_stage, report
from ..terrain.heightfield import Heightfield
from .kinds import KINDS, LANDSCAPES
from .relief import relief

SIZE, KIND, CELLS = 2048.0, "mountains", 1024
_MOST_SAMPLES = 23_000**2
#: The side of the pieces that the cores take, in samples. One takes about a millisecond.
_PIECE = 256
_KIND = Option("Kind", "", "choice", "Target", KIND, choices=KINDS)
_CELL = Option("Cell Size", "", "length", "Target", low=1e-6, high=LARGEST / 2)
_HEIGHT = Option("Height", "", "length", "Target", low=0, high=LARGEST)


def generate(
    *,
    size: ArrayLike = SIZE,
    cell_size: float | None = None,
    kind: str = KIND,
    height: float | None = None,
    seed: int = 0,
) -> Heightfield:
    """Return new ground: "flat", "hills" or "mountains". A seed gives the same bits anywhere.

    `size` is one length, or those from west to east and south to north, and is rounded to whole
    cells. By default there are 1024 cells along the longer side. Other cells show the same
    landscape in more or less detail. Heights go from 0 to `height`; flat ground lies at `height`.
    By default it gives natural slopes, and is 0 for flat ground.

    >>> ground = generate(size=(600, 400), cell_size=10, kind="hills", height=30, seed=7)
    >>> ground.heights.shape, float(ground.heights.min()), float(ground.heights.max())
    ((41, 61), 0.0, 30.0)
    """
    return generating(grid_of(size, cell_size), kind, height, seed)


def grid_of(size: ArrayLike, cell_size: float | None, cells: int = CELLS) -> Grid:
    """With no `cell_size`, the longer side has so many `cells`."""
    sides = as_numbers(size, "size")
    if sides.shape not in ((), (1,), (2,)) or not ((sides > 0) & (sides < LARGEST)).all():
        raise EarthworksError(f"size must be a length above zero, or two, not {size!r}")
    cell = _CELL.checked("cell_size", cell_size) or float(sides.max()) / cells
    cols, rows = (round(side / cell) + 1 for side in np.broadcast_to(sides, 2).tolist())
    if min(cols, rows) < 2:
        raise EarthworksError(
            f"A size of {sides.min():g} is less than one cell of {cell:g}. Use smaller cells"
        )
    if cols * rows > _MOST_SAMPLES:
        raise EarthworksError(
            f"{cols:,} x {rows:,} samples are over the limit of 23,000 x 23,000. Use larger cells"
        )
    return Grid((rows, cols), (cell, cell), (0.0, 0.0))


def generating(grid: Grid, kind: str, height: float | None, seed: int) -> Heightfield:
    """Besides its result, it needs a few megabytes for each core."""
    kind, height = _KIND.checked("kind", kind), _HEIGHT.checked("height", height)
    require_count("seed", seed, 0)
    if kind == "flat":
        level = np.full(grid.shape, height or 0, dtype=np.float32)
        return Heightfield(level, grid.cell_size, grid.origin)

    with as_stage("Laying valleys", 15):
        landscape = relief(LANDSCAPES[kind], seed or 0)
    heights, cells = np.empty(grid.shape, dtype=np.float32), max(grid.shape) - 1
    # Ground that is not square is the middle of the square's landscape.
    ys, xs = ((np.arange(count) + (cells + 1 - count) / 2) / cells for count in grid.shape)

    def carve(piece: Window) -> tuple[np.float32, np.float32]:
        rows, cols = piece.slices
        part = heights[rows, cols] = landscape.heights(xs[cols], ys[rows], 1 / cells)
        return part.min(), part.max()

    pieces, ranges = list(grid.whole.pieces(_PIECE)), []
    with closing(map_on_cores(carve, pieces)) as carved:
        for each in carved:
            ranges.append(each)
            report("Carving gullies", len(ranges) / len(pieces))
    low = np.min(ranges)
    top = np.max(ranges) - low
    heights -= low
    if height is not None and top:
        heights /= top
    heights *= np.float32(cells * grid.cell_size[0] if height is None else height)
    return Heightfield(heights, grid.cell_size, grid.origin)
