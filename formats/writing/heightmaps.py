"""Write a heightfield or a mask: one file or tiles, plain or for a game engine."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...core.checks import as_height_range, require_choice, require_count
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Window
from ...core.field.map_position import MapPosition
from ...core.progress import as_part, report
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.voids import filled
from ..codecs.geotiff import GEOTIFF_SUFFIXES
from ..drafts import Drafts, replacing, require_place
from ..files import PathLike, Progress, naming, printable, quiet
from ..geo import maps
from ..reading.views import Extent, MappedGround, Regridded, finding_extent, part_of
from .engines import ENGINES, Engine, Range, magnified
from .layout import grid_for, resampling_notes, size_of, tiles_beside, tiles_of
from .one_file import STEPPED, STEPS, Storage, ascii_unit, writing_file
from .ownership import is_ours, remove_with_companions, require_ours

WRITTEN_SUFFIXES = (*STEPPED, ".r32", ".exr", *GEOTIFF_SUFFIXES, ".asc")
_MASK_SUFFIXES = (*STEPPED, ".exr", *GEOTIFF_SUFFIXES)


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
class Format:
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

    def grid_for(self, grid: Grid, path: Path) -> Grid:
        """The grid that is written. Refuses what can be refused before any work is done."""
        suffix, engine = path.suffix.lower(), self.engine
        allowed = engine.suffixes if engine else WRITTEN_SUFFIXES
        if suffix not in allowed:
            what = f"A heightmap for {engine.label}" if engine else "A heightmap"
            raise EarthworksError(f"{what} is written as {', '.join(allowed)}. Change the suffix")
        if self.height_range is not None and suffix not in STEPPED:
            raise EarthworksError(f"{suffix} holds the heights themselves. Leave height_range out")
        grid = grid_for(grid, engine, self.tile_size)
        _require_places(path, tiles_of(path, grid, self.tile_size, engine))
        return grid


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
    `tile_size` writes name_x0_y0 and so on, with that many samples a side and, but for Unreal,
    shared borders. It removes the other tiles of an earlier export under that name.
    """
    _require_heightfield(field)
    with replacing() as drafts:
        form = Format(preset, tile_size, height_range)
        return writing_ground(field, Path(path), form, drafts)


def writing_with_masks(
    field: Heightfield, masks: Mapping[str, Heightfield], path: Path, form: Format
) -> list[str]:
    """Write a heightmap, and each mask as name_mask.png: all or none. Return what to tell."""
    with replacing() as drafts:
        lines = list((writing_ground(field, path, form, drafts)).lines)
        for name, mask in masks.items():
            beside = path.with_name(f"{path.stem}_{name}.png")
            if form.tile_size is None:
                require_ours(beside)
            lines += _writing_mask(mask, beside, form, drafts).lines
        return lines


def writing_ground(
    ground: MappedGround, path: Path, form: Format, drafts: Drafts, progress: Progress = quiet
) -> Export:
    """`write_heightmap`, for ground that is held a file at a time unless it has voids to fill."""
    suffix, engine = path.suffix.lower(), form.engine
    with naming(path):
        grid, notes, span = form.grid_for(ground.grid, path), [], (0.0, 1.0)
        if engine or suffix in STEPPED:
            extent = finding_extent(ground)
            if extent.no_data:
                report("Filling voids")
                ground = filled(part_of(ground, ground.grid.whole, "Reading"))
                notes.append(f"Filled {extent.no_data:,} samples that had no data")
        if engine and grid != ground.grid:
            notes += resampling_notes(ground.grid, grid, engine)
            ground = Regridded(ground, grid)
        if suffix in STEPPED:
            low, high = span = _range(extent, form.height_range)
            notes.append(f"Heights from {low:g} to {high:g} m, in steps of {_step(span)}")
        if suffix == ".asc" and ascii_unit(ground) != 1:
            notes.append("Heights are in feet, as the map is")
        if engine and (scale := magnified(grid, engine)) != 1:
            least, most = engine.spacing
            notes.append(
                f"{engine.label} takes cells of {least:g} to {most:g} m, so these values scale the "
                f"terrain by {scale:g}. Resample it to keep its size"
            )
        if form.preset == "unity" and suffix != ".raw":
            notes.append("Unity's dialog lists only files that end in .raw")
        storage = Storage(span, engine, form.tile_size, whole=grid)
        return _writing(ground, path, storage, notes, drafts, progress)


def write_mask(
    mask: Heightfield, path: PathLike, *, preset: str | None = None, tile_size: int | None = None
) -> Export:
    """Write values from 0 to 1 as a grey image, in which no data is 0.

    With the heightmap's `preset` and `tile_size` it gets that file's size, tiles and row order.
    """
    _require_heightfield(mask)
    with replacing() as drafts:
        return _writing_mask(mask, Path(path), Format(preset, tile_size), drafts)


def _writing_mask(mask: Heightfield, path: Path, form: Format, drafts: Drafts) -> Export:
    engine, tile_size = form.engine, form.tile_size
    with naming(path):
        if path.suffix.lower() not in _MASK_SUFFIXES:
            raise EarthworksError(f"A mask is written as {', '.join(_MASK_SUFFIXES)}")
        values = np.nan_to_num(mask.heights)
        if not -1e-3 < values.min() <= values.max() < 1 + 1e-3:
            raise EarthworksError(
                f"A mask is from 0 to 1, not {values.min():g} to {values.max():g}. Scale it first"
            )
        position = mask.map_position and replace(mask.map_position, height_unit=1.0, no_data=None)
        mask = replace(mask, heights=values.clip(0, 1), map_position=position)
        if (grid := grid_for(mask.grid, engine, tile_size)) != mask.grid:
            mask = part_of(Regridded(mask, grid, smooth=False), grid.whole, "Resampling")
        if engine:
            # An engine puts an image's bottom row at its south, where a RAW file has its first.
            raw = path.suffix.lower() in (".raw", ".r16")
            engine = replace(engine, settings=None, south_first=engine.south_first and raw)
        _require_places(path, tiles_of(path, grid, tile_size, engine))
        storage = Storage((0.0, 1.0), engine, tile_size, is_mask=True)
        return _writing(mask, path, storage, [], drafts, quiet)


def wrote(what: str, grid: Grid, position: MapPosition | None = None) -> str:
    """The first line of a report. A GeoTIFF or ASCII grid has the cells of its map `position`."""
    cell_size, (rows, cols) = grid.cell_size, grid.shape
    if position:
        unit = maps.site_unit(position, cell_size[0])
        cell_size = maps.cell_at(position, (cols - 1) / 2, (rows - 1) / 2, unit)
    return "Wrote {}: {}, {:g} x {:g} m apart".format(printable(what), size_of(grid), *cell_size)


def _require_places(named: Path, files: Collection[Path]) -> None:
    for path in files:
        require_place(path)
        if path != named:
            require_ours(path)


def _require_heightfield(field: object) -> None:
    if not isinstance(field, Heightfield):
        raise EarthworksError(f"Give a Heightfield and then a path, not a {type(field).__name__}")


def _range(extent: Extent, given: ArrayLike | None) -> Range:
    lowest, highest, _ = extent
    if given is None:
        return lowest, highest if highest > lowest else lowest + 1
    low, high = as_height_range(given)
    slack = (high - low) / STEPS / 2
    if lowest < low - slack or highest > high + slack:
        raise EarthworksError(
            f"The heights go from {lowest:g} to {highest:g} m, past the height_range. Widen it"
        )
    return low, high


def _step(span: Range) -> str:
    return f"{(span[1] - span[0]) / STEPS * 1000:.3g} mm"


def _writing(
    ground: MappedGround,
    path: Path,
    storage: Storage,
    notes: list[str],
    drafts: Drafts,
    progress: Progress,
) -> Export:
    tiles = tiles_of(path, ground.grid, storage.tile_size, storage.engine)
    for done, (target, window) in enumerate(tiles.items()):
        progress("Writing", done, len(tiles))
        with as_part(f"Writing {printable(path.name)}", done, len(tiles)):
            _writing_part(ground, window, target, storage, drafts)
    first, window = next(iter(tiles.items()))
    settings = storage.settings(replace(ground.grid, shape=window.shape), path)
    what = f"{len(tiles)} tiles, {first.name} and so on" if len(tiles) > 1 else first.name
    on_map = path.suffix.lower() in (*GEOTIFF_SUFFIXES, ".asc")
    lines = [wrote(what, ground.grid, ground.map_position if on_map else None), *notes]
    if storage.tile_size:
        lines += _cleared([each for each in tiles_beside(path) if each not in tiles], drafts)
    lines += [f"{name}: {value}" for name, value in settings.items()]
    return Export(tuple(tiles), tuple(lines), settings)


def _writing_part(
    ground: MappedGround, window: Window, path: Path, storage: Storage, drafts: Drafts
) -> None:
    field = part_of(ground, window, "Reading")
    writing_file(field, path, storage, drafts)
    report("Writing", 1.0)


def _cleared(leftovers: list[Path], drafts: Drafts) -> list[str]:
    """Remove an earlier export's tiles, which would pass for a part of this one. Return notes."""
    kept = []
    for path in leftovers:
        if is_ours(path):
            remove_with_companions(path, drafts)
        else:
            kept.append(printable(path.name))
    notes = []
    if removed := len(leftovers) - len(kept):
        notes.append(f"Removed {removed:,} tile{'s' * (removed > 1)} of an earlier export")
    if kept:
        more = f" and {len(kept) - 1:,} more" * (len(kept) > 1)
        notes.append(f"Left {kept[0]}{more}, which may be yours but is no part of this export")
    return notes
