"""Draw the active edit's outline, reach, cut and fill, and the points under the pen."""

from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..core.arrays import Heights
from ..scene.actions import selection
from ..scene.update import guides, state
from .widgets import known

_OUTLINE, _REACH, _PEN = (1.0, 0.75, 0.2, 0.95), (1.0, 0.75, 0.2, 0.5), (1.0, 1.0, 1.0, 1.0)
_CUT, _FILL = (0.9, 0.1, 0.08, 0.4), (0.1, 0.35, 1.0, 0.4)

_handlers: list[Any] = []


def _draw() -> None:
    context = bpy.context
    if not context.space_data.overlay.show_overlays or state.current().rendering:
        return
    gpu.state.blend_set("ALPHA")
    root, curve = selection.root(context), selection.curve(context)
    terrain = known(root)
    if root and terrain and curve:
        coloured = (
            guides.cut_fill(terrain, curve) if root.earthworks_terrain.show_cut_fill else None
        )
        for triangles, colour in zip(coloured or (), (_CUT, _FILL), strict=False):
            _triangles(triangles, colour)
        if (curve.select_get() or state.current().pen) and (found := guides.of(terrain, curve)):
            _lines(found.outline, _OUTLINE, 2.0)
            _lines(found.reach, _REACH, 1.5)
    if state.current().pen:
        _pen(
            np.array(state.current().pen, dtype=np.float32), context.region_data.view_distance / 250
        )
    gpu.state.blend_set("NONE")


def _pen(points: Heights, size: float) -> None:
    """The line so far, with a small cross at each point."""
    _lines(np.stack([points[:-1], points[1:]], axis=1).reshape(-1, 3), _PEN, 1.0)
    arms = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0)], dtype=np.float32) * size
    _lines((points[:, None] + arms).reshape(-1, 3), _PEN, 2.5)


def _lines(ends: Heights, colour: tuple[float, ...], width: float) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)
    _batch(shader, "LINES", ends, colour)


def _triangles(corners: Heights, colour: tuple[float, ...]) -> None:
    _batch(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", corners, colour)


def _batch(shader: Any, kind: str, points: Heights, colour: tuple[float, ...]) -> None:
    if len(points):
        shader.uniform_float("color", colour)
        batch_for_shader(shader, kind, {"pos": points}).draw(shader)


def register() -> None:
    if not bpy.app.background:
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
