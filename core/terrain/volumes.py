"""Moved."""

from .figures import Volumes as Volumes  # noqa: F401, E402, I001, E501  # moved
from .figures import sum_volumes as summed  # noqa: F401, E402, I001, E501  # moved
from .figures import volumes as volumes  # noqa: F401, E402, I001, E501  # moved
from .figures import measure_grading as volumes_of  # noqa: F401, E402, I001, E501  # moved
