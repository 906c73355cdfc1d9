"""No vector file makes GDAL fetch anything. They all point to a server that the test starts."""

import os
import sqlite3
from contextlib import closing, suppress

import pyogrio
import pytest
from shapely import LineString

import earthworks as ew
from earthworks.formats.features.gdal import FORMATS, offline
from support import vectors as made

GROUND, LINE = made.mapped(), [(10, 10), (70, 30)]
VRT = """<OGRVRTDataSource><OGRVRTLayer name="a"><SrcDataSource>{}</SrcDataSource>
</OGRVRTLayer></OGRVRTDataSource>"""
POINTERS = [
    "<OGRWFSDataSource><URL>{}</URL></OGRWFSDataSource>",
    VRT,
    VRT.format("/vsicurl/{}"),
    "<kml/>" + VRT,
]


def plainly(path):
    with suppress(RuntimeError):
        pyogrio.raw.read(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("text", POINTERS[:3])
def test_gdal_would_call_but_is_barred(tmp_path, server, monkeypatch, text):
    url, was_called = server
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (path := tmp_path / "a.xml").write_text(text.format(url))
    with offline():
        plainly(path)
    assert not was_called()
    assert os.environ["no_proxy"] == "127.0.0.1"
    pyogrio.vsi_curl_clear_cache()
    plainly(path)
    assert was_called(), "the settings are put back, for other add-ons"


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_that_only_points_elsewhere_is_refused(tmp_path, server, suffix):
    url, was_called = server
    for text in POINTERS:
        (path := tmp_path / f"a{suffix}").write_text(text.format(url))
        for each in path, made.zipped(tmp_path / "a.zip", {path.name: path}):
            with pytest.raises(ew.EarthworksError, match="never fetched"):
                ew.read_edits(each, GROUND)
    assert not was_called()


def test_the_links_of_kml_are_not_followed(tmp_path, server):
    url, was_called = server
    link = f"<NetworkLink><name>Live</name><Link><href>{url}</href></Link></NetworkLink>"
    road = made.placemark("Road", LINE).replace("</name>", f"</name><styleUrl>{url}#a</styleUrl>")
    path = made.kml(tmp_path / "a.kml", link, road)
    for each in path, made.zipped(tmp_path / "a.kmz", {"doc.kml": path}):
        with pytest.warns(UserWarning, match="links .* never fetched"):
            assert len(ew.read_edits(each, GROUND, width=4.0)) == 1
    with pytest.raises(ew.EarthworksError, match=r"links .* never fetched"):
        ew.read_edits(made.kml(path, link), GROUND)
    assert not was_called()


@pytest.mark.filterwarnings("ignore:.*GDAL warns")
def test_a_table_that_is_kept_elsewhere_is_not_fetched(tmp_path, server):
    url, was_called = server
    path = made.table(tmp_path / "a.gpkg", [LineString(made.in_utm(LINE))], layer="a")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA writable_schema = ON")
        database.execute(
            "UPDATE sqlite_master SET rootpage = 0, sql = ? WHERE name = 'a'",
            [f"CREATE VIRTUAL TABLE a USING VirtualOGR('{url}')"],
        )
    with pytest.raises(ew.EarthworksError):
        ew.read_edits(path, GROUND, width=4.0)
    assert not was_called()
