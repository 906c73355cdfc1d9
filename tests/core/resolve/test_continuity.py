"""A small move makes a small change, so that the ground does not flicker during a drag."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.arrays import to_directions
from support import box, ground_from, positions
from support.kernels import scattered, wandering, xy
from support.levels import Level, hillside, lake, pad, river, road
from support.presets import preset_options

MOVE, JUMP = 0.02, 0.5
SIDE, CELL = 256, 2.0


def random_level(rng, *, rough):
    """Up to a lake, a river, three pads and three roads, which mostly run into one another."""
    edits = []

    def add(kind, preset, places, **options):
        start = preset_options(preset, natural=rough)
        edits.append(kind(xy(places), **start | options))

    def somewhere():
        return SIDE / 2 * (1 + 1j) + scattered(rng, 1, SIDE / 2)

    if rng.random() < 0.3:
        shore = somewhere() + 25 * to_directions(2 * np.pi * np.arange(24) / 24)
        add(ew.Area, "lake", shore, target="lowest", blend_width=20.0)
    if rng.random() < 0.5:
        add(ew.Corridor, "river", somewhere() + wandering(rng, 24, 8.0, 0.15))
    for place in somewhere() + scattered(rng, rng.integers(4), 90).cumsum():
        corners = np.array(box(-1, -1, 1, 1)) * rng.uniform(7, 16, 2) @ (1, 1j)
        add(ew.Area, "pad", place + corners * to_directions(rng.uniform(0, 7)))
    add(ew.Corridor, "road", somewhere() + wandering(rng, 30, 8.0, 0.2), width=8.0)
    for _ in range(rng.integers(3)):
        start = rng.choice(edits[rng.integers(len(edits))].lines[0])[:2] @ (1, 1j)
        line = wandering(rng, 14, 8.0, 0.15)
        add(ew.Corridor, "road", start + scattered(rng, 1, 10) + line - line[0], width=8.0)
    return edits


def nudged(rng, edits):
    """With one edit moved, or one of its points."""
    edit = edits[rng.integers(len(edits))]
    points = edit.lines[0].copy()
    which = slice(None) if rng.random() < 0.5 else rng.integers(len(points))
    points[which, :2] += xy(MOVE * to_directions(rng.uniform(0, 7)))
    moved = replace(edit, **{"line" if edit.is_corridor else "outline": points})
    return [moved if each is edit else each for each in edits]


def jumps(ground, edits, before, after):
    """Whether some sample has jumped, other than by a step in the terrain passing over it.

    Footprints that overlap have such steps. The new height was then to be found a move away.
    """
    far = np.abs(after - before) > JUMP
    if not far.any():
        return False
    x, y = (each[far, None] for each in positions(ground))
    ring = x + 1j * y + 1.25 * MOVE * to_directions(2 * np.pi * np.arange(16) / 16)
    points = np.column_stack([xy(ring.ravel()), ground.heights[far].repeat(16)])
    around = ew.apply_to_points(points, edits, ground=ground).reshape(-1, 16)
    return np.abs(around - after[far, None]).min(axis=1).max() > JUMP


@pytest.mark.slow
def test_under_one_move_in_two_hundred_makes_the_ground_jump():
    grounds = [
        ew.generate(size=SIDE, cell_size=CELL, height=height, seed=height)
        for height in (15, 40, 80)
    ]
    jumped, levels, moves = [], 70, 6
    for seed in range(levels):
        rng, ground = np.random.default_rng(seed), grounds[seed % 3]
        edits = random_level(rng, rough=seed % 2)
        before = ground.apply(edits).heights
        for move in range(moves):
            if jumps(ground, edits, before, ground.apply(nudged(rng, edits)).heights):
                jumped.append((seed, move))
    assert len(jumped) < 0.005 * levels * moves, jumped


def largest_jump(function, start, end):
    """Of a function of one number: what is left of its change after closing in on the most."""
    largest = 0.0
    for span in pairwise([(at, function(at)) for at in np.linspace(start, end, 3)]):
        for _ in range(12):
            if (change := np.abs(span[0][1] - span[1][1]).max()) < 0.05:
                break
            at = (span[0][0] + span[1][0]) / 2
            halves = pairwise([span[0], (at, function(at)), span[1]])
            span = max(halves, key=lambda half: np.abs(half[0][1] - half[1][1]).max())
        largest = max(largest, change)
    return largest


@pytest.mark.parametrize("gaps", [(10.0, 13.5), (12.3, 12.9)], ids=["fading", "its very end"])
def test_infill_fades_out_as_a_gap_widens(gaps):
    ground = hillside(0.6)

    def heights(gap, infill=12.0):
        outlines = box(70, 70, 94, 94), box(80, 94 + gap, 104, 118 + gap)
        return ground.apply([pad(each, infill=infill) for each in outlines]).heights

    assert np.abs(heights(10.0) - heights(10.0, 0.0)).max() > 1
    assert np.array_equal(heights(12.9), heights(12.9, 0.0))
    assert largest_jump(heights, *gaps) < 0.15


@pytest.mark.parametrize("spacing", [0.4, 7.0, 200.0])
@pytest.mark.parametrize("shift", [0.0, 0.5])
def test_a_high_bridge_ends_six_half_widths_from_the_water_however_it_is_drawn(spacing, shift):
    water = river((100 + shift, 195), (100 + shift, 5))
    line = np.linspace((0, 100), (200, 100), int(200 / spacing) + 1)
    high = road(line, target="curve", height=60.0, bridge_height=None)
    ((start, end),) = Level(hillside(0.0), water, high).resolved[1].gaps
    # The river is 12 m wide and the road 10 m. The shore is found to a step or two of 1.25 m.
    assert (start, end) == pytest.approx((94 + shift - 30, 106 + shift + 30), abs=2.5)


def test_a_deck_rises_by_degrees_as_the_water_reaches_further_into_a_cliff():
    ground = ground_from(lambda x, y: 2 * (x - 110).clip(0, 10), 200, 1.0)
    crossing = road((10, 100), (190, 100), target="curve", height=1.0, max_grade=None)

    def deck(shore):
        water = replace(lake(box(80, 60, shore, 140), 0.0), blend_width=0.0)
        line = Level(ground, water, crossing).resolved[1].lines[0]
        return np.interp(100, line[:, 0], line[:, 2])

    assert largest_jump(deck, 113.0, 115.0) < 0.1
    assert 10 < deck(115.0) < 15  # the cliff's heights at the shore, and two steps further
