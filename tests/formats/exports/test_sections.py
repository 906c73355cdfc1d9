"""Sections and volumes by station, against closed forms; and their tables and drawing."""

import csv
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import earthworks as ew
from earthworks import cli
from earthworks.formats.exports.sections import export_sections
from support import box, hills
from support.files import refused

FLAT = ew.Heightfield(np.full((151, 151), 100.0), cell_size=2.0)
SLOPES = {"width": 8.0, "cut_angle": 45.0, "fill_angle": 45.0, "ends": "flat"}
SVG = "{http://www.w3.org/2000/svg}"


def measure(edit, ground=FLAT, interval=20.0):
    return ew.resolve(edit, ground)[0].sections(interval=interval)


@pytest.fixture(scope="module")
def ramp():
    """From a cut of 5 m to a fill of 5 m over 200 m, with a bridge."""
    line = [(50, 150, 95), (250, 150, 105)]
    return measure(ew.Corridor(line, structures=[("bridge", 150, 180)], **SLOPES))


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))


def test_a_ramp_has_the_areas_and_volumes_of_its_prisms(ramp):
    depths = np.abs(ramp.stations - 100) / 20
    areas = 8 * depths + depths**2
    np.testing.assert_allclose(ramp.cut_areas[:6], areas[:6], atol=0.05)
    np.testing.assert_allclose(ramp.fill_areas[5:8], areas[5:8], atol=0.05)
    volumes = np.abs(np.diff(20 * (4 * depths**2 + depths**3 / 3), prepend=np.nan))
    np.testing.assert_allclose(ramp.cut[2:6], volumes[2:6], rtol=0.005)
    np.testing.assert_allclose(ramp.fill[6:8], volumes[6:8], rtol=0.005)
    assert (ramp.kinds[8], ramp.fill_areas[8], ramp.cut[0]) == ("bridge", 0, 0)


def test_a_ring_in_a_bowl_has_the_volumes_of_pappus():
    """Its banks are cones, so the cross-sections times the interval would be 10% out."""
    angles = np.radians(np.arange(0, 360, 2))
    around = np.column_stack([np.cos(angles), np.sin(angles)])
    radii = np.hypot(*(np.indices((301, 301)) - 150.0))
    bowl = ew.Heightfield(100 + (radii - 40) / 2)
    found = measure(ew.Corridor(150 + 40 * around, closed=True, height=100.0, **SLOPES), bowl)
    # Each side is a triangle with corners at offsets of 0, 4 and 8 m: 8 m², centred 4 m out.
    np.testing.assert_allclose(found.cut[1:-1], 8 * 20 * 44 / 40, rtol=0.01)
    np.testing.assert_allclose(found.fill[1:-1], 8 * 20 * 36 / 40, rtol=0.01)
    offsets, ground, finished = found.cross[3]
    assert (ground > finished)[(offsets > 1) & (offsets < 7)].all()  # the outside is on the right


def test_the_volumes_of_hairpins_add_up_to_the_edits_own():
    ground = hills((201, 201))
    line = [(20, 20), (150, 30), (160, 40), (150, 50), (40, 55), (30, 70), (170, 150)]
    pad = ew.Area(box(80, 10, 120, 40), preset="pad")
    road = ew.resolve([pad, ew.Corridor(line, preset="road", natural=True)], ground)[1]
    found = road.sections()
    expected = road.volumes.cut, road.volumes.fill
    np.testing.assert_allclose((found.cut.sum(), found.fill.sum()), expected, rtol=0.01)


def test_a_cross_section_stops_short_of_the_next_leg():
    line = [(50, 100), (250, 100), (250, 120), (50, 120)]
    found = measure(ew.Corridor(line, height=103.0, **SLOPES))
    assert found.fill_areas[4] == pytest.approx(33, abs=0.05)


@pytest.mark.parametrize("interval", [0, -1, 1e-9, np.nan, "wide"])
def test_a_wrong_interval_is_refused(interval):
    with pytest.raises(ew.EarthworksError, match="interval"):
        measure(ew.Corridor([(0, 0, 0), (90, 0, 0)], width=8.0), interval=interval)


def test_an_area_is_refused():
    with pytest.raises(ew.EarthworksError, match="area has no sections"):
        measure(ew.Area(box(0, 0, 9, 9), height=3.0))


def test_the_tables_hold_the_stations_and_the_offsets(ramp, tmp_path):
    stations, cross = map(read_table, ew.write_sections(ramp, tmp_path / "a.csv"))
    assert [row["Station (m)"] for row in stations] == list(range(0, 201, 20))
    wanted = "X (m)", "Ground (m)", "Design (m)", "Grade (%)", "Structure"
    assert [stations[8][name] for name in wanted] == [210, 100, 103, 5, "bridge"]
    for row in (row for row in cross if row["Station (m)"] == 40):
        expected = np.clip(97 + abs(row["Offset (m)"]) - 4, 97, 100)
        assert row["Finished (m)"] == pytest.approx(expected, abs=0.01)


def test_the_drawing_is_to_its_scales_and_a_name_stays_text(ramp, tmp_path):
    (path,) = ew.write_sections(ramp, tmp_path / "a.svg", name="<script>&\1")
    root = ElementTree.parse(path).getroot()
    texts = [each.text or "" for each in root.iter(f"{SVG}text")]
    assert {"<script>& ", "0+160", "0+160 bridge", "0+150 to 0+180"} <= set(texts)
    assert root.get("width") == f"{root.get('viewBox').split()[2]}mm"
    scales = re.search(r"Horizontal scale 1:([\d,]+), vertical scale 1:([\d,]+)", " ".join(texts))
    along, up = (float(each.replace(",", "")) for each in scales.groups())
    grade_line = next(each for each in root.iter(f"{SVG}polyline") if each.get("stroke-dasharray"))
    points = np.array(re.split("[ ,]", grade_line.get("points")), float).reshape(-1, 2)
    np.testing.assert_allclose(points[-1] - points[0], (200_000 / along, -10_000 / up), atol=0.02)


def test_voids_and_many_strips_are_drawn(tmp_path):
    heights = FLAT.heights.copy()
    heights[:, 100:] = np.nan
    road = ew.Corridor([(-20, 150, 98), (330, 150, 103)], **SLOPES)
    found = measure(road, ew.Heightfield(heights, 2.0), interval=2.5)
    for name in "a.svg", "a.csv":
        for path in ew.write_sections(found, tmp_path / name):
            assert "nan" not in path.read_text(encoding="utf-8")
    assert (tmp_path / "a.svg").read_text(encoding="utf-8").count("Chainage") == 2


def test_the_command_line_finds_a_corridor_by_name_or_place(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    ew.write_heightmap(FLAT, "dem.tif")
    roads = [ew.Corridor([(50, y, 102), (250, y, 102)], **SLOPES) for y in (50, 150)]
    ew.write_edits(roads, "roads.json", FLAT, names=["Low", "High"])
    command = "sections dem.tif --edits roads.json -o a.csv --interval 50 --json"
    assert cli.main(command.split()) == 1
    assert "one of 1 (Low), 2 (High)" in capfd.readouterr().err
    for choice in "High", "2":
        assert cli.main([*command.split(), "--edit", choice]) == 0
        facts = json.loads(capfd.readouterr().out)
        assert (facts["name"], facts["stations"]) == ("High", 5)
    assert read_table(tmp_path / "a.csv")[2]["Fill (m³)"] == pytest.approx(20 * 50, rel=0.005)


def test_a_table_that_was_not_named_is_replaced_only_if_it_is_unchanged(ramp, tmp_path):
    for _ in range(2):
        _, beside = ew.write_sections(ramp, tmp_path / "a.csv")
    beside.write_bytes(beside.read_bytes() + b"My own sums")
    with refused(tmp_path, r"a_cross_sections\.csv: The export would replace"):
        ew.write_sections(ramp, tmp_path / "a.csv")


def test_the_drawings_of_several_corridors_are_written_all_or_none(ramp, tmp_path):
    (tmp_path / "a_2.svg").write_text("<svg/>")
    with refused(tmp_path, r"a_2\.svg: The export would replace"):
        export_sections([ramp, ramp], tmp_path / "a.svg", "", "m")
    paths = export_sections([ramp, ramp], tmp_path / "b.svg", "", "m")
    assert [each.name for each in paths] == ["b_1.svg", "b_2.svg"]
