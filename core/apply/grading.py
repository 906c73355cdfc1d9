"""A resolved edit: plain numbers, and a pure function of position and ground height."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Heights, Indices, fingerprint
from ..field.samples import Lattice, Samples
from ..geometry.diff import unmatched
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import Region
from ..kernel.nearest import ON_EDGE
from .banks import Bank, Blend, Slopes, Walls, ease, free_share
from .cover import Cover, Level
from .detail import Smoothed
from .footprints import Footprint
from .measures import Measures
from .protection import Protection
from .reaches import Reaches
from .roughness import Roughness

#: Some samples, and the share of its reach that the bank is free to use at each.
_Covered = tuple[Cover | Level, Floats | float]
_FEW = 256
#: The ground's detail comes back over this share of a blend, from the footprint's edge.
_DETAIL_ONSET = 0.2


class Effect(NamedTuple):
    """What a grading does to some samples."""

    samples: Indices
    before: Floats
    after: Floats
    #: From 1 on the footprint to 0 where the bank ends.
    weight: Floats | float
    on_footprint: Flags | bool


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
    #: Added to the footprint's heights.
    lift: float = 0.0
    #: Whether the footprint's heights count from the ground.
    relative: bool = False
    mode: str = "both"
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
    #: The earlier footprints that this bank keeps off.
    keep_off: tuple[Footprint, ...] = ()
    #: If the bank's reach differs from stretch to stretch. `bank.reach` is then the greatest.
    reaches: Reaches | None = None
    walls: Walls | None = None
    roughness: Roughness | None = None
    #: How much of the ground's detail the bank keeps: of what `smoothed` lacks.
    detail: float = 0.0
    smoothed: Smoothed | None = None
    measures: Measures = field(default_factory=Measures)

    @cached_property
    def region(self) -> Region:
        """No height outside it changes."""
        if self.reaches:
            return self.reaches.around(self.footprint.region)
        return self.footprint.region.grown(self.bank.reach)

    @property
    def bounds(self) -> Rect:
        """The method's R."""
        return self.region.bounds

    @property
    def outright(self) -> bool:
        """Whether the footprint takes its own heights, whatever the ground's are."""
        return self.mode == "both" and self.strength == 1 and not self.relative

    @property
    def protected(self) -> Footprint | None:
        """What later banks keep off."""
        return self.footprint if self.protect and self.strength else None

    @property
    def measured(self) -> set[bytes]:
        """What its distances and heights are kept under, among the measures."""
        return {self.footprint.plan, self.footprint.heights_fingerprint(self.bank)}

    @property
    def seen_by_independent(self) -> "Grading":
        """What an independent edit sees of it."""
        return self._unbanked if self.independent else self

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for gradings that do the same, whatever they keep off."""
        tables = self.reaches and self.reaches.table, self.smoothed and self.smoothed.means
        return fingerprint(self.footprint.fingerprint, self._settings, *tables)

    def fingerprint_within(self, rect: Rect) -> bytes:
        """Equal for gradings that do the same within `rect`. Empty if it does nothing there."""
        if (known := self._fingerprints.get(rect)) is not None:
            return known
        self._fingerprints[rect] = b""
        if self.region.reaches(rect):
            plain = Blend(self.bank.reach)
            parts = [each.fingerprint_within(rect, plain) for each in self._keep_off_near(rect)]
            bank = self.bank
            if self.reaches:  # a bank turns aside by its greatest reach, wherever that is
                parts += [self.reaches.fingerprint_within(rect), fingerprint(parts and bank.reach)]
                bank = replace(bank, reach=self.reaches.furthest_in(rect))
            if self.smoothed:
                parts.append(self.smoothed.fingerprint_within(rect))
            own = self.footprint.fingerprint_within(rect, self._feeling(bank))
            self._fingerprints[rect] = fingerprint(own, self._settings, *parts)
        return self._fingerprints[rect]

    def difference(self, other: "Grading") -> Region:
        """Outside this, the two gradings do the same."""
        both = Region.joining([self.region, other.region])
        if self._settings != other._settings:
            return both
        widest = max(self.bank, other.bank, key=lambda bank: bank.reach)
        own = self.footprint.difference(other.footprint, self._feeling(widest))
        if self.smoothed and other.smoothed:
            own = Region.joining([own, self.smoothed.difference(other.smoothed).trimmed(both)])
        if self.reaches and other.reaches:
            own = Region.joining([own, self.reaches.difference(other.reaches)]).trimmed(both)
        if self.keep_off == other.keep_off and self.bank == other.bank:
            return own
        return Region.joining([own, Region.joining(self._keep_off_difference(other)).trimmed(both)])

    def apply(
        self,
        samples: Samples,
        heights: Heights,
        protection: Protection,
        weights: Sequence[Heights] = (),
        inside: Sequence[Heights] = (),
    ) -> None:
        """Change `heights`, of the samples' shape, in place. `protection` is of those samples.

        Masks of that shape are raised too: `weights` to its weight, `inside` to 1 on its footprint.
        """
        rect = self.region.within(samples.bounds)
        if rect == NOWHERE:
            return
        part, key = samples.crop(rect)
        if not part.size:
            return
        block = np.ascontiguousarray(heights[key])
        flat = block.reshape(-1)
        masked = np.zeros((2, flat.size), dtype=np.float32) if weights or inside else None
        for cover, free in self._covers_again(part, protection, key, flat):
            if isinstance(cover, Level) and self.outright and masked is None:
                np.copyto(flat, cover.height + self.lift, where=cover.inside & ~np.isnan(flat))
                continue
            listed = cover.listed()
            effect = self.effect(listed, free, flat.take(listed.samples).astype(np.float64))
            flat[effect.samples] = effect.after.astype(np.float32)
            if masked is not None:
                masked[0, effect.samples] = effect.weight
                masked[1, effect.samples] = effect.on_footprint
        heights[key] = block
        if masked is not None:
            for masks, values in zip((weights, inside), masked, strict=True):
                for mask in masks:
                    mask[key] = np.maximum(mask[key], values.reshape(part.shape))

    def covers(self, samples: Samples) -> Iterator[_Covered]:
        """Yield the samples on the footprint, and then those of its bank.

        With each comes the share of its reach that the bank is free to use.
        """
        return self._covers(samples, Protection(samples), ...)

    def cover(self, samples: Samples, index: Indices, distance: Floats) -> Cover:
        """What the footprint says of some samples, which are at those distances from it."""
        if self.footprint.level is not None:
            return Cover(index, distance, self.footprint.level)
        furthest = float(distance.max())
        values = self.measures.heights(self.footprint, samples, index, furthest, self.bank)
        return Cover(index, distance, *values)

    def effect(self, cover: Cover, free: Floats | float, before: Floats) -> Effect:
        target = cover.height + self.lift
        if self.relative:
            target = target + before
        elif isinstance(cover.kept, np.ndarray):
            target = target + cover.kept * before
        if self.walls and cover.is_bank:
            target = self.walls.start(before, target, cover.distance)
        after, weight = self.bank.shape(before, target, cover.distance, free, cover.worn)
        if self.mode != "both":
            after = np.minimum(after, before) if self.mode == "cut" else np.maximum(after, before)
        strength = cover.strength * self.strength
        if isinstance(strength, np.ndarray) or strength != 1:
            after, weight = after * strength + before * (1 - strength), weight * strength
        return Effect(cover.samples, before, after, weight, cover.distance < ON_EDGE)

    @cached_property
    def _unbanked(self) -> "Grading":
        return replace(self, bank=Blend(0.0), keep_off=(), reaches=None)

    @cached_property
    def _fingerprints(self) -> dict[Rect, bytes]:
        """What `fingerprint_within` has answered. Each step of a drag asks the same."""
        return {}

    @cached_property
    def _settings(self) -> bytes:
        change = self.lift, self.relative, self.mode, self.strength, *(self.walls or ())
        bank = self.bank.without_reach if self.reaches else self.bank
        finish = self.roughness, self.detail, self.smoothed and self.smoothed.side
        marks = self.protect, self.mask, self.surface, self.paint
        return fingerprint(bank, *change, *finish, *marks)

    def _feeling(self, bank: Bank) -> Bank:
        """A bank that reaches as far as the footprint has a say."""
        return replace(bank, reach=bank.reach + self.roughness.margin) if self.roughness else bank

    @cached_property
    def _last_covers(self) -> dict[object, list[_Covered]]:
        return {}

    def _covers_again(
        self, samples: Samples, protection: Protection, key: Any, ground: Heights
    ) -> Iterable[_Covered]:
        """`_covers`, kept if they are few: a drag in a town applies the same neighbours again."""
        if samples.size > _FEW or not isinstance(samples, Lattice):
            return self._covers(samples, protection, key, ground)
        place, kept = (samples.xs.tobytes(), samples.ys.tobytes()), self._last_covers
        if place not in kept:
            kept.clear()
            kept[place] = list(self._covers(samples, protection, key))
        return kept[place]

    def _covers(
        self, samples: Samples, protection: Protection, key: Any, ground: Heights | None = None
    ) -> Iterator[_Covered]:
        """`key` picks the samples from those of `protection`. Those of one `ground` are fewer."""
        reach = self.reaches.furthest_in(samples.bounds) if self.reaches else self.bank.reach
        reach = max(reach, ON_EDGE)
        distances = self.measures.distances(self.footprint, samples, reach)
        if self.roughness and self.roughness.crest and self.bank.reach:  # it is all bank
            distances = np.maximum(distances, 2 * ON_EDGE)
        on = distances == 0
        index = np.flatnonzero((distances < reach) ^ on)
        distance, share = distances.take(index), None
        if self.reaches and len(index):
            share = self.reaches.share(samples, index, distance)
            reached = np.flatnonzero(share > 0)
            index, distance, share = (
                index.take(reached),
                distance.take(reached),
                share.take(reached),
            )
        if (level := self.footprint.level) is not None:
            if on.any():
                yield Level(on, level), 1.0
            cover = Cover(index, distance, level)
        else:  # the heights of both are found in one go
            inside = np.flatnonzero(on)
            if not len(inside) + len(index):
                return
            both = (
                np.concatenate([inside, index]),
                np.concatenate([np.zeros(len(inside)), distance]),
            )
            cover = self.cover(samples, *both)
            yield cover.only(slice(len(inside)))._replace(distance=0.0), 1.0
            cover = cover.only(slice(len(inside), None))
        if share is not None:
            cover = cover._replace(strength=cover.strength * share)
        if ground is not None and self.roughness and isinstance(self.bank, Slopes):
            # What a plain slope leaves alone, a rough one does too. That is most of a road's reach.
            plain = self.effect(cover, 1.0, ground.take(cover.samples).astype(np.float64))
            cover = cover.only(np.flatnonzero((np.asarray(plain.weight) > 0) | plain.on_footprint))
        if not len(cover.samples):
            return
        free: Floats | float = 1.0
        if any(self._keep_off_near(samples.bounds)):
            room = protection.room(self.keep_off, self.bank.reach, self.measures)[key]
            free = free_share(self.bank, cover.distance, room.take(cover.samples))
        yield self._finished(cover, samples) if self.bank.reach else cover, free

    def _finished(self, bank: Cover, samples: Samples) -> Cover:
        """Some samples of the bank, with its detail and its roughness."""
        distance = np.asarray(bank.distance)
        if self.smoothed:
            smooth, trust = self.smoothed.at(*samples.positions(bank.samples))
            onset = ease(np.minimum(distance / (_DETAIL_ONSET * self.bank.reach), 1))
            kept = self.detail * trust * onset
            bank = bank._replace(height=bank.height - kept * smooth, kept=kept)
        if self.roughness:
            worn = self.roughness.worn(self.footprint, self.bank, samples, bank.samples, distance)
            bank = bank._replace(worn=worn)
        return bank

    def _keep_off_near(self, rect: Rect) -> Iterator[Footprint]:
        """Those of `keep_off` that can make a difference within `rect`."""
        around = rect.grown(self.bank.reach)
        return (each for each in self.keep_off if each.region.reaches(around))

    def _keep_off_difference(self, other: "Grading") -> Iterator[Region]:
        if self.bank != other.bank:
            reach = max(self.bank.reach, other.bank.reach)
            yield from (each.region.grown(reach) for each in (*self.keep_off, *other.keep_off))
            return
        keys = ([each.fingerprint for each in grading.keep_off] for grading in (self, other))
        for ours, theirs in unmatched(*keys):
            for one, two in zip_longest(self.keep_off[ours], other.keep_off[theirs]):
                if one and two:
                    yield one.difference(two, Blend(self.bank.reach))
                else:
                    yield (one or two).region.grown(self.bank.reach)
