"""Time steps in Blender, and look at what they did."""

import math
import time
from contextlib import contextmanager

import bpy
import numpy as np

_WARM_UP = 2


def clocked(work, *arguments):
    """Milliseconds."""
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def updating(move):
    """One step of a drag: `move(step)`, and the depsgraph's update with its handlers."""

    def run(step):
        move(step)
        bpy.context.view_layer.update()

    return run


def timed(move, steps):
    return [clocked(updating(move), step) for step in range(-_WARM_UP, steps)][_WARM_UP:]


def circling(obj):
    """A hand that moves an object by about two cells a step, and never far from where it is."""
    x, y, z = obj.location

    def move(step):
        obj.location = x + 17 * math.sin(step / 10), y + 17 * (1 - math.cos(step / 10)), z

    return move


@contextmanager
def without_handlers():
    handlers = bpy.app.handlers.depsgraph_update_post
    kept = handlers[:]
    handlers.clear()
    try:
        yield
    finally:
        handlers.extend(kept)


@contextmanager
def in_handlers():
    """Yield a list that gets the milliseconds that the handlers take in each update."""
    handlers, times = bpy.app.handlers.depsgraph_update_post, []
    kept = handlers[:]
    handlers[:] = [lambda *given: times.append(sum(clocked(each, *given) for each in kept))]
    try:
        yield times
    finally:
        handlers[:] = kept


def vectors(mesh, name):
    attribute = mesh.attributes[name]
    values = np.empty(3 * len(attribute.data), np.float32)
    attribute.data.foreach_get("vector", values)
    return values


def hashes(tiles):
    return [hash(vectors(tile.data, "position").tobytes()) for tile in tiles]


def differing(tiles, before):
    """The tiles whose vertices have moved since they had those hashes."""
    return [tile for tile, old, new in zip(tiles, before, hashes(tiles), strict=True) if old != new]


def changed_by(move, step, tiles):
    """The tiles whose vertices one more step moves."""
    before = hashes(tiles)
    updating(move)(step)
    changed = differing(tiles, before)
    if not changed:
        raise RuntimeError("The terrain did not follow the curve, so the times mean nothing")
    return changed


def floor(move, tiles, steps):
    """Blender's own share: move the curve, write those tiles and update, with nothing computed."""
    names = ["position", "custom_normal"] if bpy.app.version >= (4, 5) else ["position"]
    held = [(tile.data, {name: vectors(tile.data, name) for name in names}) for tile in tiles]

    def write(step):
        move(step)
        for mesh, arrays in held:
            for name, values in arrays.items():
                mesh.attributes[name].data.foreach_set("vector", values)
            mesh.update()

    with without_handlers():
        return timed(write, steps)


def departure(tiles, expected):
    """How far the evaluated tiles' heights lie from a heightfield with cells of one metre."""
    depsgraph, greatest = bpy.context.evaluated_depsgraph_get(), 0.0
    for tile in tiles:
        x, y, z = vectors(tile.evaluated_get(depsgraph).data, "position").reshape(-1, 3).T
        wanted = expected.heights[np.rint(y).astype(int), np.rint(x).astype(int)]
        greatest = max(greatest, np.abs(z - wanted).max())
    return greatest
