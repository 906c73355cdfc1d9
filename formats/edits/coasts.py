"""Make water from shores that are only lines: a map's coastline, and a lake that an extract cuts.

The water is to the right of a shore. The map is believed as far as its lines go, and beyond their
loose ends the ground decides. A sea floods whatever is lower, so where the ground and the coastline
disagree, two more edits bring the ground to the map: one fills land, and the other cuts the coast.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ...core.arrays import Floats
from ...core.contours import trace_grid
from ...core.field.ground import Coarse, Ground, interpolate_points
from ...core.geometry.joining import join_chains
from ...core.geometry.lines import close_loop
from ...core.terrain.heightfield import Heightfield
from .shapes import SAME_PLACE
from .water_levels import Geometry, choose_lake_level, choose_sea_level

#: Water runs on past the terrain's border by this many metres, so that it has no shore there.
BEYOND = 100.0
#: A shore is believed over the ground up to this many metres away.
_BELIEVED = 250.0
#: The ground is searched for low places at up to this many samples a side.
_MOST_SAMPLES = 2048
#: Shores are taken in about this many steps, to see which side is which.
_STEPS = 4000
#: In metres above the water: ground that still counts as wet, and the height of land that is made.
_AWASH, _FREEBOARD = 0.01, 1.0
#: In metres: one side of a shore is plainly the higher if it usually is so by this much.
_PLAINLY = 0.25
_BANK = {"cut_angle": 35.0, "limit": 120.0, "protect": False, "bank_paint": "ground"}
_LAND = {**_BANK, "mode": "fill", "paint": "ground"}
_COAST = {**_BANK, "mode": "cut", "paint": "ground", "depth": 4.0, "shore_width": 30.0}


class Part(NamedTuple):
    """An edit that is no feature of the map, but which its water needs."""

    name: str
    plan: Geometry
    #: All the keywords of its `Area`.
    options: dict[str, Any]
    #: For the sea itself: what the map has as sea.
    mapped: Geometry = None


def make_sea(coastlines: Sequence[Floats], ground: Ground) -> tuple[list[Part], list[str]]:
    """Return the sea's edits and notes. There are none if no coast is on the terrain."""
    shores, notes = _join_shores(coastlines), []
    if _measure_rise(shores, ground) > _FREEBOARD:
        shores = [shore[::-1] for shore in shores]
        notes.append("Its coastline has the sea on the left, and is taken the other way round")
    sea, land = _split_by_shores(shores, ground)
    coast = shapely.MultiLineString(shores)
    if math.isnan(level := choose_sea_level(sea, coast, ground)):
        return [], []
    lowland = _Lowland(ground)
    wet = lowland.trace(level + _AWASH)
    outline = (sea | _select_touching(wet, sea)).simplify(lowland.cell / 4)
    outline = outline.buffer(lowland.cell / 2, join_style="mitre", mitre_limit=1.5)
    parts = [Part("Sea", outline, {"preset": "sea", "height": level}, sea)]
    frame, near = _frame(ground), _surround(coast, _BELIEVED)
    shapely.prepare([coast, near])
    # A gentle beach is low too. Only land that is mostly under water is raised.
    low = shapely.get_parts(_select_touching(lowland.trace(level + _FREEBOARD) & land, coast))
    sunk = low[shapely.area(shapely.intersection(low, wet)) > shapely.area(low) / 2]
    if (frame - sea - land).area > 1:  # then a piece of the coast may be missing further out
        sunk = sunk[shapely.contains(near, shapely.intersection(sunk, frame))]
    if len(sunk):
        height = level + _FREEBOARD
        parts.append(Part("Coast Fill", shapely.multipolygons(sunk), _LAND | {"height": height}))
    # Dry ground in the sea that lies apart from the coast, or runs far out, is land that the
    # extract lacks. It is left as it is.
    dry = shapely.get_parts((sea & frame) - wet)
    is_ashore = shapely.dwithin(coast, dry, SAME_PLACE) & shapely.contains(near, dry)
    if is_ashore.any() or len(sunk):
        margins = np.where(shapely.intersects(frame.boundary, dry), 2 * BEYOND, lowland.cell)
        lacking = shapely.union_all(shapely.buffer(dry, margins, quad_segs=2)[~is_ashore])
        parts.append(Part("Coast Cut", sea - lacking, _COAST | {"height": level}))
    return [part for part in parts if part.plan.area], notes


def close_lake(pieces: Sequence[Floats], ground: Ground) -> Geometry:
    """Return the lake that some of its outline belongs to. It is empty if the ground does not tell.

    The pieces have no direction, so the water is taken to be on their lower side.
    """
    lines = _join_shores(pieces)
    rises = ((line, _measure_rise([line], ground)) for line in lines if not _is_ring(line))
    shores = [line[:: -1 if rise > 0 else 1] for line, rise in rises if abs(rise) > _PLAINLY]
    lake, land = _split_by_shores(shores, ground)
    if not math.isnan(level := choose_lake_level(lake, ground)):
        # The far shore may be missing, so the lake ends where the ground rises, or is flat no more.
        shore, lowland = shapely.MultiLineString(shores), _Lowland(ground)
        possible = lowland.trace(level + _FREEBOARD) | shore.buffer(2 * lowland.cell)
        flat = lowland.trace(level + _AWASH) - lowland.trace(level - _AWASH) - land
        lake = _select_touching((lake & possible) | flat, shore).simplify(SAME_PLACE)
    for ring in sorted(filter(_is_ring, lines), key=lambda it: -shapely.Polygon(it).area):
        inside = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
        clockwise = ring[::-1] if shapely.LinearRing(ring).is_ccw else ring
        if lake.contains(inside):
            lake -= inside
        elif _measure_rise([clockwise], ground) < 0:  # or it is an island of a lake that is lost
            lake |= inside
    return lake


def list_polygons(plan: Geometry) -> list[list[Floats]]:
    """Return the polygons in a geometry as a `Shape` has them."""
    polygons = (each for each in shapely.get_parts(plan) if each.area)
    return [list(map(shapely.get_coordinates, shapely.get_rings(each))) for each in polygons]


class _Lowland:
    """Traces the parts of the ground that are low, or have no data, as many seas do."""

    def __init__(self, ground: Ground) -> None:
        coarse = Coarse(ground, math.ceil(max(ground.grid.shape) / _MOST_SAMPLES))
        self._grid, self._heights = coarse.grid, coarse.read(coarse.grid.whole)
        self.cell = max(self._grid.cell_size)

    def trace(self, level: float) -> Geometry:
        # What is low at the border runs on past it, and a high rim then closes every contour.
        above = np.pad(np.nan_to_num(self._heights - np.float32(level), nan=-1.0), 2, mode="edge")
        above = np.pad(above, 1, constant_values=1)
        origin = np.subtract(self._grid.origin, np.multiply(self._grid.cell_size, 3))
        field = Heightfield(above, self._grid.cell_size, origin)
        rings = trace_grid(field, 2.0 * float(np.abs(above).max()))
        return shapely.build_area(shapely.union_all(_as_lines(rings)))


def _join_shores(pieces: Sequence[Floats]) -> list[Floats]:
    chains = join_chains([each[:, :2] for each in pieces], SAME_PLACE)
    return [close_loop(points) if closed else points for points, closed, _ in chains]


def _split_by_shores(shores: Sequence[Floats], ground: Ground) -> tuple[Geometry, Geometry]:
    """Return the water and the land, as far as the shores tell them."""
    known, border = _frame(ground).buffer(BEYOND, join_style="mitre"), _frame(ground)
    lines = shapely.union_all(shapely.intersection(_as_lines(shores), known.buffer(BEYOND)))
    if not lines.intersects(border):
        return shapely.Polygon(), shapely.Polygon()
    ends = [each[end] for each in shores if not _is_ring(each) for end in (0, -1)]
    tips = shapely.points(np.reshape(ends, (-1, 2)))
    if len(loose := tips[shapely.intersects(tips, known)]):
        # Nothing is known of the places that are nearer to a loose end than to the rest of a shore.
        nodes = shapely.extract_unique_points(lines.segmentize(lines.length / _STEPS))
        cells = shapely.get_parts(shapely.voronoi_polygons(nodes, extend_to=known))
        known -= shapely.union_all(cells[shapely.STRtree(cells).query(loose, "intersects")[1]])
        if shapely.intersects(loose, border).any():
            known &= _surround(lines, 1.5 * _BELIEVED)
    faces = shapely.get_parts(shapely.polygonize([lines | known.boundary]))
    faces = faces[shapely.contains(known, shapely.point_on_surface(faces))]
    votes = np.zeros(len(faces))
    for side in 1, -1:
        places = _step_aside(shores, side * SAME_PLACE, np.inf)
        beside = np.concatenate([each[:: len(each) // _STEPS + 1] for each in places])
        found = shapely.STRtree(shapely.points(beside)).query(faces, "contains")[0]
        np.add.at(votes, found, side)
    return shapely.union_all(faces[votes > 0]), shapely.union_all(faces[votes < 0])


def _measure_rise(shores: Sequence[Floats], ground: Ground) -> float:
    """Return how much higher the ground usually is to the right of some shores than to the left."""
    aside = 2 * max(ground.grid.cell_size)
    spacing = max(aside, float(shapely.length(_as_lines(shores)).sum()) / _STEPS)
    right, left = (
        interpolate_points(ground, np.concatenate(list(_step_aside(shores, each, spacing))))
        for each in (aside, -aside)
    )
    rises = (right - left)[~np.isnan(right - left)]
    return float(np.median(rises)) if len(rises) else 0.0


def _step_aside(shores: Sequence[Floats], right: float, spacing: float) -> Iterator[Floats]:
    """Yield (n, 2) places to the `right` of each shore, no further apart than `spacing`."""
    for line in _as_lines(shores):
        points = shapely.get_coordinates(line.segmentize(min(spacing, line.length)))
        steps = np.diff(points, axis=0)
        lengths = np.maximum(np.hypot(*steps.T), SAME_PLACE)[:, None]
        yield points[:-1] + steps / 2 + right * steps[:, ::-1] * (1, -1) / lengths


def _select_touching(plan: Geometry, other: Geometry) -> Geometry:
    parts = shapely.get_parts(plan)
    shapely.prepare(other)
    is_touching = (shapely.area(parts) > 0) & shapely.dwithin(other, parts, SAME_PLACE)
    return shapely.MultiPolygon(list(parts[is_touching]))


def _surround(lines: Geometry, reach: float) -> Geometry:
    """Return roughly what lies within `reach` of some lines."""
    return lines.simplify(reach / 10).buffer(reach, quad_segs=2)


def _frame(ground: Ground) -> Geometry:
    return shapely.box(*ground.grid.bounds)


def _as_lines(shores: Sequence[Floats]) -> list[Geometry]:
    return [shapely.LineString(each[:, :2]) for each in shores]


def _is_ring(line: Floats) -> bool:
    return len(line) > 3 and np.array_equal(line[0], line[-1])
