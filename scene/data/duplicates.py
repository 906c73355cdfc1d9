"""Make duplicated curves into edits, and duplicated terrains into terrains of their own.

This may happen just after Blender has recorded the undo step that made the copies. Undo leaves
alone whatever was the same in both steps, so an older object that has since been pointed at a new
data-block would point into freed memory. Hence only copies are given new data, at once, and a
stack lets go of the curves that were enlisted here while an undo runs.
"""

from collections.abc import Iterable
from operator import attrgetter

import bpy
from bpy.types import ID, Object

from .members import edit_root, is_root, tiles_of
from .settings import is_editable


def _roots() -> list[Object]:
    """The terrains that may be changed, oldest first."""
    roots = (obj for obj in bpy.data.objects if obj.type == "EMPTY" and is_root(obj))
    return sorted(filter(is_editable, roots), key=attrgetter("session_uid"))


def separate_terrains() -> None:
    """Give each terrain its own copy of any ground or mesh that an older one has, or a library."""
    taken: set[ID] = set()
    for root in _roots():
        settings, tiles = root.earthworks_terrain, tiles_of(root)
        if settings.ground and (settings.ground in taken or settings.ground.library):
            settings.ground = settings.ground.copy()
            settings.ground.use_fake_user = False
            for obj in tiles:
                obj.earthworks_tile.ground = settings.ground
        for obj in tiles:
            if obj.data in taken:
                obj.data = obj.data.copy()
        taken |= {settings.ground, *(obj.data for obj in tiles)}


class CopiedCurves:
    def __init__(self) -> None:
        #: The curves that were enlisted here, by `session_uid`.
        self._enlisted: set[int] = set()
        #: While an undo runs: the root, place in the stack and curve of each that was let go.
        self._loose: list[tuple[int, int, int]] = []

    def enlist(self, root: Object, objects: Iterable[Object]) -> None:
        """Put curves that name `root` but are not in its stack, as Shift+D leaves them, on top."""
        stack = root.earthworks_terrain.stack
        listed = {member.object for member in stack}
        for obj in objects if is_editable(root) else ():
            if obj not in listed and edit_root(obj) == root:
                stack.add().object = obj
                self._enlisted.add(obj.session_uid)

    def before_undo(self) -> None:
        for root in _roots() if self._enlisted else ():
            for index, member in enumerate(root.earthworks_terrain.stack):
                if member.object and member.object.session_uid in self._enlisted:
                    self._loose.append((root.session_uid, index, member.object.session_uid))
                    member.object = None

    def after_undo(self) -> None:
        objects = {obj.session_uid: obj for obj in bpy.data.objects} if self._loose else {}
        for root, index, curve in self._loose:
            if root in objects and curve in objects:
                stack = objects[root].earthworks_terrain.stack
                listed = [member.object for member in stack]
                if listed[index : index + 1] == [None] and objects[curve] not in listed:
                    stack[index].object = objects[curve]
        self._loose.clear()
