"""The tiles that have yet to be written for a terrain's latest outcome."""

from collections.abc import Iterable

from ...core.geometry.rect import Rect
from ..tiles.base import Tiles
from .outcome import Outcome


class Backlog:
    def __init__(self) -> None:
        self.indices: set[int] = set()
        #: Where they differ from the outcome, and those of them that may do so anywhere.
        self._rects: list[Rect] = []
        self._whole: set[int] = set()

    def add(self, tiles: Tiles, rects: list[Rect], whole: Iterable[int]) -> None:
        self._rects += rects
        self._whole.update(whole)
        self.indices |= tiles.meeting(rects) | self._whole
        if not self.indices:
            self._rects = []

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
        tiles.write(group, outcome.stack, self._rects, outcome.masks)
        self.indices -= group
        self._whole -= group
        if not self.indices:
            self._rects = []
