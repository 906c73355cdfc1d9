"""What the route finder knows of the ground, what things cost, and the outlook to the goal.

Lengths are in the terrain's units and angles in radians. Every cost is a length of straight road on
level ground, and every length follows from the road's own. So a site at another scale gets the same
route. `core.route` explains the method.
"""

import math
from typing import NamedTuple

from .compiling import (
    Doubles,
    DoubleTable,
    DoubleTableView,
    Ints,
    SingleTable,
    helper,
    kernel,
)

#: A stretch that lies one width above or below the ground costs this many more of its length.
DEPTH_COST = 10.0
#: On a pad or a road, depth counts this many more times, since the route has to meet it.
PAVED_COST = 160.0
#: A stretch that bends at the least radius costs this many more of its length.
BEND_COST = 1.0
#: Turning by a radian costs this many widths. It makes legs long, and straights straight.
TURN_COST = 6.0


class Rules(NamedTuple):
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
    berth: float
    #: How far the search goes at a time.
    step: float
    #: The length of the straight lines from point to point.
    span: float


class Raster(NamedTuple):
    """Values on square cells. Sample [row, col] lies at (west, south) + (col, row) * cell."""

    values: SingleTable
    west: float
    south: float
    cell: float


class Site(NamedTuple):
    """The ground that a route may use, as rasters on the same cells."""

    #: Finite everywhere.
    heights: Raster
    #: What a unit of length costs: 1, and more on a hillside or along a river or a road.
    price: Raster
    #: 1 on the roads and pads that a route has to meet at their level, and 0 off them.
    paved: Raster
    #: How much nearer the centre line may come to an obstacle. Below zero it may not go.
    room: Raster


@helper
def value_at(raster: Raster, x: float, y: float) -> float:
    """Interpolate bilinearly. A place off the raster reads its border."""
    values, per_cell = raster.values, 1 / raster.cell
    u = clip((x - raster.west) * per_cell, 0.0, values.shape[1] - 1.000001)
    v = clip((y - raster.south) * per_cell, 0.0, values.shape[0] - 1.000001)
    col, row = int(u), int(v)
    u, v = u - col, v - row
    south = values[row, col] * (1 - u) + values[row, col + 1] * u
    north = values[row + 1, col] * (1 - u) + values[row + 1, col + 1] * u
    return float(south + (north - south) * v)


@helper
def clip(value: float, low: float, high: float) -> float:
    """NaN becomes `low`, so that an index made of the result is always in range."""
    value = value if value > low else low
    return value if value < high else high


@kernel
def interpolate(raster: Raster, points: DoubleTableView, out: Doubles) -> None:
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
        row = int(clip(rows[north], 0.0, height - 2.0))
        v = clip(rows[north] - row, -1.0, 2.0)
        for east in range(len(cols)):
            col = int(clip(cols[east], 0.0, width - 2.0))
            u = clip(cols[east] - col, -1.0, 2.0)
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
