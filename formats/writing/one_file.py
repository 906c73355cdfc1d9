"""Write one file of an export, and the companions that go beside it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Heights
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.field.map_position import MapPosition
from ...core.progress import report
from ...core.terrain.heightfield import Heightfield
from ..codecs.ascii_grid import prj_beside, writing_ascii_grid
from ..codecs.geotiff import GEOTIFF_SUFFIXES, TILE, geotiff_writer, spans_of
from ..codecs.images import writing_image
from ..codecs.raster import Pixels
from ..codecs.sidecar import Sidecar, hash_of, is_own_sidecar, sidecar_path, sidecar_text
from ..drafts import Drafts
from ..files import naming
from ..geo import maps
from ..geo.placing import Mapped
from .engines import Engine, Range
from .ownership import is_our_prj, require_our_sidecar

#: The formats that have 16 bits, and the steps that those give.
STEPPED = (".png", ".raw", ".r16")
STEPS = 65535


@dataclass(frozen=True)
class Storage:
    """What all the files of an export have in common."""

    #: The heights of the lowest and highest value that a file holds.
    span: Range
    engine: Engine | None
    tile_size: int | None
    is_mask: bool = False
    #: The grid of all the tiles together.
    whole: Grid | None = None

    def settings(self, grid: Grid, path: Path) -> dict[str, str]:
        """The values to type into the engine."""
        if not (self.engine and self.engine.settings):
            return {}
        if self.whole and not self.engine.shared:
            grid = self.whole
        return self.engine.settings(grid, self.span, path.suffix.lower())


def writing_file(field: Heightfield, path: Path, storage: Storage, drafts: Drafts) -> None:
    with naming(path):
        if path.suffix.lower() in GEOTIFF_SUFFIXES:
            _writing_geotiff(field, drafts.of(path))
        elif path.suffix.lower() == ".asc":
            _writing_text(field, path, storage, drafts)
        else:
            _writing_pixels(field, path, storage, drafts)


def position_of(grid: Grid, position: MapPosition | None) -> MapPosition:
    """The position on a map; for ground that has none, its own frame serves as one."""
    (dx, dy), (x, y) = grid.cell_size, grid.origin
    return position or MapPosition((dx, 0.0, x, 0.0, dy, y))


def ascii_unit(ground: Mapped) -> float:
    """The format cannot name a unit of height, so it takes the one that a reader will assume."""
    position = position_of(ground.grid, ground.map_position)
    if position.crs:
        return maps.implied_height_unit(maps.linear_unit(position.crs))
    return maps.site_unit(position, ground.grid.cell_size[0])


def _writing_geotiff(field: Heightfield, draft: Path) -> None:
    grid = field.grid
    windows = [window for span in spans_of(grid.shape) for window in span.pieces(TILE)]
    with geotiff_writer(draft, grid, position_of(grid, field.map_position)) as write:
        for done, window in enumerate(windows, 1):
            write(window, field.read(window))
            report("Writing", done / len(windows))


def _writing_text(field: Heightfield, path: Path, storage: Storage, drafts: Drafts) -> None:
    position, unit = position_of(field.grid, field.map_position), ascii_unit(field)
    crs = position.crs or (None if unit == 1 else maps.site_grid(unit))
    prj, draft = _prj_draft(path, crs, drafts), drafts.of(path)
    writing_ascii_grid(draft, field.heights, position, unit)
    if prj or storage.tile_size:
        _write_sidecar(path, {".asc": draft} | ({".prj": prj} if prj else {}), {}, drafts)
    elif is_own_sidecar(path):
        drafts.remove(sidecar_path(path))


def _prj_draft(grid: Path, crs: str | None, drafts: Drafts) -> Path | None:
    """Make the .prj say `crs`. Other files may depend on it, and then it must say so already."""
    prj, wkt = prj_beside(grid), crs and maps.esri_wkt(crs)
    with naming(prj):
        old = prj.read_text("utf-8-sig", "replace").strip() if prj.exists() else ""
        if old and not is_our_prj(grid):
            if not (wkt and maps.crs_of(old).equals(maps.crs_of(wkt), ignore_axis_order=True)):
                raise EarthworksError(
                    f"It would put {grid.name} on a map that is not its own, and other files may "
                    "need it as it is. Move it away, or export under another name"
                )
        elif wkt:
            draft = drafts.of(prj)
            draft.write_text(wkt, encoding="utf-8")
            return draft
        elif old:
            drafts.remove(prj)
        return None


def _writing_pixels(field: Heightfield, path: Path, storage: Storage, drafts: Drafts) -> None:
    suffix, engine, draft = path.suffix.lower(), storage.engine, drafts.of(path)
    south_first = engine is not None and engine.south_first
    heights = field.heights if south_first else field.heights[::-1]
    pixels = _stepped(heights, storage.span) if suffix in STEPPED else heights
    if suffix in (".png", ".exr"):
        # Terrain3D wants its EXR as RGB.
        channels = "RGB" if engine and suffix == ".exr" else "Y"
        writing_image(draft, suffix[1:], pixels, channels)
    else:
        draft.write_bytes(np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).data)
    sidecar = Sidecar(field.grid, storage.span, south_first, field.map_position, storage.is_mask)
    members = sidecar.members(storage.settings(field.grid, path))
    _write_sidecar(path, {suffix: draft}, members, drafts)


def _write_sidecar(
    path: Path, written: Mapping[str, Path], members: Mapping[str, object], drafts: Drafts
) -> None:
    require_our_sidecar(path)
    hashes = {suffix: hash_of(draft) for suffix, draft in written.items()}
    drafts.of(sidecar_path(path)).write_text(sidecar_text(members, hashes), encoding="utf-8")


def _stepped(heights: Heights, span: Range) -> Pixels:
    steps = np.empty(heights.shape, np.uint16)
    for into, row in zip(steps, heights, strict=True):
        exact = (row.astype(np.float64) - span[0]) * (STEPS / (span[1] - span[0]))
        into[:] = np.rint(exact).clip(0, STEPS)
    return steps
