"""Follow the hand: exactly if that fits a frame, and else with a draft that is finished later."""

import time

from bpy.types import Depsgraph, ViewLayer

from ...core.steps import Steps, finished
from . import state
from .drafts import Draft
from .evaluation import Evaluation

#: Seconds of our own work in a step of a drag, and in a slice of what follows it.
FRAME, SLICE = 0.025, 0.02
#: Seconds without a change after which the hand is still.
STILL = 0.15
#: How many vertices are written at once, in a step of a drag and in a slice.
_IN_FRAME, _IN_SLICE = 300_000, 70_000


def advance(steps: Steps[object], seconds: float) -> bool:
    """Take steps until the time is up. Return whether they are all done."""
    end = time.perf_counter() + seconds
    return all(time.perf_counter() < end for _ in steps)


@state.paused()
def follow_hand(terrain: Evaluation, depsgraph: Depsgraph) -> None:
    started, terrain.job = time.perf_counter(), None
    steps = terrain.steps(depsgraph, _IN_FRAME)
    next(steps)
    tiles, moved = terrain.tiles, terrain.moved_curves
    if tiles is None or not (moved or terrain.draft):
        finished(steps)
        return
    if not (terrain.draft or moved <= terrain.slow) and advance(steps, FRAME):
        terrain.slow = moved if time.perf_counter() - started > FRAME else set()
        return
    terrain.draft = terrain.draft or Draft()
    read = terrain.curve_cache.read
    terrain.draft.show(tiles, terrain.outcome, terrain.behind, read, moved, depsgraph)


@state.paused()
def finish_slice(terrain: Evaluation, layer: ViewLayer) -> None:
    """Do a slice of the exact work behind a draft, once the hand is still."""
    layer.update()  # so that all that Blender reports next is our own doing
    if terrain.draft is None or time.monotonic() - terrain.draft.changed < STILL:
        return
    if terrain.job is None:
        terrain.job, terrain.draft.seconds = terrain.steps(layer.depsgraph, _IN_SLICE), 0.0
    draft, started = terrain.draft, time.perf_counter()
    done = advance(terrain.job, SLICE)
    draft.seconds += time.perf_counter() - started
    if done:
        terrain.job, terrain.slow = None, draft.curves if draft.seconds > FRAME else set()
        terrain.end_draft()
    terrain.writing = True
    try:
        layer.update()
        if terrain.draft and terrain.tiles:
            terrain.draft.hide(terrain.tiles, layer.depsgraph)
            layer.update()
    finally:
        terrain.writing = False
