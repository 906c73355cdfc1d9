"""The ground that an area covers, with its finished heights as plain numbers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Floats, Lanes, fingerprint
from ..field.samples import Cloud, Lattice, Samples, evaluate, take_blocks
from ..geometry.lines import Run
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.banks import Bank
from ..kernels.blocks import LANES, Blocks
from ..kernels.distance import measure_distances
from ..kernels.edges import COLUMNS, Edges, Z
from ..kernels.joins import face_edges
from ..kernels.scalars import ON_EDGE, ease
from ..kernels.sections import OUT_X, OUT_Y, START_X, START_Y
from .footprints import Footprint, edges_of
from .interior import Interior

#: The innermost point is sought on a grid of so many points a side, and then around the best few.
_GRID, _BEST, _ROUNDS = 24, 4, 6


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
        self.runs = [Run(_with_all_columns(ring), closed=True) for ring in rings]
        self.edges = edges_of(self.runs, margin, filled=True)
        self.half_width = self.margin = margin
        self.smooth, self.depth, self._shore = smooth, depth, max(shore_width, 2 * ON_EDGE)
        z = self.edges.table["z"]
        low, high = float(z.min()), float(z.max())
        self._rim_level = low if low == high else None
        self.level, self.height_range = None if depth else self._rim_level, (low - depth, high)
        self.region = Region.of([Region(self.edges.index.groups).bounds.grown(2 * ON_EDGE)])
        # Inside an outline that is not level, every point has a say everywhere.
        heights = fingerprint(*rings) if self._rim_level is None else self._rim_level
        self.settings = "area", margin, smooth, depth, shore_width, heights

    @cached_property
    def rim(self) -> "AreaFootprint":
        rings = [run.points[:-1] for run in self.runs]
        return AreaFootprint(rings, margin=self.margin, smooth=self.smooth)

    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, None]:
        if self.level is not None:
            return np.full((len(blocks.boxes), LANES), self.level, np.float32), None
        signed = measure_distances(self._outline, blocks, 0.0, inner=self._shore)
        if self._rim_level is None:
            heights = self._warped_heights(blocks, distances, signed, reach, bank)
        else:
            heights = np.full(signed.shape, self._rim_level, np.float32)
        if self.depth:
            heights -= np.float32(self.depth) * ease((-signed / np.float32(self._shore)).clip(0, 1))
        return heights, None

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        both_sides = super().sections(spacing).T
        starts, outs = both_sides[[START_X, START_Y]], both_sides[[OUT_X, OUT_Y]]
        # Just off the edge and a little along it, so that one at a corner is on no other edge.
        probes = starts + 1e-3 * spacing * (outs + 0.1 * outs[::-1] * [[1], [-1]])
        return np.ascontiguousarray(both_sides.T[~self.covers(Cloud(*probes))])

    def changes(self, other: Footprint) -> Region:
        # The edges that went and those that came make loops, within which samples change sides.
        loops = Region.of([super().changes(other).bounds.grown(self._shore)])
        return Region.joining([self.region, other.region]).trimmed(loops)

    def fingerprint_near(self, rect: Rect, reach: float) -> bytes:
        return fingerprint(self.settings, self.marks.total())

    def find_innermost(self) -> tuple[Floats, float]:
        """The (x, y) that is furthest inside the rings, and how far."""
        west, south, east, north = bounds = Region(self._outline.index.groups).bounds
        steps, step = (np.arange(_GRID) + 0.5) / _GRID, np.divide(bounds.size, _GRID)
        places: Samples = Lattice(west + steps * (east - west), south + steps * (north - south))
        around, far = Region.of([bounds.grown(max(bounds.size))]), max(bounds.size)

        def signed(blocks: Blocks) -> Lanes:
            return measure_distances(self._outline, blocks, far, inner=far)

        for _ in range(_ROUNDS):
            distances = evaluate(places, around, signed, np.inf)
            best, step = np.argsort(distances, kind="stable")[:_BEST], step / 2
            x, y = places.positions(best)
            right, up = np.indices((5, 5)).reshape(2, -1, 1) - 2
            places = Cloud((x + right * step[0]).ravel(), (y + up * step[1]).ravel())
        return np.array([x[0], y[0]]), max(-float(distances[best[0]]), 0.0)

    @cached_property
    def _outline(self) -> Edges:
        """The edges without the margin."""
        return edges_of(self.runs, 0.0, filled=True) if self.margin else self.edges

    @cached_property
    def _interior(self) -> Interior:
        return Interior(self.runs)

    def _warped_heights(
        self, blocks: Blocks, distances: Lanes, signed: Lanes, reach: float, bank: Bank
    ) -> Lanes:
        outside = np.where(signed < 0, np.float32(np.inf), distances)
        joins = reach + self.margin, self._horizon(bank, 0.0), 0.0
        heights = face_edges(self._outline, blocks, outside, *joins, sections=False).height
        if len(rows := np.flatnonzero(signed.min(axis=1) < 0)):
            some = heights[rows]
            self._interior.fill(take_blocks(blocks, rows), -signed[rows], some)
            heights[rows] = some
        return heights


class InwardFootprint(Footprint):
    """What lies `inset` or further inside an area, so that the outline is the foot of its bank.

    If nothing does, it is the innermost point.
    """

    def __init__(self, area: AreaFootprint, inset: float) -> None:
        self._area, self._asked = area, inset
        self.runs, self.edges, self.smooth = area.runs, area.edges, area.smooth
        self.level, self.height_range = area.level, area.height_range
        self.half_width = self.margin = area.margin
        self.depth = area.depth
        self.summit, depth = area.find_innermost()
        self.inset = min(inset, depth + area.margin)
        # Grown by the inset, that holds the whole area again.
        self.region = area.region.grown(-self.inset * (1 - 1e-6))
        self.settings = "inward", area.settings, self.inset, area.marks.total()

    @cached_property
    def rim(self) -> Footprint:
        return InwardFootprint(self._area.rim, self._asked)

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

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        """They start at the outline, which is `inset` from the footprint."""
        return self._area.sections(spacing)


def _with_all_columns(ring: Floats) -> Floats:
    """A ring's points, and its first again."""
    points, given = np.zeros((len(ring) + 1, COLUMNS)), min(ring.shape[1], Z + 1)
    points[:-1, :given], points[-1, :given] = ring[:, :given], ring[0, :given]
    return points
