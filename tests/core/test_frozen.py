"""Frozen edits go along with their ground, against closed forms."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.edits.transforms import transform_edit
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


def test_spot_heights_and_structures_go_along_with_the_ground():
    line, marked = [(10, 40), (40, 40), (70, 40)], [("bridge", 20, 30)]
    spots = [np.nan, 12.0, np.nan]
    edit = stretched(ew.Corridor(line, preset="road", spot_heights=spots, structures=marked))
    assert edit.spot_heights == pytest.approx([np.nan, 36, np.nan], nan_ok=True)
    assert edit.structures == (("bridge", 40, 60),) and edit.metre == pytest.approx(2)


@pytest.mark.parametrize("anchor", [None, (30, 30, 20)])
def test_a_fall_turns_mirrors_and_stretches_with_the_ground(anchor):
    pad = ew.Area(box(20, 20, 50, 50), height=12.0, fall=0.05, fall_direction=25.0, anchor=anchor)
    matrix = np.array([[0.0, 2, 0, 0], [1, 0, 0, 0], [0, 0, 3, 0], [0, 0, 0, 1]])
    resolved = resolve_stack([pad], LEVEL)
    bake = Frozen.of(resolved, LEVEL, []).move(matrix)
    (moved,) = NONE_SETTLED.follow([bake], lambda at: np.full(len(at), 30.0), 1e-3).results
    assert moved.lines[0] == pytest.approx(resolved[0].lines[0] @ matrix[:3, :3].T)


def test_a_change_of_units_keeps_holes_and_leaves_angles_as_they_were_typed():
    slopes = {"cut_angle": 33.0, "fall": 0.02, "fall_direction": -30.0}
    pad = ew.Area(box(0, 0, 9, 9), holes=[box(3, 3, 6, 6)], height=2.0, **slopes)
    scaled = transform_edit(pad, np.diag([0.3048, 0.3048, 0.3048, 1]))
    assert {name: scaled.options[name] for name in slopes} == slopes
    assert scaled.height == 2 * 0.3048 and np.array_equal(scaled.holes[0], pad.holes[0] * 0.3048)
