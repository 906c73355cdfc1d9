"""Find, for each sample, the few edges that can matter to it.

Measuring every sample against every edge is exact and far too slow. Instead the samples are put in
bins, and the bins in a tree of 4 x 4 boxes. Going down the tree, a box hands on only the edges
that can matter somewhere within it, and a box out of reach of all edges is dropped. The tests are
conservative, so the result is that of the full comparison, whatever the bins.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, portions, rows_and_cols
from ..field.samples import Samples
from ..geometry.edges import Edges
from .bins import Bins, Group, in_bins

#: Given the distance to the nearest edge, the distance within which other edges count too.
Horizon = Callable[[Floats], Floats]

_FAN = 4
#: Box-edge pairs in a step of the search. Below this, numpy's cost is in its calls, not its work.
_PAIRS = 1 << 14
#: Sample-edge pairs in a batch: few enough that its arrays stay in the processor's cache.
_BATCH = 60_000
#: No more sample-edge pairs than this are measured sooner than they are sorted out.
FEW_PAIRS = 10_000
#: Repeated pairs that a batch may be filled up with, which cost about as much as one more batch.
_PADDING = 8_000


class Batch(NamedTuple):
    """A group of samples and, for each of its n units, k edges in rising order."""

    group: Group
    #: (k, n), or (k, 1) for a few pairs. A unit with fewer than k edges repeats its last.
    edge: Indices
    #: True for those repeats.
    repeats: Flags


class _Boxes(NamedTuple):
    """Boxes of one level of the tree. Box i has `counts[i]` edges, listed box by box."""

    rows: Indices
    cols: Indices
    counts: Indices
    edge: Indices


def influence(edges: Edges, reach: float, horizon: Horizon | None) -> float:
    """How far from itself an edge can matter, with room for rounding."""
    furthest = float(horizon(np.array(reach))) if horizon else reach
    return 1.001 * (edges.greatest_half + furthest)


def batches(
    edges: Edges, samples: Samples, wanted: Flags | None, reach: float, horizon: Horizon | None
) -> Iterator[Batch]:
    """Yield each wanted sample that is within `reach` once, and some that are not."""
    _keep_freed_memory()
    count = math.prod(samples.shape) if wanted is None else int(np.count_nonzero(wanted))
    near = np.arange(len(edges))
    if count * len(near) > FEW_PAIRS:
        near = edges.meeting(samples.bounds.grown(influence(edges, reach, horizon)))
    if not count * len(near):
        return
    if count * len(near) <= FEW_PAIRS:
        index = (np.arange(count) if wanted is None else np.flatnonzero(wanted))[None, None]
        none = np.zeros((len(near), 1), dtype=bool)
        yield Batch(Group(*samples.positions(index), index), near[:, None], none)
        return
    binned = in_bins(samples, wanted)
    for leaves in _Tree(edges, binned.bins, reach, horizon).leaves(near):
        units, leaf = binned.units(leaves.rows, leaves.cols)
        order = np.argsort(-leaves.counts[leaf], kind="stable")
        units, leaf = units[order], leaf[order]
        counts, starts = leaves.counts[leaf], (np.cumsum(leaves.counts) - leaves.counts)[leaf]
        done = 0
        while done < len(units):
            rank = np.arange(counts[done])[:, None]
            most = max(_BATCH // (len(rank) * binned.unit_size), 1)
            padding = np.cumsum(len(rank) - counts[done : done + most])
            part = slice(done, done + int(padding.searchsorted(_PADDING // binned.unit_size)))
            edge = leaves.edge[starts[part] + np.minimum(rank, counts[part] - 1)]
            yield Batch(binned.group(units[part]), edge, rank >= counts[part])
            done = part.stop


@cache
def _keep_freed_memory() -> None:
    """Have the C library keep the memory of freed arrays, to use for the next batch.

    glibc hands it back to the system, and getting it again takes a third of the kernel's time.
    It stops doing so for any size up to that of the largest block that it has seen freed.
    """
    np.empty(1 << 24, dtype=np.uint8)


class _Tree:
    def __init__(self, edges: Edges, bins: Bins, reach: float, horizon: Horizon | None) -> None:
        self.edges, self.bins, self.reach, self.horizon = edges, bins, reach, horizon
        self.nearest_only = horizon is None and edges.even and not edges.squared_off

    def leaves(self, edge: Indices) -> Iterator[_Boxes]:
        """Share out some edges among the bins, starting as far down the tree as one step can."""
        wanted = [self.bins.wanted]
        while wanted[-1].size > max(_PAIRS // len(edge), _FAN * _FAN):
            rows, cols = (-(-side // _FAN) for side in wanted[-1].shape)
            padded = np.zeros((rows * _FAN, cols * _FAN), dtype=bool)
            padded[: wanted[-1].shape[0], : wanted[-1].shape[1]] = wanted[-1]
            columns = padded.view(np.uint32).reshape(rows, _FAN, cols)  # four flags to a word
            wanted[-1:] = padded, np.asarray(columns.any(axis=1))
        origin = np.zeros(1, dtype=np.intp)
        root = _Boxes(origin, origin, np.array([len(edge)]), edge)
        return self._descend(self._children(root, wanted, wanted[-1].shape), wanted[:-1])

    def _descend(self, boxes: _Boxes, wanted: list[Flags]) -> Iterator[_Boxes]:
        """`wanted` tells which boxes hold a wanted sample, from the bins up to below `boxes`."""
        if not len(boxes.counts):
            return
        if not wanted:
            yield boxes
            return
        ends = np.cumsum(boxes.counts)
        for part in portions(boxes.counts, 2 * _PAIRS // (_FAN * _FAN)):
            counts = boxes.counts[part]
            edge = boxes.edge[ends[part.start] - counts[0] : ends[part.stop - 1]]
            some = _Boxes(boxes.rows[part], boxes.cols[part], counts, edge)
            yield from self._descend(self._children(some, wanted, (_FAN, _FAN)), wanted[:-1])

    def _children(self, parents: _Boxes, wanted: list[Flags], fan: tuple[int, ...]) -> _Boxes:
        edges, bins, edge, counts = self.edges, self.bins, parents.edge, parents.counts
        rows = (parents.rows * fan[0] + np.arange(fan[0])[:, None])[:, None]
        cols = (parents.cols * fan[1] + np.arange(fan[1])[:, None])[None]
        side = _FAN ** (len(wanted) - 1)
        half = [((side - 1) * bins.step[axis] + bins.extent[axis]) / 2 for axis in (0, 1)]
        x = bins.corner[0] + half[0] + cols * (side * bins.step[0])
        y = bins.corner[1] + half[1] + rows * (side * bins.step[1])
        radius = math.hypot(*half) * 1.001 + 1e-6  # with room for rounding

        along, across = edges.project(edge, x.repeat(counts, axis=2), y.repeat(counts, axis=2))
        least = np.sqrt(edges.squared_distance(edge, along, across))
        starts = np.cumsum(counts) - counts
        if edges.even and not edges.squared_off:
            least -= edges.widest[0] + radius
            nearest = np.minimum.reduceat(least, starts, axis=2)
            most = nearest + 2 * radius
        else:
            most = np.minimum.reduceat(least - edges.narrowest[edge], starts, axis=2) + radius
            least -= edges.widest[edge] + radius
            nearest = np.minimum.reduceat(least, starts, axis=2)
        limit = np.minimum(most, self.reach)
        if self.horizon:
            limit = self.horizon(limit)
        live = wanted[-1][rows, cols] & (nearest <= self.reach)
        keep = least <= np.where(live, limit, -np.inf).repeat(counts, axis=2)
        if self.nearest_only:
            keep &= ~edges.outdone(edge, along, across, radius)

        # Pairs are kept in the order (row, column, parent, edge), so each child's are together.
        child, pair = rows_and_cols(np.flatnonzero(keep), len(edge))
        parent = np.repeat(np.arange(len(counts)), counts)[pair]
        sizes = np.bincount(child * len(counts) + parent)
        found = np.flatnonzero(sizes)
        row, col, parent = np.unravel_index(found, live.shape)
        return _Boxes(rows[row, 0, parent], cols[0, col, parent], sizes[found], edge[pair])
