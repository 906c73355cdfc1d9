"""Moved."""

from ..heightmaps import holds_points as holds_points  # noqa: F401, E402, I001, E501  # moved
from ..heightmaps import open_points as open_points  # noqa: F401, E402, I001, E501  # moved

from ..points.fitting import PointGround as PointFiles  # noqa: F401, E402, I001, E501  # moved
