"""A corridor passes through its spot heights, on vertical curves and within its grade."""

import numpy as np
import pytest

import earthworks as ew

FREE = np.nan
X = np.arange(0.0, 1201, 10)
FLAT = ew.Heightfield(np.zeros((21, 121)), 10.0)
HILLS = ew.Heightfield(np.tile(14 * np.sin(X / 90) + 0.04 * X, (21, 1)), 10.0)
#: Every hundred metres, along the middle of the ground.
DOTS = np.column_stack([np.arange(50.0, 1151, 100), np.full(12, 100.0), np.zeros(12)])


def solve(spots, ground=FLAT, line=DOTS, **options):
    """Return the figures of a road, given its spot heights by the index of their points."""
    heights = [spots.get(index, FREE) for index in range(len(line))]
    options = {"width": 8.0, "target": "follow", "smoothing": 80.0, "max_grade": 0.12} | options
    return ew.resolve(ew.Corridor(line, spot_heights=heights, **options), ground)[0]


def heights_of(figures, step=5.0):
    return figures.alignment.at(np.arange(0, figures.alignment.length + 1e-3, step))[:, 2]


def tightest_radius(figures):
    return 10.0**2 / np.abs(np.diff(heights_of(figures, 10.0), 2)).max()


@pytest.mark.parametrize("offset", [0.0, -2.0])
@pytest.mark.parametrize(
    "target", ["follow", "curve", "relative", "mean", "lowest", "highest", "plane", "balanced"]
)
def test_a_lifted_point_is_a_smooth_crest_with_any_target(target, offset):
    ground = ew.Heightfield(FLAT.heights + 30, 10.0)
    line = DOTS + np.array([0, 0, 30])
    road = solve({5: 35.0}, ground, line, target=target, offset=offset)
    heights = heights_of(road)
    assert heights[100] == pytest.approx(35, abs=1e-5) and heights.argmax() == 100
    assert tightest_radius(road) > 150
    if target != "balanced":
        assert heights[:60] == pytest.approx(30 + offset)


def test_a_balanced_line_balances_with_its_spot_heights():
    volumes = solve({5: 5.0}, target="balanced", cut_angle=45.0, fill_angle=45.0).volumes
    assert volumes.fill > 2000 and abs(volumes.net) < 0.02 * volumes.fill


def test_a_row_of_spots_is_an_even_ramp():
    line = np.column_stack([np.arange(50.0, 251, 40), np.full(6, 100.0)])
    road = solve({index: 3.0 * index for index in range(6)}, line=line)
    assert road.alignment.grade(np.arange(45.0, 200, 5)) == pytest.approx(0.075, abs=0.002)


@pytest.mark.parametrize("seed", range(12))
def test_spots_that_the_grade_can_join_keep_it(seed):
    random = np.random.default_rng(seed)
    plain = solve({}, HILLS).alignment
    dots = np.sort(random.choice(12, 3, replace=False))
    first = plain.at(100.0 * dots[0])[0, 2] + random.uniform(-15, 15)
    wanted = first + np.cumsum([0, *(np.diff(dots) * random.uniform(-10, 10, 2))])
    road = solve(dict(zip(dots, wanted, strict=True)), HILLS)
    assert road.alignment.at(100.0 * dots)[:, 2] == pytest.approx(wanted, abs=1e-6)
    assert np.abs(np.diff(heights_of(road))).max() <= 5 * 0.12 + 1e-6
    assert tightest_radius(road) > 40


def test_a_small_lift_makes_a_small_change_on_a_bounded_stretch():
    last = plain = heights_of(solve({}, HILLS))
    for lift in np.arange(0, 6, 0.25):
        heights = heights_of(solve({4: plain[80] + lift}, HILLS))
        assert np.abs(heights - last).max() < (0.4 if lift else 1e-6)
        assert heights[140:] == pytest.approx(plain[140:], abs=1e-6)
        last = heights


def test_a_pinned_end_stays_unless_it_has_a_spot():
    heights = heights_of(solve({1: 10.0, 11: 3.0}, pin="both"))
    assert heights[[0, 20, -1]] == pytest.approx([0, 10, 3])


def test_a_loop_has_no_seam_at_a_spot():
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = np.column_stack([600 + 90 * np.cos(turns), 100 + 90 * np.sin(turns)])
    loop = solve({0: 4.0}, line=ring, closed=True).alignment
    around = np.arange(5.0, 200, 5)
    assert loop.at(0)[0, 2] == pytest.approx(4)
    assert loop.at(around)[:, 2] == pytest.approx(loop.at(-around)[:, 2], abs=1e-6)


def test_a_river_does_not_climb_to_a_spot():
    slope = ew.Heightfield(np.tile(60 - 0.05 * X, (21, 1)), 10.0)
    heights = heights_of(solve({6: 33.0}, slope, target="downhill", max_grade=None))
    assert heights[120] == pytest.approx(33) and np.diff(heights).max() < 1e-6


def test_spots_that_the_grade_cannot_join_win_with_a_note():
    road = solve({4: 0.0, 5: 20.0})
    assert heights_of(road)[[80, 100]] == pytest.approx([0, 20])
    assert 0.2 < road.steepest_grade < 0.23
    (note,) = (each for each in road.notes if "climbs" in each)
    assert "spot heights" in note and "from 400 m to 500 m" in note


def test_a_junction_does_not_move_a_spot_or_put_a_kink_in_it():
    options = {"width": 8.0, "surface": "road", "meet": True, "max_grade": 0.12}
    earlier = ew.Corridor([(480, 20), (480, 180)], height=-2.0, **options)
    spots = np.where(np.arange(12) == 5, 2.0, FREE)
    later = ew.Corridor(DOTS, target="follow", spot_heights=spots, **options)
    road = ew.resolve([earlier, later], FLAT)[1]
    assert road.alignment.at([430, 500])[:, 2] == pytest.approx([-2, 2], abs=1e-4)
    assert road.steepest_grade < 0.121 and tightest_radius(road) > 60


def test_structures_do_not_move_a_balanced_line():
    options = {"target": "balanced", "cut_angle": 45.0, "fill_angle": 45.0, "surface": "road"}
    built = solve({}, HILLS, structures=[("tunnel", 600, 900)], bridge_height=12.0, **options)
    assert len(built.alignment.structures) > 1
    assert heights_of(built) == pytest.approx(heights_of(solve({}, HILLS, **options)))
