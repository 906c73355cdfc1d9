"""Moved."""

from .true_terrain import BARE as BARE  # noqa: F401, E402, I001, E501  # moved
from .true_terrain import PAVING as PAVING  # noqa: F401, E402, I001, E501  # moved
from .true_terrain import Precision as Precision  # noqa: F401, E402, I001, E501  # moved
from .true_terrain import SHALLOWS as SHALLOWS  # noqa: F401, E402, I001, E501  # moved
from .true_terrain import Probed as Sampled  # noqa: F401, E402, I001, E501  # moved
from .true_terrain import TrueTerrain as Shown  # noqa: F401, E402, I001, E501  # moved
from .true_terrain import TOLERANCE as TOLERANCE  # noqa: F401, E402, I001, E501  # moved
from .true_terrain import WATER as WATER  # noqa: F401, E402, I001, E501  # moved
