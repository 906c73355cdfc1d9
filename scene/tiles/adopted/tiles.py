"""An adopted terrain: the user's own meshes, each of which carries its ground as an attribute."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Palette

from ....core.apply.masks import COLOUR, Baked, Masks, apply_with_masks
from ....core.apply.stack import Stack
from ....core.arrays import Flags, Floats, Heights, Indices, fingerprint
from ....core.errors import EarthworksError
from ....core.field.grid import Grid
from ....core.field.ground import Ground, read_in_pieces
from ....core.frozen import Frozen
from ....core.geometry import affine
from ....core.geometry.region import Rect, Region, merge_rects
from ....core.meshing.sharp_ground import SharpGround, TileFaces
from ....core.meshing.simplification import GridSource, MeshSource
from ....core.meshing.tile_faces import MeshTile
from ....core.meshing.true_terrain import TrueTerrain
from ....core.progress import Stage
from ....core.resolve.edit import ResolvedEdit
from ....core.terrain.figures import Measurer
from ....core.terrain.heightfield import Heightfield
from ....core.terrain.painting import sample_slopes
from ...data import meshes, paintwork
from ...data.members import require_out_of_hand, set_members, tiles_of
from ...data.meshes import GROUND, PLAN, WRITTEN
from ...data.palettes import store_ground
from ...data.settings import terrain_settings
from ...data.transforms import Frame, to_blender, world_matrix
from ...data.units import stretch_of
from ...recovery import carried_ground, duplicates, remodelled
from ...recovery.carried_ground import CarriedGround
from ...recovery.undo_journal import UndoJournal, redate
from ...slicing import Steps, sliced
from ..base import Tiles
from ..created import detail
from . import handover
from .ground import AdoptedMesh, MeshGround, MeshMeasurer
from .seams import MeshSeams

#: An attribute: where in the frame the vertices were at the last bake.
_ANCHORED = ".earthworks_anchored"
#: The attributes that change when a vertex follows hand work on another mesh.
_FOLLOWING = ("position", PLAN, GROUND, WRITTEN)


class AdoptedTiles(Tiles):
    is_grid, can_give_back = False, True
    ground: MeshGround

    def __init__(self, root: Object, depsgraph: Depsgraph | None, journal: UndoJournal) -> None:
        duplicates.mark_joined_tiles(root)
        super().__init__(root, depsgraph, journal)
        if not self.objects:
            raise EarthworksError(f"The meshes of '{root.name}' have been deleted")
        for obj in self.objects:
            require_out_of_hand(obj)
            _disown_if_patched(obj.data)
        carried_ground.take_transforms([obj.data for obj in self.objects], self.transforms)
        self.frame, self._leaders = Frame(stretch=stretch_of(root)), range(len(self.objects))
        to_frame = (each.without_stretch(self.frame.stretch) for each in self.transforms)
        self.layouts = self._parts = list(map(AdoptedMesh, self.objects, to_frame))
        self._backups: dict[int, remodelled.MeshBackup] = {}
        for index in range(len(self.objects)):
            self._back_up_if_cut(index)
        self._measure()

    def _back_up_if_cut(self, index: int) -> None:
        if meshes.CUT in self.objects[index].data.attributes:
            self._backups[index] = remodelled.MeshBackup(self.objects[index])

    def _measure(self) -> None:
        """Work out again all that depends on the meshes' plans or their ground."""
        self.bounds = np.array([part.bounds for part in self._parts])
        self.extent = Rect.enclose(part.extent for part in self._parts)
        self.ground, self._seams = MeshGround(self._parts), MeshSeams(self._parts)
        self.__dict__.pop("version", None)

    @cached_property
    def version(self) -> bytes:
        sums = (
            (it.transform, it.checksum, zlib.crc32(it.read_ground().data)) for it in self._parts
        )
        return fingerprint(*sums)

    @property
    def _slope_reach(self) -> float:
        """How far from a changed height the slopes change that paint layers go by."""
        return 2 * self.grid.diagonal if terrain_settings(self.root).layers else 0.0

    def find_concerned(self, rects: Iterable[Rect]) -> set[int]:
        return super().find_concerned(Region.of(rects).grow(self._slope_reach))

    def ground_on(self, grid: Grid) -> Ground:
        return MeshGround(self._parts, grid)

    def heights_at(self, points: Floats, stack: Stack) -> Floats:
        return self.ground.heights_at(points, stack)

    def new_measurer(
        self, resolved: Sequence[ResolvedEdit], shown: TrueTerrain | None, start: int
    ) -> Measurer:
        return MeshMeasurer(self.ground, resolved, shown, start)

    def new_mesh_source(self, shown: TrueTerrain) -> GridSource:
        points = [part.read_ground_points() for part in self._parts]
        starts = np.cumsum([0, *map(len, points[:-1])])
        triangles = [part.triangles + at for part, at in zip(self._parts, starts, strict=True)]
        slack = max(part.slack for part in self._parts)
        return MeshSource(shown, np.concatenate(points), np.concatenate(triangles), slack)

    def find_faces(
        self, index: int, ground: SharpGround, dirty: Region | None
    ) -> Steps[tuple[Flags, list[TileFaces]]]:
        part = self._parts[index]
        if index not in self._backups:
            self._backups[index] = remodelled.MeshBackup(part.obj)
        corners, faces = part.corners
        triangles = meshes.read(part.mesh, ".corner_vert")[corners].astype(np.intp)
        tile = MeshTile(part.read_ground_points(), triangles, corners, faces)
        return sliced(tile.find_faces, ground, dirty)

    def _write(self, indices: set[int], stack: Stack, dirty: Region, masks: Masks) -> None:
        self._seams.note_normals()
        changed = self.unwritten & indices
        dirty = dirty.grow(self._slope_reach)
        for index in indices:
            whole = Region.of([self._parts[index].bounds])
            region = whole if index in self.unwritten else dirty.trim(whole)
            if _grade_vertices(self._parts[index], self.ground, stack, merge_rects(region), masks):
                changed.add(index)
        self._seams.reshade(changed, self.refused.keys())

    def shade(self, index: int, stack: Stack) -> None:
        self._seams.shade(index)

    def keep_baked(self, baked: Baked | None, frozen: Sequence[Frozen]) -> None:
        for part in self._parts:
            meshes.write(part.mesh, _ANCHORED, np.column_stack(part.cloud.axes), "FLOAT2")
        super().keep_baked(baked, frozen)

    def _anchor(self) -> Floats:
        # The vertices carry the anchor space, since the user may apply a mesh's transform.
        for part in self._parts:
            if meshes.has_point_attributes(part.mesh, _ANCHORED) and part.has_same_counts():
                plans = meshes.read(part.mesh, _ANCHORED), np.column_stack(part.cloud.axes)
                before, now = (np.insert(each.astype(np.float64), 2, 0, axis=1) for each in plans)
                if (matrix := affine.fit_transform(before, now)) is not None:
                    matrix[2], matrix[:2, 2] = (0, 0, 1, 0), 0  # flat points say nothing of Z
                    return matrix
        return np.eye(4)

    def bake(self, stack: Stack) -> Steps[None]:
        yield Stage("Baking")  # the meshes hold the result already
        for index, part in enumerate(self._parts):
            if index not in self.refused:
                meshes.write(part.mesh, GROUND, meshes.read(part.mesh, WRITTEN))
                redate(part.mesh)
                self._back_up_if_cut(index)
        self._measure()

    def store_resampled(self, grid: Grid) -> Steps[Palette]:
        heights = yield from sliced(read_in_pieces, self.ground_on(grid), grid.whole, "Resampling")
        return store_ground(Heightfield(heights, grid.cell_size, grid.origin), (0.0, 0.0))

    def resample(self, palette: Palette, new: Sequence[Object]) -> list[str]:
        """The terrain becomes a created one. The user's meshes are given back, and hidden."""
        root, notes = self.root, ["Your meshes are hidden, and new tiles stand in their place"]
        self._transfer_paintwork(new)
        for obj in self.objects:
            notes += handover.give_back_hidden(obj, root)
        terrain_settings(root).ground = palette
        detail.provide_tiles(root)
        to_root = to_blender(self.frame.from_world @ world_matrix(root)).inverted()
        for obj in tiles_of(root):
            obj.matrix_parent_inverse = to_root
        return notes

    def _transfer_paintwork(self, new: Sequence[Object]) -> None:
        """Give new tiles, whose coordinates are the frame's, what is on the meshes under them."""
        materials = paintwork.materials_of(self.objects)
        shown = {obj: meshes.read(obj.data, "position") for obj in new if len(obj.data.vertices)}
        for obj in new:
            paintwork.append_materials(obj.data, materials)
        for part in self._parts:
            paint = paintwork.read(part.obj) | paintwork.renumber_slots(part.obj, materials)
            paint = paintwork.drop_shading(paint)
            transfer = paintwork.Transfer(paint, part.mesh, part.read_ground_points())
            for obj, points in shown.items():
                if Rect.around(points).meets(part.bounds):
                    transfer.lay_on(obj, points.astype(np.float64))
                    paintwork.set_active(obj.data, paintwork.read_active(part.mesh))

    def repair(self, index: int, stack: Stack) -> str:
        obj = self.objects[index]
        if remodelled.has_applied_patch(obj.data) and index in self._backups:
            return self._backups[index].restore(obj)
        if len(obj.data.vertices):
            return remodelled.renew_adopted(obj)
        handover.give_back(obj, keep_result=False)
        return f"'{obj.name}' is no longer part of the terrain"

    def relist(self) -> None:
        set_members(terrain_settings(self.root).tiles, tiles_of(self.root))

    def release(self, *, keep_result: bool) -> list[str]:
        notes = (handover.give_back(obj, keep_result=keep_result) for obj in self.objects)
        return [note for each in notes for note in each]

    def _may_be_replaced(self, index: int) -> bool:
        # Another tile may have been joined into this one, which leaves the other in no collection.
        has_grown = not self._parts[index].has_same_counts()
        return has_grown and not all(obj.users_collection for obj in self.objects)

    def _identify(self, index: int) -> tuple[Any, Any]:
        # All the meshes count, since sharp ground and slopes go by one grid that is fitted to them.
        part = self._parts[index]
        return (self.version, part.checksum, len(self._seams.vertices[index])), part.transform

    def _find_hand_work(self, index: int, thorough: bool) -> Mesh | None:
        part = self._parts[index]
        _disown_if_patched(mesh := part.mesh)
        if not len(mesh.vertices):
            self._refuse(index, "has no vertices left")
        elif not (GROUND in mesh.attributes and WRITTEN in mesh.attributes):
            self._refuse(index, "has been remeshed or given another mesh")
        elif _is_unchanged(part, positions := meshes.read_positions(mesh), thorough):
            if thorough:  # the mesh may have been painted
                self._back_up_if_cut(index)
        elif not np.isfinite(positions).all():
            self._refuse(index, "has a vertex that is not at a finite position")
        else:
            return mesh
        return None

    def _add_to_ground(self, found: Mapping[int, Mesh]) -> list[Rect]:
        causes = list(found.values())
        results = dict(zip(found, carried_ground.carry(causes), strict=True))
        transformed = {index for index, result in results.items() if result.was_transformed}
        moves = {index: self._parts[index].measure_moves() for index in found.keys() - transformed}
        followers = self._seams.find_followers(moves, {*self.refused, *transformed})
        for index, (vertices, move) in followers.items():
            if index not in results:
                mesh = self._parts[index].mesh
                results[index] = CarriedGround(
                    meshes.read_positions(mesh), meshes.read(mesh, GROUND)
                )
                before = {name: meshes.read(mesh, name)[vertices] for name in _FOLLOWING}
                reverse = partial(_put_back, len(mesh.vertices), vertices, before)
                self.journal.record(mesh, causes, reverse)
            results[index].move(vertices, move)

        rects = []
        for index, result in results.items():
            old = self._parts[index]
            result.write(old.mesh)
            if index in found:
                redate(old.mesh)
            self._parts[index] = AdoptedMesh(old.obj, old.transform)
            self._back_up_if_cut(index)
            self.unwritten.add(index)
            rects += [old.bounds, self._parts[index].bounds]
        self._measure()
        return merge_rects(rects)


def _disown_if_patched(mesh: Mesh) -> None:
    """The vertices of an applied patch have no ground, so have such a mesh count as remeshed."""
    if remodelled.has_applied_patch(mesh):
        meshes.remove(mesh, GROUND, WRITTEN, PLAN, _ANCHORED)


def _is_unchanged(part: AdoptedMesh, positions: Heights, thorough: bool) -> bool:
    written = meshes.read(part.mesh, WRITTEN)
    if not (part.has_same_counts() and np.array_equal(positions[:, 2], written)):
        return False
    return not thorough or (
        np.array_equal(positions[:, :2], part.plan) and part.has_same_topology()
    )


def _put_back(count: int, vertices: Indices, before: Mapping[str, Heights], mesh: Mesh) -> None:
    """Undo the move of some vertices that followed another mesh, if `count` are still there."""
    if len(mesh.vertices) == count and not mesh.is_editmode:
        for name, values in before.items():
            every = meshes.read(mesh, name)
            every[vertices] = values
            meshes.write(mesh, name, every)
        meshes.clear_fingerprint(mesh)
        mesh.update()


def _grade_vertices(
    part: AdoptedMesh, whole: Ground, stack: Stack, rects: Sequence[Rect], masks: Masks
) -> bool:
    """Grade and write a mesh's vertices in some rectangles. Return whether any moved."""
    mesh, transform = part.mesh, part.transform
    ground, before = part.read_ground(), meshes.read(mesh, WRITTEN)
    after, values = before.copy(), {name: meshes.read(mesh, name) for name in masks}
    for rect in rects:
        for cloud, key in part.vertices_in(rect):
            heights = transform.to_world(ground[key])
            slopes = partial(sample_slopes, whole, stack, cloud)  # which agree from mesh to mesh
            for name, mask in apply_with_masks(stack, cloud, heights, masks, slopes).items():
                values[name][key] = mask
            after[key] = transform.to_local(heights, ground[key])
    if COLOUR in values:
        painted, colours = paintwork.read_vertex_paint(mesh)
        values[COLOUR][painted] = colours
    for name, mask in values.items():
        meshes.write(mesh, name, mask)
    if moved := not np.array_equal(before, after):
        positions = meshes.read_positions(mesh)
        positions[:, 2] = after
        meshes.write_positions(mesh, positions, {WRITTEN: after})
    elif masks:
        mesh.update()
    return moved
