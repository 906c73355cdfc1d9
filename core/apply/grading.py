"""A resolved edit: plain numbers, and a pure function of position and ground height."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights, fingerprint
from ..field.samples import Cloud
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.banks import EMPTY, Bank, Cover, shape_bank
from ..kernels.blocks import Blocks, list_places
from ..kernels.discs import confine_bank
from ..kernels.scalars import ON_EDGE, ease
from .daylight import Daylight
from .detail import Smoothed
from .footprints import Footprint
from .hand_work import HandWork
from .infill import Infill, Ramps
from .marks import Marks
from .roughness import Roughness

_F = np.float32
#: The ground's detail comes back over this share of a blend, from the footprint's edge.
_DETAIL_ONSET = 0.2


class Paint(NamedTuple):
    """The paint layers of a footprint and of its bank. "" is cut or fill, by the change."""

    footprint: str = ""
    bank: str = ""
    #: Whether the footprint leaves earlier ones their paint.
    yields: bool = False


@dataclass(frozen=True, eq=False)
class Grading:
    footprint: Footprint
    bank: Bank
    #: Where a sloped bank ends. A blend has none.
    daylight: Daylight | None = None
    infills: Sequence[Infill] = ()
    roughness: Roughness | None = None
    #: How much of the ground's detail the bank keeps: of what `smoothed` lacks.
    detail: float = 0.0
    smoothed: Smoothed | None = None
    #: Whether the footprint's heights count from the ground.
    relative: bool = False
    strength: float = 1.0
    #: Whether later banks keep off the footprint.
    protect: bool = True
    #: Whether other independent edits leave its bank out when they take their heights.
    independent: bool = False
    #: The name of the mask that it adds its weight to, if any.
    mask: str = ""
    #: What the footprint is made of.
    surface: str = "ground"
    paint: Paint = field(default_factory=Paint)
    #: If it is baked: what the ground has had done to it since, which goes on top.
    hand_work: HandWork | None = None

    @property
    def reach(self) -> float:
        """The furthest that its bank goes."""
        return self.daylight.reach if self.daylight else self.bank.width

    @property
    def berth(self) -> float:
        """Its bank takes no notice of a protected footprint that is further from a sample."""
        return self.daylight.berth if self.daylight else self.bank.width

    @cached_property
    def region(self) -> Region:
        """No height outside it changes."""
        return self._zones[0]

    @property
    def bounds(self) -> Rect:
        """The method's R."""
        return self.region.bounds

    @property
    def has_walls(self) -> bool:
        return bool(self.bank.cut_wall or self.bank.fill_wall)

    @property
    def is_full(self) -> bool:
        """Whether it makes all of its change, both up and down."""
        return self.bank.cuts and self.bank.fills and self.strength == 1

    @property
    def protected(self) -> Footprint | None:
        """What later banks keep off."""
        return self.footprint if self.protect and self.strength else None

    @property
    def seen_by_independent(self) -> "Grading":
        """What an independent edit sees of it."""
        return self.unbanked if self.independent else self

    @cached_property
    def unbanked(self) -> "Grading":
        bank = Bank(cuts=self.bank.cuts, fills=self.bank.fills)
        return replace(self, bank=bank, daylight=None, infills=(), roughness=None, smoothed=None)

    @cached_property
    def inert(self) -> "Grading":
        """The same footprint for later banks to keep off, with no change of its own."""
        return replace(self.unbanked, bank=Bank(cuts=False, fills=False))

    @property
    def is_inert(self) -> bool:
        return not (self.bank.cuts or self.bank.fills)

    def cover(self, blocks: Blocks, ground: Heights | None = None) -> Cover:
        """What it says of some samples. If their `ground` is known, it may say less."""
        far = max([self.reach, *(each.reach for each in self.infills)])
        distance = self.footprint.measure(blocks, far)
        ramps = Ramps(self.infills, blocks, distance) if self.infills else None
        if ramps:
            distance = np.where(ramps.distances > _F(self.reach), _F(np.inf), ramps.distances)
        if self.roughness and self.roughness.crest and self.reach:  # it is all bank
            np.maximum(distance, _F(2 * ON_EDGE), out=distance)
        strengths = [np.full(distance.size, self.strength, _F)] if self.strength != 1 else []
        if self.daylight:
            shares = confine_bank(self.daylight.discs, blocks, distance, self.daylight.always)
            strengths.append(shares.ravel())

        height, strength = self.footprint.face(blocks, distance, far, self.bank)
        strengths += [] if strength is None else [strength.ravel()]
        if ramps:
            ramps.blend_in(self.footprint, distance, height)
        if self.hand_work and not self.relative:
            height = height + self.hand_work.on(blocks).reshape(height.shape)
        cover = Cover(
            distance.ravel(),
            height.ravel(),
            reduce(np.multiply, strengths) if strengths else EMPTY,
            np.ones(distance.size, _F) if self.relative else EMPTY,
        )
        return self._finish(cover, blocks, ground) if self.roughness or self.smoothed else cover

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal, in any process, for gradings that do the same."""
        own = self.footprint.settings, self.footprint.marks.total()
        return fingerprint(*own, self._settings, self._marks.total())

    def difference(self, other: "Grading") -> Region:
        """Outside this, the two gradings do the same."""
        if (self._settings, self.footprint.settings) != (other._settings, other.footprint.settings):
            return Region.joining([self.region, other.region])
        changes, parts = self.footprint.changes(other.footprint), []
        changed_marks = self._marks.difference(other._marks)
        for each in self, other:
            region, reaches = each._zones
            reaches = np.maximum(
                reaches, max((it.reach for it in each.infills if not it.surface), default=0.0)
            )
            felt = each.footprint.influence(reaches) + (
                each.roughness.margin if each.roughness else 0
            )
            parts += [region.trimmed(changes, np.asarray(felt)), region.trimmed(changed_marks)]
        return Region.joining(parts)

    @cached_property
    def _zones(self) -> tuple[Region, Floats]:
        """Its region, and for each box of that, how far from the footprint its samples can be."""
        always = self.daylight.always if self.daylight else self.bank.width
        zones = [(self.footprint.region.grown(always), always)]
        zones += [(each.region.grown(each.width), each.reach) for each in self.infills]
        regions = [region for region, _ in zones]
        reaches = [np.full(len(region.boxes), reach) for region, reach in zones]
        if self.daylight:
            regions.append(self.daylight.region)
            reaches.append(self.daylight.reaches)
        return Region.joining(regions), np.concatenate(reaches)

    @cached_property
    def _settings(self) -> bytes:
        """All that it depends on, apart from its footprint and its marks."""
        bank = self.bank[:-1], self.bank.profile, self.daylight and self.daylight.always, self.berth
        finish = self.roughness, self.detail, self.smoothed and self.smoothed.placing[2:]
        labels = self.protect, self.mask, self.surface, self.paint
        worked = [self.hand_work.fingerprint] if self.hand_work else []
        return fingerprint(*bank, *finish, self.relative, self.strength, *labels, *worked)

    @cached_property
    def _marks(self) -> Marks:
        """Those of its bank. Unlike a footprint's, each is felt only within its own box."""
        marks = [each.marks(place) for place, each in enumerate(self.infills)]
        marks += [each.marks for each in (self.daylight, self.smoothed) if each]
        return Marks.joining(marks)

    def _finish(self, cover: Cover, blocks: Blocks, ground: Heights | None) -> Cover:
        """Give the bank its detail and its roughness."""
        on_bank = (cover.distance > 0) & (cover.distance < _F(self.reach))
        if ground is not None and self.daylight:
            # What a plain slope leaves alone, a rough one does too. That is most of a road's reach.
            on_bank &= shape_bank(self.bank, cover, ground, EMPTY, 0.0)[1] > 0
        x, y, index = list_places(blocks, on_bank.astype(_F))
        if not len(index):
            return cover
        places, distance = Cloud(x, y), cover.distance.take(index)
        if self.smoothed:
            smooth, trust = self.smoothed.at(places)
            onset = ease(np.minimum(distance / _F(_DETAIL_ONSET * self.reach), 1))
            cover = cover._replace(kept=np.zeros_like(cover.height))
            cover.kept[index] = kept = _F(self.detail) * trust * onset
            cover.height[index] -= kept * smooth
            if self.hand_work:  # the detail that is kept has its share of that already
                cover.height[index] -= kept * self.hand_work.at(x, y)
        if self.roughness:
            cover = cover._replace(worn=cover.distance.copy())
            spread = max((each.reach for each in self.infills), default=0.0)
            worn = self.roughness.wear(self.footprint, self.bank, places, distance, spread)
            cover.worn[index] = worn
        return cover
