"""Distances that go on within a shape, as negative ones.

Interpolated between samples, they find its edge to far less than a cell.
"""

import numpy as np

from ..arrays import Floats
from ..field.samples import Samples
from ..geometry.edges import Edges
from .search import batches


def signed_distances(edges: Edges, samples: Samples, reach: float, inset: float = 0.0) -> Floats:
    """To the ground within the edges' half-widths less `inset`. Infinite from `reach` out."""
    distances = np.full(samples.size, np.inf)
    for (x, y, index), edge, _ in batches(edges, samples, None, max(reach - inset, 0.0), None):
        along, across = edges.project(edge, x[:, :, None], y[:, :, None])
        half = edges.half_width(edge, along) - inset
        gap = np.sqrt(edges.squared_distance(edge, along, across)) - half
        if edges.squared_off:  # a cut trims only an edge's cap
            cuts = edges.square_ends[:, :, edge]
            start, end = (along * cos + across * sin - offset for cos, sin, offset in cuts)
            past = np.maximum(
                np.minimum(start, -along), np.minimum(end, along - edges.length[edge])
            )
            beside = np.maximum(np.abs(across) - half, 0)
            gap = np.maximum(gap, np.where(past > 0, np.sqrt(past * past + beside * beside), past))
        distances[index] = gap.min(axis=2)
    distances[distances >= reach] = np.inf
    return distances
