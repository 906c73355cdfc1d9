"""Decide which stretches of a corridor are bridges and tunnels, and how it runs through them.

A *stretch* is a pair of stations, (from, to). Nothing here remembers an earlier result. So that a
structure does not flicker during a drag, each of its ends moves by degrees as the road does.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ..apply.grading import SpanKind
from ..arrays import Floats, find_runs, ramp
from ..edits.combinations import asks_for_structures
from ..edits.shape_checks import Structure
from ..edits.shapes import Corridor
from ..geometry.lines import close_loop, divide_with_stations, measure_stations
from ..kernels.edges import HALF_WIDTH, Z
from ..kernels.lines import cut_to_grade, smooth_heights
from .grade_line import span_gaps
from .sizes import measure_shell
from .survey import Survey

Interval = tuple[float, float]

# These are in half-widths.
#: The depth is read this often, and averaged over this length.
_READING, _SMOOTHING = 0.5, 4
#: A structure runs on this far past the place where the depth comes back to its limit.
_OVERRUN = 2.5
#: A shorter structure is not made, and a shorter piece of ground does not part two.
_SHORTEST = 1.5
#: Ground of this length between two structures is kept whole. Less of it shrinks quickly.
_APART = 6
#: The length of the vertical curve at each end of a forced structure.
_CURVE = 4
#: A structure has its whole overrun once the depth passes its limit by this share.
_FULL_EXCESS = 0.04
#: An end lies a multiple of this from a reading. So rounding in the stations, when the line grows
#: somewhere before a structure, does not count as a change to that structure.
_GRAIN = 2.0**-12


def is_plain(edit: Corridor) -> bool:
    """Whether a corridor neither makes structures nor sees them, like those of a format 1 file.

    It still has gaps and bridges water, but it and the later edits see only what is on the ground.
    A road of no width is plain too, since the sizes of structures follow from the width.
    """
    asks = edit.structures or asks_for_structures(edit.options)
    is_road = edit.surface == "road" and np.any(edit.half_widths)
    return not (asks and is_road) or edit.target == "relative"


def select(structures: Iterable[tuple[str, float, float]], *kinds: str) -> list[Interval]:
    """Return the stretches of the structures of some kinds."""
    return [(start, end) for kind, start, end in structures if kind in kinds]


def unite(stretches: Iterable[Interval], within: float = 0.0) -> list[Interval]:
    """Put stretches in order, and join those that come `within` a distance of one another."""
    united: list[Interval] = []
    for start, end in sorted(stretches):
        if united and start <= united[-1][1] + within:
            united[-1] = united[-1][0], max(end, united[-1][1])
        else:
            united.append((start, end))
    return united


def subtract(stretches: Iterable[Interval], taken: Iterable[Interval]) -> list[Interval]:
    """Return what is left of some stretches.

    >>> subtract([(0, 10), (20, 30)], [(4, 6), (15, 25)])
    [(0, 4), (6, 10), (25, 30)]
    """
    left, taken = [], unite(taken)
    for start, end in stretches:
        inner = [each for each in taken if each[0] < end and each[1] > start]
        ends = [start, *(station for each in inner for station in each), end]
        left += [(a, b) for a, b in zip(ends[::2], ends[1::2], strict=True) if a < b]
    return left


def overlaps(stretch: Interval, others: Iterable[Interval]) -> bool:
    return any(start <= stretch[1] and stretch[0] <= end for start, end in others)


def find_spot_stations(edit: Corridor) -> tuple[float, ...]:
    """Return the stations of the points that have spot heights."""
    if edit.spot_heights is None:
        return ()
    stations = measure_stations(edit.points)
    return tuple(stations[~np.isnan(np.asarray(edit.spot_heights))].tolist())


def straighten(edit: Corridor, line: Floats) -> Floats:
    """Keep a line that follows the ground out of the dip under each of its forced bridges.

    Likewise keep it off the hill over each tunnel. No height outside those stretches changes.
    """
    curve = _CURVE * (float(line[:, HALF_WIDTH].max()) + edit.margin)
    if edit.target != "follow" or not (edit.structures and curve):
        return line
    stations, heights = measure_stations(line), line[:, Z].copy()
    lap = float(stations[-1]) if edit.closed else 0.0
    spots = _repeat([(each, each) for each in find_spot_stations(edit)], lap)
    if lap:  # a structure may pass the start, so work on three laps and keep the middle one
        stations = np.concatenate([stations[:-1] - lap, stations[:-1], stations + lap])
        heights = close_loop(np.tile(heights[:-1], 3))
    for kind, way in ("bridge", 1), ("tunnel", -1):
        for start, end in subtract(unite(_repeat(select(edit.structures, kind), lap)), spots):
            part = slice(stations.searchsorted(start), stations.searchsorted(end, "right"))
            # A loop that is all one structure has no ends to run between.
            if part.stop - part.start > 2 and end - start < (2 * lap or np.inf):
                heights[part] = way * _span_dip(stations[part], way * heights[part], curve)
    first, line = len(line) - 1 if lap else 0, line.copy()
    line[:, Z] = heights[first : first + len(line)]
    if lap:
        line[-1, Z] = line[0, Z]
    return line


def _span_dip(stations: Floats, heights: Floats, curve: float) -> Floats:
    """Raise a line to a chord, which it reaches by a vertical curve inside each end."""
    curve = min(curve, float(stations[-1] - stations[0]) / 3)
    corners = stations[[0, -1]] + np.array([curve, -curve]) / 2
    chord = np.interp(stations, corners, np.interp(corners, stations, heights), -np.inf, -np.inf)
    raised, smooth = (
        smooth_heights(stations, each, curve, closed=False)
        for each in (np.maximum(heights, chord), heights)
    )
    # Towards the ends, give back what smoothing has taken from the line's own bends.
    inward = np.minimum(stations - stations[0], stations[-1] - stations)
    return np.asarray(raised + (heights - smooth) * ramp(inward, curve, 0))


def find_by_depth(edit: Corridor, line: Floats, unit: float, survey: Survey) -> list[Structure]:
    """Return the viaducts and tunnels that a finished line's fill and cut call for.

    `unit` is the half-width with the margin. They may run past the line's ends.
    """
    if not survey.has_ground or (edit.bridge_height is None and edit.tunnel_depth is None):
        return []
    points, stations = divide_with_stations(line[:, : Z + 1], _READING * unit)
    fills = points[:, Z] - span_gaps(stations, survey.heights_along(points), ())
    smooth = smooth_heights(stations, fills, _SMOOTHING * unit, closed=edit.closed)
    roofed = measure_shell(edit, "tunnel")
    found = []
    kinds: list[tuple[SpanKind, int, float | None]]
    kinds = [("bridge", 1, edit.bridge_height), ("tunnel", -1, edit.tunnel_depth)]
    for kind, way, limit in kinds:
        if limit is not None and (way * smooth > limit).any():
            deep = _overrun(stations, way * smooth - limit, _FULL_EXCESS * (limit or unit), unit)
            # A deck stops before it meets the ground, and a bore before it comes out of it.
            least = limit / 4 if way > 0 else min(limit, roofed)
            shallow = find_positive(stations, least - way * fills)
            found += [Structure(kind, *each) for each in subtract(deep, shallow)]
    return found


def _overrun(stations: Floats, excess: Floats, full: float, unit: float) -> list[Interval]:
    """Return the stretches in which `excess` is positive, each with an overrun at both ends.

    The overrun grows with the excess, and has its whole length once that reaches `full`.
    """
    finer = np.union1d(stations, np.ravel(find_positive(stations, excess - full)))
    runs = np.minimum(np.interp(finer, stations, excess) / full, 1) * _OVERRUN * unit
    return find_positive(finer, -cut_to_grade(finer, -runs, 1.0))


def find_positive(stations: Floats, values: Floats) -> list[Interval]:
    """Return the stretches in which some values, joined by straight lines, are above zero."""
    inner = find_runs(values > 0) - (0, 1)
    outer = (inner + np.array([-1, 1])).clip(0, len(values) - 1)
    shares = values[inner] / np.where(inner == outer, 1, values[inner] - values[outer])
    steps = np.rint(shares * (stations[outer] - stations[inner]) / _GRAIN) * _GRAIN
    return [(start, end) for start, end in (stations[inner] + steps).tolist()]


def settle(
    edit: Corridor,
    needed: Sequence[Structure],
    by_depth: Sequence[Structure],
    barred: Sequence[Interval],
    length: float,
    unit: float,
) -> list[Structure]:
    """Make one list, in order, of structures that do not overlap.

    Those that are `needed`, at crossings or by the user's word, are kept however short they are.
    None lies on a `barred` stretch. `length` is the line's, and `unit` as for `find_by_depth`.
    """
    lap, settled = length if edit.closed else 0.0, []
    barred = _repeat(barred, lap)
    kinds: list[tuple[SpanKind, str, float | None]]
    kinds = [("bridge", "tunnel", edit.bridge_height), ("tunnel", "bridge", edit.tunnel_depth)]
    for kind, other, limit in kinds:
        kept = _repeat(select(needed, kind), lap)
        found = unite([*kept, *_repeat(select(by_depth, kind), lap)], 1e-3)
        if limit is not None:
            found = unite(_draw_together(found, _APART * unit), _SHORTEST * unit)
        found = subtract(found, [*barred, *subtract(_repeat(select(needed, other), lap), kept)])
        found = [it for it in found if it[1] - it[0] > _SHORTEST * unit or overlaps(it, kept)]
        barred = [*barred, *found]
        on_line = subtract(found, [(-np.inf, 0.0), (length, np.inf)])
        settled += [Structure(kind, float(a), float(b)) for a, b in on_line if b - a > 1e-3]
    return sorted(settled, key=lambda each: each.start)


def _draw_together(stretches: Sequence[Interval], apart: float) -> list[Interval]:
    """Lengthen towards one another the stretches that are less than `apart`.

    One that has only just appeared is short, and so has little pull.
    """
    drawn = list(stretches)
    for (start, end), (next_start, next_end) in pairwise(stretches):
        pull = min(apart - (next_start - end), end - start, next_end - next_start) / 2
        if (pull := min(pull, next_start - end)) > 0:
            drawn += [(end, end + pull), (next_start - pull, next_start)]
    return drawn


def _repeat(stretches: Iterable[Interval], lap: float) -> list[Interval]:
    """Return some stretches, with a copy a `lap` before and after each unless that is zero."""
    return [(a + by, b + by) for a, b in stretches for by in ((-lap, 0, lap) if lap else (0,))]
