"""Between vector files and a terrain's edits."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ...core.edits.presets import road_width_on
from ...core.edits.shapes import Edit
from ...core.errors import EarthworksError
from ...core.progress import Stage
from ...formats.edits.making import Choices
from ...formats.edits.read import reading_edits
from ...formats.edits.site import Site
from ...formats.edits.write import writing_edits
from ...formats.files import printable
from ..data import units
from ..data.members import collection_of, curves_of, layer_of
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from ..update import state
from . import furnishing, stacking, surfacing, waiting
from .import_export import mapped_grid

#: More curves than this go in an excluded collection, so that Blender need not draw them.
MANY_CURVES = 100


def import_edits(
    root: Object, paths: Sequence[Path], choices: Choices, *, surfaces: bool = False
) -> Steps[list[str]]:
    """Add the edits of vector files, in a collection of their own. Return what to tell the user.

    The lengths among `choices` are in Blender units.
    """
    tiles = state.evaluation_of(root).placed()
    metres, mapped, ground = units.metres_of(root), mapped_grid(tiles), tiles.ground
    site = Site(
        mapped.grid, mapped.map_position, lambda part: ground.read(part) * np.float32(metres)
    )
    in_metres = replace(
        choices,
        defaults=units.scaled_options(choices.defaults, metres),
        plain=units.scaled_options(choices.plain, metres),
        usual_width=choices.usual_width and choices.usual_width * metres,
    )
    edits, told = [], []
    for path in paths:
        file = yield from sliced(reading_edits, path, site, in_metres)
        if not file.edits:
            raise EarthworksError(f"{path.name} has no features")
        told.append(f"{printable(path.name)}: " * (len(paths) > 1) + file.summary)
        for edit, name in zip(file.edits, file.names, strict=True):
            edits.append((units.scaled_edit(edit, 1 / metres), name))
    for mask in {edit.mask for edit, _ in edits} - {""}:
        tiles.require_free(mask)
    yield from _adding(tiles, edits, printable(paths[0].stem), surfaces)
    if len(edits) > MANY_CURVES:
        told.append("Their collection is excluded, for speed; they count all the same")
    return told


def _adding(
    tiles: Tiles, edits: Sequence[tuple[Edit, str]], title: str, surfaces: bool
) -> Steps[None]:
    """Each edit has its name. Cancelling takes them off, with any surfaces that they brought."""
    root, terrain, grading = tiles.root, state.evaluation_of(tiles.root), False
    had_surfaces = bool(root.earthworks_terrain.surfaces)
    try:
        with stacking.on_trial(root, title) as collection:
            for done, (edit, name) in enumerate(edits, 1):
                stacking.enlist_shape(tiles, edit, name, collection, {})
                yield Stage("Making curves", done / len(edits))
            collection_of(root).children.link(collection)
            if len(edits) > MANY_CURVES:
                _exclude(layer_of(root).layer_collection, collection)
            if surfaces:
                furnishing.provide_surfaces(root, collection.objects[:], exact_edges=True)
            if grading := root.earthworks_terrain.live:
                terrain.mark_stale()
                yield from waiting.updating(terrain)
    except GeneratorExit:
        if not had_surfaces:
            surfacing.end(root, keep=False)
        if grading:  # some tiles may show the edits already
            terrain.update_now()
        raise


def _exclude(layer: bpy.types.LayerCollection, collection: bpy.types.Collection) -> None:
    for child in layer.children:
        if child.collection == collection:
            child.exclude = True
        _exclude(child, collection)


def export_edits(root: Object, path: Path) -> Steps[list[str]]:
    terrain = state.evaluation_of(root)
    yield from waiting.updating(terrain)
    tiles = terrain.update_now()
    curves = curves_of(root)
    named = [(each.edit, curve.name) for curve in curves for each in terrain.outcome.of(curve)]
    if not named:
        raise EarthworksError(f"'{root.name}' has no edit that is neither muted nor broken")
    edits, names = zip(*named, strict=True)
    metres = units.metres_of(root)
    scaled = [units.scaled_edit(edit, metres) for edit in edits]
    yield from sliced(writing_edits, scaled, path, mapped_grid(tiles), names)
    left_out = len(curves) - len(set(names))
    return [f"Wrote {len(edits)} edits" + f"; left out {left_out} muted or broken" * bool(left_out)]


def suggested_options(root: Object) -> dict[str, float]:
    """For the features of a map, which are real roads and buildings whatever the terrain's size."""
    grid = state.evaluation_of(root).placed().grid
    metre = 1 / units.metres_of(root)
    width = road_width_on(max(grid.bounds.size), metre)
    return {"width": width, "blend_width": 2 * width, "smoothing": 10 * width}
