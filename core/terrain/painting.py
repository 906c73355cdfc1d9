"""Compute masks and paint layers over the whole of some ground, and bake them into swatches."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..apply.layers import GROUND, LAYER, Brush
from ..apply.masks import COLOUR, SEPARATOR, Baked, Masks, apply_with_masks, list_named_masks
from ..apply.rules import find_slopes
from ..apply.scheme import Scheme, mix_colours
from ..apply.stack import Graded, Stack
from ..arrays import Heights
from ..errors import EarthworksError
from ..field.grid import Grid, Window
from ..field.ground import Ground
from ..field.samples import Cloud
from ..field.swatches import Swatch
from ..kernels.grids import HeightWindow, interpolate_triangles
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
    reads = ((it, ground.read(_surround(it, grid))) for it in pieces)

    def fill(read: tuple[Window, Heights]) -> None:
        for name, mask in _apply_within(grid, stack, *read, masks)[1].items():
            values[name][read[0].slices] = mask

    for done, _ in enumerate(map_on_cores(fill, reads), 1):
        report(stage, done / len(pieces))
    return values


def _surround(window: Window, grid: Grid) -> Window:
    """Add the samples that the slopes in a window depend on."""
    return window.grow(1).clip(grid.whole)


def _apply_within(
    grid: Grid, stack: Stack, window: Window, heights: Heights, masks: Masks
) -> tuple[Heights, dict[str, Heights]]:
    """Return the graded heights and the masks in a window, from the `heights` that surround it."""
    around = _surround(window, grid)
    found = apply_with_masks(stack, grid.samples(around), heights, masks)
    inner = window.within(around)
    return heights[inner], {name: mask[inner] for name, mask in found.items()}


def compute_layers(
    ground: Ground, stack: Stack, scheme: Scheme, baked: Baked | None = None
) -> dict[str, Heights]:
    """Return the weight of each paint layer at every sample, by name."""
    masks = _want_weights(stack, scheme, baked, Brush.for_grid(ground.grid))
    found = compute_masks(ground, stack, masks, "Working out layers")
    return {name.removeprefix(LAYER): weights for name, weights in found.items()}


class PaintedWindow(NamedTuple):
    """The finished terrain in a window, as (rows, cols) arrays."""

    heights: Heights
    #: By layer, in the order of `Scheme.list_layers`. They sum to 1.
    weights: dict[str, Heights]
    #: Linear RGBA, on one more axis.
    colours: Heights


def paint_window(
    ground: Ground,
    stack: Stack,
    window: Window,
    scheme: Scheme,
    baked: Baked | None = None,
    brush: Brush | None = None,
) -> PaintedWindow:
    """Return the layers and their colours in a window. A sample gets the same in any window."""
    grid = ground.grid
    masks = _want_weights(stack, scheme, baked, brush or Brush.for_grid(grid))
    heights, found = _apply_within(grid, stack, window, ground.read(_surround(window, grid)), masks)
    weights = {name: found[LAYER + name] for name in masks.layers}
    return PaintedWindow(heights, weights, mix_colours(weights, masks.colours))


def _want_weights(stack: Stack, scheme: Scheme, baked: Baked | None, brush: Brush) -> Masks:
    layers = scheme.list_layers(stack, baked.layers if baked else ())
    return Masks(tuple(LAYER + name for name in layers), brush, baked, scheme=scheme)


def sample_slopes(ground: Ground, stack: Stack, points: Cloud) -> Heights:
    """Return the finished slopes at loose points, from those of the grid's samples around them."""
    grid, found = ground.grid, np.empty(points.size)
    window = grid.window_of(points.bounds.grow(2 * grid.diagonal))
    if min(window.shape) < 2:
        return np.zeros(points.size, np.float32)
    slopes = find_slopes(grid.samples(window), Graded(ground, stack).read(window))
    placed = HeightWindow(window.row_start, window.col_start, *grid.shape, 1.0, 0.0)
    west, south, east, north = grid.rect_of(window)
    x, y = points.x.clip(west, east), points.y.clip(south, north)
    interpolate_triangles(slopes, placed, grid.placing, x, y, found)
    return np.nan_to_num(found).astype(np.float32)


def bake_paint(ground: Ground, stack: Stack, earlier: Baked | None) -> Baked:
    """Return the paint and the named masks of a stack, over those that were baked `earlier`."""
    grid, brush = ground.grid, Brush.for_grid(ground.grid)
    every = Masks.of(stack, standard=False, brush=brush, baked=earlier)
    names = tuple(name for name in every if name not in (COLOUR, LAYER + GROUND))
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
