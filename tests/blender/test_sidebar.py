"""The sidebar shows the options that make a difference, and no others."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.edits.options import OPTIONS
from earthworks.core.edits.presets import PRESETS, Recipe
from earthworks.panels import options as sidebar
from earthworks.scene.actions.stacking import DEFAULTS
from earthworks.scene.curves.edits import edits_from
from earthworks.scene.curves.read import Line
from support import box, ground_from
from support.blender import curve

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
#: x, y, z, radius, tilt and mark.
POINTS = [(12, 14, 2), (66, 44, 8), (78, 70, 22), (34, 80, 12)]
#: Values to try, for the options that are not choices or flags.
TRIED = {
    "length": [14.0, 1.0, 30.0],
    "angle": [20.0],
    "ratio": [0.03, 0.6],
    "count": [5],
    "shape": ["ditch"],
}
#: These name paint and masks, and never change a height.
NAMES = {name for name, option in OPTIONS.items() if option.kind == "text"} | {"surface"}


def options_of(preset, **more):
    corridor = not preset or PRESETS[preset].footprint == "corridor"
    recipe = Recipe(preset=preset, corridor=corridor, extent=60.0 if preset else 40.0, natural=True)
    # A section needs a depth, and a depth a section. The sidebar shows the section first.
    return DEFAULTS | {"depth": 2.0} | recipe.options() | more


def edits(options, closed):
    points = np.column_stack([POINTS, np.tile([1.0, 0, 0], (len(POINTS), 1))])
    return edits_from([Line(points, closed)], np.eye(4), options)


def differences(options, closed):
    """The options that change a height, each by itself."""

    def heights(options):
        return BARE.apply([*EARLIER, *edits(options, closed), *LATER]).heights

    before = heights(options)
    for name, option in OPTIONS.items():
        values = TRIED.get(option.kind) or list(option.choices) or [False, True]
        others = [value for value in values if value != options[name]] if name not in NAMES else []
        for value in others:
            try:
                after = heights(options | {name: value})
            except ew.EarthworksError:  # a ridge with no blend is left out, which shows too
                after = BARE.heights
            if np.abs(after - before).max() > 1e-3:
                yield name
                break


CASES = {
    **{name: (options_of(name), preset.footprint == "area") for name, preset in PRESETS.items()},
    "outline": (options_of(None), True),
    "line": (options_of(None), False),
    "loop": (options_of(None, footprint="corridor"), True),
    "level line": (options_of(None, height=15.0), False),
    "sunken line": (options_of(None, target="relative", offset=-3.0), False),
}


@pytest.mark.parametrize("case", CASES)
def test_a_hidden_option_changes_no_height_and_a_shown_one_does(case):
    options, closed = CASES[case]
    shown = sidebar.shown(options, edits(options, closed))
    assert set(differences(options, closed)) == set(shown) - NAMES


@pytest.mark.parametrize("preset", PRESETS)
def test_a_kind_of_edit_has_a_few_options_in_sight(preset):
    options, closed = CASES[preset]
    main = sidebar.main(options, sidebar.shown(options, edits(options, closed)))
    wanted = {"road": "max_grade", "lake": "depth", "river": "depth", "pad": "cut_angle"}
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
