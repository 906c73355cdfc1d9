"""The loops of `core.landscape.drainage`. Samples are numbered row by row.

`onward` holds the number of the sample that each one drains to. An outlet or a pit has its own.
"""

import math

from .compiling import Doubles, F, Ints, SingleTable, kernel

#: The eight neighbours, as rows and columns, and their distances.
STEPS = tuple(
    (north, east, F(math.sqrt(north * north + east * east)))
    for north, east in [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]
)


@kernel
def find_descents(heights: SingleTable, leanings: SingleTable, onward: Ints) -> None:
    """Drain each sample down its steepest fall. The (8, samples) `leanings` weigh the falls."""
    rows, cols = heights.shape
    for row in range(rows):
        for col in range(cols):
            own = row * cols + col
            steepest, best = F(0), own
            for way in range(len(STEPS)):
                north, east, run = STEPS[way]
                if 0 <= row + north < rows and 0 <= col + east < cols:
                    drop = heights[row, col] - heights[row + north, col + east]
                    fall = drop * (leanings[way, own] / run)
                    if fall > steepest:
                        steepest, best = fall, own + north * cols + east
            onward[own] = best


@kernel
def sort_downstream(onward: Ints, inflows: Ints, order: Ints, catchments: Doubles) -> None:
    """Put each sample in `order` after all that drain through it, and add up their `catchments`.

    `inflows` is scratch, and starts as zeros. No stream may run in a circle.
    """
    for here in range(len(onward)):
        inflows[onward[here]] += onward[here] != here
    done = 0
    for source in range(len(onward)):
        # Follow a stream until it meets a tributary that has yet to be followed.
        here = source
        while inflows[here] == 0:
            order[done], inflows[here] = here, -1
            done += 1
            if onward[here] != here:
                catchments[onward[here]] += catchments[here]
                here = onward[here]
                inflows[here] -= 1


@kernel
def sum_to_outlets(onward: Ints, order: Ints, values: Doubles) -> None:
    """Add to each value those of all the samples downstream. `order` is `sort_downstream`'s."""
    for place in range(len(order) - 1, -1, -1):
        here = order[place]
        if onward[here] != here:
            values[here] += values[onward[here]]
