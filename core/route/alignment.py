"""Moved."""

from .curve import BACK as BACK  # noqa: F401, E402, I001, E501  # moved
from .curve import GRADE as GRADE  # noqa: F401, E402, I001, E501  # moved
from .curve import ON as ON  # noqa: F401, E402, I001, E501  # moved
from .curve import RESOLUTION as RESOLUTION  # noqa: F401, E402, I001, E501  # moved
from .curve import make_bezier as bezier_of  # noqa: F401, E402, I001, E501  # moved
from .curve import measure_least_radius as least_radius  # noqa: F401, E402, I001, E501  # moved
from .curve import draw_line as line_of  # noqa: F401, E402, I001, E501  # moved
