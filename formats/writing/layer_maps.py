"""Paint layers as the images that engines take."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.apply.baked import Baked
from ...core.apply.stack import Stack
from ...core.errors import EarthworksError
from ...core.field.grid import Ground
from ...core.progress import report
from ...core.terrain.painting import weights_in

#: (rows, cols, layers), with the north in the first row.
Bytes = NDArray[np.uint8]
_MOST_TEXTURES = 32


class LayerMap(NamedTuple):
    file_name: str
    pixels: NDArray[Any]
    channels: str
    #: What it holds, for the report.
    holds: str


def in_bytes(ground: Ground, stack: Stack, names: Sequence[str], baked: Baked | None) -> Bytes:
    """The layers' weights, which sum to exactly 255."""
    found = np.empty((*ground.grid.shape, len(names)), dtype=np.uint8)
    pieces = list(ground.grid.whole.pieces())
    for done, window in enumerate(pieces, 1):
        weights = weights_in(ground, stack, window, baked)
        sums = np.cumsum([weights[name] for name in names], axis=0)
        steps = np.diff(np.rint(sums * (255 / sums[-1])), axis=0, prepend=0)
        found[window.slices] = np.moveaxis(steps, 0, 2)
        report("Working out layers", done / len(pieces))
    return found[::-1]


def weight_maps(weights: Bytes, names: Sequence[str]) -> Iterator[LayerMap]:
    """A grey image for each layer."""
    taken: set[str] = set()
    for index, name in enumerate(names):
        stem = re.sub(r"[^\w-]", "_", name)
        while stem.casefold() in taken:  # as names are on Windows
            stem += "_"
        taken.add(stem.casefold())
        yield LayerMap(f"layer_{stem}.png", weights[..., index], "Y", name)


def splat_maps(weights: Bytes, names: Sequence[str]) -> Iterator[LayerMap]:
    """Four layers to an image."""
    for number, start in enumerate(range(0, len(names), 4)):
        some = names[start : start + 4]
        pixels = np.pad(weights[..., start : start + 4], ((0, 0), (0, 0), (0, 4 - len(some))))
        holds = ", ".join(f"{one} {two}" for one, two in zip("RGBA", some, strict=False))
        yield LayerMap(f"splat_{number}.png", pixels, "RGBA", holds)


def control_map(weights: Bytes, names: Sequence[str]) -> Iterator[LayerMap]:
    """Terrain3D's: the two strongest layers and their blend, packed into the bits of a float."""
    if len(names) > _MOST_TEXTURES:
        raise EarthworksError(f"Terrain3D has {_MOST_TEXTURES} textures at most. Use fewer layers")
    bits = np.empty(weights.shape[:2], dtype=np.uint32)
    for into, row in zip(bits, weights, strict=True):
        order = np.argsort(255 - row, axis=1, kind="stable")[:, :2]
        first, second = np.take_along_axis(row, order, axis=1).T.astype(np.float64)
        base, overlay = order.T.astype(np.uint32)
        blend = np.rint(255 * second / (first + second)).astype(np.uint32)
        into[:] = base << 27 | np.where(blend > 0, overlay, base) << 22 | blend << 14
    holds = ", ".join(f"texture {index} {name}" for index, name in enumerate(names))
    yield LayerMap("control.exr", bits.view(np.float32), "RGB", holds)
