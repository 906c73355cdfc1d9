"""Whatever an artist does to a level, undo gives back what was there, and so does a fresh start.

Set EARTHWORKS_HISTORIES to the number of seeds for a long run.
"""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import operators, seams
from support.blender import control_points, live, push_undo, raise_around, reopen, select
from support.histories import STAMPS
from support.shown import assert_same, shown, shown_afresh

ops = bpy.ops.earthworks
SIDE = 400.0
PRESETS = ["ROAD", "ROAD", "ROAD", "RIVER", "LAKE", "PAD", "MOUNTAIN", "RIDGE", "CANYON", "PLAIN"]
PRESETS += ["RIVER", "TERRACES", "CLIFF"]
OPTIONS = {
    "width": (5.0, 14.0),
    "offset": (-3.0, 3.0),
    "roughness": (0.0, 1.0),
    "rounding": (0.0, 9.0),
    "wall_height": (0.0, 3.0),
    "infill": (0.0, 20.0),
    "meander": (0.0, 1.0),
    "edge_roughness": (0.0, 1.0),
    "terrace_height": (0.0, 4.0),
    "stamp_fade": (0.1, 1.0),
}


def terrain():
    return ew.Terrain.of(bpy.data.objects["Terrain"])


def on_ground(rng, count):
    """Places in order round a circle, so that they make an outline as well as a line."""
    turns = rng.uniform(0, 7) + np.arange(count) * 1.4
    plan = rng.uniform(130, 270, 2) + rng.uniform(40, 120) * np.c_[np.cos(turns), np.sin(turns)]
    plan += np.array(terrain().heightfield().origin)
    return np.column_stack([plan, np.nan_to_num(terrain().height_at(plan))])


def draw(rng):
    preset = str(rng.choice(PRESETS))
    operators.draw(preset, on_ground(rng, 2 if preset == "PAD" else 4), natural=True)


def draw_tributary(rng):
    """It ends on a dot of a river, which is drawn first if there is none."""
    rivers = [it.curve for it in terrain().edits if it.target == "downhill" and has_points(it)]
    trunk = rivers[-1] if rivers else operators.draw("RIVER", on_ground(rng, 4), natural=True)
    dots = control_points(trunk)
    operators.draw("RIVER", [*on_ground(rng, 2), dots[len(dots) // 2]], natural=True)


def write_stamp(rng):
    path = Path(bpy.app.tempdir) / "stamp.exr"
    ew.write_heightmap(ew.Heightfield(STAMPS[rng.integers(2)] * rng.uniform(5, 20)), path)
    return str(path)


def add_stamp(rng):
    ops.add_stamp(filepath=write_stamp(rng), location=on_ground(rng, 1)[0, :2], size=120)


def set_sea(rng):
    """The first adds the sea, and later ones change its height."""
    ops.add_sea(height=np.quantile(terrain().heightfield().heights, rng.uniform(0.05, 0.5)))


def fill_hollow(rng):
    """The hollow is dug first, since hills have few. It may still be under water, or drain."""
    ring = on_ground(rng, 4)[:, :2]
    terrain().add_edit(ew.Area(ring, stamp=STAMPS[0], offset=-25.0))
    attempt(ops.fill_lake, place=ring.mean(axis=0))


def attempt(operator, **given):
    """Run an operator that may refuse, but must not fail."""
    try:
        if operator.poll():
            operator(**given)
    except RuntimeError as error:
        assert "Traceback" not in str(error)


def add_layer(rng):
    ops.add_layer()


def change_layer(rng):
    settings = terrain().root.earthworks_terrain
    if settings.paint:
        settings.active_layer = int(rng.integers(len(settings.paint)))
        layer, chance = settings.paint[settings.active_layer], rng.random()
        if chance < 0.4:
            layer.swatch = rng.random(3)
        elif chance < 0.8:
            layer.use_min_slope, layer.min_slope = True, rng.uniform(5, 40)
        else:
            ops.remove_layer()


def sculpt(rng):
    centre = on_ground(rng, 1)[0, :2]
    with operators.sculpting(terrain()) as mesh:
        raise_around(mesh, centre, 25.0, rng.uniform(-6, 6))


def bake(rng):
    terrain().bake()


def delete_root_and_repair(rng):
    before, tile = shown(terrain()), terrain().tiles[0]
    bpy.data.objects.remove(terrain().root)
    select(tile)
    ops.repair()
    assert_same(shown(terrain()), before)


def export_level(rng):
    """It changes nothing in the scene."""
    before, engine = shown(terrain()), str(rng.choice(["godot", "unity", "unreal"]))
    terrain().export_level(Path(bpy.app.tempdir) / engine, preset=engine)
    assert_same(shown(terrain()), before)


def add_mesh(rng):
    bpy.ops.mesh.primitive_plane_add(size=40, location=on_ground(rng, 1)[0])
    terrain().add_edit(bpy.context.object, preset="pad")


def add_text(rng):
    bpy.ops.object.text_add(location=on_ground(rng, 1)[0])
    bpy.context.object.data.body, bpy.context.object.data.size = "O", 60
    terrain().add_edit(bpy.context.object, blend_width=8.0)


def resample(rng):
    terrain().resample(cell_size=SIDE / rng.choice([80, 100, 160]))


def move_terrain(rng):
    """The paint's rules go by the world's heights, so they must follow."""
    terrain().root.location = rng.uniform(-20, 20, 3)


def add_material(rng):
    ops.add_material()


def switch_layers(rng):
    terrain().root.earthworks_terrain.layers ^= True


def add_surfaces(rng):
    ops.add_surfaces()


def add_contours(rng):
    ops.add_contours(interval=10.0)


def has_points(edit):
    return edit.curve.type == "CURVE"


def drag_point(rng, edit):
    """Or the line between two, which adds one."""
    if has_points(edit):
        drag = seams.drag_point(edit.curve, float(rng.choice([0, 0.5, 1])))
        for place in on_ground(rng, 2):
            drag.move_to(seams.sight(place + np.array([0, 0, 300]), np.array([0, 0, -1.0]), 15.0))
            live()
        drag.finish() if rng.random() < 0.7 else drag.cancel()


def remove_point(rng, edit):
    if has_points(edit) and len(control_points(edit.curve)) > 3:
        seams.remove_point(edit.curve, 1)


def move(rng, edit):
    edit.curve.location.xy = np.add(edit.curve.location.xy, rng.uniform(-30, 30, 2))


def set_option(rng, edit):
    name = str(rng.choice(list(OPTIONS)))
    setattr(edit.curve.earthworks, name, rng.uniform(*OPTIONS[name]))


def turn(rng, edit):
    edit.curve.rotation_euler.z += rng.uniform(-1, 1)
    edit.curve.scale.x *= rng.choice([-1, 0.8, 1.2])


def swap_stamp(rng, edit):
    attempt(ops.swap_stamp, filepath=write_stamp(rng))


def lift_stamp(rng, edit):
    attempt(ops.lift_stamp)


def shape_bank(rng, edit):
    ops.set_bank_shape(shape=str(rng.choice(["DITCH", "BENCHES", "STRATA"])))


def apply_preset(rng, edit):
    ops.apply_preset(preset=str(rng.choice(PRESETS)), natural=True)


def copy_to_selected(rng, edit):
    select(edit.curve, *(each.curve for each in terrain().edits[:2]))
    if ops.copy_to_selected.poll():
        ops.copy_to_selected()


def save_and_load_preset(rng, edit):
    ops.save_preset(name="Mine")
    select(terrain().edits[0].curve)
    ops.load_preset(name="Mine")
    ops.remove_preset(name="Mine")


def find_route(rng, edit):
    if edit.surface == "road" and has_points(edit):
        attempt(ops.find_route, max_grade=0.3, min_radius=10.0)


def reorder(rng, edit):
    terrain().move_edit(edit, int(rng.integers(len(terrain().edits))))


def duplicate(rng, edit):
    ops.duplicate_edit()


def remove(rng, edit):
    ops.remove_edit()


ON_TERRAIN = [*[draw] * 7, add_mesh, add_text, resample, add_contours]
ON_TERRAIN += [add_material, switch_layers, add_surfaces, add_layer, change_layer, change_layer]
ON_TERRAIN += [draw_tributary, add_stamp, set_sea, set_sea, fill_hollow, sculpt, bake, export_level]
ON_TERRAIN += [move_terrain, delete_root_and_repair]
ON_EDIT = [drag_point, drag_point, drag_point, remove_point, move, move, set_option, set_option]
ON_EDIT += [shape_bank, apply_preset, copy_to_selected, save_and_load_preset, find_route]
ON_EDIT += [turn, swap_stamp, lift_stamp, reorder, duplicate, remove, remove]


@pytest.mark.parametrize("seed", range(int(os.environ.get("EARTHWORKS_HISTORIES", "2"))))
@pytest.mark.slow
def test_any_history_of_a_level(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    rng = np.random.default_rng(seed)
    ew.Terrain.create(ew.generate(size=SIDE, cell_size=4.0, kind="hills", height=40, seed=seed))
    live()
    push_undo()
    steps, at = [shown(terrain())], 0
    for count in range(1, 31):
        chance = rng.random()
        if chance < 0.15 and at:
            print("undo")
            bpy.ops.ed.undo()
            at -= 1
        elif chance < 0.4 and at < len(steps) - 1:
            print("redo")
            bpy.ops.ed.redo()
            at += 1
        else:
            edits = terrain().edits
            action = rng.choice(ON_TERRAIN + ON_EDIT * bool(edits))
            print(action.__name__)
            picked = [edits[rng.integers(len(edits))]] if action in ON_EDIT else []
            select(*[each.curve for each in picked] or [terrain().root])
            action(rng, *picked)
            push_undo()
            steps[at + 1 :], at = [shown(terrain())], at + 1
        assert_same(shown(terrain()), steps[at])
        if not count % 15:
            reopen(tmp_path / "level.blend")
            assert_same(shown(terrain()), steps[at])
            assert_same(shown_afresh(terrain()), steps[at])
            push_undo()
            steps, at = [steps[at]], 0
