"""Moved."""

from .tile_faces import GridTile as GridTile  # noqa: F401, E402, I001, E501  # moved
