"""The ground that a sloped bank may change, as a union of discs with soft rims.

However the discs lie, their union is continuous in a sample's position and in each disc's numbers.
"""

from typing import Annotated, NamedTuple

import numpy as np

from .blocks import LANES, SPLIT_PLACES, Blocks, load_split_places, offset
from .boxes import BoxIndex, find_boxes, index_boxes
from .compiling import DoubleTable, F, Ints, Records, SingleTable, kernel, record
from .scalars import ease, split

#: The columns of a table of discs. A disc has its `WEIGHT` out to its radius, and fades from there.
CENTRE_X, CENTRE_Y, RADIUS, FADE, WEIGHT = range(5)
DISC_COLUMNS = 5

_LANES = record(**SPLIT_PLACES, share=(np.float32, LANES))


class Discs(NamedTuple):
    table: DoubleTable
    #: Of their bounds, with the fade.
    index: BoxIndex  # type: ignore[assignment]


def index_discs(table: DoubleTable) -> Discs:
    """From some rows, of which neighbours lie close together."""
    boxes = np.empty((len(table), 4))
    _bound(table, boxes)
    return Discs(table, index_boxes(boxes))


@kernel
def _bound(table: DoubleTable, boxes: DoubleTable) -> None:
    for row in range(len(table)):
        out = table[row, RADIUS] + table[row, FADE]
        for axis in range(2):
            centre = table[row, CENTRE_X + axis]
            boxes[row, axis], boxes[row, axis + 2] = centre - out, centre + out


def confine_bank(
    discs: Discs, blocks: Blocks, distances: SingleTable, always: float
) -> SingleTable:
    """How much of a bank is made at each sample: the greatest weight that a disc has there.

    Out to the distance `always` it is made in full. Where none is, the `distances` become infinite.
    """
    shares, found = np.empty_like(distances), np.empty(len(discs.table), np.int64)
    _confine(discs, blocks, distances, always, found, np.empty(1, _LANES), shares)
    return shares


@kernel
def _confine(
    discs: Discs,
    blocks: Blocks,
    distances: SingleTable,
    always: float,
    found: Ints,
    scratch: Annotated[Records, _LANES],
    shares: SingleTable,
) -> None:
    lanes = scratch[0]
    for slot in range(len(shares)):
        own, in_doubt = distances[slot], False
        for lane in range(LANES):
            in_doubt |= (own[lane] > F(always)) & (own[lane] < np.inf)
            lanes.share[lane] = F(0)
        count = find_boxes(discs.index, blocks.boxes[slot], 0.0, found) if in_doubt else 0
        if count:
            load_split_places(blocks, slot, lanes)
        for each in range(count):
            disc = discs.table[found[each]]
            centre, weight = (split(disc[CENTRE_X]), split(disc[CENTRE_Y])), F(disc[WEIGHT])
            # A hair is taken off the fade, so that rounding gives no weight outside the bounds.
            radius, per_fade = F(disc[RADIUS]), F(1.001 / disc[FADE])
            for lane in range(LANES):
                east, north = offset(centre, lanes, lane)
                out = max(np.sqrt(east * east + north * north) - radius, F(0))
                lanes.share[lane] = max(lanes.share[lane], weight * (F(1) - out * per_fade))
        for lane in range(LANES):
            share = F(1) if own[lane] <= F(always) else ease(lanes.share[lane])
            shares[slot, lane], own[lane] = share, own[lane] if share > 0 else F(np.inf)
