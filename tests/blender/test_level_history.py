"""Whatever an artist does to a level, undo gives back what was there, and so does a fresh start.

Set EARTHWORKS_HISTORIES to the number of seeds for a long run.
"""

import os

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import operators, seams
from support.blender import control_points, live, push_undo, reopen, select
from support.shown import assert_same, shown, shown_afresh

ops = bpy.ops.earthworks
SIDE = 400.0
PRESETS = ["ROAD", "ROAD", "ROAD", "RIVER", "LAKE", "PAD", "MOUNTAIN", "RIDGE", "CANYON", "PLAIN"]
OPTIONS = {
    "width": (5.0, 14.0),
    "offset": (-3.0, 3.0),
    "roughness": (0.0, 1.0),
    "rounding": (0.0, 9.0),
    "wall_height": (0.0, 3.0),
    "infill": (0.0, 20.0),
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


def add_mesh(rng):
    bpy.ops.mesh.primitive_plane_add(size=40, location=on_ground(rng, 1)[0])
    terrain().add_edit(bpy.context.object, preset="pad")


def add_text(rng):
    bpy.ops.object.text_add(location=on_ground(rng, 1)[0])
    bpy.context.object.data.body, bpy.context.object.data.size = "O", 60
    terrain().add_edit(bpy.context.object, blend_width=8.0)


def resample(rng):
    terrain().resample(cell_size=SIDE / rng.choice([80, 100, 160]))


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
    if edit.surface == "road" and has_points(edit) and ops.find_route.poll():
        try:
            ops.find_route(max_grade=0.3, min_radius=10.0)
        except RuntimeError as error:
            assert "Traceback" not in str(error)


def reorder(rng, edit):
    terrain().move_edit(edit, int(rng.integers(len(terrain().edits))))


def duplicate(rng, edit):
    ops.duplicate_edit()


def remove(rng, edit):
    ops.remove_edit()


ON_TERRAIN = [*[draw] * 7, add_mesh, add_text, resample, add_contours]
ON_TERRAIN += [add_material, switch_layers, add_surfaces]
ON_EDIT = [drag_point, drag_point, drag_point, remove_point, move, move, set_option, set_option]
ON_EDIT += [shape_bank, apply_preset, copy_to_selected, save_and_load_preset, find_route]
ON_EDIT += [reorder, duplicate, remove, remove]


@pytest.mark.parametrize("seed", range(int(os.environ.get("EARTHWORKS_HISTORIES", "2"))))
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
