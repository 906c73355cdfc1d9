"""Hash the rows of a table, and number the hashes that are alike, several times as fast as a sort.

Hashes have 64 bits, and are the same in every process.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .compiling import DoubleTable, Hashes, Ints, helper, kernel

#: The bits of a table's numbers.
WordTable = Annotated[NDArray[np.uint64], 2]
_MULTIPLIER, _SHIFT = np.uint64(0xD6E8FEB86659FD93), np.uint64(32)


def hash_rows(table: DoubleTable) -> Hashes:
    """Return a hash of the bits of each row."""
    hashes = np.empty(len(table), np.uint64)
    _hash_rows(np.ascontiguousarray(table).view(np.uint64), hashes)
    return hashes


@kernel
def _hash_rows(words: WordTable, hashes: Hashes) -> None:
    for row in range(len(words)):
        hashes[row] = hash_words(words, row, words.shape[1], np.uint64(0))


@helper
def hash_words(words: WordTable, row: int, count: int, last: Any) -> Any:
    """Hash the first `count` words of a row, and then one more."""
    state = _MULTIPLIER
    for column in range(count):
        state = _stir(state ^ words[row, column])
    return _stir(state ^ last) | np.uint64(1)


@helper
def _stir(state: Any) -> Any:
    state = (state ^ state >> _SHIFT) * _MULTIPLIER
    return state ^ state >> _SHIFT


def number_alike(hashes: Hashes) -> tuple[Ints, Ints]:
    """Number the distinct hashes in order of first appearance.

    Return each hash's number, and for each number the index at which its hash first appears.
    """
    numbers, firsts = np.empty((2, len(hashes)), np.int64)
    slots = np.full(2 << len(hashes).bit_length(), -1, np.int64)
    return numbers, firsts[: _number_alike(hashes, slots, numbers, firsts)]


@kernel
def _number_alike(hashes: Hashes, slots: Ints, numbers: Ints, firsts: Ints) -> int:
    """`slots` is a hash table of numbers, with linear probing."""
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
