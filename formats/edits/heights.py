"""Decide whether a file's third coordinates are heights for the ground to take.

Often they are not: a GPS counts from the ellipsoid and writes 0 until it has a fix, and a map's
viewer counts from the ground. Taken at their word, such lines dig trenches hundreds of metres deep.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Flags, Floats
from ...core.field.grid import Ground, heights_at
from ...core.geometry import joining, lines
from ...core.geometry.lines import stations_of
from .shapes import SAME_PLACE, Shape

HEIGHTS = {
    "auto": "The file's, unless they are plainly not the ground's",
    "file": "The file's, wherever it has any",
    "ground": "The ground's. The file's are ignored",
}

#: In metres: a line within the first of the ground touches it, and past the second is far from it.
_NEAR, _FAR = 5.0, 15.0
#: An area counts from the ground if it is within the first of zero and over the second below.
_LOW, _DEEP = 50.0, 100.0
#: Where an outline's ground is sampled, as shares of its length.
_ROUND = np.arange(16) / 16


def draped(shape: Shape) -> Shape:
    return shape.changed(lambda part: part[:, :2])


def is_meant(shape: Shape, kind: str) -> bool:
    """Whether its format lets its heights be a design. A GPS's are out by metres."""
    if kind == ".kml":
        return shape.feature.properties.get("altitudemode") == "absolute"
    return kind != ".gpx"


def judged(shapes: Sequence[Shape], ground: Ground) -> tuple[list[Shape], list[str]]:
    """Mend or drop the heights that cannot be right. Return the shapes, and what to tell."""
    if not shapes:
        return [], []
    points = [np.concatenate(shape.parts) for shape in shapes]
    counts = list(map(len, points))
    under = np.split(heights_at(ground, np.concatenate(points)), np.cumsum(counts)[:-1])
    result, mended = list(shapes), []
    for index, (shape, own) in enumerate(zip(shapes, points, strict=True)):
        if not shape.is_area and (lost := _lost(own[:, 2], under[index])).any():
            stations = stations_of(own)
            own[lost, 2] = np.interp(stations[lost], stations[~lost], own[~lost, 2])
            result[index] = replace(shape, line=own)
            mended.append(index)
    gaps = np.array([_gap(own[:, 2] - z) for own, z in zip(points, under, strict=True)])
    is_area = np.array([shape.is_area for shape in shapes])
    is_low = np.array([np.abs(own[:, 2]).max() < _LOW for own in points])
    far = np.abs(gaps) > _FAR
    # An embankment may be far from the ground between two lines that are not, so a network is one.
    network = np.arange(len(shapes))
    if len(ways := np.flatnonzero(~is_area)):
        network[ways] = ways[joining.networks([points[index] for index in ways], SAME_PLACE)]
    outvoted = np.bincount(network, np.where(far, counts, np.negative(counts)))[network] > 0
    wrong = np.where(is_area, is_low & (gaps < -_DEEP), outvoted)
    doubted = ~wrong & np.where(is_area, far, gaps != 0)
    notes = []
    if kept := [index for index in mended if not wrong[index]]:
        notes.append(f"Filled in the missing heights of {_named(shapes, kept)}")
    for which, words in (wrong, "Ignored the heights of"), (doubted, "Check the heights of"):
        if which.any():
            order = sorted(np.flatnonzero(which).tolist(), key=lambda index: -abs(gaps[index]))
            gap = gaps[order[0]]
            side = "above" if gap > 0 else "below"
            notes.append(f"{words} {_named(shapes, order)}: {abs(gap):.0f} m {side} the ground")
    return [draped(each) if no else each for each, no in zip(result, wrong, strict=True)], notes


def from_the_bottom(shapes: Sequence[Shape], chosen: Sequence[int], ground: Ground) -> list[Shape]:
    """Sort some areas among their own places, lowest first.

    Of two buildings that touch, the later has its level along their wall. If that is the higher,
    the step is hidden in the lower; the other way round, the higher would hang in the air.
    """
    result = list(shapes)
    if len(chosen) > 1:
        rings = (lines.looped(shapes[index].parts[0]) for index in chosen)
        around = [lines.at_stations(ring, stations_of(ring)[-1] * _ROUND) for ring in rings]
        under = heights_at(ground, np.concatenate(around)).reshape(len(chosen), -1)
        levels = np.nansum(under, axis=1) / np.maximum((~np.isnan(under)).sum(axis=1), 1)
        for place, rank in zip(chosen, np.argsort(levels, kind="stable").tolist(), strict=True):
            result[place] = shapes[chosen[rank]]
    return result


def _lost(heights: Floats, ground: Floats) -> Flags:
    """Which points have 0 or -9999 for no height, among others that are nearer the ground."""
    blank, off = (heights == 0) | (heights <= -9999), np.abs(heights - ground)
    others = off[~blank & ~np.isnan(off)]
    if not len(others):
        return np.zeros(len(blank), dtype=bool)
    return np.asarray(blank & ~(off <= _FAR + np.median(others)))


def _gap(offsets: Floats) -> float:
    """How far above the ground a line usually is, or 0 if it touches or crosses it."""
    if not len(offsets := offsets[~np.isnan(offsets)]):
        return 0.0
    usual = float(np.median(offsets))
    away = offsets * np.sign(usual)
    return usual if min(away[0], away[-1], np.quantile(away, 0.1)) > _NEAR else 0.0


def _named(shapes: Sequence[Shape], chosen: Sequence[int]) -> str:
    first, more = shapes[chosen[0]].feature, len(chosen) - 1
    name = repr(first.name) if first.name else f"feature {first.number}"
    return name + f" and {more} more" * bool(more)
