"""Find, for each sample, the few edges that can matter to it.

Measuring every sample against every edge is exact and far too slow. Instead the samples are put in
bins, and the bins in a tree of 4 x 4 boxes. Going down the tree, a box hands on only the edges
that can be nearest somewhere within it, and a box out of reach of all edges is dropped. The test is
conservative, so the result is that of the full comparison, whatever the bins.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Indices, Mask, portions
from .edges import Edges
from .samples import Bins, Group, Samples

#: Given the distance to the nearest edge, the distance within which other edges count too.
Horizon = Callable[[Floats], Floats]

_FAN = 4
_PAIRS_AT_ONCE = 1 << 13
#: Sample-edge pairs in a batch: few enough that its arrays stay in the processor's cache.
_BATCH = 30_000


class Batch(NamedTuple):
    """A group of samples and, for each of its n units, k edges in rising order."""

    group: Group
    #: (k, n). A unit with fewer than k edges repeats its last.
    edge: Indices
    #: (k, n). False for the repeats.
    real: Mask


class _Boxes(NamedTuple):
    """Boxes of one level of the tree. Box i has `counts[i]` edges, listed box by box."""

    rows: Indices
    cols: Indices
    counts: Indices
    edge: Indices


def batches(
    edges: Edges, samples: Samples, wanted: Mask, reach: float, horizon: Horizon | None = None
) -> Iterator[Batch]:
    """Yield each wanted sample that is within `reach` once, and some that are not."""
    if not wanted.any():
        return
    binned = samples.binned(wanted)
    tree = _Tree(edges, binned.bins, reach, horizon)
    origin = np.zeros(1, dtype=np.intp)
    root = _Boxes(origin, origin, np.array([len(edges)]), np.arange(len(edges)))
    for leaves in tree.leaves(root, len(tree.wanted) - 1):
        units, leaf = binned.units(leaves.rows, leaves.cols)
        order = np.argsort(-leaves.counts[leaf], kind="stable")
        units, leaf = units[order], leaf[order]
        counts, starts = leaves.counts[leaf], (np.cumsum(leaves.counts) - leaves.counts)[leaf]
        done = 0
        while done < len(units):
            rank = np.arange(counts[done])[:, None]
            part = slice(done, done + max(_BATCH // (len(rank) * binned.unit_size), 1))
            edge = leaves.edge[starts[part] + np.minimum(rank, counts[part] - 1)]
            yield Batch(binned.group(units[part]), edge, rank < counts[part])
            done = part.stop


class _Tree:
    def __init__(self, edges: Edges, bins: Bins, reach: float, horizon: Horizon | None) -> None:
        self.edges, self.bins, self.reach, self.horizon = edges, bins, reach, horizon
        self.nearest_only = horizon is None and edges.even and not edges.squared_off
        #: For each level from the bins up, which boxes hold a wanted sample.
        self.wanted: list[Mask] = []
        wanted = bins.wanted
        while not self.wanted or wanted.size > 1:
            rows, cols = (-(-side // _FAN) for side in wanted.shape)
            padded = np.zeros((rows * _FAN, cols * _FAN), dtype=bool)
            padded[: wanted.shape[0], : wanted.shape[1]] = wanted
            self.wanted.append(padded)
            wanted = np.asarray(padded.reshape(rows, _FAN, cols, _FAN).any(axis=(1, 3)))

    def leaves(self, parents: _Boxes, level: int) -> Iterator[_Boxes]:
        """Descend from `parents`, whose children are of `level`, to the bins."""
        ends = np.cumsum(parents.counts)
        for part in portions(parents.counts, _PAIRS_AT_ONCE):
            counts = parents.counts[part]
            edge = parents.edge[ends[part.start] - counts[0] : ends[part.stop - 1]]
            some = _Boxes(parents.rows[part], parents.cols[part], counts, edge)
            children = self._children(some, level)
            if len(children.counts):
                yield from self.leaves(children, level - 1) if level else [children]

    def _children(self, parents: _Boxes, level: int) -> _Boxes:
        edges, bins, edge, counts = self.edges, self.bins, parents.edge, parents.counts
        step = np.arange(_FAN)[:, None]
        rows, cols = (parents.rows * _FAN + step)[:, None], (parents.cols * _FAN + step)[None]
        side = _FAN**level
        half = [((side - 1) * bins.step[axis] + bins.extent[axis]) / 2 for axis in (0, 1)]
        x = bins.corner[0] + half[0] + cols * (side * bins.step[0])
        y = bins.corner[1] + half[1] + rows * (side * bins.step[1])
        radius = math.hypot(*half) * 1.001 + 1e-6  # with room for rounding

        along, across = edges.project(edge, x.repeat(counts, axis=2), y.repeat(counts, axis=2))
        distance = np.sqrt(edges.squared_distance(edge, along, across))
        starts = np.cumsum(counts) - counts
        least = distance - (edges.widest[edge] + radius)
        most = np.minimum.reduceat(distance - edges.narrowest[edge], starts, axis=2) + radius
        limit = np.minimum(most, self.reach)
        if self.horizon:
            limit = self.horizon(limit)
        live = self.wanted[level][rows, cols]
        live &= np.minimum.reduceat(least, starts, axis=2) <= self.reach
        keep = least <= np.where(live, limit, -np.inf).repeat(counts, axis=2)
        if self.nearest_only:
            keep &= ~edges.outdone(edge, along, across, radius)

        kept = np.add.reduceat(keep, starts, axis=2, dtype=np.intp)
        row, col, parent = np.nonzero(kept)
        return _Boxes(
            rows[row, 0, parent],
            cols[0, col, parent],
            kept[row, col, parent],
            edge[np.flatnonzero(keep) % len(edge)],
        )
