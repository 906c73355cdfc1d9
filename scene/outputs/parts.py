"""What each edit adds to the surfaces, kept until a change touches it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from ...core.apply.grading import Grading
from ...core.apply.masks import COLOUR, NO_MASKS, Masks
from ...core.arrays import Floats, Heights, Indices, fingerprint
from ...core.edits.shapes import Corridor, Edit
from ...core.field.grid import Ground
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.meshing import walls
from ...core.meshing.mesh import Mesh
from ...core.meshing.surfaces import Surfaces
from ...core.resolve.stack import ResolvedStack
from ...core.resolve.survey import Survey
from ...core.steps import Steps
from ..curves.read import RADIUS, Line
from .lines import centre_lines

_KIND_OF_SURFACE = {"road": "roads", "water": "water"}


class Part(NamedTuple):
    """A mesh or a line in the terrain's frame."""

    shape: Any
    #: A mesh's attributes, by name.
    masks: dict[str, Heights]
    fingerprint: bytes
    region: Region

    @classmethod
    def of(
        cls, shape: Mesh | Line, grading: Grading, masks: dict[str, Heights] | None = None
    ) -> "Part":
        masks = masks or {}
        arrays = shape if isinstance(shape, Line) else vars(shape).values()
        hashed = fingerprint(*arrays, *masks, *masks.values())
        return cls(shape, masks, hashed, grading.footprint.region)


class Parts:
    def __init__(self) -> None:
        self._resolved, self._masks = ResolvedStack(), NO_MASKS
        #: For each edit that has been meshed, its parts with their kinds.
        self._made: dict[Edit, list[tuple[str, Part]]] = {}

    def follow(
        self, resolved: ResolvedStack, masks: Masks, ground: Ground, changed: Sequence[Rect]
    ) -> None:
        """Let go of what no longer holds. `changed` is where the ground has, since last time."""
        if self._made:
            touched = set(Surfaces(resolved, ground, _triangulate).touched(self._resolved, changed))
            if walled := {
                at: g for at, each in enumerate(resolved) if (g := each.grading) and g.walls
            }:
                dirty = Region.of([*resolved.stack.differences(self._resolved.stack), *changed])
                dirty = dirty.grown(walls.FELT * ground.grid.diagonal + masks.reach)
                repainted = masks != self._masks
                touched |= {
                    at
                    for at, grading in walled.items()
                    if repainted or grading.footprint.region.meets(dirty)
                }
            kept = (each.edit for index, each in enumerate(resolved) if index not in touched)
            self._made = {edit: self._made[edit] for edit in kept if edit in self._made}
        self._resolved, self._masks = resolved, masks

    def making(self, ground: Ground) -> Steps[None]:
        """Make those that are missing. What is made stays, should the steps be dropped."""
        surfaces = Surfaces(self._resolved, ground, _triangulate)
        for index, result in enumerate(self._resolved):
            edit, grading = result.edit, result.grading
            if grading and (edit.surface != "ground" or grading.walls) and edit not in self._made:
                yield
                meshes = surfaces.meshes(index).items()
                parts = [(_KIND_OF_SURFACE[k], Part.of(mesh, grading)) for k, mesh in meshes]
                parts += [("centre_lines", Part.of(v, grading)) for v in self._lines(index, ground)]
                if grading.walls:
                    parts.append(("walls", (yield from self._walls(grading, ground))))
                self._made[edit] = [(kind, part) for kind, part in parts if part.shape]

    def _walls(self, grading: Grading, ground: Ground) -> Steps[Part]:
        """They get the terrain's masks, so that its material can hide their backfill."""
        stack = self._resolved.stack
        mesh, places = yield from walls.meshing(grading, ground, stack)
        masks = yield from walls.masks_at(places, ground, stack, self._masks)
        masks.pop(COLOUR, None)  # in Solid view a wall keeps its own colour
        return Part.of(mesh, grading, masks)

    def _lines(self, index: int, ground: Ground) -> Iterator[Line]:
        """A road's. Roads differ in width, so the radius is half of it, as a length."""
        result = self._resolved[index]
        if isinstance(result.edit, Corridor) and result.edit.surface == "road":
            for line in centre_lines(result, Survey(ground, self._resolved.below(index))):
                line.points[:, RADIUS] *= result.edit.width / 2
                yield line

    def of_kind(self, kind: str) -> list[Part]:
        """In the order of the stack."""
        made = (self._made.get(each.edit, ()) for each in self._resolved)
        return [part for parts in made for own, part in parts if own == kind]


def _triangulate(points: Floats, edges: Indices) -> tuple[Floats, Indices]:
    found, _, faces, *_ = delaunay_2d_cdt(points.tolist(), edges.tolist(), [], 0, 1e-5, False)
    return np.reshape(found, (-1, 2)), np.array(faces, dtype=np.intp).reshape(-1, 3)
