"""Keep the tiles' sharp ground up to date, once their own heights are.

Only the faces that a change concerns are cut again. A tile of which nothing is known, as after an
undo or opening a file, keeps its patch if that has the right fingerprint.
"""

from collections.abc import Iterable
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...core.arrays import Flags, fingerprint
from ...core.geometry.region import NOTHING, Rect, Region
from ...core.meshing.sharp_ground import Patch, SharpGround, TileFaces
from ..data import meshes, patches
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from .patch_meshes import copy_paintwork, has_paintwork_of, lacks_normals, update_patch

#: How much is cut at once, as `estimate_work` counts it: by a script, and between two redraws.
_WORK, _WORK_IN_SLICES = 80_000, 12_000


class _Recut(NamedTuple):
    """A tile that waits to be cut."""

    tile: int
    fingerprint: str
    #: Whether none of the tile's present patch can be kept.
    is_whole: bool
    #: As `Tiles.finding_faces` gives them.
    concerned: Flags
    faces: list[TileFaces]


class LiveGround:
    """Tiles go by their index, so `invalidate` must be called whenever there is a new `Tiles`."""

    def __init__(self) -> None:
        self._sharp: SharpGround | None = None
        #: The tiles that have been given new patches since the last undo, by `session_uid`.
        self._attached: set[int] = set()
        self.invalidate()

    def invalidate(self) -> None:
        """Have the next update check every tile by its fingerprint."""
        #: How each tile was laid out when its patch was last right, and where it has changed since.
        self._layouts: dict[int, object] = {}
        self._dirty: dict[int, Region] = {}
        #: The tiles that the user may have painted, or whose modifiers they may have changed.
        self._touched: set[int] = set()
        #: The tiles whose patches are right, but have the fingerprint of an earlier stack.
        self._outdated: set[int] = set()

    @property
    def dirty_tiles(self) -> set[int]:
        return set(self._dirty)

    def touch(self, indices: Iterable[int]) -> None:
        self._touched.update(indices)

    def before_undo(self) -> None:
        """Undo may free a new patch, and yet leave the tile that points to it as it is."""
        for obj in bpy.data.objects if self._attached else ():
            if obj.session_uid in self._attached:
                patches.detach(obj)
        self._attached.clear()

    def follow(self, tiles: Tiles, sharp: SharpGround | None, changed: Region | None) -> None:
        """Take a new outcome, which differs from the last where `changed`, or anywhere if None."""
        last, self._sharp = self._sharp, sharp
        if sharp and last and changed is not None:
            edited = set(last.terrain.sharp_gradings) ^ set(sharp.terrain.sharp_gradings)
            self._outdated |= tiles.find_concerned(each.bounds for each in edited)
            cut = Region.join([last.extent, sharp.extent]).grow(sharp.reach)
            near_change = tiles.find_concerned(changed.grow(sharp.reach))
            for index in near_change & tiles.find_concerned(cut):
                self._dirty[index] = Region.join([self._dirty.get(index, NOTHING), changed])
        elif sharp or last:
            self.invalidate()

    def update(self, tiles: Tiles, *, in_slices: bool) -> Steps[None]:
        """Cut a few tiles at a time. Each is left as it was until its new patch is complete."""
        sharp, layouts, budget = self._sharp, tiles.layouts, _WORK_IN_SLICES if in_slices else _WORK
        unknown = {index for index, each in enumerate(layouts) if self._layouts.get(index) != each}
        waiting: list[_Recut] = []
        for index in sorted(unknown | self._touched | self._outdated | self._dirty.keys()):
            tile, wanted = tiles.objects[index], self._fingerprint(tiles, index)
            if index in tiles.refused or tile.data.is_editmode:
                self._mark_clean(index, None)
                continue
            stored = patches.read_fingerprint(tile)
            is_wrong = stored is None or (index in unknown and stored != wanted)
            is_lost = is_wrong or lacks_normals(tile)
            if not (sharp and wanted and meshes.has_faces(tile.data)):
                patches.remove([tile])
            elif is_lost or (index in self._dirty and index not in unknown):
                dirty = None if is_lost else self._dirty[index]
                found = yield from tiles.find_faces(index, sharp, dirty)
                waiting.append(_Recut(index, wanted, is_lost, *found))
                if sum(sharp.estimate_work(it) for each in waiting for it in each.faces) > budget:
                    yield from self._cut(tiles, sharp, waiting, budget)
                    waiting = []
                continue
            elif index in unknown or index in self._touched:
                self._repaint(tile)
            patches.store_fingerprint(tile, wanted)
            self._mark_clean(index, layouts[index])
        if sharp and waiting:
            yield from self._cut(tiles, sharp, waiting, budget)

    def store_fingerprints(self, tiles: Tiles) -> None:
        """Spare whoever opens the file from cutting the tiles that a change only passed by."""
        for index in self._layouts.keys() - self._dirty.keys() - tiles.refused.keys():
            patches.store_fingerprint(tiles.objects[index], self._fingerprint(tiles, index))

    def _mark_clean(self, index: int, layout: object) -> None:
        self._layouts[index] = layout
        self._dirty.pop(index, None)
        self._touched.discard(index)
        self._outdated.discard(index)

    def _fingerprint(self, tiles: Tiles, index: int) -> str:
        """A hash of all that a tile's patch depends on. It is empty if no sharp edit is near."""
        if (sharp := self._sharp) is None:
            return ""
        terrain, rect = sharp.terrain, Rect(*tiles.bounds[index].tolist()).grow(sharp.reach)
        if not sharp.extent.reaches(rect):
            return ""
        own = tiles.fingerprint(index, terrain.stack, sharp.masks), terrain.sharp.fingerprint(rect)
        bores = filter(
            None, [sharp.bores.marks.total(rect)]
        )  # none, as in older files, adds nothing
        return fingerprint(*own, *bores, terrain.precision, sorted(sharp.surfaces)).hex()

    def _provide_patch(self, tile: Object) -> Mesh:
        patch, is_new = patches.provide(tile)
        if is_new:
            self._attached.add(tile.session_uid)
        return patch.data

    def _repaint(self, tile: Object) -> None:
        patch = patches.patch_of(tile)
        if patch and not has_paintwork_of(tile, patch.data):
            copy_paintwork(tile, self._provide_patch(tile))

    def _cut(
        self, tiles: Tiles, sharp: SharpGround, recuts: list[_Recut], budget: int
    ) -> Steps[None]:
        faces = [each for recut in recuts for each in recut.faces]
        made = iter((yield from sliced(sharp.cut, faces, budget)))
        for recut in recuts:
            yield None
            self._write(tiles, sharp, recut, [next(made) for _ in recut.faces])
            patches.store_fingerprint(tiles.objects[recut.tile], recut.fingerprint)
            self._mark_clean(recut.tile, tiles.layouts[recut.tile])

    def _write(self, tiles: Tiles, sharp: SharpGround, recut: _Recut, new: list[Patch]) -> None:
        tile = tiles.objects[recut.tile]
        mesh, is_whole = tile.data, recut.is_whole or meshes.CUT not in tile.data.attributes
        was_cut = np.zeros_like(recut.concerned) if is_whole else meshes.read(mesh, meshes.CUT)
        is_cut = was_cut & ~recut.concerned
        for each in new:
            is_cut[each.replaced] = True
        if not is_cut.any():
            patches.remove([tile])
            return
        to_tile = np.linalg.inv(tiles.frame.from_world @ tiles.transforms[recut.tile].matrix)
        patch = self._provide_patch(tile)
        patches.store_fingerprint(tile, "unfinished")  # so that a failure is noticed afterwards
        update_patch(tile, patch, recut.concerned | is_whole, new, sharp.masks.names, to_tile)
        if is_whole or (is_cut != was_cut).any():
            meshes.write(mesh, meshes.CUT, is_cut, "BOOLEAN", "FACE")
            mesh.update()
