"""Fit a corridor's finished line to the earlier footprints that it touches."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...apply.area import AreaFootprint
from ...apply.corridor import CorridorFootprint
from ...apply.junctions import Junction, Surface
from ...arrays import Floats, Indices
from ...edits.shapes import Corridor
from ...field.samples import Cloud
from ...geometry.lines import Run, stations_of
from ...geometry.rect import Rect
from ...geometry.region import Region
from ...kernels.banks import Bank
from ...kernels.edges import HALF_WIDTH, Z
from ...kernels.scalars import ON_EDGE
from ..survey import Survey
from . import corners, ends, loops
from .bridges import FURTHEST_BACK, Bridge
from .contacts import Contact, Other, contacts_with, heights_at, levels_at, watch
from .course import CENTRE, Course
from .holds import Holds
from .report import Report

#: The slope of an abutment that has no angle of its own.
_ABUTMENT = 35.0


class Met(NamedTuple):
    line: Floats
    #: The stations between which it has a footprint: an end deep in another needs none.
    span: tuple[float, float]
    gaps: Sequence[tuple[float, float]]
    junctions: Sequence[Junction]
    report: Report


def meets(edit: Corridor) -> bool:
    return (edit.meet or edit.clearance is not None) and edit.target != "relative"


def afloat(edit: Corridor, points: Floats, heights: Floats, survey: Survey) -> Floats:
    """Ground heights along a line, with the level in place of the bed of water that it minds."""
    if not meets(edit) or (edit.surface != "water" and edit.clearance is None):
        return heights
    for grading in survey.protected_in(Region.along(points, 0.0)):
        if (other := Other.of(grading)).is_water and other.is_true:
            on = other.surface.plan.covers(Cloud.of(points))
            if on.any():
                heights[on] = levels_at(other.surface, points[on], ON_EDGE)
    return heights


def met(edit: Corridor, line: Floats, survey: Survey) -> Met:
    """`line` has all of a corridor's columns."""
    size = float(line[:, HALF_WIDTH].max()) + edit.margin or _size_without_width(edit, line)
    course = Course(line, edit.closed, edit.margin, size, tuple(edit.gaps))
    gradings = survey.protected_in(Region.along(line, (2 * ends.NEAR + 1) * size))
    joined, bridged = _sorted(edit, [Other.of(each) for each in gradings])
    joined = [ends.continuing(each, course) for each in joined]
    course = ends.brought_to(joined, course)
    if edit.surface == "water":
        course = ends.run_out(joined, course, edit.depth)
    looped = edit.meet and edit.surface != "water" and loops.may_loop(course.line)
    if looped:
        course = _closed_up(course)
    meeting = _Meeting(edit, course, survey)
    for other in joined:
        for contact in contacts_with(other, course, course.built):
            meeting.join(contact)
    if looped:
        meeting.join_itself()
    if bridged:
        every = np.ones(len(course.stations), dtype=bool)
        meeting.bridge([each for other in bridged for each in contacts_with(other, course, every)])
    return meeting.result()


def _size_without_width(edit: Corridor, line: Floats) -> float:
    return edit.blend_width / 4 or float(stations_of(line)[-1]) / 100


def _sorted(edit: Corridor, others: Sequence[Other]) -> tuple[list[Other], list[Other]]:
    """Those that the corridor joins, and those that it bridges. Water joins only water."""
    bridged = [each for each in others if each.is_water and edit.clearance is not None]
    joins = (each for each in others if edit.meet and each not in bridged)
    return [each for each in joins if each.is_water or edit.surface != "water"], bridged


def _own(course: Course, points: Floats, first: Indices) -> Other:
    """The corridor's first pass through a place, as a footprint for the second to meet."""
    run = Run(points[loops.within(course, first, 4)], closed=False)
    footprint = CorridorFootprint([run], margin=course.margin)
    return Other(Surface(footprint, footprint, Bank(cut=1.0, fill=1.0)), is_own=True)


def _closed_up(course: Course) -> Course:
    """Bring the ends onto the stretches of the corridor itself that they come back to."""
    if course.closed:
        return course
    last, plan = len(course.stations) - 1, course
    for first, second in loops.returns_of(plan):
        if second.max() == last:
            other = ends.continuing(_own(plan, plan.points, first), plan, [1])
            course = ends.brought_to([other], course, [1])
        elif first.min() == 0:
            course = ends.brought_to([_own(plan, plan.points, second)], course, [0])
    return course


class _Meeting:
    def __init__(self, edit: Corridor, course: Course, survey: Survey) -> None:
        self._edit, self._course, self._survey = edit, course, survey
        self._report = Report()
        self._holds: Holds | None = None
        #: Each contact that needs a junction, and whether the corridor lies in that surface.
        self._touched: list[tuple[Contact, bool]] = []
        self._joined: list[Contact] = []
        self._gaps = list(course.gaps)

    @property
    def holds(self) -> Holds:
        self._holds = self._holds or Holds(self._edit, self._course)
        return self._holds

    def join(self, contact: Contact) -> None:
        course, other, index = self._course, contact.other, contact.index
        probes, reach = course.probes[:, index], 3 * course.size
        cuts = self._edit.surface == "water"
        if not other.is_true:
            heights = self._terrain_on(contact)
        else:
            heights = (levels_at if cuts else heights_at)(other.surface, probes, reach)
        apart = course.points[index, Z] - heights[CENTRE]
        off = float(np.nan_to_num(apart[np.abs(apart).argmin()]))
        if other.is_own and not contact.crosses:
            return
        if other.is_own and abs(off) > 2 * course.size:
            self._report.passes_itself(course, index, off)
        elif contact.crosses or abs(off) < course.size / 2:
            self.holds.lay_on(index, heights, contact.distances)
            self._joined.append(contact)
            self._touched.append((contact, other.is_true))
        else:
            self._report.overlaps(course, index, off)
            self._touched.append((contact, False))

    def join_itself(self) -> None:
        course = self._course
        for first, second in loops.returns_of(course):
            points, passed = self.holds.line(), loops.within(course, first, 4)
            other = _own(course, points, first)
            if first.min() == 0:
                other = ends.continuing(other, course, [1])
            allowed = (
                loops.within(course, second, 6) & ~loops.within(course, first, 6) & course.built
            )
            count = len(self._joined)
            for contact in contacts_with(other, course, allowed):
                self.join(contact)
            if len(self._joined) > count:
                self.holds.fix(np.flatnonzero(passed), points[passed, Z])

    def bridge(self, contacts: Sequence[Contact]) -> None:
        edit, course, survey = self._edit, self._course, self._survey
        clearance, bridges = edit.clearance or 0.0, []
        for contact in contacts:
            if not contact.crosses or not contact.other.is_true:
                if course.built[contact.index].any():
                    self._report.overlaps_water(course, contact.index)
                    self._touched.append((contact, False))
                continue
            bridge, heights = Bridge.at(contact, course), self.holds.line()[:, Z]
            index = bridge.index
            if not course.built[index].any() and heights[index].max() < bridge.level - clearance:
                continue  # a tunnel under it
            deck = min(bridge.lowest_deck(clearance, course, survey), self.holds.highest_at(index))
            if heights[index].min() < deck:
                self.holds.fix(
                    index,
                    np.interp(
                        np.arange(len(index)),
                        [0, len(index) - 1],
                        np.maximum(heights[index[[0, -1]]], deck),
                    ),
                )
            bridges.append(bridge)
            self._watch(
                contact, Rect.around(course.points[index]).grown(FURTHEST_BACK * course.size)
            )
        slope = math.tan(math.radians(edit.fill_angle or edit.cut_angle or _ABUTMENT))
        lag = edit.rounding - edit.wall_height * (edit.wall_side != "cut") / slope
        heights = self.holds.line()[:, Z] if bridges else course.points[:, Z]
        for bridge in bridges:
            start, end = bridge.span(heights, slope, lag, course, survey)
            lap = float(course.stations[-1])
            # On a loop it may go on through the start.
            for shift in (0.0, lap, -lap) if course.closed else (0.0,):
                if start + shift < lap and end + shift > 0:
                    self._gaps.append((max(start + shift, 0.0), min(end + shift, lap)))
            if (clear := float(heights[bridge.index].min()) - bridge.level) < 0.99 * clearance:
                self._report.low_bridge(course, bridge.index, clear)

    def result(self) -> Met:
        course, line = self._course, self._course.line
        span = 0.0, math.inf
        if self._holds:
            points = self._holds.line()
            self._report.levels(course, points[:, Z], self._holds.held)
            line, span = self._holds.thinned(points), self._span()
            if self._edit.max_grade is not None:
                self._report.grades(line, self._edit.max_grade)
        if self._edit.meet and not course.closed and self._survey.has_ground:
            self._report.free_ends(line, self._free_sides(), self._gaps, course.size, self._survey)
        # No corner is rounded out to a bridge, or on a stretch that has been cut off.
        left_out = (-math.inf, span[0] - 2 * course.size), (span[1] + 2 * course.size, math.inf)
        if len(self._gaps) > len(course.gaps) or span != (0.0, math.inf):
            course = replace(course, gaps=(*self._gaps, *left_out))
        junctions = filter(None, (self._junction(course, *each) for each in self._touched))
        return Met(line, span, self._gaps, list(junctions), self._report.placed(line))

    def _free_sides(self) -> list[int]:
        last = len(self._course.stations) - 1 if self._joined else 0
        return [
            side for side in (0, 1) if not any(side * last in each.index for each in self._joined)
        ]

    def _span(self) -> tuple[float, float]:
        """An end's cap could poke out at the far side of what it ends on. So stop once on that."""
        stations, span = self._course.stations, [0.0, math.inf]
        trims = (
            self._edit.ends == "round" and not self._course.closed and self._edit.surface != "water"
        )
        for contact in self._joined if trims else ():
            inside = contact.index[(contact.distances < ON_EDGE).all(axis=0)]
            starts, stops = contact.index[0] == 0, contact.index[-1] == len(stations) - 1
            if len(inside) and starts and not stops:
                span[0] = max(span[0], stations[inside[-1]])
            if len(inside) and stops and not starts:
                span[1] = min(span[1], stations[inside[0]])
        return (span[0], span[1]) if span[0] < span[1] else (0.0, math.inf)

    def _terrain_on(self, contact: Contact) -> Floats:
        """The heights of a footprint that lies at other heights than its own."""
        heights = np.full(contact.distances.shape, np.nan)
        if self._survey.has_ground and contact.crosses:
            on = contact.distances[CENTRE] < ON_EDGE
            heights[:, on] = self._survey.heights_along(self._course.points[contact.index[on], :2])
        return heights

    def _junction(self, course: Course, contact: Contact, joined: bool) -> Junction | None:
        other, cuts = contact.other, self._edit.surface == "water"
        core = Rect.around(course.points[contact.index]).grown(course.size + course.step)
        surface = None if other.is_own else other.surface
        junction = Junction(surface, core, blend=joined * course.size / 2, cuts=cuts)
        if joined and not other.is_water and (rings := corners.rounded_corners(contact, course)):
            rounded = AreaFootprint(rings)
            core, radius = Rect.enclosing([core, rounded.bounds]), corners.RADIUS * course.size
            junction = replace(junction, core=core, patch=rounded, radius=radius)
        self._watch(contact, junction.region.bounds)
        return junction if surface or junction.patch else None

    def _watch(self, contact: Contact, rect: Rect) -> None:
        if not contact.other.is_own:
            watch(contact.other.surface, rect, 3 * self._course.size, self._survey)
