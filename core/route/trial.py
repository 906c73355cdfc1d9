"""Build a route on trial, since a site's cells tell only roughly what a road will be like."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, find_runs
from ..edits.shapes import Corridor
from ..field.ground import Ground
from ..field.samples import Cloud
from ..geometry.lines import divide_line, measure_stations
from ..geometry.region import Rect
from ..kernels.route_costs import RouteRules
from ..resolve.edit import ResolvedEdit
from ..resolve.stack import resolve_stack, stack_of
from ..resolve.survey import Survey
from ..terrain.figures import Measurer
from .curve import draw_line
from .road import RoadSpec
from .site import is_road

#: At a junction, a road may be steeper than its rules by this share.
_STEEPER = 0.03
#: A route may touch an earlier road for this many widths at a stretch.
_LONGEST_CONTACT = 5


def passes_trial(
    ground: Ground, edits: Sequence[ResolvedEdit], rules: RouteRules, knots: Floats
) -> bool:
    """Whether a route stays near the terrain, keeps off its roads, and can be driven once built."""
    line = draw_line(knots)
    fine = divide_line(line, min(*ground.grid.cell_size, rules.width) / 2)
    return (
        _is_near_ground(ground, edits, rules, fine)
        and not any(_rides_on(each, fine, rules.width) for each in edits if is_road(each))
        and _measure_built_grade(ground, edits, rules, line) <= rules.grade * (1 + _STEEPER)
    )


def flag_covered(edit: ResolvedEdit, points: Floats, heights: Floats) -> Flags:
    """Flag the (n, 2+) points that lie on an edit's footprint, or whose `heights` it floods."""
    if not (edit.grading and edit.bounds.meets(Rect.around(points))):
        return np.zeros(len(points), dtype=bool)
    is_low = heights < edit.grading.flood.level if edit.grading.flood else True
    return np.asarray(edit.grading.footprint.covers(Cloud.of(points)) & is_low)


def _is_near_ground(
    ground: Ground, edits: Sequence[ResolvedEdit], rules: RouteRules, line: Floats
) -> bool:
    """A site's cells blur a ledge or a cliff. A bridge may be any height above a river's bed."""
    heights = Survey(ground, stack_of(edits)).heights_along(line[:, :2])
    is_deep = np.abs(line[:, 2] - heights) > rules.depth
    for each in edits:
        if each.edit.surface == "water":
            is_deep[is_deep] = ~flag_covered(each, line[is_deep], heights[is_deep])
    return not is_deep.any()


def _rides_on(road: ResolvedEdit, line: Floats, width: float) -> bool:
    if not (road.grading and road.bounds.meets(Rect.around(line).grow(width))):
        return False
    starts, stops = find_runs(road.grading.footprint.distances(Cloud.of(line), width) < width / 2).T
    stations = measure_stations(line)
    longest = _LONGEST_CONTACT * max(width, 2 * road.half_width)
    return bool((stations[stops - 1] - stations[starts] > longest).any())


def _measure_built_grade(
    ground: Ground, edits: Sequence[ResolvedEdit], rules: RouteRules, line: Floats
) -> float:
    """Junctions hold a road to the level of whatever it meets, which can make it steeper."""
    options = RoadSpec(rules.grade, rules.radius, rules.width).options()
    # Banks and structures take most of the time, and do not bear on the grade.
    options |= dict.fromkeys(("cut_angle", "fill_angle", "bridge_height", "tunnel_depth"))
    options["infill"] = 0.0
    resolved = resolve_stack([Corridor(line, **options)], ground, settled=edits, previous=edits)
    return Measurer(ground, resolved).steepest_grade(range(len(edits), len(resolved))) or 0.0
