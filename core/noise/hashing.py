"""Moved."""

from ..kernels.noise import add_noise as add_noise  # noqa: F401, E402, I001, E501  # moved
from ..kernels.noise import quantise_places as counted  # noqa: F401, E402, I001, E501  # moved
from ..kernels.noise import make_key as key_of  # noqa: F401, E402, I001, E501  # moved
from ..kernels.noise import make_white_noise as white_noise  # noqa: F401, E402, I001, E501  # moved
