"""Moved."""

from .tile_faces import MeshTile as MeshTile  # noqa: F401, E402, I001, E501  # moved
