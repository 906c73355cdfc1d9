"""Moved."""

from ..curves.edits import read_anchor as of  # noqa: F401, E402, I001, E501  # moved
from ..curves.edits import write_anchor as tie  # noqa: F401, E402, I001, E501  # moved
from ..recovery.applied_transforms import keep_anchor as follow_applied_transform  # noqa: F401, E402, I001, E501  # moved
