"""Give an edit's lines the heights that its target asks for.

A new target is a choice in `edits.options`, and a function in `_TARGETS` at the end of this file.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import shapely

from ..apply.areas import Plane
from ..apply.footprints import Footprint
from ..arrays import Flags, Floats, ramp
from ..edits.combinations import in_effect
from ..edits.shapes import Area, Corridor, Edit, anchor_of, is_bedded, is_landform, measure_lift
from ..field.samples import Cloud
from ..geometry.lines import (
    close_loop,
    divide_line,
    divide_with_stations,
    insert_points,
    measure_stations,
)
from ..kernels.blocks import list_places
from ..kernels.daylight import OUT_X, OUT_Y
from ..kernels.edges import COLUMNS, CROSS_FALL, HALF_WIDTH, STRENGTH, X, Y, Z
from ..kernels.lines import smooth_heights
from . import grade_line
from .centre_line import bank_line, constrain_grade_line, hold_to_spots
from .footprints import make_plain_footprint
from .junctions.joiner import has_junctions
from .junctions.neighbours import raise_to_water
from .shores import raise_to_floods
from .structures import select
from .survey import Survey, spread_probes

#: A road that follows the ground takes a flood to be this share of its clearance higher.
_FREEBOARD = 0.25
#: Followed ground is read this many times in a corridor's width, or across an area.
_CORRIDOR_READINGS, _AREA_READINGS = 8, 64
#: No more readings than this are needed within the length that the ground is smoothed over.
_SMOOTHED_READINGS = 80
#: The ground under a footprint is read at about this many probes. A balance needs fewer, because
#: their mean is only its first guess.
_PROBES, _BALANCE_PROBES = 64**2, 16**2
#: A footprint's edge is read at about this many places.
_EDGE_READINGS = 4096
#: If fewer heights than this are found inside a footprint, its lines are read too.
_FEWEST_HEIGHTS = 4
#: A stretch reaches an end of its line if it stops short by less than this share of the length.
_AT_END = 1e-5


def aim_lines(edit: Edit, survey: Survey) -> tuple[list[Floats], list[str]]:
    """Return the edit's lines at their target heights, and notes on what could not be met.

    There are no lines if there is no ground to take a height from. A balanced edit's lines are left
    at the mean height of the ground, without their offset or spot heights, for `balance` to lift.
    """
    survey, lines = survey.seen_by(edit), []
    for points in edit.lines:
        line = np.zeros((len(points), COLUMNS))
        line[:, :Z], line[:, STRENGTH] = points[:, :Z], 1
        line[:, HALF_WIDTH], line[:, CROSS_FALL] = edit.half_widths, edit.cross_falls
        lines.append(close_loop(line) if edit.closed else line)
    lines = _TARGETS[edit.target](edit, lines, survey)
    if any(np.isnan(line[:, Z]).any() for line in lines):
        return [], ["There is no ground under it to take a height from"]
    if edit.target != "balanced":
        for line in lines:
            line[:, Z] += measure_lift(edit)
    if isinstance(edit, Area):
        return lines, []
    notes = [] if edit.target == "relative" else constrain_grade_line(edit, lines[0], survey)
    line = bank_line(edit, lines[0])
    return [line if edit.target == "balanced" else hold_to_spots(edit, line, survey)], notes


def is_sampled_by_cells(edit: Edit, survey: Survey) -> bool:
    """Whether an edit reads the terrain at the grid's samples, and not at probes of its own.

    That is so for a landform that is large enough for the cells to show.
    """
    cell = max(survey.ground.grid.cell_size)
    return is_landform(edit) and max(edit.breadth, edit.blend_width) >= 3 * cell


def _take_own_heights(edit: Edit, lines: list[Floats], _: Survey) -> list[Floats]:
    for line, points in zip(lines, edit.lines, strict=True):
        if edit.height is not None:
            line[:, Z] = edit.height + _measure_fall(edit, line[:, X], line[:, Y])
            continue
        heights = points[:, Z]
        if isinstance(edit, Corridor) and edit.spot_heights is not None and not is_bedded(edit):
            spots = np.asarray(edit.spot_heights) - edit.offset
            heights = np.where(np.isnan(spots), heights, spots)
        # Resizing repeats the first height at the end of a closed line.
        line[:, Z] = np.resize(heights, len(line))
    return lines


def _measure_fall(edit: Edit, x: Floats, y: Floats) -> Floats | float:
    """Return how far an area's fall raises some places above its middle."""
    if not (isinstance(edit, Area) and edit.fall and in_effect("fall", edit.options)):
        return 0.0
    # An outline that crosses itself may have no area, so take the centroid of its convex hull.
    centre = shapely.multipoints(
        np.concatenate([it[:, :2] for it in edit.rings])
    ).convex_hull.centroid
    way = math.radians(edit.fall_direction + anchor_of(edit)[2])
    return np.asarray(edit.fall * ((centre.x - x) * math.cos(way) + (centre.y - y) * math.sin(way)))


def _follow_ground(edit: Edit, lines: list[Floats], survey: Survey) -> list[Floats]:
    if is_bedded(edit):  # `rivers.levels` has laid it in the ground already
        return _take_own_heights(edit, lines, survey)
    step, followed = _choose_step(edit, survey), []
    for line in lines:
        line = insert_points(line, [station for gap in edit.gaps for station in gap])
        places, stations = divide_with_stations(line[:, :Z], step)
        heights = survey.heights_along(places)
        is_flooded = _meet_water(edit, places, heights, survey)
        gaps = _extend_gaps(edit, float(stations[-1]))
        ground = grade_line.span_gaps(stations, heights, gaps)
        heights = smooth_heights(stations, ground, edit.smoothing, closed=edit.closed)
        if edit.smoothing and is_flooded.any():  # smoothing would leave a river over the sea
            inland = grade_line.measure_to_nearest(stations, is_flooded) / edit.smoothing
            heights += (ground - heights) * ramp(inland, 1, 0)
        if edit.target == "downhill":
            heights = grade_line.run_downhill(heights, closed=edit.closed)
        # Smoothed ground needs fewer points, and each point is an edge for the kernels to measure.
        coarse, coarse_stations = divide_with_stations(line, max(step, edit.smoothing / 16))
        coarse[:, Z] = np.interp(coarse_stations, stations, heights)
        followed.append(coarse)
    return followed


def _meet_water(edit: Edit, places: Floats, heights: Floats, survey: Survey) -> Flags:
    """Raise the `heights` to any water that a corridor meets. Flag where a river is in a flood."""
    if isinstance(edit, Corridor) and has_junctions(edit):
        if edit.surface == "water":
            raise_to_water(places, heights, survey)
            return raise_to_floods(places, heights, survey)
        if edit.clearance is not None:
            raise_to_floods(places, heights, survey, _FREEBOARD * edit.clearance)
            raise_to_water(places, heights, survey)
    return np.zeros(len(places), bool)


def _extend_gaps(edit: Edit, length: float) -> list[tuple[float, float]]:
    """Return the gaps, run on past any end of the line that is also on a bridge or in a tunnel.

    The ground at such an end may be far below or above it, and must not count.
    """
    spans = [] if edit.closed else select(edit.structures, "bridge", "tunnel")
    first, last = _AT_END * length, (1 - _AT_END) * length
    before, beyond = any(a < first for a, _ in spans), any(b > last for _, b in spans)
    return [
        (-math.inf if before and a < first else a, math.inf if beyond and b > last else b)
        for a, b in edit.gaps
    ]


def _choose_step(edit: Edit, survey: Survey) -> float:
    """Return the distance between the readings of followed ground."""
    cell = min(survey.ground.grid.cell_size)
    if is_sampled_by_cells(edit, survey):
        return cell
    step = edit.breadth / (_CORRIDOR_READINGS if edit.is_corridor else _AREA_READINGS)
    step = max(step, edit.smoothing / _SMOOTHED_READINGS) or cell
    # With a power of two, the readings hold still while a width is dragged.
    return min(cell, 2.0 ** round(math.log2(step)))


def _level_at(
    statistic: Callable[[Floats], float], edit: Edit, lines: list[Floats], survey: Survey
) -> list[Floats]:
    """Set the lines to one level, which is a `statistic` of the heights under the footprint.

    If the level has a fall, the heights are measured from that slope.
    """
    x, y, z = _read_under(edit, lines, survey)
    level = statistic(z - _measure_fall(edit, x, y)) if len(z) else np.nan
    for line in lines:
        line[:, Z] = level + _measure_fall(edit, line[:, X], line[:, Y])
    return lines


def _fit_plane(edit: Edit, lines: list[Floats], survey: Survey) -> list[Floats]:
    x, y, z = _read_under(edit, lines, survey)
    plane = Plane.fit(x, y, z) if len(z) else None
    for line in lines:
        line[:, Z] = plane.at(line[:, X], line[:, Y]) if plane else np.nan
    return lines


def _read_under(edit: Edit, lines: Sequence[Floats], survey: Survey) -> Floats:
    """Return the x, y and z of the terrain under an edit's footprint, as (3, n), without voids."""
    found = [np.empty((0, 3))]
    if footprint := make_plain_footprint(edit, lines):
        # Triangles are highest and lowest at their corners, or where the footprint cuts them.
        is_extreme = edit.target in ("lowest", "highest")
        by_cells = is_sampled_by_cells(edit, survey)
        if by_cells or is_extreme:
            found += _read_samples(footprint, survey)
        if not by_cells:
            count = _BALANCE_PROBES if edit.target == "balanced" else _PROBES
            for probes in spread_probes(footprint.region, math.sqrt(footprint.region.area / count)):
                found.append(_read(np.column_stack(probes.axes)[footprint.covers(probes)], survey))
            if is_extreme:
                found.append(_read(_trace_edge(footprint), survey))
    if sum(map(len, found)) < _FEWEST_HEIGHTS:
        spacing = sum(measure_stations(line)[-1] for line in lines) / _EDGE_READINGS
        found += (_read(divide_line(line[:, :2], spacing), survey) for line in lines)
    return np.concatenate(found).T.copy()


def _read_samples(footprint: Footprint, survey: Survey) -> Iterator[Floats]:
    """Yield the grid's samples that lie on a footprint, as (n, 3)."""
    for batch, areas in survey.read_batches(footprint.region):
        on = (footprint.measure(batch.blocks, 0.0) == 0) & (areas > 0)
        x, y, _ = list_places(batch.blocks, on.astype(np.float32).ravel())
        yield np.column_stack([x, y, batch.heights[on]])


def _trace_edge(footprint: Footprint) -> Floats:
    """Return (n, 2) places just inside the edge. On the edge may stand a neighbour's wall."""
    spacing = float(footprint.edges.table["length"].sum()) / _EDGE_READINGS
    sections = footprint.sections(spacing)
    inside = sections[:, :2] - sections[:, OUT_X : OUT_Y + 1] * spacing / 16
    return np.asarray(inside[footprint.covers(Cloud.of(inside))])


def _read(places: Floats, survey: Survey) -> Floats:
    """Return those of (n, 2) places that have ground, with the terrain's height as their z."""
    heights = survey.heights_along(places) if len(places) else np.empty(0)
    return np.asarray(np.column_stack([places, heights])[~np.isnan(heights)])


#: Each takes an edit, its lines at a height of zero, and a survey. It returns the lines at the
#: target's heights without the offset, or at NaN if there is no ground.
_TARGETS: dict[str, Callable[[Edit, list[Floats], Survey], list[Floats]]] = {
    "curve": _take_own_heights,
    "relative": lambda edit, lines, survey: lines,  # its heights count from the ground
    "mean": partial(_level_at, np.mean),
    "lowest": partial(_level_at, np.min),
    "highest": partial(_level_at, np.max),
    "plane": _fit_plane,
    "balanced": partial(_level_at, np.mean),
    "follow": _follow_ground,
    "downhill": _follow_ground,
}
