"""Make duplicated curves into edits, separated pieces into tiles, and copied terrains their own.
Let go of what has been deleted.

This may happen just after Blender has recorded the undo step that made the copies. Undo leaves
alone whatever was the same in both steps, so an older object that has since been pointed at a new
data-block would point into freed memory. Hence only copies are given new data, at once, and a
root lets go of the objects that were enlisted here while an undo runs.
"""

from collections.abc import Iterable
from itertools import product
from operator import attrgetter

import bpy
from bpy.types import ID, Object

from . import pieces, roster
from .members import edit_root, in_scenes, is_root, surfaces_of, tile_root, tiles_of
from .meshes import PLAN
from .settings import is_editable

#: The lists that let go of a deleted object. Deleted tiles live on, for Repair.
_LETTING_GO = "stack", "surfaces"
_LISTS = *_LETTING_GO, "tiles"


def _roots() -> list[Object]:
    """The terrains that may be changed, oldest first."""
    roots = (obj for obj in bpy.data.objects if obj.type == "EMPTY" and is_root(obj))
    return sorted(filter(is_editable, roots), key=attrgetter("session_uid"))


def separate_terrains() -> None:
    """Give each terrain its own copy of any ground or mesh that an older one has, or a library."""
    taken: set[ID] = set()
    for root in _roots():
        settings, tiles = root.earthworks_terrain, tiles_of(root)
        ground = settings.ground
        # A copy of what stands in for a missing library's ground would cut the way back to it.
        if ground and (ground in taken or ground.library) and not ground.is_missing:
            settings.ground = ground.copy()
            settings.ground.use_fake_user = False
        for obj in tiles:
            if obj.earthworks_tile.ground != settings.ground and not obj.library:
                obj.earthworks_tile.ground = settings.ground
        shown = [*tiles, *surfaces_of(root).values()]
        for obj in shown:
            if obj.data in taken and not obj.data.library:
                obj.data = obj.data.copy()
        taken |= {settings.ground, *(obj.data for obj in shown)}


class Copies:
    """The objects that Blender has copied from a terrain's, and that join its stack or tiles."""

    def __init__(self) -> None:
        #: The objects that were enlisted here, by `session_uid`.
        self._enlisted: set[int] = set()
        #: While an undo runs: the root, list, place in it and object of each that was let go.
        self._loose: list[tuple[int, str, int, int]] = []
        #: The members that have been seen in a scene, and the root, list and place of those that
        #: have been deleted since.
        self._seen: set[int] = set()
        self._deleted: dict[int, tuple[int, str, int]] = {}

    def enlist(self, root: Object, objects: Iterable[Object]) -> None:
        """List the curves that Shift+D has made, on top, and the pieces that Separate has."""
        settings = root.earthworks_terrain
        if not is_editable(root):
            return
        self._let_go_of_deleted(root)
        listed = {member.object for name in _LISTS for member in getattr(settings, name)}
        for obj in objects:
            if obj in listed or obj.library or self._put_back(root, obj):
                continue
            roster.strike(root, obj)
            if edit_root(obj) == root:
                self._add(settings.stack, obj)
            elif tile_root(obj) == root and PLAN in obj.data.attributes and tiles_of(root):
                if pieces.is_piece(obj, tiles_of(root)):
                    pieces.make_piece(obj)
                    self._add(settings.tiles, obj)
                else:  # only a mesh, whatever becomes of the tile. It still carries its ground
                    obj.property_unset("earthworks_tile")

    def _let_go_of_deleted(self, root: Object) -> None:
        """The root would keep them in the file, and Append or Paste would put them in a scene."""
        present = in_scenes()
        for name in _LETTING_GO if root.session_uid in present else ():
            for index, member in enumerate(getattr(root.earthworks_terrain, name)):
                if (obj := member.object) is None:
                    continue
                if obj.session_uid in present:
                    self._seen.add(obj.session_uid)
                elif obj.session_uid in self._seen or not obj.users_collection:
                    self._deleted[obj.session_uid] = root.session_uid, name, index
                    member.object = None

    def _put_back(self, root: Object, obj: Object) -> bool:
        """Give an object that has come back, as by undo, its old place. Say whether it had one."""
        owner, name, index = self._deleted.get(obj.session_uid, (0, "", 0))
        members = getattr(root.earthworks_terrain, name) if owner == root.session_uid else ()
        if index >= len(members) or members[index].object:
            return False
        members[index].object = obj
        self._enlisted.add(obj.session_uid)
        return True

    def _add(self, members: bpy.types.bpy_prop_collection, obj: Object) -> None:
        members.add().object = obj
        self._enlisted.add(obj.session_uid)

    def before_undo(self) -> None:
        for root, name in product(_roots() if self._enlisted else (), _LISTS):
            for index, member in enumerate(getattr(root.earthworks_terrain, name)):
                if member.object and member.object.session_uid in self._enlisted:
                    self._loose.append((root.session_uid, name, index, member.object.session_uid))
                    member.object = None

    def after_undo(self) -> None:
        objects = {obj.session_uid: obj for obj in bpy.data.objects} if self._loose else {}
        for root, name, index, uid in self._loose:
            if root in objects and uid in objects:
                members = getattr(objects[root].earthworks_terrain, name)
                listed = [member.object for member in members]
                if listed[index : index + 1] == [None] and objects[uid] not in listed:
                    members[index].object = objects[uid]
        self._loose.clear()
