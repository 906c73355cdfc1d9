"""What each edit adds to the surfaces, kept until a change touches it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from ...core.apply.masks import COLOUR, NO_MASKS, Masks
from ...core.arrays import Floats, Heights, Indices, fingerprint
from ...core.edits.shapes import Corridor, Edit
from ...core.field.grid import Ground
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.meshing import walls
from ...core.meshing.mesh import Mesh
from ...core.meshing.plans import has_surface, region_of
from ...core.meshing.surfaces import Surfaces
from ...core.resolve.stack import ResolvedStack
from ...core.resolve.survey import Survey
from ...core.steps import Steps
from ..curves.read import RADIUS, Line
from .lines import centre_lines

_KIND_OF_SURFACE = {"road": "roads", "water": "water"}


class Part(NamedTuple):
    """A mesh or a line in the terrain's frame."""

    kind: str
    shape: Any
    #: A mesh's attributes, by name.
    masks: dict[str, Heights]
    fingerprint: bytes
    region: Region

    @classmethod
    def of(cls, kind: str, shape: Mesh | Line, masks: dict[str, Heights], region: Region) -> "Part":
        arrays = shape if isinstance(shape, Line) else vars(shape).values()
        return cls(kind, shape, masks, fingerprint(*arrays, *masks, *masks.values()), region)


class Parts:
    def __init__(self) -> None:
        self._resolved, self._masks = ResolvedStack(), NO_MASKS
        #: Those of each edit that has been meshed.
        self._made: dict[Edit, list[Part]] = {}

    def are_for(self, resolved: ResolvedStack, masks: Masks) -> bool:
        return masks == self._masks and list(resolved) == list(self._resolved)

    def follow(
        self, resolved: ResolvedStack, masks: Masks, ground: Ground, changed: Sequence[Rect]
    ) -> None:
        """Let go of what no longer holds. `changed` is where the ground has, since last time."""
        if self._made:
            touched = set(Surfaces(resolved, ground, _triangulate).touched(self._resolved, changed))
            touched.update(self._touched_walls(resolved, masks, ground, changed))
            self._keep(each.edit for index, each in enumerate(resolved) if index not in touched)
        self._resolved, self._masks = resolved, masks

    def _touched_walls(
        self, resolved: ResolvedStack, masks: Masks, ground: Ground, changed: Sequence[Rect]
    ) -> list[int]:
        gradings = enumerate(each.grading for each in resolved)
        walled = {index: each.footprint for index, each in gradings if each and each.has_walls}
        if not walled or masks != self._masks:
            return list(walled)
        dirty = Region.joining(
            [resolved.stack.differences(self._resolved.stack), Region.of(changed)]
        )
        dirty = dirty.grown(walls.FELT * ground.grid.diagonal + masks.reach)
        return [index for index, footprint in walled.items() if footprint.region.meets(dirty)]

    def making(self, ground: Ground) -> Steps[None]:
        """Make those that are missing. What is made stays, should the steps be dropped."""
        surfaces = Surfaces(self._resolved, ground, _triangulate)
        for index, result in enumerate(self._resolved):
            edit, grading = result.edit, result.grading
            if edit in self._made or not (has_surface(result) or (grading and grading.has_walls)):
                continue
            yield
            region, parts = region_of(result), []
            for surface, mesh in (yield from surfaces.meshing(index)).items():
                parts.append(Part.of(_KIND_OF_SURFACE[surface], mesh, {}, region))
            for line in self._lines(index, ground):
                parts.append(Part.of("centre_lines", line, {}, region))
            if grading and grading.has_walls:
                mesh, places = yield from walls.meshing(grading, ground, self._resolved.stack)
                # With the terrain's masks, its material can make the backfill pass for ground.
                masks = yield from walls.masks_at(places, ground, self._resolved.stack, self._masks)
                masks.pop(COLOUR, None)  # in Solid view a wall keeps its own colour
                parts.append(Part.of("walls", mesh, masks, region))
            self._made[edit] = [part for part in parts if part.shape]
        self._keep(each.edit for each in self._resolved)

    def _keep(self, edits: Iterable[Edit]) -> None:
        self._made = {edit: self._made[edit] for edit in edits if edit in self._made}

    def _lines(self, index: int, ground: Ground) -> Iterator[Line]:
        """A road's. Roads differ in width, so the radius is half of it, as a length."""
        result = self._resolved[index]
        if isinstance(result.edit, Corridor) and result.edit.surface == "road":
            for line in centre_lines(result, Survey(ground, self._resolved.below(index))):
                line.points[:, RADIUS] *= result.edit.width / 2
                yield line

    def of_kind(self, kind: str) -> list[Part]:
        """In the order of the stack, once they have all been made."""
        return [part for parts in self._made.values() for part in parts if part.kind == kind]


def _triangulate(points: Floats, edges: Indices) -> tuple[Floats, Indices]:
    found, _, faces, *_ = delaunay_2d_cdt(points.tolist(), edges.tolist(), [], 0, 1e-5, False)
    return np.reshape(found, (-1, 2)), np.array(faces, dtype=np.intp).reshape(-1, 3)
