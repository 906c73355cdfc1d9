"""Moved."""

from ..field.resampling import Resampled as Resampled  # noqa: F401, E402, I001, E501  # moved
from ..field.resampling import move_position as moved_to  # noqa: F401, E402, I001, E501  # moved
from ..field.resampling import pad_ground as padded  # noqa: F401, E402, I001, E501  # moved
from ..field.resampling import sample_at as sampled_at  # noqa: F401, E402, I001, E501  # moved
from ..field.resampling import stretch_grid as stretched  # noqa: F401, E402, I001, E501  # moved
