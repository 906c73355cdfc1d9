"""Disable, enable and update the extension while a terrain is open. Give it the newer zip."""

import sys
from importlib import import_module

import bpy
import numpy as np

NAME = "bl_ext.user_default.earthworks"


def assert_follows(x):
    """The pad's curve is moved, and the meshes follow with no call to the add-on."""
    bpy.data.objects["Area"].location.x = x
    bpy.context.view_layer.update()
    points = [v.co for obj in bpy.data.objects if obj.type == "MESH" for v in obj.data.vertices]
    raised = np.array([point.x for point in points if point.z == 5])
    assert raised.mean() == x, raised


def compiled_version():
    return import_module(f"{NAME}.core.kernels.probe").version()


bpy.data.batch_remove(bpy.data.objects)
ew = sys.modules[NAME]
terrain = ew.Terrain.create(ew.Heightfield(np.zeros((40, 80))))
terrain.add_edit(ew.Area([(5.5, 5), (14.5, 5), (14.5, 15), (5.5, 15)], height=5.0))
assert_follows(20)
assert compiled_version() == 1
handlers = len(bpy.app.handlers.depsgraph_update_post)

bpy.ops.preferences.addon_disable(module=NAME)
assert len(bpy.app.handlers.depsgraph_update_post) == handlers - 1
bpy.ops.preferences.addon_enable(module=NAME)
assert_follows(30)

bpy.ops.extensions.package_install_files(filepath=sys.argv[-1], repo="user_default")
assert len(bpy.app.handlers.depsgraph_update_post) == handlers
assert compiled_version() == 2
assert_follows(40)
print("The job is done")
