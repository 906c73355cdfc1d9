"""OpenStreetMap's files as its tools write them. Each way is used, or the user is told."""

import gzip
import zlib

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.formats.edits.reader import read_edits_file
from earthworks.formats.vectors.osm_copies import LOOSE_TYPE, loosen_multipolygons
from earthworks.formats.vectors.readers import list_layers
from support import box
from support import vectors as made
from support.files import feature, geojson

GROUND = made.mapped()
ROAD = [(10, 10), (100, 20), (190, 10)], {"highway": "primary", "name": "Road"}
RING = [*box(50, 50, 150, 150), (50, 50)]


def insert(path, text, before="</osm>"):
    path.write_text(path.read_text().replace(before, text + before, 1))
    return path


def add_relation(path, members, **tags):
    text = "".join(f'<member type="way" ref="{each}" role="outer"/>' for each in members)
    text += "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
    return insert(path, f'<relation id="1">{text}<tag k="type" v="multipolygon"/></relation>')


def test_inline_geometry_after_tagged_nodes_is_read(tmp_path):
    path = made.osm(tmp_path / "a.osm", ROAD, style="inline")
    insert(path, '<node id="2" lat="46.95" lon="9"><tag k="highway" v="stop"/></node>', "<way")
    (road,) = ew.read_edits(path, GROUND, meet=False)
    np.testing.assert_allclose(road.points, ROAD[0], atol=0.02)


def test_a_packed_file_is_read_and_one_that_overpass_gave_up_on_is_not(tmp_path):
    path = made.osm(tmp_path / "a.osm", ROAD)
    (tmp_path / "a.osm.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert read_edits_file(tmp_path / "a.osm.gz", GROUND).names == ("Road",)
    with pytest.raises(ew.EarthworksError, match=r"did not finish.*timed out"):
        ew.read_edits(insert(path, "<remark> runtime error: Query timed out </remark>"), GROUND)


@pytest.mark.parametrize(
    ("tags", "layer", "is_road"),
    [
        ({"highway": "raceway", "sport": "motor"}, "roads", True),
        ({"highway": "service", "amenity": "parking"}, "roads", True),
        ({"highway": "rest_area"}, "other areas", False),
        ({"highway": "service", "area": "yes"}, "other areas", False),
        ({"waterway": "riverbank"}, "water", False),
    ],
)
def test_tags_say_whether_a_closed_way_is_an_area(tmp_path, tags, layer, is_road):
    (edit,) = ew.read_edits(made.osm(tmp_path / "a.osm", (RING, tags)), GROUND, layer=layer)
    assert edit.is_corridor == is_road and edit.closed


def test_a_converters_mistakes_are_mended(tmp_path):
    ring = made.in_degrees(RING)
    circuit = feature("Polygon", [ring], highway="raceway", sport="motor")
    path = geojson(tmp_path / "a.json", circuit, feature("LineString", ring, highway="services"))
    assert [edit.is_corridor for edit in ew.read_edits(path, GROUND)] == [True, False]


@pytest.mark.parametrize("step", [1, -1])
def test_a_lake_that_the_extract_cuts_lies_on_the_lower_side(tmp_path, step):
    ground = made.mapped(400 + np.maximum(120 - np.indices((101, 101))[0] * 2.0, 0) / 10)
    shore = [(-50, 120), (90, 120), (250, 120)][::step]
    path = made.osm(tmp_path / "a.osm", ROAD, (shore, {}))
    file = read_edits_file(add_relation(path, [2, 99], natural="water", name="Lake"), ground)
    assert file.names == ("Lake", "Road") and file.edits[0].height == 400
    result = ground.apply(file.edits[0])
    assert result.height_at([(100, 180)]) < 399 and result.height_at([(100, 40)]) == 408
    flat = made.mapped(np.full((101, 101), 400.0))
    assert read_edits_file(path, flat).skipped == {"with only a part of an outline": 1}


def test_a_whole_multipolygon_is_read_once_and_its_ways_are_kept(tmp_path):
    path = made.osm(tmp_path / "a.osm", (RING, {"natural": "water", "name": "Pond"}))
    add_relation(path, [1], leisure="park", name="Park")
    assert read_edits_file(path, GROUND, layer=["water", "other areas"]).names == ("Pond", "Park")
    assert read_edits_file(path, GROUND).notes[0].endswith("name them: other areas")


def test_a_pbf_is_loosened_block_by_block(tmp_path):
    def block(kind, blob):
        size = bytes([len(blob)] if len(blob) < 128 else [len(blob) % 128 + 128, len(blob) // 128])
        header = bytes([10, len(kind)]) + kind + b"\x18" + size
        return len(header).to_bytes(4, "big") + header + blob

    def packed(content):
        return bytes([0x1A, len(zlib.compress(content))]) + zlib.compress(content)

    first, words = block(b"OSMHeader", packed(b"head")), b"\x0a\x0cmultipolygon" + bytes(186)
    (tmp_path / "a.pbf").write_bytes(first + block(b"OSMData", packed(words)))
    assert loosen_multipolygons(tmp_path / "a.pbf", tmp_path / "b.pbf")
    plain = b"\x0a\xc8\x01" + words.replace(b"multipolygon", LOOSE_TYPE.encode())
    assert (tmp_path / "b.pbf").read_bytes() == first + block(b"OSMData", plain)
    (tmp_path / "a.pbf").write_bytes(first + block(b"OSMData", packed(words))[:-1] + b"?")
    with pytest.raises(ew.EarthworksError, match="damaged"):
        loosen_multipolygons(tmp_path / "a.pbf", tmp_path / "b.pbf")


def test_a_map_of_another_place_is_refused(tmp_path):
    path = made.osm(tmp_path / "a.osm", ([(9000, 0), (9100, 0)], {"highway": "primary"}))
    with pytest.raises(ew.EarthworksError, match="no ways near the terrain"):
        ew.read_edits(path, GROUND)


def test_geofabriks_download_gives_what_shapes_the_ground(tmp_path):
    kinds = ["primary", "footway", "track_grade2", "unknown", "busway", "a_new_class"]
    lines = [shapely.LineString(made.in_utm([(9, y), (190, y)])) for y in range(20, 200, 30)]
    made.table(tmp_path / "gis_osm_roads_free_1.shp", lines, fclass=kinds)
    wood = shapely.Polygon(made.in_utm(RING))
    made.table(tmp_path / "gis_osm_landuse_a_free_1.shp", [wood], fclass=["forest"])
    made.table(tmp_path / "gis_osm_water_a_free_1.shp", [wood], fclass=["glacier"])
    path = made.zipped(tmp_path / "a.zip", {each.name: each for each in tmp_path.glob("gis*")})
    file = read_edits_file(path, GROUND)
    assert sorted(edit.width for edit in file.edits) == [2, 3.5, 5, 7, 8]
    assert file.skipped == {"with no width or class": 1, "of ice or marsh": 1}
    assert file.notes[0].endswith("gis_osm_landuse_a_free_1")
    assert [name for name, is_usual in list_layers(path).items() if not is_usual] == [
        "gis_osm_landuse_a_free_1"
    ]


def test_a_map_that_declares_entities_is_refused_unread(tmp_path):
    path = tmp_path / "a.osm"
    path.write_text('<?xml version="1.0"?><!DOCTYPE osm [<!ENTITY a "b">]><osm>&a;</osm>')
    with pytest.raises(ew.EarthworksError, match="not OpenStreetMap's XML"):
        ew.read_edits(path, ew.Heightfield(np.zeros((9, 9))))
