"""Divide triangles of water until the depths at their corners tell the depth between them.

Whether an edge is split depends on that edge alone. So neighbours agree on the sides that they
share, and any set of triangles can be divided again after a change and still fits the rest.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import Flags, Floats, Indices
from ..progress import checkpoint
from .mesh import lengths_of, weld
from .true_terrain import TrueTerrain

#: The columns of a corner, after its x and y: the height of the water, and its depth. That is
#: negative where the terrain is higher, and NaN where there is no ground.
LEVEL, DEPTH, _SPLITS = 2, 3, 4
#: A depth may be off by this share of itself, plus this many tolerances.
_SHARE, _TOLERANCES = 0.2, 1.0
#: The quarters of a triangle, by its three corners and then the middles of its sides.
_QUARTERS = (0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)
#: The halves of a triangle, for each of its sides that may be split.
_HALVES = np.array([[(0, 3, 2), (3, 1, 2)], [(1, 4, 0), (4, 2, 0)], [(2, 5, 1), (5, 0, 1)]])


def sound(terrain: TrueTerrain, points: Floats) -> Floats:
    """Return (..., 3+) points as x, y, level and depth. Past the border the terrain runs on."""
    flat, bounds = points.reshape(-1, points.shape[-1])[:, :DEPTH], terrain.ground.grid.bounds
    numbers, firsts = weld(flat)
    x, y = flat[firsts, :2].clip(bounds[:2], bounds[2:]).T.copy()
    depths = flat[:, LEVEL] - terrain.heights_at(x, y)[numbers]
    return np.column_stack([flat, depths]).reshape(*points.shape[:-1], DEPTH + 1)


def divide(
    terrain: TrueTerrain,
    corners: Floats,
    shortest: float,
    most_splits: int,
    flag_long: Callable[[Floats], Flags] | None = None,
    flag_wanted: Callable[[Floats], Flags] | None = None,
) -> tuple[Floats, Indices]:
    """Return the (m, 3, 4) pieces of (n, 3, 3) triangles, and the row that each came from.

    No edge is split for its depths that is under `shortest`, or that has come of `most_splits`.
    `flag_long` flags the (k, 2, 4+) edges that must be split anyway, up to twice as often.
    `flag_wanted` flags the (k, 3, 4+) triangles that are worth keeping.
    """
    corners, rows = sound(terrain, corners), np.arange(len(corners))
    pieces, parents = [corners[:0]], [rows[:0]]
    # Each corner counts the splits that led to it. Beside a step, slivers would never be done.
    corners = np.insert(corners, _SPLITS, 0, axis=2)
    while len(corners):
        checkpoint()
        if flag_wanted:
            is_wanted = flag_wanted(corners)
            corners, rows = corners[is_wanted], rows[is_wanted]
        edges = corners[:, [(0, 1), (1, 2), (2, 0)]].reshape(-1, 2, _SPLITS + 1)
        guesses, lengths = (edges[:, 0] + edges[:, 1]) / 2, lengths_of(edges)
        middles = np.column_stack([sound(terrain, guesses), edges[..., _SPLITS].max(axis=1) + 1])
        is_split = (lengths > shortest) & (middles[:, _SPLITS] <= most_splits)
        is_split &= _flag_misses(terrain, guesses, middles)
        if flag_long:
            is_split |= flag_long(edges) & (middles[:, _SPLITS] <= 2 * most_splits)
        six = np.hstack([corners, middles.reshape(corners.shape)])
        counts = is_split.reshape(-1, 3).sum(axis=1)
        pieces.append(corners[counts == 0, :, :_SPLITS])
        parents.append(rows[counts == 0])
        # Quarters keep the diagonals of the cells. Otherwise the longest side goes first.
        whole, partly = np.flatnonzero(counts == 3), np.flatnonzero(counts % 3)
        sides = (lengths * is_split).reshape(-1, 3)[partly].argmax(axis=1)
        parts = six[whole][:, _QUARTERS], six[partly[:, None, None], _HALVES[sides]]
        corners = np.concatenate([each.reshape(-1, 3, _SPLITS + 1) for each in parts])
        rows = np.concatenate([rows[whole].repeat(4), rows[partly].repeat(2)])
    return np.concatenate(pieces), np.concatenate(parents)


def _flag_misses(terrain: TrueTerrain, guesses: Floats, found: Floats) -> Flags:
    """Flag the places where a guessed depth is too far off. On dry land that does not matter."""
    guessed, true = guesses[:, DEPTH].clip(0), found[:, DEPTH].clip(0)
    allowed = _TOLERANCES * terrain.precision.tolerance + _SHARE * np.maximum(guessed, true)
    return np.asarray(np.abs(guessed - true) > allowed)
