"""A sample gets the same bits whichever window, tile or list of points it is computed in."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.resolve import resolve, stack_of
from earthworks.core.stack import Graded
from support import hills, positions, same_bits

ORIGIN = (412_345.678, 5_123_456.789)
BANKS = [{}, {"blend_width": 9.0}, {"blend_width": 14.0, "profile": "smooth"}, {"cut_angle": 50.0}]
TARGETS = ["curve"] * 5 + ["relative", "mean", "plane", "balanced", "follow", "downhill"]


def random_edit(rng):
    count = rng.integers(3, 9)
    centre = np.array([*(rng.uniform(10, 80, 2) + ORIGIN), 100])
    points = centre + rng.uniform(-25, 25, (count, 3)) * (1, 1, 0.3)
    options = {
        **BANKS[rng.integers(len(BANKS))],
        "joins": rng.choice(["smooth", "smooth", "nearest"]),
        "target": rng.choice(TARGETS),
        "mode": rng.choice(["both", "both", "cut", "fill"]),
        "margin": rng.choice([0, 1.5]),
        "depth": rng.choice([0, 2.0]),
        "offset": rng.choice([0, -1.0]),
    }
    if rng.random() < 0.5:
        return ew.Area(points, shore_width=4.0, **options)
    return ew.Corridor(
        points,
        width=6.0,
        closed=rng.random() < 0.3,
        ends=rng.choice(["round", "flat", "fade"]),
        section=rng.choice(["flat", "crown", "v", "u"]),
        radius=rng.uniform(0.5, 2, count) if rng.random() < 0.5 else 1.0,
        tilt=rng.uniform(-9, 9, count) if rng.random() < 0.5 else 0.0,
        gaps=[(10, 22)] if rng.random() < 0.3 else [],
        **options,
    )


@pytest.mark.parametrize("seed", range(24))
def test_tiles_and_loose_points_agree_bit_for_bit(seed):
    rng = np.random.default_rng(seed)
    ground = hills(cell_size=(0.9, 1.1), origin=ORIGIN)
    edits = [random_edit(rng) for _ in range(3)]
    whole = ground.apply(edits).heights
    assert not np.isnan(whole).any()

    graded = Graded(ground, stack_of(resolve(edits, ground)))
    tiled = np.empty_like(whole)
    for window in ground.grid.whole.pieces(int(rng.integers(13, 50))):
        tiled[window.slices] = graded.read(window)
    assert same_bits(tiled, whole)

    points = np.column_stack([v.ravel() for v in (*positions(ground), ground.heights)])
    for count in (1, 3000):
        some = rng.permutation(len(points))[:count]
        assert same_bits(
            ew.apply_to_points(points[some], edits, ground=ground), whole.ravel()[some]
        )


@pytest.mark.parametrize("seed", range(8))
def test_an_update_equals_a_fresh_start_and_names_all_that_changed(seed):
    rng = np.random.default_rng(seed)
    ground = hills(origin=ORIGIN)
    edits = [random_edit(rng) for _ in range(4)]
    resolved, heights = resolve(edits, ground), ground.apply(edits).heights
    for _ in range(4):
        taken = edits.pop(rng.integers(len(edits)))
        edits.insert(
            rng.integers(len(edits) + 1), taken if rng.random() < 0.5 else random_edit(rng)
        )
        previous, resolved = resolved, resolve(edits, ground, previous=resolved)
        stack = stack_of(resolved)
        for rect in stack.differences(stack_of(previous)):
            window = ground.grid.window_of(rect)
            heights[window.slices] = Graded(ground, stack).read(window)
        assert same_bits(heights, ground.apply(edits).heights)
