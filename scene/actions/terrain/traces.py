"""Trace a terrain as plain curves, which do not follow it: contours, and an edit's centre line."""

from collections.abc import Callable
from functools import partial

from bpy.types import Object

from ....core.arrays import Floats
from ....core.contours import choose_interval, require_some, trace_grid, trace_sharp
from ....core.errors import EarthworksError
from ....core.resolve.survey import Survey
from ....core.terrain.heightfield import Heightfield
from ...curves import splines
from ...curves.points import new_curve
from ...data import units
from ...data.members import collection_of
from ...outputs.surfaces import trace_centre_lines
from ...slicing import Steps, sliced
from ...update import state
from ...update.live_terrain import LiveTerrain
from .. import queries


def prepare_contours(
    root: Object, interval: float | None, *, graded: bool
) -> Steps[tuple[Heightfield, float, Callable[[], list[Floats]]]]:
    """Return a terrain's heights, the interval to use, and a function that traces the contours.

    That function gives (n, 3) lines in the terrain's frame. A closed one repeats its first point.
    """
    field = yield from queries.read_heightfield(root, None, graded=graded)
    interval = choose_interval(field, interval, units.display_unit_of(units.scene_of(root))[1])
    sharp = state.live_terrain_of(root).outcome.sharp if graded else None
    trace = partial(trace_sharp, sharp.terrain) if sharp else trace_grid
    return field, interval, partial(trace, field, interval)


def add_contours(
    root: Object, interval: float | None, *, graded: bool
) -> Steps[tuple[Object, float]]:
    """Return a new curve with a spline for each contour, and the interval between those."""
    _, interval, trace = yield from prepare_contours(root, interval, graded=graded)
    contours = yield from sliced(trace)
    require_some(contours, interval)
    lines = []
    for points in contours:
        closed = bool((points[0] == points[-1]).all())
        lines.append(splines.line_through(points[:-1] if closed else points, closed=closed))
    name = f"{root.name[:45]} {'Contours' if graded else 'Ground Contours'}"
    curve = new_curve(name, lines, state.live_terrain_of(root).placed().frame.to_world)
    curve.show_in_front = True  # or the ground, in which it lies, would break it into dashes
    collection_of(root).objects.link(curve)
    return curve, interval


def add_centre_line(terrain: LiveTerrain, curve: Object) -> Object:
    """Make a curve of an edit's line at its resolved heights. The terrain must be up to date."""
    tiles, outcome = terrain.placed(), terrain.outcome
    lines = [
        line
        for result in outcome.of(curve)
        for line in trace_centre_lines(result, Survey(tiles.ground, outcome.below(result)))
    ]
    if not lines:
        raise EarthworksError(f"'{curve.name}' has no line while it is muted or broken")
    centre_line = new_curve(f"{curve.name[:50]} Centre Line", lines, tiles.frame.to_world)
    collection_of(terrain.root).objects.link(centre_line)
    return centre_line
