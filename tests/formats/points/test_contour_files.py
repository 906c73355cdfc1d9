"""Contours out to DXF and GeoJSON, as GDAL reads them; and ground from files of contours."""

import json

import numpy as np
import pyogrio.raw
import pytest
import shapely

import earthworks as ew
from earthworks import cli
from earthworks.core.field.grid import MapPosition
from support import real_file
from support.files import feature, geojson

EAST, NORTH = 500_000, 5_200_000
FOOT = 1200 / 3937


def dome(x, y):
    return 349.5 - ((x - 60) ** 2 + (y - 60) ** 2) / 80


def mapped(crs="EPSG:32632", unit=1.0):
    position = MapPosition((3 / unit, 0, EAST, 0, 3 / unit, NORTH), crs)
    return ew.Heightfield(dome(*np.indices((41, 41)) * 3.0), 3.0, (-7, 9), map_position=position)


def rings():
    """The dome's contours, from its formula."""
    centre = shapely.Point(EAST + 60, NORTH + 60)
    return {z: centre.buffer(np.sqrt(80 * (349.5 - z))).exterior for z in range(310, 350, 10)}


def save(path, shapes, crs="EPSG:32632", **fields):
    columns = [np.array(each) for each in fields.values()]
    kind = "LineString" if path.suffix == ".shp" else "Unknown"
    lines = [shapely.LineString(s) if s.geom_type == "LinearRing" else s for s in shapes]
    pyogrio.raw.write(
        path, shapely.to_wkb(lines), columns, list(fields), crs=crs, geometry_type=kind
    )
    return path


def assert_is_the_dome(field):
    x, y = np.subtract(
        field.map_position.at(*np.indices(field.heights.shape)[::-1]), [[[EAST]], [[NORTH]]]
    )
    inside = dome(x, y) > 310
    assert inside.sum() > 500
    np.testing.assert_allclose(field.heights[inside], dome(x, y)[inside], atol=4.5)
    assert np.median(np.abs(field.heights - dome(x, y))[inside]) < 0.5


@pytest.mark.parametrize(("crs", "unit"), [("EPSG:32632", 1.0), ("EPSG:2227", FOOT)])
def test_a_dxf_is_in_the_maps_coordinates_and_unit(crs, unit, tmp_path):
    ew.write_contours(mapped(crs, unit), tmp_path / "a.dxf", interval=10)
    _, _, found, (layers,) = pyogrio.raw.read(tmp_path / "a.dxf", columns=["Layer"])
    lines = shapely.from_wkb(found)
    x, y, z = ((shapely.get_coordinates(lines, include_z=True) - (EAST, NORTH, 0)) * unit).T
    np.testing.assert_allclose(dome(x, y), z, atol=0.06)
    heights = np.array([round(line.coords[0][2] * unit) for line in lines])
    assert set(heights) == set(range(260, 350, 10))
    assert set(heights[layers == "CONTOURS-INDEX"]) == {300}
    assert (shapely.is_closed(lines) == (heights >= 310)).all()
    back = ew.read_heightmap(tmp_path / "a.dxf", cell_size=3.0)
    assert back.heights.max() == pytest.approx(349.5, abs=4)


def test_geojson_is_in_degrees_with_an_elevation(tmp_path):
    ew.write_contours(mapped(), tmp_path / "a.geojson", interval=20)
    meta, _, found, (heights, _) = pyogrio.raw.read(tmp_path / "a.geojson")
    assert meta["fields"][0] == "elevation" and heights[-1] == 340
    top = shapely.from_wkb(found[-1]).centroid  # 60 m east of the zone's meridian
    assert (top.x, top.y) == pytest.approx((9 + 60 / 76_120, 46.95407), abs=1e-5)


@pytest.mark.parametrize("name", ["a.dxf", "a.geojson"])
def test_the_command_lines_contours_come_back_as_the_ground(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ew.write_heightmap(mapped(), "a.tif")
    assert cli.main(["contours", "a.tif", "--interval", "10", "-o", name, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["lines"] == 4 + 4 * 5
    back = ew.read_heightmap(name, cell_size=3.0)
    assert back.grid.bounds.size == pytest.approx((120, 120), abs=6.1)
    assert back.heights.max() == pytest.approx(349.5, abs=4)


@pytest.mark.parametrize(("path", "cause"), [("a.svg", "suffix"), ("a.dxf", "no multiple of 999")])
def test_a_refused_export_leaves_no_file(path, cause, tmp_path):
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.write_contours(mapped(), tmp_path / path, interval=999)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "field"), [("a.shp", "ELEV"), ("a.gpkg", "ContourElevation")])
def test_heights_come_from_a_field(name, field, tmp_path):
    path = save(tmp_path / name, rings().values(), ID=range(4), **{field: list(rings())})
    assert_is_the_dome(ew.read_heightmap(path, cell_size=3.0))


def test_a_field_with_no_telling_name_is_asked_for(tmp_path):
    path = save(tmp_path / "a.shp", rings().values(), ID=range(4), NIV=list(rings()))
    with pytest.raises(ew.EarthworksError, match=r"Which field.* id, niv"):
        ew.read_heightmap(path)
    with pytest.raises(ew.EarthworksError, match="no field 'z'"):
        ew.read_heightmap(path, columns="z")
    assert_is_the_dome(ew.read_heightmap(path, cell_size=3.0, columns="NIV"))


def test_a_drawings_frame_is_no_contour_and_a_table_adds_its_spot_height(tmp_path):
    frame = shapely.force_3d(shapely.box(EAST, NORTH, EAST + 50, NORTH + 50).exterior, 0)
    shapes = [*(shapely.force_3d(ring, z) for z, ring in rings().items()), frame]
    (tmp_path / "top.csv").write_text(f"x,y,z\n{EAST + 60},{NORTH + 60},349.5")
    field = ew.read_heightmap(
        [save(tmp_path / "a.gpkg", shapes), tmp_path / "top.csv"], cell_size=3
    )
    assert_is_the_dome(field)
    assert field.heights.max() == pytest.approx(349.5, abs=0.3)


def test_lines_with_no_heights_are_refused(tmp_path):
    geojson(tmp_path / "a.geojson", feature("LineString", [(0, 0), (9, 0), (9, 9)], name="Lane"))
    with pytest.raises(ew.EarthworksError, match=r"a\.geojson: Its features have no heights"):
        ew.read_heightmap(tmp_path / "a.geojson")


def test_real_mountains_come_back_from_their_contours(tmp_path):
    alps = ew.read_heightmap(real_file("asc/tirol_gar_xllcenter.asc")).heights[180:301, 180:301]
    ew.write_contours(ew.Heightfield(alps, 5.0), tmp_path / "a.dxf", interval=20)
    back = ew.read_heightmap(tmp_path / "a.dxf", cell_size=5.0)
    assert np.sqrt(np.mean((back.heights - alps) ** 2)) < 2
