"""Take a user's mesh over as a tile, and give it back."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh, Modifier, Object

from ...data import meshes, patches, undo_journal
from ...data.members import make_tile_of
from ...data.transforms import Upright
from ..base import clear_fingerprint
from ..keeping import keep_hidden
from . import carrying

#: On a mesh that stands in for the user's: its `look_of` and its `topology` when it was adopted.
_LOOK, _FACES = "earthworks_look", "earthworks_faces"


def take_over(obj: Object, modifiers: Sequence[Modifier], mesh: Mesh) -> list[str]:
    settings, notes = obj.earthworks_tile, []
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
        notes.append(f"Took {names} into the ground; Release Terrain brings modifiers back")
    elif mesh.has_custom_normals:
        settings.original, obj.data = mesh, mesh.copy()
        notes.append("Set custom normals aside; Release Terrain brings them back")
    elif mesh.library or mesh.users - mesh.use_fake_user > 1:
        settings.original, obj.data = mesh, mesh.copy()
        notes.append("Made a copy of mesh data that was shared or linked")
    meshes.clear_normals(obj.data)
    found, masks = _ground_of(obj), meshes.owned_masks(obj.data)
    meshes.make_plain(obj.data)
    meshes.claim_masks(obj.data, masks)
    found.write(obj.data)
    if not np.array_equal(found.ground, found.positions[:, 2]):
        notes.append(f"'{obj.name}' came from a terrain, and has its ground from there")
    if not meshes.has_faces(obj.data):
        notes.append(f"'{obj.name}' has no faces, so its vertices are taken as surveyed points")
    settings.locks = obj.lock_location
    if settings.original:
        obj.data[_LOOK], obj.data[_FACES] = meshes.look_of(obj), meshes.topology(obj.data)
    return notes


def _ground_of(obj: Object) -> carrying.Carried:
    """The ground that a mesh carries, or else its shape."""
    mesh = obj.data
    if not carrying.carries_ground(mesh):
        positions = np.nan_to_num(meshes.read(mesh, "position"), posinf=0, neginf=0)
        return carrying.Carried(positions, positions[:, 2])
    carrying.mend(mesh)
    carrying.take_transforms([mesh], [Upright.of(obj)])
    return carrying.carried([mesh])[0]


def _show_ground(mesh: Mesh) -> None:
    """Take the edits out of a mesh, and out of the shape keys that were made while they showed."""
    carrying.mend(mesh)
    before, (result,) = meshes.read(mesh, "position"), carrying.carried([mesh])
    after = np.column_stack([result.positions[:, :2], result.ground])
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        key.data.foreach_set("co", (meshes.gather(key.data, "co", 3) - before + after).ravel())
    meshes.write_positions(mesh, after)


def enrol(obj: Object, root: Object) -> None:
    """Tie a mesh to a new root, so that a missed click cannot drag it but the root moves it."""
    make_tile_of(root, obj)
    obj.earthworks_tile.ground = None
    obj.lock_location = True, True, True
    if obj.parent is None:
        obj.parent = root
        obj.matrix_parent_inverse.identity()


def give_back(obj: Object, *, keep_result: bool) -> list[str]:
    """Make an adopted mesh the user's again: as it was, or with the edits in it."""
    if keep_result:
        patches.apply(obj)
    patches.remove([obj])
    settings, mesh, notes = obj.earthworks_tile, obj.data, []
    painted = _LOOK in mesh and mesh[_LOOK] != meshes.look_of(obj)
    cut = _FACES in mesh and mesh[_FACES] != meshes.topology(mesh)
    worked = undo_journal.date_of(mesh) or painted or cut or mesh.shape_keys
    if not keep_result:
        if carrying.carries_ground(mesh):
            _show_ground(mesh)
        meshes.keep_masks(mesh, [])
        meshes.clear_normals(mesh)
    meshes.make_plain(mesh)
    if settings.original and not keep_result:
        obj.data = settings.original
        for taken in settings.modifiers:
            if modifier := obj.modifiers.get(taken.name):
                modifier.show_viewport, modifier.show_render = True, taken.show_render
        if worked:
            mesh.use_fake_user = True
            notes.append(f"The sculpted, painted or baked ground is kept as the mesh '{mesh.name}'")
    obj.lock_location = settings.locks
    obj.property_unset("earthworks_tile")
    obj.property_unset("earthworks_member")
    return notes


def start_over(obj: Object) -> str:
    """Make a refused mesh a tile again, with all the ground that it still carries."""
    mesh = obj.data
    if not len(mesh.vertices):
        give_back(obj, keep_result=False)
        return f"'{obj.name}' is no longer part of the terrain"
    note = f"'{obj.name}' follows the edits again"
    if mesh.shape_keys or mesh.users - mesh.use_fake_user > 1:
        if mesh.shape_keys:
            note = f"{keep_hidden(obj)}, with its shape keys"
        obj.data = mesh = mesh.copy()
        obj.shape_key_clear()
    meshes.remove(mesh, patches.SLOT)  # which our modifier leaves if it is applied
    if not carrying.carries_ground(mesh):
        note = f"The shape of '{obj.name}', with any edits that it showed, is now its ground"
    _ground_of(obj).write(mesh)
    clear_fingerprint(mesh)
    undo_journal.redate(mesh)
    return note
