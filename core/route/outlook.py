"""A rough cost of the way from anywhere to a goal, which steers the search.

It is the cheapest path over a coarse grid. That knows nothing of bends: a move that is too steep
just costs the length of the switchbacks that it would take.
"""

import math

import numpy as np

from ..arrays import Floats, Heights, Places
from ..field.grid import Grid
from ..geometry.rect import Rect
from ..steps import Steps
from .rules import CROSSING_COST, HILLSIDE_COST, Rules
from .site import Lookup, Site, places_in, square_grid

_MOST_NODES = 20_000
#: Half of the sixteen moves, as columns and rows. The rest are these, backwards.
_MOVES = (1, 0), (2, 1), (1, 1), (1, 2), (0, 1), (-1, 2), (-1, 1), (-2, 1)
#: Switchbacks cost this much more than their length, for their hairpins.
_HAIRPINS = 1.25
#: A blocked move costs this many times its length. The grid may have missed a narrow way through.
_BLOCKED = 200.0


class Outlook:
    def __init__(self, grid: Grid, costs: Floats) -> None:
        self._grid, self._costs = grid, costs

    def at(self, places: Places) -> Floats:
        return Lookup(self._grid, places).of(self._costs)


def outlook(
    site: Site, room: Heights, rect: Rect, goal: complex, slack: float, rules: Rules
) -> Steps[Outlook]:
    """Over `rect`, for a route that has to come within `slack` of `goal`."""
    cell = max(2 * rules.step, math.sqrt(math.prod(rect.size) / _MOST_NODES))
    grid = square_grid(rect, cell)
    nodes = places_in(grid, grid.whole)
    rows, cols = grid.shape
    # Two rows that no move reaches lie before and after the grid, so that no index is out of range.
    rim = 2 * cols + 2
    size = rows * cols + 2 * rim
    prices, skips = np.full((size, 16), np.inf), np.zeros(16, dtype=np.intp)
    for number, (east, north) in enumerate(_MOVES):
        price = _prices(site, room, nodes, cell * complex(east, north), rules)
        row, col = np.arange(rows)[:, None] + north, np.arange(cols) + east
        price[(row >= rows) | (col < 0) | (col >= cols)] = np.inf
        skip = north * cols + east
        skips[[number, number + 8]] = skip, -skip
        prices[rim:-rim, number] = prices[rim + skip : size - rim + skip, number + 8] = (
            price.ravel()
        )
        yield

    costs, away = np.full(size, np.inf), np.abs(nodes - goal).ravel()
    near = np.flatnonzero(away < slack + 1.5 * cell)
    costs[near + rim] = (away[near] - slack).clip(0)
    waiting = np.isfinite(costs)
    while len(front := np.flatnonzero(waiting)):
        # The cheapest go first, so that few nodes have to be gone over again.
        if len(front) > 200:
            front = front[costs[front] <= np.median(costs[front])]
        waiting[front] = False
        reached, offers = (
            (front[:, None] + skips).ravel(),
            (costs[front, None] + prices[front]).ravel(),
        )
        better = np.flatnonzero(offers < costs[reached])
        np.minimum.at(costs, reached[better], offers[better])
        waiting[reached[better]] = True
        yield
    found = costs[rim:-rim].reshape(rows, cols)
    # A node inside an obstacle must not make the free ground beside it look dear.
    padded = np.pad(found, 1, mode="edge")
    beside = np.min(
        [padded[r : r + rows, c : c + cols] for r in range(3) for c in range(3)], axis=0
    )
    blocked = Lookup(site.grid, nodes).of(room) < 0
    return Outlook(grid, np.where(blocked, np.minimum(found, beside + 4 * cell), found))


def _prices(site: Site, room: Heights, nodes: Places, move: complex, rules: Rules) -> Floats:
    """What one move costs from each node."""
    parts = min(math.ceil(abs(move) / rules.berth / 1.5), 8)
    lookup = Lookup(site.grid, nodes + move * np.linspace(0, 1, parts + 1)[:, None, None])
    heights, length = lookup.of(site.heights), abs(move)
    # Small ups and downs are cut through, but a rise over the whole move has to be climbed.
    climb = (np.abs(heights[-1] - heights[0]) + np.abs(np.diff(heights, axis=0)).sum(axis=0)) / 2
    slope = lookup.nearest(site.steepness).mean(axis=0)
    needed = length + _HAIRPINS * (climb / rules.grade - length).clip(0)
    price = needed * (1 + HILLSIDE_COST * slope)
    price += length * CROSSING_COST * lookup.nearest(site.crossed).mean(axis=0)
    return np.asarray(price + length * _BLOCKED * (lookup.nearest(room) < 0).any(axis=0))
