"""Moved."""

from .daylight import CENTRE_X as CENTRE_X  # noqa: F401, E402, I001, E501  # moved
from .daylight import CENTRE_Y as CENTRE_Y  # noqa: F401, E402, I001, E501  # moved
from .daylight import DISC_COLUMNS as DISC_COLUMNS  # noqa: F401, E402, I001, E501  # moved
from .daylight import Discs as Discs  # noqa: F401, E402, I001, E501  # moved
from .daylight import FADE as FADE  # noqa: F401, E402, I001, E501  # moved
from .daylight import RADIUS as RADIUS  # noqa: F401, E402, I001, E501  # moved
from .daylight import WEIGHT as WEIGHT  # noqa: F401, E402, I001, E501  # moved
from .daylight import confine_bank as confine_bank  # noqa: F401, E402, I001, E501  # moved
from .daylight import index_discs as index_discs  # noqa: F401, E402, I001, E501  # moved
