"""Lines and edits that several tests of the core share."""

import numpy as np

import earthworks as ew
from earthworks.core.apply.stack import Graded
from earthworks.core.resolve.stack import resolve_stack, stack_of
from support import same_bits

ORIGIN = (412_345.678, 5_123_456.789)
BANKS = [{}, {"blend_width": 9.0}, {"blend_width": 14.0, "profile": "smooth"}, {"cut_angle": 50.0}]
TARGETS = ["curve"] * 5 + ["relative", "mean", "plane", "balanced", "follow", "downhill"]


def climbing(plan, start, end):
    """Give (n, 2) points heights that run at one grade from `start` to `end`."""
    stations = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(plan, axis=0).T))])
    return np.column_stack([plan, start + (end - start) * stations / stations[-1]])


def arc(centre, radius, degrees):
    angles = np.radians(degrees)
    return centre + np.reshape(radius, (-1, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])


def at(edits, x, y, z=0.0, ground=None):
    """The graded height of points that start at `z`, in the shape that `x` and `y` make."""
    x, y, z = np.broadcast_arrays(x, y, z)
    points = np.column_stack([x.ravel(), y.ravel(), z.ravel()])
    return ew.apply_to_points(points, edits, ground=ground).reshape(x.shape)


def largest_step(heights):
    """The greatest difference between neighbouring samples."""
    return max(np.abs(np.diff(heights, axis=axis)).max() for axis in (0, 1))


def assert_same_in_small_windows(ground, edits, rng):
    """A few samples are measured against every edge, and so judge the short cuts taken for many."""
    graded = Graded(ground, stack_of(resolve_stack(edits, ground)))
    whole = graded.read(ground.grid.whole)
    changed = whole != ground.heights
    windows = [each for each in ground.grid.whole.pieces(12) if changed[each.grow(1).slices].any()]
    assert windows
    for index in rng.permutation(len(windows))[:30]:
        assert same_bits(graded.read(windows[index]), whole[windows[index].slices])


def random_edit(rng):
    """Any kind of edit, somewhere on 90 m of ground from `ORIGIN`."""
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
