"""How the ground gets from a footprint's height back to its own.

Every bank comes down to one number for each sample, λ: how far it has got on that way.

    h = h2 (1 - λ) + h1 λ

A blend's λ goes by the distance alone. That of slopes is what keeps the ground between them.
"""

from typing import Any, NamedTuple

import numpy as np

from .blocks import LANES
from .compiling import DoubleTable, F, Singles, helper, kernel
from .scalars import ON_EDGE, clamp, ease

#: A slope that turns aside for a protected footprint may be this many times as steep as its own.
_STEEPER = 1.5
#: Slopes are true for this share of their limit, and fade out over the rest.
TRUE_SHARE = 0.75
#: Stands for values that are not needed.
EMPTY = np.empty(0, np.float32)


class Bank(NamedTuple):
    """Lengths are metres. A bank has a `width`, or else slopes."""

    width: float = 0.0
    #: Whether a blend has no crease at either end.
    smooth: bool = False
    #: As rise over run. They are zero for a blend.
    cut: float = 0.0
    fill: float = 0.0
    limit: float = np.inf
    #: The length over which slopes are rounded. That of a blend is in its `profile`.
    rounding: float = 0.0
    #: The greatest heights of retaining walls.
    cut_wall: float = 0.0
    fill_wall: float = 0.0
    #: Whether it may lower the ground, and raise it.
    cuts: bool = True
    fills: bool = True
    #: What even steps of λ are turned into, from 0 to 1. It is empty for a straight bank.
    profile: Singles = EMPTY


class Cover(NamedTuple):
    """What an edit says of some samples, whatever their heights."""

    #: From the footprint: zero on it, and infinite where the edit does not reach.
    distance: Singles
    #: The footprint's height at the sample, or at the place that the sample faces.
    height: Singles
    #: The rest are empty where they would be the same for all. How much of the change is made.
    strength: Singles = EMPTY
    #: The share of a sample's own height that is added to `height`.
    kept: Singles = EMPTY
    #: On a rough bank, the distance that a sample counts as being at.
    worn: Singles = EMPTY


def shape_bank(
    bank: Bank, cover: Cover, ground: Singles, room: Singles, berth: float, lift: float = 0.0
) -> tuple[Singles, Singles]:
    """The new heights, and the edit's weight in them: from 1 on the footprint to 0 past the bank.

    `room` is the distance to the nearest protected footprint, or empty if there is none. Slopes
    take no notice of one that is further than `berth`. `lift` raises the footprint.
    """
    # To spare memory, `after` first holds where the bank starts, and `weight` a slope's own share.
    after, weight, part = np.empty((3, len(ground)), np.float32)
    worn = cover.worn if len(cover.worn) else cover.distance
    _start(bank, cover, ground, lift, after)
    if bank.cut:
        _find_slope_parts(bank, worn, ground, after, part)
    else:
        _find_blend_parts(bank, cover.distance, worn, room, part)
    if len(bank.profile):
        _apply_profile(bank.profile, part)
    if bank.cut:
        _weigh_slopes(bank, cover.distance, ground, after, part, room, berth, weight)
    _finish(bank, cover, ground, part, after, weight)
    return after, weight


@kernel
def _start(bank: Bank, cover: Cover, ground: Singles, lift: float, start: Singles) -> None:
    """The height that a bank starts from: as much nearer to the ground as a wall gets it."""
    for at in range(len(start)):
        start[at] = cover.height[at] + F(lift)
    for at in range(len(cover.kept)):
        start[at] += cover.kept[at] * ground[at]
    for at in range(len(start) if bank.cut_wall or bank.fill_wall else 0):
        walled = clamp(ground[at], start[at] - F(bank.fill_wall), start[at] + F(bank.cut_wall))
        start[at] = walled if cover.distance[at] > 0 else start[at]


@kernel
def _find_blend_parts(
    bank: Bank, distance: Singles, worn: Singles, room: Singles, part: Singles
) -> None:
    width = F(max(bank.width, ON_EDGE))
    for at in range(len(part)):
        part[at] = min(worn[at] / width, F(1))
    # A blend is shortened so that it ends at a protected footprint. The share of its width that it
    # is free to use comes to 1 with no slope, and so leaves no crease.
    for at in range(len(room)):
        free = min(room[at] / max(width - distance[at], F(ON_EDGE)), F(1))
        free += free * free * (F(1) - free)
        shortened = min(worn[at] / (width * free + worn[at] * (F(1) - free)), F(1))
        part[at] = shortened if (distance[at] > 0) & (distance[at] < width) else part[at]
    for at in range(len(part) if bank.smooth else 0):
        part[at] = ease(part[at])


@helper
def rounded_run(distance: Any, rounding: Any) -> Any:
    """A rounded slope starts level, and so lags by half the rounding."""
    curved = min(distance, rounding)
    return curved * curved / (F(2) * rounding + F(1e-30)) + (distance - curved)


@kernel
def _find_slope_parts(
    bank: Bank, worn: Singles, ground: Singles, start: Singles, part: Singles
) -> None:
    rounding, per_cut, per_fill = F(bank.rounding), F(1 / bank.cut), F(1 / bank.fill)
    for at in range(len(part)):
        rise, run = ground[at] - start[at], rounded_run(worn[at], rounding)
        needed = rise * per_cut if rise > 0 else -rise * per_fill
        # A parabola takes the place of the crease where the slope meets the ground.
        eased = min(run, rounding * F(0.5))
        near = max(eased - abs(needed - run), F(0))
        made = min(run, needed) - near * near / (F(4) * eased + F(ON_EDGE))
        part[at] = made / needed if made < needed else F(run > 0)


@kernel
def _apply_profile(profile: Singles, part: Singles) -> None:
    steps = len(profile) - 1
    for at in range(len(part)):
        if 0 < part[at] < 1:
            place = part[at] * F(steps)
            step = min(int(place), steps - 1)
            part[at] = profile[step] + (profile[step + 1] - profile[step]) * (place - F(step))


@kernel
def _weigh_slopes(
    bank: Bank,
    distance: Singles,
    ground: Singles,
    start: Singles,
    part: Singles,
    room: Singles,
    berth: float,
    made: Singles,
) -> None:
    """How much of their change slopes make."""
    limit = F(min(bank.limit, 1e30))
    per_fade = F(1) / max(limit * F(1 - TRUE_SHARE), F(ON_EDGE))
    for at in range(len(made)):
        faded = ease(clamp((limit - distance[at]) * per_fade, F(0), F(1)))
        made[at] = F(1) if distance[at] == 0 else faded * F(part[at] != 1)
    # Make no more of the change than can be undone on the way to a protected footprint: at a steep
    # slope or, in a narrow gap, at that of a straight ramp across it.
    steep, per_berth = F(_STEEPER * max(bank.cut, bank.fill)), F(1 / max(berth, ON_EDGE))
    for at in range(len(room)):
        rise = abs(ground[at] - start[at])
        most = room[at] * max(rise / (distance[at] + room[at]), steep)
        share = max(most / (rise * abs(F(1) - part[at]) + F(1e-30)), room[at] * per_berth)
        made[at] *= share if (distance[at] > 0) & (share < 1) & (room[at] < F(berth)) else F(1)


@kernel
def _finish(
    bank: Bank, cover: Cover, ground: Singles, part: Singles, height: Singles, weight: Singles
) -> None:
    """Turn `height` from where the bank starts into the result, and complete `weight`."""
    sloped, cuts, fills = bank.cut > 0, bank.cuts, bank.fills
    for at in range(len(height)):
        before, made = ground[at], weight[at] if sloped else F(1)
        after = height[at] + (before - height[at]) * part[at]
        after = after if made == 1 else before + (after - before) * made
        allowed = (cuts | (after > before)) & (fills | (after < before))
        height[at] = after if allowed & (part[at] != 1) else before
        weight[at] = made if sloped else clamp(F(1) - part[at], F(0), F(1))
    for at in range(len(cover.strength)):
        strength = cover.strength[at]
        weakened = ground[at] + (height[at] - ground[at]) * strength
        height[at] = height[at] if strength == 1 else weakened
        weight[at] *= strength


def sum_changes(before: Singles, after: Singles, areas: Singles) -> tuple[float, float, float]:
    """The cut, the fill, and the area where there is either. Samples with no data count nothing."""
    sums = np.zeros((3, LANES))
    _sum_changes(before, after, areas, sums)
    cut, fill, area = sums.sum(axis=1).tolist()
    return cut, fill, area


@kernel
def _sum_changes(before: Singles, after: Singles, areas: Singles, sums: DoubleTable) -> None:
    """Each lane has sums of its own, so that they can be added in vector registers."""
    for start in range(0, len(before), LANES):
        old, new, area = before[start:], after[start:], areas[start:]
        for lane in range(min(LANES, len(old))):
            change = np.float64(new[lane]) - old[lane]
            sums[0, lane] -= change * area[lane] if change < 0 else 0.0
            sums[1, lane] += change * area[lane] if change > 0 else 0.0
            sums[2, lane] += area[lane] if abs(change) > 0 else F(0)
