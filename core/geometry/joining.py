"""Join loose lines end to end, as CAD files and meshes hold them.

Lines are open (n, k) arrays, in any order and direction. Their ends meet if they are within a
tolerance on the plan. Other columns come along, and an end that meets another gives way to it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from .graphs import islands

# An end is a number: 2 * line for the start and one more for the other, so `end ^ 1` is across.


class Joined(NamedTuple):
    #: A closed line does not repeat its first point.
    points: Floats
    closed: bool
    #: The indices of the lines that it was made of.
    members: tuple[int, ...]


def chains(lines: Sequence[Floats], tolerance: float) -> list[Joined]:
    """Join lines wherever just two ends meet. Each chain runs the way that its first line does.

    >>> lines = np.array([[(4.0, 0), (9, 0)], [(4, 0), (0, 3)], [(7, 7), (8, 8)]])
    >>> [each.points.tolist() for each in chains(list(lines), 0.01)]
    [[[0.0, 3.0], [4.0, 0.0], [9.0, 0.0]], [[7.0, 7.0], [8.0, 8.0]]]
    """
    nodes = _nodes(lines, tolerance)
    pairs = [ends for ends in _by_node(nodes, range(len(lines))).values() if len(ends) == 2]
    onward = {one ^ 1: other for ends in pairs for one, other in (ends, ends[::-1])}
    found: list[Joined] = []
    used: set[int] = set()
    for index in range(len(lines)):
        if index not in used:
            ends = _walk(2 * index, onward)
            if not (closed := ends[-1] in onward):
                ends = [end ^ 1 for end in _walk(2 * index + 1, onward)[:0:-1]] + ends
            found.append(_joined(lines, ends, closed=closed))
            used.update(found[-1].members)
    return found


def outlines(lines: Sequence[Floats], tolerance: float) -> tuple[list[Joined], list[int]]:
    """The rings that lines enclose, anticlockwise, and the indices of the lines that enclose none.

    A line that is drawn twice counts once. Rings that share a wall each have it.

    >>> corners = np.array([(0.0, 0), (4, 0), (4, 3), (9, 9)])
    >>> (ring,), rest = outlines(list(corners[[[0, 1], [2, 3], [2, 1], [0, 2]]]), 0.01)
    >>> ring.points.tolist(), rest
    ([[0.0, 0.0], [4.0, 0.0], [4.0, 3.0]], [1])
    """
    nodes = _nodes(lines, tolerance)
    twins = _twins(lines, nodes, tolerance)
    drawn = [index for index, twin in enumerate(twins) if twin == index]
    face_of = {end: k for k, ends in enumerate(_faces(lines, nodes, drawn)) for end in ends}
    # A tail, or a link between two rings, has one face on both its sides.
    walls = [index for index in drawn if face_of[2 * index] != face_of[2 * index + 1]]
    group = islands(len(nodes), np.reshape(nodes, (-1, 2)).astype(np.intp)[walls])
    faces = defaultdict(list)
    for ends in _faces(lines, nodes, walls):
        faces[group[nodes[ends[0]]]].append(_joined(lines, ends, closed=True))
    # Of each group's faces, the one that runs clockwise is the outside.
    inner = [ring for own in faces.values() for ring in sorted(own, key=_turning_area)[1:]]
    rings = sorted((ring for ring in inner if len(ring.points) > 2), key=lambda ring: ring.members)
    used = {index for ring in rings for index in ring.members}
    return rings, [index for index, twin in enumerate(twins) if twin not in used]


def networks(lines: Sequence[Floats], tolerance: float) -> Indices:
    """For each line, the first that can be reached from it by way of ends that meet."""
    nodes = np.array(_nodes(lines, tolerance), dtype=np.intp)
    return islands(len(lines), np.column_stack([np.arange(len(nodes)), nodes]) // 2)


def _nodes(lines: Sequence[Floats], tolerance: float) -> list[int]:
    """For each end, the first that lies in its place."""
    places = [place for line in lines for place in line[[0, -1], :2].tolist()]
    side, nodes = 2 * tolerance or 1e-9, []
    cells: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for end, (x, y) in enumerate(places):
        col, row = round(x / side), round(y / side)  # the nearest corner, which four cells share
        near = (
            each for i in (-1, 0) for j in (-1, 0) for each in cells.get((col + i, row + j), ())
        )
        gap, node = min(((math.dist(places[k], (x, y)), k) for k in near), default=(math.inf, end))
        if gap > tolerance:
            cells[math.floor(x / side), math.floor(y / side)].append(node := end)
        nodes.append(node)
    return nodes


def _by_node(nodes: Sequence[int], chosen: Iterable[int]) -> dict[int, list[int]]:
    found = defaultdict(list)
    for index in chosen:
        for end in 2 * index, 2 * index + 1:
            found[nodes[end]].append(end)
    return found


def _twins(lines: Sequence[Floats], nodes: Sequence[int], tolerance: float) -> list[int]:
    """For each line, the first that runs as it does. One that is only a dot has -1."""
    known: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    twins = []
    for index, line in enumerate(lines):
        start, end = nodes[2 * index : 2 * index + 2]
        if start == end and np.ptp(line[:, :2], axis=0).max() <= 2 * tolerance:
            twins.append(-1)
            continue
        others = known[min(start, end), max(start, end), len(line)]
        alike = (
            other
            for other in others
            for way in (1, -1)
            if np.abs(lines[other][::way, :2] - line[:, :2]).max() <= 2 * tolerance
        )
        twins.append(next(alike, index))
        if twins[-1] == index:
            others.append(index)
    return twins


def _faces(lines: Sequence[Floats], nodes: Sequence[int], chosen: list[int]) -> list[list[int]]:
    """Walk round each face with it on the left, by taking the leftmost way at every node."""
    onward: dict[int, int] = {}
    for ends in _by_node(nodes, chosen).values():
        if len(ends) > 2:
            ends.sort(key=lambda end: _heading(_from(lines, end)))
        onward |= {end ^ 1: ends[place - 1] for place, end in enumerate(ends)}
    faces, used = [], set()
    for end in sorted(onward):
        if end not in used:
            faces.append(_walk(end, onward))
            used.update(faces[-1])
    return faces


def _from(lines: Sequence[Floats], end: int) -> Floats:
    return lines[end >> 1][:: -1 if end & 1 else 1]


def _heading(line: Floats) -> float:
    away = line[:, :2] - line[0, :2]
    east, north = away[away.any(axis=1).argmax()]
    return math.atan2(north, east)


def _walk(start: int, onward: Mapping[int, int]) -> list[int]:
    """The ends by which lines are entered, until there is no way on or it comes round."""
    ends = [start]
    while (end := onward.get(ends[-1], start)) != start:
        ends.append(end)
    return ends


def _joined(lines: Sequence[Floats], ends: Sequence[int], *, closed: bool) -> Joined:
    last = [] if closed else [_from(lines, ends[-1])[-1:]]
    points = np.concatenate([*(_from(lines, end)[:-1] for end in ends), *last])
    return Joined(points, closed, tuple(end >> 1 for end in ends))


def _turning_area(ring: Joined) -> float:
    """Twice the area, and negative if the ring runs clockwise."""
    x, y = (ring.points[:, :2] - ring.points[0, :2]).T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1))
