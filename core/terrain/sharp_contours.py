"""Moved."""

from ..contours import trace_sharp as tracing_sharp  # noqa: F401, E402, I001, E501  # moved
