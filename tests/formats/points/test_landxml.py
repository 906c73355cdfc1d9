"""LandXML's surfaces, and the data that they are made of."""

import shlex

import numpy as np
import pytest

import earthworks as ew
from earthworks import cli
from support.surveys import (
    CORNER,
    FOOT,
    format_points,
    format_surface,
    ground,
    landxml,
    measure_error,
    strew,
    triangles,
)

ORIGIN = np.array([*CORNER, 0])


def read(path, **options):
    return ew.read_heightmap(path, **{"cell_size": 2.0} | options)


def ditch(x, y):
    return 100 + np.minimum(np.abs(x - 28), 4) + 0.1 * y


def test_the_triangles_are_kept_exactly_with_their_creases(tmp_path):
    path = landxml(tmp_path / "a.xml", format_surface("A", triangles(ditch) + ORIGIN))
    assert measure_error(read(path, cell_size=0.5), ditch, CORNER, margin=0) < 1e-4


def test_invisible_faces_are_not_ground(tmp_path):
    outside = [[(60, 0, 246), (300, 30, 900), (60, 60, 244)]]
    field = read(landxml(tmp_path / "a.xml", format_surface("A", triangles(), outside)))
    assert field.grid.bounds.size == (60, 60) and field.heights.max() < 248.01


@pytest.mark.parametrize(
    ("units", "code", "drawn_in", "unit"),
    [
        ('Imperial linearUnit="USSurveyFoot"', 2227, FOOT, FOOT),
        ('Imperial linearUnit="foot"', None, 0.3048, 0.3048),
        ('Imperial linearUnit="USSurveyFoot"', 32632, FOOT, 1),
        ('Metric linearUnit="millimeter"', None, 0.001, 1),
    ],
)
def test_its_units_and_its_map_are_honoured(tmp_path, units, code, drawn_in, unit):
    head = f"<Units><{units}/></Units>" + f'<CoordinateSystem epsgCode="{code}"/>' * bool(code)
    faces = triangles() / drawn_in + ORIGIN
    field = read(landxml(tmp_path / "a.xml", format_surface("A", faces), head=head))
    assert field.map_position.crs == (code and f"EPSG:{code}")
    assert measure_error(field, corner=np.multiply(CORNER, drawn_in / unit), unit=unit) < 0.03


def test_surfaces_side_by_side_are_joined_and_a_design_is_laid_in_only_if_named(tmp_path):
    pit = triangles(lambda x, _: 230 + 0 * x, 12, 24)
    halves = format_surface("West", triangles(east=32)), format_surface("East", triangles(west=32))
    path = landxml(tmp_path / "a.xml", format_surface("Pit", pit), *halves)
    with pytest.warns(ew.EarthworksWarning, match="'West', 'East', and not 'Pit'"):
        assert measure_error(read(path)) < 0.03
    dug = read(path, layer=["pit", "West", "East"])
    assert measure_error(dug, lambda x, y: np.where(abs(x - 18) <= 6, 230, ground(x, y))) < 0.03
    with pytest.raises(ew.EarthworksError, match="Its layers are 'Pit', 'West', 'East'"):
        read(path, layer="Road")


def test_the_command_line_names_several_surfaces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    halves = format_surface("West", triangles(east=32)), format_surface("East", triangles(west=32))
    landxml(tmp_path / "a.xml", *halves)
    assert cli.main(shlex.split("convert a.xml --layer West --layer East -o a.asc")) == 0
    assert measure_error(ew.read_heightmap("a.asc")) < 0.03


def test_a_surface_with_no_faces_is_fitted_to_its_points_and_break_lines(tmp_path):
    lines = "".join(
        f"<Breakline><PntList3D>{format_points((x, y, ditch(x, y)) for y in (0, 60))}</PntList3D>"
        "</Breakline>"
        for x in (23, 24, 28, 32, 33)
    )
    spots = format_points((x, y, ditch(x, y)) for x, y, _ in strew(200) if abs(x - 28) > 6)
    data = (
        f"<DataPoints><PntList3D>{spots}</PntList3D></DataPoints><Breaklines>{lines}</Breaklines>"
    )
    path = landxml(tmp_path / "a.xml", f"<Surface><SourceData>{data}</SourceData></Surface>")
    assert measure_error(read(path, cell_size=1.0), ditch) < 0.5


def test_loose_points_are_ground_if_there_is_no_surface(tmp_path):
    points = "".join(f"<CgPoint>{format_points([each])}</CgPoint>" for each in strew(300))
    path = landxml(tmp_path / "a.xml", head=f"<CgPoints>{points}<CgPoint>1 2</CgPoint></CgPoints>")
    assert measure_error(read(path)) < 0.1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</LandXML>", "", "cut short"),
        ("LandXML", "gpx", "not LandXML"),
        ('id="7"', 'id="8"', "a face has the point 7"),
        ('"meter"', '"rod"', "unit 'rod' is not known"),
        ("<F>", '<F i="1">', "no surface and no points"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, old, new, cause):
    path = landxml(tmp_path / "a.xml", format_surface("A", triangles(step=20)))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ew.EarthworksError, match=f"a.xml: .*{cause}"):
        read(path)


@pytest.mark.parametrize("entity", ["&outside;", "&grown9;"])
def test_no_entity_reads_another_file_or_grows_without_limit(tmp_path, entity):
    (other := tmp_path / "other.txt").write_text("1 2 3")
    declared = f'<!ENTITY outside SYSTEM "{other.as_uri()}"><!ENTITY grown0 "{"1 2 3 " * 50}">'
    declared += "".join(f'<!ENTITY grown{at + 1} "{f"&grown{at};" * 9}">' for at in range(9))
    content = f"<LandXML><CgPoints><CgPoint>{entity}</CgPoint></CgPoints></LandXML>"
    (tmp_path / "a.xml").write_text(f"<!DOCTYPE LandXML [{declared}]>{content}")
    with pytest.raises(ew.EarthworksError, match=r"undefined entity|amplification"):
        read(tmp_path / "a.xml")
