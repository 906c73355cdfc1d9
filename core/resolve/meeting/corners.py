"""Round the corners between a corridor and a footprint that it meets.

Each corner gets the arc that touches both edges. Its centre is the place that lies one radius from
the corridor's edge, and as far from the other footprint.
"""

from collections.abc import Iterator

import numpy as np

from ...arrays import Floats, directions
from ...kernels.scalars import ON_EDGE
from .contacts import Contact, away_from, distances_at
from .course import CENTRE, LEFT, RIGHT, STEPS, Course

#: A square corner's radius, in half-widths. A sharper one has less, down to this share.
RADIUS, SHARPEST = 1.5, 0.2
#: An arc starts no further from its corner than so many half-widths.
LONGEST = 8
#: Edges that meet more bluntly than this make no corner.
BLUNT = np.radians(160)
_ARC_STEP = np.radians(10)


def rounded_corners(contact: Contact, course: Course) -> list[Floats]:
    """A ring of (x, y) for each corner. Apart from the arc, it runs within the two footprints."""
    exits = np.array(list(_exits(contact)), dtype=np.intp).reshape(-1, 3)
    if not len(exits):
        return []
    plan, size = contact.other.surface.plan, course.size
    side, first, way = exits.T
    out = np.where(side == LEFT, 1, -1)[:, None]
    off = course.around(first + way)
    _, away = away_from(plan, course.probes[side, off], 2 * size)
    along, outward = course.headings[off] * way[:, None], course.normals[off] * out
    angle = np.arctan2(np.abs((away * along).sum(axis=1)), -(away * outward).sum(axis=1))
    radius = RADIUS * size * np.tan(angle / 2).clip(SHARPEST, 1)

    # Walk away from each corner, one radius out from the corridor's edge.
    index = course.around(first[:, None] + way[:, None] * np.arange(-STEPS, LONGEST * STEPS))
    edge = course.probes[side[:, None], index]
    path = edge + course.normals[index] * (out * radius[:, None])[..., None]
    spare = np.minimum(distances_at(plan, path, 3 * size), 3 * size) - radius[:, None]
    passes = (spare[:, :-1] < 0) & (spare[:, 1:] >= 0)
    passes &= np.logical_and.accumulate(course.built[index], axis=1)[:, 1:]
    found = np.flatnonzero(passes.any(axis=1) & (angle < BLUNT))
    if not len(found):
        return []
    last = passes.argmax(axis=1)[found]
    before, after = spare[found, last], spare[found, last + 1]
    part = (before / (before - after))[:, None]
    centres, starts = (
        each[found, last] * (1 - part) + each[found, last + 1] * part for each in (path, edge)
    )
    distances, aways = away_from(plan, centres, 3 * size)
    inset = min(size, size if plan.edges.filled else plan.half_width) / 2

    rings = []
    for corner, steps, centre, start, distance, away in zip(
        found, last, centres, starts, distances, aways, strict=True
    ):
        end = centre - away * distance
        middle = course.probes[CENTRE, index[corner, STEPS : max(steps, STEPS) + 2]]
        middle = np.vstack([middle[:-1:STEPS], middle[-1]])
        within = [end - away * inset, edge[corner, STEPS], *middle]
        rings.append(np.vstack([_arc(centre, start, end), *within]))
    return rings


def _exits(contact: Contact) -> Iterator[tuple[int, int, int]]:
    """Where an edge leaves the other footprint: the side, its last point on it, and the way on."""
    for side in LEFT, RIGHT:
        on = contact.distances[side] < ON_EDGE
        for place in np.flatnonzero(on[:-1] != on[1:]):
            last, way = (place, 1) if on[place] else (place + 1, -1)
            yield side, contact.index[last], way


def _arc(centre: Floats, start: Floats, end: Floats) -> Floats:
    """The shorter way round."""
    first, last = (complex(*(each - centre)) for each in (start, end))
    turn = float(np.angle(last / first))
    part = np.linspace(0, 1, int(abs(turn) / _ARC_STEP) + 3)
    points = first * abs(last / first) ** part * directions(turn * part)
    return np.asarray(centre + np.column_stack([points.real, points.imag]))
