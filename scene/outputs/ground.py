"""Keep the tiles' sharp ground up to date, once their own heights are."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Flags, fingerprint
from ...core.geometry.rect import Rect
from ...core.geometry.region import NOTHING, Region
from ...core.meshing.ground import Faces, Patch, SharpGround
from ..data import meshes
from ..data import patches as stored
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from . import patches

#: How much is cut at once, as `SharpGround.work_of` counts it: by a script, and between redraws.
_WORK, _WORK_IN_SLICES = 80_000, 12_000


class _Job(NamedTuple):
    tile: int
    stamp: str
    #: Whether nothing that the tile has can be kept.
    is_whole: bool
    concerned: Flags
    faces: list[Faces]


class LiveGround:
    """Tiles go by their index, and so all are checked again when there is a new `Tiles`."""

    def __init__(self) -> None:
        self._sharp: SharpGround | None = None
        #: How each tile was laid out when its patch was last known to be right, but for `_dirty`.
        self._layouts: dict[int, object] = {}
        self._dirty: dict[int, Region] = {}
        #: The tiles that the user may have painted, or whose modifiers they may have changed.
        self._touched: set[int] = set()
        #: Those whose patches are right, but have the fingerprint of an earlier stack.
        self._unstamped: set[int] = set()
        #: The tiles that have been given new patches since the last undo, by `session_uid`.
        self._pointed: set[int] = set()

    @property
    def behind(self) -> set[int]:
        return set(self._dirty)

    def distrust(self) -> None:
        self._layouts, self._dirty, self._touched, self._unstamped = {}, {}, set(), set()

    def touch(self, indices: Iterable[int]) -> None:
        self._touched.update(indices)

    def before_undo(self) -> None:
        """Undo may free a patch, and yet leave the tile that points to it as it is."""
        for obj in bpy.data.objects if self._pointed else ():
            if obj.session_uid in self._pointed:
                stored.take_off(obj)
        self._pointed.clear()

    def follow(self, tiles: Tiles, sharp: SharpGround | None, changed: Region | None) -> None:
        """Hear of a new outcome, and of where it differs from the last. None is anywhere."""
        last, self._sharp = self._sharp, sharp
        if changed is None or not (sharp and last):
            if sharp or last:
                self.distrust()
            return
        edited = set(last.shown.cutting) ^ set(sharp.shown.cutting)
        self._unstamped |= tiles.meeting(each.bounds for each in edited)
        reach = Region.joining([last.shown.region, sharp.shown.region]).grown(sharp.felt)
        for index in tiles.meeting(changed.grown(sharp.felt)) & tiles.meeting(reach):
            self._dirty[index] = Region.joining([self._dirty.get(index, NOTHING), changed])

    def updating(self, tiles: Tiles, *, in_slices: bool) -> Steps[None]:
        """Tiles are cut a few at a time. Each is left as it was until its patch is whole."""
        layouts, most = tiles.layouts, _WORK_IN_SLICES if in_slices else _WORK
        unknown = {at for at, each in enumerate(layouts) if self._layouts.get(at) != each}
        jobs: list[_Job] = []
        for index in sorted(unknown | self._touched | self._unstamped | self._dirty.keys()):
            tile, stamp = tiles.objects[index], self._stamp(tiles, index)
            if index in tiles.refused or tile.data.is_editmode:
                self._done(index, None)
                continue
            has = stored.stamp_of(tile)
            is_lost = (
                has is None or (index in unknown and has != stamp) or patches.lacks_normals(tile)
            )
            if not (self._sharp and stamp and meshes.has_faces(tile.data)):
                stored.remove([tile])
            elif is_lost or (index in self._dirty and index not in unknown):
                dirty = None if is_lost else self._dirty[index]
                found = yield from tiles.finding_faces(index, self._sharp, dirty)
                jobs.append(_Job(index, stamp, is_lost, *found))
                if sum(self._sharp.work_of(each) for job in jobs for each in job.faces) > most:
                    yield from self._cutting(tiles, jobs, most)
                continue
            elif index in unknown or index in self._touched:
                self._repaint(tile)
            stored.store_stamp(tile, stamp)
            self._done(index, layouts[index])
        yield from self._cutting(tiles, jobs, most)

    def _done(self, index: int, layout: object) -> None:
        self._layouts[index] = layout
        self._dirty.pop(index, None)
        self._touched.discard(index)
        self._unstamped.discard(index)

    def store_stamps(self, tiles: Tiles) -> None:
        """Spare whoever opens the file from cutting tiles that a change only passed by."""
        for index in self._layouts.keys() - self._dirty.keys() - tiles.refused.keys():
            stored.store_stamp(tiles.objects[index], self._stamp(tiles, index))

    def _stamp(self, tiles: Tiles, index: int) -> str:
        """It is empty for a tile that no sharp edit comes near."""
        if (sharp := self._sharp) is None:
            return ""
        shown, rect = sharp.shown, Rect(*tiles.bounds[index].tolist()).grown(sharp.felt)
        if not shown.region.reaches(rect):
            return ""
        own = tiles.fingerprint(index, shown.stack, sharp.masks), shown.sharp.fingerprint(rect)
        return fingerprint(*own, shown.precision, sorted(sharp.surfaces)).hex()

    def _repaint(self, tile: Object) -> None:
        patch = stored.patch_of(tile)
        if patch and not patches.has_paintwork_of(tile, patch.data):
            patches.lay_paintwork(tile, self._patch_for(tile).data)

    def _patch_for(self, tile: Object) -> Object:
        patch, is_new = stored.provide(tile)
        if is_new:
            self._pointed.add(tile.session_uid)
        return patch

    def _cutting(self, tiles: Tiles, jobs: list[_Job], most: int) -> Steps[None]:
        """Do some jobs, and take them off the list."""
        if not (self._sharp and jobs):
            return
        faces = [each for job in jobs for each in job.faces]
        made = iter((yield from sliced(self._sharp.cutting, faces, most)))
        for job in jobs:
            yield None
            self._write(tiles, job, [next(made) for _ in job.faces], self._sharp.masks.names)
            stored.store_stamp(tiles.objects[job.tile], job.stamp)
            self._done(job.tile, tiles.layouts[job.tile])
        jobs.clear()

    def _write(self, tiles: Tiles, job: _Job, new: list[Patch], masks: Sequence[str]) -> None:
        tile = tiles.objects[job.tile]
        mesh, is_whole = tile.data, job.is_whole or meshes.CUT not in tile.data.attributes
        before = np.zeros_like(job.concerned) if is_whole else meshes.read(mesh, meshes.CUT)
        cut = before & ~job.concerned
        for each in new:
            cut[each.faces] = True
        if not cut.any():
            stored.remove([tile])
            return
        to_tile = np.linalg.inv(tiles.frame.from_world @ tiles.transforms[job.tile].matrix)
        patch = self._patch_for(tile).data
        stored.store_stamp(tile, "unfinished")
        if not patches.update(mesh, patch, job.concerned | is_whole, new, masks, to_tile):
            self._repaint(tile)
        else:
            patches.lay_paintwork(tile, patch)
        if is_whole or (cut != before).any():
            meshes.write(mesh, meshes.CUT, cut, "BOOLEAN", "FACE")
            mesh.update()
