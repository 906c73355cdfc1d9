"""Read ground that is slow to read, as a job."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Heights
from ..jobs import Job, Stage
from .grid import Ground, Window


def gathering(
    ground: Ground, window: Window, stage: str, pieces: Iterable[Window] = ()
) -> Job[Heights]:
    """`ground.read(window)`. Give the `pieces` that cover it if some read faster than others."""
    heights, pieces = np.empty(window.shape, np.float32), list(pieces or window.pieces())
    for done, piece in enumerate(pieces, 1):
        heights[piece.within(window)] = ground.read(piece)
        yield Stage(stage, done / len(pieces))
    return heights
