"""Ground from drawings, as CAD shows them."""

import ezdxf
import numpy as np
import pytest
import shapely

import earthworks as ew
from support.surveys import ground, measure_error, strew, triangles
from support.vectors import dxf, entity, table


def read(document, folder, form="asc", **options):
    document.saveas(folder / "a.dxf", fmt=form)
    return ew.read_heightmap(folder / "a.dxf", **{"cell_size": 2.0} | options)


def begin(unit=6):
    document = ezdxf.new(units=unit)
    return document, document.modelspace()


def add_faces(model, faces, layer="TIN"):
    for face in faces:
        model.add_3dface(face, {"layer": layer})


def ramp(x, y):
    return 240 + 0.1 * y


@pytest.mark.parametrize(("own", "vertex"), [(30, None), (38, None), (None, 30)])
def test_a_flat_polyline_has_its_height_wherever_programs_put_it(tmp_path, own, vertex):
    parts = []
    for y in range(0, 61, 10):
        point = {10: 0, 20: 0, 30: 0} | ({own: ramp(0, y)} if own else {})
        parts.append(entity("POLYLINE", "A", (66, 1), *point.items()))
        height = [(vertex, ramp(0, y))] * bool(vertex)
        parts += [entity("VERTEX", "A", (10, x), (20, y), *height) for x in (0, 60)]
        parts.append(entity("SEQEND", "A"))
    field = ew.read_heightmap(dxf(tmp_path / "a.dxf", *parts), cell_size=2.0)
    assert measure_error(field, ramp) < 0.05


@pytest.mark.parametrize("kind", ["polygon mesh", "polyface", "mesh", "block"])
def test_every_kind_of_mesh_is_a_surface(tmp_path, kind):
    document, model = begin()
    faces = triangles(step=6)
    if kind == "polygon mesh":
        mesh = model.add_polymesh((4, 11))
        for m, n in np.ndindex(4, 11):
            mesh.set_mesh_vertex((m, n), (20 * m, 6 * n, ground(20 * m, 6 * n)))
    elif kind == "polyface":
        model.add_polyface().append_faces(faces)
    elif kind == "mesh":
        with model.add_mesh().edit_data() as data:
            for face in faces.tolist():
                data.add_face(face)
    else:
        add_faces(document.blocks.new("Site"), (faces - (5, 5, 200)) / 2)
        model.add_blockref("Site", (5, 5, 200)).set_scale(2)
    assert measure_error(read(document, tmp_path), margin=0) < 0.07


@pytest.mark.parametrize(("unit", "scale"), [(2, 0.3048), (4, 0.001)])
def test_a_binary_drawing_has_its_unit(tmp_path, unit, scale):
    document, model = begin(unit)
    add_faces(model, triangles(step=6) / scale)
    field = read(document, tmp_path, "bin")
    assert measure_error(field, unit=scale if unit == 2 else 1) < 0.07


@pytest.mark.parametrize(
    ("unit", "scale", "label"),
    [(6, 1, "{:.2f}".format), (4, 1000, "RL +{:.3f} m".format), (4, 1000, lambda z: int(z * 1000))],
)
def test_spot_levels_come_from_attributes_and_not_from_the_heights_of_trees(
    tmp_path, unit, scale, label
):
    document, model = begin(unit)
    document.blocks.new("Mark").add_circle((0, 0), 3 * scale)
    for index, (x, y, z) in enumerate(strew(200)):
        mark = model.add_blockref("Mark", (x * scale, y * scale))
        mark.add_attrib(*(("LEVEL", str(label(z))) if index % 9 else ("HEIGHT", "12")))
    assert measure_error(read(document, tmp_path)) < 0.15


@pytest.mark.parametrize("as_block", [False, True])
def test_a_crown_is_a_spot_height_at_its_trunk(tmp_path, as_block):
    document, model = begin()
    document.blocks.new("Tree").add_circle((0, 0), 6)
    for place in strew(200):
        model.add_blockref("Tree", place) if as_block else model.add_circle(place, 6)
    assert measure_error(read(document, tmp_path)) < 0.15


def test_circles_round_a_summit_are_contours(tmp_path):
    document, model = begin()
    for radius in range(4, 45, 4):
        model.add_circle((30, 30, 100 - radius / 2), radius)
    field = read(document, tmp_path)
    assert measure_error(field, lambda x, y: 100 - np.maximum(np.hypot(x - 30, y - 30), 3) / 2) < 1


def test_a_surface_wins_over_lines_and_roofs_and_the_points_beyond_it_count(tmp_path):
    document, model = begin()
    add_faces(model, triangles(east=40))
    add_faces(model, triangles(lambda x, _: 260 + 0 * x, 8, 16), "Roofs")
    model.add_lwpolyline([(5, 5), (35, 5), (35, 50)], dxfattribs={"elevation": 243})
    for place in strew(120, 40, 60):
        model.add_point(place)
    with pytest.warns(ew.EarthworksWarning, match="surface 'TIN', and not 'Roofs'"):
        assert measure_error(read(document, tmp_path)) < 0.1


def test_a_gis_files_triangles_are_a_surface(tmp_path):
    def fold(x, _):
        return 100 + np.abs(x - 20)

    path = table(tmp_path / "a.gpkg", shapely.polygons(triangles(fold, step=20)))
    assert measure_error(ew.read_heightmap(path, cell_size=2.0), fold, margin=0) < 1e-4


def test_hidden_layers_count_only_if_named(tmp_path):
    document, model = begin()
    document.layers.add("Old").freeze()
    add_faces(model, triangles(east=32), "West")
    add_faces(model, triangles(west=32), "East")
    add_faces(model, triangles(ramp, -20, 80, 20), "OLD")
    assert measure_error(read(document, tmp_path)) < 0.03
    assert measure_error(read(document, tmp_path, layer=("west", "east"))) < 0.03
    assert measure_error(read(document, tmp_path, layer="old"), ramp) < 1e-4


def test_what_only_cad_can_read_is_named(tmp_path):
    path = dxf(tmp_path / "a.dxf", entity("AECC_TIN_SURFACE", "A"), entity("MTEXT", "A"))
    with pytest.raises(ew.EarthworksError, match=r"read: 1 AECC_TIN_SURFACE\. .*LandXML"):
        ew.read_heightmap(path)
