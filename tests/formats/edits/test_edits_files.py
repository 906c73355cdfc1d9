"""GeoJSON in and out."""

import json

import numpy as np
import pyproj
import pytest
import shapely

import earthworks as ew
from earthworks.formats.edits.reader import read_edits_file
from support import ROOT, box, hills, positions, real_file
from support.files import feature, geojson, geotiff, stored

TO_DEGREES = pyproj.Transformer.from_crs(32632, 4326, always_xy=True)
SQUARE = [*box(20, 20, 60, 50), (20, 20)]
LINE = [(10, 10), (70, 30), (90, 70)]


@pytest.fixture
def ground(tmp_path):
    return ew.read_heightmap(geotiff(tmp_path / "dem.tif", hills().heights))


def in_utm(points):
    """The sample at (0, 0) is the middle of the south-west cell of 81 rows."""
    return [(500_001 + x, 5_200_000 - 161 + y) for x, y in points]


def in_degrees(points):
    return [TO_DEGREES.transform(*point) for point in in_utm(points)]


def test_degrees_are_reprojected_onto_the_ground(tmp_path, ground):
    hole = [*box(30, 30, 40, 40), (30, 30)]
    path = geojson(
        tmp_path / "a.geojson",
        feature("Polygon", [in_degrees(SQUARE), in_degrees(hole)], height="12"),
        feature("LineString", in_degrees(LINE), earthworks={"width": 3, "cut_angle": 40}),
    )
    area, road = ew.read_edits(path, ground, width=8.0, blend_width=5.0)
    assert np.allclose(area.rings, [SQUARE[:-1], hole[:-1]], atol=1e-6)
    assert np.allclose(road.points, LINE, atol=1e-6)
    assert (area.target, area.height, area.blend_width) == ("mean", None, 5)
    assert (road.target, road.width, road.cut_angle, road.blend_width) == ("follow", 3, 40, 0)


def test_a_pad_covers_the_cells_that_gdal_burns(tmp_path, ground):
    from rasterio import Affine, features

    ring = [(20.3, 20.1), (150.2, 31.7), (101.9, 140.4), (20.3, 20.1)]
    path = geojson(tmp_path / "a.json", feature("Polygon", [in_degrees(ring)]))
    ew.write_heightmap(ground.apply(ew.read_edits(path, ground, height=7.0)), tmp_path / "out.tif")
    place = Affine(2, 0, 500_000, 0, -2, 5_200_000)
    burnt = features.rasterize([shapely.Polygon(in_utm(ring))], (81, 97), transform=place)
    assert np.array_equal(stored(tmp_path / "out.tif") == 7, burnt == 1)


@pytest.mark.parametrize(
    "members",
    [{}, {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}}],
)
def test_projected_coordinates(tmp_path, ground, members):
    path = geojson(tmp_path / "a.json", feature("LineString", in_utm(LINE)), **members)
    assert np.allclose(ew.read_edits(path, ground, width=4.0)[0].points, LINE, atol=1e-6)


def test_heights_are_kept_unless_all_are_zero(tmp_path):
    lines = ([(x, y, z) for x, y in LINE] for z in (90, 0))
    path = geojson(tmp_path / "a.json", feature("MultiLineString", list(lines)))
    assert [edit.target for edit in ew.read_edits(path, hills(), width=4.0)] == ["curve", "follow"]


@pytest.mark.parametrize(
    ("own", "defaults", "independent"),
    [
        ({}, {}, True),
        ({"blend_width": 3}, {"target": "lowest"}, True),
        ({}, {"independent": False}, False),
        ({"independent": False}, {}, False),
        ({"target": "mean"}, {}, True),
        ({"height": 90}, {}, False),
    ],
)
def test_the_areas_of_a_map_are_independent(tmp_path, own, defaults, independent):
    features = feature("Polygon", [SQUARE], earthworks=own), feature("LineString", LINE)
    path = geojson(tmp_path / "a.json", *features)
    area, road = ew.read_edits(path, hills(), width=4.0, **defaults)
    assert area.independent == independent and road.independent == (road.target == "lowest")


def test_null_leaves_the_default_unless_the_option_can_be_off(tmp_path):
    own = {"width": None, "max_grade": None, "radius": None}
    path = geojson(tmp_path / "a.json", feature("LineString", LINE, earthworks=own))
    (road,) = ew.read_edits(path, hills(), width=4.0, max_grade=0.1)
    assert (road.width, road.max_grade) == (4, None)


@pytest.mark.parametrize("name", ["Mill\nLane", "Mill Lane\0\0", " Mill\tLane ", "Mill\xa0Lane"])
def test_a_name_is_one_line_of_text(tmp_path, name):
    path = geojson(tmp_path / "a.json", feature("LineString", LINE, name=name))
    assert read_edits_file(path, hills(), width=4.0).names == ("Mill Lane",)


def test_what_is_left_out_is_counted(tmp_path):
    path = geojson(
        tmp_path / "a.json",
        feature("LineString", LINE, bridge="no", name="High Street"),
        feature("LineString", SQUARE[:2], bridge="viaduct"),
        feature("LineString", SQUARE[2:4], TUNNEL="T"),
        feature("Point", (1, 2)),
        {"type": "Feature", "geometry": None, "properties": None},
        feature("LineString", [(1, 1), (1, 1)]),
        feature("LineString", [(900, 900), (950, 900)]),
    )
    read = read_edits_file(path, hills(), width=4.0)
    assert read.names == ("High Street",)
    assert read.summary == (
        "Read 1 corridor; left out 2 with no line or polygon, 1 with too few points, "
        "1 off the terrain, 2 on bridges or in tunnels"
    )


def test_rings_with_under_three_points_are_dropped_with_a_note(tmp_path):
    outer, hole = box(20, 20, 60, 50, 7.0), box(30, 30, 40, 40, 7.0)
    slivers = [[(25, 25), (26, 26), (25, 25)], [(22, 22)] * 4]
    path = geojson(
        tmp_path / "a.json", feature("MultiPolygon", [[slivers[0]], [outer, *slivers, hole]])
    )
    read = read_edits_file(path, hills())
    assert np.array_equal(read.edits[0].rings, [outer, hole])
    assert (read.edits[0].target, len(read.edits[0].holes)) == ("curve", 1)
    assert read.summary == "Read 1 area. Dropped 3 rings with under three points"
    with pytest.raises(ew.EarthworksError, match="1 with too few points"):
        ew.read_edits(geojson(path, feature("Polygon", [slivers[0], hole])), hills())


def test_a_real_coast_whose_islands_have_shrunk_to_nothing(tmp_path):
    """Vector tiles snap a coast to their pixels, as here."""
    exact = json.loads(real_file("vector/earcut_water.json").read_text())
    rings = [(np.array(ring) // 48).tolist() for ring in exact]
    whole = [ring for ring in rings if len(np.unique(ring, axis=0)) > 2]
    assert 1 < len(whole) < len(rings)
    ground = ew.Heightfield(np.ones((90, 90)), origin=(0.317, 0.583))
    path = geojson(tmp_path / "a.json", feature("Polygon", rings))
    read = read_edits_file(path, ground, height=0)
    assert f"Dropped {len(rings) - len(whole)} rings" in read.summary
    inside = [shapely.contains_xy(shapely.Polygon(ring), *positions(ground)) for ring in whole]
    assert np.array_equal(ground.apply(read.edits).heights == 0, np.sum(inside, axis=0) % 2)


@pytest.mark.parametrize("on_a_map", [True, False])
def test_written_edits_come_back_with_every_setting(tmp_path, ground, on_a_map):
    ground = ground if on_a_map else hills(cell_size=2.0)
    edits = [
        ew.Area([box(5, 5, 45, 45), box(60, 5, 90, 45)], holes=[box(70, 9, 80, 20)], height=0.0),
        ew.Area(box(20, 60, 70, 90, 0.0), cut_angle=40.0, mode="cut", mask="pits", protect=False),
        ew.Corridor(LINE, width=6.0, target="follow", radius=[1, 2, 1], tilt=3.0, gaps=[(9, 20)]),
        ew.Corridor(box(99, 99, 150, 150, 97.5), width=3.0, closed=True, radius=[1, 2, 3, 4]),
        ew.Corridor([*box(99, 9, 150, 50, 97.5), (99, 9, 97.5)], width=3.0),
    ]
    ew.write_edits(edits, tmp_path / "a.geojson", ground, names=list("abcde"))
    read = read_edits_file(tmp_path / "a.geojson", ground, blend_width=99.0, target="highest")
    assert read.names == tuple("abcde")
    for old, new in zip(edits, read.edits, strict=True):
        assert new.options == old.options
        if isinstance(old, ew.Area):
            assert np.allclose(new.rings, old.rings, atol=1e-6)
        else:
            assert np.allclose(new.points, old.points, atol=1e-6)
            assert (new.closed, new.gaps) == (old.closed, old.gaps)
            assert np.array_equal([new.radius, new.tilt], [old.radius, old.tilt])
    first = json.loads((tmp_path / "a.geojson").read_text())["features"][0]["geometry"]
    assert [len(part.interiors) for part in shapely.geometry.shape(first).geoms] == [0, 1]


def test_edits_follow_a_terrain_that_was_centred(tmp_path):
    centred = hills(origin=(-48.0, -40.0))
    ew.write_edits(ew.Area(box(-8, -8, 8, 8), height=1.0), tmp_path / "a.json", centred)
    assert np.array_equal(
        ew.read_edits(tmp_path / "a.json", hills())[0].rings, [box(40, 32, 56, 48)]
    )


def test_a_file_of_format_version_1_means_what_it_did():
    ground = ew.Heightfield(np.full((101, 101), 100.0))
    read = read_edits_file(ROOT / "tests/fixtures/edits_v1.geojson", ground)
    assert read.names == ("Pad", "Road", "Pit")
    heights, (x, y) = ground.apply(read.edits).heights, positions(ground)
    pad = shapely.Polygon(box(10, 10, 40, 40), [box(20, 20, 30, 30)])
    expected = 110 - 10 * np.minimum(shapely.distance(shapely.points(x, y), pad) / 4, 1)
    road = (np.abs(y - 80) <= 3) & (x >= 10) & (x <= 90)
    expected[road] = 101 + (x[road] - 10) / 20
    expected -= np.clip(
        5 - shapely.distance(shapely.points(x, y), shapely.box(65, 20, 85, 40)), 0, 5
    )
    assert np.allclose(heights, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ('{"type": "FeatureCollection", "features": [{"ty', "not valid JSON"),
        ("[[[1, 2], [3, 4]]]", "JSON but not GeoJSON"),
        ('{"type": "Topology"}', "not a GeoJSON geometry"),
        ('{"type": "Polygon", "coordinates": [[1, 2], [3, 4]]}', "Feature 1: .* not nested"),
        ('{"type": "LineString", "coordinates": [[1, 2], [3, NaN]]}', "not a finite position"),
        ('{"type": "LineString", "coordinates": [[1, 2], [3, 4]]}', "longitude comes before"),
        ('{"type": "FeatureCollection", "earthworks": {"version": 3}, "features": []}', "Update"),
        ('{"type": "Feature", "earthworks": {"version": "1"}}', "'1' is not a whole number"),
        (json.dumps(feature("LineString", LINE, earthworks={"wdth": 1})), "'wdth' is not an"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, ground, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(ew.EarthworksError, match=f"bad.json: .*{cause}"):
        ew.read_edits(tmp_path / "bad.json", ground, width=4.0)


def test_degrees_need_ground_on_a_map(tmp_path):
    path = geojson(tmp_path / "a.json", feature("LineString", in_degrees(LINE)))
    with pytest.raises(ew.EarthworksError, match="no map position"):
        ew.read_edits(path, hills(), width=4.0)


@pytest.mark.parametrize(
    ("dem", "name", "count"),
    [
        ("hgt/N42E001.hgt.zip", "vector/andorra_roads.geojson", 462),
        ("hgt/N43E007.hgt", "vector/monaco_buildings.geojson", 966),
    ],
)
def test_real_features_are_all_accounted_for(dem, name, count):
    ground = ew.read_heightmap(real_file(dem))
    read = read_edits_file(real_file(name), ground, width=8.0, blend_width=20.0)
    assert len(read.edits) + read.joined + sum(read.skipped.values()) == count
    assert len(read.edits) + read.joined > 0.9 * count
    graded = ground.apply(read.edits)
    assert np.array_equal(np.isnan(graded.heights), np.isnan(ground.heights))
    assert 0 < np.nanmax(np.abs(graded.heights - ground.heights)) < 100


@pytest.mark.parametrize("anchor", [None, (30.0, -45.0, 20.0)])
def test_a_rough_edit_keeps_its_pattern_in_a_file_in_degrees(tmp_path, ground, anchor):
    rough = {"roughness": 0.8, "seed": 3, "blend_width": 20.0, "anchor": anchor}
    drawn = [(0, 0), (0.4, 0.7), (1, 1)]
    edits = [
        ew.Area([(20, 20, 9), (40, 22, 9), (30, 40, 9)], bank_shape=drawn, **rough),
        ew.Corridor([(10, 70, 9), (70, 60, 9)], bank_shape="strata", **rough),
    ]
    ew.write_edits(edits, tmp_path / "rough.geojson", ground)
    read = ew.read_edits(tmp_path / "rough.geojson", ground)
    np.testing.assert_allclose(ground.apply(read).heights, ground.apply(edits).heights, atol=1e-3)


@pytest.mark.parametrize(
    ("west", "longitudes"),
    [(179.98, (179.9905, -179.9895)), (-180.02, (179.9905, -179.9895)), (350, (-9.9895, -9.9695))],
)
def test_a_line_lands_on_a_grid_whose_longitudes_run_past_180(tmp_path, west, longitudes):
    """Longitudes that differ by 360° are one place."""
    transform = (0.001, 0, west, 0, -0.001, 10.04)
    dem = geotiff(tmp_path / "dem.tif", np.zeros((40, 40), "f"), crs=4326, transform=transform)
    ground = ew.read_heightmap(dem)
    line = feature("LineString", [(longitude, 10.0205) for longitude in longitudes])
    (road,) = ew.read_edits(geojson(tmp_path / "road.geojson", line), ground, width=8.0)
    places = (road.points[:, :2] - ground.origin) / ground.cell_size
    np.testing.assert_allclose(places, [(10, 20), (30, 20)], atol=1e-3)
