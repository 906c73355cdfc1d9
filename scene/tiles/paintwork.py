"""Moved."""

from ..data.paintwork import Channel as Channel  # noqa: F401, E402, I001, E501  # moved
from ..data.paintwork import Paintwork as Paintwork  # noqa: F401, E402, I001, E501  # moved
from ..data.paintwork import SLOT as SLOT  # noqa: F401, E402, I001, E501  # moved
from ..data.paintwork import channels_of as channels_of  # noqa: F401, E402, I001, E501  # moved
