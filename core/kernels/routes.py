"""The route finder's loops: the outlook, a round of the search, and a step of the easing.

Lengths are in the terrain's units and angles in radians. Every cost is a length of straight road on
level ground, and every length follows from the road's own. So a site at another scale gets the same
route. `core.route` explains the method.
"""

import math
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .compiling import (
    Bools,
    Doubles,
    DoubleTable,
    DoubleTableView,
    Ints,
    SingleTable,
    helper,
    kernel,
)

DoubleTables = Annotated[NDArray[np.float64], 3]
#: Helpers that take these serve numpy's arrays as well as the kernels' numbers.
Numbers = TypeVar("Numbers", float, NDArray[np.float64])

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


#: The columns of a *tip*, which is where a road has got to. COST and RUN are its cost and length
#: so far. PARENT is the row of the tip before it, and MARK that of the last one that was marked,
#: or -1. Marked tips lie about a radius apart along a road.
X, Y, Z, HEADING, COST, RUN, PARENT, MARK = range(8)
#: An *offer* is a tip that may go on, and has more columns. WORTH is its cost once it is back on
#: the ground, and OUTLOOK what the rest of the way may cost. KIND is from `kind_of`, and BLOCK is
#: the number of its neighbourhood, which is three radii square.
WORTH, OUTLOOK, KIND, BLOCK = range(8, 12)
#: Kinds and neighbourhoods are numbered modulo these. The first is a prime.
KINDS, BLOCKS = 262_139, 1 << 16
#: The number of classes that `sort_roughly` has.
BINS = 2048
#: A road keeps clear of this many of its own marks.
RECALLED = 32
#: A road is marked down by this many widths for each better one in its neighbourhood.
CROWDING = 4.0


class Beam(NamedTuple):
    """How roads are driven to one goal, and what is kept on the way."""

    site: Site
    #: A rough cost of the way from anywhere to the goal.
    outlook: Raster
    rules: Rules
    #: (2, 2): the ends of the whole route, on the plan.
    ends: DoubleTable
    #: The arcs that a road may take: how far each leads ahead and to the left, and its turn.
    arcs: DoubleTable
    #: Each temper picks some of the offers: how many, what their cost so far counts for, and how
    #: much it shuns worn ground.
    tempers: DoubleTable
    #: A hash table. A row holds the last kind of road that has gone on, its worth, and scratch.
    tried: DoubleTable
    #: (BLOCKS,): how many radii of road have been laid in each neighbourhood.
    wear: Doubles
    #: One round's offers.
    offers: DoubleTable
    #: The rest is scratch: three values for each offer, then (BLOCKS,) and (BINS,).
    scores: Doubles
    order: Ints
    chosen: Bools
    ranks: Ints
    bins: Ints


def new_beam(
    site: Site,
    outlook: Raster,
    rules: Rules,
    ends: DoubleTable,
    arcs: DoubleTable,
    tempers: DoubleTable,
) -> Beam:
    """A beam that has tried nothing yet."""
    most = int(tempers[:, 0].sum()) * len(arcs)
    tried, wear, offers = np.zeros((KINDS, 3)), np.zeros(BLOCKS), np.zeros((most, BLOCK + 1))
    order, ranks, bins = (np.zeros(size, np.int64) for size in (most, BLOCKS, BINS))
    scratch = np.zeros(most), order, np.zeros(most, np.bool_), ranks, bins
    return Beam(site, outlook, rules, ends, arcs, tempers, tried, wear, offers, *scratch)


@helper
def cost_to_ground(depth: Numbers, grade: float, width: float) -> Numbers:
    """What it will cost a road at `depth`, which is not negative, to get back to the ground."""
    return depth / grade * (1 + DEPTH_COST / 12 / (width * width) * depth * depth)


@helper
def kind_of(x: Numbers, y: Numbers, heading: Numbers, depth: Numbers, rules: Rules) -> Numbers:
    """One whole number for roads that have much the same place, heading and depth.

    The place is measured from any point of the site. `depth` is the height above the ground.
    """
    per_cell, turns = 1 / (0.7 * rules.step), heading * (1 / math.tau)
    headings = np.ceil(1.25 * math.tau * rules.radius / rules.step)
    place = np.rint(x * per_cell) * 100_003 + np.rint(y * per_cell)
    bearing = np.floor((turns - np.floor(turns)) * headings)
    # Roads that lie close together get close numbers, and so share the processor's cache lines.
    kind: Numbers = (np.rint(depth * (3 / rules.depth)) * 1e10 + place) * headings + bearing
    return kind


@kernel
def extend_roads(beam: Beam, tips: DoubleTable, first: int, marking: bool) -> int:
    """Take each tip from row `first` on along each arc. Return how many offers that has made.

    `marking` says whether these tips are marked. A road is offered only if it is the best of its
    kind, both in this round and among those that went on before.
    """
    site, outlook, rules, ends, arcs = beam.site, beam.outlook, beam.rules, beam.ends, beam.arcs
    width, step, west, south = rules.width, rules.step, site.room.west, site.room.south
    offers, tried = beam.offers, beam.tried
    count, rise, per_block = 0, rules.grade * step, 1 / (3 * rules.radius)
    for tip in range(first, len(tips)):
        x0, y0, z0, heading = tips[tip, X], tips[tip, Y], tips[tip, Z], tips[tip, HEADING]
        cos, sin, turning = math.cos(heading), math.sin(heading), TURN_COST * width
        for end in range(len(ends)):
            # A hook just before an end saves next to nothing, and looks a mistake.
            dx, dy = x0 - ends[end, X], y0 - ends[end, Y]
            if dx * dx + dy * dy < 25 * rules.radius * rules.radius:
                turning = 4 * TURN_COST * width
        for arc in range(len(arcs)):
            ahead, left, turn = arcs[arc, 0], arcs[arc, 1], arcs[arc, 2]
            x, y = x0 + cos * ahead - sin * left, y0 + sin * ahead + cos * left
            ground = value_at(site.heights, x, y)
            z = clip(ground, z0 - rise, z0 + rise)
            depth, bend = abs(z - ground), turn * rules.radius / step
            # Heights only ever lag behind the ground here. Easing shares the depth out, before
            # and after, so twice the limit will do.
            if depth >= 2 * rules.depth or value_at(site.room, x, y) <= -width / 8:
                continue
            earth = DEPTH_COST / (width * width) * depth * depth
            price = value_at(site.price, x, y) + BEND_COST * bend * bend
            price += earth * (0.5 + PAVED_COST * value_at(site.paved, x, y))
            cost = tips[tip, COST] + step * price + turning * abs(turn)
            worth = cost + cost_to_ground(depth, rules.grade, width)
            kind = kind_of(x - west, y - south, heading + turn, z - ground, rules)
            slot = int(kind) % KINDS
            if tried[slot, 0] == kind and tried[slot, 1] <= worth:
                continue
            # The scratch column leads to this round's offer of the same kind, if there is one.
            row = int(tried[slot, 2])
            if row >= count or offers[row, KIND] != kind:
                row, count = count, count + 1
            elif offers[row, WORTH] <= worth:
                continue
            tried[slot, 2] = row
            offer = offers[row]
            offer[X], offer[Y], offer[Z], offer[HEADING] = x, y, z, heading + turn
            offer[COST], offer[RUN] = cost, tips[tip, RUN] + step
            offer[PARENT], offer[MARK] = tip, tip if marking else tips[tip, MARK]
            # The outlook is that of a road on the ground, so one that is not lags behind it.
            offer[OUTLOOK] = value_at(outlook, x, y) + 2 * depth / rules.grade
            block = int((x - west) * per_block) * 251 + int((y - south) * per_block)
            offer[WORTH], offer[KIND], offer[BLOCK] = worth, kind, block % BLOCKS
    return count


@helper
def sort_roughly(scores: Doubles, count: int, unit: float, order: Ints, bins: Ints) -> None:
    """Fill `order` with the indices of the first `count` scores, from the least score up.

    It is a counting sort, in linear time. A score's class is the root of its excess over the least,
    in `unit`s, so the best scores are told apart most finely. The scores become their classes.
    """
    least = 1e300  # finite, so that it can be taken from scores that are all infinite
    for index in range(count):
        least = scores[index] if scores[index] < least else least
    for number in range(BINS):
        bins[number] = 0
    for index in range(count):
        scores[index] = clip(math.sqrt((scores[index] - least) / unit), 0.0, BINS - 1.0)
        bins[int(scores[index])] += 1
    start = 0
    for number in range(BINS):
        bins[number], start = start, start + bins[number]
    for index in range(count):
        number = int(scores[index])
        order[bins[number]] = index
        bins[number] += 1


@helper
def is_clear(tips: DoubleTable, mark: int, x: float, y: float, clearance: float) -> bool:
    """Whether a road at (x, y), whose last mark is the tip `mark`, keeps away from itself."""
    for age in range(RECALLED):
        if mark < 0:
            break
        dx, dy = x - tips[mark, X], y - tips[mark, Y]
        # The last few marks are near because they were only just passed.
        if age >= 3 and dx * dx + dy * dy <= clearance * clearance:
            return False
        mark = int(tips[mark, MARK])
    return True


@kernel
def choose_roads(beam: Beam, count: int, bound: float, tips: DoubleTable, stop: int) -> int:
    """Add the best of `count` offers to `tips`, from row `stop` on. Return the row after them.

    Each temper takes its pick in turn. No neighbourhood gets them all, and one that many have
    tried gets ever fewer, so that a dead end fills up. A road that is picked still ends here if
    it comes near itself, or if its cost and its outlook add up to `bound`.
    """
    rules, tempers = beam.rules, beam.tempers
    offers, scores, order, chosen = beam.offers, beam.scores, beam.order, beam.chosen
    for row in range(count):
        chosen[row] = False
    for temper in range(len(tempers)):
        thrift, shunning = tempers[temper, 1], tempers[temper, 2]
        for row in range(count):
            scores[row] = offers[row, OUTLOOK] + thrift * offers[row, WORTH]
            beam.ranks[int(offers[row, BLOCK])] = 0
        sort_roughly(scores, count, rules.width / 256, order, beam.bins)
        for rank in range(count):
            row = order[rank]
            block, ahead = int(offers[row, BLOCK]), offers[row, OUTLOOK]
            crowding = CROWDING * beam.ranks[block]
            beam.ranks[block] += 1
            if ahead > 10 * rules.radius:  # near the goal, all roads have to use the same ground
                crowding += shunning * beam.wear[block]
            score = ahead + thrift * offers[row, WORTH] + rules.width * crowding
            scores[row] = math.inf if chosen[row] else score
        sort_roughly(scores, count, rules.width / 256, order, beam.bins)
        for rank in range(int(clip(tempers[temper, 0], 0.0, float(count)))):
            chosen[order[rank]] = True

    clearance = clip(1.15 * rules.radius, 1.5 * rules.gap, math.inf)
    for row in range(count):
        if not chosen[row]:
            continue
        slot = int(offers[row, KIND]) % KINDS
        beam.tried[slot, 0], beam.tried[slot, 1] = offers[row, KIND], offers[row, WORTH]
        beam.wear[int(offers[row, BLOCK])] += rules.step / rules.radius
        if offers[row, COST] + offers[row, OUTLOOK] < bound and is_clear(
            tips, int(offers[row, MARK]), offers[row, X], offers[row, Y], clearance
        ):
            for column in range(MARK + 1):
                tips[stop, column] = offers[row, column]
            stop += 1
    return stop


@kernel
def flag_ancestors(tips: DoubleTable, flags: Bools) -> None:
    """Flag every tip that leads to a flagged one. A tip's parent is always in an earlier row."""
    for row in range(len(flags) - 1, -1, -1):
        if flags[row] and tips[row, PARENT] >= 0:
            flags[int(tips[row, PARENT])] = True


#: Each sample of a curve has so many residuals for its costs, and then so many for the rules.
COSTS, LIMITS = 6, 6
#: Easing aims at limits that lie a little inside the true ones. The depth has the most to spare,
#: since the terrain has detail that a site lacks.
GRADE_AIM, BEND_AIM, DEPTH_AIM = 0.985, 0.97, 0.9


@kernel
def measure_segments(
    site: Site,
    rules: Rules,
    curves: DoubleTables,
    fences: DoubleTables,
    raised: DoubleTables,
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
    squares: DoubleTables, diagonal: Doubles, band: DoubleTable, values: Doubles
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
