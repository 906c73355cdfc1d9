"""What a terrain's tiles show, and what has been worked out about it since."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

from ...core.apply.layers import Brush
from ...core.apply.lowering import LoweredStack, measure_reach
from ...core.apply.masks import NO_MASKS, Masks
from ...core.apply.stack import Stack
from ...core.arrays import Floats, Heights
from ...core.frozen import NONE_SETTLED, Settled
from ...core.geometry.region import NOTHING, Rect, Region
from ...core.meshing.clearance import Clearance
from ...core.meshing.sharp_ground import SharpGround
from ...core.meshing.true_terrain import TrueTerrain
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.stack import stack_of
from ...core.sections import LongSection
from ...core.terrain.figures import Measurer, Volumes
from ..data.members import surfaces_of
from ..data.settings import terrain_settings
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from .curve_cache import CachedCurve


class Quantities(NamedTuple):
    """The figures that the panel shows of one curve."""

    volumes: Volumes
    #: Rise over run, if the curve has a corridor.
    steepest_grade: float | None
    #: Notes on where the finished terrain falls short of the curve's options.
    notes: tuple[str, ...]
    #: Whether the banks show the facets of a coarse curve.
    ribbed: bool


class Profile(NamedTuple):
    """What the viewport's chart shows of a road, in the terrain's frame."""

    section: LongSection
    #: The station and the height of each held dot, as (n, 2).
    held: Floats
    steepest_grade: float


class Guides(NamedTuple):
    """What the viewport draws of one curve, in the world."""

    #: The ends of segments, as (2n, 3): around the footprint, and where the bank ends.
    outline: Heights
    reach: Heights
    #: Where the handles stand: in the middle, and where the blend starts from, going `outward`.
    middle: Floats
    edge: Floats
    outward: Floats
    #: The curve's matrix and offset when the guides were traced, and the matrix's inverse.
    matrix: Floats
    inverse: Floats
    offset: float
    #: The factor on a corridor's width at `middle`. Zero for an area.
    radius: float
    #: None unless the curve is a road, and the terrain shows long sections.
    profile: Profile | None


@dataclass
class Measurements:
    """What has been worked out of each curve so far, by its `session_uid`."""

    quantities: dict[int, Quantities] = field(default_factory=dict)
    guides: dict[int, Guides] = field(default_factory=dict)
    #: The corners of triangles over the cut and over the fill, each as (3n, 3).
    cut_fill: dict[int, tuple[Heights, Heights]] = field(default_factory=dict)


class Outcome:
    """A terrain's edits, resolved. Every update makes a new one."""

    def __init__(
        self,
        resolved: Sequence[ResolvedEdit],
        read: Mapping[int, CachedCurve],
        tiles: Tiles | None = None,
        settled: Settled = NONE_SETTLED,
    ) -> None:
        #: The `settled` results of baked edits come first, and then those of the curves `read`.
        self.resolved, self.settled, self.read = resolved, settled, dict(read)
        self.stack = stack_of(resolved)
        self.masks = _choose_masks(tiles, self.stack) if tiles else NO_MASKS
        self.sharp = _plan_sharp_ground(tiles, self.stack, self.masks, resolved) if tiles else None
        #: The stack that gives the tiles' own vertices their heights; see `lower_under_roads`.
        self.tile_stack = self.stack
        self._clearance: Clearance | None = None
        # These take time, so each is filled in when it is first asked for.
        self.measured = Measurements()
        self.measurer: tuple[Tiles, Measurer] | None = None
        #: The table that is used to find a new curve its place in the stack.
        self.stack_rows: NDArray[np.void] | None = None

    def settle_bakes(self, tiles: Tiles, *, has_new_ground: bool) -> Steps[Settled]:
        """Resolve the baked edits for the next outcome."""
        if not has_new_ground and self.settled.source is tiles.frozen:
            return self.settled
        probe, slack = partial(tiles.heights_at, stack=Stack()), tiles.precision.snap
        return (yield from sliced(self.settled.follow, tiles.frozen, probe, slack))

    def lower_under_roads(
        self, tiles: Tiles, last: "Outcome", changed: Region | None
    ) -> Steps[Region]:
        """If the tiles are not cut, have `tile_stack` keep their cells from poking through roads.

        `changed` is where the terrain differs from the `last` outcome's; None if that is unknown.
        Return where the lowered cells may differ from that outcome's.
        """
        if not self.sharp and any(each.edit.surface == "road" for each in self.resolved):
            self._clearance = replace(self.make_clearance(tiles), is_export=False)
        new, old, before = self._clearance, last._clearance, last.tile_stack
        is_alike = new and old and new.terrain.precision == old.terrain.precision
        if new and old and is_alike and changed is not None and isinstance(before, LoweredStack):
            dirty = new.compare(old, changed)
            self.tile_stack = yield from sliced(new.lower_stack, tiles.ground, before.dips, dirty)
            return dirty
        if new:
            self.tile_stack = yield from sliced(new.lower_stack, tiles.ground)
        if changed is None:  # then the tiles go by their fingerprints
            return NOTHING
        paving = Region.join(each.region for each in (new, old) if each)
        return paving.grow(measure_reach(tiles.grid))

    def make_clearance(self, tiles: Tiles) -> Clearance:
        """What keeps any grid of heights, such as an export, below the paving."""
        return Clearance(TrueTerrain(self.stack, tiles.ground, tiles.precision), self.resolved)

    def sharp_differences(self, last: "Outcome", ground_changed: Sequence[Rect]) -> Region | None:
        """Where the sharp ground differs from an earlier outcome's. None if that is unknown."""
        new, old = self.sharp, last.sharp
        if not (new and old) or new.settings != old.settings:
            return None
        cells = Region.of(ground_changed).grow(new.terrain.ground.grid.diagonal)
        return Region.join([cells, old.compare(new)])

    @property
    def frozen_count(self) -> int:
        """How many of the results come from baked edits, which have no curve."""
        return len(self.settled.results)

    @cached_property
    def _spans(self) -> dict[int, range]:
        """The places of each curve's edits in `resolved`."""
        ends = accumulate(
            (len(cached.edits) for cached in self.read.values()), initial=self.frozen_count
        )
        return dict(zip(self.read, starmap(range, pairwise(ends)), strict=True))

    @property
    def curve_indices(self) -> list[int]:
        """For each result, the index of its curve in the stack; or -1 if it is baked."""
        spans = enumerate(self._spans.values())
        return [-1] * self.frozen_count + [index for index, span in spans for _ in span]

    def error_of(self, curve: Object) -> str | None:
        """Why a curve is left out, if it is broken."""
        cached = self.read.get(curve.session_uid)
        return cached.error if cached else None

    def of(self, curve: Object | None) -> list[ResolvedEdit]:
        """What came of each of a curve's splines."""
        return [self.resolved[at] for at in self.places_of(curve.session_uid)] if curve else []

    def places_of(self, uid: int) -> range:
        """Where a curve's edits are in `resolved`. A new curve's would go on top."""
        return self._spans.get(uid, range(len(self.resolved), len(self.resolved)))

    def without(self, curve: Object) -> "Outcome":
        """The outcome with one curve left out, but the other edits not resolved again."""
        own = self.places_of(curve.session_uid)
        read = {uid: each for uid, each in self.read.items() if uid != curve.session_uid}
        others = [*self.resolved[: own.start], *self.resolved[own.stop :]]
        return Outcome(others, read, settled=self.settled)

    def curve_of(self, result: ResolvedEdit) -> int:
        """The `session_uid` of a result's curve; or zero, which no object has, if it is baked."""
        place = self.resolved.index(result)
        return next((uid for uid, span in self._spans.items() if place in span), 0)

    def below(self, result: ResolvedEdit) -> Stack:
        """The stack of the edits that come before a result."""
        return self.stack.before(self.resolved.index(result))


def _choose_masks(tiles: Tiles, stack: Stack) -> Masks:
    """The masks and paint layers that the tiles are to have as attributes."""
    settings = terrain_settings(tiles.root)
    brush = Brush.for_grid(tiles.grid) if settings.layers else None
    if brush and surfaces_of(tiles.root):
        brush = brush.narrow_to(tiles.precision.brush)
    return Masks.of(
        stack, standard=settings.masks, brush=brush, baked=tiles.baked, scheme=tiles.scheme
    )


def _plan_sharp_ground(
    tiles: Tiles, stack: Stack, masks: Masks, resolved: Sequence[ResolvedEdit]
) -> SharpGround | None:
    """What the tiles are cut to. A terrain with no surfaces is not cut."""
    if not (surfaces := surfaces_of(tiles.root)):
        return None
    visible = (kind for kind, obj in surfaces.items() if not (obj.hide_render or obj.hide_viewport))
    terrain = TrueTerrain(stack, tiles.ground, tiles.precision)
    return SharpGround(terrain, masks, frozenset(visible), resolved)
