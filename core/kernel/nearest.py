"""Measure samples against their edges, to find how far away they are.

Arrays of pairs have the axes (row, column, edge, unit).
"""

import numpy as np

from ..arrays import Flags, Floats, Indices
from ..field.samples import Samples
from ..geometry.edges import Edges
from .search import batches

#: Samples this near a footprint, in metres, are on it. Coordinates in the millions round by 1e-9.
ON_EDGE = 1e-7


def distances_to(edges: Edges, samples: Samples, wanted: Flags | None, reach: float) -> Floats:
    """For each sample, its distance beyond the half-width of the edges, or zero within it.

    It is infinite past `reach`, and may be if the sample is not `wanted`.
    """
    reach, distances = max(reach, ON_EDGE), np.full(samples.size, np.inf)
    for (x, y, index), edge, _ in batches(edges, samples, wanted, reach, None):
        distance = _least(edges, edge, *edges.project(edge, x[:, :, None], y[:, :, None]))
        distance[distance >= reach] = np.inf
        if edges.greatest_half:
            distance[distance < 0] = 0
        distances[index] = distance
    return distances


def _least(edges: Edges, edge: Indices, along: Floats, across: Floats) -> Floats:
    squared = edges.squared_distance(edge, along, across)
    cut_off = edges.squared_off and np.isfinite(edges.square_ends[:, 2, edge]).any()
    if edges.even and not cut_off:
        least: Floats = np.sqrt(squared.min(axis=2))
        least -= edges.widest[0]
        return least
    half = edges.half_width(edge, along)
    gap = np.sqrt(squared) - half
    if cut_off:
        cuts = edges.square_ends[:, :, edge]
        start, end = (along * cos + across * sin - offset for cos, sin, offset in cuts)
        # A cut trims only an edge's cap, so that a sharp turn just before it takes no road away.
        start, end = np.minimum(start, -along), np.minimum(end, along - edges.length[edge])
        past = np.maximum(np.maximum(start, end), 0)
        beside = np.maximum(np.abs(across) - half, 0)
        gap = np.where(past > 0, np.maximum(gap, np.sqrt(past * past + beside * beside)), gap)
    return np.asarray(gap.min(axis=2))
