"""What has been sculpted over an edit since it was baked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Heights, fingerprint
from ..field.grid import Ground, interpolate
from ..kernels.blocks import Blocks, list_places


@dataclass(frozen=True, eq=False)
class HandWork:
    #: How far the ground has risen, on a plan of its own.
    rises: Ground
    #: The upright 4 x 4 matrix from the terrain's frame to that plan.
    placement: Floats

    def at(self, x: Floats, y: Floats) -> Heights:
        """It is zero off its grid, and in voids."""
        own_x, own_y = (row[0] * x + row[1] * y + row[3] for row in self.placement[:2])
        return np.nan_to_num(interpolate(self.rises, own_x, own_y)).astype(np.float32)

    def on(self, blocks: Blocks) -> Heights:
        """For every lane, flat."""
        return self.at(*list_places(blocks)[:2])

    @cached_property
    def fingerprint(self) -> bytes:
        grid = self.rises.grid
        return fingerprint(self.rises.read(grid.whole), grid, self.placement)
