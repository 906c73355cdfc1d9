"""Moved."""

from ..curves.splines import Line as Line  # noqa: F401, E402, I001, E501  # moved
from ..curves.splines import RADIUS as RADIUS  # noqa: F401, E402, I001, E501  # moved
from ..curves.splines import TILT as TILT  # noqa: F401, E402, I001, E501  # moved
from ..curves.splines import MARK as MARK  # noqa: F401, E402, I001, E501  # moved
from ..curves.splines import read_plain_ends as plain_ends  # noqa: F401, E402, I001, E501  # moved
from ..curves.splines import read_raw_points as raw_points  # noqa: F401, E402, I001, E501  # moved
from ..curves.splines import read_splines as read_splines  # noqa: F401, E402, I001, E501  # moved
