"""Make a terrain of the user's own meshes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Mesh, Modifier, Object

from ...core.checks import require_text
from ...core.errors import EarthworksError
from ..data import meshes
from ..data.members import root_of, set_members
from ..data.transforms import Upright, transformed
from ..tiles.adopted import handover
from ..update import state
from . import creating, scene_map

#: Modifiers that add to a surface, or read it, without shaping the ground.
_DRESSING = {
    "COLLISION", "DYNAMIC_PAINT", "PARTICLE_SYSTEM", "SOLIDIFY", "UV_PROJECT", "UV_WARP",
    "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY", "WEIGHTED_NORMAL",
    "WIREFRAME", "FLUID", "DATA_TRANSFER", "NORMAL_EDIT",
}  # fmt: skip


@state.paused()
def adopt(objects: Iterable[Object], name: str | None = None) -> tuple[Object, list[str]]:
    """Return a new terrain's root, and what the user should know. A refusal changes nothing."""
    tiles = list(dict.fromkeys(objects))
    if not tiles:
        raise EarthworksError("There is no mesh to make a terrain of. Give at least one")
    require_text(name or "", "A terrain's name")
    for obj in tiles:
        _require_adoptable(obj)
    shaping = [_shaping(obj) for obj in tiles]
    grounds = _grounds(tiles, shaping)

    home = next((c for c in tiles[0].users_collection if not c.library), bpy.context.collection)
    root = creating.new_root(name or f"{tiles[0].name[:54]} Terrain", home)
    notes = []
    for obj, modifiers, mesh in zip(tiles, shaping, grounds, strict=True):
        notes += handover.take_over(obj, modifiers, mesh)
        handover.enrol(obj, root)
    set_members(root.earthworks_terrain.tiles, tiles)
    scene_map.take_scale(root)
    terrain = state.evaluation_of(root)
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
    Upright.of(obj)


def _shaping(obj: Object) -> list[Modifier]:
    """The modifiers up to the last that shapes the ground. Those after it stay live."""
    shown = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    for count in range(len(shown), 0, -1):
        last = shown[count - 1]
        if last.type not in _DRESSING and (
            last.type != "NODES" or _moves_ground(obj, shown[:count])
        ):
            return shown[:count]
    return []


def _moves_ground(obj: Object, modifiers: Sequence[Modifier]) -> bool:
    """Whether the last modifier's nodes shape the mesh, and do not only scatter things on it."""
    vertices = []
    for some in (modifiers[:-1], modifiers):
        mesh = _evaluated(obj, some)
        vertices.append(meshes.read(mesh, "position") if len(mesh.vertices) else np.empty((0, 3)))
        bpy.data.meshes.remove(mesh)
    before, after = vertices
    if not len(before) or not len(after):
        return bool(len(after))
    # Realised scatter is joined before or after the ground; a subdivision keeps it first too.
    kept = any(
        np.array_equal(before, part) for part in (after[: len(before)], after[-len(before) :])
    )
    return not kept


@contextmanager
def _only(obj: Object, modifiers: Sequence[Modifier]) -> Iterator[Object]:
    """A stand-in for `obj`, with only some modifiers, that is evaluated even if `obj` is hidden."""
    copy = obj.copy()
    try:
        copy.hide_viewport = False
        for theirs, ours in zip(obj.modifiers, copy.modifiers, strict=True):
            ours.show_viewport = theirs in modifiers
        bpy.context.scene.collection.objects.link(copy)
        yield copy
    finally:
        bpy.data.objects.remove(copy)


def _evaluated(obj: Object, modifiers: Sequence[Modifier]) -> Mesh:
    with _only(obj, modifiers) as copy:
        return meshes.evaluated(copy)


def _grounds(tiles: Sequence[Object], shaping: Sequence[Sequence[Modifier]]) -> list[Mesh]:
    """Each object's mesh with its shaping modifiers applied, checked to be ground."""
    grounds = [
        _evaluated(obj, modifiers) if modifiers else obj.data
        for obj, modifiers in zip(tiles, shaping, strict=True)
    ]
    for obj, mesh in zip(tiles, grounds, strict=True):
        if fault := _fault(obj, mesh):
            made = (mesh for mesh, modifiers in zip(grounds, shaping, strict=True) if modifiers)
            bpy.data.batch_remove(list(made))
            raise EarthworksError(f"'{obj.name}' {fault}")
    return grounds


def _fault(obj: Object, mesh: Mesh) -> str | None:
    if len(mesh.vertices) < 3:
        return "has fewer than three vertices. Choose a mesh of the ground"
    points = meshes.read(mesh, "position")
    if not np.isfinite(points).all():
        return "has a vertex that is not at a finite position. Move or delete it"
    if not np.ptp(transformed(Upright.of(obj).matrix, points)[:, :2], axis=0).all():
        return "covers no ground as seen from above. Lay it flat"
    return None
