"""Triangles that fill an outline: a paved pad, or a lake."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from ..apply.area import AreaFootprint
from ..arrays import Floats, Places
from ..field.samples import Cloud, Lattice, evaluate
from ..geometry import lines
from ..geometry.rect import Rect
from .convex import unit
from .sheet import BODY, WELD, Sheet
from .triangulating import Triangulate, as_faces, solid, triangulated

#: An outline is about so many faces across at most.
_MOST = 48
#: A turn sharper than this ends a side.
_CORNER = np.radians(30.5)


def filled(rings: Sequence[Floats], size: float, triangulate: Triangulate, *, bare: bool) -> Sheet:
    """The inside of closed rings, by the even-odd rule, at their mean height.

    If it is `bare`, it has no vertices but theirs. Its UVs are x and y.
    """
    area = AreaFootprint([ring[:-1] for ring in rings])
    bounds = Rect.enclosing(map(Rect.around, rings))
    step = max(size, max(bounds.size) / _MOST)
    parts = [_places(ring if bare else lines.divided(ring, step)) for ring in rings]
    starts = np.delete(np.arange(sum(map(len, parts))), np.cumsum([*map(len, parts)]) - 1)
    if not bare:
        xs, ys = (np.arange(bounds[axis], bounds[axis + 2], step) for axis in (0, 1))
        lattice = Lattice(xs, ys)
        signed = partial(area.measure, reach=0.0, inner=step)
        inside = evaluate(lattice, area.region, signed, np.inf) < -step / 2
        x, y = lattice.positions(np.flatnonzero(inside))
        parts.append(x + 1j * y)
    sides = np.column_stack([starts, starts + 1])
    places, triangles, _ = triangulated(np.concatenate(parts), sides, WELD * size, triangulate)
    triangles = triangles[solid(places[triangles], WELD * size)]
    faces = as_faces(triangles[area.covers(Cloud.at(places[triangles].mean(axis=1)))])
    heights = np.full(len(places), np.concatenate(rings)[:, 2].mean())
    return Sheet.of(places, heights, places, faces, size, BODY)


def sides_of(rings: Sequence[Floats], size: float) -> list[Places]:
    """The stretches of closed rings between their corners, each with the inside on its left."""
    area, sides = AreaFootprint([ring[:-1] for ring in rings]), []
    for ring in map(_places, rings):
        ring = ring[np.append(True, np.diff(ring) != 0)]
        headings = unit(np.diff(ring))
        corners = np.flatnonzero(np.abs(np.angle(headings / np.roll(headings, 1))) > _CORNER)
        stops = (
            np.append(corners, corners[0] + len(headings)) if len(corners) else [0, len(headings)]
        )
        twice = np.append(ring[:-1], ring)
        sides += [twice[start : stop + 1] for start, stop in pairwise(stops)]
    first, second = np.array([side[:2] for side in sides]).T
    left = area.covers(Cloud.at((first + second) / 2 + 1j * unit(second - first) * WELD * size))
    return [side if inside else side[::-1] for side, inside in zip(sides, left, strict=True)]


def _places(points: Floats) -> Places:
    return np.asarray(points[:, 0] + 1j * points[:, 1])
