"""Draw drafts, the active edit's outline, reach, marks, cut and fill, and the pen."""

from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import Context
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..core.arrays import Floats, Heights
from ..operators.drawing import tool_settings
from ..scene.actions import selection
from ..scene.curves import selected
from ..scene.update import guides, state, warming
from ..scene.update.drafts import Draft
from . import drafts
from .widgets import known

_GUIDES, _PEN = (1.0, 0.75, 0.2), (1.0, 1.0, 1.0, 1.0)
_MARKS, _SNAP, _BACKING = (1.0, 0.05, 0.05), (0.1, 1.0, 0.6, 1.0), (0.0, 0.0, 0.0, 0.6)
_SELECTED = 1.0, 0.5, 0.0, 1.0
#: How much is left of guides that have yet to be traced again.
_OUTDATED = 0.4
_CUT, _FILL = (0.9, 0.1, 0.08, 0.4), (0.1, 0.35, 1.0, 0.4)

_handlers: list[Any] = []


def draw() -> None:
    context = bpy.context
    if state.current().rendering:
        return
    for draft in _drafts(context):
        drafts.draw(draft, context)
    if not context.space_data.overlay.show_overlays:
        return
    gpu.state.blend_set("ALPHA")
    for draft in _drafts(context):
        _lines(draft.lines, _PEN, 1.5)
        for obj in context.objects_in_mode if draft.mesh else ():
            _handles(selected.with_handles(obj).astype(np.float32), context)
    root, curve = selection.root(context), selection.curve(context)
    terrain = known(root)
    if root and terrain and curve:
        if root.earthworks_terrain.show_cut_fill and not terrain.draft:
            for triangles, colour in zip(
                guides.cut_fill(terrain, curve) or (), (_CUT, _FILL), strict=False
            ):
                _triangles(triangles, colour)
        if (curve.select_get() or state.current().pen) and (
            found := guides.following(terrain, curve)
        ):
            fade = 1.0 if guides.known(terrain, curve) else _OUTDATED
            last, moved = found
            with gpu.matrix.push_pop():
                gpu.matrix.multiply_matrix(Matrix(moved.tolist()))
                _lines(last.outline, (*_GUIDES, 0.95 * fade), 2.0)
                _lines(last.reach, (*_GUIDES, 0.5 * fade), 1.5)
        if curve.select_get() or state.current().pen:
            _lines(guides.marks(terrain, curve), (*_MARKS, 1.0), 6.0)
    if state.current().pen:
        _pen(
            np.array(state.current().pen, dtype=np.float32), context.region_data.view_distance / 250
        )
    gpu.state.blend_set("NONE")


def _drafts(context: Context) -> list[Draft]:
    terrains = state.current().in_scene.get(context.scene.session_uid, ())
    return [each.draft for each in terrains if each.draft]


def _label() -> None:
    if _drafts(bpy.context):
        drafts.label(bpy.context, "Draft: the exact ground follows when you pause")
    elif state.current().evaluations and warming.is_busy():
        drafts.label(bpy.context, f"{warming.BUSY}: {warming.share_done():.0%}")
    _snap(bpy.context)


def _snap(context: Context) -> None:
    """A square on an end or a corner, and a circle on a line."""
    snap = state.current().snap
    if snap is None:
        return
    seen = location_3d_to_region_2d(context.region, context.region_data, snap.point)
    if seen and (state.current().pen or tool_settings(context) or context.window.modal_operators):
        sides, radius = (4, 12.0) if snap.corner else (24, 9.0)
        ends = _rings(np.array([seen]), radius, sides).reshape(-1, 3)
        gpu.state.blend_set("ALPHA")
        for colour, width in (_BACKING, 5.0), (_SNAP, 2.5):
            _lines(ends, colour, width)
        gpu.state.blend_set("NONE")


def dots(pixels: Floats, context: Context, *, lit: bool = False) -> None:
    """Mark points that can be dragged. Gizmos call this, with the view's matrices in force."""
    edges = _rings(pixels, 6.5 if lit else 4.5, 12)
    middles = np.broadcast_to(edges.mean(axis=(1, 2), keepdims=True), edges.shape)[:, :, :1]
    to_clip = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal(
        (2 / context.region.width, 2 / context.region.height, 1, 1)
    )
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(to_clip)
        gpu.state.blend_set("ALPHA")
        fans = np.concatenate([middles, edges], axis=2).reshape(-1, 3)
        _triangles(fans, _SELECTED if lit else _PEN)
        _lines(edges.reshape(-1, 3), _BACKING, 1.5)
        gpu.state.blend_set("NONE")


def _rings(pixels: Floats, radius: float, sides: int) -> Heights:
    """The edges of a polygon around each pixel, as (n, sides, 2, 3)."""
    turns = (np.arange(sides)[:, None] + (0.5, 1.5)) * 2 * np.pi / sides
    ring = np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=2)
    middles = np.pad(pixels, ((0, 0), (0, 1)))[:, None, None]
    return np.asarray(middles + ring * radius * bpy.context.preferences.system.ui_scale, np.float32)


def _handles(points: Heights, context: Context) -> None:
    """A draft covers Blender's own marks on the points that are in hand."""
    _lines(points[:, [0, 1, 1, 2]].reshape(-1, 3), _SELECTED, 1.5)
    _lines(_crosses(points.reshape(-1, 3), context.region_data.view_distance / 250), _SELECTED, 3.0)


def _crosses(points: Heights, size: float) -> Heights:
    arms = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0)], dtype=np.float32) * size
    return (points[:, None] + arms).reshape(-1, 3)


def _pen(points: Heights, size: float) -> None:
    """The line so far, with a small cross at each point."""
    _lines(np.stack([points[:-1], points[1:]], axis=1).reshape(-1, 3), _PEN, 1.0)
    _lines(_crosses(points, size), _PEN, 2.5)


def _lines(ends: Heights, colour: tuple[float, ...], width: float) -> None:
    if not len(ends):
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)
    _batch(shader, "LINES", ends, colour)


def _triangles(corners: Heights, colour: tuple[float, ...]) -> None:
    _batch(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", corners, colour)


def _batch(shader: Any, kind: str, points: Heights, colour: tuple[float, ...]) -> None:
    if len(points):
        shader.uniform_float("color", colour)
        drafts.present(batch_for_shader(shader, kind, {"pos": points}), shader)


def register() -> None:
    if not bpy.app.background:
        for handler, when in (draw, "POST_VIEW"), (_label, "POST_PIXEL"):
            _handlers.append(bpy.types.SpaceView3D.draw_handler_add(handler, (), "WINDOW", when))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
