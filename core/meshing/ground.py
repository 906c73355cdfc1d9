"""Sharp ground: the triangles that take the place of the faces which cannot show an edit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..apply.masks import Masks, apply_with_masks
from ..arrays import Floats, Heights, Indices
from ..field.samples import Cloud
from ..geometry.region import Region
from ..steps import Steps
from .breaklines import boxes_of, on_lattice, tracing
from .cutting import STEP, Aim, Base, Cut, Cutter, shares_in
from .outlines import NO_SEGMENTS, creases_of
from .shown import BARE, PAVING, SHALLOWS, WATER, Shown

#: A tile at a coarser level of detail may be twice as far off for each level, up to so many.
_MOST_LEVELS = 3
#: So many directions tell the sides of a break line apart.
_SIDES = 64


class Patch(NamedTuple):
    """Triangles with all that shades them. Those of different faces share no vertex."""

    #: The faces that they replace, by their numbers in the tile.
    faces: Indices
    #: (n, 3) each.
    points: Floats
    normals: Heights
    #: For each vertex: zero, or a number that tells it from one on the other side of a break line.
    sides: Indices
    masks: Mapping[str, Heights]
    triangles: Indices
    #: For each triangle: the face of the tile that it lies in, and the triangle of that.
    homes: Indices
    bases: Indices


class Faces(NamedTuple):
    """Some of a tile's, with what a `Base` leaves out."""

    base: Base
    #: For each point: the ground with no edits, and the (n, 2) smooth slopes of the soft one.
    bare: Floats
    slopes: Floats
    #: The numbers that its faces and its triangles have in the tile.
    faces: Indices
    triangles: Indices
    #: It holds them all.
    region: Region


@dataclass(frozen=True, eq=False)
class SharpGround:
    shown: Shown
    masks: Masks
    #: The kinds of surface that have meshes of their own, which the ground leaves room for.
    surfaces: frozenset[str]

    @property
    def settings(self) -> object:
        """All that it depends on, apart from the ground and the stack."""
        return self.shown.precision, self.masks, self.surfaces

    @property
    def near(self) -> float:
        """A vertex that is this near to a break line has a normal or paint that would spread it."""
        cell = max(self.shown.ground.grid.cell_size)
        return 1.01 * min(cell, max(self.masks.reach, 2 * self.shown.precision.brush))

    @property
    def felt(self) -> float:
        """How far from a change to the terrain the faces that are cut can differ."""
        lines = 2 * self.shown.precision.longest + max(self.near, self.masks.reach)
        return max(lines, 1.5 * self.shown.ground.grid.diagonal)

    def region(self, cell: float) -> Region:
        """No face of that size is cut outside this."""
        return self.shown.region.grown(max(cell, self.near) + self.masks.reach)

    def cutting(self, faces: Faces, level: int = 0) -> Steps[Patch]:
        shown, brush, precision = self.shown, self.masks.brush, self.shown.precision
        around = faces.region.grown(self.near + 2 * precision.spacing)
        lines = yield from tracing(shown, around)
        settings = precision, max(shown.ground.grid.cell_size), self.masks.reach
        near = shown.outlined_near(around.grown(self.masks.reach))
        creases = np.concatenate([NO_SEGMENTS, *(creases_of(each, *settings) for each in near)])
        creases = on_lattice(creases[around.among(boxes_of(creases))], precision)
        own = {PAVING: "roads", SHALLOWS: "water"}
        covers = [BARE, WATER, *(each for each in own if own[each] not in self.surfaces)]
        coarseness, depth = 2.0 ** min(level, _MOST_LEVELS), brush.depth if brush else 0.0
        aim = Aim(covers, False, coarseness, depth, self.near, "walls" in self.surfaces)
        cutter = Cutter(shown, lines, creases, aim)
        cut = yield from cutter.cutting(faces.base)
        yield
        return self._shaded(cut, faces, cutter)

    def _shaded(self, cut: Cut, faces: Faces, cutter: Cutter) -> Patch:
        """Normals and paint come from the true surface, so thin triangles do not show."""
        base, precision, places = faces.base, self.shown.precision, cut.points[:, :2]
        corners = base.triangles[cut.bases]
        values = np.column_stack([base.ground, faces.bare, faces.slopes])[corners]
        under = np.einsum("nc,ncv->nv", shares_in(base.points[corners], places), values)
        ground, bare, slopes = under[:, 0], under[:, 1].astype(np.float32), under[:, 2:]
        is_lined = cut.away.any(axis=1)
        away = cut.away / np.maximum(np.hypot(*cut.away.T), 1e-300)[:, None]
        aside = places + away * precision.aside

        # Its slope is taken a little way from the lines, on ground that slopes smoothly.
        step, (x, y) = precision.spacing, cutter.pushed(aside, 1.5 * precision.spacing)
        here = ground + slopes[:, 0] * (x - places[:, 0]) + slopes[:, 1] * (y - places[:, 1])
        found = self.shown.sample(
            np.concatenate([x, x + step, x]),
            np.concatenate([y, y, y + step]),
            np.concatenate([here, *(here + step * slopes.T)]),
        )
        heights, is_on = found.heights.reshape(3, -1), found.owners[: len(x)] >= 0
        # At the toe it goes over into the ground's own, or long triangles would carry it far out.
        moved = np.abs(cut.points[:, 2] - ground) / (3 * precision.tolerance)
        share = np.where(is_lined | is_on, 1, np.minimum(moved, 1))[:, None]
        slopes = slopes + share * ((heights[1:] - heights[0]).T / step - slopes)
        normals = np.column_stack([-slopes, np.ones(len(x))])
        sides = np.rint(np.arctan2(*away.T) * (_SIDES / 2 / np.pi) + 0.123).astype(np.intp) % _SIDES
        sides = np.where(is_lined, 1 + sides, 0)
        upright = cut.triangles[cut.covers == STEP].ravel()
        normals[upright], sides[upright] = np.insert(away[upright], 2, 0, axis=1), -sides[upright]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)

        painted = Cloud(*cutter.pushed(aside, precision.aside))
        masks = apply_with_masks(self.shown.stack, painted, bare, self.masks) if self.masks else {}
        return Patch(
            faces.faces[cut.faces],
            cut.points,
            normals.astype(np.float32),
            sides,
            masks,
            cut.triangles,
            faces.faces[base.faces[cut.bases[cut.triangles[:, 0]]]],
            faces.triangles[cut.bases[cut.triangles[:, 0]]],
        )
