"""Banks: how the ground gets from a footprint's height, h2, back to its own height, h1.

Every bank comes down to one number for each sample, λ, which says how far it has got on that way:

    h = h2 (1 - λ) + h1 λ

A *blend* has a fixed width, and its λ depends on the distance alone. The λ of *slopes* is whatever
keeps the ground between the cut slope and the fill slope. The code calls λ `part`.

To add a bank shape:

- If it is only another curve from the footprint to the toe, add its points to `READY` in
  `edits/bank_shapes.py`. `tabulate_profile` makes a table of them, and nothing here need change.
- If it is a new rule for λ, give `Bank` its fields, write a kernel like `_find_blend_parts`, and
  choose that kernel in `shape_bank`. Then set the fields in `resolve/banks.py`. Walls, modes,
  roughness and paint work on any λ, and a change to any field of `Bank` makes the edit dirty.
  Other code takes a bank with `cut` for slopes, and any other for a blend that ends at `width`,
  so a new rule must fit one of those.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .blocks import LANES
from .compiling import DoubleTable, F, Singles, helper, kernel
from .scalars import ON_EDGE, clamp, ease

#: A slope that turns aside for a protected footprint may be this many times as steep as usual.
_STEEPER = 1.5
#: Slopes are true for this share of their limit, and fade out over the rest.
TRUE_SHARE = 0.75
#: Stands for an array that is not needed.
EMPTY = np.empty(0, np.float32)
_PROFILE_STEPS = 1024


class Bank(NamedTuple):
    """A bank's settings, in metres. A blend has a `width`, and slopes have `cut` and `fill`."""

    width: float = 0.0
    #: Whether a blend is eased, so that it has no crease at either end.
    smooth: bool = False
    #: The slopes, as rise over run.
    cut: float = 0.0
    fill: float = 0.0
    #: The furthest that slopes may run.
    limit: float = np.inf
    #: The length over which slopes are rounded. A blend's rounding is in its `profile`.
    rounding: float = 0.0
    #: The greatest heights of retaining walls.
    cut_wall: float = 0.0
    fill_wall: float = 0.0
    #: Whether the edit may lower the ground, and whether it may raise it.
    cuts: bool = True
    fills: bool = True
    #: A table from `tabulate_profile`, which bends λ. It is empty for a straight bank.
    profile: Singles = EMPTY


class Cover(NamedTuple):
    """What an edit says of some samples, whatever their heights. Each array is flat."""

    #: The distance to the footprint: zero on it, and infinite where the edit does not reach.
    distance: Singles
    #: The footprint's height at the sample, or at the place that the sample faces.
    height: Singles
    #: The share of the change that is made. It is empty if that is 1 everywhere.
    strength: Singles = EMPTY
    #: The share of the sample's own height that is added to `height`. It is empty if that is 0.
    kept: Singles = EMPTY
    #: The distance that a sample counts as being at. It is empty unless the bank is rough.
    worn: Singles = EMPTY


@lru_cache(maxsize=64)
def tabulate_profile(points: tuple[tuple[float, float], ...], rounding: float) -> Singles:
    """Tabulate the share of its height that a bank has gained, at even steps of the way across.

    `points` run from (0, 0) to (1, 1), and none means a straight line. Each corner is rounded over
    the share `rounding` of the way, by a moving average. The line is first drawn in at both ends,
    to leave room for that.
    """
    x, y = np.array(points or ((0, 0), (1, 1)), dtype=np.float64).T
    half = round(min(rounding, 0.5) * _PROFILE_STEPS / 2)
    steps = np.arange(-half, _PROFILE_STEPS + half + 1)
    sums = np.cumsum(np.interp((steps - half) / (_PROFILE_STEPS - 2 * half), x, y))
    heights = (sums[2 * half :] - np.append(0, sums[:_PROFILE_STEPS])) / (2 * half + 1)
    heights[[0, -1]] = 0, 1
    return np.asarray(heights, np.float32)


def shape_bank(
    bank: Bank, cover: Cover, ground: Singles, room: Singles, berth: float, lift: float = 0.0
) -> tuple[Singles, Singles]:
    """Return the new heights, and the edit's weight: from 1 on the footprint to 0 past the bank.

    `room` is each sample's distance to the nearest protected footprint, or empty if there is none.
    Slopes ignore one that is further than `berth`. `lift` raises the edit's own footprint.
    """
    # To spare memory, `height` first holds where the bank starts, and is then finished in place.
    height, weight, part = np.empty((3, len(ground)), np.float32)
    worn = cover.worn if len(cover.worn) else cover.distance
    _find_starts(bank, cover, ground, lift, height)
    if bank.cut:
        _find_slope_parts(bank, worn, ground, height, part)
    else:
        _find_blend_parts(bank, cover.distance, worn, room, part)
    if len(bank.profile):
        _apply_profile(bank.profile, part)
    if bank.cut:
        _weigh_slopes(bank, cover.distance, ground, height, part, room, berth, weight)
    _mix_heights(bank, cover, ground, part, height, weight)
    return height, weight


@kernel
def _find_starts(bank: Bank, cover: Cover, ground: Singles, lift: float, start: Singles) -> None:
    """Find h2: the footprint's height, moved as far towards the ground as a wall can take it."""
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
    # A blend is shortened so that it ends at a protected footprint. `free` is the share of the rest
    # of its width that it may use. That comes to 1 with no slope, and so leaves no crease.
    for at in range(len(room)):
        free = min(room[at] / max(width - distance[at], F(ON_EDGE)), F(1))
        free += free * free * (F(1) - free)
        shortened = min(worn[at] / (width * free + worn[at] * (F(1) - free)), F(1))
        part[at] = shortened if (distance[at] > 0) & (distance[at] < width) else part[at]
    for at in range(len(part) if bank.smooth else 0):
        part[at] = ease(part[at])


@helper
def round_run(distance: Any, rounding: Any) -> Any:
    """Return a slope's run at a distance. It starts level, and so lags by half the rounding."""
    curved = min(distance, rounding)
    return curved * curved / (F(2) * rounding + F(1e-30)) + (distance - curved)


@kernel
def _find_slope_parts(
    bank: Bank, worn: Singles, ground: Singles, start: Singles, part: Singles
) -> None:
    """λ is the run so far, over the run that the slope needs to reach the sample's own height."""
    rounding, per_cut, per_fill = F(bank.rounding), F(1 / bank.cut), F(1 / bank.fill)
    for at in range(len(part)):
        rise, run = ground[at] - start[at], round_run(worn[at], rounding)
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
    weight: Singles,
) -> None:
    """Find the share of their change that slopes make. They fade out towards their limit."""
    limit = F(min(bank.limit, 1e30))
    per_fade = F(1) / max(limit * F(1 - TRUE_SHARE), F(ON_EDGE))
    for at in range(len(weight)):
        faded = ease(clamp((limit - distance[at]) * per_fade, F(0), F(1)))
        weight[at] = F(1) if distance[at] == 0 else faded * F(part[at] != 1)
    # Make no more of the change than can be undone on the way to a protected footprint: at a steep
    # slope or, in a narrow gap, at the slope of a straight ramp across the gap.
    steep, per_berth = F(_STEEPER * max(bank.cut, bank.fill)), F(1 / max(berth, ON_EDGE))
    for at in range(len(room)):
        rise = abs(ground[at] - start[at])
        most = room[at] * max(rise / (distance[at] + room[at]), steep)
        share = max(most / (rise * abs(F(1) - part[at]) + F(1e-30)), room[at] * per_berth)
        weight[at] *= share if (distance[at] > 0) & (share < 1) & (room[at] < F(berth)) else F(1)


@kernel
def _mix_heights(
    bank: Bank, cover: Cover, ground: Singles, part: Singles, height: Singles, weight: Singles
) -> None:
    """Turn `height` from h2 into h, as far as the mode and strength allow. Complete `weight`."""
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
    """Return the volumes of cut and of fill, and the area that has either. NaN counts nothing."""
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
