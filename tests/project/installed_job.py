"""The main job, as a script for the application in which the extension is installed."""

import bpy
import numpy as np
from bl_ext.user_default import earthworks as ew


def shown(terrain, x, y):
    """The height of the meshes that Blender would draw."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    hits = (tile.ray_cast((x, y, 999), (0, 0, -1), depsgraph=depsgraph) for tile in terrain.tiles)
    return next(place.z for found, place, *_ in hits if found)


bpy.data.batch_remove(bpy.data.objects)
assert bpy.ops.earthworks.import_heightmap(filepath="slope.png") == {"FINISHED"}
terrain = ew.Terrain.of(next(obj for obj in bpy.data.objects if obj.type == "MESH"))
ground = terrain.heightfield().heights.copy()
west, east = shown(terrain, -39.5, 0.5), shown(terrain, 40.5, 0.5)

bpy.ops.curve.primitive_bezier_circle_add(radius=15, location=(-40, 0, 125))
circle = bpy.context.object
assert bpy.ops.earthworks.add_edit(blend_width=10) == {"FINISHED"}
assert np.allclose([shown(terrain, -39.5, 0.5), shown(terrain, 40.5, 0.5)], [125, east])

circle.location.x = 40
assert np.allclose([shown(terrain, -39.5, 0.5), shown(terrain, 40.5, 0.5)], [west, 125])
assert min(abs(west - 125), abs(east - 125)) > 1

circle.earthworks.mute = True
assert np.array_equal(terrain.heightfield().heights, ground)
print("The job is done")
