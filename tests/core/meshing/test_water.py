"""The mesh of the water: where it lies, and the depth and flow that it carries."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.drafts import Drafter
from earthworks.core.geometry.meshes import drop_onto
from earthworks.core.meshing import water
from earthworks.core.meshing.mesh import open_edges
from earthworks.core.meshing.sounding import divide
from earthworks.core.meshing.surfaces import Surfaces
from earthworks.core.meshing.true_terrain import Precision, TrueTerrain
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from


def island(x, y):
    return 9 - np.hypot(x - 200, y - 200) / 12 + np.sin(x / 17) * np.cos(y / 23)


def sea(size=400, **options):
    return ew.Area(box(-5, -5, size + 5, size + 5), flood=True, **{"height": 0.0} | options)


def make(ground, edits, previous=()):
    resolved = resolve_stack(edits, ground, previous=previous)
    return TrueTerrain(resolved.stack, ground, Precision(0.1)), resolved


def mesh_of(surfaces):
    surfaces.update()
    return surfaces.mesh("water")


def read(mesh, column, places):
    """A column of the water, as the triangles interpolate it. It is NaN where there are none."""
    vertices = np.column_stack([mesh.vertices[:, :2], mesh.water[:, column]])
    return drop_onto(vertices, mesh.triangles, places, 1e-9)


def scatter(size, count=4000):
    return np.random.default_rng(1).uniform(0, size, (count, 2))


@pytest.mark.parametrize("scale", [1, 45])
def test_all_low_ground_is_covered_and_the_depth_is_right(scale):
    ground = ground_from(lambda x, y: scale * island(x / scale, y / scale), 400 * scale, 2 * scale)
    terrain, resolved = make(ground, [sea(400 * scale)])
    mesh, places = mesh_of(Surfaces(terrain, resolved)), scatter(400 * scale)
    true, shown = -terrain.heights_at(*places.T.copy()), read(mesh, water.DEPTH, places)
    assert not np.isnan(shown[true > 0]).any() and np.isnan(shown[true < -3 * scale]).all()
    assert np.quantile((np.abs(shown - true) - 0.25 * true)[true > 0], 0.99) < 0.15
    assert len(mesh.triangles) < 0.15 * 2 * 200**2


def test_the_edge_of_a_river_down_a_mountainside_lies_on_its_bank():
    ground = ground_from(lambda x, y: 0.5 * y - 0.9 * x + 9 * np.sin(x / 9), 200, 2.0)
    river = ew.Corridor([(20, 120), (100, 90), (180, 110)], preset="river", natural=True)
    terrain, resolved = make(ground, [river])
    mesh = mesh_of(Surfaces(terrain, resolved))
    x, y, z = mesh.vertices[open_edges(mesh.triangles)].mean(axis=1).T.copy()
    above = z - terrain.heights_at(x, y)
    assert np.quantile(above, 0.99) < 0.1 and above.max() < 0.4


def test_a_change_gives_the_mesh_that_a_fresh_start_does_with_no_cracks():
    ground, flood = ground_from(island, 400, 2.0), sea()
    dock = ew.Area(box(250, 190, 330, 204), height=-2.0, blend_width=1.0)
    (old, before), (new, after) = make(ground, [flood]), make(ground, [flood, dock])
    mesh_of(surfaces := Surfaces(old, before))
    surfaces.follow(new, after, new.compare(old))
    mesh, fresh = mesh_of(surfaces), mesh_of(Surfaces(new, after))
    assert np.array_equal(mesh.vertices, fresh.vertices)
    assert read(mesh, water.DEPTH, np.array([[260.0, 197.0]]))[0] == pytest.approx(2, abs=0.3)
    middles = mesh.vertices[open_edges(mesh.triangles), :2].mean(axis=1)
    assert not (
        new.heights_at(*middles[np.abs(middles - 200).max(axis=1) < 199].T.copy()) < 0
    ).any()


def test_a_change_on_dry_land_leaves_the_mesh_alone():
    ground, flood = ground_from(island, 400, 2.0), sea()
    old, before = make(ground, [flood])
    new, after = make(ground, [flood, ew.Area(box(190, 190, 210, 210), height=8.0)], before)
    mesh = mesh_of(surfaces := Surfaces(old, before))
    surfaces.follow(new, after, new.compare(old))
    assert mesh_of(surfaces) is mesh


def test_a_rough_bed_with_steps_takes_a_bounded_number_of_triangles():
    ground = ground_from(lambda x, y: 0 * x, 64, 1.0)
    ground.heights[...] = np.random.default_rng(2).choice([-9.0, -0.2, 1.0], ground.heights.shape)
    terrain, _ = make(ground, [ew.Area(box(20, 9, 40, 50), height=-4.0)])
    corners = np.array([[(0, 0, 0), (64, 0, 0), (64, 64, 0)]], float)
    assert 4**2 < len(divide(terrain, corners, 1e-3, 3)[0]) <= 4**4


def test_a_draft_of_a_dragged_sea_shows_its_water():
    ground = ground_from(island, 400, 2.0)
    drafter = Drafter(ground, resolve_stack([sea()], ground), [0])
    raised = drafter.resolve([(0, sea(height=3.0))])
    heights = drafter.mesh(raised, [ground.grid.bounds], 1e4).positions[:, 2]
    assert heights.min() == 3 and heights.max() > 8


def test_a_flood_ends_at_its_outline_and_a_pond_has_no_horizon():
    ring = [(13.3, 20.1), (77.7, 31.0), (40.5, 90.9)]
    made = make(ground_from(lambda x, y: 0 * x, 100, 2.0), [ew.Area(ring, flood=True, height=2.0)])
    mesh = mesh_of(Surfaces(*made, horizon=True))
    area = shapely.area(shapely.polygons(mesh.vertices[mesh.triangles, :2])).sum()
    assert area == pytest.approx(shapely.Polygon(ring).area)
    assert not mesh.water[:, water.HORIZON].any()


def test_the_sea_covers_voids_and_hides_that_they_have_no_bed():
    ground = ground_from(lambda x, y: np.where(x > 250, np.nan, (200 - x) / 10), 400, 2.0)
    mesh = mesh_of(Surfaces(*make(ground, [sea()])))
    beds = read(mesh, water.BED, np.array([[205.0, 200.0], [330.0, 200.0], [205.0, 399.9]]))
    assert beds.tolist() == pytest.approx([1, 0, 0], abs=0.01)


def test_a_river_and_the_sea_are_one_skin():
    ground = ground_from(lambda x, y: (200 - x) / 40, 400, 2.0)
    channel = {"surface": "water", "width": 12.0, "section": "u", "depth": 2.0, "meet": False}
    river = ew.Corridor([(40, 200, 4), (200, 200, 0), (260, 200, 0)], **channel)
    terrain, resolved = make(ground, [sea(), river])
    mesh, places = mesh_of(Surfaces(terrain, resolved)), scatter(1, 500) * (250, 10) + (45, 195)
    tree = shapely.STRtree(shapely.polygons(mesh.vertices[mesh.triangles, :2]))
    hits = tree.query(shapely.points(places), "within")[0]
    skins, is_low = np.bincount(hits, minlength=500), terrain.heights_at(*places.T.copy()) < 0
    assert skins.all() and (skins[is_low] == 1).all() and 200 < is_low.sum() < 400


@pytest.mark.parametrize("way", [1, -1])
def test_a_river_carries_its_depth_its_flow_and_the_foam_of_its_fall(way):
    line = [(50, 10, 20), (50, 40, 19.7), (50, 42, 15), (50, 95, 14.5)][::way]
    river = ew.Corridor(line, surface="water", width=10.0, section="u", depth=2.0)
    mesh = mesh_of(Surfaces(*make(ground_from(lambda x, y: 0 * x + 20, 100, 2.0), [river])))
    places = np.array([(50, 20), (53.5, 20), (50, 41), (50, 43.5), (50, 80)], float)
    depth, east, north, foam = (read(mesh, column, places) for column in range(4))
    assert depth[:2].tolist() == pytest.approx([2, 2 * (1 - 0.7**2)], abs=0.35)
    assert not east.any() and north[2] > 3 * north[0] > 0
    assert foam[0] == foam[4] == 0 and foam[2] > 0.8 and foam[3] > 0.2


def test_water_at_the_seas_level_has_no_gap_where_it_leaves_the_outline():
    ground = ground_from(lambda x, y: 3 - 6.0 * (y > 100), 200, 4.0)
    flood = ew.Area([(-5, 70), (205, 95), (205, 205), (-5, 205)], flood=True, height=0.0)
    inlet = ew.Area(box(60, 20, 140, 120), surface="water", height=0.0, depth=2.0, shore_width=5.0)
    mesh = mesh_of(Surfaces(*make(ground, [flood, inlet])))
    assert not np.isnan(read(mesh, water.DEPTH, scatter(70) + np.array([65, 45]))).any()


def test_a_flood_that_is_given_a_bed_has_the_water_of_a_fresh_start():
    ground = ground_from(lambda x, y: np.hypot(x - 200, y - 200) / 20 - 4, 400, 4.0)
    ponds = [[ew.Area(box(50, 50, 350, 350), flood=True, height=0, depth=it)] for it in (0, 6)]
    before, resolved = make(ground, ponds[0])
    mesh_of(surfaces := Surfaces(before, resolved))
    after, resolved = make(ground, ponds[1], resolved)
    surfaces.follow(after, resolved, after.compare(before))
    assert (mesh_of(surfaces).water[:, water.SALT] == 1).all()
