"""Follow the hand: exactly if that fits a frame, and else with a draft that is finished later."""

import time
from collections.abc import Iterable

from bpy.types import Depsgraph, ViewLayer

from ..data.members import active_curve
from ..slicing import finish
from . import guides, state
from .drafts import Draft
from .draping import MOST_CURVES
from .evaluation import Evaluation

#: Seconds of our own work in a step of a drag, and in a slice of what follows it. The rest of
#: a frame at 60 Hz is for Blender, to take the tiles that were written and to draw.
FRAME, SLICE = 0.010, 0.008
#: Seconds more for the active edit's guides.
_GUIDES = 0.003
#: Any step may be held up. So the drafts begin after this many in a row have overrun, or in the
#: midst of one that has taken so many times too long.
_OVERRUNS, _GRACE = 3, 1.6
#: Seconds without a change after which the hand is still.
STILL = 0.15
#: How many vertices are written at once, in a step of a drag and in a slice.
_IN_FRAME, _IN_SLICE = 300_000, 70_000


def advance(steps: Iterable[object], seconds: float) -> bool:
    """Take steps while another as long as the last would fit the time. Say if they are all done."""
    last = time.perf_counter()
    end = last + seconds
    for _ in steps:
        now = time.perf_counter()
        if now + (now - last) > end:
            return False
        last = now
    return True


@state.paused()
def follow_hand(terrain: Evaluation, depsgraph: Depsgraph, started: float) -> None:
    """The add-on's work on this step `started` at that time, by `time.perf_counter`."""
    if terrain.draft and terrain.tiles and not terrain.heard:  # the change is no concern of ours
        terrain.draft.hide(terrain.tiles, depsgraph)
        return
    terrain.job, cache = None, terrain.curve_cache
    carried = terrain.root_moved and terrain.tiles and terrain.tiles.outdated(depsgraph)
    root = {terrain.root.session_uid} if carried else set()
    if (root or len(cache.stale - cache.tied) > MOST_CURVES) and (
        terrain.draft or root & terrain.slow or not advance(terrain.reading(depsgraph), FRAME)
    ):
        _hold(terrain, root, depsgraph)
        return
    tiles = finish(terrain.reading(depsgraph))
    moved = root or terrain.moved_curves - cache.tied or terrain.moved_curves
    steps = terrain.updating(tiles, depsgraph, _IN_FRAME)
    if not (moved or terrain.draft):
        finish(steps)
    elif not (terrain.draft or moved <= terrain.slow) and advance(steps, _GRACE * FRAME):
        terrain.overruns = terrain.overruns + 1 if time.perf_counter() - started > FRAME else 0
        terrain.slow = moved if terrain.overruns >= _OVERRUNS else set()
    elif root or len(moved | (terrain.draft.curves if terrain.draft else moved)) > MOST_CURVES:
        _hold(terrain, moved, depsgraph)
    else:
        terrain.draft = terrain.draft or Draft()
        read, behind = cache.read, terrain.backlog.indices | terrain.sharp_ground.behind
        terrain.draft.show(
            tiles, terrain.outcome, behind, read, moved, cache.tied, terrain.surfaces, depsgraph
        )
    # Those of a curve with very many splines wait until the hand is still.
    curve = active_curve(terrain.root)
    if curve and curve.session_uid in (terrain.draft.results if terrain.draft else moved):
        advance(guides.work_out(terrain, curve), _GUIDES)


def _hold(terrain: Evaluation, moved: set[int], depsgraph: Depsgraph) -> None:
    """While the whole terrain or a crowd of curves is moved, the tiles are their own draft."""
    draft = terrain.draft = terrain.draft or Draft()
    draft.clear()
    draft.curves, draft.changed, terrain.heard = moved, time.monotonic(), False
    if terrain.tiles and terrain.root.session_uid in moved:  # which leaves the surfaces behind
        draft.surfaces = set(terrain.surfaces.uids)
        draft.hide(terrain.tiles, depsgraph)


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
