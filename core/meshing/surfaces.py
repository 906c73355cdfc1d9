"""The meshes of a stack's roads and water, and which of them a change touches."""

from collections.abc import Callable, Iterable

import numpy as np

from ..apply.corridor import CROSS_FALL, HALF_WIDTH, Z
from ..arrays import Floats, Indices, directions, fingerprint
from ..field.grid import Ground
from ..geometry.edges import stations_of
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..resolve.stack import ResolvedStack
from .mesh import Mesh

#: Takes (n, 2) points and (m, 2) edges between them. Gives points, among which are those where
#: edges cross, and anticlockwise (k, 3) triangles that fill their hull and cross no edge.
Triangulate = Callable[[Floats, Indices], tuple[Floats, Indices]]


class Surfaces:
    """Meshes for the edits of `resolved`, which lies on `ground`. It keeps none of them."""

    def __init__(self, resolved: ResolvedStack, ground: Ground, triangulate: Triangulate) -> None:
        self._resolved, self._ground, self._triangulate = resolved, ground, triangulate

    def meshes(self, index: int) -> dict[str, Mesh]:
        """Those of one edit, under "road" or "water". Most edits have none."""
        result = self._resolved[index]
        if not (result.grading and result.edit.is_corridor) or result.edit.surface == "ground":
            return {}
        ribbons = []
        for run in result.grading.footprint.edges.runs:
            line = run.points
            centres = line[:, 0] + 1j * line[:, 1]
            left = 1j * directions(np.angle(np.gradient(centres)))
            out = line[:, HALF_WIDTH, None] * np.array([1.0, 0.0, -1.0])
            plan = centres[:, None] + left[:, None] * out
            z = line[:, Z, None] + line[:, CROSS_FALL, None] * out + result.grading.lift
            uvs = np.stack(np.broadcast_arrays(-out, stations_of(line)[:, None]), axis=-1)
            ribbons.append(Mesh.grid(np.stack([plan.real, plan.imag, z], axis=-1), uvs))
        return {result.edit.surface: Mesh.joining(ribbons)}

    def fingerprint(self, index: int) -> bytes:
        """Equal, in any process, for edits that have the same meshes on the same ground."""
        grading = self._resolved[index].grading
        if grading is None or grading.surface == "ground":
            return b""
        near = self._resolved.stack.near(grading.footprint.region)
        return fingerprint(grading.fingerprint, *(each.fingerprint for each in near.gradings))

    def touched(self, previous: ResolvedStack, changed: Iterable[Rect] = ()) -> list[int]:
        """The edits whose meshes may differ from those that they had in `previous`.

        `changed` is where the ground has since then. All other edits are the same objects in both.
        """
        region = Region.of([*self._resolved.stack.differences(previous.stack), *changed])
        known = {id(each.edit) for each in previous}
        return [
            index
            for index, each in enumerate(self._resolved)
            if id(each.edit) not in known
            or (
                each.edit.surface != "ground" and each.grading and each.grading.region.meets(region)
            )
        ]
