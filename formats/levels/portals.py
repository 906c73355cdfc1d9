"""Open a heightmap where tunnels go into it.

An engine can only leave out whole cells, which would show the sky round a portal. So a *collar*
puts the ground of those cells back as a mesh, with just the bore taken out of it. It lies a hair
above the heightmap and its rim is tucked under, so the two cross and leave no crack.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Flags, Floats, Heights, Indices
from ...core.field.grid import Grid
from ...core.geometry.region import Rect
from ...core.meshing.bores import gather_bores
from ...core.meshing.clearance import Clearance
from ...core.meshing.mesh import SurfaceMesh, flag_cells

#: In tolerances: how far a collar lies above the heightmap, and its rim below.
_LIFT, _TUCK = 0.2, 3.0
#: The rim is this many cells wide, since holes grow at an engine's coarser levels of detail.
_RIM = 3
#: The steps in rows and columns to the corners of a cell, anticlockwise; and its triangles by one
#: diagonal and then by the other.
_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
_TRIANGLES = np.array([(0, 1, 2), (0, 2, 3), (0, 1, 3), (1, 2, 3)])


class Openings(NamedTuple):
    #: Flags the cells or the samples that the engine is to leave out.
    holes: Flags
    #: Its UVs are its x and y.
    collar: SurfaceMesh


def open_tunnels(clearance: Clearance, grid: Grid, heights: Heights, *, by_cells: bool) -> Openings:
    """Unless holes go `by_cells`, they are samples, and the cells round those go too."""
    terrain = clearance.terrain
    bores = gather_bores(clearance.resolved, terrain.ground.grid.bounds, terrain.precision)
    near = np.zeros(grid.shape, bool)
    for box in bores.boxes:
        near[grid.window_of(Rect(*box).grow(grid.diagonal)).slices] = True
    cells = np.argwhere(near[:-1, :-1])
    corners = _locate(grid, heights, cells[:, None] + _CORNERS)[:, _TRIANGLES]
    cells = cells[bores.subtract(corners.reshape(-1, 3, 3))[0].reshape(-1, 4).any(axis=1)]

    lifted = _flag_corners(grid, cells)
    holes = _flag(np.subtract(grid.shape, 1), cells) if by_cells else lifted
    if not by_cells:
        lifted = _flag_corners(grid, cells := _list_cells_at(lifted))
    for _ in range(_RIM):
        cells = _list_cells_at(_flag_corners(grid, cells))
    samples = cells[:, None] + _CORNERS
    corners = _locate(grid, heights, samples)
    # The engine may split a cell by its other diagonal, whose middle lies lower by this much.
    twists = np.abs(corners[..., 2] @ (0.5, -0.5, 0.5, -0.5))
    tucks = np.zeros(grid.shape, np.float32)
    at, tolerance = (samples[..., 0], samples[..., 1]), terrain.precision.tolerance
    np.maximum.at(tucks, at, twists[:, None] + _TUCK * tolerance)
    corners[..., 2] += np.where(lifted[at], _LIFT * tolerance, -tucks[at])
    corners = corners[:, _TRIANGLES[:2]].reshape(-1, 3, 3)
    return Openings(holes, bores.open(SurfaceMesh.of_corners(corners, corners[..., :2])))


def _locate(grid: Grid, heights: Heights, samples: Indices) -> Floats:
    """Return the x, y and z of (n, k, 2) rows and columns."""
    plan = samples[..., ::-1] * grid.cell_size + np.array(grid.origin)
    return np.dstack([plan, heights[samples[..., 0], samples[..., 1]]])


def _flag(shape: Indices, places: Indices) -> Flags:
    flags = np.zeros(shape, bool)
    flags[places[..., 0], places[..., 1]] = True
    return flags


def _flag_corners(grid: Grid, cells: Indices) -> Flags:
    return _flag(np.array(grid.shape), cells[:, None] + _CORNERS)


def _list_cells_at(samples: Flags) -> Indices:
    """Return the rows and columns of the cells that have a flagged corner."""
    return np.argwhere(flag_cells(samples))
