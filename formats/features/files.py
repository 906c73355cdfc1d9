"""Moved."""

from ..vectors.readers import VECTOR_SUFFIXES as VECTOR_SUFFIXES  # noqa: F401, E402, I001, E501  # moved
from ..vectors.readers import list_layers as layers_in  # noqa: F401, E402, I001, E501  # moved
from ..vectors.readers import read_features as read_features  # noqa: F401, E402, I001, E501  # moved
