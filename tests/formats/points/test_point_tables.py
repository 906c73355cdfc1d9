"""Tables of points, as spreadsheets and instruments save them."""

import gzip
import zipfile

import numpy as np
import pyproj
import pytest

import earthworks as ew
from earthworks import cli

PLAN = np.random.default_rng(3).uniform(0, (60, 40), (30, 2)).round(2)
UTM = 412_000, 5_611_000
#: Swapped, these would be UTM too.
STATE_PLANE = 1_530_000, 612_000


def slope(x, y):
    return 1200 + 0.3 * x - 0.1 * y


def table(row, *, above="", below="", corner=UTM, swap=("", "")):
    rows = (
        row.format(p=101 + index, e=x + corner[0], n=y + corner[1], z=slope(x, y))
        for index, (x, y) in enumerate(PLAN)
    )
    return above + "\n".join(rows).translate(str.maketrans(*swap)) + "\n" + below


def read(tmp_path, text, *, name="points.csv", encoding="utf-8", **options):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return ew.read_heightmap(tmp_path / name, **{"cell_size": 4.0} | options)


def assert_is_the_slope(field, corner=UTM, unit=1.0):
    rows, cols = np.indices(field.heights.shape)
    x, y = field.map_position.at(cols, rows)
    np.testing.assert_allclose(field.heights / unit, slope(x - corner[0], y - corner[1]), atol=0.01)
    assert np.ptp(x) * unit == pytest.approx(field.grid.bounds.size[0]) and np.ptp(x) > 50


GERMAN = ",.", ".,"
FORMS = {
    "bare": table("{e} {n} {z}"),
    "aligned": table("{p:6} {e:14.3f} {n:14.3f} {z:9.3f} TOP OF BANK"),
    "numbered": table("{p},{e},{n},{z},GND", above="Job 12, 3, 2024\n\n"),
    "full-width": table("{e},{n},{z}", swap=("1.", "\uff11\uff0e")),
    "named": table("P{p}|{e}|{n}|{z}"),
    "northing first": table("{p},{n},{e},{z}", above="Point,Northing,Easting,Elevation\n"),
    "height first": table("{z}\t{e}\t{n}", above="Z\tPOINT_X\tPOINT_Y\n"),
    "surveyors' axes": table("{n},{e},{z},1.8", above="N (m),E (m),Elev.,Height\n"),
    "decimal commas": table("{e};{n};{z}", above="Aufmaß\nRechts;Hoch;Höhe\n", swap=GERMAN),
    "decimal commas and spaces": table("{e} {n} {z}", above="# x y z\n", swap=GERMAN),
    "thousands": table('"{e:,.2f}","{n:,.2f}","{z:,.3f}"', above="x,y,z\nm,m,m\n"),
    "German thousands": table("{e:,.2f};{n:,.2f};{z:,.3f}", swap=GERMAN),
    "gaps and sums": table(
        "{p},{e},{n},{z}\n,,,",
        above="id,x,y,z\n",
        below="7,412001,5611001,\n8,412002,5611002,-9999\nid,x,y,z\nTotal,1e7,2e8,36000\n",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ground_in_its_place(form, tmp_path):
    assert_is_the_slope(read(tmp_path, FORMS[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_any_encoding_and_line_end_will_do(encoding, newline, tmp_path):
    text = table("{n};{e};{z}", above="Hoch;Rechts;Höhe\n").replace("\n", newline)
    assert_is_the_slope(read(tmp_path, text, encoding=encoding, name="a.txt"))


@pytest.mark.parametrize(
    ("row", "above", "corner", "columns"),
    [
        ("{p},{n},{e},{z}", "", (0, 0), "PNEZ"),
        ("{p},{e},{n},{z}", "", (1000, 5000), "PENZ"),
        ("{p},{n},{e},{z},GND", "", STATE_PLANE, "PNEZ"),
        ("{e} {n} {z}", "", STATE_PLANE, "ENZ"),
        ("{n},{e},{z}", "X,Y,H\n", UTM, "NEZ"),
        ("{e},{n},{z}", "Y,X,Z\n", (0, 0), "ENZ"),
    ],
)
def test_an_order_in_doubt_is_asked_for(row, above, corner, columns, tmp_path):
    text = table(row, above=above, corner=corner)
    with pytest.raises(ew.EarthworksError, match=f"Which is east.* {columns} "):
        read(tmp_path, text, name="a.xyz")
    assert_is_the_slope(read(tmp_path, text, name="a.xyz", columns=columns), corner)


@pytest.mark.parametrize(
    ("above", "options", "unit"),
    [
        ("E (ft),N (ft),Z (ft)\n", {}, 0.3048),
        ("E,N,Z\n", {"height_unit": "ft"}, 0.3048),
        ("E,N,Z\n", {"crs": "EPSG:2227"}, 1200 / 3937),
    ],
)
def test_feet_become_metres(above, options, unit, tmp_path):
    corner = 6_000_000, 2_100_000
    text = table("{e},{n},{z}", above=above, corner=corner)
    assert_is_the_slope(read(tmp_path, text, **options), corner, unit)


def test_zipped_tables_are_one_ground_on_the_map_of_their_prj(tmp_path):
    rows = FORMS["bare"].splitlines(keepends=True)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, part in ("job/one", rows[:2]), ("job/two", rows[2:]):
            archive.writestr(f"{name}.txt", "".join(["E N Z\n", *part]))
            archive.writestr(f"{name}.prj", pyproj.CRS(32632).to_wkt("WKT1_ESRI"))
        archive.writestr("ReadMe.txt", "Surveyed on 1 2 2024")
    field = ew.read_heightmap(tmp_path / "a.zip", cell_size=4.0)
    assert pyproj.CRS(field.map_position.crs).to_epsg() == 32632
    assert_is_the_slope(field)


def test_a_gzipped_xyz_may_be_scattered(tmp_path):
    (tmp_path / "a.xyz.gz").write_bytes(gzip.compress(FORMS["bare"].encode()))
    assert_is_the_slope(ew.read_heightmap(tmp_path / "a.xyz.gz", cell_size=4.0))


@pytest.mark.parametrize("name", ["a.txt", "a.zip"])
def test_a_txt_file_with_a_grids_header_is_that_grid(name, tmp_path):
    text = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 5\n1 2 3\n4 5 6\n"
    (tmp_path / "a.txt").write_text(text)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", text)
    assert ew.read_heightmap(tmp_path / name).heights.tolist() == [[4, 5, 6], [1, 2, 3]]


def test_degrees_become_metres(tmp_path):
    # At 60° north a degree is 55,800 m from west to east, and 111,412 m from south to north.
    rows = (f"{60 + y / 111_412},{10 + x / 55_800},{slope(x, y)}" for x, y in PLAN)
    field = read(tmp_path, "lat,lon,alt\n" + "\n".join(rows))
    assert field.map_position.crs == "EPSG:4326"
    np.testing.assert_allclose(np.diff(field.heights, axis=1), 4 * 0.3, atol=0.005)
    np.testing.assert_allclose(np.diff(field.heights, axis=0), 4 * -0.1, atol=0.005)


def test_empty_grid_columns_give_way_to_longitude_and_latitude(tmp_path):
    above = "Name,Easting,Northing,Elevation,Longitude,Latitude,Ellipsoidal height,Antenna height\n"
    rows = (f"7,,,,{10 + x / 55_800},{60 + y / 111_412},{slope(x, y)},2.1" for x, y in PLAN)
    field = read(tmp_path, above + "\n".join(rows))
    np.testing.assert_allclose(np.diff(field.heights, axis=1), 4 * 0.3, atol=0.005)


@pytest.mark.parametrize(
    ("row", "corner", "other"),
    [
        ("{n} {e} {z}", UTM, "ENZ"),
        ("{p},{n},{e},{z}", UTM, "PENZ"),
        ("{p},{e},{n},{z}", UTM, "PNEZ"),
        ("{p},{n},{e},{z}", STATE_PLANE[::-1], "PENZ"),
        ("{e} {n} {z}", STATE_PLANE[::-1], "NEZ"),
    ],
)
def test_bare_utm_is_read_in_either_order_with_a_note(row, corner, other, tmp_path):
    with pytest.warns(ew.EarthworksWarning, match=f"mirrored, give columns as {other}"):
        assert_is_the_slope(read(tmp_path, table(row, corner=corner)), corner)


@pytest.mark.parametrize("row", ["{p},{n},{e},{z}", "{p},{e},{n},{z}", "{n} {e} {z}"])
@pytest.mark.parametrize(
    ("crs", "corner", "unit"),
    [("EPSG:2913", (7_650_000, 680_000), 0.3048), ("EPSG:2056", (2_600_000, 1_200_000), 1.0)],
)
def test_the_zone_of_a_crs_decides_the_order(row, crs, corner, unit, tmp_path):
    assert_is_the_slope(read(tmp_path, table(row, corner=corner), crs=crs), corner, unit)


def test_a_grid_of_utm_with_north_first_is_not_mirrored(tmp_path):
    rows = (f"{UTM[1] + y} {UTM[0] + x} {slope(x, y)}" for x in range(60) for y in range(9))
    assert_is_the_slope(read(tmp_path, "\n".join(rows), name="a.xyz", cell_size=None))


@pytest.mark.parametrize("name", ["a.csv", "a.xyz", "a.asc"])
@pytest.mark.parametrize(
    ("corner", "step", "rise", "crs"),
    [
        ((100, 20), 0.001, 30, "EPSG:4326"),
        ((100, 20), 0.001, 0, "EPSG:4326"),
        ((100, 20), 0.1, 30, "EPSG:4326"),
        ((100, 20), 0.02, 0.01, None),
        ((100, 20), 1.0, 30, None),
        ((0, 0), 0.02, 0.5, None),
    ],
)
def test_tables_and_rasters_are_taken_for_degrees_alike(name, corner, step, rise, crs, tmp_path):
    xs, ys = np.add.outer(corner, step * np.arange(9))
    heights = 50 + rise * np.arange(9)
    if name == "a.asc":
        head = f"ncols 9\nnrows 9\nxllcenter {xs[0]}\nyllcenter {ys[0]}\ncellsize {step}\n"
        text = head + (" ".join(map(str, heights)) + "\n") * 9
    else:
        rows = (f"{x},{y},{z}" for x, z in zip(xs, heights, strict=True) for y in ys)
        text = "x,y,z\n" + "\n".join(rows)
    assert read(tmp_path, text, name=name, cell_size=None).map_position.crs == crs


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("Dear Sir,\nthe survey follows.", {}, "three numbers"),
        (table("{e},{n},{z}", below="412001,5611001,12O0.5"), {}, "Line 31 has '12O0.5'"),
        (table("{e},{n},{z}", above="412001.5,ca. 5611001,1200\n"), {}, "Line 1 has 'ca. 56"),
        (table("{e},{n},{z}", below="#REF!,5611001,1200"), {}, "Line 31 has '#REF!'"),
        ("\n".join([" ".join("5" * 20)] * 20), {}, "20 numbers and no headings"),
        ("1,200\t15\t3\n1,300\t20\t4\n900\t70\t5", {}, "comma in 1,200"),
        (FORMS["bare"], {"columns": "PNE"}, "one each of E, N and Z"),
        (FORMS["bare"], {"columns": "PNEZ"}, "No row has numbers"),
        (FORMS["bare"], {"height_range": (0, 9)}, "does not apply"),
        (FORMS["bare"], {"crs": "EPSG:4326"}, "cannot be longitude"),
    ],
    ids=range(10),
)
def test_a_refusal_names_the_file_and_the_cause(text, options, cause, tmp_path):
    with pytest.raises(ew.EarthworksError, match=f"points.csv.*{cause}"):
        read(tmp_path, text, **options)


def test_the_command_line_makes_a_heightmap_of_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(table("{p},{n},{e},{z}", corner=STATE_PLANE))
    command = ["convert", "a.csv", "--cell-size", "2", "-o", "a.asc"]
    assert (cli.main(command), cli.main([*command, "--columns", "PNEZ"])) == (1, 0)
    assert_is_the_slope(ew.read_heightmap("a.asc"), STATE_PLANE)
