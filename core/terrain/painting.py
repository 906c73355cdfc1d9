"""Masks and paint layers over the whole of some ground."""

import math

import numpy as np

from ..apply import layers
from ..apply.masks import LAYER, Masks, apply_with_masks
from ..apply.stack import Stack
from ..arrays import Heights
from ..errors import EarthworksError
from ..field.grid import Ground
from ..jobs import Job, Stage

_MOST_SAMPLES = 1 << 29


def masking(ground: Ground, stack: Stack, masks: Masks, stage: str) -> Job[dict[str, Heights]]:
    grid = ground.grid
    if math.prod(grid.shape) > _MOST_SAMPLES:
        rows, cols = grid.shape
        raise EarthworksError(f"{cols:,} x {rows:,} samples are too many. Use larger cells")
    values = {name: np.zeros(grid.shape, dtype=np.float32) for name in masks}
    pieces = list(grid.whole.pieces())
    for done, window in enumerate(pieces, 1):
        found = apply_with_masks(stack, grid.samples(window), ground.read(window), masks)
        for name, mask in found.items():
            values[name][window.slices] = mask
        yield Stage(stage, done / len(pieces))
    return values


def painting(ground: Ground, stack: Stack) -> Job[dict[str, Heights]]:
    """The weights of the paint layers, by name."""
    names = tuple(LAYER + name for name in layers.names_in(stack))
    masks = Masks(names, layers.Brush.suiting(ground.grid))
    found = yield from masking(ground, stack, masks, "Working out layers")
    return {name.removeprefix(LAYER): weights for name, weights in found.items()}
