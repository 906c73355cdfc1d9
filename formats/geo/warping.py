"""Ground on a grid of another map, or on another grid of its own map."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Floats, Heights
from ...core.checks import LARGEST
from ...core.errors import EarthworksError
from ...core.field.gathering import gathering
from ...core.field.grid import Grid, Ground, Window
from ...core.field.map_position import MapPosition
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.resample import sampled_at
from . import maps

#: Only every so many samples are projected. Between those, lines are as good as straight.
_STRIDE = 16
_SIDE = 128
#: Samples that would lie further than this from their places on a map are resampled.
_SLACK = 0.25


def places(
    cols_rows: ArrayLike, source: MapPosition, target: MapPosition, near: float = 0.0
) -> Floats:
    """The (cols, rows) on `target` of places on the grid of `source`. NaN where there are none.

    Longitudes keep their turn, so that a wide grid stays in one piece. New ones are `near` this.
    """
    cols, rows = np.asarray(cols_rows, float)
    points = np.column_stack(source.at(cols.ravel(), rows.ravel()))
    turn = points[:, 0] if maps.in_degrees(source.crs) else near
    return np.reshape(maps.places_on(target, points, source.crs, turn), (2, *cols.shape))


def covered(
    shape: tuple[int, int], source: MapPosition, target: MapPosition, near: float = 0.0
) -> Window | None:
    """The samples of `target` around a grid's cells. None if its map does not reach them."""
    rows, cols = (np.linspace(-0.5, count - 0.5, 17) for count in shape)
    found = places(np.meshgrid(cols, rows), source, target, near).reshape(2, -1)
    if not (np.abs(found) < 2**40).all():
        return None
    (west, south), (east, north) = found.min(axis=1) + 1e-6, found.max(axis=1) - 1e-6
    return Window(math.ceil(south), math.floor(north) + 1, math.ceil(west), math.floor(east) + 1)


def laying_on(field: Heightfield, crs: str) -> Heightfield:
    """Ground whose x and y are those of a map. It keeps its samples if they fit, north up."""
    source, (rows, cols) = field.map_position, field.heights.shape
    assert source is not None
    probes = np.meshgrid(np.linspace(0, cols - 1, 9), np.linspace(0, rows - 1, 9))
    target = replace(source, transform=(1.0, 0.0, 0.0, 0.0, 1.0, 0.0), crs=crs)
    found = places(probes, source, target).reshape(2, -1)
    if not (np.abs(found) < LARGEST).all():
        raise EarthworksError("It lies beyond that map")
    terms = np.column_stack([*np.reshape(probes, (2, -1)), np.ones(81)])
    fit = np.linalg.lstsq(terms, found.T, rcond=None)[0]
    steps, middle = np.diag(fit), found.mean(axis=1)
    origin = middle - steps * (cols - 1, rows - 1) / 2
    if np.abs(origin + terms[:, :2] * steps - found.T).max() <= min(*steps / 20, _SLACK):
        return replace(field, cell_size=tuple(steps.tolist()), origin=tuple(origin.tolist()))
    # A step east or north crosses one old cell, however the grid is turned.
    dx, dy = (1 / np.linalg.norm(np.linalg.pinv(fit[:2]), axis=1)).tolist()
    target = target.regridded(tuple(middle.tolist()), (dx, dy))
    window = covered((rows, cols), source, target)
    if window is None or math.prod(window.shape) > 2 * (rows + cols) ** 2:
        raise EarthworksError("It lies beyond that map")
    target = target.regridded((window.col_start, window.row_start), (1, 1))
    grid = Grid(window.shape, (dx, dy), target.at(0, 0))
    warped = Warped(field, source, target, grid)
    heights = gathering(warped, grid.whole, "Warping", grid.whole.pieces(_SIDE))
    return Heightfield(heights, grid.cell_size, grid.origin, map_position=target)


@dataclass(frozen=True)
class Warped:
    """`ground`, which lies at `source`, on the grid of `target`. Any window has the same bits."""

    ground: Ground
    source: MapPosition
    target: MapPosition
    grid: Grid

    def read(self, window: Window) -> Heights:
        heights = np.full(window.shape, np.nan, np.float32)
        for piece in window.pieces(_SIDE):
            cols, rows = self._places(piece)
            if np.isfinite(cols).all():
                heights[piece.within(window)] = sampled_at(self.ground, cols, rows)
        return heights

    def _places(self, window: Window) -> Floats:
        (rows, up), (cols, right) = (
            np.divmod(np.arange(*ends), _STRIDE) for ends in (window[:2], window[2:])
        )
        across, along = (np.arange(each[0], each[-1] + 2.0) * _STRIDE for each in (cols, rows))
        near = maps.middle_x(self.source, self.ground.grid.shape)
        found = places(np.meshgrid(across, along), self.target, self.source, near)
        rows, cols = rows - rows[0], cols - cols[0]
        found = found[:, rows] + np.diff(found, axis=1)[:, rows] * (up / _STRIDE)[:, None]
        return np.asarray(found[..., cols] + np.diff(found)[..., cols] * (right / _STRIDE))
