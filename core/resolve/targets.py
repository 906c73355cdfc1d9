"""Give an edit's shape its finished heights, reading the ground where its target asks for that."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..apply.area import AreaFootprint
from ..apply.corridor import CROSS_FALL, HALF_WIDTH, STRENGTH, CorridorFootprint, X, Y, Z
from ..apply.footprints import Footprint
from ..apply.inward import InwardFootprint
from ..apply.junctions import Junction, joined
from ..apply.measures import Measures
from ..arrays import Floats
from ..edits.shapes import Area, Corridor, Edit
from ..geometry import lines
from ..geometry.edges import Run, stations_of
from ..kernel.interior import Plane
from ..kernel.nearest import ON_EDGE
from ..steps import Steps
from . import grade_line
from .meeting.corridor import afloat, meets, met
from .meeting.infill import infill_of
from .smoothing import smoothed
from .survey import Survey, windows_over

#: A last column for lines that follow the ground: their heights by the even average. Smooth joins
#: depend a little on which points are dropped as needless, so format 1's heights decide that.
_EVEN = STRENGTH + 1
_FADE_WIDTHS = 3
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
    #: Gives it again, higher by so much. None if it meets nothing, and so can be lifted as it is.
    lifted: "Callable[[float], Targeted] | None" = None


def targeted(edit: Edit, survey: Survey, measures: Measures, reach: float) -> Steps[Targeted]:
    """`reach` is how far the bank is likely to go, which has no say in the result."""
    paths = _paths(edit)
    if edit.target in _FOLLOWING:
        paths = [_followed(edit, path, survey) for path in paths]
    elif edit.target not in ("curve", "relative"):
        plane = yield from _plane_under(edit, paths, survey, measures, reach)
        for path in paths:
            path[:, Z] = plane.at(path[:, X], path[:, Y])
    if any(np.isnan(path[:, Z]).any() for path in paths):
        return Targeted(None, notes=(_NO_GROUND,))
    if edit.target != "balanced":  # whose offset counts from a height that is found later
        for path in paths:
            path[:, Z] += edit.offset
    notes: tuple[str, ...] = ()
    if isinstance(edit, Corridor) and edit.target != "relative":
        notes = _constrain(edit, paths[0], survey)
    return _placed(edit, paths, survey, notes)


def _placed(edit: Edit, paths: list[Floats], survey: Survey, notes: tuple[str, ...]) -> Targeted:
    """The footprint of paths that have their heights, joined to those that it meets."""
    junctions: Sequence[Junction] = ()
    if isinstance(edit, Corridor) and meets(edit):
        line, (start, end), gaps, junctions, report = met(
            edit, _centre_line(edit, paths[0]), survey
        )
        shifted = [(one - start, two - start) for one, two in gaps]
        footprint = _corridor(edit, lines.between(line, start, end), shifted)
        told, sections = (*notes, *report.notes), line[:, [HALF_WIDTH, CROSS_FALL]]
        found = Targeted(footprint, [line[:, : Z + 1]], told, report.marks, sections, gaps)
    else:
        found = Targeted(_footprint(edit, paths), [path[:, : Z + 1] for path in paths], notes)
        if isinstance(edit, Corridor):
            found = found._replace(sections=paths[0][:, [HALF_WIDTH, CROSS_FALL]], gaps=edit.gaps)
    if found.footprint is None:
        return found
    if isinstance(edit, Area) and edit.inward and isinstance(found.footprint, AreaFootprint):
        return found._replace(
            footprint=InwardFootprint(found.footprint, edit.blend_width or np.inf)
        )
    junctions = [*junctions, *infill_of(edit, found.footprint, survey)]

    def lifted(by: float) -> Targeted:
        return _placed(edit, [path + by * np.eye(_EVEN + 1)[Z] for path in paths], survey, notes)

    footprint = joined(found.footprint, junctions)
    meeting = junctions or found.sections is not None
    return found._replace(footprint=footprint, lifted=lifted if meeting else None)


def _paths(edit: Edit) -> list[Floats]:
    """The edit's lines with all of a corridor's columns. Closed ones repeat their first point."""
    paths = []
    for points in edit.lines:
        path = np.zeros((len(points), _EVEN + 1))
        path[:, :Z], path[:, STRENGTH] = points[:, :Z], 1
        if edit.target == "curve":
            path[:, Z] = points[:, Z] if edit.height is None else edit.height
        path[:, HALF_WIDTH], path[:, CROSS_FALL] = edit.half_widths, edit.cross_falls
        paths.append(lines.looped(path) if edit.closed else path)
    return paths


def _footprint(edit: Edit, paths: Sequence[Floats]) -> Footprint | None:
    if isinstance(edit, Area):
        return AreaFootprint(
            [path[:-1, : Z + 1] for path in paths],
            margin=edit.margin,
            smooth=edit.joins == "smooth",
            depth=edit.depth,
            shore_width=edit.shore_width,
        )
    return _corridor(edit, _centre_line(edit, paths[0]), edit.gaps)


def _centre_line(edit: Corridor, path: Floats) -> Floats:
    if edit.target in _FOLLOWING:
        return path[lines.bends(np.delete(path, Z, axis=1)), :_EVEN]
    # The user's own points all stay, so that moving one changes no edge but the two beside it.
    return path[:, :_EVEN]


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


def _followed(edit: Edit, path: Floats, survey: Survey) -> Floats:
    gaps = edit.gaps
    # Smoothed ground needs fewer points, and every point is an edge for the kernel to measure.
    cell = min(survey.ground.grid.cell_size)
    path = lines.with_points_at(path, [station for gap in gaps for station in gap])
    spacing, own, closed = max(cell, edit.smoothing / 16), stations_of(path), edit.closed
    coarse, fine = lines.divided(path, spacing), lines.divided(path[:, :Z], cell)
    stations = lines.divided_stations(own, cell)
    heights = survey.heights_along(fine)
    if isinstance(edit, Corridor):
        heights = afloat(edit, fine, heights, survey)
    heights = grade_line.bridged(stations, heights, gaps)
    local, even = smoothed(stations, heights, edit.smoothing, closed=closed, rough=survey.rough)
    # Format 1 adds the stations up anew, and their rounding keeps a point beside a level reach.
    for column, heights, wanted, given in (
        (Z, local, lines.divided_stations(own, spacing), stations),
        (_EVEN, even, stations_of(coarse), stations_of(fine)),
    ):
        if edit.target == "downhill":
            heights = grade_line.downhill(heights, closed=closed)
        coarse[:, column] = np.interp(wanted, given, heights)
    return coarse


def _plane_under(
    edit: Edit, paths: Sequence[Floats], survey: Survey, measures: Measures, reach: float
) -> Steps[Plane]:
    """The level or the plane that the edit's target takes from the ground. NaN with no ground."""
    # Positions take longer to list than heights, and only a plane needs them.
    places, heights = [np.empty((0, 2))], [np.empty(0)]
    if footprint := _footprint(edit, paths):
        grid = survey.ground.grid
        if len(wider := list(windows_over(footprint.region.grown(reach), grid))) == 1:
            measures.distances(footprint, grid.samples(wider[0]), reach)  # all in one pass
        for window, ground in survey.windows(footprint.region):
            lattice = grid.samples(window)
            on = measures.distances(footprint, lattice, ON_EDGE) < ON_EDGE
            on &= ~np.isnan(ground.ravel())
            heights.append(ground.ravel()[on].astype(np.float64))
            if edit.target == "plane":
                places.append(np.column_stack(lattice.positions(np.flatnonzero(on))))
            yield
    if sum(map(len, heights)) < 4:  # a footprint about the size of a cell: read its lines as well
        cell = min(survey.ground.grid.cell_size)
        points = np.concatenate([lines.divided(path[:, :Z], cell / 2) for path in paths])
        along = survey.heights_along(points)
        places.append(points[~np.isnan(along)])
        heights.append(along[~np.isnan(along)])
    if not len(z := np.concatenate(heights)):
        return Plane(0, 0, np.nan, 0, 0)
    if edit.target == "plane":
        x, y = np.concatenate(places).T
        return Plane.fitted(x, y, z)
    level = (
        z.min() if edit.target == "lowest" else z.max() if edit.target == "highest" else z.mean()
    )
    return Plane(0, 0, float(level), 0, 0)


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
            path[:, _EVEN] = heights
    if grade is not None and edit.target in _FOLLOWING:
        # The limit leaves sharp crests and sags. Averaging moves no end and steepens nothing.
        heights, path[:, _EVEN] = smoothed(
            stations, heights, edit.smoothing / 2, closed=edit.closed, rough=survey.rough
        )
    if grade is not None and (needed := grade_line.steepest(stations, heights)) > grade + 1e-6:
        notes.append(f"The pinned ends need a grade of {needed:.1%}, over the limit of {grade:.1%}")
    path[:, Z] = heights
    return tuple(notes)
