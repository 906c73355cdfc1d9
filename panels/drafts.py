"""Draw a draft, lit much as Solid view lights the tiles, and say that it is one."""

import time

import blf
import gpu
import numpy as np
from bpy.types import Context
from mathutils import Matrix

from ..core.arrays import Floats, Heights
from ..scene.update.drafts import Draft

#: A little bluer than the tiles, so that it is not taken for the result.
_TINT = 0.92, 1.0, 1.15
#: Where Blender's default lights stand, as the view sees them, and how bright they are.
_LIGHTS = np.array(
    [(-0.35, 0.17, -0.92), (-0.41, 0.35, 0.84), (0.52, 0.83, 0.21), (0.62, -0.56, -0.54)]
)
_BRIGHTNESS = np.array([0.04, 0.72, 0.05, 0.12])
_AMBIENT = 0.04


def draw(draft: Draft, context: Context) -> None:
    if (mesh := draft.mesh) is None or not len(mesh.triangles):
        return
    if draft.uploaded[0] is not mesh.triangles:
        draft.uploaded = mesh.triangles, gpu.types.GPUIndexBuf(type="TRIS", seq=mesh.triangles)
    started = time.perf_counter()
    to_view = np.array(context.region_data.view_matrix)[:3, :3] @ draft.matrix[:3, :3]
    shading = context.space_data.shading
    plain = shading.type == "SOLID" and shading.color_type not in ("VERTEX", "TEXTURE")
    colours = draft.colour if plain or mesh.colours is None else mesh.colours.T
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    vertices = gpu.types.GPUVertBuf(shader.format_calc(), len(mesh.positions))
    vertices.attr_fill("pos", mesh.positions)
    vertices.attr_fill("color", _lit(mesh.normals, to_view, colours))
    draft.drawing = time.perf_counter() - started
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(True)
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(Matrix(draft.matrix.tolist()))
        present(gpu.types.GPUBatch(type="TRIS", buf=vertices, elem=draft.uploaded[1]), shader)
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def present(batch: gpu.types.GPUBatch, shader: gpu.types.GPUShader) -> None:
    """Hand over to the graphics card, whose own time the benchmark leaves out."""
    batch.draw(shader)


def _lit(normals: Heights, to_view: Floats, colour: tuple[float, ...] | Heights) -> Heights:
    """Each channel of the `colour` is one number, or one for each vertex."""
    facing = np.maximum((_LIGHTS @ to_view).astype(np.float32) @ normals.T, 0)
    light = _BRIGHTNESS.astype(np.float32) @ facing + _AMBIENT
    # The shader takes colours as the screen shows them, which is about their square root.
    colours = np.ones((len(light), 4), dtype=np.float32)
    for channel, tint in enumerate(_TINT):
        colours[:, channel] = np.sqrt(light * (colour[channel] * tint))
    return colours


def label(context: Context, text: str) -> None:
    scale = context.preferences.system.ui_scale
    blf.size(0, 13 * scale)
    blf.position(0, (context.region.width - blf.dimensions(0, text)[0]) / 2, 24 * scale, 0)
    blf.color(0, 0.75, 0.87, 1.0, 1.0)
    blf.draw(0, text)
