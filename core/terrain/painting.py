"""Masks and paint layers over the whole of some ground."""

import math

import numpy as np

from ..apply import layers
from ..apply.masks import LAYER, Masks, apply_with_masks
from ..apply.stack import Stack
from ..arrays import Heights
from ..errors import EarthworksError
from ..field.grid import Ground, Window
from ..jobs import Job, Stage
from ..parallel import map_on_cores

_MOST_SAMPLES = 1 << 29


def masking(ground: Ground, stack: Stack, masks: Masks, stage: str) -> Job[dict[str, Heights]]:
    grid = ground.grid
    if math.prod(grid.shape) > _MOST_SAMPLES:
        rows, cols = grid.shape
        raise EarthworksError(f"{cols:,} x {rows:,} samples are too many. Use larger cells")
    values = {name: np.zeros(grid.shape, dtype=np.float32) for name in masks}
    pieces = list(grid.whole.pieces())

    def fill(read: tuple[Window, Heights]) -> None:
        window, heights = read
        for name, mask in apply_with_masks(stack, grid.samples(window), heights, masks).items():
            values[name][window.slices] = mask

    for done, _ in enumerate(map_on_cores(fill, ((it, ground.read(it)) for it in pieces)), 1):
        yield Stage(stage, done / len(pieces))
    return values


def _layers(ground: Ground, stack: Stack) -> Masks:
    names = tuple(LAYER + name for name in layers.names_in(stack))
    return Masks(names, layers.Brush.suiting(ground.grid))


def painting(ground: Ground, stack: Stack) -> Job[dict[str, Heights]]:
    """The weights of the paint layers, by name."""
    found = yield from masking(ground, stack, _layers(ground, stack), "Working out layers")
    return {name.removeprefix(LAYER): weights for name, weights in found.items()}


def weights_in(ground: Ground, stack: Stack, window: Window) -> dict[str, Heights]:
    """The same, in a window."""
    samples, heights = ground.grid.samples(window), ground.read(window)
    found = apply_with_masks(stack, samples, heights, _layers(ground, stack))
    return {name.removeprefix(LAYER): weights for name, weights in found.items()}
