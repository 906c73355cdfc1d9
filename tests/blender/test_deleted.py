"""What the user deletes stays away, and a deleted root comes back as it was."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills, seams
from support.blender import (
    grid_tiles,
    live,
    push_idle_steps,
    push_undo,
    reopen,
    save,
    select,
    vertices,
)

GROUND = hills((21, 31), 3.0)


def level(kind="created"):
    made = ew.Terrain.create(GROUND) if kind == "created" else ew.Terrain.adopt(grid_tiles(GROUND))
    road = ew.Corridor([(5, 50), (85, 50)], width=5.0, surface="road", height=100.0)
    made.add_edit(road)
    made.add_material()
    made.add_surfaces()
    made.bake()
    for name, height in ("C", 90.0), ("B", 110.0), ("A", 100.0):
        made.add_edit(ew.Area(box(height - 80, 10, 50, 30), height=height)).curve.name = name
    made.update()
    return made


def delete(*objects):
    select(*objects)
    bpy.ops.object.delete()


def names(terrain):
    return [edit.curve.name for edit in terrain.edits]


@pytest.mark.parametrize("how", ["append", "paste", "scene"])
def test_what_was_deleted_does_not_come_back_with_its_terrain(how, tmp_path):
    terrain = level()
    delete(bpy.data.objects["B"], terrain.surfaces["water"])
    wanted = terrain.heightfield().heights
    if how == "scene":
        bpy.ops.scene.new(type="FULL_COPY")
    else:
        path = tmp_path / "level.blend"
        if how == "paste":  # as Copy Objects does, this writes with no handler told
            bpy.data.libraries.write(str(path), {terrain.root})
        else:
            save(path)
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.wm.append(directory=f"{path}/Object/", filename="Terrain")
    objects = bpy.context.scene.objects
    copy = ew.Terrain.of(next(obj for obj in objects if obj.type == "EMPTY"))
    assert [name[0] for name in names(copy)] == ["C", "A"]
    assert not [obj for obj in objects if "Water" in obj.name]
    assert np.array_equal(copy.heightfield().heights, wanted)


def test_undo_gives_what_was_deleted_its_place_again():
    terrain = level()
    push_idle_steps()
    with seams.paused():
        delete(bpy.data.objects["B"], terrain.surfaces["water"])
    push_undo()
    live()
    for step, wanted in [
        (bpy.ops.ed.undo, "CBA"),
        (bpy.ops.ed.redo, "CA"),
        (bpy.ops.ed.undo, "CBA"),
    ]:
        step()
        assert names(terrain) == list(wanted)
        assert ("water" in terrain.surfaces) == ("B" in wanted)


@pytest.mark.parametrize(
    ("kind", "how"),
    [("created", "delete"), ("created", "remove and reopen"), ("adopted", "remove")],
)
def test_repair_gives_the_same_level_after_the_root_is_gone(kind, how, tmp_path):
    other, terrain = level(kind), level(kind)
    root, settings = terrain.root, terrain.root.earthworks_terrain
    root.name, root.location, root.scale.z = "Valley", (6, 3, 1), 1.25
    terrain.update()
    settings.live, settings.masks, settings.render_budget = False, True, 123_456
    terrain.move_edit(terrain.edits[0], 1)
    terrain.update()
    order, shown, tile = names(terrain), vertices(terrain.tiles), terrain.tiles[0].name
    surfaces = {kind: obj.name for kind, obj in terrain.surfaces.items()}
    road = terrain.layers()["road"].heights
    bpy.data.objects.remove(other.root)
    delete(root) if how == "delete" else bpy.data.objects.remove(root)
    if how == "remove and reopen":
        reopen(tmp_path / "rootless.blend")
    select(bpy.data.objects[tile])
    bpy.ops.earthworks.repair()
    terrain = ew.Terrain.of(bpy.data.objects["Valley"])
    settings = terrain.root.earthworks_terrain
    assert names(terrain) == order
    assert {kind: obj.name for kind, obj in terrain.surfaces.items()} == surfaces
    assert (settings.live, settings.masks, settings.layers) == (False, True, True)
    assert settings.render_budget == 123_456
    np.testing.assert_allclose(vertices(terrain.tiles), shown, atol=1e-4)
    np.testing.assert_allclose(terrain.layers()["road"].heights, road, atol=1e-4)
