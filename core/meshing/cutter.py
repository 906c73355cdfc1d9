"""Cut the faces of a mesh along break lines, and add points until they match the true terrain.

The triangles of those faces are the *parents*. Each goes through these stages:

1. The lines are clipped to it, and its border is subdivided where the terrain bends.
2. It is triangulated along the lines, which divide it into zones. Zones with an unwanted cover go.
3. Points are added wherever a probe finds the triangles too far from the true height.
4. Whatever lies in a tunnel's bore is taken out.

What comes of a face depends on that face alone, and neighbours agree on the sides that they share.
So any set of faces can be cut again after a change, and fits the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, join_ranges, make_flags
from ..kernels.clipping import BORDER, END_COLUMNS, GROUND, LEFT, RIGHT, SMOOTH, Sources, clip_lines
from ..kernels.delaunay import AWAY_X, POINTS, TRIANGLES, Triangulation, X, Y, Z
from ..kernels.refinement import PAINT_ERROR, Limits, Probes, insert_worst, lay_probes
from ..kernels.segments import find_nearest, index_segments, push_away
from ..kernels.zones import DISCARDED, Zones, interpolate_within, triangulate
from ..progress import allow_pause, checkpoint
from .breaklines import EDGE, HEIGHTS, PLACE, SEAM, TOPS, BreakLines, subdivide
from .mesh import compact, lengths_of, weld
from .prisms import NO_PRISMS, Prisms
from .true_terrain import BARE, PAVING, SHALLOWS, WATER, TrueTerrain

#: Points are added in at most this many rounds.
_ROUNDS = 10
#: In place of a cover: the upright face of a step.
STEP = -1
#: The sides of break lines are told apart by this many directions.
_DIRECTIONS = 64


class Parents(NamedTuple):
    """Some faces of a mesh, as triangles that are anticlockwise from above."""

    #: (n, 2), and the soft ground's height at each.
    points: Floats
    ground: Floats
    triangles: Indices
    #: For each triangle, the face that it is a part of. The numbers rise from zero.
    faces: Indices
    #: For each point: whether the mesh is wrong there, so that its faces must be replaced.
    forced: Flags
    #: For each point: whether the terrain is nearly flat there. Between such, nothing is probed.
    smooth: Flags


class Cut(NamedTuple):
    """The triangles that take the place of some faces. Different parents share no point."""

    faces: Indices
    #: (n, 3).
    points: Floats
    #: (n, 2): the direction from the break line that a point is on to its own side, or else zero.
    away: Floats
    triangles: Indices
    #: For each triangle: the row of its parent, and its cover or `STEP`.
    parents: Indices
    covers: Indices

    def number_sides(self) -> Indices:
        """Number the points' `away` directions. Points may be welded only if these are equal.

        The number is zero off the break lines, and negative on the upright face of a step.
        """
        east, north = self.away.T
        ways = np.rint(np.arctan2(east, north) * (_DIRECTIONS / 2 / np.pi) + 0.123).astype(np.intp)
        sides = np.where((east != 0) | (north != 0), 1 + ways % _DIRECTIONS, 0)
        sides[self.triangles[self.covers == STEP]] *= -1
        return sides


class CutOptions(NamedTuple):
    #: The covers that get triangles.
    covers: Sequence[int]
    #: Whether to make the tops of paving and water, and not the ground with its steps.
    tops: bool = False
    #: The error that is allowed, as a multiple of the terrain's own.
    coarseness: float = 1.0
    #: As `Limits.paint_depth`.
    paint_depth: float = 0.0
    #: A face is replaced if a corner is this near to a line, which spoils its normal and its paint.
    near: float = 0.0
    #: Whether walls have a mesh of their own, which hides their steps.
    has_walls: bool = False
    #: The tunnels' bores, in which there is no ground.
    bores: Prisms = NO_PRISMS


CUT_TOPS = CutOptions((PAVING, WATER, SHALLOWS), tops=True)


class Cutter:
    """Cuts faces along some `lines`, and along (n, 2, 2) `creases` wherever that does no harm.

    The cutter of `simplification` extends `_subdivide_borders`, `_probe_zones` and `_refine`.
    """

    def __init__(
        self, terrain: TrueTerrain, lines: BreakLines, creases: Floats, options: CutOptions
    ) -> None:
        self._terrain, self._options, precision = terrain, options, terrain.precision
        #: Whether the soft ground is flat within each parent. Tops are cut from larger ones.
        self._has_flat_parents = not options.tops
        lines = lines if options.tops else lines.select(lines.roles != SEAM)
        heights = lines.ends[..., TOPS if options.tops else HEIGHTS]
        ends = np.concatenate([lines.ends[..., PLACE], heights], axis=2)
        creases = np.concatenate([creases, np.full_like(creases, np.nan)], axis=2)
        self._lines = index_segments(np.concatenate([ends, creases]), precision.longest)
        self._edges = index_segments(ends[lines.roles != SEAM], precision.longest)
        self._has_step = lines.roles == EDGE if options.has_walls else lines.roles != SEAM
        self._is_wanted = make_flags(np.array(options.covers), SHALLOWS + 1)
        error = (precision.surface_error if options.tops else precision.error) * options.coarseness
        self._limits = Limits(error, precision.spacing, options.paint_depth)
        self._aside = precision.aside

    def push_off_lines(self, places: Floats, reach: float) -> Floats:
        return push_away(self._edges, places, reach)

    def cut(self, parents: Parents) -> Cut:
        """Return the triangles for those faces that need replacing. There must be some parents."""
        heights, covers = self._probe(parents.points, parents.ground)
        near = max(self._options.near, self._aside)
        is_near = find_nearest(self._edges, parents.points, near) >= 0
        suspect, replaced = self._sort_faces(parents, heights, covers, is_near | parents.forced)
        if len((bores := self._options.bores).boxes):
            is_bored = bores.flag_meeting(
                np.column_stack([parents.points, heights])[parents.triangles]
            )
            suspect[parents.faces[is_bored]] = replaced[parents.faces[is_bored]] = True
        chosen = np.flatnonzero(suspect[parents.faces])
        columns = parents.points, heights, heights, parents.ground, parents.smooth & ~is_near
        table: Floats = np.column_stack(columns)
        corners = table.take(parents.triangles.take(chosen, axis=0), axis=0)
        checkpoint()
        pieces, sources = self._subdivide_borders(*clip_lines(self._lines, corners))
        allow_pause()
        mesh, zones = triangulate(corners, pieces, sources)
        checkpoint()
        covers = self._probe_zones(mesh, zones)
        zone = _zones_of(mesh)
        zone[~np.append(self._is_wanted[covers], False)[zone]] = DISCARDED
        mesh = self._sink_beds(self._refine(mesh, zones), zones, covers)

        # Any other face is left as it is, unless one of its triangles was divided or discarded.
        kept = np.flatnonzero((zone := _zones_of(mesh)) >= 0)
        rows = zones.parent[zone[kept]]
        is_divided = np.bincount(rows, minlength=len(chosen)) != 1
        is_divided[zones.parent[~self._is_wanted[covers]]] = True
        replaced[parents.faces[chosen[is_divided]]] = True
        kept = kept[replaced[parents.faces[chosen[rows]]]]
        used, triangles = compact(mesh.origin.reshape(-1, 3)[kept], mesh.counts[POINTS])
        points, zone = mesh.points[used], zone[kept]
        faces, rows = np.flatnonzero(replaced), zones.parent[zone]
        cut = Cut(faces, points[:, [X, Y, Z]], points[:, AWAY_X:], triangles, rows, covers[zone])
        if not self._options.tops:
            is_step = np.isin(sources["line"], np.flatnonzero(self._has_step))
            cut = _add_steps(cut, pieces[is_step], sources["parent"][is_step])
        cut = cut._replace(parents=chosen[cut.parents])
        return _open_bores(cut, bores) if len(bores.boxes) else cut

    def _probe(self, places: Floats, ground: Floats | None = None) -> tuple[Floats, Indices]:
        """The true heights and covers at (n, 2+) places, where the parents' heights are `ground`.

        Right beside a line, the true edge may be on either side of a place, so probes keep clear.
        """
        allow_pause()
        places = self.push_off_lines(places, self._aside)
        found = self._terrain.probe(places, ground if self._has_flat_parents else None)
        return found.tops if self._options.tops else found.heights, found.covers

    def _probe_triangles(self, mesh: Triangulation, zones: Zones, probes: Probes) -> Floats:
        ground = _ground_at(zones, mesh.zone[probes.triangles], probes.places)
        return self._probe(probes.places, ground)[0]

    def _sort_faces(
        self, parents: Parents, heights: Floats, covers: Indices, forced: Flags
    ) -> tuple[Flags, Flags]:
        """Flag the faces that must be looked into, and those that are replaced in any case."""
        count, corners = parents.faces[-1] + 1, parents.triangles.T.copy()

        def flag_faces(points: Flags) -> Flags:
            return make_flags(parents.faces[points[corners].any(axis=0)], count)

        a, b, c = (parents.points.take(each, axis=0) for each in corners)
        width, depth = (np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c)).T
        # A line cannot pass through a small triangle without being near one of its corners.
        is_large = make_flags(parents.faces[np.maximum(width, depth) > self._options.near], count)
        may_have_line = (is_forced := flag_faces(forced)) | is_large
        is_dropped = flag_faces(~self._is_wanted[covers]) & ~may_have_line
        is_moved = flag_faces((heights != parents.ground.astype(np.float32)) | (covers != BARE))
        return (may_have_line | is_moved) & ~is_dropped, is_forced | is_dropped

    def _subdivide_borders(self, pieces: Floats, sources: Sources) -> tuple[Floats, Sources]:
        """Give the parents' borders the points that their heights and their paint need."""
        is_border, limits = sources["line"] == BORDER, self._limits
        borders = pieces.compress(is_border, axis=0)
        numbers, firsts = weld(borders.reshape(-1, 2 * END_COLUMNS))  # two parents have each
        borders = borders.take(firsts, axis=0)
        if (on_crease := np.isnan(borders[..., LEFT])).any():
            ends = borders[on_crease]
            borders[on_crease, LEFT] = self._probe(ends, ends[:, GROUND])[0]

        def paint(points: Floats) -> Floats:
            change = points[..., LEFT] - points[..., GROUND]
            return (change / (limits.paint_depth or np.inf)).clip(-1, 1)

        def probe(points: Floats, segments: Floats) -> Floats:
            points[:, LEFT], covers = self._probe(points, points[:, GROUND])
            points[:, RIGHT], allowed = paint(points), np.full(points.shape, np.inf)
            is_wanted = self._is_wanted[covers]
            allowed[is_wanted, LEFT] = limits.error
            allowed[is_wanted & (lengths_of(segments) > 10 * limits.spacing), RIGHT] = PAINT_ERROR
            return allowed

        borders[..., RIGHT] = paint(borders)  # a border has one height, so this column is spare
        borders, rows = subdivide(borders, probe, self._terrain.precision)
        borders[..., RIGHT] = borders[..., LEFT]
        # Each piece is replaced by a span of this table: its parts, or else itself.
        table = np.concatenate([pieces, borders.take(np.argsort(rows, kind="stable"), axis=0)])
        starts, counts, parts = np.arange(len(pieces)), np.ones(len(pieces), int), np.bincount(rows)
        starts[is_border] = len(pieces) + (np.cumsum(parts) - parts)[numbers]
        counts[is_border] = parts[numbers]
        return table.take(join_ranges(starts, counts), axis=0), sources.repeat(counts)

    def _probe_zones(self, mesh: Triangulation, zones: Zones) -> Indices:
        """Return the cover of each zone. Give the points on creases their heights on the way."""
        zone, count = _zones_of(mesh).repeat(3), len(zones.parent)
        origin = mesh.origin[: len(zone)]
        unknown = np.flatnonzero((zone >= 0) & np.isnan(mesh.points[origin, Z]))
        points, first = np.unique(origin[unknown], return_index=True)
        places = np.concatenate([zones.middles, mesh.points[points, :2]])
        ground = _ground_at(zones, np.append(np.arange(count), zone[unknown[first]]), places)
        heights, covers = self._probe(places, ground)
        mesh.points[points, Z] = heights[count:]
        if self._options.tops:
            return covers[:count]
        # Nothing can be probed between two lines that nearly touch. Bare ground leaves no hole.
        pushed = self.push_off_lines(zones.middles, self._aside)
        is_pinched = np.hypot(*(pushed - zones.middles).T) > self._aside
        is_pinched |= find_nearest(self._edges, pushed, 0.9 * self._aside) >= 0
        return np.where(is_pinched, BARE, covers[:count])

    def _refine(self, mesh: Triangulation, zones: Zones) -> Triangulation:
        is_rough = ~zones.corners[..., SMOOTH].all(axis=1)[zones.parent]
        mesh.changed[: mesh.counts[TRIANGLES]] = np.append(is_rough, False)[_zones_of(mesh)]
        for _ in range(_ROUNDS):
            probes = lay_probes(mesh, self._limits.spacing)
            if not len(probes.places):
                break
            heights = self._probe_triangles(mesh, zones, probes)
            allow_pause()
            mesh = insert_worst(mesh, zones, probes, heights, self._limits)
            checkpoint()
        return mesh

    def _sink_beds(self, mesh: Triangulation, zones: Zones, covers: Indices) -> Triangulation:
        """Add a point to each triangle of a bed that has all its corners on the shore.

        Such a triangle would lie in the water's surface.
        """
        wet = np.flatnonzero(np.append(covers == WATER, False)[_zones_of(mesh)])
        if self._options.tops or not len(wet):
            return mesh
        corners = mesh.points[mesh.origin.reshape(-1, 3)[wet]]
        is_flat = corners[..., AWAY_X:].any(axis=2).all(axis=1)
        probes = Probes(corners[is_flat, :, :2].mean(axis=1), wet[is_flat].astype(np.int64))
        heights = self._probe_triangles(mesh, zones, probes)
        return insert_worst(mesh, zones, probes, heights, Limits(1e-9, self._aside))


def _zones_of(mesh: Triangulation) -> Indices:
    """A view of the zone of each triangle. As an index, `DISCARDED` picks a table's last entry."""
    return mesh.zone[: mesh.counts[TRIANGLES]]


def _ground_at(zones: Zones, numbers: Indices, places: Floats) -> Floats:
    """The parents' own heights at (n, 2) places, which lie in the zones with those `numbers`."""
    return interpolate_within(zones.corners, zones.parent[numbers], places, GROUND)


def _open_bores(cut: Cut, bores: Prisms) -> Cut:
    table = np.hstack([cut.points, cut.away])
    is_opened, parts, rows = bores.subtract(table[cut.triangles])
    new = len(table) + np.arange(3 * len(parts)).reshape(-1, 3)
    table = np.concatenate([table, parts.reshape(-1, table.shape[1])])
    used, triangles = compact(np.concatenate([cut.triangles[~is_opened], new]), len(table))
    rows = np.append(np.flatnonzero(~is_opened), rows)
    points, away = np.hsplit(table[used], [3])
    return Cut(cut.faces, points, away, triangles, cut.parents[rows], cut.covers[rows])


def _add_steps(cut: Cut, pieces: Floats, parents: Indices) -> Cut:
    """Add an upright face along each of some pieces whose two sides differ in height."""
    is_step = (pieces[..., LEFT] != pieces[..., RIGHT]).any(axis=1)
    ends = pieces[is_step][:, [0, 1, 1, 0]]
    heights = ends[:, np.arange(4), [RIGHT, RIGHT, LEFT, LEFT]]
    quads = len(cut.points) + np.arange(heights.size).reshape(-1, 4)
    has_area = heights[:, [1, 0]] != heights[:, [2, 3]]
    halves = quads[:, [(0, 1, 2), (0, 2, 3)]][has_area]
    rights = (ends[:, 1, PLACE] - ends[:, 0, PLACE])[:, ::-1] * (1, -1)
    to_lower_side = rights * np.sign((heights[:, 2:] - heights[:, :2]).sum(axis=1))[:, None]
    return Cut(
        cut.faces,
        np.concatenate([cut.points, np.dstack([ends[..., PLACE], heights]).reshape(-1, 3)]),
        np.concatenate([cut.away, to_lower_side.repeat(4, axis=0)]),
        np.concatenate([cut.triangles, halves]),
        np.append(cut.parents, parents[is_step].repeat(has_area.sum(axis=1))),
        np.append(cut.covers, np.full(len(halves), STEP)),
    )
