"""The lines and areas of features, one for each edit to be."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.geometry import joining, lines
from ...core.geometry.rect import Rect
from ..features.plain import Feature
from .tags import Tags

#: In metres: ends as near as this meet.
SAME_PLACE = 0.02


@dataclass(frozen=True, eq=False)
class Shape:
    """One line, or the polygons of one area, with (x, y) or (x, y, z) points."""

    feature: Feature
    tags: Tags
    #: The options that the feature gives.
    own: Mapping[str, Any]
    line: Floats = field(default_factory=lambda: np.empty((0, 2)))
    #: Each is an outer ring and then its holes.
    polygons: Sequence[Sequence[Floats]] = ()
    #: How many rings were dropped for having under three points.
    dropped: int = 0

    @property
    def is_area(self) -> bool:
        return bool(self.polygons)

    @property
    def parts(self) -> list[Floats]:
        return [ring for rings in self.polygons for ring in rings] or [self.line]

    @property
    def bounds(self) -> Rect:
        return Rect.enclosing(map(Rect.around, self.parts))

    @property
    def has_heights(self) -> bool:
        """Converters write z = 0 for no height, which would dig down to the sea."""
        parts = self.parts
        return all(part.shape[1] == 3 for part in parts) and any(p[:, 2].any() for p in parts)

    def changed(self, change: Callable[[Floats], Floats]) -> "Shape":
        """With a function applied to the points of each part."""
        if not self.polygons:
            return replace(self, line=change(self.line))
        return replace(self, polygons=[list(map(change, rings)) for rings in self.polygons])


def shapes_of(bare: Shape) -> Iterator[Shape]:
    """Simplifying a coast shrinks its smallest islands to a line or a point, which are dropped."""
    yield from (replace(bare, line=line) for line in bare.feature.lines)
    polygons = bare.feature.polygons
    if any(len(rings[0]) for rings in polygons):
        whole = (rings for rings in polygons if distinct(rings[0]) > 2)
        kept = [[ring for ring in rings if distinct(ring) > 2] for rings in whole]
        yield replace(bare, polygons=kept, dropped=sum(map(len, polygons)) - sum(map(len, kept)))


def apart(shape: Shape) -> list[Shape]:
    """An area for each polygon."""
    return [
        replace(shape, polygons=[rings], dropped=shape.dropped * (not index))
        for index, rings in enumerate(shape.polygons)
    ]


def distinct(points: Floats) -> int:
    """How many of the points differ on the plan."""
    return len(set(map(tuple, points[:, :2].tolist())))


def without_repeat(ring: Floats) -> Floats:
    """A ring without the last point, if that only closes it."""
    return ring[:-1] if len(ring) > 1 and np.array_equal(ring[0], ring[-1]) else ring


def assembled(shapes: Sequence[Shape], *, outlines: bool, chains: bool) -> list[Shape]:
    """Join a layer's loose lines: into areas where they enclose some, and the rest end to end.

    A drawing has no order of its own, so areas come first, and those inside others on top.
    """
    groups, areas, others = defaultdict(list), [each for each in shapes if each.is_area], []
    for shape in (each for each in shapes if not each.is_area):
        if "closed" in shape.own or shape.tags.off_ground:
            others.append(shape)
        else:
            groups[shape.feature.layer, repr(shape.own), shape.line.shape[1]].append(shape)
    known = {_likeness(ring) for area in areas for ring in area.parts}
    for group in groups.values():
        rings, loose = _enclosed(group) if outlines else ([], group)
        for shape, ring in rings:
            if _likeness(ring) not in known:  # a hatch and its border are one area
                known.add(_likeness(ring))
                areas.append(replace(shape, polygons=[[ring]]))
        others += _chained(loose) if chains else loose
    areas.sort(key=lambda area: (-round(sum(area.bounds.size), 1), area.has_heights))
    return areas + sorted(others, key=lambda shape: shape.feature.number)


def _enclosed(shapes: Sequence[Shape]) -> tuple[list[tuple[Shape, Floats]], list[Shape]]:
    """Rings, each with the first shape in it, and the shapes that are in none."""
    rings, loose = [], []
    for shape in shapes:
        line = shape.line
        if np.hypot(*(line[0, :2] - line[-1, :2])) <= SAME_PLACE and distinct(line[:-1]) > 2:
            rings.append((shape, line[:-1]))
        else:
            loose.append(shape)
    found, rest = joining.outlines([shape.line for shape in loose], SAME_PLACE)
    rings += [(loose[min(ring.members)], ring.points) for ring in found]
    return rings, [loose[index] for index in rest]


def _chained(shapes: Sequence[Shape]) -> Iterator[Shape]:
    for points, closed, members in joining.chains([shape.line for shape in shapes], SAME_PLACE):
        yield replace(shapes[min(members)], line=lines.looped(points) if closed else points)


def _likeness(ring: Floats) -> tuple[float, ...]:
    """Equal for a ring that is drawn twice, from any start and either way round."""
    x, y = (ring[:, :2] - ring[0, :2]).T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    middle = without_repeat(ring)[:, :2].mean(axis=0)
    return tuple(np.round([*Rect.around(ring), *middle, area**0.5, ring[:, 2:].max(initial=0)], 1))
