"""Baked paint in the .blend file: a hidden palette that never changes, so copies may share it.

It is tied to the terrain's *anchor*, a space that goes along when the terrain is moved or scaled.
"""

import json
import uuid

import bpy
import numpy as np
from bpy.types import Object, Palette

from ...core.apply.baked import Baked
from ...core.arrays import Floats
from .members import require_found, tiles_of
from .swatches import store_swatches, stored_swatches

#: The rows and columns of a 4 x 4 matrix that concern the plan.
_PLAN = np.ix_([0, 1, 3], [0, 1, 3])


def store(root: Object, baked: Baked, anchor: Floats) -> None:
    """Replace a terrain's baked paint. `anchor` leads from that space to the terrain's frame."""
    old, palette = root.earthworks_terrain.baked_paint, bpy.data.palettes.new(".Earthworks Paint")
    palette.use_fake_user = False
    store_swatches(palette, baked.swatches)
    placement = (np.array(baked.placement) @ anchor[_PLAN]).tolist()
    palette["layout"] = json.dumps([baked.layers, baked.masks, baked.reach, placement])
    palette["identity"] = uuid.uuid4().hex
    root.earthworks_terrain.baked_paint = palette
    for obj in tiles_of(root):
        obj.earthworks_tile.baked_paint = palette
    if old and not old.users:
        bpy.data.palettes.remove(old)


def load(palette: Palette, anchor: Floats) -> Baked:
    """As it lies in the terrain's frame now."""
    require_found(palette)
    layers, masks, reach, placement = json.loads(palette["layout"])
    placed = tuple(map(tuple, (placement @ np.linalg.inv(anchor[_PLAN])).tolist()))
    swatches = stored_swatches(palette)
    return Baked(palette["identity"], tuple(layers), tuple(masks), reach, placed, swatches)
