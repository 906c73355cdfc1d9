"""The ends of open lines. Side 0 is the start, and side 1 the end."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from .lines import Run

#: Two ends face one another if the line that they make turns by no more than this cosine.
_FACING = np.cos(np.radians(105))


def outward(points: Floats, side: int) -> Floats:
    """How each column changes for each metre past an end. The first two are the heading."""
    inward = points[::-1] if side else points
    step = inward[0] - inward[(inward[:, :2] != inward[0, :2]).any(axis=1).argmax()]
    return np.asarray(step / np.hypot(*step[:2]))


def end_facing(
    runs: Sequence[Run], point: Floats, heading: Floats, within: float
) -> tuple[int, int] | None:
    """The run and side of the nearest round end that a line ending at `point` can go on into."""
    ends = [
        (float(np.hypot(*(run.points[-side, :2] - point))), index, side)
        for index, run in enumerate(runs)
        for side in (0, 1)
        if not (run.closed or run.square[side])
    ]
    for distance, index, side in sorted(ends):
        if distance <= within and -outward(runs[index].points, side)[:2] @ heading >= _FACING:
            return index, side
    return None


def squared(run: Run, side: int) -> Run:
    return run._replace(square=(run.square[0] or not side, run.square[1] or bool(side)))


def run_on(run: Run, side: int, length: float) -> Run:
    """The run with one more straight edge, at the grade of its last."""
    point = run.points[-side].copy()
    point[:3] += length * outward(run.points, side)[:3]
    return run._replace(points=np.vstack([run.points, point] if side else [point, run.points]))
