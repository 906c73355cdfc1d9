"""The outline, as seen from above, of shapes that may overlap: a mesh's faces, or letters.

Each shape is given by its sides, which run round it with the inside on their left. They are all
cut into triangles, and a walk from the outside counts how many shapes lie over each of those.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from mathutils import geometry

from ...core.arrays import Floats, Indices
from ...core.geometry.triangles import boundary_loops

#: Points are one if they are apart by this share of the whole's size.
_BLUR = 1e-6
#: Faces that cover their outline this many times over are a solid, with a top and a bottom.
_SOLID = 1.9


def of_faces(vertices: Floats, triangles: Indices, turn: Floats) -> list[Floats]:
    """The (n, 3) rings round some triangles, which the 3 x 3 `turn` brings into the world.

    A sheet's rings have its own heights. A solid's are level with its base.
    """
    world = vertices @ turn.T
    areas = _areas(world[triangles])
    flat = np.where((areas < 0)[:, None], triangles[:, ::-1], triangles)
    flat = flat[np.abs(areas) > (_BLUR * np.ptp(world, axis=0).max()) ** 2]
    # The two triangles on an inner edge run along it in opposite ways, and cancel.
    starts, ends = flat.ravel(), np.roll(flat, -1, axis=1).ravel()
    keys = np.minimum(starts, ends).astype(np.int64) * len(vertices) + np.maximum(starts, ends)
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    net = np.bincount(same, np.where(starts == starts[first][same], 1, -1)).astype(np.intp)
    sides = np.column_stack([starts, ends])[first]
    sides = np.where((net < 0)[:, None], sides[:, ::-1], sides).repeat(np.abs(net), axis=0)
    rings, covered = _united(vertices[sides].tobytes(), turn.tobytes())
    if not rings or np.abs(areas).sum() < _SOLID * covered or not np.ptp(world[:, 2]):
        return list(rings)
    base, down = world[triangles, 2].min(), np.linalg.pinv(turn)[:, 2]
    return [ring + np.outer(base - ring @ turn[2], down) for ring in rings]


def of_rings(rings: list[Floats]) -> list[Floats]:
    """The same of flat (n, 3) rings, among which a hole runs the other way round."""
    sides = [np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for ring in rings]
    return list(_united(b"".join(each.tobytes() for each in sides), np.eye(3).tobytes())[0])


def _areas(corners: Floats) -> Floats:
    """Of (n, 3, 2+) triangles on the plan; negative if they run clockwise."""
    (ax, ay), (bx, by) = ((corners[:, k, :2] - corners[:, 0, :2]).T for k in (1, 2))
    return np.asarray((ax * by - ay * bx) / 2)


@lru_cache(32)  # a drag moves the object, and leaves its shape as it is
def _united(packed: bytes, turn: bytes) -> tuple[tuple[Floats, ...], float]:
    """The rings round all that (n, 2, 3) sides enclose, and its area."""
    sides = np.frombuffer(packed).reshape(-1, 2, 3)
    if not len(sides):
        return (), 0.0
    own, ends = np.unique(sides.reshape(-1, 3), axis=0, return_inverse=True)
    ends, world = ends.reshape(-1, 2), own @ np.frombuffer(turn).reshape(3, 3).T
    plan = world[:, :2] - world[:, :2].mean(axis=0)
    listed: Any = plan.tolist(), ends.tolist(), []
    blur = _BLUR * np.ptp(plan, axis=0).max()
    found, edges, faces, sources, edge_sources, _ = geometry.delaunay_2d_cdt(*listed, 0, blur, True)
    places, points = np.array(found, dtype=np.float64), np.empty((len(found), 3))
    steps, rises = plan[ends[:, 1]] - plan[ends[:, 0]], {}
    for (one, other), along in zip(edges, edge_sources, strict=True):
        if along:
            rises[one, other] = int(np.sign(steps[along] @ (places[other] - places[one])).sum())
            rises[other, one], side = -rises[one, other], along[0]
            for at in (at for at in (one, other) if not sources[at]):  # where two sides cross
                share = (places[at] - plan[ends[side, 0]]) @ steps[side] / (steps[side] ** 2).sum()
                points[at] = sides[side, 0] + share * (sides[side, 1] - sides[side, 0])
    for at, merged in enumerate(sources):
        if merged:
            points[at] = own[min(merged, key=lambda index: world[index, 2])]
    covered = _covered(faces, rises)
    rings = (_corners(points[loop]) for loop in boundary_loops(covered))
    area = float(_areas(places[np.array(covered, np.intp).reshape(-1, 3)]).sum())
    return tuple(ring for ring in rings if len(ring) > 2), area


def _covered(faces: list[list[int]], rises: dict[tuple[int, int], int]) -> list[list[int]]:
    """The triangles under some shape. `rises` are how many more lie left of an edge than right."""
    left_of = {side: k for k, face in enumerate(faces) for side in pairwise([*face, face[0]])}
    beyond: defaultdict[int | None, list[tuple[int, int]]] = defaultdict(list)
    for (one, other), face in left_of.items():
        beyond[left_of.get((other, one))].append((face, rises.get((one, other), 0)))
    counts: dict[int | None, int] = {None: 0}
    waiting: list[int | None] = [None]
    while waiting:
        here = waiting.pop()
        for face, rise in beyond[here]:
            if face not in counts:
                counts[face] = counts[here] + rise
                waiting.append(face)
    return [face for k, face in enumerate(faces) if counts[k]]


def _corners(ring: Floats) -> Floats:
    """A ring without the points that lie on a straight line between their neighbours."""
    ahead, behind = np.roll(ring, -1, axis=0) - ring, ring - np.roll(ring, 1, axis=0)
    turn, *lengths = np.linalg.norm([np.cross(ahead, behind), ahead, behind], axis=2)
    return np.asarray(ring[turn > 1e-5 * lengths[0] * lengths[1]])
