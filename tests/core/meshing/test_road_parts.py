"""The parts of each type of road, judged by rays and by where they must lie on level ground."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.meshing import paving
from earthworks.core.meshing.colours import MATERIALS
from earthworks.core.meshing.surfaces import Surfaces
from earthworks.core.meshing.true_terrain import TrueTerrain
from support import hills
from support.meshes import cast, normals, plan_of, random_level, scattered, sharp_ground, top

LEVEL = ew.Heightfield(np.zeros((81, 81), np.float32), cell_size=5.0)
EAST, NORTH = [(20, 100), (180, 100)], [(100, 100), (100, 180)]


def road(line, road_type, **options):
    return ew.Corridor(line, preset="road", road_type=road_type, **options)


class Roads:
    def __init__(self, *edits, ground=LEVEL):
        self.ground = ground
        self.resolved, sharp = sharp_ground(ground, edits)
        self.terrain, self.surfaces = sharp.terrain, Surfaces(sharp.terrain, list(self.resolved))
        self.update()

    def update(self):
        self.surfaces.update()
        self.mesh = self.surfaces.mesh("roads")
        self.corners = self.mesh.vertices[self.mesh.triangles]
        self.looks = np.array(MATERIALS["roads"])[self.mesh.slots]

    def change(self, *edits):
        self.resolved, sharp = sharp_ground(self.ground, edits, previous=self.resolved)
        changed, self.terrain = sharp.terrain.compare(self.terrain), sharp.terrain
        self.surfaces.follow(self.terrain, list(self.resolved), changed)
        self.update()

    def of(self, look):
        return self.corners[self.looks == look]

    def at(self, *places):
        """The look and the height of the highest face at each place."""
        found = [(None, -np.inf)] * len(places)
        for look in set(self.looks.tolist()):
            for place, z in zip(*cast(self.of(look), np.add(places, 0.0013)), strict=True):
                found[place] = max(found[place], (look, round(z, 2)), key=lambda it: it[1])
        return found

    def looks_at(self, *places):
        return [look for look, _ in self.at(*places)]


def test_lines_are_inlaid_and_cover_the_area_of_their_sizes():
    typed, plain = Roads(road(EAST, "highway", ends="flat")), Roads(road(EAST, "", ends="flat"))
    assert set(plain.looks) == {"road"}
    assert not typed.corners[..., 2].any()
    areas = normals(typed.corners)[:, 2] / 2
    assert areas.sum() == pytest.approx(160 * 8, abs=0.3)
    # Two edge lines from end to end, with none across the ends, and 17 dashes of 3 m.
    assert areas[typed.looks == "line"].sum() == pytest.approx((320 + 17 * 3) * 0.14, abs=0.05)


def test_edge_lines_turn_into_a_highway_and_run_on_past_a_track():
    on_line = [(x, 103.48) for x in (80, 100, 120)]
    joined = Roads(road(EAST, "highway"), road(NORTH, "highway"))
    assert joined.looks_at(*on_line, (103.48, 130)) == ["line", "asphalt", "line", "line"]
    lines = plan_of(joined.of("line")).buffer(0.002)
    assert max(part.length for part in lines.geoms) > 4 * (160 + 75)  # it is all one line
    passed = Roads(road(EAST, "highway"), road(NORTH, "track"))
    assert passed.looks_at(*on_line, (100, 104.2)) == ["line", "line", "line", "gravel"]


@pytest.mark.parametrize("order", [1, -1])
def test_asphalt_crosses_a_track_whichever_came_first(order):
    roads = Roads(*[road(EAST, "highway"), road([(100, 20), (100, 180)], "track")][::order])
    found = roads.looks_at((100.75, 102), (100, 103.48), (100, 104.3), (100.75, 130), (101.6, 130))
    assert found == ["asphalt", "line", "gravel", "ruts", "gravel_edge"]
    assert np.abs(roads.of("asphalt")[..., 1] - 100).max() < 4.06


def test_pavements_go_round_corners_and_lane_lines_stop():
    roads = Roads(road(EAST, "street"), road([(100, 20), (100, 180)], "street"))
    found = roads.at((50, 104), (50, 103.3), (50, 103.1), (100, 104), (104, 100))
    assert found == [("pavement", 0.12), ("kerb", 0.12), *[("asphalt", 0)] * 3]
    raised = np.concatenate([roads.of("pavement"), roads.of("kerb")])
    assert plan_of(raised[normals(raised)[:, 2] > 0]).buffer(0.002).geom_type == "Polygon"
    assert np.abs(roads.of("line")[..., :2] - 100).max(axis=2).min() > 5
    # The kerb faces the road, and its back faces away.
    upright = raised[(normals(raised)[:, 2] == 0) & (np.abs(raised[:, 0, 0] - 50) < 10)]
    out = np.abs(upright[:, 0, 1] - 100)
    facing = np.sign(normals(upright)[:, 1] * (upright[:, 0, 1] - 100))
    assert facing.tolist() == np.where(out > 4, 1, -1).tolist()


def test_lane_lines_stop_where_a_road_crosses_itself():
    loop = [(60, 90), (140, 90), (140, 135), (95, 135), (95, 50)]
    lines = plan_of(Roads(road(loop, "street")).of("line"))
    assert 5 < lines.distance(shapely.Point(95, 90)) < 25


def test_parts_can_be_turned_off_and_areas_have_no_lanes():
    assert set(Roads(road(EAST, "street", markings=False, kerbs=False)).looks) == {"asphalt"}
    assert set(Roads(road(EAST, "path")).looks) == {"earth", "earth_edge"}
    square = ew.Area([(50, 50), (90, 50), (90, 90), (50, 90)], height=0.0, road_type="street")
    assert set(Roads(square).looks) == {"asphalt", "kerb", "pavement"}


def test_parts_keep_their_real_sizes_in_other_units():
    ground = ew.Heightfield(np.zeros((81, 81), np.float32), cell_size=15.0)
    roads = Roads(road(np.multiply(EAST, 3), "street", metre=3.0), ground=ground)
    assert roads.at((150, 312), (150, 309.3)) == [("pavement", 0.36), ("asphalt", 0)]


def test_lines_run_on_over_a_deck_and_under_it():
    over = road([(100, 20, 8), (100, 180, 8)], "highway", target="curve", meet=False)
    roads = Roads(road(EAST, "highway"), replace(over, structures=[("bridge", 60, 100)]))
    for level, places in (
        (0, [(x, 103.48) for x in np.arange(70.01, 130)]),
        (8, [(103.48, y) for y in np.arange(60.01, 140)]),
    ):
        lines = roads.of("line")
        hit, _ = cast(lines[np.abs(lines[:, 0, 2] - level) < 0.1], np.array(places))
        assert len(set(hit)) == len(places)
    assert set(roads.mesh.edits[roads.corners[:, 0, 2] > 7]) == {1}
    assert set(roads.mesh.edits[roads.looks == "line"]) == {0, 1}


def embankment(height, **options):
    line = [(20, 100, 0), (80, 100, height), (320, 100, height), (380, 100, 0)]
    return road(line, "highway", target="curve", max_grade=None, **options)


def rail_spans(roads, side):
    """The (from, to) x of each run of rail on the north (1) or the south (-1) side."""
    rails = roads.of("rail")
    x = rails[(np.abs(rails[..., 1] - 100 - 4.1 * side) < 0.15).all(axis=1), :, 0]
    boxes = shapely.box(x.min(axis=1) - 0.01, 0, x.max(axis=1) + 0.01, 1)
    return sorted(shapely.bounds(shapely.get_parts(shapely.union_all(boxes)))[:, ::2].tolist())


def test_rails_stand_above_drops_and_dip_at_their_ends():
    assert "rail" not in Roads(embankment(2.7)).looks
    assert "rail" not in Roads(embankment(6, guard_rails=False)).looks
    roads = Roads(embankment(6))
    for side in 1, -1:  # the fill is 3 m high at x = 50 and 350
        assert np.allclose(rail_spans(roads, side), [(47, 353)], atol=1.1)
    x, _, z = roads.of("rail").reshape(-1, 3).T
    above = z - np.interp(x, (20, 80, 320, 380), (0, 6, 6, 0))
    assert above.max() == pytest.approx(0.75, abs=0.02)
    assert above[x == x.min()].max() < 0


@pytest.mark.parametrize("structures", [[], [("bridge", 0, 50)]])
def test_rails_leave_a_junction_open(structures):
    line = [(200, 100, 6), (200, 200, 6)]
    roads = Roads(embankment(6), road(line, "track", target="curve", structures=structures))
    (_, stop), (start, _) = rail_spans(roads, 1)
    assert 188 < stop < 198.3
    assert 201.7 < start < 212
    assert len(rail_spans(roads, -1)) == 1


def test_rails_meet_a_bridge_at_their_full_height():
    roads = Roads(embankment(2, structures=[("bridge", 150, 200)]))
    assert np.allclose(rail_spans(roads, 1), [(157, 170), (220, 233)], atol=1.1)
    x, _, z = roads.of("rail").reshape(-1, 3).T
    for end in 170, 220:
        assert z[np.abs(x - end) < 0.01].max() == pytest.approx(2.75, abs=0.01)


def test_a_move_redoes_only_what_is_near_and_leaves_no_trace(monkeypatch):
    def side_road(x):
        return road([(x, 100, 6), (x, 120, 6)], "street", target="curve")

    others = embankment(6), road([(20, 300), (380, 300)], "street")
    roads, inlaid, probed = Roads(*others, side_road(180)), [], []
    inlay, probe = paving.inlay, TrueTerrain.probe
    monkeypatch.setattr(paving, "inlay", lambda *a: inlaid.append(a[0]) or inlay(*a))
    monkeypatch.setattr(TrueTerrain, "probe", lambda *a: probed.append(a[1]) or probe(*a))
    roads.change(*others, side_road(200))
    assert len(inlaid) == 2 and np.concatenate(inlaid)[..., 1].max() < 130
    assert np.abs(np.concatenate([each[:, :2] for each in probed]) - (192, 100)).max() < 140
    fresh = Roads(*others, side_road(200))
    for one, two in zip(roads.mesh, fresh.mesh, strict=True):
        np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize("seed", range(2))
def test_inlays_keep_the_paving_of_any_network(seed):
    rng, ground = np.random.default_rng(seed), hills((61, 61), 4.0)
    edits = [each for each in random_level(seed) if each.surface == "road"]
    types = rng.choice(["highway", "street", "track", "path"], len(edits))
    pairs = zip(edits, types.tolist(), strict=True)
    typed = Roads(*(replace(edit, road_type=name) for edit, name in pairs), ground=ground)
    plain = Roads(*(replace(each, road_type="") for each in edits), ground=ground).of("road")
    tops = typed.corners[~np.isin(typed.looks, ["rail", "side", "concrete", "lining"])]
    assert normals(tops)[:, 2].sum() == pytest.approx(normals(plain)[:, 2].sum(), rel=1e-5)
    places = scattered(plain, 500, seed)[:, :2]
    rises = top(tops, places) - top(plain, places)
    assert ((np.abs(rises) < 1e-3) | ((rises > 0.02) & (rises < 0.121))).all()
    assert typed.mesh.edits.min() >= 0
