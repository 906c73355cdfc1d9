"""Moved."""

from .finder import Attempt as Attempt  # noqa: F401, E402, I001, E501  # moved
from .finder import MOST_POINTS as MOST_POINTS  # noqa: F401, E402, I001, E501  # moved
from .finder import find_route as find_route  # noqa: F401, E402, I001, E501  # moved
from .finder import find_knots as finding  # noqa: F401, E402, I001, E501  # moved
from .finder import run_until_found as first_found  # noqa: F401, E402, I001, E501  # moved
