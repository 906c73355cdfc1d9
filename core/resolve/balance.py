"""Find the height at which an edit cuts as much as it fills."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..apply.grading import Grading
from ..steps import Steps
from .survey import Survey, Surveyed

#: Gives a grading the bank that suits its height.
Banking = Callable[[Grading], Steps[Grading]]

_MOST_ROUNDS = 4


def balanced(grading: Grading, offset: float, banked: Banking, survey: Survey) -> Steps[Grading]:
    """Lift a grading that has its bank until cut equals fill, and then by `offset`."""
    # A sloped bank's reach depends on the height and the height on the bank: go round again.
    for _ in range(_MOST_ROUNDS):
        before = replace(grading, lift=(yield from _balancing_lift(grading, survey)))
        grading = yield from banked(before)
        if grading.fingerprint == before.fingerprint:
            break
    if offset:
        grading = yield from banked(replace(grading, lift=grading.lift + offset))
    return grading


def _balancing_lift(grading: Grading, survey: Survey) -> Steps[float]:
    free = replace(grading, mode="both", strength=1.0)
    # On the footprint the net volume is `base + area * lift`. Only the banks need adding up again.
    base = area = 0.0
    banks: list[Surveyed] = []
    for part in survey.under(free):
        cover = part.cover
        if isinstance(cover.distance, np.ndarray):
            banks.append(part._replace(heights=np.where(part.areas, part.heights, 0.0)))
        else:
            areas = part.areas * cover.strength
            base += float(np.nansum((cover.height - part.heights) * areas))
            area += float(areas.sum())
        yield

    def net(lift: float) -> Steps[float]:
        lifted, total = replace(free, lift=lift), base + area * lift
        for cover, free_share, _, heights, areas in banks:
            after = lifted.effect(cover, free_share, heights).after
            total += float(((after - heights) * areas).sum())
            yield
        return total

    # The net volume only rises with the lift, and nearly in a line: the secant method suits it.
    last, lift = grading.lift + 1.0, grading.lift
    last_net = yield from net(last)
    for _ in range(30):
        now = yield from net(lift)
        if now == last_net:
            break
        last, lift, last_net = lift, lift - now * (lift - last) / (now - last_net), now
        if abs(lift - last) < 1e-5:
            break
    return lift
