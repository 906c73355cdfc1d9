"""Read points and lines with heights, in the file's own coordinates and units.

A reader only gathers the numbers and what the file says of them. fitting.py then settles the map
and the units, in the same way for every format.
"""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.fitting.scatter import NO_SEGMENTS, split_into_segments
from ..crs import HEIGHT_UNITS, WGS84, looks_like_degrees
from ..files import require_true_suffix
from ..rasters.gdal import read_prj
from ..rasters.raster import FAR_OUT, FILLERS, Hints
from ..tables import (
    LONGITUDE,
    TABLE_SUFFIXES,
    Table,
    find_height_columns,
    parse_heading_unit,
    read_table,
    strip_heading,
)
from ..vectors.dxf import TEMPLATE_UNITS
from ..vectors.features import Feature
from ..vectors.readers import VECTOR_SUFFIXES, read_features

#: What files and instruments write for a point that has no height.
_NO_HEIGHT = (*FILLERS, -999.0, -999.9, -999.99, -999.999, -9999.9, -9999.99, -9999.999)
#: In metres: the highest ground, the widest sheet of a map, and the widest site on its own grid.
_HIGHEST, _WIDEST_MAP, _WIDEST_SITE = 9000.0, 50_000.0, 5000.0


class PointFile(NamedTuple):
    #: (n, 3) loose points, and the (m, 2, 3) segments of contours and break lines.
    points: Floats
    segments: Floats
    crs: str | None
    #: The metres in a unit of the plan, and in a unit of height, if the file says.
    map_unit: float | None
    height_unit: float | None
    #: What was assumed, for the user to check.
    notes: tuple[str, ...]


def _read_table_points(path: Path, hints: Hints) -> PointFile:
    require_true_suffix(path)
    table = read_table(path, hints.columns)
    points = _drop_missing(table.points)
    east, north, up = (index + 1 for index in table.columns)
    if not len(points):
        raise EarthworksError(f"No row has numbers in columns {east}, {north} and {up}. Check them")
    notes = []
    if missing := table.incomplete + len(table.points) - len(points):
        notes.append(f"Left out {missing:,} with a number missing")
    if not hints.columns:
        _require_east_first(points, table)
        if not any(table.headings):
            notes.append(f"Took columns {east}, {north} and {up} as east, north and height")
    x, _, z = table.headings
    crs, height_unit = WGS84 if re.fullmatch(LONGITUDE, strip_heading(x)) else None, None
    if not (hints.crs or crs):
        crs, height_unit = read_prj(path)
    height_unit = parse_heading_unit(z) or height_unit
    return PointFile(points, NO_SEGMENTS, crs, parse_heading_unit(x), height_unit, tuple(notes))


def _read_vector_points(path: Path, hints: Hints) -> PointFile:
    """Heights are those of the field in `columns`, or else the points' z, or a likely field's."""
    file, field = read_features(path, hints.layer), hints.columns
    is_drawing, notes = file.suffix == ".dxf", list(file.notes)
    features = [each for each in file.features if not (is_drawing and "text" in each.properties)]
    names = list({name: None for each in features for name in each.properties})
    if field is not None and field.lower() not in names:
        raise EarthworksError(f"It has no field {field!r}. It has {', '.join(names) or 'none'}")
    parts = (part for each in features for part in (each.points, *each.parts))
    if field is None and not any(part[:, 2:].any() for part in parts):
        field = _find_height_field(features, names)
        notes.append(f"Took the heights from the field '{field}'")
    found = filter(None, (_give_heights(each, field and field.lower()) for each in features))
    kept = _drop_flat_drawing(list(found), keep_points=not is_drawing)
    if not kept:
        raise EarthworksError(f"No feature has a number in the field {field!r}. Give another")
    if left_out := len(features) - len(kept):
        notes.append(f"Left out {left_out:,} with no height")
    points = np.concatenate([loose for loose, *_ in kept])
    segments = split_into_segments(line for _, *lines in kept for line in lines)
    unit = file.unit
    if unit and unit not in HEIGHT_UNITS.values():  # no map has such a unit, so metres are used
        if unit in TEMPLATE_UNITS and _could_be_metres(gather_points(points, segments)):
            notes.append(f"It names a unit of {unit:g} m, but is taken as metres, by its size")
            unit = None
        else:
            scale = unit, unit, 1.0 if hints.height_unit else unit
            points, segments, unit = points * scale, segments * scale, 1.0
    height_unit = parse_heading_unit(field or "")
    return PointFile(points, segments, file.crs, unit, height_unit, tuple(notes))


#: The function that reads each format, by suffix.
READERS: dict[str, Callable[[Path, Hints], PointFile]] = {
    **dict.fromkeys(TABLE_SUFFIXES, _read_table_points),
    **dict.fromkeys(VECTOR_SUFFIXES, _read_vector_points),
}


def gather_points(points: Floats, segments: Floats) -> Floats:
    """Return the loose points and the ends of the segments as one (n, 3) array."""
    return np.concatenate([points, segments.reshape(-1, 3)])


def could_be_degrees(points: Floats) -> bool:
    """Whether (n, 3) points fit the globe, east or north first, and are too steep to be metres."""
    *sides, relief = np.ptp(points, axis=0)
    plans = points[:, :2], points[:, 1::-1]
    return any(looks_like_degrees(plan, max(sides), min(relief / 2, 10)) for plan in plans)


def _drop_missing(points: Floats) -> Floats:
    """Leave out those of (n, 3) points whose height only stands for none."""
    return points[(np.abs(points[:, 2]) < FAR_OUT) & ~np.isin(points[:, 2], _NO_HEIGHT)]


def _require_east_first(points: Floats, table: Table) -> None:
    """Ask which column is east, unless its heading says so, or custom and the numbers' size do."""
    heading, (east, north, _) = strip_heading(table.headings[0]), table.columns
    if heading not in ("", "x"):
        return
    x, y, _ = np.abs(np.median(points, axis=0))
    # UTM's eastings have six digits and its northings seven. Surveyors often call north X.
    is_utm, is_swapped_utm = 1e5 < x < 1e6 < y < 1e7, 1e5 < y < 1e6 < x < 1e7
    if heading:
        is_sure = not is_swapped_utm and (east < north or 1e5 < x < y)
    elif could_be_degrees(points):
        is_sure = x > 90
    else:
        is_sure = is_utm or (east == 0 and not is_swapped_utm)
    if not is_sure:
        letters, row = ["P", *"-" * max(table.columns)], table.first_row
        for index, letter in zip(table.columns, "ENZ", strict=True):
            letters[index] = letter
        order = "".join(letters)
        raise EarthworksError(
            f'Which is east in "{" ".join(row)[:60]}"? Give columns as {order} if it is '
            f"{row[east]}, or as {order.translate(str.maketrans('EN', 'NE'))} if it is {row[north]}"
        )


def _could_be_metres(points: Floats) -> bool:
    span = np.ptp(points[:, :2], axis=0).max()
    is_on_a_map = np.abs(points[:, :2]).min() > span
    widest = _WIDEST_MAP if is_on_a_map else _WIDEST_SITE
    return bool(span <= widest and np.abs(points[:, 2]).max() <= _HIGHEST)


def _parse_field(feature: Feature, field: str) -> float:
    try:
        return float(str(feature.properties.get(field)).replace(",", "."))
    except ValueError:
        return math.nan


def _find_height_field(features: Sequence[Feature], names: Sequence[str]) -> str:
    numeric = [n for n in names if any(math.isfinite(_parse_field(each, n)) for each in features)]
    if likely := find_height_columns(numeric):
        return numeric[likely[0]]
    if not numeric:
        raise EarthworksError("Its features have no heights. Export them with z, or with a field")
    raise EarthworksError(
        f"Which field has the heights? Give columns as one of {', '.join(numeric)}"
    )


def _give_heights(feature: Feature, field: str | None) -> list[Floats]:
    """Return a feature's loose points and then its lines as (n, 3), or [] if it has no heights."""
    parts = [feature.points, *feature.parts]
    if field is not None:
        height = _parse_field(feature, field)
        parts = [np.column_stack([part[:, :2], np.full(len(part), height)]) for part in parts]
    if any(part.shape[1] != 3 for part in parts if len(part)):
        return []
    parts = [_drop_missing(part.reshape(-1, 3)) for part in parts]
    return parts if any(map(len, parts)) else []


def _drop_flat_drawing(features: list[list[Floats]], *, keep_points: bool) -> list[list[Floats]]:
    """Leave out features that lie at zero, far from all else, as a plan's frame and houses do.

    Loose points outside a drawing are a survey's. Those are judged later, by where they lie.
    """
    heights = [np.concatenate(parts)[:, 2] for parts in features]
    levels = np.unique(np.concatenate([[0.0], *heights]))
    others = levels[levels != 0]
    if len(others) < 2 or np.abs(others).min() <= 3 * np.diff(others).max():
        return features
    return [
        parts
        for parts, own in zip(features, heights, strict=True)
        if own.any() or (keep_points and len(parts) == 1)
    ]
