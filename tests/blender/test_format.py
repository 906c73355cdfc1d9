"""Every release must open the files of earlier ones.

`terrain_v1.blend` was saved by Blender 4.2 from the ground and edits below. `level_v1.blend` was
saved by it too, and `level_v1.geojson` has its edits. They hold what is optional in format 1:
junctions, a bridge, rough and drawn banks, walls, paint, a mesh's outline, and the surfaces.

`format_1/` is from the last release of that format, on Blender 4.2. `scene.blend` has a level on a
map, with hand work and surfaces, and two adopted tiles. `links.blend` links that level. The other
files are its edits, its heights, its road's preset and a part of its export for Godot.

Never make them again: a new format gets files of its own.
"""

import json
import shutil

import bpy
import numpy as np
import pyproj
import pytest
import shapely

import earthworks as ew
from support import ROOT, box, hills
from support.blender import assert_shows, attribute, live, local, reopen, select, vertices

GROUNDS = {
    "Created": hills((25, 31), (2.0, 2.5), (500_000.0, 4_000_000.0)),
    "Adopted": hills((21, 21), 3.0),
}


def edits_on(ground):
    def placed(points):
        return [(x + ground.origin[0], y + ground.origin[1], *z) for x, y, *z in points]

    road = placed([(3.5, 50.25, 104), (30.5, 40.25, 108), (55.5, 52.25, 106)])
    return [
        ew.Area(placed(box(8, 8, 30, 28)), holes=[placed(box(15, 15, 21, 21))], height=110.0,
                blend_width=8.0, profile="smooth", mask="yard"),
        ew.Corridor(road, width=5.0, cut_angle=45.0, fill_angle=30.0, section="crown", depth=0.25,
                    radius=[1, 1.5, 1], tilt=[0, 5, 0], gaps=[(10, 20)], ends="flat"),
        ew.Area(placed(box(38, 6, 56, 24)), target="lowest", mode="cut", depth=3.0,
                shore_width=6.0, blend_width=4.0),
    ]  # fmt: skip


@pytest.mark.parametrize("name", GROUNDS)
def test_a_file_of_format_1_opens_and_stays_live(name):
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests" / "fixtures" / "terrain_v1.blend"))
    ground, terrain = GROUNDS[name], ew.Terrain.of(bpy.data.objects[name])
    edits = edits_on(ground)
    assert_shows(terrain, ground.apply(edits), atol=0.01)
    assert [edit.mute for edit in terrain.edits] == [False, False, False, True]
    assert "yard" in terrain.tiles[0].data.attributes
    terrain.remove_edit(terrain.edits[0])
    live()
    assert_shows(terrain, ground.apply(edits[1:]), atol=0.01)
    for edit in terrain.edits:
        edit.mute = True
    live()
    assert_shows(terrain, ground, atol=0)


def assert_kept(heights, saved, terrain):
    """Footprints keep their heights, and landforms their shapes. Banks may move a little."""
    moved, places = np.abs(heights - saved[:, 2]), shapely.points(saved[:, :2])
    path = ROOT / "tests" / "fixtures" / "level_v1.geojson"
    edits = ew.read_edits(path, terrain.heightfield(graded=False))
    river = next(shapely.LineString(it.points) for it in edits if it.target == "downhill")
    for edit in edits:
        if isinstance(edit, ew.Area):
            on = shapely.contains(shapely.Polygon(edit.lines[0]), places)
        else:
            on = shapely.dwithin(shapely.LineString(edit.points), places, edit.width / 2)
        if edit.surface == "road":  # its bridge is no footprint
            on &= shapely.distance(river, places) > 20
        assert moved[on].max() < (0.02 if edit.target == "relative" else 0.15)
    assert np.mean(moved < 0.1) > 0.98 and moved.max() < 2


def test_a_finished_level_of_format_1_keeps_its_heights_and_surfaces():
    path = ROOT / "tests" / "fixtures" / "level_v1.blend"
    with bpy.data.libraries.load(str(path)) as (stored, wanted):  # meshes alone, as they were saved
        wanted.meshes = [name for name in stored.meshes if "Tile" in name]
    saved = np.concatenate([attribute(mesh, "position") for mesh in wanted.meshes])

    bpy.ops.wm.open_mainfile(filepath=str(path))
    terrain = ew.Terrain.of(bpy.data.objects["Level"])
    ground = terrain.heightfield(graded=False)
    assert np.ptp(saved[:, 2] - ground.height_at(saved)) > 15
    from_file = ground.apply(ew.read_edits(path.with_suffix(".geojson"), ground))
    for graded in terrain.heightfield(), from_file:
        assert_kept(graded.height_at(saved), saved, terrain)
    assert {"yard", "scree"} <= {*terrain.layers()}

    meshes = [terrain.surfaces[kind] for kind in ("roads", "water", "walls")]
    before = [local(obj) for obj in meshes]
    for mute in True, False:
        for edit in terrain.edits:
            edit.mute = mute
        live()
        assert [len(local(obj)) == 0 for obj in meshes] == [mute] * 3
    assert_kept(vertices(terrain.tiles)[:, 2], saved, terrain)
    for obj, points in zip(meshes, before, strict=True):
        for corner in np.min, np.max:
            np.testing.assert_allclose(corner(local(obj), 0), corner(points, 0), atol=0.1)


FORMAT_1 = ROOT / "tests" / "fixtures" / "format_1"
STACK = ["River", "Road", "Low Track", "High Track", "House 0", "House 1", "House 2"]
#: On the footprints of the road, both tracks, their crossing and each house.
PLACES = [(40, 92.5), (20, 60), (50, 47.5), (50, 60), (17.5, 17.5), (40, 17.5), (60, 17.5)]


def bring(how):
    if how in ("opened", "linked already"):
        name = "scene.blend" if how == "opened" else "links.blend"
        bpy.ops.wm.open_mainfile(filepath=str(FORMAT_1 / name))
        return
    with bpy.data.libraries.load(str(FORMAT_1 / "scene.blend"), link=how == "linked") as (_, got):
        got.collections = ["Mapped"]
    bpy.context.scene.collection.children.link(got.collections[0])


def assert_as_released(graded):
    released = ew.read_heightmap(FORMAT_1 / "graded.png")
    # The release took the mean of the samples under a pad, and not of all its ground.
    np.testing.assert_allclose(graded.height_at(PLACES), released.height_at(PLACES), atol=0.15)
    assert graded.heights[-1, 0] == pytest.approx(released.heights[-1, 0], abs=0.01)
    assert graded.map_position.crs == released.map_position.crs == "EPSG:32632+5773"


@pytest.mark.parametrize("how", ["opened", "appended", "linked", "linked already"])
def test_a_level_on_a_map_comes_whole(how):
    bring(how)
    terrain = ew.Terrain.of(bpy.data.objects["Mapped"])
    assert [edit.curve.name for edit in terrain.edits] == STACK
    assert [edit.meet for edit in terrain.edits[:4]] == [True, True, False, False]
    assert not any(edit.independent for edit in terrain.edits)
    assert terrain.root.earthworks_terrain.version == 2
    if how.startswith("linked"):  # it stays as it was saved, until it is made local
        bpy.ops.object.make_local(type="ALL")
        terrain = ew.Terrain.of(bpy.data.objects["Mapped"])
    assert terrain.heightfield(graded=False).heights[-1, 0] == pytest.approx(
        102 + 3 * np.sin(120 / 17)
    ), "a corner was raised by hand"
    assert_as_released(terrain.heightfield())
    assert all(len(local(terrain.surfaces[kind])) for kind in ("roads", "water", "walls"))


def test_adopted_tiles_are_live_and_can_be_given_back():
    bring("opened")
    terrain = ew.Terrain.of(bpy.data.objects["Own 1"])
    assert terrain.height_at([(510, 0)]) == [5]
    terrain.edits[0].height = 7.0
    live()
    tiles = terrain.tiles
    assert vertices(tiles)[:, 2].max() == 7
    terrain.release()
    x, _, z = vertices(tiles).T
    np.testing.assert_allclose(z, 0.1 * (x - 500), atol=1e-5)


def test_an_edits_file_grades_as_it_did_even_where_it_lacks_options(tmp_path):
    bring("opened")
    ground = ew.Terrain.of(bpy.data.objects["Mapped"]).heightfield(graded=False)
    content = json.loads((FORMAT_1 / "edits.geojson").read_text())
    for feature in content["features"][2:]:
        for name in "meet", "independent":
            feature["properties"]["earthworks"].pop(name, None)
    (tmp_path / "older.geojson").write_text(json.dumps(content))
    for path in FORMAT_1 / "edits.geojson", tmp_path / "older.geojson":
        assert_as_released(ground.apply(ew.read_edits(path, ground)))


def test_a_saved_preset_gives_its_options(tmp_path, monkeypatch):
    (folder := tmp_path / "presets" / "earthworks").mkdir(parents=True)
    shutil.copy(FORMAT_1 / "preset.json", folder / "Lane.json")
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    terrain = ew.Terrain.create(hills((41, 41), 2.0))
    edit = terrain.add_edit(ew.Corridor([(5, 40, 100), (75, 40, 100)], width=3.0))
    select(edit.curve)
    bpy.ops.earthworks.load_preset(name="Lane")
    assert (edit.width, edit.surface, edit.meet, edit.clearance) == (6, "road", True, 3.75)


def test_an_exported_level_can_be_exported_over(tmp_path):
    shutil.copytree(FORMAT_1 / "level", tmp_path / "level")
    ground = hills((33, 33), 2.0)
    ew.Terrain.create(ground).export_level(tmp_path / "level", preset="godot")
    assert ew.read_heightmap(tmp_path / "level" / "heights.exr").heights.shape == (64, 64)


def test_a_geotiffs_keys_become_a_crs(tmp_path):
    keys = {1024: 1, 1025: 1, 1026: "Site", 2048: 4326, 3072: 32767, 3074: 32767, 3075: 1}
    keys |= {3076: 9001, 3080: 11.3, 3081: 0.0, 3082: 1234.0, 3083: 0.0, 3092: 1.0}

    def with_keys(text):
        record = json.loads(text)
        record["map_position"] |= {"crs": None, "geo_keys": json.dumps(keys)}
        return json.dumps(record)

    shutil.copy(FORMAT_1 / "graded.png", tmp_path)
    (tmp_path / "graded.png.json").write_text(with_keys((FORMAT_1 / "graded.png.json").read_text()))
    bring("opened")
    terrain = ew.Terrain.of(bpy.data.objects["Mapped"])
    palette = terrain.root.earthworks_terrain.ground
    palette["layout"] = with_keys(palette["layout"])
    terrain.tiles[0].earthworks_tile.property_unset("version")
    reopen(tmp_path / "older.blend")
    stored = ew.Terrain.of(bpy.data.objects["Mapped"]).heightfield()
    for field in stored, ew.read_heightmap(tmp_path / "graded.png"):
        assert pyproj.Proj(field.map_position.crs)(11.3, 0) == pytest.approx((1234, 0), abs=1e-6)
