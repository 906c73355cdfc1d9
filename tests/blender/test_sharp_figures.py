"""Volumes, contours and the pointer agree with sharp ground, on cells far larger than the edits."""

import csv
import json

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from, seams
from support.blender import grid_mesh, select

#: 10 m square and 3 m high, with banks of 45°: a box, four prisms and a cone.
MOUND = ew.Area(box(100, 120, 110, 130), height=3.0, fill_angle=45.0)
VOLUME = 300 + 40 * 4.5 + 9 * np.pi


def coarse(height=lambda x, y: 0, kind="created", side=270):
    ground = ground_from(height, side, 90.0)
    terrain = (
        ew.Terrain.create(ground) if kind == "created" else ew.Terrain.adopt(grid_mesh(ground))
    )
    terrain.add_surfaces()
    return terrain


def totals_of(terrain, folder):
    """The cut, the fill and the area in the last row of its report."""
    select(terrain.root)
    bpy.ops.earthworks.export_report(filepath=str(folder / "report.csv"))
    header, *_, total = csv.reader((folder / "report.csv").read_text("utf-8-sig").splitlines())
    figures = {name.split()[0]: figure for name, figure in zip(header, total, strict=True)}
    return [float(figures[name]) for name in ("Cut", "Fill", "Area")]


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_a_pit_in_a_mound_has_its_own_volume_and_the_total_has_what_is_left(kind, tmp_path):
    terrain = coarse(kind=kind)
    mound = terrain.add_edit(MOUND)
    pit = terrain.add_edit(ew.Area(box(103, 123, 107, 127), height=-1.0))
    assert (mound.volumes.fill, pit.volumes.cut) == pytest.approx((VOLUME, 64), rel=0.005)
    cut, fill, area = totals_of(terrain, tmp_path)
    assert (fill, cut) == pytest.approx((VOLUME - 48, 16), abs=1.5)
    assert area == pytest.approx(100 + 120 + 9 * np.pi, rel=0.01)


def test_the_total_counts_a_pit_in_a_landform_once(tmp_path):
    terrain = coarse()
    wide = box(-50, -50, 320, 320)
    terrain.add_edit(ew.Area(wide, height=2.0, blend_width=900.0, protect=False))
    terrain.add_edit(ew.Area(box(100, 120, 110, 130), height=-1.0))
    terrain.update()
    cut, fill, _ = totals_of(terrain, tmp_path)
    assert (fill, cut) == pytest.approx((2 * (270**2 - 100), 100), abs=2)


def test_the_colour_of_a_small_mound_lies_on_it():
    terrain = coarse()
    edit = terrain.add_edit(MOUND)
    terrain.update()
    cut, fill = seams.cut_and_fill(edit.curve)
    area = shapely.area(shapely.polygons(fill.reshape(-1, 3, 3))).sum()
    assert not len(cut) and area == pytest.approx(100 + 120 + 9 * np.pi, rel=0.05)
    np.testing.assert_allclose(fill[:, 2], terrain.height_at(fill), atol=1e-3)


@pytest.mark.parametrize("bank", [{"cut_angle": 45.0}, {}], ids=["sloped", "upright"])
def test_a_contour_goes_round_a_cutting_in_one_piece(bank, tmp_path):
    terrain = coarse(lambda x, y: 0.1 * y + 0.5)
    line = [(135, 60), (135, 150)]
    terrain.add_edit(ew.Corridor(line, width=8.0, height=6.5, ends="flat", surface="road", **bank))
    bpy.ops.earthworks.export_contours(filepath=str(tmp_path / "a.geojson"), interval=10.0)
    features = json.loads((tmp_path / "a.geojson").read_text(encoding="ascii"))["features"]
    low, high = (np.array(each["geometry"]["coordinates"]) for each in features)
    assert low[[0, -1]].tolist() == [[0, 95, 10], [270, 95, 10]] and (high[:, 1] == 195).all()
    # The road lies 3.5 m below that contour.
    beside = low[(low[:, 1] > 105) & (low[:, 1] < 145), 0]
    np.testing.assert_allclose(np.abs(beside - 135), 4 + 3.5 * bool(bank), atol=0.1)
    assert low[:, 1].max() == pytest.approx(150 + 3.5 * bool(bank), abs=0.1)


def test_a_glancing_ray_meets_a_mound_on_a_vast_terrain():
    terrain = coarse(side=18_000)
    terrain.add_edit(MOUND)
    terrain.update()
    scenery = seams.start_drawing(terrain, "LINE", None).scenery
    hit = scenery.hit(np.array([80, 125, 1.0]), np.eye(3)[0])
    np.testing.assert_allclose(hit, (98, 125, 1), atol=0.01)
