"""Judge updates by a fresh start."""

from earthworks.core.apply.stack import Graded
from earthworks.core.geometry.region import merge_rects
from earthworks.core.resolve.stack import resolve_stack, stack_of
from support import same_bits


class Live:
    """Heights that are kept up to date by recomputing only the differences."""

    def __init__(self, ground, edits):
        self.ground, self.resolved = ground, resolve_stack(edits, ground)
        self.heights = ground.apply(edits).heights

    def check_update(self, edits, changed=()):
        last, before = stack_of(self.resolved), self.heights.copy()
        self.resolved = resolve_stack(edits, self.ground, previous=self.resolved, changed=changed)
        stack, grid = stack_of(self.resolved), self.ground.grid
        for rect in merge_rects([*changed, *last.compare(stack)]):
            window = grid.window_of(rect)
            self.heights[window.slices] = Graded(self.ground, stack).read(window)
        assert same_bits(self.heights, self.ground.apply(edits).heights)
        for tile in () if changed else grid.whole.pieces(24):
            if not same_bits(before[tile.slices], self.heights[tile.slices]):
                assert last.fingerprint(grid.rect_of(tile)) != stack.fingerprint(grid.rect_of(tile))
