"""Heights on a regular grid, and how a script applies edits to them or to loose points."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..apply.layer_options import Layer
from ..apply.scheme import Scheme
from ..apply.stack import Graded
from ..arrays import Floats, Heights
from ..checks import LARGEST, as_cell_size, as_numbers, as_points, require_finite
from ..edits.shapes import Edit, as_edits
from ..errors import EarthworksError
from ..field.grid import Grid, MapPosition, Window
from ..field.ground import Ground, InMemory, interpolate_points
from ..field.resampling import Resampled, move_position
from ..field.samples import Cloud
from ..geometry.region import Rect
from ..parallel import map_on_cores
from ..resolve.stack import resolve_stack
from .painting import compute_layers

_POINTS_AT_ONCE = 1 << 19
#: The most samples that a new grid may have.
MOST_SAMPLES = 23_000**2


@dataclass(frozen=True, eq=False, init=False)
class Heightfield(InMemory):
    """Heights in metres: `heights[row, col]` lies at `origin + (col, row) * cell_size`.

    Row 0 is the south. NaN means no data; it stays NaN and never spreads. `cell_size` is one
    number or (dx, dy). A float32 array is used as it is, not copied, and is never written to.

    >>> Heightfield([[0, 1], [2, 3]], cell_size=2.0).height_at([(1.0, 1.0)]).tolist()
    [1.5]
    """

    heights: Heights
    cell_size: tuple[float, float]
    origin: tuple[float, float]
    map_position: MapPosition | None

    def __init__(
        self,
        heights: ArrayLike,
        cell_size: ArrayLike = 1.0,
        origin: ArrayLike = (0.0, 0.0),
        *,
        map_position: MapPosition | None = None,
    ) -> None:
        corner = as_numbers(origin, "origin")
        if corner.shape != (2,) or not (np.abs(corner) < LARGEST).all():
            raise EarthworksError(f"origin must be two finite numbers, (x, y), not {origin!r}")
        object.__setattr__(self, "heights", _as_heights(heights))
        object.__setattr__(self, "cell_size", as_cell_size(cell_size))
        object.__setattr__(self, "origin", tuple(corner.tolist()))
        object.__setattr__(self, "map_position", map_position)

    @cached_property
    def grid(self) -> Grid:
        rows, cols = self.heights.shape
        return Grid((rows, cols), self.cell_size, self.origin)

    def read(self, window: Window) -> Heights:
        """A copy of the heights in a window."""
        return self.heights[window.slices].copy()

    def view(self) -> tuple[Heights, float, float]:
        return self.heights, 1.0, 0.0

    def apply(
        self,
        edits: Edit | Iterable[Edit],
        *,
        cell_size: ArrayLike | None = None,
        crop: ArrayLike | None = None,
    ) -> "Heightfield":
        """Return a new heightfield with the edits made, later ones on top.

        It may have another `cell_size`, and keep only (west, south, east, north). The edits still
        take their heights from all of this ground, and are as sharp as the new cells allow.
        """
        ground = self._resample(cell_size, crop)
        stack = resolve_stack(as_edits(edits), self).stack
        return self._with_values(ground.grid, Graded(ground, stack).read(ground.grid.whole))

    def layers(
        self,
        edits: Edit | Iterable[Edit],
        *,
        paint: Layer | Iterable[Layer] = (),
        cell_size: ArrayLike | None = None,
        crop: ArrayLike | None = None,
    ) -> "dict[str, Heightfield]":
        """The paint layers at each sample of `apply`, by name, as weights that sum to 1.

        They are "ground", "cut", "fill", "road", "bed", "rock", "scree" and "sand"; those that the
        edits name; and those of `paint` that have limits.
        """
        ground, scheme = self._resample(cell_size, crop), Scheme.of(paint, self.grid)
        found = compute_layers(ground, resolve_stack(as_edits(edits), self).stack, scheme)
        return {name: self._with_values(ground.grid, weights) for name, weights in found.items()}

    def _resample(self, cell_size: ArrayLike | None, crop: ArrayLike | None) -> Ground:
        grid = regrid(self.grid, cell_size, crop)
        return self if grid == self.grid else Resampled(self, grid)

    def _with_values(self, grid: Grid, values: Heights) -> "Heightfield":
        position = self.map_position
        if grid != self.grid:
            position = move_position(position, self.grid, grid)
        return Heightfield(values, grid.cell_size, grid.origin, map_position=position)

    def height_at(self, points: ArrayLike) -> Floats:
        """The height of the surface at each (x, y); NaN off the grid and where there is no data."""
        return interpolate_points(self, as_points(points, "the points"))


def regrid(old: Grid, cell_size: ArrayLike | None, crop: ArrayLike | None) -> Grid:
    """Return the grid that a user asks for. A crop with no new cells keeps the old samples."""
    if cell_size is None and crop is None:
        return old
    rect = old.bounds
    if crop is not None:
        sides = as_numbers(crop, "crop")
        if sides.shape != (4,) or not (sides[:2] < sides[2:]).all():
            raise EarthworksError(f"crop must be (west, south, east, north), not {crop!r}")
        rect = Rect(*sides.tolist()).clip(rect)
    window = old.window_of(rect)
    grid = Grid(window.shape, old.cell_size, old.rect_of(window)[:2])
    if cell_size is not None and rect.meets(old.bounds):
        grid = Grid.cover(rect, as_cell_size(cell_size))
    rows, cols = grid.shape
    if min(rows, cols) < 2:
        west, south, east, north = old.bounds
        raise EarthworksError(
            "Not one cell is left. Use smaller cells, or keep the crop within "
            f"({west:g}, {south:g}, {east:g}, {north:g})"
        )
    if rows * cols > max(MOST_SAMPLES, old.shape[0] * old.shape[1]):
        raise EarthworksError(
            f"{cols:,} x {rows:,} samples are over the limit of 23,000 x 23,000. "
            "Crop it, or use larger cells"
        )
    return grid


def apply_to_points(
    points: ArrayLike, edits: Edit | Iterable[Edit], *, ground: Heightfield | None = None
) -> Heights:
    """Return the z of (n, 3) points after the edits, as (n,) float32.

    A point gets the same bits as a heightfield's sample in its place. Edits whose target or pin
    depends on the ground need `ground`. Sloped banks use it to stop where they first meet the
    ground; without it they clamp every point, however far away.
    """
    xyz = as_numbers(points, "points")
    if xyz.shape == (0,):
        xyz = xyz.reshape(0, 3)
    if xyz.ndim != 2 or xyz.shape[1] != 3:
        raise EarthworksError(f"points must have the shape (n, 3), not {xyz.shape}")
    require_finite(xyz[:, :2], "the points")
    heights = _as_heights(xyz[:, 2:]).ravel() if len(xyz) else np.empty(0, dtype=np.float32)
    known = heights[~np.isnan(heights)]
    height_range = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    stack = resolve_stack(as_edits(edits), ground, height_range=height_range).stack

    def grade(start: int) -> None:
        part = slice(start, start + _POINTS_AT_ONCE)
        stack.apply(Cloud(xyz[part, 0], xyz[part, 1]), heights[part])

    starts = range(0, len(xyz), _POINTS_AT_ONCE)
    list(map_on_cores(grade, starts, worth_it=len(starts) > 1))
    return heights


def require_heightfield(ground: object) -> None:
    if not isinstance(ground, Heightfield):
        raise EarthworksError(f"ground must be a Heightfield, not a {type(ground).__name__}")


def _as_heights(values: ArrayLike) -> Heights:
    try:
        with np.errstate(over="ignore"):  # what overflows is refused below
            if isinstance(values, np.ma.MaskedArray):
                values = np.ma.filled(values.astype(np.float32), np.nan)
            heights = np.asarray(values, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise EarthworksError(f"heights must be a table of numbers: {error}") from error
    if heights.ndim != 2 or not heights.size:
        raise EarthworksError(f"heights must have rows and columns, not the shape {heights.shape}")
    if np.isinf([np.fmin.reduce(heights, axis=None), np.fmax.reduce(heights, axis=None)]).any():
        raise EarthworksError("Some heights are infinite. Use NaN where there is no data")
    return heights
