"""Fans bury the foot of a mountain or a ridge, so that its outline does not show."""

import numpy as np
import pytest

import earthworks as ew
from support import ground_from, positions
from support.shapes import arc, assert_same_in_small_windows

FLAT = ground_from(lambda x, y: 0.0, 1024, 8.0)
FOOT = arc((512, 512), 480, np.r_[0:360:5])
OUT = np.hypot(*np.subtract(positions(FLAT), 512)) / 480


def mountain(**options):
    return FLAT.apply(ew.Area(FOOT, preset="mountain", **options)).heights


def test_the_foot_is_gentler_and_smoother_and_the_summit_stays():
    plain, buried = mountain(fans=0.0), mountain()
    foot = (OUT > 0.8) & (OUT < 0.9)
    steep, gentle = (np.median(np.hypot(*np.gradient(it))[foot]) for it in (plain, buried))
    assert gentle < steep / 3
    assert buried.max() == pytest.approx(plain.max(), rel=0.01)
    assert buried.min() == 0 and not buried[OUT >= 1].any()


def test_the_slope_grows_steadily_from_the_toe_inward():
    means = [mountain()[(near <= OUT) & (near + 0.1 > OUT)].mean() for near in (0.9, 0.8, 0.7, 0.6)]
    assert (np.diff([0, *means], 2) > 0).all()


def test_a_trace_of_fans_makes_a_small_change():
    assert np.abs(mountain(fans=1e-3) - mountain(fans=0.0)).max() < 1.0


def test_a_footprint_keeps_its_edge():
    ground = ground_from(lambda x, y: 0.0, 200, 1.0)
    ring, bank = arc((100, 100), 30, np.r_[0:360:5]), {"blend_width": 60.0, "roughness": 0.5}
    heights = ground.apply(ew.Area(ring, height=10.0, fans=1.0, **bank)).heights
    assert heights[100, 100] == 10 and np.abs(np.diff(heights)).max() < 0.7


def test_any_window_gets_the_same_bits():
    edits = [ew.Corridor([(300, 400), (700, 600)], preset="ridge")]
    assert_same_in_small_windows(FLAT, edits, np.random.default_rng(0))
