"""Moved."""

from .handlers import terrains_in as terrains_in  # noqa: F401, E402, I001, E501  # moved
from .handlers import restructured as restructured  # noqa: F401, E402, I001, E501  # moved
from .handlers import run_and_report as reporting  # noqa: F401, E402, I001, E501  # moved
