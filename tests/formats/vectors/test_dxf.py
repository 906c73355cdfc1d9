"""A drawing's blocks, curves and coordinate systems, against their closed forms."""

import ezdxf
import numpy as np
import pytest

import earthworks as ew
from earthworks.formats.vectors.readers import list_layers, read_features
from support.vectors import dxf, dxf_line


@pytest.fixture
def document():
    return ezdxf.new()


def read(document, folder, **options):
    document.saveas(folder / "a.dxf")
    return read_features(folder / "a.dxf", **options).features


@pytest.mark.parametrize("kind", ["arc", "bulge", "old bulge"])
@pytest.mark.parametrize("up", [1, -1])
def test_an_arc_is_round_and_mirrored_with_its_coordinate_system(document, tmp_path, kind, up):
    model, system = document.modelspace(), {"extrusion": (0, 0, up)}
    ends = [(900, 0, 1), (100, 0, 0)]
    if kind == "arc":
        model.add_arc((500, 0, 7), 400, 0, 180, dxfattribs=system)
    elif kind == "bulge":
        model.add_lwpolyline(ends, "xyb", dxfattribs=system | {"elevation": 7})
    else:
        model.add_polyline2d(ends, "xyb", dxfattribs=system | {"elevation": (0, 0, 7)})
    ((line,),) = (each.lines for each in read(document, tmp_path))
    x, y, z = (line - (500 * up, 0, 0)).T
    np.testing.assert_allclose(np.hypot(x, y), 400, atol=0.005)
    assert (z == 7 * up).all() and y.min() > -1e-6 and np.ptp(x) == pytest.approx(800)
    assert np.hypot(np.diff(x), np.diff(y)).max() < 400 * np.radians(2.5)


def test_a_smoothed_polyline_does_not_go_through_its_control_points(document, tmp_path):
    line = document.modelspace().add_polyline2d([(0, 0), (5, 50), (5, 1), (10, 0)])
    line.vertices[1].dxf.flags = 16
    assert read(document, tmp_path)[0].lines[0][:, :2].tolist() == [[0, 0], [5, 1], [10, 0]]


def test_blocks_are_nested_scaled_turned_and_repeated(document, tmp_path):
    document.blocks.new("Bay", base_point=(1, 0)).add_line((1, 0), (2, 1))
    document.blocks.new("Row").add_blockref("Bay", (10, 0), {"xscale": 3}).grid((1, 2), (0, 5))
    document.blocks["Row"].add_blockref("Row", (0, 0))
    document.modelspace().add_blockref("Row", (100, 0, 4), {"rotation": 90, "layer": "Bays"})
    features = read(document, tmp_path)
    expected = [[(100, y, 4), (99, y + 3, 4)] for y in (10, 15)]
    np.testing.assert_allclose([each.lines[0] for each in features], expected)
    assert {each.layer for each in features} == {"Bays"}


def test_freezing_hides_a_whole_block_and_switching_off_only_its_own_parts(document, tmp_path):
    document.layers.add("Frozen").freeze()
    document.layers.add("Off").off()
    block, model = document.blocks.new("Two"), document.modelspace()
    block.add_line((0, 0), (1, 0))
    block.add_line((0, 0), (2, 0), {"layer": "Shown"})
    model.add_blockref("Two", (0, 10), {"layer": "Frozen"})
    model.add_blockref("Two", (0, 20), {"layer": "Off"})
    model.add_line((0, 30), (3, 30), {"invisible": 1})
    assert [each.lines[0][1, :2].tolist() for each in read(document, tmp_path)] == [[2, 20]]
    assert list_layers(tmp_path / "a.dxf") == {"Frozen": False, "Off": False, "Shown": True}


def test_a_drawing_that_ends_within_its_header_is_refused(tmp_path):
    (tmp_path / "a.dxf").write_text("0\nSECTION\n2\nHEADER\n9\n$ACADVER\n")
    with pytest.raises(ew.EarthworksError, match="cut short"):
        read_features(tmp_path / "a.dxf")


def test_lines_may_be_padded(tmp_path):
    path = dxf(tmp_path / "a.dxf", dxf_line("Höhe", (0, 0, 1), (5, 0, 1)), unit=2)
    path.write_bytes(path.read_bytes().replace(b"\r", b"   \r"))
    drawing = read_features(path)
    assert (drawing.unit, [each.layer for each in drawing.features]) == (0.3048, ["Höhe"])


def test_a_hatch_keeps_its_hole(document, tmp_path):
    paths = document.modelspace().add_hatch().paths
    for side in 2, 9:
        paths.add_polyline_path([(-side, -side), (side, -side), (side, side), (-side, side)])
    ((outer, hole),) = read(document, tmp_path)[0].polygons
    assert (outer.max(), hole.max(), len(outer)) == (9, 2, 5)


def test_blocks_that_multiply_past_the_limit_are_refused(document, tmp_path):
    document.blocks.new("Dot").add_point((0, 0))
    document.modelspace().add_blockref("Dot", (0, 0)).grid((2000, 2000), (1, 1))
    with pytest.raises(ew.EarthworksError, match="over 1,000,000 features"):
        read(document, tmp_path)


def test_blocks_that_are_nested_too_deeply_are_refused(document, tmp_path):
    for depth in range(600):
        document.blocks.new(f"B{depth}").add_blockref(f"B{depth + 1}", (0, 0))
    document.modelspace().add_blockref("B0", (0, 0))
    with pytest.raises(ew.EarthworksError, match="damaged"):
        read(document, tmp_path)


def test_an_insert_with_no_name_is_refused(document, tmp_path):
    document.modelspace().add_blockref("Gone", (0, 0)).dxf.discard("name")
    with pytest.raises(ew.EarthworksError, match="names no block"):
        read(document, tmp_path)
