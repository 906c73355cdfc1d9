"""Rivers and lakes from the buttons: their meshes, and that they outlast baking."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

import earthworks as ew

TRUNK, TRIBUTARY = [(30, 100), (100, 105), (190, 100)], [(40, 180), (70, 140), (100, 105)]
SHORE = [(135, 85), (170, 85), (170, 120), (135, 120)]


def draw(terrain, preset, points):
    places = np.column_stack([points, terrain.height_at(points)])
    clicks = [{"name": "", "position": place} for place in places]
    bpy.ops.earthworks.draw(shape="AUTO", preset=preset, points=clicks, natural=True)
    return next(each for each in terrain.edits if each.curve == bpy.context.object)


def cast_down(objects, places):
    """The height of the highest face over each place, or -inf."""
    heights, graph = np.full(len(places), -np.inf), bpy.context.evaluated_depsgraph_get()
    for obj in objects:
        tree, (east, north, up) = BVHTree.FromObject(obj, graph), obj.matrix_world.translation
        for at, (x, y) in enumerate(places[:, :2]):
            if hit := tree.ray_cast((x - east, y - north, 1000), (0, 0, -1))[0]:
                heights[at] = max(heights[at], hit.z + up)
    return heights


@pytest.fixture
def valley():
    y, x = np.mgrid[:101, :101] * 2.0
    terrain = ew.Terrain.create(ew.Heightfield(20 - 0.05 * x + 0.04 * np.abs(y - 100), 2.0))
    terrain.add_surfaces()
    draw(terrain, "RIVER", TRIBUTARY)
    trunk = draw(terrain, "RIVER", TRUNK)
    draw(terrain, "LAKE", SHORE)
    return terrain, trunk


def test_water_runs_unbroken_from_the_spring_through_a_lake(valley):
    terrain, trunk = valley
    line = trunk.alignment
    places = line.at(np.arange(0.5, line.length, 1.0))
    water = cast_down([terrain.surfaces["water"]], places)
    # The surface rounds off the drops in its line.
    assert water == pytest.approx(places[:, 2], abs=0.4) and np.diff(water).max() < 0.03
    assert (water - cast_down(terrain.tiles, places)).min() > 0.05
    assert line.width(0) < 2.5 and not any(each.notes for each in terrain.edits)


def test_a_drawn_lake_has_no_dam(valley):
    terrain = valley[0]
    places = np.mgrid[120:198:2.0, 60:140:2.0].reshape(2, -1).T
    ground = 20 - 0.05 * places[:, 0] + 0.04 * np.abs(places[:, 1] - 100)
    assert (terrain.height_at(places) - ground).max() < 0.3


def test_baking_keeps_the_width_that_a_tributary_gave(valley):
    terrain = valley[0]
    places = np.mgrid[2:198:3.0, 80:130:1.0].reshape(2, -1).T
    before = terrain.height_at(places)
    terrain.bake()
    assert terrain.height_at(places) == pytest.approx(before, abs=1e-3)
