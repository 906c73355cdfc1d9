"""Levels from arrays and from the command line, read back by each engine's formulas."""

import json

import numpy as np
import pytest
import shapely
from PIL import Image

import earthworks as ew
from earthworks import cli
from earthworks.core.meshing.clearance import Clearance
from earthworks.core.meshing.true_terrain import Precision, TrueTerrain
from earthworks.core.resolve.stack import resolve_stack, stack_of
from support.engines import ENGINES, draw_heights, read_holes, read_pieces
from support.files import feature, geojson
from support.sites import PAD, ROAD, hillside_with_spur, site_edits

#: From a place on the site to the engine's plan, in metres.
PLANS = {
    "unreal": lambda p: np.multiply(p, (1, -1)),
    "unity": np.array,
    "godot": lambda p: np.add(np.multiply(p, (1, -1)), (0, 160)),
}


class Loaded:
    """A level as its engine has it, in metres: two axes along the ground, and then up."""

    def __init__(self, folder, preset):
        self.folder, self.preset = folder, preset
        self.facts = json.loads((folder / "level.json").read_text())
        settings, names = self.facts["settings"], self.facts["layers"]
        self.field, self.layers, self.imported = ENGINES[preset](folder, settings, names)
        self.pieces = read_pieces(folder / "surfaces.glb")

    def corners(self, start="", material=""):
        """The triangles of the pieces and the materials whose names start so."""
        chosen = (
            it for it in self.pieces if it[0].startswith(start) and it[1].startswith(material)
        )
        return self.imported(np.concatenate([each["POSITION"] for _, _, each in chosen]))

    def places(self, points):
        found = np.array([[point[axis] for axis in "xyz"] for point in points])
        return found / 100 if self.preset == "unreal" else found[:, [0, 2, 1]]

    def paving(self):
        """Random points on the road where it is in the open."""
        corners, rng = self.corners("Roads", "Asphalt"), np.random.default_rng(1)
        corners = corners[np.abs(corners[..., 2] - 24).max(axis=1) < 0.3]
        areas = shapely.area(shapely.polygons(corners))
        chosen = corners[rng.choice(len(corners), 4000, p=areas / areas.sum())]
        points = (chosen * rng.dirichlet((1, 1, 1), len(chosen))[..., None]).sum(axis=1)
        return points[np.abs(points[:, 0] - 400) > 45]


@pytest.fixture(scope="module", params=ENGINES)
def level(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("level")
    ew.write_level(hillside_with_spur(), folder, site_edits(), preset=request.param)
    return Loaded(folder, request.param)


def measure_buried(field, points, stride):
    """The greatest share of some points that the ground covers, whichever samples are kept."""
    return max(
        (draw_heights(field, points, stride, first, is_flipped) > points[:, 2]).mean()
        for first in range(stride)
        for is_flipped in (False, True)
    )


@pytest.mark.parametrize(("stride", "most"), [(1, 0), (2, 0), (4, 0.002)])
def test_the_road_shows_at_coarser_levels_of_detail(level, stride, most):
    assert measure_buried(level.field, level.paving(), stride) <= most


def test_the_ground_in_the_open_hardly_sinks_for_that(tmp_path):
    ground, edits = hillside_with_spur(), site_edits()
    ew.write_level(ground, tmp_path, edits, preset="godot")
    written = ew.read_heightmap(tmp_path / "heights.exr").heights[-81:, :291]
    resolved = list(resolve_stack(edits, ground))
    terrain = TrueTerrain(stack_of(resolved), ground, Precision(0.1))
    bedded = Clearance(terrain, resolved).heights_on(ground)
    sunk, (y, x) = bedded - written, np.indices(written.shape) * 2.0
    away = shapely.distance(shapely.LineString(ROAD), shapely.points(x, y))
    assert np.abs(sunk[away > 17]).max() < 0.01 and sunk.min() > -0.01
    assert np.percentile(sunk[(away > 5) & (away < 12) & (x < 350)], 95) < 0.3


def test_the_road_clears_unitys_steps_between_the_highest_mountain_and_the_deep_sea(tmp_path):
    heights = np.tile(np.linspace(23.75, 24.25, 65), (65, 1))  # so that every rounding is met
    heights[-1, :2] = -4000, 8800
    road = ew.Corridor([(10, 40), (120, 60)], preset="road")
    ew.write_level(ew.Heightfield(heights, 2.0), tmp_path, road, preset="unity")
    loaded = Loaded(tmp_path, "unity")
    assert measure_buried(loaded.field, loaded.paving(), 1) == 0


def test_no_ground_stands_in_the_tunnel_and_collars_close_the_holes(level):
    holes, (road,) = read_holes(level.folder, level.preset), level.facts["roads"]
    (tunnel,) = (each for each in road["structures"] if each["kind"] == "tunnel")
    line, scale = shapely.LineString(level.places(road["points"])), road["length"]
    shares = np.linspace(tunnel["start"] / scale - 0.01, tunnel["end"] / scale + 0.01, 600)
    path = shapely.get_coordinates(line.interpolate(shares, normalized=True))
    path = np.concatenate([path + np.array((0, aside)) for aside in (-3, 0, 3)])
    cols, rows = ((path - level.field.origin) // level.field.cell_size).astype(int).T
    is_in_the_way = np.abs(level.field.height_at(path) - 26.5) < 2.4
    assert is_in_the_way.sum() > 10 and holes[rows, cols][is_in_the_way].all()

    # From above, a hole shows its collar or what has been built, and never the sky.
    middles = (np.argwhere(holes)[:, ::-1] + 0.5) * level.field.cell_size + level.field.origin
    west, south, east, north = shapely.MultiPoint(PLANS[level.preset]([(0, 0), (578, 158)])).bounds
    middles = middles[shapely.contains_xy(shapely.box(west, south, east, north), *middles.T)]
    covered = shapely.STRtree(shapely.polygons(level.corners())).query(
        shapely.points(middles), "intersects"
    )
    assert 0 < len(middles) == len(set(covered[0])) and np.abs(middles[:, 0] - 400).max() < 50
    collar = level.corners("Collars").mean(axis=1)
    is_on_road = shapely.distance(line, shapely.points(collar)) < 3
    assert not (is_on_road & (np.abs(collar[:, 2] - 26.5) < 2.4)).any()


def test_splines_and_pads_are_in_the_engines_axes_and_units(level):
    plan, unit = PLANS[level.preset], 100 if level.preset == "unreal" else 1
    (road,), (river,), (pad,) = (level.facts[kind] for kind in ("roads", "rivers", "pads"))
    points = level.places(road["points"])
    np.testing.assert_allclose(points[[0, -1], :2], plan(ROAD[[0, -1]]), atol=0.01)
    np.testing.assert_allclose(points[:, 2], 24, atol=0.01)
    assert {point["width"] for point in road["points"]} == {8 * unit} and len(points) < 40
    spring, mouth = level.places(river["points"])[[0, -1]]
    assert spring[2] > mouth[2] and spring[:2] == pytest.approx(plan((230, 150)), abs=0.5)

    position, forward = level.places([pad["position"], pad["forward"]])
    assert position[:2] == pytest.approx(plan(PAD.mean(axis=0)), abs=0.01)
    assert position[2] == pytest.approx(level.field.height_at([position[:2]])[0], abs=0.01)
    assert forward[:2] * unit == pytest.approx(plan((0.8, 0.6)) - plan((0, 0)), abs=1e-3)
    assert (pad["length"], pad["width"]) == pytest.approx((50 * unit, 20 * unit), rel=1e-3)


def test_meshes_come_in_pieces_whose_uvs_fit_half_floats(level):
    roads = {name.removesuffix("-col") for name, *_ in level.pieces if name.startswith("Roads")}
    assert roads == {"Roads_0_0", "Roads_1_0", "Roads_2_0"}
    for _, _, corners in level.pieces:
        assert np.ptp(corners["POSITION"], axis=(0, 1)).max() < 256 + 16
        uvs = corners["TEXCOORD_0"]
        assert np.abs(uvs.astype(np.float16) - uvs).max() < 0.008
    # On the first straight, v is the distance along the road, but for whole periods of 40 m.
    _, _, first = next(it for it in level.pieces if it[1] == "Asphalt" and "_0_0" in it[0])
    start, ahead = PLANS[level.preset](ROAD[:2])
    places = level.imported(first["POSITION"])[..., :2]
    along = (places - start) @ (ahead - start) / np.hypot(*(ahead - start))
    slip = (1 - first["TEXCOORD_0"][..., 1] - along + 20) % 40 - 20
    assert along.max() > 200 and np.abs(slip[along < 120]).max() < 0.01


def test_the_water_keeps_its_depth_and_flows_downstream(level):
    (water,) = (corners for name, _, corners in level.pieces if name == "Water_0_0")
    spring, mouth = level.places(level.facts["rivers"][0]["points"])[[0, -1]]
    flow = level.imported(water["_FLOW"]).mean(axis=(0, 1))[:2]
    way = (mouth - spring)[:2]
    assert flow @ way > 0.9 * np.hypot(*flow) * np.hypot(*way) > 0
    assert water["TEXCOORD_2"][..., 0].max() > 0.3
    assert np.array_equal(water["TEXCOORD_1"], water["_FLOW"][..., [0, 2]])


def test_a_sea_has_its_level_and_its_sheet(tmp_path):
    sea = ew.Area([(0, 0), (580, 0), (580, 160), (0, 160)], preset="sea", height=12.5)
    ew.write_level(hillside_with_spur(4.0), tmp_path, sea, preset="unreal")
    loaded = Loaded(tmp_path, "unreal")
    assert [each["level"] for each in loaded.facts["seas"]] == [1250] and not loaded.facts["lakes"]
    assert np.median(loaded.corners("Water")[..., 2]) == pytest.approx(12.5, abs=0.01)


def test_the_colour_map_has_the_layers_colours(level):
    colours = np.array(Image.open(level.folder / "colour.png"))
    colours = colours[::-1] if level.preset == "unity" else colours
    assert colours.shape[:2] == level.layers.shape[:2]
    for name in "ground", "road":
        index = level.facts["layers"].index(name)
        linear = np.array([level.facts["layer_colours"][index][channel] for channel in "rgb"])
        found = np.median(colours[level.layers[..., index] == 255][:, :3], axis=0)
        assert found == pytest.approx(255 * (1.055 * linear ** (1 / 2.4) - 0.055), abs=2)


def test_what_the_importer_is_told_gives_the_same_ground_as_the_typed_values(level):
    terrain, field = level.facts["terrain"], level.field
    assert (terrain["rows"], terrain["columns"]) == field.heights.shape
    if level.preset == "unreal":
        values = np.array(Image.open(level.folder / "heights_rg.png"), int) @ (256, 1, 0)
        corner, scale = level.places([terrain["location"], terrain["scale"]])
        heights = corner[2] + (values - 32768) * scale[2] / 128
        np.testing.assert_allclose(heights, field.heights, atol=1e-4)
        assert (*corner[:2], *scale[:2]) == pytest.approx(
            (*field.origin, *field.cell_size), abs=1e-5
        )
        assert all(values[it["y"], it["x"]] == it["value"] for it in terrain["proofs"])
    elif level.preset == "unity":
        corner, size = level.places([terrain["position"], terrain["size"]])
        assert (*corner[:2], *size[:2]) == pytest.approx((*field.origin, *field.grid.bounds.size))
    else:
        assert terrain["vertex_spacing"] == pytest.approx(field.cell_size[0])


def test_the_command_line_writes_a_level_with_or_without_edits(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    ew.write_heightmap(hillside_with_spur(4.0), "dem.exr")
    name = 'A1"); import os # é'
    geojson(tmp_path / "a.json", feature("LineString", ROAD[:2].tolist(), name=name))
    given = "level dem.exr --preset unreal -o out"
    assert cli.main(f"{given} --edits a.json --line-preset road".split()) == 0
    assert json.loads((tmp_path / "out/level.json").read_text())["roads"][0]["name"] == name
    assert "Wrote surfaces.glb: Roads" in capfd.readouterr().out
    script = (tmp_path / "out/import_unreal.py").read_bytes()
    assert cli.main(given.split()) == 0 and not (tmp_path / "out/surfaces.glb").exists()
    assert (tmp_path / "out/import_unreal.py").read_bytes() == script
    assert cli.main(f"{given}/no/where".split()) == 1 and "folder above" in capfd.readouterr().err
