"""Make a curve of an edit's finished line, to sweep a road along."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.edits.shapes import Corridor
from ...core.errors import EarthworksError
from ...core.geometry import lines as core_lines
from ...core.geometry.edges import stations_of
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.survey import Survey
from ..curves import build
from ..curves.read import RADIUS, TILT, Line
from ..data.members import collection_of
from ..update.evaluation import Evaluation


def make(terrain: Evaluation, curve: Object) -> Object:
    """The terrain must be up to date."""
    tiles, outcome = terrain.placed(), terrain.outcome
    lines = [
        _line(result, points, Survey(tiles.ground, outcome.below(result)))
        for result in outcome.of(curve)
        for points in result.lines
    ]
    if not lines:
        raise EarthworksError(f"'{curve.name}' has no line while it is muted or broken")
    made = build.new_curve(f"{curve.name[:50]} Centre Line", lines, tiles.frame.to_world)
    collection_of(terrain.root).objects.link(made)
    return made


def _line(result: ResolvedEdit, points: Floats, survey: Survey) -> Line:
    edit, closed = result.edit, bool((points[0] == points[-1]).all())
    points = points - np.array([0, 0, edit.offset])
    if edit.target == "relative":  # whose heights count from the ground
        points = core_lines.divided(points, min(survey.ground.grid.cell_size))
        points[:, 2] += np.nan_to_num(survey.heights_along(points))
    line = build.line_through(points, closed=closed).points
    if isinstance(edit, Corridor):
        drawn = np.column_stack([edit.points[:, :2], edit.radius, edit.cross_falls])
        drawn = core_lines.looped(drawn) if edit.closed else drawn
        line[:, RADIUS], falls = core_lines.at_stations(drawn, stations_of(points))[:, 2:].T
        if result.sections is not None:  # a junction twists the line, and may lengthen it
            halves, falls = result.sections.T
            line[:, RADIUS] = 2 * halves / edit.width if edit.width else line[:, RADIUS]
        # Blender tilts about the line, which climbs, and a cross fall is level along it.
        heading = np.gradient(points, axis=0)
        run, length = np.hypot(*heading[:, :2].T), np.linalg.norm(heading, axis=1)
        line[:, TILT] = np.arctan2(falls * run, length)
    return Line(line[: len(line) - closed], closed)
