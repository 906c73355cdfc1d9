"""Find the height at which an edit cuts as much as it fills."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..apply.grading import Grading
from .survey import Survey

#: Gives a grading the bank that suits its height, and says what is amiss with that bank.
Banking = Callable[[Grading], tuple[Grading, tuple[str, ...]]]

_MOST_ROUNDS = 4


def balanced(
    grading: Grading, offset: float, banked: Banking, survey: Survey
) -> tuple[Grading, tuple[str, ...]]:
    """Lift a grading that has its bank until cut equals fill, and then by `offset`."""
    # A sloped bank's reach depends on the height and the height on the bank: go round again.
    for _ in range(_MOST_ROUNDS):
        bank = grading.bank
        grading, notes = banked(replace(grading, lift=_balancing_lift(grading, survey)))
        if grading.bank == bank:
            break
    return banked(replace(grading, lift=grading.lift + offset)) if offset else (grading, notes)


def _balancing_lift(grading: Grading, survey: Survey) -> float:
    """The lift at which `grading` cuts as much as it fills."""
    free = replace(grading, mode="both", strength=1.0)
    under = list(survey.under(free))

    def net(lift: float) -> float:
        lifted = replace(free, lift=lift)
        changes = ((lifted.effect(r.cover, r.free, r.heights).after - r.heights, r) for r in under)
        return sum(float(np.nansum(change * surveyed.areas)) for change, surveyed in changes)

    # The net volume only rises with the lift, and nearly in a line: the secant method suits it.
    last, lift = grading.lift + 1.0, grading.lift
    last_net = net(last)
    for _ in range(30):
        now = net(lift)
        if now == last_net or abs(lift - last) < 1e-6:
            break
        last, lift, last_net = lift, lift - now * (lift - last) / (now - last_net), now
    return lift
