"""Moved."""

from ..heightmaps import HeightmapInfo as HeightmapInfo  # noqa: F401, E402, I001, E501  # moved
from ..heightmaps import HEIGHTMAP_SUFFIXES as SUFFIXES  # noqa: F401, E402, I001, E501  # moved
from ..heightmaps import describe_heightmap as describe  # noqa: F401, E402, I001, E501  # moved
from ..heightmaps import describe_heightmap as describing  # noqa: F401, E402, I001, E501  # moved
from ..heightmaps import gives_scale as gives_scale  # noqa: F401, E402, I001, E501  # moved
from ..heightmaps import open_heightmap as open_heightmap  # noqa: F401, E402, I001, E501  # moved
from ..heightmaps import read_heightmap as read_heightmap  # noqa: F401, E402, I001, E501  # moved
from ..heightmaps import load_heightmap as reading_heightmap  # noqa: F401, E402, I001, E501  # moved
