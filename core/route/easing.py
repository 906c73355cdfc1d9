"""Move a curve's knots until it is smooth, lies close to the ground and keeps to the rules.

The cost is a sum of squares, which damped Gauss-Newton steps bring down. A segment depends on its
two knots alone, so each step takes time in proportion to their number. A broken rule is a cost
too, which is raised round by round where it is still broken (an augmented Lagrangian).
"""

import numpy as np

from ..arrays import Flags, Floats, Places
from ..steps import Steps
from .alignment import BACK, GRADE, HEADING, ON, RESOLUTION, X, Y, Z, controls, line_of, sampled
from .faults import fault_in, other_legs
from .rules import (
    BEND_COST,
    CROSSING_COST,
    DEPTH_COST,
    HILLSIDE_COST,
    PAVED_COST,
    TURN_COST,
    Rules,
)
from .site import Lookup, Site

_LEAST_ROUNDS, _MOST_ROUNDS, _STEPS = 3, 12, 7
#: The limits that are aimed at lie a little inside the true ones.
_GRADE_USED, _BEND_USED, _DEPTH_USED = 0.985, 0.97, 0.95


class _Cost:
    def __init__(self, site: Site, rules: Rules, knots: Floats) -> None:
        self._site, self._rules = site, rules
        self._raised = np.zeros((len(knots) - 1, 6 * (RESOLUTION + 1)))
        self._weight = 12.0
        self._fence_in(knots)

    def _fence_in(self, knots: Floats) -> None:
        """Put a fence halfway between each sample and the nearest other leg."""
        places = sampled(controls(knots[:-1], knots[1:])[0])
        other = other_legs(places.ravel(), self._rules, 4 * self._rules.gap).reshape(places.shape)
        away = np.nan_to_num(places - other)
        self._inward = away / np.maximum(np.abs(away), 1e-9 * self._rules.gap)
        self._fence = places - away / 2

    def tighten(self, knots: Floats) -> None:
        excess = self._terms(knots[:-1], knots[1:])[1]
        self._raised = (self._raised + excess).clip(0) / 1.5**2
        self._weight *= 1.5
        self._fence_in(knots)

    def residuals(self, start: Floats, end: Floats) -> Floats:
        """For each segment, the numbers whose squares add up to its cost in widths."""
        costs, excess = self._terms(start, end)
        return np.concatenate([costs, self._weight * (excess + self._raised).clip(0)], axis=-1)

    def _terms(self, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        site, rules, width = self._site, self._rules, self._rules.width
        plan, heights = controls(start, end)
        places, velocity = sampled(plan), sampled(plan, 1)
        speed = np.maximum(np.abs(velocity), 1e-6 * width)
        bend = (velocity.conj() * sampled(plan, 2)).imag / speed**3 * rules.radius
        grade = sampled(heights, 1).real / speed
        lookup = Lookup(site.grid, places)
        depth = (sampled(heights).real - lookup.of(site.heights)) / width
        # Each sample stands for this many widths of road.
        share = speed / (RESOLUTION + 1) / width
        root, between = np.sqrt(share), np.sqrt(share[..., 1:] + share[..., :-1])
        price = 1 + CROSSING_COST * lookup.of(site.crossed)
        price += HILLSIDE_COST * lookup.of(site.steepness)
        length = velocity / speed * root * np.sqrt(price)
        turning = TURN_COST * width / rules.radius / np.hypot(bend, 0.04)
        costs = (
            length.real,
            length.imag,
            root * depth * np.sqrt(DEPTH_COST * (1 + PAVED_COST * lookup.of(site.paved))),
            root * bend * np.sqrt(BEND_COST + turning),
            # Bends and grades change gently, and handles stay about a third of their chord.
            np.diff(bend) / between * 2,
            np.diff(grade) / between * 40,
            2 * np.stack([start[..., ON], end[..., BACK]], axis=-1),
        )
        inside = ((places - self._fence) * self._inward.conj()).real
        excess = (
            np.abs(grade) / rules.grade - _GRADE_USED,
            np.abs(bend) - _BEND_USED,
            np.abs(depth) * width / rules.depth - _DEPTH_USED,
            -lookup.of(site.room) / width / 2,
            np.where(self._inward == 0, -1, (0.7 * rules.gap - inside) / width / 2),
            # A segment that shrinks to nothing could hide a corner.
            0.25 - speed / min(rules.step, rules.span),
        )
        return np.concatenate(costs, axis=-1), np.concatenate(excess, axis=-1)


def eased(knots: Floats, stops: Places, site: Site, rules: Rules) -> Steps[Floats | None]:
    """Better knots that keep to the rules, or None. Those at `stops` stay, and so do the ends."""
    free = np.ones(knots.shape, dtype=bool)
    free[np.isin(knots[:, X] + 1j * knots[:, Y], stops), :Z] = False
    free[[0, -1], : Z + 1] = free[0, BACK] = free[-1, ON] = False
    # What counts as a move of one, in each column.
    units = np.ones(7)
    units[[X, Y, Z, HEADING, GRADE]] = rules.width, rules.width, rules.width / 4, 0.2, 0.05
    cost, damping = _Cost(site, rules, knots), np.ones(len(knots))
    for done in range(1, _MOST_ROUNDS + 1):
        for _ in range(_STEPS):
            knots, damping = _stepped(knots, damping, free, units, cost)
            yield
        if done >= _LEAST_ROUNDS and not fault_in(line_of(knots), site, rules):
            return knots
        cost.tighten(knots)
    return None


def _stepped(
    knots: Floats, damping: Floats, free: Flags, units: Floats, cost: _Cost
) -> tuple[Floats, Floats]:
    """One step downhill. Each knot has its own damping, so that a hard place holds up no other."""
    nudge = 1e-4
    pairs = np.hstack([knots[:-1], knots[1:]]) + nudge * (
        np.eye(15, 14, -1) * np.tile(units, 2)
    ).reshape(15, 1, 14)
    every = cost.residuals(pairs[..., :7], pairs[..., 7:])
    now = every[0]
    slopes = np.moveaxis(every[1:] - now, 0, 1) / nudge
    slopes *= np.hstack([free[:-1], free[1:]])[..., None]
    squares, pulls = slopes @ slopes.transpose(0, 2, 1), (slopes @ now[..., None])[..., 0]
    for _ in range(6):
        move = _solved(squares, pulls, damping)
        move /= np.maximum(np.abs(move).max(axis=1, keepdims=True) / 2, 1)
        moved = knots + move * units * free
        after = (cost.residuals(moved[:-1], moved[1:]) ** 2).sum(axis=1)
        hoped = ((now + (np.hstack([move[:-1], move[1:]])[:, None] @ slopes)[:, 0]) ** 2).sum(
            axis=1
        )
        gain = max((now**2).sum() - hoped.sum(), 0) / len(now)
        let_down = np.convolve(after - hoped > 0.75 * gain, [1, 1]) > 0
        if after.sum() < (now**2).sum():
            return moved, (damping * np.where(let_down, 2, 0.4)).clip(1e-2, 1e6)
        damping = (damping * np.where(let_down, 8, 1)).clip(1e-2, 1e6)
    return knots, damping


def _solved(squares: Floats, pulls: Floats, damping: Floats) -> Floats:
    """The knots' moves, from each segment's share of the normal equations, down the chain."""
    own, wanted = damping[:, None, None] * np.eye(7), np.zeros((len(damping), 7))
    own[:-1] += squares[:, :7, :7]
    own[1:] += squares[:, 7:, 7:]
    wanted[:-1] -= pulls[:, :7]
    wanted[1:] -= pulls[:, 7:]
    links, carried = squares[:, :7, 7:], []
    for index, link in enumerate(links):
        carried.append(np.linalg.solve(own[index], np.column_stack([link, wanted[index]])))
        passed = link.T @ carried[-1]
        own[index + 1] -= passed[:, :7]
        wanted[index + 1] -= passed[:, 7]
    moves = [np.linalg.solve(own[-1], wanted[-1])]
    for each in reversed(carried):
        moves.append(each[:, 7] - each[:, :7] @ moves[-1])
    return np.array(moves[::-1])
