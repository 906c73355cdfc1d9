"""What a step of each benchmarked drag costs, in pairs of a sample and an edge."""

from dataclasses import replace

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply.stack import Graded
from earthworks.core.field.grid import Grid
from earthworks.core.geometry.region import Region, merge_rects
from earthworks.core.resolve.stack import resolve_stack
from earthworks.core.resolve.survey import cover_region
from support import ground_from
from support.presets import preset_options
from support.work import pairs_measured

ROAD = preset_options("road")


def height(x, y):
    return 100 + 30 * np.sin(x / 170) * np.cos(y / 130) + 4 * np.sin(x / 23 + y / 31)


GROUND = ground_from(height, 700, 1.0)
ANGLES = np.linspace(0, 2 * np.pi, 64, endpoint=False)[:, None]
RING = 300.3 + 16 * (8 + np.sin(5 * ANGLES)) * np.hstack([np.cos(ANGLES), np.sin(ANGLES)])
WARPED = np.column_stack([RING, height(*RING.T)])
ALONG = np.linspace(0, 500, 100)[:, None]
LINE = 100 + ALONG + 40 * np.sin(ALONG / 90) * (1, -1)
SIDE_LINE = LINE[50] + np.linspace(-150, 20, 30)[:, None] * (0.7, -0.7)


def pairs_of_step(before, after):
    last = resolve_stack(before, GROUND)
    Graded(GROUND, last.stack).read(GROUND.grid.whole)
    with pairs_measured() as measured:
        now = resolve_stack(after, GROUND, previous=last)
        for rect in merge_rects(last.stack.compare(now.stack)):
            Graded(GROUND, now.stack).read(GROUND.grid.window_of(rect))
    return sum(measured)


#: Each budget is about a quarter more than is needed.
DRAGS = {
    "standard": (ew.Area, RING, {"height": 120.0, "blend_width": 50.0}, 650_000),
    "pad": (ew.Area, RING, preset_options("pad", extent=500.0), 1_200_000),
    "not planar": (ew.Area, WARPED, {"blend_width": 50.0}, 3_000_000),
    "road": (ew.Corridor, LINE, ROAD, 1_400_000),
}


@pytest.mark.parametrize("name", DRAGS)
def test_an_edit_that_is_moved_whole_keeps_to_its_budget(name):
    kind, points, options, budget = DRAGS[name]
    assert 0 < pairs_of_step([kind(points, **options)], [kind(points + 1.5, **options)]) < budget


def test_a_dragged_side_road_keeps_to_its_budget():
    main, side = ew.Corridor(LINE, **ROAD), ew.Corridor(SIDE_LINE, **ROAD)
    assert any(each.patch for each in resolve_stack([main, side], GROUND)[1].grading.junctions)
    moved = replace(side, line=SIDE_LINE + 1.5)
    assert pairs_of_step([main, side], [main, moved]) < 3_500_000


def test_a_diagonal_road_is_surveyed_in_few_windows_with_no_slivers():
    grid, line = Grid((4097, 4097), (1.0, 1.0), (0.0, 0.0)), 2 * LINE
    region = Region.along(line, 20.0)
    windows, covered = list(cover_region(region, grid)), np.zeros(grid.shape, dtype=np.uint8)
    for window in windows:
        covered[window.slices] += 1
    assert covered.max() == 1
    assert all(covered[grid.window_of(box).slices].all() for box in region)
    assert len(windows) <= 7
    assert min(min(window.shape) for window in windows) > 100
