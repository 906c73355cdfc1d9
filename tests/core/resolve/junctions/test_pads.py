"""What edits do to one another with no option set: roads meet, and pads keep off them."""

import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from, same_bits

GROUND = ground_from(lambda x, y: 0.1 * x + 0.02 * y, 200, 1.0)
BANKS = {"cut_angle": 45.0, "fill_angle": 33.0}
ROAD = ew.Corridor([(5, 100, 2), (195, 100, 21)], width=8.0, surface="road", **BANKS)
LANES = [(x, y) for x in range(10, 190) for y in (96, 98, 100, 104)]


@pytest.mark.parametrize("surface", ["road", "water"])
def test_lines_of_one_surface_meet_unless_told_not_to(surface):
    def crossing(**options):
        first = ew.Corridor(ROAD.points, width=8.0, surface=surface, **BANKS)
        line = [(100, 5, 15), (100, 195, 15)]
        second = ew.Corridor(line, width=8.0, surface=surface, **BANKS, **options)
        return GROUND.apply([first, second]).height_at([(100, 100)])[0]

    assert crossing() == pytest.approx(11.5, abs=0.01)
    assert crossing(meet=False) == 15


def test_a_plain_corridor_meets_nothing():
    plain = ew.Corridor([(100, 5, 15), (100, 195, 15)], width=8.0, blend_width=5.0)
    assert GROUND.apply([ROAD, plain]).height_at([(100, 100)]) == [15]


def test_a_row_of_pads_does_not_drift():
    pads = [ew.Area(box(x, 20, x + 20, 50), target="mean", blend_width=20.0) for x in (20, 44, 68)]
    middles = [(x + 10, 35) for x in (20, 44, 68)]
    np.testing.assert_allclose(
        GROUND.apply(pads).height_at(middles), GROUND.height_at(middles), atol=1e-3
    )


@pytest.mark.parametrize("north", [96, 99, 130], ids=["up to it", "into it", "across it"])
@pytest.mark.parametrize("options", [{"height": 14.0}, {"target": "balanced", "surface": "road"}])
def test_a_pad_leaves_earlier_paving_alone(north, options):
    pad = ew.Area(box(80, 60, 120, north), **BANKS, **options)
    graded = GROUND.apply([ROAD, pad])
    assert same_bits(graded.height_at(LANES), GROUND.apply(ROAD).height_at(LANES))
    if "height" in options:
        assert (graded.height_at([(81, 61), (119, 95)]) == 14).all()


def test_a_paved_pad_can_be_driven_onto():
    pad = ew.Area(box(80, 60, 120, 96), height=11.5, surface="road", **BANKS)
    graded = GROUND.apply([ROAD, pad])
    for x in 82, 100, 118:
        way = graded.height_at([(x, y) for y in range(61, 100)])
        assert np.abs(np.diff(way)).max() < 0.13 and way[0] == 11.5


@pytest.mark.parametrize(
    ("ring", "options"),
    [(box(95, 98, 105, 102), {}), (box(80, 60, 120, 130), {"protect": False})],
    ids=["wholly on it", "a landform"],
)
def test_what_is_meant_to_cover_paving_does(ring, options):
    edits = [ROAD, ew.Area(ring, height=14.0, **options)]
    assert GROUND.apply(edits).height_at([(100, 100)]) == [14]
