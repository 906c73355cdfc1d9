"""Cut the faces of a mesh along the break lines, and add points until they are true to the edits.

What comes of a face depends on that face alone, and neighbours agree on the sides that they share.
So any set of faces can be cut again after a change, and fits the rest.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, flagged, spans
from ..kernels import cutting, refining
from ..kernels.compiling import Ints
from ..kernels.cutting import BASE, BORDER, GROUND, LEFT, MIDDLE_X, MIDDLE_Y, RIGHT, SMOOTH, SOURCE
from ..kernels.delaunay import AWAY_X, POINT_COLUMNS, POINTS, TRIANGLES, Triangles, Z
from ..kernels.hashes import hash_rows, number_alike
from ..kernels.refining import PAINT_ERROR, PROBE_GROUND, PROBE_Z, Fineness
from ..kernels.segments import bin_segments, find_nearest, push_off
from ..progress import checkpoint
from .breaklines import EDGE, HEIGHTS, PLACE, SEAM, TOPS, BreakLines, dividing, lengths_of
from .shown import BARE, SHALLOWS, WATER, Sampled, Shown

#: Points are added in so many rounds at most.
_ROUNDS = 10
#: What the upright face of a step has, in place of a cover.
STEP = -1
#: So many directions tell the sides of a break line apart.
_SIDES = 64


class Base(NamedTuple):
    """Some faces of a mesh, as triangles that are anticlockwise from above."""

    #: (n, 2), and the soft ground's height at each.
    points: Floats
    ground: Floats
    triangles: Indices
    #: The face that each triangle is a part of. They rise.
    faces: Indices
    #: For each point: whether the mesh is wrong there, so that its faces must be cut in any case.
    spoilt: Flags
    #: Whether the true heights are known to be nearly flat there. Between such, none is probed.
    smooth: Flags | None = None


class Cut(NamedTuple):
    """The triangles that take the place of some faces."""

    faces: Indices
    #: (n, 3), and the base's triangle that each lies in.
    points: Floats
    bases: Indices
    #: (n, 2): the way from the break line that a point is on to its own side; else zero.
    away: Floats
    triangles: Indices
    #: For each triangle: what covers it, or `STEP`.
    covers: Indices

    @property
    def sides(self) -> Indices:
        """For each point: zero off the lines, and else a number for the way that it faces.

        That is negative on the upright face of a step.
        """
        east, north = self.away.T
        ways = np.rint(np.arctan2(east, north) * (_SIDES / 2 / np.pi) + 0.123).astype(np.intp)
        sides = np.where((east != 0) | (north != 0), 1 + ways % _SIDES, 0)
        sides[self.triangles[self.covers == STEP]] *= -1
        return sides


class Aim(NamedTuple):
    """What to make."""

    #: The covers that get triangles.
    covers: Sequence[int]
    #: Whether it is the top of paving and water. Else it is the ground, with its steps.
    tops: bool = False
    #: How many times coarser than the precision it may be.
    coarseness: float = 1.0
    #: As `Fineness.depth`.
    depth: float = 0.0
    #: A face is cut if a corner is this near to a line, which spoils its normal and its paint.
    near: float = 0.0
    #: Whether walls have a mesh of their own, which hides their steps.
    walled: bool = False


class Cutter:
    def __init__(self, shown: Shown, lines: BreakLines, creases: Floats, aim: Aim) -> None:
        """`creases` are (n, 2, 2) segments that edges should follow, where they do no harm."""
        self._shown, self._aim, self._precision = shown, aim, shown.precision
        lines = lines if aim.tops else lines.only(lines.roles != SEAM)
        ends = np.concatenate(
            [lines.ends[..., PLACE], lines.ends[..., TOPS if aim.tops else HEIGHTS]], 2
        )
        folds = np.concatenate([creases, np.full_like(creases, np.nan)], axis=2)
        self._roles = np.concatenate([lines.roles, np.full(len(folds), SEAM)])
        self._lines = bin_segments(np.concatenate([ends, folds]), self._precision.longest)
        self._edges = bin_segments(ends[lines.roles != SEAM], self._precision.longest)
        self._wanted = flagged(np.array(aim.covers), SHALLOWS + 1)
        error = self._precision.surface_error if aim.tops else self._precision.error
        self._fineness = Fineness(error * aim.coarseness, self._precision.spacing, aim.depth)

    def pushed(self, places: Floats, reach: float) -> tuple[Floats, Floats]:
        """The x and y of some places, moved to at least `reach` from the lines."""
        x, y = places[:, 0].copy(), places[:, 1].copy()
        push_off(self._edges, x, y, reach)
        return x, y

    def cutting(self, base: Base) -> Cut:
        found = self._sample(base.points, base.ground)
        heights = found.tops if self._aim.tops else found.heights
        near = max(self._aim.near, self._precision.aside)
        is_lined = find_nearest(self._edges, base.points, near) >= 0
        doubtful, spoilt, gone = self._sort_faces(base, found, is_lined | base.spoilt)
        chosen = np.flatnonzero(doubtful[base.faces])
        smooth = np.zeros(len(heights), bool) if base.smooth is None else base.smooth & ~is_lined
        corners: Floats = np.column_stack([base.points, heights, heights, base.ground, smooth])
        bases = corners.take(base.triangles.take(chosen, axis=0), axis=0)
        checkpoint()
        pieces, sources = self._with_borders(*self._clipped(bases))
        mesh, regions = _triangulated(bases, pieces, sources)
        checkpoint()
        covers = self._fill_in(mesh, bases, regions)
        wanted, base_of = self._wanted[covers], regions[:, BASE].astype(np.intp)
        is_smooth = (bases[:, 0, SMOOTH] + bases[:, 1, SMOOTH] + bases[:, 2, SMOOTH])[base_of] == 3
        mesh = self._refining(mesh, bases, regions, wanted & ~is_smooth)
        mesh = self._sink_beds(mesh, bases, regions, wanted & (covers == WATER))

        # A face is left as it is unless something has become of one of its triangles.
        region = mesh.region[: mesh.counts[TRIANGLES]]
        inside = np.flatnonzero(region >= 0)
        divided = np.bincount(base_of[region[inside]], minlength=len(bases)) != 1
        divided[base_of[~wanted]] = True
        is_cut = spoilt | gone | flagged(base.faces[chosen[divided]], len(gone))
        kept = inside[(wanted & is_cut[base.faces[chosen[base_of]]])[region[inside]]]
        origins = mesh.origin.reshape(-1, 3)[kept]
        used = flagged(origins, mesh.counts[POINTS])
        points, homes = mesh.points[: len(used)][used], np.empty(len(used), np.intp)
        homes[origins] = chosen[base_of[region[kept]], None]
        flat = Cut(
            np.flatnonzero(is_cut),
            points[:, [0, 1, Z]],
            homes[used],
            points[:, AWAY_X:],
            (np.cumsum(used) - 1)[origins],
            covers[region[kept]],
        )
        return flat if self._aim.tops else self._with_steps(flat, pieces, sources, chosen)

    def _ground(self, x: Floats, y: Floats, linear: Floats) -> Floats:
        """The tops are cut from faces that are far larger than the cells."""
        return self._shown.ground_under(x, y) if self._aim.tops else linear

    def _sample(self, places: Floats, ground: Floats) -> Sampled:
        """Near a line, the edge that it stands for may be on either side. So keep clear of it."""
        x, y = self.pushed(places, self._precision.aside)
        return self._shown.sample(x, y, self._ground(x, y, ground))

    def _sort_faces(self, base: Base, found: Sampled, spoilt: Flags) -> tuple[Flags, Flags, Flags]:
        """By face: those to look into, those to cut in any case, and those that are left out."""
        aim, count, corners = self._aim, base.faces[-1] + 1, base.triangles.T.copy()
        a, b, c = (base.points.take(each, axis=0) for each in corners)
        across, along = (np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c)).T
        # A line cannot pass through a small triangle without being near a corner.
        is_large = np.maximum(across, along) > aim.near
        left_out = ~self._wanted[found.covers]
        changed = (found.heights != base.ground.astype(np.float32)) | (found.covers != BARE)
        spoilt, left_out, changed = (each[corners].any(0) for each in (spoilt, left_out, changed))
        unsure = flagged(base.faces[spoilt | is_large], count)
        gone = flagged(base.faces[left_out], count) & ~unsure
        doubtful = (unsure | flagged(base.faces[changed], count)) & ~gone
        return doubtful, flagged(base.faces[spoilt], count), gone

    def _clipped(self, bases: Floats) -> tuple[Floats, np.ndarray]:
        lines, count = len(self._lines.segments), -1
        room, crossings = 6 * len(bases) + 4 * lines + 8, np.empty((lines + 1, 6))
        while count < 0:
            pieces, sources = np.empty((room, 2, cutting.END_COLUMNS)), np.empty(room, SOURCE)
            scratch = np.zeros(2 * lines + 1, np.int64)
            count = cutting.clip_lines(bases, self._lines, scratch, crossings, pieces, sources)
            room *= 2
        return pieces[:count], sources[:count]

    def _with_borders(self, pieces: Floats, sources: np.ndarray) -> tuple[Floats, np.ndarray]:
        """Give the borders of the bases the points that they need."""
        is_border = (sources["line"] == BORDER) & (sources["is_smooth"] == 0)
        borders, depth = pieces.compress(is_border, axis=0), self._aim.depth
        # Two bases have each.
        numbers, firsts = number_alike(hash_rows(borders.reshape(-1, 2 * cutting.END_COLUMNS)))
        borders = borders.take(firsts, axis=0)
        if (creased := np.isnan(borders[..., LEFT])).any():  # which has no height as yet
            found = self._sample(borders[creased], borders[creased][:, GROUND])
            borders[creased, LEFT] = found.tops if self._aim.tops else found.heights

        def paint(points: Floats) -> Floats:
            return ((points[..., LEFT] - points[..., GROUND]) / (depth or np.inf)).clip(-1, 1)

        def probe(points: Floats, segments: Floats, _: Indices) -> Floats:
            found = self._sample(points, points[:, GROUND])
            points[:, LEFT] = found.tops if self._aim.tops else found.heights
            points[:, RIGHT], allowed = paint(points), np.full(points.shape, np.inf)
            shows = self._wanted[found.covers]
            lengths = lengths_of(segments)
            allowed[shows, LEFT] = self._fineness.error
            allowed[shows & (lengths > 10 * self._fineness.spacing), RIGHT] = PAINT_ERROR
            return allowed

        borders[..., RIGHT] = paint(borders)  # a border has one height, so that column is free
        borders, rows = dividing(borders, probe, self._precision)
        borders[..., RIGHT] = borders[..., LEFT]
        # Each piece gives way to a span of these, which is itself if it was not divided.
        table = np.concatenate([pieces, borders.take(np.argsort(rows, kind="stable"), axis=0)])
        starts, counts, parts = np.arange(len(pieces)), np.ones(len(pieces), int), np.bincount(rows)
        starts[is_border] = len(pieces) + (np.cumsum(parts) - parts)[numbers]
        counts[is_border] = parts[numbers]
        return table.take(spans(starts, counts), axis=0), sources.repeat(counts)

    def _fill_in(self, mesh: Triangles, bases: Floats, regions: Floats) -> Indices:
        """Give the points on creases their heights. Return what covers each region."""
        region = mesh.region[: mesh.counts[TRIANGLES]].repeat(3)
        origin = mesh.origin[: len(region)]
        unknown = np.flatnonzero((region >= 0) & np.isnan(mesh.points[origin, Z]))
        points, first = np.unique(origin[unknown], return_index=True)
        places = np.concatenate([regions[:, [MIDDLE_X, MIDDLE_Y]], mesh.points[points, :2]])
        homes = np.append(regions[:, BASE], regions[region[unknown[first]], BASE])
        found = self._sample(places, _ground_at(bases, homes, places))
        mesh.points[points, Z] = (found.tops if self._aim.tops else found.heights)[len(regions) :]
        # There is no telling what lies between two lines that nearly touch. Ground is no hole.
        aside, middles = self._precision.aside, places[: len(regions)]
        pushed = np.column_stack(self.pushed(middles, aside))
        is_pinched = np.hypot(*(pushed - middles).T) > aside
        is_pinched |= find_nearest(self._edges, pushed, 0.9 * aside) >= 0
        return np.where(is_pinched & (not self._aim.tops), BARE, found.covers[: len(regions)])

    def _refining(
        self, mesh: Triangles, bases: Floats, regions: Floats, wanted: Flags
    ) -> Triangles:
        for _ in range(_ROUNDS):
            fresh = np.count_nonzero(mesh.fresh[: mesh.counts[TRIANGLES]])
            probes = np.empty((fresh * refining.MOST_PROBES, refining.PROBE_COLUMNS))
            homes = np.empty(len(probes), np.int64)
            spacing = self._fineness.spacing
            count = refining.lay_probes(mesh, bases, regions, wanted, spacing, probes, homes)
            if not count:
                break
            probes, homes, mesh = probes[:count], homes[:count], with_room(mesh, count)
            x, y = self.pushed(probes, self._precision.aside)
            ground = probes[:, PROBE_GROUND]
            if self._aim.tops:
                probes[:, PROBE_Z] = self._sample(probes, ground).tops
            else:
                probes[:, PROBE_Z] = self._shown.heights(x, y, self._ground(x, y, ground))
            scratch = np.empty(count), np.empty(len(mesh.region), np.int64)
            if not refining.add_worst(
                mesh, bases, regions, self._fineness, probes, homes, *scratch
            ):
                break
            checkpoint()
        return mesh

    def _sink_beds(self, mesh: Triangles, bases: Floats, regions: Floats, wet: Flags) -> Triangles:
        """A triangle with all its corners on the shore would lie in the water's surface."""
        if self._aim.tops or not wet.any():
            return mesh
        region = mesh.region[: mesh.counts[TRIANGLES]]
        homes = np.flatnonzero((region >= 0) & wet[region])
        corners = mesh.points[mesh.origin.reshape(-1, 3)[homes]]
        is_flat = corners[..., AWAY_X:].any(axis=2).all(axis=1)
        homes, places = homes[is_flat].astype(np.int64), corners[is_flat, :, :2].mean(axis=1)
        ground = _ground_at(bases, regions[region[homes], BASE], places)
        probes = np.column_stack([places, ground, self._sample(places, ground).heights])
        mesh, any_error = with_room(mesh, len(probes)), Fineness(1e-9, self._precision.aside, 0.0)
        mesh.fresh[:] = 0
        scratch = np.empty(len(probes)), np.empty(len(mesh.region), np.int64)
        refining.add_worst(mesh, bases, regions, any_error, probes, homes, *scratch)
        return mesh

    def _with_steps(self, flat: Cut, pieces: Floats, sources: np.ndarray, chosen: Indices) -> Cut:
        """Add an upright face wherever the two sides of a line differ."""
        role = np.append(self._roles, SEAM)[sources["line"]]
        shows = role == EDGE if self._aim.walled else role != SEAM
        steps = np.flatnonzero(shows & (pieces[..., LEFT] != pieces[..., RIGHT]).any(axis=1))
        ends = pieces[steps][:, [0, 1, 1, 0]]
        heights = ends[:, np.arange(4), [RIGHT, RIGHT, LEFT, LEFT]]
        quads = len(flat.points) + np.arange(heights.size).reshape(-1, 4)
        halves = np.stack([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]], axis=1)
        halves = halves[heights[:, [1, 0]] != heights[:, [2, 3]]]
        # It faces the lower side.
        along = ends[:, 1, PLACE] - ends[:, 0, PLACE]
        falls = np.sign((heights[:, 2:] - heights[:, :2]).sum(axis=1))
        away = (along[:, ::-1] * (1, -1) * falls[:, None]).repeat(4, axis=0)
        more: tuple[Any, ...] = (
            np.dstack([ends[..., PLACE], heights]).reshape(-1, 3),
            chosen[sources["triangle"][steps]].repeat(4),
            away,
            halves,
            np.full(len(halves), STEP),
        )
        return Cut._make([flat.faces, *map(np.concatenate, zip(flat[1:], more, strict=True))])


def _ground_at(bases: Floats, rows: Indices, places: Floats) -> Floats:
    """At a place in each of some rows of the bases."""
    corners = 3 * rows.astype(np.intp)[:, None] + np.arange(3)
    return cutting.interpolate_within(bases.reshape(-1, bases.shape[2]), corners, places)[:, GROUND]


def _empty(points: int, triangles: int) -> Triangles:
    def ints(count: int) -> Ints:
        return np.empty(count, np.int64)

    return Triangles(
        points=np.empty((points, POINT_COLUMNS)),
        leaving=ints(points),
        origin=ints(3 * triangles),
        twin=ints(3 * triangles),
        fixed=ints(3 * triangles),
        region=ints(triangles),
        fresh=ints(triangles),
        counts=np.array([0, 0, 1], np.int64),
        queue=ints(triangles + 8),
    )


def with_room(mesh: Triangles, more: int) -> Triangles:
    """For so many more points."""
    points, triangles = mesh.counts[POINTS] + more, mesh.counts[TRIANGLES] + 2 * more
    if points <= len(mesh.points) and triangles <= len(mesh.region):
        return mesh
    grown = _empty(max(points, len(mesh.points)), max(triangles, len(mesh.region)))
    for old, new in zip(mesh, grown, strict=True):
        new[: len(old)] = old
    return grown


def _triangulated(bases: Floats, pieces: Floats, sources: np.ndarray) -> tuple[Triangles, Floats]:
    # Each piece has two ends, and each of those two sides.
    mesh = _empty(6 * len(pieces) + 3 * len(bases), 4 * len(pieces) + len(bases))
    regions, ends = np.empty((len(pieces), 4)), np.empty(2 * len(pieces), np.int64)
    return mesh, regions[: cutting.triangulate(bases, pieces, sources, ends, mesh, regions)]
