"""Time drags in Blender, beside Geometry Nodes: `python benchmarks/drag.py [CASE ...]`.

A step is timed from moving the curve to the end of `view_layer.update()`. From Blender 4.5 on that
includes the normals. Each case has a file to itself. A ratio is printed if both its cases ran.
`size.py` measures memory, and `scaling.py` every call at two sizes.
"""

import argparse
import math
from functools import cache, partial
from typing import NamedTuple

import bpy
import numpy as np
import peer
import shapes
import timing

import earthworks as ew

SIDE, LEVEL = 4097, 120.0
#: Metres by which the peer and Earthworks may differ. The peer computes in float32 throughout.
TOLERANCE = 0.002


@cache
def hills(side):
    return ew.Heightfield(shapes.hills(side))


class Outline(NamedTuple):
    points: int = 64
    across: float = 270.0
    width: float = 50.0
    level: bool = True
    preset: str | None = None
    roughness: float = 0.0

    def curve(self, side):
        """A closed curve over the corner of four tiles, in the middle of the terrain."""
        ring = shapes.ring(self.points, self.across) + (side // 2 - 47.7)
        heights = np.full(self.points, LEVEL) if self.level else shapes.height(*ring.T)
        return shapes.curve(np.column_stack([ring, heights]), closed=True)

    def check(self, tiles, curve):
        """Hold what the meshes show against the array API, so that all cases do the same job."""
        ring = shapes.ring(self.points, self.across) + curve.location[:2]
        expected = hills(SIDE).apply(ew.Area(ring, height=LEVEL, blend_width=self.width))
        error = timing.departure(tiles, expected)
        if not error < TOLERANCE:
            raise RuntimeError(f"The heights are wrong by {error} m")
        return f"heights within {error:.0e} m"


STANDARD, DENSE, WIDE = Outline(), Outline(points=1024), Outline(across=1600.0, width=100.0)


def with_outline(outline, side=SIDE, others=0):
    terrain = ew.Terrain.create(hills(side))
    corners = np.array([(0, 0), (12, 0), (12, 9), (0, 9)])
    for index in range(others):
        place = 50 + 40 * (index % 100), 50 + 40 * (index // 100)
        terrain.add_edit(ew.Area(corners + place, height=100.0, blend_width=8.0))
    curve = outline.curve(side)
    bank = {"preset": outline.preset} if outline.preset else {"blend_width": outline.width}
    if outline.preset == "stamp":
        bank["stamp"] = shapes.hills(1025)
    terrain.add_edit(curve, **bank, **{"roughness": outline.roughness} if outline.roughness else {})
    if others:
        terrain.move_edit(curve, others // 2)
    terrain.update()
    return terrain, curve


def drag(name, steps, outline=STANDARD, side=SIDE, others=0, painted=False):
    terrain, curve = with_outline(outline, side, others)
    if painted:
        terrain.add_material()
    move = timing.circling(curve)
    times = timing.timed(move, steps)
    tiles = timing.changed_by(move, steps, terrain.tiles)
    note = f"{len(tiles)} of {len(terrain.tiles)} tiles"
    if side == SIDE and not others and outline.level and not (outline.preset or outline.roughness):
        note += f", {outline.check(terrain.tiles, curve)}"
    yield name, times, note
    yield f"{name}: floor", timing.floor(move, tiles, steps), ""


def with_nodes(name, steps, outline=STANDARD, skip_tiles=True):
    terrain = ew.Terrain.create(hills(SIDE))
    tiles, curve = terrain.tiles, outline.curve(SIDE)
    terrain.release()
    peer.flatten(tiles, curve, outline.width, skip_tiles=skip_tiles)
    with timing.without_handlers():
        times = timing.timed(timing.circling(curve), steps)
        yield name, times, f"{len(tiles)} tiles, {outline.check(tiles, curve)}"


def road(name, steps, what, points=2000, span=3800, preset=None, side_road=False):
    """Drag the `whole` road, one `point`, its cut `angle`, or the `side` road that crosses it."""
    terrain, line = ew.Terrain.create(hills(SIDE)), shapes.winding(points, span)
    curve = side = shapes.curve(line, closed=False)
    terrain.add_edit(curve, width=8.0, **{"preset": preset} if preset else {"blend_width": 20.0})
    if side_road:
        side = shapes.curve(shapes.crossing(line[points // 2]), closed=False)
        terrain.add_edit(side, width=8.0, preset=preset)
    terrain.update()

    def steepen(step):
        curve.earthworks.cut_angle = math.radians(50 + 3 * math.sin(step))

    moves = {"point": nudging(curve, points // 2), "angle": steepen, "side": timing.circling(side)}
    yield from with_floor(name, moves.get(what) or timing.circling(curve), terrain, steps)


def network(name, steps, what, finished=False):
    """Drag the main road `whole`, or its `point` at a junction."""
    terrain, (main, sides) = ew.Terrain.create(hills(SIDE)), shapes.network()
    curve = shapes.curve(main, closed=False)
    terrain.add_edit(curve, preset="road", width=8.0, **shapes.NATURAL)
    for side in sides:
        terrain.add_edit(
            shapes.curve(side, closed=False), preset="road", width=6.0, **shapes.NATURAL
        )
    if finished:
        terrain.add_material()
        terrain.add_surfaces()
    terrain.update()
    move = nudging(curve, shapes.JUNCTION) if what == "point" else timing.circling(curve)
    yield from with_floor(name, move, terrain, steps)


def generated(name, steps):
    def generate():
        ew.generate(size=SIDE - 1, cell_size=1, kind="mountains")

    yield name, [timing.clocked(generate) for _ in range(min(steps, 4))][1:], "4097 x 4097"


def nudging(curve, index):
    point = curve.data.splines[0].points[index]
    start = point.co.x

    def move(step):
        point.co.x = start + 0.3 + math.sin(step) / 4

    return move


def with_floor(name, move, terrain, steps):
    times = timing.timed(move, steps)
    tiles = timing.changed_by(move, steps, terrain.tiles)
    yield name, times, f"{len(tiles)} of {len(terrain.tiles)} tiles"
    yield f"{name}: floor", timing.floor(move, tiles, steps), ""


def query(name, steps):
    terrain, _ = with_outline(STANDARD, others=1000)
    ground, place = terrain.heightfield(), [(3000.0, 3000.0)]
    yield name, [timing.clocked(terrain.height_at, place) for _ in range(steps)], "1,000 edits"
    yield (
        f"{name}: floor",
        [timing.clocked(ground.height_at, place) for _ in range(steps)],
        "an array",
    )


def unrelated(name, steps):
    with_outline(STANDARD)
    bpy.ops.mesh.primitive_cube_add()
    run = timing.updating(timing.circling(bpy.context.object))
    run(-1)
    watched, bare = [], []
    for step in range(0, 40 * steps, 2):  # in turns, since the difference is small
        watched.append(timing.clocked(run, step))
        with timing.without_handlers():
            bare.append(timing.clocked(run, step + 1))
    yield name, watched, ""
    yield f"{name}: floor", bare, "without the add-on's handler"


def undo(name, steps):
    _, curve = with_outline(STANDARD)
    run, steps = timing.updating(timing.circling(curve)), min(steps, 10)
    yield f"{name}: first push", [timing.clocked(bpy.ops.ed.undo_push)], "once for each file"
    pushes = []
    for step in range(1, steps + 1):
        run(step)
        pushes.append(timing.clocked(bpy.ops.ed.undo_push))
    yield f"{name}: push", pushes, "when a drag ends"
    back = timing.updating(lambda _: bpy.ops.ed.undo())
    times, shares = [], []
    for step in range(steps):
        with timing.in_handlers() as own:
            times.append(timing.clocked(back, step))
        shares.append(sum(own))
    yield name, times, "Ctrl+Z, with the update"
    # Fresh memory makes the whole vary severalfold, so taking the floor from it would say little.
    yield f"{name}: handlers", shares, "the add-on's part of that update"
    for _ in range(steps):
        bpy.ops.ed.redo()
    ew.unregister()
    yield f"{name}: floor", [timing.clocked(back, step) for step in range(steps)], "no add-on"


CASES = {
    "standard": drag,
    "painted": partial(drag, painted=True),
    "peer": with_nodes,
    "peer-every-tile": partial(with_nodes, skip_tiles=False),
    "small": partial(drag, side=2049),
    "huge": partial(drag, side=16385),
    "crowd": partial(drag, others=1000),
    "dense": partial(drag, outline=DENSE),
    "wide": partial(drag, outline=WIDE),
    "wide-peer": partial(with_nodes, outline=WIDE),
    "unrelated": unrelated,
    "pad": partial(drag, outline=Outline(preset="pad")),
    "not-planar": partial(drag, outline=Outline(level=False)),
    "rough": partial(drag, outline=Outline(roughness=0.6)),
    "mountain": partial(drag, outline=Outline(preset="mountain")),
    "stamp": partial(drag, outline=Outline(preset="stamp")),
    "blend-point": partial(road, what="point"),
    "road-point": partial(road, what="point", preset="road"),
    "road-angle": partial(road, what="angle", points=200, span=1000, preset="road"),
    "road-whole": partial(road, what="whole", points=200, span=1000, preset="road"),
    "side-road": partial(road, what="side", preset="road", side_road=True),
    "network-point": partial(network, what="point"),
    "network-whole": partial(network, what="whole"),
    "level-point": partial(network, what="point", finished=True),
    "level-whole": partial(network, what="whole", finished=True),
    "generate": generated,
    "height-at": query,
    "undo": undo,
}
#: What is compared, the two rows whose medians are divided, and the aim. P is the peer's drag.
RATIOS = [
    ("The standard drag, in P", "standard", "peer", "0.125"),
    ("With the Pad preset", "pad", "peer", "0.2"),
    ("Not planar", "not-planar", "peer", "0.25"),
    ("With the Mountain preset", "mountain", "peer", "0.33"),
    ("With a stamp / the Mountain preset", "stamp", "mountain", "1"),
    ("With roughness", "rough", "peer", ""),
    ("One point of a 2,000-point Road", "road-point", "peer", "0.2"),
    ("The cut angle of a 1.5 km Road", "road-angle", "peer", "0.25"),
    ("That road, moved whole", "road-whole", "peer", "0.4"),
    ("A side road that meets a Road, moved whole", "side-road", "peer", ""),
    ("A Road with six side roads: a junction", "network-point", "peer", "0.4"),
    ("That road, moved whole", "network-whole", "peer", "1.5"),
    ("The same junction, with the material and surfaces", "level-point", "peer", "0.66"),
    ("That level's main road, moved whole", "level-whole", "peer", "4"),
    ("Generating mountains of 4097 x 4097", "generate", "peer", "50"),
    ("The add-on's update after Ctrl+Z", "undo: handlers", "peer", ""),
    ("Geometry Nodes on every tile / standard", "peer-every-tile", "standard", ""),
    ("Geometry Nodes / ours, 1,600 cells across", "wide-peer", "wide", ""),
    ("16385 / 2049 samples a side", "huge", "small", "1.5"),
    ("1,000 other edits / none, above the floor", "crowd: own", "standard: own", "1.5"),
    ("With paint layers / without", "painted", "standard", ""),
    ("1,024 points / 64", "dense", "standard", "3"),
    ("An unrelated object, with / without", "unrelated", "unrelated: floor", "1.05"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--steps", type=int, default=30)
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"{', '.join(unknown)}: the cases are {', '.join(CASES)}")

    print(f"Blender {bpy.app.version_string}, numpy {np.__version__}")
    print(f"{'':20}{'median ms':>10}{'95th':>10}")
    medians = {}
    for case in given.cases or CASES:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        for name, times, note in CASES[case](case, given.steps):
            medians[name], slow = np.percentile(times, [50, 95])
            print(f"{name:20}{medians[name]:10.2f}{slow:10.2f}  {note}", flush=True)
        if f"{case}: floor" in medians:
            medians[f"{case}: own"] = medians[case] - medians[f"{case}: floor"]

    print()
    for label, one, other, aim in RATIOS:
        if one in medians and other in medians:
            print(
                f"{label:44}{medians[one] / medians[other]:7.3f}  {aim and 'aim: at most ' + aim}"
            )


main()
