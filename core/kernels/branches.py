"""Moved."""

from .valleys import WAYS as WAYS  # noqa: F401, E402, I001, E501  # moved
from .valleys import carry_streams as carry_streams  # noqa: F401, E402, I001, E501  # moved
from .valleys import drain_to_shore as drain_to_shore  # noqa: F401, E402, I001, E501  # moved
from .valleys import find_climbs as find_climbs  # noqa: F401, E402, I001, E501  # moved
from .valleys import find_steepest as find_steepest  # noqa: F401, E402, I001, E501  # moved
from .valleys import reach_shore as reach_shore  # noqa: F401, E402, I001, E501  # moved
from .valleys import relax as relax  # noqa: F401, E402, I001, E501  # moved
from .valleys import widen as widen  # noqa: F401, E402, I001, E501  # moved
