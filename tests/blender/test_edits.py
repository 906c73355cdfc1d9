"""Areas and corridors mean the same in Blender as in the array API."""

import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from, hills
from support.blender import (
    PRESETS,
    add_spline,
    assert_shows,
    attribute,
    curve,
    live,
    local,
    places,
    terrain_of,
    world,
)
from support.files import with_void
from support.options import OPTIONS, choices_of, kind_of, property_of
from support.shapes import ORIGIN, random_edit

LINE = [(10.25, 10.5, 104), (40.5, 30.25, 108), (45.25, 60.5, 112), (80.5, 65.25, 96)]
RING = [(20.25, 20.5, 104), (60.5, 15.25, 106), (55.25, 50.5, 103), (25.5, 45.25, 105)]
#: What an option needs beside it to make a difference.
COMPANIONS = {
    "smoothing": {"target": "follow"},
    "limit": {"cut_angle": 20.0},
    "section": {"depth": 2.0},
    "shore_width": {"depth": 2.0},
    "depth": {"section": "v"},
    "feature_size": {"roughness": 0.5},
    "seed": {"roughness": 0.5},
}


def values_of(name):
    by_kind = {"length": [3.5], "angle": [35.0], "ratio": [0.125], "text": ["yard"]}
    by_kind |= {"count": [7], "shape": ["benches", "0.0,0.0 0.3,0.7 1.0,1.0"]}
    if kind_of(name) == "flag":
        return [not property_of(name).default]
    return by_kind.get(kind_of(name)) or choices_of(name)[1:]


def test_every_option_makes_the_round_trip():
    ground = hills()
    terrain = ew.Terrain.create(ground)
    for name in OPTIONS:
        for value in values_of(name):
            options = COMPANIONS.get(name, {}) | {name: value}
            if not {"cut_angle", "fill_angle"} & options.keys():
                options.setdefault("blend_width", 6.0)
            if name in ("shore_width", "inward"):
                shape = ew.Area(RING, **options)
            else:
                shape = ew.Corridor(LINE, **{"width": 5.0} | options)
            edit = terrain.add_edit(shape)
            live()
            assert getattr(edit, name) == value
            assert_shows(terrain, ground.apply(shape), atol=2e-3)
            terrain.remove_edit(edit)


def test_random_edits_make_the_round_trip_far_from_the_origin():
    rng, ground = np.random.default_rng(3), hills(origin=ORIGIN)
    terrain = ew.Terrain.create(ground)
    for _ in range(60):
        shape = random_edit(rng)
        if shape.joins == "nearest" or not (shape.blend_width or shape.sloped):
            continue  # a curve's float32 points may put a wall on the other side of a sample
        edit = terrain.add_edit(shape)
        live()
        assert_shows(terrain, ground.apply(shape), atol=0.05)
        terrain.remove_edit(edit)


@pytest.mark.parametrize("gaps", [[(0, 10)], [(5, 20), (22, 30)], [(5, 20), (15, 30)], [(90, 999)]])
@pytest.mark.parametrize("closed", [False, True])
def test_gaps_make_the_round_trip(gaps, closed):
    ground = hills()
    road = ew.Corridor(LINE, width=4.0, blend_width=3.0, joins="nearest", gaps=gaps, closed=closed)
    terrain = ew.Terrain.create(ground)
    terrain.add_edit(road)
    live()
    assert_shows(terrain, ground.apply(road), atol=0.02)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_the_options_that_it_shows(preset):
    ground, line = hills(), PRESETS[preset] is ew.Corridor
    terrain = ew.Terrain.create(ground)
    edit = terrain.add_edit(curve(LINE if line else RING, closed=not line), preset=preset)
    live()
    kind, points = (ew.Corridor, LINE) if line else (ew.Area, RING)
    graded = ground.apply(
        kind(points, **{name: getattr(edit, name) for name in kind(points, margin=1).options})
    )
    assert np.abs(graded.heights - ground.heights).max() > 1
    assert_shows(terrain, graded)


def test_volumes_match_a_square_embankment():
    terrain = ew.Terrain.create(ground_from(lambda x, y: 0.0, 40, 0.25))
    edit = terrain.add_edit(ew.Area(box(10, 10, 30, 30, 4), fill_angle=45.0))
    assert edit.volumes.fill == pytest.approx(1600 + 80 * 8 + np.pi * 64 / 3, rel=0.005)
    assert edit.volumes.cut == 0
    assert edit.steepest_grade is None


def test_the_volumes_of_a_curve_are_those_of_all_its_splines():
    ground = ground_from(lambda x, y: 0.0, 40, 1.0)
    terrain = ew.Terrain.create(ground)
    roads = curve([(5, 10, 2), (35, 10, 2)], closed=False)
    add_spline(roads.data, [(5, 30, -1), (35, 30, -1)], closed=False)
    moved = terrain.add_edit(roads, width=4.0, blend_width=2.0).volumes
    assert vars(moved) == pytest.approx(vars(ew.volumes(ground, terrain.heightfield())))
    assert moved.fill == pytest.approx(2 * moved.cut) and moved.cut > 180


def test_the_centre_line_lies_on_the_solved_road():
    terrain = ew.Terrain.create(hills())
    options = {"width": 6.0, "target": "follow", "max_grade": 0.05, "offset": -0.5}
    edit = terrain.add_edit(ew.Corridor([(5, 10), (90, 70)], **options))
    line = edit.centre_line()
    points = np.array([p.co[:3] for p in line.data.splines[0].points]) + line.location
    np.testing.assert_allclose(terrain.height_at(points), points[:, 2] - 0.5, atol=0.05)
    assert edit.steepest_grade == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
def test_masks_are_attributes_and_arrays(kind):
    ground, terrain = terrain_of(kind)
    terrain.root.earthworks_terrain.masks = True
    edit = terrain.add_edit(curve(box(30, 30, 60, 60, 130)), blend_width=12.0, mask="yard")
    live()
    edit.curve.location.x = 60
    live()
    masks = terrain.masks()
    assert masks["yard"].height_at([(100, 45), (126, 45), (45, 45)]) == pytest.approx([1, 0.5, 0])
    change = terrain.heightfield().heights - ground.heights
    np.testing.assert_allclose(masks["earthworks_change"].heights, change, atol=1e-4)
    for obj in (obj for obj in terrain.tiles if len(local(obj))):
        for name, mask in masks.items():
            wanted = mask.heights[places(world(obj), ground)]
            np.testing.assert_allclose(attribute(obj.data, name), wanted, atol=1e-4)
    terrain.root.earthworks_terrain.masks, edit.mask = False, ""
    live()
    assert not any(name in obj.data.attributes for obj in terrain.tiles for name in masks)


def test_a_void_puts_no_nan_into_the_attributes_that_shaders_read():
    terrain = ew.Terrain.create(with_void(hills()))
    terrain.root.earthworks_terrain.masks = True
    terrain.add_edit(curve(box(15, 5, 40, 25, 130)), blend_width=5.0)
    live()
    for name in "earthworks_weight", "earthworks_inside", "earthworks_change":
        values = np.concatenate([attribute(obj.data, name) for obj in terrain.tiles])
        assert np.isfinite(values).all() and values.any()
