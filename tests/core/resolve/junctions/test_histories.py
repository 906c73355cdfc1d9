"""However edits that meet are moved, the bits are those of a fresh start, in any window."""

import os
from dataclasses import replace

import numpy as np
import pytest

from earthworks.core.resolve.stack import resolve_stack
from support import box
from support.levels import hillside, lake, pad, river, road
from support.live import Live
from support.shapes import arc, assert_same_in_small_windows


def wandering(rng, start):
    heading = rng.uniform(0, 7) + np.cumsum(rng.normal(rng.choice([0, 0.4]), 0.25, 14))
    return start + np.cumsum(9 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)


def another(rng, edits):
    """An edit that starts on or near an earlier one."""
    points = edits[rng.integers(len(edits))].lines[0] if edits else np.array([(100.0, 100)])
    start, kind = points[rng.integers(len(points))] + rng.normal(0, 4, 2), rng.random()
    if kind < 0.5:
        line = np.vstack([start, wandering(rng, start)])[:: rng.choice([1, -1])]
        return road(line, closed=rng.random() < 0.1, width=rng.choice([5.0, 8.0]))
    if kind < 0.65:
        return river(start, wandering(rng, start))
    if kind < 0.75:
        return lake(arc(start, 20, np.arange(0, 360, 20)), 0.12 * start[1])
    return pad(np.array(box(3, 3, 25, 20)) + start)


def moved(edit, rng):
    points = edit.lines[0].copy()
    some = slice(None) if rng.random() < 0.4 else rng.integers(len(points))
    points[some] += rng.normal(0, 2, 2)
    return replace(edit, **{"line" if edit.is_corridor else "outline": points})


@pytest.mark.parametrize("seed", range(int(os.environ.get("LEVELS", 8))))
def test_moving_and_reordering(seed):
    rng, edits, ground = np.random.default_rng(seed), [], hillside(0.12)
    for _ in range(5):
        edits.append(another(rng, edits))
    live = Live(ground, edits)
    assert np.isfinite(live.heights).all()
    for _ in range(3):
        index = rng.integers(len(edits))
        if rng.random() < 0.25:
            edits.insert(rng.integers(len(edits)), edits.pop(index))
        else:
            edits[index] = moved(edits[index], rng)
        live.check_update(edits)
    assert_same_in_small_windows(ground, edits, rng)


def test_moving_one_end_of_a_main_road_leaves_a_far_junction_as_it_is():
    ground = replace(hillside(0.05), cell_size=8.0)
    line = np.column_stack([np.arange(20, 790, 10), np.full(77, 300.0)])
    sides = [road((x, 300), (x, 420)) for x in (60, 700)]
    before = resolve_stack([road(line), *sides], ground)
    line[3, 1] += 2
    after = resolve_stack([road(line), *sides], ground, previous=before)
    assert after[1].grading.footprint is not before[1].grading.footprint
    assert after[2].grading.footprint is before[2].grading.footprint
