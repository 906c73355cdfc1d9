"""Frozen edits go along with their ground, against closed forms."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.frozen import NONE_SETTLED, Frozen
from earthworks.core.resolve.stack import resolve_stack
from support import box

LEVEL = ew.Heightfield(np.full((41, 41), 10.0), 2.0)
STRETCH = np.diag([2.0, 2.0, 3.0, 1.0])


def stretched(edit):
    """The edit as it is settled on ground that is twice as wide and three times as high."""
    bake = Frozen.of(resolve_stack([edit], LEVEL), LEVEL, []).move(STRETCH)
    return NONE_SETTLED.follow([bake], lambda at: np.full(len(at), 30.0), 1e-3).results[0].edit


def test_heights_stretch_with_the_ground_and_widths_with_its_plan():
    sizes = {"height": 12.0, "offset": 1.0, "depth": 2.0, "wall_height": 0.5}
    edit = stretched(ew.Area(box(20, 20, 50, 50), margin=1.5, cut_angle=45.0, **sizes))
    assert {name: getattr(edit, name) / 3 for name in sizes} == pytest.approx(sizes)
    assert (edit.margin, np.tan(np.radians(edit.cut_angle))) == pytest.approx((3.0, 1.5))


def test_a_road_keeps_its_grade_clearance_and_gaps_in_proportion():
    road = ew.Corridor([(10, 40), (70, 40)], preset="road", gaps=[(20, 30)])
    edit = stretched(road)
    assert (edit.width, edit.clearance, edit.max_grade) == pytest.approx((16, 9, 0.18))
    assert edit.gaps == ((40, 60),)
