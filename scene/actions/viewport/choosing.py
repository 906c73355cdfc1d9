"""Which dot has the handles, and which stretch its menu acts on."""

import numpy as np
from bpy.types import Object

from ....core.arrays import Indices
from ...curves import points
from ...curves.splines import points_of
from ...update import finished_lines, state
from ..edits.stretches import Dot, list_between
from .dots import Grip


def choose(curve: Object, spline: int, index: int, *, extend: bool = False) -> None:
    """Give a dot the handles. With `extend`, also choose the stretch from the last chosen dot."""
    before = find_chosen(curve)
    other = before.index if extend and before and before.number == spline else index
    first, last = sorted((index, other))
    state.current().chosen = state.Chosen(
        curve.session_uid, spline, index, first, last, is_by_hand=first < last
    )


def choose_for_menu(curve: Object, grip: Grip) -> bool:
    """Choose the stretch after a grip, unless Shift has chosen one there. False on an area."""
    spline = curve.data.splines[grip.spline]
    if not finished_lines.is_corridor(curve, spline):
        return False
    count = len(points_of(spline))
    start, nearest = Dot(curve, grip.spline, int(grip.at) % count), round(grip.at) % count
    chosen = state.current().chosen if find_chosen(curve) else None
    is_within = chosen and chosen.spline == grip.spline and chosen.first <= grip.at <= chosen.last
    if chosen and chosen.is_by_hand and is_within:
        state.current().chosen = chosen._replace(dot=nearest)
    else:
        state.current().chosen = state.Chosen(
            curve.session_uid, grip.spline, nearest, start.index, start.neighbour, is_by_hand=False
        )
    return True


def find_chosen(curve: Object) -> Dot | None:
    """The dot of a corridor that has the handles. An undo may have taken it away."""
    chosen = state.current().chosen
    if not (chosen and chosen.curve == curve.session_uid and points.are_plain(curve)):
        return None
    splines = curve.data.splines[chosen.spline : chosen.spline + 1]
    highest = max(chosen.dot, chosen.first, chosen.last)
    is_there = splines and highest < len(points_of(splines[0]))
    is_corridor = is_there and finished_lines.is_corridor(curve, splines[0])
    return Dot(curve, chosen.spline, chosen.dot) if is_corridor else None


def list_chosen(curve: Object) -> Indices:
    """The indices of the dots of the chosen stretch, in order."""
    chosen = state.current().chosen
    if not (chosen and find_chosen(curve)):
        return np.empty(0, dtype=np.intp)
    return list_between(*(Dot(curve, chosen.spline, at) for at in (chosen.first, chosen.last)))
