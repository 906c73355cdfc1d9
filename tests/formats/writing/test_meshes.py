"""A light mesh, read back from its file and judged by rays."""

import json
import os
import struct

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks import cli
from earthworks.core.meshing import simplification
from support import box, ground_from, hills
from support.engines import read_glb
from support.meshes import cast, free_edges, normals, plan_of, top

ROAD = ew.Corridor([(-5, 20), (40, 35), (90, 25)], preset="road", width=6.0)
PAD = ew.Area(box(20, 52, 40, 70), height=104.0, cut_angle=45.0, fill_angle=35.0, surface="road")


@pytest.fixture
def written(tmp_path):
    def write(ground, edits=(), **options):
        ew.write_mesh(ground, tmp_path / "a.glb", edits, **{"texture_size": 16} | options)
        found = read_glb(tmp_path / "a.glb")
        return {name: each[0][..., [0, 2, 1]] * (1, -1, 1) for name, each in found.items()}

    return write


def content_of(path):
    raw = path.read_bytes()
    (size,) = struct.unpack_from("<I", raw, 12)
    return json.loads(raw[20 : 20 + size]), raw[28 + size :]


def places_on(ground, count=3000):
    bounds = ground.grid.bounds
    return np.random.default_rng(1).uniform(bounds[:2], bounds[2:], (count, 2))


@pytest.mark.parametrize(("cell", "tolerance"), [(1.0, 0.1), (8.0, 0.1), (1.0, 1.0)])
def test_it_is_one_closed_surface_within_the_tolerance(written, monkeypatch, cell, tolerance):
    monkeypatch.setattr(simplification, "_BLOCK_CELLS", round(32 / cell))
    ground = ground_from(lambda x, y: 100 + 5 * np.sin(x / 13) * np.cos(y / 9), 80, cell)
    mesh, places = written(ground, [ROAD, PAD], tolerance=tolerance), places_on(ground)
    solid = np.concatenate([mesh[name] for name in ("Ground", "Road", "Asphalt", "Road Markings")])
    hit, heights = cast(solid, places)
    assert sorted(hit) == list(range(len(places)))
    points = np.column_stack([places, ground.height_at(places)])
    errors = np.abs(heights - ew.apply_to_points(points, [ROAD, PAD], ground=ground)[hit])
    assert tolerance / 4 < np.percentile(errors, 99) < tolerance
    rim = free_edges(solid).mean(axis=1)[:, :2]
    assert np.isin(rim, (0, 80)).any(axis=1).all()
    pad = plan_of(mesh["Road"][mesh["Road"][..., 1].min(axis=1) > 50])
    assert pad.hausdorff_distance(shapely.box(20, 52, 40, 70)) < 0.02


def test_it_has_about_as_few_triangles_as_greedy_insertion_gives(written):
    """pydelatin 0.4 gave these heights 2,601 triangles, which missed them by 0.077 on the whole."""
    ground = hills()
    mesh, places = written(ground, tolerance=0.2)["Ground"], places_on(ground)
    assert np.sqrt(np.mean(np.square(top(mesh, places) - ground.height_at(places)))) < 0.077
    assert len(mesh) < 1.15 * 2601
    assert len(written(ground_from(lambda x, y: x / 3 + y / 7, 100, 1.0))["Ground"]) == 2


def test_ground_that_needs_every_sample_has_no_more_than_its_cells(written):
    heights = np.random.default_rng(0).integers(0, 30, (30, 30))
    assert len(written(ew.Heightfield(heights, 90.0))["Ground"]) < 1.03 * 2 * 29**2


def test_a_void_is_a_hole_with_its_own_outline_in_ground_and_paving(written):
    heights = hills().heights.copy()
    heights[30:41, 35:46] = np.nan
    mesh = written(ew.Heightfield(heights), ROAD)
    solid = np.concatenate([mesh[name] for name in ("Ground", "Asphalt", "Road Markings")])
    hole = shapely.box(0, 0, 96, 80).difference(plan_of(solid)).buffer(-0.01)
    assert hole.hausdorff_distance(shapely.box(34, 29, 46, 41)) < 0.12
    assert solid[..., 2].min() > 85


def test_walls_stand_upright_and_water_lies_level_over_its_bed(written):
    pad = ew.Area(box(10, -5, 30, 30), height=103.0, wall_height=5.0, cut_angle=45, fill_angle=45)
    pond = ew.Area(box(50, 50, 70, 70), height=99.0, preset="lake", depth=2.0)
    mesh = written(ground_from(lambda x, y: 100.0, 80, 10.0), [pad, pond], tolerance=0.5)
    assert np.allclose(top(mesh["Ground"], [(10.05, 20), (9.95, 20)]), (103, 100))
    assert (np.abs(normals(mesh["Wall"])[:, 2]) < 1e-4).mean() > 0.6
    assert mesh["Wall"][..., 1].min() == pytest.approx(0, abs=1e-4)
    assert np.allclose(mesh["Water"][..., 2], 99) and top(mesh["Ground"], [(60, 60)]) < 97.5


def test_far_out_on_a_map_it_lies_about_the_origin_and_says_where_that_is(written, tmp_path):
    mesh = written(hills(origin=(500_000.0, 5_200_000.0)))["Ground"]
    assert content_of(tmp_path / "a.glb")[0]["asset"]["extras"] == {"offset": [500_048, 5_200_040]}
    assert np.allclose(top(mesh, [(-40, -30)]), hills().height_at([(8, 10)]), atol=0.1)


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_the_texture_has_grass_in_the_south_rock_on_a_cliff_and_soil_on_a_pad(written, tmp_path):
    ground = ground_from(lambda x, y: 2 * (y - 60).clip(0), 80, 1.0)
    written(ground, ew.Area(box(50, 10, 70, 30), height=3.0), texture_size=80)
    content, data = content_of(tmp_path / "a.glb")
    view = content["bufferViews"][content["images"][0]["bufferView"]]
    (tmp_path / "a.png").write_bytes(data[view["byteOffset"] :][: view["byteLength"]])
    pixels = pytest.importorskip("rasterio").open(tmp_path / "a.png").read()[:, ::-1]
    # The sRGB of the layers' own colours.
    assert np.allclose(pixels[:, 20, 20], (97, 115, 64), atol=2)
    assert np.allclose(pixels[:, 70, 20], (116, 114, 109), atol=2)
    assert np.allclose(pixels[:, 20, 60], (116, 103, 79), atol=2)


def test_the_command_line_writes_the_same_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ew.write_heightmap(hills((41, 49), 2.0), "dem.asc")
    ew.write_edits(PAD, "pad.geojson", ground := ew.read_heightmap("dem.asc"))
    ew.write_mesh(ground, "a.glb", PAD, tolerance=0.3, texture_size=16)
    job = "apply dem.asc --edits pad.geojson --tolerance 0.3 --texture-size 16 --json -o b.glb"
    assert cli.main(job.split()) == 0
    assert json.loads(capsys.readouterr().out)["files"] == ["b.glb"]
    assert (tmp_path / "a.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()
    assert cli.main(job.replace(".glb", ".tif").split()) == 1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"tolerance": 0.001}, "at least 0.01"),
        ({"tolerance": float("nan")}, "tolerance"),
        ({"texture_size": 10_000}, "8192 at most"),
        ({"path": "a.obj"}, "need Blender"),
        *[({"path": "\ud800.glb"}, "no path can hold")] * (os.name != "nt"),  # where one can
        ({"ground": ew.Heightfield(np.full((4, 4), np.nan))}, "no cell with ground"),
        ({"ground": ew.Heightfield(np.zeros((1, 4)))}, "not 4 x 1"),
        ({"tolerance": 0.02}, "Raise the tolerance"),
    ],
)
def test_a_refusal_leaves_the_file_that_was_there(tmp_path, monkeypatch, given, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(simplification, "MOST_TRIANGLES", 1000)
    (old := tmp_path / "a.glb").write_text("old")
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.write_mesh(**{"ground": hills(), "path": old} | given)
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"
