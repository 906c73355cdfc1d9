"""What each edit adds to the surfaces, kept until a change touches it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from ...core.arrays import Floats, Indices, fingerprint
from ...core.edits.shapes import Corridor, Edit
from ...core.field.grid import Ground
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.meshing.mesh import Mesh
from ...core.meshing.surfaces import Surfaces
from ...core.resolve.stack import ResolvedStack
from ...core.resolve.survey import Survey
from ...core.steps import Steps
from ..curves.read import RADIUS, Line
from .lines import centre_lines

_KIND_OF_SURFACE = {"road": "roads", "water": "water"}


class Part(NamedTuple):
    """A mesh or a line in the terrain's frame, a hash of it, and where it lies."""

    shape: Any
    fingerprint: bytes
    region: Region


class Parts:
    def __init__(self) -> None:
        self._resolved = ResolvedStack()
        #: For each edit that has been meshed, its parts with their kinds.
        self._made: dict[Edit, list[tuple[str, Part]]] = {}

    def follow(self, resolved: ResolvedStack, ground: Ground, changed: Sequence[Rect]) -> None:
        """Let go of what no longer holds. `changed` is where the ground has, since last time."""
        if self._made:
            touched = set(Surfaces(resolved, ground, _triangulate).touched(self._resolved, changed))
            kept = (each.edit for index, each in enumerate(resolved) if index not in touched)
            self._made = {edit: self._made[edit] for edit in kept if edit in self._made}
        self._resolved = resolved

    def making(self, ground: Ground) -> Steps[None]:
        """Make those that are missing. What is made stays, should the steps be dropped."""
        surfaces = Surfaces(self._resolved, ground, _triangulate)
        for index, result in enumerate(self._resolved):
            edit = result.edit
            if result.grading and edit.surface != "ground" and edit not in self._made:
                yield
                meshes = {_KIND_OF_SURFACE[k]: v for k, v in surfaces.meshes(index).items()}
                region = result.grading.footprint.region
                self._made[edit] = [
                    *((kind, _part_of(mesh, region)) for kind, mesh in meshes.items()),
                    *(
                        ("centre_lines", Part(line, fingerprint(*line), region))
                        for line in self._lines(index, ground)
                    ),
                ]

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


def _part_of(mesh: Mesh, region: Region) -> Part:
    return Part(mesh, fingerprint(mesh.vertices, mesh.corners, mesh.uvs, mesh.sides), region)


def _triangulate(points: Floats, edges: Indices) -> tuple[Floats, Indices]:
    found, _, faces, *_ = delaunay_2d_cdt(points.tolist(), edges.tolist(), [], 0, 1e-5, False)
    return np.reshape(found, (-1, 2)), np.array(faces, dtype=np.intp).reshape(-1, 3)
