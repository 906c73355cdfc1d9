"""The places where heights are wanted: the nodes of a grid, or loose points.

Both kinds are cut into the same blocks, so one kernel serves them, and a position gets the same
bits from either. Samples are addressed by flat index.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Heights, Indices, Lanes
from ..geometry.region import NOWHERE, Rect, Region
from ..kernels.blocks import LANES, Blocks, cut_lattice, group_points, scatter

#: The most blocks that are worked on at once. With fewer, Python's share of the time would grow.
#: With more, they would not stay in the processor's cache.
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

    @property
    def points(self) -> Floats:
        """The x and y of every sample, as (rows, cols, 2)."""
        return np.stack(np.meshgrid(self.xs, self.ys), axis=-1)

    def positions(self, index: Indices) -> tuple[Floats, Floats]:
        row = index // len(self.xs)  # `np.divmod` takes three times as long
        return self.xs.take(index - row * len(self.xs)), self.ys.take(row)

    def batches(self, region: Region) -> Iterator[Blocks]:
        """Yield blocks that hold all the samples in a region, and few others."""
        blocks = cut_lattice(np.array(self.xs, np.float64), np.array(self.ys, np.float64))
        return _batch_blocks(blocks, region)


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points in no order."""

    x: Floats
    y: Floats

    @classmethod
    def of(cls, points: Floats) -> "Cloud":
        """Make a cloud of (..., 2+) points, row by row."""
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
        """Return the samples in `rect`, and their indices."""
        (x, y), (west, south, east, north) = self.axes, rect
        index = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        return Cloud(x[index], y[index]), index

    def batches(self, region: Region) -> Iterator[Blocks]:
        """Yield blocks that hold all the samples in a region, and few others."""
        x, y = (np.require(each, np.float64, ["C", "W"]) for each in self.axes)
        box = region.bounds if len(x) <= LANES else region.within(self.bounds)
        return _batch_blocks(group_points(x, y, np.array(box, np.float64)), region)


Samples = Lattice | Cloud


def _batch_blocks(blocks: Blocks, region: Region) -> Iterator[Blocks]:
    """Yield the blocks that meet a region, in as few batches of about one size as will do."""
    rows = region.find_meeting(blocks.boxes)
    count, parts = len(rows), -(-len(rows) // BATCH)
    for part in range(parts):
        yield take_blocks(blocks, rows[count * part // parts : count * (part + 1) // parts])


def evaluate(
    samples: Samples, region: Region, function: Callable[[Blocks], Lanes], elsewhere: float
) -> Heights:
    """Run a function of blocks on all the samples in `region`, and return a flat array.

    The samples that no block holds get the value `elsewhere`.
    """
    values = np.full(samples.size, elsewhere, np.float32)
    for blocks in samples.batches(region):
        scatter(blocks, function(blocks), values)
    return values


def take_blocks(blocks: Blocks, rows: Indices) -> Blocks:
    """Pick the blocks at some rising indices."""
    if len(rows) == len(blocks.boxes):
        return blocks
    return Blocks(blocks.boxes.take(rows, axis=0), blocks.firsts.take(rows, axis=0), *blocks[2:])


def take_rows(lanes: Lanes, rows: Indices) -> Lanes:
    """Pick some rising rows. If that is all of them, return the array itself and no copy."""
    return lanes if len(rows) == len(lanes) else lanes.take(rows, axis=0)
