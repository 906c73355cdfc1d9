"""Questions about a mesh's vertices and the (n, 2) edges between them."""

import numpy as np

from ..arrays import Flags, Floats, Indices


def islands(count: int, edges: Indices) -> Indices:
    """For each of `count` vertices, the lowest that edges lead to from it.

    >>> islands(5, np.array([(4, 2), (0, 3), (1, 4)])).tolist()
    [0, 1, 1, 0, 1]
    """
    lowest = np.arange(count)
    while len(edges := edges[lowest[edges[:, 0]] != lowest[edges[:, 1]]]):
        ends = lowest[edges]
        lowest[ends.max(axis=1)] = ends.min(axis=1)
        while not np.array_equal(further := lowest[lowest], lowest):
            lowest = further
    return lowest


def spread(values: Floats, known: Flags, edges: Indices) -> Floats:
    """Give each vertex that is not `known` the mean of its neighbours that are, ring by ring.

    Those that no edge leads to keep their value.

    >>> known = np.array([True, False, True, False])
    >>> spread(np.array([1.0, 0, 3, 9]), known, np.array([(0, 1), (1, 2)])).tolist()
    [1.0, 2.0, 3.0, 9.0]
    """
    values, known = values.copy(), known.copy()
    steps = np.concatenate([edges, edges[:, ::-1]])
    while True:
        steps = steps[~known[steps[:, 1]]]
        source, target = steps[known[steps[:, 0]]].T
        if not len(target):
            return values
        reached, which = np.unique(target, return_inverse=True)
        values[reached] = np.bincount(which, values[source]) / np.bincount(which)
        known[reached] = True
