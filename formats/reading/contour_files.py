"""Contours, spot heights and other lines with heights, in a vector file."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.terrain.scatter import segments_of
from ..codecs.values import FAR_OUT, NO_HEIGHT
from ..features.drawings import TEMPLATE_UNITS
from ..features.files import read_features
from ..features.plain import Feature
from ..geo.maps import HEIGHT_UNITS
from .point_tables import FileHeights, height_columns, unit_of
from .source import Hints

#: The units that maps have. A drawing in any other is brought to metres.
_MAP_UNITS = tuple(HEIGHT_UNITS.values())
#: In metres: the highest ground; and the widest sheet of a map, and of a site on a grid of its own.
_HIGHEST, _WIDEST_MAP, _WIDEST_SITE = 9000.0, 50_000.0, 5000.0


def read_contours(path: Path, hints: Hints) -> FileHeights:
    """Heights are those of the field in `columns`, or else the points' z, or a likely field's."""
    file, field = read_features(path, hints.layer), hints.columns
    features = [each for each in file.features if not (file.kind == ".dxf" and _is_label(each))]
    notes = list(file.notes)
    names = list({name: 0 for each in features for name in each.properties})
    if field is not None and field.lower() not in names:
        raise EarthworksError(f"It has no field {field!r}. It has {', '.join(names) or 'none'}")
    if field is None and not any(part[:, 2:].any() for each in features for part in _parts(each)):
        field = _likely_field(features, names)
        notes.append(f"Took the heights from the field '{field}'")
    placed = [list(_with_heights(each, field and field.lower())) for each in features]
    placed = _without_flat_drawing([each for each in placed if each], file.kind)
    if not placed:
        raise EarthworksError(f"No feature has a number in the field {field!r}. Give another")
    if left_out := len(features) - len(placed):
        notes.append(f"Left out {left_out:,} with no height")
    points = np.concatenate([loose for loose, *_ in placed])
    segments = segments_of(line for _, *lines in placed for line in lines)
    unit = file.unit if file.unit in _MAP_UNITS else None
    if file.unit and not unit:
        every = np.concatenate([points, segments.reshape(-1, 3)])
        if file.unit in TEMPLATE_UNITS and _could_be_metres(every):
            notes.append(f"It names a unit of {file.unit:g} m, but is taken as metres, by its size")
        else:
            unit, scale = 1.0, (file.unit, file.unit, 1.0 if hints.height_unit else file.unit)
            points, segments = points * scale, segments * scale
    return FileHeights(points, segments, file.crs, unit, unit_of(field or ""), tuple(notes))


def _could_be_metres(points: Floats) -> bool:
    span = np.ptp(points[:, :2], axis=0).max()
    on_a_map = np.abs(points[:, :2]).min() > span
    widest = _WIDEST_MAP if on_a_map else _WIDEST_SITE
    return bool(span <= widest and np.abs(points[:, 2]).max() <= _HIGHEST)


def _is_label(feature: Feature) -> bool:
    return "text" in feature.properties


def _parts(feature: Feature) -> list[Floats]:
    """Its loose points, and then its lines."""
    return [feature.points, *feature.parts]


def _value(feature: Feature, field: str) -> float:
    try:
        return float(str(feature.properties.get(field)).replace(",", "."))
    except ValueError:
        return math.nan


def _likely_field(features: Sequence[Feature], names: Sequence[str]) -> str:
    numeric = [name for name in names if any(math.isfinite(_value(f, name)) for f in features)]
    if likely := height_columns(numeric):
        return numeric[likely[0]]
    if not numeric:
        raise EarthworksError("Its features have no heights. Export them with z, or with a field")
    raise EarthworksError(
        f"Which field has the heights? Give columns as one of {', '.join(numeric)}"
    )


def _with_heights(feature: Feature, field: str | None) -> Iterator[Floats]:
    """A feature's `_parts` as (n, 3), or none if it has no heights."""
    parts = _parts(feature)
    if field is not None:
        height = _value(feature, field)
        parts = [np.column_stack([part[:, :2], np.full(len(part), height)]) for part in parts]
    if all(part.shape[1] == 3 for part in parts if len(part)):
        parts = [part.reshape(-1, 3) for part in parts]
        parts = [p[(np.abs(p[:, 2]) < FAR_OUT) & ~np.isin(p[:, 2], NO_HEIGHT)] for p in parts]
        if any(map(len, parts)):
            yield from parts


def _without_flat_drawing(placed: list[list[Floats]], kind: str) -> list[list[Floats]]:
    """Leave out what lies at zero far below or above all else, as a plan's frame and houses do.

    Outside a drawing, loose points are a survey's, and are judged later by where they lie.
    """
    heights = [np.concatenate(parts)[:, 2] for parts in placed]
    levels = np.unique(np.concatenate([[0.0], *heights]))
    others = levels[levels != 0]
    if len(others) < 2 or np.abs(others).min() <= 3 * np.diff(others).max():
        return placed
    return [
        parts
        for parts, own in zip(placed, heights, strict=True)
        if own.any() or (len(parts) == 1 and kind != ".dxf")
    ]
