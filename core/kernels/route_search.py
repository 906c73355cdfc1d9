"""One round of the route finder's beam search. Units and costs are those of `route_costs`."""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .compiling import Bools, Doubles, DoubleTable, Ints, helper, kernel
from .route_costs import (
    BEND_COST,
    DEPTH_COST,
    HEADING,
    PAVED_COST,
    TURN_COST,
    RouteRaster,
    RouteRules,
    RouteSite,
    X,
    Y,
    Z,
    clip_finite,
    value_at,
)

#: Helpers that take these serve numpy's arrays as well as the kernels' numbers.
Numbers = TypeVar("Numbers", float, NDArray[np.float64])

#: A *tip* is where a road has got to. After X, Y, Z and HEADING, it has its COST and its length or
#: RUN so far. PARENT is the row of the tip before it, and MILEPOST that of its last milepost, or
#: -1. Mileposts are tips about a radius apart, by which a road tells that it comes back to itself.
COST, RUN, PARENT, MILEPOST = range(4, 8)
#: An *offer* is a tip that may go on, and has more columns. WORTH is its cost once it is back on
#: the ground, and OUTLOOK what the rest of the way may cost. KIND is from `classify_road`, and
#: BLOCK is the number of its neighbourhood, which is three radii square.
WORTH, OUTLOOK, KIND, BLOCK = range(8, 12)
#: Kinds and neighbourhoods are numbered modulo these. The first is a prime.
KINDS, BLOCKS = 262_139, 1 << 16
#: The number of classes that `sort_roughly` has.
BINS = 2048
#: A road keeps clear of this many of its own mileposts.
RECALLED = 32
#: A road is penalised by this many widths for each better one in its neighbourhood.
CROWDING = 4.0


class Beam(NamedTuple):
    """How roads are driven to one goal, and what is kept on the way."""

    site: RouteSite
    #: A rough cost of the way from anywhere to the goal.
    outlook: RouteRaster
    rules: RouteRules
    #: (2, 2): the ends of the whole route, on the plan.
    ends: DoubleTable
    #: The arcs that a road may take: how far each leads ahead and to the left, and its turn.
    arcs: DoubleTable
    #: (n, 3): each row is a *temper*, which picks some of the offers. It says how many, how much
    #: their cost so far counts, and how much it shuns ground that other roads have worn.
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


def make_beam(
    site: RouteSite,
    outlook: RouteRaster,
    rules: RouteRules,
    ends: DoubleTable,
    arcs: DoubleTable,
    tempers: DoubleTable,
) -> Beam:
    """Return a beam that has tried nothing yet."""
    most = int(tempers[:, 0].sum()) * len(arcs)
    tried, wear, offers = np.zeros((KINDS, 3)), np.zeros(BLOCKS), np.zeros((most, BLOCK + 1))
    order, ranks, bins = (np.zeros(size, np.int64) for size in (most, BLOCKS, BINS))
    scratch = np.zeros(most), order, np.zeros(most, np.bool_), ranks, bins
    return Beam(site, outlook, rules, ends, arcs, tempers, tried, wear, offers, *scratch)


@helper
def price_return_to_ground(depth: Numbers, grade: float, width: float) -> Numbers:
    """Return what it will cost a road at a `depth` of zero or more to get back to the ground."""
    return depth / grade * (1 + DEPTH_COST / 12 / (width * width) * depth * depth)


@helper
def classify_road(
    x: Numbers, y: Numbers, heading: Numbers, depth: Numbers, rules: RouteRules
) -> Numbers:
    """Return one whole number for all roads that have much the same place, heading and depth.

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
def extend_roads(beam: Beam, tips: DoubleTable, first: int, is_milepost: bool) -> int:
    """Take each tip from row `first` on along each arc. Return how many offers that has made.

    `is_milepost` says whether these tips are mileposts. A road is offered only if it is the best
    of its kind, both in this round and among those that went on before.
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
            z = clip_finite(ground, z0 - rise, z0 + rise)
            depth, bend = abs(z - ground), turn * rules.radius / step
            # Heights only ever lag behind the ground here. Smoothing shares the depth out, before
            # and after, so twice the limit will do.
            if depth >= 2 * rules.depth or value_at(site.room, x, y) <= -width / 8:
                continue
            earth = DEPTH_COST / (width * width) * depth * depth
            price = value_at(site.price, x, y) + BEND_COST * bend * bend
            price += earth * (0.5 + PAVED_COST * value_at(site.paved, x, y))
            cost = tips[tip, COST] + step * price + turning * abs(turn)
            worth = cost + price_return_to_ground(depth, rules.grade, width)
            kind = classify_road(x - west, y - south, heading + turn, z - ground, rules)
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
            offer[PARENT], offer[MILEPOST] = tip, tip if is_milepost else tips[tip, MILEPOST]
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
        scores[index] = clip_finite(math.sqrt((scores[index] - least) / unit), 0.0, BINS - 1.0)
        bins[int(scores[index])] += 1
    start = 0
    for number in range(BINS):
        bins[number], start = start, start + bins[number]
    for index in range(count):
        number = int(scores[index])
        order[bins[number]] = index
        bins[number] += 1


@helper
def is_clear(tips: DoubleTable, post: int, x: float, y: float, clearance: float) -> bool:
    """Whether a road at (x, y), whose last milepost is the tip `post`, keeps away from itself."""
    for age in range(RECALLED):
        if post < 0:
            break
        dx, dy = x - tips[post, X], y - tips[post, Y]
        # The last few mileposts are near because they were only just passed.
        if age >= 3 and dx * dx + dy * dy <= clearance * clearance:
            return False
        post = int(tips[post, MILEPOST])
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
        for rank in range(int(clip_finite(tempers[temper, 0], 0.0, float(count)))):
            chosen[order[rank]] = True

    clearance = clip_finite(1.15 * rules.radius, 1.5 * rules.gap, math.inf)
    for row in range(count):
        if not chosen[row]:
            continue
        slot = int(offers[row, KIND]) % KINDS
        beam.tried[slot, 0], beam.tried[slot, 1] = offers[row, KIND], offers[row, WORTH]
        beam.wear[int(offers[row, BLOCK])] += rules.step / rules.radius
        if offers[row, COST] + offers[row, OUTLOOK] < bound and is_clear(
            tips, int(offers[row, MILEPOST]), offers[row, X], offers[row, Y], clearance
        ):
            for column in range(MILEPOST + 1):
                tips[stop, column] = offers[row, column]
            stop += 1
    return stop


@kernel
def flag_ancestors(tips: DoubleTable, flags: Bools) -> None:
    """Flag every tip that leads to a flagged one. A tip's parent is always in an earlier row."""
    for row in range(len(flags) - 1, -1, -1):
        if flags[row] and tips[row, PARENT] >= 0:
            flags[int(tips[row, PARENT])] = True
