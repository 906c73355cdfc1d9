"""Bring files of scattered heights onto one map and into metres, and choose a grid to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core.arrays import Floats, Heights
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition, Window
from ...core.fitting.ground import fit_ground
from ...core.fitting.scatter import Scatter, find_strays, note_strays
from ...core.geometry.region import Rect
from ...core.terrain.heightfield import Heightfield
from ..crs import (
    DEGREES_NOTE,
    HEIGHT_UNITS,
    WGS84,
    fits_globe,
    get_map_unit,
    get_vertical_unit,
    imply_height_unit,
    is_in_degrees,
    measure_cell,
    reproject,
)
from ..files import label_errors
from ..rasters.raster import Hints
from ..rasters.source import Source
from .readers import READERS, PointFile, could_be_degrees, gather_points


@dataclass(frozen=True)
class PointGround:
    """Scattered heights, in metres from the first sample of the grid that is to be fitted."""

    path: Path
    scatter: Scatter
    grid: Grid
    map_position: MapPosition
    #: What was assumed, for the user to check.
    notes: tuple[str, ...]

    def fit(self) -> Heightfield:
        with label_errors(self.path):
            heights = fit_ground(self.scatter, self.grid)
        return Heightfield(heights, self.grid.cell_size, map_position=self.map_position)

    def to_source(self) -> Source:
        return Source(self.path, self.grid, self.map_position, self._read, notes=self.notes)

    def _read(self, window: Window) -> Heights:
        return self.fit().read(window)


def read_point_file(path: Path, hints: Hints) -> PointFile:
    """Read a file of any format, and settle its CRS and both of its units."""
    with label_errors(path):
        # A file of an unknown type goes to the reader of vectors, which lists those that it knows.
        file = READERS.get(path.suffix.lower(), READERS[".geojson"])(path, hints)
        crs, notes = hints.crs or file.crs, list(file.notes)
        every = gather_points(file.points, file.segments)
        if crs is None and file.map_unit is None and could_be_degrees(every):
            crs = WGS84
            notes.append(DEGREES_NOTE)
        if is_in_degrees(crs) and not fits_globe(every[:, :2]):
            raise EarthworksError(
                "Its coordinates cannot be longitude and latitude. Check its columns and its CRS"
            )
        map_unit = get_map_unit(crs) if crs else file.map_unit
        unit = (
            HEIGHT_UNITS.get(hints.height_unit or "") or file.height_unit or get_vertical_unit(crs)
        )
        if unit is None:
            unit = imply_height_unit(map_unit or 1.0) if crs else map_unit or 1.0
            if unit != 1:
                notes.append("Its heights are taken to be in the unit of its plan")
        elif map_unit is None and unit != 1:
            notes.append("Its plan is taken to be in the unit of its heights")
        return PointFile(file.points, file.segments, crs, map_unit or unit, unit, tuple(notes))


def join_point_files(path: Path, files: Sequence[PointFile], hints: Hints) -> PointGround:
    """Join files on the map of the first, and leave out stray points. Refusals name `path`."""
    crs, map_unit, height_unit = files[0].crs, files[0].map_unit, files[0].height_unit
    with label_errors(path):
        points = np.concatenate([_move(each.points, each, crs) for each in files])
        segments = np.concatenate([_move(each.segments, each, crs) for each in files])
        # Points are checked before they are scaled, so that a refusal quotes the file's numbers.
        bounds = Rect.around(Scatter.of(points, segments).corners)
        x, y = (bounds.west + bounds.east) / 2, (bounds.south + bounds.north) / 2
        metres = measure_cell(MapPosition((1.0, 0.0, x, 0.0, 1.0, y), crs), 0, 0, map_unit)
        scale = np.array([*metres, 1.0])
        wrong = find_strays(points * scale)
        notes = (*{note: None for it in files for note in it.notes}, *note_strays(points[wrong, 2]))
        points, segments = points[~wrong] * scale, segments * scale
        grid = Scatter.of(points, segments).grid(hints.cell_size)
        (dx, dy), (x, y) = np.divide([grid.cell_size, grid.origin], metres).tolist()
        position = MapPosition((dx, 0.0, x, 0.0, dy, y), crs, height_unit or 1.0)
        corner = (*grid.origin, 0.0)
        scatter = Scatter.of(points - corner, segments - corner)
        return PointGround(path, scatter, replace(grid, origin=(0.0, 0.0)), position, notes)


def _move(points: Floats, file: PointFile, crs: str | None) -> Floats:
    """Return (..., 3) points of a file in another CRS, with their heights in metres."""
    plan, heights = np.hsplit(points.reshape(-1, 3), [2])
    if file.crs and crs and len(plan):
        plan = reproject(plan, file.crs, crs)
    return np.hstack([plan, heights * (file.height_unit or 1.0)]).reshape(points.shape)
