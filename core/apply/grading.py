"""A resolved edit: plain numbers, and a pure function of position and ground height."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Heights, Indices, fingerprint
from ..field.samples import Samples
from ..geometry.diff import unmatched
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import Region
from ..kernel.cull import Clamp, Skip
from ..kernel.nearest import ON_EDGE
from .banks import Bank, Blend, Slopes, free_share
from .cover import Cover, Level
from .footprints import Footprint
from .protection import distance_to_protected


class Effect(NamedTuple):
    """What a grading does to some samples."""

    samples: Indices
    before: Floats
    after: Floats
    #: From 1 on the footprint to 0 where the bank ends.
    weight: Floats | float
    on_footprint: Flags | bool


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
    #: The earlier footprints that this bank keeps off.
    keep_off: tuple[Footprint, ...] = ()

    @cached_property
    def region(self) -> Region:
        """No height outside it changes."""
        return self.footprint.region.grown(self.bank.reach)

    @property
    def bounds(self) -> Rect:
        """The method's R."""
        return self.region.bounds

    @property
    def protected(self) -> Footprint | None:
        """What later banks keep off."""
        return self.footprint if self.protect and self.strength else None

    @property
    def seen_by_independent(self) -> "Grading":
        """What an independent edit sees of it."""
        return self._unbanked if self.independent else self

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for gradings that do the same, whatever they keep off."""
        return fingerprint(self.footprint.fingerprint, self._settings)

    def fingerprint_within(self, rect: Rect) -> bytes:
        """Gradings for which it is equal do the same within `rect`."""
        if rect not in self._fingerprints:
            plain = Blend(self.bank.reach)
            keep_off = (each.fingerprint_within(rect, plain) for each in self._keep_off_near(rect))
            own = self.footprint.fingerprint_within(rect, self.bank)
            self._fingerprints[rect] = fingerprint(own, self._settings, *keep_off)
        return self._fingerprints[rect]

    def difference(self, other: "Grading") -> Region:
        """Outside this, the two gradings do the same."""
        if self._settings != other._settings:
            return Region.joining([self.region, other.region])
        own = self.footprint.difference(other.footprint, self.bank)
        if self.keep_off == other.keep_off:
            return own
        crowded = Region.joining(self._keep_off_difference(other)).trimmed(self.region)
        return Region.joining([own, crowded])

    def apply(
        self,
        samples: Samples,
        heights: Heights,
        weights: Sequence[Heights] = (),
        inside: Sequence[Heights] = (),
    ) -> None:
        """Change `heights`, of the samples' shape, in place.

        Masks of that shape are raised too: `weights` to its weight, `inside` to 1 on its footprint.
        """
        rect = self.region.within(samples.bounds)
        if rect == NOWHERE:
            return
        part, key = samples.crop(rect)
        if not all(part.shape):
            return
        block = np.ascontiguousarray(heights[key])
        flat = block.reshape(-1)
        outright = self.mode == "both" and self.strength == 1 and not self.relative
        masked = np.zeros((2, flat.size), dtype=np.float32) if weights or inside else None
        for cover, free in self._covers(part, flat):
            if isinstance(cover, Level) and outright and masked is None:
                np.copyto(flat, cover.height + self.lift, where=cover.inside & ~np.isnan(flat))
            else:
                effect = self._effect_on(flat, cover.listed(), free)
                flat[effect.samples] = effect.after.astype(np.float32)
                if masked is not None:
                    masked[0, effect.samples] = effect.weight
                    masked[1, effect.samples] = effect.on_footprint
        heights[key] = block
        if masked is not None:
            for masks, values in zip((weights, inside), masked, strict=True):
                for mask in masks:
                    mask[key] = np.maximum(mask[key], values.reshape(part.shape))

    def covers(
        self, samples: Samples, heights: Heights | None = None, skip: Skip | None = None
    ) -> Iterator[tuple[Cover, Floats | float]]:
        """Yield the samples within reach, with the share of the bank that it is free to use.

        Given their flat `heights`, it may leave out some that already lie between the slopes, and
        some at distances that the caller would `skip`.
        """
        return ((cover.listed(), free) for cover, free in self._covers(samples, heights, skip))

    def effect(self, cover: Cover, free: Floats | float, before: Floats) -> Effect:
        target = cover.height + self.lift
        if self.relative:
            target = target + before
        after, weight = self.bank.shape(before, target, cover.distance, free)
        if self.mode != "both":
            after = np.minimum(after, before) if self.mode == "cut" else np.maximum(after, before)
        strength = cover.strength * self.strength
        if isinstance(strength, np.ndarray) or strength != 1:
            after, weight = after * strength + before * (1 - strength), weight * strength
        return Effect(cover.samples, before, after, weight, cover.distance < ON_EDGE)

    @cached_property
    def _unbanked(self) -> "Grading":
        return replace(self, bank=Blend(0.0), keep_off=())

    @cached_property
    def _fingerprints(self) -> dict[Rect, bytes]:
        """What `fingerprint_within` has answered. Each step of a drag asks the same."""
        return {}

    @property
    def _settings(self) -> tuple[object, ...]:
        change = self.lift, self.relative, self.mode, self.strength
        return self.bank, *change, self.protect, self.mask

    def _effect_on(self, heights: Heights, cover: Cover, free: Floats | float) -> Effect:
        return self.effect(cover, free, heights.take(cover.samples).astype(np.float64))

    def _covers(
        self, samples: Samples, heights: Heights | None, skip: Skip | None = None
    ) -> Iterator[tuple[Cover | Level, Floats | float]]:
        if not all(samples.shape):
            return
        clamp = None
        if isinstance(self.bank, Slopes) and heights is not None and not self.relative:
            clamp = Clamp(heights, self.lift, self.bank.cut, self.bank.fill, skip)
        covers = self.footprint.covers(samples, self.bank, clamp)
        keep_off = self._keep_off_near(samples.bounds)
        if not keep_off:
            yield from ((cover, 1.0) for cover in covers)
            return
        banks: list[Cover] = []
        for cover in covers:
            if isinstance(cover, Cover) and np.any(cover.distance):
                banks.append(cover)
            else:
                yield cover, 1.0
        wanted = np.zeros(samples.shape, dtype=bool)
        for cover in banks:
            wanted.put(cover.samples, self._moves(cover, clamp.ground) if clamp else True)
        room = distance_to_protected(keep_off, samples, wanted, self.bank.reach)
        for cover in banks:
            yield cover, free_share(self.bank, cover.distance, room.take(cover.samples))

    def _moves(self, cover: Cover, heights: Heights) -> Flags:
        """Which samples it would move if nothing were in its way."""
        return np.asarray(self._effect_on(heights, cover, 1.0).weight != 0)

    def _keep_off_near(self, rect: Rect) -> list[Footprint]:
        """Those of `keep_off` that can make a difference within `rect`."""
        around = rect.grown(self.bank.reach)
        return [each for each in self.keep_off if each.region.reaches(around)]

    def _keep_off_difference(self, other: "Grading") -> Iterator[Region]:
        keys = ([each.fingerprint for each in grading.keep_off] for grading in (self, other))
        for ours, theirs in unmatched(*keys):
            for one, two in zip_longest(self.keep_off[ours], other.keep_off[theirs]):
                if one and two:
                    yield one.difference(two, Blend(self.bank.reach))
                else:
                    yield (one or two).region.grown(self.bank.reach)
