"""Moved."""

from .surfaces import trace_centre_lines as centre_lines  # noqa: F401, E402, I001, E501  # moved
