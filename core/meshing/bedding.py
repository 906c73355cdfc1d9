"""Keep a grid that cannot be cut from coming through the paving that lies on it.

Ground and paving are both flat, or nearly, between the corners of the pieces into which the cells
and their two diagonals divide the paving. So it is enough to probe those corners.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..apply.bedded import PIECE, Bedded, Dips, breadth_of, is_paved, reach_on
from ..apply.grading import Grading
from ..apply.stack import Graded
from ..arrays import Floats, Heights, counted_off
from ..field.gathering import gathering
from ..field.grid import Grid, Ground, Window
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..progress import as_stage, checkpoint
from ..resolve.edit import ResolvedEdit
from .breaklines import boxes_of
from .cells import Cells
from .outlines import NO_SEGMENTS, outline_of
from .shown import BARE, PAVING, Shown
from .swept import decks_of

#: In tolerances: how far the grid stays below paving, which is also more than 16 bits round by;
#: and how far apart probes are at most, along an edge and within it.
_CLEARANCE, _ALONG, _WITHIN = 0.5, 20, 40
#: A grid shows paving that is so many cells wide.
_CELLS_ACROSS = 2


@dataclass(frozen=True, eq=False)
class Bedding:
    """What is to lie on a grid."""

    shown: Shown
    resolved: Sequence[ResolvedEdit]
    #: An export also keeps under water, with no shoulder. Tiles must keep up with the hand, so they
    #: are not probed where a whole shoulder holds them down.
    is_export: bool = True

    @cached_property
    def region(self) -> Region:
        """It holds all that the grid keeps under."""
        paved = (
            each.footprint.region for each in filter(self._lies_on_top, self.shown.stack.gradings)
        )
        return Region.joining([*paved, Region.of(each.extent for each in self._spanning)])

    def notes_for(self, grid: Grid, metres: float) -> list[str]:
        """What to tell of an export on that grid, whose unit is so many `metres`."""
        paved = filter(is_paved, self.shown.stack.meeting(grid.bounds))
        needed = min(filter(None, map(breadth_of, paved)), default=math.inf) / _CELLS_ACROSS
        if (cell := max(grid.cell_size)) <= 1.05 * needed:
            return []
        return [
            f"Cells of {cell * metres:.3g} m are too large to show the roads, so the ground only "
            f"keeps under them. Cells of {needed * metres:.3g} m would show them"
        ]

    def differences(self, other: "Bedding", changed: Region) -> Region:
        """Where shoulders and dips may differ, if the two terrains do only where `changed`."""
        decks = Region.of(each.extent for each in set(self._spanning) ^ set(other._spanning))
        reach = reach_on(self.shown.ground.grid)
        paving = Region.joining([self.region, other.region]).grown(reach)
        return paving.trimmed(Region.joining([changed, decks]).grown(reach))

    def _lies_on_top(self, grading: Grading) -> bool:
        return is_paved(grading) or (self.is_export and grading.surface == "water")

    @property
    def _spanning(self) -> list[ResolvedEdit]:
        return [each for each in self.resolved if each.gaps and each.edit.surface == "road"]

    def laying(
        self, ground: Ground, last: Dips | None = None, dirty: Region | None = None
    ) -> Bedded:
        """The stack for some ground, on any grid. The `last` dips hold outside what is `dirty`."""
        grid, stack, precision = ground.grid, self.shown.stack, self.shown.precision
        shouldered = Bedded(stack, Dips(grid, {}), _CLEARANCE * precision.tolerance)
        pieces = dict(last.pieces) if last else {}
        paving = self._probed(shouldered).grown(grid.diagonal)
        for piece, window in _parts(grid, paving if dirty is None else dirty):
            dips = pieces[piece].copy() if piece in pieces else np.zeros(piece.shape, np.float32)
            dips[window.within(piece)] = 0
            if not (window := grid.window_of(paving.within(grid.rect_of(window)))).empty:
                wider = window.grown(1).clipped(grid.whole)
                probes = self._probes(grid, wider)
                heights = Graded(ground, shouldered).read(wider)
                found = _dips_under(probes, heights, 0.9 * shouldered.clearance)
                dips[window.within(piece)] = found[window.within(wider)]
                checkpoint()
            pieces[piece] = dips
        kept = {piece: dips for piece, dips in pieces.items() if dips.any()}
        return Bedded(stack, Dips(grid, kept), shouldered.clearance)

    def _probed(self, shouldered: Bedded) -> Region:
        if self.is_export:
            return self.region
        paved = filter(is_paved, shouldered.gradings)
        loose = (each.footprint.region for each in paved if not shouldered.holds_down(each))
        return Region.joining([*loose, Region.of(each.extent for each in self._spanning)])

    def heights_on(self, ground: Ground) -> Heights:
        """The whole terrain, as a heightmap with that ground's grid must have it."""
        count = sum(1 for _ in _parts(ground.grid, self.region))
        with as_stage("Bedding the roads", count + 1):
            stack = self.laying(ground)
        read = Graded(ground, stack).read_each
        return gathering(ground, ground.grid.whole, "Grading", read_each=read)

    @cached_property
    def _deck_edges(self) -> Floats:
        """(n, 2, 3): those of the tops of the bridges."""
        edges = [np.empty((0, 2, 3))]
        for result in self._spanning:
            deck = decks_of(result, self.shown.ground.grid.bounds, self.shown.precision)
            corners = deck.vertices[deck.triangles[~deck.sides]]
            edges.append(corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2, 3))
        return np.concatenate(edges)

    def _probes(self, grid: Grid, window: Window) -> Floats:
        """(n, 3) points of the paving, with x and y in cells from the window's first sample."""
        shown, rect = self.shown, grid.rect_of(window)
        aside, tolerance = shown.precision.aside, shown.precision.tolerance
        near = shown.outlined_near(Region.of([rect]))
        outlines = (edges for each in near for edges in outline_of(each, shown.precision).edges)
        edges = np.concatenate([NO_SEGMENTS, *outlines])
        on_edges, ways = _along(edges, grid, rect, _ALONG * tolerance)
        paved = Region.joining(each.footprint.region for each in filter(self._lies_on_top, near))
        within = self._within(grid, window, paved)
        # An edge itself may count as either side, so the paving's height is taken just beside it.
        # The step along the edge gets a probe at a corner into the corner.
        steps = [aside * ways @ np.array([(2, side), (-side, 2)]) for side in (1, -1)]
        plan = np.concatenate([on_edges, on_edges, within])
        x, y = np.concatenate([*(on_edges + step for step in steps), within]).T.copy()
        found = shown.sample(x, y, shown.ground_under(x, y))
        is_covered = found.covers != BARE if self.is_export else found.covers == PAVING
        probes = np.column_stack([plan, found.tops])[is_covered]

        on_decks, _ = _along(self._deck_edges, grid, rect, _ALONG * tolerance)
        if len(on_decks):  # a tunnel has the ground above it
            above = shown.heights_at(*on_decks[:, :2].T.copy()) - on_decks[:, 2]
            probes = np.concatenate([probes, on_decks[above < tolerance]])
        probes[:, :2] = (probes[:, :2] - rect[:2]) / grid.cell_size
        return np.asarray(probes)

    def _within(self, grid: Grid, window: Window, paved: Region) -> Floats:
        """(n, 2) places on a finer lattice, in the cells that have a corner on some paving."""
        samples = grid.samples(window)
        rows, cols = np.nonzero(Cells(samples.xs, samples.ys).meeting(paved))
        on = np.zeros(samples.shape, bool)
        for grading in filter(self._lies_on_top, self.shown.stack.meeting(samples.bounds)):
            on |= grading.footprint.covers(samples).reshape(samples.shape)
        chosen = (on[:-1, :-1] | on[1:, :-1] | on[:-1, 1:] | on[1:, 1:])[rows, cols]
        corners = np.column_stack([samples.xs[cols[chosen]], samples.ys[rows[chosen]]])
        count = 2 * math.ceil(max(grid.cell_size) / (2 * _WITHIN * self.shown.precision.tolerance))
        shares = np.indices((count, count)).reshape(2, -1).T / count
        return np.asarray(corners[:, None] + shares * grid.cell_size).reshape(-1, 2)


def _parts(grid: Grid, region: Region) -> Iterator[tuple[Window, Window]]:
    """Each piece of the grid that a region reaches, and the window of it that it does."""
    south, north, west, east = grid.window_of(region.bounds)
    around = Window(south // PIECE * PIECE, north, west // PIECE * PIECE, east)
    for row, _, col, _ in around.pieces(PIECE):
        piece = Window(row, row + PIECE, col, col + PIECE).clipped(grid.whole)
        if not (window := grid.window_of(region.within(grid.rect_of(piece)))).empty:
            yield piece, window


def _along(segments: Floats, grid: Grid, rect: Rect, spacing: float) -> tuple[Floats, Floats]:
    """Points of the segments in `rect`: evenly spaced, and on the cells' sides and diagonals.

    With each comes its segment's direction on the plan.
    """
    segments = segments[rect.among(boxes_of(segments[..., :2]))]
    steps = segments[:, 1] - segments[:, 0]
    lengths = np.maximum(np.hypot(*steps[:, :2].T), 1e-12)
    at, index = counted_off(counts := np.ceil(lengths / spacing).astype(np.intp))
    owners, shares = [at], [index / counts[at]]
    u, v = np.moveaxis((segments[..., :2] - grid.origin) / grid.cell_size, 2, 0)
    for ends in u, v, u + v, u - v:
        first = np.ceil(ends.min(axis=1))
        at, index = counted_off((np.ceil(ends.max(axis=1)) - first).astype(np.intp))
        owners.append(at)
        shares.append((first[at] + index - ends[at, 0]) / (ends[at, 1] - ends[at, 0]))
    at = np.concatenate(owners)
    points = segments[at, 0] + np.concatenate(shares)[:, None] * steps[at]
    return points, steps[at, :2] / lengths[at, None]


def _dips_under(probes: Floats, heights: Heights, clearance: float) -> Heights:
    """How far to lower some samples, so that the cells pass under the probes by either diagonal.

    A corner gives way by its weight at the probe, so one that paving only grazes hardly moves.
    """
    dips, (rows, cols) = np.zeros(heights.size), heights.shape
    inside = (probes[:, :2] >= 0) & (probes[:, :2] <= (cols - 1, rows - 1))
    x, y, z = probes[inside.all(axis=1)].T
    col, row = np.minimum(x.astype(np.intp), cols - 2), np.minimum(y.astype(np.intp), rows - 2)
    corners = row * cols + col + np.array([[0], [1], [cols], [cols + 1]])
    u, v, around = x - col, y - row, heights.ravel()[corners]
    for far in np.minimum(u, v), np.maximum(u + v - 1, 0):  # the weight of the north-east corner
        weights = np.array([1 - u - v + far, u - far, v - far, far])
        excess = (weights * around).sum(axis=0) - z + clearance
        over = np.flatnonzero(excess > 0)
        shares = weights[:, over] / (weights[:, over] ** 2).sum(axis=0)
        np.maximum.at(dips, corners[:, over].ravel(), (shares * excess[over]).ravel())
    return dips.astype(np.float32).reshape(heights.shape)
