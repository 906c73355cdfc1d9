"""Small rasters that lie on the plan, for what covers only parts of a terrain, such as paint."""

import io
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Heights, Indices
from ..geometry.region import Rect


@dataclass(frozen=True, eq=False)
class Swatch:
    """Some channels at every combination of rising `xs` and `ys`, kept compressed."""

    #: What the channels hold, in its owner's terms.
    key: str
    #: The area that it covers. Beyond the outermost samples, their values run on.
    bounds: Rect
    xs: Floats
    ys: Floats
    packed: bytes

    @classmethod
    def of(cls, key: str, bounds: Rect, xs: Floats, ys: Floats, values: NDArray[Any]) -> "Swatch":
        """Compress (rows, cols, channels) floats."""
        np.save(file := io.BytesIO(), values)
        return cls(key, bounds, xs, ys, zlib.compress(file.getvalue(), 1))

    @cached_property
    def _slack(self) -> float:
        """How far off a place may be, if it was a vertex and so was rounded to float32."""
        return 2 * float(np.spacing(np.float32(max(map(abs, self.bounds)))))

    def overlaps(self, rect: Rect, *, touching: bool = False) -> bool:
        """Whether the swatch shares an area with `rect` or, with `touching`, at least a border."""
        return self.bounds.grow(self._slack if touching else -self._slack).meets(rect)

    def covers(self, x: Floats, y: Floats) -> tuple[Flags, Flags]:
        """Flag the x, and separately the y, that are within the bounds."""
        west, south, east, north = self.bounds.grow(self._slack)
        return (x >= west) & (x <= east), (y >= south) & (y <= north)

    def at(self, x: Floats, y: Floats, *, blended: bool = True) -> NDArray[Any]:
        """Return the channels, on a last axis, at places whose x and y broadcast.

        They are interpolated if `blended`, and else are those of the nearest sample.
        """
        values = _unpack(self.packed)
        slack = self._slack if blended else np.inf
        (col, across), (row, up) = _locate(self.xs, x, slack), _locate(self.ys, y, slack)

        def along(row: Indices) -> NDArray[Any]:
            found = values[row, col]
            if across.any():
                found = found + (values[row, col + (across[..., 0] > 0)] - found) * across
            return np.asarray(found)

        found = along(row)
        return found + (along(row + (up[..., 0] > 0)) - found) * up if up.any() else found


def _locate(axis: Floats, places: Floats, slack: float) -> tuple[Indices, Heights]:
    """Find the sample before each place, and the share of the way on. Snap within `slack`."""
    index = np.interp(places, axis, np.arange(len(axis)))
    nearest = np.rint(index).astype(np.intp)
    index = np.where(np.abs(axis[nearest] - places) <= slack, nearest, index)
    before = index.astype(np.intp)
    return before, (index - before).astype(np.float32)[..., None]


@lru_cache(32)  # each step of a drag reads the same few
def _unpack(packed: bytes) -> NDArray[Any]:
    return np.asarray(np.load(io.BytesIO(zlib.decompress(packed))))
