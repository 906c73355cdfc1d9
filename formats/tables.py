"""Parse a table of points, as spreadsheets, surveying instruments and GIS programs save it.

The separator, the decimal mark and the columns are found from the first lines. Titles, remarks,
sums and further columns are passed over.
"""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, product, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.errors import EarthworksError
from .crs import HEIGHT_UNITS
from .files import read_text, require_last_number

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".pts", ".pnt", ".xyz")
LONGITUDE = "lon|long|lng|longitude?"

#: The headings of each coordinate, as `strip_heading` leaves them, in order of preference.
_EAST = "e|east|easting|ost|ostwert|rechts|rechtswert|rw|est|este", "x", LONGITUDE
_NORTH = "n|north|northing|nord|nordwert|hoch|hochwert|hw|norte", "y", "lat|latitude?"
_HEIGHT = (
    "z|(ground|contour|ortho(metric)?)?(elev|elevation|ele)|el|rl|reducedlevel|h.e?he|cota|quota"
    "|hoogte|alt|altitude?|contour|propvalue",
    "(ortho(metric)?)?(height|ht)|h|level",
    "ellips(oid(al)?)?(height|ht|h)",
)
_UNITS = {"m": "m|meters?|metres?", "us-ft": "ft ?us|us ?(survey )?f(ee|oo)?t", "ft": "f(ee|oo)?t"}

SEPARATORS = "\t;|, "
#: The layout is found from this many lines.
_HEAD_LINES = 200
#: The most numbers that a point can have: a scanner gives a place, intensity, colour and normal.
_MOST_NUMBERS = 12
#: For each decimal mark, a number whose thousands may be set off.
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}'\u2019\s]\d{{3}})+)(\{mark}\d*)?(e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_NAN = re.compile(r"\s*-?nan\s*", re.IGNORECASE)
_NO_VALUE = re.compile(r"|-+|\u2013|\u2014|\?|#?n/?a|nan|null|none|no ?data", re.IGNORECASE)
#: How a row starts that is no point. A spreadsheet's errors, such as #REF!, are not remarks.
_REMARK = re.compile(
    r"#(?![A-Z/0]+[!?]|N/A)|//|(grand |sub)?totals?\b|sum(me)?\b|average\b", re.IGNORECASE
)

Row = list[str]


class Table(NamedTuple):
    #: (n, 3) east, north and height. Marks for no height, such as -9999 and NaN, are still there.
    points: Floats
    #: The number of further rows that lack one of the three.
    incomplete: int
    #: The indices of the three columns, and their headings, which are "" if the table has none.
    columns: tuple[int, ...]
    headings: Row
    #: The first row of data, and the row above it.
    first_row: Row
    title: Row


def read_table(path: Path, order: str | None = None) -> Table:
    """Read a table's points. `order` has a letter for each column, as in "PNEZD".

    With no `order` the columns go by their headings, or else are the first three with numbers.
    """
    text = unicodedata.normalize("NFKC", read_text(path)).replace("\u2212", "-")
    separator, mark, head = _find_layout(text[:100_000].splitlines()[:_HEAD_LINES])
    # A title may hold numbers too, but seldom as many as most rows do.
    counts = {at: _count_numbers(row, mark) for at, row in enumerate(head) if _is_data(row, mark)}
    usual = Counter(counts.values()).most_common(1)[0][0]
    indices = [at for at, count in counts.items() if count == usual]
    headings, start = _find_headings(head[: indices[len(indices) // 2]], separator)
    indices = [at for at in indices if at >= start]
    if order:
        columns = _choose_by_letters(order)
    else:
        data = [head[at] for at in indices]
        # A receiver that has no grid set leaves those columns empty, beside longitude and latitude.
        cells = zip(headings, zip_longest(*data, fillvalue=""), strict=False)
        filled = [name if _count_numbers(list(column), mark) else "" for name, column in cells]
        named = choose_by_headings(filled) or choose_by_headings(headings)
        columns = named or _choose_by_values(data, mark)

    lines, first = text.splitlines(), indices[0]
    body = _parse_plain_lines(lines[first:], separator, mark, columns)
    rows = islice(enumerate(split_rows(lines, separator), 1), start, first if len(body) else None)
    points, incomplete = _parse_rows(rows, columns, mark)
    points = np.concatenate([points, body])
    require_last_number(text, points[:, 2])
    own = [headings[index] if index < len(headings) else "" for index in columns]
    return Table(points, incomplete, columns, own, head[first], head[first - 1] if first else [])


def strip_heading(heading: str) -> str:
    """Return a heading's letters in lower case, without a unit or the POINT of POINT_X."""
    words = re.findall(r"[^\W\d_]+", re.split(r"[(\[]", heading.lower().replace("\ufffd", "o"))[0])
    filler = "|".join([*_UNITS.values(), "point|pos|position|utm|local|grid|deg|dd|in|us"])
    return re.sub("k?c?oord.*", "", "".join(w for w in words if not re.fullmatch(filler, w)))


def parse_heading_unit(heading: str) -> float | None:
    """Return the metres in the unit that a heading names, as "Z (ft)" does."""
    words = " ".join(re.findall("[a-z]+", heading.lower())[1:])
    units = (unit for unit, spelt in _UNITS.items() if re.search(rf"\b({spelt})\b", words))
    return HEIGHT_UNITS.get(next(units, ""))


def find_height_columns(headings: Sequence[str]) -> list[int]:
    """Return the indices of the headings that name a height, the likeliest first."""
    return [index for pattern in _HEIGHT for index in _match_headings(headings, pattern)]


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":  # a spreadsheet may have padded such lines with its own separator
        lines = (line.strip().rstrip(",;").replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise EarthworksError(
            f"Line {reader.line_num} is not part of a table ({error}). Mend or export it again"
        ) from error


def parse_column(cells: Sequence[str]) -> Floats:
    """Return a column of heights, by the decimal mark that suits it, with NaN for other cells."""
    cells = [unicodedata.normalize("NFKC", each).replace("\u2212", "-") for each in cells]
    point, comma = (np.array([_parse_number(each, mark) for each in cells]) for mark in ".,")
    lead = int(np.isfinite(point).sum()) - int(np.isfinite(comma).sum())
    if lead:
        return point if lead > 0 else comma
    rows = [["0", "0", each] for each in cells if _count_numbers([each], ".")]
    return point if _settle_mark(rows, ",") == "." else comma


def _parse_number(cell: str, mark: str) -> float:
    """Return NaN if the cell is not a number with that decimal mark."""
    try:
        return float(cell if mark == "." else cell.replace(".", "!").replace(",", "."))
    except ValueError:
        cell = cell.strip().lower()
        if not (_NUMBERS[mark].fullmatch(cell) and re.match(r"[-+.,]*\d", cell)):
            return math.nan
        return float(re.sub(rf"[^-+e\d{mark}]", "", cell).replace(",", "."))


def _count_numbers(row: Row, mark: str) -> int:
    """NaN counts as the height in a row of three, since a grid may begin with a long void."""
    is_void = len(row) == 3 and _NAN.fullmatch(row[2]) is not None
    return sum(math.isfinite(_parse_number(cell, mark)) for cell in row) + is_void


def _is_data(row: Row, mark: str) -> bool:
    return _count_numbers(row, mark) >= 3 and not _REMARK.match(row[0])


def _find_layout(lines: Sequence[str]) -> tuple[str, str, list[Row]]:
    """Return the separator and decimal mark that make the most lines into points, and the rows."""
    tables = {separator: list(split_rows(lines, separator)) for separator in SEPARATORS}

    def score(separator: str, mark: str) -> tuple[int, int]:
        counts = [_count_numbers(row, mark) for row in tables[separator] if _is_data(row, mark)]
        return len(counts), sum(counts)

    scores = {pair: score(*pair) for pair in product(SEPARATORS, _NUMBERS)}
    separator, mark = max(scores, key=lambda pair: scores[pair][0])
    if not scores[separator, mark][0]:
        raise EarthworksError(
            "No line near its start has three numbers. Give a table of east, north and height"
        )
    rows, mark = tables[separator], max(_NUMBERS, key=lambda mark: scores[separator, mark])
    if scores[separator, "."] == scores[separator, ","]:
        mark = _settle_mark([row for row in rows if _is_data(row, mark)], separator)
    return separator, mark, rows


def _settle_mark(data: Sequence[Row], separator: str) -> str:
    """Return the decimal mark of a table whose every number, like 1,234, could have either."""
    commas = [[cell for cell in row if "," in cell and _count_numbers([cell], ",")] for row in data]
    if not any(commas):
        return "."
    # Read as thousands, a height such as 241,500 would be above any mountain, even in feet.
    heights = [_parse_number(row[2], ".") for row in data if len(row) == 3 and "," in row[2]]
    if separator == ";" or all(len(row) >= 3 for row in commas) or max(heights, default=0) > 3e4:
        return ","
    raise EarthworksError(
        f"The comma in {next(filter(None, commas))[0]} may set off thousands or decimals. "
        "Save it with decimal points, and no separator for thousands"
    )


def _find_headings(rows: Sequence[Row], separator: str) -> tuple[Row, int]:
    """Return the headings, with any units from the row below, and the index of that next row."""
    for index, (row, below) in enumerate(pairwise([*rows, []]), 1):
        if separator == " ":  # a unit in brackets, or a remark's sign, must not count as a column
            row = re.sub(r" ([(\[])", r"\1", " ".join(row).lstrip("#/")).split()
        if choose_by_headings(row):
            units = [] if re.search(r"\d", "".join(below)) else below
            pairs = zip_longest(row, units, fillvalue="")
            return [f"{name} ({unit})" for name, unit in pairs], index
    return [], 0


def _match_headings(headings: Sequence[str], pattern: str) -> list[int]:
    return [at for at, each in enumerate(headings) if re.fullmatch(pattern, strip_heading(each))]


def choose_by_headings(headings: Row) -> tuple[int, ...] | None:
    """Return the columns of east, north and height, if the headings name all three."""
    for patterns in zip(_EAST, _NORTH, strict=True):
        east, north = (_match_headings(headings, each) for each in patterns)
        if east and north and (up := find_height_columns(headings)):
            return east[0], north[0], up[0]
    return None


def _choose_by_letters(order: str) -> tuple[int, ...]:
    letters = re.sub(r"[\s,;]", "", order.upper()).translate(str.maketrans("XYH", "ENZ"))
    if not re.fullmatch("[ENZPD-]+", letters) or any(letters.count(each) != 1 for each in "ENZ"):
        raise EarthworksError(
            "columns needs a letter for each column: one each of E, N and Z for east, north and "
            f"height, and P, D or - for those to skip, as in PNEZD. It cannot be {order!r}"
        )
    return tuple(letters.index(each) for each in "ENZ")


def _choose_by_values(data: Sequence[Row], mark: str) -> tuple[int, ...]:
    """Return the first three columns of numbers, apart from one that numbers the points."""
    width = Counter(map(len, data)).most_common(1)[0][0]
    if width == 3:
        return 0, 1, 2
    cells = [(row + [""] * width)[:width] for row in data]
    table = np.array([[_parse_number(each, mark) for each in row] for row in cells])
    numeric = np.flatnonzero(np.isfinite(table).mean(axis=0) > 0.5).tolist()
    if len(numeric) > _MOST_NUMBERS:
        raise EarthworksError(
            f"Its rows have {len(numeric)} numbers and no headings. If they are rows of heights, "
            "give it an ASCII grid's header. If they are points, give columns"
        )
    if len(numeric) > 3:
        first = table[:, numeric[0]]
        first = first[np.isfinite(first)]
        if not (first % 1).any() and len(set(first)) == len(first):
            del numeric[0]
    if len(numeric) < 3:
        raise EarthworksError("Its rows have their numbers in different columns. Export it again")
    return tuple(numeric[:3])


def _parse_plain_lines(
    lines: Sequence[str], separator: str, mark: str, columns: Sequence[int]
) -> Floats:
    """Return the (n, 3) points of lines that hold only numbers, or no points if any holds more.

    numpy is several times as fast as `_parse_rows`, which counts for a grid of millions of lines.
    """
    if mark == ",":
        lines = [line.replace(".", "!").replace(",", ".") for line in lines]
    try:
        table = np.loadtxt(lines, delimiter=separator.strip(" ") or None, comments=None, ndmin=2)
        points = table[:, columns]
    except (ValueError, IndexError):
        return np.empty((0, 3))
    is_sound = np.isfinite(points[:, :2]).all() and not np.isinf(points[:, 2]).any()
    return points if is_sound else points[:0]


def _parse_rows(
    rows: Iterable[tuple[int, Row]], columns: Sequence[int], mark: str
) -> tuple[Floats, int]:
    """Return the (n, 3) points of numbered rows, and the number of rows with one value missing."""
    values: list[float] = []
    east, north, up = columns
    incomplete, padding = 0, [""] * (max(columns) + 1)
    for line, row in rows:
        row += padding[len(row) :]
        if _REMARK.match(row[0]):
            continue
        x, y = _parse_number(row[east], mark), _parse_number(row[north], mark)
        z = _parse_number(row[up], mark)
        if math.isfinite(x + y) and (math.isfinite(z) or _NAN.fullmatch(row[up])):
            values += x, y, z
            continue
        wrong = [row[index] for index in columns if not _count_numbers([row[index]], mark)]
        if len(wrong) != 1:  # a heading or an empty row
            continue
        if _NO_VALUE.fullmatch(wrong[0].strip()):
            incomplete += 1
        elif values or re.search(r"\d[.,]\d", " ".join(row)):  # otherwise the row is a title
            raise EarthworksError(f"Line {line} has {wrong[0]!r} for a number. Correct it")
    return np.reshape(values, (-1, 3)), incomplete
