"""Sharp ground: the triangles that take the place of the faces which cannot show an edit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..apply.masks import Masks, apply_with_masks
from ..arrays import Floats, Heights, Indices, flagged, portions
from ..field.samples import Cloud
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.cutting import interpolate_within
from ..kernels.hashes import hash_rows, number_alike
from ..progress import checkpoint
from .breaklines import boxes_of, on_lattice, tracing
from .cutting import Aim, Base, Cut, Cutter
from .outlines import NO_SEGMENTS, creases_of
from .shown import BARE, PAVING, SHALLOWS, WATER, Shown

#: A tile at a coarser level of detail may be twice as far off for each level, up to so many.
_MOST_LEVELS = 3
#: In tolerances, how far a skirt hangs. It is more than such a tile and its neighbour can be apart.
_SKIRT = 16


class Patch(NamedTuple):
    """Triangles with all that shades them."""

    #: The faces that they replace, by their numbers in the tile.
    faces: Indices
    #: (n, 3) each.
    points: Floats
    normals: Heights
    #: As `Cut.sides`.
    sides: Indices
    masks: Mapping[str, Heights]
    triangles: Indices
    #: For each triangle: the tile's face that it lies in, and `Faces.corners` of its base there.
    homes: Indices
    bases: Indices

    def with_vertices(self, index: Indices) -> "Patch":
        """Its triangles are left to be numbered anew."""
        return self._replace(
            points=self.points.take(index, axis=0),
            normals=self.normals.take(index, axis=0),
            sides=self.sides.take(index),
            masks={name: each.take(index, axis=0) for name, each in self.masks.items()},
        )


class Faces(NamedTuple):
    """Some of a tile's, with what a `Base` leaves out."""

    base: Base
    #: For each point: the ground with no edits, and the (n, 2) smooth slopes of the soft one.
    bare: Floats
    slopes: Floats
    #: The number that each face has in the tile, and those of each triangle's three face corners.
    faces: Indices
    corners: Indices
    #: It holds them all.
    region: Region
    #: The tile's level of detail, and its bounds if the neighbours may be at others.
    level: int = 0
    border: Rect | None = None

    @classmethod
    def joining(cls, several: Sequence["Faces"]) -> "Faces":
        """They are of one level. Their base's points, triangles and faces follow one another."""
        bases, points, faces = [], 0, 0
        for each in several:
            base = each.base
            bases.append(base._replace(triangles=base.triangles + points, faces=base.faces + faces))
            points, faces = points + len(base.points), faces + len(each.faces)
        own = (np.concatenate([each[column] for each in several]) for column in range(1, 5))
        base = Base._make(map(np.concatenate, zip(*bases, strict=True)))
        region = Region.joining(each.region for each in several)
        return cls._make([base, *own, region, several[0].level, None])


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

    def work_of(self, faces: Faces) -> int:
        """As the number of triangles of fine cells that would take as long to cut."""
        size = max(self.shown.ground.grid.cell_size) * 2**faces.level
        return int(len(faces.corners) * max(size / self.shown.precision.brush, 1))

    def cutting(self, several: Sequence[Faces], most: int) -> list[Patch]:
        """A patch for each. A start is costly, so they go in batches of about `most` work."""
        levels = np.array([each.level for each in several], np.intp)
        work, patches = np.array(list(map(self.work_of, several))), dict[int, Patch]()
        for level in np.unique(levels):
            alike = np.flatnonzero(levels == level)
            for part in portions(work[alike], most):
                batch = [several[at] for at in alike[part]]
                whole = self._cutting(Faces.joining(batch))
                patches.update(zip(alike[part].tolist(), self._parted(whole, batch), strict=True))
        return [patches[at] for at in range(len(several))]

    def _parted(self, whole: Patch, several: Sequence[Faces]) -> Iterator[Patch]:
        """`whole` has the numbers that the faces and triangles have when those are joined."""
        faces = triangles = 0
        for each in several:
            stop = faces + len(each.faces)
            own = np.flatnonzero((whole.homes >= faces) & (whole.homes < stop))
            used = flagged(corners := whole.triangles.take(own, axis=0), len(whole.points))
            patch = whole.with_vertices(np.flatnonzero(used))._replace(
                faces=each.faces[
                    whole.faces[slice(*whole.faces.searchsorted([faces, stop]))] - faces
                ],
                triangles=(np.cumsum(used) - 1)[corners],
                homes=each.faces[whole.homes[own] - faces],
                bases=each.corners.take(whole.bases[own] - triangles, axis=0),
            )
            yield self._skirted(patch, each.border) if each.border else patch
            faces, triangles = stop, triangles + len(each.corners)

    def _skirted(self, patch: Patch, border: Rect) -> Patch:
        """With a strip that hangs from each edge on a border, unless that is the terrain's."""
        precision, outer = self.shown.precision, self.shown.ground.grid.bounds
        inner = np.where(np.isclose(border, outer, rtol=0, atol=precision.lattice), np.inf, border)
        on = np.abs(patch.points[:, [0, 1, 0, 1]] - inner) < precision.lattice / 100
        starts, ends = patch.triangles, np.roll(patch.triangles, -1, axis=1)
        triangle, corner = np.nonzero((on[starts] & on[ends]).any(axis=2))
        tops = np.column_stack([starts[triangle, corner], ends[triangle, corner]])
        feet = len(patch.points) + np.arange(tops.size).reshape(-1, 2)
        strips = np.hstack([tops, feet])[:, [1, 0, 2, 1, 2, 3]].reshape(-1, 3)
        rows = np.append(np.arange(len(starts)), triangle.repeat(2))
        skirted = patch.with_vertices(np.append(np.arange(len(patch.points)), tops))
        skirted.points[len(patch.points) :, 2] -= _SKIRT * precision.tolerance
        triangles = np.concatenate([starts, strips])
        return skirted._replace(
            triangles=triangles, homes=patch.homes[rows], bases=patch.bases[rows]
        )

    def _cutting(self, faces: Faces) -> Patch:
        shown, brush, precision = self.shown, self.masks.brush, self.shown.precision
        around = faces.region.grown(self.near + 2 * precision.spacing)
        lines = tracing(shown, around)
        settings = precision, max(shown.ground.grid.cell_size), self.masks.reach
        near = shown.outlined_near(around.grown(self.masks.reach))
        creases = np.concatenate([NO_SEGMENTS, *(creases_of(each, *settings) for each in near)])
        creases = on_lattice(creases[around.among(boxes_of(creases))], precision)
        own = {PAVING: "roads", SHALLOWS: "water"}
        covers = [BARE, WATER, *(each for each in own if own[each] not in self.surfaces)]
        coarseness, depth = 2.0 ** min(faces.level, _MOST_LEVELS), brush.depth if brush else 0.0
        aim = Aim(covers, False, coarseness, depth, self.near, "walls" in self.surfaces)
        cutter = Cutter(shown, lines, creases, aim)
        cut = cutter.cutting(faces.base)
        checkpoint()
        return self._shaded(cut, faces, cutter)

    def _shaded(self, cut: Cut, faces: Faces, cutter: Cutter) -> Patch:
        """Normals and paint come from the true surface, so thin triangles do not show."""
        base, precision, bases = faces.base, self.shown.precision, cut.bases[cut.triangles[:, 0]]
        cut, sides = _welded(cut)
        places = cut.points[:, :2]
        values = np.column_stack([base.points, base.ground, faces.bare, faces.slopes])
        under = interpolate_within(values, base.triangles.take(cut.bases, axis=0), places)[:, 2:]
        ground, bare, slopes = under[:, 0], under[:, 1].astype(np.float32), under[:, 2:]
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
        share = np.where((sides != 0) | is_on, 1, np.minimum(moved, 1))[:, None]
        slopes = slopes + share * ((heights[1:] - heights[0]).T / step - slopes)
        normals = np.column_stack([-slopes, np.ones(len(x))])
        normals[sides < 0] = np.insert(away[sides < 0], 2, 0, axis=1)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)

        painted = Cloud(*cutter.pushed(aside, precision.aside))
        masks = apply_with_masks(self.shown.stack, painted, bare, self.masks) if self.masks else {}
        return Patch(
            cut.faces,
            cut.points,
            normals.astype(np.float32),
            sides,
            masks,
            cut.triangles,
            base.faces[bases],
            bases,
        )


def _welded(cut: Cut) -> tuple[Cut, Indices]:
    """With each point once, though several bases have it; and the points' sides."""
    sides = cut.sides
    numbers, firsts = number_alike(hash_rows(np.column_stack([cut.points, sides])))
    points, away = cut.points.take(firsts, axis=0), cut.away.take(firsts, axis=0)
    welded = Cut(cut.faces, points, cut.bases[firsts], away, numbers[cut.triangles], cut.covers)
    return welded, sides[firsts]
