"""The guides of an area whose outline is the foot of its bank."""

from typing import NamedTuple

import numpy as np

from ...core.apply.contours import traced
from ...core.apply.inward import InwardFootprint
from ...core.arrays import Floats
from ...core.edits.shapes import Corridor
from ...core.field.samples import Cloud, Lattice
from ...core.geometry.lines import divided
from ...core.resolve.stack import resolve_stack, stack_of
from ...core.steps import Steps

#: The top is sought among so many places a side, and a ring is drawn with at least so many edges.
_PLACES, _EDGES = 64, 200


class Plan(NamedTuple):
    #: The ends of segments, as (2n, 2): around the footprint, and around the foot.
    top: Floats
    foot: Floats


def plan_of(footprint: InwardFootprint, ring: Floats) -> Steps[Plan]:
    length = float(np.hypot(*np.diff(ring[:, :2], axis=0).T).sum())
    foot = divided(ring[:, :2], length / _EDGES).repeat(2, axis=0)[1:-1]
    # The footprint starts where a corridor along the ring would end.
    inset = max(footprint.inset - footprint.half_width, 0.0)
    band = Corridor(ring[:, :2], width=2 * inset or 1e-3, height=0.0)
    (grading,) = stack_of(resolve_stack([band], None)).gradings
    sides = yield from traced(grading, ring, of_bank=False)
    ends = sides.reshape(-1, 2)
    off = footprint.distances(Cloud(*ends.T.copy()), None, inset).reshape(-1, 2).max(axis=1)
    return Plan(sides[off <= 0.02 * inset].reshape(-1, 2), foot)


def summit_of(footprint: InwardFootprint) -> Floats:
    """The place on the plan that is on the footprint or nearest to it, and most in its middle."""
    west, south, east, north = footprint.edges.bounds
    lattice = Lattice(np.linspace(west, east, _PLACES), np.linspace(south, north, _PLACES))
    distances = footprint.distances(lattice, None, footprint.inset)
    places = np.column_stack(lattice.positions(np.flatnonzero(distances <= distances.min())))
    return np.asarray(places[np.argmin(np.hypot(*(places - places.mean(axis=0)).T))])
