"""Hash the rows of a table, and find those that are alike or that another table lacks."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .compiling import Bools, DoubleTable, Hashes, Ints, helper, kernel
from .edges import EDGE, OWN_NUMBERS, EdgeTable

_WordTable = Annotated[NDArray[np.uint64], 2]
_STIR, _SHIFT = np.uint64(0xD6E8FEB86659FD93), np.uint64(32)


def hash_rows(table: DoubleTable) -> Hashes:
    """64 bits for each row, which are the same in any process, and never zero."""
    hashes = np.empty(len(table), np.uint64)
    _hash_rows(np.ascontiguousarray(table).view(np.uint64), hashes)
    return hashes


@kernel
def _hash_rows(words: _WordTable, hashes: Hashes) -> None:
    for row in range(len(words)):
        state = _STIR
        for column in range(words.shape[1]):
            state = _stir(state ^ words[row, column])
        hashes[row] = _stir(state) | np.uint64(1)


@helper
def _stir(state: Any) -> Any:
    state = (state ^ state >> _SHIFT) * _STIR
    return state ^ state >> _SHIFT


def hash_edges(table: EdgeTable) -> Hashes:
    """As `hash_rows`, of all that an edge is, apart from where along its run it comes."""
    hashes = np.empty(len(table), np.uint64)
    _hash_edges(table, table.view(np.uint64).reshape(len(table), EDGE.itemsize // 8), hashes)
    return hashes


@kernel
def _hash_edges(table: EdgeTable, words: _WordTable, hashes: Hashes) -> None:
    for row in range(len(table)):
        edge = table[row]
        # A run's first and last edges have a say in the order of sums, and in its ends' shape.
        ends = (edge.previous != row - 1) + 2 * (edge.next != row + 1) + 4 * (edge.previous < 0)
        ends += 8 * (edge.next < 0) + 16 * edge.is_cut[0] + 32 * edge.is_cut[1]
        state = _stir(_STIR ^ np.uint64(ends + 64 * edge.run))
        for column in range(OWN_NUMBERS):
            state = _stir(state ^ words[row, column])
        hashes[row] = _stir(state) | np.uint64(1)


def flag_missing(hashes: Hashes, others: Hashes) -> Bools:
    """Which of some hashes are not among the others."""
    missing = np.empty(len(hashes), np.bool_)
    _flag_missing(hashes, others, np.zeros(2 << len(others).bit_length(), np.uint64), missing)
    return missing


@kernel
def _flag_missing(hashes: Hashes, others: Hashes, slots: Hashes, missing: Bools) -> None:
    for at in range(-len(others), len(hashes)):  # first the others are put in a hash table
        wanted = others[at] if at < 0 else hashes[at]
        slot = int(wanted >> _SHIFT) & (len(slots) - 1)
        while slots[slot] != 0 and slots[slot] != wanted:
            slot = (slot + 1) & (len(slots) - 1)
        if at < 0:
            slots[slot] = wanted
        else:
            missing[at] = slots[slot] == 0


def number_alike(hashes: Hashes) -> tuple[Ints, Ints]:
    """Number the different hashes as they come. Return each one's number, and where each came."""
    numbers, firsts = np.empty((2, len(hashes)), np.int64)
    slots = np.full(2 << len(hashes).bit_length(), -1, np.int64)
    return numbers, firsts[: _number_alike(hashes, slots, numbers, firsts)]


@kernel
def _number_alike(hashes: Hashes, slots: Ints, numbers: Ints, firsts: Ints) -> int:
    count = 0
    for at in range(len(hashes)):
        slot = int(hashes[at] >> _SHIFT) & (len(slots) - 1)
        while slots[slot] >= 0 and hashes[firsts[slots[slot]]] != hashes[at]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, at
            count += 1
        numbers[at] = slots[slot]
    return count
