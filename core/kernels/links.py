"""Links: short lines across a narrow gap between two footprints, over which infill makes a ramp.

Each starts at a cross-section on one side, and ends among those that face it on the other.
"""

from typing import Annotated, NamedTuple

import numpy as np

from .blocks import LANES, SPLIT_PLACES, Blocks, load_split_places, measure_offset
from .boxes import GROUP, BoxTree, build_tree, find_boxes
from .compiling import DoubleTable, F, Ints, Records, SingleTable, kernel, record
from .daylight import OUT_X, OUT_Y, SHARE, START_X, START_Y
from .scalars import clamp, ease, split

#: The columns of a table of links, after `START_X` and `START_Y`: the way across, how much of a
#: ramp is made there, and the section's `SHARE` of a step.
ACROSS_X, ACROSS_Y, WEIGHT, STEP_SHARE = range(2, 6)
#: Two sides face one another fully if they open out by 45°, and not at all from 65°.
_FACING, _NOT_FACING = 0.7, 0.42
#: A link's half-width is this many steps, plus this share of its length. So the links leave no
#: holes, even in the bend of a hairpin.
_WIDE, _WIDER = 0.55, 0.05
#: The links' mean weight is multiplied by this, so that a ramp is whole up to its last full link.
_SATURATION = 1.2

_LANES = record(**SPLIT_PLACES, **dict.fromkeys(("near", "far", "total", "weighted"), (F, LANES)))


class Links(NamedTuple):
    table: DoubleTable
    #: The links' bounding boxes, which include their widths.
    tree: BoxTree
    #: How far apart their sections are.
    step: float


def index_links(table: DoubleTable, step: float) -> Links:
    starts, across = table[:, :ACROSS_X], table[:, ACROSS_X:WEIGHT]
    half = _WIDE * step + _WIDER * np.hypot(*across.T)[:, None]
    sides = starts + np.minimum(across, 0) - half, starts + np.maximum(across, 0) + half
    return Links(table, build_tree(np.hstack(sides)), step)


def find_links(
    ours: DoubleTable, theirs: DoubleTable, widths: tuple[float, float], step: float
) -> DoubleTable:
    """Return a link for each of our sections that faces some of theirs. Both lie `step` apart.

    A gap is as wide as the circle that touches both its sides. A link's weight fades from 1 to 0
    between the two `widths`, or as the sides open out. The sides may overlap by half a step.
    """
    tree, own = (build_tree(each[:, [0, 1, 0, 1]].copy()) for each in (theirs, ours))
    links, found = np.zeros((len(ours), STEP_SHARE + 1)), np.empty(len(theirs), np.int64)
    _find_links(ours, own.groups, theirs, tree, *widths, step / 2, found, links)
    links[:, :ACROSS_X], links[:, STEP_SHARE] = ours[:, :ACROSS_X], ours[:, SHARE]
    return links[links[:, WEIGHT] > 0]


@kernel
def _find_links(
    ours: DoubleTable,
    groups: DoubleTable,
    theirs: DoubleTable,
    tree: BoxTree,
    narrow: float,
    wide: float,
    slack: float,
    found: Ints,
    links: DoubleTable,
) -> None:
    for group in range(len(groups)):
        count = find_boxes(tree, groups[group], wide, found)
        for row in range(group * GROUP, min((group + 1) * GROUP, len(ours))):
            x, y = ours[row, START_X], ours[row, START_Y]
            out_x, out_y, total = ours[row, OUT_X], ours[row, OUT_Y], 0.0
            for each in range(count):
                other = found[each]
                east, north = theirs[other, START_X] - x, theirs[other, START_Y] - y
                ahead = east * out_x + north * out_y
                facing = -out_x * theirs[other, OUT_X] - out_y * theirs[other, OUT_Y]
                gap = (east * east + north * north) / max(ahead, slack)
                if (ahead > -2 * slack) & (facing > _NOT_FACING) & (gap < wide):
                    weight = min((wide - gap) / (wide - narrow), 1.0) * min(ahead / slack + 2, 1.0)
                    weight *= min((facing - _NOT_FACING) / (_FACING - _NOT_FACING), 1.0)
                    # Narrow gaps count most. Taking only the narrowest would make links jump.
                    say = weight * theirs[other, SHARE] * (slack / (gap + slack)) ** 16
                    total += say
                    links[row, ACROSS_X] += say * east
                    links[row, ACROSS_Y] += say * north
                    links[row, WEIGHT] = max(links[row, WEIGHT], ease(weight))
            if total > 0:
                links[row, ACROSS_X] /= total
                links[row, ACROSS_Y] /= total


def share_links(
    links: Links, blocks: Blocks, distances: SingleTable, near: float, far: float
) -> tuple[SingleTable, SingleTable]:
    """Return how much of a ramp is made at each sample, as two fields that fade out from the links.

    The first fades over a sample's own distance from the footprint, but no more than `near`. The
    second fades over `far`, which is no less.
    """
    fields = np.zeros((2, *distances.shape), np.float32)
    found = np.empty(len(links.table), np.int64)
    _share(links, blocks, distances, near, far, found, np.empty(1, _LANES), *fields)
    return fields[0], fields[1]


@kernel
def _share(
    links: Links,
    blocks: Blocks,
    distances: SingleTable,
    near: float,
    far: float,
    found: Ints,
    scratch: Annotated[Records, _LANES],
    nears: SingleTable,
    fars: SingleTable,
) -> None:
    lanes, per_step, per_far = scratch[0], F(1 / links.step), F(1.001 / far)
    for slot in range(len(nears)):
        load_split_places(blocks, slot, lanes)
        own = distances[slot]
        for lane in range(LANES):
            lanes.near[lane] = lanes.far[lane] = lanes.total[lane] = lanes.weighted[lane] = F(0)
        for each in range(find_boxes(links.tree, blocks.boxes[slot], far, found)):
            link = links.table[found[each]]
            start, weight = (split(link[START_X]), split(link[START_Y])), F(link[WEIGHT])
            across_x, across_y = F(link[ACROSS_X]), F(link[ACROSS_Y])
            square = across_x * across_x + across_y * across_y + F(1e-20)
            half = F(_WIDE * links.step) + F(_WIDER) * np.sqrt(square)
            # A link comes in by degrees, as its weight first rises from nothing.
            presence, step_share = ease(min(F(4) * weight, F(1))), F(link[STEP_SHARE])
            for lane in range(LANES):
                east, north = measure_offset(start, lanes, lane)
                part = clamp((east * across_x + north * across_y) * (F(1) / square), F(0), F(1))
                east, north = east - part * across_x, north - part * across_y
                away = np.sqrt(east * east + north * north)
                out = max(away - half, F(0))
                fade = clamp(own[lane], F(1e-20), F(0.999 * near))
                reached = presence * max(F(1) - out * per_far, F(0))
                lanes.near[lane] = max(lanes.near[lane], presence * (F(1) - out / fade))
                lanes.far[lane] = max(lanes.far[lane], reached)
                # The weight goes smoothly from link to link, or the ramp would taper in steps.
                nearness = F(1) / (F(6) + away * per_step * (away * per_step))
                say = step_share * weight * reached * nearness * nearness * nearness
                lanes.total[lane] += say
                lanes.weighted[lane] += say * weight
        for lane in range(LANES):
            weight = lanes.weighted[lane] / lanes.total[lane] if lanes.total[lane] > 0 else F(0)
            weight = min(F(_SATURATION) * weight, F(1))
            nears[slot, lane] = weight * lanes.near[lane]
            fars[slot, lane] = weight * lanes.far[lane]
