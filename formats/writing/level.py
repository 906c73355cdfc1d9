"""Moved."""

from ..exports.level import Level as Level  # noqa: F401, E402, I001, E501  # moved
from ..exports.level import get_engine as engine_for  # noqa: F401, E402, I001, E501  # moved
from ..exports.level import write_level as writing_level  # noqa: F401, E402, I001, E501  # moved
