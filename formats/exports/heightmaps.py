"""Export a heightfield or a mask: as one file or as tiles, plain or for a game engine."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...core.checks import as_height_range, require_choice, require_count
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Window
from ...core.fitting.voids import fill_voids
from ...core.progress import as_part, report
from ...core.terrain.heightfield import Heightfield
from ..crs import find_local_unit, measure_cell
from ..files import PathLike, as_path, label_errors, make_printable
from ..placement import Mapped, MappedGround
from ..rasters.source import HeightStats, load_window, resample_lazily, scan_heights
from ..transaction import Transaction, require_writable, write_atomically
from .engines import ENGINES, STEPS, Engine, Range, describe_resampling, format_size
from .ownership import GEOTIFF_SUFFIXES, is_ours, remove_with_companions, require_ours
from .writers import MAPPED_SUFFIXES, STEPPED_SUFFIXES, WRITERS, Storage, choose_ascii_unit

_MASK_SUFFIXES = (*STEPPED_SUFFIXES, ".exr", *GEOTIFF_SUFFIXES)
_MOST_TILES = 4096


@dataclass(frozen=True)
class Export:
    """What was written. Printing it gives its `lines`."""

    #: The heightmap files, without their sidecars. A level has its other files after them.
    paths: tuple[Path, ...]
    #: What the user should know, and then the settings.
    lines: tuple[str, ...]
    #: The values to type into the preset's engine, by the name of their field.
    settings: Mapping[str, str]

    def __str__(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True)
class ExportOptions:
    """The options of `write_heightmap`."""

    preset: str | None = None
    tile_size: int | None = None
    height_range: ArrayLike | None = None

    def __post_init__(self) -> None:
        require_choice("preset", self.preset, ENGINES)
        require_count("tile_size", self.tile_size, 2)
        if self.height_range is not None:
            as_height_range(self.height_range)

    @property
    def engine(self) -> Engine | None:
        return ENGINES[self.preset] if self.preset else None

    def choose_grid(self, grid: Grid, path: Path, metres: float = 1.0) -> Grid:
        """Return the grid that is written. Refuse whatever can be, before any work is done."""
        suffix, engine = path.suffix.lower(), self.engine
        if suffix not in (allowed := engine.suffixes if engine else WRITERS):
            what = f"A heightmap for {engine.label}" if engine else "A heightmap"
            raise EarthworksError(f"{what} is written as {', '.join(allowed)}. Change the suffix")
        if self.height_range is not None and suffix not in STEPPED_SUFFIXES:
            raise EarthworksError(f"{suffix} holds the heights themselves. Leave height_range out")
        return _prepare(grid, path, self, metres)


def write_heightmap(
    field: Heightfield,
    path: PathLike,
    *,
    preset: str | None = None,
    tile_size: int | None = None,
    height_range: ArrayLike | None = None,
) -> Export:
    """Write heights in the format that the suffix names. `read_heightmap` needs no options for it.

    .png, .raw and .r16 have 16 bits, spread over `height_range` or else over the heights there
    are. .exr, .r32, .tif and .asc hold the heights themselves. Where a format or an engine has
    no mark for no data, voids are filled. A failure leaves the files that were there.

    `preset` is "unreal", "unity" or "godot", and resamples if the engine needs another size.
    `tile_size` writes name_x0_y0 and so on, with that many samples a side and, but for Unreal and
    Godot, shared borders. It removes the other tiles of an earlier export under that name.
    """
    _require_heightfield(field)
    with write_atomically() as transaction:
        options = ExportOptions(preset, tile_size, height_range)
        return export_ground(field, as_path(path), options, transaction)


def write_mask(
    mask: Heightfield, path: PathLike, *, preset: str | None = None, tile_size: int | None = None
) -> Export:
    """Write values from 0 to 1 as a grey image, in which no data is 0.

    With the heightmap's `preset` and `tile_size` it gets that file's size, tiles and row order.
    """
    _require_heightfield(mask)
    with write_atomically() as transaction:
        return _export_mask(mask, as_path(path), ExportOptions(preset, tile_size), transaction)


def write_with_masks(
    field: Heightfield, masks: Mapping[str, Heightfield], path: Path, options: ExportOptions
) -> list[str]:
    """Write a heightmap, and each mask as name_mask.png: all or none. Return the lines to show."""
    with write_atomically() as transaction:
        lines = list(export_ground(field, path, options, transaction).lines)
        for name, mask in masks.items():
            beside = path.with_name(f"{path.stem}_{name}.png")
            if options.tile_size is None:
                require_ours(beside)
            lines += _export_mask(mask, beside, options, transaction).lines
        return lines


def export_ground(
    ground: MappedGround, path: Path, options: ExportOptions, transaction: Transaction
) -> Export:
    """`write_heightmap` for any ground. One file at a time is held, unless voids must be filled."""
    suffix, engine = path.suffix.lower(), options.engine
    with label_errors(path):
        grid, notes, height_range = options.choose_grid(ground.grid, path), [], (0.0, 1.0)
        if engine or suffix in STEPPED_SUFFIXES:
            stats = scan_heights(ground)
            if stats.no_data:
                report("Filling voids")
                ground = fill_voids(load_window(ground, ground.grid.whole, "Reading"))
                notes.append(f"Filled {stats.no_data:,} samples that had no data")
        if engine and grid != ground.grid:
            notes += describe_resampling(ground.grid, grid, engine)
            ground = resample_lazily(ground, grid)
        if suffix in STEPPED_SUFFIXES:
            low, high = height_range = choose_range(stats, options.height_range)
            step = (high - low) / (engine.steps if engine else STEPS) * 1000
            notes.append(f"Heights from {low:g} to {high:g} m, in steps of {step:.3g} mm")
        if suffix == ".asc" and choose_ascii_unit(ground) != 1:
            notes.append("Heights are in feet, as the map is")
        notes += engine.list_notes(grid, options.tile_size, suffix) if engine else []
        return _write_files(ground, path, options, height_range, notes, transaction)


def describe_export(what: str, ground: Mapped, suffix: str) -> str:
    """Return the first line of a report, with the cells that a reader of the file will find."""
    grid, position = ground.grid, ground.map_position
    (dx, dy), (rows, cols) = grid.cell_size, grid.shape
    if position and suffix.lower() in MAPPED_SUFFIXES:
        unit = find_local_unit(position, dx)
        dx, dy = measure_cell(position, (cols - 1) / 2, (rows - 1) / 2, unit)
    return f"Wrote {make_printable(what)}: {format_size(grid)}, {dx:g} x {dy:g} m apart"


def _require_heightfield(field: object) -> None:
    if not isinstance(field, Heightfield):
        raise EarthworksError(f"Give a Heightfield and then a path, not a {type(field).__name__}")


def _export_mask(
    mask: Heightfield, path: Path, options: ExportOptions, transaction: Transaction
) -> Export:
    with label_errors(path):
        if path.suffix.lower() not in _MASK_SUFFIXES:
            raise EarthworksError(f"A mask is written as {', '.join(_MASK_SUFFIXES)}")
        values = np.nan_to_num(mask.heights)
        if not -1e-3 < values.min() <= values.max() < 1 + 1e-3:
            raise EarthworksError(
                f"A mask is from 0 to 1, not {values.min():g} to {values.max():g}. Scale it first"
            )
        position = mask.map_position and replace(mask.map_position, height_unit=1.0, no_data=None)
        ground: MappedGround = replace(mask, heights=values.clip(0, 1), map_position=position)
        if (grid := _prepare(mask.grid, path, options)) != mask.grid:
            ground = resample_lazily(ground, grid, smooth=False)
        return _write_files(ground, path, options, None, [], transaction)


def _prepare(grid: Grid, path: Path, options: ExportOptions, metres: float = 1.0) -> Grid:
    """Return the grid that the engine takes, and check that each of its files may be written."""
    if options.engine:
        grid = options.engine.choose_grid(grid, options.tile_size, metres)
    for file in _cut_tiles(grid, path, options):
        require_writable(file)
        if file != path:
            require_ours(file)
    return grid


def choose_range(stats: HeightStats, given: ArrayLike | None) -> Range:
    lowest, highest, _ = stats
    if given is None:
        return lowest, highest if highest > lowest else lowest + 1
    low, high = as_height_range(given)
    slack = (high - low) / STEPS / 2
    if lowest < low - slack or highest > high + slack:
        raise EarthworksError(
            f"The heights go from {lowest:g} to {highest:g} m, past the height_range. Widen it"
        )
    return low, high


def _cut_tiles(grid: Grid, path: Path, options: ExportOptions) -> dict[Path, Window]:
    """Return each file and its samples. Neighbours share a border, unless the engine joins them."""
    size, engine, (rows, _) = options.tile_size, options.engine, grid.shape
    if size is None:
        return {path: grid.whole}
    size = engine.choose_tile_size(grid, size) if engine else size
    overlap, sorts = (engine.overlap, engine.sorts_tiles) if engine else (1, False)
    tops, lefts = (range(0, max(side - overlap, 1), size - overlap) for side in grid.shape)
    if (count := len(tops) * len(lefts)) > _MOST_TILES:
        raise EarthworksError(
            f"That makes {count:,} tiles, over the limit of {_MOST_TILES:,}. "
            "Give a larger tile_size"
        )
    digits = len(str(max(len(tops), len(lefts)) - 1)) if sorts else 1
    tiles = {}
    for x, col in enumerate(lefts):
        for y, start in enumerate(tops):
            row = start if sorts else rows - start - size
            name = f"{path.stem}_x{x:0{digits}}_y{y:0{digits}}{path.suffix}"
            tiles[path.with_name(name)] = Window(row, row + size, col, col + size).clip(grid.whole)
    return tiles


def _write_files(
    ground: MappedGround,
    path: Path,
    options: ExportOptions,
    height_range: Range | None,
    notes: Sequence[str],
    transaction: Transaction,
) -> Export:
    """Write ground that is on its final grid. With no `height_range`, the ground is a mask."""
    tiles = _cut_tiles(ground.grid, path, options)
    engine = options.engine
    suffix = path.suffix.lower()
    # An engine puts an image's bottom row in the south, where its RAW files have their first.
    south_first = bool(engine and engine.south_first and suffix in (".raw", ".r16"))
    settings = []
    for done, (file, window) in enumerate(tiles.items()):
        with as_part(f"Writing {make_printable(path.name)}", done, len(tiles)):
            tile = load_window(ground, window, "Reading")
            own = {}
            if engine and height_range:
                own = engine.list_settings(ground.grid, window, height_range, suffix)
            storage = Storage(
                height_range or (0.0, 1.0),
                own,
                south_first,
                for_engine=engine is not None,
                is_tile=options.tile_size is not None,
                is_mask=height_range is None,
            )
            with label_errors(file):
                WRITERS[suffix](tile, file, storage, transaction)
            settings.append(own)
            del tile  # so that two are never held at once
            report("Writing", 1.0)
    first = next(iter(tiles)).name
    what = f"{len(tiles)} tiles, {first} and so on" if len(tiles) > 1 else first
    lines = [describe_export(what, ground, suffix), *notes]
    if options.tile_size:
        lines += _remove_old_tiles(path, tiles, transaction)
    lines += [f"{name}: {value}" for name, value in settings[0].items()]
    return Export(tuple(tiles), tuple(lines), settings[0])


def _remove_old_tiles(
    path: Path, tiles: Mapping[Path, Window], transaction: Transaction
) -> list[str]:
    """Remove an earlier export's tiles, which would pass for a part of this one. Return notes."""
    stem, suffix = (re.escape(os.path.normcase(part)) for part in (path.stem, path.suffix))
    pattern, removed, kept = re.compile(rf"{stem}_x\d+_y\d+{suffix}"), 0, []
    for file in sorted(path.parent.iterdir()):
        if file in tiles or not pattern.fullmatch(os.path.normcase(file.name)):
            continue
        if is_ours(file):
            remove_with_companions(file, transaction)
            removed += 1
        else:
            kept.append(make_printable(file.name))
    notes = []
    if removed:
        notes.append(f"Removed {removed:,} tile{'s' * (removed > 1)} of an earlier export")
    if kept:
        more = f" and {len(kept) - 1:,} more" * (len(kept) > 1)
        notes.append(f"Left {kept[0]}{more}, which may be yours but is no part of this export")
    return notes
