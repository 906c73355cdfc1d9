"""Note on a terrain's members what only its root knows, so that Repair can make that again.

The notes are plain values. A pointer would keep what it points to in the file.
"""

import json

import bpy
from bpy.types import Object
from mathutils import Matrix

from .members import curves_of, surfaces_of, tiles_of
from .settings import is_editable
from .transforms import world_matrix
from .units import STRETCH

#: The count of tiles is last, since a budget that is set after it would lay out tiles at once.
_SETTINGS = (
    "live", "masks", "layers", "vertex_budget", "render_budget", "focus", "show_cut_fill", "active",
    "tolerance", "tile_count",
)  # fmt: skip


def _mark(root: Object) -> str:
    return f"{root.name} {root.session_uid}"


def note(root: Object) -> None:
    if not is_editable(root):
        return
    settings, mark, tiles = root.earthworks_terrain, _mark(root), tiles_of(root)
    members = [("", obj) for obj in (*tiles, *curves_of(root))]
    members += surfaces_of(root).items()
    for index, (kind, obj) in enumerate(members):
        noted, now = obj.earthworks_member, (mark, index, kind, obj.parent == root)
        if (noted.root, noted.index, noted.kind, noted.child) != now:
            noted.root, noted.index, noted.kind, noted.child = now
    spare = {
        "name": root.name,
        "matrix": world_matrix(root).tolist(),
        "size": root.empty_display_size,
        "stretch": root.get(STRETCH),
        "region": settings.region[:],
        "settings": {name: getattr(settings, name) for name in _SETTINGS},
    }
    text = json.dumps(spare)
    for obj in tiles:
        obj.earthworks_tile.spare_root = text


def _mark_on(obj: Object) -> str:
    return str(obj.earthworks_member.root) if obj.is_property_set("earthworks_member") else ""


def strike(root: Object, copy: Object) -> None:
    """Take the note off an object that has it only because it was copied from a member."""
    if _mark_on(copy) == _mark(root):
        copy.property_unset("earthworks_member")


def had_one_root(tile: Object, other: Object) -> bool:
    grounds = tile.earthworks_tile.ground, other.earthworks_tile.ground
    return _mark_on(tile) == _mark_on(other) and bool(grounds[0] == grounds[1])


def fellows_of(tile: Object) -> list[Object]:
    """The members of the root that a tile had, in order, and then all that have no note."""
    objects = dict.fromkeys(obj for scene in bpy.data.scenes for obj in scene.objects)
    unnoted = [obj for obj in objects if not _mark_on(obj)]
    mark = _mark_on(tile)
    noted = [obj for obj in objects if mark and _mark_on(obj) == mark]
    return sorted(noted, key=lambda obj: obj.earthworks_member.index) + unnoted


def restore(root: Object, tile: Object) -> None:
    """Give a new root the name, place and settings of the one that a tile had."""
    if not tile.earthworks_tile.spare_root:
        return
    spare, settings = json.loads(tile.earthworks_tile.spare_root), root.earthworks_terrain
    root.name, root.empty_display_size = spare["name"], spare["size"]
    root.matrix_world, settings.region = Matrix(spare["matrix"]), spare["region"]
    if spare["stretch"]:
        root[STRETCH] = spare["stretch"]
    for name, value in spare["settings"].items():
        setattr(settings, name, value)
