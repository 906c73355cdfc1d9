"""Baked paint and frozen edits: a hidden palette that never changes, so copies may share it.

It is tied to the terrain's *anchor*, a space that goes along when the terrain is moved or scaled.
"""

import json
import uuid
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object, Palette

from ...core.apply.baked import Baked
from ...core.arrays import Floats
from ...core.terrain.frozen import Frozen
from .frozen import store_frozen, stored_frozen
from .members import require_found, tiles_of
from .swatches import store_swatches, stored_swatches

#: The rows and columns of a 4 x 4 matrix that concern the plan.
_PLAN = np.ix_([0, 1, 3], [0, 1, 3])


def store(root: Object, baked: Baked | None, frozen: Sequence[Frozen], anchor: Floats) -> None:
    """Replace what a terrain's bakes have kept. `anchor` leads from that space to its frame."""
    old, palette = root.earthworks_terrain.baked_paint, bpy.data.palettes.new(".Earthworks Bake")
    palette.use_fake_user = False
    store_frozen(palette, [each.moved(np.linalg.inv(anchor)) for each in frozen])
    if baked:
        store_swatches(palette, baked.swatches)
        placement = (np.array(baked.placement) @ anchor[_PLAN]).tolist()
        palette["layout"] = json.dumps([baked.layers, baked.masks, baked.reach, placement])
        palette["identity"] = baked.identity or uuid.uuid4().hex
    root.earthworks_terrain.baked_paint = palette
    for obj in tiles_of(root):
        obj.earthworks_tile.baked_paint = palette
    if old and not old.users:
        bpy.data.palettes.remove(old)


def load(palette: Palette, anchor: Floats) -> tuple[Baked | None, list[Frozen]]:
    """As they lie in the terrain's frame now."""
    require_found(palette)
    frozen = [each.moved(anchor) for each in stored_frozen(palette)]
    if "layout" not in palette:
        return None, frozen
    layers, masks, reach, placement = json.loads(palette["layout"])
    placed = tuple(map(tuple, (placement @ np.linalg.inv(anchor[_PLAN])).tolist()))
    swatches = stored_swatches(palette)
    return Baked(palette["identity"], tuple(layers), tuple(masks), reach, placed, swatches), frozen
