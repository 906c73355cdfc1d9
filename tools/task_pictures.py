"""Make the pictures that open the manual's task pages, by the steps that those pages give.

python tools/task_pictures.py valley
python tools/task_pictures.py heightmap N42E001.hgt.zip
"""

import json
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw
from studio import HALF, above, clear_scene, draw, label, main, new_terrain, save, shoot

import earthworks as ew

# isort: split
from forest import dress  # of examples/, which `studio` puts on the path

RIVER = [(170, 700), (200, 620), (185, 530), (215, 440), (232, 385), (200, 320), (196, 255)]
HILLSIDE = [(-260, 300), (-50, 410), (70, 470), (190, 500), (272, 465)]
#: The view of the small site, as the camera's place and its target.
SITE_VIEW = (-15, -120, 105), (15, 10, 15)


def _site():
    """Return hills 400 m across with a lake, a river, and two roads that cross."""
    terrain = new_terrain(size=400, cell_size=2.0, height=36, seed=2)
    draw(terrain, "LAKE", [(-95, -75), (-45, -60), (-15, -90), (-45, -125), (-100, -115)])
    draw(terrain, "RIVER", [(-60, 199), (-85, 110), (-55, 40), (-75, -20), (-60, -80)])
    draw(terrain, "ROAD", [(-199, 10), (-70, 5), (40, 10), (199, -10)])
    draw(terrain, "ROAD", [(130, 199), (95, 90), (105, -40), (60, -199)])
    return terrain


def _paint(obj, colour):
    material = bpy.data.materials.new(obj.name)
    material.diffuse_color = *colour, 1
    obj.data.materials.append(material)


def _add_house(x, y, z, turn):
    """Add a gabled house, 14 by 9 m, with the middle of its floor at (x, y, z)."""
    gable = [(-4.5, 0), (4.5, 0), (4.5, 4), (0, 7), (-4.5, 4)]
    mesh = bpy.data.meshes.new("House")
    sides = [(k, (k + 1) % 5, (k + 1) % 5 + 5, k + 5) for k in range(5)]
    corners = [(end, *corner) for end in (-7, 7) for corner in gable]
    mesh.from_pydata(corners, [], [*sides, (4, 3, 2, 1, 0), (5, 6, 7, 8, 9)])
    house = bpy.data.objects.new("House", mesh)
    house.location, house.rotation_euler.z = (x, y, z), np.radians(turn)
    _paint(house, (0.45, 0.42, 0.36))
    _paint(house, (0.22, 0.06, 0.035))
    mesh.polygons[2].material_index = mesh.polygons[3].material_index = 1
    bpy.context.scene.collection.objects.link(house)
    return house


def valley():
    """A network of roads, and a river that runs under one into a lake."""
    relief = ew.generate(size=1200, cell_size=2.0, height=260, seed=3).heights
    y, x = 2.0 * np.indices(relief.shape) - np.reshape([200.0, 400.0], (2, 1, 1))
    aside = np.hypot(x - 200, 0.62 * (y - 200).clip(0))
    heights = 0.05 * y + relief * (0.14 + 0.86 * (aside / 450).clip(0, 1) ** 2.5)
    clear_scene()
    terrain = ew.Terrain.create(ew.Heightfield(heights, 2.0, (-400, -200)))
    draw(terrain, "LAKE", [(160, 130), (125, 155), (80, 145), (75, 110), (115, 100), (145, 95)])
    draw(terrain, "RIVER", [*RIVER, (165, 205), (160, 170), (130, 140)])
    draw(terrain, "ROAD", [(340, 230), (358, 230)], "CIRCLE")
    draw(terrain, "ROAD", [(-200, 150), (-60, 235), (60, 250), (260, 240), (322, 230)])
    draw(terrain, "ROAD", [*HILLSIDE, (287, 370), (260, 240), (235, 130), (260, -199)])
    draw(terrain, "ROAD", [(236, 135), (195, 80), (120, 40), (-20, -100)])
    draw(terrain, "ROAD", [(342, 212), (355, 150), (440, 20)])
    save("roads", [shoot(above(terrain, 275, 60, 85), above(terrain, 272, 250), sun_turn=-100)])


def water():
    """A river over a cliff on the island, and one that winds past a tributary on a plain."""
    terrain = new_terrain(kind="ISLAND")
    draw(terrain, "CLIFF", [(-120, 70), (-105, 15), (-110, -40)])
    draw(terrain, "RIVER", [(70, 5), (0, 22), (-73, 15), (-190, 7), (-350, 20), (-430, 25)])
    draw(terrain, "RIVER", [(-150, 130), (-175, 70), (-195, 8)])
    draw(terrain, "LAKE", [(-250, 25), (-285, 45), (-320, 20), (-300, -15), (-260, -12)])
    fall = shoot(above(terrain, -222, -2, 1.7), above(terrain, -150, 12, 2), HALF)
    terrain = new_terrain(use_height=True, height=14.0)
    draw(terrain, "RIVER", [(-330, 330), (-90, 70), (30, -200), (150, -505)])
    draw(terrain, "RIVER", [(300, 60), (160, -40), (-15, -95)])
    draw(terrain, "LAKE", [(70, -270), (130, -260), (165, -320), (120, -365), (70, -335)])
    plain = shoot(above(terrain, 190, -470, 120), above(terrain, 30, -170), HALF)
    save("water", [fall, plain])


def stage():
    """A road that crosses a gorge and a spur, from the side and from the driver's seat."""
    relief = ew.generate(size=900, cell_size=2.0, height=70, seed=3).heights
    y, x = 2.0 * np.indices(relief.shape) - 450
    gorge, spur = (np.exp(-(((x - at - 0.2 * y) / 45) ** 2)) for at in (-40, 100))
    hillside = relief + 0.3 * y.clip(-60) - 45 * gorge + 60 * spur / (1 + np.exp(-(y + 70) / 22))
    clear_scene()
    terrain = ew.Terrain.create(ew.Heightfield(hillside, 2.0, (-450, -450)))
    line = [(-449, 10), (-260, -25), (-120, -20), (-20, 5), (110, 5), (260, -20), (449, 0)]
    draw(terrain, "ROAD", line, design_speed=60.0, smoothing=260.0, max_grade=0.05)
    way = terrain.edits[0].alignment
    bridge = next(each for each in way.structures if each.kind == "bridge")
    stations = bridge.start - 12, bridge.start + 40, bridge.end
    seat, ahead, end = np.add(way.at(stations), (0, 0, 1.5))
    aside = shoot(*np.add(end, [(-135, -95, 22), (-15, 0, -8)]), HALF, lens=36)
    save("stage", [aside, shoot(seat, ahead, HALF, lens=40)])


def pads():
    """Houses on a hillside: two pads with sloped banks, and two with retaining walls."""
    y, x = np.mgrid[-150:251:2.0, -200:201:2.0]
    clear_scene()
    hillside = 0.22 * y + 2.5 * np.sin(x / 37) * np.cos(y / 45)
    terrain = ew.Terrain.create(ew.Heightfield(hillside, 2.0, (-200, -150)))
    draw(terrain, "ROAD", [(-199, -25), (-60, -8), (40, -10), (199, 10)])
    for x, wall in (-54, 0.0), (-18, 0.0), (18, 3.0), (54, 3.0):
        draw(terrain, "PAD", [(x - 12, 8), (x + 12, 28)], wall_height=wall)
        _add_house(*above(terrain, x, 20), 0)
    save("pads", [shoot((66, -88, 46), (16, 12, 3), sun_turn=-75, lens=33)])
    save("walls", [shoot(above(terrain, 42, -13, 3.0), (14, 14, 2.5), (880, 440), lens=30)])


def heightmap(dem):
    """Some 12 km of the Pyrenees, as Import Heightmap leaves them."""
    clear_scene()
    bpy.ops.earthworks.import_heightmap(filepath=str(dem), crop=(0.46, 0.44, 0.7, 0.64))
    terrain = ew.Terrain.of(bpy.context.object)
    save("heightmap", [shoot((-6000, -7500, 4300), above(terrain, -500, -500), sun_height=17)])


def own_mesh():
    """A coarse, irregular mesh before and after a road is added to it."""
    clear_scene()
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=24, y_subdivisions=24, size=240)
    ground, rng = bpy.context.object, np.random.default_rng(1)
    for vertex in ground.data.vertices:
        x, y = rng.uniform(-3, 3, 2) + vertex.co[:2]
        vertex.co = x, y, 0.12 * y + 9 * np.sin(x / 27) * np.cos(y / 33) + rng.uniform(-1, 1)
    ground.data.shade_flat()
    _paint(ground, (0.13, 0.2, 0.06))
    view = (-30, -105, 70), (-15, -10, 0), HALF
    before = label(shoot(*view), "Your mesh")
    terrain = ew.Terrain.adopt([ground])
    draw(terrain, "ROAD", [(-112, -50), (-40, -35), (10, 10), (60, -10), (112, 20)])
    save("own-mesh", [before, label(shoot(*view), "With a road")])


def survey():
    """Contour curves, and the terrain that is fitted to them."""
    y, x = np.mgrid[-200:201:4.0, -250:251:4.0]
    hills = 80 * np.exp(-((x + 90) ** 2 + (y - 30) ** 2) / 95**2)
    hills += 50 * np.exp(-((x - 110) ** 2 + (y + 20) ** 2) / 80**2)
    ground = ew.Heightfield(hills * (1 + 0.12 * np.sin(x / 21) * np.cos(y / 27)) + y / 12, 4.0)
    clear_scene()
    source = ew.Terrain.create(ground)
    lines = source.add_contours(interval=6.0)
    source.delete()
    view = (235, -170, 330), (245, 190, 10), HALF
    lines.data.bevel_depth = 1.0
    _paint(lines, (0.1, 0.03, 0.01))
    before = label(shoot(*view), "Contours")
    lines.data.bevel_depth = 0.0
    ew.Terrain.fit([lines], cell_size=3.0).add_material()
    lines.data.bevel_depth = 0.6
    save("survey", [before, label(shoot(*view), "The fitted terrain")])


def _feature(kind, points, **tags):
    geometry = {"type": kind, "coordinates": points if kind == "LineString" else [points]}
    return {"type": "Feature", "properties": tags, "geometry": geometry}


def map_features():
    """A made-up village as a map, and after Import Edits."""
    x = np.linspace(-200, 200, 41)
    lines = [
        (np.c_[-75 + 14 * np.sin(x / 40), x], {"waterway": "river", "width": "10"}),
        (np.c_[x, 14 * np.sin(x / 70)], {"highway": "primary", "lanes": "2"}),
        (np.c_[16 * np.sin(x / 50), x][20:], {"highway": "residential", "width": "5"}),
        (np.c_[70 - x * x / 900, 11.8 + x][:21], {"highway": "residential", "width": "5"}),
    ]
    plot = np.array([(-9, -7), (9, -7), (9, 7), (-9, 7), (-9, -7)])
    places = [(-22, 26), (40, 36), (75, 40), (42, 72), (-14, 66), (40, -24), (96, -20), (36, -58)]
    features = [_feature("LineString", line.tolist(), **tags) for line, tags in lines]
    features += [_feature("Polygon", (plot + at).tolist(), building="yes") for at in places]
    Path("map.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))

    scale, plan = 4.4, Image.new("RGB", (2 * HALF[0], 2 * HALF[1]), "#eeeadf")
    pen = ImageDraw.Draw(plan)
    for line, tags in lines:
        colour = "#7fb2d6" if "waterway" in tags else "#555555"
        pen.line((line * (scale, -scale) + HALF).ravel().tolist(), colour, 9, "curve")
    for at in places:
        pen.polygon(((plot + at) * (scale, -scale) + HALF).ravel().tolist(), "#b5876b")

    terrain = new_terrain(size=400, cell_size=2.0, height=36, seed=2)
    bpy.ops.earthworks.import_edits(filepath="map.geojson", area_preset="PAD")
    seen = shoot((0, -150, 175), above(terrain, 0, -5), HALF)
    save("map", [label(plan.reduce(2), "The map"), label(seen, "Imported")])


def sculpting():
    """A hill is raised beside a road, whose banks follow."""
    terrain = _site()
    before = label(shoot(*SITE_VIEW, HALF), "Before")
    for tile in terrain.tiles:
        for vertex in tile.data.vertices:
            x, y, _ = tile.matrix_world @ vertex.co
            vertex.co.z += 30 * np.exp(-((x - 22) ** 2 + (y - 32) ** 2) / 32**2)
        tile.data.update()
    terrain.update()
    save("sculpting", [before, label(shoot(*SITE_VIEW, HALF), "A hill sculpted beside the road")])


def paint():
    """Trees that Geometry Nodes scatter on the layer of untouched ground."""
    dress(_site(), metre=0.6)
    save("paint", [shoot((-70, -175, 115), (0, -10, 5))])


def level():
    """Four of the images that Export Level writes for Unreal."""
    _site().export_level("level", preset="unreal", cell_size=0.8)
    frames = []
    for name in "heights", "layer_road", "layer_bed", "layer_ground":
        values = np.array(Image.open(f"level/{name}.png"))
        grey = Image.fromarray((values / values.max() * 255).astype(np.uint8))
        frames.append(label(grey.resize((280, 280)).convert("RGB"), f"{name}.png"))
    save("level", frames)


def mesh():
    """An exported mesh, read back: with its colours, and with its edges drawn."""
    _site().export_mesh("site.glb", tolerance=0.3, texture_size=768)
    clear_scene()
    bpy.ops.import_scene.gltf(filepath="site.glb")
    view = (-105, -75, 75), (-45, 5, 10), HALF
    coloured = label(shoot(*view), "site.glb")
    wire = bpy.context.view_layer.material_override = bpy.data.materials.new("Wire")
    wire.use_nodes = True
    nodes, links = wire.node_tree.nodes, wire.node_tree.links
    edges, shade = nodes.new("ShaderNodeWireframe"), nodes.new("ShaderNodeMapRange")
    edges.use_pixel_size, edges.inputs["Size"].default_value = True, 0.8
    shade.inputs["To Min"].default_value, shade.inputs["To Max"].default_value = 0.45, 0.02
    links.new(edges.outputs[0], shade.inputs["Value"])
    links.new(shade.outputs[0], nodes["Principled BSDF"].inputs["Base Color"])
    save("mesh", [coloured, label(shoot(*view), "Its triangles")])


def batch():
    """What the command line's --picture draws."""
    ground = ew.generate(size=500, cell_size=1.0, kind="hills", height=40.0, seed=3)
    ew.write_heightmap(ground, "dem.tif")
    x = np.linspace(20, 480, 60)
    road = ew.Corridor(np.c_[x, 250 + 90 * np.sin(x / 70)], preset="road")
    pad = ew.Area([(70, 150), (160, 150), (160, 210), (70, 210)], preset="pad")
    ew.write_edits([pad, road], "site.geojson", ew.read_heightmap("dem.tif"))
    arguments = "apply dem.tif --edits site.geojson -o graded.tif --picture site.png"
    subprocess.run([Path(sys.executable).with_name("earthworks"), *arguments.split()], check=True)
    save("batch", [Image.open("site.png")])


def sea():
    terrain = new_terrain(kind="ISLAND")
    ys = np.arange(-500.0, 0)
    shore = ys[np.argmax(terrain.height_at(np.column_stack([0 * ys + 250, ys])) > 0)]
    beach = shoot((252, shore - 3, 1.8), (305, shore + 30, 0), HALF)
    save("sea", [shoot((150, -900, 260), (0, -60, 0), HALF), beach])


if __name__ == "__main__":
    grounds = heightmap, own_mesh, survey, sculpting
    main(
        __doc__,
        [*grounds, valley, water, stage, pads, map_features, paint, level, mesh, sea, batch],
    )
