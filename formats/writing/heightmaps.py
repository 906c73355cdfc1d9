"""Write a heightfield or a mask: one file or tiles, plain or for a game engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Heights
from ...core.checks import as_height_range, require_choice, require_count
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.field.map_position import MapPosition
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.resample import resampled
from ...core.terrain.voids import filled
from ..codecs.ascii_grid import write_ascii_grid
from ..codecs.geotiff import GEOTIFF_SUFFIXES, packed, spans_of, write_geotiff
from ..codecs.images import write_image
from ..codecs.raster import Pixels
from ..codecs.sidecar import Sidecar, sidecar_path
from ..files import PathLike, Progress, naming, quiet, replacing, require_place
from ..geo import maps
from ..reading.views import Extent, MappedGround, Regridded, extent_of, part_of
from .engines import ENGINES, Engine, Range
from .layout import grid_for, tiles_of

_STEPPED = (".png", ".raw", ".r16")
WRITTEN_SUFFIXES = (*_STEPPED, ".r32", ".exr", *GEOTIFF_SUFFIXES, ".asc")
_MASK_SUFFIXES = (*_STEPPED, ".exr", *GEOTIFF_SUFFIXES)
_STEPS = 65535


@dataclass(frozen=True)
class Export:
    """What was written. Printing it gives its `lines`."""

    #: The heightmap files, without those beside them.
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
        if self.height_range is not None and suffix not in _STEPPED:
            raise EarthworksError(f"{suffix} holds the heights themselves. Leave height_range out")
        require_place(path)
        return grid_for(grid, engine, self.tile_size)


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
    `tile_size` writes name_x0_y0 and so on, with that many samples a side and shared borders.
    """
    _require_heightfield(field)
    return write_ground(field, Path(path), Format(preset, tile_size, height_range))


def write_ground(
    ground: MappedGround, path: Path, form: Format, progress: Progress = quiet
) -> Export:
    """`write_heightmap`, for ground that is held a file at a time unless it has voids to fill."""
    suffix, engine = path.suffix.lower(), form.engine
    with naming(path):
        grid, notes, span = form.grid_for(ground.grid, path), [], (0.0, 1.0)
        if engine or suffix in _STEPPED:
            extent = extent_of(ground)
            if extent.no_data:
                ground = filled(part_of(ground, ground.grid.whole))
                notes.append(f"Filled {extent.no_data:,} samples that had no data")
        if engine and grid != ground.grid:
            notes.append(f"Resampled from {_size(ground.grid)} for {engine.label}")
            ground = Regridded(ground, grid)
        if suffix in _STEPPED:
            low, high = span = _range(extent, form.height_range)
            notes.append(f"Heights from {low:g} to {high:g} m, in steps of {_step(span)}")
        if suffix == ".asc" and _ascii_unit(ground.map_position) != 1:
            notes.append("Heights are in feet, as the map is")
        return _written(ground, path, span, engine, form.tile_size, notes, progress)


def write_mask(
    mask: Heightfield, path: PathLike, *, preset: str | None = None, tile_size: int | None = None
) -> Export:
    """Write values from 0 to 1 as a grey image, in which no data is 0.

    With the heightmap's `preset` and `tile_size` it gets that file's size, tiles and row order.
    """
    _require_heightfield(mask)
    path, engine = Path(path), Format(preset, tile_size).engine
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
            mask = resampled(mask, grid, smooth=False)
        if engine:
            # An engine puts an image's bottom row at its south, where a RAW file has its first.
            raw = path.suffix.lower() in (".raw", ".r16")
            engine = replace(engine, settings=None, south_first=engine.south_first and raw)
        return _written(mask, path, (0.0, 1.0), engine, tile_size, [], quiet)


def wrote(what: str, grid: Grid) -> str:
    """The first line of a report."""
    return "Wrote {}: {}, {:g} x {:g} m apart".format(what, _size(grid), *grid.cell_size)


def position_of(grid: Grid, position: MapPosition | None) -> MapPosition:
    """The position on a map; for ground that has none, its own frame serves as one."""
    (dx, dy), (x, y) = grid.cell_size, grid.origin
    return position or MapPosition((dx, 0.0, x, 0.0, dy, y))


def _require_heightfield(field: object) -> None:
    if not isinstance(field, Heightfield):
        raise EarthworksError(f"Give a Heightfield and then a path, not a {type(field).__name__}")


def _range(extent: Extent, given: ArrayLike | None) -> Range:
    lowest, highest, _ = extent
    if given is None:
        return lowest, highest if highest > lowest else lowest + 1
    low, high = as_height_range(given)
    slack = (high - low) / _STEPS / 2
    if lowest < low - slack or highest > high + slack:
        raise EarthworksError(
            f"The heights go from {lowest:g} to {highest:g} m, past the height_range. Widen it"
        )
    return low, high


def _size(grid: Grid) -> str:
    return f"{grid.shape[1]} x {grid.shape[0]} samples"


def _step(span: Range) -> str:
    return f"{(span[1] - span[0]) / _STEPS * 1000:.3g} mm"


def _written(
    ground: MappedGround,
    path: Path,
    span: Range,
    engine: Engine | None,
    tile_size: int | None,
    notes: list[str],
    progress: Progress,
) -> Export:
    tiles = tiles_of(path, ground.grid, tile_size, engine)
    with replacing() as draft_of:
        for done, (target, window) in enumerate(tiles.items()):
            progress("Writing", done, len(tiles))
            _write_file(part_of(ground, window), target, draft_of, span, engine)
    first, window = next(iter(tiles.items()))
    settings = _settings(engine, replace(ground.grid, shape=window.shape), span, path)
    what = f"{len(tiles)} tiles, {first.name} and so on" if len(tiles) > 1 else first.name
    lines = [wrote(what, ground.grid), *notes]
    lines += [f"{name}: {value}" for name, value in settings.items()]
    return Export(tuple(tiles), tuple(lines), settings)


def _settings(engine: Engine | None, grid: Grid, span: Range, path: Path) -> dict[str, str]:
    return engine.settings(grid, span, path.suffix.lower()) if engine and engine.settings else {}


def _write_file(
    field: Heightfield,
    path: Path,
    draft_of: Callable[[Path], Path],
    span: Range,
    engine: Engine | None,
) -> None:
    suffix, grid = path.suffix.lower(), field.grid
    position = position_of(grid, field.map_position)
    if suffix in GEOTIFF_SUFFIXES:
        spans = (packed(field.read(span), position) for span in spans_of(grid.shape))
        write_geotiff(draft_of(path), grid.shape, position, spans)
        return
    if suffix == ".asc":
        write_ascii_grid(draft_of(path), field.heights, position, _ascii_unit(position))
        prj = path.with_suffix(".prj")
        if position.crs or prj.exists():  # an old one would put these heights in another place
            wkt = maps.esri_wkt(position.crs) if position.crs else ""
            draft_of(prj).write_text(wkt, encoding="utf-8")
        return
    south_first = engine is not None and engine.south_first
    heights = field.heights if south_first else field.heights[::-1]
    pixels = _stepped(heights, span) if suffix in _STEPPED else heights
    if suffix in (".png", ".exr"):
        # Terrain3D wants its EXR as RGB.
        write_image(
            draft_of(path), suffix[1:], pixels, "RGB" if engine and suffix == ".exr" else "Y"
        )
    else:
        draft_of(path).write_bytes(
            np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).data
        )
    sidecar = Sidecar(grid, span, south_first, field.map_position)
    text = sidecar.text(_settings(engine, grid, span, path))
    draft_of(sidecar_path(path)).write_text(text, encoding="utf-8")


def _ascii_unit(position: MapPosition | None) -> float:
    """The format cannot name a unit of height, so it takes the one that a reader will assume."""
    return maps.implied_height_unit(maps.linear_unit(position.crs if position else None))


def _stepped(heights: Heights, span: Range) -> Pixels:
    steps = np.empty(heights.shape, np.uint16)
    for into, row in zip(steps, heights, strict=True):
        exact = (row.astype(np.float64) - span[0]) * (_STEPS / (span[1] - span[0]))
        into[:] = np.rint(exact).clip(0, _STEPS)
    return steps
