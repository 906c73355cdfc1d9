"""Between files and terrains."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.apply.masks import CHANGE
from ...core.edits.presets import Sizes
from ...core.edits.shapes import Edit
from ...core.errors import EarthworksError
from ...core.field.map_position import MapPosition
from ...core.jobs import Job, Stage, as_part, staged
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.resample import moved_to
from ...formats.files import printable
from ...formats.geo import maps
from ...formats.geo.placing import MappedGrid
from ...formats.geojson.read import reading_edits
from ...formats.geojson.write import writing_edits
from ...formats.reading.heightmaps import HeightmapInfo, reading_heightmap
from ...formats.report import write_report
from ...formats.writing.heightmaps import Format, writing_with_masks
from ..data import units
from ..data.members import collection_of, curves_of, layer_of
from ..data.transforms import transformed
from ..tiles.base import Tiles
from ..update import quantities, state
from . import creating, querying, stacking, waiting

#: More curves than this go in an excluded collection, so that Blender need not draw them.
MANY_CURVES = 100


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


def _mapped(tiles: Tiles) -> MappedGrid:
    """A terrain as files see it, in metres."""
    grid = units.scaled_grid(tiles.grid, _metres(tiles.root))
    return MappedGrid(grid, map_position(tiles, units.scene_of(tiles.root)))


def _metres(root: Object) -> float:
    return units.metres_in(units.scene_of(root))


def import_edits(
    root: Object, path: Path, defaults: Mapping[str, Any], *, file_widths: bool = False
) -> Job[list[str]]:
    """Add a GeoJSON file's edits, in a collection of their own. Return what to tell the user.

    With `file_widths`, the width among `defaults` is only for lines of which the map gives none.
    """
    tiles = state.evaluation_of(root).placed()
    metres = _metres(root)
    options = units.scaled_options(defaults, metres)
    usual_width = options.pop("width") if file_widths else None
    file = yield from reading_edits(path, _mapped(tiles), usual_width, **options)
    edits = [units.scaled_edit(edit, 1 / metres) for edit in file.edits]
    for mask in {edit.mask for edit in file.edits} - {""}:
        tiles.require_free(mask)
    if not file.edits:
        raise EarthworksError(f"{path.name} has no features")
    yield from _adding(tiles, edits, file.names, printable(path.stem))
    told, cell = [file.summary], min(tiles.grid.cell_size)
    if len(edits) > MANY_CURVES:
        told.append("Their collection is excluded, for speed; they count all the same")
    if narrow := sum(edit.breadth < cell for edit in edits):
        cells = units.measure(units.scene_of(root), cell)
        told.append(f"Cells of {cells} are too large to show {narrow}: use Resample")
    return told


def _adding(tiles: Tiles, edits: Sequence[Edit], names: Sequence[str], title: str) -> Job[None]:
    root, terrain, grading = tiles.root, state.evaluation_of(tiles.root), False
    try:
        with stacking.on_trial(root, title) as collection:
            for done, (edit, name) in enumerate(zip(edits, names, strict=True), 1):
                stacking.enlist_shape(tiles, edit, name, collection, {})
                yield Stage("Making curves", done / len(edits))
            collection_of(root).children.link(collection)
            if len(edits) > MANY_CURVES:
                _exclude(layer_of(root).layer_collection, collection)
            if grading := root.earthworks_terrain.live:
                terrain.mark_stale()
                yield from waiting.updating(terrain)
    except GeneratorExit:
        if grading:  # some tiles may show the edits already
            terrain.update_now()
        raise


def _exclude(layer: bpy.types.LayerCollection, collection: bpy.types.Collection) -> None:
    for child in layer.children:
        if child.collection == collection:
            child.exclude = True
        _exclude(child, collection)


def export_edits(root: Object, path: Path) -> Job[list[str]]:
    terrain = state.evaluation_of(root)
    yield from waiting.updating(terrain)
    tiles = terrain.update_now()
    curves = curves_of(root)
    named = [(each.edit, curve.name) for curve in curves for each in terrain.outcome.of(curve)]
    if not named:
        raise EarthworksError(f"'{root.name}' has no edit that is neither muted nor broken")
    edits, names = zip(*named, strict=True)
    metres = _metres(root)
    scaled = [units.scaled_edit(edit, metres) for edit in edits]
    yield from writing_edits(scaled, path, _mapped(tiles), names)
    left_out = len(curves) - len(set(names))
    return [f"Wrote {len(edits)} edits" + f"; left out {left_out} muted or broken" * bool(left_out)]


def export_heightmap(
    root: Object, path: Path, cell_size: float | None, *, masks: bool, **layout: Any
) -> Job[list[str]]:
    """`layout` is the `preset` and `tile_size` of `write_heightmap`. Masks go beside the file."""
    cell = (cell_size, cell_size) if cell_size else None
    metres = _metres(root)
    field = units.scaled_field((yield from querying.heightfield(root, cell, graded=True)), metres)
    mapped = _mapped(state.evaluation_of(root).placed())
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
    paths: Sequence[Path], scene: Scene, **options: Any
) -> Job[tuple[Object, list[str]]]:
    """Return the new terrain's root, and what to tell. The options are `read_heightmap`'s."""
    field, notes = positioned((yield from reading_heightmap(paths, **options)), scene)
    field = units.scaled_field(field, 1 / units.metres_in(scene))
    voids = int(np.count_nonzero(np.isnan(field.heights)))
    name = paths[0].name.split(".")[0] if len(paths) == 1 else paths[0].parent.name
    root = yield from creating.create(field, printable(name) or "Terrain")
    rows, cols = field.heights.shape
    size = " x ".join(units.measure(scene, side) for side in field.grid.bounds.size)
    told = f"Imported {cols} x {rows} samples, {size}"
    if voids:
        told += f"; {voids:,} with no data are holes"
    return root, [*notes, told]


def suggested_options(root: Object) -> dict[str, float]:
    """For the features of a map, which are real roads and buildings whatever the terrain's size."""
    grid = state.evaluation_of(root).placed().grid
    metre = 1 / _metres(root)
    width = min(8.0 * metre, Sizes.suiting(grid, 0.0, metre=metre).width)
    return {"width": width, "blend_width": 2 * width, "smoothing": 10 * width}
