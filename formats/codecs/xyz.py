"""A regular grid as lines of x, y and z, in any order. GDAL wants them sorted, and is slower."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Floats, Indices
from ...core.errors import EarthworksError
from ...core.field.map_position import MapPosition
from ...core.terrain.strays import stray_notes, strays
from ..files import require_last_number
from .raster import Raster, window_of_array
from .values import FAR_OUT, FILLERS

_LARGEST_FILE = 1 << 30
_NUMBERS = re.compile(r"^[-+.\d \t,;]*\d[-+.\deE \t,;]*$", re.MULTILINE)
_NORTH_FIRST = re.compile(r"^\W*(y|n|north\w*|lat\w*|hoch\w*)\b[^\n]*\n\Z", re.IGNORECASE)


class _NoGrid(EarthworksError):
    """The file may still hold scattered points."""


def is_grid(path: Path) -> bool:
    try:
        open_xyz(path)
    except _NoGrid:
        return False
    return True


def open_xyz(path: Path) -> Raster:
    if path.stat().st_size > _LARGEST_FILE:
        raise EarthworksError("It is over the limit of 1 GB for points. Convert it to GeoTIFF")
    text = path.read_text("utf-8-sig", "replace")
    x, y, z = (points := _points(text)).T
    require_last_number(text, z)
    (cols, west, dx), (rows, south, dy) = _steps(x), _steps(y)
    shape = int(rows.max()) + 1, int(cols.max()) + 1
    if shape[0] * shape[1] <= 50 * len(z):
        values, given = np.full(shape, np.nan), np.zeros(shape, bool)
        values[rows, cols], given[rows, cols] = z, True
        # A tile may end at a border or a shore, but its points lie side by side.
        pairs = np.count_nonzero(given[:, 1:] & given[:, :-1])
        if given.all() or pairs > 0.9 * len(z):
            position = MapPosition((dx, 0.0, west, 0.0, dy, south))
            measured = np.flatnonzero(~np.isin(z, FILLERS) & (np.abs(z) < FAR_OUT))
            wrong = measured[strays(points[measured])]
            values[rows[wrong], cols[wrong]] = np.nan
            pixels, notes = partial(window_of_array, values), stray_notes(z[wrong])
            return Raster(
                shape, values.dtype, pixels, position=position, surveyed=True, notes=notes
            )
    raise _NoGrid("Its points are not a regular grid")


def _points(text: str) -> Floats:
    if not (first := _NUMBERS.search(text, 0, 1 << 16)):
        raise _NoGrid("It has no lines of x, y and z")
    decimal_commas = "." not in first[0] and len(re.findall(r"[^\s;]+(?<!,)(?!\S)|;", first[0])) > 2
    body = text[first.start() :].replace(",", "." if decimal_commas else " ").replace(";", " ")
    try:
        points = np.loadtxt(body.splitlines(), ndmin=2)
    except ValueError as error:
        raise _NoGrid(f"Its lines are not all x, y and z ({str(error)[:80]})") from error
    if points.shape[1] != 3 or not (np.abs(points[:, :2]) < 1e10).all():
        raise _NoGrid("Its lines are not all x, y and z")
    return points[:, [1, 0, 2]] if _NORTH_FIRST.search(text[: first.start()]) else points


def _steps(coordinates: Floats) -> tuple[Indices, float, float]:
    """Each coordinate as a count of steps, the first one, and the step. They may be rounded."""
    values, index = np.unique(coordinates, return_inverse=True)
    gaps = np.diff(values)
    if len(gaps) and gaps.min() > 1e-9:
        counts = np.append(0, np.rint(gaps / gaps.min()).cumsum())
        step = (values[-1] - values[0]) / counts[-1]
        if np.abs(values - values[0] - counts * step).max() <= 0.05 * step:
            return counts.astype(np.intp)[index], float(values[0]), float(step)
    raise _NoGrid("Its points are not a regular grid")
