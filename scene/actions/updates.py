"""Bring a terrain up to date before or after an action, all at once or in steps."""

from math import inf

from bpy.types import Object

from ...core.errors import EarthworksError
from ...core.geometry.region import Rect
from ...core.progress import Stage
from ..data.members import layer_of
from ..data.settings import terrain_settings
from ..slicing import Steps, staged
from ..tiles.base import Tiles
from ..update import state
from ..update.live_terrain import LiveTerrain

_EVERYWHERE = Rect(-inf, -inf, inf, inf)
_VERTICES_A_STEP = 500_000


def update_in_steps(terrain: LiveTerrain, *, committed: bool = False) -> Steps[None]:
    """Bring the tiles up to date with the changes that Blender has reported.

    With `committed`, the action has made its change already, so the user cannot cancel.
    """
    layer, stage = layer_of(terrain.root), Stage("Grading", committed=committed)
    with state.paused():
        layer.update()
        if terrain.pending:
            terrain.end_draft()
            steps = terrain.steps(layer.depsgraph, _VERTICES_A_STEP)
            yield from staged(steps, stage, 4 + 3 * len(terrain_settings(terrain.root).stack))


def update_fully(root: Object) -> tuple[LiveTerrain, Tiles]:
    """Read every curve again, and take the hand work on every tile into the ground."""
    _require_not_sculpted(root)
    terrain = state.live_terrain_of(root)
    return terrain, terrain.update_now(within=_EVERYWHERE)


def update_fully_in_steps(root: Object) -> Steps[tuple[LiveTerrain, Tiles]]:
    """As `update_fully`, but the part that may take long is done first, in steps."""
    _require_not_sculpted(root)
    yield from update_in_steps(state.live_terrain_of(root))
    return update_fully(root)


def _require_not_sculpted(root: Object) -> None:
    if terrain_settings(root).sculpt:
        raise EarthworksError(f"'{root.name}' is open for sculpting. Finish that first")


def refresh(root: Object) -> None:
    """Update a terrain after an action has changed its tiles or its ground."""
    terrain = state.live_terrain_of(root)
    terrain.forget_objects()
    terrain.update_now()
    terrain.shade()


def refresh_in_steps(root: Object) -> Steps[None]:
    """As `refresh`, in steps that cannot be cancelled."""
    terrain = state.live_terrain_of(root)
    terrain.forget_objects()
    yield from update_in_steps(terrain, committed=True)
    count = len(terrain.placed().find_unshaded())
    for done in range(count):
        yield Stage("Shading", done / count, committed=True)
        terrain.shade(most=1)
