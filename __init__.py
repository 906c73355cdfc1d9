"""Reshape heightmap terrain under curves. Only the names in `__all__` are public."""

from .core.edits import Area, Corridor
from .core.errors import EarthworksError
from .core.heightfield import Heightfield, apply_to_points
from .core.volumes import volumes
from .formats.heightmaps import read_heightmap

__all__ = [
    "Area",
    "Corridor",
    "EarthworksError",
    "Heightfield",
    "apply_to_points",
    "read_heightmap",
    "volumes",
]
