"""In a Web Mercator scene the plan is too long, and yet edits, figures and exports are true."""

import bpy
import numpy as np
import pyproj
import pytest

import earthworks as ew
from support import box
from support.blender import curve, grid_mesh
from support.files import geotiff
from support.operators import import_heightmap

ops = bpy.ops.earthworks
#: At 60° N. The scene's origin is at 9° E, where UTM's north is the same.
STRETCH = 2.0


def projected(crs):
    return pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(9, 60)


@pytest.fixture(params=["imported", "adopted", "resampled", "fitted"])
def terrain(request, tmp_path):
    """200 m square, and rising 1 in 5 to the east through 500 m at the origin."""
    scene = bpy.context.scene
    scene["SRID"], (scene["crs x"], scene["crs y"]) = "EPSG:3857", projected(3857)
    heights = np.tile(np.linspace(480, 520, 101, dtype="f4"), (101, 1))
    if request.param == "imported":
        east, north = projected(32632)
        place = {"crs": "EPSG:32632", "transform": (2, 0, east - 101, 0, -2, north + 101)}
        return import_heightmap(geotiff(tmp_path / "dem.tif", heights, **place))
    mesh = grid_mesh(ew.Heightfield(heights, 2 * STRETCH, (-100 * STRETCH, -100 * STRETCH)))
    made = ew.Terrain.fit(mesh) if request.param == "fitted" else ew.Terrain.adopt(mesh)
    if request.param == "resampled":
        made.resample()
    return made


def test_grades_widths_volumes_and_exports_are_true_and_the_ground_lines_up(terrain, tmp_path):
    assert terrain.height_at([(150, 30)]) == pytest.approx(500 + 150 / STRETCH / 5, abs=0.1)

    options = {"width": 12, "blend_width": 0, "margin": 0, "target": "follow", "max_grade": 0.1}
    road = terrain.add_edit(curve([(-150, 100, 500), (150, 100, 500)], closed=False), **options)
    low, high, edge, beside = terrain.height_at([(-100, 100), (100, 100), (100, 107), (100, 117)])
    assert (high - low) / (200 / STRETCH) == pytest.approx(0.1, rel=0.01)
    assert road.steepest_grade == pytest.approx(0.1, rel=0.01)
    assert (edge, beside) == pytest.approx((high, 510), abs=0.1)

    outline = curve(box(-42, -142, 38, -62, 500))
    pad = terrain.add_edit(outline, target="relative", offset=2, blend_width=0, margin=0)
    assert pad.volumes.fill == pytest.approx(40 * 40 * 2, rel=0.01)
    shown = [tile.matrix_world @ each.co for tile in terrain.tiles for each in tile.data.vertices]
    raised = np.array([each[:2] for each in shown if each.y < 0 and each.z > 501 + each.x / 10])
    assert [*raised.min(axis=0), *raised.max(axis=0)] == pytest.approx([-40, -140, 36, -64], abs=1)

    level = terrain.export_level(tmp_path / "level", preset="unity")
    assert float(level.settings["Terrain Size X"]) == pytest.approx(200, rel=0.005)
    for name in "out.png", "out.tif":
        bpy.context.view_layer.objects.active = terrain.root
        ops.export_heightmap(filepath=str(tmp_path / name))
        back = ew.read_heightmap(tmp_path / name)
        assert back.cell_size == pytest.approx((2, 2), rel=0.005)
        position = back.map_position
        assert position.at(50, 50) == pytest.approx(projected(position.crs), abs=0.1)
