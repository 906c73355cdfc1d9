"""Blocks, against slices of the samples that are padded with the last."""

import numpy as np
import pytest

from earthworks.core.kernels.blocks import (
    LANES,
    SIDE,
    cut_lattice,
    gather,
    group_points,
    list_places,
    scatter,
)
from support.kernels import blocks_over, near_and_far, places_of, scattered


def check(blocks, places, numbers):
    """`numbers` says which of the `places` each lane should have."""
    expected = places[numbers]
    assert np.array_equal(places_of(blocks), expected)
    boxes = [(min(row.real), min(row.imag), max(row.real), max(row.imag)) for row in expected]
    assert np.array_equal(blocks.boxes, np.reshape(boxes, (-1, 4)))

    values = np.arange(len(places), dtype=np.float32)
    assert np.array_equal(gather(blocks, values), numbers)
    scatter(blocks, (numbers + 0.5).astype(np.float32), values)
    every = np.arange(len(places))
    assert np.array_equal(values, every + 0.5 * np.isin(every, numbers))


@near_and_far
@pytest.mark.parametrize(("rows", "cols"), [(0, 5), (1, 1), (16, 16), (15, 33), (35, 47)])
def test_a_lattice_is_cut_into_squares(origin, rows, cols):
    xs, ys = origin.real + np.arange(cols) ** 1.1, origin.imag + 0.3 * np.arange(rows)
    grid = np.arange(rows * cols).reshape(rows, cols)
    squares = [
        np.pad(grid[row:, col:], (0, SIDE), "edge")[:SIDE, :SIDE]
        for row in range(0, rows, SIDE)
        for col in range(0, cols, SIDE)
    ]
    numbers = np.array(squares, int).reshape(-1, LANES)
    check(cut_lattice(xs, ys), (xs + 1j * ys[:, None]).ravel(), numbers)


@near_and_far
@pytest.mark.parametrize("count", [0, 1, 200, 1500])
def test_the_points_in_a_box_are_taken_in_z_order(origin, count):
    places = scattered(np.random.default_rng(count), count, 300) + 127 + 100j
    places[:1], places[1::9], places[2::50] = 255 + 200j, 7, np.nan
    inside = [at for at, it in enumerate(places) if 0 <= it.real <= 255 and 0 <= it.imag <= 200]

    def key(at):
        col, row = (f"{int(each):08b}" for each in (places[at].real, places[at].imag))
        return list(zip(row, col, strict=True))

    order = sorted(inside, key=key) if len(inside) > LANES else inside
    numbers = np.array(order + order[-1:] * (-len(order) % LANES), int).reshape(-1, LANES)
    west, south, moved = origin.real, origin.imag, places + origin
    box = np.array([west, south, west + 255, south + 200])
    check(group_points(moved.real.copy(), moved.imag.copy(), box), moved, numbers)


def test_points_that_all_coincide_have_a_box_of_no_size():
    blocks = group_points(np.full(300, 4.0), np.full(300, 5.0), np.array([4.0, 5, 4, 5]))
    assert blocks.boxes.tolist() == [[4, 5, 4, 5]] * 2 and sorted(blocks.order) == [*range(300)]


def test_only_the_wanted_lanes_are_listed():
    blocks = blocks_over(0j, 9.0)
    wanted = np.random.default_rng(0).choice(np.float32([-1, 0, np.nan, 0.1]), (6, LANES))
    wanted[1:3], wanted[2, -1] = 0, 1
    x, y, index = list_places(blocks, wanted.ravel())
    assert np.array_equal(index, np.flatnonzero(wanted > 0))
    assert np.array_equal(x + 1j * y, places_of(blocks)[wanted > 0])
