"""Cross-sections against Shapely's outlines, and the walk along them against all steps at once."""

import numpy as np
import pytest
import shapely

from earthworks.core.arrays import to_directions
from earthworks.core.kernels.banks import Bank
from earthworks.core.kernels.daylight import (
    HEIGHT,
    LAP,
    SHARE,
    Walk,
    lay_sections,
    place_steps,
    walk_sections,
)
from support.kernels import edges_from, near_and_far, points_of, scattered, wandering, xy

FAN = np.radians(15)


def laid(points, spacing, closed, capped, square):
    """(start, direction, height, share) up the left of a line, and then of its reverse."""
    for side in points, points[::-1] * [1, 1, 1, 1, -1, 1]:
        line = side[:, :2] @ (1, 1j)
        steps = np.diff(line)
        for at, step in enumerate(steps):
            length, heading = abs(step), step / abs(step)
            for run in np.arange(0, length, spacing):
                x, y, z, half, fall, _ = side[at] + run / length * (side[at + 1] - side[at])
                share = min((length - run) / spacing, 1)
                yield complex(x, y) + half * 1j * heading, 1j * heading, z + half * fall, share
            is_end = at == len(steps) - 1 and not closed
            turn = np.pi * capped if is_end else -np.angle(steps[(at + 1) % len(steps)] / step)
            _, _, z, half, fall, _ = side[at + 1]
            for angle in np.arange(0, turn - 1e-9, FAN) if turn > FAN else ():
                out = 1j * to_directions(-angle)
                start = line[at + 1] + half * heading * (1j * out.imag if is_end & square else out)
                share = np.sin(min(turn - angle, FAN)) / np.sin(FAN)
                yield start, heading * out, z + half * out.imag * fall, share


@near_and_far
@pytest.mark.parametrize("kind", ["round", "square", "uncapped", "closed"])
@pytest.mark.parametrize("spacing", [1.7, 500.0])
def test_sections_go_up_each_side_and_fan_round_its_corners(origin, kind, spacing):
    rng, closed = np.random.default_rng(3), kind == "closed"
    runs = [points_of(origin + wandering(rng, 7, turn=1), *rng.random((3, 7))) for _ in range(2)]
    runs = [run[[*range(7), 0]] if closed else run for run in runs]
    options = closed, kind != "uncapped", kind == "square"
    edges = edges_from(*runs, closed=closed, square=[kind == "square"] * 2)
    found = lay_sections(edges, spacing, capped=kind != "uncapped")
    expected = np.array([each for run in runs for each in laid(run, spacing, *options)])
    columns = np.hstack([xy(expected[:, 0]), xy(expected[:, 1]), expected[:, 2:].real])
    np.testing.assert_allclose(np.delete(found, LAP, axis=1), columns, rtol=0, atol=1e-6)
    assert (np.diff(found[:, LAP]) >= 0).all() and len(set(found[:, LAP])) == (4 if closed else 2)


def test_sections_start_on_the_outline_and_their_shares_add_up_to_it():
    line = np.array([0, 10, 20, 10.0])  # it doubles back, and so has the largest fans that can be
    sections = lay_sections(edges_from(points_of(line, half=2.0)), 3.0, capped=True)
    axis = shapely.LineString(xy(line))
    for run in 0, 5:
        places = shapely.points(sections[:, :2] + run * sections[:, 2:4])
        assert np.median(shapely.distance(places, axis)) == pytest.approx(2 + run)
    assert sections[:, SHARE].sum() == pytest.approx(2 * 30 / 3 + 4 * np.pi / FAN)
    assert not len(lay_sections(edges_from(points_of(np.zeros(2))), 3.0, capped=True))


@near_and_far
def test_steps_lie_along_their_sections_and_within_the_box(origin):
    rng = np.random.default_rng(0)
    starts, outs = origin + scattered(rng, 6, 20), to_directions(rng.uniform(0, 7, 6))
    which, runs = np.array([4, 0, 5, 2], np.int64), np.array([0, 2.5, 40])
    box, found = xy(origin + np.array([-12 - 11j, 13 + 9j])).ravel(), np.empty((2, 12))
    place_steps(np.hstack([xy(starts), xy(outs), np.zeros((6, 3))]), which, runs, box, *found)
    expected = xy(starts[which, None] + outs[which, None] * runs).clip(box[:2], box[2:])
    np.testing.assert_allclose(found.T, expected.reshape(-1, 2), rtol=0, atol=1e-8)


def walked(ground, runs, bank, slack):
    """Sections at height 3, in two stages that leave the first section out."""
    count = len(ground) + 1
    sections, which = np.zeros((count, 7)), np.arange(1, count, dtype=np.int64)
    sections[:, HEIGHT] = 3
    walk = Walk(np.ones(count), *np.zeros((3, count)), np.zeros(count, bool))
    for start, stop in (0, 4), (4, len(runs) - 1):
        steps, part = slice(start, stop + 1), np.float32(3 + ground[:, start:stop])
        walk_sections(sections, which, runs[steps], part, bank, slack[steps], walk)
    assert [each[0] for each in walk] == [1, 0, 0, 0, 0]
    return Walk(*(each[1:] for each in walk))


def test_over_level_ground_a_toe_is_the_rise_over_the_slope():
    rises, runs = np.array([[7.3], [-2.9], [0.5], [np.nan]]), np.arange(0.0, 30, 2)
    bank = Bank(cut=1.0, fill=0.5, cut_wall=1.0)
    walk = walked(rises.repeat(14, axis=1), runs, bank, np.full(15, 3.0))
    assert walk.toe == pytest.approx([6.3, 5.8, 0, 0], abs=1e-5) and not walk.grazes.any()
    assert (walk.alive[:3] <= 0).all() and walk.alive[3] == 1


@pytest.mark.parametrize(
    "options",
    [{}, {"cuts": False}, {"fills": False}, {"cut_wall": 2.0, "fill_wall": 1.0}, {"rounding": 3.0}],
)
def test_a_slope_dies_by_the_most_that_it_has_been_clear_of_the_ground(options):
    rng, bank = np.random.default_rng(0), Bank(cut=1.0, fill=0.6, **options)
    runs = np.arange(13) ** 1.2
    ground = np.float32(rng.normal(0, 6, (60, 1)) + rng.normal(0, 3, (60, 12)).cumsum(axis=1))
    ground[rng.random(ground.shape) < 0.1] = np.nan
    found = walked(ground, runs, bank, 4 + runs / 5)
    for at, rises in enumerate(ground):
        run, rises, r = runs[1:][~np.isnan(rises)], rises[~np.isnan(rises)], bank.rounding
        cut, fill = rises - bank.cut_wall, (-rises - bank.fill_wall) / 0.6
        clear = np.where(run < r, run**2 / 2 / r, run - r / 2) - r / 2
        clear -= np.maximum(cut * bank.cuts, fill * bank.fills).clip(0)
        alive = np.minimum.accumulate(np.append(1, 1 - clear / (4 + run / 5)))
        taken = (alive[:-1] > 0).sum()
        assert found.alive[at] == pytest.approx(alive[taken], abs=1e-5)
        assert found.clear[at] == pytest.approx(clear[taken - 1], abs=1e-5)
        assert found.reach[at] == pytest.approx((run * alive[1:]).max(initial=0), abs=1e-4)
        assert found.grazes[at] == ((clear < 0) & (alive[:-1] < 1))[:taken].any()
