"""Bring a file's shapes onto the ground that they are for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Heights
from ...core.field.grid import Grid, Window
from ...core.field.map_position import MapPosition
from ...core.geometry.rect import Rect
from ..features.drawings import TEMPLATE_UNITS
from ..features.plain import FeatureFile
from ..geo import maps
from ..geo.placing import on_map, placer
from .shapes import Shape

#: Features this many metres off the terrain are still read, for their banks may reach it.
_AROUND = 1000.0


@dataclass(frozen=True)
class Site:
    """Ground in metres, with its place on the map."""

    grid: Grid
    map_position: MapPosition | None
    read_window: Callable[[Window], Heights]

    def read(self, window: Window) -> Heights:
        return self.read_window(window)

    def surroundings(self, crs: str) -> Rect | None:
        """Bounds on another map that hold the ground with room to spare, if there are any."""
        grid, position = self.grid, self.map_position
        if not (position and position.crs):
            return None
        west, south, east, north = grid.bounds.grown(_AROUND + 0.1 * max(grid.bounds.size))
        places = np.mgrid[west:east:9j, south:north:9j].reshape(2, -1).T
        points = maps.reprojected(on_map(places, grid, position), position.crs, crs)
        limits = (179, 85) if maps.in_degrees(crs) else np.inf
        return Rect.around(points) if (np.abs(points) < limits).all() else None

    def share_of(self, points: Floats) -> float:
        """How many of some points lie on it, from 0 to 1."""
        bounds = self.grid.bounds
        return float(((points >= bounds[:2]) & (points <= bounds[2:])).all(axis=1).mean())


def placed(
    shapes: Sequence[Shape], file: FeatureFile, site: Site
) -> tuple[list[Shape], tuple[str, ...]]:
    """The shapes in the site's metres, with NaN where its map does not reach; and what to tell."""
    parts = [part[:, :2] for shape in shapes for part in shape.parts]
    points = np.concatenate([np.empty((0, 2)), *parts])
    place = placer(points, file.crs, file.header, site)
    if scale := _scale(points, file, site, place):
        place = placer(points * scale, file.crs, file.header, site)
        note = f"Its unit is {file.unit:.4g} m, as the drawing says"
        return [shape.changed(lambda part: place(part * scale)) for shape in shapes], (note,)
    return [shape.changed(place) for shape in shapes], ()


def _scale(
    points: Floats, file: FeatureFile, site: Site, place: Callable[[Floats], Floats]
) -> float | None:
    """From a drawing's unit to the map's, if they differ and the drawing can be believed."""
    if not (file.unit and len(points)):
        return None
    position = site.map_position
    scale = file.unit / maps.linear_unit(file.crs or (position.crs if position else None))
    if abs(scale - 1) < 1e-4:  # the two kinds of feet are not told apart
        return None
    # A corner at the origin lies on the site in any unit, so the size must suit too.
    span = np.ptp(points, axis=0).max()
    suits = span < 10 * max(site.grid.bounds.size)
    if file.unit in TEMPLATE_UNITS and suits and site.share_of(place(points)) > 0.1:
        return None
    if span * file.unit < 1:
        return None
    scaled = placer(points * scale, file.crs, file.header, site)(points * scale)
    return scale if site.share_of(scaled) else None
