"""The tiles that have yet to be written for a terrain's latest outcome."""

from collections.abc import Iterable
from itertools import pairwise, product

import numpy as np

from ...core.geometry.rect import Rect
from ...core.geometry.region import NOTHING, Region
from ..tiles.base import Tiles, clear_fingerprint
from .outcome import Outcome

#: A change under more edits than this is too much for a slice, and is written in 4 x 4 parts.
_CROWD, _PARTS = 48, 4


class Backlog:
    def __init__(self) -> None:
        self.indices: set[int] = set()
        #: Where they differ from the outcome, and those of them that may do so anywhere.
        self._dirty = NOTHING
        self._whole: set[int] = set()
        #: What is left of those that are written in parts.
        self._parts: dict[int, list[Rect]] = {}

    def add(self, tiles: Tiles, dirty: Region, whole: Iterable[int]) -> None:
        self._dirty = Region.joining([self._dirty, dirty])
        self._parts.clear()
        self._whole.update(whole)
        self.indices |= tiles.meeting(dirty) | self._whole
        if not self.indices:
            self._dirty = NOTHING

    def next_group(self, tiles: Tiles, most_vertices: float) -> set[int]:
        # One that has just been laid out shows bare ground, which must not be seen.
        group, vertices = set(tiles.unwritten), 0
        for index in sorted(self.indices):
            vertices += len(tiles.objects[index].data.vertices)
            if vertices > most_vertices and group:
                break
            group.add(index)
        return group

    def write(self, tiles: Tiles, group: set[int], outcome: Outcome) -> None:
        """Write some of them, whose hand work has been taken."""
        tiles.unwritten |= group & self._whole
        tiles.write(group, outcome.written, self._dirty, outcome.masks)
        self._strike(group)

    def write_part(self, tiles: Tiles, group: set[int], outcome: Outcome) -> bool:
        """Write a part of one that lies under a crowd of edits. Say whether there was any such."""
        if outcome.stack.depth <= _CROWD or tiles.unwritten:
            return False
        for index in sorted(group - self._whole - tiles.refused.keys()):
            if index not in self._parts:
                rect = self._dirty.within(Rect(*tiles.bounds[index].tolist()))
                crowded = outcome.stack.count_around(rect) > _CROWD
                self._parts[index] = _divided(rect) if crowded else []
            if parts := self._parts[index]:
                tiles.write({index}, outcome.written, Region.of([parts.pop()]), outcome.masks)
                if parts:
                    clear_fingerprint(tiles.objects[index].data)
                else:
                    self._strike({index})
                return True
        return False

    def _strike(self, group: set[int]) -> None:
        self.indices -= group
        self._whole -= group
        if not self.indices:
            self._dirty = NOTHING


def _divided(rect: Rect) -> list[Rect]:
    xs, ys = np.linspace(rect[:2], rect[2:], _PARTS + 1).T.tolist()
    return [Rect(w, s, e, n) for (s, n), (w, e) in product(pairwise(ys), pairwise(xs))]
