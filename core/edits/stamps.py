"""Check what an area is given as its stamp."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np

from ..errors import EarthworksError
from ..field.stamps import Stamp

#: The function that reads a stamp's file. The core reads no files, so `formats` puts it here. It is
#: held weakly, since nothing in this room may lead to `bpy`: see `scene/data/callbacks.py`.
file_readers: "WeakSet[Callable[[Path], Stamp]]" = WeakSet()


def as_stamp(given: Any, name: str = "stamp") -> Stamp:
    """Make a stamp of a heightfield, an array of heights or a file's path."""
    if isinstance(given, Stamp):
        return given
    if isinstance(given, str | os.PathLike):
        return next(iter(file_readers))(Path(given))
    return Stamp(as_stamp_heights(getattr(given, "heights", given), name))


def as_stamp_heights(given: Any, name: str) -> Any:
    """Check the heights of a stamp, and return them as float32."""
    wanted = f"{name} must be a Heightfield, a table of heights or a heightmap's path"
    try:
        with np.errstate(over="ignore"):  # what overflows is refused below
            heights = np.ma.filled(np.ma.asarray(given).astype(np.float32, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise EarthworksError(f"{wanted}, not a {type(given).__name__}") from error
    if heights.ndim != 2 or min(heights.shape) < 2:
        raise EarthworksError(
            f"{wanted}, with at least 2 x 2 samples of one number each, not the shape "
            f"{heights.shape}"
        )
    if np.isinf(heights).any():
        raise EarthworksError(
            f"Some heights of {name} are infinite. Use NaN where there is no data"
        )
    if np.isnan(heights).all():
        raise EarthworksError(f"Every height of {name} is NaN. Give one that has data")
    return heights
