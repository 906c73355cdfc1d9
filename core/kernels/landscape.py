"""The loops of `core.landscape`: where water goes, and the detail of each sample of new ground.

For drainage, samples are numbered row by row. `onward` holds the number of the sample that each one
drains to. An outlet or a pit has its own number.
"""

import math

import numpy as np

from .compiling import Doubles, F, Ints, Singles, SingleTable, SingleTableView, helper, kernel

#: The eight neighbours, as rows and columns, and their distances.
STEPS = tuple(
    (north, east, F(math.sqrt(north * north + east * east)))
    for north, east in [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]
)


@helper
def _weigh_nodes(at: float) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """Return the weights of the four nodes round a place, in a cubic B-spline."""
    t = F(at - np.floor(at))
    s = F(1) - t
    return (
        s * s * s / F(6),
        (F(4) + t * t * (F(3) * t - F(6))) / F(6),
        (F(4) + s * s * (F(3) * s - F(6))) / F(6),
        t * t * t / F(6),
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


@kernel
def add_spline(
    nodes: SingleTableView,
    cols: Doubles,
    rows: Doubles,
    height: np.float32,
    between: SingleTable,
    sums: SingleTable,
) -> None:
    """Add `height` times a B-spline through `nodes`, at some rising columns and rows between them.

    Places count in nodes. `nodes` holds just those that are read: from two before the first place
    to two after the last. `between` is scratch, of the shape (rows of `nodes`, `cols`).
    """
    for col in range(len(cols)):
        a, b, c, d = _weigh_nodes(cols[col])
        own = nodes[:, int(cols[col]) - int(cols[0]) :]
        for i in range(len(nodes)):
            between[i, col] = own[i, 0] * a + own[i, 1] * b + own[i, 2] * c + own[i, 3] * d
    for row in range(len(rows)):
        a, b, c, d = _weigh_nodes(rows[row])
        near = between[int(rows[row]) - int(rows[0]) :]
        for i in range(len(cols)):
            value = near[0, i] * a + near[1, i] * b + near[2, i] * c + near[3, i] * d
            sums[row, i] += value * height


@kernel
def finish_ground(
    rivers: Singles,
    depth: np.float32,
    bumps: SingleTable,
    steepness: Singles,
    bumpiness: np.float32,
    heights: Singles,
) -> None:
    """Fill the valleys to `depth` above their rivers, and add the two rows of `bumps`."""
    for i in range(len(heights)):
        # What lies under the floor is pressed nearly flat, with a rounded foot to the slope.
        above = heights[i] - rivers[i] - depth
        apart = np.sqrt(above * above + depth * depth * F(0.1))
        filled = heights[i] + (apart - above) * F(0.45)
        # A floor has a fifth of the bumps that a slope has.
        slope = steepness[i] * (F(0.6) + F(0.4) * above / apart)
        heights[i] = filled + (bumps[0, i] + bumps[1, i]) * slope * bumpiness
