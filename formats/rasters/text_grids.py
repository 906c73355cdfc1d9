"""Grids as text: ESRI's ASCII grids, and .xyz tables whose points form a grid.

GDAL is not used for these. They must open without rasterio, and as people really save them: with
semicolons, quotes or decimal commas, and with the points in any order.
"""

import math
import re
from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Floats, Heights, Indices
from ...core.errors import EarthworksError
from ...core.field.grid import MapPosition, Window
from ...core.fitting.strays import find_strays, note_strays
from ...core.progress import report
from ..axes import is_utm_north_first, settle_order
from ..files import read_text, require_last_number
from ..tables import LONGITUDE, parse_heading_unit, read_table, strip_heading
from .gdal import find_prj
from .raster import (
    FAR_OUT,
    FILLERS,
    Hints,
    Pixels,
    Raster,
    require_memory,
    require_sides,
    slice_pixels,
)

_NO_DATA = -9999.0
_LONGEST_HEADER = 1 << 20
_HEADER_LINE = re.compile(r"([a-z_]+)[\s=:]+(\S+)", re.IGNORECASE)
_KEYS = {"ncols", "nrows", "cellsize", "dx", "dy", "nodata_value", "nodata"} | {
    f"{axis}ll{place}" for axis in "xy" for place in ("corner", "center", "centre")
}
_NORTH_FIRST = re.compile(r"\W*(y|n|north\w*|lat\w*|hoch\w*)\b", re.IGNORECASE)
_NO_GRID = "Its points are not a regular grid"


def is_ascii_grid(path: Path) -> bool:
    """Whether a file is an ASCII grid with the suffix .txt, as ArcGIS writes them."""
    if path.suffix.lower() != ".txt":
        return False
    return bool(re.match(r"\W*n(cols|rows)\W+\d", read_text(path, 64), re.IGNORECASE))


def open_ascii_grid(path: Path, _: Hints) -> Raster:
    if path.stat().st_size > 4 << 30:
        raise EarthworksError("It is over the limit of 4 GB for text. Convert it to GeoTIFF")
    header = _parse_header(_read_grid_text(path, _LONGEST_HEADER).splitlines())[0]
    shape = _get_count(header, "nrows"), _get_count(header, "ncols")
    require_sides(shape)
    require_memory(shape)
    dx, dy = (_get_entry(header, "cellsize", key) for key in ("dx", "dy"))
    if not (dx > 0 and dy > 0):
        raise EarthworksError(f"Its cellsize is {min(dx, dy):g}. Make it more than zero")
    west, south = (
        _get_entry(header, f"{axis}llcorner", f"{axis}llcenter", f"{axis}llcentre")
        + (cell / 2 if f"{axis}llcorner" in header else 0)
        for axis, cell in (("x", dx), ("y", dy))
    )
    return Raster(
        shape,
        np.dtype(np.float32),
        partial(_read_pixels, path, shape),
        seekable=False,
        no_data=header.get("nodata_value", header.get("nodata")),
        position=MapPosition((dx, 0.0, west, 0.0, dy, south)).flip(shape[0]),
        is_elevation=True,
    )


def write_ascii_grid(path: Path, heights: Heights, position: MapPosition, unit: float) -> None:
    """Write heights in units of `unit` metres, with enough digits to give each float32 back."""
    dx, b, _, d, dy, _ = position.transform
    if b or d or dx < 0 or dy < 0:
        raise EarthworksError("An ASCII grid cannot be rotated on its map. Write a GeoTIFF")
    west, south = position.at(-0.5, -0.5)
    cell = {"cellsize": dx} if math.isclose(dx, dy, rel_tol=1e-12) else {"dx": dx, "dy": dy}
    header = {"ncols": heights.shape[1], "nrows": len(heights), "xllcorner": west}
    header |= {"yllcorner": south, **cell, "NODATA_value": _NO_DATA}
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(f"{key} {value}\n" for key, value in header.items())
        for done, row in enumerate(heights[::-1], 1):
            np.savetxt(file, np.nan_to_num(row[None] / unit, nan=_NO_DATA), fmt="%.9g")
            report("Writing", done / len(heights))


def is_xyz_grid(path: Path) -> bool:
    """Whether an .xyz file is a grid. Any other is left to the reader of scattered points."""
    _require_xyz_size(path)
    try:
        open_xyz(path, Hints())
    except EarthworksError:  # the other reader refuses a file that is no table, and says why
        return False
    return True


def open_xyz(path: Path, _: Hints) -> Raster:
    """Open a table of just x, y and z whose points form a grid, in any order."""
    _require_xyz_size(path)
    table = read_table(path)
    points = table.points
    is_plain = sum(bool(cell.strip()) for cell in table.first_row) == 3 and not table.incomplete
    if not (is_plain and (np.abs(points[:, :2]) < 1e10).all()):
        raise EarthworksError("Its lines are not all x, y and z")
    notes: tuple[str, ...] = ()
    if not any(table.headings) and _NORTH_FIRST.match(" ".join(table.title)):
        points = points[:, [1, 0, 2]]  # as under "lat lon value", which names no height
    elif not any(table.headings) and is_utm_north_first(points):
        points, notes = settle_order(table, points, None)
    x, y, z = points.T
    (cols, west, dx), (rows, south, dy) = _find_steps(x), _find_steps(y)
    shape = int(rows.max()) + 1, int(cols.max()) + 1
    if shape[0] * shape[1] > 50 * len(z):
        raise EarthworksError(_NO_GRID)
    values, given = np.full(shape, np.nan), np.zeros(shape, bool)
    values[rows, cols], given[rows, cols] = z, True
    # A grid may end at a border or a shore, but nearly all of its points then have a neighbour.
    if not (given.all() or np.count_nonzero(given[:, 1:] & given[:, :-1]) > 0.9 * len(z)):
        raise EarthworksError(_NO_GRID)
    measured = np.flatnonzero(~np.isin(z, FILLERS) & (np.abs(z) < FAR_OUT))
    wrong = measured[find_strays(points[measured])]
    values[rows[wrong], cols[wrong]] = np.nan
    # A unit in one heading holds for plan and heights alike, unless the plan has a map of its own.
    plan_unit, height_unit = map(parse_heading_unit, table.headings[::2])
    has_map = find_prj(path).is_file() or re.fullmatch(LONGITUDE, strip_heading(table.headings[0]))
    return Raster(
        shape,
        values.dtype,
        partial(slice_pixels, values),
        position=MapPosition((dx, 0.0, west, 0.0, dy, south)),
        map_unit=None if has_map else plan_unit or height_unit,
        height_unit=height_unit,
        is_elevation=True,
        notes=notes + note_strays(z[wrong]),
    )


def _require_xyz_size(path: Path) -> None:
    if path.stat().st_size > 1 << 30:
        raise EarthworksError("It is over the limit of 1 GB for points. Convert it to GeoTIFF")


def _find_steps(coordinates: Floats) -> tuple[Indices, float, float]:
    """Return each coordinate as a count of steps from the lowest, that lowest, and the step.

    The coordinates may have been rounded, by up to a twentieth of a step.
    """
    values, index = np.unique(coordinates, return_inverse=True)
    gaps = np.diff(values)
    if len(gaps) and gaps.min() > 1e-9:
        counts = np.append(0, np.rint(gaps / gaps.min()).cumsum())
        step = (values[-1] - values[0]) / counts[-1]
        if np.abs(values - values[0] - counts * step).max() <= 0.05 * step:
            return counts.astype(np.intp)[index], float(values[0]), float(step)
    raise EarthworksError(_NO_GRID)


def _read_grid_text(path: Path, size: int = -1) -> str:
    # Spreadsheets put semicolons between fields, pad short rows with them, and quote the fields.
    text = read_text(path, size).replace(";", " ").replace('"', " ").replace("−", "-")
    return text.rstrip("\x1a")  # DOS's mark for the end of a file


def _parse_header(lines: list[str]) -> tuple[dict[str, float], int]:
    """Return the header's numbers by key, and the index of the first line of heights."""
    header: dict[str, float] = {}
    for index, line in enumerate(lines):
        if not line.strip():
            continue
        found = _HEADER_LINE.fullmatch(line.strip())
        if found and found[1].lower() in _KEYS:
            header[found[1].lower()] = _parse_numbers(found[2], index)[0]
        elif line.split()[0].lower() in _KEYS:
            raise EarthworksError(
                f"Line {index + 1} is {line[:30]!r}, but needs one number after its key. "
                "Do not group digits"
            )
        elif header:
            return header, index
        else:
            raise EarthworksError(
                f"Line {index + 1} is {line[:30]!r}, where an ASCII grid has a header such as "
                "'ncols 100'. Remove the line, or if it is a table of points rename it to .xyz"
            )
    return header, len(lines)


def _get_entry(header: dict[str, float], *keys: str) -> float:
    for key in keys:
        if key in header:
            return header[key]
    raise EarthworksError(f"Its header has no {keys[0]}. Add that line")


def _get_count(header: dict[str, float], key: str) -> int:
    if not _get_entry(header, key).is_integer():
        raise EarthworksError(f"Its {key} is {header[key]:g}. Make it a whole number")
    return int(header[key])


def _parse_numbers(line: str, index: int) -> list[float]:
    numbers: list[float] = []
    try:
        numbers += map(float, line.replace(",", ".").split())
    except ValueError as error:
        wrong = line.split()[len(numbers)]  # the list has the numbers before it
        raise EarthworksError(
            f"Line {index + 1} is not all numbers: it has {wrong[:30]!r}. "
            "Separate them with spaces, and do not group their digits"
        ) from error
    return numbers


def _read_pixels(path: Path, shape: tuple[int, int], window: Window) -> Pixels:
    """Parse all the heights, however they are wrapped into lines, and return a window of them."""
    text = _read_grid_text(path)
    lines, end = text.splitlines(), text[-40:]
    del text
    start = _parse_header(lines)[1]
    body = lines[start:]
    with np.errstate(over="ignore"):  # float64's lowest value is a usual mark for no data
        rows = [
            np.array(_parse_numbers(line, at), np.float32) for at, line in enumerate(body, start)
        ]
    comma = next((index for index, line in enumerate(lines) if "," in line), None)
    in_header = [line for line in lines[:start] if "," in line]
    if comma is not None and _may_group_digits(in_header + body):
        raise EarthworksError(
            f"The commas in line {comma + 1} may mark decimals or thousands. "
            "Write decimal points, and do not group digits"
        )
    count = sum(map(len, rows))
    if count != shape[0] * shape[1]:
        raise EarthworksError(
            f"Its header promises {shape[1]:,} × {shape[0]:,} heights, but {count:,} follow. "
            "Correct ncols and nrows, or fetch it again if it is cut short"
        )
    heights = np.concatenate(rows)
    require_last_number(end, heights)
    return slice_pixels(heights.reshape(shape), window)


def _may_group_digits(lines: list[str]) -> bool:
    """Whether 1,234 could mean a thousand here, because no comma is plainly a decimal mark."""
    decimal = re.compile(r",(?!\d{3}\b)|(?:\d{4}|\b0),")
    if any(decimal.search(line) for line in lines):
        return False
    # Three fixed decimals give every height a comma. Grouping gives one only to those from 1,000.
    mixed = re.compile(r"\.|(?<!\S)-?\d{1,3}(?!\S)")
    small = re.compile(r"(?<![\d,])\d{2,3},")
    return any(map(mixed.search, lines)) or not any(map(small.search, lines))
