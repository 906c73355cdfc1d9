"""Sort what Blender reports of a terrain's objects into work for the terrain's next update."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from bpy.types import Object

from ..data.settings import terrain_settings
from ..outputs.surfaces import LiveSurfaces
from ..recovery import roster
from .curve_cache import CurveCache, may_move
from .tile_tracker import TileTracker


class Status(Enum):
    #: The tiles and surfaces show the curves as they are.
    CURRENT = auto()
    #: Something has changed since an update last began. An update in progress is then void.
    CHANGED = auto()
    #: An update has taken all the changes in hand, but has not come to its end.
    UPDATING = auto()


class Changes:
    """A changed curve is marked in the curve cache, and a changed tile in the tile tracker."""

    def __init__(self, curves: CurveCache, tracker: TileTracker, surfaces: LiveSurfaces) -> None:
        self._curves, self._tracker, self._surfaces = curves, tracker, surfaces
        self.status = Status.CHANGED
        #: Whether the root's lists of tiles and curves, or the tiles' transforms, may have changed.
        self.of_members = True
        #: Whether Blender has reported a move of the root.
        self.of_root_position = False
        self._is_own_write = False

    def request_update(self) -> None:
        self.status = Status.CHANGED

    def members_changed(self) -> None:
        self.status, self.of_members = Status.CHANGED, True

    def object_changed(self, root: Object, uid: int, *, geometry: bool, transform: bool) -> None:
        """Take one report from the depsgraph, on the object with that `session_uid`."""
        tracker, tiles = self._tracker, self._tracker.tiles
        if uid in self._curves.curves:
            self._curves.stale.add(uid)
            self.request_update()
        elif tiles and uid in tiles.index:
            if not self._is_own_write:
                self.request_update()
                self.of_members |= transform
                if geometry:
                    tracker.touched.add(tiles.index[uid])
        elif uid in self._surfaces.uids:
            if not self._is_own_write:
                self._surfaces.invalidate(uid)
                self.request_update()
        elif uid == root.session_uid:
            self.of_root_position |= transform
            if not terrain_settings(root).live:  # otherwise the update notes the members
                roster.note(root)
            self.members_changed()
        elif geometry and tracker.restored is not None:
            tracker.restored.add(uid)

    def frame_changed(self, root: Object, *, is_rendering: bool) -> None:
        """Blender does not report what animation has changed, so mark all that it may have."""
        first_tile = self._tracker.tiles.objects[:1] if self._tracker.tiles else []
        if is_rendering or any(map(may_move, [root, *first_tile])):
            self.members_changed()
        if self._curves.animated:
            self._curves.stale |= self._curves.animated & self._curves.curves.keys()
            self.request_update()

    @contextmanager
    def ignoring_own_writes(self) -> Iterator[None]:
        """Within the block, reports on tiles and surfaces come from our writing, not the user's."""
        self._is_own_write = True
        try:
            yield
        finally:
            self._is_own_write = False

    def begin_update(self) -> None:
        self.status, self.of_root_position = Status.UPDATING, False

    def end_update(self) -> None:
        self.status = Status.CURRENT
