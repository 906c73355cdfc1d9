"""Join loose lines end to end into chains and outlines, as CAD files and meshes need.

Lines are open (n, k) arrays, in any order and direction. Their ends meet if they are within a
tolerance on the plan. Other columns come along, and an end that meets another gives way to it.
Shapely's `line_merge` and `polygonize` would lose those columns, not tell which lines went where,
and drop any outline that crosses itself.

An *end* is a number: 2 * line for a line's start, and one more for its other end. So `end ^ 1` is
the opposite end. A *node* is a place where ends meet, and has the number of the first end there.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Indices
from .meshes import label_islands
from .polygons import measure_area


class Joined(NamedTuple):
    #: A closed line does not repeat its first point.
    points: Floats
    closed: bool
    #: The indices of the lines that it was made of.
    members: tuple[int, ...]


def join_chains(lines: Sequence[Floats], tolerance: float) -> list[Joined]:
    """Join lines wherever just two ends meet. Each chain runs the way that its first line does.

    >>> lines = np.array([[(4.0, 0), (9, 0)], [(4, 0), (0, 3)], [(7, 7), (8, 8)]])
    >>> [each.points.tolist() for each in join_chains(list(lines), 0.01)]
    [[[0.0, 3.0], [4.0, 0.0], [9.0, 0.0]], [[7.0, 7.0], [8.0, 8.0]]]
    """
    nodes = _find_nodes(lines, tolerance)
    pairs = [ends for ends in _group_ends(nodes, range(len(lines))) if len(ends) == 2]
    onward = {one ^ 1: other for ends in pairs for one, other in (ends, ends[::-1])}
    found: list[Joined] = []
    used: set[int] = set()
    for index in range(len(lines)):
        if index not in used:
            ends = _walk(2 * index, onward)
            if not (closed := ends[-1] in onward):
                ends = [end ^ 1 for end in _walk(2 * index + 1, onward)[:0:-1]] + ends
            found.append(_join(lines, ends, closed=closed))
            used.update(found[-1].members)
    return found


def join_outlines(lines: Sequence[Floats], tolerance: float) -> tuple[list[Joined], list[int]]:
    """Return the rings that lines enclose, anticlockwise, and the indices of the lines left over.

    A line that is drawn twice counts once. Rings that share a wall each have it.

    >>> corners = np.array([(0.0, 0), (4, 0), (4, 3), (9, 9)])
    >>> (ring,), rest = join_outlines(list(corners[[[0, 1], [2, 3], [2, 1], [0, 2]]]), 0.01)
    >>> ring.points.tolist(), rest
    ([[0.0, 0.0], [4.0, 0.0], [4.0, 3.0]], [1])
    """
    nodes = _find_nodes(lines, tolerance)
    twins = _find_twins(lines, nodes, tolerance)
    drawn = [index for index, twin in enumerate(twins) if twin == index]
    face_of = {end: k for k, ends in enumerate(_walk_faces(lines, nodes, drawn)) for end in ends}
    # A tail, or a link between two rings, has one face on both its sides.
    walls = [index for index in drawn if face_of[2 * index] != face_of[2 * index + 1]]
    island = label_islands(len(nodes), np.reshape(nodes, (-1, 2)).astype(np.intp)[walls])
    faces = defaultdict(list)
    for ends in _walk_faces(lines, nodes, walls):
        faces[island[nodes[ends[0]]]].append(_join(lines, ends, closed=True))
    # Of each island's faces, the one that runs clockwise is the outside.
    by_area = (sorted(own, key=lambda ring: measure_area(ring.points)) for own in faces.values())
    inner = [ring for own in by_area for ring in own[1:]]
    rings = sorted((ring for ring in inner if len(ring.points) > 2), key=lambda ring: ring.members)
    used = {index for ring in rings for index in ring.members}
    return rings, [index for index, twin in enumerate(twins) if twin not in used]


def label_networks(lines: Sequence[Floats], tolerance: float) -> Indices:
    """Label each line with the first that can be reached from it by way of ends that meet."""
    nodes = np.array(_find_nodes(lines, tolerance), dtype=np.intp)
    return label_islands(len(lines), np.column_stack([np.arange(len(nodes)), nodes]) // 2)


def grow_rings(rings: Sequence[Floats], distance: float) -> list[Floats]:
    """Move level (n, 3) rings that do not cross outward, with sharp corners.

    A ring inside another is a hole. Parts may merge, or vanish if the distance is negative.
    """
    if not rings:
        return []
    area = shapely.build_area(shapely.multilinestrings([shapely.linearrings(it) for it in rings]))
    parts = shapely.get_parts(area.buffer(distance, join_style="mitre"))
    plans = (shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(parts))
    return [np.insert(plan, 2, rings[0][0, 2], axis=1) for plan in plans]


def _find_nodes(lines: Sequence[Floats], tolerance: float) -> list[int]:
    """Give each end the nearest node so far that is within `tolerance`, or else a new one."""
    places = [place for line in lines for place in line[[0, -1], :2].tolist()]
    side, nodes = 2 * tolerance or 1e-9, []
    cells: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for end, (x, y) in enumerate(places):
        col, row = round(x / side), round(y / side)  # the nearest corner, which four cells share
        around = (col - 1, row - 1), (col - 1, row), (col, row - 1), (col, row)
        near = (each for cell in around for each in cells.get(cell, ()))
        gap, node = min(((math.dist(places[k], (x, y)), k) for k in near), default=(math.inf, end))
        if gap > tolerance:
            cells[math.floor(x / side), math.floor(y / side)].append(node := end)
        nodes.append(node)
    return nodes


def _group_ends(nodes: Sequence[int], chosen: Iterable[int]) -> list[list[int]]:
    """Return the ends of the `chosen` lines, node by node."""
    found = defaultdict(list)
    for index in chosen:
        for end in 2 * index, 2 * index + 1:
            found[nodes[end]].append(end)
    return list(found.values())


def _find_twins(lines: Sequence[Floats], nodes: Sequence[int], tolerance: float) -> list[int]:
    """For each line, find the first that runs through the same points. A mere dot gets -1."""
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


def _walk_faces(lines: Sequence[Floats], nodes: list[int], chosen: list[int]) -> list[list[int]]:
    """Walk round each face with the face on the left, by taking the leftmost way at every node."""
    onward: dict[int, int] = {}
    for ends in _group_ends(nodes, chosen):
        if len(ends) > 2:
            ends.sort(key=lambda end: _measure_heading(_orient(lines, end)))
        onward |= {end ^ 1: ends[place - 1] for place, end in enumerate(ends)}
    faces, used = [], set()
    for end in sorted(onward):
        if end not in used:
            faces.append(_walk(end, onward))
            used.update(faces[-1])
    return faces


def _walk(start: int, onward: Mapping[int, int]) -> list[int]:
    """Return the ends by which lines are entered, until the way stops or comes back to `start`."""
    ends = [start]
    while (end := onward.get(ends[-1], start)) != start:
        ends.append(end)
    return ends


def _orient(lines: Sequence[Floats], end: int) -> Floats:
    """Return an end's line, running from that end."""
    return lines[end >> 1][:: -1 if end & 1 else 1]


def _join(lines: Sequence[Floats], ends: Sequence[int], *, closed: bool) -> Joined:
    last = [] if closed else [_orient(lines, ends[-1])[-1:]]
    points = np.concatenate([*(_orient(lines, end)[:-1] for end in ends), *last])
    return Joined(points, closed, tuple(end >> 1 for end in ends))


def _measure_heading(line: Floats) -> float:
    away = line[:, :2] - line[0, :2]
    east, north = away[away.any(axis=1).argmax()]
    return math.atan2(north, east)
