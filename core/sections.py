"""A corridor's long section: the ground along its centre line, and its own levels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .edits.shapes import Structure
from .geometry.lines import interpolate_line, measure_stations
from .kernels.edges import Z
from .resolve.edit import ResolvedEdit
from .resolve.survey import Survey


class LongSection(NamedTuple):
    """Heights along a centre line. Each array is (n,)."""

    stations: Floats
    #: The terrain as the earlier edits leave it, or NaN where there is none.
    ground: Floats
    #: The grade line.
    levels: Floats
    structures: Sequence[Structure]


def trace_long_section(result: ResolvedEdit, survey: Survey, count: int = 400) -> LongSection:
    """Return a corridor's heights at `count` even stations, and at the ends of its structures.

    `survey` reads the terrain below the corridor, which must have a line.
    """
    (line,) = result.lines
    ends = [end for each in result.structures for end in (each.start, each.end)]
    stations = np.union1d(np.linspace(0, measure_stations(line)[-1], count), ends)
    points = interpolate_line(line, stations)
    return LongSection(stations, survey.heights_along(points), points[:, Z], result.structures)
