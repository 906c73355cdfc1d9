"""An adopted terrain: the user's own meshes, each of which carries its ground as an attribute."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Palette
from mathutils import Matrix

from ....core.apply.baked import Baked
from ....core.apply.masks import COLOUR, Masks, apply_with_masks
from ....core.apply.stack import Stack
from ....core.arrays import Flags, Floats, Heights, Indices, fingerprint, flagged
from ....core.errors import EarthworksError
from ....core.field.gathering import gathering
from ....core.field.grid import Grid, Ground
from ....core.field.samples import Cloud
from ....core.geometry import affine
from ....core.geometry.rect import Rect, merged
from ....core.geometry.region import Region
from ....core.geometry.triangles import heights_on
from ....core.meshing.ground import Faces, SharpGround
from ....core.meshing.mesh_tiles import MeshTile, finding
from ....core.progress import Stage
from ....core.terrain.frozen import Frozen
from ....core.terrain.heightfield import Heightfield
from ...data import hand_colour, meshes, pieces, undo_journal
from ...data.ground import store
from ...data.members import tiles_of
from ...data.meshes import ANCHORED, GROUND, PLAN, WRITTEN
from ...data.transforms import Frame, unparent, world_matrix
from ...data.undo_journal import UndoJournal
from ...data.units import stretch_of
from ...slicing import Steps, sliced
from .. import paintwork
from ..base import Tiles, clear_fingerprint, require_out_of_hand
from ..created import detail
from ..keeping import keep_hidden
from . import carrying, handover
from .carrying import Carried
from .ground import MeshGround, Sheet
from .seams import MeshSeams
from .spare import Spare, disown_applied, is_applied


class _Work(NamedTuple):
    positions: Heights
    written: Heights


class AdoptedTiles(Tiles):
    created = False

    def __init__(self, root: Object, depsgraph: Depsgraph | None, journal: UndoJournal) -> None:
        pieces.note_joins(root)
        super().__init__(root, depsgraph, journal)
        if not self.objects:
            raise EarthworksError(f"The meshes of '{root.name}' have been deleted")
        for obj in self.objects:
            require_out_of_hand(obj)
            disown_applied(obj.data)
        self._spares: dict[int, Spare] = {}
        carrying.take_transforms([obj.data for obj in self.objects], self.transforms)
        self.frame = Frame(stretch=stretch_of(root))
        to_frame = (each.unstretched(self.frame.stretch) for each in self.transforms)
        self.sheets = list(map(Sheet, self.objects, to_frame))
        for index in range(len(self.objects)):
            self._keep_spare(index)
        self._measure()

    def _keep_spare(self, index: int) -> None:
        if meshes.CUT in self.objects[index].data.attributes:
            self._spares[index] = Spare(self.objects[index])

    def _measure(self) -> None:
        self.bounds = np.array([sheet.bounds for sheet in self.sheets])
        self.ground = MeshGround(self.sheets)
        self._seams = MeshSeams(self.sheets)
        self.__dict__.pop("version", None)

    @property
    def extent(self) -> Rect:
        return Rect.enclosing(sheet.extent for sheet in self.sheets)

    @cached_property
    def version(self) -> bytes:
        return fingerprint(
            *((self._placement(i), zlib.crc32(s.ground().data)) for i, s in enumerate(self.sheets))
        )

    def ground_on(self, grid: Grid) -> Ground:
        return MeshGround(self.sheets, grid)

    def heights_at(self, points: Floats, stack: Stack) -> Floats:
        heights = np.full(len(points), np.nan)
        for index in self.meeting([Rect.around(points)]):
            sheet = self.sheets[index]
            vertices = sheet.ground_points()
            near = np.flatnonzero(flagged(sheet.triangles_at(points), len(vertices)))
            graded = vertices[near, 2].astype(np.float32)
            stack.apply(Cloud.of(vertices[near]), graded)
            vertices[near, 2] = graded
            heights = np.fmax(heights, heights_on(vertices, sheet.triangles, points, sheet.slack))
        return heights

    @property
    def layouts(self) -> Sequence[object]:
        return self.sheets

    def finding_faces(
        self, index: int, ground: SharpGround, dirty: Region | None
    ) -> Steps[tuple[Flags, list[Faces]]]:
        sheet = self.sheets[index]
        if index not in self._spares:
            self._spares[index] = Spare(sheet.obj)
        corners, faces = sheet.corners
        triangles = meshes.read(sheet.mesh, ".corner_vert")[corners].astype(np.intp)
        return sliced(
            finding, MeshTile(sheet.ground_points(), triangles, corners, faces), ground, dirty
        )

    def keep_baked(self, baked: Baked | None, frozen: Sequence[Frozen]) -> None:
        for sheet in self.sheets:
            meshes.write(sheet.mesh, ANCHORED, np.column_stack(sheet.cloud.axes), "FLOAT2")
        super().keep_baked(baked, frozen)

    def _anchor(self) -> Floats:
        """The vertices carry it, since the user may apply a mesh's transform or set its origin."""
        for sheet in self.sheets:
            if meshes.on_points(sheet.mesh)(ANCHORED) and sheet.has_counts():
                plans = meshes.read(sheet.mesh, ANCHORED), np.column_stack(sheet.cloud.axes)
                before, now = (np.insert(each.astype(np.float64), 2, 0, axis=1) for each in plans)
                if (matrix := affine.transform_between(before, now)) is not None:
                    matrix[2], matrix[:2, 2] = (0, 0, 1, 0), 0  # flat points say nothing of Z
                    return matrix
        return np.eye(4)

    def _leaders(self) -> Iterable[int]:
        return range(len(self.objects))

    def _replaced(self, index: int) -> bool:
        """Another tile may have been joined into it, which leaves that in no collection."""
        return not self.sheets[index].has_counts() and not all(
            obj.users_collection for obj in self.objects
        )

    def _identity(self, index: int) -> Any:
        return self.sheets[index].checksum, len(self._seams.seams.vertices[index])

    def _placement(self, index: int) -> Any:
        return self.sheets[index].transform, self.sheets[index].checksum

    def _write(self, indices: set[int], stack: Stack, dirty: Region, masks: Masks) -> None:
        self._seams.prepare()
        written = set(self.unwritten) & indices
        for index in indices:
            sheet = self.sheets[index]
            whole = Region.of([sheet.bounds])
            parts = whole if index in self.unwritten else dirty.trimmed(whole)
            if _write_sheet(sheet, stack, merged(parts), masks):
                written.add(index)
        self._seams.reshade(written, self.refused.keys())

    def shade(self, index: int, stack: Stack) -> None:
        self._seams.shade(index)

    def bake(self, stack: Stack) -> Steps[None]:
        yield Stage("Baking")  # the meshes hold the result already
        for index, sheet in enumerate(self.sheets):
            if index not in self.refused:
                meshes.write(sheet.mesh, GROUND, meshes.read(sheet.mesh, WRITTEN))
                undo_journal.redate(sheet.mesh)
                self._keep_spare(index)
        self._measure()

    def resampled(self, grid: Grid) -> Steps[Palette]:
        heights = yield from sliced(gathering, self.ground_on(grid), grid.whole, "Resampling")
        return store(Heightfield(heights, grid.cell_size, grid.origin), (0.0, 0.0))

    def resample(self, palette: Palette, new: Sequence[Object]) -> list[str]:
        """The terrain becomes a created one. The user's meshes are given back, and hidden."""
        root = self.root
        self._dress(new)
        notes = ["Your meshes are hidden, and new tiles stand in their place"]
        for obj in self.objects:
            notes += handover.give_back(obj, keep_result=False)
            if obj.parent == root:
                unparent(obj)
            obj.hide_viewport = obj.hide_render = True
        root.earthworks_terrain.ground = palette
        detail.provide_tiles(root)
        to_root = Matrix((self.frame.from_world @ world_matrix(root)).tolist()).inverted()
        for obj in tiles_of(root):
            obj.matrix_parent_inverse = to_root
        return notes

    def _dress(self, new: Sequence[Object]) -> None:
        """Give new tiles, whose coordinates are the frame's, what is on the meshes under them."""
        materials = paintwork.materials_of(self.objects)
        shown = {obj: meshes.read(obj.data, "position") for obj in new if len(obj.data.vertices)}
        for obj in new:
            for material in materials:
                obj.data.materials.append(material)
        for sheet in self.sheets:
            paint = paintwork.read(sheet.obj) | paintwork.slots_among(sheet.obj, materials)
            over = [
                (obj, points.astype(np.float64))
                for obj, points in shown.items()
                if Rect.around(points).meets(sheet.bounds)
            ]
            paint = paintwork.less_shading(paint)
            paintwork.transfer(paint, sheet.mesh, sheet.ground_points(), over)
            for obj, _ in over:
                paintwork.choose(obj.data, paintwork.choices_of(sheet.mesh))

    def repair(self, index: int, stack: Stack) -> str:
        obj = self.objects[index]
        if is_applied(obj.data) and index in self._spares:
            note, changed = keep_hidden(obj), obj.data
            obj.data = changed.copy()
            meshes.make_plain(changed)
            self._spares[index].put_back(obj)
            clear_fingerprint(obj.data)
            return note
        return handover.start_over(obj)

    def release(self, *, keep_result: bool) -> list[str]:
        notes = (handover.give_back(obj, keep_result=keep_result) for obj in self.objects)
        return [note for each in notes for note in each]

    def _hand_work(self, index: int, thorough: bool) -> _Work | None:
        sheet = self.sheets[index]
        disown_applied(mesh := sheet.mesh)
        if not len(mesh.vertices):
            self.refuse(index, "has no vertices left")
        elif not (GROUND in mesh.attributes and WRITTEN in mesh.attributes):
            self.refuse(index, "has been remeshed or given another mesh")
        else:
            positions, written = meshes.read(mesh, "position"), meshes.read(mesh, WRITTEN)
            same = sheet.has_counts() and np.array_equal(positions[:, 2], written)
            if same and thorough:
                same = np.array_equal(positions[:, :2], sheet.plan) and sheet.has_topology()
            if same and thorough:  # it may have been painted
                self._keep_spare(index)
            if same:
                return None
            if np.isfinite(positions).all():
                return _Work(positions, written)
            self.refuse(index, "has a vertex that is not at a finite position")
        return None

    def _take(self, found: Mapping[int, _Work]) -> list[Rect]:
        causes = [self.sheets[index].mesh for index in found]
        results = dict(zip(found, carrying.carried(causes), strict=True))
        apart = {index for index, result in results.items() if result.transformed}
        moves = {i: self.sheets[i].moves(*work) for i, work in found.items() if i not in apart}
        for index, (vertices, move) in self._seams.followers(
            moves, {*self.refused, *apart}
        ).items():
            mesh = self.sheets[index].mesh
            if index not in results:
                results[index] = Carried(meshes.read(mesh, "position"), meshes.read(mesh, GROUND))
                before = [meshes.read(mesh, name)[vertices] for name in _RESTORED]
                self.journal.record(
                    mesh, causes, partial(_put_back, len(mesh.vertices), vertices, before)
                )
            results[index].move(vertices, move)

        rects = []
        for index, result in results.items():
            old = self.sheets[index]
            result.write(old.mesh)
            if index in found:
                undo_journal.redate(old.mesh)
            self.sheets[index] = Sheet(old.obj, old.transform)
            self._keep_spare(index)
            self.unwritten.add(index)
            rects += [old.bounds, self.sheets[index].bounds]
        self._measure()
        return merged(rects)


_RESTORED = ("position", PLAN, GROUND, WRITTEN)


def _put_back(count: int, vertices: Indices, before: Sequence[Heights], mesh: Mesh) -> None:
    if len(mesh.vertices) == count and not mesh.is_editmode:
        for name, values in zip(_RESTORED, before, strict=True):
            every = meshes.read(mesh, name)
            every[vertices] = values
            meshes.write(mesh, name, every)
        clear_fingerprint(mesh)
        mesh.update()


def _write_sheet(sheet: Sheet, stack: Stack, rects: Sequence[Rect], masks: Masks) -> bool:
    """Grade the vertices in some rectangles. Return whether any moved."""
    mesh, transform = sheet.mesh, sheet.transform
    ground, before = sheet.ground(), meshes.read(mesh, WRITTEN)
    after, values = before.copy(), {name: meshes.read(mesh, name) for name in masks}
    for rect in rects:
        for cloud, key in sheet.within(rect):
            heights = transform.to_world(ground[key])
            for name, mask in apply_with_masks(stack, cloud, heights, masks).items():
                values[name][key] = mask
            after[key] = transform.to_local(heights, ground[key])
    if COLOUR in values:
        hand_colour.keeper(mesh)(values[COLOUR])
    for name, mask in values.items():
        meshes.write(mesh, name, mask)
    moved = not np.array_equal(before, after)
    if moved:
        positions = meshes.read(mesh, "position")
        positions[:, 2] = after
        meshes.write_output(mesh, positions, after)
    elif masks:
        mesh.update()
    return moved
