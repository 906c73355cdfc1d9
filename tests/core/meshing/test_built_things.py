"""Paving, water, walls and decks."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from
from support.meshes import Meshed, normals, plan_of, scattered, sharp_ground, top

FLAT = ground_from(lambda x, y: 0, 120, 30.0)
HILLSIDE = ground_from(lambda x, y: 0.5 * x, 120, 30.0)


def road(line, **options):
    return ew.Corridor(line, **{"width": 6.0, "blend_width": 4.0, "surface": "road", **options})


def test_a_car_park_keeps_its_fall():
    ring = [(x, y, 30 + 0.02 * x) for x, y in box(40, 40, 80, 65)]
    tops = normals(Meshed(HILLSIDE, ew.Area(ring, blend_width=5.0, surface="road")).paving)
    tops = tops[tops[:, 2] > 0.1]
    np.testing.assert_allclose(tops[:, :2] / -tops[:, 2:], [(0.02, 0)] * len(tops), atol=2e-3)


def test_a_side_road_leaves_the_main_one_as_it_is():
    main, side = road([(10, 40, 3), (110, 40, 7)]), road([(60, 40, 5), (70, 110, 11)])
    points = scattered(Meshed(FLAT, main, side).paving, 4000)
    x, _, z = points[(np.abs(points[:, 1] - 40) < 3) & (np.abs(points[:, 0] - 60) < 45)].T
    np.testing.assert_allclose(z, 3 + 0.04 * (x - 10), atol=0.02)


@pytest.mark.parametrize("reverse", [False, True])
def test_uvs_go_across_a_road_and_along_it(reverse):
    line = [(10, 40, 3), (110, 40, 3)][:: -1 if reverse else 1]
    mesh = Meshed(FLAT, road(line)).surfaces.mesh("roads")
    x, y, _ = np.moveaxis(mesh.vertices[mesh.triangles], 2, 0)
    wanted = (y - 40, 110 - x) if reverse else (40 - y, x - 10)
    np.testing.assert_allclose(mesh.uvs, np.dstack(wanted), atol=1e-3)


def test_a_lake_is_level_and_its_bed_meets_it_at_the_shore():
    ring = box(35, 42, 71, 66, 25)
    lake = ew.Area(ring, surface="water", depth=2.0, shore_width=4.0, blend_width=6.0)
    level = Meshed(HILLSIDE, lake)
    water, outline = level.of("water"), shapely.Polygon(ring)
    assert (plan_of(water) ^ outline).area < 0.001 * outline.length
    np.testing.assert_allclose(water[..., 2], 25, atol=1e-3)
    shore = np.array(outline.exterior.segmentize(1).coords)[:, :2]
    np.testing.assert_allclose(top(level.ground, shore + 1e-4), 25, atol=0.02)
    assert (top(level.ground, scattered(water, 2000)[:, :2]) < 25).all()


def test_walls_are_upright_and_thin_and_leave_the_pad_its_size():
    pad = ew.Area(box(55, 50, 65, 60, 30), blend_width=8.0, wall_height=1.0)
    level = Meshed(HILLSIDE, pad)
    walls, outline = level.of("walls"), shapely.box(55, 50, 65, 60)
    sizes = normals(walls)
    is_top = sizes[:, 2] > 1e-6
    plan = plan_of(walls[is_top])
    assert (plan & outline).area < 0.001 * outline.length
    assert outline.buffer(0.26, join_style="mitre").contains(plan)
    for side in (55, 50, 55, 60), (65, 50, 65, 60):  # the one holds the fill, and the other the cut
        assert plan.buffer(1e-3).contains(shapely.LineString(np.reshape(side, (2, 2))))
    assert sizes[~is_top, 2].min() > -1e-6
    inside = np.random.default_rng(0).uniform((55.02, 50.02), (64.98, 59.98), (500, 2))
    np.testing.assert_allclose(top(np.concatenate([level.ground, walls]), inside), 30, atol=1e-3)


def test_walls_end_at_the_border_with_a_face_that_looks_out():
    level = Meshed(FLAT, road([(-31, 40, 3), (157, 40, 3)], wall_height=2.0))
    x = level.of("walls")[..., 0]
    assert (x.min(), x.max()) == pytest.approx((0, 120), abs=1e-3)
    eastward = np.sign(normals(level.of("walls"))[:, 0])
    assert set(eastward[x.max(axis=1) < 0.01]) == {-1} and set(
        eastward[x.min(axis=1) > 119.99]
    ) == {1}


def test_a_road_runs_evenly_over_its_bridge():
    valley = ground_from(lambda x, y: 10 - 8 * np.exp(-(((x - 60) / 20) ** 2)), 120, 5.0)
    level = Meshed(valley, road([(5, 60, 10), (115, 60, 12)], gaps=[(40, 70)], wall_height=1.0))
    places = np.column_stack([np.arange(8, 112, 0.13), np.full(800, 61.7)])
    wanted = 10 + (places[:, 0] - 5) * 2 / 110
    np.testing.assert_allclose(top(level.of("roads"), places), wanted, atol=0.005)
    assert top(level.ground, np.array([(60.1, 61.7)])) == pytest.approx(2, abs=0.1)


def test_a_deck_is_a_slab_that_faces_outward():
    level = Meshed(FLAT, road([(5, 60, 10), (115, 60, 10)], gaps=[(40, 70)]))
    sides = level.of("roads", sides=True)
    areas, middles = normals(sides) / 2, sides.mean(axis=1) - (60, 60, 10 - 6 / 16)
    assert ((areas * middles).sum(axis=1) > 0).all()
    np.testing.assert_allclose(np.abs(areas).sum(axis=0), (0, 2 * 30 * 6 / 8, 30 * 6), atol=0.01)


def test_what_follows_a_change_is_what_a_fresh_start_gives():
    fixed = road([(10, 20, 14), (110, 25, 48)], wall_height=1.0)
    level = Meshed(HILLSIDE, fixed, road([(60, 22, 30), (70, 110, 36)]))
    edits = fixed, road([(60, 22, 30), (45, 100, 21)])
    resolved, sharp = sharp_ground(HILLSIDE, edits, previous=level.resolved)
    level.surfaces.follow(sharp.terrain, resolved, level.sharp.terrain.compare(sharp.terrain))
    level.surfaces.update()
    fresh = Meshed(HILLSIDE, *edits).surfaces
    for kind in "roads", "walls":
        for own, wanted in zip(level.surfaces.mesh(kind), fresh.mesh(kind), strict=True):
            np.testing.assert_array_equal(own, wanted)
