"""Keep track of a terrain's tiles between updates: which to check, and which to write.

A tile can fall out of step in two ways. The user may have worked on it by hand, and that work must
be taken into the ground before the tile is overwritten. Or it may not show the latest outcome,
because an edit has changed or an undo has restored it. Its stored fingerprint tells the second.
"""

import math
from collections.abc import Iterable
from itertools import pairwise, product

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.geometry.region import NOTHING, Rect, Region
from ..data.meshes import clear_fingerprint
from ..recovery.undo_journal import UndoJournal
from ..slicing import Steps
from ..tiles.base import Tiles
from ..tiles.kinds import open_tiles
from .outcome import Outcome

#: How many tiles are checked in one step.
_TILES_A_STEP = 16
#: A change under more edits than this is too much for a slice, and is written in 4 x 4 parts.
_CROWD, _PARTS = 48, 4
#: A step's vertices may lie under this many edits. Under more, it takes fewer tiles.
_PILE = 2


class TileTracker:
    """Tiles go by their index in `tiles.objects`."""

    def __init__(self, journal: UndoJournal) -> None:
        self._journal = journal
        #: None until the first update, and whenever Blender may have replaced the objects.
        self.tiles: Tiles | None = None
        self.backlog = Backlog()
        #: Where hand work has changed the ground since the edits were last resolved on it.
        self.ground_changes: list[Rect] = []
        #: The tiles that Blender has reported a change to, which may be hand work.
        self.touched: set[int] = set()
        #: The tiles whose fingerprints must be checked.
        self._unchecked: set[int] = set()
        #: During an undo, the `session_uid`s of the objects whose data Blender has restored.
        self.restored: set[int] | None = None

    def open(self, root: Object, depsgraph: Depsgraph) -> Tiles:
        """Start afresh from the terrain's objects as they are now, trusting none of them."""
        self.tiles, self.backlog = None, Backlog()
        self.tiles = tiles = open_tiles(root, depsgraph, self._journal)
        self.touched, self._unchecked = set(), set(range(len(tiles.objects)))
        return tiles

    def take_hand_work(
        self, tiles: Tiles, indices: Iterable[int], *, thorough: bool = False
    ) -> None:
        self.ground_changes += tiles.take_hand_work(indices, thorough=thorough)

    def take_reported_work(self, tiles: Tiles, shown: Outcome) -> Steps[set[int]]:
        """Take the hand work from every tile that may have some. Return the touched tiles."""
        suspects = self._unchecked | self.touched
        stale = yield from _find_stale(tiles, suspects, shown)
        self.take_hand_work(tiles, self.touched, thorough=True)
        if self.restored is not None:  # an undo brings hand work only with a mesh that it restores
            suspects = stale | {tiles.index[uid] for uid in self.restored & tiles.index.keys()}
        for batch in _batches(suspects - self.touched):
            yield None
            self.take_hand_work(tiles, batch)
        touched, self.touched = self.touched, set()
        self._unchecked, self.restored = stale, None
        return touched

    def find_stale(self, tiles: Tiles, outcome: Outcome, *, check_all: bool) -> Steps[set[int]]:
        """Those of the unchecked tiles, or of all, whose fingerprints are not the outcome's."""
        if check_all:
            self._unchecked = set(range(len(tiles.objects)))
        return _find_stale(tiles, self._unchecked, outcome)

    def schedule(self, tiles: Tiles, dirty: Region, stale: set[int]) -> None:
        """Have the tiles written where they meet `dirty`, and the `stale` ones whole."""
        self.backlog.add(tiles, dirty, stale)
        self._unchecked.clear()

    def write(self, tiles: Tiles, outcome: Outcome, most_vertices: float) -> Steps[None]:
        """Write the backlog, `most_vertices` in a step. Stop early if hand work turns up."""
        backlog = self.backlog
        if backlog.indices and not tiles.unwritten:
            yield None
        while not self.ground_changes and (
            group := backlog.next_group(tiles, outcome, most_vertices)
        ):
            self.take_hand_work(tiles, group)
            if self.ground_changes:
                return
            self.tiles = None  # if the write fails, the next update starts from the fingerprints
            if most_vertices == math.inf or not backlog.write_part(tiles, group, outcome):
                backlog.write(tiles, group, outcome)
            self.tiles = tiles
            if backlog.indices:
                yield None


def _batches(indices: set[int]) -> list[list[int]]:
    ordered = sorted(indices)
    return [ordered[at : at + _TILES_A_STEP] for at in range(0, len(ordered), _TILES_A_STEP)]


def _find_stale(tiles: Tiles, indices: set[int], outcome: Outcome) -> Steps[set[int]]:
    stale: set[int] = set()
    for batch in _batches(indices):
        yield None
        stale |= {at for at in batch if not tiles.shows(at, outcome.tile_stack, outcome.masks)}
    return stale


class Backlog:
    """The tiles that have yet to be written. It outlasts an update that is dropped halfway."""

    def __init__(self) -> None:
        self.indices: set[int] = set()
        #: Where those tiles differ from the outcome, and the ones that may differ anywhere.
        self._dirty = NOTHING
        self._whole: set[int] = set()
        #: The parts that are left of each tile that is being written in parts.
        self._parts: dict[int, list[Rect]] = {}

    def add(self, tiles: Tiles, dirty: Region, whole: set[int]) -> None:
        self._parts.clear()
        self._whole |= whole
        self.indices |= tiles.find_concerned(dirty) | self._whole
        self._dirty = Region.join([self._dirty, dirty]) if self.indices else NOTHING

    def next_group(self, tiles: Tiles, outcome: Outcome, most_vertices: float) -> set[int]:
        # A tile that has just been laid out shows bare ground, which must not be seen.
        group, vertices = set(tiles.unwritten), 0.0
        is_piled = outcome.stack.depth > _PILE and most_vertices < math.inf
        for index in sorted(self.indices):
            edits = outcome.stack.count_around(self._find_dirty(tiles, index)) if is_piled else 0
            vertices += len(tiles.objects[index].data.vertices) * max(edits / _PILE, 1)
            if vertices > most_vertices and group:
                break
            group.add(index)
        return group

    def write(self, tiles: Tiles, group: set[int], outcome: Outcome) -> None:
        """Write a group of tiles, whose hand work has been taken."""
        tiles.unwritten |= group & self._whole
        tiles.write(group, outcome.tile_stack, self._dirty, outcome.masks)
        self._remove(group)

    def write_part(self, tiles: Tiles, group: set[int], outcome: Outcome) -> bool:
        """Write one part of a tile that lies under a crowd of edits, if the group has such a tile.

        Return whether it has.
        """
        if outcome.stack.depth <= _CROWD or tiles.unwritten:
            return False
        for index in sorted(group - self._whole - tiles.refused.keys()):
            if index not in self._parts:
                rect = self._find_dirty(tiles, index)
                is_crowded = outcome.stack.count_around(rect) > _CROWD
                self._parts[index] = _divide(rect) if is_crowded else []
            if parts := self._parts[index]:
                tiles.write({index}, outcome.tile_stack, Region.of([parts.pop()]), outcome.masks)
                if parts:
                    clear_fingerprint(tiles.objects[index].data)
                else:
                    self._remove({index})
                return True
        return False

    def _find_dirty(self, tiles: Tiles, index: int) -> Rect:
        return self._dirty.within(Rect(*tiles.bounds[index].tolist()))

    def _remove(self, group: set[int]) -> None:
        self.indices -= group
        self._whole -= group
        if not self.indices:
            self._dirty = NOTHING


def _divide(rect: Rect) -> list[Rect]:
    xs, ys = np.linspace(rect[:2], rect[2:], _PARTS + 1).T.tolist()
    return [Rect(w, s, e, n) for (s, n), (w, e) in product(pairwise(ys), pairwise(xs))]
