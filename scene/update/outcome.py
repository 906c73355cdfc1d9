"""What a terrain's tiles show, and what has been worked out about it since."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

from ...core.apply.bedded import Bedded, reach_on
from ...core.apply.masks import NO_MASKS
from ...core.apply.stack import Stack
from ...core.arrays import Floats, Heights
from ...core.geometry.rect import Rect
from ...core.geometry.region import NOTHING, Region
from ...core.meshing.bedding import Bedding
from ...core.meshing.shown import Shown
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.stack import stack_of
from ...core.terrain.figures import Measurer
from ...core.terrain.frozen import NONE_SETTLED, Settled
from ...core.terrain.volumes import Volumes
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from .curve_cache import CachedCurve


class Quantities(NamedTuple):
    volumes: Volumes
    #: Rise over run, if the curve has a corridor.
    steepest_grade: float | None
    #: What the finished terrain fails to show of it.
    notes: tuple[str, ...]
    #: Whether its banks show the facets of a coarse curve.
    ribbed: bool


class Guides(NamedTuple):
    #: The ends of segments, as (2n, 3): around the footprint, and where the bank ends.
    outline: Heights
    reach: Heights
    #: Where the handles stand: in the middle, and where the blend starts from, going `outward`.
    middle: Floats
    edge: Floats
    outward: Floats
    #: The curve's matrix at the time, the inverse of that, and its offset.
    matrix: Floats
    inverse: Floats
    offset: float
    #: What scales a corridor's width at `middle`. Zero for an area.
    radius: float


class Outcome:
    """What the tiles show. A new one takes its place with every change."""

    def __init__(
        self,
        resolved: Sequence[ResolvedEdit],
        read: Mapping[int, CachedCurve],
        tiles: Tiles | None = None,
        settled: Settled = NONE_SETTLED,
    ) -> None:
        #: The `settled` results of baked edits come first, and then those of the curves `read`.
        self.resolved, self.settled = resolved, settled
        self.stack = stack_of(resolved)
        self.masks = tiles.masks_for(self.stack) if tiles else NO_MASKS
        self.sharp = tiles.sharp_ground(self.stack, self.masks) if tiles else None
        #: The stack as the tiles' own vertices have it; see `laying`.
        self.written = self.stack
        self._bedding: Bedding | None = None
        self.read = dict(read)
        # These take time, so each is filled in when it is asked for, by the curve's `session_uid`.
        self.quantities: dict[int, Quantities] = {}
        self.guides: dict[int, Guides] = {}
        #: Triangles over the cut, and over the fill.
        self.cut_fill: dict[int, tuple[Heights, Heights]] = {}
        #: What measures it, after the tiles that it does so on.
        self.measured: tuple[Tiles, Measurer] | None = None
        #: What has been read of the stack's curves to sort new ones; see `actions/stack_index.py`.
        self.stack_rows: NDArray[np.void] | None = None

    def settling(self, tiles: Tiles, *, is_changed: bool) -> Steps[Settled]:
        """The baked edits for the next outcome, whose ground may have changed."""
        if not is_changed and self.settled.source is tiles.frozen:
            return self.settled
        probe = partial(tiles.heights_at, stack=Stack())
        return (
            yield from sliced(self.settled.following, tiles.frozen, probe, tiles.precision.lattice)
        )

    def laying(self, tiles: Tiles, last: "Outcome", changed: Region | None) -> Steps[Region]:
        """Keep tiles that are not cut under their paving. Return where that differs from `last`.

        The terrain itself differs where it has `changed`. None is anywhere.
        """
        if not self.sharp and any(each.edit.surface == "road" for each in self.resolved):
            self._bedding = replace(self.bedding(tiles), is_export=False)
        new, old, before = self._bedding, last._bedding, last.written
        is_alike = new and old and new.shown.precision == old.shown.precision
        if new and old and is_alike and changed is not None and isinstance(before, Bedded):
            dirty = new.differences(old, changed)
            self.written = yield from sliced(new.laying, tiles.ground, before.dips, dirty)
            return dirty
        if new:
            self.written = yield from sliced(new.laying, tiles.ground)
        if changed is None:  # then the tiles go by their fingerprints
            return NOTHING
        paving = Region.joining(each.region for each in (new, old) if each)
        return paving.grown(reach_on(tiles.grid))

    def bedding(self, tiles: Tiles) -> Bedding:
        """What is to lie on any grid that holds it."""
        return Bedding(Shown(self.stack, tiles.ground, tiles.precision), self.resolved)

    def shown_differences(self, last: "Outcome", ground_changed: Sequence[Rect]) -> Region | None:
        """Where its sharp ground differs from an earlier one's. None if that may be anywhere."""
        new, old = self.sharp, last.sharp
        if not (new and old) or new.settings != old.settings:
            return None
        cells = Region.of(ground_changed).grown(new.shown.ground.grid.diagonal)
        return Region.joining([cells, old.shown.differences(new.shown)])

    @property
    def frozen(self) -> int:
        """How many of its results are baked, and have no curve."""
        return len(self.settled.results)

    @cached_property
    def _spans(self) -> dict[int, range]:
        """The places of each curve's edits in `resolved`."""
        ends = accumulate((len(cached.edits) for cached in self.read.values()), initial=self.frozen)
        return dict(zip(self.read, starmap(range, pairwise(ends)), strict=True))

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
        """The other curves' edits, as they are now."""
        own = self.places_of(curve.session_uid)
        read = {uid: each for uid, each in self.read.items() if uid != curve.session_uid}
        others = [*self.resolved[: own.start], *self.resolved[own.stop :]]
        return Outcome(others, read, settled=self.settled)

    def curve_of(self, result: ResolvedEdit) -> int:
        """It is zero, which no object has, for one that is baked."""
        place = self.resolved.index(result)
        return next((uid for uid, span in self._spans.items() if place in span), 0)

    def below(self, result: ResolvedEdit) -> Stack:
        """The edits under one."""
        return stack_of(self.resolved[: self.resolved.index(result)])
