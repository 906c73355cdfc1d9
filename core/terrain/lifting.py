"""Lift a piece of a terrain as a stamp.

What is lifted is the *relief*: the terrain less a smooth surface through its heights along the
outline. So a hill comes off a hillside without the slope, and meets any ground with no step.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..apply.areas import AreaFootprint
from ..arrays import Floats, Heights
from ..edits.shapes import Area
from ..errors import EarthworksError
from ..field.grid import Grid
from ..field.ground import Ground, interpolate_points
from ..field.resampling import Resampled
from ..field.stamps import MOST_SIDE, Stamp
from ..geometry.lines import close_loop, divide_line, measure_stations
from ..geometry.region import Rect
from ..kernels.banks import Bank
from .heightfield import Heightfield, require_heightfield

#: The terrain is read at about this many places along the outline.
_EDGE_READINGS = 256
#: The relief is zero on the outline, so a narrow fade is enough to take the crease out.
_FADE = 0.15
#: Relief of less than this share of the outline's size is only rounding.
_FLAT = 1e-5


def lift_stamp(ground: Heightfield, outline: ArrayLike | Sequence[ArrayLike]) -> Area:
    """Return an area that adds the relief of the ground inside `outline`, at its true height.

    Its `options` put the same relief in another outline: `Area(ring, **lifted.options)`.

    >>> hill = Heightfield(np.pad([[5.0]], 4) + 100)
    >>> round(lift_stamp(hill, [(0, 0), (8, 0), (8, 8), (0, 8)]).offset)
    5
    """
    require_heightfield(ground)
    return lift_relief(ground, Area(outline, target="relative").rings, "Lifted")


def lift_relief(ground: Ground, rings: Sequence[Floats], name: str) -> Area:
    """Do as `lift_stamp` for any ground, and rings that have been checked."""
    rings = [ring[:, :2] for ring in rings]
    rect = Rect.enclose(map(Rect.around, rings))
    relief = _measure_relief(ground, rings, _choose_grid(rect, ground.grid))
    stamp = Stamp(relief, name)
    if (offset := stamp.high - stamp.low) < _FLAT * max(rect.size):
        raise EarthworksError("The ground in the outline is flat. Draw it round a hill or a hollow")
    return Area(
        rings, stamp=stamp, offset=offset, stamp_fade=_FADE, stamp_midlevel=-stamp.low / offset
    )


def _choose_grid(rect: Rect, own: Grid) -> Grid:
    """Return a grid from corner to corner of a rectangle, with cells no larger than `own`."""
    if not min(rect.size):
        raise EarthworksError("The outline encloses no ground. Give it some breadth")
    cols, rows = (
        min(max(math.ceil(side / cell - 1e-6), 2), MOST_SIDE - 1)
        for side, cell in zip(rect.size, own.cell_size, strict=True)
    )
    return Grid((rows + 1, cols + 1), (rect.size[0] / cols, rect.size[1] / rows), rect[:2])


def _measure_relief(ground: Ground, rings: Sequence[Floats], grid: Grid) -> Heights:
    """It is zero outside the rings, and NaN where there is no ground inside them."""
    base = AreaFootprint([_drape_ring(ground, ring) for ring in rings])
    samples = grid.samples(grid.whole)
    levels = base.heights(samples, max(grid.bounds.size), Bank()).reshape(grid.shape)
    relief = Resampled(ground, grid).read(grid.whole) - levels.astype(np.float32)
    relief[~base.covers(samples).reshape(grid.shape)] = 0
    relief[[0, -1]] = relief[:, [0, -1]] = 0  # the border is on the rings or outside them
    return relief


def _drape_ring(ground: Ground, ring: Floats) -> Floats:
    """Return a ring with more points, on the ground. Across voids, it runs straight."""
    loop = close_loop(ring)
    loop = divide_line(loop, measure_stations(loop)[-1] / _EDGE_READINGS)
    stations, heights = measure_stations(loop), interpolate_points(ground, loop)
    if not (known := ~np.isnan(heights)).any():
        raise EarthworksError("There is no ground under the outline. Move it over the terrain")
    heights = np.interp(stations, stations[known], heights[known], period=stations[-1])
    return np.column_stack([loop, heights])[:-1]
