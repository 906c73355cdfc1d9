"""Triangles, normals, seams and splines, against closed forms."""

import numpy as np
import pytest

from earthworks.core.field.grid import fit_grid
from earthworks.core.field.ground import compute_normals
from earthworks.core.geometry import splines
from earthworks.core.geometry.meshes import Seams, drop_onto

SQUARE = np.array([(0, 0), (10, 0), (10, 10), (0, 10)], dtype=float)


def test_the_topmost_triangle_gives_the_height_and_none_gives_nan():
    plane = np.column_stack([SQUARE, SQUARE @ (1, 2)])
    vertices = np.concatenate([plane, [(0, 0, 99), (2, 0, 99), (0, 2, 99)]])
    points = np.random.default_rng(0).uniform(-2, 12, (2000, 2))
    wanted = np.where(points.sum(axis=1) <= 2, 99, points @ (1, 2))
    wanted[(np.abs(points - 5) > 5).any(axis=1)] = np.nan
    triangles = np.array([(0, 1, 2), (0, 3, 2), (4, 5, 6)])
    np.testing.assert_allclose(drop_onto(vertices, triangles, points, 1e-9), wanted)
    np.testing.assert_allclose(drop_onto(vertices, triangles, SQUARE[2:3], 1e-9), 30)


def test_a_point_just_outside_a_triangle_counts_as_on_it():
    vertices, triangles = np.column_stack([SQUARE, [7] * 4]), np.array([(0, 1, 2), (0, 2, 3)])
    for point, wanted in ((10.005, 5), 7), ((5, -0.005), 7), ((10.1, 5), np.nan):
        np.testing.assert_allclose(drop_onto(vertices, triangles, np.array([point]), 0.01), wanted)


def test_a_grid_is_found_through_shuffled_samples_but_not_through_scattered_ones():
    rng = np.random.default_rng(0)
    points = rng.permutation(np.indices((7, 5)).reshape(2, -1).T * (2.0, 0.5) + (3, 4))
    grid, regular = fit_grid(points)
    assert (grid.shape, grid.cell_size, grid.origin, regular) == ((5, 7), (2, 0.5), (3, 4), True)
    assert not fit_grid(rng.random((500, 2)))[1]


def test_a_plane_has_one_normal_up_to_its_borders_and_voids():
    xs, ys = np.array([0, 2, 4, 6, 8, 9.0]), np.arange(5) * 0.5
    heights = (3 * xs - 2 * ys[:, None]).astype(np.float32)
    heights[2, 2] = np.nan
    normals = compute_normals(heights, xs, ys)[~np.isnan(heights)]
    np.testing.assert_allclose(normals, [np.divide((-3, 2, 1), 14**0.5)] * 29, atol=1e-6)


def test_seams_pair_only_the_vertices_that_meshes_share():
    seams = Seams([np.arange(4)] * 2, [SQUARE, SQUARE + np.array([10 + 1e-6, 0])], 1e-4)
    assert [own.tolist() for own in seams.vertices] == [[1, 2], [0, 3]]
    assert seams.labels[0].tolist() == seams.labels[1].tolist()


def test_a_weighted_nurbs_is_a_circle():
    points = np.array([(1, 0, 5), (1, 1, 5), (0, 1, 5)], dtype=float)
    flags = {"closed": False, "to_ends": True, "as_bezier": False, "by_span": True}
    arc = splines.sample_nurbs(points, np.array([1, 0.5**0.5, 1]), 3, 12, **flags)
    np.testing.assert_allclose(np.hypot(arc[:, 0], arc[:, 1]), np.ones(13))
    assert (arc[:, 2] == 5).all()


def test_a_catmull_rom_spline_runs_through_its_points():
    points = np.column_stack([SQUARE, [0, 1, 2, 3]])
    assert np.array_equal(splines.sample_catmull_rom(points, 6, closed=True)[::6], points)


def test_a_closed_catmull_rom_spline_is_as_round_at_its_start_as_elsewhere():
    points = np.random.default_rng(0).uniform(-9, 9, (5, 3))
    before, after, next_after = (np.roll(points, by, axis=0) for by in (1, -1, -2))
    halfway = (9 * (points + after) - before - next_after) / 16
    assert splines.sample_catmull_rom(points, 2, closed=True)[1::2] == pytest.approx(halfway)
