"""What a route costs on its site: over a whole grid for the search, and along a curve.

Lengths are in the terrain's units and angles in radians. Every cost is a length of straight road on
level ground, and every length follows from the road's own. So a site at another scale gets the same
route. `core.route` explains the method.
"""

import math
from typing import NamedTuple

from .compiling import (
    Doubles,
    DoubleStack,
    DoubleTable,
    DoubleTableView,
    Ints,
    SingleTable,
    helper,
    kernel,
)

#: The first columns of every row of points in the route finder.
X, Y, Z, HEADING = range(4)
#: A stretch that lies one width above or below the ground costs this many more of its length.
DEPTH_COST = 10.0
#: On a pad or a road, depth counts this many more times, since the route has to meet it.
PAVED_COST = 160.0
#: A stretch that bends at the least radius costs this many more of its length.
BEND_COST = 1.0
#: Turning by a radian costs this many widths. It makes legs long, and straights straight.
TURN_COST = 6.0

#: Each sample of a curve has this many residuals for its costs, and then so many for the rules.
COSTS, LIMITS = 6, 6
#: Smoothing aims at limits that lie a little inside the true ones. The depth has the most to spare,
#: since the terrain has detail that a site lacks.
GRADE_AIM, BEND_AIM, DEPTH_AIM = 0.985, 0.97, 0.9


class RouteRules(NamedTuple):
    """What a route must keep to."""

    grade: float
    #: The tightest bend that is tried.
    radius: float
    width: float
    #: The deepest cut and the highest fill, on the centre line.
    depth: float
    #: The least distance between the centre lines of two legs.
    gap: float
    #: How far the centre line keeps from what it goes round.
    standoff: float
    #: How far the search goes at a time.
    step: float
    #: The length of the straight lines from point to point.
    span: float


class RouteRaster(NamedTuple):
    """Values on square cells. Sample [row, col] lies at (west, south) + (col, row) * cell."""

    values: SingleTable
    west: float
    south: float
    cell: float


class RouteSite(NamedTuple):
    """The ground that a route may use, as rasters on the same cells."""

    #: Finite everywhere.
    heights: RouteRaster
    #: What a unit of length costs: 1, and more on a hillside or along a river or a road.
    price: RouteRaster
    #: 1 on the roads and pads that a route has to meet at their level, and 0 off them.
    paved: RouteRaster
    #: How much nearer the centre line may come to an obstacle. Below zero it may not go.
    room: RouteRaster


@helper
def value_at(raster: RouteRaster, x: float, y: float) -> float:
    """Interpolate bilinearly. A place off the raster reads its border."""
    values, per_cell = raster.values, 1 / raster.cell
    u = clip_finite((x - raster.west) * per_cell, 0.0, values.shape[1] - 1.000001)
    v = clip_finite((y - raster.south) * per_cell, 0.0, values.shape[0] - 1.000001)
    col, row = int(u), int(v)
    u, v = u - col, v - row
    south = values[row, col] * (1 - u) + values[row, col + 1] * u
    north = values[row + 1, col] * (1 - u) + values[row + 1, col + 1] * u
    return float(south + (north - south) * v)


@helper
def clip_finite(value: float, low: float, high: float) -> float:
    """Clip a value. NaN becomes `low`, so that an index made of the result is always in range."""
    value = value if value > low else low
    return value if value < high else high


@kernel
def interpolate(raster: RouteRaster, points: DoubleTableView, out: Doubles) -> None:
    """Fill `out` with a raster's values at (n, 2+) points."""
    for index in range(len(out)):
        out[index] = value_at(raster, points[index, 0], points[index, 1])


@kernel
def resample(heights: SingleTable, rows: Doubles, cols: Doubles, out: SingleTable) -> None:
    """Heights at some rows and columns that need not be whole, on the triangles that tiles have.

    The slope at the border goes on for one more cell. A NaN at any corner of a cell spoils all of
    it, so that a void is not lost between the new samples.
    """
    height, width = heights.shape
    for north in range(len(rows)):
        row = int(clip_finite(rows[north], 0.0, height - 2.0))
        v = clip_finite(rows[north] - row, -1.0, 2.0)
        for east in range(len(cols)):
            col = int(clip_finite(cols[east], 0.0, width - 2.0))
            u = clip_finite(cols[east] - col, -1.0, 2.0)
            a, b = heights[row, col], heights[row, col + 1]
            c, d = heights[row + 1, col], heights[row + 1, col + 1]
            out[north, east] = a + (b - a) * u + (c - a) * v + (a - b - c + d) * (u if u < v else v)


@kernel
def relax(costs: Doubles, prices: DoubleTable, skips: Ints) -> bool:
    """Sweep once each way over a graph's nodes, lowering their `costs`. Return whether any fell.

    Node n is joined to node n + skips[m] at prices[n, m], in both directions, unless that is
    infinite. Once no cost falls, each is that of the cheapest path (Bellman and Ford's method).
    """
    fell = False
    for turn in range(2 * len(costs)):
        node = turn if turn < len(costs) else 2 * len(costs) - 1 - turn
        for move in range(len(skips)):
            other, price = node + skips[move], prices[node, move]
            if price < math.inf:
                here, there = costs[node], costs[other]
                if here + price < there:
                    costs[other], fell = here + price, True
                elif there + price < here:
                    costs[node], fell = there + price, True
    return fell


@kernel
def measure_segments(
    site: RouteSite,
    rules: RouteRules,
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
    least_speed = clip_finite(rules.step, 0.0, rules.span) / 4
    for row in range(len(curves)):
        segment, last_bend, last_grade, last_share = row % len(fences), 0.0, 0.0, math.inf
        for at in range(count):
            x, y, z = curves[row, at, X], curves[row, at, Y], curves[row, at, Z]
            dx, dy = curves[row, count + at, X], curves[row, count + at, Y]
            speed = clip_finite(math.sqrt(dx * dx + dy * dy), 1e-6 * width, math.inf)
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
                out[row, start + COSTS + term] = weight * clip_finite(excess, 0.0, math.inf)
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
