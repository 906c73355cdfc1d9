"""The terrain in the middle of a resolve, as the edits that are done so far leave it."""

from functools import partial

from ..apply.stack import Stack
from ..arrays import Heights
from ..field.grid import Ground, Window

#: The side of a block in samples, and how many are kept: 64 MB.
_SIDE, _MOST_BLOCKS = 32, 1 << 14
#: It pays for a window of up to this side, under more gradings than this.
_WIDEST, _CROWD = 256, 12


class Worksite:
    """Keeps blocks of graded heights, so that a crowd is not applied anew for each of its edits.

    Each stack that it is given must start with the one before.
    """

    def __init__(self, ground: Ground) -> None:
        self.ground = ground
        #: Each block's heights, and how much of the stack they show.
        self._blocks: dict[Window, tuple[Heights, int]] = {}

    def suits(self, window: Window, stack: Stack) -> bool:
        rect = self.ground.grid.rect_of(window)
        return max(window.shape) <= _WIDEST and stack.count_around(rect) > _CROWD

    def read(self, window: Window, stack: Stack) -> Heights:
        if len(self._blocks) > _MOST_BLOCKS:
            self._blocks.clear()
        return self.ground.grid.stitched(window, _SIDE, partial(self._graded, stack=stack))

    def _graded(self, block: Window, stack: Stack) -> Heights:
        heights, done = self._blocks.get(block) or (self.ground.read(block), 0)
        stack.after(done).apply(self.ground.grid.samples(block), heights)
        self._blocks[block] = heights, stack.depth
        return heights
