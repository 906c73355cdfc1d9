"""No vector file makes GDAL fetch anything. They all point to a server that the test starts."""

import sqlite3
from contextlib import closing, suppress

import pyogrio
import pytest
from shapely import LineString

import earthworks as ew
from earthworks.formats.vectors import gdal
from earthworks.formats.vectors.gdal import FORMATS, use_pyogrio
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


@pytest.fixture
def exempt_server(server, monkeypatch):
    """The server, with no proxy in the way. So the other guards must hold alone."""
    monkeypatch.delitem(gdal._OFFLINE_SETTINGS, "GDAL_HTTP_PROXY")
    return server


def plainly(path):
    with suppress(RuntimeError, IndexError):
        pyogrio.raw.read(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("text", "exemption"), [(POINTERS[0], "no_proxy"), (POINTERS[1], "NO_PROXY"), (POINTERS[2], "")]
)
def test_gdal_would_call_but_is_barred(tmp_path, server, monkeypatch, text, exemption):
    url, was_called = server
    if exemption:
        monkeypatch.setenv(exemption, "127.0.0.1")
        monkeypatch.setenv("http_proxy", "barred://")  # so that only the exemption lets a call out
    (path := tmp_path / "a.xml").write_text(text.format(url))
    with use_pyogrio():
        plainly(path)
    assert not was_called()
    pyogrio.vsi_curl_clear_cache()
    plainly(path)
    assert was_called(), "the settings are put back, for other add-ons"


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_that_only_points_elsewhere_is_refused(tmp_path, exempt_server, suffix):
    url, was_called = exempt_server
    for text in POINTERS:
        (path := tmp_path / f"a{suffix}").write_text(text.format(url))
        for each in path, made.zipped(tmp_path / "a.zip", {path.name: path}):
            with pytest.raises(ew.EarthworksError, match="never fetched"):
                ew.read_edits(each, GROUND)
    assert not was_called()


def test_the_links_of_kml_are_not_followed(tmp_path, exempt_server):
    url, was_called = exempt_server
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
def test_a_table_that_is_kept_elsewhere_is_not_fetched(tmp_path, exempt_server):
    url, was_called = exempt_server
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


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_track_that_passes_for_gml_does_not_have_its_schema_fetched(tmp_path, exempt_server):
    url, was_called = exempt_server
    schema = f"{url}?SERVICE=WFS&amp;VERSION=1.0.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a"
    (path := tmp_path / "a.gpx").write_text(
        f'<gpx><wfs:FeatureCollection xmlns:gml="http://www.opengis.net/gml" '
        f'xsi:schemaLocation="http://a.invalid {schema}"></wfs:FeatureCollection></gpx>'
    )
    with suppress(ew.EarthworksError):
        ew.read_edits(path, GROUND)
    assert not was_called()
    plainly(path.rename(tmp_path / "b.gpx"))  # GDAL may have kept a schema under the first name
    assert was_called(), "left to itself, GDAL fetches the schema"
