"""Lidar: which returns are ground, where they lie, and how many are kept."""

import os
import zipfile

import numpy as np
import pytest

import earthworks as ew
from earthworks.formats.heightmaps import open_points
from earthworks.formats.points import lidar as reader
from earthworks.formats.rasters.raster import Hints
from support.surveys import CORNER, FOOT, lidar, measure_error, strew

POINTS = strew(4000)
EVERY = np.arange(len(POINTS))


def read(path, **options):
    return ew.read_heightmap(path, **{"cell_size": 2.0} | options)


def lift(heights):
    return POINTS + np.outer(heights, (0, 0, 1))


@pytest.mark.parametrize(("name", "point_format"), [("a.las", 1), ("a.LAZ", 3), ("a.laz", 6)])
def test_trees_noise_and_withheld_points_are_not_ground(tmp_path, name, point_format):
    kind = EVERY % 8
    points = lift(np.array([15, -40, 6, 1, 0, 0, 0, 0])[kind])
    points[1, :2] += 90_000
    classes = np.array([5, 7, 2, 1, 2, 2, 2, 2])[kind]
    path = lidar(tmp_path / name, points, classes, point_format=point_format, withheld=kind == 2)
    assert measure_error(read(path), corner=CORNER) < 0.05


def test_with_no_classes_the_ground_is_found_by_its_shape(tmp_path):
    roof = (np.abs(POINTS[:, :2] - 30) < 5).all(axis=1)
    points = lift(np.where(roof, 6, 9 * (EVERY % 4 == 0)))
    points[1, :2] += 90_000
    path = lidar(tmp_path / "a.las", points, 1)
    with pytest.warns(ew.EarthworksWarning, match="found by its shape"):
        assert measure_error(read(path), corner=CORNER) < 0.2


@pytest.mark.parametrize(
    ("stated", "plan", "height", "crs", "unit"),
    [
        ({"crs": "EPSG:32632"}, 1, 1, "EPSG:32632", 1),
        ({"crs": "EPSG:2227+5703"}, FOOT, 1, "EPSG:2227+5703", FOOT),
        ({"keys": {3072: 2227}}, FOOT, FOOT, "EPSG:2227", FOOT),
        ({"keys": {3072: 32632, 4099: 9002}}, 1, 0.3048, "EPSG:32632", 1),
        ({"keys": {3072: 32632, 4096: 6360}}, 1, FOOT, "EPSG:32632", 1),
        ({"keys": {3072: 32632, 3076: 9003}}, FOOT, FOOT, "EPSG:32632", 1),
        ({"keys": {3072: 32767, 2048: 4269, 3076: 9003}}, FOOT, FOOT, None, FOOT),
        ({"keys": {3072: 9999}}, 1, 1, None, 1),
    ],
)
def test_its_map_and_units_are_honoured(tmp_path, stated, plan, height, crs, unit):
    field = read(lidar(tmp_path / "a.las", POINTS / (plan, plan, height), **stated))
    assert field.map_position.crs == crs
    assert measure_error(field, corner=np.multiply(CORNER, plan / unit), unit=unit) < 0.05


def test_tiles_are_one_ground_as_a_list_a_folder_or_a_zip(tmp_path):
    (folder := tmp_path / "tiles").mkdir()
    tiles = [lidar(folder / f"{x}.laz", strew(1000, x, x + 30)) for x in (0, 30)]
    tiles.insert(0, lidar(folder / "-30.laz", strew(9, -30, 0), 7))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("about.xml", "<metadata/>")
        for tile in tiles:
            archive.write(tile, tile.name)
    for given in tiles, folder, tmp_path / "a.zip":
        assert measure_error(read(given), corner=CORNER) < 0.05


def test_the_points_kept_are_bounded_however_many_tiles_there_are(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_MOST_POINTS", 1200)
    monkeypatch.setattr(reader, "_POINTS_AT_ONCE", 700)
    tiles = [lidar(tmp_path / f"{x}.las", strew(5000, x, x + 20)) for x in (0, 20, 40)]
    found = open_points(tiles, Hints())
    assert 300 < len(found.scatter.points) <= 1200
    assert measure_error(found.fit(), corner=CORNER) < 0.05


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
@pytest.mark.parametrize("kept", [0.002, 0.6])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name, kept):
    path = lidar(tmp_path / name, POINTS)
    os.truncate(path, int(kept * path.stat().st_size))
    with pytest.raises(ew.EarthworksError, match=f"{name}: .*cut short"):
        read(path)


def test_a_refusal_names_the_cause(tmp_path):
    with pytest.raises(ew.EarthworksError, match="None of its points can be ground"):
        read(lidar(tmp_path / "a.las", POINTS, 5))
    with pytest.raises(ew.EarthworksError, match="Give a larger cell size"):
        read(lidar(tmp_path / "a.las", POINTS), cell_size=0.001)
    (tmp_path / "a.las").write_text("~Version Information\n")  # a borehole's log has this suffix
    with pytest.raises(ew.EarthworksError, match="not LAS or LAZ"):
        read(tmp_path / "a.las")
