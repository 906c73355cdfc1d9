"""Find the hand work on created tiles, and add it to the stored ground.

Hand work is the difference between a tile's heights and those that were last written to it. Only
heights can be kept, since the ground is a grid.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Palette

from ....core.arrays import Floats, Heights
from ....core.field.grid import Window
from ....core.geometry import affine
from ...data import grid_meshes, meshes
from ...data.grid_meshes import Place
from ...data.palettes import StoredGround
from ...recovery.carried_ground import add_hand_work
from ...recovery.undo_journal import UndoJournal


class GridWork(NamedTuple):
    """The hand work on one tile."""

    mesh: Mesh
    place: Place
    #: The (rows, cols, 3) vertices, with x and y back on the grid.
    positions: Heights
    #: The (rows, cols) heights that were last written.
    written: Heights
    moved_sideways: bool = False
    #: The 4 x 4 matrix that has stretched all the heights, as an applied scale does, if one has.
    stretch: Floats | None = None

    def is_explained_by(self, matrix: Floats) -> bool:
        after = self.positions.reshape(-1, 3).astype(np.float64)
        before = np.column_stack([after[:, :2], self.written.ravel()])
        return bool(affine.flag_explained(matrix, before, after).all())


def find(mesh: Mesh, place: Place, stored: StoredGround, thorough: bool) -> GridWork | str | None:
    """The work on a mesh that has all its vertices, if any; or why that cannot be taken.

    Unless `thorough`, vertices that have moved only sideways are not noticed.
    """
    now = meshes.read_positions(mesh)
    if not thorough and np.array_equal(now[:, 2], meshes.read(mesh, meshes.WRITTEN)):
        return None
    shape, rest = place.window.shape, grid_meshes.read_written(mesh, place, stored)
    if np.array_equal(now, rest):
        return None
    if not np.isfinite(now).all():
        return "has a vertex that is not at a finite position"
    written, used = rest[:, 2].reshape(shape), meshes.flag_face_vertices(mesh)
    shifted = (now[:, :2] != rest[:, :2]).any(axis=1)
    before, after = rest[used].astype(np.float64), now[used].astype(np.float64)
    # The transform of most of the vertices, and the same if it is that of all.
    most = affine.fit_transform(before, after)
    every = most if most is not None and affine.flag_explained(most, before, after).all() else None
    if shifted.any() and every is not None and np.array_equal(every, np.eye(4)):
        return GridWork(mesh, place, rest.reshape(*shape, 3), written)  # turned, and turned back
    if (used.any() and shifted[used].all()) or (most is not None and not affine.keeps_plan(most)):
        return "has been moved off its grid"
    if shifted.any() and not grid_meshes.has_own_faces(mesh):
        return "has had its vertices and faces rearranged"
    positions = np.column_stack([rest[:, :2], now[:, 2]]).reshape(*shape, 3)
    stretch = every if every is not None and abs(every[2, 2] - 1) > 1e-6 else None
    return GridWork(mesh, place, positions, written, bool(shifted.any()), stretch)


def add_to_ground(
    works: Collection[GridWork], stored: StoredGround, journal: UndoJournal
) -> list[Window]:
    """Change the ground, and mark the work as taken. Return the windows that changed."""
    heights = stored.heights
    raised = [work for work in works if (work.positions[..., 2] != work.written).any()]
    # A tile that an edit has levelled all over shows no stretch, but may share another's.
    stretch = next((work.stretch for work in raised if work.stretch is not None), None)
    if stretch is not None:
        raised = [
            it._replace(stretch=stretch) if it.is_explained_by(stretch) else it for it in raised
        ]
    changes = [_change_of(heights, work) for work in raised]
    marks = [meshes.prepare_write(it.mesh, meshes.WRITTEN, it.positions[..., 2]) for it in works]
    for window, before, after in changes:
        np.copyto(heights[window.slices], after, where=after != before)
    for mark_taken in marks:  # nothing may fail in between, or the work would count twice
        mark_taken()
    reverse = partial(_put_back, [(window, before) for window, before, _ in changes])
    journal.record(stored.palette, (work.mesh for work in works), reverse)
    for work in works:
        meshes.write_positions(work.mesh, work.positions)
    return [window for window, _, _ in changes]


def _change_of(heights: Heights, work: GridWork) -> tuple[Window, Heights, Heights]:
    """The window of the ground that hand work changes, with its heights before and after."""
    (tiling, node), now = work.place, work.positions[..., 2]
    rows, cols = tiling.indices(node.level, work.place.window)
    moved = (now != work.written) | (work.stretch is not None)
    down, across = (np.flatnonzero(moved.any(axis=axis)).tolist() for axis in (1, 0))
    around = Window(down[0], down[-1] + 1, across[0], across[-1] + 1).grow(1)
    key = around.clip(Window(0, len(rows), 0, len(cols))).slices
    rows, cols = rows[key[0]], cols[key[1]]
    window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
    before = heights[window.slices].copy()
    scale = np.float32(1 if work.stretch is None else work.stretch[2, 2])
    ground, written = before * scale, work.written[key] * scale
    if not node.level:
        return window, before, add_hand_work(ground, written, now[key])
    change = now[key] - written
    for known in (cols, rows):  # work on a coarse tile is spread over the samples between its own
        every = np.arange(known[0], known[-1] + 1)
        change = np.stack([np.interp(every, known, line) for line in change], axis=1)
    return window, before, (ground + change).astype(np.float32)


def _put_back(windows: Sequence[tuple[Window, Heights]], palette: Palette) -> None:
    heights = StoredGround(palette).heights
    for window, before in windows:
        heights[window.slices] = before
