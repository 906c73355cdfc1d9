"""Find the faces of any mesh that may need cutting."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, flagged
from ..field.samples import Cloud
from ..geometry.region import NOTHING, Region
from ..kernels.boxes import enclose
from ..progress import checkpoint
from .cutting import Base
from .ground import Faces, SharpGround
from .mesh import vertex_normals
from .shown import Shown

_TRIANGLES_AT_ONCE = 20_000


class MeshTile(NamedTuple):
    #: (n, 3), with no edits.
    vertices: Floats
    #: For each triangle: its three vertices, its three face corners, and its face.
    triangles: Indices
    corners: Indices
    faces: Indices


def finding(tile: MeshTile, ground: SharpGround, dirty: Region | None) -> tuple[Flags, list[Faces]]:
    """As `GridTile.finding`. Only faces that show from above count, wound either way."""
    vertices, triangles, corners, faces = tile
    count, plan = int(faces.max(initial=-1)) + 1, vertices[:, :2][triangles.T]
    boxes = np.hstack([plan.min(axis=0), plan.max(axis=0)])
    concerned = np.ones(count, bool)
    if dirty is not None:
        longest = (boxes[:, 2:] - boxes[:, :2]).max(initial=0)
        concerned = flagged(faces[dirty.among(boxes, max(ground.felt, 2 * longest))], count)
    (east, north), (far_east, far_north) = (plan[1] - plan[0]).T, (plan[2] - plan[0]).T
    areas = east * far_north - north * far_east
    if areas.sum() < -1e-3 * np.abs(areas).sum():
        triangles, corners, areas = triangles[:, ::-1], corners[:, ::-1], -areas
    is_flat = areas > 1e-6 * (boxes[:, 2:] - boxes[:, :2]).max(axis=1) ** 2
    wanted = concerned & flagged(faces[ground.region(0.0).among(boxes)], count)
    wanted &= ~flagged(faces[~is_flat], count)
    found = []
    for part in _batches(np.flatnonzero(wanted[faces]), faces):
        checkpoint()
        some = _mesh_faces(ground.shown, vertices, triangles[is_flat], triangles[part], faces[part])
        # Neighbouring triangles mostly lie close together.
        region = Region(enclose(boxes[part], max(len(part) // 128, 1)))
        found.append(some._replace(corners=corners[part], region=region))
    return concerned, found


def _batches(triangles: Indices, faces: Indices) -> list[Indices]:
    """They part no face."""
    cuts = faces[triangles].searchsorted(faces[triangles[_TRIANGLES_AT_ONCE::_TRIANGLES_AT_ONCE]])
    return [part for part in np.split(triangles, cuts) if len(part)]


def _mesh_faces(
    shown: Shown, vertices: Floats, every: Indices, chosen: Indices, faces: Indices
) -> Faces:
    """A vertex's slope is that of all the triangles at it, by their areas."""
    around = every[flagged(chosen, len(vertices))[every].any(axis=1)]
    used = flagged(around, len(vertices))
    renumbered, points = np.cumsum(used) - 1, vertices[used]
    soft = points[:, 2].astype(np.float32)
    shown.soft.apply(Cloud.of(points), soft)
    normals = vertex_normals(np.column_stack([points[:, :2], soft]), renumbered[around])
    numbers, own = np.unique(faces, return_inverse=True)
    plan, unknown = np.ascontiguousarray(points[:, :2]), np.zeros(len(points), bool)
    base = Base(plan, soft.astype(np.float64), renumbered[chosen], own, unknown, unknown)
    return Faces(base, points[:, 2], -normals[:, :2] / normals[:, 2:], numbers, own, NOTHING)
