"""The true height of a terrain at any place, which the meshes of this room approximate.

Wide blends and landforms are *soft*. The cells can show them, so between the samples they are the
tiles' flat triangles, as the ground is. All other edits are *sharp*, and are applied at the very
place that is asked for:

    true height = sharp edits(triangles of soft edits(ground))

At a sample, that is the tile's own height, bit for bit.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..apply.grading import Grading
from ..apply.layers import keep_edged
from ..apply.stack import Batch, Effect, Graded, Stack
from ..arrays import Floats, Heights, Indices, Lanes
from ..field.grid import Grid, Window
from ..field.ground import Ground, interpolate
from ..field.samples import Cloud, take_blocks
from ..geometry.region import Region
from ..kernels.blocks import scatter

#: How far the meshes may be from the true terrain, in metres, unless the user says otherwise.
TOLERANCE = 0.1
#: The *covers*, which say what lies on a place. `SHALLOWS` is water that has no bed to show.
BARE, PAVING, WATER, SHALLOWS = range(4)
#: To be soft, a blend must be at least this many cells wide, and a protected footprint this many.
_SOFT_BLEND, _SOFT_FOOTPRINT = 5, 64
#: Soft ground is cached in pieces of this many samples a side, and this many pieces are kept.
_PIECE, _PIECES_KEPT = 64, 256


@dataclass(unsafe_hash=True)
class Precision:
    """All the lengths of meshing. The comments give their values at the usual tolerance."""

    tolerance: float

    def __post_init__(self) -> None:
        #: The points of break lines are snapped to a grid of this size: 1 mm.
        self.snap = self.tolerance / 100
        #: How far a break line may stray from a curved edge: 8 mm.
        self.chord = self.tolerance / 12.5
        #: A place this far from a break line is sure to be on that side of the true edge: 15 mm.
        self.aside = self.tolerance * 0.15
        #: Heights that differ by less than this across a break line are made one: 5 cm.
        self.step = self.tolerance / 2
        #: How far the ground may miss a probe, which leaves some room between probes: 8.5 cm.
        self.error = self.tolerance * 0.85
        #: How far paving and water may miss a probe. The eye is closer to them: 15 mm.
        self.surface_error = self.tolerance * 0.15
        #: No points are added that are closer together than this: 20 cm.
        self.spacing = self.tolerance * 2
        #: Paint on larger cells is as fine as it would be on cells of this size: 2 m.
        self.brush = self.tolerance * 20
        #: No segment of a break line is longer than this: 8 m.
        self.longest = self.tolerance * 80

    @classmethod
    def for_grid(cls, grid: Grid, tolerance: float) -> "Precision":
        """A terrain the size of a model, whose cells are tiny, gets a finer tolerance."""
        return cls(min(tolerance, float(f"{0.4 * max(grid.cell_size):.2g}")))


class Probed(NamedTuple):
    """What is at each of some places."""

    heights: Floats
    #: The heights again, with the water's level in place of its bed.
    tops: Floats
    covers: Indices
    #: Positions in the stack, or -1: of the edit that gives the cover, and of the one that gives
    #: the height. They differ where a road is paved across a bare pad that it meets.
    coverers: Indices
    owners: Indices


@dataclass(frozen=True, eq=False)
class TrueTerrain:
    """A stack on its ground. `soft` and `sharp` keep each grading at its position in `stack`."""

    stack: Stack
    ground: Ground
    precision: Precision

    @cached_property
    def sharp_gradings(self) -> list[Grading]:
        found: list[Grading] = []
        bounds = np.empty((self.stack.depth, 4))
        for grading in self.stack.gradings:
            if grading.flood:  # its bed lies beneath all the other edits
                continue
            # An edit that lies on a sharp one cannot be applied before it, so it is sharp too.
            below, is_soft = bounds[: len(found)], self._suits_cells(grading)
            if not is_soft or (found and len(grading.region.find_meeting(below, grading.berth))):
                bounds[len(found)] = grading.bounds
                found.append(grading)
        return found

    def _suits_cells(self, grading: Grading) -> bool:
        if grading.relief:
            return grading.relief.is_crowded
        cell = max(self.ground.grid.cell_size)
        is_plain = grading.surface == "ground" and not grading.has_walls
        # The edge of a painted footprint would be only as fine as the cells.
        is_blurred = keep_edged([grading.paint.footprint]) and cell > self.precision.brush
        # What is built has corners, which the cells would knock off.
        is_small = grading.protect and min(grading.footprint.bounds.size) < _SOFT_FOOTPRINT * cell
        is_wide = grading.bank.width >= _SOFT_BLEND * cell or grading.footprint.fade > 0
        return is_plain and is_wide and not (is_blurred or is_small)

    @cached_property
    def soft(self) -> Stack:
        sharp = set(self.sharp_gradings)
        return Stack(None if each in sharp else each for each in self.stack.slots)

    @cached_property
    def sharp(self) -> Stack:
        """It has inert copies of the soft edits, which keep later banks off their footprints."""
        pairs = zip(self.stack.slots, self.soft.slots, strict=True)
        return Stack((None if soft.flood else soft.inert) if soft else it for it, soft in pairs)

    @cached_property
    def region(self) -> Region:
        """Where the sharp edits reach. Outside this, the cells show the true terrain."""
        return Region.join(each.region for each in self.sharp_gradings)

    @cached_property
    def soft_ground(self) -> Ground:
        """The ground with the soft edits applied."""
        return _CachedPieces(Graded(self.ground, self.soft)) if self.soft.gradings else self.ground

    def find_outlined(self, region: Region) -> list[Grading]:
        """The sharp gradings that reach a region and need break lines."""
        near = self.sharp.find_reaching(region.bounds)
        outlined = (each for each in near if not (each.is_inert or self._suits_cells(each)))
        return [each for each in outlined if each.region.meets(region)]

    def compare(self, other: "TrueTerrain") -> Region:
        """Where two terrains on the same ground differ."""
        cells = self.soft.compare(other.soft).grow(self.ground.grid.diagonal)
        return Region.join([self.sharp.compare(other.sharp), cells])

    def heights_at(self, x: Floats, y: Floats) -> Floats:
        """The true heights, which are NaN where there is no ground."""
        return self.heights(x, y, interpolate(self.soft_ground, x, y))

    def heights(self, x: Floats, y: Floats, soft_heights: Floats) -> Floats:
        """The true heights at places where the soft ground's are known."""
        heights = soft_heights.astype(np.float32)
        self.sharp.apply(Cloud(x, y), heights)
        return heights.astype(np.float64)

    def soft_heights(self, places: Floats) -> Floats:
        """At (n, 2+) places. They run on level past the terrain's border, and are zero in voids."""
        return np.nan_to_num(clamped_heights(self.soft_ground, places), copy=False)

    def probe(self, places: Floats, soft_heights: Floats | None = None) -> Probed:
        """Find the true heights at (n, 2+) places, and what else is there."""
        if soft_heights is None:
            soft_heights = self.soft_heights(places)
        heights, found = soft_heights.astype(np.float32), np.full((3, len(places)), -1, np.float32)
        for batch in self.sharp.batches(Cloud.of(places), heights):
            lanes = np.full((3, *batch.heights.shape), -1, np.float32)
            for grading, effect in batch.effects():
                if effect and grading.strength and not grading.is_inert:
                    self._mark_footprint(batch, grading, effect, lanes)
            for own, whole in zip(lanes, found, strict=True):
                scatter(batch.blocks, own, whole)
        coverers, owners = found[1:].astype(np.intp)
        covers = self._covers[coverers]
        tops = np.where(covers == WATER, found[0], heights).astype(np.float64)
        return Probed(heights.astype(np.float64), tops, covers, coverers, owners)

    def _mark_footprint(self, batch: Batch, grading: Grading, effect: Effect, lanes: Lanes) -> None:
        """Update a batch's water levels, coverers and owners, which are `lanes`, for one edit."""
        on, position = effect.distance == 0, self._positions[grading]
        if not len(some := np.flatnonzero(on.any(axis=1))):
            return
        rows, on, footprint = effect.rows[some], on[some], grading.footprint
        blocks, (levels, coverers, owners) = take_blocks(batch.blocks, rows), lanes
        owned = on
        # A footprint that the edit meets keeps its height, and any cover of its own.
        if any(each.earlier for each in grading.junctions):
            owned = on & (effect.weight[some] > 0)
            on = owned | (on & (self._covers[coverers[rows].astype(np.intp)] == BARE))
        owners[rows] = np.where(owned, position, owners[rows])
        if has_verge(grading):
            on = on & (footprint.measure(blocks, 0.0, bare=True) == 0)
        elif grading.surface == "water":
            distances = np.where(on, np.float32(0), np.float32(np.inf))
            level = footprint.rim.face(blocks, distances, 0.0, grading.bank)[0]
            level = level + effect.before[some] * grading.relative
            levels[rows] = np.where(on, level, levels[rows])
        coverers[rows] = np.where(on, position, coverers[rows])

    @cached_property
    def _covers(self) -> Indices:
        """The cover of each position in the stack. The last entry is for position -1."""
        return np.array([_cover_of(each) for each in (*self.stack.slots, None)])

    @cached_property
    def _positions(self) -> dict[Grading, int]:
        return {each: position for position, each in enumerate(self.sharp.slots) if each}


def clamped_heights(ground: Ground, places: Floats) -> Floats:
    """The heights at (n, 2+) places. A place off the grid takes that of the nearest border."""
    west, south, east, north = ground.grid.bounds
    return interpolate(ground, places[:, 0].clip(west, east), places[:, 1].clip(south, north))


def has_verge(grading: Grading) -> bool:
    """Whether an edit is paved, but leaves a part of its footprint bare."""
    has_bare_patch = any(each.has_bare_patch for each in grading.junctions)
    return grading.surface == "road" and bool(grading.footprint.margin or has_bare_patch)


def _cover_of(grading: Grading | None) -> int:
    if grading is None or grading.surface == "ground":
        return BARE
    if grading.surface == "road":
        return PAVING
    return WATER if grading.footprint.depth else SHALLOWS


class _CachedPieces:
    def __init__(self, ground: Ground) -> None:
        self.grid, self._read_piece = ground.grid, lru_cache(_PIECES_KEPT)(ground.read)

    def read(self, window: Window) -> Heights:
        return self.grid.assemble(window, _PIECE, self._read_piece)
