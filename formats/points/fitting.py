"""Bring surveys onto one map and into metres, and choose a grid to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Floats, Heights
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition, Window
from ...core.fitting.ground import fit_ground
from ...core.fitting.scatter import Scatter
from ...core.fitting.strays import drop_strays, note_strays
from ...core.terrain.heightfield import Heightfield
from ..crs import note_datum_shift, reproject
from ..files import label_errors
from ..rasters.raster import Hints
from ..rasters.source import Source
from .survey import SurveyFile


@dataclass(frozen=True)
class PointGround:
    """Scattered heights, in metres from the first sample of the grid that is to be fitted."""

    path: Path
    scatter: Scatter
    grid: Grid
    map_position: MapPosition
    #: What was assumed, for the user to check.
    notes: tuple[str, ...]
    #: The layers or surfaces that gave heights.
    layers: tuple[str, ...]

    def fit(self) -> Heightfield:
        with label_errors(self.path):
            heights = fit_ground(self.scatter, self.grid)
        return Heightfield(heights, self.grid.cell_size, map_position=self.map_position)

    def to_source(self) -> Source:
        return Source(self.path, self.grid, self.map_position, self._read, notes=self.notes)

    def _read(self, window: Window) -> Heights:
        return self.fit().read(window)


def join_surveys(path: Path, surveys: Sequence[SurveyFile], hints: Hints) -> PointGround:
    """Join surveys on the map of the first, and leave out stray points. Refusals name `path`."""
    with label_errors(path):
        # At the edge of a flight, or over the sea, a tile of lidar may have no ground.
        surveys = [each for each in surveys if len(each.scatter.corners)]
        if not surveys:
            raise EarthworksError("None of its points can be ground. Give a file that has some")
        first = surveys[0]
        moved = [each.scatter.transform(partial(_move, each, first.crs)) for each in surveys]
        # Points are checked before they are scaled, so that a refusal quotes the file's numbers.
        scatter = Scatter.join(moved).check()
        scale = first._replace(scatter=scatter, height_unit=1.0).measure_scale()
        scatter = scatter.transform(lambda points: points * scale)
        notes: list[str] = []
        for each in surveys:
            notes += each.notes + note_datum_shift(each.crs, first.crs, each.scatter.corners[0, :2])
        if not all(each.is_filtered for each in surveys):
            scatter, strays = drop_strays(scatter)
            scatter = scatter.check() if len(strays) else scatter
            notes += note_strays(strays)
        grid = scatter.grid(hints.cell_size)
        (dx, dy), (x, y) = np.divide([grid.cell_size, grid.origin], scale[:2]).tolist()
        return PointGround(
            path,
            scatter.transform(lambda points: points - (*grid.origin, 0.0)),
            replace(grid, origin=(0.0, 0.0)),
            MapPosition((dx, 0.0, x, 0.0, dy, y), first.crs, first.height_unit or 1.0),
            tuple(dict.fromkeys(notes)),
            tuple({name: None for each in surveys for name in each.layers}),
        )


def _move(survey: SurveyFile, crs: str | None, points: Floats) -> Floats:
    """Return (n, 3) points of a survey in another CRS, with their heights in metres."""
    plan, heights = np.hsplit(points, [2])
    if survey.crs and crs:
        plan = reproject(plan, survey.crs, crs)
    return np.hstack([plan, heights * (survey.height_unit or 1.0)])
