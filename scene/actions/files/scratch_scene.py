"""A temporary scene in which Blender's own operators work, and baking textures there with Cycles.

The user never sees the scene. Materials are baked through copies, so theirs stay as they are.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, NodeTree, Object

from ....core.arrays import Flags, Floats
from ....core.errors import EarthworksError
from ....core.field.grid import Grid, Window
from ....core.geometry.region import Rect
from ....core.meshing.colours import Pixels
from ....core.meshing.mesh import find_whole, weld
from ....core.progress import Stage
from ....formats.exports.gltf import Model
from ...data import meshes, patches
from ...data.node_trees import new_material, set_value
from ...data.transforms import transform_points, world_matrix
from ...slicing import Steps
from ...tiles.base import Tiles

#: A bake cannot be interrupted, so each one is of at most this many texels a side.
_PIECE = 512
#: Materials are baked as if seen from this many texels away, where a texel is about a pixel.
_DISTANCE = 500
_JPEG_QUALITY = 90
_NAME = "Earthworks Bake"


class ScratchScene:
    """A context manager. The scene, and all that it owns, are removed at the end."""

    def __enter__(self) -> "ScratchScene":
        self.scene = bpy.data.scenes.new(".Earthworks Workshop")
        self._owned: list[Any] = []
        return self

    def __exit__(self, *_: object) -> None:
        bpy.data.batch_remove(self._owned)
        bpy.data.scenes.remove(self.scene)

    def own(self, block: Any) -> Any:
        """Have a new data-block removed at the end, or at the end of the present `scope`."""
        self._owned.append(block)
        return block

    @contextmanager
    def scope(self) -> Iterator[None]:
        count = len(self._owned)
        try:
            yield
        finally:
            bpy.data.batch_remove(self._owned[count:])
            del self._owned[count:]

    def link(self, obj: Object) -> Object:
        self.scene.collection.objects.link(self.own(obj))
        return obj

    def add_model(self, name: str, model: Model, materials: Sequence[Material]) -> Object:
        """Add a model as an object, with one vertex in each place."""
        numbers, firsts = weld(model.positions.astype(np.float32))
        whole = find_whole(numbers[model.triangles])
        mesh, corners = self.own(bpy.data.meshes.new(name)), model.triangles[whole]
        meshes.set_triangles(mesh, model.positions[firsts], numbers[corners])
        meshes.write(mesh, "material_index", model.slots[whole], "INT", "FACE")
        meshes.write(mesh, mesh.uv_layers.new(name="UVMap", do_init=False).name, model.uvs[corners])
        if meshes.LIVE_NORMALS:
            meshes.write(mesh, meshes.NORMALS, model.normals[corners], "FLOAT_VECTOR", "CORNER")
        else:
            mesh.normals_split_custom_set(model.normals[corners].reshape(-1, 3))
        for material in materials:
            mesh.materials.append(material)
        mesh.update()
        return self.link(bpy.data.objects.new(name, mesh))

    def run(self, operator: Any, **options: Any) -> None:
        """Call an operator on all the objects. Options that this Blender lacks are left out."""
        layer, objects = self.scene.view_layers[0], list(self.scene.objects)
        known = operator.get_rna_type().properties.keys()
        chosen = dict.fromkeys(("selected_objects", "selected_editable_objects"), objects)
        chosen |= dict.fromkeys(("object", "active_object"), objects[0])
        with bpy.context.temp_override(scene=self.scene, view_layer=layer, **chosen):
            layer.update()
            try:
                outcome = operator(**{key: it for key, it in options.items() if key in known})
            except RuntimeError as error:
                said = str(error).strip().splitlines()[-1].rstrip(".")
                raise EarthworksError(f"Blender's {operator.idname_py()} failed: {said}") from error
        if "FINISHED" not in outcome:
            raise EarthworksError(f"Blender's {operator.idname_py()} was cancelled. Try again")


def can_bake() -> bool:
    return "cycles" in bpy.context.preferences.addons


class _Baker:
    """Bakes the colours of materials, to texels of one size."""

    def __init__(self, scratch: ScratchScene, texel: float) -> None:
        self._scratch, self._distance, scene = scratch, _DISTANCE * texel, scratch.scene
        self._copies: dict[Material | None, Material] = {}
        scene.render.engine, scene.cycles.samples = "CYCLES", 1  # a colour has no noise
        scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False

    def copy_material(self, material: Material | None) -> Material:
        """The copy's active node is an image node, which is where Blender bakes to."""
        if material not in self._copies:
            if material and material.node_tree and getattr(material, "use_nodes", True):
                copy = self._scratch.own(material.copy())
            else:
                colour = material.diffuse_color[:3] if material else (0.8, 0.8, 0.8)
                copy = self._scratch.own(new_material("Plain", colour, 1.0)[0])
            self._adapt_nodes(tree := copy.node_tree)
            tree.nodes.active, self._copies[material] = tree.nodes.new("ShaderNodeTexImage"), copy
        return self._copies[material]

    def _adapt_nodes(self, tree: NodeTree) -> None:
        """Take the camera out of a tree, and give metal and glass a diffuse colour to bake.

        Bumps are unlinked too, since they take most of the time and change no colour.
        """
        for node in list(tree.nodes):
            if isinstance(node, bpy.types.ShaderNodeGroup) and node.node_tree:
                node.node_tree = self._scratch.own(node.node_tree.copy())
                self._adapt_nodes(node.node_tree)
            elif node.type == "CAMERA":
                distance = tree.nodes.new("ShaderNodeValue").outputs[0]
                set_value(distance, self._distance)
                for socket in [link.to_socket for it in node.outputs[1:] for link in it.links]:
                    tree.links.new(distance, socket)
            elif node.type in ("BSDF_DIFFUSE", "BSDF_PRINCIPLED"):
                shiny = "Metallic", "Transmission Weight", "Specular IOR Level"
                zeroed = [node.inputs[name] for name in shiny if name in node.inputs]
                for socket in zeroed:
                    set_value(socket, 0)
                for link in [link for it in (node.inputs["Normal"], *zeroed) for link in it.links]:
                    tree.links.remove(link)

    def bake(self, obj: Object, uvs: Floats, shape: tuple[int, int]) -> Pixels:
        """Bake an object that has the copies to RGBA, with those `uvs` for its face corners."""
        mesh, scratch, pixels = obj.data, self._scratch, np.empty((*shape, 4), np.float32)
        layer = mesh.uv_layers.get(_NAME) or mesh.uv_layers.new(name=_NAME, do_init=False)
        name = (layer or mesh.uv_layers[-1]).name  # there is no new one if the mesh has its limit
        meshes.write(mesh, name, uvs)
        mesh.update()
        with scratch.scope():
            image = scratch.own(bpy.data.images.new(_NAME, *shape[::-1], alpha=True))
            image.generated_color = 0, 0, 0, 0
            for material in mesh.materials:
                material.node_tree.nodes.active.image = image
            options = {"uv_layer": name, "margin": 0, "use_clear": False}
            for kind in "DIFFUSE", "EMIT":  # a photograph is often draped on as an emission
                scratch.run(bpy.ops.object.bake, type=kind, pass_filter={"COLOR"}, **options)
                image.pixels.foreach_get(pixels.ravel())
                if pixels[..., :3].any() or not pixels.any():
                    break
        return np.asarray(np.rint(255 * pixels), np.uint8)


def bake_ground(scratch: ScratchScene, tiles: Tiles, texels: Grid) -> Steps[bytes]:
    """Bake the tiles' materials from above, to a JPEG."""
    baker, pixels = _Baker(scratch, max(texels.cell_size)), np.zeros((*texels.shape, 4), np.uint8)
    shown = [obj for obj in tiles.objects if meshes.has_faces(obj.data)]
    for done, tile in enumerate(shown):
        originals = [slot.material for slot in tile.material_slots] or [None]
        materials = list(map(baker.copy_material, originals))
        with scratch.scope():
            obj = _copy_tile(scratch, tile, materials)
            places = _project_corners(obj, tiles.frame.from_world @ world_matrix(tile))
            pieces = list(_split_evenly(texels.window_of(Rect.around(places))))
            for at, window in enumerate(pieces):
                yield Stage("Baking the material", (done + at / len(pieces)) / len(shown))
                uvs = (places - texels.rect_of(window)[:2]) / texels.cell_size + 0.5
                new = baker.bake(obj, uvs / window.shape[::-1], window.shape)
                np.copyto(pixels[window.slices], new, where=new[..., 3:] > 127)
    return _encode_jpeg(scratch, _fill_gaps(pixels[..., :3], pixels[..., 3] > 0))


def _split_evenly(window: Window) -> Iterator[Window]:
    for strip in () if window.empty else window.cut(-(-max(window.shape) // _PIECE)):
        yield from strip.cut(-(-max(strip.shape) // _PIECE))


def _copy_tile(scratch: ScratchScene, tile: Object, materials: Sequence[Material]) -> Object:
    mesh = scratch.own(patches.copy_patched_mesh(tile))
    for slot, material in enumerate(materials):
        if slot < len(mesh.materials):
            mesh.materials[slot] = material
        else:
            mesh.materials.append(material)
    obj = scratch.link(bpy.data.objects.new(_NAME, mesh))
    obj.matrix_world, obj.color = world_matrix(tile).T.tolist(), tile.color
    return obj


def _project_corners(obj: Object, matrix: Floats) -> Floats:
    """The (n, 2) place of each face corner on the plan. An underside shrinks to a point."""
    mesh = obj.data
    vertices = transform_points(matrix, meshes.read_positions(mesh))
    places = vertices[meshes.read(mesh, ".corner_vert"), :2]
    upward = meshes.gather(mesh.polygons, "normal", 3)[:, 2] * np.sign(matrix[2, 2])
    areas = upward * meshes.gather(mesh.polygons, "area")
    is_under = upward > 0 if areas.sum() < -1e-3 * np.abs(areas).sum() else upward < 0
    places[is_under.repeat(meshes.gather(mesh.polygons, "loop_total", dtype=np.int32))] = places[0]
    return places


def _fill_gaps(colours: Pixels, known: Flags) -> Pixels:
    """Give the texels that nothing covers a colour from nearby, or they would darken the edges.

    They take it from a picture of half the size, which is filled in the same way.
    """
    if known.all() or known.size == 1:
        return colours
    coarse, found = colours[::2, ::2].copy(), known[::2, ::2].copy()
    for row, col in (0, 1), (1, 0), (1, 1):
        more = known[row::2, col::2]
        part = slice(more.shape[0]), slice(more.shape[1])
        np.copyto(coarse[part], colours[row::2, col::2], where=(more & ~found[part])[..., None])
        found[part] |= more
    rows, cols = np.nonzero(~known)
    colours[rows, cols] = _fill_gaps(coarse, found)[rows // 2, cols // 2]
    return colours


def bake_square(
    scratch: ScratchScene, material: Material, size: float, texels: int, *, is_area: bool
) -> bytes:
    """Bake a square of a surface's material, with UV (0, 0) in its middle, to a JPEG.

    A material can tell an area from a corridor, because an area's UVs are its x and y.
    """
    uvs = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    positions = np.insert(size * (uvs + (0 if is_area else 1)), 2, 0, axis=1)
    triangles, up = np.array([(0, 1, 2), (0, 2, 3)]), np.tile((0.0, 0.0, 1.0), (4, 1))
    square = Model(_NAME, positions, up, size * uvs, triangles, np.zeros(2, np.intp), [])
    with scratch.scope():
        baker = _Baker(scratch, size / texels)
        obj = scratch.add_model(_NAME, square, [baker.copy_material(material)])
        return _encode_jpeg(scratch, baker.bake(obj, uvs[triangles] + 0.5, (texels, texels)))


def _encode_jpeg(scratch: ScratchScene, pixels: Pixels) -> bytes:
    rgba = np.ones((*pixels.shape[:2], 4), np.float32)
    np.divide(pixels[..., :3], np.float32(255), out=rgba[..., :3])
    with scratch.scope(), tempfile.TemporaryDirectory() as folder:
        image = scratch.own(bpy.data.images.new(_NAME, *pixels.shape[1::-1]))
        image.pixels.foreach_set(rgba.ravel())
        image.file_format, path = "JPEG", Path(folder, "texture.jpg")
        image.save(filepath=str(path), quality=_JPEG_QUALITY)
        return path.read_bytes()
