"""Count work where it passes from one room to another."""

from contextlib import contextmanager

import pytest

from earthworks.core.kernels import distance, interior, joins
from earthworks.core.kernels.blocks import LANES


class CountingGround:
    """Ground that counts the samples read from it."""

    def __init__(self, field):
        self.field, self.grid, self.samples = field, field.grid, 0

    def read(self, window):
        heights = self.field.read(window)
        self.samples += heights.size
        return heights


@contextmanager
def pairs_measured():
    """Yield a list that gets the pairs of a sample and an edge, for each call of a kernel."""
    sizes = []

    def counting(kernel):
        return lambda *arguments: sizes.append(LANES * kernel(*arguments))

    with pytest.MonkeyPatch.context() as patch:
        for module, name in (distance, "_measure"), (joins, "_face"), (interior, "_pull"):
            patch.setattr(module, name, counting(getattr(module, name)))
        yield sizes
