"""One edit's lines on the plan: the edges of its footprint, and the creases of its bank."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
import shapely

from ..apply.footprints import Footprint
from ..apply.grading import Grading
from ..apply.outlines import join_sections
from ..arrays import Floats, Places, count_off, to_directions, to_places, to_points
from ..geometry.lines import Run, divide_line
from ..geometry.polygons import keep_polygons, segments_of
from ..kernels.edges import HALF_WIDTH
from .mesh import NO_SEGMENTS, lengths_of, split_segments
from .true_terrain import Precision, has_verge

#: Where a corridor widens by more than this for each metre, its sides are not quite straight.
_TAPER = 0.04

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Outline(NamedTuple):
    """A footprint, the paving within its margin, or a patch that a junction adds to either.

    A relief's folds are one too, which has edges but no shape.
    """

    #: "ground", "road" or "water".
    surface: str
    #: One of Shapely's polygons, and its (n, 2, 2) edges.
    shape: Any
    edges: Floats


def cached_per_object(function: _Function) -> _Function:
    """Cache a function's last result for each first argument, for as long as that object lives."""
    cache: WeakKeyDictionary[object, tuple[object, object]] = WeakKeyDictionary()

    @wraps(function)
    def cached(owner: object, *settings: object) -> object:
        if owner not in cache or cache[owner][0] != settings:
            cache[owner] = settings, function(owner, *settings)
        return cache[owner][1]

    return cast(_Function, cached)


@cached_per_object
def outlines_of(grading: Grading, precision: Precision) -> list[Outline]:
    def trace(surface: str, part: Footprint, margin: float) -> Outline:
        shape = shapely.segmentize(shape_of(part, margin, precision.chord), precision.longest)
        return Outline(surface, shape, segments_of(shapely.boundary(shape)))

    plain, junctions = grading.footprint.plain, grading.junctions
    parts = plain, *(each.patch for each in junctions if each.patch)
    outer = "ground" if has_verge(grading) else grading.surface
    outlines = [trace(outer, part, part.margin) for part in parts]
    if has_verge(grading):
        corners = (part for each in junctions for part in each.outline_paving(plain.margin))
        outlines += [trace("road", part, 0.0) for part in (plain, *corners)]
    if grading.relief:
        outlines.append(Outline("ground", shapely.Polygon(), folds_of(grading, precision)))
    return outlines


@cached_per_object
def folds_of(grading: Grading, precision: Precision) -> Floats:
    """The (n, 2, 2) break lines of a relief."""
    folds = grading.relief.trace_folds() if grading.relief else NO_SEGMENTS
    return split_segments(folds, precision.longest)


def shape_of(footprint: Footprint, margin: float, chord: float) -> Any:
    """One of Shapely's polygons. A place is in an area if an odd number of its rings enclose it."""
    if not footprint.edges.filled:
        strips = [part for run in footprint.runs for part in _buffer_line(run, margin, chord)]
        return strips[0] if len(strips) == 1 else keep_polygons(shapely.union_all(strips))
    rings = (shapely.make_valid(shapely.Polygon(run.points[:, :2])) for run in footprint.runs)
    area = _keep_odd([keep_polygons(ring) for ring in rings])
    growth = margin - footprint.inset
    return _buffer(area, growth, chord) if growth else area


def _keep_odd(shapes: list[Any]) -> Any:
    """What an odd number of shapes cover. Taking them one by one would cost their square."""
    if not (half := len(shapes) // 2):
        return shapes[0]
    return shapely.symmetric_difference(_keep_odd(shapes[:half]), _keep_odd(shapes[half:]))


def _widest_arc(radius: Any, chord: float) -> Any:
    """The angle in radians of an arc that strays by `chord` from the line between its ends."""
    return 2 * np.arccos(np.maximum(1 - chord / np.maximum(radius, chord), 0.7))


def _buffer(shape: Any, distance: float, chord: float) -> Any:
    steps = np.ceil(np.pi / 2 / _widest_arc(abs(distance), chord))
    return shapely.buffer(shape, distance, quad_segs=int(steps))


def _buffer_line(run: Run, margin: float, chord: float) -> list[Any]:
    """Polygons that together cover all the ground within a line's half-widths.

    Shapely's own buffer has only one width, and cuts the inside of bends by a hundredth of it.
    """
    centres, halves = to_places(run.points), run.points[:, HALF_WIDTH] + margin
    distinct = np.append(True, centres[1:] != centres[:-1])
    centres, halves = centres[distinct], halves[distinct]
    if len(centres) < 2 or halves.max() < chord:
        return []
    right = _trace_right_side(centres, halves, chord, square_end=run.square[1])
    left = _trace_right_side(centres[::-1], halves[::-1], chord, square_end=run.square[0])
    ring = np.append(right, left)
    strip = shapely.Polygon(to_points(ring))
    # Where the ring crosses itself, a buffer of zero keeps all that the ring winds round.
    parts = [strip if strip.is_valid else strip.buffer(0)]
    tapers = np.abs(np.diff(halves)) > _TAPER * np.abs(np.diff(centres))
    at = np.flatnonzero(tapers[:-1] | tapers[1:]) + 1
    quad_segs = np.ceil(np.pi / 2 / _widest_arc(halves[at], chord))
    for steps in np.unique(quad_segs):
        some = at[quad_segs == steps]
        points = shapely.points(to_points(centres[some]))
        parts.extend(shapely.buffer(points, halves[some], quad_segs=int(steps)))
    return parts


def _trace_right_side(centres: Places, halves: Floats, chord: float, *, square_end: bool) -> Places:
    """The points of a line's right side, from just after its start, and then round its end."""
    steps = np.diff(centres)
    lengths, centres, halves = np.abs(steps), centres[1:], halves[1:]
    headings = steps / lengths
    turns = np.append(np.angle(headings[1:] * headings[:-1].conj()), np.pi)
    widest, is_inner = _widest_arc(halves, chord), turns < 0
    room = np.minimum(lengths, np.append(lengths[1:], 0)) / 2
    is_mitred = np.where(is_inner, halves * np.tan(-turns / 2) < room, turns < widest)
    # A turn that is too sharp for a mitre is an arc outside, and goes by way of the centre inside.
    counts = np.where(is_mitred, 1, np.where(is_inner, 3, np.ceil(turns / widest) + 1))
    counts[-1] = 2 if square_end else counts[-1]
    at, spoke = count_off(counts.astype(np.intp))
    shares = np.where(is_mitred[at], 0.5, spoke / np.maximum(counts[at] - 1, 1))
    radii = halves[at] / np.where(is_mitred, np.cos(turns / 2), 1)[at]
    radii[is_inner[at] & (spoke == 1)] = 0
    return np.asarray(centres[at] - 1j * headings[at] * to_directions(turns[at] * shares) * radii)


@cached_per_object
def creases_of(grading: Grading, precision: Precision, cell: float, paint_reach: float) -> Floats:
    """(n, 2, 2) segments along which a bank folds or its paint ends. They need not be exact."""
    footprint, bank, found = grading.footprint.plain, grading.bank, [NO_SEGMENTS]
    if not footprint.edges.filled and not footprint.half_width:
        crests = (divide_line(run.points[:, :2], precision.longest) for run in footprint.runs)
        found += [np.stack([crest[:-1], crest[1:]], axis=1) for crest in crests]
    # Cells that are fine enough show a bank's toe by themselves.
    has_toe = cell > precision.brush and not (bank.rounding or grading.roughness)
    if has_toe and (daylight := grading.daylight):
        points, ends = join_sections(footprint, daylight.sections, daylight.toes, np.inf)
        ends = ends.reshape(-1, 2)
        found.append(points[ends[daylight.toes[ends].min(axis=1) > precision.spacing], :2])
    is_straight_blend = bank.width and not (bank.smooth or len(bank.profile))
    for distance, is_wanted in (
        (bank.width, has_toe and is_straight_blend),
        (paint_reach, cell > paint_reach),
    ):
        if is_wanted:
            sections = footprint.sections(precision.longest)
            along = np.full(len(sections), distance - footprint.inset)
            points, ends = join_sections(footprint, sections, along, precision.longest)
            found.append(points[ends.reshape(-1, 2), :2])
    lengths = lengths_of(creases := np.concatenate(found))
    # A long crease would let a change to the edit alter triangles far away.
    return np.asarray(creases[(lengths > precision.spacing) & (lengths < 2 * precision.longest)])
