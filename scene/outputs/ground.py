"""Keep the tiles' sharp ground up to date, once their own heights are."""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import fingerprint
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.meshing.ground import SharpGround
from ...core.steps import Steps
from ..data import meshes
from ..data import patches as stored
from ..tiles.base import Tiles
from . import patches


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
        reach = Region.joining([last.shown.region, sharp.shown.region])
        for index in tiles.meeting(changed.grown(sharp.felt)) & tiles.meeting(
            reach.grown(sharp.felt)
        ):
            self._dirty[index] = Region.joining([self._dirty.get(index, changed), changed])

    def updating(self, tiles: Tiles) -> Steps[None]:
        for index, obj in enumerate(tiles.objects):
            is_known = self._layouts.get(index) == tiles.layout_of(index)
            if index in tiles.refused or obj.data.is_editmode:
                self._layouts.pop(index, None)
            elif not is_known or (
                index in self._touched | self.behind and stored.stamp_of(obj) is None
            ):
                if stored.stamp_of(obj) != self._stamp(tiles, index):
                    yield from self._cutting(tiles, index, None)
                self._layouts[index] = tiles.layout_of(index)
                self._repaint(obj)
            elif index in self._dirty:
                yield from self._cutting(tiles, index, self._dirty[index])
            elif index in self._touched:
                self._repaint(obj)
            if index in self._unstamped and index in self._layouts:
                stored.store_stamp(obj, self._stamp(tiles, index))
            self._dirty.pop(index, None)
            self._touched.discard(index)
            self._unstamped.discard(index)

    def store_stamps(self, tiles: Tiles) -> None:
        """Spare whoever opens the file from cutting tiles that a change only passed by."""
        for index in self._layouts.keys() - self._dirty.keys():
            stored.store_stamp(tiles.objects[index], self._stamp(tiles, index))

    def _stamp(self, tiles: Tiles, index: int) -> str:
        """It is empty for a tile that no sharp edit comes near."""
        if (sharp := self._sharp) is None or not tiles.meeting_one(
            index, sharp.shown.region, sharp.felt
        ):
            return ""
        shown, rect = sharp.shown, Rect(*tiles.bounds[index].tolist()).grown(sharp.felt)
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

    def _cutting(self, tiles: Tiles, index: int, dirty: Region | None) -> Steps[None]:
        """Cut a tile's faces that a change concerns, or all. Nothing is written until the end."""
        tile, stamp = tiles.objects[index], self._stamp(tiles, index)
        mesh, count = tile.data, len(tile.data.polygons)
        if self._sharp is None or not (stamp and count):
            stored.remove([tile])
            stored.store_stamp(tile, stamp)
            return
        concerned, new = yield from tiles.cutting(index, self._sharp, dirty)
        yield
        was_cut = meshes.CUT in mesh.attributes and dirty is not None
        before = meshes.read(mesh, meshes.CUT) if was_cut else np.zeros(count, bool)
        cut = before & ~concerned
        for each in new:
            cut[each.faces] = True
        if not cut.any():
            stored.remove([tile])
        elif (cut | before)[concerned].any():
            patch, masks = self._patch_for(tile), self._sharp.masks.names
            stored.store_stamp(tile, "unfinished")
            to_tile = np.linalg.inv(tiles.frame.from_world @ tiles.transforms[index].matrix)
            patches.update(tile, patch.data, concerned | (not was_cut), new, masks, to_tile)
            meshes.write(mesh, meshes.CUT, cut, "BOOLEAN", "FACE")
            mesh.update()
        stored.store_stamp(tile, stamp)
