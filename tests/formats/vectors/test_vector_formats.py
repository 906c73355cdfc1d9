"""Every vector format gives the same edits in the same place, or says why not."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import pyproj
import pytest
import rasterio.shutil
import shapely
from shapely import LineString, Polygon

import earthworks as ew
from earthworks.formats.edits.reader import read_edits_file
from earthworks.formats.vectors import gdal
from earthworks.formats.vectors.features import Feature, add_wkb
from earthworks.formats.vectors.readers import list_layers, read_features
from support import box
from support import vectors as made
from support.files import LATIN_1, feature, geojson, geotiff
from support.vectors import in_degrees, in_utm, mapped, table, zipped

GROUND = mapped()
LINE = [(10, 10), (70, 30), (90, 170)]
RING = [*box(120, 20, 160, 50), (120, 20)]
NAME = "Große Straße"


def shapefile(path, **more):
    return table(path, [LineString(in_utm(LINE))], name=[NAME], **more)


def parts_of(path, name):
    return {name + each.suffix: each for each in path.parent.glob(f"{path.stem}.*")}


def in_capitals(path):
    parts = parts_of(shapefile(path.with_name("b.shp")), "ROADS")
    return zipped(path, {f"maps/{name.upper()}": file for name, file in parts.items()})


def in_folder_like_a_file(path):
    parts = parts_of(shapefile(path.with_name("b.shp")), "roads")
    zipped(path, {f"roads.shp/{name}": file for name, file in parts.items()})
    with zipfile.ZipFile(path, "a") as archive:
        archive.mkdir("roads.shp")
    return path


def without(suffix, **more):
    return lambda path: shapefile(path, **more).with_suffix(suffix).unlink() or path


def kml(path):
    return made.kml(path, made.placemark(NAME, LINE))


def osm(style):
    return lambda path: made.osm(path, (LINE, {"highway": "track", "name": NAME}), style=style)


WRITERS = {
    "a.shp": shapefile,
    "latin.shp": lambda path: shapefile(path, encoding="cp1252"),
    "no index.shp": without(".shx"),
    "no crs.shp": without(".prj"),
    "no code page.shp": without(".cpg", encoding="cp1252"),
    "a.zip": in_capitals,
    "roads.shp.zip": in_folder_like_a_file,
    "a.gpkg": shapefile,
    "a.fgb": shapefile,
    "degrees.gpkg": lambda path: table(
        path, [LineString(in_degrees(LINE))], "EPSG:4326", name=[NAME]
    ),
    "no crs.gpkg": lambda path: shapefile(path, crs=None),
    "a.KML": kml,
    "a.kmz": lambda path: zipped(path, {"doc.kml": kml(path.with_name("b.kml"))}),
    "a.gpx": lambda path: made.gpx(path, NAME, LINE),
    **{f"{style}.osm": osm(style) for style in ("sorted", "josm", "last", "inline")},
    "json.zip": lambda path: zipped(
        path,
        {"a.geojson": geojson(path.with_name("b"), feature("LineString", in_utm(LINE), name=NAME))},
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_line_comes_to_its_place_with_its_name(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    before = sorted(tmp_path.iterdir())
    read = read_edits_file(path, GROUND, width=4.0, meet=False)  # or its corner is rounded
    np.testing.assert_allclose(read.edits[0].points, LINE, atol=0.01)
    assert (read.summary, read.names) == ("Read 1 corridor", (NAME,))
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize("folder", ["Łódź", "done!", "a;b", LATIN_1])
def test_a_path_may_have_any_letters(tmp_path, folder):
    (tmp_path / folder).mkdir()
    for name, file in parts_of(shapefile(tmp_path / "a.shp"), folder).items():
        file.rename(tmp_path / folder / name)
    assert read_edits_file(tmp_path / folder / f"{folder}.shp", GROUND, width=4.0).names == (NAME,)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("flavor", ["iso", "extended"])
def test_binary_geometry_is_what_shapely_wrote(order, flavor):
    geometry = shapely.from_wkt(
        "GEOMETRYCOLLECTION Z (MULTIPOINT Z (1 2 3, 4 5 6), LINESTRING Z EMPTY, POINT Z EMPTY,"
        "MULTIPOLYGON Z (((0 0 1, 9 0 2, 9 9 3, 0 0 1), (5 1 0, 8 1 0, 8 4 0, 5 1 0))),"
        "LINESTRING Z (1 1 7, 2 2 8))"
    )
    found = add_wkb(Feature(1, {}), shapely.to_wkb(geometry, byte_order=order, flavor=flavor))
    every = np.concatenate([found.points, *found.polygons[0], *found.lines])
    assert np.array_equal(every, shapely.get_coordinates(geometry, include_z=True))
    assert (len(found.polygons), len(found.polygons[0]), len(found.lines)) == (1, 2, 1)


@pytest.fixture
def package(tmp_path):
    path = table(tmp_path / "a.gpkg", [LineString(in_utm(LINE))], layer="Roads")
    table(path, [Polygon(in_degrees(RING))], "EPSG:4326", layer="Yards")
    return table(path, [shapely.Point(in_utm(LINE)[0])], layer="Trees")


def test_layers_are_listed_and_chosen_and_may_be_on_different_maps(package):
    assert list_layers(package) == {"Roads": True, "Yards": True}
    read = read_edits_file(package, GROUND, width=4.0)
    assert read.summary.startswith("Read 1 area and 1 corridor in 2 layers (Roads, Yards)")
    for yard in (read.edits[1], *ew.read_edits(package, GROUND, layer="yards")):
        np.testing.assert_allclose(yard.rings, [RING[:-1]], atol=1e-6)
    with pytest.raises(ew.EarthworksError, match=r"no layer 'Paths'.* 'Roads', 'Yards', 'Trees'"):
        ew.read_edits(package, GROUND, layer=["Roads", "Paths"])


def test_the_folders_of_kml_are_layers_and_its_tracks_are_lines(tmp_path):
    fixes = "".join(
        f"<when>2020-01-01T00:00:0{k}Z</when><gx:coord>{x} {y} 9</gx:coord>"
        for k, (x, y) in enumerate(in_degrees(LINE))
    )
    path = made.kml(
        tmp_path / "a.kml",
        f"<Folder><name>Yards</name>{made.placemark('Yard', RING, area=True)}</Folder>",
        f"<Folder><name>Walks</name><Placemark><gx:Track>{fixes}</gx:Track></Placemark></Folder>",
    )
    assert list(list_layers(path)) == ["Yards", "Walks"]
    (walk,) = ew.read_edits(path, GROUND, layer="Walks", width=2.0)
    np.testing.assert_allclose(walk.points, LINE, atol=1e-6)


def test_of_openstreetmap_only_what_shapes_the_ground_is_taken_unasked(tmp_path):
    def across(y):
        return [(10, y), (100, y)]

    path = made.osm(
        tmp_path / "a.osm",
        (RING, {"building": "yes", "name": "House"}),
        ([*box(5, 5, 195, 195), (5, 5)], {"landuse": "forest", "name": "Wood"}),
        ([*box(120, 120, 160, 150), (120, 120)], {"natural": "water", "name": "Pond"}),
        (across(20), {"highway": "primary", "name": "Road", "lanes": "3"}),
        (across(40), {"power": "line", "name": "Wire"}),
        (across(60), {"highway": "footway", "name": "Path"}),
        (across(80), {"railway": "rail", "tunnel": "yes"}),
        (across(100), {"waterway": "stream", "name": "Brook"}),
    )
    read = read_edits_file(path, GROUND)
    assert read.names == ("Pond", "Brook", "Road", "House")
    assert (read.edits[2].width, read.skipped) == (10.5, {"on bridges or in tunnels": 1})
    assert read_edits_file(path, GROUND, layer=["paths", "other areas"]).names == ("Path", "Wood")


def test_a_large_layer_is_read_only_around_the_ground(tmp_path, monkeypatch):
    far = [LineString(in_degrees([(9000 + x, 0), (9000 + x, 50)])) for x in range(2100)]
    path = table(tmp_path / "a.gpkg", [*far, LineString(in_degrees(LINE))], "EPSG:4326")
    monkeypatch.setattr(gdal, "MOST_FEATURES", 10)
    assert read_edits_file(path, GROUND, width=4.0).summary == (
        "Read 1 corridor; left out 2100 off the terrain"
    )
    with pytest.raises(ew.EarthworksError, match="over 10 features"):
        read_features(path)


def test_a_crs_may_be_given_and_its_heights_have_their_own_unit(tmp_path):
    to_33 = pyproj.Transformer.from_crs(32632, 32633, always_xy=True).transform
    line = [(*to_33(x, y), 402 / 0.3048) for x, y in in_utm(LINE)]
    path = table(tmp_path / "a.shp", [LineString(line)], crs=None)
    with pytest.raises(ew.EarthworksError, match=r"names no CRS.* Give its crs"):
        ew.read_edits(path, GROUND, width=4.0)
    (road,) = ew.read_edits(path, GROUND, width=4.0, crs="EPSG:32633+8228")
    np.testing.assert_allclose(road.points, [(*point, 402) for point in LINE], atol=1e-5)


@pytest.mark.parametrize(
    "name", ["a.shp", "a.gpkg", "a.zip", "a.KML", "a.gpx", "sorted.osm", "a.dxf"]
)
@pytest.mark.parametrize("kept", [0, 0.5, 0.9])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name, kept):
    sides = (made.dxf_line("A", *in_utm([(9, y), (90, y)])) for y in range(9, 90, 9))
    path = WRITERS.get(name, lambda path: made.dxf(path, *sides))(tmp_path / name)
    os.truncate(path, int(kept * path.stat().st_size))
    with pytest.raises(ew.EarthworksError, match=f"{name}: .*(empty|cut short)"):
        ew.read_edits(path, GROUND, width=4.0)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.kml", "not KML"),
        ("a.gpkg", "not a GeoPackage"),
        ("a.dbf", "part of a shapefile"),
        ("a.dwg", ".dxf"),
        ("a.zip", "a web page"),
    ],
)
def test_a_web_page_under_another_name_is_refused(tmp_path, name, cause):
    (tmp_path / name).write_text("<!DOCTYPE html><html>Please log in</html>")
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.read_edits(tmp_path / name, GROUND)


def test_a_raster_is_not_taken_for_features(tmp_path):
    dem = geotiff(tmp_path / "a.tif", GROUND.heights[::-1])
    outline = parts_of(shapefile(tmp_path / "b.shp"), "outline")
    both = zipped(tmp_path / "a.zip", {"a.tif": dem} | outline)
    assert np.array_equal(ew.read_heightmap(both).heights, GROUND.heights)
    rasterio.shutil.copy(dem, tmp_path / "a.gpkg", "GPKG")
    with pytest.raises(ew.EarthworksError, match="a raster, save that as GeoTIFF"):
        ew.read_heightmap(tmp_path / "a.gpkg")


def test_geojson_needs_no_extra_and_the_rest_only_pyogrio(tmp_path):
    geojson(tmp_path / "a.json", feature("LineString", LINE))
    table(tmp_path / "a.shp", [LineString(LINE)], crs=None)
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["pandas", "pyproj", "rasterio", "pyogrio"]))
        import earthworks as ew
        ground = ew.Heightfield([[0, 0], [0, 0]], 200.0)
        read = lambda name: print(ew.read_edits(name, ground, width=4.0)[0].points.sum())
        read("a.json")
        try:
            read("a.shp")
        except ew.EarthworksError as error:
            print(error)
        del sys.modules["pyogrio"]
        read("a.shp")
    """
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    first, refusal, last = said.splitlines()
    assert float(first) == float(last) == np.sum(LINE) and "pip install pyogrio" in refusal


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_a_shapefile_that_names_no_encoding_keeps_its_letters(tmp_path, encoding):
    line = shapely.LineString(in_utm([(10, 10), (50, 50)]))
    path = table(tmp_path / "a.shp", [line], encoding=encoding, name=["Mühlstraße"])
    path.with_suffix(".cpg").unlink()
    assert read_edits_file(path, mapped(), width=4.0).names == ("Mühlstraße",)
