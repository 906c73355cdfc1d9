"""Keep a curve's marks with its points: what is left out, held, or forced to be a structure.

A point of a legacy curve has no attributes. Its soft-body weight is the one number that nothing
else uses, and that Blender carries through all its own tools. So each set of marks has a weight.

A point's marks are bits. A structure belongs to the stretch between two points, and must not
depend on the curve's direction. So both points carry the same *tag*. Each kind has several tags,
which keep apart two bridges that have only one stretch between them.
"""

import numpy as np

from ...core.arrays import Flags, Floats, Indices

#: The columns of a table of marks, which has a row for each point. The first two are 0 or 1. A held
#: point's own height is a spot height. `KIND` is the index in `KINDS` of the stretch that follows.
LEFT_OUT, HELD, KIND = range(3)
KINDS = None, "bridge", "tunnel", "ground"

_LEFT_OUT_BIT, _HELD_BIT = 1, 2
#: Each kind's tags. A loop can need three.
_TAGS = (), (4, 8, 16), (32, 64, 128), (256, 512, 1024)
#: All the sets of bits that a point can have, since it lies on at most two stretches.
_CODES = np.array([code for code in range(2048) if (code >> 2).bit_count() <= 2])

# Subdivide gives a new point the mean of two weights. The squares, modulo a prime, space the
# weights so unevenly that no such mean is the weight of other marks. All are exact in float32.
_RANKS = np.arange(len(_CODES))
_WEIGHTS = 97 + (2 * 191 * _RANKS + _RANKS**2 % 191) / 2**16
_WEIGHTS[:2] = 1, 100  # no marks, and left out alone
_BY_WEIGHT = np.argsort(_WEIGHTS)


def decode(weights: Floats, *, closed: bool) -> Floats:
    """The (n, 3) marks of a spline's points, from their weights."""
    marks = np.zeros((len(weights), 3))
    if not _flag_ours(weights).any():
        return marks
    codes = _read_codes(weights)
    marks[:, LEFT_OUT], marks[:, HELD] = codes & _LEFT_OUT_BIT > 0, codes & _HELD_BIT > 0
    shared = codes & np.append(codes[1:], codes[0] * closed)
    for kind, tags in enumerate(_TAGS):
        marks[shared & sum(tags) > 0, KIND] = kind
    return marks


def encode(marks: Floats, weights: Floats, *, closed: bool) -> Floats:
    """The weights for (n, 3) marks. An unmarked point keeps any of the user's own `weights`."""
    codes = _choose_tags(marks[:, KIND].astype(np.intp), closed=closed)
    codes += _LEFT_OUT_BIT * (marks[:, LEFT_OUT] > 0.999) + _HELD_BIT * (marks[:, HELD] > 0.999)
    is_kept = (codes == 0) & ~_flag_ours(weights)
    return np.where(is_kept, weights, _WEIGHTS[_CODES.searchsorted(codes)])


def _flag_ours(weights: Floats) -> Flags:
    return np.asarray((weights > 97) & (weights <= 100))


def _read_codes(weights: Floats) -> Indices:
    """Each point's bits. A point that Subdivide has made takes those that its neighbours share."""
    ranks = _BY_WEIGHT[_WEIGHTS[_BY_WEIGHT].searchsorted(weights).clip(max=len(_CODES) - 1)]
    is_exact = _WEIGHTS[ranks] == weights
    codes, is_new = np.where(is_exact, _CODES[ranks], 0), _flag_ours(weights) & ~is_exact
    new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
    if len(old):
        after = old.searchsorted(new)
        codes[new] = codes[old[after - 1]] & codes[old[after % len(old)]] & ~_HELD_BIT
    return codes


def _choose_tags(kinds: Indices, *, closed: bool) -> Indices:
    """Each point's tags, such that two neighbours share one only if their stretch has its kind."""
    count = len(kinds)
    codes = np.zeros(count, dtype=np.intp)
    for start in np.flatnonzero(kinds[: count - (not closed)]).tolist():
        kind, end = kinds[start], (start + 1) % count
        taken = 0
        if kinds[start - 1] != kind:
            taken |= codes[start - 1]
        if kinds[end] != kind:
            taken |= codes[(end + 1) % count]
        free = [tag for tag in _TAGS[kind] if not tag & taken]
        # One tag runs on as far as it can, so that deleting a point does not break the structure.
        codes[[start, end]] |= next((tag for tag in free if tag & codes[start]), free[0])
    return codes
