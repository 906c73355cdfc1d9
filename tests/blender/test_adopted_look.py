"""Adopted meshes look as they did: in their shading, and in a render once they are given back."""

import bmesh
import numpy as np

import earthworks as ew
from support import box, hills
from support.blender import corner_normals, grid_mesh, grid_tiles, local, set_local


def uneven(obj):
    """Make a grid into triangles that are wide and narrow by turns."""
    points = local(obj)
    points[:, 0] += 2.4 * (np.rint(points[:, 0] / 3) % 2)
    set_local(obj, points)
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    bmesh.ops.triangulate(mesh, faces=mesh.faces, quad_method="FIXED")
    mesh.to_mesh(obj.data)
    mesh.free()
    return obj


def normals_by_place(objects):
    points, normals = np.concatenate([corner_normals(obj) for obj in objects], axis=1)
    return normals[np.lexsort(np.round(points[:, :2], 2).T)]


def test_uneven_tiles_are_shaded_as_blender_shades_them_in_one_piece():
    terrain = ew.Terrain.adopt([uneven(obj) for obj in grid_tiles(hills((21, 25), 3.0))])
    terrain.add_edit(ew.Area(box(25, 20, 45, 40, 120), blend_width=15.0))
    terrain.update()
    whole = normals_by_place([terrain.join()])
    np.testing.assert_allclose(normals_by_place(terrain.tiles), whole, atol=0.02)


def test_a_modifier_that_was_off_in_renders_is_given_back_so():
    obj = grid_mesh(hills((9, 9)))
    for name, rendered in ("Preview", False), ("Final", True):
        obj.modifiers.new(name, "DISPLACE").show_render = rendered
    terrain = ew.Terrain.adopt(obj)
    assert not any(each.show_viewport or each.show_render for each in obj.modifiers)
    terrain.release()
    shown = [(each.show_viewport, each.show_render) for each in obj.modifiers]
    assert shown == [(True, False), (True, True)]
