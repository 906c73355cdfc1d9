"""Reading the terrain as earlier edits left it, for edits that depend on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .errors import EarthworksError
from .footprints import Cover
from .grading import Grading
from .grid import Ground, heights_at
from .rect import NOWHERE, Rect
from .samples import Cloud, Lattice
from .stack import Graded, Stack


class Reading(NamedTuple):
    """Samples that a grading reaches, with the ground's height and area at each."""

    cover: Cover
    room: Floats | float
    lattice: Lattice
    heights: Floats
    areas: Floats


class Survey:
    """Reads `ground` under `stack`, and remembers where, to know when the answers go stale."""

    def __init__(self, ground: Ground | None, stack: Stack) -> None:
        self._ground, self.stack = ground, stack
        self.read_within = NOWHERE

    @property
    def has_ground(self) -> bool:
        return self._ground is not None

    @property
    def ground(self) -> Ground:
        if self._ground is None:
            raise EarthworksError(
                "An edit takes its heights from the ground (by its target or pin). Pass ground="
            )
        return self._ground

    def heights_at(self, points: Floats) -> Floats:
        """Heights at (n, 2+) points. Edits count at the very point, however coarse the grid."""
        heights = heights_at(self.ground, points).astype(np.float32)
        self.stack.apply(Cloud(points[:, 0], points[:, 1]), heights)
        self._note(Rect.around(points).grown(self.ground.grid.diagonal))
        return heights.astype(np.float64)

    def readings(self, grading: Grading) -> Iterator[Reading]:
        """Yield every sample that `grading` reaches. Those with no data have no area."""
        grid = self.ground.grid
        self._note(grading.bounds)
        for window in grid.window_of(grading.bounds).pieces():
            lattice = grid.samples(window)
            covers = [each for each in grading.covers(lattice) if len(each[0].samples)]
            if not covers:
                continue
            heights = Graded(self.ground, self.stack).read(window).ravel()
            areas = grid.areas(window).ravel() * ~np.isnan(heights)
            for cover, room in covers:
                own = heights[cover.samples].astype(np.float64)
                yield Reading(cover, room, lattice, own, areas[cover.samples])

    def _note(self, rect: Rect) -> None:
        self.read_within = Rect.enclosing([self.read_within, rect])
