"""Meshes are light, and the work of making them is in step with what was drawn."""

import tracemalloc

import numpy as np
import pytest

import earthworks as ew
from support import ground_from
from support.meshes import Meshed


def rolling(x, y):
    return 25 * np.sin(x / 170) * np.cos(y / 130) + 0.15 * y


@pytest.mark.parametrize("cell", [2.0, 30.0])
@pytest.mark.parametrize(("natural", "most"), [(False, 15_000), (True, 40_000)])
def test_the_triangles_that_half_a_kilometre_of_road_adds(cell, natural, most):
    along = np.linspace(0, 1, 80)
    line = np.column_stack([60 + 450 * along, 300 + 50 * np.sin(along * 7)])
    level = Meshed(
        ground_from(rolling, 600, cell), ew.Corridor(line, preset="road", natural=natural)
    )
    added = len(level.patched) + len(level.paving) - 2 * level.cut.sum()
    assert added / np.hypot(*np.diff(line, axis=0).T).sum() * 1000 < most


def lake(count):
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radius = 200 + 30 * np.sin(9 * turn)
    ring = 300 + radius[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    return ew.Area(ring, height=40.0, surface="water", depth=3.0, blend_width=8.0)


def stream(narrowness):
    line = [(20, 590), (250, 300), (580, 20)]
    return ew.Corridor(line, width=100 / narrowness, preset="river")


def paused_track(count):
    pause = 300 + np.random.default_rng(0).normal(0, 0.02, (count, 2))
    return ew.Corridor([(100, 200), *pause, (500, 350)], preset="road")


@pytest.mark.parametrize(("edit", "size"), [(lake, 300), (stream, 20), (paused_track, 20)])
def test_ten_times_the_detail_takes_no_more_than_ten_times_the_memory(edit, size):
    ground, peaks = ground_from(rolling, 600, 30.0), []
    for each in size, 10 * size:
        tracemalloc.start()
        Meshed(ground, edit(each))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < min(10 * peaks[0], 150e6)
