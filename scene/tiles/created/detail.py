"""Decide which tiles a created terrain shows: all of them, or detail only where it is wanted."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Depsgraph, Object

from ....core.field.grid import Window
from ....core.field.tiling import MOST_TILES, Node, Tiling
from ....core.geometry.rect import Rect
from ....core.progress import Stage
from ...data import patches
from ...data.ground import StoredGround
from ...data.members import collection_of, make_tile_of, set_members, tiles_of
from ...data.transforms import current, transformed, world_matrix
from ...slicing import Steps
from ..base import Tiles
from . import layout
from .layout import Place

#: The largest tiles, in cells. Those of the viewport are saved in the file, and so are smaller.
_VIEW_SIDE, _RENDER_SIDE = 128, 512


class Request(NamedTuple):
    """A tiling, and the windows to show at full resolution; None for the whole terrain."""

    tiling: Tiling
    windows: tuple[Window, ...] | None
    most: int

    def nodes(self) -> list[Node]:
        if self.windows is None:
            return self.tiling.nodes(0)
        return self.tiling.refined(self.windows, self.most)

    def met_by(self, places: Sequence[Place | None]) -> bool:
        """Whether every wanted window is at full resolution already."""
        side = self.tiling.side
        shown = {place.node for place in places if place and place.tiling == self.tiling}
        return bool(self.windows) and all(
            Node(0, row, col) in shown
            for window in self.windows or ()
            for row in range(window.row_start // side, (window.row_stop - 2) // side + 1)
            for col in range(window.col_start // side, (window.col_stop - 2) // side + 1)
        )


def has_levels(root: Object, shape: tuple[int, int]) -> bool:
    return bool(math.prod(shape) > root.earthworks_terrain.vertex_budget)


def _viewport_tiling(root: Object, stored: StoredGround) -> tuple[Tiling, int]:
    """The tiling, and how many tiles it takes."""
    if not has_levels(root, shape := stored.grid.shape):
        tiling = Tiling.full(shape, small=stored.small_tiles)
        return tiling, tiling.count(0)
    budget = root.earthworks_terrain.vertex_budget
    tiling = Tiling.within(shape, budget, _VIEW_SIDE)
    return tiling, min(MOST_TILES, budget // (tiling.side + 1) ** 2, tiling.count(0))


def request(tiles: Tiles, stored: StoredGround, active: Rect, depsgraph: Depsgraph) -> Request:
    """What to show, given the bounds of the active edit."""
    settings, grid, count = tiles.root.earthworks_terrain, tiles.grid, len(tiles.objects)
    tiling, _ = _viewport_tiling(tiles.root, stored)
    if not has_levels(tiles.root, grid.shape):
        return Request(tiling, None, count)
    windows = [grid.window_of(active), Window(*settings.region)]
    if depsgraph.mode == "RENDER":
        tiling = Tiling.within(grid.shape, settings.render_budget, _RENDER_SIDE)
        count = min(count, settings.render_budget // (tiling.side + 1) ** 2)
        camera = depsgraph.scene_eval.camera
        windows = [around(tiles, [current(camera, depsgraph)])] if camera else []
        windows += [Window(*settings.region)] * (settings.focus == "REGION")
    return Request(tiling, tuple(_on_tiles(w, tiling) for w in windows if not w.empty), count)


def _on_tiles(window: Window, tiling: Tiling) -> Window:
    """Grow a window to whole tiles, so that a small move asks for nothing new."""
    side = tiling.side
    row_start, col_start = window.row_start // side * side, window.col_start // side * side
    row_stop, col_stop = (-(-end // side) * side + 1 for end in (window.row_stop, window.col_stop))
    return Window(row_start, row_stop, col_start, col_stop).clipped(tiling.whole(0))


def around(tiles: Tiles, objects: Sequence[Object]) -> Window:
    """The samples under some objects, or nearest to them."""
    boxes = (transformed(world_matrix(obj), np.array(obj.bound_box)) for obj in objects)
    return near(tiles, np.concatenate([np.empty((0, 3)), *boxes]))


def near(tiles: Tiles, points: np.typing.ArrayLike) -> Window:
    """The samples under (n, 3) points of the world, or nearest to them."""
    west, south, east, north = tiles.extent
    plan = transformed(tiles.frame.from_world, np.asarray(points, dtype=np.float64))[:, :2]
    rect = Rect.around(plan.clip((west, south), (east, north)))
    return tiles.grid.window_of(rect.grown(tiles.grid.diagonal))


def tile_count(root: Object, stored: StoredGround) -> int:
    return _viewport_tiling(root, stored)[1]


def provide_tiles(root: Object, collection: Collection | None = None) -> None:
    """Give a terrain as many tiles as its budget calls for. Hand work must be taken first."""
    settings, tiles = root.earthworks_terrain, tiles_of(root)
    tiling, count = _viewport_tiling(root, StoredGround(settings.ground))
    spare = [obj.data for obj in tiles[count:]]
    patches.remove(tiles[count:])
    bpy.data.batch_remove(tiles[count:])
    bpy.data.batch_remove([mesh for mesh in spare if not mesh.users])
    tiles = tiles[:count]
    if len(tiles) < count:
        template = layout.new_mesh(root.name, tiling.side)
        collection = collection or collection_of(root)
        for material in tiles[0].data.materials if tiles else ():
            template.materials.append(material)
        for number in range(len(tiles), count):
            name = f"{root.name[:48]} Tile {number + 1:03}"
            obj = tiles[0].copy() if tiles else bpy.data.objects.new(name, template)
            obj.data = template.copy()
            obj.name = obj.data.name = name
            if not tiles:
                obj.parent = root
            obj.lock_location = obj.lock_rotation = obj.lock_scale = True, True, True
            make_tile_of(root, obj)
            collection.objects.link(obj)
            tiles.append(obj)
        bpy.data.meshes.remove(template)
    for obj in tiles:
        obj.earthworks_tile.ground = settings.ground
        obj.earthworks_tile.baked_paint = settings.baked_paint
    set_members(settings.tiles, tiles)
    settings.tile_count = count


def laying_out(root: Object) -> Steps[None]:
    """Give a new terrain's tiles the places that they have while no detail is asked for."""
    stored, tiles = StoredGround(root.earthworks_terrain.ground), tiles_of(root)
    tiling, count = _viewport_tiling(root, stored)
    nodes = Request(tiling, () if has_levels(root, stored.grid.shape) else None, count).nodes()
    for done, (obj, node) in enumerate(zip_longest(tiles, sorted(nodes)[:count]), 1):
        if node is None:
            layout.clear(obj.data)
        else:
            layout.lay_out(obj.data, Place(tiling, node), stored)
        yield Stage("Making tiles", done / count)


def follow_focus(tiles: Tiles, window: bpy.types.Window) -> bool:
    """Move the region of detail to the view, camera or selection. Return whether it moved."""
    settings, scene = tiles.root.earthworks_terrain, window.scene
    if not has_levels(tiles.root, tiles.grid.shape) or tiles.root.library:
        return False
    region = Window(0, 0, 0, 0)
    if settings.focus == "VIEW":
        views = [area for area in window.screen.areas if area.type == "VIEW_3D"]
        if views:
            view = max(views, key=lambda area: area.width * area.height).spaces[0].region_3d
            if view.view_perspective == "CAMERA" and scene.camera:
                region = around(tiles, [scene.camera])
            else:
                region = near(tiles, [view.view_location])
    elif settings.focus == "CAMERA" and scene.camera:
        region = around(tiles, [scene.camera])
    elif settings.focus == "SELECTION":
        # Not tiles: a selected one would chase its own refinement.
        selected = window.view_layer.objects.selected
        region = around(tiles, [obj for obj in selected if obj.session_uid not in tiles.index])
    if region.empty or region == Window(*settings.region):
        return False
    settings.region = region
    return True
