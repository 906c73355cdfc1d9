"""Press the add-on's buttons, as a script does."""

from contextlib import contextmanager

import bpy

import earthworks as ew
from support.blender import select

ops = bpy.ops.earthworks


def draw(preset, points, shape="AUTO", **options):
    """Draw an edit through some (x, y, z) with the pen, and return its curve."""
    listed = [{"name": "", "position": point} for point in points]
    assert ops.draw(preset=preset, shape=shape, points=listed, **options) == {"FINISHED"}
    return bpy.context.view_layer.objects.active


def import_heightmap(path, **options):
    """Return the new terrain. Its material is slow to make, so that has to be asked for."""
    assert ops.import_heightmap(filepath=str(path), **{"material": False} | options) == {"FINISHED"}
    return ew.Terrain.of(bpy.context.active_object)


def repair(terrain):
    """The root counts as selected, though it may have been deleted."""
    with bpy.context.temp_override(selected_objects=[terrain.root]):
        assert ops.repair() == {"FINISHED"}


@contextmanager
def sculpting(terrain, *tiles):
    """Open some tiles or all for sculpting, yield their one mesh in Object Mode, and finish."""
    select(*tiles or [terrain.root])
    ops.sculpt()
    bpy.ops.object.mode_set(mode="OBJECT")
    yield bpy.context.object
    ops.finish_sculpt()
