"""Read ground that is slow to read, as a job."""

from collections.abc import Callable, Iterable

import numpy as np

from ..arrays import Heights
from ..progress import report
from .grid import Ground, Window


def gathering(
    ground: Ground,
    window: Window,
    stage: str,
    pieces: Iterable[Window] = (),
    *,
    read_each: Callable[[list[Window]], Iterable[Heights]] | None = None,
) -> Heights:
    """`ground.read(window)`. Give the `pieces` that cover it if some read faster than others.

    `read_each` is for ground that can read several at once.
    """
    heights, pieces = np.empty(window.shape, np.float32), list(pieces or window.pieces())
    parts = read_each(pieces) if read_each else map(ground.read, pieces)
    for done, (piece, part) in enumerate(zip(pieces, parts, strict=True), 1):
        heights[piece.within(window)] = part
        report(stage, done / len(pieces))
    return heights
