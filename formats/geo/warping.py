"""Ground on a grid of another map, or on another grid of its own map."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Floats, Heights
from ...core.field.grid import Ground, Window
from ...core.field.map_position import MapPosition
from ...core.terrain.resample import sampled_at
from . import maps

#: Only every so many samples are projected. Between those, lines are as good as straight.
_STRIDE = 16
_SIDE = 256


def places(cols_rows: ArrayLike, source: MapPosition, target: MapPosition) -> Floats:
    """The (cols, rows) on `target` of places on the grid of `source`. NaN where there are none."""
    cols, rows = np.asarray(cols_rows, float)
    points = np.column_stack(source.at(cols.ravel(), rows.ravel()))
    if source.crs and target.crs:
        points = maps.reprojected(points, source.crs, target.crs)
    x, y = np.where(np.isfinite(points), points, np.nan).T
    if maps.in_degrees(target.crs):  # a grid may run from 0° to 360°, or across 180°
        x = x - 360 * np.rint((x - target.at(0, 0)[0]) / 360)
    return np.reshape(target.place_of(x, y), (2, *cols.shape))


def covered(shape: tuple[int, int], source: MapPosition, target: MapPosition) -> Window | None:
    """The samples of `target` around a grid's cells. None if its map does not reach them."""
    rows, cols = (np.linspace(-0.5, count - 0.5, 17) for count in shape)
    found = places(np.meshgrid(cols, rows), source, target).reshape(2, -1)
    if not (np.abs(found) < 2**40).all():
        return None
    (west, south), (east, north) = found.min(axis=1) + 1e-6, found.max(axis=1) - 1e-6
    return Window(math.ceil(south), math.floor(north) + 1, math.ceil(west), math.floor(east) + 1)


@dataclass(frozen=True)
class Warped:
    """`ground`, which lies at `source`, on the grid of `target`. Any window has the same bits."""

    ground: Ground
    source: MapPosition
    target: MapPosition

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
        found = places(np.meshgrid(across, along), self.target, self.source)
        rows, cols = rows - rows[0], cols - cols[0]
        found = found[:, rows] + np.diff(found, axis=1)[:, rows] * (up / _STRIDE)[:, None]
        return np.asarray(found[..., cols] + np.diff(found)[..., cols] * (right / _STRIDE))
