"""The map that BlenderGIS or Blosm has tied a scene to, and laying ground on it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import EarthworksError
from ...core.field.map_position import MapPosition
from ...core.terrain.heightfield import Heightfield
from ...formats.geo import maps, warping
from ..data import units
from ..data.transforms import transformed
from ..slicing import Steps, sliced
from ..tiles.base import Tiles
from ..update import state

#: Blosm projects WGS84 degrees as if they were on a sphere. The null grid says so to PROJ.
_BLOSM = "+proj=tmerc +lon_0={!r} +lat_0={!r} +R=6378137 +nadgrids=@null +type=crs"
#: Coordinates with no CRS that come this near the scene's origin are taken to be on its map.
_NEAR = 100_000


class SceneMap(NamedTuple):
    """Both add-ons make a unit of the map one Blender unit, whatever the scene's unit scale."""

    owner: str
    crs: str
    #: The map coordinates of the scene's origin.
    origin: tuple[float, float]

    @classmethod
    def of(cls, scene: Scene) -> "SceneMap | None":
        x, y, lon, lat = (scene.get(key) for key in ("crs x", "crs y", "lon", "lat"))
        if "SRID" in scene and _are_numbers(x, y):
            crs = str(scene["SRID"])
            return cls("BlenderGIS", f"EPSG:{crs}" if crs.isdigit() else crs, (x, y))
        if _are_numbers(lon, lat) and abs(lon) <= 180 and abs(lat) <= 90:
            return cls("Blosm", _BLOSM.format(lon, lat), (0.0, 0.0))
        return None

    def position_of(self, tiles: Tiles) -> MapPosition:
        """Where a terrain's grid lies on the map, as it stands in the scene."""
        grid, to_world = tiles.grid, tiles.frame.to_world
        (a, b), (d, e) = (to_world[:2, :2] * grid.cell_size).tolist()
        x, y = (transformed(to_world, np.array([[*grid.origin, 0]]))[0, :2] + self.origin).tolist()
        return MapPosition((a, b, x, d, e, y), self.crs)


class Placement(NamedTuple):
    """Ground as it is to lie in a scene."""

    field: Heightfield
    notes: list[str]
    z: float = 0.0
    #: See `units.stretch_of`.
    stretch: float = 1.0


def _are_numbers(*values: object) -> bool:
    return all(isinstance(each, int | float) and math.isfinite(each) for each in values)


def take_scale(root: Object) -> None:
    """Let a terrain that is made of the scene's own objects allow for the scale of its map."""
    if not (tied := SceneMap.of(units.scene_of(root))):
        return
    tiles = state.evaluation_of(root).placed()
    middle = np.mean(np.reshape(tiles.extent, (2, 2)), axis=0)
    x, y = transformed(tiles.frame.to_world, np.array([[*middle, 0]]))[0, :2] + tied.origin
    try:
        factors = maps.scale_factors(tied.crs, (x, y))
    except EarthworksError as error:
        tiles.notes.append(f"Lengths are the scene's, since its map cannot be measured. {error}")
    else:
        set_stretch(root, math.sqrt(math.prod(factors)))


def set_stretch(root: Object, stretch: float) -> None:
    root[units.STRETCH] = stretch if abs(stretch - 1) > maps.TRUE_ENOUGH else 1.0
    terrain = state.evaluation_of(root)
    terrain.forget_objects()
    terrain.update_now()


def positioned(field: Heightfield, scene: Scene, *, resized: bool = False) -> Steps[Placement]:
    """Find the place of ground that is in metres.

    It is centred, unless the scene is tied to a map. If the user has `resized` it, only its middle
    goes to its place there.
    """
    field = units.scaled_field(field, 1 / units.metres_in(scene))
    width, depth = field.grid.bounds.size
    centred = replace(field, origin=(-width / 2, -depth / 2))
    position, tied = field.map_position, SceneMap.of(scene)
    if not (position and tied):
        return Placement(centred, [])
    (rows, cols), notes = field.heights.shape, [f"Placed by the {tied.owner} origin"]
    middle = np.array([position.at((cols - 1) / 2, (rows - 1) / 2)])
    if position.crs is None:
        if not math.dist(middle[0], tied.origin) < min(_NEAR, math.hypot(*tied.origin)):
            return Placement(centred, [f"Centred it, since it has no CRS for {tied.owner}'s map"])
        field = replace(field, map_position=replace(position, crs=tied.crs))
        notes.append("It has no CRS, and is taken to be on the scene's map")
    try:
        if maps.in_degrees(tied.crs):
            raise EarthworksError("It is in degrees")
        if resized:
            x, y = maps.reprojected(middle, position.crs or tied.crs, tied.crs)[0]
            placed = replace(field, origin=(x - width / 2, y - depth / 2))
        else:
            placed = yield from sliced(warping.laying_on, field, tied.crs)
    except EarthworksError as error:
        return Placement(centred, [f"Centred it, since the scene's map cannot place it. {error}"])
    if placed.map_position != field.map_position:
        notes.append("Resampled to the scene's projection")
    stretch = math.sqrt(math.prod(placed.cell_size) / math.prod(field.cell_size))
    if abs(stretch - 1) > 0.02:
        notes.append(f"That map is {stretch:.3g} times life size. Edits and exports are true")
    origin = tuple(np.subtract(placed.origin, tied.origin).tolist())
    return Placement(replace(placed, origin=origin), notes, -_lowered_by(scene, tied), stretch)


def _lowered_by(scene: Scene, tied: SceneMap) -> float:
    """Blosm puts the lowest point of its terrain at zero, and its buildings on that terrain."""
    offsets = (obj.get("height_offset") for obj in scene.objects if tied.owner == "Blosm")
    return next(filter(_are_numbers, offsets), 0.0)
