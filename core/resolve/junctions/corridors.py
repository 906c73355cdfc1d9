"""Fit a corridor's line to the earlier footprints that it touches, and to its own loops.

Its ends are first brought onto its neighbours. Wherever it then touches one, it is held to that
neighbour's heights, or over water to those of a deck. Its grade line is solved through all the
holds, and each contact becomes a `Junction` for the footprint.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...apply.areas import AreaFootprint
from ...apply.footprints import CorridorFootprint
from ...apply.junctions import EarlierFootprint, Junction
from ...arrays import Floats, Indices
from ...edits.shapes import Corridor, Structure
from ...field.samples import Cloud
from ...geometry.lines import Run, measure_stations, measure_swing
from ...geometry.region import Rect, Region
from ...kernels.banks import Bank
from ...kernels.edges import HALF_WIDTH, Z
from ...kernels.scalars import ON_EDGE
from ..survey import Survey
from . import notes, plan
from .bridges import build_bridges
from .course import CENTRE, NEAR, Course
from .holds import Holds
from .neighbours import Contact, Neighbour, find_contacts
from .notes import Note, name_side, note_at

_WHOLE_LINE = 0.0, math.inf
#: In half-widths: how far a loop's first pass counts as a footprint beyond the place of the loop,
#: and how far its second pass is searched for contacts.
_FIRST_PASS, _SECOND_PASS = 4, 6


class JoinedLine(NamedTuple):
    line: Floats
    #: The stations between which the line needs a footprint. An end deep in a neighbour needs none.
    span: tuple[float, float]
    #: The corridor's own gaps, and then its bridges.
    gaps: Sequence[tuple[float, float]]
    junctions: Sequence[Junction]
    notes: Sequence[Note]
    structures: Sequence[Structure]


def has_junctions(edit: Corridor) -> bool:
    """Whether a corridor joins or bridges the earlier footprints that it touches."""
    return (edit.meet or edit.clearance is not None) and edit.target != "relative"


def raise_to_water(edit: Corridor, points: Floats, heights: Floats, survey: Survey) -> None:
    """Change the `heights` of (n, 2) points from the bed to the level of any water that is met."""
    if not has_junctions(edit) or (edit.surface != "water" and edit.clearance is None):
        return
    for each in map(Neighbour.of, survey.find_protected(Region.along(points, 0.0))):
        if each.is_water and each.is_true and (on := each.plan.covers(Cloud.of(points))).any():
            heights[on] = each.levels_at(points[on], ON_EDGE)


def join_corridor(edit: Corridor, line: Floats, survey: Survey) -> JoinedLine:
    """Fit a centre line, which has all the columns of `kernels.edges`, to its neighbours."""
    half_width = float(line[:, HALF_WIDTH].max()) + edit.margin
    half_width = half_width or edit.blend_width / 4 or float(measure_stations(line)[-1]) / 100
    forced = tuple(it for it in map(Structure._make, edit.structures) if it.kind != "ground")
    gaps = *edit.gaps, *(each[1:] for each in forced)
    course = Course(line, edit.closed, edit.margin, half_width, gaps, forced)
    is_river, to_join, to_bridge = edit.surface == "water", [], []
    around = Region.along(line, (2 * NEAR + 1) * half_width)
    for each in map(Neighbour.of, survey.find_protected(around)):
        if each.is_water and edit.clearance is not None:
            to_bridge.append(each)
        elif edit.meet and (each.is_water or not is_river):  # water joins only water
            to_join.append(plan.open_ends(each, course))

    sides = () if edit.closed else (0, 1)
    for side in sides:
        course = plan.snap_end(course, side, to_join)
    for side in sides if is_river else ():
        course = plan.extend_mouth(course, side, to_join, edit.depth)
    # A line whose headings all lie within a half circle never comes back to itself.
    may_loop = edit.meet and not is_river and measure_swing(course.line) > math.pi
    if may_loop and not edit.closed:
        course = _snap_ends_to_itself(course)

    joiner = _Joiner(edit, course, survey)
    for each in to_join:
        for contact in find_contacts(each, course, course.built):
            joiner.join(contact)
    for first, second in course.find_loops() if may_loop else ():
        joiner.join_loop(first, second)
    if to_bridge:
        joiner.bridge(to_bridge)
    return joiner.finish()


def _make_own_neighbour(course: Course, points: Floats, index: Indices) -> Neighbour:
    """Return one pass of a loop as a footprint for the other pass to meet."""
    run = Run(points[course.flag_around(index, _FIRST_PASS)], closed=False)
    footprint = CorridorFootprint([run], margin=course.margin)
    return Neighbour(EarlierFootprint(footprint, footprint, Bank(cut=1.0, fill=1.0)), is_own=True)


def _snap_ends_to_itself(drawn: Course) -> Course:
    course = drawn
    for first, second in drawn.find_loops():
        if second.max() == len(drawn.stations) - 1:
            earlier = plan.open_ends(_make_own_neighbour(drawn, drawn.points, first), drawn, [1])
            course = plan.snap_end(course, 1, [earlier])
        elif first.min() == 0:
            course = plan.snap_end(course, 0, [_make_own_neighbour(drawn, drawn.points, second)])
    return course


class _Joiner:
    """Gathers what each contact of a course asks of it, until `finish` solves the line."""

    def __init__(self, edit: Corridor, course: Course, survey: Survey) -> None:
        self._edit, self._course, self._survey = edit, course, survey
        self._holds: Holds | None = None
        #: The contacts at which the line is held to the neighbour.
        self._joined: list[Contact] = []
        #: Each contact that needs a junction, and whether the corridor lies in its surface.
        self._touched: list[tuple[Contact, bool]] = []
        self._gaps = list(course.gaps)
        self._structures = list(course.structures)
        self._notes: list[Note] = []

    @property
    def holds(self) -> Holds:
        """They are made on first use. A corridor that touches nothing keeps its line as it is."""
        self._holds = self._holds or Holds(self._edit, self._course)
        return self._holds

    def join(self, contact: Contact) -> None:
        """Hold the line to a neighbour, unless the two are too far apart in height."""
        course, neighbour, index = self._course, contact.neighbour, contact.index
        if neighbour.is_own and not contact.crosses:
            return
        heights = self._read_heights(contact)
        rises = course.points[index, Z] - heights[CENTRE]
        rise = float(np.nan_to_num(rises[np.abs(rises).argmin()]))
        side = name_side(rise)
        if neighbour.is_own and abs(rise) > 2 * course.half_width:
            wording = f"It passes {{}} {side} itself, {{}} along. Leave out a stretch there"
            self._notes.append(note_at(course, index, wording, abs(rise)))
        elif contact.crosses or abs(rise) < course.half_width / 2:
            self.holds.lay_on(index, heights, contact.distances)
            self._joined.append(contact)
            self._touched.append((contact, neighbour.is_true))
        else:
            wording = f"It overlaps an earlier edit, {{}} {side} that, {{}} along. Move them apart"
            self._notes.append(note_at(course, index, wording, abs(rise)))
            self._touched.append((contact, False))

    def join_loop(self, first: Indices, second: Indices) -> None:
        """Hold the `second` pass through a place to the `first`, which then stays as it is."""
        course, points, count = self._course, self.holds.solve(), len(self._joined)
        earlier = _make_own_neighbour(course, points, first)
        if first.min() == 0:
            earlier = plan.open_ends(earlier, course, [1])
        near_first, near_second = (course.flag_around(it, _SECOND_PASS) for it in (first, second))
        for contact in find_contacts(earlier, course, near_second & ~near_first & course.built):
            self.join(contact)
        if len(self._joined) > count:
            index = np.flatnonzero(course.flag_around(first, _FIRST_PASS))
            self.holds.fix(index, points[index, Z])

    def bridge(self, waters: Sequence[Neighbour]) -> None:
        course, crossings = self._course, []
        for water in waters:
            for contact in find_contacts(water, course, np.ones(len(course.stations), bool)):
                if contact.crosses and water.is_true:
                    crossings.append(contact)
                elif course.built[contact.index].any():
                    wording = "Its edge is over water, {} along. Move it aside"
                    self._notes.append(note_at(course, contact.index, wording))
                    self._touched.append((contact, False))
        if crossings:
            gaps, told = build_bridges(self._edit, course, crossings, self.holds, self._survey)
            self._gaps += gaps
            self._structures += (Structure("bridge", *gap) for gap in gaps)
            self._notes += told

    def finish(self) -> JoinedLine:
        edit, course, line, told = self._edit, self._course, self._course.line, self._notes
        if self._holds:
            points = self._holds.solve()
            line = self._holds.thin(points)
            told += notes.note_missed_levels(course, self._holds.heights - points[:, Z])
            if edit.max_grade is not None:
                told += notes.note_steep_stretches(line, edit.max_grade)
        for side in (0, 1) if edit.meet and not edit.closed and self._survey.has_ground else ():
            if not any(self._reaches_end(contact, side) for contact in self._joined):
                told += notes.note_free_end(line, side, self._gaps, course.half_width, self._survey)
        start, end = span = self._find_span()
        if len(self._gaps) > len(course.gaps) or span != _WHOLE_LINE:
            # No corner is rounded out onto a bridge, or onto a stretch that has been cut off.
            margin = 2 * course.half_width
            cut_off = (-math.inf, start - margin), (end + margin, math.inf)
            course = replace(course, gaps=(*self._gaps, *cut_off))
        junctions = (self._make_junction(course, *each) for each in self._touched)
        structures = sorted(self._structures, key=lambda each: each.start)
        return JoinedLine(line, span, self._gaps, list(filter(None, junctions)), told, structures)

    def _read_heights(self, contact: Contact) -> Floats:
        """Return the (3, n) heights that a contact would hold the tracks to. They may be NaN."""
        course, neighbour, index = self._course, contact.neighbour, contact.index
        if neighbour.is_true:
            read = neighbour.levels_at if self._edit.surface == "water" else neighbour.heights_at
            return read(course.tracks[:, index], 3 * course.half_width)
        heights = np.full(contact.distances.shape, np.nan)
        if self._survey.has_ground and contact.crosses:
            on = contact.distances[CENTRE] < ON_EDGE
            heights[:, on] = self._survey.heights_along(course.points[index[on], :2])
        return heights

    def _reaches_end(self, contact: Contact, side: int) -> bool:
        return bool(contact.index[-side] == side * (len(self._course.stations) - 1))

    def _find_span(self) -> tuple[float, float]:
        """Stop a round end once it is wholly on a neighbour, or its cap could poke out beyond."""
        edit, (start, end) = self._edit, _WHOLE_LINE
        if edit.ends != "round" or edit.closed or edit.surface == "water":
            return _WHOLE_LINE
        for contact in self._joined:
            inside = self._course.stations[contact.index[(contact.distances < ON_EDGE).all(axis=0)]]
            at_start, at_end = self._reaches_end(contact, 0), self._reaches_end(contact, 1)
            if len(inside) and at_start and not at_end:
                start = max(start, inside[-1])
            if len(inside) and at_end and not at_start:
                end = min(end, inside[0])
        return (start, end) if start < end else _WHOLE_LINE

    def _make_junction(self, course: Course, contact: Contact, is_flush: bool) -> Junction | None:
        neighbour, unit = contact.neighbour, course.half_width
        core = Rect.around(course.points[contact.index]).grow(unit + course.step)
        surface = None if neighbour.is_own else neighbour.surface
        is_river = self._edit.surface == "water"
        junction = Junction(surface, core, blend=is_flush * unit / 2, cuts=is_river)
        if is_flush and not neighbour.is_water and (rings := plan.round_corners(contact, course)):
            corners = AreaFootprint(rings)
            core = Rect.enclose([core, corners.bounds])
            junction = replace(junction, core=core, patch=corners, radius=plan.CORNER_RADIUS * unit)
        neighbour.record(junction.region.bounds, 3 * unit, self._survey)
        return junction if surface or junction.patch else None
