"""Bridges and tunnels, judged by rays."""

from functools import partial

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.meshing import structures
from earthworks.core.meshing.simplification import GridSource, simplify_terrain
from support import ground_from, meshes
from support.meshes import cast, normals, sharp_ground, top

SIZE, UP = 240, np.array([0, 0, 1])
FLAT = ground_from(lambda x, y: 0, SIZE, 20.0)
HIGHWAY = {"preset": "road", "road_type": "highway", "bridge_height": None}
Meshed = partial(meshes.Meshed, typed=True)


def shoot(triangles, starts, ends):
    """For each segment: its share before the first hit, or inf, and whether that hit a back."""
    low, high, both = triangles.min(axis=1), triangles.max(axis=1), np.vstack([starts, ends])
    is_near = ((low < both.max(axis=0)) & (high > both.min(axis=0))).all(axis=1)
    triangles, plan = triangles[is_near], shapely.linestrings(np.stack([low, high], 1)[is_near])
    ray, hit = shapely.STRtree(plan).query(shapely.linestrings(np.stack([starts, ends], 1)))
    corners, way = triangles[hit] - starts[ray, None], (ends - starts)[ray]
    turns = (np.cross(corners, np.roll(corners, -1, axis=1)) * way[:, None]).sum(axis=2)
    through = np.flatnonzero((turns > 0).all(axis=1) | (turns < 0).all(axis=1))
    facing = (normals(corners[through]) * way[through]).sum(axis=1)
    share = (normals(corners[through]) * corners[through, 0]).sum(axis=1) / facing
    shares, is_back = np.full(len(starts), np.inf), np.zeros(len(starts), bool)
    order = np.argsort(-share)
    order = order[(share[order] > 0) & (share[order] < 1)]
    shares[ray[through[order]]], is_back[ray[through[order]]] = share[order], facing[order] > 0
    return shares, is_back


def built(level, kinds=("roads", "walls")):
    meshes = map(level.surfaces.mesh, kinds)
    return np.concatenate([mesh.vertices[mesh.triangles] for mesh in meshes])


def lane(result, stations, share):
    """Points on the paving, at a `share` of the half-width to the right."""
    line = result.lines[0]
    own = np.append(0, np.hypot(*np.diff(line[:, :2], axis=0).T).cumsum())
    table = np.column_stack([line, result.sections])
    here, ahead = (
        np.column_stack([np.interp(stations + step, own, column) for column in table.T])
        for step in (0, 0.01)
    )
    east, north = (ahead - here)[:, :2].T / 0.01
    return here[:, :3] + share * here[:, 3:4] * np.column_stack([north, -east, -here[:, 4]])


def random_stage(seed):
    """A winding road through a hill, which may be thin or lie aslant, and then over a valley."""
    rng = np.random.default_rng(seed)
    hill, lean, depth = rng.uniform((4, -0.5, 6), (30, 0.5, 25))

    def height(x, y):
        ridge, valley = np.exp(-(((x - 70) / 25) ** 2)), np.exp(-(((x - 170) / 22) ** 2))
        return (hill + lean * (y - 120)) * ridge - depth * valley

    along = np.linspace(0, 1, 60)
    sway = rng.uniform(0, 14) * np.sin(along * rng.uniform(4, 9))
    road = ew.Corridor(
        np.column_stack([8 + 224 * along, 120 + sway]),
        preset="road",
        road_type=rng.choice(["highway", "track", "path"]),
        spot_heights=np.where(np.arange(60) % 8 == 1, rng.uniform(-4, 4) * along, np.nan),
        design_speed=rng.choice([0, 60]),
        margin=rng.choice([0, 1.0]),
        wall_height=rng.choice([0, 0, 2.5]),
        natural=bool(rng.random() < 0.4),
        structures=[("tunnel", *rng.uniform((35, 75), (50, 95))), ("bridge", 135, 195)],
    )
    return ground_from(height, SIZE, rng.choice([2.0, 5.0, 15.0])), road


def find_faults(triangles, result, seed):
    """What a drive shows: things in the way, a roadway that is off, and the backs of faces."""
    rng, faults, stations = np.random.default_rng(seed), [], np.arange(20.013, 215, 1.3)
    for share in -0.93, 0.1, 0.93:
        points = lane(result, stations, share)
        for up in 0.3, 5.25:
            shares, _ = shoot(triangles, points[:-1] + up * UP, points[1:] + up * UP)
            faults += [("blocked", up, at) for at in stations[:-1][shares < 1]]
        shares, _ = shoot(triangles, points + UP, points - UP)
        faults += [("uneven", share, at) for at in stations[~(np.abs(2 * shares - 1) < 0.04)]]
    ends = np.array([each[1:] for each in result.structures]).ravel()
    stations = ends.repeat(150) + rng.uniform(-7, 7, 150 * len(ends))
    eyes = lane(result, stations, 0.3) + np.outer(rng.uniform(1, 5, len(stations)), (0, 0, 1))
    ways = rng.normal(size=eyes.shape)
    _, is_back = shoot(triangles, eyes, eyes + 14 * ways / np.linalg.norm(ways, axis=1)[:, None])
    return faults + [("crack", at) for at in stations[is_back]]


@pytest.mark.parametrize("seed", [1, 7, 16])
def test_a_drive_through_a_tunnel_and_over_a_bridge_shows_no_fault(seed):
    level = Meshed(*random_stage(seed))
    assert not find_faults(np.concatenate([level.ground, built(level)]), level.resolved[0], seed)


def test_the_exported_mesh_is_open_too():
    ground, road = random_stage(3)
    resolved, sharp = sharp_ground(ground, [road])
    mesh = simplify_terrain(GridSource(sharp.terrain), resolved, 0.1)
    parts = (each.vertices[each.triangles] for each in (mesh, *mesh.surfaces.values()))
    assert not find_faults(np.concatenate(list(parts)), resolved[0], 3)


def viaduct(end=200.0, **options):
    line = {"line": [(10, 120, 15), (230, 120, 15)], "target": "curve"}
    return ew.Corridor(**line, structures=[("bridge", 20, end)], **HIGHWAY | options)


def find_piers(level):
    """The x of the middle of each thing that a line under the viaduct passes through."""
    triangles = built(level, ["roads"])
    is_across = (np.ptp(triangles[..., 0], axis=1) < 1e-6) & (np.abs(triangles[:, 0, 0] - 120) < 80)
    low, high = triangles.min(axis=1), triangles.max(axis=1)
    is_pier = is_across & (low[:, 2] < 8) & (high[:, 2] > 10) & (np.abs(low[:, 1] - 120) < 4)
    faces = np.unique(triangles[is_pier, 0, 0].round(6))
    return faces.reshape(-1, 2).mean(axis=1), low[is_pier]


@pytest.mark.parametrize("way", [1, -1])
def test_piers_reach_the_ground_and_keep_off_a_road_and_a_river(way):
    free, _ = find_piers(Meshed(FLAT, viaduct()))
    road = ew.Corridor([(free[1] - 5, 20), (free[1] + 6, 220)], **HIGHWAY)
    river = ew.Corridor([(free[4] + 1, 20), (free[4] + 1, 220)], preset="river")
    level = Meshed(FLAT, *[river, road, viaduct()][::way])
    piers, feet = find_piers(level)
    assert len(piers) == len(free) == 6
    assert abs(piers[1] - free[1] - 0.5) > 4 + 1 and abs(piers[4] - free[4] - 1) > 6 + 1
    assert (feet[:, 2] < top(level.ground, feet[:, :2] + 1e-3) - 0.5).all()


def test_piers_slide_as_a_bridge_grows():
    before, after = (find_piers(Meshed(FLAT, viaduct(end)))[0] for end in (200, 201))
    np.testing.assert_allclose(after - before, 0.5, atol=1e-3)


def test_a_parapet_opens_for_a_side_road_whose_deck_does_not_lie_on_the_other():
    side = ew.Corridor(
        [(120, 120, 15), (150, 230, 15)], target="curve", structures=[("bridge", 0, 80)], **HIGHWAY
    )
    level = Meshed(FLAT, viaduct(guard_rails=False), side)
    triangles, up = built(level), UP / 2
    for share in -0.9, 0.1, 0.9:
        points = lane(level.resolved[1], np.arange(1.1, 30, 0.7), share)
        assert np.isinf(shoot(triangles, points[:-1] + up, points[1:] + up)[0]).all()
        rays, heights = cast(triangles, points[:, :2])
        assert np.bincount(rays[np.abs(heights - 15) < 0.01]).tolist() == [1] * len(points)
    starts = np.array([(120.1, 119, 15.5), (110, 119, 15.5), (132, 119, 15.5)])
    assert np.isfinite(shoot(triangles, starts, starts + np.outer((-5, 7, 7), (0, 1, 0)))[0]).all()


def test_piers_follow_a_road_that_moves_under_them():
    def road(x):
        return ew.Corridor([(x, 20), (x, 220)], **HIGHWAY)

    level = Meshed(FLAT, bridge := viaduct(), road(120))
    before, _ = find_piers(level)
    resolved, sharp = sharp_ground(FLAT, (bridge, road(132)), previous=level.resolved)
    level.surfaces.follow(sharp.terrain, resolved, level.sharp.compare(sharp))
    level.surfaces.update()
    assert (find_piers(level)[0] != before).any()
    np.testing.assert_array_equal(built(level), built(Meshed(FLAT, bridge, road(132))))


def test_a_tunnel_that_ends_in_the_hill_is_walled_up():
    hill = ground_from(lambda x, y: np.maximum(x - 60, 0) / 2, SIZE, 20.0)
    level = Meshed(hill, ew.Corridor([(20, 120, 0), (200, 120, 0)], target="curve", **HIGHWAY))
    eyes = np.array([(150, 121.1, 1.5), (150, 116.3, 4.0)])
    shares, is_back = shoot(built(level), eyes, np.add(eyes, (100, 0, 0)))
    assert shares == pytest.approx(0.5, abs=1e-3) and not is_back.any()


def test_a_change_far_along_a_road_builds_none_of_its_structures_again(monkeypatch):
    def road(y):
        line = [(x, y if x == 230 else 120, 15) for x in range(10, 231, 20)]
        return ew.Corridor(line, target="curve", structures=[("bridge", 20, 80)], **HIGHWAY)

    level = Meshed(FLAT, road(120))
    piers, _ = find_piers(level)
    resolved, sharp = sharp_ground(FLAT, [road(123)], previous=level.resolved)
    monkeypatch.setattr(structures, "build_bridge", lambda _: pytest.fail("It was built again"))
    level.surfaces.follow(sharp.terrain, resolved, level.sharp.compare(sharp))
    level.surfaces.update()
    assert len(piers) and (find_piers(level)[0] == piers).all()


def test_a_road_with_no_type_gets_the_tunnel_of_a_depth_of_zero():
    hill = ground_from(lambda x, y: 30 - np.abs(x - 120) / 2, SIZE, 20.0)
    line = {"line": [(20, 120, 0), (220, 120, 0)], "width": 8, "surface": "road"}
    level = Meshed(hill, ew.Corridor(**line, tunnel_depth=0))
    eyes = np.array([(121.0, 120.1, 1.0)])
    shares, _ = shoot(built(level), eyes, eyes + 10 * UP)
    assert 5.3 < 1 + 10 * shares[0] < 7


def test_a_scale_model_s_structures_are_in_proportion():
    def measure(scale):
        ground = ew.Heightfield(np.zeros((13, 13)), 20.0 * scale)
        spans = [("bridge", 20 * scale, 80 * scale), ("tunnel", 120 * scale, 180 * scale)]
        line = np.multiply([(10, 120, 15), (230, 120, 15)], scale)
        sizes = {"width": 8 * scale, "cut_angle": 45, "fill_angle": 45, "limit": 30 * scale}
        road = ew.Corridor(line, road_type="highway", structures=spans, **sizes)
        corners = built(Meshed(ground, road), ["roads"]).reshape(-1, 3) / scale
        return [corners[side * (corners[:, 0] - 100) > 0, 2].max() for side in (-1, 1)]

    assert measure(0.02) == pytest.approx(measure(1), abs=0.05)
