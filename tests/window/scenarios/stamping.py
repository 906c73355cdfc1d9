"""A stamp comes in by the file browser, and is then moved and raised with the mouse."""

from pathlib import Path

import bpy
import hands
import numpy as np

import earthworks as ew
from support import seams


def a_stamp_is_added_moved_raised_and_swapped():
    terrain, ground = yield from hands.hills()
    v, u = np.mgrid[-1:1:65j, -1:1:65j]
    for name, across in ("peak", 6), ("ridge", 30):
        ew.write_heightmap(ew.Heightfield(np.exp(-6 * u * u - across * v * v)), f"{name}.exr")
    for sidecar in Path().glob("*.json"):
        sidecar.unlink()

    def find_summit():
        rise = hands.shown(terrain, ground) - ground.heights
        row, col = np.unravel_index(rise.argmax(), rise.shape)
        return 2 * col - 160, 2 * row - 160, rise.max()

    hands.call(bpy.ops.earthworks.add_stamp, "INVOKE_DEFAULT")
    yield from hands.choose_file(Path("peak.exr").resolve())
    (edit,) = terrain.edits
    yield from hands.until(lambda: np.allclose(find_summit(), (0, 0, edit.offset), atol=0.5))
    yield from hands.sidebar()
    yield from hands.move(tuple(edit.curve.location))
    yield from hands.key("G")
    yield from hands.key("Z", shift=True)
    yield from hands.move((-60, 20, edit.curve.location.z), steps=3)
    yield from hands.key("LEFTMOUSE")
    yield from hands.until(lambda: np.allclose(find_summit()[:2], (-60, 20), atol=4))

    yield from hands.until(lambda: seams.guides_of(edit.curve))
    before, (x, y) = edit.offset, hands.on_screen(seams.guides_of(edit.curve).middle)
    yield from hands.screenshot("added")
    yield from hands.drag((x, y + 45), (x, y + 100))
    yield from hands.until(lambda: find_summit()[2] > before + 5)

    hands.call(bpy.ops.earthworks.swap_stamp, "INVOKE_DEFAULT")
    yield from hands.choose_file(Path("ridge.exr").resolve())
    yield from hands.edit_panel()
    yield from hands.screenshot("swapped")
    yield from hands.undo()
    assert hands.terrain().edits[0].stamp.name == "peak"
