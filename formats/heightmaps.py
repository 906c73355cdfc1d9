"""Read ground from whatever the user names: a raster, tiles, a pyramid, points, or an archive."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Heights
from ..core.errors import EarthworksError, warn
from ..core.field.grid import MapPosition, Window
from ..core.fitting import voids
from ..core.progress import as_part, report
from ..core.terrain.heightfield import Heightfield
from .archives import list_members, name_member, unpack
from .files import PathLike, as_path, label_errors
from .points.fitting import PointGround, join_surveys
from .points.landxml import LANDXML_SUFFIXES
from .points.lidar import LIDAR_SUFFIXES
from .points.readers import SURVEY_SUFFIXES, read_survey
from .rasters.mosaic import join_tiles, open_pyramid
from .rasters.raster import Hints, require_sides
from .rasters.readers import RASTER_COMPANIONS, RASTER_SUFFIXES, open_raster
from .rasters.sidecar import read_sidecar
from .rasters.source import ALL_VOID, Source, scan_heights
from .rasters.text_grids import is_ascii_grid, is_xyz_grid
from .rasters.tile_names import list_pyramid
from .tables import TABLE_SUFFIXES
from .vectors.readers import FEATURE_SUFFIXES, VECTOR_SUFFIXES, parse_layer_names

_ARCHIVES = (".zip", ".gz")
_TILE_SUFFIXES = (*RASTER_SUFFIXES, *_ARCHIVES)
HEIGHTMAP_SUFFIXES = (*_TILE_SUFFIXES, ".txt")

#: Beside a survey, these are previews, or the same heights again in a poorer form.
_LESSER = (".png", ".raw", ".xyz")
#: Only the first of these kinds that an archive has is read. SRTM's tiles come with layers such as
#: .num, other rasters with a shapefile of their outline, and anything with pictures and text.
_ARCHIVE_KINDS = (
    {".hgt"},
    {*RASTER_SUFFIXES} - {*_LESSER},
    {".xyz"},
    {*LIDAR_SUFFIXES},
    {*FEATURE_SUFFIXES},
    {*TABLE_SUFFIXES} - {".txt"},
    {*_LESSER},
    {".txt"},
    {*LANDXML_SUFFIXES},
)

Paths = PathLike | Iterable[PathLike]


@dataclass(frozen=True)
class HeightmapInfo:
    #: Rows and columns.
    shape: tuple[int, int]
    #: In metres, or None if the file does not say.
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
    layer: str | Sequence[str] | None = None,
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

    Ground is fitted to lidar, LandXML, tables of points, drawings and vector files of contours,
    with cells of `cell_size` or of a size that suits them:

    - `columns`: a table's order, such as "PNEZD"; or the field with a vector file's heights.
    - `layer`: one name or several, of a vector file's layers or LandXML's surfaces.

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
    field = source.load()
    warn(f"{source.path.name}: {note}" for note in source.notes)
    return voids.fill_voids(field) if fill_voids else field


def load_heightmap(
    path: Paths, *, crop: ArrayLike | None, downsample: int, fill_voids: bool, **hints: Any
) -> Heightfield:
    """`read_heightmap` for the interface: it reports its progress, and gives no warnings."""
    source = _open_part(path, Hints(**hints), crop, downsample)
    report("Reading")
    field = source.load(stepwise=True)
    if fill_voids:
        report("Filling voids")
        field = voids.fill_voids(field)
        report("Filling voids", 1.0)
    return field


def describe_heightmap(path: Paths, **hints: Any) -> HeightmapInfo:
    """Scan a heightmap, without keeping its heights. `hints` are the fields of `Hints`."""
    source = open_heightmap(path, Hints(**hints))
    with label_errors(source.path):
        require_sides(source.grid.shape)
        low, high, no_data = scan_heights(source if source.seekable else source.load())
        if np.isnan(low):
            raise EarthworksError(ALL_VOID)
    return HeightmapInfo(
        source.grid.shape,
        source.grid.cell_size if source.has_cell_size else None,
        (low, high),
        source.full_range,
        source.in_metres,
        no_data,
        source.map_position,
        source.notes,
    )


def gives_scale(path: Paths, **hints: Any) -> bool:
    """Whether a heightmap gives both its cell size and real heights."""
    source = open_heightmap(path, Hints(**hints))
    return source.has_cell_size and source.in_metres


def open_heightmap(path: Paths, hints: Hints) -> Source:
    """Open a heightmap as ground, reading no more of it than it takes to place it."""
    listed = path if isinstance(path, Iterable) and not isinstance(path, str) else [path]
    paths = list(map(as_path, listed))
    if not paths:
        raise EarthworksError("The list of heightmap files is empty. Give at least one")
    if holds_points(paths[0], hints):
        return open_points(paths, hints).to_source()
    with label_errors(paths[0]):
        if len(paths) == 1 and paths[0].is_dir():
            if pyramid := list_pyramid(paths[0]):
                return open_pyramid(pyramid, hints)
            paths = _list_tiles(paths[0])
    tiles = [tile for each in sorted(set(paths)) for tile in _open_rasters(each, hints)]
    return tiles[0] if len(tiles) == 1 else join_tiles(tiles, hints)


def holds_points(path: Path, hints: Hints) -> bool:
    """Whether ground has to be fitted to a file. An .xyz file that is a grid is a raster."""
    suffix = path.suffix.lower()
    with label_errors(path):
        if path.is_dir():
            return bool(_list_lidar(path))
        if suffix == ".xyz":
            return bool(hints.columns) or not is_xyz_grid(path)
        if suffix not in _ARCHIVES:
            return suffix in SURVEY_SUFFIXES and not is_ascii_grid(path)
        first = _list_height_members(path)[0]
        if (suffix := name_member(first).suffix) not in (".xyz", ".txt"):
            return suffix in SURVEY_SUFFIXES
        with _unpack_member(path, first) as file:
            return holds_points(file, hints)


def open_points(paths: Sequence[Path], hints: Hints) -> PointGround:
    """Read files of points or contours as one. The first gives the map and the units."""
    with label_errors(paths[0]):
        if not isinstance(hints.columns, str | None):
            raise EarthworksError(f"columns must be text, not {hints.columns!r}")
        hints = replace(hints, layer=list(parse_layer_names(hints.layer).values()) or None)
        for name in ("height_range", "encoding", "width", "byte_order"):
            if getattr(hints, name) is not None:
                raise EarthworksError(f"{name} does not apply to points or contours. Leave it out")
    tiles, surveys = [tile for path in paths for tile in _list_survey_tiles(path)], []
    for index, (path, member) in enumerate(tiles):
        with (
            as_part("Reading", index, len(tiles)),
            _unpack_member(path, member) if member else nullcontext(path) as file,
        ):
            surveys.append(read_survey(file, hints, len(tiles)))
    return join_surveys(paths[0], surveys, hints)


def _open_part(path: Paths, hints: Hints, crop: ArrayLike | None, downsample: int) -> Source:
    part = open_heightmap(path, hints).reduce(crop, downsample)
    if crop is not None and hints.cell_size is None:
        return part.rescale_for(part.grid.bounds)
    return part


def _list_tiles(folder: Path) -> list[Path]:
    """Return the heightmaps in a folder, without the masks that were exported beside them."""
    suffixes = {
        each: Path(each.name.lower().removesuffix(".gz")).suffix
        for each in folder.iterdir()
        if not each.name.startswith(".")
    }
    files = [each for each, suffix in suffixes.items() if suffix in _TILE_SUFFIXES]
    # Beside other heightmaps, an .xyz file is probably a survey and not a tile.
    files = [each for each in files if suffixes[each] != ".xyz"] or files
    if not files:
        raise EarthworksError(f"The folder has no tiles. They end in {', '.join(_TILE_SUFFIXES)}")
    heights = [each for each in files if not ((sidecar := read_sidecar(each)) and sidecar.is_mask)]
    return heights or files


def _open_rasters(path: Path, hints: Hints) -> Iterator[Source]:
    """Open a raster, or those in an archive. A member is unpacked again each time it is read."""
    if path.suffix.lower() not in _ARCHIVES:
        yield open_raster(path, hints)
        return
    for member in (members := _list_height_members(path)):
        with _unpack_member(path, member) as file:
            tile = open_raster(file, hints)
        heights = partial(_read_member, path, member, hints)
        shown = path / file.name if len(members) > 1 else path
        yield replace(tile, path=shown, heights=heights, seekable=False)


def _list_lidar(folder: Path) -> list[Path]:
    """Return a folder's lidar files, unless it has heightmaps, which were probably made of them."""
    files = {each: each.suffix.lower() for each in folder.iterdir() if each.name[0] != "."}
    if {*files.values()} & {*RASTER_SUFFIXES} - {*_LESSER}:
        return []
    return sorted(each for each, suffix in files.items() if suffix in LIDAR_SUFFIXES)


def _list_survey_tiles(path: Path) -> list[tuple[Path, str | None]]:
    """Return each file, with its member if it is an archive. Vectors' archives are taken whole."""
    with label_errors(path):
        if path.is_dir() and (files := _list_lidar(path)):
            return [(each, None) for each in files]
    members = _list_height_members(path) if path.suffix.lower() in _ARCHIVES else []
    members = [each for each in members if name_member(each).suffix not in VECTOR_SUFFIXES]
    return [(path, each) for each in members] or [(path, None)]


def _list_height_members(path: Path) -> list[str]:
    with label_errors(path):
        if members := list_members(path, _ARCHIVE_KINDS):
            return sorted(members)
        raise EarthworksError(f"It holds no heightmap. They end in {', '.join(RASTER_SUFFIXES)}")


@contextmanager
def _unpack_member(path: Path, member: str) -> Iterator[Path]:
    with unpack(path, [member], RASTER_COMPANIONS, gigabytes=1) as (file,):
        yield file


def _read_member(path: Path, member: str, hints: Hints, window: Window) -> Heights:
    with _unpack_member(path, member) as file:
        return open_raster(file, hints).read(window)
