"""Sharp ground: the patches of triangles that replace the faces which cannot show an edit.

`tile_faces` finds the faces of a tile that may need it. Here they are cut, and the new vertices get
their normals and their paint from the true terrain, so that thin triangles do not show.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..apply.masks import Masks, apply_with_masks
from ..apply.rules import measure_slopes
from ..arrays import Flags, Floats, Heights, Indices, split_by_budget
from ..field.samples import Cloud
from ..geometry.region import Rect, Region
from ..kernels.zones import interpolate_within
from ..progress import allow_pause, checkpoint
from ..resolve.edit import ResolvedEdit
from .bores import gather_bores
from .breaklines import snap, trace_lines
from .cutter import Cut, CutOptions, Cutter, Parents
from .mesh import NO_SEGMENTS, boxes_of, compact, join_triangles, weld
from .outlines import creases_of
from .prisms import Prisms
from .true_terrain import BARE, PAVING, SHALLOWS, WATER, TrueTerrain

#: A tile may be twice as far off for each coarser level of detail, up to this many levels.
_MOST_LEVELS = 3
#: How far a skirt hangs, in tolerances. That is more than two such tiles can be apart.
_SKIRT = 16
#: The covers under which there is no ground, if the terrain has a mesh of that kind.
_COVERED_BY = {PAVING: "roads", SHALLOWS: "water"}


class TileFaces(NamedTuple):
    """Some faces of a tile, with all that is needed to cut and shade them."""

    parents: Parents
    #: At the parents' points: the heights with no edits, and the soft ground's (n, 2) slopes.
    bare: Floats
    slopes: Floats
    #: The tile's own numbers for the faces, and for the three face corners of each parent.
    faces: Indices
    corners: Indices
    #: A region that holds all the faces.
    region: Region
    #: The tile's level of detail, and its bounds if its neighbours may be at other levels.
    level: int = 0
    border: Rect | None = None

    def interpolate(self, rows: Indices, places: Floats) -> tuple[Floats, Heights, Floats]:
        """The soft heights, bare heights and slopes at places that lie in some rows of parents."""
        table = np.column_stack([self.parents.points, self.parents.ground, self.bare, self.slopes])
        used, rows = compact(rows, len(self.corners))
        corners = table.take(self.parents.triangles[used], axis=0)
        soft, bare, *slopes = (interpolate_within(corners, rows, places, at) for at in range(2, 6))
        return soft, bare.astype(np.float32), np.column_stack(slopes)


class Patch(NamedTuple):
    #: The tile's faces that it replaces.
    replaced: Indices
    #: (n, 3) each.
    points: Floats
    normals: Heights
    #: For each point, as `Cut.number_sides` gives them.
    sides: Indices
    masks: Mapping[str, Heights]
    triangles: Indices
    #: For each triangle: the tile's face that it lies in, and its parent's three face corners.
    faces: Indices
    corners: Indices

    def take_points(self, rows: Indices, triangles: Indices) -> "Patch":
        """A patch of some of the points, with `triangles` that are numbered for those."""
        return self._replace(
            points=self.points.take(rows, axis=0),
            normals=self.normals.take(rows, axis=0),
            sides=self.sides.take(rows),
            masks={name: each.take(rows, axis=0) for name, each in self.masks.items()},
            triangles=triangles,
        )


@dataclass(frozen=True, eq=False)
class SharpGround:
    terrain: TrueTerrain
    masks: Masks
    #: The kinds of surface that have meshes of their own, which the ground leaves room for.
    surfaces: frozenset[str]
    #: The stack's edits, whose tunnels make openings in the ground.
    resolved: Sequence[ResolvedEdit] = ()

    def compare(self, other: "SharpGround") -> Region:
        """Where it differs from another with the same ground and `settings`."""
        bores = self.bores.marks.compare(other.bores.marks)
        return Region.join([self.terrain.compare(other.terrain), bores])

    @cached_property
    def bores(self) -> Prisms:
        """The ground is opened only if there is a mesh of the roads, which has the linings."""
        lined = self.resolved if "roads" in self.surfaces else ()
        return gather_bores(lined, self.terrain.ground.grid.bounds, self.terrain.precision)

    @cached_property
    def extent(self) -> Region:
        """Where the sharp edits and the bores reach."""
        return Region.join([self.terrain.region, self.bores.region])

    @property
    def settings(self) -> object:
        """All that the patches depend on, apart from the ground's heights and the stack."""
        return self.terrain.ground.grid, self.terrain.precision, self.masks, self.surfaces

    @property
    def near(self) -> float:
        """A vertex this near to a break line would smear its normal or its paint across it."""
        cell = max(self.terrain.ground.grid.cell_size)
        return 1.01 * min(cell, max(self.masks.reach, 2 * self.terrain.precision.brush))

    @property
    def reach(self) -> float:
        """How far from a change to the terrain the patches can differ."""
        lines = 2 * self.terrain.precision.longest + max(self.near, self.masks.reach)
        return max(lines, 1.5 * self.terrain.ground.grid.diagonal)

    def region(self, face_size: float) -> Region:
        """Outside this, no face of that size is cut."""
        return self.extent.grow(max(face_size, self.near) + self.masks.reach)

    def estimate_work(self, faces: TileFaces) -> int:
        """The number of triangles of fine cells that would take as long to cut as these faces."""
        size = max(self.terrain.ground.grid.cell_size) * 2**faces.level
        return int(len(faces.corners) * max(size / self.terrain.precision.brush, 1))

    def cut(self, several: Sequence[TileFaces], budget: int) -> list[Patch]:
        """Make a patch for each. A start is costly, so they go in batches of `budget` work."""
        levels = np.array([each.level for each in several], np.intp)
        work, patches = np.array(list(map(self.estimate_work, several))), dict[int, Patch]()
        for level in np.unique(levels):
            alike = np.flatnonzero(levels == level)
            for part in split_by_budget(work[alike], budget):
                made = self._cut_batch([several[at] for at in alike[part]])
                patches.update(zip(alike[part].tolist(), made, strict=True))
        return [patches[at] for at in range(len(several))]

    def _cut_batch(self, batch: Sequence[TileFaces]) -> Iterator[Patch]:
        """Cut several sets of faces of one level as one mesh, and split the result again."""
        starts = np.cumsum([0, *(len(each.faces) for each in batch)])
        joined = _join_faces(batch, starts)
        cutter = self._make_cutter(joined.region, joined.level)
        cut = cutter.cut(joined.parents)
        checkpoint()
        whole, faces = self._shade(cut, joined, cutter), joined.parents.faces[cut.parents]
        for each, start, stop in zip(batch, starts, starts[1:], strict=False):
            own = np.flatnonzero((faces >= start) & (faces < stop))
            patch = whole.take_points(*compact(whole.triangles[own], len(whole.points)))._replace(
                replaced=whole.replaced[slice(*cut.faces.searchsorted([start, stop]))],
                faces=whole.faces[own],
                corners=whole.corners.take(own, axis=0),
            )
            yield self._add_skirt(patch, each.border) if each.border else patch

    def _make_cutter(self, region: Region, level: int) -> Cutter:
        terrain, masks, precision = self.terrain, self.masks, self.terrain.precision
        around = region.grow(self.near + 2 * precision.spacing)
        near, cell = terrain.find_outlined(around.grow(masks.reach)), terrain.ground.grid.cell_size
        found = (creases_of(each, precision, max(cell), masks.reach) for each in near)
        creases = np.concatenate([NO_SEGMENTS, *found])
        allow_pause()
        creases = snap(creases[around.find_meeting(boxes_of(creases))], precision)
        uncovered = (cover for cover, kind in _COVERED_BY.items() if kind not in self.surfaces)
        options = CutOptions(
            [BARE, WATER, *uncovered],
            coarseness=2.0 ** min(level, _MOST_LEVELS),
            paint_depth=masks.brush.depth if masks.brush else 0.0,
            near=self.near,
            has_walls="walls" in self.surfaces,
            bores=self.bores.near(around),
        )
        return Cutter(terrain, trace_lines(terrain, around), creases, options)

    def _shade(self, cut: Cut, faces: TileFaces, cutter: Cutter) -> Patch:
        """Weld the cut's points, and give them their normals and masks."""
        terrain, precision, sides = self.terrain, self.terrain.precision, cut.number_sides()
        numbers, firsts = weld(np.column_stack([cut.points, sides]))
        points, away = cut.points.take(firsts, axis=0), cut.away.take(firsts, axis=0)
        sides, parents = sides[firsts], np.zeros(len(cut.points), np.intp)
        parents[cut.triangles] = cut.parents[:, None]
        ground, bare, slopes = faces.interpolate(parents[firsts], points)
        away /= np.maximum(np.hypot(*away.T), 1e-300)[:, None]
        aside = points[:, :2] + away * precision.aside

        clear = cutter.push_off_lines(aside, 1.5 * precision.spacing)
        normals = self._find_normals(points, sides != 0, clear, ground, slopes)
        normals[sides < 0] = np.insert(away[sides < 0], 2, 0, axis=1)  # a step's face is upright
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        painted = Cloud.of(cutter.push_off_lines(aside, precision.aside))
        masks, steepness = self.masks, partial(measure_slopes, unit := normals.astype(np.float32))
        return Patch(
            replaced=faces.faces[cut.faces],
            points=points,
            normals=unit,
            sides=sides,
            masks=apply_with_masks(terrain.stack, painted, bare, masks, steepness) if masks else {},
            triangles=numbers[cut.triangles],
            faces=faces.faces[faces.parents.faces[cut.parents]],
            corners=faces.corners.take(cut.parents, axis=0),
        )

    def _find_normals(
        self, points: Floats, is_on_line: Flags, clear: Floats, ground: Floats, slopes: Floats
    ) -> Floats:
        """The upward normals of (n, 3) points, where the soft `ground` has those smooth `slopes`.

        They come from finite differences at the `clear` places, a little way from the lines.
        """
        step, tolerance = self.terrain.precision.spacing, self.terrain.precision.tolerance
        here = ground + (slopes * (clear - points[:, :2])).sum(axis=1)
        places = np.concatenate([clear, np.add(clear, (step, 0)), np.add(clear, (0, step))])
        found = self.terrain.probe(places, np.concatenate([here, *(here + step * slopes.T)]))
        heights, is_on_footprint = found.heights.reshape(3, -1), found.owners[: len(points)] >= 0
        # At a bank's toe they fade into the ground's own, or long triangles would carry them far.
        moved = np.abs(points[:, 2] - ground) / (3 * tolerance)
        share = np.where(is_on_line | is_on_footprint, 1, np.minimum(moved, 1))[:, None]
        slopes = slopes + share * ((heights[1:] - heights[0]).T / step - slopes)
        return np.column_stack([-slopes, np.ones(len(points))])

    def _add_skirt(self, patch: Patch, border: Rect) -> Patch:
        """Hang a strip from each edge on the tile's border, except at the terrain's own border."""
        precision, outer = self.terrain.precision, self.terrain.ground.grid.bounds
        inner = np.where(np.isclose(border, outer, rtol=0, atol=precision.snap), np.inf, border)
        on = np.abs(patch.points[:, [0, 1, 0, 1]] - inner) < precision.snap / 100
        starts, ends, count = patch.triangles, np.roll(patch.triangles, -1, axis=1), len(on)
        triangle, corner = np.nonzero((on[starts] & on[ends]).any(axis=2))
        tops = np.column_stack([starts[triangle, corner], ends[triangle, corner]])
        feet = count + np.arange(tops.size).reshape(-1, 2)
        strips = np.hstack([tops, feet])[:, [1, 0, 2, 1, 2, 3]].reshape(-1, 3)
        skirted = patch.take_points(np.append(np.arange(count), tops), np.vstack([starts, strips]))
        skirted.points[count:, 2] -= _SKIRT * precision.tolerance
        rows = np.append(np.arange(len(starts)), triangle.repeat(2))
        return skirted._replace(faces=patch.faces[rows], corners=patch.corners[rows])


def _join_faces(several: Sequence[TileFaces], starts: Indices) -> TileFaces:
    """`starts` has the number that the first face of each is to get among the joined parents."""
    parents, *arrays, regions, levels, _ = zip(*several, strict=True)
    joined = Parents._make(map(np.concatenate, zip(*parents, strict=True)))._replace(
        triangles=join_triangles([it.triangles for it in parents], [it.points for it in parents]),
        faces=np.concatenate([it.faces + at for it, at in zip(parents, starts, strict=False)]),
    )
    bare, slopes, faces, corners = map(np.concatenate, arrays)
    return TileFaces(joined, bare, slopes, faces, corners, Region.join(regions), levels[0])
