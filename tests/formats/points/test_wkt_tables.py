"""Tables with a column of geometry, as open data portals and databases export them."""

import numpy as np
import pytest

import earthworks as ew
from support.surveys import CORNER, measure_error, strew


def ramp(x, y):
    return 240.5 + 0.1 * y


def contours(row, count=3, z=""):
    def join(y):
        places = np.linspace(0, 60, count) + CORNER[0]
        return ", ".join(f"{x:.3f} {CORNER[1] + y}{z.format(ramp(0, y))}" for x in places)

    return "".join(row.format(join(y), ramp(0, y)) + "\r\n" for y in range(0, 61, 10))


def read(folder, text, **options):
    (folder / "a.csv").write_bytes(text.encode())
    return ew.read_heightmap(folder / "a.csv", cell_size=2.0, **options)


FORMS = {
    "quoted": "ID,the_geom,ELEVATION\n" + contours('7,"LINESTRING ({})",{}'),
    "unquoted": "Contours, 2 m\n\nWKT,elev,note\n" + contours("MULTILINESTRING(({})),{},a"),
    "semicolons": "Höhe;Geometrie\n" + contours("{1};LineString ({0})").replace(".5;", ",5;"),
    "own heights": contours("LINESTRING Z ({})", z=" {}"),
    "long": "wkt\tz\n" + contours("LINESTRING ({})\t{}", count=7000),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ground(tmp_path, form):
    assert measure_error(read(tmp_path, FORMS[form]), ramp, CORNER) < 0.05


@pytest.mark.parametrize("spelt", ["1,{:.1f}", "1.{:.0f},5", "1 {:.1f}"])
def test_heights_may_have_separators_for_thousands(tmp_path, spelt):
    rows = (f'"LINESTRING (0 {y}, 60 {y})";{spelt.format(240 + y / 10)}' for y in range(0, 61, 10))
    field = read(tmp_path, "\n".join(["wkt;z", *rows]))
    assert field.heights[15, 15] == pytest.approx(1243.5 if "5" in spelt else 1243, abs=0.01)


def test_a_comma_in_doubt_is_asked_about(tmp_path):
    with pytest.raises(ew.EarthworksError, match="comma in 1,240 may set off thousands"):
        read(tmp_path, "wkt,z\n" + contours('"LINESTRING ({})","1,{:.0f}"'))


def test_a_database_names_the_map(tmp_path):
    field = read(tmp_path, "geom|niv\n" + contours("SRID=25832;LINESTRING({})|{}"), columns="NIV")
    assert field.map_position.crs == "EPSG:25832"


@pytest.mark.parametrize(
    ("headings", "row"),
    [("geom,level", "POINT ({0} {1}),{2}"), ("geom,E,N,Z", "POINT (7.1 50.2),{0},{1},{2}")],
)
def test_points_go_by_plain_columns_if_there_are_any(tmp_path, headings, row):
    rows = (row.format(*each) for each in strew(300))
    assert measure_error(read(tmp_path, "\n".join([headings, *rows]))) < 0.1


@pytest.mark.parametrize("lost", [')",246.5', " 5611060"])
def test_a_broken_geometry_is_refused(tmp_path, lost):
    text = FORMS["quoted"].replace(lost, "", 1)
    with pytest.raises(ew.EarthworksError, match="row 7 is not valid WKT"):
        read(tmp_path, text)
