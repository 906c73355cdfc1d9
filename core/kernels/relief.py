"""The loops of `core.landscape.relief`, which run once for each sample of new ground."""

import numpy as np

from .compiling import Doubles, F, Singles, SingleTable, SingleTableView, helper, kernel


@helper
def _weights(at: float) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """What the four nodes round a place count in a cubic B-spline."""
    t = F(at - np.floor(at))
    s = F(1) - t
    return (
        s * s * s / F(6),
        (F(4) + t * t * (F(3) * t - F(6))) / F(6),
        (F(4) + s * s * (F(3) * s - F(6))) / F(6),
        t * t * t / F(6),
    )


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
        a, b, c, d = _weights(cols[col])
        own = nodes[:, int(cols[col]) - int(cols[0]) :]
        for i in range(len(nodes)):
            between[i, col] = own[i, 0] * a + own[i, 1] * b + own[i, 2] * c + own[i, 3] * d
    for row in range(len(rows)):
        a, b, c, d = _weights(rows[row])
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
