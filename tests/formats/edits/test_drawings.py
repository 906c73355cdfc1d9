"""CAD drawings, whose outlines are loose lines on layers."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.formats.edits.reader import read_edits_file
from earthworks.formats.vectors.readers import list_layers
from support import box, positions
from support.files import feature, geojson
from support.vectors import dxf, dxf_line, entity, in_utm, mapped, polyline

FLAT = ew.Heightfield(np.zeros((101, 101)))


def sides(layer, corners):
    pairs = [(corners[index - 1], corners[index]) for index in (2, 0, 3, 1)]
    return [dxf_line(layer, *pair[:: (-1) ** index]) for index, pair in enumerate(pairs)]


def test_lines_and_an_arc_make_one_pad_and_the_rest_one_road(tmp_path):
    corners = [(60.5, 20.5, 5), (20.5, 20.5, 5), (20.5, 60.5, 5), (60.5, 60.5, 5)]
    path = dxf(
        tmp_path / "a.dxf",
        dxf_line("Zufahrt", (5, 80, 1), (50, 80, 2)),
        *(dxf_line("Fläche", corners[k], corners[k + 1]) for k in (2, 0, 1, 0)),
        entity("ARC", "Fläche", (10, 60.5), (20, 40.5), (30, 5), (40, 20), (50, 270), (51, 90)),
        dxf_line("Zufahrt", (90, 90, 3), (50, 80.01, 2)),
        entity("TEXT", "Notes", (10, 9), (20, 9), (40, 2), (1, "Pad")),
        [*polyline("Frame", box(0, 0, 99, 99), closed=True), (67, 1)],
    )
    assert list(list_layers(path)) == ["Fläche", "Zufahrt"]
    pad, road = ew.read_edits(path, FLAT, width=4.0)
    np.testing.assert_allclose(road.points, [(5, 80, 1), (50, 80, 2), (90, 90, 3)], atol=0.011)
    shape = shapely.box(20.5, 20.5, 60.5, 60.5) | shapely.Point(60.5, 40.5).buffer(20, 64)
    assert np.array_equal(
        FLAT.apply(pad).heights == 5, shapely.contains_xy(shape, *positions(FLAT))
    )
    assert read_edits_file(path, FLAT, layer="zufahrt", width=4.0).names == ("Zufahrt 1",)


def test_an_outline_within_another_lies_on_top_and_a_hatch_is_its_border(tmp_path):
    inner = box(30, 30, 50, 50)
    ring = [pair for point in inner[::-1] for pair in zip((10, 20), point, strict=True)]
    border = [(91, 1), (92, 2), (72, 0), (73, 1), (93, 4), *ring, (97, 0)]
    path = dxf(
        tmp_path / "a.dxf",
        polyline("A", inner, closed=True, elevation=7),
        entity("HATCH", "B", (10, 0), (20, 0), (30, 7), (2, "SOLID"), (70, 1), *border),
        polyline("A", box(10, 10, 90, 90), closed=True, elevation=3),
    )
    edits = ew.read_edits(path, FLAT)
    assert (len(edits), *FLAT.apply(edits).height_at([(20, 20), (40, 40)])) == (2, 3, 7)


def test_outlines_can_be_switched_on_for_a_map_and_off_for_a_drawing(tmp_path):
    corners = box(20, 20, 60, 50)
    drawing = dxf(tmp_path / "a.dxf", *sides("A", corners))
    lines = [[corners[index - 1], corners[index]] for index in range(4)]
    chart = geojson(tmp_path / "a.json", feature("MultiLineString", lines))
    for path, outlines, is_area in (
        (drawing, None, True), (drawing, False, False), (chart, None, False), (chart, True, True)
    ):  # fmt: skip
        (edit,) = ew.read_edits(path, FLAT, outlines=outlines, width=4.0)
        assert (isinstance(edit, ew.Area), edit.closed) == (is_area, True)
        assert shapely.Polygon(edit.lines[0]).equals(shapely.Polygon(corners))


@pytest.mark.filterwarnings("ignore:.*Its unit is")
@pytest.mark.parametrize("on_a_map", [False, True])
@pytest.mark.parametrize(("code", "drawn_in"), [(4, 0.001), (2, 0.3048), (6, 1), (4, 1), (1, 1)])
def test_the_unit_is_believed_unless_it_is_a_templates_and_wrong(
    tmp_path, on_a_map, code, drawn_in
):
    corners = box(20, 20, 60, 50, 404.0)
    given = np.divide(in_utm(corners) if on_a_map else corners, drawn_in).tolist()
    path = dxf(tmp_path / "a.dxf", *sides("A", given), unit=code)
    (pad,) = ew.read_edits(path, mapped() if on_a_map else FLAT)
    np.testing.assert_allclose(sorted(pad.rings[0].round(4).tolist()), sorted(corners), atol=1e-4)
