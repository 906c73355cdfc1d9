"""Triangles on the lattice, where points are as close as they can be."""

import numpy as np
import pytest

from earthworks.core.kernels.clipping import BORDER, END_COLUMNS, SOURCE
from earthworks.core.kernels.delaunay import GRID_STEPS, TRIANGLES
from earthworks.core.kernels.zones import triangulate
from support.meshes import normals


@pytest.mark.parametrize("seed", range(6))
def test_points_that_crowd_on_a_side_make_no_flat_triangle(seed):
    rng = np.random.default_rng(seed)
    along = 0.6 + np.cumsum(rng.integers(1, 4, 12)) / GRID_STEPS
    ring = np.array([(0, 0), *((x, 0) for x in along), (1, 0), (1, 1), (0, 0)])
    pieces = np.zeros((len(ring) - 1, 2, END_COLUMNS))
    pieces[..., :2] = rng.permutation(np.stack([ring[:-1], ring[1:]], axis=1))
    parent, sources = np.zeros((1, 3, END_COLUMNS + 1)), np.zeros(len(pieces), SOURCE)
    parent[0, :, :2], sources["line"] = [(0, 0), (1, 0), (1, 1)], BORDER

    mesh, zones = triangulate(parent, pieces, sources)
    inside = np.flatnonzero(mesh.zone[: mesh.counts[TRIANGLES]] >= 0)
    areas = normals(mesh.points[mesh.origin.reshape(-1, 3)[inside], :3])[:, 2] / 2
    assert len(zones.parent) == 1 and len(areas) == len(pieces) - 2
    assert areas.min() > 0 and areas.sum() == pytest.approx(0.5)
