"""Compute masks and paint layers over the whole of some ground, and bake them into swatches."""

import math
from dataclasses import replace

import numpy as np

from ..apply import layers
from ..apply.layers import LAYER
from ..apply.masks import COLOUR, SEPARATOR, Baked, Masks, apply_with_masks, list_named_masks
from ..apply.stack import Stack
from ..arrays import Heights
from ..errors import EarthworksError
from ..field.grid import Window
from ..field.ground import Ground
from ..field.swatches import Swatch
from ..parallel import map_on_cores
from ..progress import report

_MOST_SAMPLES = 1 << 29
#: In cells.
_SWATCH_SIDE = 128


def compute_masks(ground: Ground, stack: Stack, masks: Masks, stage: str) -> dict[str, Heights]:
    """Return each of some masks at every sample, by name. Progress is reported as `stage`."""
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
        report(stage, done / len(pieces))
    return values


def compute_layers(ground: Ground, stack: Stack, baked: Baked | None = None) -> dict[str, Heights]:
    """Return the weight of each paint layer at every sample, by name."""
    masks = _list_layer_masks(ground, stack, baked)
    found = compute_masks(ground, stack, masks, "Working out layers")
    return {name.removeprefix(LAYER): weights for name, weights in found.items()}


def compute_layers_in(
    ground: Ground, stack: Stack, window: Window, baked: Baked | None = None
) -> dict[str, Heights]:
    """As `compute_layers`, in one window."""
    samples, heights = ground.grid.samples(window), ground.read(window)
    found = apply_with_masks(stack, samples, heights, _list_layer_masks(ground, stack, baked))
    return {name.removeprefix(LAYER): weights for name, weights in found.items()}


def _list_layer_masks(ground: Ground, stack: Stack, baked: Baked | None) -> Masks:
    names = tuple(LAYER + name for name in layers.list_layers(stack, baked.layers if baked else ()))
    return Masks(names, layers.Brush.for_grid(ground.grid), baked)


def bake_paint(ground: Ground, stack: Stack, earlier: Baked | None) -> Baked:
    """Return the paint and the named masks of a stack, over those that were baked `earlier`."""
    grid, brush = ground.grid, layers.Brush.for_grid(ground.grid)
    every = Masks.of(stack, standard=False, brush=brush, baked=earlier)
    names = tuple(name for name in every if name not in (COLOUR, LAYER + layers.GROUND))
    masks = replace(every, names=names, as_coats=True)
    # Neighbouring swatches share their border, so that every cell is within one of them.
    cells = Window(0, grid.shape[0] - 1, 0, grid.shape[1] - 1).pieces(_SWATCH_SIDE)
    windows = [Window(south, north + 1, west, east + 1) for south, north, west, east in cells]
    if not earlier:
        windows = [it for it in windows if stack.find_reaching(grid.rect_of(it).grow(brush.reach))]

    def make_swatch(read: tuple[Window, Heights]) -> Swatch | None:
        samples = grid.samples(read[0])
        found = apply_with_masks(stack, samples, read[1], masks)
        if not (found := {name: each for name, each in found.items() if each.any()}):
            return None
        values = np.stack(list(found.values()), axis=-1)
        return Swatch.of(SEPARATOR.join(found), samples.bounds, samples.xs, samples.ys, values)

    swatches = []
    for each in map_on_cores(make_swatch, ((it, ground.read(it)) for it in windows)):
        swatches.append(each)
        report("Baking paint", len(swatches) / len(windows))
    named, unmoved = tuple(list_named_masks(stack, earlier)), ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    return Baked("", tuple(masks.layers), named, brush.reach, unmoved, list(filter(None, swatches)))
