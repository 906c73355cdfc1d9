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

from ...core.arrays import Floats, group_equal
from ...core.contours import trace_grid
from ...core.field.ground import Coarse, Ground, interpolate_points
from ...core.geometry.joining import join_chains
from ...core.geometry.lines import close_loop
from ...core.terrain.heightfield import Heightfield
from .shapes import SAME_PLACE
from .water_levels import Geometry, choose_lake_level, choose_sea_level

#: Water runs on past the terrain's border by this many metres, so that it has no shore there.
BEYOND = 100.0
#: A shore is believed over the ground up to this many metres away, and at a loose end this many.
_BELIEVED, _AT_END = 250.0, 50.0
#: The ground is searched for low places at up to this many samples a side.
_MOST_SAMPLES = 2048
#: Shores are taken in about this many steps, to see which side is which.
_STEPS = 4000
#: In metres above the water: ground that still counts as wet, and the height of land that is made.
_AWASH, _FREEBOARD = 0.01, 1.0
#: In metres: one side of a shore is plainly the higher if it usually is so by this much.
_PLAINLY = 0.25
#: A bank reaches this many metres at most, and its angle lies between these.
_REACH, _CUT_ANGLES = 120.0, (35.0, 85.0)
#: Ground that disagrees with the map gets no note if it is under this many cells across.
_LEAST_CELLS = 4
_TURNED = "Its coastline has the sea on the left, and is taken the other way round there"
_LEFT_STANDING = (
    "Some land lies on the sea's side of its coastline, which may lack a piece. That land is kept"
)
_LEFT_DRY = (
    "Some ground that is as low as the sea stays dry, since its coastline has no sea there. If it "
    "is sea, import a larger extract, or press Sea"
)
_BANK = {"cut_angle": _CUT_ANGLES[0], "limit": _REACH, "protect": False, "bank_paint": "ground"}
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
    shores, is_turned = _turn_to_sea(_join_shores(coastlines), ground)
    sea, land, guessed = _split_by_shores(shores, ground)
    coast = shapely.MultiLineString(shores)
    if math.isnan(level := choose_sea_level(sea, coast, ground)):
        return [], []
    lowland, frame, near = _Lowland(ground), _frame(ground), _surround(coast, _BELIEVED)
    shapely.prepare([coast, near, guessed])
    wet, least = lowland.trace(level + _AWASH), (_LEAST_CELLS * lowland.cell) ** 2
    # Low ground that is apart from the map's sea may be a polder. It is sea only if the heightmap
    # shows it so: flat at the sea's level, and open at the border.
    apart = shapely.get_parts(wet - (flooded := _select_touching(wet, sea)))
    apart = apart[shapely.area(shapely.intersection(apart, frame)) > least]
    is_open = ~shapely.contains(frame, apart)
    deeper = shapely.intersection(apart, lowland.trace(level - _AWASH))
    is_sea = is_open & (shapely.area(deeper) < shapely.area(apart) / 2)
    is_sea &= ~shapely.intersects(coast, apart)
    outline = shapely.union_all([sea, flooded, *apart[is_sea]]).simplify(lowland.cell / 4)
    outline = outline.buffer(lowland.cell / 2, join_style="mitre", mitre_limit=1.5)
    parts = [Part("Sea", outline, {"preset": "sea", "height": level}, sea)]
    # A gentle beach is low too. Only land that is mostly under water is raised.
    low = shapely.get_parts(_select_touching(lowland.trace(level + _FREEBOARD) & land, coast))
    sunk = low[shapely.area(shapely.intersection(low, wet)) > shapely.area(low) / 2]
    if guessed.length:  # then a piece of the coast may be missing further out
        sunk = sunk[shapely.contains(near, shapely.intersection(sunk, frame))]
    if len(sunk := sunk[~shapely.dwithin(guessed, sunk, SAME_PLACE)]):
        height = level + _FREEBOARD
        parts.append(Part("Coast Fill", shapely.multipolygons(sunk), _LAND | {"height": height}))
    # Dry ground in the sea that lies apart from the coast, runs far out, or joins the land where
    # there is no coastline, is land that the extract lacks. It is left as it is.
    dry = shapely.get_parts((sea & frame) - wet)
    is_ashore = shapely.dwithin(coast, dry, SAME_PLACE) & shapely.contains(near, dry)
    is_ashore &= ~shapely.dwithin(guessed, dry, SAME_PLACE)
    if is_ashore.any() or len(sunk):
        margins = np.where(shapely.intersects(frame.boundary, dry), 2 * BEYOND, lowland.cell)
        lacking = shapely.union_all(shapely.buffer(dry, margins, quad_segs=2)[~is_ashore])
        bank = {"height": level, "cut_angle": _choose_cut_angle(shores, ground, level)}
        parts.append(Part("Coast Cut", sea - lacking, _COAST | bank))
    unflooded = apart[~is_sea & ~shapely.intersects(shapely.multipolygons(sunk), apart)]
    doubts = {
        _TURNED: is_turned,
        _LEFT_STANDING: (shapely.area(dry[~is_ashore]) > least).any(),
        _LEFT_DRY: len(unflooded),
    }
    return [part for part in parts if part.plan.area], [note for note, it in doubts.items() if it]


def close_lake(pieces: Sequence[Floats], ground: Ground) -> Geometry:
    """Return the lake that some of its outline belongs to. It is empty if the ground does not tell.

    The pieces have no direction, so the water is taken to be on their lower side.
    """
    lines = _join_shores(pieces)
    rises = ((line, _measure_rise(line, ground)) for line in lines if not _is_ring(line))
    shores = [line[:: -1 if rise > 0 else 1] for line, rise in rises if abs(rise) > _PLAINLY]
    lake, land, _ = _split_by_shores(shores, ground)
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
        elif _measure_rise(clockwise, ground) < 0:  # or it is an island of a lake that is lost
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


def _turn_to_sea(shores: Sequence[Floats], ground: Ground) -> tuple[list[Floats], bool]:
    """Turn round the shores that have the sea on their left, and tell whether there were any."""
    sides = _read_sides(shores, ground, 2 * max(ground.grid.cell_size))
    # A sea at zero may well be higher than the polder behind its dike.
    rises = [np.where(np.abs(it[0]) > _PLAINLY, it[0], np.minimum(*it)) - it[1] for it in sides]
    usual, *own = map(_find_median, [np.concatenate(rises), *rises])
    # A shore that the ground says little of goes the way of the others.
    turns = [(rise if abs(rise) > _FREEBOARD else usual) > _FREEBOARD for rise in own]
    return [it[::-1] if turn else it for it, turn in zip(shores, turns, strict=True)], any(turns)


def _choose_cut_angle(shores: Sequence[Floats], ground: Ground, level: float) -> float:
    """Return a bank that is as steep as the coast's own cliffs, and so leaves them standing."""
    run, steepest = 2 * max(ground.grid.cell_size), 0.0
    while run < 2 * _REACH:
        inland = np.hstack(_read_sides(shores, ground, run))[1]
        steepest, run = max(steepest, (inland.max(initial=level) - level) / run), 1.5 * run
    return float(np.clip(math.ceil(math.degrees(math.atan(steepest))), *_CUT_ANGLES))


def _split_by_shores(shores: Sequence[Floats], ground: Ground) -> tuple[Geometry, ...]:
    """Return the water and the land, as far as the shores tell them, and any guessed shores."""
    known, border = _frame(ground).buffer(BEYOND, join_style="mitre"), _frame(ground)
    lines = shapely.union_all(shapely.intersection(_as_lines(shores), known.buffer(BEYOND)))
    if not lines.intersects(border):
        return (shapely.Polygon(),) * 3
    ends = [each[end] for each in shores if not _is_ring(each) for end in (0, -1)]
    tips = shapely.points(np.reshape(ends, (-1, 2)))
    if len(loose := tips[shapely.intersects(tips, known)]):
        # Nothing is known of the places that are nearer to a loose end than to the rest of a shore.
        nodes = shapely.extract_unique_points(lines.segmentize(lines.length / _STEPS))
        known -= _find_nearest_to(loose, nodes, known)
        if shapely.intersects(loose, border).any():
            known &= _surround(lines, 1.5 * _BELIEVED)
    faces = shapely.get_parts(shapely.polygonize([lines | known.boundary]))
    faces = faces[shapely.contains(known, shapely.point_on_surface(faces))]
    spacing = float(shapely.length(_as_lines(shores)).sum()) / _STEPS
    right, left = (
        shapely.points(np.concatenate([it[:: len(it) // _STEPS + 1] for it in side]))
        for side in (_step_aside(shores, aside, spacing) for aside in (SAME_PLACE, -SAME_PLACE))
    )
    places, is_right = np.append(right, left), np.arange(2 * len(right)) < len(right)
    owners, found = shapely.STRtree(places).query(faces, "contains")
    water: list[Geometry] = []
    land: list[Geometry] = []
    guessed = [(known.boundary & border) - _surround(lines, _AT_END)]
    for rows in group_equal(owners):
        face, own = faces[owners[rows[0]]], found[rows]
        if not 0 < is_right[own].sum() < len(own):
            (water if is_right[own[0]] else land).append(face)
            continue
        # One shore has this as water and another as land, so a shore between them is missing. Each
        # place goes by the nearest.
        chosen = places[own[is_right[own]]]
        wet = _find_nearest_to(chosen, shapely.multipoints(places[own]), face)
        water.append(face & wet)
        land.append(face - wet)
        guessed.append(face & wet.boundary)
    return tuple(map(shapely.union_all, (water, land, guessed)))


def _find_nearest_to(chosen: Geometry, points: Geometry, extent: Geometry) -> Geometry:
    """Return the part of an `extent` whose nearest of some `points` is one of the `chosen`."""
    cells = shapely.get_parts(shapely.voronoi_polygons(points, extend_to=extent))
    # Where many points lie in a row, rounding can leave a cell with a twist.
    cells = shapely.make_valid(cells, method="structure", keep_collapsed=False)
    return shapely.union_all(cells[shapely.STRtree(cells).query(chosen, "intersects")[1]])


def _measure_rise(shore: Floats, ground: Ground) -> float:
    """Return how much higher the ground usually is to the right of a shore than to the left."""
    ((right, left),) = _read_sides([shore], ground, 2 * max(ground.grid.cell_size))
    return _find_median(right - left)


def _find_median(rises: Floats) -> float:
    return float(np.median(rises)) if len(rises) else 0.0


def _read_sides(shores: Sequence[Floats], ground: Ground, aside: float) -> list[Floats]:
    """Return the heights to the right and the left of each shore, on the terrain, as (2, n).

    Many heightmaps have no data for the sea, so that counts as zero.
    """
    spacing = max(*ground.grid.cell_size, float(shapely.length(_as_lines(shores)).sum()) / _STEPS)
    right, left = (list(_step_aside(shores, each, spacing)) for each in (aside, -aside))
    places, bounds = np.array([np.concatenate(right), np.concatenate(left)]), ground.grid.bounds
    heights = interpolate_points(ground, places.reshape(-1, 2).clip(bounds[:2], bounds[2:]))
    heights = np.nan_to_num(heights).reshape(2, -1)
    heights[:, ~shapely.intersects_xy(_frame(ground), places.mean(axis=0))] = np.nan
    sides = np.hsplit(heights, np.cumsum(list(map(len, right)))[:-1])
    return [each[:, ~np.isnan(each[0])] for each in sides]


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
