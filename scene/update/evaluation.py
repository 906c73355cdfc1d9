"""Bring a terrain's tiles up to date: read the curves, resolve, compare, and write what differs."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import Any

from bpy.types import Depsgraph, Object

from ...core.apply import masks as core_masks
from ...core.apply.stack import Stack
from ...core.geometry.rect import Rect
from ...core.resolve.edit import Resolved
from ...core.resolve.stack import resolve, stack_of
from ..data.members import active_curve, layer_of
from ..data.settings import require_editable
from ..tiles.adopted.tiles import MeshSurface
from ..tiles.base import Surface
from ..tiles.created import detail
from ..tiles.created.tiles import GridSurface
from .curve_cache import Reading, Readings, may_move

log = logging.getLogger("earthworks")


#: One entry for each job that is under way. Blender may call the handlers in the middle of one.
jobs: list[None] = []


@contextmanager
def undisturbed() -> Iterator[None]:
    """Keep the live update from starting on data that is half changed."""
    jobs.append(None)
    try:
        yield
    finally:
        jobs.pop()


class Outcome:
    """What the tiles show. A new one takes its place with every change."""

    def __init__(
        self, resolved: Sequence[Resolved], read: Mapping[int, Reading], *, standard_masks: bool
    ) -> None:
        self.resolved = resolved
        self.stack = stack_of(resolved)
        self.masks = [*core_masks.STANDARD * standard_masks, *core_masks.named_in(self.stack)]
        self._read = dict(read)
        #: Figures that take time, by what asked for them.
        self.figures: dict[Any, Any] = {}

    @cached_property
    def _spans(self) -> dict[int, range]:
        """The places of each curve's edits in `resolved`."""
        ends = accumulate((len(reading.edits) for reading in self._read.values()), initial=0)
        return dict(zip(self._read, starmap(range, pairwise(ends)), strict=True))

    def error_of(self, curve: Object) -> str | None:
        """Why a curve is left out, if it is broken."""
        reading = self._read.get(curve.session_uid)
        return reading.error if reading else None

    def of(self, curve: Object | None) -> list[Resolved]:
        """What came of each of a curve's splines."""
        return [self.resolved[i] for i in self._spans.get(curve.session_uid, ())] if curve else []

    def below(self, result: Resolved) -> Stack:
        """The edits under one."""
        return stack_of(self.resolved[: self.resolved.index(result)])


class Evaluation:
    """All that is remembered of one terrain between updates. None of it is saved."""

    def __init__(self, root: Object) -> None:
        self.root = root
        self.readings = Readings()
        self.outcome = Outcome([], {}, standard_masks=False)
        self._surface: Surface | None = None
        #: The version of the ground that `outcome` was resolved on, while that is of any use.
        self._version: bytes | None = None
        self._shown: detail.Request | None = None
        #: Whether there is anything to do, and whether that includes looking at the members.
        self.pending = self.unsure = True
        #: Tiles that may hold hand work, and those that may not show `outcome`.
        self._suspects: set[int] = set()
        self._unchecked: set[int] = set()
        #: Where the ground has changed since `outcome` was resolved.
        self._changed: list[Rect] = []
        #: Why the last live update failed, and what the last ones had to tell.
        self.problem: str | None = None
        self.notices: list[str] = []
        #: Figures of earlier outcomes.
        self.last_figures: dict[Any, Any] = {}

    @property
    def surface(self) -> Surface | None:
        """The surface of the last update, while it holds."""
        return self._surface

    def forget_objects(self) -> None:
        """Let go of Blender's data, and trust nothing of what it holds."""
        self._surface = self._shown = None
        self.readings.curves.clear()
        self.doubt()

    def restructured(self) -> None:
        """Hear that objects have come or gone. A paused terrain too must let go of removed ones."""
        if self._surface and not self._surface.has_same_members():
            self.forget_objects()
        self.doubt()

    def doubt(self, *, curves: bool = False) -> None:
        self.pending = self.unsure = True
        if curves:
            self.readings.stale |= self.readings.curves.keys()

    def notice(self, uid: int, *, geometry: bool, transform: bool) -> None:
        """Hear that an object has changed."""
        if uid in self.readings.curves:
            self.readings.stale.add(uid)
            self.pending = True
        elif self._surface and uid in self._surface.index:
            if geometry:
                self._suspects.add(self._surface.index[uid])
            self.pending, self.unsure = True, self.unsure or transform
        elif uid == self.root.session_uid:
            self.doubt()

    def frame_changed(self, *, rendering: bool) -> None:
        """Blender does not say what animation has changed, so read all that it may have."""
        tiles = self._surface.tiles[:1] if self._surface else []
        if rendering or any(map(may_move, [self.root, *tiles])):
            self.doubt()
        if self.readings.animated:
            self.readings.stale |= self.readings.animated & self.readings.curves.keys()
            self.pending = True

    def placed(self) -> Surface:
        """The surface, to ask where it lies. Unlike `settle`, this mostly takes no time."""
        require_editable(self.root)
        if self._surface is None or self._surface.outdated(None):
            return self.settle()
        return self._surface

    @undisturbed()
    def settle(self, *, within: Rect | None = None) -> Surface:
        """Update now, for a caller that is not a handler. Look for hand work `within` a place."""
        layer = layer_of(self.root)
        self.doubt(curves=True)
        layer.update()  # tells us what Blender knows to have changed, and evaluates modifiers
        surface = self.run(layer.depsgraph)
        if within and (found := surface.absorb(surface.meeting([within]))):
            self._changed += found
            surface = self.run(layer.depsgraph)
        return surface

    @undisturbed()
    def run(self, depsgraph: Depsgraph) -> Surface:
        require_editable(self.root)
        surface = self._current_surface(depsgraph)
        self.pending = True
        doubtful = self._unchecked | self._suspects
        last = self.outcome
        self._unchecked = {i for i in doubtful if not surface.shows(i, last.stack, last.masks)}
        self._changed += surface.absorb(self._suspects, thorough=True)
        self._changed += surface.absorb(doubtful - self._suspects)
        self._suspects.clear()
        self.readings.refresh(surface, depsgraph)

        while True:
            outcome = self._resolved(surface)
            dirty = [*self._changed, *last.stack.differences(outcome.stack)]
            found = self._arrange(surface, outcome, depsgraph)
            if outcome.masks != last.masks:
                self._unchecked = set(range(len(surface.tiles)))
            stale = (
                i for i in self._unchecked if not surface.shows(i, outcome.stack, outcome.masks)
            )
            surface.unwritten.update(stale)
            found += surface.absorb(surface.meeting(dirty) | surface.unwritten)
            if not found:
                break
            self._changed += found

        self._surface = None  # if the write fails, the next update starts from the stamps
        surface.write(outcome.stack, dirty, outcome.masks)
        if self._changed:
            surface.restamp(range(len(surface.tiles)), outcome.stack, outcome.masks)
        self._surface, self._version = surface, surface.version
        self.outcome, self._changed = outcome, []
        self._unchecked.clear()
        self.pending, self.problem = False, None
        self._tell([*surface.notices, *surface.refused.values()])
        surface.notices.clear()
        return surface

    def _current_surface(self, depsgraph: Depsgraph) -> Surface:
        surface, root = self._surface, self.root
        if self.unsure:
            self.readings.relist(root)
            if surface and surface.outdated(depsgraph, self._suspects):
                surface = None
        if surface is None:
            surface = self._new_surface(depsgraph)
        created = isinstance(surface, GridSurface)
        free = self.unsure and not root.earthworks_terrain.sculpt
        if free and created and detail.wants_other_count(root, surface.grid.shape):
            self._changed += surface.absorb(range(len(surface.tiles)), thorough=True)
            surface.require_all_tiles()
            detail.provide_tiles(root)
            surface = self._new_surface(depsgraph)
        self.unsure = False
        return surface

    def _new_surface(self, depsgraph: Depsgraph) -> Surface:
        self._surface = self._shown = None
        kind = GridSurface if self.root.earthworks_terrain.ground else MeshSurface
        self._surface = surface = kind(self.root, depsgraph)
        if surface.version != self._version:
            self._version = None
        self._suspects, self._unchecked = set(), set(range(len(surface.tiles)))
        self.readings.stale |= self.readings.curves.keys()
        return surface

    def _resolved(self, surface: Surface) -> Outcome:
        previous = self.outcome.resolved if self._version else ()
        edits, standard = self.readings.edits, bool(self.root.earthworks_terrain.masks)
        resolved = resolve(edits, surface.ground, previous=previous, changed=self._changed)
        return Outcome(resolved, self.readings.read, standard_masks=standard)

    def _arrange(self, surface: Surface, outcome: Outcome, depsgraph: Depsgraph) -> list[Rect]:
        """Show the levels of detail that are wanted. Return where that took up hand work."""
        if not isinstance(surface, GridSurface) or self.root.earthworks_terrain.sculpt:
            return []
        levels = detail.has_levels(self.root, surface.grid.shape)
        active = outcome.of(active_curve(self.root)) if levels else []
        request = detail.request(surface, Rect.enclosing(each.bounds for each in active), depsgraph)
        if request == self._shown or (self._shown and request.met_by(surface)):
            return []
        found = surface.show(request.tiling, request.nodes())
        self._shown = request
        return found

    def _tell(self, notices: list[str]) -> None:
        for notice in dict.fromkeys(notices):
            if notice not in self.notices:
                log.warning(notice)
        self.notices = list(dict.fromkeys(notices))

    @undisturbed()
    def shade(self, most: int | None = None) -> bool:
        """Let normals catch up, where Blender is too slow to do so live. True if more remain."""
        surface = self._surface
        if surface is None or self.pending:
            return False
        behind = surface.unshaded()
        for index in behind[:most]:
            surface.shade(index, self.outcome.stack)
        return most is not None and len(behind) > most

    def restamp(self) -> None:
        """Spare whoever opens the file from computing tiles that a long edit only passes by."""
        if self._surface and not self.pending:
            indices = range(len(self._surface.tiles))
            self._surface.restamp(indices, self.outcome.stack, self.outcome.masks)


#: By the root's `session_uid`.
known: dict[int, Evaluation] = {}


def of(root: Object) -> Evaluation:
    if (evaluation := known.get(root.session_uid)) is None:
        evaluation = known[root.session_uid] = Evaluation(root)
    evaluation.root = root
    return evaluation
