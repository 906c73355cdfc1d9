"""Marks for no height dig no pits, real drops stay, and a script hears of what was left out."""

import warnings

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks import EarthworksWarning
from earthworks.core.fitting.scatter import Scatter, split_into_segments
from earthworks.core.fitting.strays import drop_strays, find_strays
from support.surveys import triangles
from support.vectors import dxf, dxf_line, in_utm, mapped, polyline, table

PLAN = np.random.default_rng(0).uniform(0, 100, (300, 2))
SITE = np.column_stack([PLAN, 240 + 0.1 * PLAN[:, 0]])


def at(height, plan):
    return np.column_stack([plan, np.full(len(plan), float(height))])


def ring(radius, count):
    angles = np.arange(count) * 2 * np.pi / count
    return 50 + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def shore(x, count):
    return np.column_stack([np.full(count, x), np.linspace(0, 100, count)])


def strewn(count):
    return np.random.default_rng(count).uniform(0, 100, (count, 2))


def around_a_quarry(rim):
    outside = SITE[np.hypot(*(PLAN - 50).T) > 21] + (0, 0, rim - 245)
    return np.vstack([outside, at(rim, ring(21, 24))])


WRONG = {
    "one zero": at(0, [(50, 50)]),
    "a few zeros": at(0, strewn(5)),
    "a fifth zeros": at(0, strewn(75)),
    "zeros in a row": at(0, [(40, 50), (42, 50), (44, 50), (46, 50), (48, 50)]),
    "stations outside": at(0, [(-30, 10), (140, 90)]),
    "a digit too many": at(2450, [(50, 50)]),
    "marks of their own": at(-99, strewn(4)),
}
REAL = {
    "sea cliff": [SITE, at(0, shore(-2, 30))],
    "sea cliff with few points at its foot": [SITE, at(0, shore(-10, 4))],
    "beach": [SITE - (0, 0, 240), at(0, shore(0, 10))],
    "quay": [at(3, PLAN), at(0, shore(-1, 2))],
    "quarry down to zero": [around_a_quarry(60), at(0, ring(20, 12)), at(0, [(50, 50)])],
    "quarry": [around_a_quarry(240), at(180, ring(20, 12))],
    "quarry with four corners": [around_a_quarry(60), at(0, ring(19, 4))],
    "island": [SITE[np.hypot(*(PLAN - 50).T) < 45], at(0, ring(47, 9))],
    "knoll": [SITE * (10, 10, 1), at(290, [(500, 500)])],
    "hills on a plain": [at(0, PLAN), at(30, ring(5, 14))],
}


@pytest.mark.parametrize("kind", WRONG)
def test_marks_and_blunders_are_found(kind):
    found = find_strays(np.vstack([SITE, WRONG[kind]]))
    assert found.tolist() == [False] * len(SITE) + [True] * len(WRONG[kind])


@pytest.mark.parametrize("kind", REAL)
def test_real_ground_stays(kind):
    assert not find_strays(np.vstack(REAL[kind])).any()


def test_a_mark_above_a_sea_cliff_goes_and_the_shore_stays():
    found = find_strays(np.vstack([*REAL["sea cliff"], at(0, [(60, 50)])]))
    assert np.flatnonzero(found).tolist() == [330]


def along(heights, y=50):
    x = np.linspace(5, 95, len(heights))
    return np.column_stack([x, np.full(len(x), y), heights])


CONTOURS = [along(np.full(200, 4 + y / 10), y) for y in range(0, 101, 10)]


@pytest.mark.parametrize(
    ("points", "lines", "count"),
    [
        (SITE, [along([240, 243, 0, 247, 249])], 1),
        (SITE - (0, 0, 200), [along([40, 41, 42, *[0] * 9], -1)], 9),
        (SITE[:0], [*CONTOURS, along([9.5, 0, 9.5, 0, 9.5, 0, 9.5], 52)], 3),
        (SITE - (0, 0, 242), [along([-1.5, 0, 2, 5, 7.5])], 0),
        (SITE[:0], [*CONTOURS, along(np.zeros(9), 55)], 0),
        (SITE, [along(np.zeros(9), -3)], 0),
    ],
    ids=["one", "a run at the edge", "low among contours", "sea level", "a channel", "a shore"],
)
def test_a_lines_stray_zeros_go_and_its_other_vertices_stay(points, lines, count):
    given = Scatter(points, split_into_segments(lines))
    rest, strays = drop_strays(given)
    assert strays.tolist() == [0] * count
    expected = {tuple(each) for each in given.corners if each[2] or not count}
    assert set(map(tuple, rest.corners)) == expected


def test_a_surface_loses_the_triangles_round_a_stray_zero():
    faces = triangles()
    faces[(faces[..., :2] == 20).all(axis=2), 2] = 0
    (rest,) = drop_strays(Scatter(surfaces=(faces,)))[0].surfaces
    assert len(rest) == len(faces) - 6 and rest[..., 2].all()


@pytest.mark.parametrize("mark", [0, -32767, -999999, -3.4e38])
@pytest.mark.parametrize("name", ["a.csv", "a.gpkg"])
def test_a_file_with_a_mark_has_no_pit_and_the_script_is_told(tmp_path, name, mark):
    points = np.vstack([SITE, at(mark, [(50, 50)])]) + np.array([500_000, 5_000_000, 0])
    if name == "a.csv":
        np.savetxt(tmp_path / name, points, delimiter=",", header="E,N,Z")
    else:
        table(tmp_path / name, shapely.points(points))
    with pytest.warns(EarthworksWarning, match=f"{name}: Left out 1 with") as told:
        heights = ew.read_heightmap(tmp_path / name, cell_size=5).heights
    assert 239 < heights.min() < heights.max() < 251
    assert told[0].filename == __file__


def test_a_zero_in_a_grid_of_points_is_no_data(tmp_path):
    x, y = np.indices((9, 9)).reshape(2, -1)
    np.savetxt(tmp_path / "a.xyz", np.column_stack([x, y, np.where(x * y == 49, 0, 240 + x)]))
    with pytest.warns(EarthworksWarning, match="Left out 1 with"):
        heights = ew.read_heightmap(tmp_path / "a.xyz").heights
    assert np.argwhere(~(heights >= 240)).tolist() == [[7, 7]] and np.isnan(heights[7, 7])


def contours(path, unit, scale, height):
    ys = range(0, 101, 20)
    ends = (np.multiply([(0, y, height + y / 10), (100, y, height + y / 10)], scale) for y in ys)
    return dxf(path, *(dxf_line("0", *each.tolist()) for each in ends), unit=unit)


@pytest.mark.parametrize(("unit", "scale"), [(4, 1000), (5, 100), (1, 1 / 0.0254)])
def test_a_drawing_in_small_units_comes_out_in_metres(tmp_path, unit, scale):
    with warnings.catch_warnings(action="error"):
        ground = ew.read_heightmap(contours(tmp_path / "a.dxf", unit, scale, 240), cell_size=5)
    assert ground.grid.bounds.size == pytest.approx((100, 100))
    assert ground.height_at([(50, 40)]) == pytest.approx(244, abs=0.1)

    corners = np.multiply([(0, 0), (30, 0), (30, 20), (0, 20)], scale).tolist()
    plan = dxf(tmp_path / "b.dxf", polyline("0", corners, closed=True), unit=unit)
    with pytest.warns(UserWarning, match="as the drawing says"):
        (pad,) = ew.read_edits(plan, ground)
    assert np.ptp(pad.rings[0][:, :2], axis=0) == pytest.approx((30, 20))


def test_a_drawing_in_metres_is_not_shrunk_by_its_templates_unit(tmp_path):
    with pytest.warns(EarthworksWarning, match="taken as metres"):
        ground = ew.read_heightmap(contours(tmp_path / "a.dxf", 4, 1, 240), cell_size=5)
    assert ground.grid.bounds.size == pytest.approx((100, 100))


def test_a_script_is_told_of_features_that_give_no_edit(tmp_path):
    here, away = (shapely.LineString(in_utm([(x, 10), (x, 50)])) for x in (10, 9000))
    with pytest.warns(EarthworksWarning, match=r"a\.gpkg: Left out 1 off the terrain"):
        assert len(ew.read_edits(table(tmp_path / "a.gpkg", [here, away]), mapped(), width=4)) == 1
