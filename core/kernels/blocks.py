"""Blocks: a fixed number of samples that lie close together, which kernels take in one loop.

Each sample is a *lane* of its block. A block with too few samples repeats its last. The values that
go with some blocks are float32 arrays of the shape (blocks, LANES).

A block only decides which edges are worth measuring. A sample gets the same bits in any block.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from .compiling import (
    Doubles,
    DoubleTable,
    Ints,
    IntTable,
    Records,
    Singles,
    SingleTable,
    helper,
    kernel,
    record,
)
from .scalars import split

#: The number of rows, and of columns, in a block of a lattice.
SIDE = 16
LANES = SIDE * SIDE
#: The fields of a kernel's scratch that `load_places` fills.
PLACES: dict[str, Any] = {"x": (np.float64, LANES), "y": (np.float64, LANES)}
#: The fields that `load_split_places` fills.
SPLIT_PLACES = PLACES | dict.fromkeys(("x_high", "x_rest", "y_high", "y_rest"), (np.float32, LANES))

_LANES = record(**PLACES)
_NO_ORDER = np.empty(0, np.int64)


class Blocks(NamedTuple):
    """Blocks of a lattice or of loose points. Kernels work out positions one block at a time."""

    #: The bounding box of each block.
    boxes: DoubleTable
    #: The row and column of each block's first sample. For loose points, its start in `order`.
    firsts: IntTable
    #: The positions of a lattice's columns and rows, or those of all the points.
    xs: Doubles
    ys: Doubles
    #: The indices of the points, block by block. It is empty for a lattice.
    order: Ints


def cut_lattice(xs: Doubles, ys: Doubles) -> Blocks:
    """Cut a lattice into square blocks, row by row."""
    count = -(-len(xs) // SIDE) * -(-len(ys) // SIDE)
    blocks = Blocks(np.empty((count, 4)), np.empty((count, 2), np.int64), xs, ys, _NO_ORDER)
    _bound_blocks(blocks)
    return blocks


def group_points(x: Doubles, y: Doubles, box: Doubles) -> Blocks:
    """Group the points that lie within a box into blocks of near neighbours."""
    order, keys = np.empty(len(x), np.int64), np.empty(len(x), np.int64)
    count = _key_points(x, y, box, order, keys)
    if count > LANES:
        order = order.take(keys[:count].astype(np.uint16).argsort(kind="stable"))
    rows = -(-count // LANES)
    blocks = Blocks(np.empty((rows, 4)), np.empty((rows, 2), np.int64), x, y, order[:count])
    _bound_blocks(blocks)
    return blocks


@kernel
def _key_points(x: Doubles, y: Doubles, box: Doubles, listed: Ints, keys: Ints) -> int:
    """List the points in a box, with keys that sort them along a Z-order curve. Return the count.

    A key interleaves the bits of a point's column and row, on a grid of 256 a side.
    """
    west, south, east, north = box[0], box[1], box[2], box[3]
    scale, count = 255 / max(east - west, north - south, 1e-300), 0
    for point in range(len(x)):
        if west <= x[point] <= east and south <= y[point] <= north:
            bits = int((x[point] - west) * scale) | int((y[point] - south) * scale) << 16
            bits = (bits | bits << 4) & 0x0F0F0F0F
            bits = (bits | bits << 2) & 0x33333333
            bits = (bits | bits << 1) & 0x55555555
            listed[count], keys[count] = point, (bits | bits >> 15) & 0xFFFF
            count += 1
    return count


@kernel
def _bound_blocks(blocks: Blocks) -> None:
    boxes, firsts, xs, ys, order = blocks
    across = (len(xs) + SIDE - 1) // SIDE
    for slot in range(len(boxes)):
        if len(order):
            row = col = slot * LANES
            west, south, east, north = np.inf, np.inf, -np.inf, -np.inf
            for at in range(row, min(row + LANES, len(order))):
                west, east = min(west, xs[order[at]]), max(east, xs[order[at]])
                south, north = min(south, ys[order[at]]), max(north, ys[order[at]])
        else:
            row, col = slot // across * SIDE, slot % across * SIDE
            west, east = xs[col], xs[min(col + SIDE, len(xs)) - 1]
            south, north = ys[row], ys[min(row + SIDE, len(ys)) - 1]
        firsts[slot, 0], firsts[slot, 1] = row, col
        boxes[slot, 0], boxes[slot, 1], boxes[slot, 2], boxes[slot, 3] = west, south, east, north


@helper
def load_places(blocks: Blocks, slot: int, lanes: Any) -> None:
    """Write the positions of one block's samples to the `PLACES` of a kernel's scratch."""
    row, col = blocks.firsts[slot, 0], blocks.firsts[slot, 1]
    if len(blocks.order):
        for lane in range(LANES):
            point = np.uint64(blocks.order[np.uint64(min(row + lane, len(blocks.order) - 1))])
            lanes.x[lane], lanes.y[lane] = blocks.xs[point], blocks.ys[point]
        return
    for lane in range(SIDE):
        lanes.x[lane] = blocks.xs[min(col + lane, len(blocks.xs) - 1)]
    for down in range(SIDE):
        y = blocks.ys[min(row + down, len(blocks.ys) - 1)]
        for lane in range(SIDE):
            lanes.x[down * SIDE + lane], lanes.y[down * SIDE + lane] = lanes.x[lane], y


@helper
def load_split_places(blocks: Blocks, slot: int, lanes: Any) -> None:
    """Do as `load_places`, and also `split` the positions for work in float32."""
    load_places(blocks, slot, lanes)
    for lane in range(LANES):
        lanes.x_high[lane], lanes.x_rest[lane] = split(lanes.x[lane])
        lanes.y_high[lane], lanes.y_rest[lane] = split(lanes.y[lane])


@helper
def measure_offset(place: Any, lanes: Any, lane: int) -> tuple[Any, Any]:
    """Return how far east and north a sample lies of a place, whose x and y are each `split`."""
    (x_high, x_rest), (y_high, y_rest) = place
    east = (lanes.x_high[lane] - x_high) + (lanes.x_rest[lane] - x_rest)
    return east, (lanes.y_high[lane] - y_high) + (lanes.y_rest[lane] - y_rest)


def list_places(blocks: Blocks, wanted: Singles | None = None) -> tuple[Doubles, Doubles, Ints]:
    """Return the x, y and flat index of each lane whose `wanted` is over zero, or of all lanes."""
    count = len(blocks.boxes) * LANES
    (x, y), index = np.empty((2, count)), np.empty(count, np.int64)
    flags = np.ones(count, np.float32) if wanted is None else wanted
    count = _list_places(blocks, flags, np.empty(1, _LANES), x, y, index)
    return x[:count], y[:count], index[:count]


@kernel
def _list_places(
    blocks: Blocks,
    wanted: Singles,
    scratch: Annotated[Records, _LANES],
    x: Doubles,
    y: Doubles,
    index: Ints,
) -> int:
    lanes, count = scratch[0], np.uint64(0)
    for slot in range(len(blocks.boxes)):
        own, any_wanted = wanted[slot * LANES :], False
        for lane in range(LANES):
            any_wanted |= own[lane] > 0
        if any_wanted:
            load_places(blocks, slot, lanes)
            for lane in range(LANES):
                x[count], y[count], index[count] = lanes.x[lane], lanes.y[lane], slot * LANES + lane
                count += np.uint64(own[lane] > 0)
    return int(count)


def gather(blocks: Blocks, values: Singles) -> SingleTable:
    """From a flat array with a value for every sample, pick the (blocks, LANES) of some blocks."""
    lanes = np.empty((len(blocks.boxes), LANES), np.float32)
    _exchange(blocks, values, lanes, False)
    return lanes


def scatter(blocks: Blocks, lanes: SingleTable, values: Singles) -> None:
    """Put the values of some blocks back in the flat array. This is the reverse of `gather`."""
    _exchange(blocks, values, lanes, True)


@kernel
def _exchange(blocks: Blocks, values: Singles, lanes: SingleTable, back: bool) -> None:
    rows, cols, order = len(blocks.ys), len(blocks.xs), blocks.order
    for slot in range(len(lanes)):
        row, col, own = blocks.firsts[slot, 0], blocks.firsts[slot, 1], lanes[slot]
        if not len(order) and row + SIDE <= rows and col + SIDE <= cols:
            for down in range(SIDE):  # most blocks are whole, so each row is copied in one go
                among, within = values[(row + down) * cols + col :], own[down * SIDE :]
                source, target = (within, among) if back else (among, within)
                for lane in range(SIDE):
                    target[lane] = source[lane]
            continue
        for lane in range(LANES):
            if len(order):
                at = order[min(row + lane, len(order) - 1)]
            else:
                at = min(row + lane // SIDE, rows - 1) * cols + min(col + lane % SIDE, cols - 1)
            if back:
                values[at] = own[lane]
            else:
                own[lane] = values[at]
