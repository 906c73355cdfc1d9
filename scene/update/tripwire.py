"""Have a script's `view_layer.update()` reach the live update while a draft is up.

Blender calls no handler unless something is tagged, and its event loop clears all tags just before
it draws. So each update has a header redrawn, and drawing tags the window manager, on which nothing
depends.
"""

from typing import Any

import bpy

from . import state

_handlers: list[tuple[Any, str]] = []


def _has_draft() -> bool:
    return any(terrain.draft for terrain in state.current().evaluations.values())


def arm() -> None:
    if _has_draft():
        bpy.context.window_manager.update_tag()


def arm_when_drawn() -> None:
    for window in bpy.context.window_manager.windows if _has_draft() else ():
        for area in (each for each in window.screen.areas if each.type == "VIEW_3D"):
            kind = "HEADER" if area.spaces[0].show_region_header else "WINDOW"
            next(region for region in area.regions if region.type == kind).tag_redraw()


def register() -> None:
    for kind in () if bpy.app.background else ("HEADER", "WINDOW"):
        _handlers.append(
            (bpy.types.SpaceView3D.draw_handler_add(arm, (), kind, "POST_PIXEL"), kind)
        )


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(*_handlers.pop())
