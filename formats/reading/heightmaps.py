"""Read a heightmap: one file, a set of tiles or a pyramid, whole or in part."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.checks import as_numbers, require_count
from ...core.errors import EarthworksError, warn
from ...core.field.gathering import gathering
from ...core.field.grid import Grid
from ...core.field.map_position import MapPosition
from ...core.geometry.rect import Rect
from ...core.progress import report
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.voids import filled
from ..codecs.geotiff import spans_of
from ..codecs.raster import require_room, require_sides
from ..codecs.sidecar import read_sidecar
from ..files import PathLike, naming
from ..geo import maps
from ..geo.slippy import levels_in
from .archives import ARCHIVE_SUFFIXES, open_archive
from .points import holds_points, open_points
from .source import FILE_SUFFIXES, Hints, Source, open_file
from .tile_sets import joined_tiles, open_level
from .views import Cached, Regridded, finding_extent

_TILE_SUFFIXES = (*FILE_SUFFIXES, *ARCHIVE_SUFFIXES)
SUFFIXES = (*_TILE_SUFFIXES, ".txt")
#: A part's cells are left as the whole has them if they are off by less than this.
_DRIFT = 0.01

Paths = PathLike | Iterable[PathLike]


@dataclass(frozen=True)
class HeightmapInfo:
    #: Rows and columns.
    shape: tuple[int, int]
    #: In metres. None if the file does not say.
    cell_size: tuple[float, float] | None
    #: The lowest and highest value: in metres if `in_metres`, and otherwise as stored.
    value_range: tuple[float, float]
    #: The values that a `height_range` gives the heights of.
    full_range: tuple[float, float]
    #: Whether the values are known to be real heights.
    in_metres: bool
    #: The number of samples with no data.
    no_data: int
    map_position: MapPosition | None
    #: What was assumed, for the user to check.
    notes: tuple[str, ...] = ()


def read_heightmap(
    path: Paths,
    *,
    cell_size: ArrayLike | None = None,
    height_range: ArrayLike | None = None,
    encoding: str | None = None,
    height_unit: str | None = None,
    crs: str | None = None,
    width: int | None = None,
    byte_order: str | None = None,
    columns: str | None = None,
    layer: str | None = None,
    crop: ArrayLike | None = None,
    downsample: int = 1,
    fill_voids: bool = False,
) -> Heightfield:
    """Read a file, a list or folder of tiles, or the deepest level of a z/x/y pyramid.

    Heights and cells come in metres, row 0 is the south, and no data is NaN. The options say
    what the file does not, or override it:

    - `cell_size`: one length or (dx, dy). It is 1 if nothing gives it.
    - `height_range`: the heights of the lowest and highest value that the file's type holds
      (0 and 255 or 65535; 0 and 1 for floats). Without it, the stored values are the heights.
    - `encoding`: "terrain-rgb" or "terrarium", for heights stored as colours.
    - `height_unit`: "m", "ft" or "us-ft".
    - `crs`: the system of the file's map coordinates, such as "EPSG:32632".
    - `width` and `byte_order` ("little" or "big"): for a RAW file.
    - `crop`: (west, south, east, north), in the metres of the whole. The part keeps its place.
    - `downsample`: make cells this many times as large, by averaging.
    - `fill_voids`: fill smoothly where there is no data.

    To tables of points, and vector files of contours, ground is fitted, with cells of `cell_size`
    or of a size that suits them:

    - `columns`: a table's order, such as "PNEZD"; or the field with a vector file's heights.
    - `layer`: the layer of a vector file to read. Without it, all are.

    Each guess, and each count of what is left out, is an `EarthworksWarning`.
    """
    hints = Hints(
        cell_size=cell_size,
        height_range=height_range,
        encoding=encoding,
        height_unit=height_unit,
        crs=crs,
        width=width,
        byte_order=byte_order,
        columns=columns,
        layer=layer,
    )
    source = _open_part(path, hints, crop, downsample)
    field = source.loaded()
    warn(f"{source.path.name}: {note}" for note in source.notes)
    return filled(field) if fill_voids else field


def reading_heightmap(
    path: Paths, *, crop: ArrayLike | None, downsample: int, fill_voids: bool, **hints: Any
) -> Heightfield:
    """`read_heightmap`, in as many steps as the file's format allows."""
    source = _open_part(path, Hints(**hints), crop, downsample)
    whole = source.grid.whole
    with naming(source.path):
        require_room(whole.shape)
        pieces = spans_of(whole.shape) if source.seekable else [whole]
        report("Reading")
        heights = gathering(source, whole, "Reading", pieces)
    field = replace(source, heights=lambda _: heights).loaded()
    if fill_voids:
        report("Filling voids")
        field = filled(field)
        report("Filling voids", 1.0)
    return field


def _open_part(path: Paths, hints: Hints, crop: ArrayLike | None, downsample: int) -> Source:
    part = reduced(open_heightmap(path, hints), crop, downsample)
    return true_in(part, part.grid.bounds) if crop is not None and hints.cell_size is None else part


def true_in(source: Source, region: Rect) -> Source:
    """The same samples, with cells of the size that they have in the middle of a region.

    On a wide map in degrees or Mercator, that is far from their size in the middle of the whole.
    """
    grid, position = source.grid, source.map_position
    if source.exported or not (position and position.crs):
        return source
    col, row = (np.add(region[:2], region[2:]) / 2 - grid.origin) / grid.cell_size
    there = maps.cell_at(position, col, row)
    if np.allclose(there, grid.cell_size, rtol=_DRIFT, atol=0):
        return source
    return replace(source, grid=replace(grid, cell_size=there))


def gives_scale(path: Paths, **hints: Any) -> bool:
    """Whether both the cell size and real heights are known. It reads no heights."""
    source = open_heightmap(path, Hints(**hints))
    return source.sized and source.in_metres


def describe(path: Paths, **hints: Any) -> HeightmapInfo:
    """Look a heightmap over. It takes those options of `read_heightmap` that describe a file."""
    return describing(path, **hints)


def describing(path: Paths, **hints: Any) -> HeightmapInfo:
    source = open_heightmap(path, Hints(**hints))
    with naming(source.path):
        require_sides(source.grid.shape)
        low, high, no_data = finding_extent(source if source.seekable else source.loaded())
        if np.isnan(low):
            raise EarthworksError("Every sample is marked as no data. Choose another area")
    return HeightmapInfo(
        source.grid.shape,
        source.grid.cell_size if source.sized else None,
        (low, high),
        source.full_range,
        source.in_metres,
        no_data,
        source.map_position,
        source.notes,
    )


def open_heightmap(path: Paths, hints: Hints) -> Source:
    """Open a heightmap as ground, reading no more of it than it takes to place it."""
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else [Path(each) for each in path]
    if not paths:
        raise EarthworksError("The list of heightmap files is empty. Give at least one")
    if holds_points(paths[0], hints):
        return open_points(paths, hints).as_source()
    with naming(paths[0]):
        if len(paths) == 1 and paths[0].is_dir():
            if levels := levels_in(paths[0]):
                return open_level(levels[max(levels)], hints)
            paths = _tiles_in(paths[0])
    tiles = [tile for each in sorted(set(paths)) for tile in _opened(each, hints)]
    return tiles[0] if len(tiles) == 1 else joined_tiles(tiles, hints)


def _opened(path: Path, hints: Hints) -> list[Source]:
    packed = path.suffix.lower() in ARCHIVE_SUFFIXES
    return open_archive(path, hints) if packed else [open_file(path, hints)]


def _tiles_in(folder: Path) -> list[Path]:
    """The heightmaps in a folder, without the masks that were exported beside them."""
    kinds = {
        each: Path(each.name.lower().removesuffix(".gz")).suffix
        for each in folder.iterdir()
        if not each.name.startswith(".")
    }
    files = [each for each, kind in kinds.items() if kind in _TILE_SUFFIXES]
    files = [each for each in files if kinds[each] != ".xyz"] or files  # which may be a survey
    if not files:
        raise EarthworksError(f"The folder has no tiles. They end in {', '.join(_TILE_SUFFIXES)}")
    heights = [each for each in files if not ((beside := read_sidecar(each)) and beside.is_mask)]
    return heights or files


def reduced(source: Source, crop: ArrayLike | None, downsample: int) -> Source:
    """A part of `source`, or a coarser one, in the same frame."""
    require_count("downsample", downsample, 1)
    if crop is None and downsample == 1:
        return source
    old, window = source.grid, source.grid.whole
    with naming(source.path):
        if crop is not None:
            sides = as_numbers(crop, "crop")
            if sides.shape != (4,) or not (sides[:2] < sides[2:]).all():
                raise EarthworksError(f"crop must be (west, south, east, north), not {crop!r}")
            window = old.window_of(Rect(*sides.tolist()))
        rows, cols = ((count - 1) // downsample + 1 for count in window.shape)
        if min(rows, cols) < 2:
            west, south, east, north = old.bounds
            raise EarthworksError(
                "Not one cell is left. Downsample less, or keep the crop within "
                f"({west:g}, {south:g}, {east:g}, {north:g})"
            )
    cell_size = old.cell_size[0] * downsample, old.cell_size[1] * downsample
    grid = Grid((rows, cols), cell_size, old.rect_of(window)[:2])
    part = Regridded(source if source.seekable else Cached(source), grid)
    return replace(
        source, grid=grid, map_position=part.map_position, heights=part.read, seekable=True
    )
