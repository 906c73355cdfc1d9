"""Presets on plain arrays."""

import pickle
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.edits.presets import PRESETS, AreaPreset, CorridorPreset
from support import box, ground_from, same_bits

LINE = [(10, 60), (110, 60)]


def hillside(cell=1.0):
    return ground_from(lambda x, y: 100 + 0.5 * y, 120, cell)


@pytest.mark.parametrize("cell", [0.5, 2.0])
@pytest.mark.parametrize(("given", "width"), [({}, 8), ({"width": 4.0}, 4), ({"width": None}, 8)])
def test_a_road_is_eight_metres_wide_unless_told_on_any_cells(cell, given, width):
    across = hillside(cell).apply(ew.Corridor(LINE, preset="road", **given)).heights[:, 30]
    assert (np.count_nonzero(np.abs(across - 130) < 1e-3) - 1) * cell == width


@pytest.mark.parametrize("preset", ["road", "river"])
def test_a_corridor_of_half_the_width_is_the_same_at_half_the_size(preset):
    ground = ground_from(lambda x, y: 0.5 * y + 3 * np.sin(x / 9), 120, 1.0)
    large = ground.apply(ew.Corridor(LINE, preset=preset, width=9.0))
    model = ew.Heightfield(ground.heights / 2, 0.5)
    small = model.apply(ew.Corridor(np.divide(LINE, 2), preset=preset, width=4.5))
    np.testing.assert_allclose(2 * small.heights, large.heights, atol=1e-3)


def test_what_is_given_wins_even_if_it_is_the_default():
    road = ew.Corridor(LINE, preset="road", max_grade=None, smoothing=0.0, height=5.0)
    assert (road.max_grade, road.smoothing, road.target, road.surface) == (None, 0, "curve", "road")
    assert not ew.Area(box(0, 0, 9, 9), preset="pad", blend_width=4.0).sloped
    for copy in replace(road, line=np.multiply(LINE, 3)), pickle.loads(pickle.dumps(road)):
        assert copy.options == road.options


def test_a_lake_with_no_heights_lies_at_its_lowest_ground():
    lake = hillside().apply(ew.Area(box(30, 40, 90, 80), preset="lake"))
    shore, bed = lake.height_at([(60, 80), (60, 60)])
    assert shore == 120 and bed < 118


@pytest.mark.parametrize("start", [{"preset": "pad"}, {"height": 140.0, "blend_width": 20.0}])
def test_banks_are_natural_only_when_asked(start):
    ground, ring = hillside(), box(30, 40, 90, 80)
    plain, rough = (ground.apply(ew.Area(ring, natural=on, **start)) for on in (False, True))
    assert same_bits(plain.heights, ground.apply(ew.Area(ring, **start)).heights)
    bank = np.s_[82:92, 40:80]
    assert np.ptp(plain.heights[bank], axis=1).max() < 0.01
    assert np.ptp(rough.heights[bank], axis=1).max() > 0.1


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"preset": "road"}, "preset must be one of 'pad', 'lake'"),
        ({"preset": ["pad"]}, "preset must be one of"),
        ({"preset": "pad", "natural": "yes"}, "natural must be True or False"),
        ({"preset": "pad", "margin": -1.0}, "margin must not be negative"),
    ],
)
def test_refusals(given, said):
    with pytest.raises(ew.EarthworksError, match=said):
        ew.Area(box(0, 0, 9, 9), **given)


def test_the_types_name_every_preset():
    kinds = {"area": AreaPreset, "corridor": CorridorPreset}
    typed = {name: kind for kind, names in kinds.items() for name in get_args(names)}
    assert typed == {name: preset.footprint for name, preset in PRESETS.items()}
