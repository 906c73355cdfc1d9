"""A sample gets the same bits whichever window, tile or list of points it is computed in."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply.stack import Graded
from earthworks.core.resolve.stack import resolve_stack, stack_of
from support import hills, positions, same_bits
from support.shapes import ORIGIN, random_edit


@pytest.mark.parametrize("seed", range(24))
def test_tiles_and_loose_points_agree_bit_for_bit(seed):
    rng = np.random.default_rng(seed)
    ground = hills(cell_size=(0.9, 1.1), origin=ORIGIN)
    edits = [random_edit(rng) for _ in range(3)]
    whole = ground.apply(edits).heights
    assert not np.isnan(whole).any()

    graded = Graded(ground, stack_of(resolve_stack(edits, ground)))
    tiled = np.empty_like(whole)
    for window in ground.grid.whole.pieces(int(rng.integers(13, 50))):
        tiled[window.slices] = graded.read(window)
    assert same_bits(tiled, whole)

    points = np.column_stack([v.ravel() for v in (*positions(ground), ground.heights)])
    for count in (1, 3000):
        some = rng.permutation(len(points))[:count]
        assert same_bits(
            ew.apply_to_points(points[some], edits, ground=ground), whole.ravel()[some]
        )
