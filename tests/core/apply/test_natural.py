"""Rounded, shaped, rough and detailed banks, and the landforms that are made of them."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.edits.presets import PRESETS
from support import box, ground_from, hills, positions, same_bits
from support.live import Live
from support.presets import preset_options
from support.shapes import ORIGIN, arc, assert_same_in_small_windows, at, random_edit

SQUARE = box(70, 70, 130, 130)
BANKS = {"blend": {"blend_width": 40.0}, "slopes": {"cut_angle": 45.0}}
FLAT = ground_from(lambda x, y: 0, 200, 1.0)
X, Y = positions(FLAT)
TO_SQUARE = shapely.distance(shapely.points(X, Y), shapely.Polygon(SQUARE))
OUT = np.arange(0, 60, 0.25)


def section(height=40.0, **options):
    """Heights eastward from a square's edge, over level ground."""
    return at(ew.Area(SQUARE, height=height, **options), 130 + OUT, 100, ground=FLAT)


def landform(name, shape, **options):
    preset = PRESETS[name]
    kind = ew.Area if preset.footprint == "area" else ew.Corridor
    return kind(shape, **preset_options(name, width=4.0, extent=160.0) | options)


@pytest.mark.parametrize("height", [40.0, -40.0])
@pytest.mark.parametrize("bank", BANKS.values(), ids=BANKS)
def test_rounding_turns_each_crease_into_a_parabola(bank, height):
    sharp, rounded = (section(height, rounding=by, **bank) for by in (0.0, 8.0))
    bends = [
        np.abs(np.diff(np.append(height, each), 2)).max() / 0.25**2 for each in (sharp, rounded)
    ]
    slope = np.abs(np.diff(rounded)).max() / 0.25
    assert slope == pytest.approx(1.0 if "cut_angle" in bank else 40 / 32, rel=0.01)
    assert bends[0] > 3 and bends[1] == pytest.approx(slope / 8, rel=0.1)
    assert rounded[0] == height and not rounded[OUT > 48].any()


@pytest.mark.parametrize("bank", BANKS.values(), ids=BANKS)
def test_a_drawn_shape_is_the_profile(bank):
    points = [(0, 0), (0.25, -0.1), (0.5, 0.5), (0.75, 0.5), (1, 1)]
    expected = 40 * (1 - np.interp(OUT / 40, *np.transpose(points)))
    assert section(bank_shape=points, **bank) == pytest.approx(expected, abs=1e-3)


def test_a_shape_may_be_a_name_or_text():
    points = section(bank_shape=[(0, 0), (0.5, 0.2), (1, 1)], blend_width=40.0)
    for text in "0,0 0.5,0.2 1,1", "[[0, 0], [.5, .2], [1, 1]]":
        assert same_bits(section(bank_shape=text, blend_width=40.0), points)
    assert section(-40.0, bank_shape="Ditch", blend_width=40.0).min() == pytest.approx(-44)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bank_shape": "steps"}, "one of 'ditch'"),
        ({"bank_shape": "0,0 1"}, "points"),
        ({"bank_shape": "0,0 e,1"}, "number"),
        ({"bank_shape": [(0, 0), (1, 0.9)]}, "end at"),
        ({"bank_shape": [(0, 0), (0.6, 0.1), (0.4, 0.2), (1, 1)]}, "greater than"),
        ({"bank_shape": [(0, 0), (0.5, 9), (1, 1)]}, "from -1 to 2"),
        ({"bank_shape": [(0, 0), (0.5, np.nan), (1, 1)]}, "from -1 to 2"),
        ({"roughness": 1.5}, "from 0 to 1"),
        ({"feature_size": 0}, "feature_size must be from"),
        ({"seed": 1.5}, "whole number"),
        ({"anchor": (1, 2)}, "three finite"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(ew.EarthworksError, match=words):
        ew.Area(SQUARE, height=1.0, **options)


def wear(height=30.0, ground=FLAT, **options):
    """What roughness changes."""
    rough = ew.Area(SQUARE, height=height, **{"roughness": 0.6, "feature_size": 16.0, **options})
    return ground.apply(rough).heights - ground.apply(replace(rough, roughness=0.0)).heights


@pytest.mark.parametrize("bank", BANKS.values(), ids=BANKS)
def test_roughness_stays_on_the_bank_and_grows_with_it(bank):
    high, low = wear(**bank), wear(1.0, **bank)
    assert not high[(TO_SQUARE == 0) | (TO_SQUARE >= 40)].any()
    assert np.abs(high).max() > 2 and np.abs(low).max() < np.abs(high).max() / 8
    assert max(np.abs(np.diff(high, axis=axis)).max() for axis in (0, 1)) < 3


@pytest.mark.parametrize("bank", BANKS.values(), ids=BANKS)
def test_gullies_run_downhill(bank):
    east = wear(**bank)[75:125, 138:152]
    across, down = (np.diff(east, axis=axis).std() for axis in (0, 1))
    assert across > 1.4 * down


def test_the_toe_wanders():
    raised = FLAT.apply(ew.Area(SQUARE, height=30.0, cut_angle=45.0, roughness=0.6)).heights > 0
    assert np.ptp(raised[72:128, 130:].sum(axis=1)) >= 4


def test_a_landforms_features_that_are_finer_than_the_cells_fade_out():
    fine = wear(blend_width=40.0, feature_size=1.0, protect=False)
    assert np.abs(np.diff(fine[75:125, 135:165], axis=0)).max() < 1e-4


@pytest.mark.parametrize("bank", BANKS.values(), ids=BANKS)
def test_a_rough_bank_keeps_off_a_protected_footprint(bank):
    first = ew.Area(box(140, 80, 150, 120), height=2.0)
    later = ew.Area(SQUARE, height=30.0, roughness=1.0, rounding=4.0, bank_shape="benches", **bank)
    assert (FLAT.apply([first, later]).heights[80:121, 140:151] == 2).all()


def test_seeds_differ():
    assert np.abs(wear(blend_width=40.0, seed=1) - wear(blend_width=40.0, seed=2)).max() > 2


def test_the_pattern_moves_and_turns_with_its_anchor():
    outline = arc(
        (0, 0), 60 + 10 * np.sin(np.radians(3 * np.arange(0, 360, 6))), np.arange(0, 360, 6)
    )
    places = np.random.default_rng(0).uniform(-70, 70, (2, 3000))
    cos, sin = np.cos(np.radians(35)), np.sin(np.radians(35))
    turn, shift = np.array([(cos, -sin), (sin, cos)]), np.array([1234.56, -78.9])
    here = at(landform("mountain", outline, anchor=(0, 0, 0)), *places)
    there = landform("mountain", outline @ turn.T + shift, anchor=(*shift, 35))
    assert at(there, *(turn @ places + shift[:, None])) == pytest.approx(here, abs=0.1)
    dragged = at(landform("mountain", outline + shift), *(places + shift[:, None]))
    assert dragged == pytest.approx(at(landform("mountain", outline), *places), abs=0.01)


@pytest.mark.parametrize("bank", BANKS.values(), ids=BANKS)
def test_balance_holds_with_everything_on(bank):
    ground = ground_from(lambda x, y: 0.3 * y + 0.002 * x * x + np.sin(x / 2), 200, 1.0)
    finish = {"roughness": 0.8, "rounding": 4.0, "bank_shape": "ditch", "detail": 1.0}
    moved = ew.volumes(ground, ground.apply(ew.Area(SQUARE, target="balanced", **finish, **bank)))
    assert moved.cut == pytest.approx(moved.fill, rel=1e-3)


def test_detail_puts_back_the_fine_ground_and_not_the_broad():
    def ripples(x, y):
        return 0.5 * np.sin(x * np.pi / 3) * np.sin(y * np.pi / 3)

    broad = ground_from(lambda x, y: 0.2 * x + 0.1 * y, 200, 1.0)
    ground, edit = (
        replace(broad, heights=broad.heights + ripples(X, Y)),
        ew.Area(SQUARE, height=5.0, blend_width=24.0),
    )
    kept = ground.apply(replace(edit, detail=1.0)).heights - broad.apply(edit).heights
    assert kept[TO_SQUARE > 5] == pytest.approx(ripples(X, Y)[TO_SQUARE > 5], abs=5e-3)
    assert not kept[TO_SQUARE == 0].any()


def test_detail_leaves_voids_as_they_are():
    ground = hills((200, 200))
    ground.heights[95:99, 140:143] = np.nan
    heights = ground.apply(ew.Area(SQUARE, height=100.0, blend_width=80.0, detail=1.0)).heights
    assert np.array_equal(np.isnan(heights), np.isnan(ground.heights))
    assert np.nanmax(np.abs(np.diff(heights, axis=0))) < 3


@pytest.mark.parametrize("width", [0.0, 12.0])
def test_an_inward_bank_runs_from_the_outline(width):
    outline = [(20, 20), (180, 20), (180, 70), (80, 70), (80, 180), (20, 180)]
    shape = shapely.Polygon(outline)
    depth = shapely.distance(shapely.points(X, Y), shape.exterior) * shapely.contains_xy(
        shape, X, Y
    )
    inset = width or shapely.maximum_inscribed_circle(shape, 0.001).length
    heights = FLAT.apply(ew.Area(outline, height=30.0, inward=True, blend_width=width)).heights
    assert heights == pytest.approx(30 * np.minimum(depth / inset, 1), abs=0.1)


def test_a_mountain_has_its_height_and_stays_in_its_outline():
    outline = arc((100, 100), 80, np.arange(0, 360, 4))
    heights = FLAT.apply(landform("mountain", outline, offset=40.0)).heights
    assert 38 < heights.max() <= 40 and heights.min() == 0
    assert not heights[np.hypot(X - 100, Y - 100) >= 80].any()
    assert (
        max(np.abs(np.diff(heights, axis=axis)).max() for axis in (0, 1)) < 5
    )  # steep, but no wall


def test_a_ridges_crest_is_uneven_and_follows_the_line():
    heights = FLAT.apply(
        landform("ridge", [(10, 100, 0), (190, 100, 20)], offset=25.0, rounding=2.8)
    ).heights
    under = 25 + np.interp(np.arange(10, 191), [10, 190], [0, 20]) - heights[:, 10:191].max(axis=0)
    assert under.min() > -0.5 and under.mean() < 5 and under.std() > 0.7
    assert np.ptp(heights[:, 10:191].argmax(axis=0)) >= 3
    assert np.abs(np.diff(heights, axis=0)).max() < 5


def test_a_canyon_has_a_level_floor():
    canyon = landform("canyon", [(10, 100), (190, 100)])
    assert FLAT.apply(canyon).heights[98:103, 10:191] == pytest.approx(canyon.offset)


def finished(rng):
    edit = random_edit(rng)
    options = {
        "roughness": rng.choice([0, 0.5, 0.7, 1]),
        "feature_size": rng.choice([None, 12.0]),
        "rounding": rng.choice([0, 3.0]),
        "bank_shape": rng.choice(["", "", "ditch", "strata"]),
        "detail": rng.choice([0, 0.8]),
        "anchor": (*ORIGIN, 20.0),
    }
    if not edit.is_corridor:
        return replace(edit, inward=rng.random() < 0.4, **options)
    thin = edit.blend_width and rng.random() < 0.4
    return replace(edit, **options, **({"width": 0.0, "margin": 0.0} if thin else {}))


@pytest.mark.parametrize("seed", range(10))
def test_any_history_and_any_window_give_the_same_bits(seed):
    rng, ground = np.random.default_rng(seed), hills(origin=ORIGIN)
    edits = [finished(rng) for _ in range(3)]
    live = Live(ground, edits)
    for index in rng.integers(3, size=3):
        points = edits[index].lines[0].copy()
        points[rng.integers(len(points))] += rng.normal(0, 2, 3)
        shape = {"line" if edits[index].is_corridor else "outline": points}
        edits[index] = replace(edits[index], **shape)
        live.check_update(edits)
    assert np.isfinite(live.heights).all()
    assert_same_in_small_windows(ground, edits, rng)


def test_no_spur_ends_in_a_step_at_the_reach():
    edit = ew.Area(SQUARE, height=40.0, blend_width=40.0, roughness=1.0)
    heights = FLAT.apply(edit).heights
    assert heights[TO_SQUARE > 39.5].max() < 1.5


def test_a_moved_point_turns_gullies_beyond_its_own_bank():
    line = np.column_stack([np.arange(5.0, 196, 5), np.full(39, 100.0), np.full(39, 9.0)])
    options = {"width": 4.0, "blend_width": 8.0, "roughness": 0.5, "feature_size": 200.0}
    live = Live(FLAT, [ew.Corridor(line, **options)])
    line[20, 1] += 12
    live.check_update([ew.Corridor(line, **options)])


def test_mountains_that_overlap_have_no_crease_where_they_meet():
    feet = [arc((x, 100), 65, np.arange(0, 360, 2)) for x in (70, 130)]
    smooth = [landform("mountain", foot, roughness=0.0) for foot in feet]
    heights = FLAT.apply(smooth).heights
    alone = [FLAT.apply(each).heights for each in smooth]
    # Taking the higher of the two would leave one along the saddle.
    bends = [np.diff(each[80:121, 92:109], 2).max() for each in (heights, np.maximum(*alone))]
    assert bends[0] < bends[1] / 4 and heights[100, 100] > alone[0][100, 100]


def test_a_pad_on_a_mountain_gets_its_banks():
    mountain = landform("mountain", arc((100, 100), 90, np.arange(0, 360, 4)), offset=40.0)
    pad = ew.Area(box(120, 90, 140, 110), target="mean", cut_angle=45.0)
    on_it = FLAT.apply([mountain, pad]).heights
    assert on_it == pytest.approx(FLAT.apply(mountain).apply(pad).heights, abs=0.02)
    assert np.abs(on_it - FLAT.apply(mountain).heights)[:, :119].max() > 1


@pytest.mark.parametrize("bank", BANKS.values(), ids=BANKS)
def test_layers_lie_where_a_rough_bank_has_moved_the_ground(bank):
    finish = {"roughness": 0.8, "rounding": 4.0, "bank_shape": "benches", "detail": 1.0}
    edit = ew.Area(SQUARE, height=25.0, **finish, **bank)
    layers = FLAT.layers(edit, paint=ew.Layer("rock", automatic=False))  # it takes steep fill
    raised, fill = FLAT.apply(edit).heights, layers["fill"].heights
    assert (fill[raised > 0.5] == 1).all() and not fill[raised == 0].any()
