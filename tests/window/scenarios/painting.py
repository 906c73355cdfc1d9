"""Paint layers in Solid view, and Export Level by the file browser."""

import json
from pathlib import Path

import bpy
import hands

import earthworks as ew

ROAD = [(-150, -60), (-40, -20), (40, -50), (150, 10)]


def a_level_in_solid_view_and_exported():
    terrain, _ = yield from hands.hills()
    banks = {"cut_angle": 50.0, "fill_angle": 35.0, "margin": 3.0}
    road = ew.Corridor(ROAD, width=9.0, surface="road", height=36.0, **banks)
    terrain.add_edit(road)
    hands.call(bpy.ops.earthworks.add_material, "INVOKE_DEFAULT")
    yield from hands.until(lambda: hands.area().spaces[0].shading.color_type == "VERTEX")
    yard = [(-30, 40), (30, 40), (30, 80), (-30, 80)]
    terrain.add_edit(ew.Area(yard, target="mean", paint="yard", **banks))
    hands.call(bpy.ops.ed.undo_push, message="Yard")
    yield from hands.sidebar()
    yield from hands.screenshot("solid")
    assert "Paint: yard" in terrain.tiles[0].active_material.node_tree.nodes["Layers"].inputs

    hands.call(bpy.ops.earthworks.export_level, "INVOKE_DEFAULT", directory=f"{Path.cwd()}/")
    yield from hands.until(lambda: len(bpy.context.window_manager.windows) > 1)
    yield from hands.frames(6)
    browser = bpy.context.window_manager.windows[-1]
    with bpy.context.temp_override(window=browser, area=browser.screen.areas[0]):
        bpy.ops.file.execute()
    yield from hands.until(Path("level.json").exists)
    yield from hands.screenshot("exported")
    assert json.loads(Path("level.json").read_text())["layers"][-1] == "yard"
