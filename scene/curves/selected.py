"""Moved."""

from ..curves.points import selected_places as with_handles  # noqa: F401, E402, I001, E501  # moved
