"""Take a user's mesh over as a tile, and give it back."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh, Modifier, Object

from ...data import meshes, undo_journal

#: On a mesh that stands in for the user's: its `look_of` when it was adopted.
_LOOK = "earthworks_look"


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
    meshes.make_plain(obj.data)
    heights = meshes.read(obj.data, "position")[:, 2]
    for attribute in (meshes.GROUND, meshes.WRITTEN):
        meshes.write(obj.data, attribute, heights)
    settings.locks = obj.lock_location
    if settings.original:
        obj.data[_LOOK] = meshes.look_of(obj)
    return notes


def enrol(obj: Object, root: Object) -> None:
    """Tie a mesh to a new root, so that a missed click cannot drag it but the root moves it."""
    obj.earthworks_tile.terrain, obj.earthworks_tile.ground = root, None
    obj.lock_location = True, True, True
    if obj.parent is None:
        obj.parent = root
        obj.matrix_parent_inverse.identity()


def give_back(obj: Object, *, keep_result: bool) -> list[str]:
    """Make an adopted mesh the user's again: as it was, or with the edits in it."""
    settings, mesh, notes = obj.earthworks_tile, obj.data, []
    worked = undo_journal.date_of(mesh) or (_LOOK in mesh and mesh[_LOOK] != meshes.look_of(obj))
    if not keep_result:
        if meshes.GROUND in mesh.attributes and len(mesh.vertices):
            positions = meshes.read(mesh, "position")
            positions[:, 2] = meshes.read(mesh, meshes.GROUND)
            meshes.write_positions(mesh, positions)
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
    return notes


def start_over(obj: Object) -> str:
    """Take an adopted mesh's present shape as its ground, or let it go if it cannot be a tile."""
    mesh = obj.data
    heights = meshes.read(mesh, "position") if len(mesh.vertices) else np.full((1, 3), np.nan)
    if mesh.shape_keys or not np.isfinite(heights).all():
        give_back(obj, keep_result=True)
        return f"'{obj.name}' is no longer part of the terrain"
    meshes.make_plain(mesh)
    for attribute in (meshes.GROUND, meshes.WRITTEN):
        meshes.write(mesh, attribute, heights[:, 2])
    return f"The shape of '{obj.name}', with any edits that it showed, is now its ground"
