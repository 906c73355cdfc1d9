"""Areas and corridors mean the same in Blender as in the array API."""

import numpy as np
import pytest

import earthworks as ew
from support import hills
from support.blender import (
    PRESETS,
    assert_shows,
    curve,
    live,
)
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
    by_kind |= {"count": [7], "speed": [70.0], "shape": ["benches", "0.0,0.0 0.3,0.7 1.0,1.0"]}
    if name in ("road_type", "stamp"):  # stamps have tests of their own
        return ["track"] if name == "road_type" else []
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
            if name not in ew.Corridor(LINE, width=5.0).options:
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
