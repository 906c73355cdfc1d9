"""Make a terrain's root again after it has been deleted.

Only the root knows which objects belong to the terrain, in which order, and with which settings.
So all that is also noted on the members. The notes are plain values, since a pointer would keep
what it points to in the file.
"""

import json

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...core.apply.layer_options import Layer
from ..data import members, paint_layers
from ..data.settings import (
    edit_settings,
    is_editable,
    membership_of,
    surface_settings,
    terrain_settings,
    tile_settings,
)
from ..data.transforms import set_parent, world_matrix
from ..data.units import STRETCH

#: The count of tiles is last, since a budget that is set after it would lay out tiles at once.
_SETTINGS = (
    "live", "masks", "layers", "vertex_budget", "render_budget", "focus", "show_cut_fill", "active",
    "tolerance", "tile_count",
)  # fmt: skip


def _mark_of(root: Object) -> str:
    """What all the members of a root carry, and no other object."""
    return f"{root.name} {root.session_uid}"


def _mark_on(obj: Object) -> str:
    return str(membership_of(obj).root) if obj.is_property_set("earthworks_member") else ""


def note(root: Object) -> None:
    """Note on each member its place in the root's lists, and on each tile the root's settings."""
    if not is_editable(root):
        return
    settings, mark, tiles = terrain_settings(root), _mark_of(root), members.tiles_of(root)
    listed = [("", obj) for obj in (*tiles, *members.curves_of(root))]
    listed += members.surfaces_of(root).items()
    for index, (kind, obj) in enumerate(listed):
        noted, now = membership_of(obj), (mark, index, kind, obj.parent == root)
        if (noted.root, noted.index, noted.kind, noted.child) != now:
            noted.root, noted.index, noted.kind, noted.child = now
    record = {
        "name": root.name,
        "matrix": world_matrix(root).tolist(),
        "size": root.empty_display_size,
        "stretch": root.get(STRETCH),
        "region": settings.region[:],
        "settings": {name: getattr(settings, name) for name in _SETTINGS},
        "paint": [each.record for each in paint_layers.read_layers(settings.paint)],
    }
    text = json.dumps(record)
    for obj in tiles:
        tile_settings(obj).spare_root = text


def unmark_copy(root: Object, copy: Object) -> None:
    """Take the note off an object that has it only because it was copied from a member."""
    if _mark_on(copy) == _mark_of(root):
        copy.property_unset("earthworks_member")


def restore(root: Object, tile: Object) -> None:
    """Give a new root the name, place, settings and members of the one that a tile has lost."""
    own, mark, settings = tile_settings(tile), _mark_on(tile), terrain_settings(root)
    objects = dict.fromkeys(obj for scene in bpy.data.scenes for obj in scene.objects)
    noted = [obj for obj in objects if mark and _mark_on(obj) == mark]
    # An object with no note may be a member too, which no update had come to.
    candidates = sorted(noted, key=lambda obj: membership_of(obj).index)
    candidates += [obj for obj in objects if not _mark_on(obj)]
    tiles = [
        obj
        for obj in filter(members.is_orphan, candidates)
        if _mark_on(obj) == mark and tile_settings(obj).ground == own.ground
    ]
    if own.spare_root:
        _restore_settings(root, own.spare_root)
    settings.ground, settings.baked_paint = own.ground, own.baked_paint
    settings.tile_count = settings.tile_count or len(tiles)
    members.set_members(settings.tiles, tiles)
    for obj in candidates:
        note = membership_of(obj) if obj.is_property_set("earthworks_member") else None
        if obj.parent is None and (note.child if note else obj in tiles):
            set_parent(obj, root, obj.matrix_parent_inverse)
        if obj in tiles:
            members.make_tile_of(root, obj)
        elif (
            members.has_options(obj)
            and edit_settings(obj).enlisted
            and not edit_settings(obj).terrain
        ):
            edit_settings(obj).terrain = root
            members.add_member(settings.stack, "", obj)
        elif note and note.kind and obj.is_property_set("earthworks_surface"):
            surface_settings(obj).terrain = root
            members.add_member(settings.surfaces, note.kind, obj)


def _restore_settings(root: Object, text: str) -> None:
    record, settings = json.loads(text), terrain_settings(root)
    root.name, root.empty_display_size = record["name"], record["size"]
    root.matrix_world, settings.region = Matrix(record["matrix"]), record["region"]
    if record["stretch"]:
        root[STRETCH] = record["stretch"]
    paint_layers.write_layers(settings.paint, list(map(Layer.parse, record.get("paint", ()))))
    for name, value in record["settings"].items():
        setattr(settings, name, value)
