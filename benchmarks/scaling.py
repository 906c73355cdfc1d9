"""Time every public call on a small level, and on one ten times as large.

    python benchmarks/scaling.py [WORD ...]    # only the calls whose names have one of the words

The large level has ten times the samples, the edits and the points. Each time is the least of
three, each on a new terrain.
"""

import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

import bpy
import numpy as np
import shapes

import earthworks as ew

#: A district is so many cells square, and has a lake, a river, a pad and two roads.
DISTRICT = 400


def district(east, north):
    def preset(kind, name, points, **more):
        return kind(np.add(points, (east, north)), preset=name, **more)

    along = np.linspace(20, 380, 46)
    wave = 25 * np.sin(along / 40 + east)
    return [
        preset(ew.Area, "lake", shapes.ring(32, 70) + 70, target="lowest", blend_width=20.0),
        preset(ew.Corridor, "river", np.column_stack([100 + wave, along])[:4:-1]),
        preset(ew.Area, "pad", shapes.ring(8, 50) + 320),
        preset(ew.Corridor, "road", np.column_stack([along, 200 + wave]), width=8.0),
        preset(ew.Corridor, "road", [(along[38], 200 + wave[38]), (320, 300)], width=8.0),
    ]


class Level:
    """The inputs of the calls. Each is made when a call first asks for it, before it is timed."""

    def __init__(self, rows, cols, folder):
        y, x = np.indices((rows * DISTRICT + 1, cols * DISTRICT + 1))
        self.ground, self.folder = ew.Heightfield(shapes.height(x, y)), folder
        corners = np.indices((cols, rows)).reshape(2, -1).T * DISTRICT
        self.edits = [edit for corner in corners for edit in district(*corner)]
        self.size = np.array([cols, rows]) * DISTRICT
        plan = np.random.default_rng(0).uniform(0, self.size, (25_000 * rows * cols, 2))
        self.points = np.column_stack([plan, shapes.height(*plan.T)])
        self.graded = self.ground.apply(self.edits)

    def path(self, name):
        return self.folder / f"{len(self.edits)}-{name}"

    def heightmap(self, suffix):
        if not (path := self.path(f"in{suffix}")).exists():
            ew.write_heightmap(self.ground, path)
        return path

    @cached_property
    def edits_file(self):
        ew.write_edits(self.edits, self.path("in.geojson"), self.ground)
        return self.path("in.geojson")

    @cached_property
    def table(self):
        np.savetxt(self.path("in.csv"), self.points, "%.3f", ",", header="x,y,z", comments="")
        return self.path("in.csv")

    def terrain(self, *, edits=True, updated=True):
        terrain = ew.Terrain.create(self.ground)
        for edit in self.edits if edits else ():
            terrain.add_edit(edit)
        if updated:
            terrain.update()
        return terrain

    def mesh(self):
        terrain = self.terrain(edits=False)
        tiles = terrain.tiles
        terrain.release(keep_result=True)
        return tiles


def command(*words):
    line = [sys.executable, "-c", "import earthworks.cli as c; raise SystemExit(c.main())", *words]
    subprocess.run(line, check=True, capture_output=True)


def call(function, *arguments, **options):
    return lambda: function(*arguments, **options)


def then_update(terrain, method, *arguments):
    return lambda: (getattr(terrain, method)(*arguments), terrain.update())


def adding(level):
    terrain = level.terrain(edits=False)
    return lambda: [terrain.add_edit(edit) for edit in level.edits]


def heap(level):
    """Pads that all overlap, each at the mean height that the earlier ones leave."""
    places = np.random.default_rng(0).uniform(100, 125, (len(level.edits), 2))
    pads = [ew.Area(shapes.ring(8, 40) + each, target="mean", cut_angle=60.0) for each in places]
    return call(ew.Heightfield(level.ground.heights[:256, :256]).apply, pads)


def of_each_edit(level, name):
    edits = level.terrain().edits
    return lambda: [getattr(edit, name) for edit in edits]


#: Each takes a level, and returns what is to be timed.
CALLS = {
    "generate": lambda it: call(ew.generate, size=tuple(it.size), cell_size=1.0),
    "Heightfield.apply": lambda it: call(it.ground.apply, it.edits),
    "Heightfield.apply, a heap": heap,
    "Heightfield.layers": lambda it: call(it.ground.layers, it.edits),
    "Heightfield.height_at": lambda it: call(it.ground.height_at, it.points),
    "apply_to_points": lambda it: call(ew.apply_to_points, it.points, it.edits, ground=it.ground),
    "volumes": lambda it: call(ew.volumes, it.ground, it.graded),
    "contours": lambda it: call(ew.contours, it.graded, interval=2.0),
    "find_route": lambda it: call(ew.find_route, it.ground, [(20, 20), it.size - 20]),
    "write_heightmap PNG": lambda it: call(ew.write_heightmap, it.graded, it.path("out.png")),
    "write_heightmap EXR": lambda it: call(ew.write_heightmap, it.graded, it.path("out.exr")),
    "write_mask": lambda it: call(
        ew.write_mask, it.ground.layers(it.edits)["road"], it.path("mask.png")
    ),
    "write_contours": lambda it: call(
        ew.write_contours, it.graded, it.path("out.dxf"), interval=2.0
    ),
    "write_edits": lambda it: call(ew.write_edits, it.edits, it.path("out.geojson"), it.ground),
    "read_heightmap PNG": lambda it: call(ew.read_heightmap, it.heightmap(".png")),
    "read_heightmap CSV": lambda it: call(ew.read_heightmap, it.table, cell_size=2.0),
    "read_edits": lambda it: call(ew.read_edits, it.edits_file, it.ground),
    "earthworks apply": lambda it: call(
        command, "apply", it.heightmap(".exr"), "--edits", it.edits_file, "-o", it.path("cli.exr")
    ),
    "Terrain.create": lambda it: lambda: it.terrain(edits=False),
    "Terrain.adopt": lambda it: call(ew.Terrain.adopt, it.mesh()),
    "add_edit": adding,
    "update": lambda it: it.terrain(updated=False).update,
    "remove_edit": lambda it: then_update(t := it.terrain(), "remove_edit", t.edits[3]),
    "move_edit": lambda it: then_update(t := it.terrain(), "move_edit", t.edits[2], 4),
    "add_material": lambda it: then_update(it.terrain(), "add_material"),
    "add_surfaces": lambda it: then_update(it.terrain(), "add_surfaces"),
    "add_contours": lambda it: call(it.terrain().add_contours, interval=2.0),
    "Terrain.heightfield": lambda it: it.terrain().heightfield,
    "Terrain.masks": lambda it: it.terrain().masks,
    "Terrain.layers": lambda it: it.terrain().layers,
    "Terrain.height_at": lambda it: call(it.terrain().height_at, it.points),
    "edit.volumes": lambda it: of_each_edit(it, "volumes"),
    "edit.notes": lambda it: of_each_edit(it, "notes"),
    "export_level": lambda it: call(it.terrain().export_level, it.path("level"), preset="unreal"),
    "bake": lambda it: it.terrain().bake,
    "resample": lambda it: call(it.terrain().resample, cell_size=1.5),
    "join": lambda it: it.terrain().join,
    "release": lambda it: it.terrain().release,
}


def milliseconds(prepare, level):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    work = prepare(level)
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def main(words):
    with tempfile.TemporaryDirectory() as folder:
        levels = Level(2, 2, Path(folder)), Level(5, 8, Path(folder))
        for name, prepare in CALLS.items():
            if not words or any(word in name for word in words):
                small, large = (min(milliseconds(prepare, it) for _ in range(3)) for it in levels)
                print(f"{name:26}{small:8.1f} ms {large:8.1f} ms {large / small:6.1f}×", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
