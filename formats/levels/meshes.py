"""A level's meshes, in pieces that an engine can cull."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from ...core.geometry.region import Rect
from ...core.meshing.clearance import Clearance
from ...core.meshing.colours import MATERIALS
from ...core.meshing.mesh import SurfaceMesh
from ...core.meshing.surfaces import Surfaces
from ...core.progress import as_stage
from ..exports.gltf import Model, PlainMaterial
from ..exports.meshes import surface_model, surface_models
from .conventions import Convention
from .maps import Paint

#: A piece is this many metres a side, or more if there would be over this many along the level.
_SIDE, _MOST_ACROSS = 256.0, 32


def make_surfaces(clearance: Clearance) -> list[Model]:
    """Return the roads, water and walls that the edits make."""
    made = Surfaces(clearance.terrain, clearance.resolved)
    with as_stage("Meshing", 10 * clearance.terrain.stack.depth + 1):
        made.update()
    return surface_models({kind: made.mesh(kind) for kind in MATERIALS})


def dress_collar(collar: SurfaceMesh, paint: Paint) -> list[Model]:
    """Return the collars' model, if there is one, with each collar in its strongest layer."""
    if not len(collar.triangles):
        return []
    middles = collar.vertices[collar.triangles].mean(axis=1)
    # Squares round the triangles run together into one shape for each portal.
    points = shapely.points(middles)
    squares = shapely.buffer(points, paint.grid.diagonal, cap_style="square")
    portals = shapely.get_parts(shapely.union_all(squares))
    _, owners = shapely.STRtree(portals).query(points, "within")
    sums = np.zeros((len(portals), len(paint.swatches)))
    np.add.at(sums, owners, paint.weights_at(middles))
    slots = sums.argmax(axis=1)[owners]
    materials = [PlainMaterial(f"Layer {name}", own, 1.0) for name, own in paint.swatches.items()]
    return [surface_model("collars", collar._replace(slots=slots), materials)]


def place_pieces(
    model: Model, origin: Sequence[float], metres: float, bounds: Rect, convention: Convention
) -> Iterator[Model]:
    """Yield a model's pieces in glTF's axes. They and the `bounds` are in metres from `origin`."""
    to_metres, to_gltf = np.diag([metres, metres, metres, 1]), np.eye(4)
    to_metres[:2, 3], to_gltf[:3, :3] = np.multiply(origin, -metres), convention.gltf_axes
    suffix = "" if model.name == "Water" else convention.solid_suffix
    for piece in _cut_pieces(model.transform(to_metres)._replace(uvs=model.uvs * metres), bounds):
        yield piece.transform(to_gltf)._replace(name=piece.name + suffix)


def _cut_pieces(model: Model, bounds: Rect) -> Iterator[Model]:
    """Yield the triangles of each square, in metres. Names count from the south-west: Roads_2_0."""
    side = max(_SIDE, max(bounds.size) / _MOST_ACROSS)
    middles = model.positions[model.triangles, :2].mean(axis=1)
    last = np.ceil(np.divide(bounds.size, side) - 1e-3).clip(1) - 1
    squares = ((middles - bounds[:2]) // side).clip(0, last).astype(np.intp)
    order = np.lexsort(squares.T)
    for rows in np.split(order, np.flatnonzero(np.diff(squares[order], axis=0).any(axis=1)) + 1):
        name = "{}_{}_{}".format(model.name, *squares[rows[0]])
        yield model.take(rows)._replace(name=name)
