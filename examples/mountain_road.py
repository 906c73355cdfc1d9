"""Find a route up a mountainside in the Pyrenees, on the SRTM tile N42E001, and render it.

python examples/mountain_road.py N42E001.hgt.zip [--output docs/images/road.jpg]
"""

import argparse
from pathlib import Path

import bpy
import numpy as np
from forest import dress, node, ramp
from staging import render, set_stage

import earthworks as ew

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("dem", type=Path)
parser.add_argument("--output", type=Path, default=Path("road.jpg"))
parser.add_argument("--cell-size", type=float, default=2.0, metavar="METRES")
parser.add_argument("--pixels", type=int, default=1200, metavar="WIDTH")
parser.add_argument("--from-road", type=float, metavar="SHARE", help="stand this far along it")
given = parser.parse_args()

#: The foot of a mountainside in Andorra, in metres from the tile's south-west corner.
PLACE = np.array([53_800.0, 63_900.0])
HAZE = 0.42, 0.54, 0.74, 1


def refined(region, cell_size):
    """A terrain of (west, south, east, north), with `PLACE` at the origin."""
    part = ew.read_heightmap(given.dem, crop=np.tile(PLACE, 2) + region)
    terrain = ew.Terrain.create(ew.Heightfield(part.heights, part.cell_size, part.origin - PLACE))
    terrain.resample(cell_size=cell_size)
    return terrain


def add_haze(tree):
    output = tree.nodes["Material Output"]
    distance = node(tree, "ShaderNodeCameraData").outputs["View Distance"]
    air = node(tree, "ShaderNodeEmission", {"Color": HAZE}).outputs[0]
    surface = output.inputs[0].links[0].from_socket
    inputs = {0: ramp(tree, distance, 700, 13_000), 1: surface, 2: air}
    tree.links.new(node(tree, "ShaderNodeMixShader", inputs).outputs[0], output.inputs[0])


bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
near = refined((-750, -950, 750, 420), given.cell_size)
strip = refined((-230, -880, 230, 280), 2 * given.cell_size)
line = ew.find_route(strip.heightfield(), [(-120, 150), (0, -760)], min_radius=18.0, width=10.0)
strip.delete()
banks = {"margin": 1.5 * given.cell_size, "cut_angle": 50.0, "fill_angle": 38.0, "limit": 70.0}
near.add_edit(ew.Corridor(line, width=10.0, surface="road", offset=-1.5, **banks))

# The distance is a coarser terrain, sunk out of sight where the fine one lies.
far = refined((-1000, -4000, 6500, 5000), 10 * given.cell_size)
hidden = [(-600, -780), (600, -780), (600, 200), (-600, 200)]
far.add_edit(ew.Area(hidden, target="relative", offset=-60.0, paint="ground"))

dress(near)
dress(far, metre=1.3)
for material in bpy.data.materials:
    add_haze(material.node_tree)
    material.cycles.emission_sampling = "NONE"  # the haze is no lamp
target = np.array([0, -300, near.height_at([(0, -300)])[0]])
if given.from_road is None:
    set_stage(target + np.array([-680, 130, 290]), target + np.array([0, 40, 125]), lens=26)
else:
    stations = np.append(0, np.cumsum(np.hypot(*np.diff(line[:, :2], axis=0).T)))
    steps = given.from_road * stations[-1] + np.array([0, 30])
    places = np.column_stack([np.interp(steps, stations, axis) for axis in line.T[:2]])
    eye, ahead = np.column_stack([places, near.height_at(places) + 1.7])
    set_stage(eye, ahead, lens=24)
render(given.output, given.pixels, given.pixels * 9 // 16, samples=8)
