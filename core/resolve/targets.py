"""Give an edit's shape its finished heights, reading the ground where its target asks for that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..apply.area import AreaFootprint, InwardFootprint
from ..apply.corridor import CorridorFootprint
from ..apply.footprints import Footprint
from ..apply.junctions import joined
from ..arrays import Floats
from ..edits.shapes import Area, Corridor, Edit
from ..geometry import lines
from ..geometry.lines import Run, stations_of
from ..kernels.edges import COLUMNS, CROSS_FALL, HALF_WIDTH, STRENGTH, X, Y, Z
from ..kernels.lines import smooth_heights
from . import grade_line
from .levels import goes_by_cells, plane_under
from .meeting.corridor import afloat, meets, met
from .meeting.pads import find_junctions
from .survey import Survey

_FADE_WIDTHS = 3
#: Followed ground is read so many times in a corridor's width, or across an area. No more than so
#: many readings are needed over the length that it is smoothed by.
_STEPS_ACROSS, _AREA_STEPS, _MOST_SMOOTHED = 8, 64, 80
_FOLLOWING = ("follow", "downhill")
_NO_GROUND = "There is no ground under it to take a height from"


class Targeted(NamedTuple):
    """An edit's footprint, or None if it has none, and what there is to tell the user of it."""

    footprint: Footprint | None
    #: The rings or the centre line as resolved, with (x, y, z) points.
    lines: Sequence[Floats] = ()
    notes: tuple[str, ...] = ()
    #: The stretches of a centre line that the notes speak of.
    marks: Sequence[Floats] = ()
    #: For each point of a centre line: its half-width and cross fall.
    sections: Floats | None = None
    #: The stretches of a centre line that are left out, as (from, to) along it.
    gaps: Sequence[tuple[float, float]] = ()


def aim_lines(edit: Edit, survey: Survey) -> tuple[list[Floats], tuple[str, ...]]:
    """The edit's lines at their target's heights, and what could not be met.

    They have all of a footprint's columns. A balanced edit's are at the ground's mean height, with
    no offset as yet. There are none if there is no ground to take a height from.
    """
    paths = _paths(edit)
    if edit.target in _FOLLOWING:
        paths = [_followed(edit, path, survey) for path in paths]
    elif edit.target not in ("curve", "relative"):
        own = _area(edit, paths) if isinstance(edit, Area) else _corridor(edit, paths[0], edit.gaps)
        plane = plane_under(edit, own, paths, survey)
        for path in paths:
            path[:, Z] = plane.at(path[:, X], path[:, Y])
    if any(np.isnan(path[:, Z]).any() for path in paths):
        return [], (_NO_GROUND,)
    for path in paths if edit.target != "balanced" else ():
        path[:, Z] += edit.offset
    if isinstance(edit, Corridor) and edit.target != "relative":
        return paths, _constrain(edit, paths[0], survey)
    return paths, ()


def place_lines(edit: Edit, paths: list[Floats], lift: float, survey: Survey) -> Targeted:
    """The footprint of what `aim_lines` gave, raised by `lift`, and joined to those it meets."""
    if not paths:
        return Targeted(None)
    paths = [path + lift * np.eye(COLUMNS)[Z] for path in paths] if lift else paths
    if isinstance(edit, Area):
        area = _area(edit, paths)
        footprint: Footprint = (
            InwardFootprint(area, edit.blend_width or np.inf) if edit.inward else area
        )
        footprint = joined(footprint, find_junctions(edit, footprint, survey))
        return Targeted(footprint, [path[:, : Z + 1] for path in paths])
    line = _centre_line(edit, paths[0])
    if not meets(edit):
        sections = paths[0][:, HALF_WIDTH : CROSS_FALL + 1]
        own = _corridor(edit, line, edit.gaps)
        return Targeted(own, [paths[0][:, : Z + 1]], sections=sections, gaps=edit.gaps)
    line, (start, end), gaps, junctions, report = met(edit, line, survey)
    shifted = [(one - start, two - start) for one, two in gaps]
    own = _corridor(edit, lines.between(line, start, end), shifted)
    told, sections = (tuple(report.notes), report.marks), line[:, HALF_WIDTH : CROSS_FALL + 1]
    return Targeted(own and joined(own, junctions), [line[:, : Z + 1]], *told, sections, gaps)


def _paths(edit: Edit) -> list[Floats]:
    """The edit's lines with all of a footprint's columns. Closed ones repeat their first point."""
    paths = []
    for points in edit.lines:
        path = np.zeros((len(points), COLUMNS))
        path[:, :Z], path[:, STRENGTH] = points[:, :Z], 1
        if edit.target == "curve":
            path[:, Z] = points[:, Z] if edit.height is None else edit.height
        path[:, HALF_WIDTH], path[:, CROSS_FALL] = edit.half_widths, edit.cross_falls
        paths.append(lines.looped(path) if edit.closed else path)
    return paths


def _area(edit: Area, paths: Sequence[Floats]) -> AreaFootprint:
    return AreaFootprint(
        [path[:-1, : Z + 1] for path in paths],
        margin=edit.margin,
        smooth=edit.joins == "smooth",
        depth=edit.depth,
        shore_width=edit.shore_width,
    )


def _centre_line(edit: Corridor, path: Floats) -> Floats:
    # The user's own points all stay, so that moving one changes no edge but the two beside it.
    return path[lines.bends(path)] if edit.target in _FOLLOWING else path


def _corridor(
    edit: Corridor, path: Floats, gaps: Sequence[tuple[float, float]]
) -> Footprint | None:
    if edit.ends == "fade" and not edit.closed:
        path = _faded(path, _FADE_WIDTHS * (edit.width + 2 * edit.margin or edit.blend_width))
    square = edit.ends == "flat" and not edit.closed
    runs = lines.runs_between(Run(path, edit.closed, (square, square)), gaps)
    if not runs:
        return None
    smooth = edit.joins == "smooth"
    return CorridorFootprint(
        runs, margin=edit.margin, smooth=smooth, section=edit.section, depth=edit.depth
    )


def _faded(path: Floats, length: float) -> Floats:
    total = stations_of(path)[-1]
    length = min(length or total, total / 2)
    path = lines.with_points_at(path, [length, total - length])
    stations = stations_of(path)
    path[:, STRENGTH] = np.clip(np.minimum(stations, stations[-1] - stations) / length, 0, 1)
    return path


def _step_along(edit: Edit, survey: Survey) -> float:
    cell = min(survey.ground.grid.cell_size)
    if goes_by_cells(edit, survey):
        return cell
    own = edit.breadth / (_STEPS_ACROSS if edit.is_corridor else _AREA_STEPS)
    # A power of two, so that the places hold still while a width is dragged.
    return min(cell, 2.0 ** round(math.log2(max(own, edit.smoothing / _MOST_SMOOTHED) or cell)))


def _followed(edit: Edit, path: Floats, survey: Survey) -> Floats:
    step, gaps = _step_along(edit, survey), edit.gaps
    path = lines.with_points_at(path, [station for gap in gaps for station in gap])
    fine, stations = lines.divided_with_stations(path[:, :Z], step)
    heights = survey.heights_along(fine)
    if isinstance(edit, Corridor):
        heights = afloat(edit, fine, heights, survey)
    heights = grade_line.bridged(stations, heights, gaps)
    heights = smooth_heights(stations, heights, edit.smoothing, closed=edit.closed)
    if edit.target == "downhill":
        heights = grade_line.downhill(heights, closed=edit.closed)
    # Smoothed ground needs fewer points, and every point is an edge for the kernels to measure.
    coarse, wanted = lines.divided_with_stations(path, max(step, edit.smoothing / 16))
    coarse[:, Z] = np.interp(wanted, stations, heights)
    return coarse


def _constrain(edit: Corridor, path: Floats, survey: Survey) -> tuple[str, ...]:
    """Hold a centre line to its grade and pins, in place. Return what could not be met."""
    stations, heights, grade = stations_of(path), path[:, Z], edit.max_grade
    river = edit.target == "downhill"
    notes = []
    if grade is not None:
        heights = grade_line.within_grade(
            stations, heights, grade, closed=edit.closed, cut_only=river
        )
    if edit.pin != "none" and not edit.closed:
        held = np.array([edit.pin != "end", edit.pin != "start"])
        ends = np.full(2, np.nan)
        ends[held] = [survey.heights_along(end[None])[0] for end in path[[0, -1]][held]]
        if np.isnan(ends[held]).any():
            notes.append("A pinned end has no ground under it")
        heights = grade_line.pinned(stations, heights, ends, grade)
        if river:  # spreading the correction may have tipped level reaches uphill
            heights = np.maximum(grade_line.downhill(heights, closed=False), heights[[0, -1]].min())
    if grade is not None and edit.target in _FOLLOWING:
        # The limit leaves sharp crests and sags. Averaging moves no end and steepens nothing.
        heights = smooth_heights(stations, heights, edit.smoothing / 2, closed=edit.closed)
    if grade is not None and (needed := grade_line.steepest(stations, heights)) > grade + 1e-6:
        notes.append(f"The pinned ends need a grade of {needed:.1%}, over the limit of {grade:.1%}")
    path[:, Z] = heights
    return tuple(notes)
