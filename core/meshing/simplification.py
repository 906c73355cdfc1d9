"""A whole terrain in few triangles: ground, paving, water and walls that share their edges.

The terrain is cut in blocks that are far larger than its cells, and each block gets only as many of
its own samples as it needs. The tolerance thins out only the ground. The break lines, and the
surfaces within them, stay as fine as the tiles show them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Indices, count_off
from ..errors import EarthworksError
from ..field.grid import Window
from ..field.samples import Cloud
from ..geometry.meshes import drop_onto
from ..geometry.polygons import segments_of
from ..geometry.region import Rect, Region
from ..kernels.clipping import LEFT, RIGHT, Sources
from ..kernels.delaunay import Triangulation
from ..kernels.refinement import align_diagonals, insert_worst, locate_probes
from ..kernels.segments import simplify
from ..kernels.zones import Zones
from ..progress import as_part, as_stage, checkpoint, report
from ..resolve.edit import ResolvedEdit
from .bores import gather_bores
from .breaklines import BreakLines, trace_lines
from .cells import CellGrid, find_voids
from .colours import MATERIALS
from .cutter import CUT_TOPS, Cut, CutOptions, Cutter
from .mesh import (
    NO_SEGMENTS,
    SurfaceMesh,
    boxes_of,
    compact,
    join_triangles,
    lengths_of,
    middles_of,
    open_edges,
    signed_areas,
    weld,
)
from .surfaces import NO_TOPS, Surfaces, Tops
from .true_terrain import BARE, WATER, Precision, TrueTerrain

MOST_TRIANGLES = 10_000_000
#: A block has at most this many cells a side. If there are break lines, it spans at most this many
#: steps of their snapping, so that its own integer grid is the finer of the two.
_BLOCK_CELLS, _BLOCK_STEPS = 512, 2**22
#: The allowed error falls through these multiples, so that the worst samples of all come first.
_STAGES = 64, 16, 8, 4, 2.8, 2, 1.6, 1.3, 1.1, 1
#: If less than this share of a grid's samples is left over, they are all taken.
_FEW_LEFT = 0.2


@dataclass(frozen=True, eq=False)
class GridSource:
    terrain: TrueTerrain
    is_grid: ClassVar[bool] = True

    def read(self, rect: Rect) -> tuple[TrueTerrain, Floats]:
        """Return a terrain that is right within `rect`, and the (n, 2) places where it can bend.

        The places snake from row to row, so that each lies near the one before it.
        """
        grid = self.terrain.ground.grid
        places = grid.samples(grid.window_of(rect)).points
        places[1::2] = places[1::2, ::-1].copy()
        return self.terrain, places.reshape(-1, 2)

    def find_voids(self) -> Any:
        """The parts of the terrain's bounds that have no ground, as one of Shapely's shapes."""
        return find_voids(self.terrain.ground, self.terrain.ground.grid.whole)


@dataclass(frozen=True, eq=False)
class MeshSource(GridSource):
    """The top of any mesh. The terrain's grid gives only the bounds and the size of a face."""

    #: (n, 3), with no edits.
    vertices: Floats
    triangles: Indices
    #: How far outside a triangle a place may be, and still count as on it.
    slack: float
    is_grid: ClassVar[bool] = False

    def read(self, rect: Rect) -> tuple[TrueTerrain, Floats]:
        (x, y), (west, south, east, north) = self.vertices[:, :2].T, rect
        # A triangle misses the rectangle if all its corners are beyond one of the four sides.
        beyond = np.packbits([x < west, y < south, x > east, y > north], axis=0)[0]
        is_near = np.bitwise_and.reduce(beyond[self.triangles], axis=1) == 0
        used, triangles = compact(self.triangles[is_near], len(x))
        vertices, soft = self.vertices[used], self.vertices[used, 2].astype(np.float32)
        self.terrain.soft.apply(Cloud.of(vertices), soft)
        vertices[:, 2], rows = soft, vertices[:, 1] // (4 * self.terrain.ground.grid.diagonal)
        order = np.lexsort((vertices[:, 0] * (-1) ** (rows % 2), rows))
        own = self.terrain.stack, self.terrain.ground, self.terrain.precision
        return _MeshTerrain(*own, vertices, triangles, self.slack), vertices[order, :2]

    def find_voids(self) -> Any:
        plan = self.vertices[:, :2]
        (numbers, firsts), ways = weld(plan), np.sign(signed_areas(plan[self.triangles.T]))
        checkpoint()
        # Seen from above, the mesh's outline is where the triangles that face one way end.
        rims = [plan[firsts[open_edges(numbers[self.triangles[ways == way]])]] for way in (1, -1)]
        checkpoint()
        frame = shapely.box(*self.terrain.ground.grid.bounds).exterior
        lines = shapely.union_all([frame, *shapely.linestrings(np.concatenate(rims))])
        faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
        inside = shapely.get_coordinates(shapely.point_on_surface(faces))
        is_void = np.isnan(drop_onto(self.vertices, self.triangles, inside, self.slack))
        return shapely.simplify(shapely.union_all(faces[is_void]), self.slack)


@dataclass(frozen=True, eq=False)
class _MeshTerrain(TrueTerrain):
    """A terrain whose soft ground is some of a mesh's triangles."""

    vertices: Floats
    triangles: Indices
    slack: float

    def soft_heights(self, places: Floats) -> Floats:
        bounds = self.ground.grid.bounds
        places = places[:, :2].clip(bounds[:2], bounds[2:])
        return np.nan_to_num(drop_onto(self.vertices, self.triangles, places, self.slack))


class SimplifiedMesh(NamedTuple):
    #: The ground's (n, 3) vertices. Along a break line each side has its own.
    vertices: Floats
    triangles: Indices
    #: The "roads", "water" and "walls", which may be empty.
    surfaces: dict[str, SurfaceMesh]


class _Block(NamedTuple):
    #: (n, 4): the ground's points, each with the number of its side of a break line.
    points: Floats
    triangles: Indices
    tops: Tops
    walls: BreakLines


def simplify_terrain(
    source: GridSource, resolved: Sequence[ResolvedEdit], tolerance: float
) -> SimplifiedMesh:
    """Refuse a mesh that would be empty, or that would have over `MOST_TRIANGLES`."""
    terrain = source.terrain
    if tolerance < terrain.precision.tolerance:
        source = replace(source, terrain=replace(terrain, precision=Precision(tolerance)))
    with as_stage("Finding voids", 20):
        mesher = _BlockMesher(source, resolved, tolerance)
    windows, blocks, count = mesher.list_windows(), [], 0
    for done, window in enumerate(windows):
        with as_part("Meshing", done, len(windows)), as_stage("Meshing", 20):
            blocks.append(block := mesher.cut(window))
        count += len(block.triangles) + len(block.tops.covers)
        # The blocks come scattered, so a few of them tell early that the whole is far too much.
        likely = count * len(windows) / (done + 1)
        if count > MOST_TRIANGLES or (count > MOST_TRIANGLES / 10 and likely > 2 * MOST_TRIANGLES):
            raise EarthworksError(
                f"At a tolerance of {tolerance:g} it would have about {likely / 1e6:.0f} million "
                f"triangles, and the limit is {MOST_TRIANGLES / 1e6:g}. Raise the tolerance"
            )
    if not count:
        raise EarthworksError("It has no cell with ground at all its corners. Fill its voids")
    report("Joining")
    points, triangles, tops, walls = zip(*blocks, strict=True)
    numbers, firsts = weld(every := np.concatenate(points))
    surfaces = Surfaces(terrain, resolved, Tops.join(tops), BreakLines.join(walls))
    with as_stage("Laying UVs", len(resolved) + 1):
        surfaces.update()
    meshes = {kind: surfaces.mesh(kind) for kind in MATERIALS}
    return SimplifiedMesh(every[firsts, :3], numbers[join_triangles(triangles, points)], meshes)


class _BlockMesher:
    def __init__(
        self, source: GridSource, resolved: Sequence[ResolvedEdit], tolerance: float
    ) -> None:
        self._source, terrain, voids = source, source.terrain, source.find_voids()
        grid, precision = terrain.ground.grid, terrain.precision
        # Probes lie up to four times `aside` from a line, and must still have ground there.
        self._voids, self._deep_in_voids = (
            shapely.buffer(voids, times * precision.aside, join_style="mitre", mitre_limit=1.5)
            for times in (5, 4.5)
        )
        shapely.prepare([self._voids, self._deep_in_voids])
        self._rims = segments_of(shapely.segmentize(self._voids.boundary, 2 * grid.diagonal))
        #: The rims of the voids have longer segments than other lines, and so need a wider margin.
        self._margin = 0.0 if voids.is_empty else 4 * grid.diagonal
        side = _BLOCK_CELLS
        if terrain.sharp_gradings or self._margin:
            side = min(side, math.ceil(_BLOCK_STEPS * precision.snap / max(grid.cell_size)))
        self._blocks = CellGrid.of_blocks(grid, side)
        coarseness = tolerance / precision.tolerance
        bores = gather_bores(resolved, grid.bounds, precision)
        self._ground_options = CutOptions(
            (BARE, WATER), coarseness=coarseness, has_walls=True, bores=bores
        )
        covered = (each for each in terrain.sharp_gradings if each.surface != "ground")
        self._has_tops = self._blocks.flag_meeting(
            Region.join(it.footprint.region for it in covered)
        )

    def list_windows(self) -> list[Window]:
        """One for each block, in an order that jumps about."""
        rows, cols = self._blocks.shape
        every = list(Window(0, rows, 0, cols).pieces(1))
        return [every[at] for at in np.argsort(np.arange(len(every)) * 0.618034 % 1)]

    def cut(self, window: Window) -> _Block:
        parents, _, _ = self._blocks.parents(window, np.ones((1, 1), bool))
        precision = self._source.terrain.precision
        rect = Rect.around(parents.points)
        terrain, samples = self._source.read(rect.grow(self._margin + 4 * precision.longest))
        region = Region.of([rect]).grow(self._margin + precision.spacing)
        rims = self._rims[region.find_meeting(boxes_of(self._rims), 2 * precision.longest)]
        lines = trace_lines(terrain, region, rims)
        lines = lines.select(~shapely.contains_xy(self._deep_in_voids, middles_of(lines.ends)))

        def cut_for(options: CutOptions) -> Cut:
            is_grid = self._source.is_grid
            return _BlockCutter(terrain, lines, options, samples, is_grid, self._voids).cut(parents)

        ground, tops = cut_for(self._ground_options), NO_TOPS
        if self._has_tops[window.slices].any():
            tops = Tops.of_cut(cut_for(CUT_TOPS), parents.faces)
        walls = lines.walls_within(terrain.ground.grid.bounds)
        middles = middles_of(walls.ends)
        walls = walls.select(((middles >= rect[:2]) & (middles < rect[2:])).all(axis=1))
        points = np.column_stack([ground.points, ground.number_sides()])
        return _Block(points, ground.triangles, tops, walls)


class _BlockCutter(Cutter):
    """Cuts the two triangles of a large block, and tries the ground's own `samples` first.

    The ground bends only at those, so they are the best places for points. `lines` must include
    the rims of the `voids`.
    """

    def __init__(
        self,
        terrain: TrueTerrain,
        lines: BreakLines,
        options: CutOptions,
        samples: Floats,
        is_grid: bool,
        voids: Any,
    ) -> None:
        super().__init__(terrain, lines, NO_SEGMENTS, options)
        self._has_flat_parents = False
        self._samples, self._is_grid, self._voids = samples, is_grid, voids

    def _subdivide_borders(self, pieces: Floats, sources: Sources) -> tuple[Floats, Sources]:
        borders = np.flatnonzero(sources["line"] < 0)
        owners, bends = self._find_bends(pieces[borders])
        rows, number = count_off(np.bincount(borders[owners], minlength=len(pieces)) + 1)
        parts, later = pieces[rows], np.flatnonzero(number)
        parts[later, 0] = parts[later - 1, 1] = bends
        return super()._subdivide_borders(parts, sources[rows])

    def _find_bends(self, borders: Floats) -> tuple[Indices, Floats]:
        """Find the samples that some borders need. Return their borders' rows, and the samples."""
        grid, start, way = self._terrain.ground.grid, borders[:, 0], borders[:, 1] - borders[:, 0]
        cells = (borders[..., :2] - grid.origin) / grid.cell_size
        axis = (np.diff(cells, axis=1)[:, 0] @ (-1.001, 1) > 0).astype(np.intp)  # the longer one
        low, high = cells[np.arange(len(cells)), :, axis].T
        first = np.ceil(low - 1e-6)
        counts = (np.floor(high + 1e-6) - first + 1).astype(np.intp) * (high - low > 1)
        owners, number = count_off(counts)
        shares = (first[owners] + number - low[owners]) / (high - low)[owners]
        points = start[owners] + way[owners] * shares[:, None]
        heights, covers = self._probe(points)
        points[:, LEFT] = points[:, RIGHT] = heights
        allowed = np.where(keep := self._is_wanted[covers], self._limits.error, np.inf)
        keep &= simplify(heights[:, None].copy(), allowed[:, None].copy(), counts)
        keep &= np.minimum(shares, 1 - shares) * lengths_of(borders)[owners] > self._limits.spacing
        return owners[keep], points[keep]

    def _probe_zones(self, mesh: Triangulation, zones: Zones) -> Indices:
        """A zone in a void is given a cover that is not wanted."""
        is_void = shapely.contains_xy(self._voids, zones.middles)
        return np.where(is_void, self._is_wanted.argmin(), super()._probe_zones(mesh, zones))

    def _refine(self, mesh: Triangulation, zones: Zones) -> Triangulation:
        """After the samples, the usual probes find what the edits do between them."""
        probes, limits = locate_probes(mesh, zones, self._samples), self._limits
        heights = self._probe(probes.places)[0]
        for stage in _STAGES:
            looser = limits._replace(error=stage * limits.error)
            mesh = insert_worst(mesh, zones, probes, heights, looser)
            checkpoint()
        if self._is_grid:
            # A few missing samples leave edges across the cells, which take more points to mend.
            if 0 < np.count_nonzero(probes.triangles >= 0) < _FEW_LEFT * len(heights):
                tiny = limits._replace(error=1e-9 * limits.error)
                mesh = insert_worst(mesh, zones, probes, heights + 1000 * tiny.error, tiny)
            align_diagonals(mesh, *self._terrain.ground.grid.cell_size)
        return super()._refine(mesh, zones)
