"""Gather what each contact of a course asks of it, and solve its line through all of that.

The line is held to a neighbour that it joins, and clear of one that it passes or bridges. Then each
join becomes a `Junction` for the footprint, and the bridges and tunnels are placed.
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
from ...edits.shape_checks import Structure
from ...edits.shapes import Corridor, is_bedded
from ...geometry.lines import Run, measure_stations
from ...geometry.region import Rect
from ...kernels.banks import Bank
from ...kernels.edges import Z
from ...kernels.scalars import ON_EDGE
from ..sizes import HEADROOM, measure_metre
from ..structures import find_by_depth, is_plain, overlaps, select, settle, subtract
from ..survey import Survey
from . import confluences, notes, passes, plan
from .bridges import Crossing, build_bridges
from .course import CENTRE, Course
from .holds import Holds
from .neighbours import Contact, Neighbour, find_contacts
from .notes import Note, name_side, note_at

_WHOLE_LINE = 0.0, math.inf
#: In half-widths: how far a loop's first pass counts as a footprint beyond the place of the loop,
#: and how far its second pass is searched for contacts.
_FIRST_PASS, _SECOND_PASS = 4, 6
#: A contact within this many half-widths of a marked bridge or tunnel may lie on its ramp.
_RAMP = 6


class JoinedLine(NamedTuple):
    line: Floats
    #: The stations between which the line needs a footprint. An end deep in a neighbour needs none.
    span: tuple[float, float]
    #: The corridor's own gaps, and then its bridges and tunnels.
    gaps: Sequence[tuple[float, float]]
    junctions: Sequence[Junction]
    notes: Sequence[Note]
    structures: Sequence[Structure]
    #: The stretches that are held to a neighbour.
    joins: Sequence[tuple[float, float]]
    #: Short channels that round the corners of a river's confluences.
    fillets: Sequence[Run]


def has_junctions(edit: Corridor) -> bool:
    """Whether a corridor joins, passes or bridges the earlier footprints that it touches."""
    meets = edit.meet or edit.clearance is not None or not is_plain(edit)
    return meets and edit.target != "relative"


def make_own_neighbour(course: Course, points: Floats, index: Indices) -> Neighbour:
    """Return one pass of a loop as a footprint for the other pass to meet."""
    run = Run(points[course.flag_around(index, _FIRST_PASS)], closed=False)
    footprint = CorridorFootprint([run], margin=course.margin)
    return Neighbour(EarlierFootprint(footprint, footprint, Bank(cut=1.0, fill=1.0)), is_own=True)


def _measure_rise(points: Floats, index: Indices, heights: Floats) -> float:
    """Return how far some points lie above a neighbour's (3, n) heights, where they are nearest."""
    rises = points[index, Z] - heights[CENTRE]
    return float(np.nan_to_num(rises[np.abs(rises).argmin()]))


class Joiner:
    """Gathers what each contact of a course asks of it, until `finish` solves the line."""

    def __init__(self, edit: Corridor, course: Course, survey: Survey) -> None:
        self._edit, self._course, self._survey = edit, course, survey
        self._holds: Holds | None = None
        #: The contacts at which the line is held to the neighbour.
        self._joined: list[Contact] = []
        #: Each contact that needs a junction, and whether the corridor lies in its surface.
        self._touched: list[tuple[Contact, bool]] = []
        #: Each contact that the line passes over (1) or under (-1). Once the joins are all known,
        #: each becomes a crossing.
        self._passes: list[tuple[Contact, int]] = []
        self._crossings: list[Crossing] = []
        self._over_water: list[tuple[float, float]] = []
        self._fillets: list[Run] = []
        self._notes: list[Note] = []
        #: Notes on overlaps, which do no harm if the line turns out to be off the ground there.
        self._clashes: list[Note] = []

    @property
    def holds(self) -> Holds:
        """They are made on first use. A corridor that touches nothing keeps its line as it is."""
        self._holds = self._holds or Holds(self._edit, self._course)
        return self._holds

    def meet(self, contact: Contact) -> None:
        """Join a neighbour, or else note that the line is to pass over or under it."""
        if parts := self._split_slip_road(contact):
            self._touched.append((contact, False))
        for part in parts or [contact]:
            self._meet_part(part)

    def _split_slip_road(self, contact: Contact) -> list[Contact]:
        """Return the parts of a contact whose run alongside must be free to ramp, or else none.

        A slip road forks off, runs alongside and then passes under, all in one contact.
        """
        course = self._course
        parts = [] if is_plain(self._edit) or contact.neighbour.span else contact.split()
        if len(parts) == 1 and (
            len(parts[0].index) == len(contact.index) or self._choose_way(contact)
        ):
            return []
        around = np.flatnonzero(course.flag_around(contact.index, _RAMP))
        is_ramp = course.find_marked(around) in ("bridge", "tunnel")
        return parts if is_ramp or any(map(self._choose_way, parts)) else []

    def _choose_way(self, contact: Contact) -> int:
        rise = _measure_rise(self._course.points, contact.index, self._read_heights(contact))
        return passes.choose_way(self._edit, self._course, contact, rise)

    def _meet_part(self, contact: Contact) -> None:
        course, neighbour, index = self._course, contact.neighbour, contact.index
        heights = self._read_heights(contact)
        # A road that is joined to the ground beside a structure, or under it, lies at that height.
        is_laid = bool(neighbour.span and self._holds and self._holds.is_laid(index))
        rise = _measure_rise(self.holds.solve() if is_laid else course.points, index, heights)
        is_level = abs(rise) < course.half_width / 2
        way = passes.choose_way(self._edit, course, contact, rise)
        if is_laid:
            way = 0 if is_level else (1 if rise > 0 else -1) * contact.crosses
        if way:
            self._passes.append((contact, way))
        elif self._edit.meet and (contact.crosses or not neighbour.span):
            self._join(contact, heights, rise)

    def _join(self, contact: Contact, heights: Floats, rise: float) -> None:
        """Hold the line to a neighbour, unless the two are too far apart in height."""
        course, neighbour, index = self._course, contact.neighbour, contact.index
        side = name_side(rise)
        if neighbour.is_own and abs(rise) > 2 * course.half_width:
            wording = f"It passes {{}} {side} itself, {{}} along. Leave out a stretch there"
            self._clashes.append(note_at(course, index, wording, abs(rise)))
        elif contact.crosses or abs(rise) < course.half_width / 2:
            if not confluences.is_laid(self._edit):
                self.holds.lay_on(index, heights, contact.distances)
            self._joined.append(contact)
            if neighbour.span:
                unit = course.half_width
                around = Rect.around(course.points[index]).grow(unit)
                neighbour.record(around, 3 * unit, self._survey)
            else:
                self._touched.append((contact, neighbour.is_true))
        else:
            wording = f"It overlaps an earlier edit, {{}} {side} that, {{}} along. Move them apart"
            has_headroom = abs(rise) > HEADROOM * measure_metre(self._edit)
            told = self._clashes if has_headroom else self._notes
            told.append(note_at(course, index, wording, abs(rise)))
            self._touched.append((contact, False))

    def meet_loop(self, first: Indices, second: Indices) -> None:
        """Fit one pass through a place to the other, which then stays as it is."""
        course, points = self._course, self.holds.solve()
        count = len(self._joined) + len(self._passes)
        way, taker = passes.choose_loop_way(
            self._edit, course, points, (first, second), self._survey
        )
        if not taker:
            first, second = second, first
        earlier = make_own_neighbour(course, points, first)
        if first.min() == 0:
            earlier = plan.open_ends(earlier, course, [1])
        near_first, near_second = (course.flag_around(it, _SECOND_PASS) for it in (first, second))
        for contact in find_contacts(earlier, course, near_second & ~near_first & course.built):
            if contact.crosses and way:
                self._passes.append((contact, way))
            elif contact.crosses and self._edit.meet:
                heights = self._read_heights(contact)
                self._join(contact, heights, _measure_rise(course.points, contact.index, heights))
        if len(self._joined) + len(self._passes) > count:
            index = np.flatnonzero(course.flag_around(first, _FIRST_PASS))
            self.holds.fix(index, points[index, Z])

    def cross(self, waters: Sequence[Neighbour]) -> None:
        """Hold the line clear of the roads that it passes, and carry it over some waters."""
        edit, course, to_bridge = self._edit, self._course, []
        for water in waters:
            for contact in find_contacts(water, course, np.ones(len(course.stations), bool)):
                if contact.crosses and water.is_true:
                    if course.find_marked(contact.index) == "ground":  # a ford
                        self._join(contact, self._read_heights(contact), 0.0)
                    elif self._choose_way(contact) < 0:
                        self._passes.append((contact, -1))
                    else:
                        to_bridge.append(contact)
                elif course.built[contact.index].any():
                    wording = "Its edge is over water, {} along. Move it aside"
                    self._clashes.append(note_at(course, contact.index, wording))
                    self._touched.append((contact, False))
        if self._passes:
            self._crossings = [
                passes.find_room(edit, course, *it, self.holds) for it in self._passes
            ]
            passes.hold_clear(edit, course, self._crossings, self.holds)
        if to_bridge:
            self._over_water, told = build_bridges(
                edit, course, to_bridge, self.holds, self._survey
            )
            self._notes += told

    def finish(self) -> JoinedLine:
        edit, course, line, told = self._edit, self._course, self._course.line, self._notes
        needed = [Structure("bridge", *each) for each in self._over_water]
        if self._holds:
            points = self._holds.solve()
            line = self._holds.thin(points)
            needed += self._place_structures(points[:, Z])
            told += notes.note_missed_levels(course, self._holds.heights - points[:, Z])
            if edit.max_grade is not None:
                told += notes.note_steep_stretches(line, edit.max_grade)
        start, end = span = self._find_span()
        structures = self._settle(line, needed)
        off_ground = select(structures, "bridge", "tunnel")
        told[:0] = (each for each in self._clashes if subtract([each.stretch], off_ground))
        meant = [*course.gaps, *self._over_water, *select(course.structures, "bridge", "tunnel")]
        has_ends = not is_bedded(edit) and edit.meet and has_junctions(edit) and not edit.closed
        for side in (0, 1) if has_ends and self._survey.has_ground else ():
            is_held = edit.spot_heights is not None and ~np.isnan(edit.spot_heights)[-side]
            if not (is_held or any(self._reaches_end(each, side) for each in self._joined)):
                told += notes.note_free_end(line, side, meant, course.half_width, self._survey)
        gaps = [*course.gaps, *off_ground]
        if off_ground or span != _WHOLE_LINE:
            # No corner is rounded out onto a bridge, or onto a stretch that has been cut off.
            margin = 2 * course.half_width
            cut_off = (-math.inf, start - margin), (end + margin, math.inf)
            course = replace(course, gaps=(*gaps, *cut_off))
        junctions = list(filter(None, (self._make_junction(course, *it) for it in self._touched)))
        joins = [it for each in self._joined for it in self._course.list_stretches(each.index)]
        return JoinedLine(line, span, gaps, junctions, told, structures, joins, self._fillets)

    def _place_structures(self, heights: Floats) -> list[Structure]:
        """Return the structures that the passes need, and those that lead off earlier ones."""
        edit, course, placed = self._edit, self._course, []
        for crossing in self._crossings:
            structures, told = passes.finish_pass(edit, course, crossing, heights, self._survey)
            placed += structures
            self._notes += told
        grounded = self._find_grounded()
        for contact in (each for each in self._joined if each.neighbour.span):
            if not any(overlaps(each, grounded) for each in course.list_stretches(contact.index)):
                placed.append(passes.leave_span(edit, course, contact, heights, self._survey))
        return placed

    def _find_grounded(self) -> list[tuple[float, float]]:
        """Return the stretches in which the centre line is joined to an earlier edit's ground."""
        earlier = (it for it in self._joined if not (it.neighbour.span or it.neighbour.is_own))
        return [
            it for each in earlier if each.crosses for it in self._course.list_stretches(each.index)
        ]

    def _settle(self, line: Floats, needed: list[Structure]) -> list[Structure]:
        """Return all the structures of the finished line, in order."""
        edit, course, unit = self._edit, self._course, self._course.half_width
        if is_plain(edit) and not (course.structures or len(needed) > len(self._over_water)):
            return sorted(needed, key=lambda each: each.start)
        by_depth = [] if is_plain(edit) else find_by_depth(edit, line, unit, self._survey)
        barred = [*course.gaps, *select(course.structures, "ground"), *self._find_grounded()]
        length = float(measure_stations(line)[-1])
        return settle(edit, [*course.structures, *needed], by_depth, barred, length, unit)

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
        elif is_flush and is_river and is_bedded(self._edit):
            fillets = confluences.make_fillets(contact, course)
            core = Rect.enclose([core, *(Rect.around(it.points).grow(unit) for it in fillets)])
            blend = float(course.half_widths[contact.index].mean())
            junction = replace(junction, core=core, blend=blend, is_confluence=True)
            self._fillets += fillets
        neighbour.record(junction.region.bounds, 3 * unit, self._survey)
        return junction if surface or junction.patch else None
