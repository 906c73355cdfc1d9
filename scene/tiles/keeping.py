"""Moved."""

from ..recovery.remodelled import inherit_modifiers as inherit_modifiers  # noqa: F401, E402, I001, E501  # moved
