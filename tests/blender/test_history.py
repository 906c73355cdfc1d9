"""Any history leaves meshes equal to a fresh evaluation, and the ground intact.

Set EARTHWORKS_HISTORIES to the number of seeds for a long run.
"""

import os
from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.blender import (
    assert_shows,
    live,
    local,
    push_undo,
    reopen,
    terrain_of,
)
from support.histories import ON_ADOPTED, ON_EDIT, ON_SURFACES, ON_TERRAIN, ON_TILES, Model, terrain
from support.shown import Snapshots, are_same, patch_of, shown


def assert_surfaces(model):
    """The surfaces that should be there are, and those edited by hand are as the user left them."""
    surfaces = terrain().surfaces
    assert surfaces.keys() == model.surfaces | model.remodelled.keys()
    for kind, positions in model.remodelled.items():
        assert np.array_equal(local(surfaces[kind]), positions)
    assert surfaces or not any(map(patch_of, terrain().tiles))


def assert_paint(model):
    assert [each.options for each in terrain().paint] == [each.options for each in model.paint]
    if model.paint and not model.is_baked:
        found, wanted = terrain().layers(), model.ground.layers(model.shapes(), paint=model.paint)
        assert found.keys() == wanted.keys()
        for name, layer in wanted.items():
            np.testing.assert_allclose(found[name].heights, layer.heights, atol=0.02, err_msg=name)


def has_turned_quads():
    """Whether a steep bank has made Blender split an adopted quad along its other diagonal.

    The live update keeps the diagonal that it first read, and a fresh start takes the new one.
    """
    if terrain().root.earthworks_terrain.ground:
        return False
    for tile in terrain().tiles:
        corners = np.empty(3 * len(tile.data.loop_triangles), np.int32)
        tile.data.loop_triangles.foreach_get("loops", corners)
        if (corners[2::6] - corners[::6] != 2).any():
            return True
    return False


@pytest.mark.parametrize("seed", range(int(os.environ.get("EARTHWORKS_HISTORIES", "2"))))
@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
@pytest.mark.slow
def test_any_history(kind, seed, tmp_path):
    rng = np.random.default_rng(seed)
    ground, made = terrain_of(kind)
    made.root.name = "Root"
    push_undo()
    actions = ON_TERRAIN + ON_TILES + ON_SURFACES + ON_ADOPTED * (kind == "adopted")
    steps, at = [Model(ground)], 0
    # Meshes that are as they were for the same model need not be held against a fresh start again.
    snapshots, checked = Snapshots(tmp_path), []
    for number in range(60):
        model, chance = steps[at], rng.random()
        if chance < 0.25 and at:
            print("undo")
            bpy.ops.ed.undo()
            at -= 1
        elif chance < 0.45 and at < len(steps) - 1:
            print("redo")
            bpy.ops.ed.redo()
            at += 1
        elif chance > 0.97 or at > 25:  # Blender keeps 32 steps
            print("reopen")
            reopen(tmp_path / "history.blend")
            push_undo()
            steps, at = [model], 0
        else:
            action = rng.choice(actions + ON_EDIT * bool(model.edits))
            print(number, action.__name__)
            edits = [model.edits[rng.integers(len(model.edits))]] if action in ON_EDIT else []
            model = action(model, rng, *edits, *(bpy.data.objects[e.name] for e in edits))
            steps[at + 1 :], at = [model], at + 1
            if rng.random() < 0.3:  # the interface records the step first; a script updates first
                live()
            push_undo()
        live()
        model = steps[at]
        assert_shows(terrain(), model.graded(), atol=0.01)
        assert [edit.curve.name for edit in terrain().edits] == [e.name for e in model.edits]
        assert_surfaces(model)
        assert_paint(model)
        if terrain().surfaces and not has_turned_quads():
            now = shown(terrain())
            if not any(model is old and are_same(now, then) for old, then in checked):
                checked.append((model, now))
                snapshots.take(terrain(), f"step {number}")
    bare, wanted = terrain().heightfield(graded=False), replace(model, edits=()).graded()
    np.testing.assert_allclose(bare.heights, wanted.heights, atol=5e-3)
    snapshots.assert_as_afresh()
