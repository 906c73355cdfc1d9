"""Bring a terrain into view."""

import math

import bpy
import numpy as np
from bpy.types import Area, Object, Screen, SpaceView3D
from mathutils import Euler

from ..data.transforms import transformed
from ..update import state
from . import reshaping


def _views(screen: Screen) -> list[SpaceView3D]:
    return [area.spaces[0] for area in screen.areas if area.type == "VIEW_3D"]


def show_layers(screen: Screen) -> None:
    """Have Solid view colour the tiles by their layers, unless the user has chosen its colours."""
    for view in _views(screen):
        if view.shading.color_type == "MATERIAL":
            view.shading.color_type = "VERTEX"
            view.shading.show_specular_highlight = False  # with those colours, all is glossy


def open_sidebar(area: Area) -> None:
    """Show a 3D view's Earthworks tab. Its tabs exist only once the sidebar has been drawn."""
    area.spaces[0].show_region_ui = True

    def pick_tab() -> None:
        shown = (each for w in bpy.context.window_manager.windows for each in w.screen.areas)
        for region in (region for each in shown if each == area for region in each.regions):
            if region.type == "UI" and not region.is_property_readonly("active_panel_category"):
                region.active_panel_category = "Earthworks"
                region.tag_redraw()

    bpy.app.timers.register(pick_tab, first_interval=0.2)


def bring_into_view(root: Object, screen: Screen, *, unless_near: bool = False) -> None:
    """Turn a screen's 3D views on a terrain, with clipping distances that suit its size.

    With `unless_near`, a view whose distance suits the terrain already is not moved.
    """
    tiles = state.evaluation_of(root).placed()
    (west, south, east, north), (low, high) = tiles.extent, reshaping.height_range(tiles)
    middle = np.array([[west + east, south + north, low + high]]) / 2
    size = math.hypot(*np.multiply(tiles.extent.size, tiles.frame.stretch), high - low)
    nearest = min(size / 500, *tiles.grid.cell_size)
    if root.earthworks_terrain.layers:
        show_layers(screen)
    for view in _views(screen):
        view.clip_end = max(view.clip_end, 8 * size)
        # The depth buffer has only so many steps between the two, and the nearer the start, the
        # coarser they are far away. There a road's paving would flicker through the ground.
        view.clip_start = max(view.clip_start, view.clip_end / 1e5, nearest)
        view.shading.show_object_outline = False  # which would draw a line around every tile
        region, distance = view.region_3d, 1.1 * size * view.lens / 50
        if unless_near and 0.4 < region.view_distance / distance < 1.8:
            continue
        region.view_location = transformed(tiles.frame.to_world, middle)[0]
        region.view_distance = distance
        if region.view_perspective != "ORTHO":  # from the south, which lets it come closer
            region.view_perspective, region.view_distance = "PERSP", 0.85 * distance
            region.view_rotation = Euler((math.radians(58), 0, 0)).to_quaternion()
