"""Reading the terrain as earlier edits left it, for edits that depend on it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..apply.grading import Grading
from ..apply.stack import Batch, Graded, Stack
from ..arrays import Floats, Heights
from ..errors import EarthworksError
from ..field.grid import Grid, Ground, Window, interpolate
from ..field.samples import Cloud
from ..geometry.region import Region
from ..kernels.blocks import SIDE, gather

#: The most samples in a window that is read, along a line and otherwise.
_ALONG, _COMPACT = 300**2, 512**2


class Surveyed(NamedTuple):
    """Some samples of the grid, with the terrain's heights."""

    batch: Batch
    #: The ground that each lane stands for. It is zero where there is no data.
    areas: Heights


class Survey:
    """Reads `ground` under `stack`, and remembers where, to know when the answers go stale.

    With `independent` it reads the terrain as such an edit sees it.
    """

    def __init__(self, ground: Ground | None, stack: Stack, *, independent: bool = False) -> None:
        self._ground, self._stack, self._independent = ground, stack, independent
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

    def on(self, ground: Ground) -> "Survey":
        """Of the same surface on another grid. What it reads counts as read by this one."""
        other = Survey(ground, self._stack, independent=self._independent)
        other._regions = self._regions
        return other

    def heights_along(self, line: Floats) -> Floats:
        """Heights at a line's (n, 2+) points."""
        return self.heights_at(Cloud.of(np.asarray(line, np.float64))).astype(np.float64)

    def heights_at(self, places: Cloud) -> Heights:
        """Edits count at the very place, however coarse the grid. NaN where there is no ground."""
        heights = interpolate(self.ground, *places.axes).astype(np.float32)
        self._visit(Region.around(*places.axes)).apply(places, heights)
        return heights

    def windows(self, region: Region) -> Iterator[tuple[Window, Heights]]:
        """Yield windows that cover a region and do not overlap, each with its heights."""
        terrain = Graded(self.ground, self._visit(region))
        return ((window, terrain.read(window)) for window in windows_over(region, terrain.grid))

    def batches(self, region: Region, on_top: Grading | None = None) -> Iterator[Surveyed]:
        """Yield the samples in a region, each once. A grading `on_top` is left to be applied."""
        grid, berth = self.ground.grid, on_top.berth if on_top else 0.0
        below = self._visit(region, berth).gradings
        self.include(region.grown(berth))
        for window in windows_over(region, grid):
            # Filled up to whole blocks with samples that have no data, so that none is repeated.
            rows, cols = (-(-count // SIDE) * SIDE for count in window.shape)
            south, west = window.row_start, window.col_start
            whole = Window(south, south + rows, west, west + cols)
            heights = np.full((rows, cols), np.nan, np.float32)
            heights[window.within(whole)] = self.ground.read(window)
            areas = ~np.isnan(heights) * np.float32(math.prod(grid.cell_size))
            if not grid.whole.holds(window.grown(1)):
                areas *= (grid.areas(whole) / math.prod(grid.cell_size)).astype(np.float32)
            for blocks in grid.samples(whole).batches(region):
                gradings = [*below, on_top] if on_top else below
                batch = Batch(blocks, gather(blocks, heights.ravel()), gradings)
                batch.apply(len(below))
                yield Surveyed(batch, gather(blocks, areas.ravel()))

    def protected_in(self, region: Region) -> list[Grading]:
        """The gradings whose protected footprints reach into a region."""
        self.include(region)
        near = self._stack.meeting(region.bounds)
        return [each for each in near if each.protected and each.protected.region.meets(region)]

    def include(self, region: Region) -> None:
        """Count a region as read."""
        self._regions.append(region)

    def _visit(self, region: Region, berth: float = 0.0) -> Stack:
        """Note that `region` is read, and return the gradings that matter there."""
        self.include(region)
        return self._stack.near(region, independent=self._independent, berth=berth)


def windows_over(region: Region, grid: Grid) -> Iterator[Window]:
    """Few windows of much the same size, since a small one costs nearly as much as a large one."""
    most = _ALONG if region.area < math.prod(region.bounds.size) / 2 else _COMPACT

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
