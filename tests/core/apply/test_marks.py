"""What is dirty: two stacks differ only where their marks say so."""

from dataclasses import replace

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply.layers import Brush
from earthworks.core.apply.masks import Masks, apply_with_masks
from earthworks.core.apply.stack import Stack
from earthworks.core.resolve.stack import resolve_stack
from support import box, hills

FLAT = ew.Heightfield(np.zeros((200, 200), np.float32))


def assert_changes_are_dirty(ground, before, after):
    """Some height or mask changes, and none does outside the dirty region."""
    stacks = [Stack(it.grading for it in resolve_stack(edits, ground)) for edits in (before, after)]
    grid, results = ground.grid, []
    masks = Masks.of(stacks[1], standard=True, brush=Brush(1.0, 2.0))
    for stack in stacks:
        heights = ground.heights.copy()
        found = apply_with_masks(stack, grid.samples(grid.whole), heights, masks)
        results.append(np.dstack([heights, *found.values()]))
    changed = (results[0] != results[1]).any(axis=2)
    assert changed.any()
    assert stacks[0].fingerprint(grid.bounds) != stacks[1].fingerprint(grid.bounds)
    for rect in stacks[0].compare(stacks[1]).grow(masks.reach):
        changed[grid.window_of(rect).slices] = False
    assert not changed.any()


def test_the_whole_shore_of_a_sunken_pad_is_dirty_when_the_pad_meets_a_road():
    road = ew.Corridor([(0, 20, 0), (200, 20, 0)], width=8.0, surface="road")

    def make_pad(notch):
        ring = [(20, 18), (180, 18), (180, 180), (110, 180), (100, notch), (90, 180), (20, 180)]
        return ew.Area(ring, height=0.0, depth=5.0, shore_width=40.0, joins="nearest")

    assert_changes_are_dirty(FLAT, [road, make_pad(178)], [road, make_pad(160)])


def test_an_apron_is_dirty_when_only_the_road_that_it_leads_to_has_changed():
    road = ew.Corridor([(0, 20), (200, 20)], height=9.0, width=8.0, surface="road")
    pad = ew.Area(box(80, 22, 120, 60), height=0.0, surface="road")
    assert_changes_are_dirty(FLAT, [road, pad], [replace(road, height=10.0), pad])


def test_infill_is_dirty_when_only_its_far_side_has_changed():
    far_side = ew.Area(box(20, 20, 60, 60), height=3.0)
    pad = ew.Area(box(70, 20, 110, 60), height=1.0, blend_width=2.0, infill=20.0)
    assert_changes_are_dirty(FLAT, [far_side, pad], [replace(far_side, height=4.0), pad])


PAD = ew.Area(box(30, 30, 55, 50), height=104.0, blend_width=12.0, depth=1.0, shore_width=4.0)
ROAD = ew.Corridor([(10, 20, 98), (80, 60, 104)], width=6.0, cut_angle=40.0, section="v", depth=1.0)
FOR_BOTH = {
    "margin": 1.0,
    "depth": 2.0,
    "strength": 0.5,
    "mode": "cut",
    "wall_height": 1.0,
    "rounding": 3.0,
    "roughness": 0.5,
    "mask": "yard",
    "paint": "sand",
    "bank_paint": "sand",
}
CHANGES = [
    *((edit, name, value) for edit in (PAD, ROAD) for name, value in FOR_BOTH.items()),
    (PAD, "shore_width", 8.0),
    (PAD, "profile", "smooth"),
    (PAD, "detail", 0.5),
    (ROAD, "section", "u"),
    (ROAD, "ends", "flat"),
    (ROAD, "limit", 2.0),
]


@pytest.mark.parametrize(("edit", "name", "value"), CHANGES, ids=[each[1] for each in CHANGES])
def test_each_setting_makes_dirty_all_that_it_changes(edit, name, value):
    assert_changes_are_dirty(hills(), [edit], [replace(edit, **{name: value})])
