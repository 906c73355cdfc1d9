"""Have Blender's own exporters write a mesh, in the formats that Earthworks does not."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object

from ...core.errors import EarthworksError
from ...core.meshing.colouring import to_linear
from ...formats.codecs.gltf import PNG_START, Finish, Node
from ...formats.drafts import Drafts
from ...formats.files import naming
from ...formats.writing.ownership import keep_companions
from ..data import meshes
from ..materials.nodes import Graph, new_material
from .workshop import Workshop

_USD = {
    "export_textures": False,
    "export_textures_mode": "KEEP",
    "convert_world_material": False,
    "export_custom_properties": False,
}
#: By suffix: the operator, and its options. The other formats have no textures.
EXPORTERS: dict[str, tuple[str, dict[str, Any]]] = {
    ".obj": ("wm.obj_export", {"path_mode": "STRIP"}),
    ".fbx": ("export_scene.fbx", {"path_mode": "COPY", "embed_textures": True, "bake_anim": False}),
    ".ply": ("wm.ply_export", {"export_uv": False}),
    ".stl": ("wm.stl_export", {}),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), ("wm.usd_export", _USD)),
}
#: Those that have their textures beside them.
_WITH_COMPANIONS = ".obj", ".usd", ".usda", ".usdc"


def exporter_for(path: Path) -> Any:
    room, name = EXPORTERS[path.suffix.lower()][0].split(".")
    if name not in dir(getattr(bpy.ops, room)):
        raise EarthworksError(
            f"This Blender has no exporter for {path.suffix}. Enable its add-on, or write a .glb"
        )
    return getattr(getattr(bpy.ops, room), name)


def write(shop: Workshop, nodes: Sequence[Node], path: Path, drafts: Drafts) -> list[Path]:
    """The nodes are in metres, with Z up. Return the file, and then those that go with it."""
    suffix, stem = path.suffix.lower(), re.sub(r"[^\w-]", "_", path.stem)[:40]
    with naming(path), tempfile.TemporaryDirectory() as scratch, shop.for_a_while():
        # An .obj names its .mtl after itself, in a line that cannot hold a space.
        written = Path(scratch, stem + suffix)
        materials: dict[Finish, Material] = {}
        for finish in dict.fromkeys(part.finish for node in nodes for part in node.parts):
            texture = Path(scratch, f"{stem}_{suffix[1:]}_{len(materials) + 1}")
            materials[finish] = _material(shop, f"{stem} {finish.name}", finish, texture)
        for node in nodes:
            own = [materials[part.finish] for part in node.parts]
            obj = shop.add(f"{stem} {node.name}", node.parts, own)
            if suffix == ".ply":
                _paint_vertices(obj)
        shop.run(exporter_for(path), filepath=str(written), **EXPORTERS[suffix][1])
        if not written.is_file():
            raise EarthworksError("Blender's exporter wrote nothing. Check the disk")
        shutil.copyfile(written, drafts.of(path))
        others = sorted(set(Path(scratch).iterdir()) - {written})
        return [path, *keep_companions(path, others * (suffix in _WITH_COMPANIONS), drafts)]


def _material(shop: Workshop, name: str, finish: Finish, texture: Path) -> Material:
    material, shader = new_material(name, finish.colour, finish.roughness)
    graph = Graph(shop.own(material).node_tree)
    graph.feed(shader, {"Specular IOR Level": 0.5 * finish.shines})
    if finish.texture:
        path = texture.with_suffix(".png" if finish.texture.startswith(PNG_START) else ".jpg")
        path.write_bytes(finish.texture)
        image = shop.own(bpy.data.images.load(str(path)))
        node = graph.add("TexImage", image=image, extension=("EXTEND", "REPEAT")[finish.repeats])
        graph.feed(shader, {"Base Color": node.outputs[0]})
    return material


def _paint_vertices(obj: Object) -> None:
    """Give each the colour that its material has there."""
    mesh = obj.data
    vertices, uvs = meshes.read(mesh, ".corner_vert"), meshes.read(mesh, "UVMap")
    slots, colours = meshes.read(mesh, "material_index").repeat(3), np.ones((len(mesh.vertices), 4))
    for slot, material in enumerate(mesh.materials):
        own = slots == slot
        colours[vertices[own]] = material.diffuse_color
        for node in (each for each in material.node_tree.nodes if each.type == "TEX_IMAGE"):
            size = np.array(node.image.size)
            node.image.pixels.foreach_get(pixels := np.empty(4 * size.prod(), np.float32))
            places = uvs[own] % 1 if node.extension == "REPEAT" else uvs[own]
            col, row = (places * size).astype(np.intp).clip(0, size - 1).T
            colours[vertices[own]] = to_linear(pixels.reshape(-1, 4)[row * size[0] + col])
    meshes.write(mesh, "Colour", colours, "FLOAT_COLOR")
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = "Colour"
