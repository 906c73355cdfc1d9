"""What a mesh is too coarse to show is told to scripts, as it is in the panel."""

import bmesh
import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from
from support.blender import curve, grid_mesh, linked, world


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
    assert edit.notes == ["It is under three cells wide, too few to show its shape"]
    edit.width, edit.curve.location.y = 2.0, 62.5
    assert edit.notes[1:] == ["It moves no vertex"]
    edit.mute = True
    assert edit.notes == []


def test_a_survey_is_judged_where_the_edit_lies():
    terrain = ew.Terrain.adopt(survey())
    lost = terrain.add_edit(ew.Area(box(85, 85, 115, 115), height=105.0))
    small = terrain.add_edit(ew.Area(box(25, 25, 35, 35), height=105.0))
    assert (lost.volumes.cut, lost.notes[1]) == (0, "It moves no vertex")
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
    edit = terrain.add_edit(ew.Area(box(70, 70, 130, 130), height=105.0, blend_width=50.0))
    moved, corners = edit.volumes, world(obj)[top]
    prisms = shapely.area(shapely.polygons(corners)) * (110 - corners[..., 2].mean(axis=1))
    assert (moved.cut, moved.fill) == pytest.approx((prisms.sum(), 0), rel=1e-4)


@pytest.mark.parametrize("kind", ["created", "adopted"])
@pytest.mark.parametrize(("cell", "buried"), [(5, True), (1, False)])
def test_a_roads_margin_buries_the_road_beside_it(kind, cell, buried):
    terrain = terrain_with(cell, kind)
    lines = {"Lower": 51, "Upper": 59}
    lower, upper = (
        terrain.add_edit(
            curve([(10, y, 0.3 * y), (110, y, 0.3 * y)], closed=False, name=name),
            preset="road",
            width=6.0,
            target="curve",
            meet=False,
        )
        for name, y in lines.items()
    )
    assert (abs(terrain.heightfield().height_at([(60, 51)])[0] - 0.3 * 51) > 0.3) == buried
    assert any("buries part of 'Lower'" in note for note in upper.notes) == buried
    assert not any("buries" in note for note in lower.notes)


@pytest.mark.parametrize(("cell", "buried"), [(10, True), (1, False)])
def test_a_bank_buries_a_small_pad_between_its_vertices(cell, buried):
    terrain = terrain_with(cell)
    terrain.add_edit(ew.Area(box(52, 42, 68, 58), height=15.0))
    high = terrain.add_edit(ew.Area(box(10, 59.5, 110, 100), height=40.0, blend_width=20.0))
    assert (terrain.height_at([(60, 55)])[0] > 20) == buried
    assert ["buries" in note for note in high.notes] == [True] * buried


def test_what_is_drawn_over_another_edit_is_meant_to_cover_it():
    terrain = terrain_with(5)
    terrain.add_edit(ew.Corridor([(10, 60, 18), (110, 60, 18)], width=16.0))
    crossing = terrain.add_edit(ew.Corridor([(60, 10, 30), (60, 110, 30)], width=16.0, margin=7.0))
    wide = terrain.add_edit(ew.Area(box(10, 75, 30, 95), height=40.0, margin=20.0))
    assert crossing.notes == wide.notes == []


def test_a_radius_that_changes_the_whole_width_is_told():
    terrain = terrain_with(5)
    edit = terrain.add_edit(ew.Corridor([(10, 60, 30), (110, 60, 30)], width=8.0, radius=3))
    assert edit.notes == ["The radius of its points (Alt S) makes it 24 m wide"]
