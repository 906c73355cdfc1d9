"""Heights from a vector file's features: spot heights, contours, break lines and triangles."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.fitting.scatter import NO_POINTS, Scatter, split_into_segments
from ...core.progress import checkpoint
from ..crs import HEIGHT_UNITS, imply_height_unit
from ..rasters.raster import Hints
from ..tables import find_height_columns, parse_column, parse_heading_unit, strip_heading
from ..vectors.dxf import TEMPLATE_UNITS
from ..vectors.features import Feature, FeatureFile
from .survey import SurveyFile, find_repeated_surfaces, flag_measured

#: In metres: the highest ground, the widest sheet of a map, and the widest site on its own grid.
_HIGHEST, _WIDEST_MAP, _WIDEST_SITE = 9000.0, 50_000.0, 5000.0
#: Names of attributes that may tell how tall a thing is, and not where it stands.
_SIZES = "height", "ht", "h"
#: A level as it is lettered, such as "RL +241,35 m".
_LEVEL = re.compile(r"(?:[^\W\d]+\.?[ :=]*)?([-+\u2212]?\d[\d.,]*)\D*")


def gather_heights(file: FeatureFile, hints: Hints) -> SurveyFile:
    """Heights are those of the field in `columns`, or else the points' z, or a likely field's."""
    features, is_drawing = file.features, file.suffix == ".dxf"
    if not features and file.notes:
        raise EarthworksError(". ".join(("It has no features", *file.notes)))
    field, notes = _choose_field(file, hints.columns), list(file.notes)
    levels = _parse_field(features, field) if field else np.full(len(features), np.nan)
    if is_drawing and not hints.columns:  # a symbol's label counts only if the symbol lies flat
        levels[[_has_heights(each) for each in features]] = math.nan
    if field and not hints.columns and np.isfinite(levels).any():
        notes.append(f"Took {'spot' if is_drawing else 'the'} heights from the field '{field}'")

    unit, height_unit = file.unit, parse_heading_unit(field or "")
    if unit and unit not in HEIGHT_UNITS.values():  # no map has such a unit, so metres are used
        if unit in TEMPLATE_UNITS and _could_be_metres(features):
            notes.append(f"It names a unit of {unit:g} m, but is taken as metres, by its size")
            unit = None
        else:
            is_stated = bool(hints.height_unit or height_unit)
            scale = partial(np.multiply, (unit, unit, 1.0 if is_stated else unit))
            features = [each.transform(scale) for each in features]
            levels *= 1.0 if is_stated else _guess_label_unit(levels, unit)
            unit = 1.0

    found = [
        _give_heights(each, level)
        for each, level in zip(features, levels, strict=True)
        if math.isfinite(level) or is_drawing or not field
    ]
    kept = _drop_flat_drawing([each for each in found if each.arrays], keep_points=not is_drawing)
    if not kept:
        raise EarthworksError(f"No feature has a number in the field {field!r}. Give another")
    if left_out := len(features) - len(kept):
        notes.append(f"Left out {left_out:,} with no height")
    surfaces = _gather_surfaces(kept)
    others, more = ([], ()) if hints.layer else find_repeated_surfaces(surfaces)
    scatter = Scatter(
        np.concatenate([NO_POINTS, *(each.points for each in kept if len(each.points))]),
        split_into_segments(part for each in kept for part in each.parts),
        tuple(surface for name, surface in surfaces.items() if name not in others),
    )
    layers = tuple({each.layer: None for each in kept})
    return SurveyFile(scatter, file.crs, unit, height_unit, (*notes, *more), layers)


def _has_heights(feature: Feature) -> bool:
    return any(part[:, 2:].any() for part in feature.arrays)


def _parse_field(features: Sequence[Feature], field: str) -> Floats:
    """Return each feature's number in a field, or NaN."""
    cells = (str(each.properties.get(field, "")) for each in features)
    return parse_column([found[1] if (found := _LEVEL.fullmatch(it)) else it for it in cells])


def _choose_field(file: FeatureFile, given: str | None) -> str | None:
    """Return the field that has heights, or None if the points' own are to be used."""
    features, is_drawing = file.features, file.suffix == ".dxf"
    names = list({name: None for each in features for name in each.properties})
    if given is not None:
        if given.lower() not in names:
            raise EarthworksError(f"It has no field {given!r}. It has {', '.join(names) or 'none'}")
        return given.lower()
    has_heights = any(map(_has_heights, features))
    if has_heights and not is_drawing:
        return None

    def list_numbers(name: str) -> set[float]:
        return set(filter(math.isfinite, _parse_field(features, name)))

    likely = [names[at] for at in find_height_columns(names) if list_numbers(names[at])]
    levels = [name for name in likely if strip_heading(name) not in _SIZES or not is_drawing]
    if levels or has_heights:
        return next(iter(levels), None)
    if likely:
        return likely[0]
    if numeric := [name for name in names if len(list_numbers(name)) > 1]:
        raise EarthworksError(
            f"Which field has the heights? Give columns as one of {', '.join(numeric)}"
        )
    advice = "Its features have no heights. Export them with z, or with a field"
    raise EarthworksError(". ".join((advice, *file.notes)))


def _could_be_metres(features: Sequence[Feature]) -> bool:
    """Whether a drawing's numbers suit a site in metres. Its flat parts count only if all are."""
    judged = list(filter(_has_heights, features)) or features
    points = np.concatenate([part for each in judged for part in each.arrays])
    span = np.ptp(points[:, :2], axis=0).max()
    is_on_a_map = np.abs(points[:, :2]).min() > span
    widest = _WIDEST_MAP if is_on_a_map else _WIDEST_SITE
    heights = points[flag_measured(points[:, 2]), 2]
    return bool(span <= widest and (np.abs(heights) <= _HIGHEST).all())


def _guess_label_unit(levels: Floats, unit: float) -> float:
    """A plan in millimetres has its levels lettered in metres, and one in inches in feet.

    They are in the plan's own `unit` only if they are all whole numbers, and large.
    """
    levels = levels[np.isfinite(levels)]
    if (levels % 1 == 0).all() and np.abs(levels).max(initial=0) * unit > 1:
        return unit
    return imply_height_unit(12 * unit)


def _give_heights(feature: Feature, level: float) -> Feature:
    """Return a feature at `level`, unless that is NaN, and without its points that have no height.

    A polygon with three corners at different heights is a face, as in a GIS's triangulated surface.
    """
    checkpoint()
    if math.isfinite(level):
        feature = feature.transform(lambda it: np.insert(it[:, :2], 2, level, axis=1))
    if any(part.shape[1] != 3 for part in feature.arrays):
        return Feature(feature.number, {})
    parts, faces = feature.parts, feature.faces
    if feature.polygons and all(len(ring) == 4 for ring in parts) and not math.isfinite(level):
        parts, faces = [], np.array(parts)[:, :3]
    points, *lines = (
        each[flag_measured(each[:, 2])] if len(each) else each for each in (feature.points, *parts)
    )
    faces = faces[flag_measured(faces[..., 2]).all(axis=1)] if len(faces) else faces
    return replace(feature, points=points, lines=lines, polygons=(), faces=faces)


def _drop_flat_drawing(features: list[Feature], *, keep_points: bool) -> list[Feature]:
    """Leave out features that lie at zero, far from all else, as a plan's frame and houses do.

    Loose points outside a drawing are a survey's. Those are judged later, by where they lie.
    """
    levels = np.unique(np.concatenate([[0.0], *(p[:, 2] for it in features for p in it.arrays)]))
    others = levels[levels != 0]
    if len(others) < 2 or np.abs(others).min() <= 3 * np.diff(others).max():
        return features
    return [each for each in features if _has_heights(each) or (keep_points and not each.parts)]


def _gather_surfaces(features: Sequence[Feature]) -> dict[str, Floats]:
    """Return the triangles of each layer that has some."""
    faces = defaultdict(list)
    for feature in features:
        if len(feature.faces):
            faces[feature.layer].append(feature.faces)
    return {layer: np.concatenate(own) for layer, own in faces.items()}
