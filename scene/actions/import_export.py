"""Between files and terrains."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.apply.masks import CHANGE
from ...core.field.map_position import MapPosition
from ...core.jobs import Job, Stage, as_part, staged
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.resample import moved_to
from ...formats.files import printable
from ...formats.geo import maps
from ...formats.geo.placing import MappedGrid
from ...formats.reading.heightmaps import HeightmapInfo, reading_heightmap
from ...formats.report import write_report
from ...formats.writing.heightmaps import Format, writing_with_masks
from ..data import units
from ..data.members import curves_of
from ..data.transforms import transformed
from ..tiles.base import Tiles
from ..update import quantities, state
from . import creating, querying, waiting


class _SceneMap(NamedTuple):
    """The map that BlenderGIS has tied a scene to: its CRS, and the coordinates of the origin."""

    crs: str
    origin: tuple[float, float]

    @classmethod
    def of(cls, scene: Scene) -> "_SceneMap | None":
        if not all(key in scene for key in ("SRID", "crs x", "crs y")):
            return None
        crs = str(scene["SRID"])
        return cls(f"EPSG:{crs}" if crs.isdigit() else crs, (scene["crs x"], scene["crs y"]))


def positioned(field: Heightfield, scene: Scene) -> tuple[Heightfield, list[str]]:
    """Centre a heightfield on the origin, unless BlenderGIS has tied that to a map."""
    width, depth = field.grid.bounds.size
    centred = replace(field, origin=(-width / 2, -depth / 2))
    position, tied = field.map_position, _SceneMap.of(scene)
    if not (position and position.crs and tied):
        return centred, []
    rows, cols = field.heights.shape
    middle = np.array([position.at((cols - 1) / 2, (rows - 1) / 2)])
    x, y = maps.reprojected(middle, position.crs, tied.crs)[0] - tied.origin
    if maps.in_degrees(tied.crs) or not np.isfinite(x + y):
        return centred, [f"Centred it, since the scene's map ({tied.crs}) cannot place it"]
    x, y = np.multiply((x, y), maps.linear_unit(tied.crs))
    placed = replace(field, origin=(x - width / 2, y - depth / 2))
    return placed, ["Placed by the BlenderGIS origin"]


def map_position(tiles: Tiles, scene: Scene) -> MapPosition | None:
    """Where a terrain lies on a map: by its file or, for adopted meshes, by BlenderGIS."""
    tied = _SceneMap.of(scene)
    if tiles.map_position or not tied or tiles.root.earthworks_terrain.ground:
        return tiles.map_position
    (dx, dy), (x, y) = tiles.grid.cell_size, np.add(tiles.grid.origin, tied.origin).tolist()
    return MapPosition((dx, 0.0, x, 0.0, dy, y), tied.crs)


def map_coordinates(tiles: Tiles, position: MapPosition, point: Any) -> tuple[float, float]:
    """Where a point of the world lies on a terrain's map."""
    plan = transformed(tiles.frame.from_world, np.array([point]))[0, :2]
    col, row = ((plan - tiles.grid.origin) / tiles.grid.cell_size).tolist()
    return position.at(col, row)


def mapped_grid(tiles: Tiles) -> MappedGrid:
    """A terrain as files see it, in metres."""
    grid = units.scaled_grid(tiles.grid, metres_of(tiles.root))
    return MappedGrid(grid, map_position(tiles, units.scene_of(tiles.root)))


def metres_of(root: Object) -> float:
    return units.metres_in(units.scene_of(root))


def export_heightmap(
    root: Object, path: Path, cell_size: float | None, *, masks: bool, **layout: Any
) -> Job[list[str]]:
    """`layout` is the `preset` and `tile_size` of `write_heightmap`. Masks go beside the file."""
    cell = (cell_size, cell_size) if cell_size else None
    metres = metres_of(root)
    field = units.scaled_field((yield from querying.heightfield(root, cell, graded=True)), metres)
    mapped = mapped_grid(state.evaluation_of(root).placed())
    field = replace(field, map_position=moved_to(mapped.map_position, mapped.grid, field.grid))
    found = (yield from querying.masks(root, cell)) if masks else {}
    beside = {
        _file_name(name): units.scaled_field(mask, metres, heights=False)
        for name, mask in found.items()
        if name != CHANGE
    }
    del found  # which holds one more mask, as large as the terrain
    return (yield from writing_with_masks(field, beside, path, Format(**layout)))


def _file_name(mask: str) -> str:
    return str(bpy.path.clean_name(mask.removeprefix("earthworks_")))


def export_report(root: Object, path: Path) -> Job[None]:
    """Every edit's cut and fill, in the scene's metres or feet."""
    terrain = state.evaluation_of(root)
    yield from waiting.updating(terrain)
    terrain.update_now()
    curves, rows = curves_of(root), []
    for done, curve in enumerate(curves):
        steps = quantities.measuring(terrain, curve)
        moved = yield from as_part(staged(steps, Stage(""), 8), "Measuring", done, len(curves))
        rows.append((curve.name, moved))
    unit, scale = units.shown_in(units.scene_of(root))
    write_report(rows, path, unit=unit, scale=scale)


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
    paths: Sequence[Path], scene: Scene, *, painted: bool = False, **options: Any
) -> Job[tuple[Object, list[str]]]:
    """Return the new terrain's root, and what to tell. The options are `read_heightmap`'s."""
    field, notes = positioned((yield from reading_heightmap(paths, **options)), scene)
    field = units.scaled_field(field, 1 / units.metres_in(scene))
    voids = int(np.count_nonzero(np.isnan(field.heights)))
    name = paths[0].name.split(".")[0] if len(paths) == 1 else paths[0].parent.name
    root = yield from creating.create(field, printable(name) or "Terrain", painted=painted)
    rows, cols = field.heights.shape
    size = " x ".join(units.measure(scene, side) for side in field.grid.bounds.size)
    told = f"Imported {cols} x {rows} samples, {size}"
    if voids:
        told += f"; {voids:,} with no data are holes"
    return root, [*notes, told]
