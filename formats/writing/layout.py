"""Moved."""

from ..exports.engines import describe_resampling as resampling_notes  # noqa: F401, E402, I001, E501  # moved
