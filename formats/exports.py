"""Write a heightfield or a mask: one file or tiles, plain or for a game engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Heights
from ..core.errors import EarthworksError
from ..core.grid import Grid
from ..core.heightfield import Heightfield
from ..core.placement import MapPosition
from ..core.resample import resampled
from ..core.voids import filled
from . import maps
from .ascii_grid import write_ascii_grid
from .engines import PRESETS, Preset, Range
from .files import PathLike, naming, replacing
from .geotiff import spans_of, write_geotiff
from .images import write_image
from .layout import grid_for, tiles_of
from .raster import Pixels
from .sidecar import Sidecar, sidecar_path
from .source import as_height_range, require_choice, require_count

GEOTIFF_SUFFIXES = (".tif", ".tiff")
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
    path = Path(path)
    suffix, engine = path.suffix.lower(), _preset(field, preset, tile_size)
    with naming(path):
        require_writable(path, preset)
        grid = grid_for(field.grid, engine, tile_size)
        notes = []
        if (engine or suffix in _STEPPED) and (voids := int(np.isnan(field.heights).sum())):
            field = filled(field)
            notes.append(f"Filled {voids:,} samples that had no data")
        if engine and grid != field.grid:
            notes.append(f"Resampled from {_size(field.grid)} for {engine.label}")
            field = resampled(field, grid)
        if suffix in _STEPPED:
            low, high = span = _range(field.heights, height_range)
            notes.append(f"Heights from {low:g} to {high:g} m, in steps of {_step(span)}")
        elif height_range is None:
            span = 0.0, 1.0
        else:
            raise EarthworksError(f"{suffix} holds the heights themselves. Leave height_range out")
        if suffix == ".asc" and _ascii_unit(field) != 1:
            notes.append("Heights are in feet, as the map is")
        return _written(field, path, span, engine, tile_size, notes)


def write_mask(
    mask: Heightfield, path: PathLike, *, preset: str | None = None, tile_size: int | None = None
) -> Export:
    """Write values from 0 to 1 as a grey image, in which no data is 0.

    With the heightmap's `preset` and `tile_size` it gets that file's size, tiles and row order.
    """
    path, engine = Path(path), _preset(mask, preset, tile_size)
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
        return _written(mask, path, (0.0, 1.0), engine, tile_size, [])


def require_writable(path: Path, preset: str | None) -> None:
    """Refuse a suffix that is not written, or that the preset's engine does not read well."""
    allowed = PRESETS[preset].suffixes if preset else WRITTEN_SUFFIXES
    if path.suffix.lower() not in allowed:
        what = f"A heightmap for {PRESETS[preset].label}" if preset else "A heightmap"
        raise EarthworksError(f"{what} is written as {', '.join(allowed)}. Change the suffix")


def position_of(grid: Grid, position: MapPosition | None) -> MapPosition:
    """The position on a map; for ground that has none, its own frame serves as one."""
    (dx, dy), (x, y) = grid.cell_size, grid.origin
    return position or MapPosition((dx, 0.0, x, 0.0, dy, y))


def _preset(field: Heightfield, name: str | None, tile_size: int | None) -> Preset | None:
    if not isinstance(field, Heightfield):
        raise EarthworksError(f"Give a Heightfield and then a path, not a {type(field).__name__}")
    require_choice("preset", name, PRESETS)
    require_count("tile_size", tile_size, 2)
    return PRESETS[name] if name else None


def _range(heights: Heights, given: ArrayLike | None) -> Range:
    lowest, highest = float(heights.min()), float(heights.max())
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
    field: Heightfield,
    path: Path,
    span: Range,
    engine: Preset | None,
    tile_size: int | None,
    notes: list[str],
) -> Export:
    tiles = tiles_of(path, field.grid, tile_size, engine)
    with replacing() as draft_of:
        for target, window in tiles.items():
            position = field.map_position
            tile = Heightfield(
                field.heights[window.slices],
                field.cell_size,
                field.grid.rect_of(window)[:2],
                map_position=position and position.regridded((window.left, window.top), (1, 1)),
            )
            _write_file(tile, target, draft_of, span, engine)
    first, window = next(iter(tiles.items()))
    settings = _settings(engine, replace(field.grid, shape=window.shape), span, path)
    what = f"{len(tiles)} tiles, {first.name} and so on" if len(tiles) > 1 else first.name
    dx, dy = field.cell_size
    lines = [f"Wrote {what}: {_size(field.grid)}, {dx:g} x {dy:g} m apart", *notes]
    lines += [f"{name}: {value}" for name, value in settings.items()]
    return Export(tuple(tiles), tuple(lines), settings)


def _settings(engine: Preset | None, grid: Grid, span: Range, path: Path) -> dict[str, str]:
    return engine.settings(grid, span, path.suffix.lower()) if engine and engine.settings else {}


def _write_file(
    field: Heightfield,
    path: Path,
    draft_of: Callable[[Path], Path],
    span: Range,
    engine: Preset | None,
) -> None:
    suffix, grid = path.suffix.lower(), field.grid
    position = position_of(grid, field.map_position)
    if suffix in GEOTIFF_SUFFIXES:
        write_geotiff(draft_of(path), grid.shape, position, map(field.read, spans_of(grid.shape)))
        return
    if suffix == ".asc":
        write_ascii_grid(draft_of(path), field.heights, position, _ascii_unit(field))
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


def _ascii_unit(field: Heightfield) -> float:
    """The format cannot name a unit of height, so it takes the one that a reader will assume."""
    crs = field.map_position.crs if field.map_position else None
    return maps.implied_height_unit(maps.linear_unit(crs))


def _stepped(heights: Heights, span: Range) -> Pixels:
    steps = np.empty(heights.shape, np.uint16)
    for into, row in zip(steps, heights, strict=True):
        exact = (row.astype(np.float64) - span[0]) * (_STEPS / (span[1] - span[0]))
        into[:] = np.rint(exact).clip(0, _STEPS)
    return steps
