"""Fill a heightfield's voids, each with a membrane that is stretched over it."""

from dataclasses import replace

import numpy as np

from ..errors import EarthworksError
from ..field.membrane import fill_membrane
from ..terrain.heightfield import Heightfield


def fill_voids(field: Heightfield) -> Heightfield:
    """Return a heightfield with no NaN, whose other samples keep their bits.

    >>> fill_voids(Heightfield([[0, np.nan, np.nan, 3]])).heights
    array([[0., 1., 2., 3.]], dtype=float32)
    """
    if np.isnan(np.fmax.reduce(field.heights, axis=None)):
        raise EarthworksError("No sample has a height, so there is nothing to fill the voids from")
    dx, dy = field.cell_size
    return replace(field, heights=fill_membrane(field.heights, dy**2 / (dx**2 + dy**2)))
