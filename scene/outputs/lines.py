"""An edit's finished lines, with the radius and tilt that Blender sweeps by."""

import numpy as np

from ...core.arrays import Floats
from ...core.edits.shapes import Corridor
from ...core.geometry import lines as core_lines
from ...core.geometry.lines import stations_of
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.survey import Survey
from ..curves import build
from ..curves.read import RADIUS, TILT, Line


def centre_lines(result: ResolvedEdit, survey: Survey) -> list[Line]:
    """They lie where they did before `offset`. `survey` reads the terrain under the edit."""
    return [_line(result, points, survey) for points in result.lines]


def _line(result: ResolvedEdit, points: Floats, survey: Survey) -> Line:
    edit, closed = result.edit, bool((points[0] == points[-1]).all())
    points = points - np.array([0, 0, edit.offset])
    if edit.target == "relative":  # whose heights count from the ground
        points = core_lines.divided(points, min(survey.ground.grid.cell_size))
        points[:, 2] += np.nan_to_num(survey.heights_along(points))
    line = build.line_through(points, closed=closed).points
    if isinstance(edit, Corridor) and result.sections is not None:
        table = np.column_stack([result.lines[0][:, :2], result.sections])
        halves, falls = core_lines.at_stations(table, stations_of(points))[:, 2:].T
        line[:, RADIUS] = 2 * halves / edit.width if edit.width else line[:, RADIUS]
        # Blender tilts about the line, which climbs, and a cross fall is level along it.
        heading = np.gradient(points, axis=0)
        run, length = np.hypot(*heading[:, :2].T), np.linalg.norm(heading, axis=1)
        line[:, TILT] = np.arctan2(falls * run, length)
    return Line(line[: len(line) - closed], closed)
