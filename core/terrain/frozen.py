"""Moved."""

from ..frozen import Frozen as Frozen  # noqa: F401, E402, I001, E501  # moved
from ..frozen import NONE_SETTLED as NONE_SETTLED  # noqa: F401, E402, I001, E501  # moved
from ..frozen import Settled as Settled  # noqa: F401, E402, I001, E501  # moved
from ..frozen import Snapshot as Snapshot  # noqa: F401, E402, I001, E501  # moved
