"""The surface that a terrain with sharp ground shows, as a function of the place.

Wide blends and landforms are *soft*: the cells show them, so between its samples they are the
tiles' triangles, as the ground is. All other edits are *sharp*, and count at the very place.

    shown = sharp(triangles of soft(ground))

At a sample that is the terrain's own height, bit for bit.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..apply.grading import Grading
from ..apply.layers import with_edges
from ..apply.stack import Batch, Effect, Graded, Stack
from ..arrays import Floats, Heights, Indices, Lanes
from ..field.grid import Grid, Ground, Window, interpolate
from ..field.samples import Cloud, take_blocks
from ..geometry.region import Region
from ..kernels.blocks import scatter

#: How far the shown ground may be from the true one, in metres, unless the user says.
TOLERANCE = 0.1
#: What covers a place. Water with no depth has no bed to show.
BARE, PAVING, WATER, SHALLOWS = range(4)
#: The cells show a blend that is at least so many of them wide, and a protected footprint so many.
_CELLS_ACROSS, _CELLS_BUILT_ON = 5, 64
#: Soft ground is worked out in pieces of so many samples a side, and so many of those are kept.
_PIECE, _PIECES_KEPT = 64, 256


class Precision(NamedTuple):
    """All the lengths of meshing. The comments give them for the usual tolerance."""

    tolerance: float

    @classmethod
    def suiting(cls, grid: Grid, tolerance: float) -> "Precision":
        """A terrain the size of a model gets a finer one."""
        return cls(min(tolerance, float(f"{0.4 * max(grid.cell_size):.2g}")))

    @property
    def lattice(self) -> float:
        """Break lines have their points on this: 1 mm."""
        return self.tolerance / 100

    @property
    def chord(self) -> float:
        """How far a break line strays from a curved edge: 8 mm."""
        return self.tolerance / 12.5

    @property
    def aside(self) -> float:
        """So far from a break line, a place is sure to be on its own side of the edge: 15 mm."""
        return self.tolerance * 0.15

    @property
    def step(self) -> float:
        """Heights that differ by less across a break line are made one: 5 cm."""
        return self.tolerance / 2

    @property
    def error(self) -> float:
        """How far the ground may miss a probe. The rest is for between the probes: 8.5 cm."""
        return self.tolerance * 0.85

    @property
    def surface_error(self) -> float:
        """The same for paving and water, where the eye is closer: 15 mm."""
        return self.tolerance * 0.15

    @property
    def spacing(self) -> float:
        """No points are added that are closer together: 20 cm."""
        return self.tolerance * 2

    @property
    def brush(self) -> float:
        """Paint is as fine as on cells of this size, if they are larger: 2 m."""
        return self.tolerance * 20

    @property
    def longest(self) -> float:
        """No segment of a break line is longer: 8 m."""
        return self.tolerance * 80


class Sampled(NamedTuple):
    heights: Floats
    #: The same with the water's level in place of its bed.
    tops: Floats
    #: `BARE`, or what lies there.
    covers: Indices
    #: By their places in the stack, or else -1: the grading which that is of, and the last one
    #: whose footprint a place is on.
    coverers: Indices
    owners: Indices


@dataclass(frozen=True, eq=False)
class Shown:
    #: The whole stack, which gives the paint, and the ground without it.
    stack: Stack
    ground: Ground
    precision: Precision

    @cached_property
    def _split(self) -> tuple[Stack, Stack, list[Grading]]:
        """The two stacks keep the places of the whole one."""
        cell, soft, sharp = max(self.ground.grid.cell_size), [], []
        cutting: list[Grading] = []
        reached = np.empty((self.stack.depth, 4))
        for grading in self.stack.slots:
            is_soft = grading is not None and _suits_cells(grading, cell, self.precision)
            # One that lies on a sharp edit cannot go under it.
            if grading and is_soft and cutting:
                is_soft = not len(grading.region.among(reached[: len(cutting)], grading.berth))
            if grading and not is_soft:
                reached[len(cutting)] = grading.bounds
                cutting.append(grading)
            soft.append(grading if is_soft else None)
            sharp.append(grading.inert if grading and is_soft else grading)
        return Stack(soft), Stack(sharp), cutting

    @property
    def soft(self) -> Stack:
        return self._split[0]

    @property
    def sharp(self) -> Stack:
        """Soft edits are in it too, only to keep later banks off their footprints."""
        return self._split[1]

    @property
    def cutting(self) -> list[Grading]:
        """The gradings that are sharp."""
        return self._split[2]

    def outlined_near(self, region: Region) -> list[Grading]:
        """Those of them that reach a region, and have break lines."""
        cell, near = max(self.ground.grid.cell_size), self.sharp.meeting(region.bounds)
        lined = (it for it in near if not (it.is_inert or _suits_cells(it, cell, self.precision)))
        return [each for each in lined if each.region.meets(region)]

    @cached_property
    def region(self) -> Region:
        """Outside this the tiles show all that there is."""
        return Region.joining(each.region for each in self.cutting)

    @cached_property
    def soft_ground(self) -> Ground:
        return _Remembered(Graded(self.ground, self.soft)) if self.soft.gradings else self.ground

    def heights_at(self, x: Floats, y: Floats) -> Floats:
        """They are NaN where there is no ground."""
        return self.heights(x, y, interpolate(self.soft_ground, x, y))

    def ground_under(self, x: Floats, y: Floats) -> Floats:
        """The soft ground, run on level past its border, and zero in voids."""
        west, south, east, north = self.ground.grid.bounds
        found = interpolate(self.soft_ground, x.clip(west, east), y.clip(south, north))
        return np.nan_to_num(found, copy=False)

    def heights(self, x: Floats, y: Floats, ground: Floats) -> Floats:
        """At places where the soft ground has those heights."""
        heights = ground.astype(np.float32)
        self.sharp.apply(Cloud(x, y), heights)
        return heights.astype(np.float64)

    def sample(self, x: Floats, y: Floats, ground: Floats) -> Sampled:
        """As `heights`, with what else is there."""
        heights, found = ground.astype(np.float32), np.zeros((3, len(x)), np.float32)
        found[1:] = -1
        for batch in self.sharp.batches(Cloud(x, y), heights):
            lanes = np.full((3, *batch.heights.shape), -1, np.float32)
            for grading, effect in batch.effects():
                if effect:
                    self._take_in(batch, grading, effect, lanes)
            for own, whole in zip(lanes, found, strict=True):
                scatter(batch.blocks, own, whole)
        coverers, owners = found[1:].astype(np.intp)
        covers = self.covers[coverers]
        tops = np.where(covers == WATER, found[0], heights).astype(np.float64)
        return Sampled(heights.astype(np.float64), tops, covers, coverers, owners)

    def _take_in(self, batch: Batch, grading: Grading, effect: Effect, lanes: Lanes) -> None:
        """Lay a footprint on what is known of a batch: its levels, coverers and owners."""
        on, place = effect.distance == 0, self._places[grading]
        if grading.is_inert or not grading.strength or not len(some := np.flatnonzero(on.any(1))):
            return
        rows, on, footprint = effect.rows[some], on[some], grading.footprint
        blocks, (levels, coverers, owners) = take_blocks(batch.blocks, rows), lanes
        if footprint.met:  # it leaves those as they are, but a road is paved across a bare pad
            is_own, below = effect.weight[some] > 0, self.covers[coverers[rows].astype(np.intp)]
            owners[rows] = np.where(on & is_own, place, owners[rows])
            on &= is_own | (below == BARE)
        else:
            owners[rows] = np.where(on, place, owners[rows])
        if grading.surface == "road" and (footprint.margin or footprint.has_bare_patches):
            on &= footprint.measure(blocks, 0.0, bare=True) == 0
        elif grading.surface == "water":
            wanted = np.where(on, np.float32(0), np.float32(np.inf))
            level = footprint.rim.face(blocks, wanted, 0.0, grading.bank)[0]
            levels[rows] = np.where(
                on, level + effect.before[some] * grading.relative, levels[rows]
            )
        coverers[rows] = np.where(on, place, coverers[rows])

    @cached_property
    def covers(self) -> Indices:
        """What each grading covers its footprint with. One more, at -1, is for none."""
        return np.array([_cover_of(each) for each in (*self.stack.slots, None)])

    def differences(self, other: "Shown") -> Region:
        """Where the two differ, on the same ground."""
        cells = self.soft.differences(other.soft).grown(self.ground.grid.diagonal)
        return Region.joining([self.sharp.differences(other.sharp), cells])

    @cached_property
    def _places(self) -> dict[Grading, int]:
        return {each: place for place, each in enumerate(self.sharp.slots) if each}


def _suits_cells(grading: Grading, cell: float, precision: Precision) -> bool:
    plain = grading.surface == "ground" and not grading.has_walls
    # The edge of a painted footprint is only as fine as the cells.
    blurred = with_edges([grading.paint.footprint]) and cell > precision.brush
    # What is built has corners, which the cells would knock off.
    is_small = grading.protect and min(grading.footprint.bounds.size) < _CELLS_BUILT_ON * cell
    return plain and not (blurred or is_small) and grading.bank.width >= _CELLS_ACROSS * cell


def _cover_of(grading: Grading | None) -> int:
    if grading is None or grading.surface == "ground":
        return BARE
    if grading.surface == "road":
        return PAVING
    return WATER if grading.footprint.depth else SHALLOWS


class _Remembered:
    """Ground that is computed as it is read, and only once while there is room."""

    def __init__(self, ground: Ground) -> None:
        self.grid, self._piece = ground.grid, lru_cache(_PIECES_KEPT)(ground.read)

    def read(self, window: Window) -> Heights:
        return self.grid.stitched(window, _PIECE, self._piece)
