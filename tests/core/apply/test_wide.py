"""What a reach that covers the whole terrain costs."""

from dataclasses import replace

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply.stack import Graded
from earthworks.core.field.samples import Cloud
from earthworks.core.resolve.stack import resolve_stack
from support import hills, positions, same_bits
from support.shapes import ORIGIN, arc, assert_same_in_small_windows
from support.work import pairs_measured

SIDE = 257


def pairs_for_each_sample(count, **options):
    part = np.linspace(0, 1, count)
    line = np.column_stack([30 + 200 * part, 128 + 20 * np.cos(7 * np.pi * part), 120 + 9 * part])
    with pairs_measured() as sizes:
        hills((SIDE, SIDE)).apply([ew.Corridor(line, **{"width": 8.0, **options})])
    return sum(sizes) / SIDE**2


WIDE = {
    "blend": {"blend_width": 1e5},
    "lifted": {"offset": 1000.0, "cut_angle": 45.0, "fill_angle": 33.0},
    "width": {"width": 500.0},
}


@pytest.mark.parametrize("heights", [{"height": 120.0}, {"joins": "nearest"}], ids=str)
@pytest.mark.parametrize("wide", WIDE)
def test_a_sample_meets_few_edges_to_find_the_nearest(wide, heights):
    assert pairs_for_each_sample(400, **WIDE[wide], **heights) < 130


@pytest.mark.parametrize("wide", WIDE)
def test_smooth_joins_weigh_an_edge_at_most_once_for_a_sample(wide):
    assert pairs_for_each_sample(60, **WIDE[wide]) < 1.5 * 60


GROUND = hills((330, 400), 1.0, ORIGIN)
BEND = np.column_stack([arc(np.add(ORIGIN, 60), 45, np.arange(0, 160, 4)), np.linspace(90, 99, 40)])
FAR = {
    "blend": ew.Corridor(BEND, width=8.0, blend_width=1e5),
    "lifted": ew.Corridor(BEND, width=8.0, offset=1000.0, cut_angle=45.0),
    "width": ew.Corridor(BEND, width=800.0, section="crown", depth=1.0),
    "fade": ew.Corridor(BEND, width=800.0, ends="fade"),
    "area": ew.Area(BEND, blend_width=500.0),
}


@pytest.mark.parametrize("name", FAR)
def test_a_far_sample_gets_the_same_bits_among_any_others(name):
    rng, stack = np.random.default_rng(0), resolve_stack([FAR[name]], GROUND).stack
    assert_same_in_small_windows(GROUND, [FAR[name]], rng)
    index = rng.integers(GROUND.heights.size, size=300)
    loose = GROUND.heights.take(index)
    stack.apply(Cloud(*(each.take(index) for each in positions(GROUND))), loose)
    assert same_bits(loose, Graded(GROUND, stack).read(GROUND.grid.whole).take(index))


def test_a_point_changes_no_far_sample_outside_the_rectangles_that_are_named():
    ground, x = hills((200, 700)), np.linspace(0, 700, 71)
    line = np.column_stack([x, 20 + 5 * np.sin(x / 50), 100 + x / 20])
    road = ew.Corridor(line, width=8.0, blend_width=90.0)
    line = line.copy()
    line[35] += 0, 6, 0.2
    stacks = [resolve_stack([each], ground).stack for each in (road, replace(road, line=line))]
    before, after = (Graded(ground, each).read(ground.grid.whole) for each in stacks)
    changed = before != after
    assert changed[90:].any()
    for rect in stacks[0].compare(stacks[1]):
        changed[ground.grid.window_of(rect).slices] = False
    assert not changed.any()
