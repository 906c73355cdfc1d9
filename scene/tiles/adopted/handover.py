"""Take a user's mesh over as a tile, and give it back.

Where the tile cannot use the mesh as it is, it gets a stand-in, and keeps the original for later.
"""

import zlib
from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh, Modifier, Object

from ....core.arrays import fingerprint
from ...data import meshes, patches
from ...data.members import make_tile_of, unmake_tile
from ...data.settings import tile_settings
from ...data.transforms import unparent
from ...recovery import carried_ground
from ...recovery.undo_journal import date_of

#: On a stand-in: hashes of its paintwork and of its faces when it was adopted.
_LOOK, _FACES = "earthworks_look", "earthworks_faces"


def take_over(obj: Object, root: Object, modifiers: Sequence[Modifier], mesh: Mesh) -> list[str]:
    """Make an object a tile, whose ground is `mesh`: its own with `modifiers` applied.

    Return notes for the user.
    """
    settings, notes = tile_settings(obj), _provide_stand_in(obj, modifiers, mesh)
    mesh = obj.data
    meshes.clear_normals(mesh)
    found, masks = carried_ground.find_ground(obj), meshes.owned_masks(mesh)
    colours = meshes.read_colours(mesh)
    meshes.make_plain(mesh)
    meshes.claim_masks(mesh, masks)
    meshes.note_colours(mesh, colours)
    found.write(mesh)
    if not np.array_equal(found.ground, found.positions[:, 2]):
        notes.append(f"'{obj.name}' came from a terrain, and has its ground from there")
    if not meshes.has_faces(mesh):
        notes.append(f"'{obj.name}' has no faces, so its vertices are taken as surveyed points")
    if settings.original:
        mesh[_LOOK], mesh[_FACES] = _hash_look(obj), meshes.hash_topology(mesh)
    make_tile_of(root, obj)
    settings.ground = None
    # A missed click must not drag the tile, but the root moves it.
    settings.locks, obj.lock_location = obj.lock_location[:], (True, True, True)
    if obj.parent is None:
        obj.parent = root
        obj.matrix_parent_inverse.identity()
    return notes


def _provide_stand_in(obj: Object, modifiers: Sequence[Modifier], mesh: Mesh) -> list[str]:
    settings = tile_settings(obj)
    settings.original = None
    settings.modifiers.clear()
    if modifiers:
        mesh.name = f"{obj.data.name[:55]} Ground"
        settings.original, obj.data = obj.data, mesh
        for modifier in modifiers:
            taken = settings.modifiers.add()
            taken.name, taken.show_render = modifier.name, modifier.show_render
            modifier.show_viewport = modifier.show_render = False
        names = ", ".join(modifier.name for modifier in modifiers)
        return [f"Took {names} into the ground; Release Terrain brings modifiers back"]
    if mesh.has_custom_normals:
        settings.original, obj.data = mesh, mesh.copy()
        return ["Set custom normals aside; Release Terrain brings them back"]
    if mesh.library or mesh.users - mesh.use_fake_user > 1:
        settings.original, obj.data = mesh, mesh.copy()
        return ["Made a copy of mesh data that was shared or linked"]
    return []


def _hash_look(obj: Object) -> str:
    """A hash that changes when a mesh is painted, unwrapped or given other materials."""
    mesh = obj.data
    ours = {"position", "UVMap", meshes.NORMALS, *meshes.owned_masks(mesh)}
    theirs = (it.name for it in mesh.attributes if not it.name.startswith((".", "sharp_")))
    names = sorted(set(theirs) - ours | {*obj.vertex_groups.keys(), *mesh.uv_layers.keys()})
    attributes = filter(None, map(mesh.attributes.get, names))
    readable = (each.name for each in attributes if each.data_type in meshes.LAYOUTS)
    sums = [zlib.crc32(meshes.read(mesh, name).data) for name in readable]
    materials = [material and material.name for material in mesh.materials]
    return fingerprint(tuple(names), tuple(sums), tuple(materials)).hex()


def give_back(obj: Object, *, keep_result: bool) -> list[str]:
    """Make an adopted mesh the user's again: as it was, or with the edits in it. Return notes."""
    if keep_result:
        patches.apply(obj)
    patches.remove([obj])
    settings, mesh, notes = tile_settings(obj), obj.data, []
    is_painted = _LOOK in mesh and mesh[_LOOK] != _hash_look(obj)
    is_remodelled = _FACES in mesh and mesh[_FACES] != meshes.hash_topology(mesh)
    has_work = date_of(mesh) or is_painted or is_remodelled or mesh.shape_keys
    if not keep_result:
        if carried_ground.has_ground(mesh):
            _show_ground(mesh)
        meshes.keep_masks(mesh, [])
        meshes.clear_normals(mesh)
    meshes.make_plain(mesh)
    if settings.original and not keep_result:
        obj.data = settings.original
        for taken in settings.modifiers:
            if modifier := obj.modifiers.get(taken.name):
                modifier.show_viewport, modifier.show_render = True, taken.show_render
        if has_work:
            mesh.use_fake_user = True
            notes.append(f"The sculpted, painted or baked ground is kept as the mesh '{mesh.name}'")
    obj.lock_location = settings.locks
    unmake_tile(obj)
    return notes


def give_back_hidden(obj: Object, root: Object) -> list[str]:
    """Give a mesh back as it was, and hide it, since other tiles take its place. Return notes."""
    notes = give_back(obj, keep_result=False)
    if obj.parent == root:
        unparent(obj)
    obj.hide_viewport = obj.hide_render = True
    return notes


def _show_ground(mesh: Mesh) -> None:
    """Take the edits out of a mesh, and out of the shape keys that were made while they showed."""
    carried_ground.mend(mesh)
    before, (result,) = meshes.read_positions(mesh), carried_ground.carry([mesh])
    after = np.column_stack([result.positions[:, :2], result.ground])
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        key.data.foreach_set("co", (meshes.gather(key.data, "co", 3) - before + after).ravel())
    meshes.write_positions(mesh, after)
