"""Contours, spot heights and other lines with heights, in a vector file."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.terrain.scatter import segments_of
from ..features.files import read_features
from ..features.plain import Feature
from .point_tables import FileHeights, height_columns, unit_of

#: What a drawing's unit may be. Any other is more likely its template's than the survey's.
_SURVEY_UNITS = 1.0, 0.3048, 1200 / 3937


def read_contours(path: Path, field: str | None, layer: str | None) -> FileHeights:
    """Heights are those of the `field`, or else the points' own z, or else a likely field's."""
    file = read_features(path, layer)
    features = [each for each in file.features if not (file.kind == ".dxf" and _is_label(each))]
    notes = list(file.notes)
    names = list({name: 0 for each in features for name in each.properties})
    if field is not None and field.lower() not in names:
        raise EarthworksError(f"It has no field {field!r}. It has {', '.join(names) or 'none'}")
    if field is None and not any(part[:, 2:].any() for each in features for part in _parts(each)):
        field = _likely_field(features, names)
        notes.append(f"Took the heights from the field '{field}'")
    placed = [list(_with_heights(each, field and field.lower())) for each in features]
    placed = _without_flat_drawing([each for each in placed if each])
    if not placed:
        raise EarthworksError(f"No feature has a number in the field {field!r}. Give another")
    if left_out := len(features) - len(placed):
        notes.append(f"Left out {left_out:,} with no height")
    unit = file.unit if file.unit in _SURVEY_UNITS else None
    if file.unit and not unit:
        notes.append("Its drawing unit is neither metres nor feet, and is ignored")
    return FileHeights(
        np.concatenate([loose for loose, *_ in placed]),
        segments_of(line for _, *lines in placed for line in lines),
        file.crs,
        unit,
        unit_of(field or ""),
        tuple(notes),
    )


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
    if field is None:
        if all(part.shape[1] == 3 for part in parts if len(part)):
            yield from (part.reshape(-1, 3) for part in parts)
    elif math.isfinite(height := _value(feature, field)):
        yield from (np.column_stack([part[:, :2], np.full(len(part), height)]) for part in parts)


def _without_flat_drawing(placed: list[list[Floats]]) -> list[list[Floats]]:
    """Leave out what lies at zero far below or above all else, as a plan's frame and houses do."""
    heights = [np.concatenate(parts)[:, 2] for parts in placed]
    levels = np.unique(np.concatenate([[0.0], *heights]))
    others = levels[levels != 0]
    if len(others) < 2 or np.abs(others).min() <= 3 * np.diff(others).max():
        return placed
    return [parts for parts, own in zip(placed, heights, strict=True) if own.any()]
