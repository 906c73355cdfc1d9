"""The New Terrain operator."""

import bpy
import numpy as np
import pytest

import earthworks as ew


def new(**options):
    assert bpy.ops.earthworks.new_terrain(**options) == {"FINISHED"}
    return ew.Terrain.of(bpy.context.active_object)


def test_its_vertices_are_a_scripts_ground_round_the_origin():
    (tile,) = new(kind="HILLS", size=100, cell_size=0.8, height=9, seed=4).tiles
    wanted = ew.generate(kind="hills", size=100, cell_size=0.8, height=9, seed=4)
    places = np.array([tile.matrix_world @ vertex.co for vertex in tile.data.vertices])
    cols, rows = np.rint((places[:, :2] + 50) / 0.8).astype(int).T
    assert len(places) == 126**2 and (places[:, :2].min(), places[:, :2].max()) == (-50, 50)
    np.testing.assert_allclose(places[:, 2], wanted.heights[rows, cols], atol=1e-5)


@pytest.mark.parametrize(("samples", "preset"), [("505", "unreal"), ("257", "unity")])
def test_an_engine_takes_its_size_without_resampling(samples, preset, tmp_path):
    ground = new(kind="FLAT", samples=samples).heightfield()
    assert ground.heights.shape == (int(samples),) * 2
    assert "Resampled" not in str(ew.write_heightmap(ground, tmp_path / "a.r16", preset=preset))


def test_the_default_size_is_metres_at_any_unit_scale():
    bpy.context.scene.unit_settings.scale_length = 0.01
    ground = new(samples="257").heightfield()
    assert ground.cell_size == pytest.approx((400, 400))
    assert 4_000 < ground.heights.max() < 7_000


@pytest.mark.parametrize(
    "options", [{"size": 0}, {"cell_size": 0}, {"cell_size": 0.001}, {"height": -3}]
)
def test_a_refusal_leaves_nothing(options):
    before = bpy.data.objects.keys(), bpy.data.palettes.keys()
    with pytest.raises(RuntimeError, match=r"must|over the limit"):
        new(**options)
    assert (bpy.data.objects.keys(), bpy.data.palettes.keys()) == before
