"""Find where a corridor touches an earlier footprint."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...apply.footprints import Footprint
from ...apply.grading import Grading
from ...apply.junctions import Surface
from ...arrays import Flags, Floats, Indices
from ...field.samples import Cloud
from ...geometry.rect import Rect
from ...geometry.region import Region
from ...kernels.scalars import ON_EDGE
from ..survey import Survey
from .course import CENTRE, Course


@dataclass(frozen=True, eq=False)
class Other:
    """An earlier protected footprint near the corridor."""

    surface: Surface
    is_water: bool = False
    #: Whether the terrain on it is at its heights. One that only cuts, say, may lie above.
    is_true: bool = True
    #: Whether it is an earlier stretch of the corridor itself.
    is_own: bool = False

    @classmethod
    def of(cls, grading: Grading) -> "Other":
        footprint = grading.footprint.shallow
        water = grading.surface == "water"
        bare = not grading.paint.footprint
        surface = Surface(footprint, footprint, grading.bank, bare, grading.hand_work)
        return cls(surface, water, (grading.is_full or water) and not grading.relative)


@dataclass(frozen=True, eq=False)
class Contact:
    """A stretch of the corridor that touches another footprint, and a step more at either end."""

    other: Other
    index: Indices
    #: (3, n): from each probe to the other footprint.
    distances: Floats

    @property
    def crosses(self) -> bool:
        """Whether the centre line is on it somewhere, and not just an edge."""
        return bool((self.distances[CENTRE] < ON_EDGE).any())


def contacts_with(other: Other, course: Course, allowed: Flags) -> Iterator[Contact]:
    """The contacts at the `allowed` points."""
    plan, reach = other.surface.plan, 3 * course.size
    centres = course.points[:, [0, 1, 0, 1]]
    near = plan.region.grown(course.size + 3 * course.step).among(centres)
    if not len(near := near[allowed[near]]):
        return
    distances = np.full(course.probes.shape[:2], np.inf)
    distances[:, near] = distances_at(plan, course.probes[:, near], reach)
    # Half a step, so that nothing is narrow enough to pass between two cross-sections.
    touches = distances.min(axis=0) <= course.step / 2
    padded = touches.copy()
    for shift in -1, 1:
        padded[course.around(np.flatnonzero(touches) + shift)] = True
    if course.closed:
        padded[-1] = padded[0] = padded[0] | padded[-1]
    for index in course.stretches(padded & (distances < np.inf).all(axis=0)):
        yield Contact(other, index, distances[:, index])


def distances_at(footprint: Footprint, points: Floats, reach: float) -> Floats:
    """From (..., 2) points. Infinite past `reach`."""
    distances = footprint.distances(Cloud.of(points), reach)
    return distances.astype(np.float64).reshape(points.shape[:-1])


def heights_at(surface: Surface, points: Floats, reach: float) -> Floats:
    """At (..., 2) points that are all within `reach`."""
    return surface.heights(Cloud.of(points), reach).reshape(points.shape[:-1])


def levels_at(water: Surface, points: Floats, reach: float) -> Floats:
    """As `heights_at`, for the top of the water and not its bed."""
    return heights_at(replace(water, shape=water.shape.rim), points, reach)


def away_from(footprint: Footprint, points: Floats, reach: float) -> tuple[Floats, Floats]:
    """For (n, 2) points off a footprint and well within `reach`: how far, and which way is away."""
    nudges = 1e-3 * reach * np.array([[[0, 0]], [[1, 0]], [[0, 1]]])
    here, east, north = np.minimum(distances_at(footprint, points + nudges, reach), reach)
    angle = np.arctan2(north - here, east - here)
    return here, np.column_stack([np.cos(angle), np.sin(angle)])


def watch(surface: Surface, rect: Rect, reach: float, survey: Survey) -> None:
    """Count as read all that a surface's heights depend on, within `rect` and `reach` of it."""
    survey.include(Region.of([rect.grown(float(surface.shape.influence(reach)))]))
