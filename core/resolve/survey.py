"""Read the terrain as the earlier edits left it, and record where it was read.

An edit has to be resolved again only if the terrain changes within that record.
"""

import math
from collections.abc import Iterator
from copy import copy

import numpy as np

from ..apply.floods import Flood
from ..apply.grading import Grading
from ..apply.stack import Batch, Graded, Stack
from ..arrays import Floats, Heights, Indices
from ..edits.shapes import Edit
from ..errors import EarthworksError
from ..field.grid import Grid, Window
from ..field.ground import Ground, interpolate
from ..field.samples import Cloud
from ..geometry.region import Rect, Region
from ..kernels.blocks import SIDE, gather

#: The most samples in one window: over a region that follows a line, and over a compact one.
_MOST_ALONG_LINE, _MOST_COMPACT = 300**2, 512**2
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class Survey:
    """The terrain that `stack` makes of `ground`.

    Loose points have no ground. Their survey knows only the `height_range` that they lie in, and
    refuses to give heights.
    """

    def __init__(
        self, ground: Ground | None, stack: Stack, height_range: tuple[float, float] = (0.0, 0.0)
    ) -> None:
        self._ground, self._stack, self.height_range = ground, stack, height_range
        self._is_independent = False
        #: The regions read of the real terrain, and of the terrain as an independent edit sees it.
        self._records: tuple[list[Region], list[Region]] = [], []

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

    @property
    def regions(self) -> tuple[Region, Region]:
        """Where the real terrain has been read, and where an independent edit's view of it has.

        The ground's samples have been read up to a cell further.
        """
        real, independent = map(Region.join, self._records)
        return real, independent

    def seen_by(self, edit: Edit) -> "Survey":
        """Return the view that an edit takes its heights from. It shares this survey's record."""
        if not edit.independent:
            return self
        view = copy(self)
        view._is_independent = True
        return view

    def with_ground(self, ground: Ground) -> "Survey":
        """Return a survey of the same surface on another grid. It shares this survey's record."""
        view = copy(self)
        view._ground = ground
        return view

    def with_grading(self, grading: Grading | None) -> "Survey":
        """Return a survey with one more grading on top. It shares this survey's record."""
        view = copy(self)
        view._stack = self._stack.put_on_top(grading)
        return view

    def without_feeders(self, edit: Edit) -> "Survey":
        """Return a survey without the rivers that have met an edit. It shares this one's record."""
        view = copy(self)
        if edit.surface == "water" and any(edit in each.feeds for each in self._stack.gradings):
            view._stack = Stack(None if it and edit in it.feeds else it for it in self._stack.slots)
        return view

    def record(self, region: Region) -> None:
        """Count a region as read."""
        self._records[self._is_independent].append(region)

    def heights_along(self, line: Floats) -> Floats:
        """Return the heights at (n, 2+) points, as `heights_at` does."""
        return self.heights_at(Cloud.of(np.asarray(line, np.float64))).astype(np.float64)

    def heights_at(self, places: Cloud) -> Heights:
        """Return the heights at some places, or NaN where there is no ground.

        The edits are applied at the places themselves, so a coarse grid does not blur them.
        """
        heights = interpolate(self.ground, *places.axes).astype(np.float32)
        self._visit(Region.around(*places.axes)).apply(places, heights)
        return heights

    def read_windows(self, region: Region) -> Iterator[tuple[Window, Heights]]:
        """Yield windows that cover a region and do not overlap, each with its heights."""
        terrain = Graded(self.ground, self._visit(region))
        return ((window, terrain.read(window)) for window in cover_region(region, terrain.grid))

    def read_batches(
        self, region: Region, on_top: Grading | None = None
    ) -> Iterator[tuple[Batch, Heights]]:
        """Yield each sample of a region once, in batches, with the area that each lane stands for.

        A lane with no data has no area. A grading `on_top` is left for the caller to apply.
        """
        grid, berth = self.ground.grid, on_top.berth if on_top else 0.0
        below = self._visit(region, berth).gradings
        gradings, cell_area = [*below, on_top] if on_top else below, math.prod(grid.cell_size)
        self.record(region.grow(berth))
        for window in cover_region(region, grid):
            # A partial block would repeat samples, so pad the window to whole blocks with NaN.
            rows, cols = (math.ceil(count / SIDE) * SIDE for count in window.shape)
            south, west = window.row_start, window.col_start
            padded = Window(south, south + rows, west, west + cols)
            heights = np.full((rows, cols), np.nan, np.float32)
            heights[window.within(padded)] = self.ground.read(window)
            areas = ~np.isnan(heights) * np.float32(cell_area)
            if not grid.whole.holds(window.grow(1)):
                areas *= (grid.areas(padded) / cell_area).astype(np.float32)
            for blocks in grid.samples(padded).batches(region):
                batch = Batch(blocks, gather(blocks, heights.ravel()), gradings)
                batch.apply(len(below))
                yield batch, gather(blocks, areas.ravel())

    def find_protected(self, region: Region) -> list[Grading]:
        """Return the gradings whose protected footprints reach into a region."""
        self.record(region)
        near = self._stack.find_reaching(region.bounds)
        return [each for each in near if each.protected and each.protected.region.meets(region)]

    def find_floods(self, region: Region) -> list[Flood]:
        """Return the floods whose outlines reach into a region."""
        self.record(region)
        near = self._stack.find_reaching(region.bounds)
        return [each.flood for each in near if each.flood and each.region.meets(region)]

    def find_spanning(self, region: Region) -> list[Grading]:
        """Return the gradings that have bridges or tunnels, and reach into a region."""
        self.record(region)
        near = self._stack.find_reaching(region.bounds)
        return [each for each in near if each.spans and each.occupied.meets(region)]

    def _visit(self, region: Region, berth: float = 0.0) -> Stack:
        """Record a region as read, and return the gradings that matter there."""
        self.record(region)
        return self._stack.near(region, independent=self._is_independent, berth=berth)


def cover_region(region: Region, grid: Grid) -> Iterator[Window]:
    """Cover a region with a few windows of similar size: a small one costs nearly as much."""
    is_thin = region.area < math.prod(region.bounds.size) / 2
    most = _MOST_ALONG_LINE if is_thin else _MOST_COMPACT

    def cover(piece: Window) -> Iterator[Window]:
        window = grid.window_of(region.within(grid.rect_of(piece))).clip(piece)
        if math.prod(window.shape) > most:
            for part in window.cut(math.ceil(max(window.shape) / math.sqrt(most))):
                yield from cover(part)
        elif not window.empty:
            yield window

    return cover(grid.window_of(region.bounds))


def spread_probes(region: Region, spacing: float) -> Iterator[Cloud]:
    """Yield places spread evenly over a region, each of which stands for `spacing` squared.

    They give averages and volumes that do not depend on the terrain's cells. They move with the
    region, and some lie just outside it. There is one in each cell of a grid, shifted by a multiple
    of the golden ratio. So no two line up along an axis, and a straight edge that moves takes them
    in one by one.
    """
    if not (spacing > 0 and len(region.boxes)):
        return
    west, south, east, north = region.bounds
    x, y = (west + east) / 2, (south + north) / 2
    cols, rows = (math.ceil(side / 2 / spacing) + 1 for side in region.bounds.size)
    corner = x - cols * spacing, y - rows * spacing
    grid = Grid((2 * rows + 1, 2 * cols + 1), (spacing, spacing), corner)
    region = region.grow(spacing / 2)
    for window in cover_region(region, grid):
        inside = np.zeros(window.shape, bool)
        for box in region.boxes[
            Region.of([grid.rect_of(window)]).find_meeting(region.boxes)
        ].tolist():
            inside[grid.window_of(Rect(*box)).clip(window).within(window)] = True
        row, col = np.nonzero(inside)
        row, col = row + (window.row_start - rows), col + (window.col_start - cols)
        if len(row):
            yield Cloud(x + (col + _jitter(row)) * spacing, y + (row + _jitter(col)) * spacing)


def _jitter(numbers: Indices) -> Floats:
    """This is an odd function, so that the probes of a symmetric shape share its centre."""
    turns = numbers * _GOLDEN_RATIO
    return np.asarray(turns - np.rint(turns))
