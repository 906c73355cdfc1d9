"""Repair a tile whose vertices or faces the user has changed beyond what hand work can be.

Nothing that the user made is thrown away. Where the tile cannot go on with the changed mesh, that
mesh is kept as a hidden object, and the tile takes from it what it can.
"""

from collections.abc import Callable, Iterable

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...core.arrays import Flags, Floats, Heights
from ...core.fitting.voids import fill_voids
from ...core.geometry import affine
from ...core.geometry.meshes import drop_onto, label_islands
from ...core.terrain.heightfield import Heightfield
from ..data import grid_meshes, meshes, paintwork, patches
from ..data.grid_meshes import Place
from ..data.members import collection_of, set_locks
from ..data.palettes import StoredGround
from ..data.settings import tile_settings
from ..data.vertex_groups import read_groups, write_group
from . import carried_ground
from .undo_journal import redate

#: Blender makes the attributes that start so itself, and they differ from version to version.
_BLENDERS_OWN = ".select", ".vs.", ".es.", ".pn.", meshes.NORMALS


def keep_hidden_copy(obj: Object) -> str:
    """Give a tile's mesh a hidden object of its own. Return a note for the user."""
    kept = obj.copy()
    kept.name = f"{obj.name[:50]} Remodelled"
    kept.property_unset("earthworks_tile")
    patches.detach(kept)
    set_locks(kept, locked=False)
    kept.hide_viewport = kept.hide_render = True
    collection_of(tile_settings(obj).terrain).objects.link(kept)
    return f"Your changed mesh is kept, hidden, as '{kept.name}'"


def keep_changed_faces(objects: Iterable[Object]) -> list[str]:
    """Before created tiles go, keep a copy of each whose faces were changed. Return notes."""
    return [keep_hidden_copy(obj) for obj in objects if grid_meshes.is_remodelled(obj.data)]


def inherit_modifiers(heir: Object, sources: Iterable[Object]) -> None:
    """Copy the user's modifiers that `heir` lacks from some tiles, but for those in the ground."""
    chosen = {"selected_objects": [heir], "selected_editable_objects": [heir]}
    for source in sources:
        for name in [each.name for each in source.modifiers if not patches.is_ours(each)]:
            if name not in heir.modifiers and name not in tile_settings(source).modifiers:
                with bpy.context.temp_override(object=source, active_object=source, **chosen):
                    bpy.ops.object.modifier_copy_to_selected(modifier=name)
                heir.modifiers[-1].name = name


def renew_created(
    obj: Object, place: Place | None, stored: StoredGround, grade: Callable[[Place], Heights]
) -> str:
    """Give a created tile a fresh mesh, with the changed one's shape and paint as hand work.

    `grade` gives the (rows, cols) heights that a place ought to show. Return a note for the user.
    """
    note, changed, paint = keep_hidden_copy(obj), obj.data, paintwork.read(obj)
    obj.data = fresh = bpy.data.meshes.new(obj.name)
    paintwork.append_materials(fresh, changed.materials)
    if place and grid_meshes.lay_out(fresh, place, stored) and _has_surface(changed):
        graded, positions = grade(place), meshes.read_positions(fresh)
        samples = np.column_stack([positions[:, :2], graded.ravel()]).astype(np.float64)
        vertices = _undo_transform(changed, place, stored)
        positions[:, 2] += _measure_rises(changed, vertices, samples, graded.shape)
        meshes.write_positions(fresh, positions)
        paintwork.Transfer(paintwork.drop_shading(paint), changed, vertices).lay_on(obj, samples)
        paintwork.set_active(fresh, paintwork.read_active(changed))
    meshes.make_plain(changed)
    return note


def _has_surface(mesh: Mesh) -> bool:
    was_tile = meshes.WRITTEN in mesh.attributes and meshes.has_faces(mesh)
    return bool(was_tile and np.isfinite(meshes.read_positions(mesh)).all())


def _undo_transform(mesh: Mesh, place: Place, stored: StoredGround) -> Floats:
    """The (n, 3) vertices, less any transform that has taken them all off the grid."""
    now = meshes.read_positions(mesh).astype(np.float64)
    if grid_meshes.has_own_faces(mesh):
        written = grid_meshes.read_written(mesh, place, stored)
        used = meshes.flag_face_vertices(mesh)
        matrix = affine.fit_transform(written[used].astype(np.float64), now[used])
        if matrix is not None and not affine.keeps_plan(matrix):
            return affine.transform_points(np.linalg.inv(matrix), now)
    return now


def _measure_rises(mesh: Mesh, vertices: Floats, samples: Floats, shape: tuple[int, ...]) -> Floats:
    """How far the mesh's top lies above what the tile last showed, at (n, 3) graded samples."""
    written, triangles = meshes.read(mesh, meshes.WRITTEN), meshes.read_triangles(mesh)
    slack = 1e-6 * float(np.abs(samples).max())
    own = triangles[_flag_own_vertices(mesh, vertices)[triangles].all(axis=1)]
    shown = drop_onto(np.column_stack([vertices[:, :2], written]), own, samples, slack)
    # Where a Boolean has cut the tile's own faces away, the tile showed the graded ground. The
    # edits may have changed since, by about as much there as all around.
    lag = np.reshape(shown - samples[:, 2], shape)
    lag[:] = 0 if np.isnan(lag).all() else fill_voids(Heightfield(lag)).heights
    rises = drop_onto(vertices, triangles, samples, slack) - samples[:, 2] - lag.ravel()
    # Interpolation leaves a little noise on vertices that were added but not moved.
    return np.where(np.abs(rises) > 4 * slack, rises, 0)


def _flag_own_vertices(mesh: Mesh, vertices: Floats) -> Flags:
    """Which vertices have a written height. Those from another mesh have zero in its place.

    But the Exact Boolean gives its cutter's vertices the attributes of the tile's first ones. They
    show as an island apart from the tile's largest, with no vertex at its written height.
    """
    written, edges = meshes.read(mesh, meshes.WRITTEN), meshes.read_edges(mesh)
    is_marked = grid_meshes.OWN in mesh.attributes
    own = (meshes.read(mesh, grid_meshes.OWN) if is_marked else vertices[:, 2] == 0) | (
        written != 0
    )
    labels = label_islands(len(own), edges[own[edges].all(axis=1)])
    real = np.bincount(labels, own & (vertices[:, 2] == written)) > 0
    real[np.bincount(labels).argmax()] = True
    return np.asarray(own & real[labels])


def renew_adopted(obj: Object) -> str:
    """Make an adopted mesh a tile again, with all the ground that it carries. Return a note."""
    mesh, note = obj.data, f"'{obj.name}' follows the edits again"
    if mesh.shape_keys or mesh.users - mesh.use_fake_user > 1:
        if mesh.shape_keys:
            note = f"{keep_hidden_copy(obj)}, with its shape keys"
        obj.data = mesh = mesh.copy()
        obj.shape_key_clear()
    meshes.remove(mesh, patches.SLOT)
    if not carried_ground.has_ground(mesh):
        note = f"The shape of '{obj.name}', with any edits that it showed, is now its ground"
    carried_ground.find_ground(obj).write(mesh)
    meshes.clear_fingerprint(mesh)
    redate(mesh)
    return note


def has_applied_patch(mesh: Mesh) -> bool:
    """Whether the user has applied the modifier that joins a tile's sharp ground in."""
    return patches.SLOT in mesh.attributes


class MeshBackup:
    """A copy in memory of an adopted mesh with sharp ground, in case the user applies our modifier.

    That deletes the cut faces with the ground that they carried, and leaves holes under the paving.
    """

    def __init__(self, obj: Object) -> None:
        mesh = obj.data
        self._counts = len(mesh.vertices), len(mesh.edges), len(mesh.loops), len(mesh.polygons)
        self._starts = meshes.gather(mesh.polygons, "loop_start", dtype=np.int32)
        self._groups = read_groups(obj)
        kinds = {each.name: (each.data_type, each.domain) for each in mesh.attributes}
        self._attributes = {
            name: (meshes.read(mesh, name), kind, domain)
            for name, (kind, domain) in kinds.items()
            if kind != "STRING" and not name.startswith(_BLENDERS_OWN)
        }

    def restore(self, obj: Object) -> str:
        """Give the tile the copied mesh, with the materials that it has now. Return a note."""
        note, changed = keep_hidden_copy(obj), obj.data
        obj.data = mesh = changed.copy()
        meshes.make_plain(changed)
        active = paintwork.read_active(mesh)
        mesh.clear_geometry()
        elements = mesh.vertices, mesh.edges, mesh.loops, mesh.polygons
        for each, count in zip(elements, self._counts, strict=True):
            each.add(count)
        mesh.polygons.foreach_set("loop_start", self._starts)
        meshes.remove(mesh, "sharp_face")
        for name, stored in self._attributes.items():
            meshes.write(mesh, name, *stored)
        for name, weights in self._groups.items():
            write_group(obj, name, weights)
        paintwork.set_active(mesh, active)
        mesh.update()
        meshes.clear_fingerprint(mesh)
        return note
