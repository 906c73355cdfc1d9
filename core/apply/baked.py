"""The paint and the named masks that baked edits have left, on which later edits paint."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Floats, Heights
from ..field.samples import Lattice, Samples
from ..field.swatches import Swatch
from ..geometry.rect import Rect
from .layers import EDGE, Brush

#: Between the names of a swatch's channels, in its key. No name has it.
SEPARATOR = "\n"


@dataclass(frozen=True)
class Baked:
    #: Tells this bake from any other.
    identity: str
    #: The names of the layers and masks that the edits had.
    layers: tuple[str, ...]
    masks: tuple[str, ...]
    #: That of the brush that painted it.
    reach: float
    #: Two rows of three, which take a sample's (x, y, 1) to the plan that the swatches lie on.
    placement: tuple[tuple[float, ...], ...]
    #: Their channels are named masks, and `Painting.coats`. Zeros are left out.
    swatches: Sequence[Swatch] = field(compare=False)

    def at(self, samples: Samples, brush: Brush | None) -> dict[str, Heights]:
        """The channels that are not all zero there. Edges are as `brush` would have them."""
        found: dict[str, Heights] = {}
        if not samples.size:
            return found
        x, y = self._placed(samples)
        around = Rect(float(x.min()), float(y.min()), float(x.max()), float(y.max()))
        for swatch in self.swatches:
            if swatch.overlaps(around, touching=True):
                key, values = _sampled(swatch, x, y)
                for name, each in zip(swatch.key.split(SEPARATOR), values, strict=True):
                    if name not in found:
                        found[name] = np.zeros(samples.shape, np.float32)
                    found[name][key] = each
        scale = math.sqrt(abs(np.linalg.det(np.array(self.placement)[:, :2])))
        if brush and not math.isclose(ratio := self.reach / scale / brush.reach, 1, rel_tol=1e-4):
            for edge in (each for name, each in found.items() if name.startswith(EDGE)):
                near = (edge > 0) & (edge < 1)  # further off, the distance is not known
                edge[near] = (0.5 + (edge[near] - 0.5) * ratio).clip(0, 1)
        return found

    def _placed(self, samples: Samples) -> tuple[Floats, Floats]:
        """Arrays that broadcast to the samples' shape: a row and a column, where that will do."""
        (xx, xy, east), (yx, yy, north) = self.placement
        x, y = (
            (samples.xs[None], samples.ys[:, None])
            if isinstance(samples, Lattice)
            else samples.axes
        )
        if abs(xy) + abs(yx) < 1e-7 * abs(xx):
            return xx * x + east, yy * y + north
        return xx * x + xy * y + east, yx * x + yy * y + north


def _sampled(swatch: Swatch, x: Floats, y: Floats) -> tuple[Any, Heights]:
    """An index to the places that a swatch covers, and each of its channels there."""
    across, along = swatch.covers(x, y)
    if x.shape == y.shape:
        key: Any = across & along
        values = swatch.at(x[key], y[key])
    else:
        key = np.ix_(along[:, 0], across[0])
        values = swatch.at(x[:, across[0]], y[along[:, 0]])
    return key, np.moveaxis(values, -1, 0)
