"""A profile that Blender sweeps along a centre line lies on the graded ground."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import ground_from, hills
from support.blender import curve, live

TURN = np.linspace(0, 1.5 * np.pi, 60)
#: It climbs at 20% through three quarters of a turn.
RAMP = np.column_stack([40 + 25 * np.cos(TURN), 40 + 25 * np.sin(TURN), 5 * TURN])
LOOP = np.column_stack([40 + 25 * np.cos(TURN * 1.31), 40 + 25 * np.sin(TURN * 1.31), np.sin(TURN)])


def swept(line, width):
    line.data.bevel_mode = "OBJECT"
    line.data.bevel_object = curve([(-width / 2, 0, 0), (width / 2, 0, 0)], closed=False)
    live()
    mesh = line.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    return np.array([line.matrix_world @ vertex.co for vertex in mesh.vertices])


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(
    ("line", "options"),
    [
        (RAMP, {}),
        (RAMP, {"tilt": np.linspace(-15, 15, 60)}),
        (RAMP, {"tilt": 8, "target": "follow", "smoothing": 10.0}),
        (LOOP, {"tilt": 8, "closed": True}),
    ],
    ids=["level", "banked", "following", "loop"],
)
def test_a_swept_road_lies_on_the_ground(line, options, mirror):
    terrain = ew.Terrain.create(ground_from(lambda x, y: 0.1 * x, 80, 0.5))
    edit = terrain.add_edit(ew.Corridor(line, width=6.0, margin=1.0, **options))
    if mirror < 0:
        terrain.root.scale.x, terrain.root.location.x = -1, 80
    ribbon = swept(edit.centre_line(), 6.0)[8:-8]
    np.testing.assert_allclose(terrain.height_at(ribbon), ribbon[:, 2], atol=0.03)


def test_it_widens_with_the_road():
    terrain = ew.Terrain.create(ground_from(lambda x, y: 0.1 * x, 80, 2.0))
    road = ew.Corridor([(10, 40), (70, 40)], width=4.0, radius=[1, 4], target="follow")
    x, y, _ = swept(terrain.add_edit(road).centre_line(), 4.0).T
    np.testing.assert_allclose(np.abs(y - 40), 2 + (x - 10) / 10, atol=1e-3)


def test_a_relative_line_lies_on_the_ground():
    terrain = ew.Terrain.create(ground_from(lambda x, y: 50 + 3 * np.sin(x / 9), 80, 1.0))
    ditch = ew.Corridor([(10, 40), (70, 40)], width=4.0, target="relative", offset=-1.0)
    x, _, z = swept(terrain.add_edit(ditch).centre_line(), 1.0).T
    np.testing.assert_allclose(z, 50 + 3 * np.sin(x / 9), atol=0.01)


def test_what_is_made_has_its_matrix_before_any_update():
    terrain = ew.Terrain.create(ground_from(lambda x, y: 0.1 * x, 80, 2.0))
    terrain.root.location = 3, 4, 5
    edit = terrain.add_edit(ew.Corridor(RAMP, width=4.0, surface="road"))
    assert edit.curve.matrix_world == edit.curve.matrix_basis
    for make in edit.centre_line, terrain.add_contours, terrain.join:
        made = make()
        before = made.matrix_world.copy()
        live()
        assert made.matrix_world == before and before.translation.length > 1


def test_the_centre_line_lies_on_the_solved_road():
    terrain = ew.Terrain.create(hills())
    options = {"width": 6.0, "target": "follow", "max_grade": 0.05, "offset": -0.5}
    edit = terrain.add_edit(ew.Corridor([(5, 10), (90, 70)], **options))
    line = edit.centre_line()
    points = np.array([p.co[:3] for p in line.data.splines[0].points]) + line.location
    np.testing.assert_allclose(terrain.height_at(points), points[:, 2] - 0.5, atol=0.05)
    assert edit.steepest_grade == pytest.approx(0.05, abs=1e-3)
