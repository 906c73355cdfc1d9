"""Hand work on a created tile, and what it does to the stored ground."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Palette

from ....core.arrays import Heights
from ....core.field.grid import Window
from ...data.ground import heights_in
from ..base import with_hand_work
from .layout import Place


class HandWork(NamedTuple):
    place: Place
    #: (rows, cols, 3), with x and y back on the grid.
    positions: Heights
    written: Heights


def changed_ground(heights: Heights, work: HandWork) -> tuple[Window, Heights, Heights]:
    """The window of the ground that hand work changes, with its heights before and after."""
    (tiling, node), now = work.place, work.positions[..., 2]
    rows, cols = tiling.indices(node.level, work.place.window)
    moved = now != work.written
    (row_start, *_, row_stop), (col_start, *_, col_stop) = (
        np.flatnonzero(moved.any(axis=axis))[[0, -1]].tolist() for axis in (1, 0)
    )
    around = Window(row_start, row_stop + 1, col_start, col_stop + 1).grown(1)
    key = around.clipped(Window(0, len(rows), 0, len(cols))).slices
    rows, cols = rows[key[0]], cols[key[1]]
    window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
    before = heights[window.slices].copy()
    if not node.level:
        return window, before, with_hand_work(before, work.written[key], now[key])
    change = now[key] - work.written[key]
    for known in (cols, rows):  # work on a coarse tile is spread over the samples between its own
        every = np.arange(known[0], known[-1] + 1)
        change = np.stack([np.interp(every, known, line) for line in change], axis=1)
    return window, before, (before + change).astype(np.float32)


def put_back(
    shape: tuple[int, ...], windows: Sequence[tuple[Window, Heights]], palette: Palette
) -> None:
    for window, before in windows:
        heights_in(palette).reshape(shape)[window.slices] = before
