"""Edges: the straight pieces of outlines and centre lines, and the search for those near a block.

A *run* is one unbroken line of edges: a ring of an area, or a corridor between two gaps.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from .blocks import measure_offset
from .boxes import BoxTree, build_tree, find_boxes
from .compiling import DoubleTable, F, Hashes, Ints, IntTable, Records, helper, kernel, record
from .hashes import WordTable, hash_words
from .scalars import clamp, split

#: The columns of a footprint's points. Cross fall is the rise to the left for each metre.
X, Y, Z, HALF_WIDTH, CROSS_FALL, STRENGTH = range(6)
COLUMNS = 6

#: Stations are whole numbers of this length. So the length between two edges keeps its bits when
#: the line grows somewhere else.
TICK = 2.0**-14

_PAIR = np.float64, 2
EDGE = record(
    # At the edge's start and at its end. `half` is the half-width with the margin.
    x=_PAIR,
    y=_PAIR,
    z=_PAIR,
    half=_PAIR,
    fall=_PAIR,
    strength=_PAIR,
    # Its direction and length.
    ux=np.float64,
    uy=np.float64,
    length=np.float64,
    # How far along its run the edge starts; and the run's length if that is a loop, or else zero.
    # Both count in `TICK`s, and wrap round in 32 bits.
    station=np.int64,
    lap=np.int64,
    # Its run, and the edges before and after it there: -1 at an open end.
    run=np.int64,
    previous=np.int64,
    next=np.int64,
    # Whether a square end trims the cap at its start or end. A place lies
    # `along * cut_cos + across * cut_sin - cut_offset` beyond the cut.
    is_cut=(np.int32, 2),
    cut_cos=_PAIR,
    cut_sin=_PAIR,
    cut_offset=_PAIR,
)
#: The count of the leading numbers in `EDGE` that are those of its two points.
_POINT_NUMBERS = 12
EdgeTable = Annotated[Records, EDGE]
#: The columns of a table of runs: the row after the run's last point, whether the run is closed,
#: and then two that say whether its start and its end are cut square.
_STOP, _CLOSED, _SQUARE = range(3)


class Edges(NamedTuple):
    table: EdgeTable
    #: The edges' bounding boxes, which include their half-widths.
    tree: BoxTree
    #: Whether they enclose an area, by the even-odd rule.
    filled: bool


def tabulate_edges(points: DoubleTable, runs: IntTable, margin: float, *, filled: bool) -> Edges:
    """Make edges from the (n, COLUMNS) points of some runs. A repeated point makes no edge."""
    table, boxes = np.empty(len(points), EDGE), np.empty((len(points), 4))
    count = _tabulate(points, runs, margin, table, boxes)
    if runs[:, _SQUARE:].any():
        _cut_square(runs, table[:count])
    return Edges(table[:count], build_tree(boxes[:count]), filled)


@kernel
def _tabulate(
    points: DoubleTable, runs: IntTable, margin: float, table: EdgeTable, boxes: DoubleTable
) -> int:
    count = start = 0
    for run in range(len(runs)):
        first, station = count, 0
        for point in range(start, runs[run, _STOP] - 1):
            edge = table[count]
            for end in range(2):
                row = points[point + end]
                edge.x[end], edge.y[end], edge.z[end] = row[X], row[Y], row[Z]
                edge.half[end], edge.fall[end] = row[HALF_WIDTH] + margin, row[CROSS_FALL]
                edge.strength[end], edge.is_cut[end] = row[STRENGTH], 0
                edge.cut_cos[end] = edge.cut_sin[end] = 0.0
                edge.cut_offset[end] = np.inf
            east, north = edge.x[1] - edge.x[0], edge.y[1] - edge.y[0]
            edge.length = np.sqrt(east * east + north * north)
            if edge.length > 0:
                edge.ux, edge.uy = east / edge.length, north / edge.length
                edge.station, edge.lap = station, 0
                edge.run, edge.previous, edge.next = run, count - 1, count + 1
                half = max(edge.half[0], edge.half[1])
                boxes[count, 0] = min(edge.x[0], edge.x[1]) - half
                boxes[count, 1] = min(edge.y[0], edge.y[1]) - half
                boxes[count, 2] = max(edge.x[0], edge.x[1]) + half
                boxes[count, 3] = max(edge.y[0], edge.y[1]) + half
                station += int(np.rint(edge.length / TICK))
                count += 1
        if count > first:
            closed = runs[run, _CLOSED]
            table[first].previous = count - 1 if closed else -1
            table[count - 1].next = first if closed else -1
            for row in range(first, count):
                table[row].lap = station * closed
        start = runs[run, _STOP]
    return count


@kernel
def _cut_square(runs: IntTable, table: EdgeTable) -> None:
    """Give each square end to all the edges whose round caps would poke through it."""
    for final in range(len(table)):
        last = table[final]
        for end in range(2):
            if runs[last.run, _SQUARE + end] and (last.next if end else last.previous) < 0:
                ux, uy = (2 * end - 1) * last.ux, (2 * end - 1) * last.uy
                row, way = final, 0.0
                while row >= 0 and way <= max(table[row].half[0], table[row].half[1]):
                    edge = table[row]
                    edge.is_cut[end] = 1
                    edge.cut_cos[end] = edge.ux * ux + edge.uy * uy
                    edge.cut_sin[end] = edge.ux * uy - edge.uy * ux
                    east, north = last.x[end] - edge.x[0], last.y[end] - edge.y[0]
                    edge.cut_offset[end] = east * ux + north * uy
                    row, way = edge.previous if end else edge.next, way + edge.length


def hash_edges(table: EdgeTable) -> Hashes:
    """Hash each edge. The station is left out, so that moving a point changes only two hashes."""
    hashes = np.empty(len(table), np.uint64)
    _hash_edges(table, table.view(np.uint64).reshape(len(table), EDGE.itemsize // 8), hashes)
    return hashes


@kernel
def _hash_edges(table: EdgeTable, words: WordTable, hashes: Hashes) -> None:
    for row in range(len(table)):
        edge = table[row]
        # Being first or last in a run affects the order of sums, and the shape of the run's ends.
        ends = (edge.previous != row - 1) + 2 * (edge.next != row + 1) + 4 * (edge.previous < 0)
        ends += 8 * (edge.next < 0) + 16 * edge.is_cut[0] + 32 * edge.is_cut[1]
        hashes[row] = hash_words(words, row, _POINT_NUMBERS, np.uint64(ends + 64 * edge.run))


@helper
def narrow_edge(edge: Any) -> Any:
    """Return an edge's start and direction in float32, for `project`."""
    return (split(edge.x[0]), split(edge.y[0])), F(edge.ux), F(edge.uy)


@helper
def project(narrowed: Any, lanes: Any, lane: int) -> tuple[Any, Any]:
    """Return how far a sample lies along an edge from its start, and how far to the left."""
    start, ux, uy = narrowed
    east, north = measure_offset(start, lanes, lane)
    return east * ux + north * uy, north * ux - east * uy


class EdgeSearch(NamedTuple):
    """Scratch for `find_edges`, with room for all the edges."""

    found: Ints
    #: For each found edge: its least gap to the box's middle, and the direction to that middle.
    bearings: DoubleTable


def make_search(edges: Edges) -> EdgeSearch:
    return EdgeSearch(np.empty(len(edges.table), np.int64), np.empty((len(edges.table), 3)))


@helper
def find_edges(edges: Edges, box: Any, reach: float, only_nearest: bool, search: EdgeSearch) -> int:
    """List in `search.found` the edges that may be within `reach` of `box`. Return their count.

    With `only_nearest`, an edge must also have a chance to be the nearest to such a place.
    Distances count from the edges' half-widths. More may be listed, but never fewer.
    """
    x, y, (found, bearings) = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, search
    radius = 1.001 * np.sqrt((box[2] - x) * (box[2] - x) + (box[3] - y) * (box[3] - y)) + 1e-5
    count = find_boxes(edges.tree, box, reach + 1e-5, found)
    best, best_gap, best_distance = 0, np.inf, 0.0
    for slot in range(count):
        edge = edges.table[found[slot]]
        east, north = x - edge.x[0], y - edge.y[0]
        along = clamp(east * edge.ux + north * edge.uy, 0.0, edge.length)
        east, north = east - along * edge.ux, north - along * edge.uy
        distance = np.sqrt(east * east + north * north) + 1e-300
        bearings[slot, 0] = distance - max(edge.half[0], edge.half[1])
        bearings[slot, 1], bearings[slot, 2] = east * (1 / distance), north * (1 / distance)
        # A square end leaves an edge no half-width that it is sure to have all round.
        sure = 0.0 if edge.is_cut[0] | edge.is_cut[1] else min(edge.half[0], edge.half[1])
        if distance - sure < best_gap:
            best, best_gap, best_distance = slot, distance - sure, distance

    # Within the box, an edge can gain on the best one only by how far their bearings differ, and by
    # how much the distance to the best one bends. Both are small from afar.
    kept, best_gap = 0, best_gap + 1e-6 * best_distance + 1e-5
    bent = radius * radius / (2 * best_distance + 1e-300)
    for slot in range(count):
        east, north = bearings[slot, 1] - bearings[best, 1], bearings[slot, 2] - bearings[best, 2]
        behind = bearings[slot, 0] - best_gap
        gains = max(behind - bent, 0.0) ** 2 <= radius * radius * (east * east + north * north)
        may_be_nearest = gains & (behind <= 2 * radius)
        found[kept] = found[slot]
        kept += (bearings[slot, 0] <= reach + radius) & (may_be_nearest | (not only_nearest))
    return kept
