"""A bake's scratch may be as large as the ground, and must not double what is in memory."""

import tracemalloc

from earthworks.formats.scratch import open_scratch

MB = 1 << 20


def test_much_comes_back_in_order_and_little_is_held():
    tracemalloc.start()
    try:
        with open_scratch() as blocks:
            for number in range(128):
                blocks.add(bytes([number]) * (MB + number))
            found = [(block[0], block[-1], len(block)) for block in blocks]
        assert tracemalloc.get_traced_memory()[1] < 48 * MB
    finally:
        tracemalloc.stop()
    assert found == [(number, number, MB + number) for number in range(128)]
