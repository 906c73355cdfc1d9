"""Compute windows of a created terrain, and write them to its tiles. This is a drag's hot path.

A tile's arrays are read once into a `Canvas`, patched in memory, and written back whole, since
Blender cannot write part of an attribute quickly. The canvases of one write are kept for the next.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh

from ....core.apply.masks import COLOUR, NO_MASKS, Masks, apply_with_masks, is_paint
from ....core.apply.stack import Stack
from ....core.arrays import Floats, Heights
from ....core.field.grid import Window
from ....core.field.samples import Lattice
from ....core.field.tiling import Tiling, batch_windows
from ....core.kernels.grids import Overlap, write_heights, write_normals
from ....core.parallel import map_on_cores
from ...data import meshes, paintwork
from ...data.grid_meshes import Place
from ...data.palettes import FramedGround

#: With fewer samples than this, starting threads costs more than they save.
_FEWEST_FOR_THREADS = 200_000
#: A write of more tiles than this keeps none of their canvases, so that memory stays bounded.
_MOST_CANVASES = 64
#: Memory to read a tile's vertices into. Clearing new memory would cost more than the reading.
_scratch_bytes = lru_cache(1)(bytearray)


class GradedWindow(NamedTuple):
    """A window of one level of detail, graded and ready to write, in the tiles' own coordinates."""

    #: It has one sample more all round than was asked for, so that normals agree from tile to tile.
    window: Window
    #: (rows, cols) heights, with NaN in voids and off the grid.
    relief: Heights
    #: The same as the tiles show them, with the lowest height in voids.
    heights: Heights
    #: The x of the columns and the y of the rows.
    xs: Floats
    ys: Floats
    #: The window's part that is on the grid, and the masks there.
    masked: Window
    masks: Mapping[str, Heights]

    def locate(self, part: Window, target: Window) -> Overlap:
        """Where a part lies in this window's arrays, and in an array that holds `target`."""
        row, col = part.row_start, part.col_start
        within = (row - self.window.row_start, col - self.window.col_start)
        return Overlap(*part.shape, *within, row - target.row_start, col - target.col_start)


def grade_windows(
    ground: FramedGround,
    stack: Stack,
    tiling: Tiling,
    level: int,
    windows: Sequence[Window],
    masks: Masks = NO_MASKS,
) -> Iterator[GradedWindow]:
    """Grade windows of one level, on all cores if they are large. Only this thread uses Blender."""
    stored, grid, whole = ground.stored, ground.grid, tiling.whole(level)

    def grade(read: tuple[Window, Heights]) -> GradedWindow:
        window, bare = read
        on_grid = window.clip(whole)
        rows, cols = tiling.indices(level, on_grid)
        (x, y), (dx, dy) = grid.origin, grid.cell_size
        heights = ground.transform.to_world(bare)
        values = apply_with_masks(stack, Lattice(x + cols * dx, y + rows * dy), heights, masks)
        relief = ground.transform.to_local(heights, bare)
        has_voids = bool(np.isnan(relief.min()))
        if on_grid != window:
            inner, relief = relief, np.full(window.shape, np.nan, np.float32)
            relief[on_grid.within(window)] = inner
        shown = np.nan_to_num(relief, nan=stored.lowest) if has_voids else relief
        xs, ys = stored.axes_at(tiling, level, window)
        return GradedWindow(window, relief, shown, xs, ys, on_grid, values)

    grown = [window.grow(1) for window in windows]
    read = ((each, stored.heights_at(tiling, level, each.clip(whole))) for each in grown)
    is_large = len(grown) > 1 and sum(math.prod(it.shape) for it in grown) > _FEWEST_FOR_THREADS
    return map_on_cores(grade, read, worth_it=is_large)


def shade_border(mesh: Mesh, place: Place, ground: FramedGround, stack: Stack) -> None:
    """Without `LIVE_NORMALS`: set the normals on a tile's border. Blender computes the others."""
    if meshes.is_smooth(mesh):
        south, north, west, east = window = place.window
        sides = [
            Window(south, south + 1, west, east),
            Window(north - 1, north, west, east),
            Window(south, north, west, west + 1),
            Window(south, north, east - 1, east),
        ]
        normals = np.zeros((*window.shape, 3), np.float32)
        graded = grade_windows(ground, stack, place.tiling, place.node.level, sides)
        for side, each in zip(sides, graded, strict=True):
            part = each.locate(side, window)
            write_normals(each.relief, each.xs, each.ys, part, normals.reshape(len(normals), -1))
        border = np.flatnonzero(normals.any(axis=2))
        meshes.write_border_normals(mesh, border, normals.reshape(-1, 3)[border])
    else:
        meshes.clear_normals(mesh)
    del mesh[meshes.UNSHADED]


class Canvas:
    """One tile's positions, normals and masks, as (rows, cols, ...) arrays."""

    def __init__(self, mesh: Mesh, place: Place) -> None:
        """The mesh's hand work must have been taken."""
        self._mesh, self._place, self._window = mesh, place, place.window
        self._bytes = meshes.position_bytes(mesh)
        self._positions = np.frombuffer(self._bytes, np.float32).reshape(*self._window.shape, 3)
        self._heights = self._positions[..., 2].copy()
        self._normals: Heights | None = None
        #: The masks that have been read. One that is all zeros, as most layers are, is None.
        self._masks: dict[str, Heights | None] = {}
        self._hand_painted, self._hand_colours = paintwork.read_vertex_paint(mesh)
        #: What has changed since the last write.
        self._new_heights = self._new_normals = False
        self._new_masks: dict[str, Heights] = {}

    def has_same_vertices(self) -> bool:
        """Whether the mesh's vertices are where the last write left them."""
        scratch = _scratch_bytes(len(self._bytes))
        return meshes.position_bytes(self._mesh, into=scratch) == self._bytes

    def has_same_colours(self) -> bool:
        own = self._masks.get(COLOUR)
        if own is None or COLOUR not in self._mesh.attributes:
            return False
        return np.array_equal(meshes.read(self._mesh, COLOUR).ravel(), own.ravel())

    def take(self, graded: GradedWindow, part: Window) -> None:
        """Take a part of a graded window that lies on the tile."""
        mesh, window = self._mesh, self._window
        located, rows = graded.locate(part, window), window.shape[0]
        positions = self._positions.reshape(rows, -1)
        self._new_heights |= write_heights(graded.heights, located, self._heights, positions)
        if graded.masks:
            self._paint_masks(graded, part)
        if meshes.LIVE_NORMALS:
            if self._normals is None:
                stored = meshes.read_normals(mesh)
                self._normals = np.zeros_like(self._positions) if stored is None else stored
                self._new_normals = True  # the mesh must be updated after they were read
            normals = self._normals.reshape(rows, -1)
            self._new_normals |= write_normals(
                graded.relief, graded.xs, graded.ys, located, normals
            )
        elif part.clip(window.grow(-2)) != part:  # only the border has normals of ours
            mesh[meshes.UNSHADED] = True

    def _paint_masks(self, graded: GradedWindow, part: Window) -> None:
        shape = self._heights.shape
        source = part.within(graded.masked)
        target = part.within(self._window)
        if self._masks.keys() != graded.masks.keys():
            read = {name: meshes.read(self._mesh, name) for name in graded.masks}
            self._masks = {
                name: each.reshape(shape + each.shape[1:]) if each.any() else None
                for name, each in read.items()
            }
        for name, values in graded.masks.items():
            if (mask := self._masks[name]) is None:
                is_new = bool(values[source].any())
            elif name == COLOUR and self._new_masks:  # it comes last, and follows from the layers
                is_new = True
            else:
                is_new = not (mask[target] == values[source]).all()
            if is_new:
                mask = np.zeros(shape + values.shape[2:], np.float32) if mask is None else mask
                mask[target] = values[source]
                self._masks[name] = self._new_masks[name] = mask

    def write(self, ratios: Sequence[int]) -> None:
        """Write what has changed, if anything has. `ratios` are those of `Tiling.stitch`."""
        mesh, (tiling, node), is_stitched = self._mesh, self._place, max(ratios) > 1
        if is_stitched and tiling.stitch(node, self._heights, ratios):
            self._positions[..., 2], self._new_heights = self._heights, True
        for name, mask in self._new_masks.items():
            if is_stitched and is_paint(name):
                for channel in np.moveaxis(np.atleast_3d(mask), 2, 0):
                    tiling.stitch(node, channel, ratios)
            if name == COLOUR:
                mask.reshape(-1, 4)[self._hand_painted] = self._hand_colours
            meshes.write(mesh, name, mask)
        if self._normals is not None and not meshes.is_smooth(mesh):
            meshes.clear_normals(mesh)
            self._normals, self._new_normals = None, False
        if self._normals is not None and self._new_normals:
            meshes.set_normals(mesh, self._normals)
        if self._new_heights:
            meshes.write_positions(mesh, self._positions, {meshes.WRITTEN: self._heights})
        elif self._new_normals or self._new_masks:
            mesh.update()
        self._new_heights = self._new_normals = False
        self._new_masks.clear()


class TileWrite(NamedTuple):
    """A tile to write, and the window of its level in which to do so."""

    mesh: Mesh
    place: Place
    ratios: Sequence[int]
    window: Window


def write_tiles(
    targets: Mapping[int, TileWrite],
    canvases: dict[int, Canvas],
    ground: FramedGround,
    stack: Stack,
    masks: Masks,
) -> None:
    """Grade and write some tiles, by their index. Their `canvases` are used, or added.

    Neighbouring windows are graded together, and each tile is written as soon as it is complete.
    """
    levels: dict[tuple[Tiling, int], dict[int, Window]] = {}
    for index, (_, place, _, window) in targets.items():
        levels.setdefault((place.tiling, place.node.level), {})[index] = window
    for (tiling, level), wanted in levels.items():
        batches = batch_windows(wanted)
        last = {index: window for window, indices in batches for index in indices}
        results = grade_windows(ground, stack, tiling, level, [each for each, _ in batches], masks)
        for (window, indices), graded in zip(batches, results, strict=True):
            for index in indices:
                target = targets[index]
                if index not in canvases:
                    canvases[index] = Canvas(target.mesh, target.place)
                canvases[index].take(graded, window.clip(target.window))
                if last[index] is window:
                    canvases[index].write(target.ratios)
                    if len(targets) > _MOST_CANVASES:
                        del canvases[index]
