"""ESRI ASCII grids, with the CRS in a .prj file beside them."""

import math
import re
from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Heights
from ...core.errors import EarthworksError
from ...core.field.grid import Window
from ...core.field.map_position import MapPosition
from ...core.progress import report
from ..files import beside, naming, read_text, require_last_number
from ..geo import maps
from .gdal import crs_in
from .raster import Pixels, Raster, require_room, require_sides, window_of_array

_NO_DATA = -9999.0
_LARGEST_FILE = 4 << 30
_LONGEST_HEADER = 1 << 20
_HEADER_LINE = re.compile(r"([a-z_]+)[\s=:]+(\S+)", re.IGNORECASE)
_KEYS = {"ncols", "nrows", "cellsize", "dx", "dy", "nodata_value", "nodata"} | {
    f"{axis}ll{place}" for axis in "xy" for place in ("corner", "center", "centre")
}


def is_ascii_grid(path: Path) -> bool:
    """Whether a .txt file is one. ArcGIS gives them that suffix."""
    if path.suffix.lower() != ".txt":
        return False
    with path.open("rb") as file:
        return bool(re.match(rb"\W*n(cols|rows)\W+\d", file.read(64), re.IGNORECASE))


def open_ascii_grid(path: Path) -> Raster:
    if path.stat().st_size > _LARGEST_FILE:
        raise EarthworksError("It is over the limit of 4 GB for text. Convert it to GeoTIFF")
    header, _ = _header(_lines(path, _LONGEST_HEADER))
    rows, cols = _count(header, "nrows"), _count(header, "ncols")
    require_sides((rows, cols))
    require_room((rows, cols))
    dx, dy = (_entry(header, "cellsize", key) for key in ("dx", "dy"))
    if not (dx > 0 and dy > 0):
        raise EarthworksError(f"Its cellsize is {min(dx, dy):g}. Make it more than zero")
    west, south = (
        _entry(header, f"{axis}llcorner", f"{axis}llcenter", f"{axis}llcentre")
        + (cell / 2 if f"{axis}llcorner" in header else 0)
        for axis, cell in (("x", dx), ("y", dy))
    )
    return Raster(
        (rows, cols),
        np.dtype(np.float32),
        partial(_pixels, path, (rows, cols)),
        seekable=False,
        no_data=header.get("nodata_value", header.get("nodata")),
        position=MapPosition((dx, 0.0, west, 0.0, dy, south)).flipped(rows),
        surveyed=True,
    )


def writing_ascii_grid(path: Path, heights: Heights, position: MapPosition, unit: float) -> None:
    """Write heights in units of `unit` metres, with the digits that give a float32 back."""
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


def prj_beside(path: Path) -> Path:
    """The file that has a grid's CRS, or would have."""
    return beside(path.with_suffix(".prj")) or path.with_suffix(".prj")


def _lines(path: Path, most: int = -1) -> list[str]:
    # Spreadsheets put semicolons between fields, pad short rows with them, and quote them.
    text = read_text(path, most).replace(";", " ").replace('"', " ").replace("−", "-")
    return text.rstrip("\x1a").split("\n")


def _pixels(path: Path, shape: tuple[int, int], window: Window) -> Pixels:
    lines = _lines(path)
    return window_of_array(_values(lines, _header(lines)[1], shape), window)


def _header(lines: list[str]) -> tuple[dict[str, float], int]:
    """The header's numbers by key, and the index of the first line of heights."""
    header: dict[str, float] = {}
    for index, line in enumerate(lines):
        if not line.strip():
            continue
        found = _HEADER_LINE.fullmatch(line.strip())
        if not found or found[1].lower() not in _KEYS:
            if line.split()[0].lower() in _KEYS:
                raise EarthworksError(
                    f"Line {index + 1} is {line[:30]!r}, but needs one number after its key. "
                    "Do not group digits"
                )
            if not header:
                raise EarthworksError(
                    f"Line {index + 1} is {line[:30]!r}, where an ASCII grid has a header such as "
                    "'ncols 100'. Remove the line, or if it is a table of points rename it to .xyz"
                )
            return header, index
        header[found[1].lower()] = _numbers(found[2], index)[0]
    return header, len(lines)


def _entry(header: dict[str, float], *keys: str) -> float:
    for key in keys:
        if key in header:
            return header[key]
    raise EarthworksError(f"Its header has no {keys[0]}. Add that line")


def _count(header: dict[str, float], key: str) -> int:
    if not _entry(header, key).is_integer():
        raise EarthworksError(f"Its {key} is {header[key]:g}. Make it a whole number")
    return int(header[key])


def _numbers(line: str, index: int) -> list[float]:
    try:
        return list(map(float, line.replace(",", ".").split()))
    except ValueError as error:
        wrong = next(word for word in line.split() if not _is_number(word))
        raise EarthworksError(
            f"Line {index + 1} is not all numbers: it has {wrong[:30]!r}. "
            "Separate them with spaces, and do not group their digits"
        ) from error


def _is_number(word: str) -> bool:
    try:
        float(word.replace(",", "."))
    except ValueError:
        return False
    return True


def _values(lines: list[str], start: int, shape: tuple[int, int]) -> Heights:
    """The heights, however they are wrapped into lines."""
    body = lines[start:]
    with np.errstate(over="ignore"):  # a float64's lowest value is a usual mark for no data
        rows = [np.array(_numbers(line, i), np.float32) for i, line in enumerate(body, start)]
    commas = next((index for index, line in enumerate(lines) if "," in line), None)
    in_header = [line for line in lines[:start] if "," in line]
    if commas is not None and _may_group_digits(in_header + body):
        raise EarthworksError(
            f"The commas in line {commas + 1} may mark decimals or thousands. "
            "Write decimal points, and do not group digits"
        )
    count = sum(map(len, rows))
    if count != shape[0] * shape[1]:
        raise EarthworksError(
            f"Its header promises {shape[1]:,} × {shape[0]:,} heights, but {count:,} follow. "
            "Correct ncols and nrows, or fetch it again if it is cut short"
        )
    heights = np.concatenate(rows)
    require_last_number(lines[-1], heights)
    return heights.reshape(shape)


def _may_group_digits(lines: list[str]) -> bool:
    """Whether 1,234 could be a thousand: no comma shows itself to be a decimal mark."""
    decimal = re.compile(r",(?!\d{3}\b)|(?:\d{4}|\b0),")
    if any(decimal.search(line) for line in lines):
        return False
    # Fixed decimals give every height a comma, and grouping only those from 1,000.
    mixed = re.compile(r"\.|(?<!\S)-?\d{1,3}(?!\S)")
    small = re.compile(r"(?<![\d,])\d{2,3},")
    return any(map(mixed.search, lines)) or not any(map(small.search, lines))


def crs_beside(path: Path) -> tuple[str | None, float | None]:
    """The CRS in a file's .prj, and the metres in a unit of height if it names that apart."""
    prj = prj_beside(path)
    with naming(prj):
        if not (prj.is_file() and (text := prj.read_text("utf-8-sig", "replace").strip())):
            return None, None
        if not text.lower().startswith("projection"):
            return maps.shortest(text), None
        # ArcInfo's older form, which GDAL knows.
        grid = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"
        if not (crs := crs_in("AAIGrid", {"a.asc": grid, "a.prj": text.encode()})):
            raise EarthworksError("Its projection is not known. Give the crs, such as EPSG:32632")
        units = re.search(r"zunits\s+(?:(meters)|feet)", text, re.IGNORECASE)
        return crs, units and (1.0 if units[1] else maps.HEIGHT_UNITS["ft"])
