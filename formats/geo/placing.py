"""Between a file's coordinates and the metres of the ground that they are to lie on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ...core.arrays import Floats
from ...core.checks import as_points
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.field.map_position import MapPosition
from . import maps


class Mapped(Protocol):
    """Anything with a grid and a place on the map. Its heights are not needed."""

    @property
    def grid(self) -> Grid: ...

    @property
    def map_position(self) -> MapPosition | None: ...


@dataclass(frozen=True)
class MappedGrid:
    """The least that is `Mapped`."""

    grid: Grid
    map_position: MapPosition | None


def placer(
    points: Floats, crs: str | None, header: Mapping[str, Any], ground: Mapped
) -> Callable[[Floats], Floats]:
    """A function that brings a file's (n, 2 or 3) points onto the ground; NaN where it cannot.

    `points` are all that the file has, `crs` is what it names, and `header` is from `described`.
    """
    grid, position = ground.grid, ground.map_position
    if "terrain" in header:
        shift = _shift(header["terrain"], grid)
        return lambda part: part + (*shift, 0)[: part.shape[1]]
    could_be_degrees = bool((np.abs(points) <= (360, 90)).all())
    if position is None:
        tiny = len(points) > 1 and np.ptp(points, axis=0).max() < min(1, *grid.cell_size)
        if crs or header or (could_be_degrees and tiny):
            raise EarthworksError(
                "Its coordinates are on a map, but the terrain has no map position. Read the "
                "terrain from a GeoTIFF, .asc or .hgt, or give coordinates in its own metres"
            )
        return lambda part: part
    # Projected coordinates are often saved with no CRS. They can only be meant as the ground's.
    if could_be_degrees if crs is None else crs.upper().endswith("CRS84"):
        crs = maps.WGS84
    # GeoJSON's heights are metres, but on a map in feet they come in feet.
    unit = 1.0 if header else maps.height_unit_of(crs or position.crs)
    middle = maps.middle_x(position, grid.shape)

    def place(part: Floats) -> Floats:
        cells = np.column_stack(maps.places_on(position, part[:, :2], crs, middle))
        return np.column_stack([cells * grid.cell_size + grid.origin, part[:, 2:] * unit])

    return place


def described(ground: Mapped) -> dict[str, Any]:
    """What a file must say for `placer` to undo `in_file`."""
    if ground.map_position is None:
        return {"terrain": {"origin": ground.grid.origin, "size": ground.grid.bounds.size}}
    return {}


def on_map(points: Floats, grid: Grid, position: MapPosition) -> Floats:
    """The (n, 2) map coordinates of points in a grid's metres."""
    cols, rows = ((points[:, :2] - grid.origin) / grid.cell_size).T
    return np.column_stack(position.at(cols, rows))


def in_file(points: Floats, ground: Mapped) -> Floats:
    """(n, 2 or 3) points as longitude and latitude, or as near to that as the ground allows."""
    grid, position = ground.grid, ground.map_position
    if position is None:
        return points
    plan = on_map(points, grid, position)
    if position.crs:
        plan = maps.reprojected(plan, position.crs, maps.WGS84)
    if not np.isfinite(plan).all():
        raise EarthworksError("An edit lies beyond the terrain's map. Move or remove it")
    return np.column_stack([plan, points[:, 2:]])


def _shift(terrain: Any, grid: Grid) -> Floats:
    """How far the terrain has moved since the file was written: Blender centres it."""
    if not isinstance(terrain, dict):
        raise EarthworksError("Its 'terrain' member is not an object. Export it again")
    pairs = [terrain.get(key, ()) for key in ("origin", "size")]
    origin, size = as_points(pairs, "its terrain")[:, :2]
    shift = np.asarray(grid.origin - origin)
    if shift.any() and not np.allclose(size, grid.bounds.size, rtol=0.01):
        raise EarthworksError(
            "Its edits are for a terrain of {:g} x {:g} m, and this one is {:g} x {:g} m. "
            "Read the terrain with the same cell size".format(*size, *grid.bounds.size)
        )
    return shift
