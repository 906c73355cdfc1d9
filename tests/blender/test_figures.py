"""An edit's volumes, grade and notes, by its handle and in the report."""

import csv

import bmesh
import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from, hills
from support.blender import add_spline, curve, grid_mesh, linked, select, world


def test_a_handle_has_the_figures_of_resolve():
    ground = hills((81, 121))
    edits = [
        ew.Corridor([(5, 40), (115, 40)], preset="road", protect=False),
        ew.Area(box(50, 20, 70, 60), height=125.0, blend_width=10.0),
        ew.Corridor([(5, 75), (115, 75)], width=2.0, target="follow"),
    ]
    terrain = ew.Terrain.create(ground)
    handles = [terrain.add_edit(edit) for edit in edits]
    for handle, wanted in zip(handles, ew.resolve(edits, ground), strict=True):
        assert handle.notes == wanted.notes
        assert vars(handle.volumes) == pytest.approx(vars(wanted.volumes), rel=1e-3, abs=0.01)
        assert (handle.steepest_grade or 0) == pytest.approx(wanted.steepest_grade or 0, rel=1e-4)
    assert handles[0].steepest_grade > 1 and handles[0].notes and handles[2].notes


@pytest.mark.parametrize("adopted", [False, True])
def test_the_report_adds_up_to_the_earth_between_the_ground_and_the_terrain(adopted, tmp_path):
    ground = ew.Heightfield(np.zeros((50, 50)))
    terrain = ew.Terrain.adopt(grid_mesh(ground)) if adopted else ew.Terrain.create(ground)
    terrain.add_edit(ew.Area(box(9.5, 9.5, 39.5, 29.5), height=3.0))
    terrain.add_edit(ew.Area(box(19.5, 14.5, 29.5, 24.5), height=-1.0))
    select(terrain.root)
    bpy.ops.earthworks.export_report(filepath=str(tmp_path / "report.csv"))
    _, *rows = csv.reader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines())
    assert [row[0] for row in rows[2:]] == ["Less overlaps", "Total"]
    wanted = [
        (0, 1800, 1800, 600),
        (400, 0, -400, 100),
        (-300, -300, 0, -100),
        (100, 1500, 1400, 600),
    ]
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), wanted, atol=0.01)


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


def test_volumes_match_a_square_embankment():
    terrain = ew.Terrain.create(ground_from(lambda x, y: 0.0, 40, 0.25))
    edit = terrain.add_edit(ew.Area(box(10, 10, 30, 30, 4), fill_angle=45.0))
    assert edit.volumes.fill == pytest.approx(1600 + 80 * 8 + np.pi * 64 / 3, rel=0.005)
    assert edit.volumes.cut == 0
    assert edit.steepest_grade is None


def test_the_volumes_of_a_curve_are_those_of_all_its_splines():
    ground = ground_from(lambda x, y: 0.0, 40, 1.0)
    terrain = ew.Terrain.create(ground)
    roads = curve([(5, 10, 2), (35, 10, 2)], closed=False)
    add_spline(roads.data, [(5, 30, -1), (35, 30, -1)], closed=False)
    moved = terrain.add_edit(roads, width=4.0, blend_width=2.0).volumes
    assert vars(moved) == pytest.approx(vars(ew.volumes(ground, terrain.heightfield())))
    assert moved.fill == pytest.approx(2 * moved.cut) and moved.cut > 180
