"""Floods: the beds that they dig, and the roads that cross them."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.resolve.stack import resolve_stack, stack_of
from support import box, ground_from, positions, same_bits

ALL = box(-5, -5, 405, 405)
BED = {"depth": 6.0, "shore_width": 60.0}


def coast(cell=2.0):
    """Land west of x = 200, and a sea that is flat at exactly 0, as a survey from above has it."""
    return ground_from(lambda x, y: np.maximum(200 - x, 0) / 10, 400, cell)


def strait():
    """Two shores at x = 150 and 250, and 5 m of water between them."""
    return ground_from(lambda x, y: (np.abs(x - 200) - 50) / 10, 400, 2.0)


@pytest.mark.parametrize("cell", [1.0, 4.0])
def test_a_flat_sea_gets_its_depth_over_the_shore_width(cell):
    ground = coast(cell)
    x, _ = positions(ground)
    graded = ground.apply(ew.Area(ALL, preset="sea", **BED)).heights
    assert same_bits(graded[x < 200], ground.heights[x < 200])
    assert (graded[x >= 200] < 0).all()
    out = ((x - 200) / 60).clip(0, 1)
    assert np.abs(graded + 6 * out * out * (3 - 2 * out))[x >= 200].max() < 0.15 * max(cell, 2.5)


def test_ground_that_is_deeper_than_the_bed_stays():
    ground = ground_from(lambda x, y: (200 - x) / 2, 400, 2.0)
    graded = ground.apply(ew.Area(ALL, preset="sea", **BED))
    assert np.abs(graded.heights - ground.heights).max() < 0.02


def test_nothing_is_dug_outside_the_outline():
    ground = coast()
    _, y = positions(ground)
    graded = ground.apply(ew.Area(box(-5, -5, 405, 200), preset="sea", **BED)).heights
    assert same_bits(graded[y > 200], ground.heights[y > 200])
    assert graded[10, -1] == pytest.approx(-6)
    assert np.abs(np.diff(graded, axis=0)).max() < 0.4


def test_the_bed_lies_beneath_edits_on_either_side_of_the_sea():
    sea = ew.Area(ALL, preset="sea", **BED)
    dock = ew.Area(box(300, 100, 340, 140), height=-1.0, blend_width=10.0)
    first, last = coast().apply([sea, dock]), coast().apply([dock, sea])
    assert same_bits(first.heights, last.heights)
    assert last.height_at([(320, 120), (320, 300)]).tolist() == pytest.approx([-1, -6])


def test_an_earlier_edits_move_leaves_the_sea_resolved():
    sea, ground = ew.Area(ALL, preset="sea"), coast()
    pads = [ew.Area(box(x, 100, x + 20, 120), height=9.0) for x in (50, 60)]
    before = resolve_stack([pads[0], sea], ground)
    assert resolve_stack([pads[1], sea], ground, previous=before)[1] is before[1]


def test_sculpting_the_shore_changes_the_bed_and_the_beach_only_nearby():
    sea, ground, sculpted = ew.Area(ALL, preset="sea", **BED), coast(), coast()
    sculpted.heights[10:15, 100:110] = 1.0
    old, new = (stack_of(resolve_stack([sea], each)) for each in (ground, sculpted))
    assert 90 < old.compare(new).bounds.north < 200


def test_a_road_bridges_only_the_water():
    road = ew.Corridor([(20, 200), (380, 200)], preset="road")
    _, told = ew.resolve([ew.Area(ALL, preset="sea"), road], strait())
    (bridge,) = told.alignment.structures
    assert bridge.kind == "bridge" and not told.notes
    assert 100 < bridge.start <= 131 and 229 <= bridge.end < 260
    assert told.alignment.at([130, 180, 230])[:, 2].min() > 2.95


def test_a_road_on_dry_land_inside_the_outline_is_left_alone():
    road, ground = ew.Corridor([(40, 20), (100, 380)], preset="road"), strait()
    sea = ew.Area(ALL, flood=True, height=0.0)
    assert same_bits(ground.apply([sea, road]).heights, ground.apply(road).heights)


def test_a_route_keeps_to_the_dry_land_inside_the_outline():
    ground = ground_from(lambda x, y: np.hypot(x - 200, y - 200) / 50 - 1.6, 400, 4.0)
    sea = ew.Area(ALL, flood=True, height=0.0)
    road = ew.find_route(ground, [(60, 200), (340, 200)], avoid=sea)
    assert np.hypot(*(road[:, :2] - 200).T).min() > 78
    with pytest.raises(ew.EarthworksError, match="start of the route lies in a lake"):
        ew.find_route(ground, [(200, 200), (340, 200)], avoid=sea)
