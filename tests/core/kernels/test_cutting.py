"""The kernels that cut, triangulate and refine, on a few cells."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import ground_from
from support.meshes import Meshed, cracks, normals, plan_of, scattered

RINGS = {
    "anyhow": [(3.1, 4.2), (16.7, 2.9), (11.2, 9.4), (14.8, 17.3), (4.4, 12.6)],
    "along the sides of cells": [(0, 0), (10, 0), (10, 10), (0, 10)],
    "through samples and along diagonals": [(5, 5), (15, 15), (5, 15)],
    "within one cell": [(6, 1), (9, 2), (8, 4)],
}


@pytest.mark.parametrize("ring", RINGS.values(), ids=RINGS)
def test_cells_are_shared_out_between_a_pad_and_its_bank(ring):
    pad = ew.Area(ring, height=1.0, blend_width=2.0, surface="road")
    level = Meshed(ground_from(lambda x, y: 0, 20, 10.0), pad)
    outline = shapely.Polygon(ring)
    assert (plan_of(level.paving) ^ outline).area < 0.03
    assert np.abs(normals(level.solid)[:, 2]).sum() / 2 == pytest.approx(400)
    assert not len(cracks(level.solid, (0, 0, 20, 20)))
    points = scattered(level.patched, 1000)
    wanted = (1 - shapely.distance(outline, shapely.points(points[:, :2])) / 2).clip(0)
    assert np.percentile(np.abs(points[:, 2] - wanted), 99) < 0.1
