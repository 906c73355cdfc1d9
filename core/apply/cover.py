"""What a footprint says of the samples that it or its bank reaches."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices


class Cover(NamedTuple):
    """Some samples that a footprint or its bank reaches."""

    samples: Indices
    #: To the footprint: zero on it.
    distance: Floats | float
    #: The footprint's height at the sample, or at the place that the sample faces.
    height: Floats | float
    strength: Floats | float = 1.0
    #: The share of the sample's own height that is added to that, which keeps the ground's detail.
    kept: Floats | float = 0.0
    #: On a rough bank, the distance that the sample counts as being at.
    worn: Floats | None = None

    @property
    def is_bank(self) -> bool:
        return isinstance(self.distance, np.ndarray)

    def listed(self) -> "Cover":
        return self

    def only(self, some: Indices | slice) -> "Cover":
        parts: list[Any] = [each[some] if isinstance(each, np.ndarray) else each for each in self]
        return Cover(*parts)


class Level(NamedTuple):
    """The samples on a level footprint. There may be millions, so they are not listed."""

    inside: Flags
    height: float

    @property
    def is_bank(self) -> bool:
        return False

    def listed(self) -> Cover:
        return Cover(np.flatnonzero(self.inside), 0.0, self.height)
