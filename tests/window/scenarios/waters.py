"""The sea is raised by its arrow, and a hollow is filled by a click."""

import bpy
import hands

import earthworks as ew
from support import box, seams


def a_sea_is_raised_and_a_hollow_filled():
    terrain, ground = yield from hands.hills()
    hands.call(bpy.ops.earthworks.add_sea)
    (sea,) = terrain.edits
    yield from hands.until(lambda: seams.guides_of(sea.curve))
    before, (x, y) = sea.height, hands.on_screen(seams.guides_of(sea.curve).middle)
    yield from hands.move((x, y + 45), steps=2)
    yield from hands.send("LEFTMOUSE", "PRESS")
    yield from hands.move((x, y + 55), steps=3)
    yield from hands.send("LEFTMOUSE", "RELEASE")
    water = terrain.surfaces["water"].data
    yield from hands.until(lambda: water.vertices[0].co.z > before + 0.5)
    yield from hands.screenshot("sea")

    top = float(ground.heights.max()) + 5
    terrain.add_edit(ew.Area(box(20, 20, 100, 100), height=top, blend_width=20.0, protect=False))
    terrain.add_edit(ew.Area(box(50, 50, 70, 70), height=top - 4, blend_width=15.0))
    terrain.update()
    hands.call(bpy.ops.earthworks.fill_lake, "INVOKE_DEFAULT")
    yield from hands.click((25, 25, top))
    assert hands.is_busy() and len(terrain.edits) == 3
    yield from hands.click((60, 60, top - 4))
    yield from hands.until(lambda: not hands.is_busy())
    assert top - 0.5 < terrain.edits[-1].height < top
    yield from hands.screenshot("lake")
    yield from hands.undo()
    assert not hands.terrain().edits[-1].flood or len(hands.terrain().edits) == 1
