"""Lead a grade line through spot heights.

A spot's *lift* is how far it lies above the line. Each lift fades out to both sides on a vertical
curve. The work is done on the slopes of the edges, and not on heights: where a slope is then cut
down to the greatest grade, the line still has no kink. The rise that this loses is made up further
along. A line that passes through its spots already is left as it is, to the bit.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, to_places
from ..edits.shapes import Corridor
from ..kernels.scalars import ease

#: A line with no limit to its grade makes up a difference in height at no more than about this.
USUAL_GRADE = 0.15
#: In widths: the radius of a vertical curve that has room, and the least that a lift fades over.
_RADIUS, _SHORTEST_FADE = 40.0, 2.0
#: To keep the grade, a curve may be this many times as tight. Then the grade gives way.
_TIGHTEST = 8.0
#: A free end keeps its height while that takes no more than this share of the grade to spare.
_SPARE_SHARE = 2 / 3
#: Lifts are multiples of this, so that rounding in the line's heights lifts nothing.
_GRAIN = 2.0**-30


class GradeLimits(NamedTuple):
    """What a line keeps to between its spots."""

    #: The least and the greatest rise over run, in the direction of the line. They may be infinite.
    low: float
    high: float
    #: The corridor's width. All the lengths of the curves are in proportion.
    width: float

    @classmethod
    def of(cls, edit: Corridor, heights: Floats) -> "GradeLimits":
        """Return the limits of a corridor whose line has these heights. A river does not climb."""
        grade = np.inf if edit.max_grade is None or edit.target == "relative" else edit.max_grade
        low, high = -grade, grade
        if edit.target == "downhill" and not edit.closed:
            low, high = (low, 0.0) if heights[0] >= heights[-1] else (0.0, high)
        return cls(low, high, edit.breadth or edit.margin or 1.0)


class _Fade(NamedTuple):
    """How a spot's lift dies away into one of the two stretches beside it."""

    lift: float
    #: What the spot adds to the line's slope, as a rise for each metre into the stretch.
    tip: float
    length: float

    def at(self, runs: Floats) -> Floats:
        share = np.minimum(runs / self.length, 1.0)
        return np.asarray(self.lift * (1 - ease(share)) + self.tip * runs * (1 - share) ** 2)


def flag_spots(edit: Corridor, points: Floats) -> Flags:
    """Flag those of a line's (n, 2+) points that lie where the corridor has a spot height."""
    if edit.spot_heights is None:
        return np.zeros(len(points), bool)
    spots = edit.points[~np.isnan(edit.spot_heights)]
    return np.isin(to_places(points), to_places(spots))


def round_corners(
    stations: Floats,
    heights: Floats,
    is_own: Flags,
    spots: Floats,
    limits: GradeLimits,
    closed: bool,
) -> Floats:
    """Return what to add at the `stations` of a divided line, to round it around its spots.

    `heights` are those of its own points. The corner at a spot, and that on each side of it,
    becomes a parabola within its two edges.
    """
    own, changes = stations[is_own], np.zeros(len(stations))
    runs = np.diff(own)
    slopes = np.diff(heights) / runs
    is_spot = ~np.isnan(spots[is_own][: -1 if closed else None])
    is_beside = np.convolve(
        np.pad(is_spot, 1, "wrap" if closed else "constant"), [1, 1, 1], "valid"
    )
    for at in np.flatnonzero(is_beside[: len(runs)]).tolist():
        bend = slopes[at] - slopes[at - 1] if at or closed else 0.0
        if reach := min(abs(bend) * _RADIUS * limits.width, runs[at - 1], runs[at]) / 2:
            apart = np.abs(stations - own[at])
            apart = np.minimum(apart, own[-1] - apart) if closed else apart
            changes += bend * (reach - apart).clip(0) ** 2 / (4 * reach)
    return changes


def pass_through(
    stations: Floats,
    heights: Floats,
    spots: Floats,
    held: Flags,
    limits: GradeLimits,
    *,
    closed: bool,
) -> Floats:
    """Return a line's heights, changed to pass through the `spots`, which are NaN where it is free.

    The `held` points stay as they are, whatever their spots. Spots win over the limits.
    """
    lifts = np.where(held, 0.0, np.rint((spots - heights) / _GRAIN) * _GRAIN)
    if not np.nan_to_num(lifts).any():
        return heights
    if closed:  # open the loop at a spot
        count, first = len(stations) - 1, int(np.isnan(lifts).argmin())
        laps, index = np.divmod(np.arange(first, first + count + 1), count)
        opened = stations[index] + laps * stations[-1], heights[index], lifts[index], held[index]
        changes = np.empty(count)
        changes[index] = _spread_lifts(*opened, limits, closed=True)
        return np.asarray(heights + np.append(changes, changes[0]))
    for way in 1, -1:
        _lift_free_end(stations[::way], heights[::way], lifts[::way], limits)
    return np.asarray(heights + _spread_lifts(stations, heights, lifts, held, limits, closed=False))


def _lift_free_end(stations: Floats, heights: Floats, lifts: Floats, limits: GradeLimits) -> None:
    """If the first point is free, give it the part of the next lift that has no room to fade."""
    if not (spot := int(np.isnan(lifts).argmin())):
        return
    lift, run, rise = lifts[spot], stations[spot] - stations[0], heights[spot] - heights[0]
    most = max(np.sign(lift or 1) * (bound * run - rise) for bound in (limits.low, limits.high))
    lifts[0] = np.sign(lift) * max(abs(lift) - _SPARE_SHARE * max(most, 0.0), 0.0)


def _spread_lifts(
    stations: Floats,
    heights: Floats,
    lifts: Floats,
    held: Flags,
    limits: GradeLimits,
    *,
    closed: bool,
) -> Floats:
    """Return the change in height at each point of a line that has a lift at both of its ends."""
    spots, changes = np.flatnonzero(~np.isnan(lifts)), np.nan_to_num(lifts)
    lifts, runs = lifts[spots], np.diff(stations[spots])
    # These are (2, stretches): for the spot at the start of each stretch, and for that at its end.
    ends = np.stack([lifts[:-1], lifts[1:]])
    lengths = _choose_fade_lengths(ends, runs, limits)
    tips = _choose_tips(stations, heights, spots, ends, lengths, limits, closed) * ~held[spots]
    for at in np.flatnonzero(ends.any(axis=0) | (tips[:-1] != 0) | (tips[1:] != 0)).tolist():
        part = slice(spots[at], spots[at + 1] + 1)
        start = _Fade(lifts[at], tips[at], lengths[0, at])
        end = _Fade(lifts[at + 1], -tips[at + 1], lengths[1, at])
        changes[part] = _join_spots(stations[part], heights[part], start, end, limits)
    return changes


def _choose_fade_lengths(lifts: Floats, runs: Floats, limits: GradeLimits) -> Floats:
    """Return how far the (2, stretches) lifts take to fade. None goes past the next spot."""
    grade = max(-limits.low, limits.high, 1e-3)
    grade, sizes = USUAL_GRADE if grade == np.inf else grade, np.abs(lifts)
    # A fade is a cubic. These are the lengths at which it has the grade, and the radius.
    lengths = np.maximum(1.5 * sizes / grade, np.sqrt(6 * sizes * _RADIUS * limits.width))
    lengths += _SHORTEST_FADE * limits.width
    # As a fade comes to span its stretch, so does the one from the other end, to make one curve.
    return np.asarray(np.minimum(np.maximum(lengths, 2 * lengths[::-1] - runs), runs))


def _choose_tips(
    stations: Floats,
    heights: Floats,
    spots: np.ndarray,
    lifts: Floats,
    lengths: Floats,
    limits: GradeLimits,
    closed: bool,
) -> Floats:
    """Return what to add to the line's slope at each spot.

    A spot that is lifted more than its neighbours is a crest, and adds nothing. One in a rising row
    is tipped to run with the row, which would otherwise be a flight of steps.
    """

    def pair_up(at_starts: Floats, at_ends: Floats) -> Floats:
        """Turn values at both ends of each stretch into those behind and ahead of each spot."""
        first, last = (at_ends[-1], at_starts[0]) if closed else (at_starts[0], at_ends[-1])
        return np.stack([np.append(first, at_ends), np.append(at_starts, last)])

    runs = np.diff(stations[spots])
    others = lifts[::-1] * (1 - ease(np.minimum((runs - lengths) / lengths[::-1], 1.0)))
    outward = (others - lifts) / lengths
    behind, ahead = pair_up(outward[0], -outward[1])
    product = behind * ahead
    tips = np.divide(2 * product, behind + ahead, np.zeros(len(spots)), where=product > 0)

    # A stretch that needs nearly all of the grade has no room for a curve, so its spots lean to it.
    slopes = np.diff(heights) / np.diff(stations)
    own = pair_up(slopes[spots[:-1]], slopes[spots[1:] - 1]).mean(axis=0)
    chords = ((np.diff(heights[spots]) + lifts[1] - lifts[0]) / runs).clip(limits.low, limits.high)
    radius = _RADIUS * limits.width
    least = chords - np.sqrt((limits.high - chords) * runs / radius)
    most = chords + np.sqrt((chords - limits.low) * runs / radius)
    leaning = (own + tips).clip(pair_up(least, least), pair_up(most, most)) - (own + tips)
    # A small lift makes a small change.
    sizes = np.abs(lifts).sum(axis=0) / limits.width
    sizes = pair_up(sizes, sizes)
    return np.asarray(tips + leaning.clip(-sizes, sizes).sum(axis=0))


def _join_spots(
    stations: Floats, heights: Floats, start: _Fade, end: _Fade, limits: GradeLimits
) -> Floats:
    """Return the change in height at each point of the stretch between two spots."""
    forward, back, steps = stations - stations[0], stations[-1] - stations, np.diff(stations)
    changes = start.at(forward) + end.at(back)
    # What may be added to each edge's rise. An edge that is too steep already may stay so.
    room = np.outer([limits.low, limits.high], steps) - np.diff(heights)
    room = np.stack([np.minimum(room[0], 0.0), np.maximum(room[1], 0.0)])
    wanted = np.diff(changes)
    rises = wanted.clip(*room)
    if not (lost := wanted - rises).any():
        return changes

    # Each spot makes up what was lost on its own side, so that the line between them is left alone.
    middles, radius = forward[:-1] + steps / 2, _RADIUS * limits.width
    divide = forward[-1] * start.length / (start.length + end.length)
    shares = ((divide - forward[:-1]) / steps).clip(0, 1)
    first, second = float(lost @ shares), float(lost @ (1 - shares))
    left = _make_up(first, rises, room, steps, radius)
    left = _make_up(second + left, rises[::-1], room[:, ::-1], steps[::-1], radius)
    ramps = np.minimum(np.minimum(middles, forward[-1] - middles), forward[-1] / 8) * steps
    rises += left * ramps / ramps.sum()

    from_start = start.lift + np.append(0.0, np.cumsum(rises))
    from_end = end.lift - np.append(np.cumsum(rises[::-1])[::-1], 0.0)
    changes = np.where(forward <= divide, from_start, from_end)
    return np.asarray(np.rint(changes / _GRAIN) * _GRAIN)


def _make_up(rise: float, rises: Floats, room: Floats, steps: Floats, radius: float) -> float:
    """Add a `rise` to some edges' `rises`, in place and as near their start as there is `room`.

    Return what is left over. The rise is added as a pair of vertical curves, which grow longer
    until they span the edges, and then tighter.
    """
    if not rise:
        return 0.0
    ends = np.append(0.0, np.cumsum(steps))
    middles = ends[:-1] + steps / 2
    trials = [*((end, 1.0) for end in ends.tolist()), (ends[-1], 2.0), (ends[-1], _TIGHTEST)]

    def try_curves(trial: tuple[float, float]) -> Floats:
        length, tightness = trial
        slopes = np.minimum(middles, length - middles).clip(0) * (tightness / radius)
        return np.asarray((rises + np.sign(rise) * slopes * steps).clip(*room) - rises)

    enough = bisect_left(trials, abs(rise), key=lambda trial: abs(try_curves(trial).sum()))
    if enough == len(trials):
        added = try_curves(trials[-1])
        rises += added
        return rise - float(added.sum())
    less, more = try_curves(trials[enough - 1]), try_curves(trials[enough])
    rises += less + (more - less) * (rise - less.sum()) / (more.sum() - less.sum())
    return 0.0
