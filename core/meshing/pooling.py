"""Cut one large block of ground, and add only as many of its own samples as it needs.

This is Garland and Heckbert's greedy insertion, within the break lines: the samples are a *pool* of
probes, of which the one that the mesh misses most becomes a point, until it misses none.
"""

from typing import Any

import numpy as np
import shapely

from ..arrays import Flags, Floats, Indices, counted_off
from ..kernels import pools, refining
from ..kernels.cutting import BORDER, LEFT, MIDDLE_X, MIDDLE_Y, RIGHT
from ..kernels.delaunay import Triangles
from ..kernels.segments import thin_out
from ..progress import checkpoint
from .breaklines import BreakLines, lengths_of
from .cutting import Aim, Cutter, with_room
from .land import Plot
from .outlines import NO_SEGMENTS

#: The error is lowered through these multiples, so that the worst probes of all come first.
_STAGES = 64, 16, 8, 4, 2.8, 2, 1.6, 1.3, 1.1, 1
#: If less than this share of a grid's samples is left over, they are all taken.
_FEW_LEFT = 0.2


class PoolCutter(Cutter):
    """Its bases are the two triangles of one block. `lines` must have the edges of the `voids`."""

    def __init__(self, plot: Plot, lines: BreakLines, voids: Any, aim: Aim) -> None:
        super().__init__(plot.shown, lines, NO_SEGMENTS, aim)
        self._plot, self._voids = plot, voids

    def _ground(self, x: Floats, y: Floats, linear: Floats) -> Floats:
        return self._shown.ground_under(x, y)

    def _heights(self, places: Floats) -> tuple[Floats, Flags]:
        """The true ones, and whether they are of what is to be made."""
        found = self._sample(places, np.empty(0))
        return found.tops if self._aim.tops else found.heights, self._wanted[found.covers]

    def _with_borders(self, pieces: Floats, sources: np.ndarray) -> tuple[Floats, np.ndarray]:
        """A border bends where it passes a sample, so those are tried first."""
        borders = np.flatnonzero(sources["line"] == BORDER)
        owners, bends = self._bends(pieces[borders])
        rows, place = counted_off(np.bincount(borders[owners], minlength=len(pieces)) + 1)
        parts, following = pieces[rows], np.flatnonzero(place)
        parts[following, 0] = parts[following - 1, 1] = bends
        return super()._with_borders(parts, sources[rows])

    def _bends(self, borders: Floats) -> tuple[Indices, Floats]:
        """The points that some borders need, in order, and the row of each one's border."""
        grid, start, way = self._shown.ground.grid, borders[:, 0], borders[:, 1] - borders[:, 0]
        cells = (borders[..., :2] - grid.origin) / grid.cell_size
        axis = (np.diff(cells, axis=1)[:, 0] @ (-1.001, 1) > 0).astype(np.intp)
        low, high = cells[np.arange(len(cells)), :, axis].T
        first = np.ceil(low - 1e-6)
        counts = (np.floor(high + 1e-6) - first + 1).astype(np.intp) * (high - low > 1)
        owners, place = counted_off(counts)
        shares = (first[owners] + place - low[owners]) / (high - low)[owners]
        points = start[owners] + way[owners] * shares[:, None]
        heights, shows = self._heights(points)
        points[:, LEFT] = points[:, RIGHT] = heights
        allowed, keep = np.where(shows, self._fineness.error, np.inf), np.zeros(len(points), bool)
        stops = np.cumsum(counts[counts > 0]).astype(np.int64)
        thin_out(heights[:, None].copy(), allowed[:, None].copy(), stops, keep)
        room = np.minimum(shares, 1 - shares) * lengths_of(borders)[owners]
        keep &= shows & (room > self._fineness.spacing)
        return owners[keep], points[keep]

    def _fill_in(self, mesh: Triangles, bases: Floats, regions: Floats) -> Indices:
        """What lies in a void is given a cover that is not wanted."""
        is_void = shapely.contains_xy(self._voids, regions[:, MIDDLE_X], regions[:, MIDDLE_Y])
        return np.where(is_void, self._wanted.argmin(), super()._fill_in(mesh, bases, regions))

    def _refining(
        self, mesh: Triangles, bases: Floats, regions: Floats, wanted: Flags
    ) -> Triangles:
        """After the pool, the usual probes find what lies between the samples."""
        places, homes = self._plot.samples, np.empty(len(self._plot.samples), np.int64)
        pools.find_homes(mesh, bases, regions, wanted, places, homes)
        places, homes = places[homes >= 0], homes[homes >= 0]
        probes = np.column_stack([places, np.zeros(len(homes)), self._heights(places)[0]])
        mesh = with_room(mesh, len(probes))
        scratch = np.empty(len(probes)), np.empty(len(mesh.region), np.int64)
        for stage in _STAGES:
            mesh.fresh[:] = 0
            fineness = self._fineness._replace(error=stage * self._fineness.error)
            refining.add_worst(mesh, bases, regions, fineness, probes, homes, *scratch)
            checkpoint()
        if self._plot.is_grid and 0 < np.count_nonzero(homes >= 0) < _FEW_LEFT * len(homes):
            # Those few would leave edges across the cells, which take more points to put right.
            mesh.fresh[:], least = 0, 1e-9 * self._fineness.error
            probes[:, refining.PROBE_Z] += 1000 * least
            fineness = self._fineness._replace(error=least)
            refining.add_worst(mesh, bases, regions, fineness, probes, homes, *scratch)
        if self._plot.is_grid:
            pools.follow_cells(mesh, *self._shown.ground.grid.cell_size)
        mesh.fresh[:] = 1
        return super()._refining(mesh, bases, regions, wanted)
