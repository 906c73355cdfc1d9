"""The meshes of a created terrain: laying one out for a place, and computing its patches."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh

from ....core.apply.masks import NO_MASKS, Masks, apply_with_masks
from ....core.apply.stack import Stack
from ....core.arrays import Flags, Floats, Heights, fingerprint
from ....core.field.grid import Window
from ....core.field.samples import Lattice
from ....core.field.tiling import Node, Tiling
from ....core.kernels.grids import Part, write_normals
from ....core.parallel import map_on_cores
from ...data import meshes
from ...data.ground import StoredGround, WorldGround
from ..base import UNSHADED, clear_fingerprint

UV_MAP = "UVMap"
_PLACE = "earthworks_place"
#: Which grid the mesh was given, and a checksum of its faces as they were then.
_GRID, _FACES = "earthworks_grid", "earthworks_faces"

#: With fewer samples than this, starting threads costs more than they save.
_FOR_THREADS = 200_000


class Place(NamedTuple):
    """The samples that a mesh shows. It is stored on the mesh, so undo keeps the two together."""

    tiling: Tiling
    node: Node

    @classmethod
    def of(cls, mesh: Mesh, shape: tuple[int, int]) -> "Place | None":
        if _PLACE not in mesh:
            return None
        side, *node = mesh[_PLACE]
        return cls(Tiling(shape, side), Node(*node))

    @property
    def window(self) -> Window:
        return self.tiling.window(self.node)

    def axes(self, stored: StoredGround) -> tuple[Floats, Floats]:
        """The x of each column and the y of each row, in the tile's own coordinates."""
        return _axes(stored, self.tiling, self.node.level, self.window)


class Patch(NamedTuple):
    """A window of one level, computed and ready to write, in the tiles' own coordinates."""

    #: It has one sample more all round than was asked for, so that normals agree from tile to tile.
    window: Window
    #: They are NaN in voids and off the grid.
    relief: Heights
    #: The same as the tiles show them.
    heights: Heights
    #: The x of its columns and the y of its rows.
    xs: Floats
    ys: Floats
    #: The window's part that is on the grid, and the masks there.
    masked: Window
    masks: Mapping[str, Heights]

    def part(self, window: Window, of: Window) -> Part:
        """Where a window lies in this patch, and in an array that holds another."""
        row, col = window.row_start, window.col_start
        within = (row - self.window.row_start, col - self.window.col_start)
        return Part(*window.shape, *within, row - of.row_start, col - of.col_start)


def _axes(
    stored: StoredGround, tiling: Tiling, level: int, window: Window
) -> tuple[Floats, Floats]:
    rows, cols = tiling.indices(level, window)
    (x, y), (dx, dy) = np.subtract(stored.grid.origin, stored.offset), stored.grid.cell_size
    return x + cols * dx, y + rows * dy


def _sampled(stored: StoredGround, tiling: Tiling, level: int, window: Window) -> Heights:
    return stored.heights[np.ix_(*tiling.indices(level, window)) if level else window.slices]


def computed(
    ground: WorldGround,
    stack: Stack,
    tiling: Tiling,
    level: int,
    windows: Sequence[Window],
    masks: Masks = NO_MASKS,
) -> Iterator[Patch]:
    """A patch for each window. Only the caller's thread calls Blender."""
    stored, grid, whole = ground.stored, ground.grid, tiling.whole(level)

    def patch(read: tuple[Window, Heights]) -> Patch:
        ringed, bare = read
        wider = ringed.clipped(whole)
        rows, cols = tiling.indices(level, wider)
        lattice = Lattice(
            grid.origin[0] + cols * grid.cell_size[0], grid.origin[1] + rows * grid.cell_size[1]
        )
        heights = ground.transform.to_world(bare)
        values = apply_with_masks(stack, lattice, heights, masks)
        relief = ground.transform.to_local(heights, bare)
        voids = bool(np.isnan(relief.min()))
        if wider != ringed:
            inner, relief = relief, np.full(ringed.shape, np.nan, np.float32)
            relief[wider.within(ringed)] = inner
        shown = np.nan_to_num(relief, nan=stored.lowest) if voids else relief
        return Patch(ringed, relief, shown, *_axes(stored, tiling, level, ringed), wider, values)

    rings = [window.grown(1) for window in windows]
    read = ((each, _sampled(stored, tiling, level, each.clipped(whole))) for each in rings)
    large = len(rings) > 1 and sum(math.prod(each.shape) for each in rings) > _FOR_THREADS
    return map_on_cores(patch, read, worth_it=large)


def shade_border(mesh: Mesh, place: Place, ground: WorldGround, stack: Stack) -> None:
    """Let the normals on a tile's border catch up. Blender computes the others."""
    if meshes.is_smooth(mesh):
        window = place.window
        south, north, west, east = window
        numbers = np.arange(math.prod(window.shape)).reshape(window.shape)
        vertices, normals = [], []
        for side in (
            Window(south, south + 1, west, east),
            Window(north - 1, north, west, east),
            Window(south, north, west, west + 1),
            Window(south, north, east - 1, east),
        ):
            (patch,) = computed(ground, stack, place.tiling, place.node.level, [side])
            vertices.append(numbers[side.within(window)].ravel())
            normals.append(np.zeros((side.shape[0], 3 * side.shape[1]), np.float32))
            write_normals(patch.relief, patch.xs, patch.ys, patch.part(side, side), normals[-1])
        meshes.write_border_normals(
            mesh, np.concatenate(vertices), np.concatenate(normals, axis=None).reshape(-1, 3)
        )
    else:
        meshes.clear_normals(mesh)
    del mesh[UNSHADED]


def new_mesh(name: str, side: int) -> Mesh:
    """A whole tile's grid. Its copies share their faces in memory."""
    mesh = bpy.data.meshes.new(name)
    _set_grid(mesh, (side + 1, side + 1), None)
    return mesh


def _set_grid(mesh: Mesh, shape: tuple[int, int], known: Flags | None) -> None:
    wanted = fingerprint(shape, known).hex()
    if mesh.get(_GRID) != wanted or not has_own_faces(mesh):
        meshes.make_grid(mesh, shape, known)
        mesh[_GRID], mesh[_FACES] = wanted, meshes.topology(mesh)


def shows_nothing(mesh: Mesh) -> bool:
    """Whether a mesh is new, a spare, or at a place that is all void."""
    return _PLACE not in mesh if _GRID in mesh else not len(mesh.vertices)


def written_positions(mesh: Mesh, place: Place, stored: StoredGround) -> Heights:
    """Where the vertices of a mesh that shows a place were before any hand work, as (n, 3)."""
    plan = (each.ravel() for each in np.meshgrid(*place.axes(stored)))
    return np.stack([*plan, meshes.read(mesh, meshes.WRITTEN)], axis=1, dtype=np.float32)


def has_own_faces(mesh: Mesh) -> bool:
    return bool(mesh.get(_FACES) == meshes.topology(mesh))


def lay_out(mesh: Mesh, place: Place, stored: StoredGround) -> bool:
    """Make a mesh show the bare ground of a place. Return False if it has no face, and is empty."""
    clear_fingerprint(mesh)
    heights = _sampled(stored, place.tiling, place.node.level, place.window)
    known = ~np.isnan(heights)
    mesh.pop(_PLACE, None)  # should this fail halfway, the mesh is a spare
    if not (known[:-1, :-1] & known[:-1, 1:] & known[1:, :-1] & known[1:, 1:]).any():
        empty(mesh)
        mesh[_PLACE] = [place.tiling.side, *place.node]
        return False
    _set_grid(mesh, place.window.shape, None if known.all() else known)
    xs, ys = place.axes(stored)
    positions = np.empty((*heights.shape, 3), np.float32)
    positions[..., 0], positions[..., 1] = xs, ys[:, None]
    positions[..., 2] = np.where(known, heights, stored.lowest)
    meshes.write_output(mesh, positions, positions[..., 2])
    mesh[_PLACE] = [place.tiling.side, *place.node]

    if meshes.has_faces(mesh):
        layer = mesh.uv_layers.get(UV_MAP) or mesh.uv_layers.new(name=UV_MAP, do_init=False)
        meshes.write(mesh, layer.name, uvs_of(mesh, stored))
    corner, size = np.subtract(stored.textured[:2], stored.offset), stored.textured.size
    # One texture space for all, so that Generated coordinates run on from tile to tile.
    mesh.use_auto_texspace = False
    mesh.texspace_location = *(corner + np.divide(size, 2)), stored.lowest + max(size) / 2
    mesh.texspace_size = size[0] / 2, size[1] / 2, max(size) / 2
    return True


def uvs_of(mesh: Mesh, stored: StoredGround) -> Heights:
    """Our own UVs, for the corners of a mesh that has been laid out."""
    corner, size = np.subtract(stored.textured[:2], stored.offset), stored.textured.size
    place = Place.of(mesh, stored.grid.shape)
    assert place
    xs, ys = place.axes(stored)
    uv = np.empty((len(ys), len(xs), 2), np.float32)
    uv[..., 0], uv[..., 1] = (xs - corner[0]) / size[0], (ys[:, None] - corner[1]) / size[1]
    return uv.reshape(-1, 2).take(meshes.read(mesh, ".corner_vert"), 0)


def drop_voids(mesh: Mesh) -> None:
    """Delete the vertices that only keep a tile's grid whole, once it need not be."""
    if has_own_faces(mesh):
        meshes.delete_vertices(mesh, ~meshes.in_faces(mesh))


def empty(mesh: Mesh) -> None:
    """Take a mesh's grid away. It keeps its place."""
    mesh.clear_geometry()
    for key in (_GRID, UNSHADED):
        mesh.pop(key, None)


def clear(mesh: Mesh) -> None:
    """Make a mesh a spare, which shows nothing."""
    empty(mesh)
    mesh.pop(_PLACE, None)
