"""The meshes of a stack's roads, water and walls, kept up to date block by block.

The *tops* of paving and water are cut from blocks of cells, along the same break lines as the
ground. Large cells are their own blocks, so there both have the very same vertices on their edge.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Flags, Floats, Indices, fingerprint, group_equal
from ..field.grid import Window
from ..field.ground import interpolate
from ..geometry import lines
from ..geometry.polygons import segments_of
from ..geometry.region import NOTHING, Region
from ..kernels.segments import find_nearest, index_segments
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from .breaklines import NO_LINES, WALL_ON_LEFT, BreakLines, trace_lines
from .cells import CellGrid, find_voids
from .colours import TOP
from .cutter import CUT_TOPS, Cut, Cutter
from .guard_rails import GuardRails
from .mesh import EMPTY, NO_SEGMENTS, SurfaceMesh, lengths_of, middles_of, weld
from .paving import Paving, Roadway, take_roadways
from .sheets import Sheet
from .sounding import DEPTH, divide
from .structures import Structures
from .sweeps import flow_of, sweep_walls
from .true_terrain import PAVING, WATER, TrueTerrain
from .water import mesh_water

#: A block is at least this many longest segments across.
_BLOCK = 2
#: No edge of a river or a lake is split for its depths that is under this many tolerances.
_SHORTEST = 10
#: Nor is one that has come of this many splits.
_MOST_SPLITS = 3


class Tops(NamedTuple):
    """Triangles of paving and water."""

    #: (n, 3, 3) and (n, 3, 2).
    corners: Floats
    uvs: Floats
    covers: Indices
    #: The position in the stack of the edit that gave each its UVs, or -1 while it has none.
    coverers: Indices
    #: The number of the block that each was cut from.
    blocks: Indices
    #: (n, 3): the depth of the water at the corners. It is NaN until they have been sounded.
    depths: Floats

    @classmethod
    def of_cut(cls, cut: Cut, blocks: Indices) -> "Tops":
        """`blocks` has the block of each of the cut's parents."""
        count = len(cut.triangles)
        no_uvs = np.zeros((count, 3, 2)), cut.covers, np.full(count, -1)
        depths = np.where(cut.covers == WATER, np.nan, 0.0)[:, None].repeat(3, axis=1)
        return cls(cut.points[cut.triangles], *no_uvs, blocks[cut.parents], depths)

    @classmethod
    def join(cls, several: Sequence["Tops"]) -> "Tops":
        joined = cls._make(map(np.concatenate, zip(NO_TOPS, *several, strict=True)))
        return joined.select(np.argsort(joined.blocks, kind="stable"))

    def select(self, chosen: Flags | Indices) -> "Tops":
        return Tops._make(each[chosen] for each in self)


NO_TOPS = Tops._make(
    [np.empty((0, 3, 3)), np.empty((0, 3, 2)), *np.empty((3, 0), np.intp), np.empty((0, 3))]
)


class Surfaces:
    """Given `tops` and `walls` that were cut elsewhere, it only finishes those.

    With `horizon`, a sea gets the rim that Blender's material carries out to the horizon.
    """

    def __init__(
        self,
        terrain: TrueTerrain,
        resolved: Sequence[ResolvedEdit],
        tops: Tops | None = None,
        walls: BreakLines = NO_LINES,
        *,
        horizon: bool = False,
    ) -> None:
        self._terrain, self._resolved, grid = terrain, list(resolved), terrain.ground.grid
        side = math.ceil(_BLOCK * terrain.precision.longest / max(grid.cell_size))
        self._blocks = CellGrid.of_blocks(grid, side)
        self._tops, self._walls = tops or NO_TOPS, walls
        #: Where the tops and the walls must be cut again.
        self._dirty = NOTHING if tops else Region.of([grid.bounds])
        self._structures, self._paving = Structures(terrain, resolved), Paving()
        self._rails = GuardRails(terrain, resolved)
        self._sheets: dict[object, Sheet] = {}
        self._has_horizon = horizon
        #: The last mesh of the water, and all that it was made from.
        self._water: tuple[SurfaceMesh, list[object]] = EMPTY, []

    def follow(
        self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit], changed: Region
    ) -> None:
        """Take a new stack on the same grid, whose terrain differs only where it has `changed`."""
        self._dirty = Region.join([self._dirty, changed.grow(2 * terrain.precision.longest)])
        positions = {each: position for position, each in enumerate(resolved)}
        # A change anywhere along a road moves the UVs of all that lies beyond, so it gets -1.
        moved = np.array([*(positions.get(each, -1) for each in self._resolved), -1])
        self._tops = self._tops._replace(coverers=moved[self._tops.coverers])
        self._terrain, self._resolved = terrain, list(resolved)
        self._structures.follow(terrain, resolved, changed)
        self._rails.follow(terrain, resolved, changed)
        kept = {each.identity for each in terrain.stack.floods}
        self._sheets = {key: sheet for key, sheet in self._sheets.items() if key in kept}
        for sheet in self._sheets.values():
            sheet.invalidate(changed)

    def update(self) -> None:
        """Cut the dirty blocks again. If that is cancelled, they stay dirty."""
        blocks, gradings = self._blocks, self._terrain.sharp_gradings
        if len(self._dirty.boxes):
            is_dirty = blocks.flag_meeting(self._dirty)
            built = (each for each in gradings if each.surface != "ground" or each.has_walls)
            wanted = is_dirty & blocks.flag_meeting(
                Region.join(it.footprint.region for it in built)
            )
            is_kept = ~is_dirty.ravel()
            tops = [self._tops.select(is_kept[self._tops.blocks])]
            walls = [self._walls.select(is_kept[blocks.locate(middles_of(self._walls.ends))])]
            for window in blocks.batches(wanted, self._terrain.precision):
                more_tops, more_walls = self._cut_blocks(window, wanted[window.slices])
                tops.append(more_tops)
                walls.append(more_walls)
            self._tops, self._walls, self._dirty = Tops.join(tops), BreakLines.join(walls), NOTHING
        self._sound()
        self._unwrap()

    def mesh(self, kind: str) -> SurfaceMesh:
        """The mesh of the "roads", "water" or "walls", as of the last `update`."""
        if kind == "walls":
            walls = self._structures.open(sweep_walls(self._walls, self._terrain.precision))
            return walls._replace(edits=self._find_wall_edits(walls))
        if kind == "roads":
            return self._mesh_roads()
        return self._mesh_water()

    def _mesh_water(self) -> SurfaceMesh:
        """Any change may move a flood's shore, but few do. Then this is the same mesh as before."""
        terrain, sheets = self._terrain, {}
        for position, grading in enumerate(terrain.stack.slots):
            if flood := grading and grading.flood:
                if flood.identity not in self._sheets:
                    self._sheets[flood.identity] = Sheet(terrain, flood)
                sheets[position] = self._sheets[flood.identity]
                sheets[position].update(terrain)
        tops = self._tops.select(self._tops.covers != PAVING)
        beds = (tops.covers == WATER)[:, None].repeat(3, axis=1)
        corners = np.dstack([tops.corners, tops.depths, tops.uvs, beds])
        waters = [(at, it) for at, it in enumerate(self._resolved) if it.edit.surface == "water"]
        structures = self._list_structures("water").values()
        arrays = corners, tops.coverers, *(each.vertices for each in structures)
        source = [waters, [each.version for each in sheets.values()], fingerprint(*arrays)]
        if source != self._water[1]:
            water = mesh_water(
                terrain, self._resolved, corners, tops.coverers, sheets, horizon=self._has_horizon
            )
            self._water = SurfaceMesh.join([water, *structures]), source
        return self._water[0]

    def _sound(self) -> None:
        """Divide the new tops of water, whose vertices are all on the shore, for their depth."""
        tops, terrain = self._tops, self._terrain
        if (is_new := np.isnan(tops.depths[:, 0])).any():
            shortest = _SHORTEST * terrain.precision.tolerance
            pieces, rows = divide(terrain, tops.corners[is_new], shortest, _MOST_SPLITS)
            sounded = tops.select(np.flatnonzero(is_new)[rows])._replace(
                corners=pieces[..., :DEPTH], depths=np.nan_to_num(pieces[..., DEPTH])
            )
            self._tops = Tops.join([tops.select(~is_new), sounded])

    def _list_structures(self, surface: str) -> dict[int, SurfaceMesh]:
        """The structures of the roads or of the water, by their positions in the stack."""
        return {
            position: self._structures.mesh_of(each)._replace(edits=position)
            for position, each in enumerate(self._resolved)
            if each.edit.surface == surface and each.gaps
        }

    def _mesh_roads(self) -> SurfaceMesh:
        """The paving that has no type comes first, as it was cut."""
        resolved, precision = self._resolved, self._terrain.precision
        is_typed = np.array([*(bool(each.edit.road_type) for each in resolved), False])
        tops, is_paving = self._tops, self._tops.covers == PAVING
        plain, typed = (tops.select(is_paving & (is_typed[tops.coverers] == it)) for it in (0, 1))
        parts = [SurfaceMesh.of_corners(plain.corners, plain.uvs, TOP, plain.coverers)]
        roadways = [Roadway(np.dstack([typed.corners, typed.uvs]), typed.coverers)]
        for position, mesh in self._list_structures("road").items():
            if is_typed[position]:
                decks, mesh = take_roadways(mesh, resolved[position], position, precision)
                roadways += decks
            parts.append(mesh)
        parts += self._paving.dress(roadways, resolved, precision)
        for position, each in enumerate(resolved):
            parts.append(self._rails.mesh_of(each)._replace(edits=position))
        return SurfaceMesh.join(each for each in parts if len(each.triangles))

    def _find_wall_edits(self, walls: SurfaceMesh) -> Indices:
        """A wall belongs to the edit with walls whose footprint is on one side of it."""
        if not len(walls.triangles):
            return np.empty(0, np.intp)
        ends, precision = self._walls.ends[..., :2].copy(), self._terrain.precision
        lefts = np.diff(ends, axis=1)[:, 0, ::-1] * (-1, 1) / lengths_of(ends)[:, None]
        inward = np.where(self._walls.roles[:, None] == WALL_ON_LEFT, -lefts, lefts)
        owners = self._terrain.probe(middles_of(ends) + inward * precision.aside).owners
        places = walls.vertices[walls.triangles, :2].mean(axis=1)
        index = index_segments(ends, precision.longest)
        return np.asarray(owners[find_nearest(index, places, precision.longest / 4)])

    def _cut_blocks(self, window: Window, wanted: Flags) -> tuple[Tops, BreakLines]:
        terrain, grid = self._terrain, self._terrain.ground.grid
        region = self._blocks.region_of(window, wanted).grow(terrain.precision.spacing)
        parents, blocks, _ = self._blocks.parents(window, wanted)
        found = trace_lines(terrain, region)
        cut = Cutter(terrain, found, NO_SEGMENTS, CUT_TOPS).cut(parents)
        if not self._has_ground(cut.points).all():  # then cut again, along the voids' edges too
            voids = find_voids(terrain.ground, grid.window_of(region.bounds))
            rims = shapely.segmentize(shapely.boundary(voids), terrain.precision.longest)
            found = trace_lines(terrain, region, segments_of(rims))
            cut = Cutter(terrain, found, NO_SEGMENTS, CUT_TOPS).cut(parents)
        tops, walls = Tops.of_cut(cut, blocks[parents.faces]), found.walls_within(grid.bounds)
        middles = middles_of(walls.ends)
        is_own = np.isin(self._blocks.locate(middles), blocks) & self._has_ground(middles)
        return tops.select(self._has_ground(tops.corners.mean(axis=1))), walls.select(is_own)

    def _has_ground(self, places: Floats) -> Flags:
        """Whether each of (n, 2+) places is on a cell that has ground in both its triangles."""
        ground, grid = self._terrain.ground, self._terrain.ground.grid
        cells = np.floor((places[:, :2] - grid.origin) / grid.cell_size)
        cells = cells.clip(0, np.subtract(grid.shape[::-1], 2))
        halves = np.add(cells, [[(0.7, 0.3)], [(0.3, 0.7)]]) * grid.cell_size + grid.origin
        heights = interpolate(ground, *halves.reshape(-1, 2).T)
        return np.asarray(~np.isnan(heights).reshape(2, -1).any(axis=0))

    def _find_coverers(self, tops: Tops) -> Indices:
        """A sliver along a break line may lie just off its edit, so look around it too."""
        middles = tops.corners[..., :2].mean(axis=1)
        found = self._terrain.probe(middles)
        if len(astray := np.flatnonzero(found.covers != tops.covers)):
            steps = 2 * self._terrain.precision.aside * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
            near = self._terrain.probe((middles[astray, None] + steps).reshape(-1, 2))
            is_alike = near.covers.reshape(-1, 4) == tops.covers[astray, None]
            alike = np.where(is_alike, near.coverers.reshape(-1, 4), -1)
            found.coverers[astray] = alike.max(axis=1)
        return found.coverers

    def _unwrap(self) -> None:
        """Give UVs to the tops that have none, one edit at a time."""
        tops = self._tops
        if not len(missing := np.flatnonzero(tops.coverers < 0)):
            return
        coverers = self._find_coverers(tops.select(missing))
        for part in group_equal(coverers):
            checkpoint()
            position, rows = coverers[part[0]], missing[part]
            plan = tops.corners[rows, :, :2]
            tops.uvs[rows] = plan if position < 0 else _uvs_of(self._resolved[position], plan)
            tops.coverers[rows] = position


def _uvs_of(result: ResolvedEdit, plan: Floats) -> Floats:
    """For (n, 3, 2) corners: across a corridor to the right and along it, or an area's x and y."""
    size = 3 * (result.half_width + result.edit.margin)
    if result.sections is None or not size:
        return plan
    points, stations = lines.divide_with_stations(result.lines[0][:, :2], size)
    starts = np.flatnonzero(np.diff(stations) > 0)
    segments = np.stack([points[starts], points[starts + 1]], axis=1)
    places = np.concatenate([plan, plan.mean(axis=1, keepdims=True)], axis=1).reshape(-1, 2)
    numbers, firsts = weld(places)  # about six triangles have each corner
    nearest = find_nearest(index_segments(segments, size), places[firsts], size)
    nearest = nearest[numbers].reshape(-1, 4)
    # Where the line comes back to itself, all three corners go by the pass that the middle is on.
    along, breadth = stations[starts[nearest]], np.ptp(plan, axis=1).sum(axis=1, keepdims=True)
    is_astray = (nearest < 0) | (np.abs(along - along[:, 3:]) > 2 * (size + breadth))
    nearest = np.where(is_astray, nearest[:, 3:], nearest)[:, :3]
    first, last = (segments[nearest, end] @ (1, 1j) for end in (0, 1))
    offsets = (plan @ (1, 1j) - first) * ((last - first) / np.abs(last - first)).conj()
    return np.dstack([-offsets.imag, (stations[starts[nearest]] + offsets.real) * flow_of(result)])
