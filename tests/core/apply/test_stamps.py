"""A stamp's place, height, fade and sampling, against closed forms."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.edits.stamps import as_stamp
from earthworks.core.field import stamps
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from, hills, positions, same_bits

FLAT = ground_from(lambda x, y: 0 * x, 200, 1.0)
X, Y = positions(FLAT)
RING = box(20, 20, 180, 180)
#: Where the usual fade of `RING` has ended.
MIDDLE = slice(53, 148), slice(53, 148)
LEVEL = np.ones((2, 2))


def picture(function, shape=(160, 200)):
    """Heights for u and v from 0 to 1, eastward and northward."""
    v, u = np.mgrid[0 : 1 : shape[0] * 1j, 0 : 1 : shape[1] * 1j]
    return function(u, v) + 0 * u


def saddle(u, v):
    """It runs from 0 to 1, and has no symmetry."""
    return 0.6 * u * u + 0.3 * v + 0.1 * u * v


def hill(u, v):
    return np.exp(-16 * ((u - 0.5) ** 2 + (v - 0.5) ** 2))


def stamped(stamp, ring=RING, ground=FLAT, **options):
    return ground.apply(ew.Area(ring, stamp=stamp, **{"offset": 50.0} | options)).heights


@pytest.mark.parametrize("degrees", [0, 30, 180, -100])
def test_it_fills_the_turned_rectangle_and_its_range_becomes_the_offset(degrees):
    east = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    north = np.array([-east[1], east[0]])
    ring = [100 + a * east + b * north for a, b in box(-70, -50, 70, 50)]
    heights = stamped(700 + 9 * picture(saddle), ring, anchor=(0, 0, degrees))
    u, v = ((X - 100) * way[0] + (Y - 100) * way[1] for way in (east, north))
    inner, outer = (abs(u) < 50) & (abs(v) < 30), (abs(u) > 70.01) | (abs(v) > 50.01)
    wanted = 50 * saddle(u / 140 + 0.5, v / 100 + 0.5)
    np.testing.assert_allclose(heights[inner], wanted[inner], atol=0.01)
    assert not heights[outer].any()


def test_a_table_of_a_few_samples_keeps_its_peak():
    assert stamped(np.pad([[1.0]], 1))[100, 100] == pytest.approx(50, abs=0.05)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, lambda ground, relief: ground + relief),
        ({"offset": -50.0}, lambda ground, relief: ground - relief),
        ({"strength": 0.25}, lambda ground, relief: ground + relief / 4),
        ({"stamp_midlevel": 0.4}, lambda ground, relief: ground + relief - 20),
        ({"height": 85.0}, lambda ground, relief: 85 + relief),
        ({"height": 85.0, "mode": "fill"}, lambda ground, relief: np.maximum(ground, 85 + relief)),
        ({"height": 85.0, "mode": "cut"}, lambda ground, relief: np.minimum(ground, 85 + relief)),
        ({"target": "lowest"}, lambda ground, relief: 102 + relief),
        ({"target": "plane"}, lambda ground, relief: ground + relief),
        (
            {"cut_angle": 30.0, "margin": 9.0, "roughness": 1.0},
            lambda ground, relief: ground + relief,
        ),
    ],
)
def test_targets_modes_and_strength_combine(options, expected):
    ground = ground_from(lambda x, y: 100 + x / 10, 200, 1.0)
    heights = stamped(picture(saddle), ground=ground, **options)
    wanted = expected(ground.heights, 50 * saddle((X - 20) / 160, (Y - 20) / 160))
    np.testing.assert_allclose(heights[MIDDLE], wanted[MIDDLE], atol=0.01)
    assert same_bits(heights[:20], ground.heights[:20])


def test_a_balanced_stamp_moves_no_earth():
    change = stamped(picture(saddle), target="balanced")
    assert abs(change.sum()) < 1e-3 * np.abs(change).sum()


@pytest.mark.parametrize(
    "ring",
    [
        RING,
        [(20, 20), (180, 20), (180, 100), (100, 100), (100, 180), (20, 180)],
        [RING, box(90, 90, 110, 110)],
    ],
)
def test_a_high_border_leaves_no_rim_and_no_crease(ring):
    """At a crease, the change of slope from cell to cell would not halve with the cells."""
    edit = ew.Area(ring, stamp=LEVEL, offset=10.0)

    def measure_kink(cell):
        heights = FLAT.apply(edit, cell_size=cell).heights
        assert heights.max() == pytest.approx(10, abs=1e-4)
        return max(np.abs(np.diff(heights, 2, axis=axis)).max() for axis in (0, 1)) / cell

    assert measure_kink(0.5) < 0.55 * measure_kink(1.0)


def test_an_enlarged_stamp_has_no_facets():
    row = stamped(picture(hill, (17, 17)))[100, MIDDLE[1]]
    true = 50 * hill((X[100, MIDDLE[1]] - 20) / 160, 0.5)
    assert np.abs(np.diff(row - true, 2)).max() < 0.4 * np.abs(np.diff(true, 2)).max()


@pytest.mark.parametrize("scale", [1, 1 / 255])
def test_the_steps_of_a_picture_are_smoothed_away_and_its_crags_stay(scale):
    heights = picture(lambda u, v: 20 * u + 20 * v * v, (161, 161))
    heights[80, 80] += 8
    exact, rounded = stamped(heights), stamped(scale * np.round(heights))
    assert rounded[100, 100] == pytest.approx(exact[100, 100], abs=1)
    away = slice(53, 85), MIDDLE[1]
    assert np.abs(np.diff((rounded - exact)[away])).max() < 0.1 * 50 / 40


@pytest.mark.parametrize("width", [33.0, 47.0, 61.0])
def test_detail_finer_than_the_cells_does_not_alias_and_the_rest_stays(width):
    """The stamp is squashed one way only. Its stripes across that way are about a cell apart."""
    stripes = picture(lambda u, v: np.sin(110 * np.pi * u) + np.sin(20 * np.pi * v), (321, 700))
    heights = stamped(stripes, box(80, 20, 80 + width, 180), offset=4.0)[60:140, 93:103]
    assert np.ptp(heights, axis=1).max() < 0.2
    assert np.ptp(heights[:, 5]) == pytest.approx(2, abs=0.05)


def test_a_small_scaling_makes_a_small_change_as_the_level_changes():
    stamp = as_stamp(np.random.default_rng(1).random((257, 257)))
    shares = np.random.default_rng(2).uniform(0.3, 0.7, (50, 3)) * (1, 1, 0)
    steps = [
        ew.apply_to_points(
            size * shares, ew.Area(box(0, 0, size, size), stamp=stamp, offset=1.0), ground=FLAT
        )
        for size in np.geomspace(60, 130, 24)
    ]
    whole = np.abs(steps[-1] - steps[0]).max()
    assert np.abs(np.diff(steps, axis=0)).max() < 0.15 * whole


def test_small_voids_are_filled_and_large_ones_leave_the_ground():
    whole = picture(lambda u, v: v)
    holed = whole.copy()
    holed[70:76, 60:66] = holed[:, 100:] = np.nan
    full, heights = (stamped(each, height=-9.0) for each in (whole, holed))
    np.testing.assert_allclose(heights[:, :97], full[:, :97], atol=0.1)
    assert not heights[:, 126:].any()
    assert np.abs(np.diff(heights[MIDDLE])).max() < 4


def test_voids_in_the_ground_stay_as_they_are():
    ground = FLAT.heights.copy()
    ground[90:99, 70:75] = np.nan
    heights = stamped(picture(hill), ground=ew.Heightfield(ground))
    assert (np.isnan(heights) == np.isnan(ground)).all()


def test_it_paints_only_where_it_moves_the_ground():
    field = ew.Area(box(10, 10, 190, 60), height=0.0, paint="wheat", protect=False)
    knoll = picture(lambda u, v: np.maximum(hill(u, v) - 0.5, 0))
    layers = FLAT.layers([field, ew.Area(RING, stamp=knoll, offset=5.0, paint="heath")])
    assert layers["wheat"].heights[40, 40] == layers["heath"].heights[100, 100] == 1
    assert layers["heath"].heights[160, 160] == 0


def test_loose_points_get_the_bits_of_the_grid():
    ground = hills((70, 90), 2.0, (4e5, 5e6))
    ring = np.add([(9, 7), (150, 20), (120, 130), (20, 90)], ground.origin)
    edit = ew.Area(ring, stamp=picture(saddle), offset=30.0, anchor=(0, 0, 20))
    points = np.stack([*positions(ground), ground.heights], axis=-1).reshape(-1, 3)
    order = np.random.default_rng(0).permutation(len(points))
    found = ew.apply_to_points(points[order], edit, ground=ground)
    assert same_bits(found, ground.apply(edit).heights.ravel()[order])


@pytest.mark.parametrize(
    "change",
    [
        {"stamp": LEVEL},
        {"offset": 9.0},
        {"stamp_fade": 1},
        {"stamp_midlevel": 1},
        {"anchor": (0, 0, 90)},
    ],
)
def test_each_setting_makes_the_stamp_dirty(change):
    usual = {"stamp": picture(hill), "offset": 5.0}
    one, same, other = (
        resolve_stack([ew.Area(RING, **usual | each)], FLAT).stack for each in ({}, {}, change)
    )
    assert not len(one.compare(same).boxes)
    assert one.compare(other).bounds.size >= (160, 160)


def test_a_stamp_keeps_its_own_copy_of_limited_size(monkeypatch):
    monkeypatch.setattr(stamps, "MOST_SIDE", 129)
    heights = picture(saddle, (100, 400)).astype(np.float32)
    edit = ew.Area(RING, stamp=heights[:, :129], offset=5.0)
    assert as_stamp(heights).heights.shape == (100, 129)
    heights[:] = 0
    assert FLAT.apply(edit).heights.max() > 1


@pytest.mark.parametrize(
    ("stamp", "cause"),
    [
        (np.zeros((4, 4, 3)), "one number each"),
        ([[1.0, 2.0]], "at least 2 x 2"),
        (np.full((3, 3), np.nan), "NaN"),
        ([[0, 1], [2, np.inf]], "infinite"),
        ({"heights": 1}, "not a dict"),
        ("nowhere.exr", "nowhere.exr: .* Check the path"),
    ],
)
def test_what_is_no_heightmap_is_refused(stamp, cause):
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.Area(RING, stamp=stamp)


def test_a_hill_and_a_pit_are_lifted_without_the_slope_that_they_lie_on():
    def relief(x, y):
        return 12 * hill((x - 40) / 40, (y - 40) / 40) - 5 * hill((x - 60) / 40, (y - 40) / 40)

    slope = ground_from(lambda x, y: 300 + x / 3 - y / 5 + relief(x, y), 200, 1.0)
    ring = np.array([(20.5, 25), (115, 20), (120, 100), (25, 95.2)])
    lifted = ew.lift_stamp(slope, ring)
    elsewhere = FLAT.apply(ew.Area(np.add(ring, (60, 80)), **lifted.options))
    np.testing.assert_allclose(elsewhere.heights, relief(X - 60, Y - 80), atol=0.1)


def test_an_outline_may_hang_over_the_border():
    ground = ground_from(lambda x, y: 40 + 9 * hill(x / 60, y / 60), 200, 1.0)
    lifted = ew.lift_stamp(ground, box(-20, 0, 60, 60))
    assert FLAT.apply(lifted).heights[30, 30] == pytest.approx(9, abs=0.2)


@pytest.mark.parametrize(
    ("ring", "cause"),
    [
        (RING, "is flat"),
        (box(300, 0, 400, 90), "no ground"),
        ([(0, 5), (9, 5), (20, 5)], "breadth"),
    ],
)
def test_nothing_to_lift_is_refused(ring, cause):
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.lift_stamp(FLAT, ring)
