"""Find from the ground how high a map's water lies. The map gives only its outline.

Many heightmaps show water as flat, and then that is its level. Others show the bed, or are too
coarse to show the water at all, and then the shore tells.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ...core.arrays import Floats, Indices
from ...core.field.ground import Ground, interpolate_points
from ...core.geometry.lines import measure_stations
from ...core.kernels.lines import smooth_heights
from ...core.progress import checkpoint

#: Any of Shapely's geometries.
Geometry = Any
#: The outline of a lake or the sea, and its level.
StillWater = tuple[Geometry, float]

#: The ground is read at about this many places along an outline.
_READINGS = 1024
#: Ground is flat if half of it lies within this many metres of one height. That takes so many
#: readings, since a few on the edge of a void may agree by chance.
_FLAT, _LEAST_FLAT = 0.05, 16
#: This share of a lake's shore is lower than the water, and so is raised. A dam looks worse than a
#: bank, but the very lowest place is usually the outlet or an error.
_LOW_SHORE = 1 / 3
#: A sea that seems to lie over this many metres from zero does so. Less is an error of the ground.
_OTHER_DATUM = 15.0
#: A river has the level of a lake or the sea for this many widths from it.
MOUTH = 1.0
#: A river's banks get at most this many points, besides the map's own.
_MOST_BANK_POINTS = 20_000
#: In widths of a river: the length over which its level is smoothed, and its shortest branch.
_SMOOTHING, _SHORTEST_BRANCH = 4.0, 3.0


def choose_lake_level(lake: Geometry, ground: Ground) -> float:
    """Return NaN if there is no ground under the lake."""
    inside = _read_inside(lake, ground)
    if (flat := _find_flat(inside)) is not None:
        return flat
    shore = _read_along(lake, ground)
    heights = shore if len(shore) else inside
    return round(float(np.quantile(heights, _LOW_SHORE)), 2) if len(heights) else math.nan


def choose_sea_level(sea: Geometry, coast: Geometry, ground: Ground) -> float:
    """Return zero, unless the ground plainly counts from elsewhere. It is NaN off the terrain."""
    if not sea.intersects(shapely.box(*ground.grid.bounds)):
        return math.nan
    inside, shore = _read_inside(sea, ground), _read_along(coast, ground)
    # A flat below zero is usually a bed. But the Caspian's shore lies far below zero too.
    is_sunken = len(shore) and np.median(shore) < -_OTHER_DATUM
    if (flat := _find_flat(inside)) is not None and (flat > 0 or is_sunken):
        return flat
    lowest = float(np.quantile(inside, 0.1)) if len(inside) and len(shore) else 0.0
    return lowest if lowest > _OTHER_DATUM else 0.0


def measure_width(river: Geometry) -> float:
    """Return the mean width of something long."""
    return float(2 * river.area / river.length)


def level_banks(river: Geometry, ground: Ground, still: Sequence[StillWater]) -> list[Floats]:
    """Return a polygon's rings as (n, 3), at the level of a river that runs down its valley.

    The polygon is cut into triangles, and each edge that crosses the water is a *chord*. The water
    leaves by the lowest chord. From each far end, a path of chords leads there, and gets the
    heights that a drawn river would. A short path only leads into a bay, which is level. Where the
    river touches `still` water, given as outlines and levels, it has that level. All levels are NaN
    if there is no ground.
    """
    width = measure_width(river)
    river = river.segmentize(max(width / 2, river.length / _MOST_BANK_POINTS))
    rings = list(map(shapely.get_coordinates, shapely.get_rings(river)))
    triangles = shapely.get_coordinates(shapely.constrained_delaunay_triangles(river))
    every = np.concatenate([*rings, triangles.reshape(-1, 4, 2)[:, :3].reshape(-1, 2)])
    points, numbers = np.unique(every @ (1, 1j), return_inverse=True)
    *on_rings, corners = np.split(numbers, np.cumsum(list(map(len, rings))))
    corners = corners.reshape(-1, 3)
    # The banks' own edges count as chords too, so that every point is on one.
    pairs = np.sort(np.stack([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 2))
    chords, sides = np.unique(pairs, axis=0, return_inverse=True)
    ends = np.column_stack([points.real, points.imag])[chords]
    across = (ends[:, 0] + share * (ends[:, 1] - ends[:, 0]) for share in np.linspace(0, 1, 5))
    lowest = np.fmin.reduce([interpolate_points(ground, places) for places in across])
    held = np.full(len(chords), np.nan)
    for outline, level in still:
        touches = shapely.dwithin(outline, shapely.points(points.real, points.imag), MOUTH * width)
        held[touches[chords].any(axis=1)] = level
    levels = _run_down(ends, lowest, held, sides.reshape(-1, 3), width)
    heights = np.bincount(chords.ravel(), levels.repeat(2)) / np.bincount(chords.ravel())
    return [np.column_stack([it, heights[on]]) for it, on in zip(rings, on_rings, strict=True)]


def _run_down(
    ends: Floats, lowest: Floats, held: Floats, triangles: Indices, width: float
) -> Floats:
    """Return the level at each of (n, 2, 2) chords.

    `lowest` is the lowest ground under each, and `held` the level of any still water beside it.
    """
    levels, middles, is_held = np.full(len(ends), np.nan), ends.mean(axis=1), ~np.isnan(held)
    if np.isnan(lowest).all():
        return levels
    # Still water that is no higher than most of the river is where it ends, whatever pits it has.
    has_mouth = (held <= np.nanmedian(lowest) + _FLAT).any()
    lowest = np.where(is_held, held, lowest)
    outlet = int(np.nanargmin(held if has_mouth else lowest))
    downstream, distances = _find_paths(middles, triangles, outlet)
    levels[outlet], spans = lowest[outlet], np.hypot(*(ends[:, 1] - ends[:, 0]).T)
    for start in sorted(distances, key=distances.__getitem__, reverse=True):
        path = [start]
        while math.isnan(levels[path[-1]]):
            path.append(downstream[path[-1]])
        mouth, length = levels[path[-1]], distances[start] - distances[path[-1]]
        if length < _SHORTEST_BRANCH * max(spans[path[-1]], width):
            levels[path] = mouth
            continue
        checkpoint()
        stations, heights = measure_stations(middles[path]), lowest[path]
        # The path starts in a corner, on the bank. Near its mouth it eases to the level there.
        is_clear = (stations > width / 2) & (stations < length - 3 * width)
        is_read = (is_clear & ~np.isnan(heights)) | (is_held[path] & (stations < length))
        heights = np.interp(stations, [*stations[is_read], length], [*heights[is_read], mouth])
        heights = smooth_heights(stations, heights, _SMOOTHING * width, closed=False)
        levels[path] = np.maximum(np.minimum.accumulate(heights), mouth)
    return np.where(is_held, held, levels)


def _find_paths(
    middles: Floats, triangles: Indices, outlet: int
) -> tuple[dict[int, int], dict[int, float]]:
    """Return each chord's next on the shortest path to the outlet, and that path's length."""
    neighbours: defaultdict[int, list[int]] = defaultdict(list)
    places = middles.tolist()
    for chords in triangles.tolist():
        for chord in chords:
            neighbours[chord] += chords
    downstream: dict[int, int] = {}
    distances: dict[int, float] = {}
    waiting = [(0.0, outlet, outlet)]
    while waiting:
        distance, chord, before = heapq.heappop(waiting)
        if chord not in distances:
            downstream[chord], distances[chord] = before, distance
            for other in (each for each in neighbours[chord] if each not in distances):
                further = distance + math.dist(places[chord], places[other])
                heapq.heappush(waiting, (further, other, chord))
    return downstream, distances


def _read_inside(water: Geometry, ground: Ground) -> Floats:
    if not (part := water & shapely.box(*ground.grid.bounds)).area:
        return np.empty(0)
    west, south, east, north = part.bounds
    x, y = np.mgrid[west:east:48j, south:north:48j].reshape(2, -1)
    return _read(np.column_stack([x, y])[shapely.contains_xy(part, x, y)], ground)


def _read_along(plan: Geometry, ground: Ground) -> Floats:
    if not plan.length:
        return np.empty(0)
    return _read(shapely.get_coordinates(plan.segmentize(plan.length / _READINGS)), ground)


def _read(places: Floats, ground: Ground) -> Floats:
    heights = interpolate_points(ground, places)
    return np.asarray(heights[~np.isnan(heights)])


def _find_flat(heights: Floats) -> float | None:
    """Return the height that most of some heights have, if there is one."""
    if len(heights) < _LEAST_FLAT:
        return None
    usual = float(np.median(heights))
    return usual if (np.abs(heights - usual) <= _FLAT).mean() > 0.5 else None
