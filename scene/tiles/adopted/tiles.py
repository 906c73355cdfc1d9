"""An adopted terrain: the user's own meshes, each of which carries its ground as an attribute."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ....core.apply.masks import apply_with_masks
from ....core.apply.stack import Stack
from ....core.arrays import Floats, Heights, Indices, fingerprint
from ....core.errors import EarthworksError
from ....core.field.grid import Grid, Ground
from ....core.geometry.rect import Rect, merged
from ....core.geometry.triangles import heights_on
from ...data import meshes, undo_journal
from ...data.meshes import GROUND, WRITTEN
from ...data.transforms import Frame, transformed
from .. import applied_transforms
from ..base import Surface, require_out_of_hand, unstamp, with_hand_work
from .ground import MeshGround, Sheet
from .seams import MeshSeams


class _Work(NamedTuple):
    positions: Heights
    written: Heights


class MeshSurface(Surface):
    frame = Frame()

    def __init__(self, root: Object, depsgraph: Depsgraph | None) -> None:
        super().__init__(root, depsgraph)
        if not self.tiles:
            raise EarthworksError(f"The meshes of '{root.name}' have been deleted")
        for obj, stance in zip(self.tiles, self.stances, strict=True):
            require_out_of_hand(obj)
            if before := applied_transforms.earlier_stance(obj.data, stance):
                applied_transforms.take_into_ground(obj.data, before, stance)
        self.sheets = list(map(Sheet, self.tiles, self.stances))
        self._measure()

    def _measure(self) -> None:
        self.bounds = np.array([sheet.bounds for sheet in self.sheets])
        self.ground = MeshGround(self.sheets)
        self._seams = MeshSeams(self.sheets)
        self.__dict__.pop("version", None)

    @property
    def extent(self) -> Rect:
        return Rect.enclosing(sheet.bounds for sheet in self.sheets)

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
            vertices = transformed(sheet.stance.matrix, meshes.read(sheet.mesh, "position"))
            heights = np.fmax(heights, heights_on(vertices, sheet.triangles, points, sheet.slack))
        return heights

    def _leaders(self) -> Iterable[int]:
        return range(len(self.tiles))

    def _identity(self, index: int) -> Any:
        return self.sheets[index].checksum, len(self._seams.seams.vertices[index])

    def _placement(self, index: int) -> Any:
        return self.sheets[index].stance, self.sheets[index].checksum

    def _write(
        self, indices: set[int], stack: Stack, rects: Sequence[Rect], masks: Sequence[str]
    ) -> None:
        self._seams.prepare()
        written = set(self.unwritten) & indices
        for index in indices:
            sheet = self.sheets[index]
            parts = (
                [sheet.bounds]
                if index in self.unwritten
                else [r.clipped(sheet.bounds) for r in rects]
            )
            if _write_sheet(sheet, stack, merged(parts), masks):
                written.add(index)
        self._seams.reshade(written, self.refused.keys())

    def shade(self, index: int, stack: Stack) -> None:
        self._seams.shade(index)

    def bake(self, stack: Stack) -> None:
        for index, sheet in enumerate(self.sheets):
            if index not in self.refused:
                meshes.write(sheet.mesh, GROUND, meshes.read(sheet.mesh, WRITTEN))
                undo_journal.redate(sheet.mesh)
        self._measure()

    def _hand_work(self, index: int, thorough: bool) -> _Work | None:
        sheet = self.sheets[index]
        mesh = sheet.mesh
        if not len(mesh.vertices):
            self.refuse(index, "has no vertices left")
        elif not (GROUND in mesh.attributes and WRITTEN in mesh.attributes):
            self.refuse(index, "has been remeshed or given another mesh")
        else:
            positions, written = meshes.read(mesh, "position"), meshes.read(mesh, WRITTEN)
            same = sheet.has_counts() and np.array_equal(positions[:, 2], written)
            if same and thorough:
                same = np.array_equal(positions[:, :2], sheet.plan) and sheet.has_topology()
            if same:
                return None
            if np.isfinite(positions).all():
                return _Work(positions, written)
            self.refuse(index, "has a vertex that is not at a finite position")
        return None

    def _take(self, found: Mapping[int, _Work]) -> list[Rect]:
        works = dict(found)
        causes = [self.sheets[index].mesh for index in found]
        moves = {index: self.sheets[index].moves(*work) for index, work in found.items()}
        for index, (vertices, move) in self._seams.followers(moves, self.refused.keys()).items():
            mesh = self.sheets[index].mesh
            if index not in works:
                works[index] = _Work(meshes.read(mesh, "position"), meshes.read(mesh, WRITTEN))
                before = [meshes.read(mesh, name)[vertices] for name in _RESTORED]
                undo_journal.record(
                    mesh, causes, partial(_put_back, len(mesh.vertices), vertices, before)
                )
            works[index].positions[vertices] += move

        rects = []
        for index, (positions, written) in works.items():
            old = self.sheets[index]
            mesh = old.mesh
            now = positions[:, 2]
            ground = with_hand_work(old.ground(), written, now)
            meshes.write_together(mesh, {"position": positions, GROUND: ground, WRITTEN: now})
            if index in found:
                undo_journal.redate(mesh)
            self.sheets[index] = Sheet(old.obj, old.stance)
            self.unwritten.add(index)
            rects += [old.bounds, self.sheets[index].bounds]
        self._measure()
        return merged(rects)


_RESTORED = ("position", GROUND, WRITTEN)


def _put_back(count: int, vertices: Indices, before: Sequence[Heights], mesh: Mesh) -> None:
    if len(mesh.vertices) == count and not mesh.is_editmode:
        for name, values in zip(_RESTORED, before, strict=True):
            every = meshes.read(mesh, name)
            every[vertices] = values
            meshes.write(mesh, name, every)
        unstamp(mesh)
        mesh.update()


def _write_sheet(sheet: Sheet, stack: Stack, rects: Sequence[Rect], masks: Sequence[str]) -> bool:
    """Grade the vertices in some rectangles. Return whether any moved."""
    mesh, stance = sheet.mesh, sheet.stance
    ground, before = sheet.ground(), meshes.read(mesh, WRITTEN)
    after, values = before.copy(), {name: meshes.read(mesh, name) for name in masks}
    for rect in rects:
        for cloud, key in sheet.within(rect):
            heights = stance.to_world(ground[key])
            for name, mask in apply_with_masks(stack, cloud, heights, masks).items():
                values[name][key] = mask
            after[key] = stance.to_local(heights, ground[key])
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
