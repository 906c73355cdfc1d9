"""Work out a level's heights, images, meshes and layout, and write them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...core.apply.layer_options import Layer
from ...core.apply.masks import Baked
from ...core.apply.scheme import Scheme
from ...core.arrays import Flags, Heights
from ...core.checks import as_cell_size, require_choice
from ...core.edits.shapes import Edit, as_edits
from ...core.field.grid import Grid
from ...core.field.ground import Ground
from ...core.field.resampling import Resampled, find_within, pad_ground, stretch_grid
from ...core.fitting.voids import fill_voids
from ...core.meshing.clearance import Clearance
from ...core.meshing.coarse_levels import sink_under_paving
from ...core.meshing.true_terrain import TOLERANCE, Precision, TrueTerrain
from ...core.progress import report
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.stack import resolve_stack, stack_of
from ...core.terrain.heightfield import Heightfield, require_heightfield
from ..exports.engines import ENGINES, STEPS, Engine, Settings, describe_resampling
from ..exports.gltf import Model, encode_glb
from ..exports.heightmaps import Export, choose_range
from ..exports.meshes import skirt_models
from ..exports.writers import STEPPED_SUFFIXES
from ..files import PathLike, as_path, make_printable
from ..rasters.raster import require_memory
from ..rasters.source import scan_heights
from ..transaction import Transaction, write_atomically
from .conventions import CONVENTIONS
from .folder import LevelFolder, provide_folder
from .layout import Space, describe_layout
from .maps import Paint
from .meshes import dress_collar, make_surfaces, place_pieces
from .portals import open_tunnels

_SETTINGS, _SURFACES = "settings.txt", "surfaces.glb"


@dataclass(frozen=True)
class Level:
    """A terrain to export, in its own frame and units."""

    grid: Grid
    #: Gives the ground without the edits, on any grid within the bounds of `grid`.
    ground_on: Callable[[Grid], Ground]
    clearance: Clearance
    scheme: Scheme
    #: The roads, water and walls. With None, the level gets those that the edits make.
    models: Sequence[Model] | None = None
    #: The name of each edit, if they have names.
    names: Sequence[str] = ()
    #: The metres in a unit, and the x and y that are to be the engine's origin.
    metres: float = 1.0
    origin: tuple[float, float] = (0.0, 0.0)
    #: The cells to export, if they are not to be those of `grid`.
    cell_size: tuple[float, float] | None = None
    #: The paint of edits that are no longer in the stack.
    baked: Baked | None = None

    @classmethod
    def of(cls, ground: Heightfield, resolved: Sequence[ResolvedEdit], scheme: Scheme) -> "Level":
        grid = ground.grid
        terrain = TrueTerrain(stack_of(resolved), ground, Precision.for_grid(grid, TOLERANCE))

        def ground_on(other: Grid) -> Ground:
            return ground if other == grid else Resampled(ground, other)

        return cls(grid, ground_on, Clearance(terrain, resolved), scheme, origin=grid.offset)


def write_level(
    ground: Heightfield,
    folder: PathLike,
    edits: Edit | Iterable[Edit] = (),
    *,
    preset: str,
    cell_size: ArrayLike | None = None,
    paint: Layer | Iterable[Layer] = (),
) -> Export:
    """Write the ground with its edits as a level for "unreal", "unity" or "godot".

    The folder gets heights, paint layers, meshes, splines and a script that imports them. The
    result prints as a report, and has the `paths` and the `settings` to type in.
    """
    require_heightfield(ground)
    get_engine(preset)  # refuses an unknown engine before any work is done
    path = as_path(folder, "a folder")
    cells = None if cell_size is None else as_cell_size(cell_size)
    scheme = Scheme.of(paint, ground.grid)
    level = Level.of(ground, list(resolve_stack(as_edits(edits), ground)), scheme)
    return save_level(replace(level, cell_size=cells), path, preset)


def get_engine(preset: object) -> Engine:
    require_choice("preset", "" if preset is None else preset, ENGINES)
    return ENGINES[str(preset)]


def save_level(level: Level, path: Path, preset: str) -> Export:
    """Export a level to the folder at `path`, which is made if need be."""
    with provide_folder(path), write_atomically() as transaction:
        return export_level(level, path, preset, transaction)


def export_level(level: Level, path: Path, preset: str, transaction: Transaction) -> Export:
    """As `save_level`, to a folder that is there."""
    engine, convention, clearance = get_engine(preset), CONVENTIONS[preset], level.clearance
    folder = LevelFolder(path, transaction)
    grid = choose_grid(level.grid, level.cell_size, engine, level.metres)
    heights, notes = _bed_roads(level, grid, engine)
    holes, collar = open_tunnels(clearance, grid, heights, by_cells=convention.by_cells)
    if not convention.by_cells:
        holes |= _flag_padding(level.grid, grid)
    rows, cols = holes.shape
    ground = pad_ground(level.ground_on, level.grid, stretch_grid(grid, (rows, cols)))
    paint = Paint.compute(ground, clearance.terrain.stack, level.scheme, level.baked)
    models = make_surfaces(clearance) if level.models is None else list(level.models)
    bedded = Heightfield(heights, grid.cell_size, grid.origin)
    models += [*skirt_models(models, clearance.terrain, bedded), *dress_collar(collar, paint)]

    west, _, _, north = grid.bounds
    origin = (west, north) if convention.starts_at_corner else level.origin
    heights *= np.float32(level.metres)
    cell_size, corner = np.multiply(grid.cell_size, level.metres), np.subtract(grid.origin, origin)
    field = Heightfield(heights, cell_size, corner * level.metres)
    export, span = folder.write_heights(field, preset), choose_range(scan_heights(field), None)
    settings = _sort_settings({**export.settings, **convention.list_position(field.grid)})
    lines = [*export.lines[: -len(export.settings)], *notes]
    for image in convention.make_images(field, span, paint, holes):
        folder.write_image(image)
        lines.append(f"Wrote {image.file_name}: {image.content}")
    if models:
        report(f"Writing {_SURFACES}")
        placed = origin, level.metres, field.grid.bounds, convention
        pieces = [piece for model in models for piece in place_pieces(model, *placed)]
        folder.write(_SURFACES, encode_glb(pieces))
        names, count = ", ".join(each.name for each in models), len(pieces)
        lines.append(f"Wrote {_SURFACES}: {names}, in {count:,} piece{'s' * (count > 1)}")
        settings["Surfaces"] = "At 0, 0, 0, not turned or scaled"
    for name, content in convention.make_importer(path).items():
        folder.write(name, content)
    lines.append(f"Wrote {convention.importer}, which imports it all. {_SETTINGS} has the steps")
    lines += [f"{name}: {value}" for name, value in settings.items()]
    text = "\n".join([*lines, "", *convention.read_steps(), ""])
    folder.write(_SETTINGS, make_printable(text).encode())

    space = Space(origin, np.array(convention.axes, float), level.metres * convention.units)
    size = {"columns": grid.shape[1], "rows": grid.shape[0]}
    facts = {
        "engine": preset,
        "heights": export.paths[0].name,
        "surfaces": _SURFACES if models else "",
        "settings": settings,
        "terrain": size | convention.describe_terrain(field, span, settings),
        **convention.describe_layers(paint),
        **describe_layout(clearance, level.names, space),
    }
    lines += folder.finish(facts)
    return Export(tuple(folder.written), tuple(lines), settings)


def choose_grid(
    own: Grid, cell_size: tuple[float, float] | None, engine: Engine, metres: float = 1.0
) -> Grid:
    """Return a grid that the engine takes without scaling the level."""
    grid = Grid.cover(own.bounds, cell_size) if cell_size else own
    least, most = np.divide(engine.cell_range, metres).tolist()
    if not least <= (cell := min(grid.cell_size)) <= most:
        grid = Grid.cover(own.bounds, (min(max(cell, least), most),) * 2)
    grid = engine.choose_grid(grid, metres=metres)
    require_memory(grid.shape)
    return grid


def _bed_roads(level: Level, grid: Grid, engine: Engine) -> tuple[Heights, list[str]]:
    """Return heights that stay under the paving however the engine draws them, and notes."""
    notes = describe_resampling(level.grid, grid, engine)
    notes += level.clearance.notes_for(grid, level.metres)
    heights = level.clearance.heights_on(pad_ground(level.ground_on, level.grid, grid))
    field = Heightfield(heights, grid.cell_size, grid.origin)
    low, high, no_data = scan_heights(field)
    if no_data:
        report("Filling voids")
        heights[:] = fill_voids(field).heights
        notes.append(f"Filled {no_data:,} samples that had no data")
    # Heights are rounded to the file's steps, and then again to the engine's.
    rounding = (high - low) * (1 / STEPS + 1 / engine.steps) / 2
    is_stepped = engine.suffixes[0] in STEPPED_SUFFIXES
    sink_under_paving(level.clearance, grid, heights, rounding if is_stepped else 0.0)
    return heights, notes


def _flag_padding(own: Grid, grid: Grid) -> Flags:
    """Flag the samples that only fill up the engine's grid, past the terrain's `own` edge."""
    flags = np.ones(grid.shape, bool)
    flags[find_within(own, grid).slices] = False
    return flags


def _sort_settings(settings: Settings) -> Settings:
    """Put the X, Y and Z of each value next to one another, as an engine's fields are."""
    values = [name.rstrip("XYZ") for name in settings]
    names = sorted(settings, key=lambda name: (values.index(name.rstrip("XYZ")), name))
    return {name: settings[name] for name in names}
