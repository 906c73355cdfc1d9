"""Time drags in the real window: `BLENDER=blender python benchmarks/window.py [CASE ...]`.

A step is the depsgraph's update with its handlers, plus the add-on's overlay and gizmos. A slice is
one call of its idle timer, until the exact ground, the guides and the volumes are there. The floor
is the part of a step that is over before any handler is called. A slice's floor is the same part
of its updates, and Blender's time to take one mesh's normals, which before 4.5 cannot be split.

Under Xvfb, Blender draws in software, which says nothing of a real screen. So that is left out: the
tiles show as bounds, and the time in the graphics card's own `draw` is not counted. The software
gets no threads of its own, which would take the processor from the next step.
"""

import gc
import os
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = {
    "standard": "G on the standard outline",
    "pad": "G on the standard outline, with the Pad preset",
    "road": "G on a 2.5 km Road",
    "road-point": "G on one of its points",
    "road-slider": "Its cut angle",
    "road-junctions": "G on a 2.5 km Road, with six others that meet it",
    "road-level": "G on that Road and its six others, with the material and surfaces",
    "wide": "G on an outline 1,600 cells across",
    "wide-gizmo": "Its blend width, by the gizmo",
    "town": "G on one of 966 buildings",
    "town-block": "G on 64 of those buildings",
    "town-whole": "G on all 966",
    "root": "G on the terrain, under a 2.5 km Road",
    "island-peak": "G on the stamp of the README's island",
    "island-River": "G on its river",
    "island-Cliff": "G on its sea cliff",
    "island-Terraces": "G on its terraces",
    "island-Sea": "The height of its sea",
}
SIDE, STEPS = 4097, 50


class Clock:
    """Adds up time, from one `lap` to the next."""

    def __init__(self):
        self._sum = self._started = 0.0

    def start(self, *_):
        self._started = time.perf_counter()

    def stop(self, *_):
        self._sum += time.perf_counter() - self._started

    def around(self, function, sign=1):
        def timed(*arguments):
            start = time.perf_counter()
            result = function(*arguments)
            self._sum += sign * (time.perf_counter() - start)
            return result

        return timed

    def lap(self):
        milliseconds, self._sum = 1000 * self._sum, 0.0
        return milliseconds


def watched():
    """Return clocks on a step, and on its floor. The idle timer is left for the caller to run."""
    import bpy

    from earthworks.panels import gizmos, overlay
    from earthworks.scene import idle

    clock, floor = Clock(), Clock()
    bpy.app.handlers.depsgraph_update_pre[:0] = clock.start, floor.start
    bpy.app.handlers.depsgraph_update_post.insert(0, floor.stop)
    bpy.app.handlers.depsgraph_update_post.append(clock.stop)
    overlay.unregister()
    overlay.draw, overlay.present = clock.around(overlay.draw), clock.around(overlay.present, -1)
    overlay.register()
    prepare = clock.around(gizmos.EditGizmos.draw_prepare)
    gizmos.EditGizmos.draw_prepare = lambda self, context: prepare(self, context)
    idle.unregister()
    return clock, floor


def edit_for(case, terrain):
    import hands
    import numpy as np
    import shapes

    ew, middle = hands.ew, SIDE // 2 - 47.7
    if case.startswith("road") or case == "root":
        line, sides = shapes.network()
        road = terrain.add_edit(shapes.curve(line, closed=False), preset="road", width=8.0)
        for side in sides if case in ("road-junctions", "road-level") else ():
            terrain.add_edit(shapes.curve(side, closed=False), preset="road", width=6.0)
        return road
    if case.startswith("island"):
        return next(each for each in terrain.edits if each.curve.name == case.split("-")[1])
    if case.startswith("town"):
        house, options = np.array([(0, 0), (12, 0), (12, 9), (0, 9)]), {"independent": True}
        places = [(1700 + 22 * (index % 32), 1700 + 20 * (index // 32)) for index in range(966)]
        houses = [
            ew.Area(house + each, target="mean", blend_width=16.0, **options) for each in places
        ]
        return [terrain.add_edit(each) for each in houses][495]
    across, width = (1600.0, 100.0) if case.startswith("wide") else (270.0, 50.0)
    ring = np.column_stack([shapes.ring(64, across) + middle, np.full(64, 120.0)])
    options = {"preset": "pad"} if case == "pad" else {"blend_width": width}
    return terrain.add_edit(shapes.curve(ring, closed=True), **options)


def moves(case, terrain, curve):
    """Start a drag. Return a function that makes one step of it, and one that ends it."""
    import bpy
    import hands

    def mouse(step):
        hands.mouse[0] += 2
        hands.window().event_simulate("MOUSEMOVE", "NOTHING", x=hands.mouse[0], y=hands.mouse[1])

    def slider(step):  # as a panel does: set the value, and leave the rest to Blender
        name = "height" if case == "island-Sea" else "cut_angle"
        setattr(curve.earthworks, name, getattr(curve.earthworks, name) + 0.002)

    def release(kind):
        for value in "PRESS", "RELEASE":
            hands.window().event_simulate(kind, value, x=hands.mouse[0], y=hands.mouse[1])

    if case in ("road-slider", "island-Sea"):
        return slider, lambda: None
    if case == "wide-gizmo":
        line = {"origin": (SIDE / 2, SIDE / 2, 120), "direction": (1, 0, 0)}
        hands.call(bpy.ops.earthworks.slide, "INVOKE_DEFAULT", option="blend_width", **line)
        return mouse, lambda: release("LEFTMOUSE")
    if case == "root":
        hands.call(bpy.ops.object.select_all, action="DESELECT")
        terrain.root.select_set(True)
    for edit in {"town-block": terrain.edits[448:512], "town-whole": terrain.edits}.get(case, ()):
        edit.curve.select_set(True)
    if case == "road-point":
        hands.call(bpy.ops.object.mode_set, mode="EDIT")
        for index, point in enumerate(curve.data.splines[0].points):
            point.select = index == 165
    hands.call(bpy.ops.transform.translate, "INVOKE_DEFAULT", constraint_axis=(True, False, False))
    return mouse, lambda: release("RET")


def drags(*cases):
    """A scenario, which runs inside Blender."""
    sys.path.insert(0, str(HERE))
    import bpy
    import hands
    import numpy as np
    import peer
    import shapes

    from earthworks.scene import idle
    from earthworks.scene.data import meshes
    from support import island, seams

    ew, shading = hands.ew, Clock()
    meshes.write_border_normals = shading.around(meshes.write_border_normals)
    if not meshes.LIVE_NORMALS:
        meshes.set_normals = shading.around(meshes.set_normals)
    collecting = Clock()
    gc.callbacks.append(lambda phase, _: getattr(collecting, phase)())
    hands.empty_scene()
    bpy.context.preferences.edit.undo_steps = 0
    unit = peer.unit(ew)
    print(f"FIGURE Blender {bpy.app.version_string}: P is {unit:.0f} ms")

    terrain, (clock, floor) = ew.Terrain.create(ew.Heightfield(shapes.hills(SIDE))), watched()
    # These come last, since the level's material stays and an island replaces the terrain.
    for case in sorted(cases, key=lambda it: (it.startswith("island"), it == "road-level")):
        if is_island := case.startswith("island"):
            terrain.delete()
            terrain = island.build()
        for tile in terrain.tiles:
            tile.display_type = "BOUNDS"
        if case == "road-level":
            terrain.add_material()
            terrain.add_surfaces()
        curve = edit_for(case, terrain).curve
        terrain.update()
        settings = terrain.root.earthworks_terrain
        settings.picked = [member.object for member in settings.stack].index(curve)
        near = case in ("standard", "pad", "road-point") or case.startswith("town")
        view = ((0, 0, 0), 1200) if is_island else ((2040, 2040, 120), 700 if near else 3000)
        yield from hands.look(*view)
        yield from hands.move((700, 450))
        while idle.tick() < 0.1:
            yield
        move, end = moves(case, terrain, curve)
        yield from hands.frames()
        steps, floors, drafted = [], [], 0
        for step in range(STEPS):
            clock.lap()
            floor.lap()
            move(step)
            yield from hands.frames()
            steps.append(clock.lap())
            floors.append(floor.lap())
            drafted += seams.is_drafting()
        end()
        yield 0.3
        slices, blenders, pauses, wait = [], [], [], 0.0
        for each in shading, floor, collecting:
            each.lap()
        while wait < 0.1:
            start, wait = time.perf_counter(), idle.tick()
            slices.append(1000 * (time.perf_counter() - start))
            blenders.append(shading.lap() + floor.lap())
            pauses.append(collecting.lap())
        (median, slow), longest = np.percentile(steps, [50, 90]), max(slices)
        own = np.subtract(slices, blenders)
        print(
            f"FIGURE {case:14} step {median:5.1f} ms, 90th {slow:5.1f} = {slow / unit:.2f} P,",
            f"longest {max(steps):4.0f}, floor {np.median(floors):4.1f};",
            f"{drafted:2} of {STEPS} drafts;",
            f"{len(slices):2} slices, longest {longest:3.0f} ms = {longest / unit:.2f} P,",
            f"floor {max(blenders):3.0f},",
            f"longest without that {max(own):3.0f} = {max(own) / unit:.2f} P,",
            f"and without Python's collector {max(own - pauses):3.0f}",
            flush=True,
        )
        hands.call(bpy.ops.object.mode_set, mode="OBJECT")
        bpy.data.batch_remove([each.curve for each in terrain.edits])


if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parent / "tests"))
    from support.window import play

    os.environ["LP_NUM_THREADS"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        said = play(__file__, "drags", folder, *sys.argv[1:] or CASES, timeout=1200)
    for line in said.splitlines():
        if line.startswith("FIGURE "):
            print(line.removeprefix("FIGURE "))
