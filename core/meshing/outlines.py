"""One edit's lines on the plan: the edge of its footprint, and the creases of its bank."""

from collections.abc import Callable, Sequence
from functools import reduce, wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import shapely

from ..apply.footprints import Footprint
from ..apply.grading import Grading
from ..apply.outlines import join_sections
from ..arrays import Floats, Places, counted_off, directions
from ..geometry.lines import Run, divided
from ..geometry.rect import Rect
from ..kernels.edges import HALF_WIDTH
from .shown import Precision

Result = TypeVar("Result")

NO_SEGMENTS = np.empty((0, 2, 2))
#: Where a corridor widens by more than this for each metre, its sides are not quite straight.
_TAPER = 0.04


class Outline(NamedTuple):
    #: Polygons, each with what it is made of: "ground", "road" or "water".
    shapes: list[tuple[str, Any]]
    #: For each, its edges as (n, 2, 2).
    edges: list[Floats]
    #: Where it runs into other footprints with no step, so that their edges are hidden there.
    junctions: Sequence[Rect]
    #: Where it does so at another height.
    steps: Sequence[Rect]


def _kept_with_grading(function: Callable[..., Result]) -> Callable[..., Result]:
    """Remember the last result for each grading, for as long as that lives."""
    known: WeakKeyDictionary[Grading, tuple[object, Result]] = WeakKeyDictionary()

    @wraps(function)
    def remembered(grading: Grading, *settings: object) -> Result:
        if grading not in known or known[grading][0] != settings:
            known[grading] = settings, function(grading, *settings)
        return known[grading][1]

    return remembered


@_kept_with_grading
def outline_of(grading: Grading, precision: Precision) -> Outline:
    footprint, own, surface = grading.footprint, grading.footprint.plain, grading.surface
    parts = [(surface, each, each.margin) for each in (own, *footprint.patches)]
    if surface == "road" and (own.margin or footprint.has_bare_patches):
        parts = [("ground", each, margin) for _, each, margin in parts]
        parts += [(surface, each, 0.0) for each in (own, *footprint.paved_patches)]
    shapes = [(kind, _shape_of(each, margin, precision)) for kind, each, margin in parts]
    shapes = [(kind, shapely.segmentize(each, precision.longest)) for kind, each in shapes]
    edges = [segments_of(shapely.boundary(each)) for _, each in shapes]
    return Outline(shapes, edges, footprint.seams, footprint.steps)


def segments_of(lines: Any) -> Floats:
    """Those of one of Shapely's lines, or of several."""
    points, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    starts = np.flatnonzero(line[:-1] == line[1:])
    return np.stack([points[starts], points[starts + 1]], axis=1)


def _shape_of(footprint: Footprint, margin: float, precision: Precision) -> Any:
    if not footprint.edges.filled:
        strips = [part for run in footprint.runs for part in _strip(run, margin, precision.chord)]
        return strips[0] if len(strips) == 1 else _polygons(shapely.union_all(strips))
    rings = (shapely.make_valid(shapely.Polygon(run.points[:, :2])) for run in footprint.runs)
    area = reduce(shapely.symmetric_difference, map(_polygons, rings))
    if growth := margin - footprint.inset:
        quarter = np.pi / 2 / _turn_within(abs(growth), precision.chord)
        return shapely.buffer(area, growth, quad_segs=int(np.ceil(quarter)))
    return area


def _polygons(shape: Any) -> Any:
    """Without the lines and points that mending a shape can leave."""
    if isinstance(shape, shapely.Polygon | shapely.MultiPolygon):
        return shape
    parts = shapely.get_parts(shapely.get_parts(shape))
    return shapely.multipolygons(parts[shapely.get_dimensions(parts) == 2])


def _turn_within(radius: Any, chord: float) -> Any:
    """The angle of an arc whose chord keeps that close to it."""
    return 2 * np.arccos(np.maximum(1 - chord / np.maximum(radius, chord), 0.7))


def _strip(run: Run, margin: float, chord: float) -> list[Any]:
    """Polygons that together are all the ground within a line's half-widths.

    Shapely's own buffer has one width, and cuts the inside of bends by a hundredth of that.
    """
    centres, halves = run.points[:, 0] + 1j * run.points[:, 1], run.points[:, HALF_WIDTH] + margin
    distinct = np.append(True, centres[1:] != centres[:-1])
    centres, halves = centres[distinct], halves[distinct]
    if len(centres) < 2 or halves.max() < chord:
        return []
    ring = np.concatenate(
        [
            _right_side(centres, halves, chord, square=run.square[1]),
            _right_side(centres[::-1], halves[::-1], chord, square=run.square[0]),
        ]
    )
    strip = shapely.Polygon(np.column_stack([ring.real, ring.imag]))
    # Where the ring crosses itself, a buffer of nothing keeps all that it winds round.
    parts = [strip if strip.is_valid else strip.buffer(0)]
    tapers = np.abs(np.diff(halves)) > _TAPER * np.abs(np.diff(centres))
    for at in np.flatnonzero(tapers[:-1] | tapers[1:]) + 1:
        quarter = int(np.ceil(np.pi / 2 / _turn_within(halves[at], chord)))
        disc = shapely.Point(centres[at].real, centres[at].imag).buffer(halves[at], quarter)
        parts.append(disc)
    return parts


def _right_side(centres: Places, halves: Floats, chord: float, *, square: bool) -> Places:
    """The points of one side, from just after the start, and then round the end."""
    steps = np.diff(centres)
    lengths, centres, halves = np.abs(steps), centres[1:], halves[1:]
    headings = steps / lengths
    turns = np.append(np.angle(headings[1:] * headings[:-1].conj()), np.pi)
    most = _turn_within(halves, chord)
    room = np.minimum(lengths, np.append(lengths[1:], 0)) / 2
    inner = turns < 0
    mitred = np.where(inner, halves * np.tan(-turns / 2) < room, turns < most)
    # Outside a turn it is an arc. Inside one that is too tight, it goes by way of the centre.
    counts = np.where(mitred, 1, np.where(inner, 3, np.ceil(turns / most) + 1)).astype(np.intp)
    counts[-1] = 2 if square else counts[-1]
    at, spoke = counted_off(counts)
    shares = np.where(mitred[at], 0.5, spoke / np.maximum(counts[at] - 1, 1))
    radii = halves[at] / np.where(mitred, np.cos(turns / 2), 1)[at]
    radii[inner[at] & (spoke == 1)] = 0
    return np.asarray(centres[at] - 1j * headings[at] * directions(turns[at] * shares) * radii)


@_kept_with_grading
def creases_of(grading: Grading, precision: Precision, cell: float, reach: float) -> Floats:
    """Segments along which its bank folds, or its paint ends at `reach`. They need not be exact."""
    footprint, bank, found = grading.footprint.plain, grading.bank, [NO_SEGMENTS]
    if not footprint.edges.filled and not footprint.half_width:  # a crest
        crests = (divided(run.points[:, :2], precision.longest) for run in footprint.runs)
        found += [np.stack([crest[:-1], crest[1:]], axis=1) for crest in crests]
    # Cells that are fine enough show a toe by themselves.
    has_toe = cell > precision.brush and not (bank.rounding or grading.roughness)
    if has_toe and (daylight := grading.daylight):
        toes = daylight.toes
        points, ends = join_sections(footprint, daylight.sections, toes, np.inf)
        ends = ends.reshape(-1, 2)
        found.append(points[ends[toes[ends].min(axis=1) > precision.spacing], :2])
    runs = [bank.width] if has_toe and bank.width and not (bank.smooth or len(bank.profile)) else []
    runs += [reach] if cell > reach else []
    for run in runs:
        sections = footprint.sections(precision.longest)
        along = np.full(len(sections), run - footprint.inset)
        points, ends = join_sections(footprint, sections, along, precision.longest)
        found.append(points[ends.reshape(-1, 2), :2])
    creases = np.concatenate(found)
    lengths = np.hypot(*(creases[:, 1] - creases[:, 0]).T)
    # A long one would let a change be felt far away.
    return np.asarray(creases[(lengths > precision.spacing) & (lengths < 2 * precision.longest)])
