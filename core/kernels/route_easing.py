"""A step of easing a route. Units and costs are those of `route_site`."""

import math

from .compiling import (
    Doubles,
    DoubleStack,
    DoubleTable,
    kernel,
)
from .route_search import (
    X,
    Y,
    Z,
)
from .route_site import (
    BEND_COST,
    DEPTH_COST,
    PAVED_COST,
    TURN_COST,
    Rules,
    Site,
    clip,
    value_at,
)

#: Each sample of a curve has so many residuals for its costs, and then so many for the rules.
COSTS, LIMITS = 6, 6
#: Easing aims at limits that lie a little inside the true ones. The depth has the most to spare,
#: since the terrain has detail that a site lacks.
GRADE_AIM, BEND_AIM, DEPTH_AIM = 0.985, 0.97, 0.9


@kernel
def measure_segments(
    site: Site,
    rules: Rules,
    curves: DoubleStack,
    fences: DoubleStack,
    raised: DoubleStack,
    weight: float,
    out: DoubleTable,
) -> None:
    """Fill each row of `out` with the numbers whose squares add up to a segment's cost in widths.

    `curves` is (m, 3 * k, 3): for each segment, the positions of k samples, then their first
    derivatives and then their second. It may hold several versions of a chain of n segments, one
    after another. `fences` is (n, k, 3): a sample has to stay where a * x + b * y + c is positive,
    unless those are NaN. `raised` is (n, k, LIMITS), and is added to the excess over each limit
    before that is multiplied by `weight`. A row of `out` gets k * (COSTS + LIMITS) numbers.
    """
    width, count = rules.width, fences.shape[1]
    least_speed = clip(rules.step, 0.0, rules.span) / 4
    for row in range(len(curves)):
        segment, last_bend, last_grade, last_share = row % len(fences), 0.0, 0.0, math.inf
        for at in range(count):
            x, y, z = curves[row, at, X], curves[row, at, Y], curves[row, at, Z]
            dx, dy = curves[row, count + at, X], curves[row, count + at, Y]
            speed = clip(math.sqrt(dx * dx + dy * dy), 1e-6 * width, math.inf)
            turn = dx * curves[row, 2 * count + at, Y] - dy * curves[row, 2 * count + at, X]
            bend = turn / (speed * speed * speed) * rules.radius
            grade = curves[row, count + at, Z] / speed
            depth = z - value_at(site.heights, x, y)
            # Each sample stands for this many widths of road.
            share = speed / (count * width)
            length = math.sqrt(share * value_at(site.price, x, y)) / speed
            earth = DEPTH_COST * (1 + PAVED_COST * value_at(site.paved, x, y))
            turning = TURN_COST * width / (rules.radius * math.sqrt(bend * bend + 0.04 * 0.04))
            # This is zero for the first sample, which has none before it.
            change = 1 / math.sqrt(share + last_share)
            fence = fences[segment, at, 0] * x + fences[segment, at, 1] * y + fences[segment, at, 2]
            costs = (
                dx * length,
                dy * length,
                depth / width * math.sqrt(share * earth),
                bend * math.sqrt(share * (BEND_COST + turning)),
                # Bends and grades should change gently.
                (bend - last_bend) * change * 2,
                (grade - last_grade) * change * 40,
            )
            excesses = (
                abs(grade) / rules.grade - GRADE_AIM,
                abs(bend) - BEND_AIM,
                abs(depth) / rules.depth - DEPTH_AIM,
                -value_at(site.room, x, y) / (2 * width),
                -fence / (2 * width),
                # A segment that shrinks to nothing could hide a corner.
                (1 - speed / least_speed) / 4,
            )
            start = at * (COSTS + LIMITS)
            for term in range(COSTS):
                out[row, start + term] = costs[term]
            for term in range(LIMITS):
                excess = excesses[term] + raised[segment, at, term]
                out[row, start + COSTS + term] = weight * clip(excess, 0.0, math.inf)
            last_bend, last_grade, last_share = bend, grade, share


@kernel
def solve_chain(
    squares: DoubleStack, diagonal: Doubles, band: DoubleTable, values: Doubles
) -> None:
    """Solve a symmetric, positive definite system in which each knot meets only its neighbours.

    For n knots of k unknowns each, the matrix is the sum of a `diagonal` and of (n - 1, 2k, 2k)
    `squares`, each of which spans two knots in a row. `values` holds the right-hand side, and is
    replaced by the solution. `band` is (n * k, 2k) zeros, for scratch.
    """
    size, side = band.shape
    # band[row, by] is the matrix's entry so many columns to the right of the diagonal.
    for link in range(len(squares)):
        for row in range(side):
            for col in range(row, side):
                band[link * (side // 2) + row, col - row] += squares[link, row, col]
    for row in range(size):
        band[row, 0] += diagonal[row]
        for by in range(1, side if side < size - row else size - row):
            factor = band[row, by] / band[row, 0]
            values[row + by] -= factor * values[row]
            for col in range(by, side):
                band[row + by, col - by] -= factor * band[row, col]
    for row in range(size - 1, -1, -1):
        for by in range(1, side if side < size - row else size - row):
            values[row] -= band[row, by] * values[row + by]
        values[row] /= band[row, 0]
