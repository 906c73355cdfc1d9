"""A sloped bank leaves alone whatever stands beyond its own daylight line."""

import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from, positions

SLOPES = {"height": 0.0, "cut_angle": 45.0, "fill_angle": 33.0}
#: Both cover x from 80 to 100, at y from 60 to 140.
EDITS = {
    "area": ew.Area(box(80, 60, 100, 140), **SLOPES),
    "corridor": ew.Corridor([(90, 60), (90, 140)], width=20.0, **SLOPES),
}


@pytest.mark.parametrize("kind", EDITS)
@pytest.mark.parametrize("way", [1, -1], ids=["a rock and a cut", "a pit and a fill"])
@pytest.mark.parametrize("place", [(120, 70), (60, 138)], ids=["opposite", "further along"])
def test_a_long_bank_in_one_place_takes_nothing_beyond_level_ground_in_another(kind, way, place):
    def rock(x, y):
        return np.hypot(x - place[0], y - place[1]) < 4

    def cliff(x, y):
        return (3 * (81 - x)).clip(0, 30) * (y < 80)

    ground = ground_from(lambda x, y: way * (30.0 * rock(x, y) + cliff(x, y)), 200, 1.0)
    heights, (x, y) = ground.apply(EDITS[kind]).heights, positions(ground)
    # The bank at the cliff is longer than the way to the rock, and its slope passes through that.
    slope = 1 if way > 0 else -np.tan(np.radians(33))
    assert heights[70, 52:81] == pytest.approx(slope * np.arange(28, -1, -1), abs=1e-3)
    assert (heights[rock(x, y)] == 30 * way).all()
