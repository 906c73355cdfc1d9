"""What a sample of a .raw file is. Nothing says, but only one reading gives smooth ground."""

from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import EarthworksError
from .raster import Pixels

_PIECES = 16
#: A whole number of samples, whether they have 1, 2, 3 or 4 bytes.
_PIECE = 12 * 512
_LEAST_BYTES = 48


def raw_type(path: Path) -> np.dtype[Any]:
    """16 bits, as is usual, unless the bytes show otherwise."""
    data = _pieces(path)
    if len(data) < _LEAST_BYTES:
        return np.dtype("u2")
    if _are_floats(data):
        raise EarthworksError("It holds 32-bit floats, not 16-bit samples. Rename it to .r32")
    if not _are_bytes(data):
        return np.dtype("u2")
    if path.stat().st_size % 3 == 0 and not np.ptp(data.reshape(-1, 3), axis=1).any():
        raise EarthworksError(
            "It holds each byte three times, as RGB does. Save it as grey, or if it is grey "
            "rename it to .r8"
        )
    return np.dtype("u1")


def _pieces(path: Path) -> Pixels:
    """Bytes from all over the file, since much of it may be a flat sea."""
    size, pieces = path.stat().st_size, []
    with path.open("rb") as file:
        for start in range(0, size, _PIECE * max(size // (_PIECES * _PIECE), 1)):
            file.seek(start)
            pieces.append(file.read(_PIECE))
    data = np.frombuffer(b"".join(pieces), np.uint8)
    return data[: len(data) // 12 * 12]


def _are_bytes(data: Pixels) -> bool:
    """Whether a byte is more like the next one than like the one after that.

    In 16 bits it is the other way round, since high and low bytes take turns. The exception is 8
    bits that were stretched to 16, whose two bytes are equal: there every other step is missing.
    """
    values = data.astype(np.int16)
    steps, double_steps = np.abs(np.diff(values)), np.abs(values[2:] - values[:-2])
    stretched = np.count_nonzero(steps[::2]) < np.count_nonzero(steps[1::2]) / 2
    return bool(steps.mean() < min(0.95 * double_steps.mean(), 32) and not stretched)


def _are_floats(data: Pixels) -> bool:
    """Whether as floats all are heights, while as 16 bits the two halves of each lie far apart."""
    low, high = data.view("<u2").reshape(-1, 2).T.astype(np.int32)
    low, high = low[high > 0], high[high > 0]
    # The upper half holds the exponent, which here is that of 1e-6 to 1e6.
    sizes = high & 0x7FFF
    if not len(high) or ((sizes > 0x3586) & (sizes < 0x4974)).mean() < 0.99:
        return False
    return bool(np.median(np.abs(high - low)) > 8192)
