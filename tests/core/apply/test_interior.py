"""The inside of an outline that is not planar: its heights, their bits and their cost."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, hills, positions, same_bits
from support.shapes import arc, at
from support.work import pairs_measured


def warped(count, scale=1.0):
    degrees = np.linspace(0, 360, count, endpoint=False)
    plan = arc((64, 64), 52 + 7 * np.sin(np.radians(5 * degrees)), degrees)
    return scale * np.column_stack([plan, 100 + 40 * np.sin(np.radians(3 * degrees))])


def by_quadrature(ring, x, y, pieces):
    """The best plane, and the departures from it weighed at many places along each edge."""
    loop = np.vstack([ring, ring[:1]])
    plane = np.linalg.lstsq(np.column_stack([loop[:, :2], np.ones(len(loop))]), loop[:, 2], None)[0]
    steps, part = np.diff(loop, axis=0), (np.arange(pieces)[:, None, None] + 0.5) / pieces
    places = (ring + part * steps).reshape(-1, 3)
    rest = places[:, 2] - places[:, :2] @ plane[:2] - plane[2]
    distance = np.hypot(x[:, None] - places[:, 0], y[:, None] - places[:, 1])
    weight = np.tile(np.hypot(*steps.T[:2]), pieces) / distance**3
    return x * plane[0] + y * plane[1] + plane[2] + weight @ rest / weight.sum(axis=1)


@pytest.mark.parametrize("scale", [1 / 64, 1, 20])
@pytest.mark.parametrize("count", [40, 1500])
def test_heights_are_those_of_the_integral(count, scale):
    ring = warped(count, scale)
    x, y = np.random.default_rng(0).uniform(0, 128 * scale, (2, 300))
    inside = shapely.contains_xy(shapely.Polygon(ring).buffer(-scale), x, y)
    x, y = x[inside], y[inside]
    expected = by_quadrature(ring, x, y, 12_000 // count)
    assert at(ew.Area(ring), x, y) == pytest.approx(expected, abs=min(0.06 * scale, 0.06))


def test_a_long_thin_outline_loses_no_precision():
    ring = np.array([(0, 0, 0), (1000, 0, 0), (1000, 4, 90), (0, 4, -50)], dtype=float)
    x, y = np.linspace(100, 900, 20), np.linspace(0.1, 3.9, 20)
    assert at(ew.Area(ring), x, y) == pytest.approx(by_quadrature(ring, x, y, 40_000), abs=1e-3)


def test_loose_points_get_the_bits_of_the_grid():
    ground, area = hills((129, 129)), ew.Area(warped(700))
    whole, (x, y) = ground.apply([area]).heights.ravel(), positions(ground)
    for count in 1, 2, 500:
        some = np.random.default_rng(count).integers(40, 90, (count, 2)) @ (129, 1)
        assert same_bits(at(area, x.ravel()[some], y.ravel()[some]), whole[some])


def work(area, side):
    with pairs_measured() as measured:
        hills((side, side)).apply([area])
    return sum(measured)


def test_a_fine_outline_does_not_cost_samples_times_edges():
    ring = warped(1000, 4)
    assert work(ew.Area(ring), 513) < shapely.Polygon(ring).area * len(ring) / 4


def test_ten_times_the_points_are_under_ten_times_the_work():
    angles = np.linspace(0, 2 * np.pi, 10_000, endpoint=False)
    ring = np.column_stack([80 * np.cos(angles), 80 * np.sin(angles), 3 * np.sin(2 * angles)])
    fine, coarse = (ew.Area(each, blend_width=6.0) for each in (ring, ring[::10]))
    assert work(fine, 129) < 10 * work(coarse, 129)


@pytest.mark.parametrize(("height", "share"), [(None, 5), (100.0, 100)])
def test_nor_do_many_rings(height, share):
    corners = [(10 + 24 * (index % 16), 10 + 24 * (index // 16)) for index in range(256)]
    holes = [box(x, y, x + 9, y + 9, z=x * y % 7) for x, y in corners]
    area = ew.Area(box(2, 2, 398, 398, z=0.0), holes=holes, height=height, blend_width=5.0)
    assert work(area, 401) < 401**2 * 4 * len(holes) / share


def test_an_outline_over_high_mountains_keeps_to_centimetres():
    ring = warped(1500, 80)
    x, y = np.random.default_rng(0).uniform(10, 118, (2, 1500)) * 80
    inside = shapely.contains_xy(shapely.Polygon(ring).buffer(-200), x, y)
    x, y = x[inside], y[inside]
    assert at(ew.Area(ring), x, y) == pytest.approx(by_quadrature(ring, x, y, 4), abs=0.06)
