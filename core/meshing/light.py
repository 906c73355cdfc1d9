"""A whole terrain in few triangles: ground, paving, water and walls that share their edges.

It is cut in blocks that are far larger than the cells. The tolerance thins out only the ground:
the break lines, and what lies within them, stay as fine as the terrain shows them.
"""

import math
import numbers
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Indices
from ..checks import LARGEST
from ..errors import EarthworksError
from ..field.grid import Grid, Window
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.hashes import hash_rows, number_alike
from ..progress import as_part, as_stage, report
from ..resolve.edit import ResolvedEdit
from .breaklines import BreakLines, boxes_of, middles_of, tracing
from .cells import Cells
from .cutting import Aim
from .land import Land
from .mesh import Mesh, vertex_normals
from .outlines import segments_of
from .pooling import PoolCutter
from .shown import BARE, PAVING, SHALLOWS, WATER, Precision
from .surfaces import Surfaces

MOST_SAMPLES, MOST_TRIANGLES = 8193**2, 10_000_000
#: A block has at most so many cells a side. Where there are break lines it has at most so many
#: steps of their lattice, so that its own lattice is the finer.
_BLOCK_CELLS, _BLOCK_STEPS = 512, 2**22
#: The tolerance may be so many times finer than the terrain's own.
_FINEST = 10


class Shaded(NamedTuple):
    """Triangles that are anticlockwise from outside. At a crease each side has its own vertices."""

    vertices: Floats
    normals: Floats
    triangles: Indices

    @classmethod
    def of(cls, vertices: Floats, triangles: Indices) -> "Shaded":
        return cls(vertices, vertex_normals(vertices, triangles), triangles)


class LightMesh(NamedTuple):
    ground: Shaded
    #: "roads", "water" and "walls", which may be empty.
    surfaces: dict[str, Mesh]


class _Block(NamedTuple):
    #: (n, 4): the ground's points, each with a number for its side of a break line.
    points: Floats
    triangles: Indices
    #: The (n, 3, 3) corners of paving and water, and what each is.
    tops: Floats
    covers: Indices
    walls: BreakLines


def checked_tolerance(grid: Grid, precision: Precision, tolerance: object) -> float:
    """With none, it is the terrain's own. Refuse also a terrain that is too large."""
    (rows, cols), own = grid.shape, precision.tolerance
    if rows * cols > MOST_SAMPLES or min(rows, cols) < 2:
        raise EarthworksError(
            f"A mesh is made from 2 x 2 to 8,193 x 8,193 samples, not {cols:,} x {rows:,}. "
            "Crop or resample the terrain"
        )
    if tolerance is None:
        return own
    if not (
        isinstance(tolerance, numbers.Real) and 0.999 * own / _FINEST <= float(tolerance) < LARGEST
    ):
        raise EarthworksError(
            f"tolerance must be a length of at least {own / _FINEST:g}, not {tolerance!r}"
        )
    return float(tolerance)


def lightening(land: Land, resolved: Sequence[ResolvedEdit], tolerance: float) -> LightMesh:
    """`tolerance` has been checked."""
    shown = land.shown
    if tolerance < shown.precision.tolerance:
        land = replace(land, shown=replace(shown, precision=Precision(tolerance)))
    with as_stage("Finding voids", 20):
        voids = land.finding_voids()
    mesher, blocks, count = _Mesher(land, voids, tolerance), [], 0
    windows = mesher.windows()
    for done, window in enumerate(windows):
        with as_part("Meshing", done, len(windows)), as_stage("Meshing", 20):
            blocks.append(mesher.cutting(window))
        count += len(blocks[-1].triangles) + len(blocks[-1].tops)
        _require_few(count, done + 1, len(windows), tolerance)
    if not count:
        raise EarthworksError("It has no cell with ground at all its corners. Fill its voids")
    points, triangles, tops, covers, walls = zip(*blocks, strict=True)
    report("Joining")
    ground, surfaces = _joined(points, triangles), Surfaces(shown, resolved)
    surfaces.take(np.concatenate(tops), np.concatenate(covers), BreakLines.joining(walls))
    with as_stage("Laying UVs", len(resolved) + 1):
        surfaces.making()
    return LightMesh(ground, {it: surfaces.mesh(it) for it in ("roads", "water", "walls")})


def _require_few(count: int, done: int, blocks: int, tolerance: float) -> None:
    """The blocks come scattered, so a few tell early that the whole would be far too much."""
    likely = count * blocks / done
    if count > MOST_TRIANGLES or (count > MOST_TRIANGLES / 10 and likely > 2 * MOST_TRIANGLES):
        raise EarthworksError(
            f"At a tolerance of {tolerance:g} it would have about {likely / 1e6:.0f} million "
            f"triangles, and the limit is {MOST_TRIANGLES / 1e6:g}. Raise the tolerance"
        )


class _Mesher:
    def __init__(self, land: Land, voids: Any, tolerance: float) -> None:
        self._land, shown = land, land.shown
        grid, precision = shown.ground.grid, shown.precision
        # Heights are taken up to four times `aside` from a line, and must have ground there.
        self._voids, self._deep_in_voids = (
            shapely.buffer(voids, times * precision.aside, join_style="mitre", mitre_limit=1.5)
            for times in (5, 4.5)
        )
        shapely.prepare([self._voids, self._deep_in_voids])
        self._felt = 0.0 if voids.is_empty else 4 * grid.diagonal
        self._shores = segments_of(shapely.segmentize(self._voids.boundary, 2 * grid.diagonal))
        side = _BLOCK_CELLS
        if shown.cutting or self._felt:
            side = min(side, math.ceil(_BLOCK_STEPS * precision.lattice / max(grid.cell_size)))
        self._blocks = Cells.blocks(grid, side)
        self._ground = Aim((BARE, WATER), coarseness=tolerance / precision.tolerance, walled=True)
        built = (each.footprint.region for each in shown.cutting if each.surface != "ground")
        self._has_tops = self._blocks.meeting(Region.joining(built))

    def windows(self) -> list[Window]:
        """One for each block, in an order that jumps about."""
        rows, cols = self._blocks.shape
        every = list(Window(0, rows, 0, cols).pieces(1))
        return [every[at] for at in np.argsort(np.arange(len(every)) * 0.618034 % 1)]

    def cutting(self, window: Window) -> _Block:
        one, precision = np.ones((1, 1), bool), self._land.shown.precision
        base = self._blocks.base(window, one, np.zeros((2, 2)), np.ones((2, 2), bool)).base
        rect = Rect.around(base.points)
        reach = self._felt + 4 * precision.longest
        plot = self._land.plot(rect.grown(reach))
        region = Region.of([rect]).grown(self._felt + precision.spacing)
        shores = self._shores[region.among(boxes_of(self._shores), 2 * precision.longest)]
        lines = tracing(plot.shown, region, shores)
        lines = lines.only(~shapely.contains_xy(self._deep_in_voids, middles_of(lines.ends)[:, :2]))
        ground = PoolCutter(plot, lines, self._voids, self._ground).cutting(base)
        tops, covers = np.empty((0, 3, 3)), np.empty(0, np.intp)
        if self._has_tops[window.slices].any():
            aim = Aim((PAVING, WATER, SHALLOWS), tops=True)
            cut = PoolCutter(plot, lines, self._voids, aim).cutting(base)
            tops, covers = cut.points[cut.triangles], cut.covers
        walls = lines.walls_within(plot.shown.ground.grid.bounds)
        middles = middles_of(walls.ends)[:, :2]
        walls = walls.only(((middles >= rect[:2]) & (middles < rect[2:])).all(axis=1))
        points = np.column_stack([ground.points, ground.sides]) + 0.0  # which makes -0 into 0
        return _Block(points, ground.triangles, tops, covers, walls)


def _joined(points: Sequence[Floats], triangles: Sequence[Indices]) -> Shaded:
    """The ground of all the blocks. Points that are alike in everything become one vertex."""
    every, starts = np.concatenate(points), np.cumsum([0, *map(len, points[:-1])])
    corners = np.concatenate([own + start for own, start in zip(triangles, starts, strict=True)])
    numbers, firsts = number_alike(hash_rows(every))
    return Shaded.of(every[firsts, :3], numbers[corners])
