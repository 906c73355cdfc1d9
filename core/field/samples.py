"""The places where heights are wanted: the nodes of a grid, or loose points.

Both kinds are cut into the same blocks, so one kernel serves them, and a position gets the same
bits from either. Samples are addressed by flat index.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Heights, Indices, Lanes, Places, rows_and_cols
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import Region
from ..kernels.blocks import (
    LANES,
    Blocks,
    lattice_blocks,
    point_blocks,
    scatter,
)

#: So many blocks are worked on at once. With fewer, Python's share of the time would grow; with
#: more, they would not stay in the processor's cache.
BATCH = 384


@dataclass(frozen=True, eq=False)
class Lattice:
    """Every combination of rising `xs` and `ys`, row by row."""

    xs: Floats
    ys: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.ys), len(self.xs)

    @property
    def size(self) -> int:
        return len(self.ys) * len(self.xs)

    @property
    def bounds(self) -> Rect:
        if not self.size:
            return NOWHERE
        return Rect(float(self.xs[0]), float(self.ys[0]), float(self.xs[-1]), float(self.ys[-1]))

    def positions(self, index: Indices) -> tuple[Floats, Floats]:
        row, col = rows_and_cols(index, len(self.xs))
        return self.xs.take(col), self.ys.take(row)

    def batches(self, region: Region) -> Iterator[Blocks]:
        """Blocks that hold all the samples in a region, and few others."""
        blocks = lattice_blocks(np.array(self.xs, np.float64), np.array(self.ys, np.float64))
        return _in_batches(blocks, region.among(blocks.boxes))


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points in no order."""

    x: Floats
    y: Floats

    @classmethod
    def at(cls, places: Places) -> "Cloud":
        """From places of any shape, row by row."""
        return cls(places.real.flatten(), places.imag.flatten())

    @classmethod
    def of(cls, points: Floats) -> "Cloud":
        """From (..., 2+) points, row by row."""
        return cls(points[..., 0].flatten(), points[..., 1].flatten())

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.x),)

    @property
    def size(self) -> int:
        return len(self.x)

    @property
    def bounds(self) -> Rect:
        return Rect.around_places(self.x, self.y)

    @property
    def axes(self) -> tuple[Floats, Floats]:
        return self.x, self.y

    def positions(self, index: Indices) -> tuple[Floats, Floats]:
        return self.x[index], self.y[index]

    def crop(self, rect: Rect) -> tuple["Cloud", Indices]:
        """The samples in `rect`, and their indices."""
        x, y = self.x, self.y
        index = np.flatnonzero(
            (x >= rect.west) & (x <= rect.east) & (y >= rect.south) & (y <= rect.north)
        )
        return Cloud(x[index], y[index]), index

    def batches(self, region: Region) -> Iterator[Blocks]:
        """As `Lattice.batches`."""
        x, y = (np.require(each, np.float64, ["C", "W"]) for each in self.axes)
        box = region.bounds if len(x) <= LANES else region.within(self.bounds)
        blocks = point_blocks(x, y, np.array(box, np.float64))
        return _in_batches(blocks, region.among(blocks.boxes))


Samples = Lattice | Cloud


def _in_batches(blocks: Blocks, rows: Indices) -> Iterator[Blocks]:
    """Some of the blocks, in as few batches of about one size as will do."""
    count, parts = len(rows), -(-len(rows) // BATCH)
    for part in range(parts):
        yield take_blocks(blocks, rows[count * part // parts : count * (part + 1) // parts])


def evaluate(
    samples: Samples, region: Region, function: Callable[[Blocks], Lanes], elsewhere: float
) -> Heights:
    """A function of blocks, as a flat array. Outside `region` it is taken to be `elsewhere`."""
    values = np.full(samples.size, elsewhere, np.float32)
    for blocks in samples.batches(region):
        scatter(blocks, function(blocks), values)
    return values


def take_blocks(blocks: Blocks, rows: Indices) -> Blocks:
    """Those in some rising rows."""
    if len(rows) == len(blocks.boxes):
        return blocks
    return Blocks(blocks.boxes.take(rows, axis=0), blocks.firsts.take(rows, axis=0), *blocks[2:])


def take_rows(lanes: Lanes, rows: Indices) -> Lanes:
    """Some rising rows. If that is all of them, it is the array itself and no copy."""
    return lanes if len(rows) == len(lanes) else lanes.take(rows, axis=0)
