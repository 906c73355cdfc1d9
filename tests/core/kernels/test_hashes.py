"""Hashes, against Python's own integers and sets."""

import struct

import numpy as np
import pytest

from earthworks.core.kernels.edges import hash_edges
from earthworks.core.kernels.hashes import hash_rows, number_alike
from support.kernels import edges_from, points_of, wandering


def hashed(row):
    factor = state = 0xD6E8FEB86659FD93
    for word in (*struct.unpack(f"{len(row)}Q", row.tobytes()), 0):
        state ^= word
        state = (state ^ state // 2**32) * factor % 2**64
        state ^= state // 2**32
    return state | 1


@pytest.mark.parametrize("shape", [(0, 3), (2, 0), (40, 5)])
def test_a_rows_hash_is_stirred_from_its_bits(shape):
    table = np.random.default_rng(0).choice([0.0, -0.0, 1.5, np.nan, np.inf, 1e-300], shape)[::-1]
    assert hash_rows(table).tolist() == [hashed(row) for row in table]


LINE = points_of(wandering(np.random.default_rng(0), 8), 1.0, 0.5, 0.1)


def changed(*runs, **options):
    """Which edges have a hash that no edge of `LINE` has."""
    old, new = (hash_edges(each.table) for each in (edges_from(LINE), edges_from(*runs, **options)))
    return np.flatnonzero(~np.isin(new, old)).tolist()


@pytest.mark.parametrize("column", range(6))
def test_the_last_bit_of_a_point_changes_the_hashes_of_its_two_edges_alone(column):
    line = LINE.copy()
    line[3, column] = np.nextafter(line[3, column], 99)
    assert changed(line) == [2, 3]


def test_an_edges_hash_tells_its_ends_and_its_run_but_not_its_station():
    assert changed(LINE[2:]) == [0] and changed(LINE[:-2]) == [4]
    assert changed(LINE, square=(True, False)) == [0] and changed(LINE, square=(False, True)) == [6]
    assert changed(LINE, closed=True) == [0, 6]
    assert changed(LINE, LINE) == [*range(7, 14)] and changed(LINE[[0, 0]]) == []


@pytest.mark.parametrize("count", [0, 1, 63, 64, 200])
@pytest.mark.parametrize("upper", [0, 2**32 - 1, None], ids=["first slot", "last slot", "any slot"])
def test_hashes_are_numbered_in_the_order_of_a_dictionary(count, upper):
    rng = np.random.default_rng(0)
    pool = rng.integers(1, 2**64 if upper is None else 2**32, 99, np.uint64)
    hashes = rng.choice(pool | np.uint64((upper or 0) << 32), count)
    listed, distinct = hashes.tolist(), list(dict.fromkeys(hashes.tolist()))
    numbers, firsts = number_alike(hashes)
    assert numbers.tolist() == [distinct.index(each) for each in listed]
    assert firsts.tolist() == [listed.index(each) for each in distinct]
