"""A grading is a resolved edit: plain numbers, and a pure function of place and ground height."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Literal, NamedTuple

import numpy as np

from ..arrays import Floats, Heights, Lanes, fingerprint
from ..field.ground import HandWork
from ..field.samples import Cloud, take_blocks
from ..geometry.region import EVERYWHERE, Rect, Region
from ..kernels.banks import EMPTY, Bank, Cover, shape_bank
from ..kernels.blocks import Blocks, list_places
from ..kernels.compiling import F
from ..kernels.daylight import confine_bank
from ..kernels.scalars import ON_EDGE, ease
from .bank_parts import Daylight, Infill, Ramps, Smoothed
from .floods import Flood
from .footprints import Footprint
from .junctions import JoinedFootprint, Junction
from .marks import Marks, join_marks, mark
from .relief import Relief
from .roughness import Roughness
from .watersides import Waterside

#: The ground's detail comes back over this share of a blend, from the footprint's edge.
_DETAIL_ONSET = 0.2
#: A trim changes a height by at most this many times the distance to a protected footprint,
#: plus the height of the road's walls.
_TRIM_SLOPE = 2.0

SpanKind = Literal["bridge", "tunnel"]


class Paint(NamedTuple):
    """The paint layers of a footprint and of its bank. "" means cut or fill, by the change."""

    footprint: str = ""
    bank: str = ""
    #: Whether earlier footprints keep their paint where this one overlaps them.
    yields: bool = False


class Span(NamedTuple):
    """All of a road's bridges, or all of its tunnels. They are no part of its footprint."""

    kind: SpanKind
    #: Where the road runs there, and how high.
    roadway: Footprint
    #: How far the decks reach below the roadway, or the bores with their cover above it.
    shell: float
    #: It cuts away the ground that would touch a deck, or fills over a bore that would be bare.
    trim: "Grading"


@dataclass(frozen=True, eq=False)
class Grading:
    """A resolved edit: its footprint, its bank, and how the change is made.

    A new field that affects heights or masks must also go into `marks`.
    """

    footprint: Footprint
    bank: Bank

    # The parts that a bank may have.
    #: Where a sloped bank ends. A blend has none.
    daylight: Daylight | None = None
    infills: Sequence[Infill] = ()
    roughness: Roughness | None = None
    #: The share that the bank keeps of the ground's detail, which is what `smoothed` lacks.
    detail: float = 0.0
    smoothed: Smoothed | None = None
    relief: Relief | None = None
    waterside: Waterside | None = None

    #: Their trims are applied after the bank, in order.
    spans: Sequence[Span] = ()
    #: For water that finds its own shore. The footprint is its outline, and has no surface.
    flood: Flood | None = None

    # How the change is made.
    #: Whether the footprint's heights count from the ground.
    relative: bool = False
    strength: float = 1.0
    #: For a baked edit: what has been sculpted since, which goes on top.
    hand_work: HandWork | None = None

    # What later edits and the outputs need to know.
    #: Whether later banks keep off the footprint.
    protect: bool = True
    #: Whether other independent edits leave this bank out when they take their heights.
    independent: bool = False
    #: The name of the mask that the grading adds its weight to, if any.
    mask: str = ""
    #: What the footprint is made of: "ground", "road" or "water".
    surface: str = "ground"
    paint: Paint = field(default_factory=Paint)
    #: For a river: the later edits that it has met already, and that must not take heights from it.
    feeds: Sequence[object] = ()

    def cover(self, blocks: Blocks, ground: Heights | None = None) -> Cover:
        """Find all that `shape_bank` needs to know of some samples.

        Given their flat `ground` heights, it skips the roughness where no slope reaches.
        """
        if self.flood:
            return self.flood.cover(blocks, ground)
        far = max([self.reach, *(each.reach for each in self.infills)])
        distance = self.footprint.measure(blocks, far)
        ramps = Ramps(self.infills, blocks, distance) if self.infills else None
        if ramps:
            distance = np.where(ramps.distances > F(self.reach), F(np.inf), ramps.distances)
        if self.roughness and self.roughness.crest and self.reach:  # a crest is all bank
            np.maximum(distance, F(2 * ON_EDGE), out=distance)
        strengths = [np.full(distance.shape, self.strength, F)] if self.strength != 1 else []
        if daylight := self.daylight:
            strengths.append(confine_bank(daylight.discs, blocks, distance, daylight.always))

        height, strength = self.footprint.face(blocks, distance, far, self.bank)
        if strength is not None:
            strengths.append(strength)
        if ramps:
            ramps.blend_in(self.footprint, distance, height)
        if self.relief:
            height, share = self.relief.shape(blocks, distance, height)
            strengths.append(share)
        if self.hand_work and not self.relative:
            height = height + self.hand_work.on(blocks)
        cover = Cover(
            distance.ravel(),
            height.ravel(),
            strength=reduce(np.multiply, strengths).ravel() if strengths else EMPTY,
            kept=np.ones(distance.size, F) if self.relative else EMPTY,
        )
        if self.roughness or self.smoothed:
            cover = self._roughen(cover, blocks, ground)
        if self.waterside and ground is not None:
            cover = self.waterside.adjust(cover, blocks, ground)
        return cover

    def trim(
        self, blocks: Blocks, heights: Lanes, weights: Lanes, distances: Lanes, room: Heights
    ) -> None:
        """Apply the spans' trims to the `heights` and `weights` that a bank has left, in place.

        They keep off the bank's footprint, which is `distances` away, and what there is `room` to.
        """
        for *_, trim in self.spans:
            if not len(rows := trim.region.find_meeting(blocks.boxes)):
                continue
            some, before, free = take_blocks(blocks, rows), heights[rows], distances[rows]
            cover = trim.cover(some)
            if self.hand_work:
                cover = cover._replace(height=cover.height + self.hand_work.on(some).ravel())
            after, weight = shape_bank(trim.bank, cover, before.ravel(), EMPTY, 0.0)
            if len(room):
                free = np.minimum(free, room.reshape(heights.shape)[rows])
            most = np.where(free < F(trim.berth), free * F(_TRIM_SLOPE), F(np.inf))
            most += F(max(self.bank.cut_wall, self.bank.fill_wall)) * (free > 0)
            heights[rows] = after = after.reshape(before.shape).clip(before - most, before + most)
            weight = weight.reshape(before.shape) * (np.abs(after - before) > 0)
            weights[rows] = np.maximum(weights[rows], weight)

    def _roughen(self, cover: Cover, blocks: Blocks, ground: Heights | None) -> Cover:
        """Give the bank the ground's detail, and its own roughness."""
        on_bank = (cover.distance > 0) & (cover.distance < F(self.reach))
        if ground is not None and self.daylight:
            # What a plain slope leaves alone, a rough one does too. That is most of a road's reach.
            on_bank &= shape_bank(self.bank, cover, ground, EMPTY, 0.0)[1] > 0
        x, y, index = list_places(blocks, on_bank.astype(F))
        if not len(index):
            return cover
        places, distance = Cloud(x, y), cover.distance.take(index)
        if self.smoothed:
            smooth, trust = self.smoothed.at(places)
            onset = ease(np.minimum(distance / F(_DETAIL_ONSET * self.reach), 1))
            cover = cover._replace(kept=np.zeros_like(cover.height))
            cover.kept[index] = kept = F(self.detail) * trust * onset
            cover.height[index] -= kept * smooth
            if self.hand_work:  # the detail that is kept already has its share of the hand work
                cover.height[index] -= kept * self.hand_work.at(x, y)
        if self.roughness:
            cover = cover._replace(worn=cover.distance.copy())
            spread = max((each.reach for each in self.infills), default=0.0)
            worn = self.roughness.wear(self.footprint, self.bank, places, distance, spread)
            cover.worn[index] = worn
        return cover

    @property
    def reach(self) -> float:
        """The furthest that the bank goes from the footprint."""
        return self.daylight.reach if self.daylight else self.bank.width

    @property
    def berth(self) -> float:
        """The bank ignores a protected footprint that is further than this from a sample."""
        own = self.daylight.berth if self.daylight else self.bank.width
        return max([own, self.run_out, *(each.trim.berth for each in self.spans)])

    @property
    def run_out(self) -> float:
        """The distance over which a relief fades out, towards its outline or a protected one."""
        return self.relief.run_out if self.relief else 0.0

    @cached_property
    def region(self) -> Region:
        """No height outside this changes."""
        trims = [each.trim.region for each in self.spans]
        return Region.join([self._zones[0], *trims]) if trims else self._zones[0]

    @cached_property
    def occupied(self) -> Region:
        """Where the footprint and the spans' roadways lie."""
        return Region.join([self.footprint.region, *(each.roadway.region for each in self.spans)])

    @property
    def bounds(self) -> Rect:
        """The rectangle outside which no height changes."""
        return self.region.bounds

    @cached_property
    def _zones(self) -> tuple[Region, Floats]:
        """The bank's region, and how far from the footprint each box's samples can be."""
        always = self.daylight.always if self.daylight else self.bank.width
        zones = [(self.footprint.region.grow(always), always)]
        zones += [(each.region.grow(each.width), each.reach) for each in self.infills]
        regions = [region for region, _ in zones]
        reaches = [np.full(len(region.boxes), reach) for region, reach in zones]
        if self.daylight:
            regions.append(self.daylight.region)
            reaches.append(self.daylight.reaches)
        return Region.join(regions), np.concatenate(reaches)

    @property
    def junctions(self) -> Sequence[Junction]:
        return self.footprint.junctions if isinstance(self.footprint, JoinedFootprint) else ()

    @property
    def has_walls(self) -> bool:
        return bool(self.bank.cut_wall or self.bank.fill_wall)

    @property
    def is_full(self) -> bool:
        """Whether the grading makes all of its change, both up and down."""
        is_whole = self.strength == 1 and not self.footprint.fade
        return self.bank.cuts and self.bank.fills and is_whole

    @property
    def is_inert(self) -> bool:
        return not (self.bank.cuts or self.bank.fills)

    @property
    def protected(self) -> Footprint | None:
        """The footprint, if later banks must keep off it."""
        return self.footprint if self.protect and self.strength else None

    @cached_property
    def unbanked(self) -> "Grading":
        """The same grading with no bank."""
        bank = Bank(cuts=self.bank.cuts, fills=self.bank.fills)
        return replace(self, bank=bank, daylight=None, infills=(), roughness=None, smoothed=None)

    @cached_property
    def inert(self) -> "Grading":
        """The same footprint for later banks to keep off, with no change of its own."""
        return replace(self.unbanked, bank=Bank(cuts=False, fills=False), spans=(), relief=None)

    @property
    def seen_by_independent(self) -> "Grading":
        """What an independent edit sees of this grading."""
        return self.unbanked if self.independent else self

    @cached_property
    def marks(self) -> Marks:
        """All that the grading depends on but its footprint and spans. Each is felt in its box."""
        slopes = self.daylight and self.daylight.always, self.berth
        finish = self.roughness, self.detail, self.smoothed and self.smoothed.placing[2:]
        change = self.relative, self.strength, self.hand_work and self.hand_work.fingerprint
        labels = self.protect, self.mask, self.surface, self.paint
        parts = self.daylight, self.smoothed, self.relief, self.waterside, self.flood
        return join_marks(
            mark(*self.bank, (slopes, finish, change, labels)),
            *(each.make_marks(place) for place, each in enumerate(self.infills)),
            *(each.marks for each in parts if each),
        )

    @cached_property
    def fingerprint(self) -> bytes:
        """A hash that is equal, in any process, for gradings that do the same."""
        trims = (each.trim.fingerprint for each in self.spans)
        return fingerprint((self.footprint.marks.total(), self.marks.total()), *trims)

    def find_affected(self, changes: Region) -> Region:
        """Return the part of the region in which heights may depend on some footprint `changes`."""
        region, reaches = self._zones
        hairpins = max((each.reach for each in self.infills if not each.earlier), default=0.0)
        felt = self.footprint.influence(np.maximum(reaches, hairpins))
        margin = self.roughness.margin if self.roughness else self.run_out
        return region.trim(changes, np.asarray(felt + margin))


def compare_gradings(one: Grading | None, two: Grading | None) -> Region:
    """Return where heights may depend on which of two gradings, or none, is on top of a stack."""
    if not (one and two):
        return Region.join(each.region for each in (one, two) if each)
    footprints, banks = one.footprint.compare(two.footprint), one.marks.compare(two.marks)
    if EVERYWHERE in (footprints.bounds, banks.bounds):  # a setting has changed
        return Region.join([one.region, two.region])
    parts = [(each.find_affected(footprints), each.region.trim(banks)) for each in (one, two)]
    ours, theirs = ({span.kind: span.trim for span in each.spans} for each in (one, two))
    trims = (compare_gradings(ours.get(kind), theirs.get(kind)) for kind in ours | theirs)
    return Region.join([*(part for pair in parts for part in pair), *trims])
