"""Keep paving in sight where an engine draws only every second or fourth sample of a heightmap.

A coarse triangle from a cut bank to the far side of a road passes over the paving. Cutting the bank
back would change the landscape. So it is mostly the triangle's other end that gives way: the ground
under the paving sinks into a trough, which the paving hides. Engines differ in which samples they
keep, so every choice is allowed for. That also makes the trough even along the road.
"""

import itertools
from dataclasses import replace

import numpy as np

from ..apply.lowering import is_paved
from ..arrays import Floats, Heights
from ..field.grid import Grid, Window
from ..progress import report
from .clearance import Clearance, weigh_corners
from .true_terrain import PAVING, TrueTerrain

#: The strides of the levels of detail, in cells.
_STRIDES = 1, 2, 4
#: How readily a sample gives way: one that the paving hides with all the cells round it, one that
#: is only under paving itself, and one in the open.
_HIDDEN, _COVERED, _OPEN = 1.0, 0.4, 0.02
#: In tolerances: how far a sample in the open may sink, and one under paving.
_DEEPEST_OPEN, _DEEPEST_COVERED = 10, 40
#: In tolerances: how far the cells stay below the paving, and how far once they are rounded.
_GAP, _LEAST_GAP = 0.45, 0.1
#: The share of what is still needed that each round takes. Going by steps shares the work out.
_ROUNDS = 0.5, 0.7, 1.0, 1.0


def sink_under_paving(clearance: Clearance, grid: Grid, heights: Heights, rounding: float) -> None:
    """Lower a grid's `heights` until its coarser levels too keep under the paving.

    They will do so even if a file's steps raise them by as much as `rounding`.
    """
    tolerance = clearance.terrain.precision.tolerance
    gap = max(_GAP * tolerance, rounding + _LEAST_GAP * tolerance)
    sunk, paving = [], replace(clearance, is_export=False)
    pieces = paving.find_pieces(grid)
    for done, piece in enumerate(pieces, 1):
        own, window = (piece.grow(by).clip(grid.whole) for by in (1, 1 + _STRIDES[-1]))
        if len(probes := paving.probe(grid, own)):
            probes += own.col_start - window.col_start, own.row_start - window.row_start, -gap
            readiness, deepest = _measure_give(clearance.terrain, grid, window)
            sunk.append((window, _sink(heights[window.slices], probes, readiness, deepest)))
        report("Bedding the roads", done / len(pieces))
    for window, lowered in sunk:
        np.minimum(heights[window.slices], lowered, out=heights[window.slices])


def _measure_give(terrain: TrueTerrain, grid: Grid, window: Window) -> tuple[Floats, Floats]:
    """How readily each sample of a window sinks, and how far it may."""
    found = terrain.probe(grid.samples(window).points.reshape(-1, 2))
    is_covered = (found.covers == PAVING).reshape(window.shape)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(is_covered, 1, "edge"), (3, 3))
    readiness = np.select([around.all(axis=(2, 3)), is_covered], [_HIDDEN, _COVERED], _OPEN)
    # A pad keeps its level. The last entry is for samples that are on no footprint.
    is_held = [bool(it and it.protect and not is_paved(it)) for it in (*terrain.stack.slots, None)]
    is_on_pad = np.take(is_held, found.owners).reshape(window.shape)
    deepest = np.select([is_covered, is_on_pad], [_DEEPEST_COVERED, 0], _DEEPEST_OPEN)
    return readiness, deepest * terrain.precision.tolerance


def _sink(heights: Heights, probes: Floats, readiness: Floats, deepest: Floats) -> Heights:
    """Return the heights, lowered until coarse cells pass under the probes or can sink no more."""
    lowered, floor = heights.ravel().astype(np.float64), (heights - deepest).ravel()
    over = []
    for stride in _STRIDES:
        for first in itertools.product(range(stride), repeat=2):
            for corners, weights in weigh_corners(probes, heights.shape, stride, first):
                is_over = (weights * lowered[corners]).sum(axis=0) > probes[:, 2]
                over.append((corners[:, is_over], weights[:, is_over], probes[is_over, 2]))
    corners, weights, tops = (np.concatenate(each, axis=-1) for each in zip(*over, strict=True))
    for share in _ROUNDS:
        excess = ((weights * lowered[corners]).sum(axis=0) - tops).clip(0)
        give = weights * np.where(lowered > floor, readiness.ravel(), 0)[corners]
        needed = give * excess / np.maximum((give * weights).sum(axis=0), 1e-12)
        depths = np.zeros(len(lowered))
        np.maximum.at(depths, corners.ravel(), needed.ravel())
        lowered = np.maximum(lowered - share * depths, floor)
    return lowered.reshape(heights.shape).astype(np.float32)
