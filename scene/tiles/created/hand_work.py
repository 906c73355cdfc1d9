"""Hand work on a created tile, and what it does to the stored ground."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Palette

from ....core.arrays import Floats, Heights
from ....core.field.grid import Window
from ....core.geometry import affine
from ...data import meshes
from ...data.ground import StoredGround, heights_in
from ..base import with_hand_work
from . import layout
from .layout import Place


class HandWork(NamedTuple):
    place: Place
    #: (rows, cols, 3), with x and y back on the grid.
    positions: Heights
    written: Heights
    #: Whether vertices had been moved sideways.
    sideways: bool = False
    #: The matrix that has stretched all the heights, as an applied scale does, if one has.
    stretch: Floats | None = None


def found_on(mesh: Mesh, place: Place, now: Heights, stored: StoredGround) -> HandWork | str | None:
    """The work on a mesh with all its vertices, or why it cannot be taken."""
    shape, (xs, ys) = place.window.shape, (axis.astype(np.float32) for axis in place.axes(stored))
    written, grid = meshes.read(mesh, meshes.WRITTEN).reshape(shape), now.reshape(*shape, 3)
    shifted = ((grid[..., 0] != xs) | (grid[..., 1] != ys[:, None])).ravel()
    if not shifted.any() and np.array_equal(grid[..., 2], written):
        return None
    if not np.isfinite(now).all():
        return "has a vertex that is not at a finite position"
    rest, used = layout.written_positions(mesh, place, stored), meshes.in_faces(mesh)
    before, after = rest[used].astype(np.float64), now[used].astype(np.float64)
    matrix = affine.transform_between(before, after)
    whole = matrix if matrix is not None and affine.explains(matrix, before, after).all() else None
    if shifted.any() and whole is not None and np.array_equal(whole, np.eye(4)):
        return HandWork(place, rest.reshape(*shape, 3), written)  # turned, and turned back
    if (used.any() and shifted[used].all()) or (
        matrix is not None and not affine.keeps_plan(matrix)
    ):
        return "has been moved off its grid"
    if shifted.any() and not layout.has_own_faces(mesh):
        return "has had its vertices and faces rearranged"
    positions = np.column_stack([rest[:, :2], now[:, 2]]).reshape(*shape, 3)
    stretch = whole if whole is not None and abs(whole[2, 2] - 1) > 1e-6 else None
    return HandWork(place, positions, written, bool(shifted.any()), stretch)


def stretched_alike(works: Collection[HandWork]) -> list[HandWork]:
    """A tile that an edit has levelled all over shows no stretch, but may share its fellows'."""
    stretch = next((work.stretch for work in works if work.stretch is not None), None)

    def shares(work: HandWork, stretch: Floats) -> bool:
        after = work.positions.reshape(-1, 3).astype(np.float64)
        before = np.column_stack([after[:, :2], work.written.ravel()])
        return bool(affine.explains(stretch, before, after).all())

    return [
        work._replace(stretch=stretch) if stretch is not None and shares(work, stretch) else work
        for work in works
    ]


def changed_ground(heights: Heights, work: HandWork) -> tuple[Window, Heights, Heights]:
    """The window of the ground that hand work changes, with its heights before and after."""
    (tiling, node), now = work.place, work.positions[..., 2]
    rows, cols = tiling.indices(node.level, work.place.window)
    moved = (now != work.written) | (work.stretch is not None)
    (row_start, *_, row_stop), (col_start, *_, col_stop) = (
        np.flatnonzero(moved.any(axis=axis))[[0, -1]].tolist() for axis in (1, 0)
    )
    around = Window(row_start, row_stop + 1, col_start, col_stop + 1).grown(1)
    key = around.clipped(Window(0, len(rows), 0, len(cols))).slices
    rows, cols = rows[key[0]], cols[key[1]]
    window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
    before = heights[window.slices].copy()
    scale = np.float32(1 if work.stretch is None else work.stretch[2, 2])
    ground, written = (each * scale for each in (before, work.written[key]))
    if not node.level:
        return window, before, with_hand_work(ground, written, now[key])
    change = now[key] - written
    for known in (cols, rows):  # work on a coarse tile is spread over the samples between its own
        every = np.arange(known[0], known[-1] + 1)
        change = np.stack([np.interp(every, known, line) for line in change], axis=1)
    return window, before, (ground + change).astype(np.float32)


def put_back(
    shape: tuple[int, ...], windows: Sequence[tuple[Window, Heights]], palette: Palette
) -> None:
    for window, before in windows:
        heights_in(palette).reshape(shape)[window.slices] = before
