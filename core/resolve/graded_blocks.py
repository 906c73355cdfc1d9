"""The terrain in the middle of a resolve, as the edits that are done so far leave it."""

from dataclasses import dataclass
from functools import lru_cache, partial

from ..apply.protection import Protection
from ..apply.stack import Stack
from ..arrays import Heights
from ..field.grid import Ground, Window

#: The side of a block in samples, and how many are kept: 64 MB.
_SIDE, _MOST_BLOCKS = 32, 1 << 13
#: It pays for a window of up to this side, under more gradings than this.
_WIDEST, _CROWD = 256, 12


@dataclass
class _Block:
    heights: Heights
    protection: Protection
    #: How many of the stack's edits the heights show.
    depth: int = 0


class GradedBlocks:
    """Keeps blocks of graded heights, so that a crowd is not applied anew for each of its edits.

    Each stack that it is given must start with the one before.
    """

    def __init__(self, ground: Ground) -> None:
        self.ground = ground
        self._block = lru_cache(_MOST_BLOCKS)(
            lambda window: _Block(ground.read(window), Protection(ground.grid.samples(window)))
        )

    def suits(self, window: Window, stack: Stack) -> bool:
        rect = self.ground.grid.rect_of(window)
        return max(window.shape) <= _WIDEST and stack.count_around(rect) > _CROWD

    def read(self, window: Window, stack: Stack) -> Heights:
        return self.ground.grid.stitched(window, _SIDE, partial(self._graded, stack=stack))

    def _graded(self, window: Window, stack: Stack) -> Heights:
        block = self._block(window)
        stack.after(block.depth).apply(
            self.ground.grid.samples(window), block.heights, block.protection
        )
        block.depth = stack.depth
        return block.heights
