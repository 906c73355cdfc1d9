"""Keep a terrain's surfaces up to date, as the last part of its update.

There is one object of each kind, however many edits there are. Only an action makes or removes
one, never the update: a handler must not point the root at a new data-block.

Meshing a town takes long, so opening a file does not wait for it. A saved surface has a hash of
its *source*, the curves and the ground, and is left as it is until those change.
"""

from collections.abc import Callable, Sequence

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.apply.masks import Masks
from ...core.field.grid import Ground
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.resolve.stack import ResolvedStack
from ...core.steps import Steps
from ..data.members import surfaces_of
from ..data.transforms import current, world_matrix
from ..tiles.base import Tiles
from . import objects
from .parts import Parts

_BY_HAND = (
    "has been edited by hand, so it no longer follows the edits. Undo that, or press Surfaces to "
    "keep your work as a copy"
)


class LiveSurfaces:
    """Objects go by their `session_uid`, and none is held."""

    def __init__(self) -> None:
        self.uids: set[int] = set()
        self._parts = Parts()
        #: The source as the file was opened or saved. It is empty once that has changed.
        self._source: bytes | None = None
        self._preparing: Steps[None] | None = None
        #: Whether each has been edited by hand, if that has been looked into since it last changed.
        self._edited: dict[int, bool] = {}
        #: Where each has parts, if that is known, with the stamp that it had then.
        self._regions: dict[int, tuple[str, Region]] = {}

    def distrust(self, uid: int | None = None) -> None:
        """Hear that one may have been changed, or any."""
        self._edited = {k: v for k, v in self._edited.items() if uid not in (k, None)}
        self._preparing = None

    def follow(
        self, resolved: ResolvedStack, masks: Masks, ground: Ground, changed: Sequence[Rect] | None
    ) -> None:
        """Hear of a new outcome. `changed` is where the ground has; None if that is unknown."""
        if self._source and (changed != [] or not self._parts.are_for(resolved, masks)):
            self._source = b""
        if changed is None or not self.uids:
            self._parts = Parts()
        self._parts.follow(resolved, masks, ground, changed or ())
        self._preparing = None

    def meeting(self, region: Region) -> set[int]:
        """Those that may show something in a region."""
        clear = {uid for uid, (_, own) in self._regions.items() if not own.meets(region)}
        return self.uids - clear

    def updating(
        self, tiles: Tiles, depsgraph: Depsgraph, source: Callable[[], bytes]
    ) -> Steps[list[str]]:
        """Mesh and write what is behind the last outcome. Return what to tell."""
        surfaces, told = surfaces_of(tiles.root), []
        self.uids = {obj.session_uid for obj in surfaces.values()}
        if self._source is None:
            self._source = source() if surfaces else b""
        meshed = False
        for kind, obj in surfaces.items():
            cause = self._cause(obj, depsgraph)
            if not (cause or (self._source and objects.is_saved_from(obj, self._source))):
                if not meshed:
                    yield from self._parts.making(tiles.ground)
                meshed, cause = True, (yield from self._writing(obj, kind, tiles, depsgraph))
            if cause:
                told.append(f"'{obj.name}' {cause}")
        return told

    def preparing(self, ground: Ground) -> Steps[None]:
        """Mesh what opening the file put off, so that the first change need not. For idle time."""
        self._preparing = self._preparing or (self._parts if self.uids else Parts()).making(ground)
        return self._preparing

    def store_source(self, root: Object, source: Callable[[], bytes]) -> None:
        """Before saving, once they are up to date."""
        if following := [obj for obj in surfaces_of(root).values() if not self._cause(obj)]:
            self._source = source()
            for obj in following:
                objects.store_source(obj, self._source)

    def _cause(self, obj: Object, depsgraph: Depsgraph | None = None) -> str:
        """Why it does not follow the edits, if it does not."""
        if obj.library or obj.data.library or obj.data.override_library:
            return "is linked, so it does not follow the edits. Make it local"
        if obj.mode != "OBJECT" or obj.data.is_editmode:
            return "does not follow the edits until it is back in Object Mode"
        if not np.linalg.det(world_matrix(current(obj, depsgraph))):
            return "is scaled to nothing, so it does not follow the edits. Give it a scale"
        if obj.session_uid not in self._edited:
            self._edited[obj.session_uid] = objects.is_hand_edited(obj)
        return _BY_HAND * self._edited[obj.session_uid]

    def _writing(self, obj: Object, kind: str, tiles: Tiles, depsgraph: Depsgraph) -> Steps[str]:
        """Return as `_cause`."""
        uid, parts = obj.session_uid, self._parts.of_kind(kind)
        matrix = np.linalg.inv(world_matrix(current(obj, depsgraph))) @ tiles.frame.to_world
        stamp = objects.stamp_of(parts, matrix)
        if not objects.shows(obj, stamp):
            yield
            self.distrust(uid)  # Blender does not report all that a script changes
            if cause := self._cause(obj, depsgraph):
                return cause
            objects.write(obj, parts, matrix)
        if uid not in self._regions or self._regions[uid][0] != stamp:
            self._regions[uid] = stamp, Region.joining(part.region for part in parts)
        return ""
