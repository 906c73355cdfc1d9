"""Moved."""

from ..contours import contours as contours  # noqa: F401, E402, I001, E501  # moved
from ..contours import choose_interval as interval_for  # noqa: F401, E402, I001, E501  # moved
from ..contours import require_some as require_some  # noqa: F401, E402, I001, E501  # moved
from ..contours import round_down as round_below  # noqa: F401, E402, I001, E501  # moved
from ..contours import trace_grid as tracing  # noqa: F401, E402, I001, E501  # moved
