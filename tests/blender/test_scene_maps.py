"""Imports in a scene that BlenderGIS or Blosm has tied to a map."""

import bpy
import numpy as np
import pyproj
import pytest

import earthworks as ew
from support import box, hills
from support.blender import grid_mesh
from support.files import feature, geojson, geotiff
from support.operators import import_heightmap

ops = bpy.ops.earthworks
LON, LAT = -4.1, 53.1
#: For each kind of file, its CRS and its cell.
FILES = {
    "UTM": ("EPSG:32630", 20),
    "degrees": ("EPSG:4326", 1 / 3600),
    "another datum": ("EPSG:27700", 20),
    "Web Mercator": ("EPSG:3857", 30),
}


def projected(crs, *places, back=False):
    ends = (crs, 4326) if back else (4326, crs)
    return np.array(pyproj.Transformer.from_crs(*ends, always_xy=True).transform(*places))


def tie(owner):
    """Return what the add-on makes of a longitude and latitude."""
    scene = bpy.context.scene
    if owner == "Blosm":
        scene["lon"], scene["lat"] = LON, LAT

        def on_sphere(lon, lat):
            east, north = np.radians([lon - LON, lat])
            along = np.arctan2(np.tan(north), np.cos(east)) - np.radians(LAT)
            return 6378137 * np.array([np.arctanh(np.sin(east) * np.cos(north)), along])

        return on_sphere
    origin = projected(owner, LON, LAT)
    scene["SRID"], (scene["crs x"], scene["crs y"]) = owner, origin.tolist()
    return lambda lon, lat: (projected(owner, lon, lat).T - origin).T


def slope(lon, lat):
    """About 1 in 2, so that an error in height is half of one in place."""
    return 900 + 20_000 * (lon - LON) + 40_000 * (lat - LAT)


def dem(folder, crs, cell, *, named=True):
    west, north = projected(crs, LON + 0.004, LAT + 0.012)
    rows, cols = np.indices((40, 50)) + 0.5
    heights = slope(*projected(crs, west + cols * cell, north - rows * cell, back=True))
    place = {"crs": crs if named else None, "transform": (cell, 0, west, 0, -cell, north)}
    return geotiff(folder / "dem.tif", heights.astype("f4"), **place)


@pytest.fixture
def imported(capfd):
    """Import a heightmap. Return the terrain, and what the user was told."""
    return lambda path: (import_heightmap(path, surfaces=False), capfd.readouterr().out)


def assert_lined_up(terrain, in_scene, lowered=0):
    lon, lat = LON + np.array([0.005, 0.016, 0.016]), LAT + np.array([0.011, 0.011, 0.006])
    found = terrain.height_at(in_scene(lon, lat).T)
    assert found == pytest.approx(slope(lon, lat) - lowered, abs=0.15)


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("owner", ["EPSG:3857", "EPSG:32631", "Blosm"])
def test_ground_lies_where_the_other_add_on_would_put_it(imported, tmp_path, owner, kind):
    in_scene = tie(owner)
    terrain, told = imported(dem(tmp_path, *FILES[kind]))
    assert_lined_up(terrain, in_scene)
    assert ("That map is 1.6" in told) == (owner == "EPSG:3857")


def test_a_file_on_the_scenes_own_map_keeps_its_samples(imported, tmp_path):
    tie("EPSG:3857")
    terrain, told = imported(path := dem(tmp_path, *FILES["Web Mercator"]))
    assert np.array_equal(terrain.heightfield().heights, ew.read_heightmap(path).heights)
    assert "Resampled" not in told


def test_the_unit_scale_does_not_move_it_off_the_map(imported, tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.5
    x, y = tie("EPSG:32630")(LON + 0.01, LAT + 0.01)
    terrain, told = imported(dem(tmp_path, *FILES["UTM"]))
    assert terrain.height_at([(x, y)]) == pytest.approx(2 * slope(LON + 0.01, LAT + 0.01), abs=0.1)
    assert "0.5 times life size" in told


def test_it_is_lowered_as_blosms_own_terrain_is(imported, tmp_path):
    in_scene = tie("Blosm")
    grid_mesh(hills())["height_offset"] = 800
    assert_lined_up(imported(dem(tmp_path, *FILES["UTM"]))[0], in_scene, 800)


def test_coordinates_with_no_crs_are_the_scenes_if_they_are_near(imported, tmp_path):
    in_scene = tie("EPSG:27700")
    terrain, told = imported(dem(tmp_path, *FILES["another datum"], named=False))
    assert_lined_up(terrain, in_scene)
    assert "taken to be on the scene's map" in told
    assert "Centred it" in imported(dem(tmp_path, *FILES["UTM"], named=False))[1]


@pytest.mark.parametrize("crs", ["4326", "no such map", "+proj=ortho +lon_0=170"])
def test_a_map_that_cannot_hold_it_leaves_it_centred(imported, tmp_path, crs):
    scene = bpy.context.scene
    scene["SRID"], scene["crs x"], scene["crs y"] = crs, 1.0, 1.0
    terrain, told = imported(dem(tmp_path, *FILES["UTM"]))
    assert terrain.heightfield().origin == (-490, -390)
    assert "Centred it" in told


def test_a_width_of_the_users_own_is_kept(tmp_path):
    tie("EPSG:3857")
    terrain = import_heightmap(dem(tmp_path, *FILES["UTM"]), width=98)
    assert terrain.heightfield().cell_size == pytest.approx((2, 2))


@pytest.mark.parametrize("owner", ["EPSG:3857", "Blosm"])
def test_edits_and_exports_of_warped_ground_are_in_their_place(tmp_path, owner):
    in_scene = tie(owner)
    import_heightmap(dem(tmp_path, *FILES["another datum"]))
    ring = box(LON + 0.008, LAT + 0.008, LON + 0.011, LAT + 0.010)
    pad = geojson(tmp_path / "pad.json", feature("Polygon", [[*ring, ring[0]]]))
    ops.import_edits(filepath=str(pad), blend_width=0.0)
    outline = next(obj for obj in bpy.data.objects if obj.type == "CURVE" and obj.data.splines)
    corners = [point.co[:2] for point in outline.data.splines[0].points]
    world = np.add(corners, outline.matrix_world.translation[:2])
    assert world.mean(axis=0) == pytest.approx(in_scene(*np.transpose(ring)).mean(axis=1), abs=0.05)

    ops.export_heightmap(filepath=str(tmp_path / "out.tif"))
    back = ew.read_heightmap(tmp_path / "out.tif")
    place = projected(back.map_position.crs, *back.map_position.at(40, 10), back=True)
    assert back.heights[10, 40] == pytest.approx(slope(*place), abs=0.15)
