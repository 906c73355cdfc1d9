"""A corridor's bank has a reach for each stretch, and its changes stay where they are made."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.geometry.region import Rect
from earthworks.core.resolve.stack import resolve_stack
from support import ground_from, same_bits
from support.presets import preset_options
from support.shapes import largest_step

ROAD = preset_options("road")


def knoll_and_cliff(x, y):
    """A knoll 40 m high on the line y = 100, and a cliff 20 m north of that line, further east."""
    return 40.0 * (np.hypot(x - 60, y - 100) < 60) + 60.0 * ((y > 120) & (x > 260))


def test_a_deep_cut_leaves_a_cliff_far_along_the_road_alone():
    ground = ground_from(knoll_and_cliff, 400, 1.0)
    graded = ground.apply(ew.Corridor([(0, 100, 0), (400, 100, 0)], width=6.0, cut_angle=45.0))
    assert same_bits(graded.heights[:, 250:], ground.heights[:, 250:])
    assert graded.heights[103:143, 60] == pytest.approx(np.arange(40), abs=1e-4)


def test_a_cut_that_runs_into_a_cliff_beside_the_road_ends_with_no_wall():
    def rising(x, y):
        cliff = np.clip((y - 112) * 3, 0, 45)
        return np.maximum(np.clip(50 - np.abs(x - 60), 0, 40), cliff)

    ground = ground_from(rising, 300, 1.0)
    graded = ground.apply(ew.Corridor([(0, 100, 0), (300, 100, 0)], width=6.0, cut_angle=45.0))
    cut = ground.heights - graded.heights
    assert cut[127, 60] > 15 and not cut[:, 250:].any()
    assert largest_step(cut[104:].T) < 4.5 and np.abs(np.diff(cut[104:], axis=1)).max() < 4


def test_a_bank_reaches_the_terrain_from_a_road_beside_it():
    ground = ground_from(lambda x, y: 0, 100, 1.0)
    road = ew.Corridor([(-300, -12, 30), (50, -12, 30)], width=4.0, fill_angle=45.0)
    assert ground.apply(road).heights[:30, 20] == pytest.approx(np.maximum(20 - np.arange(30), 0))


def long_road(shift=0.0):
    x = np.linspace(20, 5000, 2000)
    points = np.column_stack([x, 100 + 30 * np.sin(x / 90)])
    points[476, 1] += shift
    return ew.Corridor(points, **ROAD)


@pytest.fixture(scope="module")
def strip():
    y, x = np.indices((200, 5020))
    return ew.Heightfield(20 * np.sin(x / 170) + 3 * np.sin(x / 23 + y / 31))


def test_one_point_of_a_road_changes_one_stretch_bit_for_bit(strip):
    last = resolve_stack([long_road()], strip)
    for shift in 0.4, -1.0, 2.5, 8.0:
        now = resolve_stack([long_road(shift)], strip, previous=last)
        changed = Rect.enclose(last.stack.compare(now.stack))
        assert changed.west < 1205 < changed.east < changed.west + 600

    before, after = (strip.apply(long_road(each)).heights for each in (0.0, shift))
    window = strip.grid.window_of(changed)
    now.stack.apply(strip.grid.samples(window), (part := strip.read(window)))
    before[window.slices] = part
    assert same_bits(before, after)
