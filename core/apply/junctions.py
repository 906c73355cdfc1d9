"""A footprint where it meets earlier ones, or comes close to them.

Resolving has already laid a corridor in the surface that it meets, as nearly as a line with a
cross fall can lie. What is left for here is to round the corners, to close the last centimetres at
the earlier footprint's edge, to leave that footprint as it is, and to span narrow gaps with infill.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, fingerprint, flagged
from ..field.samples import Cloud, Samples
from ..geometry.borders import Border
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernel.nearest import ON_EDGE
from .area import AreaFootprint
from .banks import Bank, ease
from .footprints import Footprint

#: Infill is a bank and no part of the footprint. So it counts as this far off: just not on it.
_INFILL = 2 * ON_EDGE


@dataclass(frozen=True, eq=False)
class Surface:
    """An earlier footprint, as a corridor meets it."""

    #: One says where it lies and the other how high. They differ only where an end is continued.
    plan: Footprint
    shape: Footprint
    #: Its own, which has a say in its smooth joins.
    bank: Bank
    lift: float = 0.0
    #: Whether it is bare ground. A road has no paving to flare into there.
    bare: bool = False

    def heights(self, samples: Samples, index: Indices, reach: float) -> Floats:
        """At some samples within `reach`, or at the place that they face."""
        if self.shape.level is not None:
            return np.full(len(index), self.shape.level + self.lift)
        return np.asarray(self.shape.heights(samples, index, reach, self.bank)[0] + self.lift)

    def fingerprint_within(self, rect: Rect, reach: float) -> bytes:
        bank = replace(self.bank, reach=max(self.bank.reach, reach))
        parts = (each.fingerprint_within(rect, bank) for each in {self.plan: 0, self.shape: 0})
        return fingerprint(*parts, self.bank.horizon_fingerprint, self.lift, self.bare)


class Mouth(NamedTuple):
    """An open end of infill. Over `length` before it, the banks beside it rise from the ramp."""

    one: complex
    two: complex
    length: float

    def share(self, x: Floats, y: Floats) -> Floats:
        """How much of those banks stands at some places."""
        link = self.two - self.one
        x, y = x - self.one.real, y - self.one.imag
        part = ((x * link.real + y * link.imag) / abs(link) ** 2).clip(0, 1)
        return _fading(np.hypot(x - part * link.real, y - part * link.imag), self.length)


@dataclass(frozen=True, eq=False)
class Junction:
    #: None where a corridor meets itself.
    surface: Surface | None
    #: Holds all of the corridor that is on the surface, and the corners.
    core: Rect
    #: The ground that rounded corners or infill add, and how far from either footprint it can lie.
    patch: AreaFootprint | None = None
    radius: float = 0.0
    #: Within this distance of the surface, the corridor's heights go over into the surface's.
    blend: float = 0.0
    #: Whether the corridor may lower the surface, as a river does a bed. It never raises it.
    cuts: bool = False
    #: Whether the two only come close. The later one then keeps all of its own footprint.
    infill: bool = False
    mouths: tuple[Mouth, ...] = ()

    @cached_property
    def reach(self) -> float:
        """How far from the surface, and from the core, it changes heights."""
        return max(2 * self.radius, self.blend, ON_EDGE)

    @property
    def is_painted(self) -> bool:
        """Whether the patch takes the paint of the corridor's footprint."""
        return not (self.infill or (self.surface and self.surface.bare))

    @cached_property
    def bounds(self) -> Rect:
        return self.core.grown(self.reach)

    @cached_property
    def fingerprint(self) -> bytes:
        surface = self.surface and self.surface.fingerprint_within(self.bounds, self.reach)
        sizes = self.core, self.radius, self.blend, self.cuts, self.infill, self.mouths
        return fingerprint(surface, self.patch and self.patch.plan, sizes)

    @cached_property
    def plan(self) -> bytes:
        tapers = self.mouths and self.surface and (self.mouths, self.surface.plan.plan, self.radius)
        return fingerprint(self.patch and self.patch.plan, self.infill, self.is_painted, tapers)

    def lessen(
        self,
        own: Footprint,
        distances: Floats,
        samples: Samples,
        wanted: Flags | None,
        reach: float,
    ) -> None:
        """Take the patch into `distances`, which have the samples' shape."""
        if self.patch is None:
            return
        part, key = samples.crop(self.patch.bounds.grown(reach))
        if not part.size:
            return
        some = None if wanted is None else wanted.reshape(samples.shape)[key].ravel()
        found = self.patch.distances(part, some, reach) + _INFILL * self.infill
        if self.mouths and self.surface and len(index := np.flatnonzero(found <= reach)):
            share = np.max([each.share(*part.positions(index)) for each in self.mouths], axis=0)
            index, share = index[share > 0], share[share > 0]
            sides = [own] if self.surface.shape is own else [own, self.surface.plan]
            some = flagged(index, part.size)
            room = np.min(
                [each.distances(part, some, self.radius)[index] for each in sides], axis=0
            )
            found[index] += share * np.minimum(room, self.radius)
        found[found > reach] = np.inf  # where the footprint itself may be nearer, and unmeasured
        distances[key] = np.minimum(distances[key], found.reshape(part.shape))

    def blend_in(self, own: Footprint, samples: Samples, index: Indices, values: Floats) -> None:
        """Change the `values` of some samples within the bounds.

        Their rows are the heights, the strengths, and the say that earlier junctions have had.
        """
        if self.surface is None:
            return
        gap = self.surface.plan.distances(samples, flagged(index, samples.size), self.reach)[index]
        near = np.flatnonzero(gap < self.reach)
        index, gap = index[near], gap[near]
        if not (self.cuts or self.infill):
            values[1, near[gap < ON_EDGE]] = 0
        if not ((self.blend or self.patch) and len(near)):
            return
        x, y = samples.positions(index)
        west, south, east, north = self.core
        outside = np.hypot(x - x.clip(west, east), y - y.clip(south, north))
        within = _fading(outside, self.reach)
        weight = within * _fading(gap, self.blend) if self.blend else np.zeros(len(near))
        if self.patch:
            # Between footprints each has a say by its nearness, which spans the gap with no step.
            beside = own.distances(samples, flagged(index, samples.size), self.reach)[index]
            beside = np.minimum(beside, self.reach)
            say = within * _fading(gap - self.radius, self.radius) / (gap + ON_EDGE)
            values[2, near] += say
            weight += (1 - weight) * say * beside / (1 + values[2, near] * beside)
        reach = self.reach + self.radius * self.infill  # in a hairpin, the plan is the gap's
        change = weight * (self.surface.heights(samples, index, reach) - values[0, near])
        values[0, near] += np.minimum(change, 0) if self.cuts else change


def _fading(distance: Floats, over: float) -> Floats:
    return 1 - ease((distance / over).clip(0, 1))


def without_margin(ring: Floats, margin: float, radius: float) -> Floats:
    """A rounded corner's ring between edges that lie `margin` further in.

    The ring starts with its arc. Then it turns sharply into the other footprint, and goes on to
    where the two edges cross.
    """
    points = ring[:, 0] + 1j * ring[:, 1]
    steps = np.diff(points)
    steps /= np.maximum(np.abs(steps), ON_EDGE)
    last = int(np.argmax((steps[1:] * steps[:-1].conj()).real < 0.7)) + 1
    side = 1j * np.sign((steps[last] * steps[last - 1].conj()).imag)
    inward = side * np.concatenate(
        [steps[:1], steps[: last - 1] + steps[1:last], steps[[last - 1]]]
    )
    inward /= np.maximum(np.abs(inward), ON_EDGE)
    points[: last + 1] += margin * inward
    points[last + 1] += margin * inward[-1]
    # The crossing moves further the sharper the corner is, and then on, well into both.
    both = (inward[0] + inward[-1]) / 2
    size = max(abs(both), ON_EDGE)
    depth = margin + abs(points[last + 1] - points[last]) / 2
    points[last + 2] += both / size * min(depth / size, 2 * radius)
    return np.column_stack([points.real, points.imag, ring[:, 2]])


def joined(own: Footprint, junctions: Sequence[Junction]) -> Footprint:
    return JoinedFootprint(own, junctions) if junctions else own


class JoinedFootprint(Footprint):
    """An edit's own footprint and its junctions, in the order of the stack."""

    layers = 2
    level = None

    def __init__(self, own: Footprint, junctions: Sequence[Junction]) -> None:
        self._own, self._junctions = own, junctions
        self.patches = [each.patch for each in junctions if each.patch]
        self.met = [each.surface.plan for each in junctions if each.surface and not each.infill]
        self.edges, self.half_width, self.height_range = own.edges, own.half_width, own.height_range
        self.has_stretches = own.has_stretches
        self.region = Region.joining(each.region for each in (own, *self.patches))
        self.bounds = self.region.bounds
        self._places = Region.of(each.bounds for each in junctions)
        self.spread = 2 * max(each.radius for each in junctions)
        if self.patches:  # of which a part may lie further out, where the line has been cut short
            x, y = np.concatenate([each.edges.points[:, :2] for each in self.patches]).T
            furthest = own.distances(Cloud(x.copy(), y.copy()), None, sum(self.bounds.size)).max()
            self.spread = max(self.spread, float(furthest) + self.spread / 2)

    @cached_property
    def plan(self) -> bytes:
        return fingerprint(self._own.plan, *(each.plan for each in self._junctions if each.patch))

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self._own.fingerprint, *(each.fingerprint for each in self._junctions))

    @property
    def rim(self) -> Footprint:
        return self._own.rim

    @property
    def plain(self) -> Footprint:
        return self._own

    @cached_property
    def shallow(self) -> Footprint:
        def shallow(surface: Surface | None) -> Surface | None:
            return surface and replace(surface, plan=surface.plan.plain, shape=surface.shape.plain)

        met = (each for each in self._junctions if not each.infill)
        return joined(self._own, [replace(each, surface=shallow(each.surface)) for each in met])

    def continued(
        self, point: Floats, heading: Floats, within: float
    ) -> tuple[Footprint, Footprint] | None:
        if found := self._own.continued(point, heading, within):
            square, longer = (JoinedFootprint(each, self._junctions) for each in found)
            return square, longer
        return None

    def borders(self, step: float) -> list[Border]:
        return self._own.borders(step)

    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        near = [
            self._junctions[index].fingerprint
            for index in rect.grown(bank.reach).among(self._places.boxes)
        ]
        wider = replace(bank, reach=bank.reach + self.spread) if near else bank
        return fingerprint(self._own.fingerprint_within(rect, wider), *near)

    def _difference(self, other: Footprint, bank: Bank) -> Region:
        whole = self._both(other, bank)
        if not isinstance(other, JoinedFootprint):
            return whole
        own = self._own.difference(other._own, bank)
        # A corner takes heights from further along the corridor than its own banks do.
        felt = own.grown(5 * max(self.spread, other.spread))
        ours, theirs = ([each.fingerprint for each in side._junctions] for side in (self, other))
        shared = set(ours) & set(theirs)
        if [each for each in ours if each in shared] != [each for each in theirs if each in shared]:
            return whole
        changed = Region.of(
            each.bounds
            for each in (*self._junctions, *other._junctions)
            if each.fingerprint not in shared or (each.patch and felt.reaches(each.core))
        )
        return Region.joining([own, changed.grown(bank.reach).trimmed(whole)])

    def distances(self, samples: Samples, wanted: Flags | None, reach: float) -> Floats:
        distances = self._own.distances(samples, wanted, reach)
        for junction in self._near(samples, reach):
            junction.lessen(self._own, distances.reshape(samples.shape), samples, wanted, reach)
        return distances

    def signed_distances(self, samples: Samples, reach: float) -> Floats:
        distances = self._own.signed_distances(samples, reach).reshape(samples.shape)
        for junction in self._near(samples, reach):
            if junction.patch and junction.is_painted:
                part, key = samples.crop(junction.patch.bounds.grown(reach))
                for run in junction.patch.edges.runs if part.size else ():
                    corner = without_margin(run.points[:-1], self._own.margin, junction.radius)
                    found = AreaFootprint([corner]).signed_distances(part, reach)
                    distances[key] = np.minimum(distances[key], found.reshape(part.shape))
        return distances.ravel()

    def heights(self, samples: Samples, index: Indices, reach: float, bank: Bank) -> Floats:
        near = self._near(samples, reach)
        values = np.ones((3, len(index)))
        values[2] = 0
        spread = self.spread if len(near) else 0.0
        values[: self._own.layers] = self._own.heights(samples, index, reach + spread, bank)
        if len(near):
            slots = np.full(samples.shape, -1)
            slots.ravel()[index] = np.arange(len(index))
            for junction in near:
                part, key = samples.crop(junction.bounds)
                slot = slots[key].ravel()
                if len(within := np.flatnonzero(slot >= 0)):
                    some = values[:, slot[within]]
                    junction.blend_in(self._own, part, within, some)
                    values[:, slot[within]] = some
        return values[:2]

    def heights_fingerprint(self, bank: Bank) -> bytes:
        return self.fingerprint + self._own.heights_fingerprint(bank)

    def _near(self, samples: Samples, reach: float) -> list[Junction]:
        near = samples.bounds.grown(reach + ON_EDGE).among(self._places.boxes)
        return [self._junctions[each] for each in near]
