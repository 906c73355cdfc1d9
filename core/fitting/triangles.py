"""Triangulated surfaces, as CAD makes them of a survey. Each is (n, 3, 3): corners of triangles."""

from collections.abc import Iterable, Mapping

import numpy as np

from ..arrays import Floats, Heights
from ..field.grid import Grid
from ..geometry.meshes import drop_onto
from ..meshing.mesh import signed_areas
from ..progress import checkpoint

#: Surfaces that lie side by side overlap by less than this share of the smaller.
_SEAM = 0.2
#: About this many samples are dropped onto a surface between two checkpoints.
_SAMPLES_AT_ONCE = 1 << 19


def sample_surfaces(surfaces: Iterable[Floats], grid: Grid) -> Heights:
    """Return the heights of surfaces on a grid, with NaN where there is none.

    A smaller surface replaces a wider one, above or below it, as a design does the old ground.
    """
    samples, heights = grid.samples(grid.whole), np.full(grid.shape, np.nan, np.float32)
    step = max(_SAMPLES_AT_ONCE // len(samples.xs), 1)
    for surface in sorted(surfaces, key=_rank):
        for row in range(0, len(heights), step):
            checkpoint()
            plan = np.stack(np.meshgrid(samples.xs, samples.ys[row : row + step]), axis=-1)
            found = _drop(surface, plan.reshape(-1, 2)).reshape(plan.shape[:2])
            np.copyto(heights[row : row + step], found, where=~np.isnan(found))
    return heights


def choose_surfaces(surfaces: Mapping[str, Floats]) -> list[str]:
    """Return the names of those that make the ground: the widest, and any that lie beside it.

    The others cover the same ground again, as designs, roofs and strata do.
    """
    chosen: list[str] = []
    for name in sorted(surfaces, key=lambda name: _rank(surfaces[name])):
        areas, middles = _measure_areas(surfaces[name]), surfaces[name].mean(axis=1)
        covered = sum(areas[~np.isnan(_drop(surfaces[each], middles))].sum() for each in chosen)
        if covered < _SEAM * areas.sum():
            chosen.append(name)
    return chosen


def _measure_areas(surface: Floats) -> Floats:
    """Return each triangle's area on the plan."""
    return np.abs(signed_areas(surface[..., :2].swapaxes(0, 1))) / 2


def _rank(surface: Floats) -> float:
    """Sort the widest first. The area is rounded, so that surfaces of one site keep their order."""
    return -float(f"{_measure_areas(surface).sum():.3g}")


def _drop(surface: Floats, points: Floats) -> Floats:
    triangles = np.arange(3 * len(surface)).reshape(-1, 3)
    return drop_onto(surface.reshape(-1, 3), triangles, points, slack=1e-9)
