"""Break lines: the edges of the footprints, with the true heights on either side of them.

Ground, paving, water and walls all take their edges from these lines, so they meet with no crack.
The footprints' outlines are snapped and split where they cross. Each segment is then probed on both
sides, and subdivided until its straight heights keep to the true ones.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..apply.grading import Grading
from ..arrays import Flags, Floats, Indices, count_off
from ..geometry.polygons import segments_of
from ..geometry.region import Rect, Region
from ..kernels.segments import find_nearest, index_segments, simplify
from ..progress import allow_pause, checkpoint
from .mesh import NO_SEGMENTS, boxes_of, lengths_of, middles_of, split_segments
from .outlines import outlines_of
from .true_terrain import BARE, PAVING, Precision, Probed, TrueTerrain

#: The columns of each end of a segment: its place, the ground's heights on its left and right, and
#: those heights with the water's level in place of its bed.
PLACE, HEIGHTS, TOPS = slice(0, 2), slice(2, 4), slice(4, 6)
#: The roles of a segment. A seam only parts one road's paving from another's, and has no heights.
EDGE, SEAM, WALL_ON_LEFT, WALL_ON_RIGHT = range(4)
#: The snapping grid is offset by these shares of its step, so that no line runs through a sample.
_OFFSET = np.array([0.2357, 0.4142])
#: A segment is probed in at most this many parts, in each of at most this many rounds.
_MOST_PARTS, _ROUNDS = 48, 5


class BreakLines(NamedTuple):
    """Segments that cross nowhere, in an order that depends only on their places."""

    #: (n, 2, 6).
    ends: Floats
    roles: Indices

    @classmethod
    def join(cls, several: Sequence["BreakLines"]) -> "BreakLines":
        ends, roles = (np.concatenate(each) for each in zip(NO_LINES, *several, strict=True))
        return cls(ends, roles).select(np.lexsort(ends[:, :, PLACE].reshape(-1, 4).T[::-1]))

    def select(self, chosen: Flags | Indices) -> "BreakLines":
        return BreakLines(self.ends[chosen], self.roles[chosen])

    def walls_within(self, bounds: Rect) -> "BreakLines":
        """The segments that are walls, clipped to a rectangle."""
        ends, roles = self.select(self.roles >= WALL_ON_LEFT)
        start, end = ends[:, :1], ends[:, 1:]
        with np.errstate(divide="ignore"):
            shares = (np.reshape(bounds, (2, 2)) - start[..., PLACE]) / (end - start)[..., PLACE]
        first, last = shares.min(axis=1).max(axis=1), shares.max(axis=1).min(axis=1)
        shares = np.column_stack([first, last]).clip(0, 1)[..., None]
        clipped = BreakLines(start * (1 - shares) + end * shares, roles)
        return clipped.select(shares[:, 0, 0] < shares[:, 1, 0])


NO_LINES = BreakLines(np.empty((0, 2, 6)), np.empty(0, np.intp))


def snap(places: Floats, precision: Precision) -> Floats:
    return np.asarray((np.rint(places / precision.snap - _OFFSET) + _OFFSET) * precision.snap)


def trace_lines(terrain: TrueTerrain, region: Region, more: Floats = NO_SEGMENTS) -> BreakLines:
    """The lines that meet a region: the footprints' edges, and any `more` (n, 2, 2) segments."""
    precision = terrain.precision
    around = region.grow(3 * precision.longest)
    edges, hidden = _gather_edges(terrain.find_outlined(around), around, precision)
    allow_pause()
    if not len(edges := _node(np.concatenate([edges, more]), precision)):
        return NO_LINES
    checkpoint()

    def probe(points: Floats, segments: Floats) -> Floats:
        pairs = np.arange(len(points)).repeat(2)
        values, found = _probe_around(_beside(points, segments, precision), pairs, terrain)
        points[:, HEIGHTS], points[:, TOPS] = (each.reshape(-1, 2) for each in values.T)
        allowed = np.full(points.shape, precision.error)
        allowed[:, TOPS][found.covers.reshape(-1, 2) != BARE] = precision.surface_error
        return allowed

    ends = _add_heights(edges, terrain)
    ends, _ = subdivide(ends[region.find_meeting(boxes_of(ends))], probe, precision)
    lines = BreakLines(ends, _find_roles(ends, terrain))
    return BreakLines.join([lines, _find_seams(hidden, edges, precision)])


def _gather_edges(
    gradings: Sequence[Grading], region: Region, precision: Precision
) -> tuple[Floats, Floats]:
    """Return the outlines' edges in a region, and the edges of paving that junctions hide.

    At a junction only the outside of all the shapes counts. Their own edges would come too close
    together there, where a rounded corner runs out. They do count where the two make a step.
    """
    junctions = Region.of(it.core for each in gradings for it in each.junctions if it.blend)
    steps = Region.of(it.core for each in gradings for it in each.junctions if not it.blend)
    around = junctions.grow(precision.longest)
    edges, hidden, joined = [NO_SEGMENTS], [NO_SEGMENTS], set()
    shapes: defaultdict[str, list[object]] = defaultdict(list)
    for grading in gradings:
        allow_pause()
        for surface, shape, own in outlines_of(grading, precision):
            own = own[region.find_meeting(boxes_of(own))]
            inner = junctions.find_meeting(boxes_of(own))
            inner = np.delete(inner, steps.find_meeting(np.tile(middles_of(own[inner]), 2)))
            edges.append(np.delete(own, inner, axis=0))
            if surface == "road":  # a road's own end lies on the other road, and parts nothing
                ends = Region.of(each.core for each in grading.junctions if each.blend)
                hidden.append(
                    np.delete(own[inner], ends.find_meeting(boxes_of(own[inner])), axis=0)
                )
            if region.reaches(Rect(*shape.bounds)):
                shapes[surface].append(shape)
            if len(around.find_meeting(boxes_of(own))):
                joined.add(surface)
    for surface in sorted(joined):
        outside = segments_of(shapely.boundary(shapely.union_all(shapes[surface])))
        outside = outside[around.find_meeting(boxes_of(outside))]
        edges.append(outside[region.find_meeting(boxes_of(outside))])
    return np.concatenate(edges), np.concatenate(hidden)


def _node(segments: Floats, precision: Precision) -> Floats:
    """Snap segments, split them wherever they cross or touch, and drop the duplicates."""
    if not len(segments):
        return segments
    # Shapely is much quicker with a few long lines than with many short ones.
    breaks = np.append(True, (segments[1:, 0] != segments[:-1, 1]).any(axis=1))
    used = np.column_stack([breaks, np.ones_like(breaks)])
    points = segments[used] / precision.snap - _OFFSET
    lines = shapely.linestrings(points, indices=(np.cumsum(breaks) - 1).repeat(2)[used.ravel()])
    noded = segments_of(shapely.union_all(lines, grid_size=1.0))
    return _put_lesser_end_first((noded + _OFFSET) * precision.snap)


def _put_lesser_end_first(segments: Floats) -> Floats:
    (x, y), (to_x, to_y) = segments[:, 0].T, segments[:, 1].T
    backward = (x > to_x) | ((x == to_x) & (y > to_y))
    return np.where(backward[:, None, None], segments[:, ::-1], segments)


def _add_heights(segments: Floats, terrain: TrueTerrain) -> Floats:
    """Extend (n, 2, 2) segments to (n, 2, 6), with the heights on both sides of their ends.

    The segments that end at a point divide the ground around it into sectors. Each sector has a
    height of its own, which is taken a little way into it.
    """
    starts, ways = segments.reshape(-1, 2), (segments[:, ::-1] - segments).reshape(-1, 2)
    angles = np.arctan2(ways[:, 1], ways[:, 0])
    order = np.lexsort((angles, starts[:, 1], starts[:, 0]))
    starts, angles = starts[order], angles[order]
    is_first = np.append(True, (starts[1:] != starts[:-1]).any(axis=1))
    is_last, point = np.roll(is_first, -1), np.cumsum(is_first) - 1
    following = np.where(is_last, np.flatnonzero(is_first)[point], np.arange(len(order)) + 1)
    half = (angles[following] - angles + 2 * np.pi * is_last) / 2
    depth = terrain.precision.aside / np.sin(half.clip(0.25, np.pi / 2))
    inward = np.column_stack([np.cos(angles + half), np.sin(angles + half)])
    values, _ = _probe_around(starts + inward * depth[:, None], point, terrain)

    # A segment has on its left the sector that it starts, and on its right the one that it ends.
    sides = np.empty((len(order), 2, 2))
    sides[order, :, 0], sides[order[following], :, 1] = values, values
    sides[1::2] = sides[1::2, :, ::-1]  # the far end looks back along the segment
    return np.concatenate([segments, sides.reshape(-1, 2, 4)], axis=2)


def _probe_around(places: Floats, points: Indices, terrain: TrueTerrain) -> tuple[Floats, Probed]:
    """Probe places, each of which lies beside one of some rising `points` of the lines.

    Return the height and the top at each place as (n, 2), and all that was found. Heights around
    one point that hardly differ are made one, which is that of the paving if there is any.
    """
    found, step = terrain.probe(places), terrain.precision.step
    is_deep = np.abs(found.tops - found.heights) > step
    heights = np.where(is_deep, found.heights, found.tops)
    rising = np.lexsort((heights, points))
    is_apart = (np.diff(points[rising]) > 0) | (np.diff(heights[rising]) > step)
    group = np.empty_like(rising)
    group[rising] = np.cumsum(np.append(False, is_apart))
    ranks = 2 * (found.covers == PAVING) + (found.covers != BARE) + (found.owners >= 0)
    ranked = np.lexsort((heights, -ranks, group))
    heights = heights[ranked[group[ranked].searchsorted(group)]]
    return np.column_stack([heights, np.where(is_deep, found.tops, heights)]), found


def _beside(points: Floats, segments: Floats, precision: Precision) -> Floats:
    """For a point on each of n segments: a place just to its left, and then one to its right."""
    east, north = (segments[:, 1, PLACE] - segments[:, 0, PLACE]).T
    left = np.column_stack([-north, east]) * (precision.aside / np.hypot(east, north))[:, None]
    return np.hstack([points[:, PLACE] + left, points[:, PLACE] - left]).reshape(-1, 2)


def subdivide(
    segments: Floats, probe: Callable[[Floats, Floats], Floats], precision: Precision
) -> tuple[Floats, Indices]:
    """Subdivide (n, 2, k) segments, each by itself, until they keep to the true values.

    `probe` takes (m, k) points and the segments that they lie on. It writes the true values into
    the points' columns, and returns how far a segment may miss each value. Return the new segments,
    and the row of the segment that each was a part of.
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
        owner, number = count_off(counts := parts.astype(np.intp) + 1)
        share = (number / parts[owner])[:, None]
        points = segments[owner, 0] * (1 - share) + segments[owner, 1] * share
        inner = np.flatnonzero((number > 0) & (number < parts[owner]))
        probed, allowed = points[inner], np.ones(points.shape)
        allowed[inner] = probe(probed, segments[owner[inner]])
        points[inner] = probed
        keep = simplify(points, allowed, counts)
        points, owner = points[keep], owner[keep]
        starts = np.flatnonzero(owner[:-1] == owner[1:])
        is_whole = np.bincount(owner)[owner[starts]] == 2
        segments, rows = np.stack([points[starts], points[starts + 1]], 1), rows[owner[starts]]
        done.append((segments[is_whole], rows[is_whole]))
        segments, rows = segments[~is_whole], rows[~is_whole]
    segments, rows = (np.concatenate(each) for each in zip(*done, (segments, rows), strict=True))
    return segments, rows


def _find_roles(ends: Floats, terrain: TrueTerrain) -> Indices:
    """A step at the edge of a footprint that has walls is a wall, and stands outside that edge."""
    roles = np.full(len(ends), EDGE)
    has_walls = np.array([bool(each and each.has_walls) for each in (*terrain.sharp.slots, None)])
    steps = np.flatnonzero(np.diff(ends[..., HEIGHTS]).any(axis=(1, 2)))
    if len(steps) and has_walls.any():
        found = terrain.probe(_beside(middles_of(ends[steps]), ends[steps], terrain.precision))
        is_walled = has_walls[found.owners].reshape(-1, 2)
        # Between two footprints, the wall keeps off the one that is paved.
        left, right = (is_walled + 2 * (found.covers == PAVING).reshape(-1, 2)).T
        # Within one footprint, as between terraces, it stands on the lower side.
        is_left_higher = np.diff(ends[steps][..., HEIGHTS]).sum(axis=(1, 2)) < 0
        is_within = np.diff(found.owners.reshape(-1, 2))[:, 0] == 0
        is_on_right = np.where(is_within, is_left_higher, left >= right)
        sides = np.where(is_on_right, WALL_ON_RIGHT, WALL_ON_LEFT)
        roles[steps] = np.where(is_walled.any(axis=1), sides, EDGE)
    return roles


def _find_seams(hidden: Floats, edges: Floats, precision: Precision) -> BreakLines:
    """The `hidden` edges of paving in short parts, less the parts near one of the other `edges`."""
    seams = snap(split_segments(hidden, precision.longest / 4), precision)
    index = index_segments(edges, precision.longest)
    is_clear = find_nearest(index, seams.reshape(-1, 2), precision.spacing).reshape(-1, 2) < 0
    seams = _put_lesser_end_first(seams[is_clear.all(axis=1) & (lengths_of(seams) > 0)])
    no_heights = np.full((len(seams), 2, 4), np.nan)
    return BreakLines(np.concatenate([seams, no_heights], axis=2), np.full(len(seams), SEAM))
