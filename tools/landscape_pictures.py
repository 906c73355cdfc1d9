"""Make the manual's pictures of generated ground. Those beside real ground print figures too.

python tools/landscape_pictures.py kinds
python tools/landscape_pictures.py island
python tools/landscape_pictures.py landforms
python tools/landscape_pictures.py terraces
python tools/landscape_pictures.py stamps MOUNTAIN1.exr TERRAIN1.exr
python tools/landscape_pictures.py beside N42E001.hgt.zip
python tools/landscape_pictures.py landforms_beside TERRARIUM_11_385_803.png TIROL.asc
"""

import bpy
import numpy as np
from PIL import Image
from studio import HALF, above, clear_scene, draw, label, main, new_terrain, save, shoot

import earthworks as ew

# isort: split
from support.island import build as build_island
from support.relief import slopes, spectrum  # of tests/, which `studio` puts on the path

#: A camera's place and its target, as shares of the terrain's width.
FROM_ABOVE = (0.1, -0.2, 0.55), (0.5, 0.5, 0.05)
FROM_AFAR = (-0.3, -1.0, 1.1), (0.45, 0.5, 0.4)
#: The wavelengths, in metres, at which the heights of 8 to 16 km of ground are compared.
OCTAVES = np.array([4000, 2000, 1000, 500, 250])
_SIDE = 360


def kinds():
    """New Terrain's hills, mountains and island."""
    frames = []
    for kind, seed, height in ("HILLS", 2, 230), ("MOUNTAINS", 0, 370), ("ISLAND", 3, 400):
        new_terrain(kind=kind, seed=seed)
        eye = (-450, -760, height) if kind == "ISLAND" else (-330, -560, height)
        seen = shoot(eye, (0, -60, 0), (374, 320), sun_turn=-72, sun_height=19)
        frames.append(label(seen, kind.title()))
    save("new-terrain", frames)


def island():
    """New Terrain's island, with what the buttons give: from the air, and from eye height."""
    clear_scene()
    terrain, size = build_island(), (720, 405)
    views = [
        ((-170, -880, 300), (-10, -130, -10)),
        (above(terrain, -62, -292, 1.7), (20, -190, 32)),
        (above(terrain, -272, -203, 1.7), (-180, -115, 32)),
        (above(terrain, -82, -356, 1.7), (100, -270, 22)),
    ]
    frames = [shoot(eye, target, size) for eye, target in views]
    save("island", frames[:2], frames[2:])


def landforms():
    """A mountain, a ridge and a canyon, drawn on New Terrain's hills."""
    terrain = new_terrain(size=2048, seed=2)
    foot = [(-860, 120), (-420, -100), (20, 120), (80, 640), (-300, 880), (-800, 740)]
    draw(terrain, "MOUNTAIN", foot)
    draw(terrain, "RIDGE", [(80, 600), (380, 660), (620, 480), (940, 540)])
    draw(terrain, "CANYON", [(100, -900), (260, -650), (230, -400), (420, -170), (720, -60)])
    save("landforms", [shoot((130, -1300, 640), (60, -60, 30), lens=33, sun_turn=-50)])


def stamps(mountain, landscape):
    """Two of Terrain3D's brushes, as Add Stamp lays them on New Terrain's hills."""
    terrain = new_terrain(size=2048, seed=2)
    bpy.ops.earthworks.add_stamp(filepath=str(landscape), location=(330, 330), size=1300)
    bpy.ops.earthworks.add_stamp(filepath=str(mountain), location=(-440, 0), offset=240)
    air = shoot((-150, -1150, 700), (-40, 60, 0), HALF, lens=28, sun_turn=-62, sun_height=20)
    eye = shoot(above(terrain, 0, -490, 1.7), (-200, 0, 130), HALF, lens=22, sun_turn=-62)
    save("stamps", [air, eye])


def terraces():
    """A sea cliff with a fall, and terraces with banks and with walls, on New Terrain's island."""
    terrain = new_terrain(kind="ISLAND", size=1024, cell_size=4, seed=1)
    draw(terrain, "CLIFF", [(20, -280), (150, -305), (270, -298), (370, -225), (440, -165)])
    draw(terrain, "TERRACES", [(-210, -70), (-70, 0), (10, -70), (-20, -220), (-190, -190)])
    draw(terrain, "RIVER", [(140, -50), (180, -150), (195, -250), (190, -360)])
    frames = [
        shoot((60, -640, 130), (110, -230, 5), HALF, sun_turn=-75, sun_height=14),
        shoot((290, -400, 1.7), (180, -305, 20), HALF, sun_turn=-80, sun_height=14),
        shoot((-230, -300, 80), (-90, -120, 12), HALF, sun_turn=85, sun_height=14),
    ]
    next(edit for edit in terrain.edits if edit.terrace_height).wall_height = 1.5
    eye, target = above(terrain, -70, -150, 1.7), above(terrain, -130, -90, 2.0)
    frames.append(shoot(eye, target, HALF, sun_turn=-70, sun_height=14))
    save("terraces", frames[:2], frames[2:])


def _hillshade(ground):
    north, east = np.gradient(ground.heights, *ground.cell_size[::-1])
    light = (0.707 + 0.5 * (east - north)) / np.sqrt(1 + east**2 + north**2)
    image = Image.fromarray((20 + 235 * light.clip(0, 1)).astype(np.uint8)[::-1])
    return image.resize((_SIDE, _SIDE), Image.BICUBIC).convert("RGB")


def _compare(name, ground, view=FROM_ABOVE, octaves=OCTAVES):
    """Print the ground's slopes and spectrum. Return its hillshade and a render of it."""
    percentiles = np.percentile(slopes(ground), [5, 25, 50, 75, 95])
    print(name, percentiles.round(), spectrum(ground, octaves).round(1))
    clear_scene()
    ew.Terrain.create(ew.Heightfield(ground.heights - ground.heights.min(), ground.cell_size))
    width = ground.cell_size[0] * (ground.heights.shape[1] - 1)
    seen = shoot(*np.multiply(view, width), (_SIDE, 260), lens=50, sun_turn=-88, sun_height=22)
    return label(_hillshade(ground), name), seen


def beside(dem):
    """Squares of 8 km: two of the Pyrenees, and two generated on cells about as large."""
    grounds = {
        name: ew.read_heightmap(dem, crop=(x, y, x + 8000, y + 8000), fill_voids=True)
        for name, x, y in [("Andorra, east", 46000, 56000), ("Andorra, west", 38000, 60000)]
    }
    grounds |= {f"Seed {seed}": ew.generate(size=8000, cell_size=80, seed=seed) for seed in (0, 1)}
    save("beside-andorra", *zip(*(_compare(*each) for each in grounds.items()), strict=True))


def _canyon_like(real):
    """Return hills with a canyon of the Grand Canyon's depth and width, on the cells of `real`."""
    side = real.cell_size[0] * 255
    hills = ew.generate(size=side, cell_size=side / 255, kind="hills", height=200.0, seed=2)
    along = np.linspace(0, 1, 120)
    floor = side * np.c_[along, 0.5 + 0.05 * np.sin(9 * along)]
    sizes = {"offset": -1700.0, "blend_width": 9000.0, "feature_size": 3300.0, "width": 120.0}
    return hills.apply(ew.Corridor(floor, preset="canyon", rounding=180.0, **sizes))


def _mountain_face():
    """Return 800 m of the face of a mountain that is 750 m high."""
    hills = ew.generate(size=2400, cell_size=5.0, kind="hills", height=100.0)
    turn = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    radii = 1100 * (1 + 0.08 * np.sin(3 * turn) + 0.1 * np.cos(2 * turn))
    foot = 1200 + radii[:, None] * np.c_[np.cos(turn), np.sin(turn)]
    mountain = ew.Area(foot, preset="mountain", offset=750.0, fans=0.0, rounding=2 * np.hypot(5, 5))
    return ew.Heightfield(hills.apply(mountain).heights[70:230, 70:230], 5.0)


def landforms_beside(canyon_tile, face_grid):
    """The Canyon and Mountain presets beside the Grand Canyon and a face in Tyrol."""
    canyon = ew.read_heightmap(canyon_tile, encoding="terrarium")
    face = ew.Heightfield(ew.read_heightmap(face_grid).heights[160:320, 270:110:-1], 5.0)
    columns = [
        _compare("Grand Canyon", canyon),
        _compare("Canyon preset", _canyon_like(canyon)),
        _compare("Tyrol", face, FROM_AFAR, OCTAVES / 10),
        _compare("Mountain preset", _mountain_face(), FROM_AFAR, OCTAVES / 10),
    ]
    save("beside-landforms", *zip(*columns, strict=True))


if __name__ == "__main__":
    main(__doc__, [kinds, island, landforms, terraces, stamps, beside, landforms_beside])
