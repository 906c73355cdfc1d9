"""Fit a terrain to contours and points that are in the scene."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object
from numpy.typing import ArrayLike

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.geometry.lines import looped
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.scatter import NO_SEGMENTS, Scatter, fitting, segments_of
from ..curves.outlines import Parts, evaluated_mesh
from ..curves.read import read_splines
from ..data import meshes
from ..data.members import CURVE_TYPES
from ..data.transforms import transformed, world_matrix
from ..slicing import Steps, sliced
from ..update import state

TYPES = (*CURVE_TYPES, "MESH", "POINTCLOUD")


def ground_through(objects: Sequence[Object], cell_size: ArrayLike | None) -> Steps[Heightfield]:
    """The ground through the lines and vertices of some objects, in the world's coordinates."""
    with state.paused():
        bpy.context.view_layer.update()
    points: list[Floats] = [np.empty((0, 3))]
    segments: list[Floats] = [NO_SEGMENTS]
    for obj in objects:
        if not isinstance(obj, Object) or obj.type not in TYPES:
            raise EarthworksError(
                f"{getattr(obj, 'name', obj)!r} is not a curve, mesh or point cloud object"
            )
        for found, own in zip((points, segments), _data_of(obj), strict=True):
            found.append(transformed(world_matrix(obj), own.reshape(-1, 3)).reshape(own.shape))
    scatter = Scatter.of(np.concatenate(points), np.concatenate(segments))
    grid = scatter.grid(cell_size)
    return Heightfield((yield from sliced(fitting, scatter, grid)), grid.cell_size, grid.origin)


def _data_of(obj: Object) -> tuple[Floats, Floats]:
    """An object's loose points and its segments. A mesh's loose edges are lines."""
    depsgraph = bpy.context.view_layer.depsgraph
    if obj.type == "POINTCLOUD":
        return meshes.read(obj.evaluated_get(depsgraph).data, "position"), NO_SEGMENTS
    if obj.type in CURVE_TYPES:
        lines = [
            (looped(points) if closed else points)[:, :3]
            for points, closed in read_splines(obj, depsgraph)
        ]
        dots = (line for line in lines if len(line) == 1)
        return np.concatenate([np.empty((0, 3)), *dots]), segments_of(lines)
    with evaluated_mesh(obj, depsgraph) as mesh:
        vertices, _, edges = Parts.of(mesh)
    return np.delete(vertices, edges.ravel(), axis=0), vertices[edges]
