"""Keyframes and drivers move the terrain, in playback and in renders."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box
from support.blender import assert_shows, curve, linked, live, render, terrain_of, vertices

RING = box(20, 20, 50, 50, 130)


def keyed(owner, path, values, index=-1):
    for frame, value in enumerate(values, 1):
        if index < 0:
            setattr(owner, path, value)
        else:
            getattr(owner, path)[index] = value
        owner.keyframe_insert(path, frame=frame, index=index)


def hooked(obj):
    hook = obj.modifiers.new("Hook", "HOOK")
    hook.object = linked("Hook")
    hook.vertex_indices_set(range(4))
    keyed(hook.object, "location", [0, 10, 20], 2)


def parented(obj):
    obj.parent = linked("Parent")
    keyed(obj.parent, "location", [0, 10, 20], 2)


def driven(obj):
    obj.earthworks.driver_add("offset").driver.expression = "10 * (frame - 1)"


def constrained(obj):
    target = obj.constraints.new("COPY_LOCATION").target = linked("Target")
    keyed(target, "location", [0, 10, 20], 2)


def points_keyed(obj):
    for point in obj.data.splines[0].points:
        keyed(point, "co", [130, 140, 150], 2)


#: Each raises the pad by ten metres a frame.
RISES = {
    "location": lambda obj: keyed(obj, "location", [0, 10, 20], 2),
    "setting": lambda obj: keyed(obj.earthworks, "offset", [0, 10, 20]),
    "driver": driven,
    "hook": hooked,
    "parent": parented,
    "constraint": constrained,
    "points": points_keyed,
}


@pytest.mark.parametrize("rise", RISES)
def test_playback(rise):
    ground, terrain = terrain_of("created")
    RISES[rise](terrain.add_edit(curve(RING), blend_width=9.0).curve)
    for frame in 2, 3, 1:
        bpy.context.scene.frame_set(frame)
        pad = ew.Area(RING, blend_width=9.0, offset=10.0 * (frame - 1))
        assert_shows(terrain, ground.apply(pad))


@pytest.mark.parametrize("rise", RISES)
@pytest.mark.parametrize(("kind", "hidden"), [("created", False), ("adopted", True)])
def test_a_rendered_animation(kind, hidden, rise, tmp_path):
    ground, terrain = terrain_of(kind)
    pad = terrain.add_edit(curve(RING), blend_width=9.0).curve
    pad.hide_render = hidden
    RISES[rise](pad)
    bpy.context.scene.frame_set(1)
    assert render(tmp_path, (35, 35), frames=3) == pytest.approx([130, 140, 150], abs=0.01)
    assert not bpy.context.scene.animation_data
    live()
    assert_shows(terrain, ground.apply(ew.Area(RING, blend_width=9.0)))


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_a_terrain_that_moves_under_its_edit(kind, tmp_path):
    ground, terrain = terrain_of(kind)
    terrain.add_edit(curve(RING), blend_width=9.0)
    keyed(terrain.root, "location", [0, 10, 20], 2)
    bpy.context.scene.frame_set(2)
    raised = ew.Heightfield(ground.heights + 10, ground.cell_size)
    assert_shows(terrain, raised.apply(ew.Area(RING, blend_width=9.0)))
    assert render(tmp_path, (35, 35), frames=3) == pytest.approx([130] * 3, abs=0.01)


def test_changes_made_just_before_a_change_of_frame_count():
    ground, terrain = terrain_of("created")
    moved, removed = (terrain.add_edit(curve(RING), blend_width=9.0).curve for _ in range(2))
    keyed(removed, "location", [0, 10, 20], 2)
    live()
    moved.location.x = 30
    bpy.data.objects.remove(removed)
    bpy.context.scene.frame_set(2)
    assert_shows(terrain, ground.apply(ew.Area(np.add(RING, (30, 0, 0)), blend_width=9.0)))


@pytest.mark.parametrize("rise", RISES)
def test_playback_with_the_curve_hidden(rise):
    _, terrain = terrain_of("created")
    pad = terrain.add_edit(curve(RING), blend_width=9.0).curve
    RISES[rise](pad)
    live()
    pad.hide_set(True)
    bpy.context.scene.frame_set(3)
    assert vertices(terrain.tiles)[:, 2].max() == 150
