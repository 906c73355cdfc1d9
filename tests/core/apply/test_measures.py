"""What has been measured is not measured again, and no more is kept than is stated."""

from dataclasses import replace

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply import measures
from earthworks.core.apply.stack import Graded
from earthworks.core.resolve.stack import resolve_stack
from earthworks.core.resolve.survey import Survey
from earthworks.core.steps import finished
from earthworks.core.terrain.volumes import volumes_of
from support import box, hills, same_bits
from support.shapes import ORIGIN, arc, random_edit
from support.work import pairs_measured

GROUND = hills((200, 200))
RING = arc((100, 100), 45, np.arange(0, 360, 9))
PAD = ew.Area(RING, target="balanced", cut_angle=45.0, fill_angle=33.0)
ROAD = ew.Corridor(RING[:25], width=6.0, target="follow", smoothing=40.0, cut_angle=40.0)


def step(edits, last=()):
    """Resolve, apply and take volumes. Return the result, and how many pairs that measured."""
    with pairs_measured() as sizes:
        resolved = resolve_stack(edits, GROUND, previous=last)
        heights = Graded(GROUND, resolved.stack).read(GROUND.grid.whole)
        finished(volumes_of(resolved[-1].grading, Survey(GROUND, resolved.below(len(edits) - 1))))
    assert same_bits(heights, GROUND.apply(edits).heights)
    return resolved, sum(sizes)


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (PAD, {"cut_angle": 47.0}),
        (ROAD, {"cut_angle": 43.0}),
        (ROAD, {"mode": "cut"}),
        (ROAD, {"strength": 0.5}),
        (ew.Area(RING, height=120.0, blend_width=20.0), {"height": 90.0}),
        (ew.Area(RING, height=120.0, blend_width=20.0), {"blend_width": 15.0}),
    ],
)
def test_a_slider_measures_nothing(edit, change):
    last, first = step([edit])
    last, _ = step([replace(edit)], last)
    assert step([replace(edit, **change)], last)[1] <= first / 50


def test_a_slider_of_the_bank_keeps_the_footprint_unless_the_terrain_under_it_changes():
    def footprint(resolved):
        return resolved[-1].grading.footprint

    pad, steeper = ew.Area(box(90, 135, 110, 155), height=90.0), replace(ROAD, cut_angle=50.0)
    last, _ = step([pad, ROAD])
    assert footprint(step([pad, steeper], last)[0]) is footprint(last)
    assert footprint(step([replace(pad, height=80.0), steeper], last)[0]) is not footprint(last)
    later, _ = step([pad, steeper], last)
    step([replace(pad, height=80.0), steeper], later)


def test_the_angle_of_a_bank_moves_its_bridges_abutments():
    river = ew.Corridor([(100, 0), (100, 200)], width=8.0, height=70.0, surface="water")
    road = ew.Corridor([(0, 100), (200, 100)], width=8.0, height=130.0, clearance=3.0)
    last, _ = step([river, replace(road, fill_angle=85.0)])
    now, _ = step([river, replace(road, fill_angle=75.0)], last)
    assert now[1].grading.footprint.plan != last[1].grading.footprint.plan


def test_a_dragged_pad_measures_as_much_as_one_blend_does():
    last, _ = step([PAD])
    resolved, pad = step([replace(PAD, outline=RING + 0.7)], last)
    _, blend = step([ew.Area(RING, height=99.0, blend_width=resolved[0].grading.bank.reach + 6)])
    assert pad < 1.3 * blend


def test_a_neighbours_move_does_not_measure_a_road_again():
    pads = [ew.Area(box(x, 120, x + 9, 129), height=110.0, blend_width=12.0) for x in (95, 96, 97)]
    last, first = step([ROAD, pads[0]])
    last, _ = step([ROAD, pads[1]], last)
    assert step([ROAD, pads[2]], last)[1] < 1.5 * step([pads[2]])[1] < first / 3


def test_a_drag_keeps_no_more_than_one_step_needs():
    last, _ = step([PAD])
    first = last.measures.bytes
    for shift in range(1, 6):
        last, _ = step([replace(PAD, outline=RING + shift)], last)
    assert 0 < last.measures.bytes < 2 * first


@pytest.mark.parametrize("most", [0, 60_000])
def test_the_bound_holds_and_changes_no_bit(monkeypatch, most):
    rng, ground = np.random.default_rng(3), hills(origin=ORIGIN)
    edits = [random_edit(rng) for _ in range(6)]
    ample = ground.apply(edits).heights
    assert resolve_stack(edits, ground).measures.bytes > 60_000
    monkeypatch.setattr(measures, "MOST_BYTES", most)
    assert resolve_stack(edits, ground).measures.bytes <= most
    assert same_bits(ground.apply(edits).heights, ample)
