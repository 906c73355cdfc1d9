"""The plain colours of the surfaces, and a texture of the ground for when there is no Blender."""

import numpy as np
from numpy.typing import NDArray

from ..apply.layer_options import Colour
from ..apply.layers import Brush
from ..apply.masks import COLOUR, Baked, Masks, apply_with_masks
from ..apply.scheme import Scheme
from ..arrays import Heights
from ..field.grid import Grid, Window
from ..progress import report
from .true_terrain import TrueTerrain, clamped_heights

#: Rows of texels, the southernmost first, with a byte of sRGB for each channel.
Pixels = NDArray[np.uint8]

#: For each default material of the surfaces: its name, and its average colour and roughness.
LOOKS: dict[str, tuple[str, Colour, float]] = {
    "road": ("Road", (0.055, 0.055, 0.058), 0.75),
    "water": ("Water", (0.03, 0.16, 0.24), 0.08),
    "wall": ("Wall", (0.3, 0.28, 0.25), 0.9),
    "side": ("Road Side", (0.21, 0.195, 0.165), 0.9),
    "concrete": ("Concrete", (0.38, 0.37, 0.34), 0.85),
    "lining": ("Tunnel Lining", (0.3, 0.295, 0.28), 0.85),
    "asphalt": ("Asphalt", (0.055, 0.055, 0.058), 0.75),
    "line": ("Road Markings", (0.62, 0.62, 0.58), 0.7),
    "kerb": ("Kerb", (0.36, 0.355, 0.335), 0.85),
    "pavement": ("Pavement", (0.21, 0.2, 0.185), 0.9),
    "rail": ("Guard Rail", (0.45, 0.47, 0.48), 0.45),
    "gravel": ("Gravel", (0.24, 0.215, 0.17), 0.95),
    "ruts": ("Ruts", (0.165, 0.135, 0.095), 0.95),
    "gravel_edge": ("Gravel Edge", (0.23, 0.205, 0.165), 0.95),
    "earth": ("Earth", (0.165, 0.125, 0.08), 0.95),
    "earth_edge": ("Earth Edge", (0.19, 0.16, 0.12), 0.95),
}
#: For each kind of surface, the looks of its material slots.
#: Files store a face's slot by its position, so new ones go at the end.
MATERIALS = {
    "roads": tuple(look for look in LOOKS if look not in ("water", "wall")),
    "water": ("water",),
    "walls": ("wall",),
}
#: The slot of each look of the roads.
SLOTS = {look: slot for slot, look in enumerate(MATERIALS["roads"])}
TOP, SIDE, CONCRETE, LINING = (SLOTS[look] for look in ("road", "side", "concrete", "lining"))


def to_srgb(linear: Heights) -> Pixels:
    linear = linear.clip(0, 1)
    curved = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.asarray(np.rint(255 * curved), np.uint8)


def paint_ground(
    terrain: TrueTerrain, texels: Grid, scheme: Scheme, baked: Baked | None = None
) -> Pixels:
    """The colours of the paint layers at each of some texels."""
    grid, texel = terrain.ground.grid, max(texels.cell_size)
    reach = Brush.for_grid(grid).narrow_to(terrain.precision.brush).reach
    brush = Brush(texel, max(reach, 2 * texel))
    masks = Masks.of(terrain.stack, standard=False, brush=brush, baked=baked, scheme=scheme)
    # Slopes are taken across a whole cell, or its triangles would show.
    step = int(np.clip(max(grid.cell_size) / texel / 2, 1, 16))

    def paint(window: Window) -> Heights:
        samples = texels.samples(around := window.grow(step))
        places = samples.points.reshape(-1, 2)
        heights = clamped_heights(terrain.ground, places).astype(np.float32).reshape(around.shape)
        rows, cols = window.within(around)

        def find_slopes() -> Heights:
            east = (heights[:, 2 * step :] - heights[:, : -2 * step])[rows]
            north = (heights[2 * step :] - heights[: -2 * step])[:, cols]
            slopes = np.degrees(np.arctan(np.hypot(east, north) / np.float32(2 * step * texel)))
            return np.pad(np.nan_to_num(slopes), step)

        found = apply_with_masks(terrain.stack, samples, heights, masks, find_slopes)
        return found[COLOUR][rows, cols, :3]

    pixels, pieces = np.empty((*texels.shape, 3), np.uint8), list(texels.whole.pieces(512))
    for done, window in enumerate(pieces, 1):
        pixels[window.slices] = to_srgb(paint(window))
        report("Painting", done / len(pieces))
    return pixels
