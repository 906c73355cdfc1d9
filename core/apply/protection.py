"""How far samples are from the protected footprints that banks keep off."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Heights
from ..field.samples import Samples
from .footprints import Footprint
from .measures import Measures


class Protection:
    """For some samples, the distance to the nearest footprint so far, as a stack is applied.

    A bank keeps off every protected footprint below it, so what one bank has measured serves all
    later ones, and a heap of edits costs in step with their number. So the banks of one stack must
    all name the same version of a footprint.
    """

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._nearest: Heights | None = None
        #: How far out from each footprint its distances have been taken in.
        self._taken: dict[Footprint, float] = {}

    def room(self, keep_off: Iterable[Footprint], reach: float, measures: Measures) -> Heights:
        """The distances, in the samples' shape. Those past `reach` may be infinite."""
        samples = self._samples
        if self._nearest is None:
            self._nearest = np.full(samples.shape, np.inf, dtype=np.float32)
        around = samples.bounds.grown(reach)
        for footprint in [each for each in keep_off if self._taken.get(each, -1.0) < reach]:
            self._taken[footprint] = reach
            part, key = samples.crop(footprint.region.within(around).grown(reach))
            if part.size:
                distance = measures.distances(footprint, part, reach).reshape(part.shape)
                self._nearest[key] = np.minimum(self._nearest[key], distance)
        return self._nearest
