"""Find the height at which an edit cuts as much as it fills."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..apply.grading import Grading
from ..steps import Steps
from .survey import Survey, Surveyed

#: Gives a grading the bank that suits its height.
Banking = Callable[[Grading], Steps[Grading]]

_MOST_ROUNDS = 4
#: A lift is found to this many metres.
_CLOSE = 1e-5


def balanced(grading: Grading, offset: float, banked: Banking, survey: Survey) -> Steps[Grading]:
    """Lift a grading that has its bank until cut equals fill, and then by `offset`."""
    # On the footprint the net volume is `base + area * lift`. Only the banks need adding up again.
    base = area = 0.0
    # A sloped bank's reach depends on the height and the height on the bank: go round again.
    for turn in range(_MOST_ROUNDS):
        banks: list[Surveyed] = []
        for part in survey.under(grading, only_bank=turn > 0):
            if part.cover.is_bank:
                banks.append(part._replace(heights=np.where(part.areas, part.heights, 0.0)))
            else:
                areas = part.areas * part.cover.strength
                base += float(((part.cover.height - part.heights) * areas).sum(where=areas > 0))
                area += float(areas.sum())
            yield
        before = replace(grading, lift=(yield from _balancing_lift(grading, base, area, banks)))
        grading = yield from banked(before)
        if grading.fingerprint == before.fingerprint:
            break
    if offset:
        grading = yield from banked(replace(grading, lift=grading.lift + offset))
    return grading


def _balancing_lift(
    grading: Grading, base: float, area: float, banks: list[Surveyed]
) -> Steps[float]:
    free = replace(grading, mode="both", strength=1.0)

    def net(lift: float) -> Steps[float]:
        lifted, total = replace(free, lift=lift), base + area * lift
        for cover, free_share, _, heights, areas in banks:
            after = lifted.effect(cover, free_share, heights).after
            total += float(((after - heights) * areas).sum())
            yield
        return total

    # The net volume only rises with the lift, and nearly in a line: the secant method suits it.
    # It rises at least as the footprint's does, so a lift is out by no more than `net / area`.
    last, last_net, lift = math.nan, math.nan, grading.lift
    for _ in range(30):
        now = yield from net(lift)
        if now == last_net or abs(now) <= _CLOSE * area:
            break
        slope = max(area, abs(now)) if math.isnan(last) else (now - last_net) / (lift - last)
        last, last_net, lift = lift, now, lift - now / slope
        if abs(lift - last) < _CLOSE:
            break
    return lift
