"""Terrains from points and contours, and the contours of terrains."""

import json

import bpy
import numpy as np
import pytest

import earthworks as ew
from support.blender import add_spline, curve, linked, live, select, vertices
from support.surveys import format_surface, ground, landxml, lidar, strew, triangles

PLAN = np.random.default_rng(5).uniform(0, 40, (30, 2))
ops = bpy.ops.earthworks


def slope(x, y):
    return 7 + 0.5 * x + 0.1 * y


def points_of(obj):
    live()
    return [np.array([obj.matrix_world @ p.co.xyz for p in s.points]) for s in obj.data.splines]


def test_a_table_is_imported_in_the_scenes_units(tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.5
    path = tmp_path / "site.csv"
    path.write_text("\n".join(f"{k},{y},{x},{slope(x, y)}" for k, (x, y) in enumerate(PLAN)))
    with pytest.raises(RuntimeError, match="Which is east"):
        ops.import_points(filepath=str(path))
    assert not bpy.data.objects
    ops.import_points(filepath=str(path), columns="PNEZ", cell_size=4.0)
    terrain = ew.Terrain.of(bpy.data.objects["site"])
    x, y, z = vertices(terrain.tiles).T
    assert terrain.heightfield().cell_size == (4, 4)
    np.testing.assert_allclose(z, 2 * slope((x - x.min()) / 2, (y - y.min()) / 2), atol=1e-3)


@pytest.mark.parametrize("kind", ["lidar", "LandXML"])
def test_tiles_of_lidar_and_named_surfaces_are_imported(tmp_path, kind):
    if kind == "lidar":
        paths, layer = [lidar(tmp_path / f"{x}.laz", strew(900, x, x + 30)) for x in (0, 30)], ""
    else:
        parts = {"A, 1": triangles(east=32), "B": triangles(west=32), "C": triangles(slope, -8, 80)}
        paths = [landxml(tmp_path / "a.xml", *map(format_surface, parts, parts.values()))]
        layer = "a, 1; B"
    files = [{"name": each.name} for each in paths]
    ops.import_points(directory=str(tmp_path), files=files, layer=layer, cell_size=4.0)
    x, y, z = vertices(ew.Terrain.of(bpy.context.object).tiles).T
    np.testing.assert_allclose(z, ground(x - x.min(), y - y.min()), atol=0.15)


def test_a_meshs_vertices_count_where_they_stand():
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata([(x, y, slope(x, y)) for x, y in PLAN], [], [(0, 1, 2)])
    obj = linked("Points", mesh)
    obj.location = 100, 0, 3
    x, y, z = vertices(ew.Terrain.fit(obj, cell_size=2.0).tiles).T
    np.testing.assert_allclose(z, slope(x - 100, y) + 3, atol=1e-3)


@pytest.mark.parametrize("as_mesh", [False, True])
def test_contours_count_all_along_their_length(as_mesh):
    def square(half, z):
        return [(-half, -half, z), (half, -half, z), (half, half, z), (-half, half, z)]

    obj = curve(square(30, 0))
    for half, z in ((20, 5), (10, 10)):
        add_spline(obj.data, square(half, z))
    select(obj)
    if as_mesh:
        bpy.ops.object.convert(target="MESH")
    ops.fit_terrain(cell_size=2.0)
    heights = ew.Terrain.of(bpy.context.object).height_at([(-x, 0) for x in range(30, -1, -5)])
    np.testing.assert_allclose(heights[:5:2], [0, 5, 10], atol=0.02)
    np.testing.assert_allclose(heights[1:5:2], [2.5, 7.5], atol=0.4)
    assert 11 < heights[-1] < 15


def test_what_has_no_points_is_refused():
    with pytest.raises(ew.EarthworksError, match="'Empty' is not a curve"):
        ew.Terrain.fit([linked("Empty")])


@pytest.fixture
def terrain():
    y, x = np.indices((41, 41))
    made = ew.Terrain.create(ew.Heightfield(slope(x, y)))
    made.add_edit(ew.Area([(9, 9), (20, 9), (20, 20), (9, 20)], height=31.0, blend_width=4.0))
    return made


def test_contours_lie_on_a_turned_terrain_with_its_edits_or_without(terrain):
    terrain.root.rotation_euler.z, terrain.root.location.z = 0.2, 1.0
    graded, bare = (terrain.add_contours(interval=2.0, graded=each) for each in (True, False))
    points = np.concatenate(points_of(graded))
    np.testing.assert_allclose(terrain.height_at(points), points[:, 2], atol=1e-3)
    assert any(spline.use_cyclic_u for spline in graded.data.splines)
    assert [line[0, 2] for line in points_of(bare)] == pytest.approx(range(10, 31, 2))


def test_an_imperial_scene_gets_whole_feet(terrain):
    bpy.context.scene.unit_settings.system = "IMPERIAL"
    ops.add_contours(graded=False)
    feet = [line[0, 2] / 0.3048 for line in points_of(bpy.context.object)]
    assert feet == pytest.approx(range(24, 101, 2), abs=1e-3)


def test_an_export_is_in_metres(terrain, tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.1
    ops.export_contours(filepath=str(tmp_path / "a.geojson"), interval=10.0, graded=False)
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert [each["properties"]["elevation"] for each in features] == [1, 2, 3]
    x, y, z = 10 * np.concatenate([each["geometry"]["coordinates"] for each in features]).T
    np.testing.assert_allclose(z, slope(x, y), atol=1e-3)
