"""Find how far a sloped bank reaches before it meets the ground: its daylight line."""

import math
from dataclasses import replace

import numpy as np

from ..apply.banks import Slopes
from ..apply.grading import Grading
from ..arrays import Flags, Floats
from ..geometry.rect import Rect
from .survey import Survey

#: The share of its limit up to which a bank that cannot meet the ground keeps its slope.
_TRUE_SHARE = 0.75
#: Ground this near a slope, in metres, has met it.
_MET = 1e-4
_WAY = {"cut": -1, "fill": 1}


def daylighted(
    grading: Grading, bank: Slopes, limit: float | None, survey: Survey
) -> tuple[Slopes, tuple[str, ...]]:
    """Return `bank` with its reach found, and a note if it never meets the ground.

    The reach that it comes with is where the search starts, and makes no difference to the result.

    The reach ends at the first ring around the footprint in which all the ground lies between the
    slopes. Whatever stands beyond that ring, however steep, is not this edit's business.
    """
    grid = survey.ground.grid
    ring = grid.diagonal
    furthest = math.hypot(*Rect.enclosing([grading.footprint.bounds, grid.bounds]).size)
    furthest = furthest + ring if limit is None else min(limit, furthest + ring)
    reach = min(bank.reach + ring if bank.reach else 8 * ring, furthest)
    while True:
        trial = replace(grading, bank=replace(bank, true_to=reach, reach=reach), keep_off=())
        clear, reached = _first_clear_ring(trial, bank, survey)
        if clear is not None:
            return _within(bank, clear * ring, (clear + 1) * ring, limit), ()
        if reach >= furthest:
            break
        reach = min(2 * reach + 4 * ring, furthest)
    if limit is not None and reached + 2 * ring > limit:
        return _within(bank, limit, limit, limit), ("Its banks fade out at their limit",)
    if not reached:
        return _within(bank, 0.0, 0.0, limit), ()
    note = "Its banks run off the terrain before they meet the ground. Steepen them or set a limit"
    return _within(bank, reached + ring, reached + 2 * ring, limit), (note,)


def unsurveyed(
    grading: Grading, bank: Slopes, limit: float | None, height_range: tuple[float, float]
) -> Slopes:
    """Return `bank` with a reach that is enough for any ground within `height_range`."""
    low, high = (0.0, 0.0) if grading.relative else height_range
    lowest, highest = grading.footprint.height_range
    reach = max((high - lowest) / bank.cut, (highest - low) / bank.fill, 0.0)
    return _within(bank, reach, reach * 1.01, limit)


def _within(bank: Slopes, true_to: float, reach: float, limit: float | None) -> Slopes:
    if limit is not None and reach >= limit:
        true_to, reach = (true_to if true_to < limit else _TRUE_SHARE * limit), limit
    return replace(bank, true_to=true_to, reach=reach)


def _first_clear_ring(
    trial: Grading, bank: Slopes, survey: Survey, *, every: bool = False
) -> tuple[int | None, float]:
    """The first whole ring that has ground and needs no grading, and the furthest ground seen."""
    ring = survey.ground.grid.diagonal
    whole = int(trial.bank.reach / ring + 1e-9)
    every = every or not whole
    seen, moved = np.zeros(whole + 2, dtype=bool), np.zeros(whole + 2, dtype=bool)
    reached = 0.0

    def known_to_move(near: Floats, far: Floats) -> Flags:
        """One sample that moves is enough to rule out a ring."""
        first, last = (np.clip(each / ring, 0, whole + 1).astype(np.intp) for each in (near, far))
        still_before = np.append(0, np.cumsum(~moved))
        return np.asarray(still_before[last + 1] == still_before[first])

    for cover, _, _, heights, areas in survey.under(trial, every=every, skip=known_to_move):
        if not isinstance(cover.distance, np.ndarray):
            continue
        target = cover.height + trial.lift + (heights if trial.relative else 0.0)
        change = bank.clamp(heights, target, cover.distance) - heights
        wanted = np.abs(change) if trial.mode == "both" else change * _WAY[trial.mode]
        rings = (cover.distance / ring).astype(np.intp)
        seen[rings[areas > 0]] = True
        moved[rings[wanted > _MET]] = True
        reached = max(reached, float(cover.distance[areas > 0].max(initial=0)))
    still = np.flatnonzero(~moved[:whole])
    if not every and not seen[still[:1]].all():  # has it no ground, or was it skipped?
        return _first_clear_ring(trial, bank, survey, every=True)
    clear = still[seen[still]]
    return (int(clear[0]) if len(clear) else None), reached
