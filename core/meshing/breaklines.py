"""Break lines: the edges of the footprints, with the heights on either side of them.

Ground, paving, water and walls all take their edges from these, so they meet with no crack.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Flags, Floats, Indices, Places, counted_off, directions
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.segments import bin_segments, find_nearest, thin_out
from ..progress import checkpoint
from .outlines import NO_SEGMENTS, Outline, outline_of, segments_of
from .shown import BARE, PAVING, Precision, Sampled, Shown

#: The columns of each end of a segment: its place, the ground's heights on its left and right, and
#: those with the water's level in place of its bed.
PLACE, HEIGHTS, TOPS = slice(0, 2), slice(2, 4), slice(4, 6)
#: What a segment is. A seam is only where one road's paving ends and another's begins.
EDGE, SEAM, WALL_ON_LEFT, WALL_ON_RIGHT = range(4)
#: The lattice is set off by these shares of its spacing, so that no line runs through a sample.
_OFFSET = np.array([0.2357, 0.4142])
#: A segment is probed in so many parts at most, and divided so many times over.
_MOST_PARTS, _ROUNDS = 48, 5

#: Takes some points, the segments that they lie on, and the rows that those came from. It puts the
#: true values in the points' columns, and returns how far a line may miss each.
Probe = Callable[[Floats, Floats, Indices], Floats]


class BreakLines(NamedTuple):
    """They cross nowhere, and are in an order that goes by their places alone."""

    #: (n, 2, 6).
    ends: Floats
    roles: Indices

    @classmethod
    def joining(cls, several: Sequence["BreakLines"]) -> "BreakLines":
        ends, roles = (np.concatenate(each) for each in zip(NO_LINES, *several, strict=True))
        order = np.lexsort(ends[:, :, PLACE].reshape(-1, 4).T[::-1])
        return cls(ends[order], roles[order])

    def only(self, chosen: Flags | Indices) -> "BreakLines":
        return BreakLines(self.ends[chosen], self.roles[chosen])

    def walls_within(self, bounds: Rect) -> "BreakLines":
        """Those that are walls, cut off at some bounds."""
        ends, roles = self.only(self.roles >= WALL_ON_LEFT)
        start, end = ends[:, :1], ends[:, 1:]
        with np.errstate(divide="ignore"):
            shares = (np.reshape(bounds, (2, 2)) - start[..., PLACE]) / (end - start)[..., PLACE]
        first, last = shares.min(axis=1).max(axis=1), shares.max(axis=1).min(axis=1)
        shares = np.column_stack([first, last]).clip(0, 1)[..., None]
        clipped = BreakLines(start * (1 - shares) + end * shares, roles)
        return clipped.only(shares[:, 0, 0] < shares[:, 1, 0])


NO_LINES = BreakLines(np.empty((0, 2, 6)), np.empty(0, np.intp))


def boxes_of(segments: Floats) -> Floats:
    one, two = segments[:, 0, PLACE], segments[:, 1, PLACE]
    return np.hstack([np.minimum(one, two), np.maximum(one, two)])


def lengths_of(segments: Floats) -> Floats:
    return np.asarray(np.hypot(*(segments[:, 1, PLACE] - segments[:, 0, PLACE]).T))


def middles_of(segments: Floats) -> Floats:
    """As boxes."""
    return np.tile((segments[:, 0, PLACE] + segments[:, 1, PLACE]) / 2, 2)


def on_lattice(places: Floats, precision: Precision) -> Floats:
    return np.asarray((np.rint(places / precision.lattice - _OFFSET) + _OFFSET) * precision.lattice)


def tracing(shown: Shown, region: Region, more: Floats = NO_SEGMENTS) -> BreakLines:
    """The lines that meet a region: the footprints' edges, and any `more` (n, 2, 2) segments."""
    precision = shown.precision
    around = region.grown(3 * precision.longest)
    outlines = [outline_of(each, precision) for each in shown.outlined_near(around)]
    edges, hidden = _gather(outlines, around, precision)
    if not len(edges := _noded(np.concatenate([edges, more]), precision)):
        return NO_LINES
    checkpoint()
    ends = _with_heights(edges, shown)
    ends, _ = dividing(ends[region.among(boxes_of(ends))], _probing(shown), precision)
    seams = _seams(hidden, edges, precision)
    heightless = np.concatenate([seams, np.full((len(seams), 2, 4), np.nan)], axis=2)
    lines = BreakLines(ends, _roles(ends, shown)), BreakLines(heightless, np.full(len(seams), SEAM))
    return BreakLines.joining(lines)


def _gather(
    outlines: Sequence[Outline], region: Region, precision: Precision
) -> tuple[Floats, Floats]:
    """The edges in a region, and the edges of paving that junctions hide.

    At a junction only the outside of all the shapes counts. Their own edges would come too close
    together there, where a rounded corner runs out.
    """
    junctions = Region.of(rect for each in outlines for rect in each.junctions)
    steps = Region.of(rect for each in outlines for rect in each.steps)
    around = junctions.grown(precision.longest)
    edges, hidden, joined = [NO_SEGMENTS], [NO_SEGMENTS], set()
    shapes: defaultdict[str, list[object]] = defaultdict(list)
    for outline in outlines:
        for (kind, shape), own in zip(outline.shapes, outline.edges, strict=True):
            own = own[region.among(boxes_of(own))]
            inner = junctions.among(boxes_of(own))
            inner = np.delete(inner, steps.among(middles_of(own[inner])))
            edges.append(np.delete(own, inner, axis=0))
            if kind == "road":  # its own end, which lies on another road, parts nothing
                ends_here = Region.of(outline.junctions).among(boxes_of(own[inner]))
                hidden.append(np.delete(own[inner], ends_here, axis=0))
            shapes[kind] += [shape] if region.reaches(Rect(*shape.bounds)) else []
            joined |= {kind} if len(around.among(boxes_of(own))) else set()
    for kind in joined:
        own = segments_of(shapely.boundary(shapely.union_all(shapes[kind])))
        own = own[around.among(boxes_of(own))]
        edges.append(own[region.among(boxes_of(own))])
    return np.concatenate(edges), np.concatenate(hidden)


def _noded(segments: Floats, precision: Precision) -> Floats:
    """On the lattice, with none twice, and cut wherever they cross or touch."""
    if not len(segments):
        return segments
    # Shapely is much quicker with a few long lines than with many short ones.
    breaks = np.append(True, (segments[1:, 0] != segments[:-1, 1]).any(axis=1))
    used = np.column_stack([breaks, np.ones_like(breaks)])
    points = segments[used] / precision.lattice - _OFFSET
    lines = shapely.linestrings(points, indices=(np.cumsum(breaks) - 1).repeat(2)[used.ravel()])
    found = (segments_of(shapely.union_all(lines, grid_size=1.0)) + _OFFSET) * precision.lattice
    return _from_lesser_ends(found)


def _from_lesser_ends(segments: Floats) -> Floats:
    (x, y), (to_x, to_y) = segments[:, 0].T, segments[:, 1].T
    backward = (x > to_x) | ((x == to_x) & (y > to_y))
    return np.where(backward[:, None, None], segments[:, ::-1], segments)


def _with_heights(segments: Floats, shown: Shown) -> Floats:
    """Around each point, the lines that end there part the ground into sectors.

    Each sector has a height of its own, which is taken a little way into it.
    """
    places = segments[..., 0] + 1j * segments[..., 1]
    starts, angles = places.ravel(), np.angle(places[:, ::-1] - places).ravel()
    order = np.lexsort((angles, starts.imag, starts.real))
    starts, angles = starts[order], angles[order]
    is_first = np.append(True, starts[1:] != starts[:-1])
    is_last, point = np.roll(is_first, -1), np.cumsum(is_first) - 1
    following = np.where(is_last, np.flatnonzero(is_first)[point], np.arange(len(order)) + 1)
    half = (angles[following] - angles + 2 * np.pi * is_last) / 2
    into = shown.precision.aside / np.sin(half.clip(0.25, np.pi / 2))
    values = _welded(starts + directions(angles + half) * into, point, shown)[0]

    # A line has on its left the sector that it starts, and on its right the one that it ends.
    sides = np.empty((len(order), 2, 2))
    sides[order, :, 0], sides[order[following], :, 1] = values, values
    sides[1::2] = sides[1::2, :, ::-1]  # the far end looks back
    return np.concatenate([segments, sides.reshape(-1, 2, 4)], axis=2)


def _welded(places: Places, points: Indices, shown: Shown) -> tuple[Floats, Sampled]:
    """The (n, 2) heights and tops at places that lie around some `points`, which are in order.

    Those of one point that hardly differ are made one: that of paving, if there is any.
    """
    x, y = places.real.copy(), places.imag.copy()
    found, step = shown.sample(x, y, shown.ground_under(x, y)), shown.precision.step
    is_deep = np.abs(found.tops - found.heights) > step
    heights = np.where(is_deep, found.heights, found.tops)
    rising = np.lexsort((heights, points))
    apart = (np.diff(points[rising]) > 0) | (np.diff(heights[rising]) > step)
    group = np.empty_like(rising)
    group[rising] = np.cumsum(np.append(False, apart))
    ranks = 2 * (found.covers == PAVING) + (found.covers != BARE) + (found.owners >= 0)
    ranked = np.lexsort((heights, -ranks, group))
    heights = heights[ranked[group[ranked].searchsorted(group)]]
    return np.column_stack([heights, np.where(is_deep, found.tops, heights)]), found


def _beside(places: Floats, segments: Floats, precision: Precision) -> Places:
    """For places on some segments: one just to the left, and then one just to the right."""
    east, north = (segments[:, 1, PLACE] - segments[:, 0, PLACE]).T
    left = (1j * east - north) * (precision.aside / np.hypot(east, north))
    return np.asarray(
        ((places[:, 0] + 1j * places[:, 1])[:, None] + left[:, None] * (1, -1)).ravel()
    )


def _probing(shown: Shown) -> Probe:
    def probe(points: Floats, segments: Floats, _: Indices) -> Floats:
        precision, pairs = shown.precision, np.arange(len(points)).repeat(2)
        values, found = _welded(_beside(points, segments, precision), pairs, shown)
        points[:, HEIGHTS], points[:, TOPS] = (each.reshape(-1, 2) for each in values.T)
        allowed = np.full(points.shape, precision.error)
        allowed[:, TOPS][found.covers.reshape(-1, 2) != BARE] = precision.surface_error
        return allowed

    return probe


def dividing(segments: Floats, probe: Probe, precision: Precision) -> tuple[Floats, Indices]:
    """Divide segments until they keep to the true values. Return also which each was part of.

    What comes of one depends on that one alone.
    """
    done, rows = [], np.arange(len(segments))
    for turn in range(_ROUNDS):
        lengths = lengths_of(segments)
        is_short = lengths < precision.spacing * (1 if turn else 2)
        done.append((segments[is_short], rows[is_short]))
        segments, rows, lengths = segments[~is_short], rows[~is_short], lengths[~is_short]
        if not len(rows):
            break
        checkpoint()
        parts = np.ceil(lengths / (5 * precision.spacing)).clip(4 if turn else 2, _MOST_PARTS)
        owner, place = counted_off(parts.astype(np.intp) + 1)
        share = (place / parts[owner])[:, None]
        points = segments[owner, 0] * (1 - share) + segments[owner, 1] * share
        inner, allowed = np.flatnonzero((place > 0) & (place < parts[owner])), np.ones(points.shape)
        probed = points[inner]
        allowed[inner] = probe(probed, segments[owner[inner]], rows[owner[inner]])
        points[inner], keep = probed, np.zeros(len(points), bool)
        thin_out(points, allowed, np.cumsum(parts + 1).astype(np.int64), keep)
        points, owner = points[keep], owner[keep]
        starts = np.flatnonzero(owner[:-1] == owner[1:])
        is_whole = np.bincount(owner)[owner[starts]] == 2
        segments, rows = np.stack([points[starts], points[starts + 1]], 1), rows[owner[starts]]
        done.append((segments[is_whole], rows[is_whole]))
        segments, rows = segments[~is_whole], rows[~is_whole]
    segments, rows = (np.concatenate(each) for each in zip(*done, (segments, rows), strict=True))
    return segments, rows


def _roles(ends: Floats, shown: Shown) -> Indices:
    """A step at the edge of a footprint that has walls is one, and it stands outside that edge."""
    roles = np.full(len(ends), EDGE)
    walled = np.array([bool(each and each.has_walls) for each in (*shown.sharp.slots, None)])
    steps = np.flatnonzero(np.diff(ends[..., HEIGHTS]).any(axis=(1, 2)))
    if len(steps) and walled.any():
        beside = _beside(middles_of(ends[steps]), ends[steps], shown.precision)
        x, y = beside.real.copy(), beside.imag.copy()
        found = shown.sample(x, y, shown.ground_under(x, y))
        # Between two footprints, it keeps off paving.
        claims = (walled[found.owners] + 2 * (found.covers == PAVING)).reshape(-1, 2)
        sides = np.where(claims[:, 0] >= claims[:, 1], WALL_ON_RIGHT, WALL_ON_LEFT)
        roles[steps] = np.where(walled[found.owners].reshape(-1, 2).any(axis=1), sides, EDGE)
    return roles


def _seams(hidden: Floats, edges: Floats, precision: Precision) -> Floats:
    """The hidden edges of paving, in short parts, but for those near an edge that shows."""
    parts = np.ceil(lengths_of(hidden) / (precision.longest / 4)).astype(np.intp)
    owner, place = counted_off(parts)
    shares = ((place[:, None] + (0, 1)) / parts[owner, None])[..., None]
    seams = on_lattice(hidden[owner, :1] * (1 - shares) + hidden[owner, 1:] * shares, precision)
    bins = bin_segments(edges, precision.longest)
    is_clear = find_nearest(bins, seams.reshape(-1, 2), precision.spacing).reshape(-1, 2) < 0
    seams = seams[is_clear.all(axis=1)]
    return _from_lesser_ends(seams[(seams[:, 0] != seams[:, 1]).any(axis=1)])
