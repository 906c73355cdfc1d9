"""Fill a hollow until it spills: a priority flood from one sample.

The water always takes the lowest sample along its edge. The highest that it has had to take by
the time that it finds an outlet is the sill. Samples are neighbours along the triangles' edges.
"""

from typing import Any

import numpy as np

from .compiling import Bools, Ints, Singles, helper, kernel


@kernel
def flood_from(
    heights: Singles, cols: int, start: int, heap: Ints, order: Ints, seen: Bools
) -> int:
    """List the samples in `order` as the water takes them, up to an outlet. Return their count.

    An outlet is a sample at minus infinity, as all the border must be. `seen` starts false.
    """
    heap[0], seen[start], size, count = start, True, 1, 0
    while True:
        at = order[count] = heap[0]
        count += 1
        if heights[at] == -np.inf:
            return count
        size -= 1
        _sink(heights, heap, size, heap[size])
        for step in (1, cols + 1, cols, -1, -cols - 1, -cols):
            if not seen[at + step]:
                seen[at + step] = True
                _lift(heights, heap, size, at + step)
                size += 1


@helper
def _lift(heights: Any, heap: Any, place: int, sample: int) -> None:
    """Put a sample in the heap, at an empty `place` or above it."""
    while place and heights[heap[(place - 1) // 2]] > heights[sample]:
        heap[place], place = heap[(place - 1) // 2], (place - 1) // 2
    heap[place] = sample


@helper
def _sink(heights: Any, heap: Any, size: int, sample: int) -> None:
    """Put a sample in a heap whose top is empty."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and heights[heap[child + 1]] < heights[heap[child]]:
            child += 1
        if heights[heap[child]] >= heights[sample]:
            break
        heap[place], place = heap[child], child
    heap[place] = sample
