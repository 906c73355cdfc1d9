"""Bays and headlands in a footprint's edge, which for water is the waterline."""

import math

import numpy as np

from ...apply.patterns import Pattern
from ...arrays import Floats, Places, ramp, to_places, to_points
from ...edits.shapes import Area
from ...geometry.lines import close_loop, divide_line
from .thread import Thread

#: The octaves of a corridor's edges. Each has a spacing and a height, in the corridor's widths.
_OCTAVES = (3.2, 0.8), (1.3, 0.42), (0.55, 0.22), (0.24, 0.11)
#: Where a corridor is narrower than usual, no octave is higher than this many of its widths there.
_HIGHEST = 0.7
#: An outline is pushed about by this share of each octave's spacing. More could fold it over.
_PUSH = 0.65
#: Finer octaves push less for their size, by this power of it.
_CALMING = 0.2
#: In an area's breadth: the spacing at which octaves start to fade out, and at which they are gone.
_BROADEST, _FINEST = (1 / 2, 1.0), (1 / 32, 1 / 64)


def roughen_sides(
    thread: Thread, widths: Floats, usual: float, pattern: Pattern
) -> tuple[Places, Floats]:
    """Return how far to move a corridor's centre line, and what to add to its `widths`.

    Each side has bays of its own. `usual` is the width that their sizes follow from.
    """
    left = 1j * thread.find_ways(usual / 2)
    sides = np.concatenate([thread.places + left * widths / 2, thread.places - left * widths / 2])
    outward = np.zeros((2, len(widths)))
    for octave, (spacing, height) in enumerate(_OCTAVES):
        noise = pattern.sample(sides, spacing * usual, 1, octave).reshape(2, -1)
        outward += noise * np.minimum(height * usual, _HIGHEST * widths)
    # A headland never comes near the middle.
    outward = widths * 0.4 * np.tanh(outward / np.maximum(widths * 0.4, 1e-9))
    return left * (outward[0] - outward[1]) / 2, outward.sum(axis=0)


def roughen_ring(edit: Area, ring: Floats) -> Floats:
    """Return one of an area's rings with bays and headlands.

    The whole plan is pushed about by one octave after another, so rings that were apart stay apart.
    Each octave has a fixed size, so the pattern holds still while a point is dragged.
    """
    pattern, breadth = Pattern.of(edit), edit.breadth / edit.metre
    if not breadth:
        return ring
    finest, broadest = (math.floor(2 * math.log2(breadth * it[1])) for it in (_FINEST, _BROADEST))
    points = divide_line(close_loop(ring), edit.metre * 2.0 ** (finest // 2))[:-1]
    places = to_places(points)
    for octave in range(broadest, finest, -1):
        size = 2.0 ** (octave / 2) * edit.metre
        share = np.array(size / edit.breadth)
        push = _PUSH * size * ramp(share, *_BROADEST[::-1]) * ramp(share, *_FINEST[::-1])
        push *= share**_CALMING
        east, north = (pattern.sample(places, size, 2, octave, axis) for axis in (0, 1))
        places = places + (east + 1j * north) * pattern.turn * (push * edit.edge_roughness)
    return np.column_stack([to_points(places), points[:, 2:]])
