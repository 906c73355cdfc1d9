"""Moved."""

from ..kernels.banks import tabulate_profile as tabulate_profile  # noqa: F401, E402, I001, E501  # moved
