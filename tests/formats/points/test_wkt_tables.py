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
