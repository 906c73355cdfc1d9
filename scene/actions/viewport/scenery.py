"""Find what the pointer is over: the ground, an edit, or a road, an end or a pad to snap to.

Rays are cast against the terrain's heights and the edits' lines, and not against its meshes. So
they give the same answer at any level of detail, and while a draft is shown.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from bpy.types import Context, Object

from ....core.arrays import Floats, Indices
from ....core.field.ground import cast_ray, interpolate_points
from ....core.field.samples import Cloud
from ....core.geometry.lines import measure_stations, project_onto
from ....core.geometry.region import Rect
from ....core.resolve.edit import ResolvedEdit
from ....core.resolve.survey import Survey
from ...curves.points import transform_places
from ...data.members import activate, edit_root, surface_root, tile_root
from ...data.settings import is_editable
from ...tiles.base import Tiles
from ...update.live_terrain import LiveTerrain
from ...update.outcome import Outcome
from ...update.state import Snap
from .. import queries, selection

#: An outline has a corner where it turns by over 30°.
_CORNER = np.cos(np.radians(30))
#: A click on a bank picks its edit where the bank's weight is over this.
_FAINT = 0.02


class Sight(NamedTuple):
    """The ray under the pointer, and the cone round it in which things count as near."""

    origin: Floats
    #: Of unit length.
    direction: Floats
    #: The cone's radius at the origin, and how much that grows with each unit of depth.
    near: float = 0.0
    widening: float = 0.0


class _Candidate(NamedTuple):
    """A place to snap to. The least wins: a corner before a line, and then the nearer."""

    on_line: bool
    #: Its distance from the ray, as a share of the cone's radius.
    miss: float
    point: Floats


class Scenery:
    """A terrain under some edits. Its methods take and give points and rays of the world."""

    def __init__(self, tiles: Tiles, outcome: Outcome) -> None:
        self._tiles, self._outcome = tiles, outcome
        if sharp := outcome.sharp:
            self.survey = Survey(sharp.terrain.soft_ground, sharp.terrain.sharp)
        else:
            self.survey = Survey(tiles.ground, outcome.stack)

    @cached_property
    def _height_range(self) -> tuple[float, float]:
        """Bounds on the graded heights, between which a ray has to be followed."""
        low, high = queries.find_height_range(self._tiles)
        for grading in self._outcome.stack.gradings:
            lowest, highest = grading.footprint.height_range
            if grading.relative:
                lowest, highest = low + lowest, high + highest
            low, high = min(low, lowest), max(high, highest)
        return low, high

    def height_at(self, point: Floats) -> float:
        return float(self.survey.heights_along(self._to_frame(point)[None])[0])

    def hit(self, origin: Floats, direction: Floats, beyond: float | None = None) -> Floats | None:
        """Where a ray meets the terrain or, past its edge, the level at the height `beyond`."""
        tiles, ray = self._tiles, self._sight_in_frame(Sight(origin, direction))[:2]
        found = cast_ray(*ray, self.survey.heights_along, tiles.extent, self._height_range)
        if found is None:
            return None if beyond is None else self.hit_level(origin, direction, beyond)
        return transform_places(tiles.frame.to_world, found)

    def hit_level(self, origin: Floats, direction: Floats, height: float) -> Floats | None:
        """Where a ray meets a level, unless that is far out towards the horizon."""
        if (height - origin[2]) * direction[2] <= 0:
            return None
        found, extent = origin + direction * (height - origin[2]) / direction[2], self._tiles.extent
        x, y, _ = self._to_frame(found)
        return found if extent.grow(max(extent.size)).meets(Rect(x, y, x, y)) else None

    def snap(self, sight: Sight, *, water: bool, corridor: bool) -> Snap | None:
        """Where a point of an edit snaps to, among the protected edits that are in sight.

        Water snaps only to water, and the rest never does. Only a corridor snaps along a road.
        """
        sight = self._sight_in_frame(sight)
        results = [
            each
            for each in self._outcome.resolved
            if each.grading and each.edit.protect and not each.grading.relative
            if (each.edit.surface == "water") == water
        ]
        candidates = [
            candidate
            for result in _keep_near(results, sight)
            for candidate in _find_candidates(result, sight, along_roads=corridor)
        ]
        for on_line, _, point in sorted(candidates, key=lambda each: each[:2]):
            if self._is_seen(point, sight):
                return Snap(transform_places(self._tiles.frame.to_world, point), corner=not on_line)
        return None

    def find_edit(self, sight: Sight) -> ResolvedEdit | None:
        """The bridge that is seen, or else the last edit to shape the ground that is seen."""
        if bridge := self._find_bridge(self._sight_in_frame(Sight(sight.origin, sight.direction))):
            return bridge
        if (hit := self.hit(sight.origin, sight.direction)) is None:
            return None
        point, found = self._to_frame(hit)[None], None
        height = interpolate_points(self._tiles.ground, point).astype(np.float32)
        for batch in self._outcome.stack.batches(Cloud.of(point), height):
            for grading, effect in batch.effects():
                if effect:
                    before, after, weight, distance = (each[0, 0] for each in effect[1:])
                    if distance == 0 or (weight > _FAINT and (after != before or not found)):
                        found = grading
        return next((it for it in self._outcome.resolved if found and it.grading is found), None)

    def _find_bridge(self, sight: Sight) -> ResolvedEdit | None:
        """The corridor that is seen along a stretch which is left out of the ground."""
        for result in (each for each in reversed(self._outcome.resolved) if each.gaps):
            nearest = project_onto(_project_line(result.lines[0], sight), np.zeros(2))
            station, point = nearest[3], nearest[4:]
            in_gap = any(start < station < end for start, end in result.gaps)
            is_over = _measure_level_miss(point, sight) < result.half_width
            if in_gap and is_over and self._is_seen(point, sight):
                return result
        return None

    def _is_seen(self, point: Floats, sight: Sight) -> bool:
        """Whether no hill lies between a point and the eye. Its own banks may, by a little."""
        depth = float((point - sight.origin) @ sight.direction)
        furthest = min(depth, 2 * max(self.survey.ground.grid.bounds.size))
        line = point - np.linspace(0, furthest, 128)[1:, None] * sight.direction
        near = sight.near + sight.widening * depth
        return not (self.survey.heights_along(line) > line[:, 2] + near).any()

    def _to_frame(self, point: Floats) -> Floats:
        return transform_places(self._tiles.frame.from_world, point)

    def _sight_in_frame(self, sight: Sight) -> Sight:
        direction = self._tiles.frame.from_world[:3, :3] @ sight.direction
        return sight._replace(origin=self._to_frame(sight.origin), direction=direction)


def _project(points: Floats, sight: Sight) -> tuple[Floats, Floats]:
    """Where (n, 3) points lie across the ray, as (n, 2), and the cone's radius at each."""
    side = np.cross(sight.direction, np.eye(3)[np.argmin(np.abs(sight.direction))])
    side /= np.linalg.norm(side)
    axes = np.column_stack([side, np.cross(sight.direction, side), sight.direction])
    seen = (points - sight.origin) @ axes
    return seen[:, :2], sight.near + sight.widening * seen[:, 2]


def _project_line(line: Floats, sight: Sight) -> Floats:
    """A row for each point: its place across the ray, the cone's radius, station, x, y and z."""
    return np.column_stack([*_project(line, sight), measure_stations(line), line])


def _keep_near(results: Sequence[ResolvedEdit], sight: Sight) -> list[ResolvedEdit]:
    """The edits whose bounding spheres the cone meets."""
    footprints = (each.grading.footprint for each in results if each.grading)
    boxes = np.reshape([(*each.bounds, *each.height_range) for each in footprints], (-1, 6))
    low, high = boxes[:, [0, 1, 4]], boxes[:, [2, 3, 5]]
    across, near = _project((low + high) / 2, sight)
    radii = np.linalg.norm(high - low, axis=1) / 2 * (1 + sight.widening)
    return list(compress(results, np.hypot(*across.T) <= radii + near))


def _find_candidates(
    result: ResolvedEdit, sight: Sight, *, along_roads: bool
) -> Iterator[_Candidate]:
    """An edit's ends or corners that are near the ray, and the nearest place along each line."""
    edit = result.edit
    for line in result.lines:
        rows = _project_line(line, sight)
        ends = [] if edit.closed else [0, -1]
        corners = rows[ends if edit.is_corridor else _find_corners(line)]
        tried = [(False, row) for row in corners[np.hypot(*corners[:, :2].T) < corners[:, 2]]]
        if along_roads or not edit.is_corridor:
            tried.append((True, project_onto(rows, np.zeros(2))))
        for on_line, row in tried:
            miss, near, station, point = float(np.hypot(*row[:2])), row[2], row[3], row[4:]
            is_over = edit.is_corridor and _measure_level_miss(point, sight) < edit.breadth / 2
            in_gap = any(start < station < end for start, end in edit.gaps)
            if near > 0 and (miss < near or is_over) and not in_gap:
                yield _Candidate(on_line, miss / near, point)


def _find_corners(ring: Floats) -> Indices:
    """The indices of the corners of a ring that repeats its first point."""
    steps = np.diff(ring[:, :2], axis=0)
    steps /= np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-12)
    return np.flatnonzero((steps * np.roll(steps, 1, axis=0)).sum(axis=1) < _CORNER)


def _measure_level_miss(point: Floats, sight: Sight) -> float:
    """How far from a point the ray passes through the point's level."""
    if abs(sight.direction[2]) < 1e-6:
        return np.inf
    run = (point[2] - sight.origin[2]) / sight.direction[2]
    return float(np.linalg.norm(sight.origin + run * sight.direction - point))


def find_curve_under(terrain: LiveTerrain, sight: Sight) -> Object | None:
    """The curve of the edit that is seen on a terrain."""
    result = terrain.tiles and Scenery(terrain.tiles, terrain.outcome).find_edit(sight)
    return terrain.curve_cache.curves.get(terrain.outcome.curve_of(result)) if result else None


def find_curves_under(context: Context, sight: Sight) -> dict[Object, Object]:
    """For each terrain's root, the curve of the edit that is seen, if that can be selected."""
    terrains = (each for each in selection.find_live_terrains(context) if is_editable(each.root))
    return {
        terrain.root: curve
        for terrain in terrains
        if (curve := find_curve_under(terrain, sight)) and not curve.hide_select
        if curve.visible_get() or selection.is_excluded(context, curve)
    }


def interpret_click(clicked: Object | None, curves: Mapping[Object, Object]) -> Object:
    """The object that a click means, given what Blender selected and what `find_curves_under` gave.

    A tile or a surface stands for the edit. So does nothing, which an unselectable tile gives.
    """
    if clicked is None:
        return next(iter(curves.values()))
    return curves.get(tile_root(clicked) or surface_root(clicked), clicked)


def select_clicked(
    context: Context, obj: Object, kept: list[Object], active: Object | None
) -> None:
    """Select an object beside those `kept`, or deselect it if it was the active one of those."""
    if selection.is_excluded(context, obj):
        # Bringing out every road that is clicked would undo what the exclusion is for.
        activate(edit_root(obj), obj)
    selection.select_only(context, [*kept, obj])
    if obj == active and obj in kept:
        obj.select_set(False)
