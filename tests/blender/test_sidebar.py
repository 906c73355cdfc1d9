"""The sidebar shows the options that make a difference, and no others."""

import math

import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from, seams
from support.blender import PRESETS, curve
from support.options import OPTIONS, choices_of, kind_of

BARE = ground_from(lambda x, y: 0.2 * y + 3 * np.sin(x / 9) * np.cos(y / 7), 120, 2.0)
#: Something to bridge, to meet, to stand on, and to leave a gap to; and a bank to keep off.
EARLIER = [
    ew.Area(box(30, 16, 36, 36), height=5.0, surface="water", depth=2.0),
    ew.Area(box(8, 66, 22, 90), height=12.0),
    ew.Area(box(72, 66, 90, 82), height=10.0, blend_width=24.0, independent=True),
]
LATER = [
    ew.Area(box(2, 8, 8, 60), target="mean", independent=True),
    ew.Area(box(56, 48, 60, 52), target="mean", independent=True),
    ew.Area(box(40, 92, 60, 100), height=40.0, blend_width=40.0),
]
POINTS = [(12, 14, 2), (66, 44, 8), (78, 70, 22), (34, 80, 12)]
#: Values to try, for the options that are not choices.
TRIED = {
    "length": [14.0, 1.0, 30.0],
    "angle": [math.radians(20)],
    "ratio": [0.03, 0.6],
    "speed": [90.0],
    "count": [5],
    "shape": ["ditch"],
    "flag": [False, True],
}
#: Whether each curve is closed, and what it is added with.
CASES = {name: (kind is ew.Area, {"preset": name}) for name, kind in PRESETS.items()} | {
    "outline": (True, {}),
    "stamped": (True, {"stamp": [[0, 1], [2, 5]]}),
    "line": (False, {}),
    "loop": (True, {"footprint": "corridor"}),
    "level line": (False, {"height": 15.0}),
    "sunken line": (False, {"target": "relative", "offset": -3.0}),
}


def added(case, earlier=(), later=()):
    terrain, (closed, options) = ew.Terrain.create(BARE), CASES[case]
    edit = terrain.add_edit(curve(POINTS, closed=closed), natural=True, **options)
    # A section needs a depth, and a depth a section. The sidebar shows the section first.
    edit.depth = edit.depth or 2.0
    stack = [*map(terrain.add_edit, earlier), edit, *map(terrain.add_edit, later)]
    for each in stack:
        terrain.move_edit(each, -1)
    terrain.update()
    return terrain, edit.curve


def changes_a_height(terrain, stored, name, before):
    """Try other values in one of the panel's fields, and put back all that was there."""
    fields = [each.identifier for each in stored.bl_rna.properties if each.type != "POINTER"]
    kept = {each: getattr(stored, each) for each in fields if each != "grade_percent"}
    for value in TRIED.get(kind_of(name)) or map(str.upper, choices_of(name)):
        setattr(stored, name, value)
        if f"use_{name}" in kept:
            setattr(stored, f"use_{name}", True)
        after = terrain.heightfield().heights
        for each, old in 2 * [*kept.items()]:  # twice, since setting one may set another
            if getattr(stored, each) != old:
                setattr(stored, each, old)
        if np.abs(after - before).max() > 1e-3:
            return True
    return False


@pytest.mark.parametrize("case", CASES)
def test_a_hidden_option_changes_no_height_and_a_shown_one_does(case):
    terrain, obj = added(case, EARLIER, LATER)
    # The others name paint and masks, or are built on the paving. Crossing needs a second road.
    untried = "surface", "markings", "kerbs", "guard_rails", "crossing"
    names = [name for name in OPTIONS if kind_of(name) != "text" and name not in untried]
    shown, before = seams.options_shown(obj)[0], terrain.heightfield().heights
    found = {name for name in names if changes_a_height(terrain, obj.earthworks, name, before)}
    assert found == set(shown).intersection(names)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_kind_of_edit_has_a_few_options_in_sight(preset):
    _, main = seams.options_shown(added(preset)[1])
    wanted = {"road": "max_grade", "lake": "depth", "river": "depth", "pad": "cut_angle"}
    wanted["terraces"] = "terrace_height"
    assert wanted.get(preset, "offset") in main and len(main) <= 7


def test_a_grade_is_typed_as_a_percentage_and_stored_as_it_always_was():
    terrain = ew.Terrain.create(ground_from(lambda x, y: x / 2, 60, 2.0))
    road = terrain.add_edit(curve([(10, 30, 0), (50, 30, 0)], closed=False), preset="road")
    stored = road.curve.earthworks
    assert stored.grade_percent == pytest.approx(12)
    stored.grade_percent = 5
    assert (stored.max_grade, road.steepest_grade) == pytest.approx((0.05, 0.05), abs=1e-4)
    stored.driver_add("max_grade").driver.expression = "0.08"
    assert (road.steepest_grade, stored.grade_percent) == pytest.approx((0.08, 8), abs=1e-4)
