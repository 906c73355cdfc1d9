"""Paint layers at work in Geometry Nodes: trees grow only on ground that no edit has touched.

    python examples/forest.py [--output FOLDER] [--pixels WIDTH]

The layers follow the edits live, so a clearing moves with its curve.
"""

import argparse
from pathlib import Path

import bpy
import numpy as np
from staging import render, set_stage

import earthworks as ew


def node(tree, kind, inputs=None, **settings):
    """Add a node. Each of its `inputs`, by name or position, is a value or a socket to link."""
    made = tree.nodes.new(kind)
    made.location = 200 * len(tree.nodes), -150 * (len(tree.nodes) % 3)
    for name, value in settings.items():
        setattr(made, name, value)
    for key, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[key])
        else:
            made.inputs[key].default_value = value
    return made


def ramp(tree, value, low, high):
    """A socket that goes from 0 to 1 as `value` goes from `low` to `high`."""
    return node(tree, "ShaderNodeMapRange", {0: value, 1: low, 2: high}).outputs[0]


def product(tree, one, other):
    return node(tree, "ShaderNodeMath", {0: one, 1: other}, operation="MULTIPLY").outputs[0]


def new_material(name, colour, roughness=0.9):
    material = bpy.data.materials.new(name)
    material.diffuse_color = *colour, 1
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = *colour, 1
    inputs["Roughness"].default_value = roughness
    inputs["Specular IOR Level"].default_value = 1 - roughness
    return material


def forest(metre=1.0):
    """A node group that scatters trees in patches, on the layer of untouched ground."""
    tree = bpy.data.node_groups.new("Forest", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    ground = node(tree, "NodeGroupInput").outputs[0]

    weight = node(tree, "GeometryNodeInputNamedAttribute", {"Name": "earthworks_layer_ground"})
    untouched = ramp(tree, weight.outputs["Attribute"], 0.9, 1.0)
    normal = node(tree, "GeometryNodeInputNormal").outputs[0]
    gentle = ramp(tree, node(tree, "ShaderNodeSeparateXYZ", {0: normal}).outputs["Z"], 0.78, 0.86)
    noise = node(tree, "ShaderNodeTexNoise", {"Scale": 0.008 / metre, "Detail": 3}).outputs[0]
    density = product(tree, ramp(tree, noise, 0.48, 0.6), 0.02 / metre**2)
    inputs = {"Mesh": ground, "Density": product(tree, product(tree, density, gentle), untouched)}
    points = node(tree, "GeometryNodeDistributePointsOnFaces", inputs).outputs["Points"]

    inputs = {"Vertices": 6, "Radius Bottom": 2.4 * metre, "Depth": 10 * metre}
    cone = node(tree, "GeometryNodeMeshCone", inputs).outputs["Mesh"]
    inputs = {"Geometry": cone, "Material": new_material("Pine", (0.018, 0.05, 0.016))}
    pine = node(tree, "GeometryNodeSetMaterial", inputs).outputs[0]
    sizes = node(tree, "FunctionNodeRandomValue", data_type="FLOAT").outputs["Value"]
    inputs = {"Points": points, "Instance": pine, "Scale": ramp(tree, sizes, -1.0, 1.0)}
    trees = node(tree, "GeometryNodeInstanceOnPoints", inputs).outputs[0]
    both = node(tree, "GeometryNodeJoinGeometry", {0: ground})
    tree.links.new(trees, both.inputs[0])
    node(tree, "NodeGroupOutput", {0: both.outputs[0]})
    return tree


def dress(terrain, metre=1.0):
    """Give a terrain its material, its surfaces and the forest, which `metre` scales."""
    terrain.add_material()
    trees = forest(metre)
    for tile in terrain.tiles:
        tile.modifiers.new("Forest", "NODES").node_group = trees
    terrain.add_surfaces()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", type=Path, default=Path("output"), metavar="FOLDER")
    parser.add_argument("--pixels", type=int, default=960, metavar="WIDTH")
    given = parser.parse_args()

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    y, x = np.mgrid[-160:160:513j, -160:160:513j]
    hillside = 0.3 * y + 7 * np.sin(x / 37) * np.cos(y / 45)
    terrain = ew.Terrain.create(ew.Heightfield(hillside, 0.625, (-160, -160)))
    corners = np.array([(-20, -14), (20, -14), (20, 14), (-20, 14)])
    for place in [(-62, 8), (0, -32), (12, 42), (68, -4)]:
        terrain.add_edit(ew.Area(corners + place, target="balanced", cut_angle=42, fill_angle=33))
    dress(terrain, metre=0.6)

    set_stage(eye=(-45, -165, 115), target=(0, -5, 0), lens=34)
    given.output.mkdir(parents=True, exist_ok=True)
    render(given.output / "forest.png", given.pixels, given.pixels * 9 // 16)
    bpy.ops.wm.save_as_mainfile(
        filepath=str(given.output.resolve() / "forest.blend"), compress=True
    )


if __name__ == "__main__":
    main()
