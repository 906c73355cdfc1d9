"""A sample keeps its place on the map, however its grid is numbered."""

import numpy as np
import pytest

from earthworks.core.field.grid import MapPosition

TURNED = MapPosition((1.6, -1.8, 500_000.0, 1.2, 2.4, 5_200_000.0))
COLS, ROWS = np.array([[0.0, 7, 2], [0, 3, 9]])


def test_a_turned_grid_keeps_its_place_when_flipped_or_thinned():
    expected = np.array(TURNED.at(4 + 2 * COLS, 6 + 3 * ROWS))
    thinned = TURNED.regrid((4, 6), (2, 3))
    assert np.array(thinned.at(COLS, ROWS)) == pytest.approx(expected, abs=1e-6)
    assert np.array(thinned.flip(10).at(COLS, 9 - ROWS)) == pytest.approx(expected, abs=1e-6)
