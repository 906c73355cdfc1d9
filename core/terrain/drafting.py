"""Moved."""

from ..drafts import Drafter as Drafter  # noqa: F401, E402, I001, E501  # moved
