"""Moved."""

from ..curves.points import mark_left_out as mark_left_out  # noqa: F401, E402, I001, E501  # moved
from ..curves.points import new_bezier as new_bezier  # noqa: F401, E402, I001, E501  # moved
from ..curves.points import new_curve as new_curve  # noqa: F401, E402, I001, E501  # moved
from ..curves.points import round_off as round_off  # noqa: F401, E402, I001, E501  # moved
from ..curves.points import set_lines as set_lines  # noqa: F401, E402, I001, E501  # moved
from ..curves.points import set_splines as set_splines  # noqa: F401, E402, I001, E501  # moved
from ..curves.splines import line_through as line_through  # noqa: F401, E402, I001, E501  # moved
from ..curves.edits import lines_of as lines_of  # noqa: F401, E402, I001, E501  # moved
