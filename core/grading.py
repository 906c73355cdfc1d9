"""A resolved edit: plain numbers, and a pure function of position and ground height."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Heights, Indices, Mask, fingerprint
from .banks import Bank
from .footprints import Cover, Footprint
from .nearest import ON_EDGE
from .rect import Rect
from .samples import Samples


class Effect(NamedTuple):
    """What a grading does to some samples."""

    samples: Indices
    before: Floats
    after: Floats
    #: From 1 on the footprint to 0 where the bank ends.
    weight: Floats | float
    on_footprint: Mask | bool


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
    protected: bool = True
    #: The name of the mask that it adds its weight to, if any.
    mask: str = ""
    #: The earlier footprints that this bank keeps off.
    guards: tuple[Footprint, ...] = ()

    @cached_property
    def bounds(self) -> Rect:
        """The method's R: no height outside it changes."""
        return self.footprint.bounds.grown(self.bank.reach)

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for gradings that do the same, guards apart."""
        numbers = self.bank, self.lift, self.relative, self.mode, self.strength, self.mask
        return fingerprint(self.footprint.fingerprint, numbers)

    def guards_near(self, rect: Rect) -> list[Footprint]:
        """The guards that can make a difference within `rect`."""
        around = rect.grown(self.bank.reach)
        return [guard for guard in self.guards if guard.bounds.meets(around)]

    def apply(self, samples: Samples, heights: Heights) -> None:
        """Change `heights`, of the samples' shape, in place."""
        part, key = samples.crop(self.bounds)
        block = np.ascontiguousarray(heights[key])
        flat = block.reshape(-1)
        for effect in self.effects(part, flat):
            flat[effect.samples] = effect.after
        heights[key] = block

    def effects(self, samples: Samples, heights: Heights) -> Iterator[Effect]:
        """Yield the change to each sample within reach, given flat `heights`."""
        for cover, room in self.covers(samples):
            yield self.effect(cover, room, heights[cover.samples].astype(np.float64))

    def covers(self, samples: Samples) -> Iterator[tuple[Cover, Floats | float]]:
        """Yield the samples within reach, with the room that the bank has at each."""
        if not all(samples.shape):
            return
        clearance = None
        guards = self.guards_near(samples.bounds)
        for cover in self.footprint.covers(samples, self.bank):
            if not guards or not np.any(cover.distance):
                yield cover, self.bank.reach
                continue
            if clearance is None:
                clearance = self._clearance(samples, guards)
            yield cover, np.minimum(cover.distance + clearance[cover.samples], self.bank.reach)

    def effect(self, cover: Cover, room: Floats | float, before: Floats) -> Effect:
        target = cover.height + self.lift
        if self.relative:
            target = target + before
        after, weight = self.bank.shape(before, target, cover.distance, room)
        if self.mode != "both":
            after = np.minimum(after, before) if self.mode == "cut" else np.maximum(after, before)
        strength = cover.strength * self.strength
        if isinstance(strength, np.ndarray) or strength != 1:
            after, weight = after * strength + before * (1 - strength), weight * strength
        return Effect(cover.samples, before, after, weight, cover.distance < ON_EDGE)

    def _clearance(self, samples: Samples, guards: list[Footprint]) -> Floats:
        """The distance from each sample to the nearest guard, as far as it matters."""
        clearance = np.full(samples.shape, np.inf)
        for guard in guards:
            part, key = samples.crop(guard.bounds.grown(self.bank.reach))
            if all(part.shape):
                wanted = np.ones(part.shape, dtype=bool).ravel()
                distance = guard.distances(part, wanted, self.bank.reach).reshape(part.shape)
                clearance[key] = np.minimum(clearance[key], distance)
        clearance[clearance < ON_EDGE] = 0
        return clearance.ravel()
