"""The sheet of water that shows a flood, kept up to date block by block.

The sheet is not cut at the shore. It runs on a little under the land, so the waterline is where
the ground's own mesh comes through it, at any level of detail. Its triangles are large in open
water, and small along the shore, where they must carry the depth.
"""

import math
from functools import partial
from typing import Any

import numpy as np
import shapely

from ..apply.floods import Flood
from ..arrays import Flags, Floats, Indices, find_runs
from ..field.grid import Window
from ..geometry.lines import divide_line
from ..geometry.region import NOTHING, Region
from ..progress import allow_pause
from ..resolve.survey import cover_region
from .cells import CellGrid
from .mesh import boxes_of, lengths_of, signed_areas
from .outlines import shape_of
from .sounding import DEPTH, LEVEL, divide, sound
from .true_terrain import TrueTerrain

#: Along the shore the sheet is made of *leaves*, which are squares of whole cells. The terrain has
#: at most this many leaves along a side, and at most this many blocks.
_MOST_LEAVES, _MOST_BLOCKS = 2048, 64
#: A block is at least this many leaves across, and blocks are meshed this many cells at a time.
_BLOCK_LEAVES, _BATCH_CELLS = 8, 1024
#: No edge is split for its depths that is under this many tolerances, or this share of the terrain.
_SHORTEST, _SHORTEST_SHARE = 15, 1 / 8192


class Sheet:
    def __init__(self, terrain: TrueTerrain, flood: Flood) -> None:
        self.flood, grid = flood, terrain.ground.grid
        cells = max(grid.shape) - 1
        by_length = terrain.precision.longest / max(grid.cell_size) / 1.5
        self._leaf = _round_up(max(by_length, cells / _MOST_LEAVES))
        self._side = _round_up(max(_BLOCK_LEAVES * self._leaf, cells / _MOST_BLOCKS))
        # The last blocks are whole too, so that halving them comes to the grid's own cells.
        ys, xs = (np.arange(0, count - 1 + self._side, self._side) for count in grid.shape)
        (x, y), (dx, dy) = grid.origin, grid.cell_size
        self._blocks = CellGrid(x + xs * dx, y + ys * dy)
        #: The flood's outline, as one of Shapely's shapes.
        self.outline = shape_of(flood.outline, flood.outline.margin, terrain.precision.chord)
        self._extent = shapely.intersection(self.outline, shapely.box(*grid.bounds))
        #: (n, 3, 4), as `sounding` has them, and how many times they have changed.
        self.corners, self.version = np.empty((0, 3, DEPTH + 1)), 0
        self._numbers: Indices = np.empty(0, np.intp)
        self._changed = Region.of([grid.bounds])

    def invalidate(self, changed: Region) -> None:
        self._changed = Region.join([self._changed, changed])

    def update(self, terrain: TrueTerrain) -> None:
        """Mesh the blocks again where the terrain has changed. That may be cancelled."""
        changed = self._changed.trim(self.flood.region)
        if len(changed.boxes):
            dug = _find_dug(terrain, self.flood.level)
            if dug[1].meets(changed) or not self._stays_dry(terrain, changed):
                self._mesh_again(terrain, changed, dug)
        self._changed = NOTHING

    def _stays_dry(self, terrain: TrueTerrain, changed: Region) -> bool:
        """Whether a region had no water and has none now, as is so for most edits."""
        if len(changed.find_meeting(boxes_of(self.corners))):
            return False
        grid = terrain.ground.grid
        heights = map(terrain.soft_ground.read, cover_region(changed.grow(grid.diagonal), grid))
        return all((each >= np.float32(self.flood.level)).all() for each in heights)

    def _mesh_again(
        self, terrain: TrueTerrain, changed: Region, dug: tuple[Region, Region]
    ) -> None:
        # A block's triangles depend on the shore in the blocks round it.
        blocks, reach = self._blocks, self._side * max(terrain.ground.grid.cell_size)
        is_dirty = blocks.flag_meeting(changed.grow(reach)) & blocks.flag_meeting(self.flood.region)
        is_kept = ~is_dirty.ravel()[self._numbers]
        parts = [(self.corners[is_kept], self._numbers[is_kept])]
        every = Window(0, blocks.shape[0], 0, blocks.shape[1])
        for window in every.pieces(max(_BATCH_CELLS // self._side, 1)):
            if (wanted := is_dirty[window.slices]).any():
                parts.append(self._mesh_blocks(terrain, window, wanted, dug))
        corners, numbers = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(numbers, kind="stable")
        if not np.array_equal(corners := corners[order], self.corners, equal_nan=True):
            self.corners, self._numbers = corners, numbers[order]
            self.version += 1

    def _mesh_blocks(
        self, terrain: TrueTerrain, window: Window, wanted: Flags, dug: tuple[Region, Region]
    ) -> tuple[Floats, Indices]:
        """Return the triangles of some blocks, and the number of each one's block."""
        parents, numbers, _ = self._blocks.parents(window, wanted)
        points = np.insert(parents.points, LEVEL, self.flood.level, axis=1)
        grid, precision = terrain.ground.grid, terrain.precision
        around = grid.window_of(Region.around(*parents.points.T.copy()).bounds).grow(self._side)
        shore = _Shore(terrain, around.clip(grid.whole), self.flood.level, *dug)
        shortest = max(_SHORTEST * precision.tolerance, _SHORTEST_SHARE * max(grid.bounds.size))
        flag_long = partial(shore.flag_long, leaf=self._leaf)
        splits = math.ceil(math.log2(self._side * grid.diagonal / shortest))
        corners, rows = divide(
            terrain, points[parents.triangles], shortest, splits, flag_long, shore.flag_wet
        )
        corners, kept = clip_sheet(terrain, corners, self._extent, inside=True)
        return corners, numbers[parents.faces[rows[kept]]]


class _Shore:
    """Tells what lies near the shore in a window, by counting the samples that are under water.

    The samples miss what sharp edits have dug between them. `channels` holds the footprints of
    those, and `dug` their banks too.
    """

    def __init__(
        self, terrain: TrueTerrain, window: Window, level: float, channels: Region, dug: Region
    ) -> None:
        self._grid, self._window = terrain.ground.grid, window
        self._channels, self._dug, self._longest = channels, dug, terrain.precision.longest / 2
        is_wet = ~(terrain.soft_ground.read(window) >= np.float32(level))
        self._sums = np.pad(is_wet.cumsum(0, np.int32).cumsum(1, np.int32), ((1, 0), (1, 0)))

    def flag_wet(self, corners: Floats) -> Flags:
        """Flag the triangles that may have water on them."""
        low, high = np.hsplit(boxes := boxes_of(corners), 2)
        is_wet = self._count(self._to_cells(low), self._to_cells(high))[0] > 0
        is_wet |= (corners[..., DEPTH] > 0).any(axis=1)
        is_wet[self._dug.find_meeting(boxes)] = True
        return is_wet

    def flag_long(self, edges: Floats, leaf: int) -> Flags:
        """Flag the edges that are longer than a `leaf`, and no further than that from the shore."""
        starts, ends = (self._to_cells(edges[:, end, :2]) for end in (0, 1))
        middles, lengths = (starts + ends) / 2, np.abs(ends - starts).max(axis=1, keepdims=True)
        wet, every = self._count(middles - lengths, middles + lengths)
        is_long = (lengths[:, 0] > 1.001 * leaf) & (wet > 0) & (wet < every)
        near = self._channels.find_meeting(boxes_of(edges), self._longest)
        is_long[near] |= lengths_of(edges[near]) > self._longest
        return np.asarray(is_long)

    def _to_cells(self, places: Floats) -> Floats:
        return np.asarray((places - self._grid.origin) / self._grid.cell_size)

    def _count(self, low: Floats, high: Floats) -> tuple[Indices, Indices]:
        """Count the wet samples, and all the samples, of the cells that some boxes lie on."""
        first, size = (self._window.col_start, self._window.row_start), self._window.shape[::-1]
        (west, south), (east, north) = (
            (each.astype(np.intp) - first).clip(0, size).T
            for each in (np.floor(low + 1e-6), np.ceil(high - 1e-6) + 1)
        )
        sums = self._sums
        wet = sums[north, east] - sums[north, west] - sums[south, east] + sums[south, west]
        return wet.astype(np.intp), (north - south) * (east - west)


def _find_dug(terrain: TrueTerrain, level: float) -> tuple[Region, Region]:
    """Return where the lines of sharp edits go under a level, and the same with their banks."""
    channels, dug = [], []
    for grading in terrain.sharp_gradings:
        footprint = grading.footprint
        if footprint.height_range[0] >= (0.0 if grading.relative else level):
            continue
        for run in footprint.runs:
            line = divide_line(run.points[:, :3], terrain.precision.longest)
            beds = line[:, 2] - footprint.depth
            beds += terrain.soft_heights(line) if grading.relative else 0.0
            for start, stop in find_runs(beds < level):
                stretch = line[max(start - 1, 0) : stop + 1]
                channels.append(Region.along(stretch, footprint.half_width))
                dug.append(channels[-1].grow(max(grading.reach, footprint.shore)))
    return Region.join(channels), Region.join(dug)


def _round_up(count: float) -> int:
    """Return the least power of two that is no less than `count`, and at least one."""
    return 1 << math.ceil(math.log2(max(count, 1)))


def clip_sheet(
    terrain: TrueTerrain, corners: Floats, shape: Any, *, inside: bool
) -> tuple[Floats, Indices]:
    """Keep the parts of level triangles that are inside one of Shapely's shapes, or outside it.

    Return them, and the row that each came from.
    """
    west, south, east, north = shapely.bounds(shape)
    low, high = np.hsplit(boxes_of(corners), 2)
    near = np.flatnonzero(((high > (west, south)) & (low < (east, north))).all(axis=1))
    is_kept = np.full(len(corners), not inside)
    if inside and shapely.area(shape) >= (1 - 1e-12) * (east - west) * (north - south):
        # A sea's is a rectangle, and most of its triangles need no closer look.
        is_kept = ((low >= (west, south)) & (high <= (east, north))).all(axis=1)
        near = near[~is_kept[near]]
    shapely.prepare(shape)
    triangles = shapely.polygons(corners[near, :, :2])
    meets, is_within = shapely.intersects(shape, triangles), np.zeros(len(near), bool)
    is_within[meets] = shapely.covers(shape, triangles[meets])
    allow_pause()
    is_kept[near] = is_within if inside else ~meets
    is_crossed = meets & ~is_within
    cut = (shapely.intersection if inside else shapely.difference)(triangles[is_crossed], shape)
    pieces, which = shapely.get_parts(
        shapely.constrained_delaunay_triangles(cut), return_index=True
    )
    plan = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
    plan = np.where(signed_areas(plan.swapaxes(0, 1))[:, None, None] < 0, plan[:, ::-1], plan)
    rows = near[is_crossed][which]
    made = sound(terrain, np.dstack([plan, corners[rows, :, LEVEL]]))
    return np.concatenate([corners[is_kept], made]), np.append(np.flatnonzero(is_kept), rows)
