"""Array types, and a few things that numpy lacks."""

import hashlib
import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
#: Any float32 array: heights, but also positions, normals and masks.
Heights = NDArray[np.float32]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
#: A value for each lane of some blocks, as (blocks, LANES).
Lanes = NDArray[np.float32]
#: Points or directions on the plan, as x + iy.
Places = NDArray[np.complex128]


def round_down(length: float) -> float:
    """Round a length down to 1, 2 or 5 times a power of ten.

    >>> round_down(0.34), round_down(50)
    (0.2, 50.0)
    """
    power = math.floor(math.log10(length) + 1e-9)
    steps = (float(f"{digit}e{power}") for digit in (5, 2, 1))
    return next(step for step in steps if step <= length * (1 + 1e-8))


def to_directions(angles: Floats) -> Places:
    """Turn radians into unit directions. Not every C library has the complex exponential."""
    return np.asarray(np.cos(angles) + 1j * np.sin(angles))


def to_places(points: Floats) -> Places:
    """Return the x and y of (..., 2+) points as complex numbers."""
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def to_points(places: Places) -> Floats:
    """Return the x and y of some places, on a new last axis."""
    return np.stack([places.real, places.imag], axis=-1)


def ramp(values: Any, start: float = 0, end: float = 1) -> NDArray[Any]:
    """Go smoothly from 0 where the values are at `start`, to 1 where they are at `end`.

    It stays level beyond both, and float32 stays float32.

    >>> ramp(np.array([0, 15, 20, 99]), 20, 10).tolist()
    [1.0, 0.5, 0.0, 0.0]
    """
    part = np.clip((values - start) / (end - start), 0, 1)
    return np.asarray(part * part * (3 - 2 * part))


def group_equal(keys: NDArray[Any]) -> list[Indices]:
    """Return the indices at which each different key lies, from the least key up."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(order) else []


def join_ranges(starts: Indices, counts: Indices) -> Indices:
    """Concatenate `range(start, start + count)` for each start and count."""
    ends = np.cumsum(counts)
    return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (ends - counts), counts))


def count_off(counts: Indices) -> tuple[Indices, Indices]:
    """For groups of those sizes, return the group that each member is in, and its place there.

    >>> [each.tolist() for each in count_off(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    return np.repeat(np.arange(len(counts)), counts), join_ranges(np.zeros_like(counts), counts)


def find_runs(flags: Flags) -> Indices:
    """Return (n, 2): where each run of set flags starts, and where it stops."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def make_flags(index: Indices, size: int) -> Flags:
    """Return `size` flags, of which those at `index` are set."""
    flags = np.zeros(size, dtype=bool)
    flags[index] = True
    return flags


def split_by_budget(sizes: Indices, budget: int) -> list[slice]:
    """Cut a sequence into slices whose `sizes` add up to about `budget`, to bound memory."""
    if sizes.sum() <= budget:
        return [slice(0, len(sizes))]
    cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // budget)) + 1
    bounds = [0, *cuts.tolist(), len(sizes)]
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def fingerprint(*parts: Any) -> bytes:
    """Hash arrays, bytes and plain values to 12 bytes, which are the same in every process."""
    digest = hashlib.blake2b(digest_size=12)
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr(part.shape).encode() + part.tobytes())
        else:
            digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.digest()
