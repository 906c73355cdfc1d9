"""Tables that have each row's geometry in one column, as well-known text (WKT).

The geometry is cut out of the text first. It has commas of its own, which not every program quotes,
and a contour is longer than the csv module lets a cell be.
"""

import re
from pathlib import Path

import shapely

from ...core.errors import EarthworksError
from ..files import explain_damage, read_text
from ..tables import SEPARATORS, Row, choose_by_headings, split_rows
from ..vectors.features import Feature, FeatureFile, add_wkb

_OPENING = r"\b(?:MULTI)?(?:POINT|LINESTRING|POLYGON) ?Z?M? ?\([\s(]*"
_GEOMETRY = re.compile(rf"(?:SRID=(\d+);)?({_OPENING}[-+\d.e]+ [-+\d\s.,e()]*\))", re.IGNORECASE)
#: What stands for a geometry in the rest of its row.
_MARK = "\ufffc"


def has_wkt(path: Path, columns: str | None) -> bool:
    """Whether a table's places are in WKT. Points that also have plain columns go by those."""
    # Only the start is read, so a bracket is added to close a geometry that runs on past it.
    text = read_text(path, 1 << 16) + ")"
    if not (found := _GEOMETRY.search(text)):
        return False
    if not found[2].upper().startswith("POINT"):
        return True
    headings = _find_headings(_GEOMETRY.sub(_MARK, text).splitlines())[1]
    if columns:
        return columns.lower() in (each.strip().lower() for each in headings)
    return not choose_by_headings(headings)


def read_wkt_table(path: Path) -> FeatureFile:
    text = read_text(path)
    lines, found = _GEOMETRY.sub(_MARK, text).splitlines(), _GEOMETRY.findall(text)
    if not found:
        raise explain_damage("its first geometry has no end")
    separator, headings = _find_headings(lines)
    names, index = [each.strip().lower() for each in headings], 0
    features: list[Feature] = []
    for row in split_rows([f"{line}\n" for line in lines], separator):
        marks = "".join(row).count(_MARK)
        if not marks and not re.search(_OPENING, " ".join(row)):
            continue
        names += [f"column {at + 1}" for at in range(len(names), len(row))]
        cells = zip(names, map(str.strip, row), strict=False)
        feature = Feature(len(features) + 1, {k: v for k, v in cells if v and _MARK not in v})
        shape = shapely.from_wkt(found[index][1], on_invalid="ignore") if marks else None
        if shape is None:
            raise EarthworksError(
                f"The geometry of row {feature.number} is not valid WKT. Mend or export it again"
            )
        features.append(add_wkb(feature, shapely.to_wkb(shape, flavor="iso")))
        index += marks
    code = int(found[0][0] or 0)
    return FeatureFile(features, f"EPSG:{code}" if code else None, path.suffix.lower())


def _find_headings(lines: list[str]) -> tuple[str, Row]:
    """Return the separator, and the fullest row of words above the first geometry, if any."""
    first = next(at for at, line in enumerate(lines) if _MARK in line)
    before, _, after = lines[first].replace('"', "").replace(" ", "").partition(_MARK)
    separator = next((it for it in after[:1] + before[-1:] if it in SEPARATORS), " ")

    def count_words(row: Row) -> int:
        return sum(bool(re.match(r"[^\W\d]", cell)) for cell in row)

    above = list(split_rows(lines[:first], separator))
    return separator, max(reversed(above), key=count_words, default=[])
