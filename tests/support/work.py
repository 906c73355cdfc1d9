"""Count work where it passes from one room to another."""

from contextlib import contextmanager

import pytest

from earthworks.core.geometry.edges import Edges
from earthworks.core.kernel import interior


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
    """Yield a list that gets the number of sample-edge and box-edge distances of each step."""
    sizes, measure = [], Edges.squared_distance

    def counting(self, edge, along, across):
        sizes.append(along.size)
        return measure(self, edge, along, across)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Edges, "squared_distance", counting)
        yield sizes


@contextmanager
def pairs_pulled():
    """Yield a list that gets the number of place-point pairs of each step inside an outline."""
    sizes, pull = [], interior.pull_of

    def counting(chain, x, y):
        sizes.append(chain.shape[1] * len(x))
        return pull(chain, x, y)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(interior, "pull_of", counting)
        yield sizes
