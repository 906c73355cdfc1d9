"""The distance from samples to a footprint: d in the method.

It is the least of the distances to the edges, each less its half-width. A sample lies inside an
area if a ray from it to the west crosses an odd number of edges.
"""

from typing import Annotated, Any

import numpy as np

from .blocks import LANES, PLACES, Blocks, load_places
from .boxes import find_boxes
from .compiling import F, Ints, Records, SingleTable, helper, kernel, record
from .edges import Edges, EdgeSearch, find_edges, make_search
from .scalars import ON_EDGE, clamp

_LANES = record(**PLACES, gap=(np.float32, LANES), side=(np.float32, LANES))
#: Half-widths count as this much wider, so that float32 does not round a sample off their edge.
_ROUNDING = 1 + 4e-7


def measure_distances(
    edges: Edges, blocks: Blocks, reach: float, *, inner: float = 0.0, margin: float = 0.0
) -> SingleTable:
    """Measure how far each sample lies outside the edges' half-widths, or the area they enclose.

    Distances are infinite past `reach`. Inside, they are negative down to `-inner`. Nearer to the
    border than `ON_EDGE` they are zero. `margin` is taken off the half-widths.
    """
    distances = np.empty((len(blocks.boxes), LANES), np.float32)
    scratch = np.empty(1, _LANES)
    _measure(edges, blocks, reach, inner, margin, make_search(edges), scratch, distances)
    return distances


@kernel
def _measure(
    edges: Edges,
    blocks: Blocks,
    reach: float,
    inner: float,
    margin: float,
    search: EdgeSearch,
    scratch: Annotated[Records, _LANES],
    distances: SingleTable,
) -> int:
    """Return how many times an edge was measured against a block."""
    lanes, measured = scratch[0], 0
    # An area's edges all have one half-width: its margin.
    half = F(edges.table[0].half[0] - margin) if edges.filled and len(edges.table) else F(0)
    for slot in range(len(distances)):
        box = blocks.boxes[slot]
        count = find_edges(edges, box, 1.001 * max(reach, inner), True, search)
        if count == 0:  # the block is far from every edge, so it lies wholly on one side
            inside = edges.filled and _is_corner_inside(edges, box, search.found)
            for lane in range(LANES):
                distances[slot, lane] = F(0 - inner) if inside else F(np.inf)
            continue
        load_places(blocks, slot, lanes)
        for lane in range(LANES):
            lanes.gap[lane], lanes.side[lane] = np.inf, 1
        for each in range(count):
            edge = edges.table[search.found[each]]
            if edge.is_cut[0] | edge.is_cut[1]:
                _lessen_by_cut_edge(edge, margin, lanes)
            else:
                _lessen_by_edge(edge, margin, lanes)
        if edges.filled:
            _find_sides(edges, box, search.found, lanes)
        for lane in range(LANES):
            gap = lanes.gap[lane]
            gap = -gap - 2 * half if lanes.side[lane] < 0 else gap
            gap = F(0) if abs(gap) < F(ON_EDGE) else F(gap)
            distances[slot, lane] = F(np.inf) if gap > F(reach) else max(gap, F(0 - inner))
        measured += count
    return measured


@helper
def _lessen_by_edge(edge: Any, margin: float, lanes: Any) -> None:
    """Lower each lane's gap to its distance from an edge with round caps."""
    x, y, ux, uy, length = edge.x[0], edge.y[0], edge.ux, edge.uy, edge.length
    half, widening = (edge.half[0] - margin) * _ROUNDING, (edge.half[1] - edge.half[0]) / length
    for lane in range(LANES):
        east, north = lanes.x[lane] - x, lanes.y[lane] - y
        along, across = east * ux + north * uy, north * ux - east * uy
        foot = clamp(along, 0.0, length)
        distance = np.sqrt(F((along - foot) * (along - foot) + across * across))
        lanes.gap[lane] = min(lanes.gap[lane], distance - F(half + foot * widening))


@helper
def _lessen_by_cut_edge(edge: Any, margin: float, lanes: Any) -> None:
    """Do the same for an edge with a cap that a square end trims."""
    x, y, ux, uy, length = edge.x[0], edge.y[0], edge.ux, edge.uy, edge.length
    for lane in range(LANES):
        east, north = lanes.x[lane] - x, lanes.y[lane] - y
        along, across = east * ux + north * uy, north * ux - east * uy
        foot = clamp(along, 0.0, length)
        half = edge.half[0] - margin + foot / length * (edge.half[1] - edge.half[0])
        gap = np.sqrt((along - foot) * (along - foot) + across * across) - half
        start = along * edge.cut_cos[0] + across * edge.cut_sin[0] - edge.cut_offset[0]
        end = along * edge.cut_cos[1] + across * edge.cut_sin[1] - edge.cut_offset[1]
        # A cut trims only an edge's cap, so that a sharp turn just before it takes no road away.
        past = max(min(start, -along), min(end, along - length))
        beside = max(abs(across) - half, 0.0)
        beyond = np.sqrt(past * past + beside * beside) if past > 0 else past
        lanes.gap[lane] = min(lanes.gap[lane], F(max(gap, beyond)))


@helper
def _find_sides(edges: Edges, box: Any, found: Ints, lanes: Any) -> None:
    """Negate a lane's side for each edge that a ray to the west crosses."""
    for each in range(find_boxes(edges.tree, (-np.inf, box[1], box[2], box[3]), 0.0, found)):
        line = _as_line(edges.table[found[each]])
        for lane in range(LANES):
            lanes.side[lane] *= F(-1) if _is_crossed(line, lanes.x[lane], lanes.y[lane]) else F(1)


@helper
def _is_corner_inside(edges: Edges, box: Any, found: Ints) -> bool:
    """Whether the south-west corner of a box lies inside the edges."""
    inside = False
    for each in range(find_boxes(edges.tree, (-np.inf, box[1], box[0], box[1]), 0.0, found)):
        inside ^= _is_crossed(_as_line(edges.table[found[each]]), box[0], box[1])
    return inside


@helper
def _as_line(edge: Any) -> Any:
    return edge.x[0], edge.y[0], edge.y[1], edge.ux / edge.uy


@helper
def _is_crossed(line: Any, x: float, y: float) -> Any:
    start_x, start_y, end_y, lean = line
    return ((start_y < y) != (end_y < y)) & (start_x + (y - start_y) * lean <= x)
