"""Ground from files of scattered heights: tables of points, and vector files of contours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core.arrays import Floats, Heights
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Window
from ...core.field.map_position import MapPosition
from ...core.geometry.rect import Rect
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.scatter import Scatter, fitting
from ...core.terrain.strays import stray_notes, strays
from ..codecs.ascii_grid import crs_beside, is_ascii_grid
from ..codecs.xyz import is_grid
from ..features.files import VECTOR_SUFFIXES
from ..files import naming, require_true_suffix
from ..geo import maps
from .archives import ARCHIVE_SUFFIXES, members_of, unpacked
from .contour_files import read_contours
from .point_tables import TABLE_SUFFIXES, FileHeights, could_be_degrees, read_table
from .source import Hints, Source


@dataclass(frozen=True)
class PointFiles:
    """Scattered heights in metres from the grid's first sample, with no ground fitted yet."""

    path: Path
    scatter: Scatter
    grid: Grid
    map_position: MapPosition
    #: What was assumed, for the user to check.
    notes: tuple[str, ...]

    def fitting(self) -> Heightfield:
        with naming(self.path):
            heights = fitting(self.scatter, self.grid)
        return Heightfield(heights, self.grid.cell_size, map_position=self.map_position)

    def as_source(self) -> Source:
        return Source(
            self.path,
            self.grid,
            self.map_position,
            self._heights,
            seekable=False,
            sized=True,
            exported=False,
            in_metres=True,
            full_range=(0.0, 1.0),
            step=0.0,
            notes=self.notes,
        )

    def _heights(self, window: Window) -> Heights:
        return self.fitting().read(window)


def holds_points(path: Path, hints: Hints) -> bool:
    """Whether ground has to be fitted to a file. A .xyz file that is a grid is a heightmap."""
    with naming(path):
        if path.is_dir():
            return False
        if path.suffix.lower() == ".xyz":
            return bool(hints.columns) or not is_grid(path)
        if path.suffix.lower() not in ARCHIVE_SUFFIXES:
            return _ends_in(path, TABLE_SUFFIXES + VECTOR_SUFFIXES) and not is_ascii_grid(path)
        if not _ends_in(first := members_of(path)[0], TABLE_SUFFIXES):
            return _ends_in(first, VECTOR_SUFFIXES)
        with unpacked(path, first) as file:
            return holds_points(file, hints)


def _ends_in(name: Path | str, suffixes: tuple[str, ...]) -> bool:
    return Path(name).suffix.lower() in suffixes


def open_points(paths: Sequence[Path], hints: Hints) -> PointFiles:
    """Read some files as one. The first gives the map, and the units."""
    with naming(paths[0]):
        for name in ("columns", "layer"):
            if not isinstance(given := getattr(hints, name), str | None):
                raise EarthworksError(f"{name} must be text, not {given!r}")
        for name in ("height_range", "encoding", "width", "byte_order"):
            if getattr(hints, name) is not None:
                raise EarthworksError(f"{name} does not apply to points or contours. Leave it out")
    files = [file for path in paths for file in _files_in(path, hints)]
    first = files[0]
    with naming(paths[0]):
        points = np.concatenate([_moved(each.points, each, first) for each in files])
        segments = np.concatenate([_moved(each.segments, each, first) for each in files])
        notes = tuple(dict.fromkeys(note for each in files for note in each.notes))
        whole = first._replace(points=points, segments=segments, notes=notes)
        return _gridded(paths[0], whole, hints)


def _files_in(path: Path, hints: Hints) -> Iterator[FileHeights]:
    """The file, or the tables in an archive. Vector files are unpacked by their own reader."""
    members = members_of(path) if _ends_in(path, ARCHIVE_SUFFIXES) else []
    tables = [each for each in members if _ends_in(each, TABLE_SUFFIXES)]
    for member in tables:
        with unpacked(path, member) as file:
            yield _read(file, hints)
    if not tables:
        yield _read(path, hints)


def _read(path: Path, hints: Hints) -> FileHeights:
    """A file with its map and its unit of height settled."""
    with naming(path):
        if path.suffix.lower() in TABLE_SUFFIXES:
            require_true_suffix(path)
            file = read_table(path, hints.columns)
            if not (hints.crs or file.crs):
                named, upright = crs_beside(path)
                file = file._replace(crs=named, height_unit=file.height_unit or upright)
        else:
            file = read_contours(path, hints)
        crs, notes = hints.crs or file.crs, list(file.notes)
        every = np.concatenate([file.points, file.segments.reshape(-1, 3)])
        if crs is None and file.map_unit is None and could_be_degrees(every):
            crs = maps.WGS84
            notes.append("It has no CRS. Its coordinates are taken as longitude and latitude")
        if maps.in_degrees(crs) and (np.abs(every[:, :2]) > (360, 90)).any():
            raise EarthworksError(
                "Its coordinates cannot be longitude and latitude. Check its columns and its CRS"
            )
        map_unit = maps.linear_unit(crs) if crs else file.map_unit
        unit = maps.HEIGHT_UNITS.get(hints.height_unit or "") or file.height_unit
        unit = unit or maps.vertical_unit(crs)
        if unit is None:
            unit = maps.implied_height_unit(map_unit or 1.0) if crs else map_unit or 1.0
            notes += ["Its heights are taken to be in the unit of its plan"] * (unit != 1)
        elif map_unit is None and unit != 1:
            notes.append("Its plan is taken to be in the unit of its heights")
        return file._replace(
            crs=crs, map_unit=map_unit or unit, height_unit=unit, notes=tuple(notes)
        )


def _moved(points: Floats, file: FileHeights, onto: FileHeights) -> Floats:
    """(..., 3) points of one file on the map of another, with their heights in metres."""
    plan, heights = np.hsplit(points.reshape(-1, 3), [2])
    if file.crs and onto.crs and len(plan):
        plan = maps.reprojected(plan, file.crs, onto.crs)
    return np.hstack([plan, heights * (file.height_unit or 1.0)]).reshape(points.shape)


def _gridded(path: Path, file: FileHeights, hints: Hints) -> PointFiles:
    # Checked as it stands, so that a refusal gives a point as the file has it.
    bounds = Rect.around(Scatter.of(file.points, file.segments).corners)
    x, y = (bounds.west + bounds.east) / 2, (bounds.south + bounds.north) / 2
    metres = maps.cell_at(MapPosition((1.0, 0.0, x, 0.0, 1.0, y), file.crs), 0, 0, file.map_unit)
    scale = np.array([*metres, 1.0])
    wrong = strays(file.points * scale)
    points, segments = file.points[~wrong] * scale, file.segments * scale
    grid = Scatter.of(points, segments).grid(hints.cell_size)
    (dx, dy), (x, y) = (np.divide(each, metres).tolist() for each in (grid.cell_size, grid.origin))
    position = MapPosition((dx, 0.0, x, 0.0, dy, y), file.crs, file.height_unit or 1.0)
    corner = (*grid.origin, 0.0)
    scatter = Scatter.of(points - corner, segments - corner)
    notes = file.notes + stray_notes(file.points[wrong, 2])
    return PointFiles(path, scatter, replace(grid, origin=(0.0, 0.0)), position, notes)
