"""The colours of a light mesh where there is no Blender to bake its materials."""

import numpy as np
from numpy.typing import NDArray

from ..apply.baked import Baked
from ..apply.layers import CUT, GROUND, LAYER, Brush, Colour
from ..apply.masks import COLOUR, Masks, apply_with_masks
from ..arrays import Heights
from ..field.grid import Grid, Window, interpolate
from ..geometry.rect import Rect
from ..progress import report
from .shown import Shown

ROCK = 0.215, 0.203, 0.182
#: For each default material of the surfaces: its name, and its colour and roughness on the whole.
LOOKS: dict[str, tuple[str, Colour, float]] = {
    "road": ("Road", (0.055, 0.055, 0.058), 0.75),
    "water": ("Water", (0.03, 0.16, 0.24), 0.08),
    "wall": ("Wall", (0.3, 0.28, 0.25), 0.9),
    "side": ("Road Side", (0.21, 0.195, 0.165), 0.9),
}
#: For each surface: the look of its tops, and that of its sides if they differ.
MATERIALS = {"roads": ("road", "side"), "water": ("water",), "walls": ("wall",)}
#: Over so many degrees of slope, grass gives way to rock.
_THINNING = 8.0


def rock_angle(cell: float) -> int:
    """In degrees, for cells in metres. Large ones smooth cliffs away, and leave gentler slopes."""
    return round(np.interp(cell, (2, 30, 90), (42, 37, 33)))


def texels_of(bounds: Rect, size: int) -> Grid:
    """The middles of the texels of a picture that just covers a rectangle, `size` along it."""
    cols, rows = (max(round(size * side / max(bounds.size)), 4) for side in bounds.size)
    dx, dy = bounds.size[0] / cols, bounds.size[1] / rows
    return Grid((rows, cols), (dx, dy), (bounds.west + dx / 2, bounds.south + dy / 2))


def to_srgb(linear: Heights) -> NDArray[np.uint8]:
    linear = linear.clip(0, 1)
    curved = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.asarray(np.rint(255 * curved), np.uint8)


def to_linear(srgb: Heights) -> Heights:
    """From values of 0 to 1."""
    return np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)


def colouring(
    shown: Shown, texels: Grid, baked: Baked | None = None, metre: float = 1.0
) -> NDArray[np.uint8]:
    """The paint layers, with rock on steep ground, as sRGB with its first row in the south."""
    grid, texel = shown.ground.grid, max(texels.cell_size)
    reach = Brush.suiting(grid).no_wider_than(shown.precision.brush).reach
    brush = Brush(texel, max(reach, 2 * texel))
    masks = Masks.of(shown.stack, standard=False, brush=brush, baked=baked)
    # Slopes are taken across a cell, or its triangles would show.
    step = int(np.clip(max(grid.cell_size) / texel / 2, 1, 16))
    angle = rock_angle(max(grid.cell_size) / metre)
    pixels, pieces = np.empty((*texels.shape, 3), np.uint8), list(texels.whole.pieces(512))

    def colours(window: Window) -> Heights:
        samples = texels.samples(around := window.grown(step))
        x, y = (each.ravel() for each in np.meshgrid(samples.xs, samples.ys))
        west, south, east, north = grid.bounds
        found = interpolate(shown.ground, x.clip(west, east), y.clip(south, north))
        heights, inner = found.astype(np.float32).reshape(around.shape), window.within(around)
        paint = apply_with_masks(shown.stack, samples, heights, masks)
        east_rise = (heights[:, 2 * step :] - heights[:, : -2 * step])[inner[0]]
        north_rise = (heights[2 * step :] - heights[: -2 * step])[:, inner[1]]
        slope = np.degrees(np.arctan(np.hypot(east_rise, north_rise) / (2 * step * texel)))
        rock = np.nan_to_num((slope - angle) / _THINNING + 0.5).clip(0, 1)
        rock *= (paint[LAYER + GROUND] + paint[LAYER + CUT])[inner]
        own = paint[COLOUR][inner][..., :3]
        return np.asarray(own + rock[..., None] * (np.array(ROCK, np.float32) - own))

    for done, window in enumerate(pieces, 1):
        pixels[window.slices] = to_srgb(colours(window))
        report("Painting", done / len(pieces))
    return pixels
