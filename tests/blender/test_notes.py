"""What a mesh is too coarse to show is told to scripts, as it is in the panel."""

import bmesh
import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from
from support.blender import grid_mesh, linked, world


def terrain_with(cell, kind="created"):
    ground = ground_from(lambda x, y: 0.3 * y, 120, cell)
    return ew.Terrain.create(ground) if kind == "created" else ew.Terrain.adopt(grid_mesh(ground))


def survey():
    """Level triangles, dense within 10 m of (30, 30) and 40 m apart elsewhere."""
    rng = np.random.default_rng(1)
    sparse = np.indices((6, 6)).reshape(2, -1).T * 40 + rng.uniform(-3, 3, (36, 2))
    plan = np.concatenate([sparse, rng.uniform(20, 40, (800, 2))])
    triangles = shapely.normalize(shapely.delaunay_triangles(shapely.multipoints(plan))).geoms
    index = {tuple(point): number for number, point in enumerate(plan)}
    faces = [[index[point] for point in each.exterior.coords[:3]] for each in triangles]
    mesh = bpy.data.meshes.new("Survey")
    mesh.from_pydata([(x, y, 110) for x, y in plan], [], faces)
    return linked("Survey", mesh)


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_an_edit_under_three_cells_wide(kind):
    terrain = terrain_with(5, kind)
    edit = terrain.add_edit(ew.Corridor([(10, 60, 30), (110, 60, 30)], width=15.0))
    assert edit.notes == []
    edit.width = 14.0
    assert edit.notes == [
        "It is under three cells wide. Only a terrain with surfaces shows its shape"
    ]
    terrain.add_surfaces()
    assert edit.notes == []

    edit.mute = True
    assert edit.notes == []


def test_a_survey_is_judged_where_the_edit_lies():
    terrain = ew.Terrain.adopt(survey())
    lost = terrain.add_edit(ew.Area(box(85, 85, 115, 115), height=105.0))
    small = terrain.add_edit(ew.Area(box(25, 25, 35, 35), height=105.0))
    assert "under three cells" in lost.notes[0]
    assert small.notes == []
    assert small.volumes.cut == pytest.approx(500, rel=0.1)


@pytest.mark.parametrize("solid", [False, True])
def test_the_volume_on_a_survey_is_what_its_mesh_loses(solid):
    obj = survey()
    top = [face.vertices[:] for face in obj.data.polygons]
    if solid:
        mesh = bmesh.new()
        mesh.from_mesh(obj.data)
        bmesh.ops.reverse_faces(mesh, faces=mesh.faces)
        copy = bmesh.ops.duplicate(mesh, geom=mesh.faces)["geom"]
        bmesh.ops.reverse_faces(mesh, faces=[f for f in copy if isinstance(f, bmesh.types.BMFace)])
        for vertex in (each for each in copy if isinstance(each, bmesh.types.BMVert)):
            vertex.co.z = 0
        mesh.to_mesh(obj.data)
    terrain = ew.Terrain.adopt(obj)
    soft = ew.Area(box(70, 70, 130, 130), height=105.0, blend_width=50.0, protect=False)
    edit = terrain.add_edit(soft)
    moved, corners = edit.volumes, world(obj)[top]
    prisms = shapely.area(shapely.polygons(corners)) * (110 - corners[..., 2].mean(axis=1))
    assert (moved.cut, moved.fill) == pytest.approx((prisms.sum(), 0), rel=1e-4)


def test_a_radius_that_changes_the_whole_width_is_told():
    terrain = terrain_with(5)
    edit = terrain.add_edit(ew.Corridor([(10, 60, 30), (110, 60, 30)], width=8.0, radius=3))
    assert edit.notes == ["The radius of its points (Alt S) makes it 24 m wide"]
