"""Moved."""

from .lowering import LoweredStack as Bedded  # noqa: F401, E402, I001, E501  # moved
from .lowering import Lowering as Dips  # noqa: F401, E402, I001, E501  # moved
from .lowering import PIECE as PIECE  # noqa: F401, E402, I001, E501  # moved
from .lowering import measure_breadth as breadth_of  # noqa: F401, E402, I001, E501  # moved
from .lowering import is_paved as is_paved  # noqa: F401, E402, I001, E501  # moved
from .lowering import measure_reach as reach_on  # noqa: F401, E402, I001, E501  # moved
