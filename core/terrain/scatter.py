"""Moved."""

from ..fitting.scatter import MOST_SAMPLES as MOST_SAMPLES  # noqa: F401, E402, I001, E501  # moved
from ..fitting.scatter import NO_SEGMENTS as NO_SEGMENTS  # noqa: F401, E402, I001, E501  # moved
from ..fitting.scatter import Scatter as Scatter  # noqa: F401, E402, I001, E501  # moved
from ..fitting.scatter import split_into_segments as segments_of  # noqa: F401, E402, I001, E501  # moved

from ..fitting.ground import fit_ground as fitting  # noqa: F401, E402, I001, E501  # moved
