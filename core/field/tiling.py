"""Cut a grid into tiles: all at full resolution, or a quadtree that is fine only where asked."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ..arrays import Heights, Indices
from .grid import Window, enclose_windows

#: Blender's cost for each update grows faster than the count of objects past about this.
MOST_TILES = 256

#: Starting work on a window costs as much as this many samples.
_CALL = 150_000
#: Windows are joined up to this many samples, and cut up if a side is longer than this.
_LARGEST_BATCH, _BATCH_SIDE = 600_000, 1100
#: A window is tried against this many of the latest batches.
_RECENT = 32


class Node(NamedTuple):
    """A tile's place. At `level` it shows every 2**level-th sample."""

    level: int
    row: int
    col: int


@dataclass(frozen=True)
class Tiling:
    """Tiles of `side` cells over a grid of `shape` samples. Neighbours share their border."""

    shape: tuple[int, int]
    side: int

    @classmethod
    def full(cls, shape: tuple[int, int], *, small: bool = False) -> "Tiling":
        """Choose a tiling to show the whole grid. `small` asks for as many tiles as will do."""
        if small:
            return next(it for at in count(64, 16) if (it := cls(shape, at)).count(0) <= MOST_TILES)
        side = 128
        while cls(shape, side).count(0) > (MOST_TILES if side > 128 else MOST_TILES // 4):
            side *= 2
        return cls(shape, side)

    @classmethod
    def within(cls, shape: tuple[int, int], vertices: int, largest: int) -> "Tiling":
        """Choose a side up to `largest` at which `MOST_TILES` have at most `vertices`, if any."""
        side = largest
        while side > 16 and MOST_TILES * (side + 1) ** 2 > vertices:
            side //= 2
        return cls(shape, side)

    def whole(self, level: int) -> Window:
        """Return all the samples of a level. The grid's last row and column are in every level."""
        rows, cols = (-(-(size - 1) >> level) + 1 if level else size for size in self.shape)
        return Window(0, rows, 0, cols)

    def count(self, level: int) -> int:
        return math.prod(self._count_across(level))

    def nodes(self, level: int) -> list[Node]:
        rows, cols = self._count_across(level)
        return [Node(level, row, col) for row in range(rows) for col in range(cols)]

    def window(self, node: Node) -> Window:
        """Return a tile's samples, among those of its level."""
        row_start, col_start = node.row * self.side, node.col * self.side
        window = Window(row_start, row_start + self.side + 1, col_start, col_start + self.side + 1)
        return window.clip(self.whole(node.level))

    def indices(self, level: int, window: Window) -> tuple[Indices, Indices]:
        """Return the grid's rows and columns that a window of a level shows."""
        return (
            np.minimum(np.arange(window.row_start, window.row_stop) << level, self.shape[0] - 1),
            np.minimum(np.arange(window.col_start, window.col_stop) << level, self.shape[1] - 1),
        )

    def span(self, node: Node) -> Window:
        """Return the window of the grid that a tile lies over."""
        size = self.side << node.level
        row, col = node.row * size, node.col * size
        return Window(row, row + size + 1, col, col + size + 1).clip(self.whole(0))

    def at_level(self, window: Window, level: int) -> Window:
        """Return the samples of a level that lie in a window of the grid, or just around it."""
        row_stop, col_stop = (-(-(stop - 1) >> level) + 1 for stop in window[1::2])
        return Window(window.row_start >> level, row_stop, window.col_start >> level, col_stop)

    def refine(self, wanted: Sequence[Window], most: int = MOST_TILES) -> list[Node]:
        """Choose at most `most` tiles that cover the grid, and are finest in the wanted windows.

        Tiles split in order of their distance from a window, counted in their own size, so detail
        falls off evenly. Where not all can be had, earlier windows go first.
        """
        coarsest = 0
        while self.count(coarsest) > 1:
            coarsest += 1

        def urgency(node: Node) -> tuple[float, int, int, Node]:
            span, size = self.span(node), self.side << node.level
            gaps = [max(_measure_gap(span, window) / size, -0.25) for window in wanted] or [0.0]
            nearest = min(gaps)
            # Coarse tiles go first as far as neighbours would otherwise differ by many levels.
            return nearest - 0.1 * node.level, gaps.index(nearest), -node.level, node

        done: list[Node] = []
        queue = [urgency(Node(coarsest, 0, 0))]
        while queue:
            node = heapq.heappop(queue)[-1]
            children = self._split(node)
            if not children or len(done) + len(queue) + len(children) > most:
                done.append(node)
                continue
            for child in children:
                heapq.heappush(queue, urgency(child))
        return sorted(done)

    def coarser_sides(self, node: Node, shown: set[Node]) -> tuple[int, ...]:
        """For south, north, west and east, count the tile's cells in one cell of its neighbour."""
        ratios = []
        for row, col in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            row, col = node.row + row, node.col + col
            ups = range(1, self.side.bit_length())
            found = (up for up in ups if Node(node.level + up, row >> up, col >> up) in shown)
            ratios.append(1 << next(found, 0))
        return tuple(ratios)

    def stitch(self, node: Node, heights: Heights, ratios: Sequence[int]) -> bool:
        """Lay a tile's borders on its coarser neighbours', against cracks. Say if any moved."""
        moved = False
        rows, cols = self.indices(node.level, self.window(node))
        borders = heights[0], heights[-1], heights[:, 0], heights[:, -1]
        for border, along, ratio in zip(borders, (cols, cols, rows, rows), ratios, strict=True):
            if ratio > 1:
                shared = np.append(np.arange(0, len(along) - 1, ratio), len(along) - 1)
                laid = np.interp(along, along[shared], border[shared]).astype(np.float32)
                moved |= not np.array_equal(border, laid)
                border[:] = laid
        return moved

    def _count_across(self, level: int) -> tuple[int, int]:
        rows, cols = (-(-(size - 1) // (self.side << level)) for size in self.shape)
        return rows, cols

    def _split(self, node: Node) -> list[Node]:
        if not node.level:
            return []
        rows, cols = self._count_across(node.level - 1)
        return [
            Node(node.level - 1, row, col)
            for row in range(2 * node.row, min(2 * node.row + 2, rows))
            for col in range(2 * node.col, min(2 * node.col + 2, cols))
        ]


class _Group(NamedTuple):
    window: Window
    #: The count of samples that are wanted in it, and the keys of the windows that want them.
    wanted: int
    keys: tuple[int, ...]


def batch_windows(windows: Mapping[int, Window]) -> list[tuple[Window, list[int]]]:
    """Cover some windows with fewer, wherever one more call would cost more than the extra samples.

    Each result comes with the keys of the given windows that it serves.
    """
    groups = [_Group(each, math.prod(each.shape), (key,)) for key, each in windows.items()]
    # The first pass makes rows of tiles, and the second joins the rows.
    return [
        (piece, [key for key in keys if windows[key].meets(piece)])
        for window, _, keys in _join_groups(_join_groups(groups))
        for piece in window.pieces(_BATCH_SIDE)
    ]


def _join_groups(given: Iterable[_Group]) -> list[_Group]:
    groups: list[_Group] = []
    for new in given:
        for index in reversed(range(len(groups))[-_RECENT:]):
            old = groups[index]
            both, wanted = enclose_windows([new.window, old.window]), old.wanted + new.wanted
            if math.prod(both.shape) <= min(wanted + _CALL, _LARGEST_BATCH):
                groups[index] = _Group(both, wanted, old.keys + new.keys)
                break
        else:
            groups.append(new)
    return groups


def _measure_gap(one: Window, other: Window) -> float:
    """Count the cells between two windows: 0 if they share only a border, -inf if they overlap."""
    rows = max(one.row_start - other.row_stop, other.row_start - one.row_stop) + 1
    cols = max(one.col_start - other.col_stop, other.col_start - one.col_stop) + 1
    return -math.inf if max(rows, cols) < 0 else math.hypot(max(rows, 0), max(cols, 0))
