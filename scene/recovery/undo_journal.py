"""Take hand work out of the ground again when the user undoes it.

Hand work reaches the ground just after Blender has recorded the undo step that made it. Undo then
restores the worked mesh, but leaves alone whatever was the same in both steps: the ground, and the
neighbours that share the mesh's border. So each such change is dated, on the mesh that caused it
and on the data-block that it changed. It is reversed once the mesh is back at an earlier date.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Mesh

from ..data.meshes import WRITTEN

#: On a mesh: when its hand work was last taken.
_TAKEN = "earthworks_taken"
#: On a data-block that holds ground: when that ground last changed.
_DATE = "earthworks_date"


class _Entry(NamedTuple):
    date: float
    #: The date that the changed data-block had before.
    earlier: float
    #: The `session_uid` of the changed data-block, and those of the meshes that caused the change.
    holder: int
    causes: tuple[int, ...]
    reverse: Callable[[Any], None]


def date_of(holder: ID) -> float:
    """Zero until the ground in `holder` changes, and different after every change."""
    return float(holder.get(_DATE, 0.0))


def redate(holder: ID) -> float:
    """Note that the ground in `holder` has changed, and return its new date."""
    holder[_DATE] = date = max(time.time(), date_of(holder) + 1e-3)
    return date


class UndoJournal:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque(maxlen=512)

    def record(self, holder: ID, causes: Iterable[Mesh], reverse: Callable[[Any], None]) -> None:
        """Note that work on the meshes `causes` has changed `holder`.

        `reverse` is given the holder. It must not keep a data-block, since undo may free any.
        """
        earlier, date, meshes = date_of(holder), redate(holder), list(causes)
        for mesh in meshes:
            mesh[_TAKEN] = max(date, mesh.get(_TAKEN, 0.0))
        uids = tuple(mesh.session_uid for mesh in meshes)
        self._entries.append(_Entry(date, earlier, holder.session_uid, uids, reverse))

    def follow_undo(self) -> None:
        """Reverse the changes whose cause has been undone."""
        if not self._entries:
            return
        data = bpy.data
        blocks = {each.session_uid: each for each in (*data.meshes, *data.palettes, *data.objects)}
        for entry in reversed(self._entries):
            holder = blocks.get(entry.holder)
            causes = (blocks[uid] for uid in entry.causes if uid in blocks)
            # A mesh that has been made plain has lost its date, but not by undo.
            tiles = (mesh for mesh in causes if mesh.is_editmode or WRITTEN in mesh.attributes)
            undone = any(mesh.get(_TAKEN, 0.0) < entry.date for mesh in tiles)
            if undone and holder is not None and date_of(holder) == entry.date:
                entry.reverse(holder)
                holder[_DATE] = entry.earlier
