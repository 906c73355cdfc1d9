"""Reading the terrain as earlier edits left it, for edits that depend on it."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..apply.cover import Cover
from ..apply.grading import Grading
from ..apply.stack import Graded, Stack
from ..arrays import Floats, Heights
from ..errors import EarthworksError
from ..field.grid import Grid, Ground, Window, heights_at
from ..field.samples import Cloud, Lattice
from ..geometry.region import Region
from .graded_blocks import GradedBlocks

#: The most samples in a window that is read, along a line and otherwise. Each is a step of work.
_ALONG, _COMPACT = 300**2, 512**2
#: A rough survey notes where it has read in rectangles this many cell diagonals long.
_ROUGH_LINK = 64


class Surveyed(NamedTuple):
    """Samples that a grading reaches, with the ground's height and area at each."""

    cover: Cover
    free: Floats | float
    lattice: Lattice
    heights: Floats
    areas: Floats


class Survey:
    """Reads `ground` under `stack`, and remembers where, to know when the answers go stale.

    With `independent` it reads the terrain as such an edit sees it. Otherwise `blocks` save work.
    A `rough` one is for what lasts one step of a drag, and so need not stay local.
    """

    def __init__(
        self,
        ground: Ground | None,
        stack: Stack,
        *,
        independent: bool = False,
        blocks: GradedBlocks | None = None,
        rough: bool = False,
    ) -> None:
        self._ground, self._stack, self.rough = ground, stack, rough
        self._independent, self._blocks = independent, blocks
        self._regions: list[Region] = []

    @property
    def region(self) -> Region:
        """Where the stack has been read. The ground has been, up to a cell further."""
        return Region.joining(self._regions)

    @property
    def has_ground(self) -> bool:
        return self._ground is not None

    @property
    def ground(self) -> Ground:
        if self._ground is None:
            raise EarthworksError(
                "An edit takes heights from the ground (for target, pin or detail). Pass ground="
            )
        return self._ground

    def heights_along(self, line: Floats) -> Floats:
        """Heights at a line's points. Edits count at the very point, however coarse the grid."""
        link = self.ground.grid.diagonal * (_ROUGH_LINK if self.rough else 1)
        stack = self._visit(Region.along(line, 0.0, link))
        heights = heights_at(self.ground, line).astype(np.float32)
        stack.apply(Cloud(line[:, 0], line[:, 1]), heights)
        return heights.astype(np.float64)

    def under(self, grading: Grading, *, only_bank: bool = False) -> Iterator[Surveyed]:
        """Yield the samples that `grading` reaches. Those with no data have no area."""
        grid = self.ground.grid
        for window, heights in self.windows(grading.region):
            lattice = grid.samples(window)
            areas = None if grid.whole.holds(window.grown(1)) else grid.areas(window)
            for covered, free in grading.covers(lattice):
                if only_bank and not covered.is_bank:
                    continue
                cover = covered.listed()
                own = heights.take(cover.samples).astype(np.float64)
                area = math.prod(grid.cell_size) if areas is None else areas.take(cover.samples)
                yield Surveyed(cover, free, lattice, own, area * ~np.isnan(own))

    def windows(self, region: Region) -> Iterator[tuple[Window, Heights]]:
        """Yield windows that cover a region and do not overlap, each with its heights."""
        read = self._reader(region)
        return ((window, read(window)) for window in windows_over(region, self.ground.grid))

    def protected_in(self, region: Region) -> list[Grading]:
        """The gradings whose protected footprints reach into a region."""
        gradings = self._visit(region).gradings
        return [each for each in gradings if each.protected and each.protected.region.meets(region)]

    def include(self, region: Region) -> None:
        """Count a region as read, since something that was found there earlier is used again."""
        self._regions.append(region)

    def _reader(self, region: Region) -> Callable[[Window], Heights]:
        if self._blocks and self._blocks.suits(
            self.ground.grid.window_of(region.bounds), self._stack
        ):
            self._regions.append(region)
            return partial(self._blocks.read, stack=self._stack)
        return Graded(self.ground, self._visit(region)).read

    def _visit(self, region: Region) -> Stack:
        """Note that `region` is read, and return the gradings there."""
        self._regions.append(region)
        return self._stack.near(region, independent=self._independent)


def windows_over(region: Region, grid: Grid) -> Iterator[Window]:
    """Few windows of much the same size, since a small one costs nearly as much as a large one."""
    most = _ALONG if len(region.boxes) > 1 else _COMPACT

    def covering(piece: Window) -> Iterator[Window]:
        window = grid.window_of(region.within(grid.rect_of(piece))).clipped(piece)
        if window.empty:
            return
        if math.prod(window.shape) <= most:
            yield window
            return
        for part in window.cut(math.ceil(max(window.shape) / math.sqrt(most))):
            yield from covering(part)

    return covering(grid.window_of(region.bounds))
