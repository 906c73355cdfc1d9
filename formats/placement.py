"""Move points and ground between a terrain's metres, its map, and other maps.

Warping is done here and not by GDAL for two reasons. It must work without rasterio, for tiles in
degrees and for a scene's map. And a batch job needs the same bits from any window that it reads.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Heights
from ..core.checks import LARGEST
from ..core.errors import EarthworksError
from ..core.field.grid import Grid, MapPosition, Window
from ..core.field.ground import Ground, read_in_pieces
from ..core.field.resampling import sample_at
from ..core.terrain.heightfield import Heightfield
from .crs import WGS84, get_angle_unit, is_in_degrees, reproject

#: A warp projects only every so many samples, and interpolates the places between them.
_STRIDE = 16
#: The side of the pieces in which ground is warped, in samples.
_PIECE = 128
#: Ground is resampled for a map if a sample would lie more than this many metres from its place.
_SLACK = 0.25


class Mapped(Protocol):
    """A grid in metres that may have a place on a map."""

    @property
    def grid(self) -> Grid: ...

    @property
    def map_position(self) -> MapPosition | None: ...


class MappedGround(Mapped, Ground, Protocol):
    """The same, with heights to read: a `Heightfield`, a `Source`, or a view of either."""


@dataclass(frozen=True)
class MappedGrid:
    """A `Mapped` with nothing else."""

    grid: Grid
    map_position: MapPosition | None


@dataclass(frozen=True)
class LazyGround(MappedGrid):
    """A `MappedGround` that gets its heights from a function."""

    heights: Callable[[Window], Heights]

    def read(self, window: Window) -> Heights:
        return self.heights(window)


def convert_to_map(points: Floats, grid: Grid, position: MapPosition) -> Floats:
    """Return the (n, 2) map coordinates of (n, 2 or 3) points in a grid's metres."""
    cols, rows = ((points[:, :2] - grid.origin) / grid.cell_size).T
    return np.column_stack(position.at(cols, rows))


def convert_to_geojson(points: Floats, ground: Mapped) -> Floats:
    """Return (n, 2 or 3) points in the ground's metres as Earthworks writes them in GeoJSON.

    That is longitude and latitude if the ground has a CRS, or else the coordinates of its map.
    With no map, the points are left as they are.
    """
    position = ground.map_position
    if position is None:
        return points
    plan = convert_to_map(points, ground.grid, position)
    if position.crs:
        plan = reproject(plan, position.crs, WGS84)
    if not np.isfinite(plan).all():
        raise EarthworksError("An edit lies beyond the terrain's map. Move or remove it")
    return np.column_stack([plan, points[:, 2:]])


def locate_points(
    points: Floats, crs: str | None, position: MapPosition, near: Floats | float
) -> tuple[Floats, Floats]:
    """Return the columns and rows, on the grid at `position`, of (n, 2) points in `crs`.

    They are NaN where the grid's map does not reach. A grid may run from 0° to 360°, or across
    180°, so longitudes are first brought to within half a turn of the longitudes `near`.
    """
    if crs and position.crs:
        points = reproject(points, crs, position.crs)
    x, y = np.where(np.isfinite(points), points, np.nan).T
    if is_in_degrees(position.crs):
        turn = 360 / get_angle_unit(position.crs)
        x = x - turn * np.rint((x - near) / turn)
    return position.place_of(x, y)


def find_middle_x(position: MapPosition, shape: tuple[int, int]) -> float:
    """Return the map's x in the middle of a grid, which serves as the longitude to stay `near`."""
    return float(position.at(shape[1] / 2, shape[0] / 2)[0])


def transfer_places(
    cols_rows: ArrayLike, source: MapPosition, target: MapPosition, near: float = 0.0
) -> Floats:
    """Turn (2, ...) columns and rows on the grid at `source` into those on the grid at `target`.

    Longitudes that `source` has keep their turn, so that a wide grid stays in one piece.
    Longitudes that come from a projected `source` are brought `near` the one given.
    """
    cols, rows = np.asarray(cols_rows, float)
    points = np.column_stack(source.at(cols.ravel(), rows.ravel()))
    turn = points[:, 0] if is_in_degrees(source.crs) else near
    return np.reshape(locate_points(points, source.crs, target, turn), (2, *cols.shape))


def find_cover(
    shape: tuple[int, int], source: MapPosition, target: MapPosition, near: float = 0.0
) -> Window | None:
    """Return the window of `target` that covers a grid at `source`, if that map reaches it."""
    rows, cols = (np.linspace(-0.5, count - 0.5, 17) for count in shape)
    found = transfer_places(np.meshgrid(cols, rows), source, target, near).reshape(2, -1)
    if not (np.abs(found) < 2**40).all():
        return None
    (west, south), (east, north) = found.min(axis=1) + 1e-6, found.max(axis=1) - 1e-6
    return Window(math.ceil(south), math.floor(north) + 1, math.ceil(west), math.floor(east) + 1)


def lay_on_map(field: Heightfield, crs: str) -> Heightfield:
    """Return the ground with x and y in the coordinates of `crs`, north up.

    The samples are kept if a shift and a scale put them close enough to their places.
    Otherwise the ground is warped to a new grid.
    """
    source, (rows, cols) = field.map_position, field.heights.shape
    assert source is not None
    probes = np.meshgrid(np.linspace(0, cols - 1, 9), np.linspace(0, rows - 1, 9))
    target = replace(source, transform=(1.0, 0.0, 0.0, 0.0, 1.0, 0.0), crs=crs)
    found = transfer_places(probes, source, target).reshape(2, -1)
    if not (np.abs(found) < LARGEST).all():
        raise EarthworksError("It lies beyond that map")
    terms = np.column_stack([*np.reshape(probes, (2, -1)), np.ones(81)])
    affine = np.linalg.lstsq(terms, found.T, rcond=None)[0]
    steps, middle = np.diag(affine), found.mean(axis=1)
    origin = middle - steps * (cols - 1, rows - 1) / 2
    if np.abs(origin + terms[:, :2] * steps - found.T).max() <= min(*steps / 20, _SLACK):
        return replace(field, cell_size=tuple(steps.tolist()), origin=tuple(origin.tolist()))
    # A new cell is as long as a step east or north that crosses one old cell.
    dx, dy = (1 / np.linalg.norm(np.linalg.pinv(affine[:2]), axis=1)).tolist()
    target = target.regrid(tuple(middle.tolist()), (dx, dy))
    window = find_cover((rows, cols), source, target)
    if window is None or math.prod(window.shape) > 2 * (rows + cols) ** 2:
        raise EarthworksError("It lies beyond that map")
    target = target.regrid((window.col_start, window.row_start), (1, 1))
    grid = Grid(window.shape, (dx, dy), target.at(0, 0))
    warped = WarpedGround(field, source, target, grid)
    heights = read_in_pieces(warped, grid.whole, "Warping", grid.whole.pieces(_PIECE))
    return Heightfield(heights, grid.cell_size, grid.origin, map_position=target)


@dataclass(frozen=True)
class WarpedGround:
    """A view of `ground`, which lies at `source`, on the `grid` that lies at `target`."""

    ground: Ground
    source: MapPosition
    target: MapPosition
    grid: Grid

    def read(self, window: Window) -> Heights:
        heights = np.full(window.shape, np.nan, np.float32)
        for piece in window.pieces(_PIECE):
            cols, rows = self._find_places(piece)
            if np.isfinite(cols).all():
                heights[piece.within(window)] = sample_at(self.ground, cols, rows)
        return heights

    def _find_places(self, window: Window) -> Floats:
        """Return the (2, rows, cols) columns and rows of `ground` under a window's samples."""
        (rows, up), (cols, right) = (
            np.divmod(np.arange(*ends), _STRIDE) for ends in (window[:2], window[2:])
        )
        across, along = (np.arange(each[0], each[-1] + 2.0) * _STRIDE for each in (cols, rows))
        near = find_middle_x(self.source, self.ground.grid.shape)
        found = transfer_places(np.meshgrid(across, along), self.target, self.source, near)
        rows, cols = rows - rows[0], cols - cols[0]
        found = found[:, rows] + np.diff(found, axis=1)[:, rows] * (up / _STRIDE)[:, None]
        return np.asarray(found[..., cols] + np.diff(found)[..., cols] * (right / _STRIDE))
