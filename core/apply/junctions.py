"""A footprint where it meets earlier ones.

Resolving has already laid a corridor in the surface that it meets, as nearly as a line with a
cross fall can lie. Three jobs are left: to add the *patches* that round the corners, to close the
last centimetres at the earlier footprint's edge, and to leave that footprint as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Lanes, to_places, to_points
from ..field.ground import HandWork
from ..field.samples import Cloud, Samples, take_blocks
from ..geometry.region import Rect, Region
from ..kernels.banks import Bank
from ..kernels.blocks import Blocks, list_places
from ..kernels.compiling import F
from ..kernels.daylight import HEIGHT, LAP
from ..kernels.scalars import ON_EDGE, ease
from .areas import AreaFootprint
from .footprints import Footprint
from .marks import Marks, join_marks, mark


@dataclass(frozen=True, eq=False)
class EarlierFootprint:
    """The footprint of an earlier edit, as a later edit meets it."""

    #: `plan` says where it lies, and `shape` how high. They differ only where an end is continued.
    plan: Footprint
    shape: Footprint
    #: The earlier edit's bank, which sets the width of its smooth joins.
    bank: Bank
    #: Whether it is bare ground, where a road has no paving to flare into.
    bare: bool = False
    hand_work: HandWork | None = None

    def heights(self, samples: Samples, reach: float) -> Floats:
        """Return the heights at some samples within `reach`, or at the places that they face."""
        heights = self.shape.heights(samples, reach, self.bank)
        if self.hand_work:
            heights += self.hand_work.at(*samples.positions(np.arange(samples.size)))
        return heights

    def face(self, blocks: Blocks, distances: Lanes, reach: float) -> Lanes:
        """Do as `heights`, for the samples of some blocks whose `distances` are finite."""
        heights = self.shape.face(blocks, distances, reach, self.bank)[0]
        return heights + self.hand_work.on(blocks) if self.hand_work else heights

    @property
    def rim(self) -> "EarlierFootprint":
        """The same footprint at the level of its water, with no bed."""
        return replace(self, shape=self.shape.rim)

    def hash_near(self, rect: Rect, reach: float) -> tuple[object, ...]:
        """Return plain values for all that matters to the samples in `rect` and within `reach`."""
        hashes = [each.hash_near(rect, reach) for each in dict.fromkeys([self.plan, self.shape])]
        worked = self.hand_work and self.hand_work.fingerprint
        return *hashes, self.bank.width, self.bank.cut > 0, self.bare, worked


def share_by_nearness(say: Lanes, gap: Lanes, beside: Lanes, total: Lanes) -> Lanes:
    """Return the weight of an earlier footprint's heights, which makes an even ramp across a gap.

    Samples lie `gap` from that footprint, and `beside` from the edit's own. Each footprint counts
    by its nearness, and `say` scales this one's. `total` sums those of the earlier footprints so
    far, and is updated in place.
    """
    say = say / (gap + F(ON_EDGE))
    total += say
    return np.asarray(say * beside / (1 + total * beside))


@dataclass(frozen=True, eq=False)
class Junction:
    """One place where an edit meets an earlier footprint."""

    #: This is None where a corridor meets itself.
    earlier: EarlierFootprint | None
    #: Holds all of the edit that is on the earlier footprint, and the patch.
    core: Rect
    #: The ground that rounded corners add, and how far from either footprint that can lie.
    patch: AreaFootprint | None = None
    radius: float = 0.0
    #: Within this distance of the earlier footprint, the edit's heights go over into that one's.
    blend: float = 0.0
    #: Whether the edit may lower the earlier footprint, as a river does a bed. None may raise it.
    cuts: bool = False
    #: Whether the edit is a pad, whose blends are so wide that they overlap one another.
    is_apron: bool = False
    #: Whether both are water. Then the edit's level eases to the earlier one's, as does its bed.
    is_confluence: bool = False

    @property
    def reach(self) -> float:
        """How far from the earlier footprint, and from the core, the junction changes heights."""
        return max(2 * self.radius, self.blend, ON_EDGE)

    @cached_property
    def region(self) -> Region:
        return Region.of([self.core.grow(self.reach)])

    @property
    def has_bare_patch(self) -> bool:
        """Whether there is a patch that does not take the paving or paint of the edit."""
        return bool(self.patch and self.earlier and self.earlier.bare)

    def outline_paving(self, margin: float) -> list[Footprint]:
        """Return each paved corner of the patch, between edges that lie `margin` further in."""
        if self.patch is None or self.has_bare_patch:
            return []
        rings = (run.points[:-1] for run in self.patch.runs)
        return [AreaFootprint([_inset(it, margin, self.radius) if margin else it]) for it in rings]

    def make_mark(self, place: int) -> Marks:
        """`place` is the junction's index among its edit's, since their order matters."""
        bounds = self.region.bounds
        earlier = self.earlier and self.earlier.hash_near(bounds, self.reach)
        patch = self.patch and self.patch.marks.total()
        sizes = place, self.core, self.radius, self.blend, self.cuts
        return mark(earlier, patch, sizes, self.is_confluence, box=bounds)

    def blend_in(
        self,
        own: Footprint,
        blocks: Blocks,
        distances: Lanes,
        values: Lanes,
        bank: tuple[float, Bank],
    ) -> None:
        """Change the `values` of the samples whose `distances` are finite, in place.

        They are (3, blocks, LANES): heights, strengths, and the total say of the junctions so far.
        `bank` is the reach and the bank with which the edit's `own` footprint was faced.
        """
        if (earlier := self.earlier) is None:
            return
        heights, strengths, total = values
        gap, (west, south, east, north) = earlier.plan.measure(blocks, self.reach), self.core
        x, y = (each.reshape(gap.shape) for each in list_places(blocks)[:2])
        x, y = (x - x.clip(west, east)).astype(F), (y - y.clip(south, north)).astype(F)
        near_core = _fade(np.sqrt(x * x + y * y), self.reach)
        if not self.cuts:
            strengths[(gap == 0) & (near_core > 0)] = 0
        if not (self.blend or self.patch):
            return
        weight = near_core * _fade(gap, self.blend) if self.blend else np.zeros_like(gap)
        if self.is_apron:  # where aprons overlap, each still has the whole say at its own paving
            say = weight / (1 - weight + F(1e-6))
            total += say
            weight = say / (1 + total)
        if self.patch:
            beside = np.minimum(own.measure(blocks, self.reach), F(self.reach))
            say = near_core * _fade(gap - F(self.radius), self.radius)
            weight += (1 - weight) * share_by_nearness(say, gap, beside, total)
        wanted = np.where(weight > 0, distances, F(np.inf))
        if self.is_confluence:
            level = earlier.rim.face(blocks, wanted, self.reach)
            heights += weight * (level - own.rim.face(blocks, wanted, *bank)[0])
        change = weight * (earlier.face(blocks, wanted, self.reach) - heights)
        heights += np.minimum(change, 0) if self.cuts else change


def _fade(distance: Lanes, over: float) -> Lanes:
    """Go smoothly from 1 at no distance to 0 at the distance `over`."""
    return np.asarray(ease((1 - distance / F(over)).clip(0, 1)))


def _inset(ring: Floats, margin: float, radius: float) -> Floats:
    """Move a rounded corner's ring to fit between edges that lie `margin` further in.

    The ring starts with its arc. Then it turns sharply into the earlier footprint, and goes on to
    where the two edges cross.
    """
    points = to_places(ring)
    steps = np.diff(points)
    steps /= np.maximum(np.abs(steps), ON_EDGE)
    last = int(np.argmax((steps[1:] * steps[:-1].conj()).real < 0.7)) + 1
    side = 1j * np.sign((steps[last] * steps[last - 1].conj()).imag)
    tangents = np.concatenate([steps[:1], steps[: last - 1] + steps[1:last], steps[[last - 1]]])
    inward = side * tangents
    inward /= np.maximum(np.abs(inward), ON_EDGE)
    points[: last + 1] += margin * inward
    points[last + 1] += margin * inward[-1]
    # The crossing moves further the sharper the corner is, and then on, well into both footprints.
    both = (inward[0] + inward[-1]) / 2
    size = max(abs(both), ON_EDGE)
    depth = margin + abs(points[last + 1] - points[last]) / 2
    points[last + 2] += both / size * min(depth / size, 2 * radius)
    return to_points(points)


def add_junctions(own: Footprint, junctions: Sequence[Junction]) -> Footprint:
    return JoinedFootprint(own, junctions) if junctions else own


class JoinedFootprint(Footprint):
    """An edit's own footprint, with its junctions in the order of the stack."""

    def __init__(self, own: Footprint, junctions: Sequence[Junction]) -> None:
        self._own, self.junctions = own, junctions
        self._patches = [each.patch for each in junctions if each.patch]
        self.runs, self.edges, self.height_range = own.runs, own.edges, own.height_range
        self.half_width, self.margin, self.smooth = own.half_width, own.margin, own.smooth
        self.level, self.depth, self.shore = None, own.depth, own.shore
        self.region = Region.join(each.region for each in (own, *self._patches))
        if self._patches:
            points = np.concatenate([run.points for each in self._patches for run in each.runs])
            furthest = own.distances(Cloud.of(points), sum(self.bounds.size)).max()
            # Between its points, a patch may lie a little further out.
            self.spread = 1.1 * float(furthest) + self.half_width / 4

    def measure(
        self, blocks: Blocks, reach: float, *, inner: float = 0.0, bare: bool = False
    ) -> Lanes:
        distances = self._own.measure(blocks, reach, inner=inner, bare=bare)
        for patch in self._paved_patches if bare else self._patches:
            if len(rows := patch.region.find_meeting(blocks.boxes, reach)):
                found = patch.measure(take_blocks(blocks, rows), reach, inner=inner)
                distances[rows] = np.minimum(distances[rows], found)
        return distances

    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, Lanes | None]:
        heights, strengths = self._own.face(blocks, distances, reach + self.spread, bank)
        values = None
        for junction in self.junctions:
            if len(rows := junction.region.find_meeting(blocks.boxes)):
                if values is None:
                    values = np.zeros((3, *heights.shape), F)
                    values[0], values[1] = heights, 1 if strengths is None else strengths
                some = values[:, rows]
                near = take_blocks(blocks, rows), distances[rows]
                junction.blend_in(self._own, *near, some, (reach + self.spread, bank))
                values[:, rows] = some
        return (heights, strengths) if values is None else (values[0], values[1])

    @cached_property
    def marks(self) -> Marks:
        junctions = (each.make_mark(place) for place, each in enumerate(self.junctions))
        return join_marks(self._own.marks, *junctions)

    @cached_property
    def rim(self) -> Footprint:
        confluences = [
            replace(each, earlier=each.earlier.rim)
            for each in self.junctions
            if each.is_confluence and each.earlier
        ]
        return add_junctions(self._own.rim, confluences)

    @property
    def plain(self) -> Footprint:
        return self._own

    @cached_property
    def shallow(self) -> Footprint:
        def make_plain(it: EarlierFootprint | None) -> EarlierFootprint | None:
            return it and replace(it, plan=it.plan.plain, shape=it.shape.plain)

        junctions = [replace(each, earlier=make_plain(each.earlier)) for each in self.junctions]
        return JoinedFootprint(self._own, junctions)

    def continue_end(
        self, point: Floats, heading: Floats, within: float
    ) -> tuple[Footprint, Footprint] | None:
        if found := self._own.continue_end(point, heading, within):
            square, longer = (JoinedFootprint(each, self.junctions) for each in found)
            return square, longer
        return None

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        found = [self._own.sections(spacing, capped=capped)]
        for patch in self._patches:
            sections = patch.sections(spacing)
            sections[:, HEIGHT] = self._own.heights(Cloud.of(sections), self.spread, Bank())
            sections[:, LAP] += found[-1][:, LAP].max(initial=0) + 1
            found.append(sections)
        return np.concatenate(found)

    @cached_property
    def _paved_patches(self) -> Sequence[Footprint]:
        return [part for each in self.junctions for part in each.outline_paving(self.margin)]
