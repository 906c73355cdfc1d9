"""Follow Duplicate, Separate, Join and Delete.

A duplicated curve becomes an edit, a separated piece becomes a tile, and a copied terrain gets data
of its own. A root lets go of the curves and surfaces that are deleted, and of a tile that is joined
into another.

This may run just after Blender has recorded the undo step that made the copies. Undo leaves alone
whatever was the same in both steps, so an older object that has since been pointed at a new
data-block would point into freed memory. Hence only copies are given new data, at once, and while
an undo runs a root lets go of the objects that were listed here.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from operator import attrgetter
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Mesh, Object

from ...core.arrays import Floats, Indices
from ...core.geometry.meshes import drop_onto, number_coincident
from ..data import meshes
from ..data.members import (
    JOINED,
    edit_root,
    in_scenes,
    is_root,
    listed_objects,
    surfaces_of,
    tile_root,
    tiles_of,
)
from ..data.settings import is_editable, terrain_settings, tile_settings
from ..data.transforms import transform_points, world_matrix
from . import roster

#: The root's lists that let go of a deleted object. Deleted tiles stay listed, for Repair.
_DROP_DELETED = "stack", "surfaces"
_LISTS = *_DROP_DELETED, "tiles"
#: This many faces are enough to tell where a mesh lies.
_MOST_FACES = 500


class _Slot(NamedTuple):
    """A place in one of a root's lists."""

    #: The root's `session_uid`.
    root: int
    list_name: str
    position: int


def _editable_roots() -> list[Object]:
    """The terrains that may be changed, oldest first."""
    roots = (obj for obj in bpy.data.objects if obj.type == "EMPTY" and is_root(obj))
    return sorted(filter(is_editable, roots), key=attrgetter("session_uid"))


def separate_terrains() -> None:
    """Give each terrain its own copy of any ground or mesh that an older one has, or a library."""
    taken: set[ID | None] = set()
    for root in _editable_roots():
        settings, tiles = terrain_settings(root), tiles_of(root)
        ground = settings.ground
        # A copy of the placeholder for a missing library's ground would cut the way back to it.
        if ground and (ground in taken or ground.library) and not ground.is_missing:
            settings.ground = ground.copy()
            settings.ground.use_fake_user = False
        for obj in tiles:
            if tile_settings(obj).ground != settings.ground and not obj.library:
                tile_settings(obj).ground = settings.ground
        shown = [*tiles, *surfaces_of(root).values()]
        for obj in shown:
            if obj.data in taken and not obj.data.library:
                obj.data = obj.data.copy()
        taken |= {settings.ground, *(obj.data for obj in shown)}


class Copies:
    """Keeps the roots' lists up to date with copies and deletions. Objects go by `session_uid`."""

    def __init__(self) -> None:
        #: The objects that were put in a list here, and so outside any undo step.
        self._enlisted: set[int] = set()
        #: While an undo runs: each of those that a root has let go of, and where it was.
        self._suspended: list[tuple[_Slot, int]] = []
        #: The members that have been seen in a scene, and where those were that are now deleted.
        self._seen: set[int] = set()
        self._deleted: dict[int, _Slot] = {}

    def enlist(self, root: Object, objects: Iterable[Object]) -> None:
        """List those of some objects that are copies of a root's curves, or pieces of its tiles."""
        settings = terrain_settings(root)
        if not is_editable(root):
            return
        self._drop_deleted(root)
        listed = {member.object for name in _LISTS for member in getattr(settings, name)}
        for obj in objects:
            if obj in listed or obj.library or self._put_back(root, obj):
                continue
            roster.unmark_copy(root, obj)
            if edit_root(obj) == root:
                settings.stack.add().object = obj
                self._enlisted.add(obj.session_uid)
            elif tile_root(obj) == root and meshes.PLAN in obj.data.attributes and tiles_of(root):
                if _is_piece(obj, tiles_of(root)):
                    make_piece(obj)
                    settings.tiles.add().object = obj
                    self._enlisted.add(obj.session_uid)
                else:  # a duplicate is a plain mesh, though it still carries its ground
                    obj.property_unset("earthworks_tile")

    def _drop_deleted(self, root: Object) -> None:
        """The root would keep them in the file, and Append or Paste would put them in a scene."""
        present = in_scenes()
        for name in _DROP_DELETED if root.session_uid in present else ():
            for index, member in enumerate(getattr(terrain_settings(root), name)):
                if (obj := member.object) is None:
                    continue
                if obj.session_uid in present:
                    self._seen.add(obj.session_uid)
                elif obj.session_uid in self._seen or not obj.users_collection:
                    self._deleted[obj.session_uid] = _Slot(root.session_uid, name, index)
                    member.object = None

    def _put_back(self, root: Object, obj: Object) -> bool:
        """Give an object that is back, as by undo, its old slot. Return whether it had one."""
        slot = self._deleted.get(obj.session_uid)
        if not (slot and slot.root == root.session_uid and _fill(root, slot, obj)):
            return False
        self._enlisted.add(obj.session_uid)
        return True

    def before_undo(self) -> None:
        for root, name in product(_editable_roots() if self._enlisted else (), _LISTS):
            for index, member in enumerate(getattr(terrain_settings(root), name)):
                if member.object and (uid := member.object.session_uid) in self._enlisted:
                    self._suspended.append((_Slot(root.session_uid, name, index), uid))
                    member.object = None

    def after_undo(self) -> None:
        objects = {obj.session_uid: obj for obj in bpy.data.objects} if self._suspended else {}
        for slot, uid in self._suspended:
            if (root := objects.get(slot.root)) and (obj := objects.get(uid)):
                members = getattr(terrain_settings(root), slot.list_name)
                if all(member.object != obj for member in members):
                    _fill(root, slot, obj)
        self._suspended.clear()


def _fill(root: Object, slot: _Slot, obj: Object) -> bool:
    """Put an object in a slot, if that still exists and is empty. Return whether it was."""
    members = getattr(terrain_settings(root), slot.list_name)
    if slot.position >= len(members) or members[slot.position].object:
        return False
    members[slot.position].object = obj
    return True


def _is_piece(copy: Object, tiles: Sequence[Object]) -> bool:
    """Whether a copy of a tile's object has faces that the tile has lost, as after Separate.

    The faces of a duplicate lie on the tile's own.
    """
    sources = [obj for obj in tiles if np.array_equal(world_matrix(obj), world_matrix(copy))]
    points, triangles = _plan_of(copy)
    if not sources or not len(triangles):
        return False
    centres = points[triangles[:: len(triangles) // _MOST_FACES + 1]].mean(axis=1)
    slack = 1e-6 * float(np.abs(centres).max())
    covered = [~np.isnan(drop_onto(*_plan_of(obj), centres, slack)) for obj in sources]
    return bool(np.any(covered, axis=0).mean() < 0.5)


def _plan_of(obj: Object) -> tuple[Floats, Indices]:
    """A mesh's vertices and triangles, laid flat where the vertices were before any were moved."""

    def read(mesh: Mesh) -> tuple[Floats, Indices]:
        points = np.zeros((len(mesh.vertices), 3))
        if len(points):
            name = meshes.PLAN if meshes.PLAN in mesh.attributes else "position"
            points[:, :2] = meshes.read(mesh, name)[:, :2]
        return points, meshes.read_triangles(mesh)

    if not obj.data.is_editmode:
        return read(obj.data)
    obj.update_from_editmode()
    copy = obj.data.copy()  # attributes cannot be read in Edit Mode
    try:
        return read(copy)
    finally:
        bpy.data.meshes.remove(copy)


def make_piece(obj: Object) -> None:
    """Let a copy of a tile's object forget the mesh and modifiers that only the tile gets back."""
    settings = tile_settings(obj)
    for taken in settings.modifiers:
        if modifier := obj.modifiers.get(taken.name):
            obj.modifiers.remove(modifier)
    settings.original = None
    settings.modifiers.clear()


def mark_joined_tiles(root: Object) -> None:
    """Mark the deleted tiles whose faces live on in another tile, as Join leaves them.

    They stay listed, since undo may bring them back and leave the root as it is.
    """
    tiles = [obj for obj in listed_objects(terrain_settings(root).tiles) if tile_root(obj) == root]
    present = in_scenes()
    shown = [obj for obj in tiles if obj.session_uid in present]
    for obj in shown:
        obj.pop(JOINED, None)
    deleted = [obj for obj in tiles if obj.session_uid not in present and JOINED not in obj]
    if not (deleted and shown) or any(obj.data.is_editmode for obj in tiles):
        return
    others = np.concatenate([_face_centres(obj) for obj in shown])
    for obj in deleted:
        if len(own := _face_centres(obj)):
            own = own[:: len(own) // _MOST_FACES + 1]
            slack = 4e-6 * float(np.abs(own).max())
            low, high = own.min(axis=0) - slack, own.max(axis=0) + slack
            near = ((others >= low) & (others <= high)).all(axis=1)
            labels = number_coincident(np.concatenate([own, others[near]]), slack)
            if np.isin(labels[: len(own)], labels[len(own) :]).mean() > 0.5:
                obj[JOINED] = True


def _face_centres(obj: Object) -> Floats:
    return transform_points(world_matrix(obj), meshes.gather(obj.data.polygons, "center", 3))
