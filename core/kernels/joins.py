"""The height of a line at the place that each sample faces: h2 in the method.

The nearest point's height jumps where two stretches are equally near, and leaves a wall. So for
smooth joins it is a weighted mean over the edges within a *horizon*. An edge's weight is the share
of a window along it that it fills, which does not depend on how finely the line is divided, times
its nearness. That falls to zero at the horizon, so the mean is continuous.

A mean of heights would round off every change of grade, and sag at the ends. So each edge also
names the station that the sample would face if the edge ran on. Where the edges agree, as they do
along a straight stretch or a gentle bend, the height is looked up at that station.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from .blocks import LANES, SPLIT_PLACES, Blocks, load_split_places
from .compiling import F, Records, SingleTable, helper, kernel, record
from .edges import TICK, Edges, EdgeSearch, find_edges, make_search, narrow_edge, project
from .scalars import ON_EDGE, clamp, ease

_I = np.int32

# These are multiples of a sample's *scale*: its distance from the footprint, plus the half-width.
#: How far the window goes to either side of the sample.
_WINDOW = 1.3
#: Edges whose stations scatter by this much no longer agree.
_SCATTER = 0.12
#: A station that is further than this from the nearest edge's counts as just this far.
_FURTHEST_SHIFT = 0.7
#: No edge that is further from a sample can affect its bits. The nearest edge is within 1, and any
#: edge with a weight within 2.5. The line between them counts only if it is as short as the inner
#: bracket. So no part of that line is further from the sample than half the sum of all three.
INFLUENCE = (1 + 2.5 + (_WINDOW + _FURTHEST_SHIFT + 1)) / 2


class Horizon(NamedTuple):
    """How much further from a sample than the nearest edge another may be, and still have a weight.

    The horizon opens out with the distance from the footprint, so that a difference between two
    stretches is spread over the gap between them. It never passes `room + opening * distance`.
    """

    room: float
    opening: float


class Faced(NamedTuple):
    """What the samples of some blocks face. Each is (blocks, LANES), or empty if not wanted."""

    height: SingleTable
    strength: SingleTable
    #: The half-width with the margin.
    half_width: SingleTable
    #: How far within that half-width the sample lies, as if the ends were round.
    depth: SingleTable


_ROW = np.float32, LANES
_LANES = record(
    **SPLIT_PLACES,
    # These describe the nearest edge. Rises count from `datum`, the height of that edge's start.
    **dict.fromkeys(("gap", "along", "datum"), _ROW),
    **dict.fromkeys(("edge", "station", "run"), (np.int32, LANES)),
    # These set the weights. `slack` is the horizon at the sample.
    **dict.fromkeys(("outside", "slack", "scale", "per_window"), _ROW),
    # These describe the edge that was added last.
    **dict.fromkeys(("weight", "part", "across"), _ROW),
    # These are weighted sums over the edges, and then means.
    **dict.fromkeys(("total", "rise", "shift", "squares", "tilt", "strength", "half"), _ROW),
    # The mean station, counted from the nearest edge's start; and its scatter, from 0 to 1.
    **dict.fromkeys(("faced", "disagreement"), _ROW),
)


def face_edges(
    edges: Edges,
    blocks: Blocks,
    distances: SingleTable,
    reach: float,
    horizon: Horizon | None,
    half_width: float,
    *,
    sections: bool,
) -> Faced:
    """Find what each sample faces, if its distance is finite. The other samples get zeros.

    Finite `distances` must be within `reach`. With no horizon, the nearest edge alone counts.
    `half_width` is the greatest that an edge has. Without `sections`, only heights are found, and
    the line has no cross fall.
    """
    counts = [len(distances)] + 3 * [len(distances) if sections else 0]
    faced = Faced(*(np.zeros((count, LANES), np.float32) for count in counts))
    smooth = horizon or Horizon(0.0, 0.0), horizon is not None, half_width
    _face(edges, blocks, distances, reach, *smooth, make_search(edges), np.empty(1, _LANES), faced)
    return faced


@kernel
def _face(
    edges: Edges,
    blocks: Blocks,
    distances: SingleTable,
    reach: float,
    horizon: Horizon,
    smooth: bool,
    half_width: float,
    search: EdgeSearch,
    scratch: Annotated[Records, _LANES],
    faced: Faced,
) -> int:
    """Return how many times an edge was measured against a block."""
    lanes, sections, measured = scratch[0], len(faced.depth) > 0, 0
    for slot in range(len(distances)):
        box, wanted = blocks.boxes[slot], 0
        for lane in range(LANES):
            wanted += distances[slot, lane] < np.inf
        count = find_edges(edges, box, 1.001 * reach, True, search) if wanted else 0
        if count == 0:
            continue
        # First find each sample's nearest edge, which sets its horizon and its window.
        load_split_places(blocks, slot, lanes)
        for lane in range(LANES):
            lanes.gap[lane] = np.inf
        for each in range(count):
            _take_if_nearest(edges.table[search.found[each]], search.found[each], lanes)
        _start_sums(horizon, F(half_width), lanes)

        # Then add up all the edges that may have a weight at some sample.
        furthest = widest = F(0)
        for lane in range(LANES):
            if distances[slot, lane] < np.inf:
                furthest = max(furthest, lanes.outside[lane] + lanes.slack[lane])
                widest = max(widest, lanes.scale[lane])
        if smooth:
            count = find_edges(edges, box, 1.001 * float(furthest), False, search)
        for each in range(count):
            edge = edges.table[search.found[each]]
            if _is_abreast(edge, box, 1.001 * _WINDOW * float(widest)):
                _add_edge(edge, search.found[each], smooth, lanes)
                measured += 1
                if sections:
                    _add_section(edge, lanes)

        _find_means(lanes)
        for lane in range(LANES):
            if distances[slot, lane] < np.inf:
                faced.height[slot, lane] = _find_height(edges, smooth, lanes, lane)
                if sections:
                    faced.strength[slot, lane] = lanes.strength[lane]
                    faced.half_width[slot, lane] = lanes.half[lane]
                    faced.depth[slot, lane] = -lanes.gap[lane]
    return measured


@helper
def _is_abreast(edge: Any, box: Any, window: float) -> Any:
    """Whether some place in a box lies no further than `window` past the ends of an edge."""
    east, north = (box[0] + box[2]) / 2 - edge.x[0], (box[1] + box[3]) / 2 - edge.y[0]
    spread = (abs(edge.ux) * (box[2] - box[0]) + abs(edge.uy) * (box[3] - box[1])) / 2
    past = abs(east * edge.ux + north * edge.uy - edge.length / 2) - edge.length / 2
    return past <= window + 1.001 * spread + 1e-6 * edge.length


@helper
def _measure_gap(along: Any, across: Any, length: Any, half: Any, widening: Any) -> tuple[Any, Any]:
    """Return how far outside an edge's half-width a sample lies, and how far along the edge."""
    foot = clamp(along, F(0), length)
    distance = np.sqrt((along - foot) * (along - foot) + across * across)
    return distance - (half + foot * widening), foot


@helper
def _take_if_nearest(edge: Any, number: int, lanes: Any) -> None:
    frame, length, half = narrow_edge(edge), F(edge.length), F(edge.half[0])
    widening = F((edge.half[1] - edge.half[0]) / edge.length)
    datum, station, run = F(edge.z[0]), _wrap(edge.station), _I(edge.run)
    for lane in range(LANES):
        along, across = project(frame, lanes, lane)
        gap, _ = _measure_gap(along, across, length, half, widening)
        nearer = gap < lanes.gap[lane]
        lanes.along[lane] = along if nearer else lanes.along[lane]
        lanes.edge[lane] = _I(number) if nearer else lanes.edge[lane]
        lanes.datum[lane] = datum if nearer else lanes.datum[lane]
        lanes.station[lane] = station if nearer else lanes.station[lane]
        lanes.run[lane] = run if nearer else lanes.run[lane]
        lanes.gap[lane] = gap if nearer else lanes.gap[lane]


@helper
def _start_sums(horizon: Horizon, half_width: Any, lanes: Any) -> None:
    """Set each sample's scale and horizon from its nearest edge, and clear its sums."""
    for lane in range(LANES):
        outside = max(lanes.gap[lane], F(0))
        scale = outside + half_width + F(10 * ON_EDGE)
        # The horizon opens slowly beside a road. Otherwise a switchback would get a sharp shoulder.
        opening = F(2) + F(10) * outside / (scale + F(5) * half_width)
        wide = opening * outside + F(1.5) * half_width + F(ON_EDGE)
        room = max(F(horizon.room) + F(horizon.opening) * outside, F(0))
        lanes.slack[lane] = wide * room / (wide + room) + F(1e-4) * scale
        lanes.outside[lane], lanes.scale[lane] = outside, scale
        lanes.per_window[lane] = F(1 / _WINDOW) / scale
        lanes.total[lane] = lanes.rise[lane] = lanes.shift[lane] = lanes.squares[lane] = F(0)
        lanes.tilt[lane] = lanes.strength[lane] = lanes.half[lane] = F(0)


@helper
def _add_edge(edge: Any, number: int, smooth: bool, lanes: Any) -> None:
    """Weigh an edge at each sample, and add up its height and the station that it names."""
    station, lap, run = _wrap(edge.station), _wrap(edge.lap), _I(edge.run)
    frame, length, half = narrow_edge(edge), F(edge.length), F(edge.half[0])
    widening = F((edge.half[1] - edge.half[0]) / edge.length)
    z, climb, per_length = F(edge.z[0]), F(edge.z[1] - edge.z[0]), F(1 / edge.length)
    for lane in range(LANES):
        along, across = project(frame, lanes, lane)
        gap, foot = _measure_gap(along, across, length, half, widening)
        start = clamp(along * lanes.per_window[lane], F(-1), F(1))
        end = clamp((along - length) * lanes.per_window[lane], F(-1), F(1))
        # The integral of a parabola over the edge's part of the window.
        filled = (start - end) * (F(3) - start * start - start * end - end * end)
        filled += F(1e-7) if (start > -1) & (end < 1) else F(0)  # more than rounding can take away
        near = max(lanes.slack[lane] + (lanes.outside[lane] - gap), F(0))
        # A weight that goes as 1 / distance makes an even ramp between two stretches.
        weight = filled * near * near / (max(gap - lanes.gap[lane], F(0)) + lanes.scale[lane])
        weight = weight if smooth else F(lanes.edge[lane] == _I(number))
        apart = _I(station - lanes.station[lane])  # on a loop, by the shorter way round
        apart = _I(apart - lap) if abs(F(_I(apart - lap))) < abs(F(apart)) else apart
        apart = _I(apart + lap) if abs(F(_I(apart + lap))) < abs(F(apart)) else apart
        shift = F(apart) * F(TICK) + (along - lanes.along[lane])
        shift = shift if lanes.run[lane] == run else F(np.inf)
        furthest = F(_FURTHEST_SHIFT) * lanes.scale[lane]
        shift = clamp(shift, -furthest, furthest)
        part = foot * per_length
        lanes.total[lane] += weight
        lanes.rise[lane] += weight * (z - lanes.datum[lane] + part * climb)
        lanes.shift[lane] += weight * shift
        lanes.squares[lane] += weight * shift * shift
        lanes.weight[lane], lanes.part[lane], lanes.across[lane] = weight, part, across


@helper
def _add_section(edge: Any, lanes: Any) -> None:
    """Add the half-width, cross fall and strength of the edge that was added last."""
    half, widening = F(edge.half[0]), F(edge.half[1] - edge.half[0])
    fall, twist = F(edge.fall[0]), F(edge.fall[1] - edge.fall[0])
    strength, fading = F(edge.strength[0]), F(edge.strength[1] - edge.strength[0])
    for lane in range(LANES):
        weight, part = lanes.weight[lane], lanes.part[lane]
        side = half + part * widening
        lanes.half[lane] += weight * side
        lanes.tilt[lane] += weight * (fall + part * twist) * clamp(lanes.across[lane], -side, side)
        lanes.strength[lane] += weight * (strength + part * fading)


@helper
def _wrap(ticks: int) -> Any:
    """Wrap a station into 32 bits. The difference between two near ones is still right."""
    return _I((ticks + 2**31) % 2**32 - 2**31)


@helper
def _find_means(lanes: Any) -> None:
    for lane in range(LANES):
        total, most = lanes.total[lane], F(_SCATTER) * lanes.scale[lane]
        per_total = F(1) / total
        lanes.rise[lane] *= per_total
        lanes.tilt[lane] *= per_total
        lanes.half[lane] *= per_total
        lanes.strength[lane] /= total
        shift = lanes.shift[lane] * per_total
        scatter = (lanes.squares[lane] * per_total - shift * shift) / (most * most)
        lanes.disagreement[lane] = ease(clamp(scatter, F(0), F(1)))
        lanes.faced[lane] = lanes.along[lane] + shift


@helper
def _find_height(edges: Edges, smooth: bool, lanes: Any, lane: int) -> float:
    """Go from the height at the mean station over to the mean height, as the edges disagree."""
    height = np.float64(lanes.datum[lane]) + lanes.rise[lane]
    disagreement = lanes.disagreement[lane]
    if smooth and disagreement < 1:
        edge, along = edges.table[np.uint32(lanes.edge[lane])], np.float64(lanes.faced[lane])
        while along < 0 and edge.previous >= 0:
            edge = edges.table[edge.previous]
            along += edge.length
        while along > edge.length and edge.next >= 0:
            along -= edge.length
            edge = edges.table[edge.next]
        there = edge.z[0] + clamp(along / edge.length, 0.0, 1.0) * (edge.z[1] - edge.z[0])
        height = there + (height - there) * disagreement
    return float(height + lanes.tilt[lane])
