"""A created tile's arrays: patched in memory, written once, and kept while a drag goes on."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh

from ....core.apply.masks import COLOUR, is_paint
from ....core.arrays import Heights
from ....core.field.grid import Window
from ....core.kernels.grids import write_heights, write_normals
from ...data import hand_colour, meshes
from ..base import UNSHADED
from .layout import Patch, Place

_Key = tuple[slice, slice]


class Canvas:
    def __init__(self, mesh: Mesh, place: Place) -> None:
        """The mesh's hand work must have been taken."""
        self._mesh, self._place, self._window = mesh, place, place.window
        self._bytes = meshes.position_bytes(mesh)
        self._positions = np.frombuffer(self._bytes, np.float32).reshape(*self._window.shape, 3)
        self._heights = self._positions[..., 2].copy()
        self._normals: Heights | None = None
        self._moved = self._turned = False
        #: The masks that have been read. One that is all zeros, as most layers are, is None.
        self._masks: dict[str, Heights | None] = {}
        #: Those that have been painted since the last write.
        self._painted: dict[str, Heights] = {}
        self._keep_paint = hand_colour.keeper(mesh)

    def is_untouched(self) -> bool:
        """Whether the mesh's vertices are where this left them."""
        return meshes.position_bytes(self._mesh, fleeting=True) == self._bytes

    def has_own_colours(self) -> bool:
        """Whether the mesh has the colours that this left it."""
        own = self._masks.get(COLOUR)
        if own is None or COLOUR not in self._mesh.attributes:
            return False
        return np.array_equal(meshes.read(self._mesh, COLOUR).ravel(), own.ravel())

    def paint(self, patch: Patch, part: Window) -> None:
        """Take a part of a patch that lies on the tile."""
        mesh, window = self._mesh, self._window
        placed, rows = patch.part(part, window), window.shape[0]
        self._moved |= write_heights(
            patch.heights, placed, self._heights, self._positions.reshape(rows, -1)
        )
        if patch.masks:
            self._paint_masks(patch, part.within(patch.masked), part.within(window))
        if meshes.LIVE_NORMALS:
            if self._normals is None:
                stored = meshes.read_normals(mesh)
                self._normals = np.zeros_like(self._positions) if stored is None else stored
                self._turned = True  # so that the mesh is updated
            normals = self._normals.reshape(rows, -1)
            self._turned |= write_normals(patch.relief, patch.xs, patch.ys, placed, normals)
        elif part.clipped(window.grown(-2)) != part:  # only the border has normals of ours
            mesh[UNSHADED] = True

    def _paint_masks(self, patch: Patch, source: _Key, target: _Key) -> None:
        if self._masks.keys() != patch.masks.keys():
            read = {name: meshes.read(self._mesh, name) for name in patch.masks}
            self._masks = {
                name: each.reshape(self._heights.shape + each.shape[1:]) if each.any() else None
                for name, each in read.items()
            }
        for name, values in patch.masks.items():
            if (mask := self._masks[name]) is None:
                if not values[source].any():
                    continue
                mask = np.zeros(self._heights.shape + values.shape[2:], dtype=np.float32)
            # The colour comes last, and follows from the layers.
            elif not self._painted if name == COLOUR else (mask[target] == values[source]).all():
                continue
            mask[target] = values[source]
            self._masks[name] = self._painted[name] = mask

    def write(self, ratios: Sequence[int]) -> None:
        """Write what has changed, if anything has. `ratios` are those of `Tiling.stitch`."""
        mesh, (tiling, node) = self._mesh, self._place
        if max(ratios) > 1 and tiling.stitch(node, self._heights, ratios):
            self._positions[..., 2], self._moved = self._heights, True
        for name, mask in self._painted.items():
            if max(ratios) > 1 and is_paint(name):
                for channel in np.moveaxis(np.atleast_3d(mask), 2, 0):
                    tiling.stitch(node, channel, ratios)
            if name == COLOUR:
                self._keep_paint(mask)
            meshes.write(mesh, name, mask)
        if self._normals is not None and not meshes.is_smooth(mesh):
            meshes.clear_normals(mesh)
            self._normals, self._turned = None, False
        if self._normals is not None and self._turned:
            meshes.write_normals(mesh, self._normals)
        if self._moved:
            meshes.write_output(mesh, self._positions, self._heights)
        elif self._turned or self._painted:
            mesh.update()
        self._moved = self._turned = False
        self._painted.clear()
