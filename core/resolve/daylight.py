"""Find how far a sloped bank reaches before it meets the ground: its daylight line.

The reach ends at the first ring around the footprint in which all the ground lies between the
slopes. Whatever stands beyond that ring, however steep, is not this edit's business.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..apply.banks import Slopes
from ..apply.grading import Grading
from ..apply.reaches import Reaches
from ..arrays import Flags, Floats, Indices
from ..field.grid import Grid
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from ..kernel.nearest import ON_EDGE
from ..steps import Steps
from .rings import MOST_BYTES, SQUARE, Look, Rings, Stretches
from .survey import Survey

#: The share of its limit up to which a bank that cannot meet the ground keeps its slope.
_TRUE_SHARE = 0.75
#: How many rings are looked at first, with nothing to go by.
_FIRST_RINGS = 8
#: What became of a stretch's bank.
_MET, _RAN_OFF, _NO_GROUND, _AT_LIMIT = range(4)


@dataclass(frozen=True, eq=False)
class Daylight:
    """What a search found. The next one starts from it, which makes no difference to its result."""

    grading: Grading
    limit: float | None
    stretches: Stretches
    #: For each stretch: the ring at which the search ended, and why.
    ring: Indices
    ending: Indices
    #: How far out the next search should look at first.
    next_look: float
    #: What its looks are kept by, among the measures.
    looks_key: object

    @property
    def notes(self) -> tuple[str, ...]:
        # Within a limit of under one cell there is no ring to tell.
        if (self.ending == _AT_LIMIT).any() and self.ring.any():
            return ("Its banks fade out at their limit",)
        if (self.ending == _RAN_OFF).any() and not (self.ending == _MET).any():
            return (
                "Its banks run off the terrain before they meet the ground. "
                "Steepen them or set a limit",
            )
        return ()


def daylighted(
    grading: Grading,
    bank: Slopes,
    limit: float | None,
    survey: Survey,
    last: Daylight | None = None,
    disturbed: Region = NOTHING,
) -> Steps[Daylight]:
    """Give `grading` the slopes of `bank`, with their reach.

    `disturbed` is where the terrain has changed since `last` was found.
    """
    grid, grading = survey.ground.grid, replace(grading, bank=bank, keep_off=(), reaches=None)
    looks = _looks_kept(grading, limit, last, disturbed)
    stretches = last.stretches if last and looks else Stretches.of(grading.footprint, grid)
    furthest = math.hypot(*Rect.enclosing([grading.footprint.bounds, grid.bounds]).size)
    limited = limit is not None and limit < furthest + grid.diagonal
    furthest = limit if limit is not None and limited else furthest + 2 * grid.diagonal
    most = int(furthest / grid.diagonal + 1e-9)
    ring, ending = _kept(grading, limit, stretches, last, disturbed, grid)
    counts = np.zeros(len(ring), dtype=np.intp)

    def learn(look: Look, rings: Rings) -> None:
        open_ = ring[look.which] < 0
        found, which = _ended(rings, look, most, limited, grid), look.which[open_]
        ring[which], ending[which] = (each[open_] for each in found)
        counts[look.which] = 2 * look.counts + 4

    for look in looks:
        survey.include(look.region)
        if (ring[look.which] < 0).any():
            learn(look, look.again(grading, bank))
    if len(new := np.flatnonzero((ring < 0) & (counts == 0))):
        counts[new] = _first_counts(stretches.only(new), last, grid)
    while len(open_ := np.flatnonzero(ring < 0)):
        looks.append(Look(stretches, open_, np.clip(counts[open_], 1, max(most, 1)), grid))
        learn(looks[-1], (yield from looks[-1].first(grading, bank, survey)))
    survey.include(grading.footprint.region.grown((ring.max() + 1) * grid.diagonal))

    rings_true = np.where(ending == _NO_GROUND, 0, ring)
    true_to = rings_true * grid.diagonal
    reach = np.where(ending == _NO_GROUND, 0, rings_true + 1) * grid.diagonal
    if limit is not None:
        # If any stretch fades at the limit, so do all that come near it, or they would stand proud.
        fades = (ending == _AT_LIMIT) | (true_to >= limit)
        fades |= fades.any() & (reach > _TRUE_SHARE * limit)
        true_to = np.where(fades, _TRUE_SHARE * limit, true_to)
        reach = np.where(fades, limit, np.minimum(reach, limit))
    grading = _reaching(grading, bank, stretches, true_to, reach, grid)
    next_look = (ring.max() + 3) * grid.diagonal + ON_EDGE
    found = Daylight(grading, limit, stretches, ring, ending, next_look, object())
    if (size := sum(look.bytes for look in looks)) <= MOST_BYTES:
        grading.measures.keep(found.looks_key, looks, size)
    return found


def unsurveyed(
    grading: Grading, bank: Slopes, limit: float | None, height_range: tuple[float, float]
) -> Slopes:
    """Return `bank` with a reach that is enough for any ground within `height_range`."""
    low, high = (0.0, 0.0) if grading.relative else height_range
    lowest, highest = grading.footprint.height_range
    reach = max((high - lowest) / bank.cut, (highest - low) / bank.fill, 0.0) + bank.rounding
    if limit is not None and reach * 1.01 >= limit:
        return replace(bank, true_to=reach if reach < limit else _TRUE_SHARE * limit, reach=limit)
    return replace(bank, true_to=reach, reach=reach * 1.01)


def _reaching(
    grading: Grading, bank: Slopes, stretches: Stretches, true_to: Floats, reach: Floats, grid: Grid
) -> Grading:
    furthest = float(reach.max())
    if not grading.footprint.has_stretches:
        return replace(grading, bank=replace(bank, true_to=float(true_to[0]), reach=furthest))
    side = SQUARE * grid.cell_size[0], SQUARE * grid.cell_size[1]
    table = np.column_stack([stretches.middles, true_to, reach])
    return replace(
        grading,
        bank=replace(bank, true_to=furthest, reach=furthest),
        reaches=Reaches(grid.origin, side, stretches.slack, table),
    )


def _ended(
    rings: Rings, look: Look, most: int, limited: bool, grid: Grid
) -> tuple[Indices, Indices]:
    """For each stretch, the ring at which the search ends and why; -1 if it must look further."""
    stretches, counts = look.stretches, look.counts
    number, every = np.arange(rings.ground.shape[1]), np.arange(len(counts))
    had_ground: Flags = np.logical_or.accumulate(rings.ground, axis=1)
    # A stretch that lies off the terrain has no ground in its first rings, yet may reach it.
    corners = np.reshape(grid.bounds, (2, 2))
    off = np.hypot(*(stretches.middles - stretches.middles.clip(*corners)).T)
    on_the_way = ~had_ground & (number * grid.diagonal <= (off + stretches.slack)[:, None])
    goes_on = rings.moved | (~rings.ground & (rings.void | on_the_way))
    ends = ~goes_on & (number < np.minimum(counts, most)[:, None])
    ring, found = ends.argmax(axis=1), ends.any(axis=1)
    ending = np.where(rings.ground[every, ring], _MET, _RAN_OFF)
    ending[~found] = _AT_LIMIT if limited else _RAN_OFF
    ring = np.where(found, ring, np.where(counts >= most, most, -1))
    ending[~had_ground[every, np.minimum(ring, number[-1])]] = _NO_GROUND
    return ring, ending


def _first_counts(stretches: Stretches, last: Daylight | None, grid: Grid) -> Indices:
    """How many rings to look at first: one more than the bank reached there before."""
    reach = np.full(len(stretches.middles), last.next_look - grid.diagonal if last else 0.0)
    if last and last.grading.reaches:
        middles = stretches.middles.clip(*np.reshape(last.grading.bounds, (2, 2)))
        reach = last.grading.reaches.furthest_at(*middles.T)
    counts = np.where(reach > 0, np.ceil(reach / grid.diagonal - 1e-3) + 1, _FIRST_RINGS)
    return counts.astype(np.intp)


def _looks_kept(
    grading: Grading, limit: float | None, last: Daylight | None, disturbed: Region
) -> list[Look]:
    """Those of the last search, if it looked at the same footprint on the same terrain."""

    def seen(each: Grading, limit: float | None) -> tuple[object, ...]:
        return each.footprint.fingerprint, each.relative, limit

    looks: list[Look] = (last and grading.measures.take(last.looks_key)) or []
    if not last or seen(last.grading, last.limit) != seen(grading, limit):
        return []
    return [] if any(look.region.meets(disturbed) for look in looks) else looks


def _kept(
    grading: Grading,
    limit: float | None,
    stretches: Stretches,
    last: Daylight | None,
    disturbed: Region,
    grid: Grid,
) -> tuple[Indices, Indices]:
    """As `_ended`, for the stretches near which nothing has changed since the last search."""
    ring, ending = np.full((2, len(stretches.middles)), -1)

    def settings(each: Grading, limit: float | None, slack: float) -> tuple[object, ...]:
        return (
            each.bank.without_reach,
            each.lift,
            each.relative,
            each.mode,
            each.walls,
            limit,
            slack,
        )

    if last is None or not last.grading.reaches:
        return ring, ending
    old = last.grading
    if settings(old, last.limit, last.stretches.slack) != settings(grading, limit, stretches.slack):
        return ring, ending
    looked = replace(old.bank, reach=float(last.ring.max() + 1) * grid.diagonal)
    changed = Region.joining([grading.footprint.difference(old.footprint, looked), disturbed])
    holds = np.ones(len(last.ring), dtype=bool)
    holds[changed.among(last.stretches.region(last.ring + 1, grid).boxes)] = False
    now, before = (each.middles @ (1, 1j) for each in (stretches, last.stretches))
    _, ours, theirs = np.intersect1d(now, before, assume_unique=True, return_indices=True)
    ours, theirs = ours[holds[theirs]], theirs[holds[theirs]]
    ring[ours], ending[ours] = last.ring[theirs], last.ending[theirs]
    return ring, ending
