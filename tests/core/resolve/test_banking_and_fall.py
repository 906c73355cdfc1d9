"""Bends are banked for a design speed, and a level area can fall."""

import numpy as np
import pytest

import earthworks as ew

FLAT = ew.Heightfield(np.zeros((3, 3)), 1000.0, (-1000, -1000))
RUN_OFF = 2 * 60 / 3.6


def drive(line, speed=60.0, **options):
    road = ew.Corridor(line, width=8.0, height=1.0, surface="road", design_speed=speed, **options)
    return ew.resolve(road, FLAT)[0].alignment


def draw(*pieces):
    """Return a line in steps of a metre, from (length, curvature) pieces."""
    headings = np.concatenate([np.full(length, bend) for length, bend in pieces]).cumsum()
    return np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(axis=0)


@pytest.mark.parametrize(("radius", "bank"), [(400, 0.04), (800, 0.02), (50, 0.07)])
@pytest.mark.parametrize("way", [1, -1])
def test_a_loop_is_banked_evenly_however_its_points_are_spaced(radius, bank, way):
    turns = way * np.random.default_rng(1).uniform(0.1, 3, 180).cumsum()
    turns *= 2 * np.pi / abs(turns[-1])
    loop = drive(radius * np.column_stack([np.cos(turns), np.sin(turns)]), closed=True)
    assert loop.bank(np.linspace(0, loop.length, 500)) == pytest.approx(-way * bank, abs=2e-4)


def test_the_bank_runs_off_evenly_through_hairpins_and_adds_to_the_tilt():
    road = drive(draw((150, 0), (60, 1 / 20), (60, -1 / 20), (150, 0)), tilt=2.0)
    banks = road.bank(np.arange(0, road.length)) - np.tan(np.radians(2))
    assert banks[[60, 178, 240, 360]] == pytest.approx([0, -0.07, 0.07, 0], abs=1e-4)
    assert np.abs(np.diff(banks)).max() < 1.01 * 0.14 / RUN_OFF
    assert np.diff(banks[130:155]) == pytest.approx(-0.07 / RUN_OFF, rel=0.02)


def test_the_ground_takes_the_bank():
    line = draw((300, 1 / 400))
    road = ew.Corridor(line, width=8.0, height=1.0, surface="road", design_speed=60.0)
    left = np.array([-np.sin(150 / 400), np.cos(150 / 400)])
    points = np.column_stack([line[149] + np.outer([3, -3], left), [0, 0]])
    assert ew.apply_to_points(points, road) == pytest.approx([0.88, 1.12], abs=2e-3)


def test_a_moved_point_leaves_the_far_banks_to_the_bit():
    line = draw((200, 1 / 300), (300, -1 / 500), (200, 1 / 350))[::10]
    moved = line.copy()
    moved[3] += 1.7
    one, two = drive(line), drive(moved)
    assert (one.points[-80:] == two.points[-80:]).all()
    assert one.bank(one.stations[-80:]).tolist() == two.bank(two.stations[-80:]).tolist()


X, Y = np.meshgrid(np.arange(101.0), np.arange(101.0))
BUMPS = ew.Heightfield(0.1 * X + np.sin(X / 5) * np.cos(Y / 7))
SQUARE = [(30, 30), (70, 30), (70, 70), (30, 70)]


@pytest.mark.parametrize("target", ["curve", "mean", "lowest", "highest", "balanced"])
def test_a_level_target_falls_the_way_that_it_is_told(target):
    level = {"height": 6.0} if target == "curve" else {"target": target}
    pad = ew.Area(SQUARE, fall=0.02, fall_direction=60.0, anchor=(0, 0, 30), blend_width=8, **level)
    after = BUMPS.apply(pad)
    top = after.heights[30:71, 30:71]
    assert top == pytest.approx(top[20, 20] - 0.02 * (Y[30:71, 30:71] - 50), abs=1e-4)
    rises = top - BUMPS.heights[30:71, 30:71]
    nought = {
        "curve": top[20, 20] - 6,
        "mean": rises.mean(),
        "lowest": rises.max(),
        "highest": rises.min(),
        "balanced": ew.volumes(BUMPS, after).net / 40**2,
    }
    assert nought[target] == pytest.approx(0, abs=0.01)
