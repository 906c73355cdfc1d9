"""The checks that users' values pass on the way in. Each failure is an `EarthworksError`.

An `as_` function returns the value in its one proper form, and a `require_` function only checks.
"""

import math
import numbers
import re
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .errors import EarthworksError

#: No length or coordinate is larger, in metres. It keeps every power that we take finite.
LARGEST = 1e12


def as_number(value: object, name: str, low: float = -LARGEST, high: float = LARGEST) -> float:
    """Return one finite number from `low` to `high` as a float."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise EarthworksError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not math.isfinite(number):
        raise EarthworksError(f"{name} must be a finite number, not {number}")
    if low == 0 and number < 0:
        raise EarthworksError(f"{name} must not be negative, but is {number:g}")
    if not low <= number <= high:
        raise EarthworksError(f"{name} must be from {low:g} to {high:g}, not {number:g}")
    return number


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """Return a float64 copy of `values`, which the user knows as `name`."""
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise EarthworksError(f"{name} must be numbers, in rows of one length: {error}") from error


def as_points(values: ArrayLike, name: str) -> Floats:
    """Return finite points as a new (n, 2) or (n, 3) array."""
    points = as_numbers(values, name)
    if points.shape == (0,):
        return np.empty((0, 2))
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise EarthworksError(
            f"{name} must be a list of (x, y) or (x, y, z) points, not of shape {points.shape}"
        )
    require_finite(points, name)
    return points


def require_finite(points: Floats, name: str) -> None:
    """Refuse (n, k) points of which one is NaN, infinite or absurdly far away."""
    sound = np.abs(points) < LARGEST
    if not sound.all():
        index = int(np.argmin(sound.all(axis=1)))
        raise EarthworksError(
            f"Point {index} of {name} is not a finite position: {tuple(points[index].tolist())}. "
            "Move or remove it"
        )


def as_cell_size(cell_size: ArrayLike) -> tuple[float, float]:
    """Check one length or two, and return (dx, dy)."""
    cell = as_numbers(cell_size, "cell_size")
    if cell.shape not in ((), (2,)) or not ((cell > 0) & (cell < LARGEST)).all():
        raise EarthworksError(f"cell_size must be a length above zero, or two, not {cell_size!r}")
    dx, dy = np.broadcast_to(cell, 2).tolist()
    return dx, dy


def as_height_range(given: ArrayLike) -> tuple[float, float]:
    ends = as_numbers(given, "height_range")
    if ends.shape != (2,) or not -LARGEST < ends[0] < ends[1] < LARGEST:
        raise EarthworksError(f"height_range must be (low, high) with low < high, not {given!r}")
    return float(ends[0]), float(ends[1])


def as_choice(value: object, name: str, choices: Collection[str]) -> str:
    """Return one of the lower-case `choices`, which may be given in any case."""
    if not isinstance(value, str) or value.lower() not in choices:
        allowed = ", ".join(map(repr, choices))
        raise EarthworksError(f"{name} must be one of {allowed}, not {value!r}")
    return value.lower()


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse any value but one of the choices, or None."""
    if value is not None and value not in list(choices):
        allowed = ", ".join(map(repr, choices))
        raise EarthworksError(f"{name} must be one of {allowed}, not {value!r}")


def require_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise EarthworksError(f"{name} must be True or False, not {value!r}")


def require_count(name: str, value: object, least: int) -> None:
    """Refuse any value but a whole number from `least`, or None."""
    if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= least):
        raise EarthworksError(f"{name} must be a whole number from {least}, not {value!r}")


def require_text(value: object, name: str) -> None:
    """Refuse what is not text, or has a character that neither Blender nor a file can store."""
    if not isinstance(value, str):
        raise EarthworksError(f"{name} must be text, not {value!r}")
    if re.search("[\0\ud800-\udfff]", value):
        raise EarthworksError(f"{name} has a null or a lone surrogate in it: {value!r}. Retype it")
