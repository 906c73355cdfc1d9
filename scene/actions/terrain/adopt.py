"""Make a terrain of the user's own meshes.

The modifiers that shape a mesh are applied to a copy, which becomes its ground. Those that only
dress the surface stay live. Everything is checked first, so a refusal changes nothing.
"""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import Mesh, Modifier, Object

from ....core.arrays import Heights
from ....core.checks import require_text
from ....core.errors import EarthworksError
from ...data import meshes
from ...data.members import root_of, set_members
from ...data.settings import terrain_settings
from ...data.transforms import Upright, transform_points
from ...tiles.adopted import handover
from ...update import state
from .creation import create_root
from .scene_map import measure_stretch

#: Modifiers that add to a surface, or read it, without shaping the ground.
_DRESSING = {
    "COLLISION", "DYNAMIC_PAINT", "PARTICLE_SYSTEM", "SOLIDIFY", "UV_PROJECT", "UV_WARP",
    "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY", "WEIGHTED_NORMAL",
    "WIREFRAME", "FLUID", "DATA_TRANSFER", "NORMAL_EDIT",
}  # fmt: skip


@state.paused()
def adopt(objects: Iterable[Object], name: str | None = None) -> tuple[Object, list[str]]:
    """Return the new terrain's root, and notes for the user."""
    tiles = list(dict.fromkeys(objects))
    if not tiles:
        raise EarthworksError("There is no mesh to make a terrain of. Give at least one")
    require_text(name or "", "A terrain's name")
    for obj in tiles:
        _require_adoptable(obj)
    shaping = {obj: _find_shaping_modifiers(obj) for obj in tiles}
    applied = {
        obj: _apply_to_copy(obj, modifiers) for obj, modifiers in shaping.items() if modifiers
    }
    grounds = {obj: applied.get(obj, obj.data) for obj in tiles}
    for obj, mesh in grounds.items():
        if fault := _find_fault(obj, mesh):
            bpy.data.batch_remove(list(applied.values()))
            raise EarthworksError(f"'{obj.name}' {fault}")

    home = next((it for it in tiles[0].users_collection if not it.library), bpy.context.collection)
    root = create_root(name or f"{tiles[0].name[:54]} Terrain", home)
    notes = []
    for obj in tiles:
        notes += handover.take_over(obj, root, shaping[obj], grounds[obj])
    set_members(terrain_settings(root).tiles, tiles)
    measure_stretch(root)
    terrain = state.live_terrain_of(root)
    terrain.update_now()
    terrain.shade()
    return root, list(dict.fromkeys(notes))


def _require_adoptable(obj: Object) -> None:
    if not isinstance(obj, Object) or obj.type != "MESH":
        raise EarthworksError(f"{getattr(obj, 'name', obj)!r} is not a mesh object")
    if root := root_of(obj):
        raise EarthworksError(f"'{obj.name}' is part of '{root.name}' already. Release that first")
    if obj.library or obj.override_library:
        raise EarthworksError(f"'{obj.name}' is linked. Use Object > Relations > Make Local first")
    if obj.mode != "OBJECT":
        raise EarthworksError(f"'{obj.name}' is being edited. Go back to Object Mode")
    if obj.data.shape_keys:
        raise EarthworksError(
            f"'{obj.name}' has shape keys, which would hide the edits. Apply or delete them first"
        )
    if any(modifier.type == "MULTIRES" for modifier in obj.modifiers):
        raise EarthworksError(
            f"'{obj.name}' has a Multires modifier, whose levels would be lost. Apply it first"
        )
    Upright.of(obj)  # which refuses a tilted object


def _find_fault(obj: Object, mesh: Mesh) -> str | None:
    """Why a mesh cannot be the ground of an object, if it cannot."""
    points = meshes.read_positions(mesh)
    if len(points) < 3:
        return "has fewer than three vertices. Choose a mesh of the ground"
    if not np.isfinite(points).all():
        return "has a vertex that is not at a finite position. Move or delete it"
    if not np.ptp(transform_points(Upright.of(obj).matrix, points)[:, :2], axis=0).all():
        return "covers no ground as seen from above. Lay it flat"
    return None


def _find_shaping_modifiers(obj: Object) -> list[Modifier]:
    """The modifiers up to the last that shapes the ground."""
    shown = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    while shown and _only_dresses(obj, shown):
        shown.pop()
    return shown


def _only_dresses(obj: Object, modifiers: Sequence[Modifier]) -> bool:
    """Whether the last of some modifiers leaves the ground as it is. Nodes may only scatter."""
    if modifiers[-1].type != "NODES":
        return modifiers[-1].type in _DRESSING
    before, after = _vertices_after(obj, modifiers[:-1]), _vertices_after(obj, modifiers)
    if not len(before) or not len(after):
        return not len(after)
    # Scatter that is realised is joined before or after the ground.
    return any(np.array_equal(before, it) for it in (after[: len(before)], after[-len(before) :]))


def _vertices_after(obj: Object, modifiers: Sequence[Modifier]) -> Heights:
    positions = meshes.read_positions(mesh := _apply_to_copy(obj, modifiers))
    bpy.data.meshes.remove(mesh)
    return positions


def _apply_to_copy(obj: Object, modifiers: Sequence[Modifier]) -> Mesh:
    """A new mesh of an object with only some of its modifiers, even if the object is hidden."""
    copy = obj.copy()
    try:
        copy.hide_viewport = False
        for theirs, ours in zip(obj.modifiers, copy.modifiers, strict=True):
            ours.show_viewport = theirs in modifiers
        bpy.context.scene.collection.objects.link(copy)
        return meshes.copy_evaluated(copy)
    finally:
        bpy.data.objects.remove(copy)
