"""Keep a terrain's surfaces up to date, as the last part of its update.

There is one object of each kind, however many edits there are. Only an action makes or removes
one, never the update: a handler must not point the root at a new data-block.
"""

from collections.abc import Sequence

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


class LiveSurfaces:
    """Objects go by their `session_uid`, and none is held."""

    def __init__(self) -> None:
        self.uids: set[int] = set()
        self._parts = Parts()
        #: Whether each has been edited by hand, if that has been looked into since it last changed.
        self._edited: dict[int, bool] = {}
        #: Where each has parts, with the stamp that it had then.
        self._regions: dict[int, tuple[str, Region]] = {}

    def distrust(self, uid: int | None = None) -> None:
        """Hear that one may have been changed, or any."""
        self._edited = {k: v for k, v in self._edited.items() if uid not in (k, None)}

    def follow(
        self, resolved: ResolvedStack, masks: Masks, ground: Ground, changed: Sequence[Rect] | None
    ) -> None:
        """Hear of a new outcome. `changed` is where the ground has; None if that is unknown."""
        if changed is None or not self.uids:
            self._parts = Parts()
        self._parts.follow(resolved, masks, ground, changed or ())

    def meeting(self, region: Region) -> set[int]:
        """Those that show something in a region."""
        return {uid for uid, (_, own) in self._regions.items() if own.meets(region)}

    def updating(self, tiles: Tiles, depsgraph: Depsgraph) -> Steps[list[str]]:
        """Mesh and write what is behind the last outcome. Return what to tell."""
        surfaces, told = surfaces_of(tiles.root), []
        self.uids = {obj.session_uid for obj in surfaces.values()}
        if surfaces:
            yield from self._parts.making(tiles.ground)
        for kind, obj in surfaces.items():
            if cause := (yield from self._writing(obj, kind, tiles, depsgraph)):
                told.append(f"'{obj.name}' {cause}")
        return told

    def _writing(self, obj: Object, kind: str, tiles: Tiles, depsgraph: Depsgraph) -> Steps[str]:
        """Return why it does not follow the edits, if it does not."""
        uid, parts = obj.session_uid, self._parts.of_kind(kind)
        if obj.library or obj.data.library or obj.data.override_library:
            return "is linked, so it does not follow the edits. Make it local"
        if obj.mode != "OBJECT" or obj.data.is_editmode:
            return "does not follow the edits until it is back in Object Mode"
        placed = world_matrix(current(obj, depsgraph))
        if not np.linalg.det(placed):
            return "is scaled to nothing, so it does not follow the edits. Give it a scale"
        matrix = np.linalg.inv(placed) @ tiles.frame.to_world
        stamp = objects.stamp_of(parts, matrix)
        behind = not objects.shows(obj, stamp)
        if behind:
            yield
        # Blender does not report all that a script changes, so look again before overwriting.
        if behind or uid not in self._edited:
            self._edited[uid] = objects.is_hand_edited(obj)
        if self._edited[uid]:
            self._regions.pop(uid, None)
            return (
                "has been edited by hand, so it no longer follows the edits. Undo that, or use Add "
                "Surfaces to keep it and get a new one"
            )
        if behind:
            objects.write(obj, parts, matrix)
        if uid not in self._regions or self._regions[uid][0] != stamp:
            self._regions[uid] = stamp, Region.joining(part.region for part in parts)
        return ""
