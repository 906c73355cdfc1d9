"""A level's images: paint layers, colours and holes, in the forms that the engines take."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.apply.layer_options import Colour
from ...core.apply.masks import Baked
from ...core.apply.scheme import Scheme
from ...core.apply.stack import Stack
from ...core.arrays import Flags, Floats
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.field.ground import Ground
from ...core.meshing.colours import to_srgb
from ...core.progress import report
from ...core.terrain.painting import paint_window
from ..files import spell_for_files
from ..rasters.raster import Pixels

_MOST_TEXTURES = 32


class Image(NamedTuple):
    file_name: str
    #: The north is in the first row.
    pixels: Pixels
    channels: str
    #: What the image holds, in words for the report.
    content: str


class Paint(NamedTuple):
    """The paint layers on a grid. The arrays have the south in their first row."""

    grid: Grid
    #: The linear colour of each layer, by name and in order.
    swatches: dict[str, Colour]
    #: (rows, cols, layers). A sample's weights sum to exactly 255.
    weights: NDArray[np.uint8]
    #: (rows, cols, 3), in sRGB.
    colours: NDArray[np.uint8]

    @classmethod
    def compute(cls, ground: Ground, stack: Stack, scheme: Scheme, baked: Baked | None) -> "Paint":
        grid, names = ground.grid, scheme.list_layers(stack, baked.layers if baked else ())
        swatches = {name: scheme.get_colour(name) for name in names}
        pieces = list(grid.whole.pieces())
        weights, colours = (np.empty((*grid.shape, count), np.uint8) for count in (len(names), 3))
        for done, window in enumerate(pieces, 1):
            found = paint_window(ground, stack, window, scheme, baked)
            # The running sums are rounded, and not each weight, so that the total stays exact.
            sums = np.cumsum([found.weights[name] for name in names], axis=0)
            steps = np.diff(np.rint(sums * (255 / sums[-1])), axis=0, prepend=0)
            weights[window.slices] = np.moveaxis(steps, 0, 2)
            colours[window.slices] = to_srgb(found.colours[..., :3])
            report("Working out layers", done / len(pieces))
        return cls(grid, swatches, weights, colours)

    def weights_at(self, places: Floats) -> NDArray[np.uint8]:
        """Return the (n, layers) weights of the sample nearest to each of some places."""
        nearest = np.rint((places[:, :2] - self.grid.origin) / self.grid.cell_size).astype(np.intp)
        cols, rows = nearest.clip(0, np.subtract(self.grid.shape[::-1], 1)).T
        return np.asarray(self.weights[rows, cols])


def name_weight_maps(paint: Paint) -> list[str]:
    return [f"layer_{stem}.png" for stem in spell_for_files(paint.swatches)]


def make_weight_maps(paint: Paint) -> Iterator[Image]:
    """Yield a grey image for each layer."""
    names = list(paint.swatches)
    for index, file_name in enumerate(name_weight_maps(paint)):
        yield Image(file_name, paint.weights[::-1, :, index], "Y", names[index])


def make_splat_maps(paint: Paint) -> Iterator[Image]:
    """Yield an RGBA image for every four layers."""
    names = list(paint.swatches)
    for number, start in enumerate(range(0, len(names), 4)):
        some, weights = names[start : start + 4], paint.weights[::-1, :, start : start + 4]
        pixels = np.pad(weights, ((0, 0), (0, 0), (0, 4 - len(some))))
        content = ", ".join(
            f"{channel} {name}" for channel, name in zip("RGBA", some, strict=False)
        )
        yield Image(f"splat_{number}.png", pixels, "RGBA", content)


def make_control_map(paint: Paint, holes: Flags) -> Image:
    """Return Terrain3D's map: the strongest two layers, their blend and holes, as bits."""
    if len(paint.swatches) > _MOST_TEXTURES:
        raise EarthworksError(f"Terrain3D has {_MOST_TEXTURES} textures at most. Use fewer layers")
    bits = holes.astype(np.uint32) << 2
    for into, row in zip(bits, paint.weights, strict=True):
        order = np.argsort(255 - row, axis=1, kind="stable")[:, :2]
        first, second = np.take_along_axis(row, order, axis=1).T.astype(np.float64)
        base, overlay = order.T.astype(np.uint32)
        blend = np.rint(255 * second / (first + second)).astype(np.uint32)
        into |= base << 27 | np.where(blend > 0, overlay, base) << 22 | blend << 14
    content = ", ".join(f"texture {index} {name}" for index, name in enumerate(paint.swatches))
    return Image("control.exr", bits.view(np.float32)[::-1], "RGB", f"holes, {content}")


def make_colour_map(paint: Paint, alpha: int | None = None) -> Image:
    pixels = paint.colours[::-1]
    if alpha is not None:
        pixels = np.pad(pixels, ((0, 0), (0, 0), (0, 1)), constant_values=alpha)
    return Image("colour.png", pixels, "RGBA"[: pixels.shape[2]], "the ground's colours")


def make_hole_map(holes: Flags) -> Image:
    return Image(
        "holes.png", holes[::-1] * np.uint8(255), "Y", "white where the ground is left out"
    )
