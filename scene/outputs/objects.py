"""Moved."""

from .surfaces import is_empty_surface as is_empty  # noqa: F401, E402, I001, E501  # moved
from .surfaces import is_hand_edited as is_hand_edited  # noqa: F401, E402, I001, E501  # moved
from .surfaces import release_surface as make_plain  # noqa: F401, E402, I001, E501  # moved
from .surfaces import write_surface as write  # noqa: F401, E402, I001, E501  # moved
