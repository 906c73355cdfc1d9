"""Filters on tables. Most make a stamp's *shares*, from 0 to 1, fit to be shown at any size."""

import math
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Flags, Floats, Heights
from ..progress import checkpoint
from .membrane import fill_membrane

_Table = TypeVar("_Table", Floats, Heights)

#: With fewer samples than this on a side, a B-spline would blunt the peaks.
_FEWEST_SIDE = 129
#: Steps are smoothed away over this many scales, each twice as wide as the last.
_SCALES = 5
#: A blur is given up where it strays from the stored heights, on average, by this much more than
#: the half step that rounding explains.
_STRAY = 0.1
#: Voids are feathered on a table of this many samples a side, over this many of those.
_FEATHER_SIDE, _FEATHER = 65, 8


def smooth_steps(shares: Heights, step: float) -> Heights:
    """Take out the terraces that rounding to a `step` has left, and keep the real detail.

    Each place takes the widest blur that still rounds to about the same heights around there. On a
    gentle slope that is a wide one, and among crags it is none.
    """
    result, blurred, trust = shares.copy(), shares, np.ones_like(shares)
    for scale in range(_SCALES):
        checkpoint()
        blurred = smooth(blurred, gap=1 << scale)
        strays = np.maximum(np.abs(blurred - shares) / np.float32(step) - np.float32(0.5), 0)
        for finer in range(scale + 1):
            strays = smooth(strays, gap=1 << finer)
        trust *= (1 - strays / np.float32(_STRAY)).clip(0, 1)
        result += trust * (blurred - result)
    return result


def refine(shares: Heights) -> Heights:
    """Add samples between those of a small table, on the natural cubic spline through them."""
    for _ in range(2):
        if len(shares) < _FEWEST_SIDE:
            shares = (_weigh_spline(len(shares)) @ shares).astype(np.float32)
        shares = shares.T
    return shares


def _weigh_spline(count: int) -> Floats:
    """Return the matrix that takes `count` samples to enough, among which are the old ones."""
    old = np.linspace(0, 1, count)
    new = np.linspace(0, 1, (count - 1) * math.ceil((_FEWEST_SIDE - 1) / (count - 1)) + 1)
    # The spline is a straight line, plus a multiple of the cube of the distance to each sample.
    at_old, at_new = (np.c_[np.abs(x[:, None] - old) ** 3, x, x**0] for x in (old, new))
    system = np.vstack([at_old, np.pad(at_old[:, count:].T, ((0, 0), (0, 2)))])
    return np.asarray(at_new @ np.linalg.inv(system)[:, :count])


def feather(known: Flags) -> Heights:
    """Return a coarse table that is 1 over the samples that are `known`, and fades to 0 beyond."""
    for axis, count in enumerate(known.shape):
        starts = np.arange(_FEATHER_SIDE) * count // _FEATHER_SIDE
        known = np.logical_or.reduceat(known, starts, axis=axis)
    side = 2 * _FEATHER + 1
    rows, cols = np.indices((side, side)) - _FEATHER
    around = sliding_window_view(np.pad(known, _FEATHER), (side, side))
    near = around[..., np.hypot(rows, cols) <= _FEATHER].any(axis=2)
    return fill_membrane(np.select([known, near], [1, np.nan], 0).astype(np.float32))


def shrink(shares: Heights, halvings: tuple[int, int]) -> Heights:
    """Halve the rows and the columns so many times, between the same corners."""
    for count in halvings:
        for _ in range(count):
            places = np.linspace(0, len(shares) - 1, len(shares) // 2 + 1)
            first = np.minimum(places.astype(np.intp), len(shares) - 2)
            part = (places - first).astype(np.float32)[:, None]
            blurred = _blur_rows(_blur_rows(shares, 1), 1)
            shares = blurred[first] * (1 - part) + blurred[first + 1] * part
        shares = shares.T
    return shares


def tabulate(shares: Heights) -> Heights:
    """Return a table whose B-spline passes through the shares, and keeps within their range.

    It has a ring of samples beyond their border.
    """
    table = np.pad(shares, 1, "reflect", reflect_type="odd")
    # A B-spline blurs its table by an eighth of the second difference. Take that off first.
    for _ in range(2):
        table = (table[1:-1] - np.diff(table, 2, axis=0) / np.float32(8)).T
    return np.ascontiguousarray(np.pad(table.clip(0, 1), 1, "reflect", reflect_type="odd"))


def smooth(values: _Table, times: int = 1, gap: int = 1) -> _Table:
    """Blur so many times along both axes, with the weights (1, 2, 1) on samples `gap` apart."""
    for _ in range(2 * times):
        values = _blur_rows(values, gap).T
    return values


def _blur_rows(values: _Table, gap: int) -> _Table:
    """Mix each row with the two that are `gap` away. An even slope stays so, up to the border."""
    padded = np.pad(values, ((gap, gap), (0, 0)), "reflect", reflect_type="odd")
    mixed = padded[: -2 * gap] + padded[2 * gap :]
    mixed *= np.float32(0.25)
    mixed += values * np.float32(0.5)
    return mixed
