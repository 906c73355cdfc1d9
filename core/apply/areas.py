"""The footprints of areas: the inside of some rings, and the heights there."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights, Lanes
from ..field.samples import Cloud, Lattice, Samples, evaluate, take_blocks
from ..geometry.lines import Run
from ..geometry.region import Rect, Region
from ..kernels.banks import Bank
from ..kernels.blocks import Blocks, list_places, scatter
from ..kernels.daylight import OUT_X, OUT_Y, START_X, START_Y
from ..kernels.distance import measure_distances
from ..kernels.edges import COLUMNS, Edges, X, Y, Z
from ..kernels.grids import Placing, interpolate_spline
from ..kernels.interior import measure_pull
from ..kernels.joins import face_edges
from ..kernels.scalars import ON_EDGE, ease
from .footprints import Footprint, fill_lanes, make_edges
from .marks import Marks, mark

#: The innermost point is sought on a grid of this many points a side. Then the search closes in
#: round this many of the best points, for this many rounds.
_GRID, _BEST, _ROUNDS = 24, 4, 6
#: An outline that departs from its plane by less than this, in metres, is planar.
_PLANAR = 1e-4
#: The table of far edges' pull has this many cells along the outline's longer side. An edge counts
#: as near within this share of that side.
_CELLS, _NEAR = 64, 1 / 7
#: The table's error grows with the departures. If they are over this many metres, the table is
#: made finer, by at most this factor.
_HIGH, _FINEST = 30.0, 5.0


class AreaFootprint(Footprint):
    """The inside of some rings of (x, y) or (x, y, z), by the even-odd rule, grown by `margin`.

    It sinks by `depth` over `shore_width` from the rings, as a lake bed does.
    """

    def __init__(
        self,
        rings: Sequence[Floats],
        *,
        margin: float = 0.0,
        smooth: bool = True,
        depth: float = 0.0,
        shore_width: float = 0.0,
    ) -> None:
        self.runs = [_make_run(ring) for ring in rings]
        self.edges = make_edges(self.runs, margin, filled=True)
        self.half_width = self.margin = margin
        self.smooth, self.depth, self.shore = smooth, depth, max(shore_width, 2 * ON_EDGE)
        z = self.edges.table["z"]
        low, high = float(z.min()), float(z.max())
        self._rim_level = low if low == high else None
        self.level, self.height_range = None if depth else self._rim_level, (low - depth, high)
        self.region = Region.of([Region(self.edges.tree.groups).bounds.grow(2 * ON_EDGE)])

    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, None]:
        if self.level is not None:
            return fill_lanes(blocks, self.level), None
        signed = measure_distances(self._outline, blocks, 0.0, inner=self.shore)
        if self._rim_level is not None:
            heights = fill_lanes(blocks, self._rim_level)
        else:  # samples outside face the outline as they would a corridor's line
            outside = np.where(signed < 0, np.float32(np.inf), distances)
            joins = reach + self.margin, self._choose_horizon(bank, 0.0), 0.0
            heights = face_edges(self._outline, blocks, outside, *joins, sections=False).height
            if len(rows := np.flatnonzero(signed.min(axis=1) < 0)):
                some = heights[rows]
                self._interior.fill(take_blocks(blocks, rows), -signed[rows], some)
                heights[rows] = some
        if self.depth:
            heights -= np.float32(self.depth) * ease((-signed / np.float32(self.shore)).clip(0, 1))
        return heights, None

    @cached_property
    def marks(self) -> Marks:
        # Inside an outline that is not level, every point affects the height everywhere.
        points = [run.points for run in self.runs] if self._rim_level is None else []
        return self._mark_edges("area", self.shore, self._rim_level, *points)

    @cached_property
    def rim(self) -> "AreaFootprint":
        rings = [run.points[:-1] for run in self.runs]
        return AreaFootprint(rings, margin=self.margin, smooth=self.smooth)

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        """Of the sections on both sides of the rings, keep those that run outward."""
        both_sides = super().sections(spacing).T
        starts, outs = both_sides[[START_X, START_Y]], both_sides[[OUT_X, OUT_Y]]
        # Each probe is just off its edge and a little along it, so that none is on another edge.
        probes = starts + 1e-3 * spacing * (outs + 0.1 * outs[::-1] * [[1], [-1]])
        return np.ascontiguousarray(both_sides.T[~self.covers(Cloud(*probes))])

    def find_innermost(self) -> tuple[Floats, float]:
        """Return the (x, y) that is furthest inside the rings, and how far inside it is."""
        west, south, east, north = bounds = Region(self._outline.tree.groups).bounds
        steps, step = (np.arange(_GRID) + 0.5) / _GRID, np.divide(bounds.size, _GRID)
        places: Samples = Lattice(west + steps * (east - west), south + steps * (north - south))
        around, far = Region.of([bounds.grow(max(bounds.size))]), max(bounds.size)

        def measure_signed(blocks: Blocks) -> Lanes:
            return measure_distances(self._outline, blocks, far, inner=far)

        for _ in range(_ROUNDS):
            distances = evaluate(places, around, measure_signed, np.inf)
            best, step = np.argsort(distances, kind="stable")[:_BEST], step / 2
            x, y = places.positions(best)
            right, up = np.indices((5, 5)).reshape(2, -1, 1) - 2
            places = Cloud((x + right * step[0]).ravel(), (y + up * step[1]).ravel())
        return np.array([x[0], y[0]]), max(-float(distances[best[0]]), 0.0)

    @cached_property
    def _outline(self) -> Edges:
        """The edges without the margin."""
        return make_edges(self.runs, 0.0, filled=True) if self.margin else self.edges

    @cached_property
    def _interior(self) -> "_Interior":
        return _Interior(self.runs)


def _make_run(ring: Floats) -> Run:
    """Give a ring all the columns of a footprint's points, and close it."""
    points, given = np.zeros((len(ring) + 1, COLUMNS)), min(ring.shape[1], Z + 1)
    points[:-1, :given], points[-1, :given] = ring[:, :given], ring[0, :given]
    return Run(points, closed=True)


class InwardFootprint(Footprint):
    """What lies `inset` or further inside an area, so that the outline is the foot of the bank.

    If nothing lies that far inside, the footprint is the innermost point: the `summit`.
    """

    def __init__(self, area: AreaFootprint, inset: float) -> None:
        self._area, self._asked = area, inset
        self.runs, self.edges, self.smooth = area.runs, area.edges, area.smooth
        self.level, self.height_range, self.depth = area.level, area.height_range, area.depth
        self.half_width = self.margin = area.margin
        self.summit, furthest = area.find_innermost()
        self.inset = min(inset, furthest + area.margin)
        # When the bank's width is added, this holds the whole area again.
        self.region = area.region.grow(-self.inset * (1 - 1e-6))

    def measure(
        self, blocks: Blocks, reach: float, *, inner: float = 0.0, bare: bool = False
    ) -> Lanes:
        inset = np.float32(self.inset)
        beyond = max(1.001 * reach - self.inset, 0.0)
        distances = self._area.measure(blocks, beyond, inner=inner + self.inset, bare=bare) + inset
        np.maximum(distances, np.float32(0 - inner), out=distances)
        return np.where(distances > np.float32(reach), np.float32(np.inf), distances)

    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, None]:
        return self._area.face(blocks, distances, reach, bank)

    @cached_property
    def marks(self) -> Marks:
        return mark("inward", self.inset, self._area.marks.total())

    @cached_property
    def rim(self) -> Footprint:
        return InwardFootprint(self._area.rim, self._asked)

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        """These start at the outline, which is `inset` from the footprint."""
        return self._area.sections(spacing)


class Plane(NamedTuple):
    """The plane through a point, with a rise for each metre to the east and to the north."""

    x: float
    y: float
    z: float
    east_grade: float
    north_grade: float

    @classmethod
    def fit(cls, x: Floats, y: Floats, z: Floats) -> "Plane":
        """Fit by least squares. The plane is level across points that lie in a line."""
        x0, y0, z0 = float(x.mean()), float(y.mean()), float(z.mean())
        grades = np.linalg.lstsq(np.column_stack([x - x0, y - y0]), z - z0, rcond=1e-6)[0]
        return cls(x0, y0, z0, float(grades[0]), float(grades[1]))

    def at(self, x: Floats, y: Floats) -> Floats:
        return self.z + (x - self.x) * self.east_grade + (y - self.y) * self.north_grade


class _Interior:
    """Heights inside an outline whose points differ in height.

    The surface is the outline's best plane, plus the outline's departures from that plane, spread
    inward with weight 1 / distance³ along the edges. So it is continuous, meets the outline, and is
    the plane itself when the outline is planar. Unlike a triangulation it has no creases and does
    not flip as points move. Unlike mean value coordinates it stays finite where rings cross.

    The pull of far edges varies smoothly, so it is kept in a table. A sample is measured against
    only the edges near it.
    """

    def __init__(self, rings: Sequence[Run]) -> None:
        points = np.concatenate([ring.points for ring in rings])
        self._plane, self._bounds = Plane.fit(*points[:, : Z + 1].T), Rect.around(points)
        departures = [ring._replace(points=ring.points.copy()) for ring in rings]
        for each, _, _ in departures:
            each[:, Z] -= self._plane.at(each[:, X], each[:, Y])
        self._edges = make_edges(departures, 0.0, filled=True)
        self._departure = float(np.abs(self._edges.table["z"]).max())
        self._size = max(self._bounds.size)

    def fill(self, blocks: Blocks, inside: Lanes, heights: Lanes) -> None:
        """Set the `heights` of the samples whose `inside` is over zero."""
        x, y, index = list_places(blocks, inside.ravel())
        found = self._plane.at(x, y)
        if len(index) and self._departure > _PLANAR:
            pull = interpolate_spline(*self._far_pull, x, y)
            for total, near in zip(pull, self._measure_pull(blocks, far=False), strict=True):
                total += near.take(index)
            found += pull[1] / pull[0]
        heights.ravel()[index] = found

    def _measure_pull(self, blocks: Blocks, *, far: bool) -> tuple[Lanes, Lanes]:
        return measure_pull(self._edges, blocks, self._size, self._size * _NEAR, far=far)

    @cached_property
    def _far_pull(self) -> tuple[Heights, Placing]:
        finer = min(max(self._departure / _HIGH, 1) ** (1 / 3), _FINEST)
        spacing, (west, south, _, _) = self._size / _CELLS / finer, self._bounds
        cols, rows = (np.arange(-2, int(side / spacing) + 4) for side in self._bounds.size)
        nodes = Lattice(west + cols * spacing, south + rows * spacing)
        pull = np.empty((2, *nodes.shape), np.float32)
        for blocks in nodes.batches(Region.of([nodes.bounds])):
            for table, lanes in zip(pull, self._measure_pull(blocks, far=True), strict=True):
                scatter(blocks, lanes, table.ravel())
        # A B-spline blurs its table by an eighth of the second difference. Take that off first.
        pull = pull[:, 1:-1] - np.diff(pull, 2, axis=1) / np.float32(8)
        pull = pull[:, :, 1:-1] - np.diff(pull, 2, axis=2) / np.float32(8)
        return pull, Placing(west - spacing, south - spacing, spacing, spacing)
