"""A finished stack tells where its roads meet."""

import numpy as np
import pytest

from earthworks.core.resolve.network import find_junctions
from support import box, ground_from
from support.levels import Level, pad, road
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
