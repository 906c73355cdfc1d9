"""Find from the ground how high a map's water lies. The map gives only its outline.

Many heightmaps show water as flat, and then that is its level. Others show the bed, or are too
coarse to show the water at all, and then the shore tells.
"""

import heapq
import math
from collections import defaultdict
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

#: The ground is read at about this many places inside an outline, and as many along it.
_READINGS = 1024
#: Ground is flat if half of it lies within this many metres of one height.
_FLAT = 0.05
#: This share of a lake's shore is lower than the water, and so is raised. A dam looks worse than a
#: bank, but the very lowest place is usually the outlet or an error.
_LOW_SHORE = 1 / 3
#: If nearly all the ground under a sea is over this many metres high, zero is not its sea level.
_HIGHEST_SEA = 15.0
#: A river's banks get at most this many points, besides the map's own.
_MOST_BANK_POINTS = 20_000
#: In widths of a river: the length over which its level is smoothed, and its shortest branch.
_SMOOTHING, _SHORTEST_BRANCH = 4.0, 3.0


def choose_lake_level(lake: Geometry, ground: Ground) -> float:
    """Return NaN if there is no ground under the lake."""
    inside = _read_inside(lake, ground)
    if (flat := _find_flat(inside)) is not None:
        return flat
    if not lake.area:
        return math.nan
    places = shapely.get_coordinates(lake.segmentize(lake.length / _READINGS))
    shore = _read(places, ground)
    heights = shore if len(shore) else inside
    return round(float(np.quantile(heights, _LOW_SHORE)), 2) if len(heights) else math.nan


def choose_sea_level(sea: Geometry, ground: Ground) -> float:
    """Return zero, unless the ground counts from another datum. It is NaN off the terrain."""
    if not sea.intersects(shapely.box(*ground.grid.bounds)):
        return math.nan
    inside = _read_inside(sea, ground)
    lowest = float(np.quantile(inside, 0.1)) if len(inside) else 0.0
    return max(_find_flat(inside) or 0.0, lowest if lowest > _HIGHEST_SEA else 0.0)


def measure_width(river: Geometry) -> float:
    """Return the mean width of something long."""
    return float(2 * river.area / river.length)


def level_banks(river: Geometry, ground: Ground, floor: float) -> list[Floats]:
    """Return a polygon's rings as (n, 3), at the level of a river that runs down its valley.

    The polygon is cut into triangles, and each edge that crosses the water is a *chord*. The water
    leaves by the lowest chord. From each far end, a path of chords leads there, and gets the
    heights that a drawn river would. A short path only leads into a bay, which is level. No level
    is under `floor`, and all are NaN if there is no ground.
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
    levels = _run_down(ends, np.maximum(lowest, floor), sides.reshape(-1, 3), width)
    heights = np.bincount(chords.ravel(), levels.repeat(2)) / np.bincount(chords.ravel())
    return [np.column_stack([it, heights[on]]) for it, on in zip(rings, on_rings, strict=True)]


def _run_down(ends: Floats, lowest: Floats, triangles: Indices, width: float) -> Floats:
    """Return the level at each of (n, 2, 2) chords, given the `lowest` ground under each."""
    levels, middles = np.full(len(ends), np.nan), ends.mean(axis=1)
    if np.isnan(lowest).all():
        return levels
    outlet = int(np.nanargmin(lowest))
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
        is_read = ~np.isnan(heights) & (stations > width / 2) & (stations < length - width)
        heights = np.interp(stations, [*stations[is_read], length], [*heights[is_read], mouth])
        heights = smooth_heights(stations, heights, _SMOOTHING * width, closed=False)
        levels[path] = np.maximum(np.minimum.accumulate(heights), mouth)
    return levels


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


def _read(places: Floats, ground: Ground) -> Floats:
    heights = interpolate_points(ground, places)
    return np.asarray(heights[~np.isnan(heights)])


def _find_flat(heights: Floats) -> float | None:
    """Return the height that most of some heights have, if there is one."""
    if not len(heights):
        return None
    usual = float(np.median(heights))
    return usual if (np.abs(heights - usual) <= _FLAT).mean() > 0.5 else None
