"""Small and awkward inputs for the kernels, and their geometry in plain float64."""

import numpy as np
import pytest

from earthworks.core.arrays import to_directions
from earthworks.core.kernels.blocks import LANES, cut_lattice, group_points, list_places
from earthworks.core.kernels.edges import tabulate_edges

#: Map coordinates, at which float32 has steps of half a metre.
FAR = 651_234.567 + 5_432_109.876j
near_and_far = pytest.mark.parametrize("origin", [0j, FAR], ids=["near", "far"])
EVERYWHERE = np.array([-1e8, -1e8, 1e8, 1e8])


def xy(places):
    """Places are complex numbers here. This gives them an axis of (x, y)."""
    return np.stack([np.real(places), np.imag(places)], axis=-1)


def scattered(rng, count, side):
    """Places in a square round the origin."""
    return rng.uniform(-side / 2, side / 2, (count, 2)) @ (1, 1j)


def blocks_at(places):
    return group_points(places.real.copy(), places.imag.copy(), EVERYWHERE)


def blocks_over(centre, side, shape=(19, 35)):
    """A lattice whose last blocks are ragged both ways."""
    ys, xs = (np.linspace(-side / 2, side / 2, count) for count in shape)
    return cut_lattice(centre.real + xs, centre.imag + ys)


def places_of(blocks):
    """As (blocks, LANES)."""
    x, y, _ = list_places(blocks)
    return (x + 1j * y).reshape(-1, LANES)


def wandering(rng, count, step=6.0, turn=0.6):
    """The places of a line whose middle is at the origin."""
    headings = rng.uniform(0, 7) + rng.normal(0, turn, count).cumsum()
    line = (step * rng.uniform(0.3, 1.7, count) * to_directions(headings)).cumsum()
    return line - line[count // 2]


def points_of(places, z=0.0, half=0.0, fall=0.0, strength=1.0):
    """With all of a footprint's columns."""
    return np.column_stack(np.broadcast_arrays(*xy(places).T, z, half, fall, strength))


def edges_from(*runs, closed=False, square=(False, False), margin=0.0, filled=False):
    stops = np.cumsum([len(run) for run in runs])
    table = np.array([(stop, closed or filled, *square) for stop in stops], np.int64)
    return tabulate_edges(np.concatenate(runs), table, margin, filled=filled)


def against(places, starts, ends):
    """With a last axis for the segments: each place as along + across·i, how much of the way
    along the nearest point is, and the distance to that.
    """
    lengths = np.abs(ends - starts)
    local = (places[..., None] - starts) * lengths / (ends - starts)
    part = (local.real / lengths).clip(0, 1)
    return local, part, np.abs(local - part * lengths)


def smoothstep(part):
    part = np.clip(part, 0, 1)
    return 3 * part**2 - 2 * part**3
