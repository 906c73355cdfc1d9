"""Where a terrain lies on a map, and the map that BlenderGIS or Blosm has tied the scene to.

Those add-ons store a projection and an origin on the scene. Imported ground is warped to that
projection, so that it lies under their buildings and roads. A projection such as Web Mercator
shows the plan too large, by a *stretch* that is stored on the root and kept out of all lengths.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene
from numpy.typing import ArrayLike

from ....core.errors import EarthworksError
from ....core.field.grid import MapPosition
from ....core.terrain.heightfield import Heightfield
from ....formats import placement
from ....formats.crs import SCALE_TOLERANCE, is_in_degrees, measure_scale, reproject
from ....formats.placement import MappedGrid
from ...data import units
from ...data.transforms import transform_points
from ...slicing import Steps, sliced
from ...tiles.base import Tiles
from ...update import state

#: Blosm projects WGS84 degrees as if they were on a sphere. The null grid says so to PROJ.
_BLOSM = "+proj=tmerc +lon_0={!r} +lat_0={!r} +R=6378137 +nadgrids=@null +type=crs"
#: Ground with no CRS is taken to be on the scene's map if it comes this near the scene's origin.
_NEAR = 100_000


class SceneMap(NamedTuple):
    """Both add-ons make a unit of the map one Blender unit, whatever the scene's unit scale."""

    add_on: str
    crs: str
    #: The map coordinates of the scene's origin.
    origin: tuple[float, float]


class PlacedGround(NamedTuple):
    """Ground as it is to lie in a scene, in Blender units."""

    field: Heightfield
    notes: list[str]
    #: The height of the terrain's root.
    z: float = 0.0
    stretch: float = 1.0


def _read_scene_map(scene: Scene) -> SceneMap | None:
    x, y, lon, lat = (scene.get(key) for key in ("crs x", "crs y", "lon", "lat"))
    if "SRID" in scene and _are_numbers(x, y):
        crs = str(scene["SRID"])
        return SceneMap("BlenderGIS", f"EPSG:{crs}" if crs.isdigit() else crs, (x, y))
    if _are_numbers(lon, lat) and abs(lon) <= 180 and abs(lat) <= 90:
        return SceneMap("Blosm", _BLOSM.format(lon, lat), (0.0, 0.0))
    return None


def _are_numbers(*values: object) -> bool:
    return all(isinstance(each, int | float) and math.isfinite(each) for each in values)


def find_map_position(tiles: Tiles, scene: Scene) -> MapPosition | None:
    """Where a terrain lies on its file's map or, if made from objects, on the scene's map."""
    scene_map = _read_scene_map(scene)
    if tiles.map_position or not (scene_map and tiles.lies_on_scene_map):
        return tiles.map_position
    (a, b), (d, e) = (tiles.frame.to_world[:2, :2] * tiles.grid.cell_size).tolist()
    x, y = _to_scene_map(tiles, scene_map, tiles.grid.origin)
    return MapPosition((a, b, x, d, e, y), scene_map.crs)


def _to_scene_map(tiles: Tiles, scene_map: SceneMap, place: ArrayLike) -> tuple[float, float]:
    """The map coordinates of an (x, y) in the terrain's frame."""
    point = transform_points(tiles.frame.to_world, np.append(place, 0)[None])[0]
    x, y = (point[:2] + scene_map.origin).tolist()
    return x, y


def locate_on_map(tiles: Tiles, position: MapPosition, point: ArrayLike) -> tuple[float, float]:
    """The map coordinates of an (x, y, z) in the world."""
    plan = transform_points(tiles.frame.from_world, np.array([point]))[0, :2]
    col, row = ((plan - tiles.grid.origin) / tiles.grid.cell_size).tolist()
    return position.at(col, row)


def find_mapped_grid(tiles: Tiles) -> MappedGrid:
    """A terrain's grid as files have it: in metres, and with its place on a map."""
    grid = units.scale_grid(tiles.grid, units.metres_of(tiles.root))
    return MappedGrid(grid, find_map_position(tiles, units.scene_of(tiles.root)))


def measure_stretch(root: Object) -> None:
    """Store the stretch of the scene's map on a terrain that is made from the scene's objects."""
    if not (scene_map := _read_scene_map(units.scene_of(root))):
        return
    tiles = state.live_terrain_of(root).placed()
    middle = _to_scene_map(tiles, scene_map, np.reshape(tiles.extent, (2, 2)).mean(axis=0))
    try:
        factors = measure_scale(scene_map.crs, middle)
    except EarthworksError as error:
        tiles.notes.append(f"Lengths are the scene's, since its map cannot be measured. {error}")
    else:
        set_stretch(root, math.sqrt(math.prod(factors)))


def set_stretch(root: Object, stretch: float) -> None:
    root[units.STRETCH] = stretch if abs(stretch - 1) > SCALE_TOLERANCE else 1.0
    terrain = state.live_terrain_of(root)
    terrain.forget_objects()
    terrain.update_now()


def centre(field: Heightfield, on: tuple[float, float] = (0.0, 0.0)) -> Heightfield:
    """The same ground, with its middle moved to a place."""
    width, length = field.grid.bounds.size
    return replace(field, origin=(on[0] - width / 2, on[1] - length / 2))


def place_ground(field: Heightfield, scene: Scene, *, resized: bool) -> Steps[PlacedGround]:
    """Lay ground that is in metres on the scene's map. Without a map, it is centred on the origin.

    Ground that the user has `resized` is not warped. Only its middle goes to its place on the map.
    """
    field = units.scale_field(field, 1 / units.metres_in(scene))
    centred, position, scene_map = centre(field), field.map_position, _read_scene_map(scene)
    if not (position and scene_map):
        return PlacedGround(centred, [])
    add_on, crs, origin = scene_map
    notes = [f"Placed by the {add_on} origin"]
    rows, cols = field.heights.shape
    middle = np.array([position.at((cols - 1) / 2, (rows - 1) / 2)])
    if position.crs is None:
        if not math.dist(middle[0], origin) < min(_NEAR, math.hypot(*origin)):
            return PlacedGround(centred, [f"Centred it, since it has no CRS for {add_on}'s map"])
        field = replace(field, map_position=replace(position, crs=crs))
        notes.append("It has no CRS, and is taken to be on the scene's map")
    try:
        if is_in_degrees(crs):
            raise EarthworksError("It is in degrees")
        if resized:
            placed = centre(field, on=reproject(middle, position.crs or crs, crs)[0])
        else:
            placed = yield from sliced(placement.lay_on_map, field, crs)
    except EarthworksError as error:
        note = f"Centred it, since the scene's map cannot place it. {error}"
        return PlacedGround(centred, [note])
    if placed.map_position != field.map_position:
        notes.append("Resampled to the scene's projection")
    stretch = math.sqrt(math.prod(placed.cell_size) / math.prod(field.cell_size))
    if abs(stretch - 1) > 0.02:
        notes.append(f"That map is {stretch:.3g} times life size. Edits and exports are true")
    placed = replace(placed, origin=tuple(np.subtract(placed.origin, origin).tolist()))
    return PlacedGround(placed, notes, -_read_blosm_offset(scene, scene_map), stretch)


def _read_blosm_offset(scene: Scene, scene_map: SceneMap) -> float:
    """How far Blosm has lowered its terrain and buildings, to put the lowest ground at zero."""
    offsets = (obj.get("height_offset") for obj in scene.objects if scene_map.add_on == "Blosm")
    return next(filter(_are_numbers, offsets), 0.0)
