"""From stored values to heights: channels, colour encodings, ranges and the marks for no data."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Heights
from ...core.errors import EarthworksError
from .raster import Pixels

#: A height is 65536 R + 256 G + B times the first number, plus the second.
ENCODINGS = {"terrain-rgb": (0.1, -10000.0), "terrarium": (1 / 256, -32768.0)}
#: Files use these for no data without saying so. No survey gives them as heights.
FILLERS = (-9999.0, -32767.0, -32768.0, -99999.0, -999999.0)
#: Instruments write these too, for a point that has no height.
NO_HEIGHT = (*FILLERS, -999.0, -999.9, -999.99, -999.999, -9999.9, -9999.99, -9999.999)
#: And the largest numbers that a float holds, which lie beyond this.
FAR_OUT = 1e30

#: Grey that was saved as RGB has channels that differ by a step or two of 255.
_GREY_TOLERANCE = 3 / 255
_ON_EARTH = -12000, 10000


@dataclass(frozen=True)
class Decoder:
    #: A stored value times the first, plus the second, is a height in metres.
    scaling: tuple[float, float]
    voids: tuple[float, ...] = ()
    encoding: str | None = None
    alpha: int | None = None

    def heights(self, pixels: Pixels) -> Heights:
        """Turn (rows, cols, channels) into metres, with NaN for no data."""
        with np.errstate(over="ignore", invalid="ignore"):  # such values become NaN below
            values = self._decoded(pixels) if self.encoding else _grey(pixels).astype(np.float64)
            void = ~(np.abs(values) < FAR_OUT)
            for mark in self.voids:
                void |= values == (pixels.dtype.type(mark) if pixels.dtype.kind == "f" else mark)
            if self.alpha:
                void |= pixels[..., self.alpha] == 0
            heights = (values * self.scaling[0] + self.scaling[1]).astype(np.float32)
        heights[void | np.isinf(heights)] = np.nan
        return heights

    def _decoded(self, pixels: Pixels) -> Floats:
        if pixels.dtype != np.uint8 or pixels.shape[2] < 3:
            raise EarthworksError(
                f"The {self.encoding} encoding needs 8-bit RGB, which this is not. Leave it out"
            )
        step, lowest = ENCODINGS[str(self.encoding)]
        counts = pixels[..., :3] @ np.array([65536.0, 256.0, 1.0])
        heights = np.where(counts > 0, counts * step + lowest, np.nan)  # black is no data
        if self.alpha:
            heights[pixels[..., self.alpha] == 0] = np.nan
        absurd = np.count_nonzero((heights < _ON_EARTH[0]) | (heights > _ON_EARTH[1]))
        if absurd > max(np.count_nonzero(~np.isnan(heights)) / 2, 16):
            other = next(name for name in ENCODINGS if name != self.encoding)
            raise EarthworksError(
                f"As {self.encoding} its heights are around {np.nanmedian(heights):,.0f} m. "
                f"Try the encoding {other!r}, unless it is a picture"
            )
        return heights


def encoded(heights: Heights, encoding: str) -> Pixels:
    """The (..., 3) colours nearest to heights that have no NaN."""
    step, lowest = ENCODINGS[encoding]
    counts = np.rint((heights.astype(np.float64) - lowest) / step)
    if not ((counts > 0) & (counts < 1 << 24)).all():
        raise EarthworksError(f"The heights are beyond what {encoding} holds. Check the edits")
    return (counts.astype(np.uint32)[..., None] >> np.array([16, 8, 0], np.uint32)).astype(np.uint8)


def _grey(pixels: Pixels) -> Pixels:
    """The first channel, if the others repeat it or are empty."""
    red = pixels[..., 0]
    if pixels.shape[2] >= 3 and pixels[..., 1:3].any():
        full = np.maximum(np.abs(red), 1) if red.dtype.kind == "f" else np.iinfo(red.dtype).max
        apart = np.abs(pixels[..., 1:3] - red[..., None].astype(np.float32)).max(axis=2)
        if (apart > full * _GREY_TOLERANCE).any():
            raise EarthworksError(
                "It is a colour picture, and a heightmap is grey. If its colours encode heights, "
                f"give the encoding: {' or '.join(map(repr, ENCODINGS))}"
            )
    return red
