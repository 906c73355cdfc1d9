"""Import a terrain from heightmaps or from points, and import edits from vector files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, LayerCollection, Object, Scene

from ....core.apply.layer_options import Layer
from ....core.edits.shapes import Edit
from ....core.errors import EarthworksError
from ....core.progress import Stage
from ....core.terrain.heightfield import Heightfield
from ....formats.edits.options import Choices
from ....formats.edits.reader import load_edits
from ....formats.files import make_printable
from ....formats.heightmaps import HeightmapInfo, load_heightmap
from ....formats.placement import LazyGround
from ...data import units
from ...data.members import collection_of, layer_of
from ...data.settings import terrain_settings
from ...slicing import Steps, sliced
from ...tiles.base import Tiles
from ...update import state
from .. import queries, updates
from ..edits.new_edits import push_shape
from ..edits.options import provide_surfaces
from ..terrain import appearance, creation, scene_map
from ..terrain.paint import merge_layers
from .properties import store_properties

#: More curves than this go in an excluded collection, so that Blender need not draw them.
MANY_CURVES = 100


def suggest_scale(info: HeightmapInfo) -> tuple[float, tuple[float, float] | None]:
    """Guess a heightmap's width, and the heights of black and white, in metres.

    Those heights are None if the file's values seem to be heights already.
    """
    (low, high), (black, white) = info.value_range, info.full_range
    cells = info.shape[1] - 1
    width = info.cell_size[0] * cells if info.cell_size else float(cells)
    if info.in_metres or (white != 255 and 2 < high < 9000):
        return (width if info.cell_size else max(width, 10.0 * round(high - low, -1))), None
    relief = width / 6 * (white - black) / ((high - low) or 1)
    return width, (0.0, float(f"{relief:.2g}"))


def import_heightmap(
    paths: Sequence[Path],
    scene: Scene,
    *,
    painted: bool = False,
    resized: bool = False,
    **options: Any,
) -> Steps[tuple[Object, list[str]]]:
    """Return the new terrain's root, and notes. The options are those of `read_heightmap`."""
    field = yield from sliced(load_heightmap, paths, **options)
    return (yield from import_ground(field, paths, scene, painted=painted, resized=resized))


def import_ground(
    field: Heightfield, paths: Sequence[Path], scene: Scene, *, painted: bool, resized: bool = False
) -> Steps[tuple[Object, list[str]]]:
    """Make a terrain of ground in metres, named after its files. Return its root, and notes."""
    field, notes, z, stretch = yield from scene_map.place_ground(field, scene, resized=resized)
    name = paths[0].name.split(".")[0] if len(paths) == 1 else paths[0].parent.name
    name = make_printable(name) or "Terrain"
    root = yield from creation.create_terrain(field, name, painted=painted)
    root.location.z += z
    if stretch != 1:
        scene_map.set_stretch(root, stretch)
    rows, cols = field.heights.shape
    sides = state.live_terrain_of(root).placed().extent.size
    size = " x ".join(units.measure(scene, side) for side in sides)
    summary = f"Imported {cols} x {rows} samples, {size}"
    if voids := np.count_nonzero(np.isnan(field.heights)):
        summary += f"; {voids:,} with no data are holes"
    return root, [*notes, summary]


def suggest_sizes(root: Object) -> dict[str, float]:
    """The lengths that a map's features start with, which go by the width of a road."""
    width = queries.choose_road_width(state.live_terrain_of(root).placed())
    return {"width": width, "blend_width": 2 * width, "smoothing": 10 * width}


def import_edits(
    root: Object, paths: Sequence[Path], choices: Choices, *, surfaces: bool = False
) -> Steps[list[str]]:
    """Add the edits of vector files on top of the stack, in a collection of their own.

    The lengths among `choices` are in Blender units. With `surfaces`, the terrain gets its
    surfaces if the edits need them.
    """
    tiles, metres = state.live_terrain_of(root).placed(), units.metres_of(root)
    mapped, ground = scene_map.find_mapped_grid(tiles), tiles.ground
    lazy_ground = LazyGround(
        mapped.grid, mapped.map_position, lambda part: ground.read(part) * np.float32(metres)
    )
    in_metres = replace(
        choices,
        defaults=units.scale_options(choices.defaults, metres),
        plain=units.scale_options(choices.plain, metres),
        usual_width=choices.usual_width and choices.usual_width * metres,
    )
    named, notes, paint = [], [], list[Layer]()
    for path in paths:
        file = yield from sliced(load_edits, path, lazy_ground, in_metres)
        if not file.edits:
            raise EarthworksError(f"{path.name} has no features")
        label = f"{make_printable(path.name)}: " if len(paths) > 1 else ""
        notes.append(label + file.summary)
        paint += (units.scale_layer(each, 1 / metres) for each in file.paint)
        for edit, name, properties in zip(file.edits, file.names, file.properties, strict=True):
            named.append((units.scale_edit(edit, 1 / metres), name, properties))
    for mask in {edit.mask for edit, _, _ in named} - {""}:
        tiles.require_free(mask)
    yield from _push_all(tiles, named, make_printable(paths[0].stem), surfaces=surfaces)
    if paint:
        merge_layers(root, paint)
    if len(named) > MANY_CURVES:
        notes.append("Their collection is excluded, for speed; they count all the same")
    return notes


def _push_all(
    tiles: Tiles,
    named: Sequence[tuple[Edit, str, Mapping[str, Any]]],
    title: str,
    *,
    surfaces: bool,
) -> Steps[None]:
    """Make a curve of each edit, and grade. Cancelling removes them, and any new surfaces."""
    root, terrain = tiles.root, state.live_terrain_of(tiles.root)
    settings, collection = terrain_settings(root), bpy.data.collections.new(title)
    count, active, had_surfaces = len(settings.stack), settings.active, bool(settings.surfaces)
    is_grading = False
    try:
        for done, (edit, name, properties) in enumerate(named, 1):
            store_properties(push_shape(tiles, edit, name, collection, {}), properties)
            yield Stage("Making curves", done / len(named))
        collection_of(root).children.link(collection)
        if len(named) > MANY_CURVES:
            _exclude(layer_of(root).layer_collection, collection)
        if surfaces:
            provide_surfaces(root, collection.objects[:], exact_edges=True)
        if is_grading := settings.live:
            terrain.mark_stale()
            yield from updates.update_in_steps(terrain)
    except BaseException as error:
        for index in reversed(range(count, len(settings.stack))):
            settings.stack.remove(index)
        settings.active, curves = active, collection.objects[:]
        bpy.data.batch_remove([collection, *curves, *(curve.data for curve in curves)])
        terrain.mark_stale()
        if not had_surfaces:
            appearance.remove_surfaces(root, keep=False)
        if is_grading and isinstance(error, GeneratorExit):  # some tiles may show the edits
            terrain.update_now()
        raise


def _exclude(layer: LayerCollection, collection: Collection) -> None:
    for child in layer.children:
        if child.collection == collection:
            child.exclude = True
        _exclude(child, collection)
