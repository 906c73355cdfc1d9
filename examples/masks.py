"""Mask attributes at work: rock on the cuts in a shader, no trees on the pads in Geometry Nodes.

    python examples/masks.py [--output FOLDER] [--pixels WIDTH]

With `masks` on, every vertex has earthworks_weight, earthworks_inside and earthworks_change. They
follow the edits live, so the rock and the clearing move with a curve.
"""

import argparse
from pathlib import Path

import bpy
import numpy as np
from staging import new_material, node, product, ramp, render, set_stage

import earthworks as ew

GRASS, DRY_GRASS, CRAG = (0.05, 0.1, 0.018), (0.17, 0.17, 0.05), (0.17, 0.155, 0.135)
ROCK, SOIL, GRAVEL = (0.4, 0.35, 0.29), (0.27, 0.18, 0.09), (0.42, 0.37, 0.28)
MEADOW, ASPHALT = (0.1, 0.15, 0.03), (0.055, 0.055, 0.06)


def ground_material(metre=1.0):
    """Grass, with rock on cuts and soil on fills, but for edits of the masks "road" and "lake"."""
    material = new_material("Ground", GRASS)
    tree = material.node_tree
    geometry = node(tree, "ShaderNodeNewGeometry").outputs

    def attribute(name):
        return node(tree, "ShaderNodeAttribute", attribute_name=name).outputs["Fac"]

    def noise(size):
        inputs = {"Vector": geometry["Position"], "Scale": 1 / size, "Detail": 4, "Roughness": 0.7}
        return node(tree, "ShaderNodeTexNoise", inputs).outputs[0]

    change, inside = attribute("earthworks_change"), attribute("earthworks_inside")
    upward = node(tree, "ShaderNodeSeparateXYZ", {0: geometry["Normal"]}).outputs["Z"]
    layers = [
        (DRY_GRASS, ramp(tree, noise(90 * metre), 0.35, 0.7)),
        (CRAG, ramp(tree, upward, 0.8, 0.7)),
        (ROCK, ramp(tree, change, -0.1 * metre, -0.8 * metre)),
        (SOIL, ramp(tree, change, 0.1 * metre, 0.8 * metre)),
        (MEADOW, ramp(tree, attribute("lake"), 0.0, 0.002)),
        ((0.02, 0.02, 0.01), ramp(tree, noise(7 * metre), 0.4, 1.0)),
        (GRAVEL, inside),
        (GRAVEL, ramp(tree, attribute("lake"), 0.93, 1.0)),
        (ASPHALT, product(tree, inside, attribute("road"))),
    ]
    colour = (*GRASS, 1)
    for over, amount in layers:
        colour = node(tree, "ShaderNodeMixRGB", {0: amount, 1: colour, 2: (*over, 1)}).outputs[0]
    tree.links.new(colour, tree.nodes["Principled BSDF"].inputs["Base Color"])
    return material


def forest(metre=1.0):
    """A node group that scatters trees in patches, wherever no edit has any weight."""
    tree = bpy.data.node_groups.new("Forest", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    ground = node(tree, "NodeGroupInput").outputs[0]

    weight = node(tree, "GeometryNodeInputNamedAttribute", {"Name": "earthworks_weight"})
    untouched = ramp(tree, weight.outputs["Attribute"], 0.001, 0.0)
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
    """Give a terrain the material and the forest. `metre` scales their patterns and the trees."""
    terrain.root.earthworks_terrain.masks = True
    material, trees = ground_material(metre), forest(metre)
    for tile in terrain.tiles:
        tile.data.materials[0] = material
        tile.modifiers.new("Forest", "NODES").node_group = trees
    terrain.update()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", type=Path, default=Path("output"), metavar="FOLDER")
    parser.add_argument("--pixels", type=int, default=960, metavar="WIDTH")
    given = parser.parse_args()

    bpy.ops.wm.read_factory_settings(use_empty=True)
    y, x = np.mgrid[-160:160:513j, -160:160:513j]
    hillside = 0.3 * y + 7 * np.sin(x / 37) * np.cos(y / 45)
    terrain = ew.Terrain.create(ew.Heightfield(hillside, 0.625, (-160, -160)))
    corners = np.array([(-20, -14), (20, -14), (20, 14), (-20, 14)])
    for place in [(-62, 8), (0, -32), (12, 42), (68, -4)]:
        terrain.add_edit(ew.Area(corners + place, target="balanced", cut_angle=42, fill_angle=33))
    dress(terrain, metre=0.6)

    set_stage(eye=(-45, -165, 115), target=(0, -5, 0), lens=34)
    given.output.mkdir(parents=True, exist_ok=True)
    render(given.output / "masks.png", given.pixels, given.pixels * 9 // 16)
    bpy.ops.wm.save_as_mainfile(filepath=str(given.output.resolve() / "masks.blend"), compress=True)


if __name__ == "__main__":
    main()
