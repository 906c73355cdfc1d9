"""Moved."""

from ..edits.options import Choices as Choices  # noqa: F401, E402, I001, E501  # moved
from ..edits.options import AREA_PRESETS as AREA_PRESETS  # noqa: F401, E402, I001, E501  # moved
from ..edits.options import LINE_PRESETS as LINE_PRESETS  # noqa: F401, E402, I001, E501  # moved
