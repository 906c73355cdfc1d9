"""How far samples are from the protected footprints that a bank keeps off."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..arrays import Flags, Heights
from ..field.samples import Samples
from .footprints import Footprint

#: More than a few footprints are thinned out beforehand, up to this many footprint-sample pairs.
_FEW, _MOST_PAIRS = 4, 50_000


def distance_to_protected(
    protected: Sequence[Footprint], samples: Samples, wanted: Flags, reach: float
) -> Heights:
    """The distance from the `wanted` samples to the nearest footprint; infinite past `reach`."""
    nearest = np.full(samples.shape, np.inf, dtype=np.float32)
    around = samples.bounds.grown(reach)
    for footprint in _contenders(protected, samples, wanted):
        part, key = samples.crop(footprint.region.within(around).grown(reach))
        if (own := wanted[key].ravel()).any():
            distance = footprint.distances(part, own, reach).reshape(part.shape)
            nearest[key] = np.minimum(nearest[key], distance)
    return nearest


def _contenders(
    protected: Sequence[Footprint], samples: Samples, wanted: Flags
) -> Sequence[Footprint]:
    """Leave out those whose bounds are further, from every sample, than a point of another."""
    pairs = len(protected) * np.count_nonzero(wanted)
    if len(protected) <= _FEW or pairs > _MOST_PAIRS:
        return protected if pairs else ()
    x, y = samples.positions(np.flatnonzero(wanted))
    table = np.array([(*each.bounds, each.edges.x[0], each.edges.y[0]) for each in protected])
    west, south, east, north, point_x, point_y = table.T[:, :, None]
    least = np.hypot(x - x.clip(west, east), y - y.clip(south, north))
    most = np.hypot(x - point_x, y - point_y).min(axis=0)
    return list(compress(protected, (least <= most).any(axis=1)))
