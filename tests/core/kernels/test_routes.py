"""The route finder's kernels against naive versions, on inputs small enough to run uncompiled."""

import cmath
import heapq
import math
from collections import Counter

import numpy as np
import pytest

from earthworks.core.kernels import route_costs, route_search
from earthworks.core.kernels.route_costs import RouteRaster, RouteRules, RouteSite
from earthworks.core.kernels.route_search import BLOCK, COST, KIND, MILEPOST, OUTLOOK, PARENT, WORTH

RULES = RouteRules(
    grade=0.1, radius=16.0, width=8.0, depth=5.0, gap=12.0, standoff=12.0, step=8.0, span=300.0
)
ENDS = np.array([(20.0, 50.0), (400.0, 400.0)])
ARCS = np.array([(8.0, 0.0, 0.0), (7.9, 0.6, 0.15), (7.7, -2.0, -0.5)])
TEMPERS = np.array([(30, 0.5, 0.5), (20, 0.25, 1.0)])


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def raster(rng, low, high):
    return RouteRaster(rng.uniform(low, high, (9, 12)).astype(np.float32), -10.0, 20.0, 16.0)


def site_from(rng):
    return RouteSite(raster(rng, 0, 15), raster(rng, 1, 3), raster(rng, 0, 1), raster(rng, -9, 20))


def read(raster, x, y):
    """Interpolate along each row, and then across the rows."""
    rows, cols = (np.arange(count) * raster.cell for count in raster.values.shape)
    along = [np.interp(x - raster.west, cols, row) for row in raster.values]
    return np.interp(y - raster.south, rows, along)


def test_interpolation_is_bilinear_and_reads_the_border_from_outside(rng):
    values, points, out = raster(rng, -5, 5), rng.uniform(-40, 200, (100, 3)), np.empty(50)
    route_costs.interpolate(values, points[::2], out)
    np.testing.assert_allclose(out, [read(values, x, y) for x, y, _ in points[::2]], atol=1e-4)


def test_a_point_that_is_not_finite_reads_inside_the_raster(rng):
    out = np.empty(2)
    route_costs.interpolate(raster(rng, 1, 2), np.array([(np.nan, np.inf), (-np.inf, np.nan)]), out)
    assert ((out >= 1) & (out <= 2)).all()


def test_resampling_follows_the_triangles_and_keeps_voids(rng):
    heights = rng.uniform(0, 9, (5, 7)).astype(np.float32)
    heights[2, 3] = np.nan
    rows, cols = np.linspace(-1.7, 5.6, 13), np.linspace(-1.4, 7.9, 17)
    out = np.empty((13, 17), np.float32)
    route_costs.resample(heights, rows, cols, out)
    for (north, east), found in np.ndenumerate(out):
        v, u = np.clip(rows[north], -1, 5), np.clip(cols[east], -1, 7)
        row, col = np.clip(int(v), 0, 3), np.clip(int(u), 0, 5)
        third = (row + 1, col) if v - row > u - col else (row, col + 1)
        corners = np.array([(row, col), (row + 1, col + 1), third])
        weights = np.linalg.solve(np.vstack([corners.T, np.ones(3)]), [v, u, 1])
        void = 0 * heights[row : row + 2, col : col + 2].sum()
        np.testing.assert_allclose(found, weights @ heights[*corners.T] + void, atol=1e-4)


def test_relaxing_ends_at_the_costs_that_dijkstra_finds(rng):
    count, skips = 60, np.array([1, 7, 9], np.int64)
    prices = rng.uniform(1, 20, (count, 3)) ** 2
    prices[(np.arange(count)[:, None] + skips >= count) | (rng.random((count, 3)) < 0.3)] = np.inf
    edges = [(a, a + skips[move], price) for (a, move), price in np.ndenumerate(prices)]
    edges = [
        edge for a, b, price in edges if price < np.inf for edge in ((a, b, price), (b, a, price))
    ]
    wanted, waiting = np.full(count, np.inf), [(0.0, 31)]
    while waiting:
        cost, node = heapq.heappop(waiting)
        if cost < wanted[node]:
            wanted[node] = cost
            for _, other, price in (edge for edge in edges if edge[0] == node):
                heapq.heappush(waiting, (cost + price, other))
    costs = np.where(np.arange(count) == 31, 0, np.inf)
    assert not all(route_costs.relax(costs, prices, skips) for _ in range(10))
    assert costs.tolist() == wanted.tolist()


def naive_offers(beam, tips, first, marking):
    """The best offer of each class of place, heading and depth, and how many there were in all."""
    site, best, count = beam.site, {}, 0
    for number, (x, y, z, heading, cost, run, _, mark) in list(enumerate(tips))[first:]:
        hook = 4 if min(math.dist((x, y), end) for end in ENDS) < 80 else 1
        for ahead, left, turn in ARCS:
            new = complex(x, y) + complex(ahead, left) * cmath.exp(1j * heading)
            ground, price, paved, room = (read(layer, new.real, new.imag) for layer in site)
            height = np.clip(ground, z - 0.8, z + 0.8)
            if (depth := abs(height - ground)) >= 10 or room <= -1:
                continue
            earth = route_costs.DEPTH_COST * (depth / 8) ** 2
            price += route_costs.BEND_COST * (2 * turn) ** 2 + earth * (
                0.5 + route_costs.PAVED_COST * paved
            )
            paid = cost + 8 * price + hook * route_costs.TURN_COST * 8 * abs(turn)
            worth = paid + depth / 0.1 * (1 + earth / 12)
            outlook = read(beam.outlook, new.real, new.imag) + 2 * depth / 0.1
            tip = new.real, new.imag, height, heading + turn, paid, run + 8, number
            offer = *tip, number if marking else mark, worth, outlook
            place = round((new.real + 10) / 5.6), round((new.imag - 20) / 5.6)
            kind = (
                place,
                (heading + turn) % math.tau * 16 // math.tau,
                round((height - ground) * 0.6),
            )
            best[kind] = min(best.get(kind, offer), offer, key=lambda each: each[WORTH])
            count += 1
    return np.array(sorted(best.values())), count


@pytest.mark.parametrize("marking", [False, True])
def test_the_best_road_of_each_kind_is_offered_unless_a_better_one_went_on(rng, marking):
    beam = route_search.make_beam(site_from(rng), raster(rng, 0, 500), RULES, ENDS, ARCS, TEMPERS)
    tips = rng.uniform((10, 40, -6, -7, 0, 0, 0, 0), (150, 130, 20, 7, 99, 99, 4, 4), (30, 8))
    tips = np.vstack([tips, tips[5:] + rng.normal(0, 0.02, (25, 8))])
    wanted, possible = naive_offers(beam, tips, 5, marking)
    offers = beam.offers[: route_search.extend_roads(beam, tips, 5, marking)].copy()
    assert 30 < len(offers) < 0.7 * possible
    np.testing.assert_allclose(offers[offers[:, 0].argsort(), :KIND], wanted, rtol=1e-5, atol=1e-5)
    blocks = [tuple(each) for each in (offers[:, :2] - (-10, 20)) // 48]
    assert (
        len(set(blocks))
        == len(set(offers[:, BLOCK]))
        == len(set(zip(blocks, offers[:, BLOCK], strict=True)))
    )

    # Choose some, and then only the others are offered again.
    route_search.choose_roads(
        beam._replace(tempers=TEMPERS // 2), len(offers), 0.0, np.empty((0, 8)), 0
    )
    again = beam.offers[: route_search.extend_roads(beam, tips, 5, marking)]
    assert set(again[:, KIND]) == set(offers[:, KIND]) - set(beam.tried[:, 0])
    assert len(again) == len(offers) - 25


def naive_choice(offers, wear):
    def roughly_sorted(scores):
        least = min(scores.values())
        return sorted(sorted(scores), key=lambda row: int(math.sqrt((scores[row] - least) * 32)))

    chosen = []
    for count, thrift, shunning in TEMPERS:
        scores, better = dict(enumerate(offers[:, OUTLOOK] + thrift * offers[:, WORTH])), Counter()
        for row in roughly_sorted(scores):
            block = int(offers[row, BLOCK])
            worn = shunning * wear[block] * (offers[row, OUTLOOK] > 160)
            scores[row] += 8 * (route_search.CROWDING * better[block] + worn)
            better[block] += 1
        if left := {row: score for row, score in scores.items() if row not in chosen}:
            chosen += roughly_sorted(left)[: int(count)]
    return offers[sorted(chosen)]


@pytest.mark.parametrize("count", [0, 20, 150])
def test_the_best_offers_go_on_unless_they_cost_too_much_or_meet_themselves(rng, count):
    beam = route_search.make_beam(site_from(rng), raster(rng, 0, 1), RULES, ENDS, ARCS, TEMPERS)
    # One road of 40 marks, from which the offers branch off.
    tips = np.zeros((90, 8))
    tips[:40, :2], tips[:40, MILEPOST] = rng.uniform(0, 250, (40, 2)), np.arange(40) - 1
    offers = beam.offers[:count]
    offers[:] = rng.uniform(0, 250, offers.shape)
    offers[:, MILEPOST], offers[:, BLOCK] = rng.integers(-1, 40, count), rng.integers(0, 9, count)
    offers[:, KIND], beam.wear[:9] = 1 + np.arange(count), rng.integers(0, 30, 9)
    wear, chosen = beam.wear.copy(), naive_choice(offers, beam.wear) if count else offers

    def goes_on(offer):
        recalled = tips[: int(offer[MILEPOST]) + 1][::-1][3:32]
        clear = all(math.dist(offer[:2], mark[:2]) > 1.15 * 16 for mark in recalled)
        return clear and offer[COST] + offer[OUTLOOK] < 350

    wanted = [offer[:8].tolist() for offer in chosen if goes_on(offer)]
    assert tips[40 : route_search.choose_roads(beam, count, 350.0, tips, 40)].tolist() == wanted
    assert beam.tried[beam.tried[:, 0] > 0, :2].tolist() == chosen[:, [KIND, WORTH]].tolist()
    np.add.at(wear, chosen[:, BLOCK].astype(int), 0.5)
    assert np.array_equal(beam.wear, wear)


def test_all_the_ancestors_of_flagged_tips_are_flagged(rng):
    tips, flags, wanted = np.zeros((80, 8)), np.zeros(70, bool), set()
    tips[:, PARENT] = (np.arange(80) - rng.integers(1, 9, 80)).clip(-1)
    for row in rng.choice(69, 3):
        flags[row] = True
        while row >= 0:
            wanted.add(row)
            row = int(tips[row, PARENT])
    route_search.flag_ancestors(tips, flags)
    assert set(np.flatnonzero(flags)) == wanted


def test_segments_are_measured_as_the_formulas_say(rng):
    site, count = site_from(rng), 7
    places = rng.uniform((0, 30, 0), (150, 130, 15), (6, count, 3))
    velocities, accelerations = rng.normal(0, (4, 4, 0.4), (2, 6, count, 3))
    fences, raised = rng.normal(0, 1, (3, count, 3)), rng.uniform(0, 0.3, (3, count, 6))
    fences[:, ::2] = np.nan
    out = np.empty((6, count * 12))
    curves = np.hstack([places, velocities, accelerations])
    route_costs.measure_segments(site, RULES, curves, fences, raised, 12.0, out)

    ground, price, paved, room = (
        np.array([[read(layer, x, y) for x, y, _ in row] for row in places]) for layer in site
    )
    speed = np.linalg.norm(velocities[..., :2], axis=2)
    bend = np.cross(velocities, accelerations)[..., 2] / speed**3 * 16
    grade, depth, share = velocities[..., 2] / speed, places[..., 2] - ground, speed / count / 8
    between = np.sqrt(share[:, 1:] + share[:, :-1])
    costs = [
        *(velocities[..., axis] / speed * np.sqrt(share * price) for axis in (0, 1)),
        depth / 8 * np.sqrt(share * route_costs.DEPTH_COST * (1 + route_costs.PAVED_COST * paved)),
        bend
        * np.sqrt(
            share * (route_costs.BEND_COST + route_costs.TURN_COST / 2 / np.hypot(bend, 0.04))
        ),
        np.insert(2 * np.diff(bend) / between, 0, 0, axis=1),
        np.insert(40 * np.diff(grade) / between, 0, 0, axis=1),
    ]
    fences, raised = np.vstack([fences, fences]), np.vstack([raised, raised])
    inside = (fences[..., :2] * places[..., :2]).sum(axis=2) + fences[..., 2]
    excesses = [
        np.abs(grade) / 0.1 - route_costs.GRADE_AIM,
        np.abs(bend) - route_costs.BEND_AIM,
        np.abs(depth) / 5 - route_costs.DEPTH_AIM,
        -room / 16,
        np.nan_to_num(-inside / 16, nan=-9),
        0.25 - speed / 8,
    ]
    wanted = np.dstack([*costs, 12 * (np.dstack(excesses) + raised).clip(0)])
    np.testing.assert_allclose(out.reshape(wanted.shape), wanted, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("knots", [2, 6])
def test_a_chain_is_solved_as_its_whole_matrix_is(rng, knots):
    roots = rng.normal(size=(knots - 1, 6, 9))
    squares, diagonal = roots @ roots.transpose(0, 2, 1), rng.uniform(0.01, 1, 3 * knots)
    matrix, values = np.diag(diagonal), rng.normal(size=3 * knots)
    for link, square in enumerate(squares):
        matrix[3 * link : 3 * link + 6, 3 * link : 3 * link + 6] += square
    wanted = np.linalg.solve(matrix, values)
    route_costs.solve_chain(squares, diagonal, np.zeros((3 * knots, 6)), values)
    np.testing.assert_allclose(values, wanted, atol=1e-10)
