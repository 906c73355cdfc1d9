"""The mesh of a created tile: a grid of quads that shows one place of the stored ground.

The mesh has a vertex for every sample of its place, row by row, so its positions can be handled as
a (rows, cols, 3) array. The vertices in a void stay, hidden and in no face. A *spare* is a tile
that has no place at present, and no vertices.
"""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh

from ...core.arrays import Flags, Floats, Heights, fingerprint
from ...core.field.grid import Window
from ...core.field.tiling import Node, Tiling
from . import meshes
from .palettes import StoredGround

UV_MAP = "UVMap"
#: An attribute that is True on the grid's vertices. Those that come from another mesh get False.
OWN = ".earthworks_own"
_PLACE = "earthworks_place"
#: A hash of the grid that the mesh was given, and a checksum of its faces as they were then.
_GRID, _FACES = "earthworks_grid", "earthworks_faces"


class Place(NamedTuple):
    """The samples that a mesh shows. It is stored on the mesh, so undo keeps the two together."""

    tiling: Tiling
    node: Node

    @classmethod
    def of(cls, mesh: Mesh, shape: tuple[int, int]) -> "Place | None":
        """A mesh's place on a ground of that shape, or None for a spare."""
        if _PLACE not in mesh:
            return None
        side, *node = mesh[_PLACE]
        return cls(Tiling(shape, side), Node(*node))

    @property
    def window(self) -> Window:
        """The samples, counted among those of the place's level of detail."""
        return self.tiling.window(self.node)

    def around(self, changed: Window) -> Window:
        """The part of `window` whose heights or normals depend on a window of the full grid."""
        if changed.empty:
            return changed
        return self.tiling.at_level(changed, self.node.level).grow(1).clip(self.window)

    def axes_on(self, stored: StoredGround) -> tuple[Floats, Floats]:
        """The x of each column and the y of each row, in the tile's own coordinates."""
        return stored.axes_at(self.tiling, self.node.level, self.window)

    def plan_on(self, stored: StoredGround) -> Heights:
        """The x and y of each sample, as (rows, cols, 2)."""
        xs, ys = self.axes_on(stored)
        plan = np.empty((len(ys), len(xs), 2), np.float32)
        plan[..., 0], plan[..., 1] = xs, ys[:, None]
        return plan


def new_template(name: str, side: int) -> Mesh:
    """A whole tile's grid, of `side` cells each way. Its copies share their faces in memory."""
    mesh = bpy.data.meshes.new(name)
    _provide_grid(mesh, (side + 1, side + 1), None)
    return mesh


def lay_out(mesh: Mesh, place: Place, stored: StoredGround) -> bool:
    """Make a mesh show the bare ground of a place. If that has no face, return False."""
    meshes.clear_fingerprint(mesh)
    heights = stored.heights_at(place.tiling, place.node.level, place.window)
    known = ~np.isnan(heights)
    mesh.pop(_PLACE, None)  # so that a failure halfway leaves a spare
    has_faces = bool((known[:-1, :-1] & known[:-1, 1:] & known[1:, :-1] & known[1:, 1:]).any())
    if has_faces:
        _provide_grid(mesh, place.window.shape, None if known.all() else known)
        heights = np.where(known, heights, np.float32(stored.lowest))
        positions = np.dstack([place.plan_on(stored), heights])
        meshes.write_positions(mesh, positions, {meshes.WRITTEN: heights})
    else:
        remove_grid(mesh)
    mesh[_PLACE] = [place.tiling.side, *place.node]
    if has_faces:
        _map_textures(mesh, stored)
    return has_faces


def _provide_grid(mesh: Mesh, shape: tuple[int, int], known: Flags | None) -> None:
    wanted = fingerprint(shape, known).hex()
    if mesh.get(_GRID) != wanted or not has_own_faces(mesh):
        _make_grid(mesh, shape, known)
        mesh[_GRID], mesh[_FACES] = wanted, meshes.hash_topology(mesh)


def _make_grid(mesh: Mesh, shape: tuple[int, int], known: Flags | None) -> None:
    """Make the quads whose four corners are all `known`. The positions are left zero."""
    rows, cols = shape
    vertex = np.arange(rows * cols, dtype=np.int32).reshape(shape)
    eastward = np.arange(rows * (cols - 1), dtype=np.int32).reshape(rows, cols - 1)
    northward = eastward.size + vertex[:-1]
    pairs = [(vertex[:, :-1], vertex[:, 1:]), (vertex[:-1], vertex[1:])]
    edges = np.concatenate([np.stack(pair, axis=-1).reshape(-1, 2) for pair in pairs])
    corners = np.stack([vertex[:-1, :-1], vertex[:-1, 1:], vertex[1:, 1:], vertex[1:, :-1]], -1)
    sides = np.stack([eastward[:-1], northward[:, 1:], eastward[1:], northward[:, :-1]], -1)
    if known is not None:
        whole = known.ravel()[corners].all(axis=-1)
        corners, sides = corners[whole], sides[whole]
        used = np.bincount(sides.ravel(), minlength=len(edges)) > 0
        edges, sides = edges[used], (np.cumsum(used, dtype=np.int32) - 1)[sides]

    mesh.clear_geometry()
    mesh.vertices.add(vertex.size)
    meshes.set_faces(mesh, edges, corners.reshape(-1, 4), sides)
    meshes.write(mesh, OWN, np.ones(vertex.size, dtype=bool), "BOOLEAN")
    if known is not None:
        meshes.write(mesh, ".hide_vert", ~meshes.flag_face_vertices(mesh), "BOOLEAN")


def _map_textures(mesh: Mesh, stored: StoredGround) -> None:
    """Give all tiles one UV and texture space, so that textures run on from tile to tile."""
    layer = mesh.uv_layers.get(UV_MAP) or mesh.uv_layers.new(name=UV_MAP, do_init=False)
    meshes.write(mesh, layer.name, compute_uvs(mesh, stored))
    corner, size = np.subtract(stored.textured[:2], stored.offset), stored.textured.size
    mesh.use_auto_texspace = False
    mesh.texspace_location = *(corner + np.divide(size, 2)), stored.lowest + max(size) / 2
    mesh.texspace_size = size[0] / 2, size[1] / 2, max(size) / 2


def compute_uvs(mesh: Mesh, stored: StoredGround) -> Heights:
    """The (corners, 2) UVs that `lay_out` gives a mesh."""
    corner, size = np.subtract(stored.textured[:2], stored.offset), stored.textured.size
    place = Place.of(mesh, stored.grid.shape)
    assert place, "a tile with faces has a place"
    xs, ys = place.axes_on(stored)
    uvs = np.empty((len(ys), len(xs), 2), np.float32)
    uvs[..., 0], uvs[..., 1] = (xs - corner[0]) / size[0], (ys[:, None] - corner[1]) / size[1]
    return uvs.reshape(-1, 2).take(meshes.read(mesh, ".corner_vert"), 0)


def remove_grid(mesh: Mesh) -> None:
    """Take a mesh's vertices away. The mesh keeps its place."""
    mesh.clear_geometry()
    mesh.pop(_GRID, None)
    mesh.pop(meshes.UNSHADED, None)


def make_spare(mesh: Mesh) -> None:
    remove_grid(mesh)
    mesh.pop(_PLACE, None)


def shows_nothing(mesh: Mesh) -> bool:
    """Whether a mesh is new, a spare, or at a place that is all void."""
    return _PLACE not in mesh if _GRID in mesh else not len(mesh.vertices)


def has_own_faces(mesh: Mesh) -> bool:
    """Whether the vertices and faces are those that the mesh was laid out with."""
    return bool(mesh.get(_FACES) == meshes.hash_topology(mesh))


def is_remodelled(mesh: Mesh) -> bool:
    return len(mesh.vertices) > 0 and not has_own_faces(mesh)


def has_all_vertices(mesh: Mesh, place: Place) -> bool:
    """Whether the mesh has one vertex, with a written height, for each sample of its place."""
    rows, cols = place.window.shape
    return len(mesh.vertices) == rows * cols and meshes.WRITTEN in mesh.attributes


def read_written(mesh: Mesh, place: Place, stored: StoredGround) -> Heights:
    """Where the (n, 3) vertices of a mesh that `has_all_vertices` were before any hand work."""
    plan = place.plan_on(stored).reshape(-1, 2)
    return np.column_stack([plan, meshes.read(mesh, meshes.WRITTEN)])


def corners_of(place: Place, stored: StoredGround) -> Heights:
    """The x and y of a tile's first and last vertex, as (2, 2)."""
    xs, ys = place.axes_on(stored)
    return np.array([(xs[0], ys[0]), (xs[-1], ys[-1])], dtype=np.float32)


def is_off_grid(mesh: Mesh, place: Place, stored: StoredGround) -> bool:
    """Whether the first or the last vertex has moved sideways. No other is read, for speed."""
    if not len(mesh.vertices):
        return False
    return not np.array_equal(corners_of(place, stored), [mesh.vertices[i].co[:2] for i in (0, -1)])
