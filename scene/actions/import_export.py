"""Between files and terrains."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.apply.masks import CHANGE
from ...core.field.map_position import MapPosition
from ...core.progress import Stage
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.resample import moved_to, padded
from ...formats.files import naming, printable
from ...formats.geo.placing import MappedGrid
from ...formats.reading.heightmaps import HeightmapInfo, reading_heightmap
from ...formats.report import write_report
from ...formats.writing.heightmaps import Format, writing_with_masks
from ...formats.writing.layout import resampling_notes
from ..data import units
from ..data.members import curves_of
from ..data.transforms import transformed
from ..slicing import Steps, sliced, staged
from ..tiles.base import Tiles
from ..update import quantities, state
from . import creating, querying, reshaping, waiting
from .scene_map import SceneMap, positioned, set_stretch


def map_position(tiles: Tiles, scene: Scene) -> MapPosition | None:
    """Where a terrain lies on a map: by its file or, if made of its objects, by the scene's."""
    tied = SceneMap.of(scene)
    if tiles.map_position or not tied or (tiles.created and units.STRETCH not in tiles.root):
        return tiles.map_position
    return tied.position_of(tiles)


def map_coordinates(tiles: Tiles, position: MapPosition, point: Any) -> tuple[float, float]:
    """Where a point of the world lies on a terrain's map."""
    plan = transformed(tiles.frame.from_world, np.array([point]))[0, :2]
    col, row = ((plan - tiles.grid.origin) / tiles.grid.cell_size).tolist()
    return position.at(col, row)


def mapped_grid(tiles: Tiles) -> MappedGrid:
    """A terrain as files see it, in metres."""
    grid = units.scaled_grid(tiles.grid, units.metres_of(tiles.root))
    return MappedGrid(grid, map_position(tiles, units.scene_of(tiles.root)))


def mapped_field(root: Object, field: Heightfield) -> Heightfield:
    """A terrain's heights as files see them: in metres, and on its map."""
    field = units.scaled_field(field, units.metres_of(root))
    mapped = mapped_grid(state.evaluation_of(root).placed())
    return replace(field, map_position=moved_to(mapped.map_position, mapped.grid, field.grid))


def export_heightmap(
    root: Object, path: Path, cell_size: float | None, *, masks: bool, **layout: Any
) -> Steps[list[str]]:
    """`layout` is the `preset` and `tile_size` of `write_heightmap`. Masks go beside the file."""
    cell = (cell_size, cell_size) if cell_size else None
    metres = units.metres_of(root)
    form = Format(**layout)
    field, notes = yield from _bedded(root, cell, path, form)
    found = (yield from querying.masks(root, cell)) if masks else {}
    beside = {
        _file_name(name): units.scaled_field(mask, metres, heights=False)
        for name, mask in found.items()
        if name != CHANGE
    }
    del found  # which holds one more mask, as large as the terrain
    wrote, *told = yield from sliced(writing_with_masks, field, beside, path, form)
    return [wrote, *notes, *told]


def _bedded(
    root: Object, cell_size: querying.Cell | None, path: Path, form: Format
) -> Steps[tuple[Heightfield, list[str]]]:
    """The terrain on the grid that is written, since resampling could lift it through a road."""
    terrain, tiles = yield from reshaping.making_whole(root)
    own, bedding = querying.grid_with(tiles, cell_size), terrain.outcome.bedding(tiles)
    with naming(path):
        grid = form.grid_for(own, path)
    heights = yield from sliced(
        bedding.heights_on, padded(partial(querying.ground_on, tiles), own, grid)
    )
    notes = resampling_notes(own, grid, form.engine) if form.engine else []
    notes += bedding.notes_for(grid, units.metres_of(root))
    return mapped_field(root, Heightfield(heights, grid.cell_size, grid.origin)), notes


def _file_name(mask: str) -> str:
    return str(bpy.path.clean_name(mask.removeprefix("earthworks_")))


def export_report(root: Object, path: Path) -> Steps[None]:
    """Every edit's cut and fill, and the total, in the scene's metres or feet."""
    terrain = state.evaluation_of(root)
    yield from waiting.updating(terrain)
    terrain.update_now()
    curves, rows = curves_of(root), []
    for done, curve in enumerate(curves):
        yield Stage("Measuring", done / len(curves))
        moved = yield from quantities.measuring(terrain, curve)
        rows.append((curve.name, moved))
    unit, scale = units.shown_in(units.scene_of(root))
    total = yield from staged(sliced(quantities.measurer(terrain).total), Stage("Adding up"), 20)
    write_report(rows, path, total=total, unit=unit, scale=scale)


def suggested_scale(info: HeightmapInfo) -> tuple[float, tuple[float, float] | None]:
    """A width for a file with none, and a height range unless its values are heights, in metres."""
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
    """Return the new terrain's root, and what to tell. The options are `read_heightmap`'s."""
    field = yield from sliced(reading_heightmap, paths, **options)
    return (yield from terrain_of(field, paths, scene, painted=painted, resized=resized))


def terrain_of(
    field: Heightfield, paths: Sequence[Path], scene: Scene, *, painted: bool, resized: bool = False
) -> Steps[tuple[Object, list[str]]]:
    """The same, of the ground that has been read from some files."""
    field, notes, z, stretch = yield from positioned(field, scene, resized=resized)
    voids = int(np.count_nonzero(np.isnan(field.heights)))
    name = paths[0].name.split(".")[0] if len(paths) == 1 else paths[0].parent.name
    root = yield from creating.create(field, printable(name) or "Terrain", painted=painted)
    root.location.z += z
    if stretch != 1:
        set_stretch(root, stretch)
    rows, cols = field.heights.shape
    sides = state.evaluation_of(root).placed().extent.size
    size = " x ".join(units.measure(scene, side) for side in sides)
    told = f"Imported {cols} x {rows} samples, {size}"
    if voids:
        told += f"; {voids:,} with no data are holes"
    return root, [*notes, told]
