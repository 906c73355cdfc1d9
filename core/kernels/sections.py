"""Moved."""

from .daylight import HEIGHT as HEIGHT  # noqa: F401, E402, I001, E501  # moved
from .daylight import LAP as LAP  # noqa: F401, E402, I001, E501  # moved
from .daylight import OUT_X as OUT_X  # noqa: F401, E402, I001, E501  # moved
from .daylight import OUT_Y as OUT_Y  # noqa: F401, E402, I001, E501  # moved
from .daylight import SECTION_COLUMNS as SECTION_COLUMNS  # noqa: F401, E402, I001, E501  # moved
from .daylight import SHARE as SHARE  # noqa: F401, E402, I001, E501  # moved
from .daylight import START_X as START_X  # noqa: F401, E402, I001, E501  # moved
from .daylight import START_Y as START_Y  # noqa: F401, E402, I001, E501  # moved
from .daylight import Walk as Walk  # noqa: F401, E402, I001, E501  # moved
from .daylight import lay_sections as lay_sections  # noqa: F401, E402, I001, E501  # moved
from .daylight import place_steps as place_steps  # noqa: F401, E402, I001, E501  # moved
from .daylight import walk_sections as walk_sections  # noqa: F401, E402, I001, E501  # moved
