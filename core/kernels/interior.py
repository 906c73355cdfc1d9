"""The pull of an outline's edges on the samples inside it, from which their heights are averaged.

Each bit of an edge has the weight 1 / distance³, which is integrated in closed form. A *pull* is a
pair: the sum of the weights, and the sum of the weighted heights.
"""

from typing import Annotated, Any

import numpy as np

from .blocks import LANES, SPLIT_PLACES, Blocks, load_split_places
from .compiling import F, Records, SingleTable, helper, kernel, record
from .edges import Edges, EdgeSearch, find_edges, make_search, narrow_edge, project
from .scalars import clamp

_LANES = record(**SPLIT_PLACES, weight=(F, LANES), weighted=(F, LANES))


def measure_pull(
    edges: Edges, blocks: Blocks, size: float, radius: float, *, far: bool
) -> tuple[SingleTable, SingleTable]:
    """Return the near or the `far` part of the pull. Lengths are divided by the outline's `size`.

    The near part comes only from edges within `radius`. The far part is the rest, and is smooth.
    """
    weights, sums = np.empty((2, len(blocks.boxes), LANES), np.float32)
    _pull(edges, blocks, size, radius, far, make_search(edges), np.empty(1, _LANES), weights, sums)
    return weights, sums


@kernel
def _pull(
    edges: Edges,
    blocks: Blocks,
    size: float,
    radius: float,
    far: bool,
    search: EdgeSearch,
    scratch: Annotated[Records, _LANES],
    weights: SingleTable,
    sums: SingleTable,
) -> int:
    """Return how many times an edge was measured against a block."""
    lanes, reach, measured = scratch[0], np.inf if far else 1.001 * radius, 0
    for slot in range(len(weights)):
        load_split_places(blocks, slot, lanes)
        for lane in range(LANES):
            lanes.weight[lane] = lanes.weighted[lane] = F(0)
        count = find_edges(edges, blocks.boxes[slot], reach, False, search)
        for each in range(count):
            _add_edge(edges.table[search.found[each]], size, radius, far, lanes)
        for lane in range(LANES):
            weights[slot, lane], sums[slot, lane] = lanes.weight[lane], lanes.weighted[lane]
        measured += count
    return measured


@helper
def _add_edge(edge: Any, size: float, radius: float, far: bool, lanes: Any) -> None:
    frame, length, unit = narrow_edge(edge), F(edge.length / size), F(1 / size)
    first, last, per_square = F(edge.z[0]), F(edge.z[1]), F(size * size / (radius * radius))
    for lane in range(LANES):
        along, across = project(frame, lanes, lane)
        along, beside = along * unit, across * unit * (across * unit)
        back, past = along - length, along - clamp(along, F(0), length)
        to_start, to_end = np.sqrt(along * along + beside), np.sqrt(back * back + beside)
        both, dot = to_start * to_end, along * back + beside
        # The integral has 1 / (both + dot) in it. Beside the edge those two terms nearly cancel,
        # so there the same fraction is computed from their difference.
        above = F(1) if dot > 0 else both - dot + F(1e-12)
        below = both + dot if dot > 0 else beside * length * length
        out = min((past * past + beside) * per_square, F(1))
        share = out * out * out * (F(10) - out * (F(15) - F(6) * out))
        share = share if far else F(1) - share
        scale = share * length * above / (below * both + F(1e-30))
        to_start, to_end = to_start + F(1e-12), to_end + F(1e-12)
        lanes.weight[lane] += scale * (to_start + to_end)
        lanes.weighted[lane] += scale * (to_end * first + to_start * last)
