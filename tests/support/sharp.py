"""What a scene shows, by Blender's own rays."""

import bpy
import numpy as np


def rays(places):
    """The height of the topmost thing at each place of the world, or NaN."""
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    hits = (scene.ray_cast(depsgraph, (x, y, 2000), (0, 0, -1)) for x, y, *_ in places)
    return np.array([place.z if hit else np.nan for hit, place, *_ in hits])
