"""A footprint where it meets earlier ones.

Resolving has already laid a corridor in the surface that it meets, as nearly as a line with a
cross fall can lie. What is left for here is to round the corners, to close the last centimetres at
the earlier footprint's edge, and to leave that footprint as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Lanes, fingerprint
from ..field.samples import Cloud, Samples, take_blocks
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.banks import Bank
from ..kernels.blocks import Blocks, list_places
from ..kernels.scalars import ON_EDGE, ease
from ..kernels.sections import HEIGHT, LAP
from .area import AreaFootprint
from .footprints import Footprint
from .hand_work import HandWork
from .marks import Marks

_F = np.float32


@dataclass(frozen=True, eq=False)
class Surface:
    """An earlier footprint, as a later edit meets it."""

    #: One says where it lies and the other how high. They differ only where an end is continued.
    plan: Footprint
    shape: Footprint
    #: Its own, which has a say in its smooth joins.
    bank: Bank
    #: Whether it is bare ground. A road has no paving to flare into there.
    bare: bool = False
    #: As its grading's.
    hand_work: HandWork | None = None

    def heights(self, samples: Samples, reach: float) -> Floats:
        """At some samples within `reach`, or at the place that they face."""
        heights = self.shape.heights(samples, reach, self.bank)
        if self.hand_work:
            heights += self.hand_work.at(*samples.positions(np.arange(samples.size)))
        return heights

    def fingerprint_near(self, rect: Rect, reach: float) -> bytes:
        parts = (each.fingerprint_near(rect, reach) for each in {self.plan: 0, self.shape: 0})
        worked = [self.hand_work.fingerprint] if self.hand_work else []
        return fingerprint(*parts, self.bank.width, self.bank.cut > 0, self.bare, *worked)


def share_by_nearness(say: Lanes, gap: Lanes, beside: Lanes, total: Lanes) -> Lanes:
    """How far heights go over into those of a surface that is `gap` away, with their own `beside`.

    Between footprints each has a say by its nearness, which spans the gap with an even ramp.
    `say` scales this one's, and `total` adds up those of all the surfaces so far.
    """
    say = say / (gap + _F(ON_EDGE))
    total += say
    return np.asarray(say * beside / (1 + total * beside))


@dataclass(frozen=True, eq=False)
class Junction:
    #: None where a corridor meets itself.
    surface: Surface | None
    #: Holds all of the corridor that is on the surface, and the corners.
    core: Rect
    #: The ground that rounded corners add, and how far from either footprint it can lie.
    patch: AreaFootprint | None = None
    radius: float = 0.0
    #: Within this distance of the surface, the corridor's heights go over into the surface's.
    blend: float = 0.0
    #: Whether the corridor may lower the surface, as a river does a bed. It never raises it.
    cuts: bool = False
    #: Whether it is a pad's, whose blends are so wide that they overlap.
    is_apron: bool = False

    @property
    def reach(self) -> float:
        """How far from the surface, and from the core, it changes heights."""
        return max(2 * self.radius, self.blend, ON_EDGE)

    @property
    def is_painted(self) -> bool:
        """Whether the patch takes the paint of the corridor's footprint."""
        return not (self.surface and self.surface.bare)

    @cached_property
    def region(self) -> Region:
        return Region.of([self.core.grown(self.reach)])

    def marks(self, place: int) -> Marks:
        """As the junction at that place among its corridor's."""
        bounds = self.region.bounds
        surface = self.surface and self.surface.fingerprint_near(bounds, self.reach)
        sizes = place, self.core, self.radius, self.blend, self.cuts
        patch = self.patch and self.patch.marks.total()
        return Marks.of_one(bounds, fingerprint(surface, patch, sizes))

    def blend_in(self, own: Footprint, blocks: Blocks, wanted: Lanes, values: Lanes) -> None:
        """Change the `values` of the samples whose `wanted` distances are finite.

        They are the heights, the strengths, and the say that earlier junctions have had.
        """
        if self.surface is None:
            return
        heights, strengths, total = values
        gap, (west, south, east, north) = self.surface.plan.measure(blocks, self.reach), self.core
        x, y = (each.reshape(gap.shape) for each in list_places(blocks)[:2])
        x, y = (x - x.clip(west, east)).astype(_F), (y - y.clip(south, north)).astype(_F)
        within = _fading(np.sqrt(x * x + y * y), self.reach)
        if not self.cuts:
            strengths[(gap == 0) & (within > 0)] = 0
        if not (self.blend or self.patch):
            return
        weight = within * _fading(gap, self.blend) if self.blend else np.zeros_like(gap)
        if self.is_apron:  # each has the whole say at its own surface
            say = weight / (1 - weight + _F(1e-6))
            total += say
            weight = say / (1 + total)
        if self.patch:
            beside = np.minimum(own.measure(blocks, self.reach), _F(self.reach))
            say = within * _fading(gap - _F(self.radius), self.radius)
            weight += (1 - weight) * share_by_nearness(say, gap, beside, total)
        wanted = np.where(weight > 0, wanted, _F(np.inf))
        theirs, _ = self.surface.shape.face(blocks, wanted, self.reach, self.surface.bank)
        if self.surface.hand_work:
            theirs = theirs + self.surface.hand_work.on(blocks).reshape(theirs.shape)
        change = weight * (theirs - heights)
        heights += np.minimum(change, 0) if self.cuts else change


def _fading(distance: Lanes, over: float) -> Lanes:
    return np.asarray(ease((1 - distance / _F(over)).clip(0, 1)))


def _without_margin(ring: Floats, margin: float, radius: float) -> Floats:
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
    return np.column_stack([points.real, points.imag])


def joined(own: Footprint, junctions: Sequence[Junction]) -> Footprint:
    return JoinedFootprint(own, junctions) if junctions else own


class JoinedFootprint(Footprint):
    """An edit's own footprint and its junctions, in the order of the stack."""

    def __init__(self, own: Footprint, junctions: Sequence[Junction]) -> None:
        self._own, self._junctions = own, junctions
        self.patches = [each.patch for each in junctions if each.patch]
        self.met = [each.surface.plan for each in junctions if each.surface]
        self.runs, self.edges, self.height_range = own.runs, own.edges, own.height_range
        self.half_width, self.margin, self.smooth = own.half_width, own.margin, own.smooth
        self.level, self.settings, self.depth = None, own.settings, own.depth
        self.has_bare_patches = any(each.patch and not each.is_painted for each in junctions)
        self.seams = [each.core for each in junctions if each.blend]
        self.steps = [each.core for each in junctions if not each.blend]
        self.region = Region.joining(each.region for each in (own, *self.patches))
        if self.patches:
            corners = Cloud.of(np.concatenate([r.points for it in self.patches for r in it.runs]))
            # Between its corners a patch may lie a little further out.
            furthest = own.distances(corners, sum(self.bounds.size)).max()
            self.spread = 1.1 * float(furthest) + self.half_width / 4

    @cached_property
    def marks(self) -> Marks:
        junctions = (each.marks(place) for place, each in enumerate(self._junctions))
        return Marks.joining([self._own.marks, *junctions])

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

        junctions = [replace(each, surface=shallow(each.surface)) for each in self._junctions]
        return JoinedFootprint(self._own, junctions)

    def continued(
        self, point: Floats, heading: Floats, within: float
    ) -> tuple[Footprint, Footprint] | None:
        if found := self._own.continued(point, heading, within):
            square, longer = (JoinedFootprint(each, self._junctions) for each in found)
            return square, longer
        return None

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        found = [self._own.sections(spacing, capped=capped)]
        for patch in self.patches:
            sections = patch.sections(spacing)
            sections[:, HEIGHT] = self._own.heights(Cloud.of(sections), self.spread, Bank())
            sections[:, LAP] += found[-1][:, LAP].max(initial=0) + 1
            found.append(sections)
        return np.concatenate(found)

    def measure(
        self, blocks: Blocks, reach: float, *, inner: float = 0.0, bare: bool = False
    ) -> Lanes:
        distances = self._own.measure(blocks, reach, inner=inner, bare=bare)
        for patch in self.paved_patches if bare else self.patches:
            if len(rows := patch.region.among(blocks.boxes, reach)):
                found = patch.measure(take_blocks(blocks, rows), reach, inner=inner)
                distances[rows] = np.minimum(distances[rows], found)
        return distances

    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, Lanes | None]:
        heights, strengths = self._own.face(blocks, distances, reach + self.spread, bank)
        values = None
        for junction in self._junctions:
            if len(rows := junction.region.among(blocks.boxes)):
                if values is None:
                    values = np.zeros((3, *heights.shape), _F)
                    values[0], values[1] = heights, 1 if strengths is None else strengths
                some = values[:, rows]
                junction.blend_in(self._own, take_blocks(blocks, rows), distances[rows], some)
                values[:, rows] = some
        return (heights, strengths) if values is None else (values[0], values[1])

    @cached_property
    def paved_patches(self) -> Sequence[Footprint]:  # type: ignore[override]
        """The corners that are painted, between the edges that lie within the margin."""
        return [
            AreaFootprint([_without_margin(run.points[:-1], self.margin, each.radius)])
            if self.margin
            else AreaFootprint([run.points[:-1]])
            for each in self._junctions
            if each.patch and each.is_painted
            for run in each.patch.runs
        ]
