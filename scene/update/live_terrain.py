"""Bring one terrain up to date: read its curves, resolve them, and write whatever differs.

`LiveTerrain.steps` is the whole update, from top to bottom. It works with these objects, each of
which keeps one kind of state between updates. None of that state is saved.

    changes       what Blender has reported since the last update
    curve_cache   the curves, read as edits
    tracker       the tiles, and which of them are behind
    outcome       the resolved edits
    sharp_ground  the patches that are cut into the tiles
    surfaces      the meshes of roads, water and walls
"""

import logging
import math
from functools import partial

from bpy.types import Depsgraph, Object

from ...core.arrays import fingerprint
from ...core.geometry.region import Rect, Region
from ...core.resolve.stack import resolve_stack
from ..data.members import active_curve, layer_of
from ..data.paint_layers import list_swatches
from ..data.settings import require_editable, terrain_settings
from ..materials.ground import is_ours, show_layers
from ..outputs.ground import LiveGround
from ..outputs.surfaces import LiveSurfaces
from ..recovery import roster
from ..recovery.undo_journal import UndoJournal
from ..slicing import Steps, finish, sliced
from ..tiles.base import Tiles
from .changes import Changes, Status
from .curve_cache import CurveCache
from .drafts import Draft, DragRecord
from .outcome import Measurements, Outcome
from .ties import read_curves
from .tile_tracker import TileTracker

log = logging.getLogger("earthworks")


class Pause:
    """Keeps the live update from starting on data that is half changed.

    It is on within any `with` block over it, since Blender may call handlers in the middle of one.
    """

    def __init__(self) -> None:
        self._depth = 0

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    @property
    def is_on(self) -> bool:
        return self._depth > 0


class LiveTerrain:
    """All that is remembered of one terrain between updates, and the update itself."""

    def __init__(self, root: Object, journal: UndoJournal, pause: Pause) -> None:
        self.root, self._pause = root, pause
        self.curve_cache, self.tracker = CurveCache(), TileTracker(journal)
        self.sharp_ground, self.surfaces = LiveGround(), LiveSurfaces()
        self.changes = Changes(self.curve_cache, self.tracker, self.surfaces)
        self.outcome = Outcome([], {})
        #: The version of the ground that `outcome` was resolved on; None once that is of no use.
        self._resolved_on: bytes | None = None
        #: Whether the ground has changed since all the tiles were given their fingerprints.
        self._has_old_fingerprints = False
        #: What stands in for the tiles during a slow drag, and how slow drags have been.
        self.draft: Draft | None = None
        self.drags = DragRecord()
        #: Each curve's measurements as last worked out, maybe for an earlier outcome.
        self.last_measured = Measurements()
        #: Why the last live update failed, and what the last updates had to tell the user.
        self.problem: str | None = None
        self.notes: list[str] = []

    @property
    def tiles(self) -> Tiles | None:
        """The tiles of the last update, while they are valid."""
        return self.tracker.tiles

    @property
    def pending(self) -> bool:
        """Whether the terrain may be behind its curves."""
        return self.changes.status is not Status.CURRENT

    def mark_stale(self, *, curves: bool = False) -> None:
        """Have the next update list the members again and, with `curves`, read every curve."""
        self.changes.members_changed()
        if curves:
            self.curve_cache.mark_all_stale()

    def forget_objects(self) -> None:
        """Let go of Blender's data, and trust nothing that it holds."""
        self.end_draft()
        self.tracker.tiles = None
        self.curve_cache.curves.clear()
        self.surfaces.invalidate()
        self.mark_stale()

    def before_undo(self) -> None:
        if self.tiles and not self.pending:  # so all the hand work until now has been taken
            self.tracker.restored = set()
        self.sharp_ground.before_undo()
        self.forget_objects()

    def objects_came_or_went(self) -> None:
        """Even a terrain that is not live must let go of objects that have been removed."""
        if self.tiles and not self.tiles.has_same_members():
            self.forget_objects()
        self.mark_stale()

    def end_draft(self) -> None:
        draft, self.draft = self.draft, None
        if draft:
            draft.clear()

    def placed(self) -> Tiles:
        """The tiles, to ask where they lie. Unlike `update_now`, this mostly takes no time."""
        require_editable(self.root)
        if self.tiles is None or self.tiles.is_outdated(None):
            return self.update_now()
        return self.tiles

    def update_now(self, *, within: Rect | None = None, quick: bool = False) -> Tiles:
        """Update, for a caller that is not a handler. Also look for hand work `within` a place.

        Unless `quick`, every curve is read again, whatever Blender has reported.
        """
        require_editable(self.root)
        layer = layer_of(self.root)
        if not quick:
            self.mark_stale(curves=True)
        with self._pause:
            layer.update()  # reports what Blender knows to have changed, and evaluates modifiers
        tiles = self.tiles
        if quick and (
            self.curve_cache.find_unreported() or (tiles and tiles.is_outdated(layer.depsgraph))
        ):
            self.mark_stale()
        if self.pending or tiles is None:
            tiles = self.run(layer.depsgraph)
        return self.find_hand_work(within) if within else tiles

    def find_hand_work(self, within: Rect) -> Tiles:
        """Take the hand work that Blender has not reported from the tiles at a place."""
        tiles = self.tiles or self.update_now()
        with self._pause:
            self.tracker.take_hand_work(tiles, tiles.find_concerned([within]))
        return self.run(layer_of(self.root).depsgraph) if self.tracker.ground_changes else tiles

    def run(self, depsgraph: Depsgraph) -> Tiles:
        """Do the whole update at once."""
        self.end_draft()
        with self._pause:
            return finish(self.steps(depsgraph))

    def steps(self, depsgraph: Depsgraph, most_vertices: float = math.inf) -> Steps[Tiles]:
        """The update, which may be dropped between any two steps. The live update must be paused.

        A step that writes tiles writes about `most_vertices`.
        """
        tiles = yield from self.read(depsgraph)
        yield None
        return (yield from self.resolve_and_write(tiles, depsgraph, most_vertices))

    def read(self, depsgraph: Depsgraph) -> Steps[Tiles]:
        """The first stage of `steps`: take the hand work into the ground, and read the curves."""
        require_editable(self.root)
        tiles = self._current_tiles(depsgraph)
        self.changes.begin_update()
        self.sharp_ground.touch((yield from self.tracker.take_reported_work(tiles, self.outcome)))
        yield from read_curves(self.curve_cache, tiles, depsgraph)
        return tiles

    def resolve_and_write(
        self, tiles: Tiles, depsgraph: Depsgraph, most_vertices: float
    ) -> Steps[Tiles]:
        """The second stage: resolve the edits, and write the tiles, sharp ground and surfaces."""
        while True:
            yield from self._resolve(tiles, depsgraph)
            yield from self.tracker.write(tiles, self.outcome, most_vertices)
            if not self.tracker.ground_changes:  # else the edits must be resolved on the new ground
                break
        yield from self.sharp_ground.update(tiles, in_slices=most_vertices < math.inf)
        notes = yield from self.surfaces.update(tiles, depsgraph, partial(self._source, tiles))
        if self._has_old_fingerprints:
            self._stamp_tiles(tiles)
        if self.outcome.masks.brush and tiles.objects:
            list_swatches(terrain_settings(self.root).paint, self.outcome.masks.layers)
            materials = (slot.material for slot in tiles.objects[0].material_slots)
            for material in filter(is_ours, materials):
                show_layers(material, self.outcome.masks)
        self.changes.end_update()
        self.problem = None
        self._tell([*tiles.notes, *tiles.refused.values(), *notes])
        tiles.notes.clear()
        return tiles

    def moved_curves(self) -> set[int]:
        """The curves that `read` has found changed; none if the ground has changed as well."""
        read, shown = self.curve_cache.read, self.outcome.read
        if self.tracker.ground_changes or not self._resolved_on:
            return set()
        moved = {uid for uid, cached in read.items() if shown.get(uid) is not cached}
        return moved | (shown.keys() - read.keys())

    def _current_tiles(self, depsgraph: Depsgraph) -> Tiles:
        """The tiles, opened afresh if any have come, gone or moved."""
        tiles = self.tiles
        if not self.changes.of_members:
            return tiles or self._open_tiles(depsgraph)
        self.curve_cache.relist(self.root)
        if tiles is None or tiles.is_outdated(depsgraph, self.tracker.touched):
            tiles = self._open_tiles(depsgraph)
        if tiles.is_off_budget and not terrain_settings(self.root).sculpt:
            self.tracker.take_hand_work(tiles, range(len(tiles.objects)), thorough=True)
            tiles.require_all_tiles()
            tiles.fit_budget()
            notes, tiles = tiles.notes, self._open_tiles(depsgraph)
            tiles.notes += notes
        roster.note(self.root)
        self.changes.of_members = False
        return tiles

    def _open_tiles(self, depsgraph: Depsgraph) -> Tiles:
        if self.draft:
            self.draft.clear()
        self.sharp_ground.invalidate()
        tiles = self.tracker.open(self.root, depsgraph)
        if tiles.version != self._resolved_on:
            self._resolved_on = None
        self.curve_cache.mark_all_stale()
        return tiles

    def _resolve(self, tiles: Tiles, depsgraph: Depsgraph) -> Steps[None]:
        """Make the new outcome, and tell the tiles and the meshes where it differs from the last.

        Nothing is changed before the last `yield`, so a dropped update leaves the old outcome.
        """
        last, ground_changes = self.outcome, self.tracker.ground_changes
        is_comparable = bool(self._resolved_on)
        settled = yield from last.settle_bakes(tiles, has_new_ground=bool(ground_changes))
        resolved = yield from sliced(
            resolve_stack,
            self.curve_cache.edits,
            tiles.ground,
            settled=settled.results,
            previous=last.resolved if is_comparable else (),
            changed=ground_changes,
        )
        outcome = Outcome(resolved, self.curve_cache.read, tiles, settled)
        differences = last.stack.compare(outcome.stack).grow(outcome.masks.reach)
        dirty = Region.join([Region.of(ground_changes), differences])
        lowered = yield from outcome.lower_under_roads(
            tiles, last, dirty if is_comparable else None
        )
        stale = yield from self.tracker.find_stale(
            tiles, outcome, check_all=outcome.masks != last.masks
        )

        version, hand_work = tiles.version, self._show_detail(tiles, outcome, depsgraph)
        self.tracker.schedule(tiles, Region.join([dirty, lowered]), stale)
        recut = outcome.sharp_differences(last, ground_changes) if is_comparable else None
        self.sharp_ground.follow(tiles, outcome.sharp, recut)
        terrain = outcome.sharp.terrain if outcome.sharp else None
        self.surfaces.follow(resolved, terrain, recut, outcome.curve_indices)
        self._has_old_fingerprints |= bool(ground_changes)
        self.outcome, self._resolved_on, self.tracker.ground_changes = outcome, version, hand_work

    def _show_detail(self, tiles: Tiles, outcome: Outcome, depsgraph: Depsgraph) -> list[Rect]:
        """Show the levels of detail that are wanted. Return where that took up hand work."""
        if terrain_settings(self.root).sculpt:
            return []
        active = outcome.of(active_curve(self.root)) if tiles.has_levels else []
        return tiles.show_detail(Rect.enclose(each.bounds for each in active), depsgraph)

    def _source(self, tiles: Tiles) -> bytes:
        """A hash of the curves and of the tiles as written, which is the same in any process."""
        curves = (each.source for each in self.outcome.read.values())
        return fingerprint(tiles.stored_fingerprints, tiles.precision, *curves)

    def _stamp_tiles(self, tiles: Tiles) -> None:
        """Give every tile its fingerprint, and not only those that were written."""
        indices = range(len(tiles.objects))
        tiles.store_fingerprints(indices, self.outcome.tile_stack, self.outcome.masks)
        self.sharp_ground.store_fingerprints(tiles)
        self._has_old_fingerprints = False

    def _tell(self, notes: list[str]) -> None:
        for note in dict.fromkeys(notes):
            if note not in self.notes:
                log.warning(note)
        self.notes = list(dict.fromkeys(notes))

    def shade(self, most: int | None = None) -> bool:
        """Let normals catch up, where Blender is too slow to do so live. True if any did."""
        tiles = self.tiles
        if tiles is None or self.pending:
            return False
        behind = tiles.find_unshaded()
        with self._pause:
            for index in behind[:most]:
                tiles.shade(index, self.outcome.tile_stack)
        return bool(behind)

    def store_fingerprints(self) -> None:
        """Before saving: spare whoever opens the file from computing what has not changed."""
        if self.tiles and not self.pending:
            self._stamp_tiles(self.tiles)
            self.surfaces.store_source(self.root, partial(self._source, self.tiles))
