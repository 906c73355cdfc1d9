"""Decide whether a file's third coordinates are heights for the ground to take.

Often they are not: a GPS counts from the ellipsoid and writes 0 until it has a fix, and a map's
viewer counts from the ground. Taken at their word, such lines dig trenches hundreds of metres deep.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Flags, Floats
from ...core.field.ground import Ground, interpolate_points
from ...core.geometry import joining, lines
from ...core.geometry.lines import measure_stations
from ..placement import MappedGround
from .options import Choices, find_given_target, has_heights
from .shapes import SAME_PLACE, Shape

#: In metres: a line touches the ground within the first distance, and is far off past the second.
_NEAR, _FAR = 5.0, 15.0
#: In metres: an area's heights count from the ground if they lie within the first distance of
#: zero, and more than the second below the ground.
_LOW, _DEEP = 50.0, 100.0
#: Where the ground under a building's outline is sampled, as shares of the outline's length.
_AROUND = np.arange(16) / 16


def settle_heights(
    shapes: Sequence[Shape], suffix: str, ground: MappedGround, choices: Choices
) -> tuple[list[Shape], list[str]]:
    """Return the shapes with only the heights that count, and notes. `suffix` is the format's."""
    result, doubtful, is_auto = list(shapes), [], choices.heights == "auto"
    for index, shape in enumerate(shapes):
        if (target := find_given_target(shape, choices)) == "curve":
            continue
        is_meant = _could_be_design(shape, suffix) if is_auto else choices.heights == "file"
        if not (is_meant and shape.has_heights):
            result[index] = shape.drop_heights()
        elif (
            is_auto and not target and ground.map_position
        ):  # with no map there is no datum to miss
            doubtful.append(index)
    if not doubtful:
        return result, []
    judged, notes = _judge([shapes[index] for index in doubtful], ground)
    for index, shape in zip(doubtful, judged, strict=True):
        result[index] = shape
    return result, notes


def sort_buildings(shapes: Sequence[Shape], ground: Ground, choices: Choices) -> list[Shape]:
    """Sort the buildings that have no heights among their own places in the stack, lowest first.

    Of two buildings that touch, the later one has its level along their wall. If that is the higher
    one, the step is hidden in the lower. The other way round, the higher would hang in the air.
    """
    result = list(shapes)
    chosen = [
        index
        for index, shape in enumerate(shapes)
        if shape.is_area and shape.tags.building and not has_heights(shape, choices)
    ]
    if len(chosen) > 1:
        rings = (lines.close_loop(shapes[index].parts[0]) for index in chosen)
        around = [
            lines.interpolate_line(ring, measure_stations(ring)[-1] * _AROUND) for ring in rings
        ]
        under = interpolate_points(ground, np.concatenate(around)).reshape(len(chosen), -1)
        levels = np.nansum(under, axis=1) / np.maximum((~np.isnan(under)).sum(axis=1), 1)
        for place, rank in zip(chosen, np.argsort(levels, kind="stable").tolist(), strict=True):
            result[place] = shapes[chosen[rank]]
    return result


def _could_be_design(shape: Shape, suffix: str) -> bool:
    """Whether the format lets the heights be a design. Those of a GPS are out by metres."""
    if suffix == ".kml":
        return shape.feature.properties.get("altitudemode") == "absolute"
    return suffix != ".gpx"


def _judge(shapes: Sequence[Shape], ground: Ground) -> tuple[list[Shape], list[str]]:
    """Compare heights with the ground, and mend or drop those that cannot be right."""
    points = [np.concatenate(shape.parts) for shape in shapes]
    counts = list(map(len, points))
    under = np.split(interpolate_points(ground, np.concatenate(points)), np.cumsum(counts)[:-1])
    result, mended = list(shapes), []
    for index, (shape, own) in enumerate(zip(shapes, points, strict=True)):
        if not shape.is_area and (blank := _find_blanks(own[:, 2], under[index])).any():
            stations = measure_stations(own)
            own[blank, 2] = np.interp(stations[blank], stations[~blank], own[~blank, 2])
            result[index] = replace(shape, line=own)
            mended.append(index)
    gaps = np.array([_measure_gap(own[:, 2] - z) for own, z in zip(points, under, strict=True)])
    is_area = np.array([shape.is_area for shape in shapes])
    is_low = np.array([np.abs(own[:, 2]).max() < _LOW for own in points])
    is_far = np.abs(gaps) > _FAR
    # An embankment may be far from the ground between two lines that are not. So lines that meet
    # end to end are judged together, and each of their points has a vote.
    network = np.arange(len(shapes))
    if len(ways := np.flatnonzero(~is_area)):
        network[ways] = ways[joining.label_networks([points[index] for index in ways], SAME_PLACE)]
    is_mostly_far = np.bincount(network, np.where(is_far, counts, np.negative(counts)))[network] > 0
    wrong = np.where(is_area, is_low & (gaps < -_DEEP), is_mostly_far)
    doubted = ~wrong & np.where(is_area, is_far, gaps != 0)
    notes = []
    if kept := [index for index in mended if not wrong[index]]:
        notes.append(f"Filled in the missing heights of {_name_some(shapes, kept)}")
    for which, words in (wrong, "Ignored the heights of"), (doubted, "Check the heights of"):
        if which.any():
            order = sorted(np.flatnonzero(which).tolist(), key=lambda index: -abs(gaps[index]))
            gap, side = abs(gaps[order[0]]), "above" if gaps[order[0]] > 0 else "below"
            notes.append(f"{words} {_name_some(shapes, order)}: {gap:.0f} m {side} the ground")
    return [it.drop_heights() if no else it for it, no in zip(result, wrong, strict=True)], notes


def _find_blanks(heights: Floats, ground: Floats) -> Flags:
    """Find the points that have 0 or -9999 for no height, among others nearer the ground."""
    is_mark, off = (heights == 0) | (heights <= -9999), np.abs(heights - ground)
    others = off[~is_mark & ~np.isnan(off)]
    if not len(others):
        return np.zeros(len(is_mark), dtype=bool)
    return np.asarray(is_mark & ~(off <= _FAR + np.median(others)))


def _measure_gap(offsets: Floats) -> float:
    """Return a line's usual height above the ground, or 0 if it touches or crosses the ground."""
    if not len(offsets := offsets[~np.isnan(offsets)]):
        return 0.0
    usual = float(np.median(offsets))
    away = offsets * np.sign(usual)
    return usual if min(away[0], away[-1], np.quantile(away, 0.1)) > _NEAR else 0.0


def _name_some(shapes: Sequence[Shape], chosen: Sequence[int]) -> str:
    first, more = shapes[chosen[0]].feature, len(chosen) - 1
    name = repr(first.name) if first.name else f"feature {first.number}"
    return f"{name} and {more} more" if more else name
