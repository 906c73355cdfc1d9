"""Moved."""

from .cutter import CutOptions as Aim  # noqa: F401, E402, I001, E501  # moved
from .cutter import Cut as Cut  # noqa: F401, E402, I001, E501  # moved
from .cutter import Cutter as Cutter  # noqa: F401, E402, I001, E501  # moved
from .cutter import STEP as STEP  # noqa: F401, E402, I001, E501  # moved
