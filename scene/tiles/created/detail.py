"""Decide how many tiles a created terrain has, and which places they show.

Within its vertex budget a terrain shows every sample. Beyond that it has *levels of detail*: a
fixed number of tiles take the places of a quadtree, which is fine only around the active edit and
the *region* that the user looks at.
"""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Collection, Depsgraph, Object
from numpy.typing import ArrayLike

from ....core.field.grid import Window
from ....core.field.tiling import MOST_TILES, Node, Tiling
from ....core.geometry.region import Rect
from ....core.progress import Stage
from ...data import grid_meshes, paintwork, patches
from ...data.grid_meshes import Place
from ...data.members import collection_of, make_tile_of, set_locks, set_members, tiles_of
from ...data.palettes import StoredGround
from ...data.settings import terrain_settings, tile_settings
from ...data.transforms import as_rendered, transform_points, world_matrix
from ...slicing import Steps
from ..base import Tiles

#: The largest tiles, in cells. Those of the viewport are saved in the file, and so are smaller.
_VIEW_SIDE, _RENDER_SIDE = 128, 512


class DetailRequest(NamedTuple):
    tiling: Tiling
    #: The windows to show at full resolution, most important first; None for the whole terrain.
    windows: tuple[Window, ...] | None
    most_tiles: int

    def choose_places(self) -> list[Place]:
        if self.windows is None:
            nodes = self.tiling.nodes(0)
        else:
            nodes = self.tiling.refine(self.windows, self.most_tiles)
        return [Place(self.tiling, node) for node in sorted(nodes)]

    def is_met_by(self, places: Sequence[Place | None]) -> bool:
        """Whether there are wanted windows, and all are at full resolution already."""
        side = self.tiling.side
        shown = {place.node for place in places if place and place.tiling == self.tiling}
        return bool(self.windows) and all(
            Node(0, row, col) in shown
            for window in self.windows or ()
            for row in range(window.row_start // side, (window.row_stop - 2) // side + 1)
            for col in range(window.col_start // side, (window.col_stop - 2) // side + 1)
        )


def request_for_budget(root: Object, stored: StoredGround) -> DetailRequest:
    """What the viewport shows while no detail is wanted anywhere."""
    shape, budget = stored.grid.shape, terrain_settings(root).vertex_budget
    if math.prod(shape) <= budget:
        tiling = Tiling.full(shape, small=stored.small_tiles)
        return DetailRequest(tiling, None, tiling.count(0))
    tiling = Tiling.within(shape, budget, _VIEW_SIDE)
    count = min(MOST_TILES, budget // (tiling.side + 1) ** 2, tiling.count(0))
    return DetailRequest(tiling, (), count)


def request_for_focus(
    tiles: Tiles, stored: StoredGround, active: Rect, depsgraph: Depsgraph
) -> DetailRequest:
    """What the viewport or a render is to show, given the bounds of the active edit."""
    settings, grid, count = terrain_settings(tiles.root), tiles.grid, len(tiles.objects)
    tiling = request_for_budget(tiles.root, stored).tiling
    if not tiles.has_levels:
        return DetailRequest(tiling, None, count)
    windows = [grid.window_of(active), Window(*settings.region)]
    if depsgraph.mode == "RENDER":
        tiling = Tiling.within(grid.shape, settings.render_budget, _RENDER_SIDE)
        count = min(count, settings.render_budget // (tiling.side + 1) ** 2)
        camera = depsgraph.scene_eval.camera
        windows = [window_under(tiles, [as_rendered(camera, depsgraph)])] if camera else []
        if settings.focus == "REGION":
            windows.append(Window(*settings.region))
    wanted = tuple(_grow_to_tiles(window, tiling) for window in windows if not window.empty)
    return DetailRequest(tiling, wanted, count)


def _grow_to_tiles(window: Window, tiling: Tiling) -> Window:
    """Grow a window to whole tiles, so that a small move asks for nothing new."""
    side = tiling.side
    row_start, col_start = window.row_start // side * side, window.col_start // side * side
    row_stop, col_stop = (-(-end // side) * side + 1 for end in (window.row_stop, window.col_stop))
    return Window(row_start, row_stop, col_start, col_stop).clip(tiling.whole(0))


def window_under(tiles: Tiles, objects: Sequence[Object]) -> Window:
    """The samples under some objects, or nearest to them."""
    boxes = (transform_points(world_matrix(obj), np.array(obj.bound_box)) for obj in objects)
    return _window_near(tiles, np.concatenate([np.empty((0, 3)), *boxes]))


def _window_near(tiles: Tiles, points: ArrayLike) -> Window:
    """The samples under (n, 3) points of the world, or nearest to them."""
    west, south, east, north = tiles.extent
    plan = transform_points(tiles.frame.from_world, np.asarray(points, dtype=np.float64))[:, :2]
    rect = Rect.around(plan.clip((west, south), (east, north)))
    return tiles.grid.window_of(rect.grow(tiles.grid.diagonal))


def is_full_resolution(tiles: Tiles, index: int) -> bool:
    place = Place.of(tiles.objects[index].data, tiles.grid.shape)
    return place is not None and not place.node.level


def find_focus(tiles: Tiles, window: bpy.types.Window) -> Window | None:
    """The samples around the view, the camera or the selection: whichever the terrain follows."""
    focus, camera = terrain_settings(tiles.root).focus, window.scene.camera
    if focus == "VIEW" and (views := [it for it in window.screen.areas if it.type == "VIEW_3D"]):
        largest = max(views, key=lambda area: area.width * area.height)
        view = cast(bpy.types.SpaceView3D, largest.spaces[0]).region_3d
        if view.view_perspective == "CAMERA" and camera:
            return window_under(tiles, [camera])
        return _window_near(tiles, [view.view_location])
    if focus == "CAMERA" and camera:
        return window_under(tiles, [camera])
    if focus == "SELECTION":
        # Tiles do not count, since a selected one would chase its own refinement.
        selected = window.view_layer.objects.selected
        return window_under(tiles, [obj for obj in selected if obj.session_uid not in tiles.index])
    return None


def provide_tiles(root: Object, collection: Collection | None = None) -> None:
    """Give a terrain as many tiles as its budget calls for. Hand work must be taken first."""
    settings, tiles = terrain_settings(root), tiles_of(root)
    tiling, _, count = request_for_budget(root, StoredGround(settings.ground))
    tiles, surplus = tiles[:count], tiles[count:]
    surplus_meshes = [obj.data for obj in surplus]
    patches.remove(surplus)
    bpy.data.batch_remove(surplus)
    bpy.data.batch_remove([mesh for mesh in surplus_meshes if not mesh.users])
    if len(tiles) < count:
        template = grid_meshes.new_template(root.name, tiling.side)
        collection = collection or collection_of(root)
        paintwork.append_materials(template, tiles[0].data.materials if tiles else ())
        for number in range(len(tiles) + 1, count + 1):
            name = f"{root.name[:48]} Tile {number:03}"
            obj = tiles[0].copy() if tiles else bpy.data.objects.new(name, template)
            obj.data = template.copy()
            obj.name = obj.data.name = name
            if not tiles:
                obj.parent = root
            set_locks(obj, locked=True)
            make_tile_of(root, obj)
            collection.objects.link(obj)
            tiles.append(obj)
        bpy.data.meshes.remove(template)
    for obj in tiles:
        tile_settings(obj).ground = settings.ground
        tile_settings(obj).baked_paint = settings.baked_paint
    set_members(settings.tiles, tiles)
    settings.tile_count = count


def lay_out_tiles(root: Object) -> Steps[None]:
    """Give a new terrain's tiles the places that they have while no detail is wanted."""
    stored, tiles = StoredGround(terrain_settings(root).ground), tiles_of(root)
    places = request_for_budget(root, stored).choose_places()
    for done, (obj, place) in enumerate(zip_longest(tiles, places), 1):
        if place is None:
            grid_meshes.make_spare(obj.data)
        else:
            grid_meshes.lay_out(obj.data, place, stored)
        yield Stage("Making tiles", done / len(tiles))
