"""Lay out terraces: smooth the terrain under an area, and count it in steps."""

import math

import numpy as np
import shapely

from ..apply.footprints import Footprint
from ..apply.layers import CUT, GROUND
from ..apply.patterns import Pattern
from ..apply.terraces import SQUARE, Terraces
from ..arrays import Floats, Heights, ramp
from ..edits.shapes import Area
from ..field.grid import Grid
from ..field.samples import Cloud
from ..geometry.region import Rect
from ..kernels.compiling import F
from .survey import Survey

#: With no smoothing given, the ground is averaged over this many step heights.
_SMOOTHING = 12.0
#: With no blend width, they run out over this many step heights, or this share of their breadth.
_RUN_OUT, _LONGEST_RUN_OUT = 9.0, 1 / 6
#: With no angle given, a riser stands at this many degrees.
_RISER_ANGLE = 60.0
#: The tables have about this many nodes within the smoothing, and at most about this many in all.
_NODES, _MOST_NODES = 10, 700**2
#: On ground that is too steep for them, the risers take this share of the way.
_MOST_RISER = 0.9
#: A riser stands where the ground is this share of a step under the tread above. That is no round
#: number, so that level ground at a round height does not lie on the riser itself.
_UNDER = 0.4871
#: In metres: the ground is cut along risers that are at most this long in all. A table that is
#: finer than the second length gives them more points, and so they count as longer.
_LONGEST, _FINEST = 300_000, 2.0
#: To find its slope, the terrain is read at this many places a side.
_READINGS = 24
#: Octaves of noise, as a spacing in feature sizes and a strength. The first make risers wind, by so
#: many steps. The second make them end here and there.
_WOBBLE, _FRINGE = ((1.0, 0.9), (0.4, 0.36)), ((0.9, 1.3), (0.35, 0.5))
#: They run out between these numbers of steps above a sea.
_SHORE = 0.6, 2.0
#: Their ends are spread over this share of the run-out, from this roughness on.
_RAGGED, _ROUGH = 0.65, 0.3


def make_terraces(edit: Area, footprint: Footprint, survey: Survey) -> Terraces:
    step, datum = edit.terrace_height, edit.height or 0.0
    smoothing = edit.smoothing or _SMOOTHING * step
    grid = _lay_grid(footprint.bounds.clip(survey.ground.grid.bounds), smoothing)
    spacing = grid.cell_size[0]
    smooth = _smooth_terrain(grid, smoothing, survey)
    steps = (smooth - datum) / step + _UNDER
    pattern = Pattern.of(edit, edit.feature_size or 2 * smoothing)
    nodes = Cloud.of(grid.samples(grid.whole).points)
    wobble = pattern.make_noise(nodes, _WOBBLE, 0).reshape(grid.shape)
    fringe = pattern.make_noise(nodes, _FRINGE, 1).reshape(grid.shape)
    steps += edit.roughness * wobble
    ragged = _RAGGED * min(edit.roughness / _ROUGH, 1)
    setbacks = F(ragged) * ramp(fringe, -0.5, 0.5)
    for flood in survey.find_floods(footprint.region):
        # They run out above the shore, or a tread could lie in the water's surface.
        wet = np.interp((smooth - flood.level) / step, _SHORE, (1, 0)).astype(F)
        wet *= flood.outline.covers(grid.samples(grid.whole)).reshape(grid.shape)
        setbacks = np.fmax(setbacks, wet)

    wall = min(edit.wall_height, step)
    angles = [each for each in (edit.cut_angle, edit.fill_angle) if each] or [_RISER_ANGLE]
    run = (step - wall) * float(np.mean(1 / np.tan(np.radians(angles))))
    # A riser's width on the plan, as the share of a step that the ground gains across it.
    width = np.minimum(run * np.hypot(*np.gradient(steps, spacing)), _MOST_RISER)
    toes, crests = (steps + width / 2).astype(F), (steps - width / 2).astype(F)
    length = _measure_risers(toes, max(spacing, _FINEST * edit.metre))
    return Terraces(
        footprint,
        grid,
        toes,
        crests,
        setbacks,
        1 - ragged,
        datum + edit.offset,
        step,
        wall,
        layers=(edit.paint or GROUND, edit.bank_paint or CUT),
        run_out=edit.blend_width or min(_RUN_OUT * step, _LONGEST_RUN_OUT * edit.breadth) or step,
        is_crowded=length > _LONGEST * edit.metre,
    )


def _measure_risers(toes: Heights, spacing: float) -> float:
    """Return roughly how long all the risers of a table are, on the plan."""
    rises = (np.nansum(np.abs(np.diff(toes, axis=axis)), dtype=np.float64) for axis in (0, 1))
    return math.hypot(*rises) * spacing


def measure_slope(outline: Floats, survey: Survey) -> float:
    """Return the terrain's usual slope within the hull of (n, 2+) points, or NaN if it has none."""
    west, south, east, north = Rect.around(outline)
    xs, ys = np.linspace(west, east, _READINGS), np.linspace(south, north, _READINGS)
    x, y = (each.ravel() for each in np.meshgrid(xs, ys))
    heights = survey.heights_at(Cloud(x, y)).reshape(_READINGS, -1)
    spacings = (max(each[1] - each[0], 1e-9) for each in (ys, xs))
    slopes = np.hypot(*np.gradient(heights, *spacings)).ravel()
    inside = shapely.intersects_xy(shapely.multipoints(outline[:, :2]).convex_hull, x, y)
    known = slopes[inside & ~np.isnan(slopes)]
    return float(np.median(known)) if len(known) else math.nan


def _lay_grid(rect: Rect, smoothing: float) -> Grid:
    """Cover a rectangle with nodes that hold still while the outline is dragged."""
    if min(rect.size) < 0:  # the outline misses the terrain
        rect = Rect(0.0, 0.0, 0.0, 0.0)
    spacing = max(smoothing / _NODES, math.sqrt(math.prod(rect.size) / _MOST_NODES))
    spacing = 2.0 ** round(math.log2(max(spacing, SQUARE * max(rect.size) / _MOST_NODES)))
    side = SQUARE * spacing
    west, south, east, north = (math.floor(each / side) for each in rect.grow(2 * spacing))
    shape = SQUARE * (north + 1 - south), SQUARE * (east + 1 - west)
    return Grid(shape, (spacing, spacing), (west * side, south * side))


def _smooth_terrain(grid: Grid, smoothing: float, survey: Survey) -> Floats:
    """Return the terrain's weighted mean round each node. It is NaN if there is no ground near."""
    spacing = grid.cell_size[0]
    radius = max(0.75 * smoothing / spacing, 1.5)
    margin = math.floor(radius)
    weights = (1 - (np.arange(-margin, margin + 1) / radius) ** 2) ** 2
    nodes = grid.samples(grid.whole.grow(margin))
    # Past its border the terrain counts as running on level.
    west, south, east, north = survey.ground.grid.bounds
    places = Cloud.of(nodes.points.clip((west, south), (east, north)))
    heights = survey.heights_at(places).reshape(nodes.shape)
    sums = np.array([np.nan_to_num(heights), ~np.isnan(heights)], np.float64)
    for count in grid.shape:
        # Running sums would be quicker, but a change in one place would alter bits everywhere.
        shifted = (weight * sums[:, at : at + count] for at, weight in enumerate(weights))
        sums = np.ascontiguousarray(sum(shifted, np.zeros(1)).swapaxes(1, 2))
    return np.asarray(sums[0] / np.where(sums[1] > 0, sums[1], np.nan))
