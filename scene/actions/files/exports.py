"""Export a terrain's heightmap, level, contours, edits, or report of cut and fill."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.apply.masks import CHANGE
from ....core.errors import EarthworksError
from ....core.field.resampling import move_position, pad_ground
from ....core.progress import Stage
from ....core.terrain.heightfield import Heightfield
from ....formats.edits.writer import write_edits
from ....formats.exports import contours
from ....formats.exports.engines import describe_resampling
from ....formats.exports.heightmaps import Export, ExportOptions, write_with_masks
from ....formats.exports.quantities import write_report
from ....formats.files import label_errors, spell_for_files
from ....formats.levels.level import Level, get_engine, save_level
from ....formats.transaction import write_atomically
from ...data import units
from ...data.members import curves_of, surfaces_of
from ...data.paint_layers import read_layers
from ...data.settings import terrain_settings
from ...slicing import Steps, sliced, staged
from ...update import quantities, state
from .. import queries, updates
from ..terrain import scene_map, traces
from . import mesh_export
from .properties import read_properties


def export_heightmap(
    root: Object, path: Path, cell_size: float | None, *, masks: bool, **layout: Any
) -> Steps[list[str]]:
    """`layout` is the `preset` and `tile_size` of `write_heightmap`. Masks go beside the file."""
    cell, metres = (cell_size, cell_size) if cell_size else None, units.metres_of(root)
    form = ExportOptions(**layout)
    terrain, tiles = yield from updates.update_fully_in_steps(root)
    own = queries.choose_grid(tiles, cell)
    with label_errors(path):
        grid = form.choose_grid(own, path, metres)
    # The edits are applied on the file's own grid. Resampling could lift ground through a road.
    bedding = terrain.outcome.make_clearance(tiles)
    ground = pad_ground(partial(queries.sample_ground, tiles), own, grid)
    heights = yield from sliced(bedding.heights_on, ground)
    field = _convert_for_file(root, Heightfield(heights, grid.cell_size, grid.origin))
    del heights  # a large array, of which `field` may hold a scaled copy
    notes = describe_resampling(own, grid, form.engine) if form.engine else []
    notes += bedding.notes_for(grid, metres)
    beside = (yield from _read_file_masks(root, cell)) if masks else {}
    summary, *more = yield from sliced(write_with_masks, field, beside, path, form)
    return [summary, *notes, *more]


def _read_file_masks(
    root: Object, cell_size: queries.CellSize | None
) -> Steps[dict[str, Heightfield]]:
    """The masks that fit in an image, on a grid in metres, by the names that their files get."""
    masks, metres = (yield from queries.read_masks(root, cell_size)), units.metres_of(root)
    fields = {
        name.removeprefix("earthworks_"): units.scale_field(mask, metres, heights=False)
        for name, mask in masks.items()
        if name != CHANGE
    }
    return dict(zip(spell_for_files(fields), fields.values(), strict=True))


def _convert_for_file(root: Object, field: Heightfield) -> Heightfield:
    """A terrain's heights as files have them: in metres, and with their place on a map."""
    field = units.scale_field(field, units.metres_of(root))
    mapped = scene_map.find_mapped_grid(state.live_terrain_of(root).placed())
    return replace(field, map_position=move_position(mapped.map_position, mapped.grid, field.grid))


def export_level(
    root: Object, folder: Path, preset: str, cell_size: queries.CellSize | None
) -> Steps[Export]:
    """Write heights, paint layers and surfaces for the game engine that `preset` names."""
    get_engine(preset)  # refuses an unknown engine before any work is done
    terrain, tiles = yield from updates.update_fully_in_steps(root)
    outcome, surfaces = terrain.outcome, surfaces_of(root)
    models = mesh_export.join_by_kind(mesh_export.read_models(root, tiles, surfaces))
    names = {at: it.name for it in curves_of(root) for at in outcome.places_of(it.session_uid)}
    level = Level(
        tiles.grid,
        partial(queries.sample_ground, tiles),
        outcome.make_clearance(tiles),
        tiles.scheme,
        models if surfaces else None,
        [names.get(at, "") for at in range(len(outcome.resolved))],
        units.metres_of(root),
        tiles.frame.offset,
        cell_size,
        tiles.baked,
    )
    export = yield from sliced(save_level, level, folder, preset)
    if not np.allclose(tiles.frame.axes, np.eye(2)):
        note = "The terrain is turned, and is exported along its own axes"
        export = replace(export, lines=(*export.lines, note))
    return export


def export_contours(
    root: Object, path: Path, interval: float | None, *, graded: bool
) -> Steps[list[str]]:
    field, interval, trace = yield from traces.prepare_contours(root, interval, graded=graded)
    metres = units.metres_of(root)
    count, _ = yield from sliced(
        contours.export_contours,
        _convert_for_file(root, field),
        path,
        interval * metres,
        lambda: [line * metres for line in trace()],
    )
    return [f"Wrote {count:,} contours, {units.measure(units.scene_of(root), interval)} apart"]


def export_edits(root: Object, path: Path) -> Steps[list[str]]:
    """Write the edits that are neither muted nor broken as GeoJSON."""
    terrain = state.live_terrain_of(root)
    yield from updates.update_in_steps(terrain)
    tiles, curves, metres = terrain.update_now(), curves_of(root), units.metres_of(root)
    owned = [(each.edit, curve) for curve in curves for each in terrain.outcome.of(curve)]
    if not owned:
        raise EarthworksError(f"'{root.name}' has no edit that is neither muted nor broken")
    edits, owners = zip(*owned, strict=True)
    in_metres = [units.scale_edit(edit, metres) for edit in edits]
    mapped, properties = scene_map.find_mapped_grid(tiles), list(map(read_properties, owners))
    paint = [units.scale_layer(it, metres) for it in read_layers(terrain_settings(root).paint)]
    yield from sliced(write_edits, in_metres, path, mapped, properties=properties, paint=paint)
    summary = f"Wrote {len(edits)} edits"
    if left_out := len(curves) - len(set(owners)):
        summary += f"; left out {left_out} muted or broken"
    return [summary]


def export_report(root: Object, path: Path) -> Steps[list[str]]:
    """Write every edit's cut and fill, and the total, in the scene's metres or feet."""
    terrain = state.live_terrain_of(root)
    yield from updates.update_in_steps(terrain)
    terrain.update_now()
    curves, rows = curves_of(root), []
    for done, curve in enumerate(curves):
        yield Stage("Measuring", done / len(curves))
        rows.append((curve.name, (yield from quantities.measure_volumes(terrain, curve))))
    unit, scale = units.display_unit_of(units.scene_of(root))
    total = yield from staged(sliced(quantities.measurer(terrain).total), Stage("Adding up"), 20)
    with write_atomically() as transaction:
        write_report(rows, path, transaction, total=total, unit=unit, scale=scale)
    return [f"Wrote {path.name}"]
