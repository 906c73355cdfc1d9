"""Drawn profiles for banks.

A shape is a line through points from (0, 0), the footprint's edge, to (1, 1), where the bank meets
the ground. It is the same for cut and fill, so a ditch under a cutting is a berm on an embankment.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ..checks import as_numbers
from ..errors import EarthworksError

Points = tuple[tuple[float, float], ...]

MOST_POINTS = 256
#: How far a shape may go below 0 and above 1.
OVERSHOOT = 1.0

# fmt: off
READY: dict[str, Points] = {
    "ditch": ((0, 0), (0.05, 0), (0.13, -0.1), (0.17, -0.1), (0.27, 0.05), (1, 1)),
    "benches": ((0, 0), (0.23, 0.33), (0.38, 0.34), (0.62, 0.66), (0.77, 0.67), (1, 1)),
    "strata": (
        (0, 0), (0.03, 0.015), (0.14, 0.2), (0.31, 0.25), (0.43, 0.36), (0.52, 0.6), (0.69, 0.645),
        (0.82, 0.76), (0.92, 0.99), (1, 1),
    ),
    "peak": (
        (0, 0), (0.1, 0.17), (0.2, 0.33), (0.3, 0.48), (0.4, 0.61), (0.5, 0.725), (0.6, 0.82),
        (0.7, 0.895), (0.8, 0.952), (0.9, 0.988), (0.95, 0.997), (1, 1),
    ),
}
# fmt: on


def as_bank_shape(given: Any, name: str = "bank_shape") -> str | Points:
    """Check a user's shape. Return the name of a ready one, or points, which may come as text.

    >>> as_bank_shape("0,0 0.5,0.2 1,1")
    ((0.0, 0.0), (0.5, 0.2), (1.0, 1.0))
    """
    if isinstance(given, str):
        if (word := given.strip().lower()) in ("", *READY):
            return word
        if not re.fullmatch(r"[-+.\de,;\s()\[\]]+", word):
            ready = ", ".join(map(repr, READY))
            raise EarthworksError(f"{name} must be (x, y) points or one of {ready}, not {given!r}")
        numbers = as_numbers(re.findall(r"[-+.\de]+", word), name)
        given = numbers if len(numbers) % 2 else numbers.reshape(-1, 2)
    table = as_numbers(given, name)
    if table.shape[1:] != (2,) or not 2 <= len(table) <= MOST_POINTS:
        raise EarthworksError(f"{name} must have from 2 to {MOST_POINTS} (x, y) points")
    points = tuple((x, y) for x, y in table.tolist())
    if (points[0], points[-1]) != ((0, 0), (1, 1)):
        raise EarthworksError(f"{name} must start at (0, 0) and end at (1, 1)")
    if not all(one[0] < two[0] for one, two in pairwise(points)):
        raise EarthworksError(f"Each x of {name} must be greater than the one before")
    if not all(-OVERSHOOT <= y <= 1 + OVERSHOOT for _, y in points):
        raise EarthworksError(f"Each y of {name} must be from {-OVERSHOOT:g} to {1 + OVERSHOOT:g}")
    return points


def points_of(shape: str | Sequence[Sequence[float]]) -> Points:
    """Return a checked shape's points. A straight bank has none."""
    return READY.get(shape, ()) if isinstance(shape, str) else tuple((x, y) for x, y in shape)


def cut_corners(points: Points) -> Points:
    """Return a smooth curve between the same ends, by three rounds of Chaikin's rule."""
    for _ in range(3 if points else 0):
        inner = (
            (x + (to_x - x) * share, y + (to_y - y) * share)
            for (x, y), (to_x, to_y) in pairwise(points)
            for share in (0.25, 0.75)
        )
        points = (points[0], *inner, points[-1])
    return points


def as_text(shape: str | Points) -> str:
    """Return a checked shape as text that `as_bank_shape` reads back exactly."""
    return shape if isinstance(shape, str) else " ".join(f"{x!r},{y!r}" for x, y in shape)
