"""Array types, and the check that users' coordinates pass on the way in."""

import hashlib
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import EarthworksError

Floats = NDArray[np.float64]
Heights = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

#: No length or coordinate is larger, in metres. It keeps every power that we take finite.
LARGEST = 1e12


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


def spans(starts: Indices, counts: Indices) -> Indices:
    """Concatenate `range(start, start + count)` for each start and count."""
    ends = np.cumsum(counts)
    return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (ends - counts), counts))


def portions(sizes: Indices, budget: int) -> list[slice]:
    """Cut a sequence into runs whose `sizes` add up to about `budget`, to bound memory."""
    if sizes.sum() <= budget:
        return [slice(0, len(sizes))]
    cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // budget)) + 1
    bounds = [0, *cuts.tolist(), len(sizes)]
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def fingerprint(*parts: Any) -> bytes:
    """Hash arrays, bytes and plain values, the same in every process."""
    digest = hashlib.blake2b(digest_size=12)
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr(part.shape).encode() + part.tobytes())
        else:
            digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.digest()
