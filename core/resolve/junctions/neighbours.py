"""The earlier footprints near an edit, and the stretches along which a corridor touches them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...apply.footprints import Footprint
from ...apply.grading import Grading, Span
from ...apply.junctions import EarlierFootprint
from ...arrays import Flags, Floats, Indices, find_runs
from ...field.samples import Cloud
from ...geometry.region import Rect, Region
from ...kernels.scalars import ON_EDGE
from ..shores import raise_to_floods
from ..survey import Survey
from .course import CENTRE, NEAR, STEPS, Course


@dataclass(frozen=True, eq=False)
class Neighbour:
    """An earlier protected footprint. Its methods take (..., 2) points, and keep their shape."""

    surface: EarlierFootprint
    is_water: bool = False
    #: Whether the terrain on it lies at its heights. That of an edit that only cuts may lie lower.
    is_true: bool = True
    #: Whether it is an earlier stretch of the corridor itself.
    is_own: bool = False
    #: For a roadway that is off the ground: the bridges or the tunnels that it runs through.
    span: Span | None = None

    @classmethod
    def of(cls, grading: Grading) -> "Neighbour":
        footprint, is_water = grading.footprint.shallow, grading.surface == "water"
        is_bare = not grading.paint.footprint
        surface = EarlierFootprint(footprint, footprint, grading.bank, is_bare, grading.hand_work)
        return cls(surface, is_water, (grading.is_full or is_water) and not grading.relative)

    @classmethod
    def of_span(cls, span: Span, grading: Grading) -> "Neighbour":
        return cls(EarlierFootprint(span.roadway, span.roadway, grading.bank), span=span)

    @property
    def plan(self) -> Footprint:
        return self.surface.plan

    def measure(self, points: Floats, reach: float) -> Floats:
        """Return the distances to the footprint. They are zero on it, and infinite past `reach`."""
        distances = self.plan.distances(Cloud.of(points), reach)
        return distances.astype(np.float64).reshape(points.shape[:-1])

    def measure_away(self, points: Floats, reach: float) -> tuple[Floats, Floats]:
        """Return the distances and the directions away, of (n, 2) points well within `reach`."""
        nudges = 1e-3 * reach * np.array([[[0, 0]], [[1, 0]], [[0, 1]]])
        here, east, north = np.minimum(self.measure(points + nudges, reach), reach)
        angle = np.arctan2(north - here, east - here)
        return here, np.column_stack([np.cos(angle), np.sin(angle)])

    def heights_at(self, points: Floats, reach: float) -> Floats:
        """Return its heights at points within `reach`. Those of water are its bed's."""
        return self.surface.heights(Cloud.of(points), reach).reshape(points.shape[:-1])

    def levels_at(self, points: Floats, reach: float) -> Floats:
        """As `heights_at`, for the top of the water."""
        rim = replace(self.surface, shape=self.surface.shape.rim)
        return rim.heights(Cloud.of(points), reach).reshape(points.shape[:-1])

    def record(self, rect: Rect, reach: float, survey: Survey) -> None:
        """Count as read all that its heights depend on, for places in `rect` and within `reach`."""
        if not self.is_own:
            survey.record(Region.of([rect.grow(float(self.surface.shape.influence(reach)))]))


def read_tops(points: Floats, survey: Survey) -> tuple[Floats, Flags]:
    """Return the terrain's heights at (n, 2) points, or the water's; and flag those in water."""
    heights = survey.heights_along(points)
    wet = raise_to_water(points, heights, survey)
    return heights, wet | raise_to_floods(points, heights, survey)


def raise_to_water(points: Floats, heights: Floats, survey: Survey) -> Flags:
    """Change the `heights` of (n, 2) points from the bed of a river or a lake to its level.

    Flag the points that lie in one.
    """
    places, wet = Cloud.of(points), np.zeros(len(points), bool)
    for each in map(Neighbour.of, survey.find_protected(Region.around(*places.axes))):
        if each.is_water and each.is_true and (on := each.plan.covers(places)).any():
            heights[on], wet[on] = each.levels_at(points[on], ON_EDGE), True
    return wet


@dataclass(frozen=True, eq=False)
class Contact:
    """A stretch of a course that touches a neighbour, with one more step at each end."""

    neighbour: Neighbour
    index: Indices
    #: (3, n): the distance to the neighbour from each of the course's tracks.
    distances: Floats

    @property
    def crosses(self) -> bool:
        """Whether the centre line is on the neighbour somewhere, and not just an edge."""
        return bool((self.distances[CENTRE] < ON_EDGE).any())

    def split(self) -> list["Contact"]:
        """Return a contact for each time that the centre line is on the neighbour.

        Each goes on a little to both sides, but leaves out the rest of a run alongside.
        """
        runs = find_runs(self.distances[CENTRE] < ON_EDGE)
        bounds = np.r_[0, (runs[:-1, 1] + runs[1:, 0]) // 2, len(self.index)]
        starts = np.maximum(runs[:, 0] - NEAR * STEPS, bounds[:-1])
        stops = np.minimum(runs[:, 1] + NEAR * STEPS, bounds[1:])
        parts = map(slice, starts, stops)
        return [Contact(self.neighbour, self.index[it], self.distances[:, it]) for it in parts]


def find_contacts(neighbour: Neighbour, course: Course, allowed: Flags) -> Iterator[Contact]:
    """Yield the contacts at the `allowed` points of a course."""
    around = neighbour.plan.region.grow(course.half_width + 3 * course.step)
    near = around.find_meeting(course.points[:, [0, 1, 0, 1]])
    if not len(near := near[allowed[near]]):
        return
    distances = np.full(course.tracks.shape[:2], np.inf)
    distances[:, near] = neighbour.measure(course.tracks[:, near], 3 * course.half_width)
    # Within half a step counts as touching, so that nothing can slip between two points.
    touches = distances.min(axis=0) <= course.step / 2
    padded = touches.copy()
    for shift in -1, 1:
        padded[course.wrap(np.flatnonzero(touches) + shift)] = True
    if course.closed:
        padded[-1] = padded[0] = padded[0] | padded[-1]
    for index in course.split_stretches(padded & (distances < np.inf).all(axis=0)):
        yield Contact(neighbour, index, distances[:, index])
