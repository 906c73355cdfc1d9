"""Add water that finds its own shore: a terrain's sea, and the lake that fills a hollow."""

import math

import numpy as np
from bpy.types import Object

from ....core.apply.areas import AreaFootprint
from ....core.apply.stack import Graded
from ....core.arrays import Floats
from ....core.basins import plan_lake, plan_sea
from ....core.edits.options import OPTIONS
from ....core.edits.presets import metre_for
from ....core.edits.shapes import Area
from ....core.field.samples import Cloud
from ....core.geometry.lines import divide_line
from ...data import units
from ...data.members import collection_of, curves_of, surfaces_of
from ...data.settings import require_editable
from ...data.transforms import transform_points
from ...materials.surfaces import default_material, is_opaque_water
from ...update import state
from ...update.live_terrain import LiveTerrain
from .. import stack
from ..terrain import appearance
from .new_edits import push_shape
from .options import change_options


def add_sea(root: Object, height: float | None = None) -> Object:
    """Put a sea at the bottom of the stack, at a `height` or at one that suits the terrain.

    A terrain has one sea. If it has it already, that takes any `height` and is returned.
    """
    require_editable(root)
    height, terrain = OPTIONS["height"].check("height", height), state.live_terrain_of(root)
    tiles = terrain.update_now()
    if sea := _find_sea(terrain):
        change_options(sea, {} if height is None else {"height": height, "offset": 0.0})
        return sea
    shape = plan_sea(Graded(tiles.ground, terrain.outcome.stack), height, 1 / units.metres_of(root))
    return _insert(root, shape, "Sea", 0)


def fill_lake(root: Object, point: Floats) -> Object:
    """Add the lake that would fill the hollow at an (x, y) of the world, as the terrain is now."""
    require_editable(root)
    terrain = state.live_terrain_of(root)
    tiles, outcome = terrain.update_now(), terrain.outcome
    place = transform_points(tiles.frame.from_world, np.array([[point[0], point[1], 0.0]]))
    floods = (each for each in outcome.stack.floods if each.outline.covers(Cloud.of(place))[0])
    flooded = max((each.level for each in floods), default=-math.inf)
    ground = Graded(tiles.ground, outcome.stack)
    lake = plan_lake(ground, place[0], tiles.precision.tolerance, flooded)
    return _insert(root, lake, "Lake", _find_first_drowned(terrain, lake))


def _find_sea(terrain: LiveTerrain) -> Object | None:
    """The curve of a flood that takes in all of the terrain."""
    corners = Cloud.of(np.take(terrain.placed().extent, [(0, 1), (2, 1), (2, 3), (0, 3)]))
    for curve in curves_of(terrain.root):
        floods = (each.grading and each.grading.flood for each in terrain.outcome.of(curve))
        if any(each and each.outline.covers(corners).all() for each in floods):
            return curve
    return None


def _find_first_drowned(terrain: LiveTerrain, lake: Area) -> int:
    """The index of the first road or river that runs under a lake, or else the top of the stack.

    The lake goes below that, to be bridged or joined. It stays above a road that is its dam.
    """
    outline, outcome = AreaFootprint(lake.rings), terrain.outcome
    for index, result in zip(outcome.curve_indices, outcome.resolved, strict=True):
        if index >= 0 and result.lines and result.edit.is_corridor and result.edit.protect:
            line = divide_line(result.lines[0], result.edit.breadth or math.inf)
            if (outline.covers(Cloud.of(line)) & (line[:, 2] < (lake.height or 0.0))).any():
                return index
    return -1


@state.paused()
def _insert(root: Object, shape: Area, name: str, index: int) -> Object:
    tiles = state.live_terrain_of(root).placed()
    curve = push_shape(tiles, shape, name, collection_of(root), {})
    stack.move(root, curve, index)
    if "water" not in surfaces_of(root):
        appearance.create_surfaces(root)
    _renew_water(root)
    return curve


def _renew_water(root: Object) -> None:
    """Replace the default water of an older file, which shows no depth and has no horizon."""
    side = max(state.live_terrain_of(root).placed().extent.size)
    for slot in surfaces_of(root)["water"].material_slots:
        if is_opaque_water(old := slot.material):
            old.use_fake_user = True  # the user may have changed it
            slot.material = default_material("water", metre_for(side, 1 / units.metres_of(root)))
