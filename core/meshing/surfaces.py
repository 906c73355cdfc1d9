"""The meshes of a stack's roads, water and walls, brought up to date block by block.

Paving and water are cut from blocks of cells, along the same break lines as the ground. Large cells
are their own blocks, so there the two have the very same vertices along their edge.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Flags, Floats, Indices
from ..field.grid import Grid, Window, interpolate
from ..geometry import lines
from ..geometry.region import NOTHING, Region
from ..kernels.segments import bin_segments, find_nearest
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from .breaklines import NO_LINES, PLACE, BreakLines, middles_of, tracing
from .cells import Cells, finding_voids
from .cutting import Aim, Cutter
from .mesh import Mesh
from .outlines import NO_SEGMENTS, segments_of
from .shown import PAVING, SHALLOWS, WATER, Precision, Shown
from .swept import decks_of, flow_of, walls_of

#: For each mesh but the walls: the surface of its edits, and what it covers the ground as.
KINDS = {"roads": ("road", (PAVING,)), "water": ("water", (WATER, SHALLOWS))}
#: A block is at least so many longest segments across.
_BLOCK = 2


class _Tops(NamedTuple):
    """Triangles of paving and water, in the order of their blocks."""

    blocks: Indices
    #: (n, 3, 3) and (n, 3, 2).
    corners: Floats
    uvs: Floats
    covers: Indices
    #: The place in the stack of the edit that each has its UVs from, or -1 while it has none.
    coverers: Indices

    def only(self, chosen: Flags | Indices) -> "_Tops":
        return _Tops._make(each[chosen] for each in self)


_NONE = np.empty(0, np.intp)
_NO_TOPS = _Tops(_NONE, np.empty((0, 3, 3)), np.empty((0, 3, 2)), _NONE, _NONE)


class Surfaces:
    def __init__(self, shown: Shown, resolved: Sequence[ResolvedEdit]) -> None:
        self._shown, self._resolved = shown, list(resolved)
        self._blocks = _blocks_of(shown.ground.grid, shown.precision)
        self._tops, self._walls = _NO_TOPS, NO_LINES
        #: Where they may be behind. None is everywhere.
        self._dirty: Region | None = None
        self._decks: dict[ResolvedEdit, Mesh] = {}

    def follow(self, shown: Shown, resolved: Sequence[ResolvedEdit], changed: Region) -> None:
        """Hear of a new stack on the same grid, and of where the terrain has `changed`."""
        if self._dirty is not None:
            felt = changed.grown(2 * shown.precision.longest)
            self._dirty = Region.joining([self._dirty, felt])
        places = {each: place for place, each in enumerate(resolved)}
        moved = np.array([*(places.get(each, -1) for each in self._resolved), -1])
        self._tops = self._tops._replace(coverers=moved[self._tops.coverers])
        self._shown, self._resolved = shown, list(resolved)

    def take(self, corners: Floats, covers: Indices, walls: BreakLines) -> None:
        """Have tops that were cut elsewhere, as (n, 3, 3) corners. They then follow no change."""
        count = len(covers)
        blocks, uvs = np.zeros(count, np.intp), np.zeros((count, 3, 2))
        self._tops = _Tops(blocks, corners, uvs, covers, np.full(count, -1))
        self._walls, self._dirty = walls, NOTHING

    def making(self) -> None:
        """Bring them up to date. If the steps are dropped, they stay as they were."""
        blocks, shown = self._blocks, self._shown
        if self._dirty is None or len(self._dirty.boxes):
            stale = (
                np.ones(blocks.shape, bool) if self._dirty is None else blocks.meeting(self._dirty)
            )
            built = (it for it in shown.cutting if it.surface != "ground" or it.has_walls)
            wanted = stale & blocks.meeting(Region.joining(each.footprint.region for each in built))
            tops = [self._tops.only(~stale.ravel()[self._tops.blocks])]
            walls = [self._walls.only(~stale.ravel()[self._block_of(self._walls)])]
            for window in blocks.batches(wanted, shown.precision):
                more = self._cutting(window, wanted)
                tops.append(more[0])
                walls.append(more[1])
            joined = _Tops(*map(np.concatenate, zip(*tops, strict=True)))
            self._tops = joined.only(np.argsort(joined.blocks, kind="stable"))
            self._walls, self._dirty = BreakLines.joining(walls), NOTHING
        self._unwrapping()

    def mesh(self, kind: str) -> Mesh:
        """That of "roads", "water" or "walls", once they have been made."""
        shown = self._shown
        if kind == "walls":
            return walls_of(self._walls, shown.precision)
        surface, covers = KINDS[kind]
        spanning = [each for each in self._resolved if each.gaps and each.edit.surface != "ground"]
        bounds, known = shown.ground.grid.bounds, self._decks
        self._decks = {
            it: known.get(it) or decks_of(it, bounds, shown.precision) for it in spanning
        }
        decks = (mesh for each, mesh in self._decks.items() if each.edit.surface == surface)
        tops = self._tops.only(np.isin(self._tops.covers, covers))
        return Mesh.joining([Mesh.welded(tops.corners, tops.uvs), *decks])

    def _block_of(self, walls: BreakLines) -> Indices:
        (x, y), (xs, ys) = middles_of(walls.ends)[:, :2].T, self._blocks
        return np.asarray(ys[1:-1].searchsorted(y) * (len(xs) - 1) + xs[1:-1].searchsorted(x))

    def _cutting(
        self, window: Window, wanted: Flags, rims: Floats | None = None
    ) -> tuple[_Tops, BreakLines]:
        """`rims` are the edges of the voids, which are looked for only if something reaches one."""
        shown, some = self._shown, wanted[window.slices]
        region = self._blocks.region_of(window, some).grown(shown.precision.spacing)
        found = tracing(shown, region, NO_SEGMENTS if rims is None else rims)
        corners = some.shape[0] + 1, some.shape[1] + 1
        base, blocks, _ = self._blocks.base(window, some, np.zeros(corners), np.ones(corners, bool))
        aim = Aim((PAVING, WATER, SHALLOWS), tops=True)
        cut = Cutter(shown, found, NO_SEGMENTS, aim).cutting(base)
        if rims is None and not self._has_ground(cut.points[:, None]).all():
            samples = shown.ground.grid.window_of(region.bounds)
            voids = finding_voids(shown.ground, samples)
            edges = shapely.segmentize(shapely.boundary(voids), shown.precision.longest)
            return self._cutting(window, wanted, segments_of(edges))
        triangles, count = cut.points[cut.triangles], len(cut.triangles)
        own = blocks[base.faces[cut.bases[cut.triangles[:, 0]]]]
        tops = _Tops(own, triangles, np.zeros((count, 3, 2)), cut.covers, np.full(count, -1))
        walls = found.walls_within(shown.ground.grid.bounds)
        walls = walls.only(np.isin(self._block_of(walls), blocks) & self._has_ground(walls.ends))
        return tops.only(self._has_ground(triangles)), walls

    def _has_ground(self, shapes: Floats) -> Flags:
        """Whether the middle of each is on a cell that shows, which takes both its triangles."""
        ground, grid = self._shown.ground, self._shown.ground.grid
        cells = np.floor((shapes[..., PLACE].mean(axis=1) - grid.origin) / grid.cell_size)
        cells = cells.clip(0, np.subtract(grid.shape[::-1], 2))
        halves = np.add(cells, [[(0.7, 0.3)], [(0.3, 0.7)]]) * grid.cell_size + grid.origin
        heights = interpolate(ground, *halves.reshape(-1, 2).T)
        return np.asarray(~np.isnan(heights).reshape(2, -1).any(axis=0))

    def _unwrapping(self) -> None:
        """A change anywhere along a road moves the UVs of all that lies beyond."""
        tops, shown = self._tops, self._shown
        if not len(bare := np.flatnonzero(tops.coverers < 0)):
            return
        x, y = tops.corners[bare, :, :2].mean(axis=1).T.copy()
        coverers = shown.sample(x, y, shown.ground_under(x, y)).coverers
        order = np.argsort(coverers, kind="stable")
        for part in np.split(order, np.flatnonzero(np.diff(coverers[order])) + 1):
            checkpoint()
            place, rows = coverers[part[0]], bare[part]
            plan = tops.corners[rows, :, :2]
            tops.uvs[rows] = plan if place < 0 else _uvs_of(self._resolved[place], plan)
            tops.coverers[rows] = place


def _blocks_of(grid: Grid, precision: Precision) -> Cells:
    cells = max(math.ceil(_BLOCK * precision.longest / max(grid.cell_size)), 1)
    return Cells.blocks(grid, cells)


def _uvs_of(result: ResolvedEdit, plan: Floats) -> Floats:
    """For (n, 3, 2) corners: across a corridor to the right and along it, or an area's x and y."""
    if result.sections is None:
        return plan
    size = 3 * (result.half_width + result.edit.margin)
    points, stations = lines.divided_with_stations(result.lines[0][:, :2], size)
    starts = np.flatnonzero(np.diff(stations) > 0)
    segments = np.stack([points[starts], points[starts + 1]], axis=1)
    places = np.concatenate([plan, plan.mean(axis=1, keepdims=True)], axis=1)
    nearest = find_nearest(bin_segments(segments, size), places.reshape(-1, 2), size).reshape(-1, 4)
    # Where the line meets itself, all the corners go by the pass that the middle is on.
    along, breadth = stations[starts[nearest]], np.ptp(plan, axis=1).sum(axis=1, keepdims=True)
    astray = (nearest < 0) | (np.abs(along - along[:, 3:]) > 2 * (size + breadth))
    nearest = np.where(astray, nearest[:, 3:], nearest)[:, :3]
    first, last = (segments[nearest, end] @ (1, 1j) for end in (0, 1))
    offsets = (plan @ (1, 1j) - first) * ((last - first) / np.abs(last - first)).conj()
    return np.dstack([-offsets.imag, (stations[starts[nearest]] + offsets.real) * flow_of(result)])
