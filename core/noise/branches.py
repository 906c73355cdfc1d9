"""Moved."""

from ..kernels.valleys import grow_valleys as branched  # noqa: F401, E402, I001, E501  # moved
from ..kernels.valleys import widen_valleys as widened  # noqa: F401, E402, I001, E501  # moved
