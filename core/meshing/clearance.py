"""Keep a grid that is not cut, such as an exported heightmap, from coming through its paving.

The grid's samples are lowered until every probe of the paving is clear of the cells. Ground and
paving are both flat, or nearly, between the points where the cells' sides and diagonals cross the
paving's edges, so those points and a lattice inside are enough. A *skirt* then closes the gap
between the edge of the paving and the lowered grid.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse

import numpy as np

from ..apply.grading import Grading
from ..apply.lowering import PIECE, LoweredStack, Lowering, is_paved, measure_breadth, measure_reach
from ..apply.stack import Graded
from ..arrays import Floats, Heights, Indices, count_off
from ..field.grid import Grid, Window
from ..field.ground import Ground, read_in_pieces
from ..geometry.region import Rect, Region
from ..progress import as_stage, checkpoint
from ..resolve.edit import ResolvedEdit
from .cells import CellGrid
from .mesh import (
    EMPTY,
    NO_SEGMENTS,
    SurfaceMesh,
    boxes_of,
    flag_cells,
    lengths_of,
    open_edges,
    split_segments,
)
from .outlines import outlines_of
from .roadways import sweep_roadways
from .sweeps import sweep
from .true_terrain import BARE, PAVING, TrueTerrain, clamped_heights

#: In tolerances: how far the grid stays below paving, which is more than 16 bits round by; and the
#: greatest distance between probes along an edge, and inside it.
_CLEARANCE, _ALONG, _INSIDE = 0.5, 20, 40
#: A grid can show paving that is this many cells wide.
_CELLS_ACROSS = 2
#: A skirt runs this far outward for each metre that it falls.
_RUN = 1.5
#: In tolerances: how far below the grid a skirt ends, and the limits on the length of its quads.
_BURIED, _SHORTEST, _LONGEST = 2, 10, 40


@dataclass(frozen=True, eq=False)
class Clearance:
    """The paving and the decks of a terrain, which any grid that stands for it must keep under."""

    terrain: TrueTerrain
    resolved: Sequence[ResolvedEdit]
    #: An export also keeps under water, which has no shoulder. Tiles must keep up with the hand, so
    #: they are not probed where a shoulder of full width already holds them down.
    is_export: bool = True

    @cached_property
    def region(self) -> Region:
        """A region that holds all that the grid keeps under."""
        return self._region_of(filter(self._is_on_top, self.terrain.stack.gradings))

    def notes_for(self, grid: Grid, metres: float) -> list[str]:
        """What to tell of an export on a grid whose unit is that many `metres`."""
        paved = filter(is_paved, self.terrain.stack.find_reaching(grid.bounds))
        needed = min(filter(None, map(measure_breadth, paved)), default=math.inf) / _CELLS_ACROSS
        if (cell := max(grid.cell_size)) <= 1.05 * needed:
            return []
        return [
            f"Cells of {cell * metres:.3g} m are too large to show the roads, so the ground only "
            f"keeps under them. Cells of {needed * metres:.3g} m would show them"
        ]

    def compare(self, other: "Clearance", changed: Region) -> Region:
        """Where the lowering may differ, if the two terrains differ only where `changed`."""
        decks = Region.of(each.extent for each in set(self._bridged) ^ set(other._bridged))
        reach = measure_reach(self.terrain.ground.grid)
        paving = Region.join([self.region, other.region]).grow(reach)
        return paving.trim(Region.join([changed, decks]).grow(reach))

    def lower_stack(
        self, ground: Ground, last: Lowering | None = None, dirty: Region | None = None
    ) -> LoweredStack:
        """The stack as the grid of `ground` must have it. `last` still holds outside `dirty`."""
        grid, stack = ground.grid, self.terrain.stack
        clearance = _CLEARANCE * self.terrain.precision.tolerance
        shouldered = LoweredStack(stack, Lowering(grid, {}), clearance)
        loose = filterfalse(shouldered.holds_down, filter(is_paved, stack.gradings))
        paving = (self.region if self.is_export else self._region_of(loose)).grow(grid.diagonal)
        pieces = dict(last.pieces) if last else {}
        for piece, window in _find_pieces(grid, paving if dirty is None else dirty):
            depths = pieces[piece].copy() if piece in pieces else np.zeros(piece.shape, np.float32)
            depths[window.within(piece)] = 0
            if not (window := grid.window_of(paving.within(grid.rect_of(window)))).empty:
                wider = window.grow(1).clip(grid.whole)
                probes, heights = self.probe(grid, wider), Graded(ground, shouldered).read(wider)
                found = _find_depths(probes, heights, 0.9 * clearance)
                depths[window.within(piece)] = found[window.within(wider)]
                checkpoint()
            pieces[piece] = depths
        kept = {piece: depths for piece, depths in pieces.items() if depths.any()}
        return LoweredStack(stack, Lowering(grid, kept), clearance)

    def heights_on(self, ground: Ground) -> Heights:
        """The whole terrain, as a heightmap on the grid of `ground` must have it."""
        with as_stage("Bedding the roads", len(self.find_pieces(ground.grid)) + 1):
            read = Graded(ground, self.lower_stack(ground)).read_each
        return read_in_pieces(ground, ground.grid.whole, "Grading", read_each=read)

    def find_pieces(self, grid: Grid) -> list[Window]:
        """Some windows of a grid, of a bounded size, that hold all that it keeps under."""
        return [window for _, window in _find_pieces(grid, self.region.grow(grid.diagonal))]

    def _is_on_top(self, grading: Grading) -> bool:
        return is_paved(grading) or (self.is_export and grading.surface == "water")

    def _region_of(self, gradings: Iterator[Grading]) -> Region:
        decks = Region.of(each.extent for each in self._bridged)
        return Region.join([*(each.footprint.region for each in gradings), decks])

    @property
    def _bridged(self) -> list[ResolvedEdit]:
        return [each for each in self.resolved if each.gaps and each.edit.surface == "road"]

    @cached_property
    def _deck_edges(self) -> Floats:
        """The (n, 2, 3) edges of the triangles on top of the bridges."""
        settings = self.terrain.ground.grid.bounds, self.terrain.precision
        decks = SurfaceMesh.join(sweep_roadways(each, *settings) for each in self._bridged)
        corners = decks.vertices[decks.triangles]
        return np.asarray(corners[:, [(0, 1), (1, 2), (2, 0)]].reshape(-1, 2, 3))

    def probe(self, grid: Grid, window: Window) -> Floats:
        """(n, 3) points on the paving, with x and y in cells from the window's first sample."""
        terrain, rect, precision = self.terrain, grid.rect_of(window), self.terrain.precision
        near, spacing = terrain.find_outlined(Region.of([rect])), _ALONG * precision.tolerance
        edges = (outline.edges for each in near for outline in outlines_of(each, precision))
        on_edges, ways = _spread_along(np.concatenate([NO_SEGMENTS, *edges]), grid, rect, spacing)
        paved = Region.join(each.footprint.region for each in filter(self._is_on_top, near))
        inside = self._spread_inside(grid, window, paved)
        # An edge itself may count as either side, so the paving's height is taken just beside it.
        # A step along the edge as well gets a probe at a corner into that corner.
        steps = [precision.aside * ways @ np.array([(2, side), (-side, 2)]) for side in (1, -1)]
        found = terrain.probe(np.concatenate([*(on_edges + step for step in steps), inside]))
        is_covered = found.covers != BARE if self.is_export else found.covers == PAVING
        plan = np.concatenate([on_edges, on_edges, inside])
        probes = np.column_stack([plan, found.tops])[is_covered]

        on_decks, _ = _spread_along(self._deck_edges, grid, rect, spacing)
        if len(on_decks):  # the ground stays above a deck that is in a tunnel
            above = terrain.heights_at(*on_decks[:, :2].T.copy()) - on_decks[:, 2]
            probes = np.concatenate([probes, on_decks[above < precision.tolerance]])
        probes[:, :2] = (probes[:, :2] - rect[:2]) / grid.cell_size
        is_within = (probes[:, :2] >= 0) & (probes[:, :2] <= np.subtract(window.shape[::-1], 1))
        return np.asarray(probes[is_within.all(axis=1)])

    def _spread_inside(self, grid: Grid, window: Window, paved: Region) -> Floats:
        """(n, 2) places on a finer lattice, in the cells that have a corner on some paving."""
        samples, tolerance = grid.samples(window), self.terrain.precision.tolerance
        on = np.zeros(samples.shape, bool)
        for grading in filter(self._is_on_top, self.terrain.stack.find_reaching(samples.bounds)):
            on |= grading.footprint.covers(samples).reshape(samples.shape)
        rows, cols = np.nonzero(
            CellGrid(samples.xs, samples.ys).flag_meeting(paved) & flag_cells(on)
        )
        corners = np.column_stack([samples.xs[cols], samples.ys[rows]])
        count = 2 * math.ceil(max(grid.cell_size) / (2 * _INSIDE * tolerance))
        shares = np.indices((count, count)).reshape(2, -1).T / count
        return np.asarray(corners[:, None] + shares * grid.cell_size).reshape(-1, 2)


def _find_pieces(grid: Grid, region: Region) -> Iterator[tuple[Window, Window]]:
    """Yield each piece of the grid that a region reaches, and the part of it that is reached."""
    south, north, west, east = grid.window_of(region.bounds)
    around = Window(south // PIECE * PIECE, north, west // PIECE * PIECE, east)
    for row, _, col, _ in around.pieces(PIECE):
        piece = Window(row, row + PIECE, col, col + PIECE).clip(grid.whole)
        if not (window := grid.window_of(region.within(grid.rect_of(piece)))).empty:
            yield piece, window


def _spread_along(
    segments: Floats, grid: Grid, rect: Rect, spacing: float
) -> tuple[Floats, Floats]:
    """Points on the segments that meet `rect`: evenly spaced, and on cells' sides and diagonals.

    Return also the (n, 2) direction of each one's segment.
    """
    segments = segments[rect.find_meeting(boxes_of(segments))]
    steps, lengths = segments[:, 1] - segments[:, 0], np.maximum(lengths_of(segments), 1e-12)
    at, number = count_off(counts := np.ceil(lengths / spacing).astype(np.intp))
    owners, shares = [at], [number / counts[at]]
    u, v = np.moveaxis((segments[..., :2] - grid.origin) / grid.cell_size, 2, 0)
    for ends in u, v, u + v, u - v:
        first = np.ceil(ends.min(axis=1))
        at, number = count_off((np.ceil(ends.max(axis=1)) - first).astype(np.intp))
        owners.append(at)
        shares.append((first[at] + number - ends[at, 0]) / (ends[at, 1] - ends[at, 0]))
    at = np.concatenate(owners)
    points = segments[at, 0] + np.concatenate(shares)[:, None] * steps[at]
    return points, steps[at, :2] / lengths[at, None]


def _find_depths(probes: Floats, heights: Heights, clearance: float) -> Heights:
    """How far to lower each sample, so that the cells pass under the probes by either diagonal.

    A corner gives way by its weight at the probe, so one that the paving only grazes hardly moves.
    """
    depths = np.zeros(heights.size)
    for corners, weights in weigh_corners(probes, heights.shape):
        excess = (weights * heights.ravel()[corners]).sum(axis=0) - probes[:, 2] + clearance
        over = np.flatnonzero(excess > 0)
        shares = weights[:, over] / (weights[:, over] ** 2).sum(axis=0)
        np.maximum.at(depths, corners[:, over].ravel(), (shares * excess[over]).ravel())
    return depths.astype(np.float32).reshape(heights.shape)


def weigh_corners(
    places: Floats, shape: Sequence[int], stride: int = 1, first: Sequence[int] = (0, 0)
) -> Iterator[tuple[Indices, Floats]]:
    """For each diagonal: the (4, n) samples round some places on a grid, and their weights there.

    The places are in cells, and the samples are flat indices. The cells may be `stride` times as
    large as the grid's, with a corner at the `first` column and row. Those end at the border.
    """
    sides = []
    for along, count, start in zip(places.T[:2], shape[::-1], first, strict=True):
        low = (np.minimum(along.astype(np.intp), count - 2) - start) // stride * stride + start
        low, high = np.maximum(low, 0), np.minimum(low + stride, count - 1)
        sides.append((low, high, (along - low) / (high - low)))
    (west, east, u), (south, north, v) = sides
    corners = np.array([row * shape[1] + col for row in (south, north) for col in (west, east)])
    for far in np.minimum(u, v), np.maximum(u + v - 1, 0):  # the weight of the north-east corner
        yield corners, np.array([1 - u - v + far, u - far, v - far, far])


def sweep_skirt(
    vertices: Floats, triangles: Indices, terrain: TrueTerrain, lowered: Ground
) -> SurfaceMesh:
    """A bank down into the `lowered` grid from each open edge of a welded surface.

    An edge that is not on the true terrain gets none, such as a bridge's, or one of the user's own
    things on the surface.
    """
    precision, pairs = terrain.precision, open_edges(triangles)
    ends = vertices[pairs]
    lengths, middles = lengths_of(ends), ends.mean(axis=1)
    rights = (ends[:, 1] - ends[:, 0])[:, [1, 0]] * (1, -1) / np.maximum(lengths, 1e-12)[:, None]
    level = terrain.probe(middles[:, :2] - rights * precision.aside).tops
    kept = (np.abs(level - middles[:, 2]) < 3 * precision.tolerance) & (lengths > 0)
    if not kept.any():
        return EMPTY
    # Two edges share their direction outward at a vertex, so their skirts leave no gap.
    outward = np.zeros((len(vertices), 2))
    np.add.at(outward, pairs[kept], rights[kept, None])
    outward /= np.maximum(np.hypot(*outward.T), 1e-12)[:, None]
    limits = np.multiply((_SHORTEST, _LONGEST), precision.tolerance)
    longest = np.clip(min(lowered.grid.cell_size), *limits)
    points = split_segments(np.hstack([vertices, outward])[pairs[kept]], longest).reshape(-1, 5)
    feet = _find_feet(points[:, :3], points[:, 3:], terrain, lowered)
    sections = np.stack([points[:, :3], feet], axis=1).reshape(-1, 2, 2, 3)
    return sweep(sections[..., [0, 1, 2, 0, 1]])


def _find_feet(tops: Floats, outward: Floats, terrain: TrueTerrain, lowered: Ground) -> Floats:
    """The (n, 3) feet of a skirt. It drops straight down behind a wall, which hides it."""
    buried, bounds = _BURIED * terrain.precision.tolerance, lowered.grid.bounds
    fall = np.maximum(tops[:, 2] - clamped_heights(lowered, tops), 0) + buried
    beside = terrain.heights_at(*(tops[:, :2] + outward * buried / 2).T.copy())
    run = np.where(tops[:, 2] - beside > 2 * buried, 0, _RUN * fall)
    plan = (tops[:, :2] + outward * run[:, None]).clip(bounds[:2], bounds[2:])
    heights = np.fmin(tops[:, 2] - fall, clamped_heights(lowered, plan) - buried)
    return np.column_stack([plan, heights])
