"""Bake the colours of materials to textures with Cycles, leaving the materials as they are."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Material, NodeTree, Object
from numpy.typing import NDArray

from ...core.arrays import Flags, Floats
from ...core.field.grid import Grid, Window
from ...core.geometry.rect import Rect
from ...core.progress import Stage
from ...formats.codecs.gltf import Finish, Part
from ..data import meshes, patches
from ..data.transforms import transformed, world_matrix
from ..materials.nodes import new_material
from ..slicing import Steps
from ..tiles.base import Tiles
from .workshop import Workshop

Pixels = NDArray[np.uint8]

#: A bake cannot be interrupted, so each is of at most so many texels a side.
_PIECE = 512
_QUALITY = 90
#: Materials are baked as if seen from so many texels away, where a texel is about a pixel.
_DISTANCE = 500
#: A surface's texture repeats after so many metres, which suits our dashes and stones.
SWATCH, SWATCH_TEXELS = 18.0, 768
_UVS = "Earthworks Bake"


def can_bake() -> bool:
    return "cycles" in bpy.context.preferences.addons


class Baker:
    """It bakes with copies of the materials, for texels of one size."""

    def __init__(self, shop: Workshop, texel: float) -> None:
        self._shop, self._distance = shop, _DISTANCE * texel
        self._copies: dict[Material | None, Material] = {}
        scene = shop.scene
        scene.render.engine, scene.cycles.samples = "CYCLES", 1  # a colour has no noise
        scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False

    def copy_of(self, material: Material | None) -> Material:
        """It has an image node that is active, which is where Blender bakes to."""
        if material not in self._copies:
            if material and material.node_tree and getattr(material, "use_nodes", True):
                copy = self._shop.own(material.copy())
            else:
                colour = material.diffuse_color[:3] if material else (0.8, 0.8, 0.8)
                copy = self._shop.own(new_material("Plain", colour, 1.0)[0])
            self._prepare(copy.node_tree)
            nodes = copy.node_tree.nodes
            nodes.active = nodes.new("ShaderNodeTexImage")
            self._copies[material] = copy
        return self._copies[material]

    def _prepare(self, tree: NodeTree) -> None:
        """Take the camera out of it, and give metal and glass a diffuse colour to bake.

        Bumps go too. They take most of the time, and change no colour.
        """
        for node in list(tree.nodes):
            if node.type in ("BSDF_DIFFUSE", "BSDF_PRINCIPLED"):
                for link in node.inputs["Normal"].links:
                    tree.links.remove(link)
            if node.type == "GROUP" and node.node_tree:
                node.node_tree = self._shop.own(node.node_tree.copy())
                self._prepare(node.node_tree)
            elif node.type == "CAMERA":
                distance = tree.nodes.new("ShaderNodeValue").outputs[0]
                distance.default_value = self._distance
                for socket in [link.to_socket for it in node.outputs[1:] for link in it.links]:
                    tree.links.new(distance, socket)
            elif node.type == "BSDF_PRINCIPLED":
                for name in "Metallic", "Transmission Weight", "Specular IOR Level":
                    node.inputs[name].default_value = 0
                    for link in node.inputs[name].links:
                        tree.links.remove(link)

    def bake(self, obj: Object, uvs: Floats, shape: tuple[int, int]) -> Pixels:
        """RGBA, bottom row first, for an object that has the copies. `uvs` are for its corners."""
        mesh = obj.data
        layer = mesh.uv_layers.get(_UVS) or mesh.uv_layers.new(name=_UVS, do_init=False)
        layer = layer or mesh.uv_layers[-1]  # it has as many as it can
        meshes.write(mesh, name := layer.name, uvs)
        mesh.update()
        pixels = np.empty((*shape, 4), np.float32)
        with self._shop.for_a_while():
            image = self._shop.own(bpy.data.images.new(_UVS, *shape[::-1], alpha=True))
            image.generated_color = 0, 0, 0, 0
            for material in mesh.materials:
                material.node_tree.nodes.active.image = image
            options = {"uv_layer": name, "margin": 0, "use_clear": False}
            for kind in "DIFFUSE", "EMIT":  # a photograph is often draped as a glow
                self._shop.run(bpy.ops.object.bake, type=kind, pass_filter={"COLOR"}, **options)
                image.pixels.foreach_get(pixels.ravel())
                if pixels[..., :3].any() or not pixels.any():
                    break
        return np.asarray(np.rint(255 * pixels), np.uint8)


def baking_ground(shop: Workshop, tiles: Tiles, texels: Grid) -> Steps[Pixels]:
    """The tiles' materials, from above, as RGB with its first row in the south."""
    baker, pixels = Baker(shop, max(texels.cell_size)), np.zeros((*texels.shape, 4), np.uint8)
    shown = [obj for obj in tiles.objects if meshes.has_faces(obj.data)]
    for done, tile in enumerate(shown):
        materials = [baker.copy_of(slot.material) for slot in tile.material_slots]
        materials = materials or [baker.copy_of(None)]
        with shop.for_a_while():
            obj = _stand_in(shop, tile, materials)
            places = _top_corners(obj, tiles.frame.from_world @ world_matrix(tile))
            pieces = list(_pieces(texels, Rect.around(places)))
            for at, window in enumerate(pieces):
                yield Stage("Baking the material", (done + at / len(pieces)) / len(shown))
                uvs = (places - texels.rect_of(window)[:2]) / texels.cell_size + 0.5
                new = baker.bake(obj, uvs / window.shape[::-1], window.shape)
                np.copyto(pixels[window.slices], new, where=new[..., 3:] > 127)
    return _filled(pixels[..., :3], pixels[..., 3] > 0)


def _pieces(texels: Grid, rect: Rect) -> Iterator[Window]:
    window = texels.window_of(rect)
    for strip in () if window.empty else window.cut(-(-max(window.shape) // _PIECE)):
        yield from strip.cut(-(-max(strip.shape) // _PIECE))


def _stand_in(shop: Workshop, tile: Object, materials: Sequence[Material]) -> Object:
    mesh = shop.own(patches.shown_mesh(tile))
    for slot, material in enumerate(materials):
        if slot < len(mesh.materials):
            mesh.materials[slot] = material
        else:
            mesh.materials.append(material)
    obj = shop.show(bpy.data.objects.new(_UVS, mesh))
    obj.matrix_world, obj.color = world_matrix(tile).T.tolist(), tile.color
    return obj


def _top_corners(obj: Object, matrix: Floats) -> Floats:
    """Where each face corner is on the plan. The faces of an underside shrink to a point."""
    mesh = obj.data
    vertices = transformed(matrix, meshes.read(mesh, "position"))
    places = vertices[meshes.read(mesh, ".corner_vert"), :2]
    upward = meshes.gather(mesh.polygons, "normal", 3)[:, 2] * np.sign(matrix[2, 2])
    areas = upward * meshes.gather(mesh.polygons, "area")
    is_under = upward > 0 if areas.sum() < -1e-3 * np.abs(areas).sum() else upward < 0
    places[is_under.repeat(meshes.gather(mesh.polygons, "loop_total", dtype=np.int32))] = places[0]
    return places


def _filled(colours: Pixels, known: Flags) -> Pixels:
    """Give the texels that nothing covers a colour from nearby, or they would darken the edges."""
    if known.all() or known.size == 1:
        return colours
    coarse, found = colours[::2, ::2].copy(), known[::2, ::2].copy()
    for row, col in (0, 1), (1, 0), (1, 1):
        more = known[row::2, col::2]
        part = slice(more.shape[0]), slice(more.shape[1])
        np.copyto(coarse[part], colours[row::2, col::2], where=(more & ~found[part])[..., None])
        found[part] |= more
    rows, cols = np.nonzero(~known)
    colours[rows, cols] = _filled(coarse, found)[rows // 2, cols // 2]
    return colours


def swatch_of(
    shop: Workshop, material: Material, size: float, texels: int, *, on_plan: bool
) -> Pixels:
    """A square of a surface's material, with UV 0, 0 in its middle.

    A material can tell an area from a corridor, since its UVs are its place `on_plan`.
    """
    uvs = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    positions = np.insert(size * (uvs + (0 if on_plan else 1)), 2, 0, axis=1)
    triangles, up = np.array([(0, 1, 2), (0, 2, 3)]), np.tile((0.0, 0.0, 1.0), (4, 1))
    square = Part(positions, up, size * uvs, triangles, Finish("", (), 0))
    with shop.for_a_while():
        baker = Baker(shop, size / texels)
        obj = shop.add(_UVS, [square], [baker.copy_of(material)])
        return baker.bake(obj, uvs[triangles] + 0.5, (texels, texels))[..., :3]


def jpeg(shop: Workshop, pixels: Pixels) -> bytes:
    """From RGB with the bottom row first."""
    rgba = np.ones((*pixels.shape[:2], 4), np.float32)
    np.divide(pixels, np.float32(255), out=rgba[..., :3])
    with shop.for_a_while(), tempfile.TemporaryDirectory() as folder:
        image = shop.own(bpy.data.images.new(_UVS, *pixels.shape[1::-1]))
        image.pixels.foreach_set(rgba.ravel())
        image.file_format, path = "JPEG", Path(folder, "texture.jpg")
        image.save(filepath=str(path), quality=_QUALITY)
        return path.read_bytes()
