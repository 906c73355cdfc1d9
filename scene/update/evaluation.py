"""Bring a terrain's tiles up to date: read the curves, resolve, compare, and write what differs."""

import logging
import math
from functools import partial

from bpy.types import Depsgraph, Object

from ...core.arrays import fingerprint
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.resolve.stack import resolving
from ..data import roster
from ..data.members import active_curve, layer_of
from ..data.settings import require_editable
from ..data.undo_journal import UndoJournal
from ..materials.ground import add_layers, is_ours
from ..outputs.ground import LiveGround
from ..outputs.surfaces import LiveSurfaces
from ..slicing import Steps, finish, sliced
from ..tiles.adopted.tiles import AdoptedTiles
from ..tiles.base import Tiles
from ..tiles.created.tiles import CreatedTiles
from .backlog import Backlog
from .curve_cache import CurveCache, may_move
from .drafts import Draft
from .outcome import Guides, Outcome, Quantities
from .pause import Pause
from .ties import reading_curves

log = logging.getLogger("earthworks")

_TILES_A_STEP = 16


def _batches(indices: set[int]) -> list[list[int]]:
    ordered = sorted(indices)
    return [ordered[at : at + _TILES_A_STEP] for at in range(0, len(ordered), _TILES_A_STEP)]


def _not_showing(outcome: Outcome, tiles: Tiles, indices: set[int]) -> Steps[set[int]]:
    stale: set[int] = set()
    for some in _batches(indices):
        yield None
        stale |= {index for index in some if not tiles.shows(index, outcome.written, outcome.masks)}
    return stale


class Evaluation:
    """All that is remembered of one terrain between updates. None of it is saved."""

    def __init__(self, root: Object, journal: UndoJournal, pause: Pause) -> None:
        self.root, self._journal, self._pause = root, journal, pause
        self.curve_cache = CurveCache()
        self.outcome = Outcome([], {})
        self._tiles: Tiles | None = None
        #: The version of the ground that `outcome` was resolved on, while that is of any use.
        self._version: bytes | None = None
        #: Whether there is anything to do.
        self.pending = True
        #: Whether any of that is news since the curves were last read.
        self.heard = True
        #: Whether the root's lists of tiles and curves, or the tiles' transforms, may have changed.
        self.relist = True
        #: The tiles that Blender has reported a change to, which may be hand work.
        self._touched: set[int] = set()
        #: The tiles whose stored fingerprint must be checked, since they may not show `outcome`.
        self._maybe_stale: set[int] = set()
        #: During an undo, the objects whose data Blender reports it to have restored.
        self._restored: set[int] | None = None
        #: Where the ground has changed since `outcome` was resolved.
        self._changed: list[Rect] = []
        #: Whether it has changed since the tiles that it did not concern got their fingerprints.
        self._ground_is_newer = False
        self.backlog = Backlog()
        self.sharp_ground, self.surfaces = LiveGround(), LiveSurfaces()
        #: In the interface: what stands in for tiles until `job` has brought them up to date.
        self.draft: Draft | None = None
        self.job: Steps[Tiles] | None = None
        #: The idle work on the active edit's figures, after what it is for.
        self.figuring: tuple[object, Steps[None]] | None = None
        #: The curves, or the root, whose last change took too long to follow the hand.
        self.slow: set[int] = set()
        #: How many exact steps in a row have taken a little too long.
        self.overruns = 0
        #: Whether Blender has reported a move of the root since the curves were last read.
        self.root_moved = False
        #: While this is set, the changes that Blender reports to tiles are our own.
        self.writing = False
        #: Why the last live update failed, and what the last ones had to tell.
        self.problem: str | None = None
        self.notes: list[str] = []
        #: Each curve's quantities and guides as last worked out, maybe for an earlier outcome.
        self.last_quantities: dict[int, Quantities] = {}
        self.last_guides: dict[int, Guides] = {}

    @property
    def tiles(self) -> Tiles | None:
        """The tiles of the last update, while they hold."""
        return self._tiles

    def forget_objects(self) -> None:
        """Let go of Blender's data, and trust nothing of what it holds."""
        self.end_draft()
        self._tiles = self.figuring = None
        self.curve_cache.curves.clear()
        self.surfaces.distrust()
        self.mark_stale()

    def before_undo(self) -> None:
        """If all hand work has been taken, only a mesh that the undo restores can bring any."""
        if self._tiles and not self.pending:
            self._restored = set()
        self.sharp_ground.before_undo()
        self.forget_objects()

    def restructured(self) -> None:
        """Hear that objects have come or gone. A paused terrain too must let go of removed ones."""
        if self._tiles and not self._tiles.has_same_members():
            self.forget_objects()
        self.mark_stale()

    def start_over(self) -> None:
        """Hear of a change, which any work in progress knows nothing of."""
        self.pending, self.heard, self.job = True, True, None

    def mark_stale(self, *, curves: bool = False) -> None:
        """Have the next update list the members again and, with `curves`, read every curve."""
        self.start_over()
        self.relist = True
        if curves:
            self.curve_cache.stale |= self.curve_cache.curves.keys()

    def object_changed(self, uid: int, *, geometry: bool, transform: bool) -> None:
        """Hear that an object has changed."""
        if uid in self.curve_cache.curves:
            self.curve_cache.stale.add(uid)
            self.start_over()
        elif self._tiles and uid in self._tiles.index:
            if self.writing:
                return
            self.start_over()
            if geometry:
                self._touched.add(self._tiles.index[uid])
            self.relist |= transform
        elif uid in self.surfaces.uids:
            if not self.writing:
                self.surfaces.distrust(uid)
                self.start_over()
        elif uid == self.root.session_uid:
            self.root_moved |= transform
            if not self.root.earthworks_terrain.live:  # else the update will
                roster.note(self.root)
            self.mark_stale()
        elif geometry and self._restored is not None:
            self._restored.add(uid)

    def frame_changed(self, *, rendering: bool) -> None:
        """Blender does not say what animation has changed, so read all that it may have."""
        tiles = self._tiles.objects[:1] if self._tiles else []
        if rendering or any(map(may_move, [self.root, *tiles])):
            self.mark_stale()
        if self.curve_cache.animated:
            self.curve_cache.stale |= self.curve_cache.animated & self.curve_cache.curves.keys()
            self.start_over()

    def placed(self) -> Tiles:
        """The tiles, to ask where they lie. Unlike `update_now`, this mostly takes no time."""
        require_editable(self.root)
        if self._tiles is None or self._tiles.outdated(None):
            return self.update_now()
        return self._tiles

    def update_now(self, *, within: Rect | None = None, quick: bool = False) -> Tiles:
        """Update now, for a caller that is not a handler. Look for hand work `within` a place.

        Unless `quick`, every curve is read again, whatever Blender has reported.
        """
        require_editable(self.root)
        layer = layer_of(self.root)
        if not quick:
            self.mark_stale(curves=True)
        with self._pause:
            layer.update()  # tells us what Blender knows to have changed, and evaluates modifiers
        if quick and self.curve_cache.find_unreported():
            self.mark_stale()
        tiles = self._tiles
        if quick and tiles and tiles.outdated(layer.depsgraph):
            self.mark_stale()
        if self.pending or tiles is None:
            tiles = self.run(layer.depsgraph)
        return self.find_hand_work(within) if within else tiles

    def find_hand_work(self, within: Rect) -> Tiles:
        """Take any that Blender has not reported from the tiles at a place, and update for it."""
        tiles = self._tiles or self.update_now()
        with self._pause:
            self._changed += tiles.take_hand_work(tiles.meeting([within]))
        return self.run(layer_of(self.root).depsgraph) if self._changed else tiles

    def run(self, depsgraph: Depsgraph) -> Tiles:
        """Bring the tiles up to date, all at once."""
        self.job = None
        try:
            with self._pause:
                return finish(self.steps(depsgraph))
        finally:
            self.end_draft()

    def end_draft(self) -> None:
        draft, self.draft = self.draft, None
        if draft:
            draft.clear()

    @property
    def moved_curves(self) -> set[int]:
        """The curves that `outcome` is behind; none if it is behind the ground as well."""
        read, shown = self.curve_cache.read, self.outcome.read
        if self._changed or not self._version:
            return set()
        moved = {uid for uid, cached in read.items() if shown.get(uid) is not cached}
        return moved | (shown.keys() - read.keys())

    def steps(self, depsgraph: Depsgraph, most_vertices: float = math.inf) -> Steps[Tiles]:
        """The update, with the live update paused. It may be dropped between any two steps.

        A step that writes tiles takes about `most_vertices`.
        """
        tiles = yield from self.reading(depsgraph)
        yield None
        return (yield from self.updating(tiles, depsgraph, most_vertices))

    def reading(self, depsgraph: Depsgraph) -> Steps[Tiles]:
        """The first part of `steps`: take hand work, and read the curves."""
        require_editable(self.root)
        tiles = self._current_tiles(depsgraph)
        self.pending, self.figuring, self.root_moved, self.heard = True, None, False, False
        to_check = self._maybe_stale | self._touched
        stale = yield from _not_showing(self.outcome, tiles, to_check)
        self._changed += tiles.take_hand_work(self._touched, thorough=True)
        self.sharp_ground.touch(self._touched)
        if (restored := self._restored) is not None:
            to_check = stale | {tiles.index[u] for u in restored & tiles.index.keys()}
        for some in _batches(to_check - self._touched):
            yield None
            self._changed += tiles.take_hand_work(some)
        self._maybe_stale, self._touched, self._restored = stale, set(), None
        yield from reading_curves(self.curve_cache, tiles, depsgraph)
        return tiles

    def updating(self, tiles: Tiles, depsgraph: Depsgraph, most_vertices: float) -> Steps[Tiles]:
        """The rest: resolve, and write."""
        while True:
            yield from self._resolve(tiles, depsgraph)
            if self.backlog.indices and not tiles.unwritten:
                yield None
            yield from self._write(tiles, most_vertices)
            if not self._changed:  # else hand work was found, on which the edits must be resolved
                break
        yield from self.sharp_ground.updating(tiles, in_slices=most_vertices < math.inf)
        told = yield from self.surfaces.updating(tiles, depsgraph, partial(self._source, tiles))
        if self._ground_is_newer:
            self.sharp_ground.store_stamps(tiles)
            tiles.store_fingerprints(
                range(len(tiles.objects)), self.outcome.written, self.outcome.masks
            )
        if self.outcome.masks.brush and tiles.objects:
            for material in filter(is_ours, (s.material for s in tiles.objects[0].material_slots)):
                add_layers(material, self.outcome.masks.layers)
        self._ground_is_newer, self.pending, self.problem = False, False, None
        self._tell([*tiles.notes, *tiles.refused.values(), *told])
        tiles.notes.clear()
        return tiles

    def _resolve(self, tiles: Tiles, depsgraph: Depsgraph) -> Steps[None]:
        """Find the new outcome, and the tiles that do not show it."""
        last, read = self.outcome, self.curve_cache.read
        settled = yield from last.settling(tiles, is_changed=bool(self._changed))
        resolved = yield from sliced(
            resolving,
            self.curve_cache.edits,
            tiles.ground,
            settled=settled.results,
            previous=last.resolved if self._version else (),
            changed=self._changed,
        )
        outcome = Outcome(resolved, read, tiles, settled)
        differences = last.stack.differences(outcome.stack).grown(outcome.masks.reach)
        dirty = Region.joining([Region.of(self._changed), differences])
        bedded = yield from outcome.laying(tiles, last, dirty if self._version else None)
        if outcome.masks != last.masks:
            self._maybe_stale = set(range(len(tiles.objects)))
        stale = yield from _not_showing(outcome, tiles, self._maybe_stale)
        self._ground_is_newer |= bool(self._changed)
        version, found = tiles.version, self._arrange(tiles, outcome, depsgraph)
        self.backlog.add(tiles, Region.joining([dirty, bedded]), stale)
        self._maybe_stale.clear()
        changed = outcome.shown_differences(last, self._changed) if self._version else None
        self.sharp_ground.follow(tiles, outcome.sharp, changed)
        self.surfaces.follow(resolved, outcome.sharp.shown if outcome.sharp else None, changed)
        self.outcome, self._version, self._changed = outcome, version, found

    def _write(self, tiles: Tiles, most_vertices: float) -> Steps[None]:
        """Write the tiles that are behind, until hand work is found on one."""
        while not self._changed and (group := self.backlog.next_group(tiles, most_vertices)):
            self._changed += tiles.take_hand_work(group)
            if self._changed:
                return
            self._tiles = None  # if the write fails, the next update starts from the fingerprints
            if most_vertices == math.inf or not self.backlog.write_part(tiles, group, self.outcome):
                self.backlog.write(tiles, group, self.outcome)
            self._tiles = tiles
            if self.backlog.indices:
                yield None

    def _current_tiles(self, depsgraph: Depsgraph) -> Tiles:
        tiles, root = self._tiles, self.root
        if self.relist:
            self.curve_cache.relist(root)
            if tiles and tiles.outdated(depsgraph, self._touched):
                tiles = None
        if tiles is None:
            tiles = self._new_tiles(depsgraph)
        refitting = self.relist and not root.earthworks_terrain.sculpt
        if refitting and isinstance(tiles, CreatedTiles) and tiles.off_budget:
            self._changed += tiles.take_hand_work(range(len(tiles.objects)), thorough=True)
            tiles.require_all_tiles()
            tiles.fit_budget()
            notes, tiles = tiles.notes, self._new_tiles(depsgraph)
            tiles.notes += notes
        if self.relist:
            roster.note(root)
        self.relist = False
        return tiles

    def _new_tiles(self, depsgraph: Depsgraph) -> Tiles:
        if self.draft:
            self.draft.clear()
        self._tiles, self.backlog = None, Backlog()
        self.sharp_ground.distrust()
        kind = CreatedTiles if self.root.earthworks_terrain.ground else AdoptedTiles
        self._tiles = tiles = kind(self.root, depsgraph, self._journal)
        if tiles.version != self._version:
            self._version = None
        self._touched, self._maybe_stale = set(), set(range(len(tiles.objects)))
        self.curve_cache.stale |= self.curve_cache.curves.keys()
        return tiles

    def _arrange(self, tiles: Tiles, outcome: Outcome, depsgraph: Depsgraph) -> list[Rect]:
        """Show the levels of detail that are wanted. Return where that took up hand work."""
        if self.root.earthworks_terrain.sculpt:
            return []
        active = outcome.of(active_curve(self.root)) if tiles.has_levels else []
        return tiles.show_detail(Rect.enclosing(each.bounds for each in active), depsgraph)

    def _source(self, tiles: Tiles) -> bytes:
        """A hash of the curves and of the tiles as written, the same in any process."""
        return fingerprint(
            tiles.stamps, tiles.precision, *(each.source for each in self.outcome.read.values())
        )

    def _tell(self, notes: list[str]) -> None:
        for note in dict.fromkeys(notes):
            if note not in self.notes:
                log.warning(note)
        self.notes = list(dict.fromkeys(notes))

    def shade(self, most: int | None = None) -> bool:
        """Let normals catch up, where Blender is too slow to do so live. True if any did."""
        tiles = self._tiles
        if tiles is None or self.pending:
            return False
        behind = tiles.unshaded()
        with self._pause:
            for index in behind[:most]:
                tiles.shade(index, self.outcome.written)
        return bool(behind)

    def store_fingerprints(self) -> None:
        """Spare whoever opens the file from computing tiles that a long edit only passes by."""
        if self._tiles and not self.pending:
            indices = range(len(self._tiles.objects))
            self._tiles.store_fingerprints(indices, self.outcome.written, self.outcome.masks)
            self.sharp_ground.store_stamps(self._tiles)
            self.surfaces.store_source(self.root, partial(self._source, self._tiles))
