"""Draw over the 3D view: drafts, the active edit's guides and cut and fill, and the pen."""

import time
from typing import cast

import blf
import bpy
import gpu
import numpy as np
from bpy.types import Context, Object, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..core.arrays import Floats, Heights
from ..operators.pen import find_tool_settings
from ..scene.actions import selection
from ..scene.curves.points import selected_places
from ..scene.data.settings import terrain_settings
from ..scene.data.transforms import to_blender
from ..scene.update import guides, state, warming
from ..scene.update.drafts import Draft
from ..scene.update.live_terrain import LiveTerrain

_Colour = tuple[float, ...]

_WHITE, _BACKING = (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 0.6)
SELECTED, _SNAP, _MARKS = (1.0, 0.5, 0.0, 1.0), (0.1, 1.0, 0.6, 1.0), (1.0, 0.05, 0.05, 1.0)
_CUT, _FILL = (0.9, 0.1, 0.08, 0.4), (0.1, 0.35, 1.0, 0.4)
#: A held dot is as blue as the arrow that lifts it.
HELD = 0.25, 0.55, 1.0, 1.0
STRUCTURES = {
    "bridge": (0.1, 0.8, 0.9, 1.0),
    "tunnel": (0.8, 0.45, 1.0, 1.0),
    "ground": (0.55, 0.8, 0.3, 1.0),
}
#: The guides' colour, and the share of their opacity that is left while they are out of date.
_GUIDES, _OUTDATED = (1.0, 0.75, 0.2), 0.4
#: A draft is a little bluer than the tiles, so that it is not taken for the result.
_DRAFT_TINT = 0.92, 1.0, 1.15
#: Solid view's default lights: their directions as the view sees them, and how bright they are.
_LIGHTS = np.array(
    [(-0.35, 0.17, -0.92), (-0.41, 0.35, 0.84), (0.52, 0.83, 0.21), (0.62, -0.56, -0.54)]
)
_BRIGHTNESS, _AMBIENT = np.array([0.04, 0.72, 0.05, 0.12], dtype=np.float32), 0.04

_handlers: list[object] = []


def draw() -> None:
    """Draw all that lies in the world."""
    context, pen = bpy.context, state.current().pen
    if state.current().rendering:
        return
    for draft in _find_drafts(context):
        _draw_draft(draft, context)
    if not cast(SpaceView3D, context.space_data).overlay.show_overlays:
        return
    gpu.state.blend_set("ALPHA")
    for draft in _find_drafts(context):
        draw_lines(draft.lines, _WHITE, 1.5)
        # A draft covers Blender's own marks on the points that are being moved.
        for obj in context.objects_in_mode if draft.mesh else ():
            handles = selected_places(obj).astype(np.float32)
            draw_lines(handles[:, [0, 1, 1, 2]].reshape(-1, 3), SELECTED, 1.5)
            _draw_crosses(handles.reshape(-1, 3), SELECTED, 3.0, context)
    terrain = selection.find_live_terrain(selection.find_root(context))
    if terrain and (curve := selection.find_curve(context)):
        if terrain_settings(terrain.root).show_cut_fill and not terrain.draft:
            _draw_cut_and_fill(terrain, curve)
        if curve.select_get() or pen:
            _draw_guides(terrain, curve)
    if pen:
        points = np.array(pen, dtype=np.float32)
        draw_lines(np.repeat(points, 2, axis=0)[1:-1], _WHITE, 1.0)
        _draw_crosses(points, _WHITE, 2.5, context)
    gpu.state.blend_set("NONE")


def _draw_on_screen() -> None:
    """Draw all that is placed in pixels."""
    context = bpy.context
    if _find_drafts(context):
        _draw_label("Draft: the exact ground follows when you pause", context)
    elif state.current().terrains and warming.is_busy():
        _draw_label(f"{warming.BUSY}: {warming.share_done():.0%}", context)
    if snap := state.current().snap:
        _draw_snap(snap, context)


def _find_drafts(context: Context) -> list[Draft]:
    return [terrain.draft for terrain in selection.find_live_terrains(context) if terrain.draft]


def _draw_draft(draft: Draft, context: Context) -> None:
    """Draw a draft's mesh, lit much as Solid view lights the tiles."""
    if (mesh := draft.mesh) is None or not len(mesh.triangles):
        return
    if draft.uploaded[0] is not mesh.triangles:
        draft.uploaded = mesh.triangles, gpu.types.GPUIndexBuf(type="TRIS", seq=mesh.triangles)
    started = time.perf_counter()
    to_view = np.array(context.region_data.view_matrix)[:3, :3] @ draft.matrix[:3, :3]
    shading = cast(SpaceView3D, context.space_data).shading
    is_plain = shading.type == "SOLID" and shading.color_type not in ("VERTEX", "TEXTURE")
    colour = draft.colour if is_plain or mesh.colours is None else mesh.colours.T
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    layout = gpu.types.GPUVertFormat()  # the shader's own `format_calc` is empty in Blender 5
    for name, width in ("pos", 3), ("color", 4):
        layout.attr_add(id=name, comp_type="F32", len=width, fetch_mode="FLOAT")
    vertices = gpu.types.GPUVertBuf(layout, len(mesh.positions))
    vertices.attr_fill("pos", mesh.positions)
    vertices.attr_fill("color", _light(mesh.normals, to_view, colour))
    draft.drawing = time.perf_counter() - started
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(True)
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(to_blender(draft.matrix))
        present(gpu.types.GPUBatch(type="TRIS", buf=vertices, elem=draft.uploaded[1]), shader)
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def _light(normals: Heights, to_view: Floats, colour: _Colour | Heights) -> Heights:
    """The (n, 4) colours of lit vertices. Each channel of `colour` is one number, or n."""
    facing = np.maximum((_LIGHTS @ to_view).astype(np.float32) @ normals.T, 0)
    light = _BRIGHTNESS @ facing + _AMBIENT
    # The shader takes colours as the screen shows them, which is about their square root.
    colours = np.ones((len(light), 4), dtype=np.float32)
    for channel, tint in enumerate(_DRAFT_TINT):
        colours[:, channel] = np.sqrt(light * (colour[channel] * tint))
    return colours


def _draw_cut_and_fill(terrain: LiveTerrain, curve: Object) -> None:
    if found := guides.cut_fill(terrain, curve):
        draw_triangles(found[0], _CUT)
        draw_triangles(found[1], _FILL)


def _draw_guides(terrain: LiveTerrain, curve: Object) -> None:
    """Draw an edit's outline, the end of its bank, and the marks on places where it fails."""
    if following := guides.carry_along(terrain, curve):
        (guide, moved), fade = following, 1.0 if guides.known(terrain, curve) else _OUTDATED
        with gpu.matrix.push_pop():
            gpu.matrix.multiply_matrix(to_blender(moved))
            draw_lines(guide.outline, (*_GUIDES, 0.95 * fade), 2.0)
            draw_lines(guide.reach, (*_GUIDES, 0.5 * fade), 1.5)
    draw_lines(guides.find_noted_stretches(terrain, curve), _MARKS, 6.0)


def _draw_label(text: str, context: Context) -> None:
    scale = context.preferences.system.ui_scale
    blf.size(0, 13 * scale)
    blf.position(0, (context.region.width - blf.dimensions(0, text)[0]) / 2, 160 * scale, 0)
    blf.color(0, 0.75, 0.87, 1.0, 1.0)
    blf.draw(0, text)


def _draw_snap(snap: state.Snap, context: Context) -> None:
    """Draw a square on an end or a corner, and a circle on a line."""
    pixel = location_3d_to_region_2d(context.region, context.region_data, snap.point)
    is_in_use = state.current().pen or find_tool_settings(context) or context.window.modal_operators
    if pixel and is_in_use:
        sides, radius = (4, 12.0) if snap.corner else (24, 9.0)
        ends = _make_rings(np.array([pixel]), radius, sides).reshape(-1, 3)
        gpu.state.blend_set("ALPHA")
        draw_lines(ends, _BACKING, 5.0)
        draw_lines(ends, _SNAP, 2.5)
        gpu.state.blend_set("NONE")


def draw_dots(
    pixels: Floats, context: Context, colour: _Colour = _WHITE, radius: float = 4.5
) -> None:
    """Draw dots at (n, 2) pixels, whichever matrices are in force."""
    edges = _make_rings(pixels, radius, 12)
    middles = np.broadcast_to(edges.mean(axis=(1, 2), keepdims=True), edges.shape)[:, :, :1]
    scale = Matrix.Diagonal((2 / context.region.width, 2 / context.region.height, 1, 1))
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(Matrix.Translation((-1, -1, 0)) @ scale)
        gpu.state.blend_set("ALPHA")
        fans = np.concatenate([middles, edges], axis=2).reshape(-1, 3)
        draw_triangles(fans, colour)
        draw_lines(edges.reshape(-1, 3), _BACKING, 1.5)
        gpu.state.blend_set("NONE")


def _make_rings(pixels: Floats, radius: float, sides: int) -> Heights:
    """The edges of a regular polygon round each of (n, 2) pixels, as (n, sides, 2, 3)."""
    turns = (np.arange(sides)[:, None] + (0.5, 1.5)) * 2 * np.pi / sides
    ring = np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=2)
    middles = np.pad(pixels, ((0, 0), (0, 1)))[:, None, None]
    return np.asarray(middles + ring * radius * bpy.context.preferences.system.ui_scale, np.float32)


def _draw_crosses(points: Heights, colour: _Colour, width: float, context: Context) -> None:
    arms = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0)], dtype=np.float32)
    ends = points[:, None] + arms * (context.region_data.view_distance / 250)
    draw_lines(ends.reshape(-1, 3), colour, width)


def draw_lines(ends: Heights, colour: _Colour, width: float) -> None:
    """Draw n segments from their (2n, 3) ends. The width is in pixels."""
    if len(ends):
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)
        shader.uniform_float("color", colour)
        present(batch_for_shader(shader, "LINES", {"pos": ends}), shader)


def draw_triangles(corners: Heights, colour: _Colour) -> None:
    if len(corners):
        shader = gpu.shader.from_builtin("UNIFORM_COLOR")
        shader.uniform_float("color", colour)
        present(batch_for_shader(shader, "TRIS", {"pos": corners}), shader)


def present(batch: gpu.types.GPUBatch, shader: gpu.types.GPUShader) -> None:
    """Hand a batch to the graphics card. The benchmark wraps this, to leave out the card's time."""
    batch.draw(shader)


def register() -> None:
    if not bpy.app.background:
        for handler, when in (draw, "POST_VIEW"), (_draw_on_screen, "POST_PIXEL"):
            _handlers.append(bpy.types.SpaceView3D.draw_handler_add(handler, (), "WINDOW", when))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
