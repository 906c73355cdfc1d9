"""A draft's colours: each sample has that of one paint layer, with no blending.

A colour is packed into one float32, eight bits a channel, so that it goes wherever heights do.
"""

from functools import cache

import numpy as np

from ..apply.layers import CUT, FILL, Brush, colour_of
from ..apply.protection import Protection
from ..apply.stack import Stack
from ..arrays import Heights
from ..field.samples import Lattice

_SHIFTS = np.array([16, 8, 0])


def packed(colours: Heights) -> Heights:
    """From linear RGB or RGBA, along the last axis."""
    return np.asarray(np.rint(colours[..., :3] * 255) @ 2.0**_SHIFTS, dtype=np.float32)


def unpacked(colours: Heights) -> Heights:
    """(n, 3), in linear RGB."""
    return np.asarray((colours.astype(np.int32)[:, None] >> _SHIFTS & 255) / 255, dtype=np.float32)


@cache
def colour(layer: str) -> float:
    return float(packed(np.array(colour_of(layer), dtype=np.float32)))


def apply(stack: Stack, samples: Lattice, heights: Heights, colours: Heights, brush: Brush) -> None:
    """Do as `stack.apply`, and paint `colours` as well."""
    protection = Protection(samples)
    for grading in stack.meeting(samples.bounds):
        before, inside = heights.copy(), np.zeros_like(heights)
        grading.apply(samples, heights, protection, inside=[inside])
        (own, bank, _), change, on = grading.paint, heights - before, inside > 0
        colours[on] = colour(FILL)  # a footprint is bare, even where it has hardly moved the ground
        colours[change > brush.depth / 2] = colour(bank or FILL)
        colours[change < -brush.depth / 2] = colour(bank or CUT)
        if own:
            colours[on] = colour(own)
