"""Lay an edit's footprint along its lines.

In this room an edit's *lines* are its rings or its centre line, as arrays with all the columns of
`kernels.edges`. A closed line repeats its first point.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..apply.areas import AreaFootprint, InwardFootprint
from ..apply.footprints import CorridorFootprint, Footprint
from ..apply.junctions import add_junctions
from ..apply.stamps import StampFootprint
from ..arrays import Floats
from ..edits.shape_checks import Structure
from ..edits.shapes import Area, Corridor, Edit, follows_ground, is_uneven
from ..geometry.lines import (
    Run,
    cut_between,
    flag_bends,
    insert_points,
    measure_stations,
    split_at_gaps,
)
from ..kernels.edges import STRENGTH, Z
from .junctions.confluences import fade_offshore
from .junctions.corridors import join_corridor
from .junctions.joiner import has_junctions
from .junctions.ramps import find_aprons
from .spot_heights import flag_spots
from .structures import straighten
from .survey import Survey

#: An end that fades does so over this many widths.
_FADE_WIDTHS = 3


class Layout(NamedTuple):
    """An edit's footprint, once it has been fitted to the earlier footprints that it meets."""

    #: None if the whole edit is left out.
    footprint: Footprint | None
    #: Junctions may have changed the heights of a centre line, and moved its ends.
    lines: Sequence[Floats]
    #: The stretches of a centre line that are left out, bridges among them, as (from, to) stations.
    gaps: Sequence[tuple[float, float]] = ()
    notes: Sequence[str] = ()
    structures: Sequence[Structure] = ()
    joins: Sequence[tuple[float, float]] = ()


def lay_out(edit: Edit, lines: Sequence[Floats], survey: Survey) -> Layout:
    """Make the footprint of lines that are at their target heights, with its junctions."""
    survey = survey.seen_by(edit)
    if isinstance(edit, Area):
        area = _make_area(edit, lines)
        if edit.stamp:
            cell = max(survey.ground.grid.cell_size) if survey.has_ground else 0.0
            return Layout(StampFootprint(area, edit, cell), lines)
        footprint = InwardFootprint(area, edit.blend_width or np.inf) if edit.inward else area
        return Layout(add_junctions(footprint, find_aprons(edit, footprint, survey)), lines)
    (line,) = lines
    line = straighten(edit, line)
    # The user's own points all stay, so that moving one changes no edge but the two beside it.
    if follows_ground(edit):
        line = line[flag_bends(line) | flag_spots(edit, line)]
    joined = join_corridor(edit, line, survey)
    line, *ashore = fade_offshore(edit, joined.line, survey)
    start, end = max(joined.span[0], ashore[0]), min(joined.span[1], ashore[1])
    shifted = [(first - start, last - start) for first, last in joined.gaps]
    corridor = _make_corridor(edit, cut_between(line, start, end), shifted, joined.fillets)
    whole = corridor and add_junctions(corridor, joined.junctions)
    kept = [joined.line] if has_junctions(edit) or edit.structures else lines
    return Layout(whole, kept, joined.gaps, joined.notes, joined.structures, joined.joins)


def make_plain_footprint(edit: Edit, lines: Sequence[Floats]) -> Footprint | None:
    """Make the footprint of all the ground that an edit's lines cover, with no junctions."""
    if isinstance(edit, Area):
        return _make_area(edit, lines)
    return _make_corridor(edit, lines[0], edit.gaps)


def _make_area(edit: Area, rings: Sequence[Floats]) -> AreaFootprint:
    return AreaFootprint(
        [ring[:-1, : Z + 1] for ring in rings],
        margin=edit.margin,
        smooth=edit.joins == "smooth",
        depth=edit.depth,
        shore_width=edit.shore_width,
    )


def _make_corridor(
    edit: Corridor, line: Floats, gaps: Sequence[tuple[float, float]], fillets: Sequence[Run] = ()
) -> Footprint | None:
    if edit.ends == "fade" and not edit.closed:
        line = _fade_ends(line, _FADE_WIDTHS * (edit.width + 2 * edit.margin or edit.blend_width))
    square = edit.ends == "flat" and not edit.closed
    if not (runs := split_at_gaps(Run(line, edit.closed, (square, square)), gaps)):
        return None
    return CorridorFootprint(
        [*runs, *fillets],
        margin=edit.margin,
        smooth=edit.joins == "smooth",
        section=edit.section,
        depth=edit.depth,
        usual_half=edit.width / 2 if is_uneven(edit) else 0.0,
    )


def _fade_ends(line: Floats, length: float) -> Floats:
    """Ramp the line's strength up from zero at each end, over `length` or half of the line."""
    total = measure_stations(line)[-1]
    length = min(length or total, total / 2)
    line = insert_points(line, [length, total - length]).copy()
    stations = measure_stations(line)
    line[:, STRENGTH] *= np.clip(np.minimum(stations, stations[-1] - stations) / length, 0, 1)
    return line
