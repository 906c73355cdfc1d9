"""Moved."""

from ..field.ground import cast_ray as first_hit  # noqa: F401, E402, I001, E501  # moved
