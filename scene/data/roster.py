"""Moved."""

from ..recovery.roster import note as note  # noqa: F401, E402, I001, E501  # moved
