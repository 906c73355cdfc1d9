"""Where heights lie: samples, grids and their windows, ground that can be read, and tiles."""

from . import grid as grid  # noqa: F401, E402, I001, E501  # moved
