"""How far samples are from the protected footprints that a bank keeps off."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..arrays import Heights, Mask
from ..field.samples import Samples
from .footprints import Footprint

#: Guards are ruled out beforehand if they are more than a few, up to this many guard-sample pairs.
_FEW, _MOST_PAIRS = 4, 50_000


def clearance(guards: Sequence[Footprint], samples: Samples, wanted: Mask, reach: float) -> Heights:
    """The distance from the `wanted` samples to the nearest guard; infinite past `reach`."""
    nearest = np.full(samples.shape, np.inf, dtype=np.float32)
    around = samples.bounds.grown(reach)
    for guard in _contenders(guards, samples, wanted):
        part, key = samples.crop(guard.region.within(around).grown(reach))
        if (own := wanted[key].ravel()).any():
            distance = guard.distances(part, own, reach).reshape(part.shape)
            nearest[key] = np.minimum(nearest[key], distance)
    return nearest


def _contenders(guards: Sequence[Footprint], samples: Samples, wanted: Mask) -> Sequence[Footprint]:
    """Leave out each guard whose bounds are further, from every sample, than a point of another."""
    pairs = len(guards) * np.count_nonzero(wanted)
    if len(guards) <= _FEW or pairs > _MOST_PAIRS:
        return guards if pairs else ()
    x, y = samples.positions(np.flatnonzero(wanted))
    table = np.array([(*each.bounds, each.edges.x[0], each.edges.y[0]) for each in guards])
    west, south, east, north, point_x, point_y = table.T[:, :, None]
    least = np.hypot(x - x.clip(west, east), y - y.clip(south, north))
    most = np.hypot(x - point_x, y - point_y).min(axis=0)
    return list(compress(guards, (least <= most).any(axis=1)))
