"""Moved."""

from .ground import CELLS as CELLS  # noqa: F401, E402, I001, E501  # moved
from .ground import KIND as KIND  # noqa: F401, E402, I001, E501  # moved
from .ground import SIZE as SIZE  # noqa: F401, E402, I001, E501  # moved
from .ground import generate as generate  # noqa: F401, E402, I001, E501  # moved
from .ground import generate_on as generating  # noqa: F401, E402, I001, E501  # moved
from .ground import make_new_grid as grid_of  # noqa: F401, E402, I001, E501  # moved
