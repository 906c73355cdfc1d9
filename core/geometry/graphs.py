"""Moved."""

from .meshes import label_islands as islands  # noqa: F401, E402, I001, E501  # moved
from .meshes import spread_values as spread  # noqa: F401, E402, I001, E501  # moved
