"""A finished stack tells where its roads meet, and what lies under their decks."""

import numpy as np
import pytest

from earthworks.core.resolve.network import find_junctions, find_obstacles
from support import box, ground_from
from support.levels import Level, pad, river, road
from support.shapes import arc

FLAT = ground_from(lambda x, y: 0 * x + 50, 400, 4.0)


def test_each_road_lists_its_junctions_with_earlier_and_later_edits():
    level = Level(
        FLAT,
        pad(box(0, 180, 30, 220)),
        road((10, 200), (300, 200)),
        road((100, 200), (100, 300)),
        road((200, 100), (200, 300)),
        road((250, 20), (250, 380), crossing="over"),
        road((300, 200), (380, 150)),
    )
    square, main, side, cross, flyover, onward = find_junctions(level.resolved)
    both, neither = (True, True), (False, False)
    assert [each[3:] for each in main] == [
        (0, neither),
        (2, (True, False)),
        (3, both),
        (5, neither),
    ]
    assert main[1][:3] == pytest.approx((90, 86, 94)) and main[3].station == pytest.approx(290)
    assert [each[3:] for each in side + cross + onward] == [(1, both), (1, both), (1, neither)]
    assert cross[0].station == pytest.approx(100) and not square and not flyover


def test_a_road_that_meets_itself_lists_both_passes():
    loop = road((10, 200), arc((240, 240), 40, np.arange(-90, 181, 6)), (200, 10))
    (found,) = find_junctions(Level(FLAT, loop).resolved)
    assert [each.station for each in found] == pytest.approx([190, 270 + 60 * np.pi], abs=0.2)


def test_earlier_channels_and_later_roads_are_obstacles_but_a_road_on_the_deck_is_not():
    high = {"target": "curve", "height": 60.0}
    level = Level(
        FLAT,
        river((100, 390), (100, 10), width=12.0),
        road((10, 200), (390, 200), structures=[("bridge", 40, 340)], **high),
        road((200, 10), (200, 390)),
        road((300, 200), (300, 390), **high),
    )
    (a, b), (c, d) = find_obstacles(level.resolved, 1)
    assert 76 < a < 80 and 100 < b < 104 and 178 < c < 181 and 199 < d < 202
    assert [each.other for each in find_junctions(level.resolved)[1]] == [3]
