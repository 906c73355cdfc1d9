"""Find what the pointer is over: the ground, a bridge, or a road, end or pad to snap to."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Indices
from ...core.geometry import lines
from ...core.geometry.lines import stations_of
from ...core.geometry.rays import first_hit
from ...core.geometry.rect import Rect
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.survey import Survey
from ..data.transforms import transformed
from ..tiles.base import Tiles
from ..update import state
from ..update.outcome import Outcome
from ..update.state import Snap
from . import reshaping

#: An outline has a corner where it turns by over 30°.
_CORNER = np.cos(np.radians(30))
#: The presets that make water.
_WATER = "river", "lake"


class Sight(NamedTuple):
    """The ray under the pen, and how far from it is still near. That grows with the distance."""

    origin: Floats
    #: Of unit length.
    direction: Floats
    near: float
    widening: float


class _Found(NamedTuple):
    #: What is least wins: a corner before a line, and then the nearer.
    on_line: bool
    miss: float
    point: Floats


class Scenery:
    """A terrain under some edits, as seen along rays of the world."""

    def __init__(self, tiles: Tiles, outcome: Outcome) -> None:
        self._tiles, self._outcome = tiles, outcome
        self.survey = _survey_of(tiles, outcome)
        low, high = _ground_range(tiles)
        for grading in outcome.stack.gradings:
            lowest, highest = grading.footprint.height_range
            if grading.relative:
                lowest, highest = low + lowest, high + highest
            low, high = min(low, lowest), max(high, highest)
        self._range = low, high

    def height_at(self, point: Floats) -> float:
        placed = transformed(self._tiles.frame.from_world, point[None])
        return float(self.survey.heights_along(placed)[0])

    def hit(self, origin: Floats, direction: Floats, beyond: float | None = None) -> Floats | None:
        """Where a ray meets the terrain or, past its edge, the level `beyond`."""
        tiles = self._tiles
        ray = _in_frame(Sight(origin, direction, 0, 0), tiles)[:2]
        found = first_hit(*ray, self.survey.heights_along, tiles.extent, self._range)
        if found is None:
            return None if beyond is None else self.level_hit(origin, direction, beyond)
        return np.asarray(transformed(tiles.frame.to_world, found[None])[0])

    def level_hit(self, origin: Floats, direction: Floats, height: float) -> Floats | None:
        """Where a ray meets a level, unless that is far out towards the horizon."""
        if (height - origin[2]) * direction[2] <= 0:
            return None
        found, extent = origin + direction * (height - origin[2]) / direction[2], self._tiles.extent
        place = Rect.around(transformed(self._tiles.frame.from_world, found[None]))
        return found if place.meets(extent.grown(max(extent.size))) else None

    def snap(self, sight: Sight, shape: str, preset: str | None) -> Snap | None:
        return snap(self._tiles, self._outcome, sight, shape, preset)

    def bridge(self, sight: Sight) -> ResolvedEdit | None:
        """The corridor that is seen where it is left out of the ground."""
        sight = _in_frame(sight, self._tiles)
        for result in (each for each in reversed(self._outcome.resolved) if each.gaps):
            line = result.lines[0]
            rows = np.column_stack([_seen_along(line, sight)[0], stations_of(line), line])
            station, point = np.split(lines.nearest_on(rows, np.zeros(2))[2:], [1])
            in_gap = any(start < station[0] < end for start, end in result.gaps)
            over = in_gap and _level_miss(point, sight) < result.half_width
            if over and _is_seen(point, sight._replace(near=0.0, widening=0.0), self.survey):
                return result
        return None


def _survey_of(tiles: Tiles, outcome: Outcome) -> Survey:
    if outcome.sharp:
        return Survey(outcome.sharp.shown.soft_ground, outcome.sharp.shown.sharp)
    return Survey(tiles.ground, outcome.stack)


def _ground_range(tiles: Tiles) -> tuple[float, float]:
    """The lowest and highest ground, which takes too long to find at every click."""
    known = state.current().ground_ranges
    if known.get(uid := tiles.root.session_uid, (None,))[0] != tiles.version:
        known[uid] = tiles.version, reshaping.height_range(tiles)
    return known[uid][1]


def _in_frame(sight: Sight, tiles: Tiles) -> Sight:
    to_frame = tiles.frame.from_world
    origin = transformed(to_frame, sight.origin[None])[0]
    return sight._replace(origin=origin, direction=to_frame[:3, :3] @ sight.direction)


def snap(
    tiles: Tiles, outcome: Outcome, sight: Sight, shape: str, preset: str | None
) -> Snap | None:
    """Water snaps only to water, and the rest never does. An area keeps off a road's middle."""
    sight = _in_frame(sight, tiles)
    results = [
        each
        for each in outcome.resolved
        if each.grading and each.edit.protect and not each.grading.relative
        if (each.edit.surface == "water") == (preset in _WATER)
    ]
    along_roads = shape == "LINE" or preset in ("road", "river")
    found = [each for result in _around(results, sight) for each in _on(result, sight, along_roads)]
    survey = _survey_of(tiles, outcome)
    for on_line, _, point in sorted(found, key=lambda each: each[:2]):
        if _is_seen(point, sight, survey):
            return Snap(transformed(tiles.frame.to_world, point[None])[0], corner=not on_line)
    return None


def _seen_along(points: Floats, sight: Sight) -> tuple[Floats, Floats]:
    """Where points lie across the ray, as (n, 2), and what counts as near at each."""
    side = np.cross(sight.direction, np.eye(3)[np.argmin(np.abs(sight.direction))])
    side /= np.linalg.norm(side)
    axes = np.column_stack([side, np.cross(sight.direction, side), sight.direction])
    seen = (points - sight.origin) @ axes
    return seen[:, :2], sight.near + sight.widening * seen[:, 2]


def _around(results: Sequence[ResolvedEdit], sight: Sight) -> list[ResolvedEdit]:
    """The edits whose bounding balls the ray comes near."""
    gradings = (each.grading for each in results if each.grading)
    listed = [(*each.footprint.bounds, *each.footprint.height_range) for each in gradings]
    boxes = np.reshape(listed, (-1, 6))
    low, high = boxes[:, [0, 1, 4]], boxes[:, [2, 3, 5]]
    across, near = _seen_along((low + high) / 2, sight)
    radii = np.linalg.norm(high - low, axis=1) / 2 * (1 + sight.widening)
    return list(compress(results, np.hypot(*across.T) <= radii + near))


def _on(result: ResolvedEdit, sight: Sight, along_roads: bool) -> Iterator[_Found]:
    edit = result.edit
    for line in result.lines:
        across, near = _seen_along(line, sight)
        rows = np.column_stack([across, near, stations_of(line), line])
        corners = rows[[] if edit.closed else [0, -1]] if edit.is_corridor else rows[_corners(line)]
        tried = [(False, row) for row in corners[np.hypot(*corners[:, :2].T) < corners[:, 2]]]
        if along_roads or not edit.is_corridor:
            tried.append((True, lines.nearest_on(rows, np.zeros(2))))
        for on_line, row in tried:
            miss, within, station, point = float(np.hypot(*row[:2])), row[2], row[3], row[4:]
            over = edit.is_corridor and _level_miss(point, sight) < edit.breadth / 2
            in_gap = any(start < station < end for start, end in edit.gaps)
            if within > 0 and (miss < within or over) and not in_gap:
                yield _Found(on_line, miss / within, point)


def _corners(ring: Floats) -> Indices:
    """The indices of the corners of a ring that repeats its first point."""
    steps = np.diff(ring[:, :2], axis=0)
    steps /= np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-12)
    return np.flatnonzero((steps * np.roll(steps, 1, axis=0)).sum(axis=1) < _CORNER)


def _level_miss(point: Floats, sight: Sight) -> float:
    """How far from a point the ray passes through its level."""
    if abs(sight.direction[2]) < 1e-6:
        return np.inf
    run = (point[2] - sight.origin[2]) / sight.direction[2]
    return float(np.linalg.norm(sight.origin + run * sight.direction - point))


def _is_seen(point: Floats, sight: Sight, survey: Survey) -> bool:
    """Whether no hill lies between a point and the eye. Its own banks may, by a little."""
    depth = float((point - sight.origin) @ sight.direction)
    near = sight.near + sight.widening * depth
    furthest = min(depth, 2 * max(survey.ground.grid.bounds.size))
    line = point - np.linspace(0, furthest, 128)[1:, None] * sight.direction
    return not (survey.heights_along(line) > line[:, 2] + near).any()
