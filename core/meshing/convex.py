"""Questions about convex faces on the plan.

Faces are (n, 4) places, anticlockwise. A triangle repeats its last corner.
"""

import math

import numpy as np

from ..arrays import Flags, Floats, Indices, Places, portions

#: Bounds are compared in chunks of so many neighbours. Up to so many pairs are simply all compared.
_CHUNK, _FEW = 8, 20_000
NEXT = [1, 2, 3, 0]


def cross(one: Places, two: Places) -> Floats:
    """Positive if `two` points to the left of `one`."""
    return np.asarray(one.real * two.imag - one.imag * two.real)


def unit(steps: Places) -> Places:
    """Of length one, or zero for no step."""
    return np.asarray(steps / np.maximum(np.abs(steps), 1e-300))


def areas(faces: Places) -> Floats:
    return cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1]) / 2


def near(ours: Places, theirs: Places, slack: float) -> tuple[Indices, Indices]:
    """The pairs of rows whose bounds are within `slack` of each other. Rows have any length."""
    one, two = bounds_of(ours, slack), bounds_of(theirs, 0.0)
    if len(ours) * len(theirs) <= _FEW:
        first, second = np.nonzero(_meet(one[:, :, None], two[:, None]))
        return first, second
    (rows, one), (cols, two) = _chunked(one), _chunked(two)
    wide, broad = (
        np.concatenate([np.fmin.reduce(each[:2], 2), np.fmax.reduce(each[2:], 2)])
        for each in (one, two)
    )
    found = []
    for part in portions(np.full(len(rows), len(cols)), 1 << 18):
        row, col = np.nonzero(_meet(wide[:, part, None], broad[:, None]))
        row += part.start
        pair, i, j = np.nonzero(_meet(one[:, row, :, None], two[:, col, None]))
        found.append([rows[row[pair], i], cols[col[pair], j]])
    first, second = np.concatenate(found, axis=1)
    return first, second


def touching(ours: Places, theirs: Places, slack: float) -> Flags:
    """For pairs of faces: whether they overlap, or are within `slack` of each other."""
    return (_beyond(ours, theirs) <= slack) & (_beyond(theirs, ours) <= slack)


def covering(places: Places, faces: Places, slack: float) -> tuple[Indices, Indices]:
    """The pairs of a place and a face that it is on, or within `slack` of."""
    place, face = near(places[:, None], faces, slack)
    on = _beyond(faces[face], places[place, None]) <= slack
    return place[on], face[on]


def shares(faces: Places, places: Places) -> Floats:
    """(n, 4): the say that each face's corners have at its place. Quads split from their first."""
    a, b, c, d = (faces - places[:, None]).T
    diagonal, none = cross(c, a), np.zeros(len(a))
    found = np.where(
        (diagonal >= 0) | (c == d),
        [cross(b, c), diagonal, cross(a, b), none],
        [cross(c, d), none, cross(d, a), -diagonal],
    ).clip(1e-300)
    return np.asarray((found / found.sum(axis=0)).T)


def _beyond(faces: Places, places: Places) -> Floats:
    """How far all of each row of places lie outside one side of its face, at most."""
    starts = faces.T
    sides = unit(starts[NEXT] - starts)
    return np.asarray(cross(places.T[:, None] - starts, sides).min(axis=0).max(axis=0))


def bounds_of(rows: Places, slack: float) -> Floats:
    """(4, n): the west, south, east and north of each row of places."""
    x, y = np.ascontiguousarray(rows.real.T), np.ascontiguousarray(rows.imag.T)
    return np.array([x.min(0) - slack, y.min(0) - slack, x.max(0) + slack, y.max(0) + slack])


def _meet(one: Floats, two: Floats) -> Flags:
    across = (one[0] <= two[2]) & (two[0] <= one[2])
    return np.asarray(across & (one[1] <= two[3]) & (two[1] <= one[3]))


def _chunked(bounds: Floats) -> tuple[Indices, Floats]:
    """Sort into strips, and each strip into chunks. The last is made up with NaN."""
    count = bounds.shape[1]
    strip = np.empty(count, dtype=np.intp)
    length = _CHUNK * math.ceil(math.sqrt(count / _CHUNK))
    strip[np.argsort(bounds[0], kind="stable")] = np.arange(count) // length
    order = np.append(np.lexsort((bounds[1], strip)), np.full(-count % _CHUNK, count))
    padded = np.column_stack([bounds, np.full(4, np.nan)])
    return order.reshape(-1, _CHUNK), padded[:, order].reshape(4, -1, _CHUNK)
