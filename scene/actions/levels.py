"""Export Level: a terrain's heights, paint layers and surfaces, for a game engine."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from bpy.types import Object

from ...core.meshing.colouring import MATERIALS
from ...formats.writing.heightmaps import Export
from ...formats.writing.level import Level, engine_for, writing_level
from ...formats.writing.meshes import surface_models
from ..data import units
from ..data.members import surfaces_of
from ..slicing import Steps, sliced
from . import models, querying, reshaping
from .surfacing import meshing


def export_level(
    root: Object, folder: Path, preset: str, cell_size: tuple[float, float] | None
) -> Steps[Export]:
    engine_for(preset)
    terrain, tiles = yield from reshaping.making_whole(root)
    found = models.shown(root, tiles, surfaces_of(root))
    if not surfaces_of(root):
        made = yield from meshing(terrain)
        found += surface_models({kind: made.mesh(kind) for kind in MATERIALS})
    level = Level(
        tiles.grid,
        partial(querying.ground_on, tiles),
        terrain.outcome.bedding(tiles),
        models.one_of_each(found),
        units.metres_of(root),
        tiles.frame.offset,
        cell_size,
        tiles.baked,
    )
    export = yield from sliced(writing_level, level, folder, preset)
    if not np.allclose(tiles.frame.axes, np.eye(2)):
        told = "The terrain is turned, and is exported along its own axes"
        export = replace(export, lines=(*export.lines, told))
    return export
