"""The vertices that meshes share along their borders."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Indices
from .triangles import coincident


class Seams:
    """Border vertices of several meshes, numbered so that those in one place share a number."""

    def __init__(self, vertices: Sequence[Indices], points: Sequence[Floats], near: float) -> None:
        """`vertices[i]` are mesh i's border vertices, in rising order, and lie at `points[i]`."""
        every = coincident(np.concatenate(points), near)
        labels = np.split(every, np.cumsum([len(each) for each in vertices])[:-1])
        self.count = int(every.max(initial=0)) + 1
        meshes = np.bincount(np.concatenate([np.unique(own) for own in labels]))
        shared = [meshes[own] > 1 for own in labels]
        #: For each mesh, the vertices that another mesh has too, and their numbers.
        self.vertices = [own[keep] for own, keep in zip(vertices, shared, strict=True)]
        self.labels = [own[keep] for own, keep in zip(labels, shared, strict=True)]
