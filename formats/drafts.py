"""Moved."""

from .transaction import Transaction as Drafts  # noqa: F401, E402, I001, E501  # moved
from .transaction import write_atomically as replacing  # noqa: F401, E402, I001, E501  # moved
from .transaction import require_writable as require_place  # noqa: F401, E402, I001, E501  # moved
