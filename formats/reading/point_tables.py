"""Points in a table of text, as spreadsheets and surveying instruments save it."""

import csv
import io
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, product, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.terrain.scatter import NO_SEGMENTS
from ..codecs.values import FAR_OUT, NO_HEIGHT
from ..files import require_last_number
from ..geo import maps

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".pts", ".pnt", ".xyz")

#: What a heading may be, in lower case and without spaces or a unit, in order of preference.
_HEIGHT = (
    "z|(ground|contour|ortho(metric)?)?(elev|elevation|ele)|el|rl|reducedlevel|h.e?he|cota|quota"
    "|hoogte|alt|altitude?|contour|propvalue",
    "(ortho(metric)?)?(height|ht)|h|level",
)
_EAST = "e|east|easting|ost|ostwert|rechts|rechtswert|rw|est|este", "x", "lon|long|lng|longitude?"
_NORTH = "n|north|northing|nord|nordwert|hoch|hochwert|hw|norte", "y", "lat|latitude?"
_UNITS = {"m": "m|meters?|metres?", "us-ft": "ft ?us|us ?(survey )?f(ee|oo)?t", "ft": "f(ee|oo)?t"}

_SEPARATORS = "\t;|, "
#: The layout is found from so many lines.
_OPENING = 200
#: A scanner's point has a place, an intensity, a colour and a normal.
_MOST_NUMBERS = 12
#: For each decimal mark, a number that may have its thousands set off.
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}'\u2019\s]\d{{3}})+)(\{mark}\d*)?(e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_NO_VALUE = re.compile(r"|-+|\u2013|\u2014|\?|#?n/?a|nan|null|none|no ?data", re.IGNORECASE)
#: A spreadsheet's errors, such as #REF!, are no remarks.
_REMARK = re.compile(
    r"#(?![A-Z/0]+[!?]|N/A)|//|(grand |sub)?totals?\b|sum(me)?\b|average\b", re.IGNORECASE
)

Row = list[str]


class FileHeights(NamedTuple):
    """Points and segments as `Scatter` has them, but in a file's coordinates and units."""

    points: Floats
    segments: Floats
    crs: str | None
    #: The metres in a unit of the plan, and of the heights, if the file says.
    map_unit: float | None
    height_unit: float | None
    #: What was assumed, for the user to check.
    notes: tuple[str, ...]


def read_table(path: Path, columns: str | None) -> FileHeights:
    """`columns` has a letter for each column: E or X, N or Y, Z or H, and any other to skip it."""
    text = _text_of(path.read_bytes())
    separator, mark, opening = _layout(text)
    # A title may hold numbers too, but seldom as many as most rows do.
    usual = Counter(_count(row, mark) for row in opening if _is_data(row, mark)).most_common(1)
    data = [row for row in opening if _is_data(row, mark) and _count(row, mark) == usual[0][0]]
    headings, start = _headings(opening[: opening.index(data[len(data) // 2])], separator)
    data = [row for row in data if row in opening[start:]]
    named = _by_headings(headings)
    chosen = _by_letters(columns) if columns else named or _by_values(data, mark)
    points, skipped = _points(
        islice(enumerate(_rows(text, separator), 1), start, None), chosen, mark
    )
    require_last_number(text, points[:, 2])
    notes = [f"Left out {skipped:,} with a number missing"] * bool(skipped)
    if not columns:
        names = [_bare(headings[index]) for index in chosen] if named else []
        _require_east_first(points, names, chosen, data[0])
        if not named:
            east, north, up = (index + 1 for index in chosen)
            notes.append(f"Took columns {east}, {north} and {up} as east, north and height")
    own = [headings[index] if index < len(headings) else "" for index in chosen]
    crs = maps.WGS84 if re.fullmatch(_EAST[2], _bare(own[0])) else None
    return FileHeights(points, NO_SEGMENTS, crs, unit_of(own[0]), unit_of(own[2]), tuple(notes))


def _text_of(content: bytes) -> str:
    # Letters outside ASCII occur only in titles and remarks, so none needs to be right.
    text = content.decode(json.detect_encoding(content), "replace")
    return unicodedata.normalize("NFKC", text).replace("\u2212", "-")


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    spaced = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(
        spaced if separator == " " else lines, delimiter=separator, skipinitialspace=True
    )
    try:
        yield from reader
    except csv.Error as error:
        raise EarthworksError(
            f"Line {reader.line_num} is not part of a table ({error}). Mend or export it again"
        ) from error


def _number(cell: str, mark: str) -> float:
    """NaN if it is none."""
    try:
        return float(cell if mark == "." else cell.replace(".", "!").replace(",", "."))
    except ValueError:
        cell = cell.strip().lower()
        if not (_NUMBERS[mark].fullmatch(cell) and re.match(r"[-+.,]*\d", cell)):
            return math.nan
        return float(re.sub(rf"[^-+e\d{mark}]", "", cell).replace(",", "."))


def _count(row: Row, mark: str) -> int:
    return sum(math.isfinite(_number(cell, mark)) for cell in row)


def _is_data(row: Row, mark: str) -> bool:
    return _count(row, mark) >= 3 and not _REMARK.match(row[0])


def _layout(text: str) -> tuple[str, str, list[Row]]:
    """The separator and decimal mark that make the most rows into points, and the first rows."""
    head = "".join(islice(io.StringIO(text[:100_000], newline=None), _OPENING))
    tables = {separator: list(_rows(head, separator)) for separator in _SEPARATORS}

    def score(separator: str, mark: str) -> tuple[int, int]:
        counts = [_count(row, mark) for row in tables[separator] if _is_data(row, mark)]
        return len(counts), sum(counts)

    scores = {pair: score(*pair) for pair in product(_SEPARATORS, _NUMBERS)}
    separator, mark = max(scores, key=lambda pair: scores[pair][0])
    if not scores[separator, mark][0]:
        raise EarthworksError(
            "No line near its start has three numbers. Give a table of east, north and height"
        )
    opening, mark = tables[separator], max(_NUMBERS, key=lambda mark: scores[separator, mark])
    if scores[separator, "."] == scores[separator, ","]:
        mark = _mark_of([row for row in opening if _is_data(row, mark)], separator)
    return separator, mark, opening


def _mark_of(data: Sequence[Row], separator: str) -> str:
    """The decimal mark of a table whose every number, like 1,234, could have either."""
    commas = [[cell for cell in row if "," in cell and _count([cell], ",")] for row in data]
    if not any(commas):
        return "."
    if separator == ";" or all(len(row) >= 3 for row in commas):
        return ","
    raise EarthworksError(
        f"The comma in {next(filter(None, commas))[0]} may set off thousands or decimals. "
        "Save it with decimal points, and no separator for thousands"
    )


def _headings(rows: Sequence[Row], separator: str) -> tuple[Row, int]:
    """The row that names the columns, with any units from the next, and how many rows end there."""
    for count, (row, below) in enumerate(pairwise([*rows, []]), 1):
        if separator == " ":  # where a unit or a remark's sign would count as a column
            row = re.sub(r" ([(\[])", r"\1", " ".join(row).lstrip("#/")).split()
        if _by_headings(row):
            units = [] if re.search(r"\d", "".join(below)) else below
            return [
                f"{name} ({unit})" for name, unit in zip_longest(row, units, fillvalue="")
            ], count
    return [], 0


def _bare(heading: str) -> str:
    """A heading without its unit, and without words such as those in POINT_X."""
    words = re.findall(r"[^\W\d_]+", re.split(r"[(\[]", heading.lower().replace("\ufffd", "o"))[0])
    filler = "|".join([*_UNITS.values(), "point|pos|position|utm|local|grid|deg|dd|in|us"])
    return re.sub("k?c?oord.*", "", "".join(w for w in words if not re.fullmatch(filler, w)))


def unit_of(heading: str) -> float | None:
    """The metres in the unit that a heading names, as in "Z (ft)"."""
    words = " ".join(re.findall("[a-z]+", heading.lower())[1:])
    units = (unit for unit, spelt in _UNITS.items() if re.search(rf"\b({spelt})\b", words))
    return maps.HEIGHT_UNITS.get(next(units, ""))


def _matching(headings: Sequence[str], pattern: str) -> list[int]:
    return [index for index, each in enumerate(headings) if re.fullmatch(pattern, _bare(each))]


def height_columns(headings: Sequence[str]) -> list[int]:
    """Which headings name a height, the likeliest first."""
    return [index for pattern in _HEIGHT for index in _matching(headings, pattern)]


def _by_headings(headings: Row) -> tuple[int, ...] | None:
    for patterns in zip(_EAST, _NORTH, strict=True):
        east, north = (_matching(headings, each) for each in patterns)
        if east and north and (up := height_columns(headings)):
            return east[0], north[0], up[0]
    return None


def _by_letters(columns: str) -> tuple[int, ...]:
    letters = re.sub(r"[\s,;]", "", columns.upper()).translate(str.maketrans("XYH", "ENZ"))
    if not re.fullmatch("[ENZPD-]+", letters) or any(letters.count(each) != 1 for each in "ENZ"):
        raise EarthworksError(
            "columns needs a letter for each column: one each of E, N and Z for east, north and "
            f"height, and P, D or - for those to skip, as in PNEZD. It cannot be {columns!r}"
        )
    return tuple(letters.index(each) for each in "ENZ")


def _by_values(data: Sequence[Row], mark: str) -> tuple[int, ...]:
    """The first three columns of numbers, after one that numbers the points."""
    width = Counter(map(len, data)).most_common(1)[0][0]
    table = np.array(
        [[_number(each, mark) for each in (row + [""] * width)[:width]] for row in data]
    )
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


def _points(
    rows: Iterator[tuple[int, Row]], chosen: Sequence[int], mark: str
) -> tuple[Floats, int]:
    """The points, and how many more lack one of their numbers."""
    values: list[float] = []
    east, north, up = chosen
    skipped, padding = 0, [""] * (max(chosen) + 1)
    for line, row in rows:
        row += padding[len(row) :]
        if _REMARK.match(row[0]):
            continue
        point = _number(row[east], mark), _number(row[north], mark), _number(row[up], mark)
        if math.isfinite(sum(point)) and point[2] not in NO_HEIGHT and abs(point[2]) < FAR_OUT:
            values += point
        elif len(wrong := [row[i] for i in chosen if not _count([row[i]], mark)]) < 2:
            if wrong and not _NO_VALUE.fullmatch(wrong[0].strip()):
                if values or re.search(r"\d[.,]\d", " ".join(row)):  # else it is a title
                    raise EarthworksError(f"Line {line} has {wrong[0]!r} for a number. Correct it")
            else:
                skipped += 1
    if not values:
        raise EarthworksError(
            f"No row has numbers in columns {east + 1}, {north + 1} and {up + 1}. Check them"
        )
    return np.reshape(values, (-1, 3)), skipped


def _require_east_first(points: Floats, names: Row, chosen: Sequence[int], sample: Row) -> None:
    """Ask, unless the column that is taken for east is so by its heading, or by custom and size."""
    if names and names[0] != "x":
        return
    x, y, _ = np.abs(np.median(points, axis=0))
    # UTM's eastings have six digits and its northings seven. Surveyors often call north X.
    if names:
        sure = not (1e5 < y < 1e6 < x < 1e7) and (chosen[0] < chosen[1] or 1e5 < x < y)
    elif could_be_degrees(points):
        sure = x > 90
    else:
        sure = 1e5 < x < 1e6 < y < 1e7 or (chosen[0] == 0 and not 1e5 < y < 1e6 < x < 1e7)
    if not sure:
        letters = ["P" if index == 0 else "-" for index in range(max(chosen) + 1)]
        for index, letter in zip(chosen, "ENZ", strict=True):
            letters[index] = letter
        order = "".join(letters)
        raise EarthworksError(
            f'Which is east in "{" ".join(sample)[:60]}"? Give columns as {order} if it is '
            f"{sample[chosen[0]]}, or as {order.translate(str.maketrans('EN', 'NE'))} if it is "
            f"{sample[chosen[1]]}"
        )


def could_be_degrees(points: Floats) -> bool:
    """Whether (n, 3) points are within the globe's numbers, and too steep to be anything else."""
    *plan, relief = np.ptp(points, axis=0)
    return bool(np.abs(points[:, :2]).max() <= 360 and max(plan) < min(relief / 2, 10))
